#include "services/queue/Message.h"

#include "services/queue/Footprint.h"

#include <Poco/ByteOrder.h>
#include <Poco/String.h>
#include <Poco/StringTokenizer.h>

#include <charconv>
#include <cstring>

namespace waybill {

MessageId MessageId::of(Epoch epoch, std::uint64_t serial, Sequence stamp) {
    const auto big = [](Poco::UInt64 number) { return Poco::ByteOrder::toBigEndian(number); };
    const std::array words{big(epoch), big(serial), big(stamp)};
    MessageId id;
    std::memcpy(id.bytes.data(), words.data(), id.bytes.size());
    return id;
}

std::optional<MessageId> MessageId::parse(std::string_view hex) {
    MessageId id;
    if (hex.size() != 2 * id.bytes.size())
        return std::nullopt;
    const char* digits = hex.data();
    for (auto& byte : id.bytes) {
        if (std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2)
            return std::nullopt;
        digits += 2;
    }
    return id;
}

std::string MessageId::hex() const {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text(2 * bytes.size(), '0');
    char* out = text.data();
    for (const unsigned byte : bytes) {
        *out++ = digits[byte / 16];
        *out++ = digits[byte % 16];
    }
    return text;
}

Sequence MessageId::firstStamp() const {
    Poco::UInt64 word = 0;
    std::memcpy(&word, bytes.data() + bytes.size() - sizeof word, sizeof word);
    return Poco::ByteOrder::fromBigEndian(word);
}

Address Address::parse(std::string_view text) {
    const auto at = text.rfind('@');
    return {at == std::string_view::npos ? "" : std::string(text.substr(at + 1)),
            std::string(text.substr(0, at))};
}

std::string WantedReports::text() const {
    return std::string(arrival ? "arrival" : "") + (arrival && delivery ? "," : "") +
           (delivery ? "delivery" : "");
}

std::optional<WantedReports> WantedReports::parse(std::string_view text) {
    using Words = Poco::StringTokenizer;
    const Words words(Poco::toLower(std::string(text)), ", ", Words::TOK_IGNORE_EMPTY);
    if (words.count("arrival") + words.count("delivery") != words.count())
        return std::nullopt;
    return WantedReports{words.has("arrival"), words.has("delivery")};
}

std::string_view nameOf(Kind kind) {
    constexpr std::array<std::string_view, 3> names{"persistent", "asynchronous", "synchronous"};
    return names.at(static_cast<std::size_t>(kind));
}

std::optional<Kind> kindNamed(std::string_view name) {
    const auto lowerCase = Poco::toLower(std::string(name));
    for (const Kind kind : {Kind::Persistent, Kind::Asynchronous, Kind::Synchronous})
        if (lowerCase == nameOf(kind))
            return kind;
    return std::nullopt;
}

std::string summaryOf(const Message& message) {
    return "'" + message.name + "' (" + message.id.hex() + ", " + std::to_string(message.body.size()) +
           " bytes)";
}

Millis Message::storedTime() const {
    if (deadLetter)
        return deadLetter->time;
    return hops.empty() ? putTime : hops.back().time;
}

std::size_t Message::footprint() const {
    constexpr std::size_t bookkeeping = 192;
    return sizeof(Message) + bookkeeping + heapBytesOf(*this) + body.bytes().size() + lastError.size();
}

} // namespace waybill
