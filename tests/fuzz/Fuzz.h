#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace waybill::fuzz {

/// Each target defines it. An exception that leaves it is a finding.
void check(std::string_view input);

/// Ends the run with a finding unless the property holds.
inline void require(bool holds, std::string_view property, std::string_view evidence = {}) {
    if (holds)
        return;
    const std::string report = "broken: " + std::string(property) + '\n' + std::string(evidence) + '\n';
    std::fwrite(report.data(), 1, report.size(), stderr);
    std::abort();
}

inline void requireSame(const std::string& one, const std::string& other, std::string_view property) {
    if (one != other)
        require(false, property, one + "\n-- and --\n" + other);
}

/// An error's text goes into logs and terminals, and may not grow with the input.
inline void requireOneLine(std::string_view text, std::size_t longest = 4096) {
    require(!text.empty() && text.size() <= longest, "an error has a cause of bounded length", text);
    require(std::none_of(text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }),
            "an error has no control characters", text);
}

/// Makes texts unambiguous when they are joined.
inline std::string field(std::string_view text) {
    return (std::to_string(text.size()) + ':').append(text) + ' ';
}

inline constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";

inline bool isFromUnix(std::string_view text) {
    return text.find('\r') == std::string_view::npos && !text.starts_with(byteOrderMark);
}

/// With a byte order mark, and CR LF for LF.
inline std::string asFromWindows(std::string_view text) {
    std::string saved(byteOrderMark);
    for (const char c : text)
        saved.append(c == '\n' ? "\r" : "") += c;
    return saved;
}

using Pieces = std::vector<std::string_view>;

/// The input as a network might deliver it, in a way that depends on nothing else.
inline Pieces inPieces(std::string_view input) {
    std::minstd_rand random(std::hash<std::string_view>()(input));
    const std::size_t longest = (1U << random() % 6) + input.size() / 512;
    Pieces pieces;
    for (; !input.empty(); input.remove_prefix(pieces.back().size()))
        pieces.push_back(input.substr(0, 1 + random() % longest));
    return pieces;
}

} // namespace waybill::fuzz
