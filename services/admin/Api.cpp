#include "services/admin/Api.h"

#include "container/Secrets.h"
#include "container/Text.h"
#include "container/edit/EditError.h"
#include "services/admin/Call.h"
#include "services/admin/Reports.h"
#include "services/net/WorkerPool.h"

#include <Poco/Logger.h>

#include <atomic>

namespace waybill::admin {
namespace {

constexpr std::size_t workerCount = 32;
constexpr std::size_t maxWaitingCalls = 1024;
constexpr std::string_view badConfiguration = "bad-configuration";

/// What stands for the `{...}` of the path; none if it is another path.
std::optional<std::vector<std::string>> match(std::string_view path, const RequestTarget& target) {
    std::vector<std::string> arguments;
    for (const std::string& segment : target.segments) {
        if (path.empty())
            return std::nullopt;
        const std::string_view part = path.substr(1, path.find('/', 1) - 1);
        path.remove_prefix(part.size() + 1);
        if (part.starts_with('{') && !segment.empty())
            arguments.push_back(segment);
        else if (part != segment)
            return std::nullopt;
    }
    return path.empty() ? std::optional(std::move(arguments)) : std::nullopt;
}

std::string_view codeOfStatus(int status) {
    static const std::map<int, std::string_view> codes{{401, "no-login"},  {403, "forbidden"},
                                                       {404, "not-found"}, {409, "conflict"},
                                                       {429, "busy"},      {503, "unavailable"}};
    const auto found = codes.find(status);
    return found != codes.end() ? found->second : status < 500 ? "bad-request" : "failed";
}

ApiReply stopping() {
    return ApiReply::error(503, codeOf(Status::Stopping), describe(Status::Stopping));
}

/// For the exception being handled, of which it notes the cause.
ApiReply failure(AuditEntry& audit) {
    audit.detail = currentErrorText();
    audit.outcome = AuditEntry::Outcome::Refused;
    try {
        throw;
    } catch (const HttpError& error) {
        const auto* coded = dynamic_cast<const ApiError*>(&error);
        if (coded && coded->code == badConfiguration)
            audit.detail = mistakes;
        if (error.status() == 0 || error.status() >= 500)
            audit.outcome = AuditEntry::Outcome::Failed;
        return ApiReply::error(error.status(), coded ? coded->code : codeOfStatus(error.status()),
                               error.what());
    } catch (const ConfigError& error) {
        const auto* refusal = dynamic_cast<const EditError*>(&error);
        if (!refusal)
            audit.detail = mistakes;
        const int status = !refusal ? 422 : refusal->kind() == EditError::Kind::Conflict ? 409 : 403;
        Json json;
        json.text("error", refusal ? codeOfStatus(status) : badConfiguration).text("message", error.what());
        json.objects("errors", error.errors(), [&](const Diagnostic& each) { describe(json, each); });
        return ApiReply::json(json.finish(), status);
    } catch (const StoreAway&) {
        audit.outcome = AuditEntry::Outcome::Failed;
        audit.detail = describe(Status::StoreAway);
        return ApiReply::error(503, codeOf(Status::StoreAway), audit.detail);
    } catch (const std::future_error&) {
        audit.outcome = AuditEntry::Outcome::Failed;
        audit.detail = describe(Status::Stopping);
        return stopping();
    } catch (...) {
        audit.outcome = AuditEntry::Outcome::Failed;
        Poco::Logger::get("AdminService").error("a request failed: " + escapeForLog(audit.detail, 4096));
        audit.detail = maskSecrets(audit.detail);
        return ApiReply::error(500, "failed", audit.detail);
    }
}

/// A standby knows nothing of the messages, and must not pass for a server that has none.
void requireStore(const Call& call, std::string_view path) {
    if (!call.running.broker || !call.running.broker->sharedStore())
        return;
    if (path == "/api/v1/backup")
        throw HttpError(409,
                        "the store is on PostgreSQL; back it up there, with pg_dump or with base backups");
    for (const char* start : {"/api/v1/queues", "/api/v1/links", "/api/v1/trace", "/api/v1/replay"})
        if (path.starts_with(start))
            check(call.engine().availability());
}

ApiReply dispatch(Call& call) {
    std::string allowed;
    for (const Route& route : routes()) {
        auto arguments = match(route.path, call.target);
        if (!arguments)
            continue;
        if (route.method != (call.request.method == "HEAD" ? "GET" : call.request.method)) {
            allowed.append(allowed.empty() ? "" : ", ").append(route.method);
            continue;
        }
        call.arguments = std::move(*arguments);
        call.audit.action = route.action;
        call.audit.subject = call.arguments.empty() ? "" : call.arguments.front();
        if (route.permission)
            call.require(*route.permission);
        const auto& known = route.parameters;
        for (const auto& given : call.target.query)
            if (std::find(known.begin(), known.end(), given.name) == known.end())
                throw HttpError(400, "this path has no parameter " + quote(given.name) +
                                         suggestion(given.name, known));
        requireStore(call, route.path);
        return route.serve(call);
    }
    const auto& path = call.target.segments;
    if (call.caller.reachesExtensions && path.size() > 2 && path[2] == "sites")
        throw HttpError(404, "this server is not a centre: it has no CentreService and no reverselogon row");
    if (allowed.empty())
        throw HttpError(404, "the management API has no such path");
    ApiReply refusal = ApiReply::error(405, "bad-request", "this path wants " + allowed);
    refusal.headers.emplace_back("Allow", allowed);
    return refusal;
}

} // namespace

ApiReply ApiReply::json(std::string document, int status) {
    return {status, "application/json", std::move(document)};
}

ApiReply ApiReply::error(int status, std::string_view code, std::string_view message) {
    return json(Json().text("error", code).text("message", message).finish(), status);
}

struct Api::State {
    State(ProgramControl& control, std::shared_ptr<AuditLog> log)
        : program(control), auditLog(std::move(log)) {}

