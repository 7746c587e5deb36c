#include "services/message/HttpMessages.h"
#include "services/message/HttpPuts.h"
#include "services/message/WebhookPost.h"
#include "services/mqrest/Descriptor.h"
#include "services/mqrest/Messaging.h"
#include "services/mqrest/Text.h"

namespace waybill::mqrest {
namespace {

constexpr std::array<std::string_view, 1> putOptions{"idempotencyKey"};

void requireLimits(const Put& put) {
    try {
        validate(put);
    } catch (const std::invalid_argument& error) {
        throw RestError(faults::badValue, error.what());
    }
}

HttpResponse created(const Receipt& receipt, int version, const Backend& backend) {
    HttpResponse response = textReply(HttpResponse(201));
    if (receipt.copies != 0)
        response.header("ibm-mq-md-messageId", formatMessageId(receipt.id, version));
    nameQueueManager(response, version, backend);
    if (receipt.stamp == 0)
        response.header("Waybill-Copies", std::to_string(receipt.copies));
    if (receipt.repeated)
        response.header("Waybill-Repeated", "true");
    return response;
}

} // namespace

RequestPlan planPut(const Backend& backend, const RestRequest& request, Address to, std::string topic) {
    const HttpHead& head = request.head;
    Put put{std::move(to)};
    const auto type = head.header("Content-Type").value_or("");
    requireTextType(type);
    refuseContentEncoding(head);
    put.envelope.contentType = type.empty() ? "text/plain; charset=utf-8" : type;
    put.envelope.topic = std::move(topic);
    readDescriptor(head, request.version, *backend.correlationIds, put);
    // A consumer will put there on the caller's word, so the caller must be able to itself.
    if (const Address& reply = put.envelope.replyTo; !reply.queue.empty())
        requireRight(*request.user, Right::Put, reply.queue,
                     reply.server == backend.server ? "" : reply.server);
    put.idempotencyKey = idempotencyKeyOf(Options(request.target, head, putOptions), head);
    takeOverFromWebhook(head, put);
    if (!put.idempotencyKey.empty())
        put.caller = "user " + request.user->name;
    requireLimits(put);
    if (const Status status = admitsBody(backend.engine, put, head); status != Status::Ok)
        throw RestError(status);

    return planBody(backend.engine, backend.maxMessageSize,
                    [backend = backend.shared_from_this(), put = std::move(put),
                     version = request.version](Body body, const Responder& responder) mutable {
                        put.body = std::move(body);
                        try {
                            vouchForText(put);
                            requireLimits(put);
                        } catch (const RestError& error) {
                            return responder.send(error.response());
                        }
                        backend->engine.put(std::move(put),
                                            [backend, version, responder](const Receipt& receipt) {
                                                if (receipt.status == Status::Ok)
                                                    responder.send(created(receipt, version, *backend));
                                                else
                                                    refuse(responder, receipt.status);
                                            });
                    });
}

} // namespace waybill::mqrest
