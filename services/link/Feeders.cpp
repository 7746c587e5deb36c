#include "services/link/Feeders.h"

namespace waybill::link {

Feeders::Feeders(const Engine& engine, std::shared_ptr<const Topology> topology)
    : _engine(engine), _topology(std::move(topology)) {
    for (const auto& queue : _topology->queues) {
        if (queue.second.transmits)
            _queues.emplace(queue.first, &queue);
        else if (queue.second.forwards())
            for (const auto& link : queue.second.routes)
                _queues.emplace(link, &queue);
    }
}

Load Feeders::loadOf(const std::string& link, Standing& standing) const {
    Load load;
    for (auto [next, end] = _queues.equal_range(link); next != end; ++next) {
        const auto& [name, settings] = *next->second;
        const auto queue = _engine.status(name);
        if (!queue)
            continue;
        load.backlog += queue->usage;
        load.oldestAge = std::max(load.oldestAge, queue->oldestAge);
        if (queue->pauses.delivery || !settings.gate.getEnabled) {
            standing.paused = standing.paused || settings.transmits;
        } else {
            load.readyMessages += queue->usage.messages;
            load.oldestReadyAge = std::max(load.oldestReadyAge, queue->oldestAge);
        }
    }
    load.isDue = load.readyMessages != 0 && _engine.hasWorkFor(link, standing.peer);
    return load;
}

} // namespace waybill::link
