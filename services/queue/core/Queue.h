#pragma once

#include "services/queue/Requests.h"
#include "services/queue/Topology.h"
#include "services/queue/core/Alarms.h"
#include "services/queue/core/Window.h"

#include <list>
#include <set>

namespace waybill {

struct Queue;
struct Reader;

/// The messages of one queue and priority, in order; or those of the queue that are not yet due.
struct Lane {
    Lane(LaneId laneId, Queue& owner, int laneSlot, std::size_t& cachedBytes)
        : id(laneId), queue(owner), slot(laneSlot), window(cachedBytes) {}

    const LaneId id;
    Queue& queue;
    const int slot;

    /// Committed messages of every kind, and the persistent ones among them.
    Usage usage;
    Usage stored;
    /// The lastSequence that the store has.
    Sequence reserved = 0;
    std::vector<Handover> handovers;

    Window window;
    std::map<Sequence, LeaseId> held;
    /// The latest message that was taken and given back.
    Sequence returnedThrough = 0;

    /// How many messages Cache keeps loaded, how many it is yet to load, and when it last did.
    std::size_t readAhead = 0;
    std::size_t toLoad = 0;
    std::uint64_t lastUsed = 0;

    /// The oldest message as last seen, and its storedTime(). The sequence is 0 once that one has left.
    struct {
        Sequence sequence = 0;
        Millis since = 0;
        bool wanted = false;
    } oldest;

    /// The server that the message is bound to, if any.
    const Handover* owner(Sequence sequence) const;
    Handover& handoverTo(const Peer& peer);
    /// Whether it has run out of time. One that another server may already have does not.
    bool expired(const Message& message, Millis now) const {
        return message.expired(now) && !owner(message.sequence);
    }
    Row row(MessagePtr message) const;
};

struct Queue {
    QueueName name;
    QueueSettings settings;
    bool declared = false;
    Pauses pauses;

    /// A transmission queue keeps its messages in a part for each address.
    std::vector<Queue*> parts;
    Usage inParts;
    Queue* whole = nullptr;
    /// When a commit last chose this part for a message.
    Millis lastAddressed = 0;
    /// The pattern, while the queue is a subscriber's.
    std::string subscription;

    /// In the order of delivery: by falling priority, and then the delayed lane.
    std::vector<std::unique_ptr<Lane>> lanes;
    Sequence lastSequence = 0;
    /// What the commit that is being gathered adds.
    Usage staged;
    QueueCounters counters;

    /// In the order in which they came.
    std::list<Reader*> readers;
    /// What they have leased, with the bytes that are in memory.
    Usage withReaders;

    /// Messages with consumers, their ordering keys, and finished ones whose removal is not on disk.
    std::uint32_t atWork = 0;
    std::set<std::string, std::less<>> keysAtWork;
    std::size_t unsynced = 0;
    std::function<void()> wakeConsumers;
    bool consumersAsleep = false;
    Alarms::Id retryAlarm;

    /// With that of its parts.
    Usage usage() const;
    bool isHeldBack() const;
    /// The queue whose pauses and limits hold for this one.
    Queue& limiting() { return whole ? *whole : *this; }
    const Queue& limiting() const { return whole ? *whole : *this; }
    /// The first lane at or after that place in the order of delivery, or null.
    Lane* laneFrom(int rank) const;
};

QueueCounters& operator+=(QueueCounters& sum, const QueueCounters& more);

/// A slot's place in the order of delivery.
constexpr int rankOf(int slot) {
    return slot == delayedSlot ? delayedSlot : highestPriority - slot;
}

} // namespace waybill
