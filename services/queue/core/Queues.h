#pragma once

#include "services/queue/core/Queue.h"

namespace waybill {

/// Every queue and lane that the configuration or the store names. No queue is ever destroyed.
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
    /// Whether there are ids for all the lanes of that many more queues, and for those of the dead letters.
    bool hasLanesFor(std::size_t queues) const { return _withLanes + queues < maxLanes / (delayedSlot + 1); }

    const std::vector<std::unique_ptr<Queue>>& all() const { return _all; }

private:
    Lane& addLane(Queue& queue, int slot, LaneId id);

    std::size_t& _cachedBytes;
    std::vector<std::unique_ptr<Queue>> _all;
    std::unordered_map<std::string, Queue*> _local;
    std::unordered_map<std::string, Queue*> _transmission;
    std::vector<Lane*> _lanes;
    std::size_t _withLanes = 0;
};

/// Different for every two queues.
std::string keyOf(const QueueName& name);

} // namespace waybill
