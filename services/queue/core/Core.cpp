#include "services/queue/core/Core.h"

#include <algorithm>
#include <random>

namespace waybill {

std::uint64_t drawRandom() {
    std::random_device device;
    return std::uniform_int_distribution<std::uint64_t>(1)(device);
}

Core::Core(Store& disk, const Clock& clock, Log logger)
    : store(disk), log(std::move(logger)), time(clock), leases(*this, drawRandom()) {}

Status Core::availability() const {
    if (!open)
        return closedBy;
    return store.isHeld() ? Status::Ok : Status::StoreAway;
}

void Core::forgetStore() {
    if (const auto count = rows.clear(); count != 0)
        defer(log, Severity::Warning,
              "messages that were kept in memory only have ended with the term: " + std::to_string(count));
    memoryUsed = 0;
    alarms.ring(never);
    leases.endAll();
    queues.dropLanes();
    cache.clear();
}

void Core::submit(std::unique_ptr<Unit> unit) {
    if (const Status status = availability(); status == Status::Ok)
        units.push_back(std::move(unit));
    else
        unit->conclude(*this, status);
}

void Core::schedule(Job job) {
    if (open)
        jobs.push_back(std::move(job));
    else if (job.abandon)
        job.abandon();
}

void Core::becameAvailable(Lane& lane, const MessagePtr& message) {
    timers.note(lane.slot == delayedSlot ? message->dueAt : message->expiresAt);
    readers.offer(lane, message);
    wakeTakers(lane.queue);
}

void Core::wakeTakers(Queue& queue) {
    if (std::exchange(queue.consumersAsleep, false))
        defer(queue.wakeConsumers);
    if (queue.settings.forwards())
        outbound.activate(queue);
}

void Core::rulesChanged(Queue& queue) {
    readers.restart(queue);
    wakeTakers(queue);
    for (Queue* part : queue.parts)
        wakeTakers(*part);
}

void Core::answer(Call& call, Reply reply) {
    alarms.cancel(call.alarm);
    defer(std::exchange(call.handler, {}), std::move(reply));
}

Millis Core::nextWork() const {
    if (!open || !units.empty() || !jobs.empty() || cache.hasWork())
        return 0;
    return std::min(alarms.next(), timers.next());
}

Locked::~Locked() {
    const auto deferred = std::exchange(_core.deferred, {});
    const bool wake = _core.asleepUntil != 0 && _core.nextWork() < _core.asleepUntil;
    if (wake)
        _core.asleepUntil = 0;
    _core.mutex.unlock();

    if (wake)
        _core.wakeUp.notify_one();
    for (const auto& action : deferred)
        action();
}

} // namespace waybill
