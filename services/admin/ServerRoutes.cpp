#include "services/admin/Assets.h"
#include "services/admin/Editing.h"
#include "services/admin/Metrics.h"
#include "services/admin/Reports.h"
#include "services/message/Paging.h"
#include "services/store/postgres/SharedStore.h"

namespace waybill::admin {
namespace {

constexpr std::size_t maxProblems = 100;

ApiReply plainText(int status, std::string text) {
    return {status, "text/plain; charset=utf-8", std::move(text)};
}

ApiReply healthz(Call& /*call*/) {
    return plainText(200, "ok\n");
}

ApiReply readyz(Call& call) {
    if (!call.running.broker)
        return plainText(200, "ready\n");
    const Status status = call.engine().hasRoom() ? call.visitStore() : Status::DiskFull;
    return status == Status::Ok ? plainText(200, "ready\n")
                                : plainText(503, std::string(describe(status)) + '\n');
}

ApiReply metrics(Call& call) {
    call.monitor.lookAtFilesSoon();
    return {200, "text/plain; version=0.0.4; charset=utf-8", metricsText(call)};
}

ApiReply openApi(Call& /*call*/) {
    return ApiReply::json(std::string(asset("openapi.json").value()));
}

ApiReply session(Call& call) {
    std::vector<std::string> permissions;
    for (const Permission permission : call.caller.permissions)
        permissions.emplace_back(nameOf(permission));
    Json json;
    json.text("user", call.caller.name)
        .text("server", call.running.serverId)
        .text("version", WAYBILL_VERSION);
    json.texts("permissions", permissions).flag("canLogOut", call.caller.canLogOut);
    return ApiReply::json(json.texts("extensions", call.extensions).finish());
}

/// Adds `health`, `problemCount` and the worst `problems`.
void describeProblems(Json& json, const Snapshot& now) {
    auto problems = allOf(now.problems);
    const bool fine = problems.empty() || problems.front()->severity == Problem::Severity::Notice;
    json.text("health", fine ? "ok" : nameOf(problems.front()->severity))
        .number("problemCount", problems.size());
    problems.resize(std::min(problems.size(), maxProblems));
    json.objects("problems", problems, [&](const Problem* problem) {
        json.text("kind", problem->kind).text("severity", nameOf(problem->severity));
        json.text("message", problem->message).textIfAny("queue", problem->queue);
        json.textIfAny("link", problem->link).textIfAny("file", problem->file);
    });
}

void describe(Json& json, const Totals& totals) {
    json.number("depth", totals.usage.messages).number("bytes", totals.usage.bytes);
    json.number("deadLetters", totals.deadLetters);
    json.real("addedRate", totals.addedRate).real("completedRate", totals.completedRate);
}

ApiReply overview(Call& call) {
    call.monitor.lookAtFilesSoon();
    const auto now = call.snapshot();
    const Totals& totals = now->totals;
    const auto& links = now->links;

    Json json;
    json.text("server", call.running.serverId).text("version", WAYBILL_VERSION);
    json.time("time", now->time).time("startTime", call.monitor.startTime());
    describeProblems(json, *now);
    json.object("totals", [&] {
        describe(json, totals);
        json.number("queues", totals.queues)
            .number("oldestAge", totals.oldestAge)
            .number("links", links.size());
        json.number("linksDown", std::count_if(links.begin(), links.end(), std::mem_fn(&LinkView::isDown)));
    });
    json.object("disk", [&] {
        json.number("free", now->disk.free)
            .number("total", now->disk.total)
            .number("reserve", now->disk.reserve);
    });
    return ApiReply::json(json.finish());
}

ApiReply series(Call& call) {
    auto points = call.monitor.series();
    if (const auto after = call.text("after"))
        points.erase(points.begin(),
                     std::partition_point(points.begin(), points.end(), [&](const Point& point) {
                         return timeText(point.time) <= *after;
                     }));
    Json json;
    json.number("interval", Monitor::interval).objects("points", points, [&](const Point& point) {
        describe(json.time("time", point.time), point.totals);
    });
    return ApiReply::json(json.finish());
}

void describe(Json& json, const TermStatus& database) {
    constexpr std::array<std::string_view, 3> roles{"active", "standby", "away"};
    json.text("role", roles.at(static_cast<std::size_t>(database.role)))
        .textIfAny("address", database.address);
    if (database.role != TermStatus::Role::Away)
        json.number("term", database.term)
            .text("holder", database.holder)
            .flag("replicated", database.replicated);
}

ApiReply status(Call& call) {
    const auto drift = await<Drift>([&](auto done) { call.monitor.lookAtFiles(done); });
    call.monitor.forget();
    const auto now = call.snapshot();
    Json json;
    json.text("server", call.running.serverId).flag("diskFull", now->disk.full);
    if (const SharedStore* shared = call.running.broker ? call.broker().sharedStore() : nullptr)
        json.object("database", [&] { describe(json, shared->status()); });
    json.texts("changedFiles", drift.changedFiles).texts("changedPlugins", drift.changedPlugins);
    describeProblems(json, *now);
    describeQueues(json, call, *now, allOf(now->queues));
    describeLinks(json, *now);
    return ApiReply::json(json.finish());
}

ApiReply reload(Call& call) {
    if (call.caller.vetChange)
        call.onConfiguration([&](RunningConfiguration& configuration) {
            const ConfigEdit files = configuration.edit();
            requireSoundFiles(call.caller, files);
            call.caller.vetChange(*configuration.plan(), *files.before().configuration.plan);
            return ApiReply();
        });
    const auto result = await<ReloadResult>([&](auto done) { call.program.reload(done); });
    if (!result.error.empty())
        throw ApiError(422, "bad-configuration", result.error);
    return ApiReply::json(Json().texts("warnings", result.warnings).finish());
}

ApiReply audit(Call& call) {
    const AuditPage page = call.auditLog.read(
        call.number("from").value_or(0), parsePageSize(call.text("limit")), call.text("filter").value_or(""));
    Json json;
    json.objects("entries", page.entries, [&](const AuditEntry& entry) {
        json.text("time", entry.time).text("who", entry.who).text("action", entry.action);
        json.text("subject", entry.subject)
            .text("outcome", nameOf(entry.outcome))
            .text("detail", entry.detail);
    });
    if (page.next != 0)
        json.text("next", std::to_string(page.next));
    return ApiReply::json(json.finish());
}

} // namespace

void addServerRoutes(std::vector<Route>& all) {
    using enum Permission;
    all.insert(all.end(), {
                              {"GET", "/healthz", {}, {}, healthz},
                              {"GET", "/readyz", {}, {}, readyz},
                              {"GET", "/metrics", Look, {}, metrics},
                              {"GET", "/api/v1/openapi.json", Look, {}, openApi},
                              {"GET", "/api/v1/session", Look, {}, session},
                              {"GET", "/api/v1/overview", Look, {}, overview},
                              {"GET", "/api/v1/series", Look, {"after"}, series},
                              {"GET", "/api/v1/status", Look, {}, status},
                              {"POST", "/api/v1/reload", Configure, {}, reload, "reload"},
                              {"GET", "/api/v1/audit", Audit, {"filter", "limit", "from"}, audit},
                          });
}

} // namespace waybill::admin
