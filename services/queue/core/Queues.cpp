#include "services/queue/core/Queues.h"

#include "services/queue/Codec.h"
#include "services/queue/Limits.h"

#include <algorithm>
#include <utility>

namespace waybill {
namespace {

/// So that a search of all parts is worth its time.
constexpr std::size_t partsPerSearch = limits::addresses / 8;
constexpr std::size_t fewParts = 64;

bool isUnused(const Queue& part, Millis now) {
    return part.lastAddressed < now && part.usage().messages == 0;
}

} // namespace

std::string keyOf(const QueueName& name) {
    std::string key;
    Encoder(key).text(name.link).address(name.address);
    return key;
}

void Queues::restore(const LaneState& state) {
    Queue& queue = get(state.queue);
    queue.lastSequence = std::max(queue.lastSequence, state.lastSequence);

    // After a failed commit, a reused lane may still have its old name. That one is empty, and the older.
    if (const Lane* twin = queue.laneFrom(rankOf(state.slot)); twin && twin->slot == state.slot) {
        _lanes.resize(std::max<std::size_t>(_lanes.size(), state.id + 1));
        if (twin->reserved >= state.lastSequence)
            return;
        _lanes[twin->id] = nullptr;
        std::erase_if(queue.lanes, [&](const auto& lane) { return lane.get() == twin; });
        _withLanes -= queue.lanes.empty() ? 1 : 0;
    }
    Lane& lane = addLane(queue, state.slot, state.id);
    lane.usage = lane.stored = state.usage;
    if (queue.whole)
        queue.whole->inParts += state.usage;
    lane.reserved = state.lastSequence;
    lane.handovers = state.handovers;
    if (state.usage.messages != 0)
        lane.window.clear();
}

// By the next term another server may have given the lanes to other addresses, so the parts lose theirs.
void Queues::dropLanes() {
    _lanes.clear();
    _withLanes = 0;
    _transmission.clear();
    std::erase_if(_unused, [](const Queue* part) { return part->whole != nullptr; });
    for (const auto& queue : _all) {
        queue->lanes.clear();
        queue->parts.clear();
        queue->inParts = queue->staged = {};
        queue->pauses = {};
        if (Queue* whole = std::exchange(queue->whole, nullptr)) {
            whole->counters += queue->counters;
            *queue = {};
            _unused.push_back(queue.get());
        }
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
    if (queue)
        return *queue;
    if (!name.link.empty() && !_unused.empty() && !_unused.back()->whole) {
        queue = _unused.back();
        _unused.pop_back();
    } else {
        queue = _all.emplace_back(std::make_unique<Queue>()).get();
    }
    queue->name = name;
    if (!name.link.empty())
        attach(*queue);
    return *queue;
}

void Queues::attach(Queue& part) {
    Queue& whole = get({{}, {{}, part.name.link}});
    if (part.whole == &whole)
        return;
    if (part.whole) {
        std::erase(part.whole->parts, &part);
        part.whole->counters += std::exchange(part.counters, {});
    }
    part.settings.routes = {part.name.link};
    part.declared = true;
    part.whole = &whole;
    whole.parts.push_back(&part);
}

bool Queues::mayGet(const QueueName& name) const {
    return name.link.empty() || _transmission.size() < limits::addresses ||
           _transmission.contains(keyOf(name));
}

Queue* Queues::reuseFor(const QueueName& name, Millis now) {
    while (!_unused.empty() && !isUnused(*_unused.back(), now))
        _unused.pop_back();
    if (_unused.empty())
        findUnused(now);
    if (_unused.empty())
        return nullptr;

    Queue& part = *_unused.back();
    _unused.pop_back();
    _transmission.erase(keyOf(std::exchange(part.name, name)));
    _transmission[keyOf(name)] = &part;
    attach(part);
    part.lastSequence = _forgottenThrough = std::max(_forgottenThrough, part.lastSequence);
    for (const auto& lane : part.lanes)
        lane->handovers.clear();
    return &part;
}

void Queues::findUnused(Millis now) {
    if (now < _nextSearch)
        return;
    for (const auto& queue : _all)
        if (queue->whole && isUnused(*queue, now))
            _unused.push_back(queue.get());
    // Parts without lanes go first, so that the store has most of them once one with lanes is reused.
    const auto rank = [](const Queue* part) { return std::pair(!part->lanes.empty(), part->lastAddressed); };
    const auto end = _unused.begin() + std::min<std::ptrdiff_t>(std::ssize(_unused), partsPerSearch);
    std::partial_sort(_unused.begin(), end, _unused.end(),
                      [&](const Queue* left, const Queue* right) { return rank(left) < rank(right); });
    _unused.erase(end, _unused.end());
    std::reverse(_unused.begin(), _unused.end());
    _nextSearch = _unused.size() < fewParts ? now + second : now;
}

bool Queues::mayHaveForgotten() const {
    return _transmission.size() >= limits::addresses / 2;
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
