#include "services/mqrest/admin/AdminResources.h"

#include "container/Plan.h"
#include "container/Service.h"
#include "container/Text.h"
#include "container/edit/ConfigAccess.h"
#include "services/auth/AuditLog.h"
#include "services/message/Broker.h"
#include "services/message/Json.h"
#include "services/mqrest/RestRequest.h"
#include "services/mqrest/admin/Exchange.h"

#include <Poco/String.h>

namespace waybill::mqrest {
namespace {

constexpr std::uint64_t maxBodyBytes = 256 << 10;

using Serve = void (*)(const Exchange&, const Responder&);

/// What a request needs of the running server, on the thread that may change the configuration.
struct Job {
    Serve serve;
    Exchange exchange;
    mqsc::Caller caller;
    std::string who;
    std::weak_ptr<Broker> broker;
    std::shared_ptr<AuditLog> auditLog;

    void answer(RunningConfiguration& running, const Responder& responder) {
        exchange.run = [&](const std::string& script) { return run(script, running); };
        exchange.answerWith = [&](mqsc::Report report, const auto& answerOf) {
            const auto kept = std::make_shared<mqsc::Report>(std::move(report));
            mqsc::finishPings(*kept, *live(),
                              [kept, answerOf, responder] { responder.send(answerOf(*kept)); });
        };
        try {
            serve(exchange, responder);
        } catch (const RestError& error) {
            responder.send(error.response());
        } catch (...) {
            responder.send(RestError(faults::badValue, currentErrorText()).response());
        }
    }

    std::shared_ptr<Broker> live() const {
        auto running = broker.lock();
        if (!running)
            throw RestError(Status::Stopping);
        return running;
    }

    mqsc::Report run(const std::string& script, RunningConfiguration& running) const {
        mqsc::Report report = mqsc::runScript(script, running, *live(), caller);
        for (const mqsc::Result& result : report.results) {
            if (!result.changes)
                continue;
            using Outcome = AuditEntry::Outcome;
            const auto lines = result.lines();
            auditLog->record({who,
                              "mqsc",
                              result.command,
                              caller.readOnly   ? Outcome::Refused
                              : result.failed() ? Outcome::Failed
                                                : Outcome::Done,
                              Poco::cat(std::string(" "), lines.begin(), lines.end()),
                              {},
                              !caller.readOnly});
            if (caller.readOnly)
                throw RestError(faults::readOnlyRole, "this user may change nothing");
        }
        return report;
    }
};

void requireMethod(const RestRequest& request, std::initializer_list<std::string> methods) {
    if (std::find(methods.begin(), methods.end(), request.head.method()) == methods.end())
        throw request.wrongMethod(Poco::cat(std::string(", "), methods.begin(), methods.end()));
}

class AdminResources : public Resources {
public:
    AdminResources(Runtime& runtime, ConfigAccess& configuration)
        : _server(runtime.plan.serverId()), _configuration(configuration),
          _broker(runtime.parts.get<Broker>()), _auditLog(runtime.parts.get<AuditLog>()) {}

    Admission admit(const RestRequest& request) override {
        const auto& path = request.target.segments;
        const bool isOfServer = path.size() > 1 && path[1] == "qmgr";
        // Messaging clients ask for the server's name too.
        if (isOfServer && path.size() <= 3 && request.user->hasRole(userRole))
            return describeServer(request);
        if (!request.user->hasRole(adminRole) && !request.user->hasRole(readOnlyRole))
            throw RestError(faults::noRole, "the user " + quote(request.user->name) +
                                                " has neither the role MQWebAdmin nor MQWebAdminRO");
        if (isOfServer && path.size() <= 3)
            return describeServer(request);
        if (isOfServer && path.size() <= 5 && path[3] == "queue") {
            requireQueueManager(path[2], _server);
            path.size() == 4 ? requireMethod(request, {"GET", "HEAD", "POST"})
                             : requireMethod(request, {"GET", "HEAD", "PATCH", "DELETE"});
            return plan(request, [](const Exchange& exchange, const Responder& responder) {
                responder.send(serveQueues(exchange));
            });
        }
        if (path.size() != 5 || path[1] != "action" || path[2] != "qmgr" || path[4] != "mqsc")
            throw request.noSuchResource();
        requireQueueManager(path[3], _server);
        requireMethod(request, {"POST"});
        return plan(request,
                    [](const Exchange& exchange, const Responder& /*responder*/) { serveCommand(exchange); });
    }

private:
    HttpResponse describeServer(const RestRequest& request) const {
        requireMethod(request, {"GET", "HEAD"});
        if (request.target.segments.size() == 3)
            requireQueueManager(request.target.segments[2], _server);
        Json json;
        json.objects("qmgr", std::array{_server}, [&](const std::string& name) {
            json.text("name", name).text("state", "running");
            if (request.target.parameter("status"))
                json.object("status", [&] {
                    json.text("channelInitiatorState", "running").text("publishSubscribeState", "running");
                });
        });
        return jsonReply(200, json.finish());
    }

    RequestPlan plan(const RestRequest& request, Serve serve) const {
        const User& user = *request.user;
        const auto job = std::make_shared<Job>(
            Job{serve,
                {std::string(request.head.method()), request.version, request.target},
                {"REST user " + user.name, ConfigEdit::Origin::Network, !user.hasRole(adminRole)},
                user.name + " (REST, " + request.head.peer().address.toString() + ')',
                _broker,
                _auditLog});
        return {
            .maxBody = maxBodyBytes,
            .handle = [job, &configuration = _configuration](HttpRequest& whole, const Responder& responder) {
                job->exchange.body = std::move(whole.body);
                configuration.withConfiguration(
                    [job, responder](RunningConfiguration& running) { job->answer(running, responder); });
            }};
    }

    const std::string _server;
    ConfigAccess& _configuration;
    const std::weak_ptr<Broker> _broker;
    const std::shared_ptr<AuditLog> _auditLog;
};

} // namespace

std::shared_ptr<Resources> makeAdminResources(Runtime& runtime, ConfigAccess& configuration) {
    return std::make_shared<AdminResources>(runtime, configuration);
}

} // namespace waybill::mqrest
