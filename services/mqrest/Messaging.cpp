#include "services/mqrest/Messaging.h"

#include "container/Text.h"
#include "services/message/Options.h"
#include "services/mqrest/Ids.h"
#include "services/queue/Topology.h"

namespace waybill::mqrest {
namespace {

/// `messaging/qmgr/QMGR/queue/QUEUE/message`, or the same with `topic` and any number of levels.
enum Segment { qmgrWord = 1, qmgrName, kindWord, objectName, queueResource };

class Messaging : public Resources {
public:
    explicit Messaging(std::shared_ptr<const Backend> backend) : _backend(std::move(backend)) {}

    Admission admit(const RestRequest& request) override {
        requireMessagingRole(*request.user);
        const auto& path = request.target.segments;
        if (path.size() <= queueResource || path[qmgrWord] != "qmgr")
            throw request.noSuchResource();
        requireQueueManager(path[qmgrName], _backend->server);
        if (path[kindWord] == "topic" && path.back() == "message" && request.version >= 2)
            return admitToTopic(request);
        if (path[kindWord] == "queue" && path.size() == queueResource + 1 &&
            (path.back() == "message" || path.back() == "messagelist"))
            return admitToQueue(request);
        throw request.noSuchResource();
    }

private:
    Admission admitToTopic(const RestRequest& request) const {
        if (request.head.method() != "POST")
            throw request.wrongMethod("POST");
        const auto& path = request.target.segments;
        std::string topic = path[objectName];
        for (std::size_t level = objectName + 1; level + 1 < path.size(); ++level)
            topic.append("/").append(path[level]);
        requireRight(*request.user, Right::Put, "/topic/" + topic);
        return planPut(*_backend, request, {}, std::move(topic));
    }

    Admission admitToQueue(const RestRequest& request) const {
        const auto method = request.head.method();
        const bool looks = method == "GET" || method == "HEAD";
        const bool lists = request.target.segments.back() == "messagelist";
        if (!looks && (lists || (method != "POST" && method != "DELETE" && method != "PATCH")))
            throw request.wrongMethod(lists ? "GET, HEAD" : "GET, HEAD, POST, PATCH, DELETE");

        const std::string& name = request.target.segments[objectName];
        // A script's unset variable must not keep a message from the server that it is meant for.
        if (name.ends_with('@'))
            throw RestError(faults::badValue, quote(name) + " names no queue manager after the @");
        Address address = Address::parse(name);
        if (address.server == _backend->server)
            address.server.clear();
        // To the engine, no queue means a topic; and a subscriber's queue is its own.
        if (address.queue.empty() || address.queue.starts_with(subscriberPrefix))
            throw RestError(Status::NoSuchQueue);
        if (method == "POST") {
            requireRight(*request.user, Right::Put, address.queue, address.server);
            return planPut(*_backend, request, std::move(address));
        }
        if (!address.server.empty())
            throw RestError(Status::NotForReads);
        const auto translate = lists ? planList : method == "PATCH" ? planPatch : planGet;
        RequestPlan plan = translate(*_backend, request, address.queue);
        // Tools keep the body of a POST when only its method is changed.
        plan.maxBody = plan.gatherLimit;
        return plan;
    }

    const std::shared_ptr<const Backend> _backend;
};

} // namespace

Backend::Backend(Engine& itsEngine, std::shared_ptr<const Authenticator> itsUsers,
                 std::shared_ptr<CorrelationIds> itsIds, std::shared_ptr<DigestLog> itsDigests,
                 std::shared_ptr<WorkerPool> itsWorkers, const void* itsService)
    : engine(itsEngine), users(std::move(itsUsers)), correlationIds(std::move(itsIds)),
      digests(std::move(itsDigests)), workers(std::move(itsWorkers)), service(itsService),
      server(engine.topology()->server), maxMessageSize(engine.topology()->maxMessageSize) {}

std::shared_ptr<Resources> makeMessaging(std::shared_ptr<const Backend> backend) {
    return std::make_shared<Messaging>(std::move(backend));
}

void requireMessagingRole(const User& user) {
    if (!user.hasRole(userRole))
        throw RestError(faults::noRole, "the user " + quote(user.name) +
                                            " does not have the role MQWebUser, which messaging needs");
}

void requireRight(const User& user, Right right, const std::string& queue, const std::string& server) {
    if (!user.may(right, queue, server))
        throw RestError(faults::noAuthority,
                        "the user " + quote(user.name) + " has no " + std::string(nameOf(right)) +
                            " right on " + quote(Address{server, queue}.text()),
                        reasonCodeOf(Status::Forbidden));
}

void nameQueueManager(HttpResponse& response, int version, const Backend& backend) {
    if (version >= 3)
        response.header("ibm-mq-resolved-qmgr", backend.server);
}

Selector selectorOf(const Options& options, int version, const Backend& backend) {
    Selector selector;
    if (const auto id = options.text("messageId"))
        selector.id = parseMessageId(*id, version);
    if (const auto text = options.text("correlationId")) {
        // A script's unset variable must not take somebody else's reply.
        if (text->empty())
            throw RestError(faults::badValue, "'correlationId' is empty; leave it out to select any message");
        if (auto id = backend.correlationIds->parse(*text, version); !id.empty())
            selector.correlationId = std::move(id);
    }
    return selector;
}

} // namespace waybill::mqrest
