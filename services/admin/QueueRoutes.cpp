#include "container/Text.h"
#include "services/admin/Reports.h"
#include "services/admin/Wording.h"
#include "services/queue/Resolution.h"

#include <Poco/UTF8String.h>

namespace waybill::admin {
namespace {

using Queues = std::vector<const QueueStatus*>;

void keepWanted(const Call& call, const Snapshot& now, Queues& queues) {
    if (const auto filter = call.text("filter"); filter && !filter->empty()) {
        const std::string wanted = Poco::UTF8::toLower(*filter);
        std::erase_if(queues, [&](const QueueStatus* queue) {
            return Poco::UTF8::toLower(queue->name).find(wanted) == std::string::npos;
        });
    }
    if (!call.text("only"))
        return;
    const auto only = call.choice("only", {"waiting", "paused", "troubled"});
    std::set<std::string_view> troubled;
    for (const Problem& problem : now.problems)
        if (problem.severity != Problem::Severity::Notice)
            troubled.insert(problem.queue);
    std::erase_if(queues, [&](const QueueStatus* queue) {
        if (only == "paused")
            return !queue->pauses.puts && !queue->pauses.delivery;
        return only == "waiting" ? queue->usage.messages == 0 : !troubled.contains(queue->name);
    });
}

/// They come sorted by name, which also decides between equals.
void sortAsWanted(const Call& call, const Snapshot& now, Queues& queues) {
    const auto by = call.choice(
        "sort", {"name", "depth", "bytes", "oldestAge", "addedRate", "completedRate", "consumers", "routes"});
    const bool falling = call.choice("order", {"asc", "desc"}) == "desc";
    if (by == "name") {
        if (falling)
            std::reverse(queues.begin(), queues.end());
        return;
    }
    const auto valueOf = [&](const QueueStatus& queue) {
        if (by.ends_with("Rate"))
            return by == "addedRate" ? now.trendOf(queue.name).addedRate
                                     : now.trendOf(queue.name).completedRate;
        if (by == "consumers")
            return static_cast<double>(queue.consumed ? call.broker().consumers().namesFor(queue.name).size()
                                                      : 0);
        return static_cast<double>(by == "depth"    ? queue.usage.messages
                                   : by == "bytes"  ? queue.usage.bytes
                                   : by == "routes" ? queue.routes.size()
                                                    : static_cast<std::uint64_t>(queue.oldestAge));
    };
    std::vector<std::pair<double, const QueueStatus*>> keyed;
    keyed.reserve(queues.size());
    for (const QueueStatus* queue : queues)
        keyed.emplace_back(falling ? -valueOf(*queue) : valueOf(*queue), queue);
    std::sort(keyed.begin(), keyed.end());
    std::transform(keyed.begin(), keyed.end(), queues.begin(),
                   [](const auto& entry) { return entry.second; });
}

ApiReply list(Call& call) {
    if (call.caller.local)
        call.monitor.forget();
    const auto now = call.snapshot();
    Queues queues = allOf(now->queues);
    keepWanted(call, *now, queues);
    sortAsWanted(call, *now, queues);

    Json json;
    json.number("total", queues.size());
    const auto offset = std::min<std::uint64_t>(call.number("offset").value_or(0), queues.size());
    queues.erase(queues.begin(), queues.begin() + static_cast<std::ptrdiff_t>(offset));
    queues.resize(std::min<std::uint64_t>(call.number("limit").value_or(queues.size()), queues.size()));
    describeQueues(json, call, *now, queues);
    return ApiReply::json(json.finish());
}

ApiReply report(const Call& call, const std::string& name) {
    Json json;
    describe(json, call, call.engine().status(name).value_or(QueueStatus{name, false}),
             call.monitor.trendOf(name));
    return ApiReply::json(json.finish());
}

ApiReply one(Call& call) {
    return report(call, call.queue());
}

ApiReply setPaused(Call& call, bool paused) {
    const std::string name = call.queue();
    const auto what = call.choice("what", {"both", "puts", "delivery"});
    call.audit.detail = what == "both" ? "puts and delivery" : what;
    const auto change = [&](std::string_view other) {
        return what == other ? std::nullopt : std::optional(paused);
    };
    check(await<Status>(
        [&](auto done) { call.engine().pause(name, change("delivery"), change("puts"), done); }));
    if (const auto queue = call.engine().status(name); queue && !paused && what != "puts")
        for (const auto& link : queue->transmits ? std::vector{name} : queue->routes)
            call.broker().links().retryNow(link);
    return report(call, name);
}

/// Runs the sweep for each of the call's selectors.
SweepResult sweepAll(Call& call, Sweep sweep) {
    sweep.by = call.caller.name;
    SweepResult sum;
    for (const Selector& selector : call.selectors()) {
        sweep.selector = selector;
        const auto [status, result] =
            await<std::pair<Status, SweepResult>>([&](auto done) { call.engine().sweep(sweep, done); });
        sum = {sum.done + result.done, sum.refused + result.refused,
               sum.refused ? sum.refusal : result.refusal};
        call.audit.detail = counted(sum.done, "message");
        check(status);
    }
    if (sum.refused != 0)
        call.audit.detail += ", " + std::to_string(sum.refused) + " refused";
    for (const auto& [name, value] : call.target.query)
        call.audit.detail.append("; ").append(name).append(value.empty() ? "" : " ").append(value);
    return sum;
}

ApiReply sweepReport(const char* doneKey, const SweepResult& result) {
    Json json;
    json.number(doneKey, result.done).number("refused", result.refused);
    if (result.refused != 0)
        json.text("refusal", describe(result.refusal));
    return ApiReply::json(json.finish());
}

SweepResult deleteAll(Call& call) {
    return sweepAll(call,
                    {.action = Sweep::Action::Delete, .queue = call.queue(), .force = call.flag("force")});
}

ApiReply purge(Call& call) {
    return sweepReport("done", deleteAll(call));
}

ApiReply remove(Call& call) {
    if (call.selectors().front().selectsAll())
        throw HttpError(400, "'id', 'name' or 'correlationId' must say which messages to delete");
    const SweepResult result = deleteAll(call);
    if (result.done == 0)
        check(result.refused == 0 ? Status::NoMessage : result.refusal);
    return sweepReport("done", result);
}

Address addressIn(const Call& call, std::string_view parameter) {
    Address address = Address::parse(call.text(parameter).value_or(""));
    if (address.queue.empty())
        throw HttpError(400, quote(parameter) + " is QUEUE or QUEUE@SERVER");
    return address;
}

ApiReply move(Call& call) {
    call.require(Permission::Put);
    if (call.selectors().front().selectsAll() != call.flag("all"))
        throw HttpError(400,
                        "'id', 'name' or 'correlationId' must say which messages to move, or else 'all'");
    const Sweep sweep{.action = Sweep::Action::Move,
                      .queue = call.queue(),
                      .to = addressIn(call, "to"),
                      .force = call.flag("force")};
    check(resolve(*call.engine().topology(), sweep.to).status);
    return sweepReport("done", sweepAll(call, sweep));
}

ApiReply replay(Call& call) {
    const auto from = call.text("queue");
    if (from && from->empty())
        throw HttpError(400, "'queue' is empty; leave it out to replay the dead letters of every queue");
    call.audit.subject = deadLetterQueue;
    return sweepReport("replayed", sweepAll(call, {.from = from.value_or("")}));
}

ApiReply explain(Call& call) {
    const Address address = addressIn(call, "address");
    const auto topology = call.engine().topology();
    std::vector<std::string> steps;
    const Resolution resolution = resolve(*topology, address, &steps);
    const Status status =
        resolution.status == Status::Ok ? call.engine().admits(address, 0) : resolution.status;

    Json json;
    json.texts("steps", steps);
    if (resolution.topic) {
        std::vector<std::string> subscribers;
        for (const Address& queue : topology->subscriptions.queuesFor(*resolution.topic))
            subscribers.push_back(queue.text());
        json.text("topic", *resolution.topic).texts("subscribers", subscribers);
    } else if (resolution.status == Status::Ok) {
        json.text("destination", resolution.queue.address.text())
            .textIfAny("transmissionQueue", resolution.queue.link);
        if (resolution.group)
            json.texts("servers", *resolution.group);
    }
    if (status != Status::Ok)
        json.object("refusal", [&] {
            json.text("error", codeOf(status)).text("message", describe(status));
            json.number("reasonCode", reasonCodeOf(status));
        });
    return ApiReply::json(json.finish());
}

} // namespace

void addQueueRoutes(std::vector<Route>& all) {
    using enum Permission;
    const auto pause = [](Call& call) { return setPaused(call, true); };
    const auto resume = [](Call& call) { return setPaused(call, false); };
    all.push_back(
        {"GET", "/api/v1/queues", Look, {"filter", "only", "sort", "order", "offset", "limit"}, list});
    all.push_back({"GET", "/api/v1/queues/{queue}", Look, {}, one});
    all.push_back({"POST", "/api/v1/queues/{queue}/pause", Operate, {"what"}, pause, "pause"});
    all.push_back({"POST", "/api/v1/queues/{queue}/resume", Operate, {"what"}, resume, "resume"});
    all.push_back({"POST", "/api/v1/queues/{queue}/purge", Delete, {"force"}, purge, "purge"});
    all.push_back({"POST",
                   "/api/v1/queues/{queue}/delete",
                   Delete,
                   {"id", "name", "correlationId", "force"},
                   remove,
                   "delete"});
    all.push_back({"POST",
                   "/api/v1/queues/{queue}/move",
                   Delete,
                   {"to", "id", "name", "correlationId", "all", "force"},
                   move,
                   "move"});
    all.push_back(
        {"POST", "/api/v1/replay", Operate, {"id", "name", "correlationId", "queue"}, replay, "replay"});
    all.push_back({"GET", "/api/v1/resolve", Look, {"address"}, explain});
}

} // namespace waybill::admin
