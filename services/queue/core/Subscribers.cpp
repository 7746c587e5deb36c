#include "services/queue/core/Subscribers.h"

#include "services/queue/core/Sweeping.h"

namespace waybill {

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
    _inUse.insert(&queue);
    queue.subscription = pattern;
    queue.declared = true;
    queue.pauses = {};
    queue.counters = {};
    return queue.name.address.queue;
}

void Subscribers::remove(const std::string& name) {
    Queue* queue = _core.queues.find(name);
    if (_inUse.erase(queue) == 0)
        return;
    if (!queue->subscription.empty())
        _subscriptions.remove(std::exchange(queue->subscription, {}), queue->name.address);
    if (++_removals > _inUse.size()) {
        _removals = 0;
        _subscriptions = {};
        for (const Queue* other : _inUse)
            if (!other->subscription.empty())
                _subscriptions.add(other->subscription, other->name.address);
    }
    queue->declared = false;
    _core.rulesChanged(*queue);
    recycle(*queue);
}

void Subscribers::startAfresh() {
    _subscriptions = {};
    _spare.clear();
    for (const auto& queue : _core.queues.all()) {
        if (_inUse.contains(queue.get())) {
            queue->subscription.clear();
            queue->declared = false;
        } else if (!queue->whole && queue->name.address.queue.starts_with(subscriberPrefix)) {
            recycle(*queue);
        }
    }
}

void Subscribers::recycle(Queue& queue) {
    startSweep(_core,
               {Sweep::Action::Delete, queue.name.address.queue, {}, {}, {}, false, "its subscriber left"},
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
