#include "services/mqrest/Descriptor.h"

#include "container/Text.h"
#include "services/message/HeaderText.h"
#include "services/mqrest/Properties.h"
#include "services/mqrest/RestError.h"
#include "services/net/Ascii.h"

namespace waybill::mqrest {
namespace {

constexpr std::string_view correlationHeader = "ibm-mq-md-correlationId";
constexpr std::string_view expiryHeader = "ibm-mq-md-expiry";
constexpr std::string_view persistenceHeader = "ibm-mq-md-persistence";
constexpr std::string_view priorityHeader = "ibm-mq-md-priority";
constexpr std::string_view replyHeader = "ibm-mq-md-replyTo";
constexpr std::string_view propertiesHeader = "ibm-mq-usr";
constexpr std::uint64_t longestExpiry = 99'999'999'900;

/// Empty if it is missing.
std::string_view onlyValue(const HttpHead& head, std::string_view name) {
    std::optional<std::string_view> value;
    for (const HttpHeader& header : head.headers()) {
        if (!equalsIgnoringCase(header.name, name))
            continue;
        if (value && *value != header.value)
            throw RestError(faults::badValue, quote(name) + " is given twice, as " + quote(*value) +
                                                  " and as " + quote(header.value));
        value = header.value;
    }
    return value.value_or("");
}

Kind kindOf(std::string_view persistence) {
    if (persistence.empty() || equalsIgnoringCase(persistence, "persistent"))
        return Kind::Persistent;
    if (!equalsIgnoringCase(persistence, "nonPersistent"))
        throw RestError(faults::badValue, quote(persistenceHeader) +
                                              " is persistent or nonPersistent; found " + quote(persistence));
    return Kind::Asynchronous;
}

Address replyAddress(std::string_view text) {
    // Programs that copy the names from a message descriptor bring their padding along.
    const Address written = Address::parse(text);
    Address address{std::string(trimBlanks(written.server)), std::string(trimBlanks(written.queue))};
    if (address.queue.empty())
        throw RestError(faults::badValue,
                        quote(replyHeader) + " is QUEUE or QUEUE@QMGR; found " + quote(text));
    // This server's name stays, since only a name without a queue manager can be a reply-to alias.
    return address;
}

} // namespace

void readDescriptor(const HttpHead& head, int version, CorrelationIds& ids, Put& put) {
    Envelope& envelope = put.envelope;
    envelope.kind = kindOf(onlyValue(head, persistenceHeader));
    if (const auto expiry = onlyValue(head, expiryHeader);
        !expiry.empty() && !equalsIgnoringCase(expiry, "unlimited"))
        put.lifetime = static_cast<Millis>(numberOf(expiryHeader, expiry, 0, longestExpiry));
    if (const auto replyTo = onlyValue(head, replyHeader); !replyTo.empty())
        envelope.replyTo = replyAddress(replyTo);

    if (version >= 3) {
        const auto priority = onlyValue(head, priorityHeader);
        envelope.priority = priority.empty() || equalsIgnoringCase(priority, "asDestination")
                                ? priorityOfQueue
                                : static_cast<int>(numberOf(priorityHeader, priority, 0, highestPriority));
        for (const HttpHeader& header : head.headers())
            if (equalsIgnoringCase(header.name, propertiesHeader))
                parseProperties(header.value, envelope.properties);
    }
    ids.set(envelope, onlyValue(head, correlationHeader), version);
}

void writeDescriptor(HttpResponse& response, const Message& message, int version, CorrelationIds& ids,
                     Millis now) {
    const auto add = [&response](std::string_view name, std::string_view value) {
        if (!value.empty())
            response.header(name, value);
    };
    add(correlationHeader, ids.format(message, version));
    if (needsDigest(message.correlationId, version))
        add("Waybill-Correlation-Id", headerValue(message.correlationId));
    add(expiryHeader,
        message.ownLifetime ? std::to_string(std::max<Millis>(message.expiresAt - now, 1)) : "unlimited");
    add("ibm-mq-md-messageId", formatMessageId(message.id, version));
    add(persistenceHeader, message.persistent() ? "persistent" : "nonPersistent");
    add(replyHeader, headerValue(message.replyTo.text()));
    if (version >= 3) {
        add(priorityHeader, std::to_string(message.priority));
        add(propertiesHeader, formatProperties(message.properties));
    }
}

std::uint64_t numberOf(std::string_view name, std::string_view text, std::uint64_t least,
                       std::uint64_t most) {
    const auto number = parseDigits(text);
    if (!number || *number < least || *number > most)
        throw RestError(faults::badValue, quote(name) + " wants a number from " + std::to_string(least) +
                                              " to " + std::to_string(most) + "; found " + quote(text));
    return *number;
}

} // namespace waybill::mqrest
