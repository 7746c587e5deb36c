#pragma once

#include "services/admin/Api.h"
#include "services/admin/Monitor.h"
#include "services/auth/AuditLog.h"
#include "services/net/HttpError.h"
#include "services/net/RequestTarget.h"
#include "services/queue/Await.h"

/// What the routes of the management API share. They run on workers, and may block.
namespace waybill::admin {

/// Becomes an error in the API's form. A plain HttpError does too, with a code that fits its status.
class ApiError : public HttpError {
public:
    ApiError(int status, std::string_view errorCode, const std::string& message)
        : HttpError(status, message), code(errorCode) {}

    std::string code;
};

/// The causes stay out of the audit log, as they may quote a secret that stands in the wrong place.
inline constexpr std::string_view mistakes = "the configuration has mistakes";

/// Throws the engine's refusal, unless it is Ok.
void check(Status status);

/// One request. Its functions throw HttpError.
struct Call {
    const Operator& caller;
    const ApiRequest& request;
    const RequestTarget& target;
    /// What stands for the route's `{...}`, in order.
    std::vector<std::string> arguments;

    const Running& running;
    Monitor& monitor;
    ProgramControl& program;
    AuditLog& auditLog;
    std::vector<std::string> extensions;

    /// Recorded after the call, unless its action is empty.
    AuditEntry audit;

    void require(Permission permission) const;

    Broker& broker() const;
    Engine& engine() const { return broker().engine(); }
    std::shared_ptr<const Snapshot> snapshot() const { return monitor.snapshot(running); }
    /// The first argument, which must name a queue or an alias of one: that queue.
    std::string queue() const;

    /// Makes a request that passes through the store's thread.
    Status visitStore() const;
    /// Runs the task on the thread that may change the configuration, and waits for it.
    ApiReply onConfiguration(const std::function<ApiReply(RunningConfiguration&)>& task) const;

    std::optional<std::string> text(std::string_view parameter) const;
    std::vector<std::string> texts(std::string_view parameter) const;
    bool flag(std::string_view parameter) const;
    std::optional<std::uint64_t> number(std::string_view parameter) const;
    /// Takes seconds.
    std::optional<Millis> duration(std::string_view parameter) const;
    /// One of the choices; by default the first.
    std::string_view choice(std::string_view parameter,
                            std::initializer_list<std::string_view> choices) const;

    /// From `id`, `name` and `correlationId`; one for each id.
    std::vector<Selector> selectors() const;
    Selector selector() const;
};

MessageId parseId(std::string_view text);

struct Route {
    std::string_view method;
    /// As in the OpenAPI file.
    std::string_view path;
    /// None if anyone may call it.
    std::optional<Permission> permission;
    std::vector<std::string> parameters;
    ApiReply (*serve)(Call& call);
    /// What the audit log calls it; empty if it changes nothing.
    std::string_view action;
};

inline constexpr std::string_view putPath = "/api/v1/queues/{queue}/messages";

const std::vector<Route>& routes();

// Each file of routes adds its own.
void addServerRoutes(std::vector<Route>& all);
void addQueueRoutes(std::vector<Route>& all);
void addMessageRoutes(std::vector<Route>& all);
void addLinkRoutes(std::vector<Route>& all);
void addDefinitionRoutes(std::vector<Route>& all);
void addFileRoutes(std::vector<Route>& all);
void addMqscRoutes(std::vector<Route>& all);
void addBackupRoutes(std::vector<Route>& all);

} // namespace waybill::admin
