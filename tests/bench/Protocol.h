#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

/// Just enough of each wire protocol to tell where an answer ends and whether it is a refusal.
namespace waybill::bench {

/// Views into the bytes that were received.
struct Answer {
    /// What precedes the body: a line, or a line and headers.
    std::string_view head;
    std::string_view body;
    /// How many bytes it takes; 0 if it has not all arrived.
    std::size_t size = 0;
    bool refused = false;
    /// It answers no request, as with a server's banner.
    bool aside = false;
    /// Unless 0, it answers all of its connection's requests up to this one, counted from 1.
    std::uint64_t through = 0;
};

/// Reads the answer at the start of the bytes. Throws if they cannot be one.
using Parser = Answer (*)(std::string_view bytes);

/// Takes every status but 200 and 201 for a refusal.
Answer parseHttp(std::string_view bytes);
/// CONNECTED is an aside.
Answer parseStomp(std::string_view bytes);

/// The value of an HTTP header whose name is written just so; empty if there is none.
std::string_view headerOf(std::string_view head, std::string_view name);

/// The value after `line`, which is a line feed, a name and a colon; empty if there is none.
std::string_view stompHeader(std::string_view head, std::string_view line);

/// The number that the text starts with. Throws if there is none.
std::size_t toSize(std::string_view text);

} // namespace waybill::bench
