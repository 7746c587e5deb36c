#include "services/message/Checks.h"

#include "container/Text.h"
#include "services/net/Address.h"
#include "services/net/Ascii.h"
#include "services/queue/Topology.h"

#include <array>

namespace waybill {
namespace {

constexpr std::size_t longestQueueName = 255;

} // namespace

std::string queueName(const std::string& context, const std::string& queue) {
    return checkQueueName(context.empty() ? queue : context + ':' + checkQueueName(queue));
}

const std::string& checkQueueName(const std::string& name) {
    const auto isControl = [](char c) { return Poco::Ascii::hasProperties(c, Poco::Ascii::ACP_CONTROL); };
    if (name.empty() || name.size() > longestQueueName || name == "." || name == ".." ||
        std::any_of(name.begin(), name.end(), isControl))
        throw std::invalid_argument(
            "a queue's name has 1 to 255 bytes, no control characters, and is not '.' or '..'; found " +
            quote(name));
    if (name.starts_with(subscriberPrefix))
        throw std::invalid_argument("names that start with " + quote(subscriberPrefix) +
                                    " are the server's own");
    return name;
}

std::string checkHost(std::string host) {
    if (host.starts_with('[') && host.ends_with(']'))
        host = host.substr(1, host.size() - 2);
    const auto isOfName = [](char c) {
        return Poco::Ascii::isAlphaNumeric(c) || c == '.' || c == '-' || c == '_';
    };
    if (host.empty() || host.size() > 253 ||
        !(IpAddress::parse(host) || std::all_of(host.begin(), host.end(), isOfName)))
        throw std::invalid_argument("wanted a host name or an IP address, with no scheme or port; found " +
                                    quote(host));
    return host;
}

bool isLoopback(const std::string& host) {
    const auto ip = IpAddress::parse(host);
    return ip ? ip->isLoopback() : equalsIgnoringCase(host, "localhost");
}

bool isHttps(const std::string& protocol) {
    const bool https = equalsIgnoringCase(protocol, "https");
    if (!https && !equalsIgnoringCase(protocol, "http"))
        throw std::invalid_argument("wanted http or https, found " + quote(protocol));
    return https;
}

std::uint64_t parseSize(const std::string& text) {
    static constexpr std::array<std::pair<std::string_view, std::uint64_t>, 10> units{
        {{"", 1},
         {"B", 1},
         {"kB", 1'000},
         {"MB", 1'000'000},
         {"GB", 1'000'000'000},
         {"TB", 1'000'000'000'000},
         {"KiB", 1ULL << 10},
         {"MiB", 1ULL << 20},
         {"GiB", 1ULL << 30},
         {"TiB", 1ULL << 40}}};
    const std::string_view size = trimmed(text);
    const auto digits = std::min(size.find_first_not_of("0123456789"), size.size());
    const auto count = parseDigits(size.substr(0, digits));
    for (const auto& [unit, bytes] : units)
        if (count && equalsIgnoringCase(trimmed(size.substr(digits)), unit) && *count <= (1ULL << 62) / bytes)
            return *count * bytes;
    throw std::invalid_argument(
        "wanted a whole number of bytes, or one with a unit such as 500 MB or 2 GiB; found " + quote(text));
}

} // namespace waybill
