#include "services/queue/Codec.h"

#include "services/queue/Limits.h"

#include <algorithm>

namespace waybill {

Encoder& Encoder::longNumber(std::uint64_t value) {
    std::array<char, 10> bytes{};
    std::size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = static_cast<char>(value | 0x80);
    bytes[size++] = static_cast<char>(value);
    _out.append(bytes.data(), size);
    return *this;
}

Encoder& Encoder::text(std::string_view value) {
    number(value.size());
    if (!value.empty())
        _out += value;
    return *this;
}

Encoder& Encoder::envelope(const Envelope& value) {
    id(value.id).text(value.name).number(static_cast<unsigned>(value.kind)).number(value.priority);
    time(value.putTime).text(value.origin).text(value.contentType).text(value.correlationId);
    address(value.replyTo).text(value.orderingKey).text(value.topic);
    number(value.properties.size());
    for (const auto& property : value.properties)
        text(property.name).text(property.value).number(static_cast<unsigned>(property.type));
    number(value.hops.size());
    for (const auto& hop : value.hops)
        text(hop.server).time(hop.time);
    return number((value.reports.arrival ? 1 : 0) + (value.reports.delivery ? 2 : 0));
}

std::uint64_t Decoder::number(std::uint64_t largest) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && !_in.empty(); shift += 7) {
        const auto byte = static_cast<unsigned char>(_in.front());
        _in.remove_prefix(1);
        value |= std::uint64_t{byte & 0x7FU} << shift;
        if (byte >= 0x80)
            continue;
        if (value > largest)
            throw FormatError("found " + std::to_string(value) + " where the limit is " +
                              std::to_string(largest));
        return value;
    }
    throw FormatError("a number is cut short or too long");
}

std::string_view Decoder::text(std::size_t longest) {
    const auto size = number(longest);
    if (size > _in.size())
        throw FormatError("a text is cut short");
    const auto value = _in.substr(0, size);
    _in.remove_prefix(size);
    return value;
}

Address Decoder::address() {
    return {std::string(text(limits::field)), std::string(text(limits::field))};
}

MessageId Decoder::id() {
    MessageId value;
    const auto bytes = text();
    if (bytes.size() != value.bytes.size())
        throw FormatError("a message id is not 24 bytes long");
    std::copy(bytes.begin(), bytes.end(), value.bytes.begin());
    return value;
}

void Decoder::envelope(Envelope& value) {
    value.id = id();
    value.name = text(limits::field);
    value.kind = static_cast<Kind>(number(static_cast<unsigned>(Kind::Synchronous)));
    value.priority = static_cast<int>(number(highestPriority));
    value.putTime = time();
    value.origin = text(limits::field);
    value.contentType = text(limits::field);
    value.correlationId = text(limits::field);
    value.replyTo = address();
    value.orderingKey = text(limits::field);
    value.topic = text(limits::field);
    value.properties.resize(number(limits::properties));
    for (auto& property : value.properties) {
        property.name = text(limits::field);
        property.value = text(limits::propertyBytes);
        property.type = static_cast<Property::Type>(number(static_cast<unsigned>(Property::Type::Double)));
    }
    value.hops.resize(number(limits::hops));
    for (auto& hop : value.hops) {
        hop.server = text(limits::field);
        hop.time = time();
    }
    const auto reports = number(3);
    value.reports = {(reports & 1) != 0, (reports & 2) != 0};
}

} // namespace waybill
