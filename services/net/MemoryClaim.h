#pragma once

#include "services/net/Task.h"

#include <cstddef>
#include <list>

namespace waybill {

/// What one connection holds in memory for its peer, out of a limit for all connections of the process.
/// Past the limit, the claims of the peers that have been still for longest are revoked: waiting for room
/// would never end if stalled peers had it all. Used on the connection's loop.
class MemoryClaim {
public:
    static constexpr std::size_t limit = 512 << 20;
    /// Up to this much is not counted, so that small requests take no lock.
    static constexpr std::size_t allowance = 8 << 10;

    /// Whether so much is revoked and not yet released that reading must wait for the loops' next turn.
    static bool isBackedUp();

    MemoryClaim() = default;
    ~MemoryClaim() { release(); }
    MemoryClaim(const MemoryClaim&) = delete;
    MemoryClaim& operator=(const MemoryClaim&) = delete;

    /// The peer has sent or taken some bytes. It takes effect with the next set().
    void noteProgress() { _progressed = true; }

    /// Does nothing between a revocation and release().
    void set(std::size_t bytes);
    void release();

    /// Called on any thread, under a lock. It must only post to the connection's loop.
    Task onRevoked;

private:
    void leaveLine();

    bool _progressed = false;
    /// Whether the rest may differ from its initial values.
    bool _inUse = false;

    // Under the lock.
    std::size_t _bytes = 0;
    std::list<MemoryClaim*>::iterator _place;
    /// What it had when it was revoked.
    std::size_t _revoked = 0;
};

} // namespace waybill
