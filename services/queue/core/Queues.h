#pragma once

#include "services/queue/core/Queue.h"

namespace waybill {

/// Every queue and lane that the configuration or the store names. No queue is ever destroyed, but the empty
/// part of a transmission queue may be given to another address.
class Queues {
public:
    explicit Queues(std::size_t& cachedBytes) : _cachedBytes(cachedBytes) {}

    void restore(const LaneState& state);
    /// Forgets what the store has told: the lanes and the pauses.
    void dropLanes();

    /// A queue of this server that the configuration names, or null.
    Queue* declared(const std::string& name) const;
    /// The same, or one that has left the configuration.
    Queue* find(const std::string& name) const;
    /// These create what is not there.
    Queue& get(const QueueName& name);
    Lane& lane(Queue& queue, int slot);

    Lane& lane(LaneId id) const { return *_lanes.at(id); }
    /// False for one more address than the transmission queues may have.
    bool mayGet(const QueueName& name) const;
    /// Gives that address an empty part that has long been unused; null if there is none. `now` is the time
    /// of the commit that is being gathered, which must store the part's lanes.
    Queue* reuseFor(const QueueName& name, Millis now);
    /// Whether an address that seems new may have had a part before. It stays true after a restart.
    bool mayHaveForgotten() const;
    /// Whether there are ids for all the lanes of that many more queues, and for those of the dead letters.
    bool hasLanesFor(std::size_t queues) const { return _withLanes + queues < maxLanes / (delayedSlot + 1); }

    const std::vector<std::unique_ptr<Queue>>& all() const { return _all; }

private:
    Lane& addLane(Queue& queue, int slot, LaneId id);
    void attach(Queue& part);
    void findUnused(Millis now);

    std::size_t& _cachedBytes;
    std::vector<std::unique_ptr<Queue>> _all;
    std::unordered_map<std::string, Queue*> _local;
    std::unordered_map<std::string, Queue*> _transmission;
    std::vector<Lane*> _lanes;
    std::size_t _withLanes = 0;

    /// Parts to reuse, the best last, and the earliest time to look for more.
    std::vector<Queue*> _unused;
    Millis _nextSearch = 0;
    /// The highest sequence of any address that has lost its part. Another server's mark may be as high.
    Sequence _forgottenThrough = 0;
};

/// Different for every two queues.
std::string keyOf(const QueueName& name);

} // namespace waybill
