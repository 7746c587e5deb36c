#pragma once

#include "services/queue/Message.h"

#include <stdexcept>

namespace waybill {

/// Bytes are not what their format allows.
class FormatError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Appends the binary forms that the store and the link protocol share. docs/links.md describes them.
class Encoder {
public:
    explicit Encoder(std::string& out) : _out(out) {}

    Encoder& number(std::uint64_t value) {
        if (value >= 0x80)
            return longNumber(value);
        _out += static_cast<char>(value);
        return *this;
    }
    Encoder& time(Millis value) { return number(static_cast<std::uint64_t>(value)); }
    Encoder& text(std::string_view value);
    Encoder& address(const Address& value) { return text(value.server).text(value.queue); }
    Encoder& id(const MessageId& value) { return text(value.view()); }
    Encoder& envelope(const Envelope& value);

private:
    Encoder& longNumber(std::uint64_t value);

    std::string& _out;
};

/// Reads what Encoder wrote. Every call throws FormatError on bytes that are cut short or out of range.
class Decoder {
public:
    explicit Decoder(std::string_view in) : _in(in) {}

    std::uint64_t number(std::uint64_t largest = std::numeric_limits<std::uint64_t>::max());
    Millis time() { return static_cast<Millis>(number()); }
    /// A view into the input.
    std::string_view text(std::size_t longest = std::string_view::npos);
    Address address();
    MessageId id();
    void envelope(Envelope& value);

    bool atEnd() const { return _in.empty(); }

private:
    std::string_view _in;
};

} // namespace waybill
