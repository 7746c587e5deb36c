#pragma once

#include <chrono>
#include <cstddef>

/// What one STOMP listener and its connections allow. docs/stomp.md states them for users.
namespace waybill::stomp::limit {

inline constexpr std::size_t connections = 20'000;
/// A frame's command and headers as they are sent: enough for the most properties, all escaped.
inline constexpr std::size_t headBytes = 128 << 10;
inline constexpr std::size_t headers = 200;
/// Bytes in the id of a receipt, a subscription or a transaction, and in a destination.
inline constexpr std::size_t idBytes = 1024;

/// No further frame is read while this many, or this many bytes of them, wait for their sync,
/// or this many bytes are unwritten.
inline constexpr std::size_t framesInFlight = 4096;
inline constexpr std::size_t bytesInFlight = 4 << 20;
inline constexpr std::size_t unwrittenBytes = 4 << 20;
/// No further message is taken for a connection while this many bytes are unwritten.
inline constexpr std::size_t unwrittenMessageBytes = 256 << 10;

inline constexpr std::size_t subscriptions = 1000;
inline constexpr std::size_t defaultPrefetch = 1000;
inline constexpr std::size_t prefetch = 10'000;
/// The memory that a subscription's unacknowledged messages may take.
inline constexpr std::size_t prefetchBytes = 32 << 20;
/// The prefetch of every subscription while clients hold half of the leases that the engine allows.
inline constexpr std::size_t crowdedPrefetch = 10;
inline constexpr std::size_t crowdedPrefetchBytes = 64 << 10;

/// Of the open transactions of a connection together. Bodies that went to a file do not count.
inline constexpr std::size_t transactions = 100;
inline constexpr std::size_t transactionMessages = 10'000;
inline constexpr std::size_t transactionBytes = 64 << 20;

inline constexpr std::chrono::milliseconds shortestHeartBeat{100};
inline constexpr std::chrono::milliseconds longestHeartBeat = std::chrono::hours(24);
/// How long an idle session may take to notice a reload, or that it is no longer crowded.
inline constexpr std::chrono::seconds reviewTime{2};

struct Timeouts {
    std::chrono::milliseconds connect = std::chrono::seconds(20);
    /// Without progress in the middle of a frame.
    std::chrono::milliseconds frameStall = std::chrono::seconds(60);
    /// Without progress on the output. A subscriber reads nothing while it works on a message.
    std::chrono::milliseconds outputStall = std::chrono::minutes(30);
    /// Without an acknowledgement, while all clients together hold nearly as many messages as they can.
    std::chrono::milliseconds hoarding = std::chrono::minutes(5);
    /// For what is under way when a session ends.
    std::chrono::milliseconds end = std::chrono::seconds(60);
};

} // namespace waybill::stomp::limit
