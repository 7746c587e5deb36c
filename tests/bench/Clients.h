#pragma once

#include "tests/bench/Load.h"

/// What a client says, in the protocols that several scenarios speak.
namespace waybill::bench {

/// The consumers of a queue.
inline constexpr std::size_t consumerCount = 4;
/// The unacknowledged messages that each may hold.
inline constexpr std::size_t prefetch = 1000;

/// A request for each body of Content.h, between the same head and tail.
std::function<void(std::string& out, std::uint64_t number)>
bodiesBetween(std::string head, std::size_t bodySize, std::string tail = {});

/// The head of a request to the REST API, by the user of WaybillSetup.
std::string restHead(std::uint16_t port, const std::string& method, const std::string& queue,
                     std::size_t bodySize);

/// Speaks STOMP 1.2, as the user of WaybillSetup.
struct StompClient {
    std::uint16_t port = 0;
    bool persistent = true;

    /// Each asks for a receipt.
    Workload puts(const std::string& queue, std::size_t bodySize) const;
    std::vector<Subscription> subscriptions(const std::string& queue,
                                            const std::string& ackMode = "client-individual") const;
};

} // namespace waybill::bench
