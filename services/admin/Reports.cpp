#include "services/admin/Reports.h"

#include "container/Secrets.h"

namespace waybill::admin {
namespace {

constexpr std::size_t maxQueuesOfLink = 100;

std::string_view typeOf(const QueueStatus& queue) {
    if (queue.name == deadLetterQueue)
        return "dead-letters";
    return queue.transmits ? "transmission" : queue.subscription.empty() ? "queue" : "subscriber";
}

std::string_view stateOf(const LinkView& link) {
    return link::nameOf(link.isPaused() ? link::LinkState::Paused : link.state);
}

} // namespace

void describe(Json& json, const Call& call, const Message& message) {
    json.text("id", message.id.hex()).text("name", message.name).number("size", message.body.size());
    json.text("kind", nameOf(message.kind)).number("priority", message.priority);
    json.text("origin", message.origin).time("putTime", message.putTime).number("attempts", message.attempts);
    json.textIfAny("contentType", message.contentType).textIfAny("correlationId", message.correlationId);
    json.textIfAny("replyTo", message.replyTo.text()).textIfAny("orderingKey", message.orderingKey);
    json.textIfAny("topic", message.topic).textIfAny("lastError", maskSecrets(message.lastError));
    for (const auto& [key, time] : {std::pair{"dueTime", message.dueAt},
                                    {"expiryTime", message.expiresAt},
                                    {"retryTime", message.retryAt}})
        if (time != 0)
            json.time(key, call.engine().wallTimeOf(time));
    json.objects("hops", message.hops,
                 [&](const Hop& hop) { json.text("server", hop.server).time("time", hop.time); });
    json.objects("properties",
                 call.caller.may(Permission::Read) ? std::span(message.properties)
                                                   : std::span<const Property>(),
                 [&](const Property& each) { json.text("name", each.name).text("value", each.value); });
    if (const auto& dead = message.deadLetter)
        json.object("deadLetter", [&] {
            json.text("reason", maskSecrets(dead->reason)).text("queue", dead->address.text());
            json.time("time", dead->time);
        });
}

void describe(Json& json, const Call& call, const QueueStatus& queue, const Trend& trend) {
    const std::string& name = queue.name;
    const auto topology = call.engine().topology();
    const auto settings = topology->queues.find(name);
    const auto colon = queue.transmits ? std::string::npos : name.find(':');
    json.text("name", name).text("context", colon == std::string::npos ? "" : name.substr(0, colon));
    json.text("queue", name.substr(colon + 1)).text("type", typeOf(queue)).flag("declared", queue.declared);
    json.number("depth", queue.usage.messages).number("bytes", queue.usage.bytes);
    json.number("maxDepth", settings == topology->queues.end() ? 0 : settings->second.maxDepth);
    json.number("delayed", queue.delayed).number("leased", queue.leased);
    json.number("waitingReaders", queue.waitingReaders).number("oldestAge", queue.oldestAge);
    json.real("addedRate", trend.addedRate).real("completedRate", trend.completedRate);
    json.flag("putsPaused", queue.pauses.puts).flag("deliveryPaused", queue.pauses.delivery);
    json.texts("consumers", call.broker().consumers().namesFor(name)).texts("routes", queue.routes);
    json.texts("awaitedServers", queue.awaitedServers);
    json.objects("backlogs", queue.backlogs, [&](const Backlog& backlog) {
        json.text("to", backlog.to.text()).number("depth", backlog.usage.messages);
        json.number("bytes", backlog.usage.bytes);
    });

    const QueueCounters& counted = queue.counters;
    json.number("added", counted.added).number("completed", counted.completed);
    json.number("retried", counted.retried).number("expired", counted.expired);
    json.number("deadLettered", counted.deadLettered);
    const auto show = [&](const char* key, const MessagePtr& message) {
        if (message && call.caller.may(Permission::List))
            json.object(key, [&] { describe(json, call, *message); });
    };
    json.objects("hung", call.broker().consumers().hungIn(name), [&](const HungCall& hung) {
        json.text("consumer", hung.consumer).text("step", nameOf(hung.step)).number("millis", hung.duration);
        show("message", hung.message);
    });
    show("failing", queue.failing);
}

void describe(Json& json, const LinkView& link) {
    json.text("name", link.name).text("state", stateOf(link)).text("address", maskSecrets(link.address));
    json.flag("branch", link.isBranch);
    for (const auto& [key, time] : {std::pair{"lastSuccessTime", link.lastSuccessTime},
                                    {"lastErrorTime", link.lastErrorTime},
                                    {"retryTime", link.retryTime}})
        if (time != 0)
            json.time(key, time);
    json.textIfAny("server", link.server).textIfAny("error", maskSecrets(link.error));
    json.textIfAny("lastError", maskSecrets(link.lastError)).texts("obstacles", link.obstacles);
    json.number("sent", link.sent).number("received", link.received);
    json.number("depth", link.backlog.messages).number("bytes", link.backlog.bytes);
    std::vector<std::string> queues;
    for (const std::string& queue : link.queues)
        if (queues.size() < maxQueuesOfLink)
            queues.push_back(queue);
    json.number("oldestAge", link.oldestAge).texts("queues", queues);
}

void describe(Json& json, const Diagnostic& diagnostic) {
    const Location& where = diagnostic.where;
    json.text("file", where.file).number("line", where.line).number("column", where.column);
    json.text("message", maskSecrets(diagnostic.message));
}

void describeQueues(Json& json, const Call& call, const Snapshot& now,
                    const std::vector<const QueueStatus*>& queues) {
    json.objects("queues", queues,
                 [&](const QueueStatus* queue) { describe(json, call, *queue, now.trendOf(queue->name)); });
}

void describeLinks(Json& json, const Snapshot& now) {
    json.objects("links", now.links, [&](const LinkView& link) { describe(json, link); });
}

} // namespace waybill::admin
