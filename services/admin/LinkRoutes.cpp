#include "container/Secrets.h"
#include "container/Text.h"
#include "services/admin/Reports.h"
#include "services/message/Paging.h"

namespace waybill::admin {
namespace {

ApiReply list(Call& call) {
    Json json;
    describeLinks(json.text("server", call.running.serverId), *call.snapshot());
    return ApiReply::json(json.finish());
}

/// As it is now.
LinkView namedLink(const Call& call) {
    call.monitor.forget();
    const auto now = call.snapshot();
    std::vector<std::string> known;
    for (const LinkView& link : now->links)
        if (known.emplace_back(link.name) == call.arguments.front())
            return link;
    throw HttpError(404, "there is no link " + quote(call.arguments.front()) +
                             suggestion(call.arguments.front(), known));
}

ApiReply report(const Call& call) {
    Json json;
    describe(json, namedLink(call));
    return ApiReply::json(json.finish());
}

ApiReply setPaused(const Call& call, bool paused) {
    const LinkView link = namedLink(call);
    check(await<Status>([&](auto done) {
        if (!call.broker().links().pause(link.name, paused, done))
            throw HttpError(404, "there is no link " + quote(link.name));
    }));
    return report(call);
}

ApiReply retry(Call& call) {
    call.broker().links().retryNow(namedLink(call).name);
    return report(call);
}

std::vector<Selector> selectorsToTrace(const Call& call) {
    const Selector given = call.selector();
    const std::string text(trimmed(call.text("text").value_or("")));
    if (given.selectsAll() == text.empty())
        throw HttpError(400, "say what to trace: 'text', or else 'id', 'name' or 'correlationId'");
    if (text.empty())
        return {given};
    // A reply's correlation id is often the id of its request.
    const auto id = MessageId::parse(text);
    return {id ? Selector{.id = id} : Selector{.namePattern = text}, {.correlationId = text}};
}

void describe(Json& json, const std::string& server, const Passage& passage) {
    json.text("server", server).text("id", passage.id.hex()).text("name", passage.name);
    json.textIfAny("correlationId", passage.correlationId).number("size", passage.size);
    json.text("origin", passage.origin.server).time("putTime", passage.origin.time);
    json.objects("hops", passage.hops,
                 [&](const Hop& hop) { json.text("server", hop.server).time("time", hop.time); });
    json.text("queue", passage.queue.address.text()).textIfAny("link", passage.queue.link);
    json.time("storedTime", passage.storedTime).text("fate", nameOf(passage.fate));
    json.textIfAny("detail", maskSecrets(passage.detail));
    if (passage.endTime != 0)
        json.time("endTime", passage.endTime);
}

ApiReply trace(Call& call) {
    using Answers = std::vector<link::ServerTrace>;
    const std::size_t limit = parsePageSize(call.text("limit"));
    // The latest message first, and then along its way. No two servers' clocks are compared.
    using Place =
        std::tuple<Millis, std::string, std::size_t, std::string, Millis, bool, Millis, std::string>;
    std::map<Place, std::pair<std::string, Passage>> found;
    std::map<std::string, std::string> unreached;
    bool complete = true;

    for (const Selector& selector : selectorsToTrace(call)) {
        const auto answers =
            await<Answers>([&](auto done) { call.broker().links().follow(selector, limit, done); });
        check(answers.front().trace.status);
        for (const auto& [server, error, part] : answers) {
            if (!error.empty())
                unreached[server] = maskSecrets(error);
            complete = complete && part.complete;
            for (const Passage& each : part.passages)
                found[{-each.origin.time, each.id.hex(), each.hops.size(), server, each.storedTime,
                       each.endTime == 0, each.endTime, each.queue.text()}] = {server, each};
        }
    }

    Json json;
    json.objects("passages", found,
                 [&](const auto& entry) { describe(json, entry.second.first, entry.second.second); });
    json.objects("unreached", unreached,
                 [&](const auto& entry) { json.text("server", entry.first).text("error", entry.second); });
    return ApiReply::json(json.flag("complete", complete).finish());
}

} // namespace

void addLinkRoutes(std::vector<Route>& all) {
    using enum Permission;
    const auto pause = [](Call& call) { return setPaused(call, true); };
    const auto resume = [](Call& call) { return setPaused(call, false); };
    all.push_back({"GET", "/api/v1/links", Look, {}, list});
    all.push_back({"POST", "/api/v1/links/{link}/pause", Operate, {}, pause, "pause link"});
    all.push_back({"POST", "/api/v1/links/{link}/resume", Operate, {}, resume, "resume link"});
    all.push_back({"POST", "/api/v1/links/{link}/retry", Operate, {}, retry, "retry link"});
    all.push_back({"GET", "/api/v1/trace", List, {"text", "id", "name", "correlationId", "limit"}, trace});
}

} // namespace waybill::admin
