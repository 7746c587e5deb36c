#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

/// Checks on the values that the XML gives. They throw std::invalid_argument with the cause.
namespace waybill {

/// `Context:Queue`.
std::string queueName(const std::string& context, const std::string& queue);
/// Returns the name if a queue may have it.
const std::string& checkQueueName(const std::string& name);
/// Returns a host name or an IP address, without its brackets.
std::string checkHost(std::string host);
bool isLoopback(const std::string& host);
/// Takes `http` or `https`, in any letter case.
bool isHttps(const std::string& protocol);
/// Takes a number of bytes, with or without a unit: `512`, `10 MB`, `4GiB`.
std::uint64_t parseSize(const std::string& text);

template <typename Number>
Number within(Number value, std::type_identity_t<Number> least, std::type_identity_t<Number> most) {
    if (value < least || value > most)
        throw std::invalid_argument("wanted a number from " + std::to_string(least) + " to " +
                                    std::to_string(most) + ", found " + std::to_string(value));
    return value;
}

} // namespace waybill
