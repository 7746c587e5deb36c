#include "services/queue/core/Queues.h"

#include "services/queue/Codec.h"
#include "services/queue/Limits.h"

#include <algorithm>

namespace waybill {

std::string keyOf(const QueueName& name) {
    std::string key;
    Encoder(key).text(name.link).address(name.address);
    return key;
}

void Queues::restore(const LaneState& state) {
    Queue& queue = get(state.queue);
    queue.lastSequence = std::max(queue.lastSequence, state.lastSequence);

    Lane& lane = addLane(queue, state.slot, state.id);
    lane.usage = lane.stored = state.usage;
    if (queue.whole)
        queue.whole->inParts += state.usage;
    lane.reserved = state.lastSequence;
    lane.handovers = state.handovers;
    if (state.usage.messages != 0)
        lane.window.clear();
}

void Queues::dropLanes() {
    _lanes.clear();
    _withLanes = 0;
    for (const auto& queue : _all) {
        queue->lanes.clear();
        queue->inParts = queue->staged = {};
        queue->pauses = {};
    }
}

Queue* Queues::declared(const std::string& name) const {
    Queue* queue = find(name);
    return queue && queue->declared ? queue : nullptr;
}

Queue* Queues::find(const std::string& name) const {
    const auto found = _local.find(name);
    return found == _local.end() ? nullptr : found->second;
}

Queue& Queues::get(const QueueName& name) {
    Queue*& queue = name.link.empty() ? _local[name.address.queue] : _transmission[keyOf(name)];
    if (!queue) {
        queue = _all.emplace_back(std::make_unique<Queue>()).get();
        queue->name = name;
        if (!name.link.empty()) {
            queue->settings.routes = {name.link};
            queue->declared = true;
            queue->whole = &get({{}, {{}, name.link}});
            queue->whole->parts.push_back(queue);
        }
    }
    return *queue;
}

bool Queues::mayGet(const QueueName& name) const {
    return name.link.empty() || _transmission.size() < limits::addresses ||
           _transmission.contains(keyOf(name));
}

Lane& Queues::lane(Queue& queue, int slot) {
    Lane* found = queue.laneFrom(rankOf(slot));
    return found && found->slot == slot ? *found : addLane(queue, slot, static_cast<LaneId>(_lanes.size()));
}

Lane& Queues::addLane(Queue& queue, int slot, LaneId id) {
    _withLanes += queue.lanes.empty() ? 1 : 0;
    const auto place = std::find_if(queue.lanes.begin(), queue.lanes.end(),
                                    [&](const auto& lane) { return rankOf(lane->slot) > rankOf(slot); });
    Lane& lane = **queue.lanes.insert(place, std::make_unique<Lane>(id, queue, slot, _cachedBytes));
    lane.window.extendTo(endOfLane);
    _lanes.resize(std::max<std::size_t>(_lanes.size(), id + 1));
    _lanes[id] = &lane;
    return lane;
}

} // namespace waybill
