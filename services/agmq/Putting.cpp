#include "container/Text.h"
#include "services/agmq/Requests.h"
#include "services/agmq/Responses.h"
#include "services/agmq/StampedName.h"
#include "services/message/HttpMessages.h"
#include "services/message/HttpPuts.h"
#include "services/message/WebhookPost.h"
#include "services/net/Ascii.h"
#include "services/net/HttpError.h"
#include "services/queue/Topology.h"

namespace waybill {
namespace {

constexpr Millis defaultReplyTime = minute;

constexpr std::array<std::string_view, 12> putOptions{
    "kind",          "reply",   "priority",    "lifetime", "delay",    "idempotencyKey",
    "correlationId", "replyTo", "orderingKey", "topic",    "property", "report"};

Kind kindOf(const Options& options) {
    const auto name = options.text("kind");
    const bool replies = options.has("reply");
    if (!name)
        return replies ? Kind::Synchronous : Kind::Persistent;
    const auto kind = kindNamed(*name);
    if (!kind)
        throw HttpError(400, "'kind' is persistent, asynchronous or synchronous; found " + quote(*name));
    if (replies && kind != Kind::Synchronous)
        throw HttpError(400, "a message whose sender waits for a reply is synchronous, not " +
                                 std::string(nameOf(*kind)));
    return *kind;
}

/// A consumer will put there on the caller's word, so the caller must be able to itself.
Address replyAddress(std::string_view text, const QueueRequest& request) {
    if (text.empty())
        return {};
    Address address = Address::parse(text);
    if (address.queue.empty())
        throw HttpError(400, "'replyTo' is QUEUE or QUEUE@SERVER; found " + quote(text));
    const RoutingRow& row = request.caller.row();
    // A GET gives the address with the row's context, which paths leave out.
    const std::string* listed = row.queueNamed(address.queue);
    if (const std::string* plain = row.queueNamed(address.queue.substr(address.queue.find(':') + 1));
        !listed && plain && *plain == address.queue)
        listed = plain;
    if (!listed)
        throw HttpError(403, "a reply address must be among this row's queues; found " + quote(text));
    if (address.server.empty() || address.server == request.engine.topology()->server)
        address = {{}, *listed};
    request.caller.require(Action::Put, address.queue, address.server);
    return address;
}

Put putOf(const QueueRequest& request) {
    const Options options(request.target, request.head, putOptions);
    Put put{{{}, request.queue}};
    Envelope& envelope = put.envelope;
    envelope.name = withoutStamp(request.name);
    envelope.contentType = request.head.header("Content-Type").value_or("");
    envelope.kind = kindOf(options);
    envelope.correlationId = options.text("correlationId").value_or("");
    envelope.replyTo = replyAddress(options.text("replyTo").value_or(""), request);
    envelope.orderingKey = options.text("orderingKey").value_or("");
    envelope.topic = options.text("topic").value_or("");
    envelope.properties = options.properties();
    const auto reports = WantedReports::parse(options.text("report").value_or(""));
    if (!reports)
        throw HttpError(400,
                        "'report' is arrival, delivery or both; found " + quote(*options.text("report")));
    envelope.reports = *reports;
    envelope.priority = priorityOfQueue;
    if (const auto priority = options.text("priority")) {
        const auto value = parseDigits(*priority);
        if (!value || *value > highestPriority)
            throw HttpError(400, "'priority' is a number from 0 to 9; found " + quote(*priority));
        envelope.priority = static_cast<int>(*value);
    }

    put.delay = options.duration("delay").value_or(0);
    put.lifetime = options.positiveDuration("lifetime").value_or(0);
    if (envelope.kind == Kind::Synchronous) {
        if (put.lifetime != 0)
            throw HttpError(
                400,
                "a synchronous message lives as long as its sender waits: use reply=SECONDS, not lifetime");
        put.lifetime = options.positiveDuration("reply", defaultReplyTime).value_or(defaultReplyTime);
    }
    put.idempotencyKey = idempotencyKeyOf(options, request.head);
    takeOverFromWebhook(request.head, put);
    if (!put.idempotencyKey.empty())
        put.caller = request.caller.identity();

    try {
        validate(put);
    } catch (const std::invalid_argument& error) {
        throw HttpError(400, error.what());
    }
    return put;
}

void submit(Engine& engine, Put put, std::string queueInPath, const Responder& responder) {
    if (put.envelope.kind == Kind::Synchronous) {
        return engine.call(std::move(put), [responder](Reply reply) {
            if (reply.status == Status::Ok || reply.status == Status::ConsumerFailed)
                responder.send(replied(std::move(reply)));
            else
                refuse(responder, reply.status);
        });
    }
    auto answer = [responder, queue = std::move(queueInPath)](const Receipt& receipt) {
        if (receipt.status == Status::Ok)
            responder.send(created(queue, receipt));
        else
            refuse(responder, receipt.status);
    };
    engine.put(std::move(put), std::move(answer));
}

} // namespace

Admission planPut(const QueueRequest& request, std::uint64_t maxMessageSize) {
    Engine& engine = request.engine;
    request.caller.require(Action::Put, request.queue);
    refuseContentEncoding(request.head);
    Put put = putOf(request);
    if (const Status status = admitsBody(engine, put, request.head); status != Status::Ok)
        return refusal(status);

    return planBody(engine, maxMessageSize,
                    [&engine, put = std::move(put),
                     queue = request.queueInPath()](Body body, const Responder& responder) mutable {
                        put.body = std::move(body);
                        submit(engine, std::move(put), std::move(queue), responder);
                    });
}

} // namespace waybill