    void serve(const Operator& caller, ApiRequest request, const Answer& answer);

    ProgramControl& program;
    const std::shared_ptr<AuditLog> auditLog;
    Monitor monitor{program};

    std::mutex mutex;
    std::map<std::string, Extension> extensions;

    std::atomic<std::size_t> waiting = 0;
    WorkerPool workers{"admin", workerCount};
};

void Api::State::serve(const Operator& caller, ApiRequest request, const Answer& answer) {
    const auto running = monitor.running();
    if (!running)
        return answer(stopping());
    RequestTarget target;
    Call call{caller, request, target, {}, *running, monitor, program, *auditLog};
    call.audit.who = caller.title();
    call.audit.masksSecrets = caller.may(Permission::Secrets);
    ApiReply reply;
    try {
        target = RequestTarget::parse(request.target);
        const auto& path = target.segments;
        Extension extension;
        if (caller.reachesExtensions) {
            const std::lock_guard lock(mutex);
            for (const auto& mounted : extensions) {
                call.extensions.push_back(mounted.first);
                if (path.size() > 2 && path[0] == "api" && path[1] == "v1" && path[2] == mounted.first)
                    extension = mounted.second;
            }
        }
        if (extension)
            return extension(caller, std::move(request), answer);
        reply = dispatch(call);
    } catch (...) {
        reply = failure(call.audit);
    }
    if (!call.audit.action.empty()) {
        monitor.forget();
        auditLog->record(call.audit);
    }
    answer(std::move(reply));
}

Api::Api(ProgramControl& program, Runtime& runtime)
    : _state(std::make_unique<State>(program, runtime.parts.get<AuditLog>())) {}

Api::~Api() {
    stop();
}

void Api::call(Operator caller, ApiRequest request, const Answer& answer) {
    State& state = *_state;
    // It never blocks, and a server whose operators keep all workers busy is still alive.
    if (request.target == "/healthz")
        return state.serve(caller, std::move(request), answer);
    if (state.waiting >= maxWaitingCalls)
        return answer(ApiReply::error(429, "busy", "too many management requests are waiting"));
    ++state.waiting;
    const bool posted = state.workers.post(
        [&state, caller = std::move(caller), request = std::move(request), answer]() mutable {
            --state.waiting;
            state.serve(caller, std::move(request), answer);
        });
    if (!posted)
        answer(stopping());
}

void Api::record(AuditEntry entry) {
    _state->workers.post([log = _state->auditLog, kept = std::move(entry)] { log->record(kept); });
}

void Api::mount(const std::string& name, Extension extension) {
    const std::lock_guard lock(_state->mutex);
    if (extension)
        _state->extensions[name] = std::move(extension);
    else
        _state->extensions.erase(name);
}

void Api::watchHealth(const void* owner, std::function<void()> changed) {
    _state->monitor.watchHealth(owner, std::move(changed));
}

void Api::setProblems(const void* owner, std::vector<Problem> problems) {
    _state->monitor.setProblems(owner, std::move(problems));
}

std::shared_ptr<Broker> Api::brokerForUpload(const Operator& caller, const ApiRequest& request) const {
    const auto running = _state->monitor.running();
    if (!running || request.method != "POST" || !caller.may(Permission::Put))
        return nullptr;
    return match(putPath, RequestTarget::parse(request.target)) ? running->broker : nullptr;
}

void Api::update(Runtime& runtime) {
    const Plan& plan = runtime.plan;
    _state->monitor.watch(std::make_shared<Running>(
        Running{plan.serverId(), plan.dataDirectory(), runtime.parts.find<Broker>(), certificateEnds(plan)}));
}

void Api::stop() {
    _state->monitor.stop();
    _state->workers.stop();
}

} // namespace waybill::admin
