#include "tests/bench/Protocol.h"

#include <charconv>
#include <stdexcept>
#include <string>

namespace waybill::bench {

namespace {

constexpr auto nowhere = std::string_view::npos;

} // namespace

Answer parseHttp(std::string_view bytes) {
    const std::size_t end = bytes.find("\r\n\r\n");
    if (end == nowhere)
        return {};
    const std::string_view head = bytes.substr(0, end + 4);
    const std::string_view length = headerOf(head, "Content-Length");
    const std::size_t bodySize = length.empty() ? 0 : toSize(length);
    if (bytes.size() < head.size() + bodySize)
        return {};
    const bool accepted = head.starts_with("HTTP/1.1 201") || head.starts_with("HTTP/1.1 200");
    return {head, bytes.substr(head.size(), bodySize), head.size() + bodySize, !accepted};
}

Answer parseStomp(std::string_view bytes) {
    const std::size_t start = bytes.find_first_not_of('\n');
    const std::size_t end = bytes.find("\n\n", start);
    if (end == nowhere)
        return {};
    const std::string_view head = bytes.substr(start, end + 2 - start);
    const std::string_view length = stompHeader(head, "\ncontent-length:");
    const std::size_t bodyEnd = length.empty() ? bytes.find('\0', end) : end + 2 + toSize(length);
    if (bodyEnd >= bytes.size())
        return {};
    return {head, bytes.substr(end + 2, bodyEnd - end - 2), bodyEnd + 1, head.starts_with("ERROR"),
            head.starts_with("CONNECTED")};
}

std::string_view headerOf(std::string_view head, std::string_view name) {
    for (std::size_t end = head.find('\n'); end != nowhere; end = head.find('\n')) {
        head.remove_prefix(end + 1);
        if (head.starts_with(name) && head.substr(name.size()).starts_with(": ")) {
            head.remove_prefix(name.size() + 2);
            return head.substr(0, head.find('\r'));
        }
    }
    return {};
}

std::string_view stompHeader(std::string_view head, std::string_view line) {
    const std::size_t start = head.find(line);
    if (start == nowhere)
        return {};
    head.remove_prefix(start + line.size());
    return head.substr(0, head.find('\n'));
}

std::size_t toSize(std::string_view text) {
    std::size_t value = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc())
        throw std::runtime_error("an answer has '" + std::string(text) + "' for a length");
    return value;
}

} // namespace waybill::bench
