#include "container/Text.h"
#include "services/message/Broker.h"
#include "services/mqsc/Execution.h"
#include "services/mqsc/Script.h"
#include "services/net/Ascii.h"
#include "services/queue/Await.h"

#include <atomic>
#include <utility>

/// CLEAR, START, STOP and PING.
namespace waybill::mqsc {
namespace {

void requireOk(Status status) {
    if (status != Status::Ok)
        throw Failure(faults::unexpected, std::string(describe(status)));
}

void setPaused(const Broker& broker, const std::string& link, bool paused) {
    requireOk(await<Status>([&](auto done) {
        if (!broker.links().pause(link, paused, done))
            throw Failure(faults::notFound, "The link " + quote(link) + " is not running");
    }));
}

void holdDelivery(Broker& broker, const std::string& queue, bool held) {
    requireOk(await<Status>([&](auto done) { broker.engine().pause(queue, std::nullopt, held, done); }));
}

bool isSender(const Item& channel) {
    return channel.entry.kind == Entry::Kind::Link;
}

void notePing(Result& result, const link::PingResult& ping) try {
    if (!ping.error.empty())
        throw Failure(faults::unreachable, "The ping failed: " + ping.error);
    result.responses.push_back(
        {"AMQ8020I", quote(ping.server) + " answered in " + std::to_string(ping.roundTrip) + " ms."});
} catch (const Failure&) {
    result.failWithCurrentError();
}

} // namespace

void purge(const Execution& execution, const std::string& queue) {
    const Sweep all{.action = Sweep::Action::Delete, .queue = queue, .by = execution.by};
    const auto [status, swept] =
        await<std::pair<Status, SweepResult>>([&](auto done) { execution.broker.engine().sweep(all, done); });
    requireOk(status);
    if (swept.refused != 0)
        throw Failure(faults::inUse, std::to_string(swept.done) + " messages were removed, and " +
                                         std::to_string(swept.refused) +
                                         " stay: " + std::string(describe(swept.refusal)));
}

bool isStopped(const Broker& broker, const std::string& link) {
    const auto status = broker.links().status(link);
    return status && status->state == link::LinkState::Paused;
}

// A link can be paused only once it runs, so its queue is held until then.
void saveStopped(const Execution& execution, const std::string& link) {
    Broker& broker = execution.broker;
    const auto queue = broker.engine().status(link);
    const bool holds = queue && !queue->pauses.delivery;
    if (holds)
        holdDelivery(broker, link, true);
    try {
        execution.catalog.save();
    } catch (...) {
        if (holds)
            holdDelivery(broker, link, false);
        throw;
    }
    setPaused(broker, link, true);
    if (holds)
        holdDelivery(broker, link, false);
}

void clear(Execution& execution) {
    execution.allowOnly({});
    const Entry& queue = execution.object().entry;
    // An empty queue needs no reload, unless an earlier command is to keep it empty.
    if (execution.depthOf(queue.name()) != 0 || queue.field("putEnabled") != "true") {
        execution.requireLive();
        purge(execution, queue.name());
    }
    execution.succeed("AMQ8022I", "Queue cleared.");
}

void startChannel(Execution& execution) {
    execution.allowOnly("IGNSTATE", "CHLDISP");
    const Item& channel = execution.object();
    if (!isSender(channel))
        return execution.ignore("a receiver channel is always ready");
    execution.requireStore();
    const std::string& link = channel.entry.name();
    execution.onceLive = [&broker = execution.broker, &catalog = execution.catalog, link](Result& result) {
        if (isStopped(broker, link))
            setPaused(broker, link, false);
        // A later command may have deleted it.
        if (!broker.links().retryNow(link))
            return;
        const auto queue = broker.engine().status(link);
        if ((queue && queue->pauses.delivery) ||
            catalog.get(queues, link).entry.field("getEnabled") != "true")
            result.notes.push_back("It sends nothing while " + quote(link) +
                                   " has GET(DISABLED) or is paused.");
    };
    execution.pendingLinks[link] = LinkChange::Started;
    execution.succeed("AMQ8018I", "Channel started.");
}

void stopChannel(Execution& execution) {
    execution.allowOnly("IGNSTATE STATUS", "CHLDISP CONNAME MODE QMNAME");
    const Item& channel = execution.object();
    if (!isSender(channel))
        throw Failure(faults::notHonoured, "STOP CHANNEL cannot be honoured for a receiver, as links arrive "
                                           "without one; stop the sender or the listener");
    if (equalsIgnoringCase(execution.command.valueOf("STATUS"), "INACTIVE"))
        return execution.ignore("a channel that is only inactive starts again with its next message");
    execution.requireStore();
    const std::string& link = channel.entry.name();
    if (execution.pendingLinks.contains(link) || !execution.broker.links().status(link))
        execution.requireLive();
    setPaused(execution.broker, link, true);
    execution.succeed("AMQ8019I", "Channel stopped.");
}

void pingChannel(Execution& execution) {
    execution.allowOnly({}, "CHLDISP DATALEN");
    execution.requireLive();
    const Item& channel = execution.object();
    if (!isSender(channel))
        throw Failure(faults::wrongType, "Only a sender channel can ping");
    execution.requireStore();
    execution.linkToPing = channel.entry.name();
}

void finishPings(Report& report, const Broker& broker, const std::function<void()>& done) {
    const auto unanswered = std::make_shared<std::atomic<std::size_t>>(report.pings.size() + 1);
    for (const auto& asked : std::exchange(report.pings, {})) {
        const auto note = [&report, places = asked.second, unanswered, done](const link::PingResult& ping) {
            for (const std::size_t place : places)
                notePing(report.results[place], ping);
            if (--*unanswered == 0)
                done();
        };
        if (!broker.links().ping(asked.first, note))
            note({"the link " + quote(asked.first) + " is not running"});
    }
    if (--*unanswered == 0)
        done();
}

void switchListener(Execution& execution) {
    const bool starts = execution.command.verb == "START";
    execution.allowOnly("IGNSTATE");
    execution.catalog.open();
    if (!starts && execution.name().starts_with("SYSTEM.DEFAULT.") &&
        !execution.catalog.find(listeners, execution.name()))
        return execution.ignore("there is no default listener here");
    const Item& listener = execution.object();
    Entry entry = listener.entry;
    entry.fields["enabled"] = starts ? "true" : "false";
    execution.catalog.put(&listener, entry);
    starts ? execution.succeed("AMQ8021I", "Listener started.")
           : execution.succeed("AMQ8706I", "Listener stopped.");
}

} // namespace waybill::mqsc
