#pragma once

#include "services/queue/Limits.h"

#include <atomic>

namespace waybill::stomp {

/// Counts the messages that all clients together have not acknowledged, or only in an open transaction.
/// Any loop may use it.
class HeldMessages {
public:
    void add(std::size_t bytes) {
        ++_count;
        _bytes += bytes;
    }

    void remove(std::size_t bytes) {
        --_count;
        _bytes -= bytes;
    }

    /// Prefetching may fill half of the engine's limits. The rest keeps every reader going.
    bool isCrowded() const { return _count >= limits::leases / 2 || _bytes >= limits::leasedBytes / 2; }
    /// So many subscriptions are stuck that even their few messages come near the limits.
    bool isFull() const { return _count >= limits::leases / 8 * 7 || _bytes >= limits::leasedBytes / 8 * 7; }

private:
    std::atomic<std::size_t> _count = 0;
    std::atomic<std::size_t> _bytes = 0;
};

} // namespace waybill::stomp
