#include "services/queue/core/Subscribers.h"

#include "services/queue/core/Sweeping.h"

#include <algorithm>

namespace waybill {
namespace {

/// A subscriber is behind once a message has waited this long, and another is behind that.
constexpr Millis patience = 10 * second;
/// About what a message takes beside its body.
constexpr std::uint64_t overhead = 1024;

std::uint64_t weightOnDisk(const Queue& queue) {
    Usage stored;
    for (const auto& lane : queue.lanes)
        stored += lane->stored;
    return stored.bytes + stored.messages * overhead;
}

std::uint64_t weightInMemory(const Queue& queue) {
    const Usage all = queue.usage();
    return all.bytes + all.messages * overhead - weightOnDisk(queue);
}

Sweep deletionOf(const Queue& queue, const char* by) {
    return {.action = Sweep::Action::Delete, .queue = queue.name.address.queue, .by = by};
}

} // namespace

std::string Subscribers::add(const std::string& pattern) {
    if (pattern.empty())
        throw std::invalid_argument("a subscription needs a topic");
    while (_spare.empty())
        if (const auto name = std::string(subscriberPrefix) + std::to_string(++_lastNumber);
            !_core.queues.find(name))
            _spare.push_back(&_core.queues.get({{}, {{}, name}}));

    Queue& queue = *_spare.back();
    _subscriptions.add(pattern, queue.name.address);
    _spare.pop_back();
    _inUse[&queue] = {};
    queue.subscription = pattern;
    queue.declared = true;
    queue.pauses = {};
    queue.counters = {};
    return queue.name.address.queue;
}

void Subscribers::remove(const std::string& name) {
    Queue* queue = _core.queues.find(name);
    if (_inUse.contains(queue))
        withdraw(*queue);
    else if (_ended.erase(queue) == 0)
        return;
    recycle(*queue);
}

void Subscribers::withdraw(Queue& queue) {
    _inUse.erase(&queue);
    _subscriptions.remove(std::exchange(queue.subscription, {}), queue.name.address);
    if (++_removals > _inUse.size()) {
        _removals = 0;
        _subscriptions = {};
        for (const auto& other : _inUse)
            _subscriptions.add(other.first->subscription, other.first->name.address);
    }
    queue.declared = false;
    _core.rulesChanged(queue);
}

void Subscribers::watch() {
    if (_inUse.empty() || std::exchange(_watching, true))
        return;
    _core.alarms.set(_core.time.now() + second, [this] {
        _core.schedule({[this] {
            const std::uint64_t room = _core.store.room();
            const Locked locked(_core);
            review(room);
        }});
    });
}

void Subscribers::review(std::uint64_t room) {
    const Millis now = _core.time.now();
    std::vector<Queue*> behind;
    std::uint64_t onDisk = 0;
    _watching = false;
    for (auto& [queue, milestone] : _inUse) {
        const std::uint64_t waiting = queue->usage().messages;
        if (waiting != 0)
            watch();
        if (queue->counters.added - waiting >= milestone.added) {
            milestone = {queue->counters.added, now};
        } else if (waiting > 1 && now - milestone.since >= patience) {
            behind.push_back(queue);
            onDisk += weightOnDisk(*queue);
        }
    }
    endLargest(behind, weightOnDisk, room / 4 + onDisk / 4, "disk space");
    endLargest(behind, weightInMemory, _core.topology->memoryLimit / 4, "memoryLimit");
}

void Subscribers::endLargest(std::vector<Queue*>& behind, std::uint64_t (*weightOf)(const Queue&),
                             std::uint64_t allowed, const char* what) {
    std::sort(behind.begin(), behind.end(),
              [&](const Queue* left, const Queue* right) { return weightOf(*left) < weightOf(*right); });
    std::size_t kept = 0;
    for (std::uint64_t total = 0; kept < behind.size() && (total += weightOf(*behind[kept])) <= allowed;)
        ++kept;
    for (; behind.size() > kept; behind.pop_back()) {
        Queue& queue = *behind.back();
        _core.defer(_core.log, Severity::Warning,
                    "ended a subscription to " + queue.subscription + " that is " +
                        std::to_string(queue.usage().messages) +
                        " messages behind: slow subscribers have taken a quarter of the " + what);
        withdraw(queue);
        _ended.insert(&queue);
        startSweep(_core, deletionOf(queue, "its subscriber fell behind"), {});
    }
}

void Subscribers::startAfresh() {
    _subscriptions = {};
    _spare.clear();
    _watching = false;
    for (const auto& queue : _core.queues.all()) {
        if (_inUse.erase(queue.get()) != 0 || _ended.contains(queue.get())) {
            _ended.insert(queue.get());
            queue->subscription.clear();
            queue->declared = false;
        } else if (!queue->whole && queue->name.address.queue.starts_with(subscriberPrefix)) {
            recycle(*queue);
        }
    }
}

void Subscribers::recycle(Queue& queue) {
    startSweep(_core, deletionOf(queue, "its subscriber left"),
               [this, &queue, epoch = _core.epoch](Status status, const SweepResult& result) {
                   const Locked locked(_core);
                   if (epoch != _core.epoch)
                       return;
                   if (queue.usage().messages == 0)
                       _spare.push_back(&queue);
                   else if (status == Status::Ok && result.refused == 0)
                       recycle(queue);
               });
}

std::vector<Address> Subscribers::queuesFor(std::string_view topic) const {
    auto queues = _core.topology->subscriptions.queuesFor(topic);
    if (!_inUse.empty())
        for (auto& queue : _subscriptions.queuesFor(topic))
            queues.push_back(std::move(queue));
    return queues;
}

} // namespace waybill
