#pragma once

#include "services/queue/core/Queue.h"

#include <algorithm>

namespace waybill {

struct Core;

/// Expires messages, and moves delayed ones into their lanes, by the timers that the store keeps.
class Timers {
public:
    explicit Timers(Core& core) : _core(core) {}

    /// A row with this timer is new, or was passed over while it was leased or bound and is free again.
    void note(Millis timer);
    /// Looks at every timer again.
    void rewind() { note(1); }
    /// When sweep() next has something to do.
    Millis next() const { return std::max(_next, _pausedUntil); }
    /// Submits the changes for a bounded number of timers. Store thread, without the lock.
    void sweep();

    /// Takes a message away that must not be delivered: a damaged one to the dead letters, and one that was
    /// to be forwarded before it is due to the delayed lane.
    void withhold(Lane& lane, const MessagePtr& message);

private:
    class Changes;

    Core& _core;
    TimerKey _swept;
    Millis _next = 0;
    /// The earliest timer noted since the last sweep began.
    Millis _earliestNoted = never;
    Millis _pausedUntil = 0;
    /// Queues that have a message to withhold once the pause is over.
    std::set<Queue*> _waiting;
};

} // namespace waybill
