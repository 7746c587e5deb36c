#include "services/message/WebhookPost.h"

#include "services/net/Ascii.h"
#include "services/net/RequestTarget.h"
#include "services/queue/Limits.h"

#include <algorithm>

namespace waybill {
namespace {

/// Every webhook sends it, and it is no request's option.
constexpr std::string_view attemptHeader = "Waybill-Attempt";
constexpr std::string_view nameHeader = "Waybill-Name";
constexpr std::string_view correlationHeader = "Waybill-Correlation-Id";
constexpr std::string_view propertiesHeader = "Waybill-Properties";
constexpr std::array<std::string_view, 8> description{attemptHeader,    nameHeader,        correlationHeader,
                                                      propertiesHeader, "Waybill-Id",      "Waybill-Queue",
                                                      "Waybill-Origin", "Waybill-Put-Time"};

bool isFromWebhook(const HttpHead& head) {
    return head.method() == "POST" && head.header(attemptHeader);
}

std::vector<RequestTarget::Parameter> formFields(const std::string& form) {
    return RequestTarget::parse("/?" + form).query;
}

void fillIn(std::string& field, const HttpHead& head, std::string_view header) {
    if (field.empty())
        field = formFields('=' + std::string(head.header(header).value_or(""))).front().value;
}

} // namespace

bool describesWebhookMessage(const HttpHead& head, std::string_view header) {
    return std::any_of(description.begin(), description.end(),
                       [&](std::string_view name) { return equalsIgnoringCase(name, header); }) &&
           isFromWebhook(head);
}

void takeOverFromWebhook(const HttpHead& head, Put& put) {
    if (!isFromWebhook(head))
        return;
    Envelope& envelope = put.envelope;
    fillIn(envelope.name, head, nameHeader);
    fillIn(envelope.correlationId, head, correlationHeader);
    auto& properties = envelope.properties;
    for (auto& field : formFields(std::string(head.header(propertiesHeader).value_or(""))))
        if (properties.size() <= limits::properties &&
            std::none_of(properties.begin(), properties.end(),
                         [&](const Property& own) { return own.name == field.name; }))
            properties.push_back({std::move(field.name), std::move(field.value)});
    // A webhook always sends a key, and a synchronous message can have none.
    if (envelope.kind == Kind::Synchronous)
        put.idempotencyKey.clear();
}

} // namespace waybill
