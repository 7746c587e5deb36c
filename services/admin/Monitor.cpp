#include "services/admin/Monitor.h"

#include "services/net/ThreadName.h"

#include <utility>

namespace waybill::admin {
namespace {

/// Up to here a snapshot costs too little to share it, or to wait for the next point before taking one.
constexpr std::size_t fewQueues = 500;
constexpr Millis snapshotLifetime = 2 * second;
/// How often thousands of empty queues are looked at while nothing happens.
constexpr Millis restTime = 10 * minute;
constexpr Millis driftLifetime = 30 * second;

/// Cheap to get, and another text whenever a server with no messages may have another problem.
std::string signsOf(Broker& broker) {
    const Engine& engine = broker.engine();
    std::string signs = std::string(codeOf(engine.availability())) + std::to_string(engine.commits()) +
                        (engine.hasRoom() ? "+" : "-");
    for (const auto& link : broker.links().status())
        signs += std::to_string(static_cast<int>(link.state));
    return signs;
}

} // namespace

void Monitor::watch(std::shared_ptr<const Running> running) {
    const std::lock_guard lock(_mutex);
    _running = std::move(running);
    ++_changes;
    _recent.reset();
    _drift.changedFiles.clear();
    _driftUntil = 0;
    if (!_thread.joinable())
        _thread = std::thread([this] { run(); });
}

void Monitor::stop() {
    {
        const std::lock_guard lock(_mutex);
        _running.reset();
    }
    _stopping.notify_all();
    if (_thread.joinable())
        _thread.join();
}

std::shared_ptr<const Running> Monitor::running() const {
    const std::lock_guard lock(_mutex);
    return _running;
}

std::shared_ptr<const Snapshot> Monitor::snapshot(const Running& running) {
    std::unique_lock lock(_mutex);
    if (_recent && systemClock().steady() < _recentUntil)
        return _recent;
    const auto trends = _trends;
    const Drift drift = _drift;
    const auto changes = _changes;
    std::vector<Problem> noted;
    for (const auto& ofOwner : _noted)
        noted.insert(noted.end(), ofOwner.second.begin(), ofOwner.second.end());
    lock.unlock();

    auto taken = std::make_shared<const Snapshot>(running, trends, drift, std::move(noted));
    lock.lock();
    if (taken->queues.size() > fewQueues && changes == _changes) {
        _recent = taken;
        _recentUntil = systemClock().steady() + snapshotLifetime;
    }
    return taken;
}

void Monitor::forget() {
    const std::lock_guard lock(_mutex);
    ++_changes;
    _recent.reset();
}

void Monitor::lookAtFiles(std::function<void(const Drift&)> handler) {
    // The program drops its tasks before it stops the services, so none outlives this object.
    _program.findDrift([this, handler = std::move(handler)](const Drift& drift) {
        {
            const std::lock_guard lock(_mutex);
            _drift = drift;
        }
        handler(drift);
    });
}

void Monitor::lookAtFilesSoon() {
    {
        const std::lock_guard lock(_mutex);
        const Millis now = systemClock().steady();
        if (now < _driftUntil)
            return;
        _driftUntil = now + driftLifetime;
    }
    lookAtFiles([](const Drift& /*drift*/) {});
}

Trend Monitor::trendOf(const std::string& queue) const {
    const std::lock_guard lock(_mutex);
    const auto found = _trends->find(queue);
    return found == _trends->end() ? Trend() : found->second;
}

std::vector<Point> Monitor::series() const {
    const std::lock_guard lock(_mutex);
    return {_points.begin(), _points.end()};
}

void Monitor::watchHealth(const void* owner, std::function<void()> changed) {
    const std::lock_guard lock(_watchersMutex);
    if (changed)
        _watchers[owner] = std::move(changed);
    else
        _watchers.erase(owner);
}

void Monitor::setProblems(const void* owner, std::vector<Problem> problems) {
    {
        const std::lock_guard lock(_mutex);
        if (problems.empty())
            _noted.erase(owner);
        else
            _noted[owner] = std::move(problems);
    }
    forget();
}

void Monitor::run() {
    nameThisThread("monitor");
    Millis sampled = systemClock().steady();
    std::shared_ptr<const Snapshot> current;
    std::string seen;
    Millis restUntil = 0;
    for (Millis wait = second;;) {
        std::unique_lock lock(_mutex);
        if (_stopping.wait_for(lock, std::chrono::milliseconds(wait), [this] { return !_running; }))
            return;
        const auto running = _running;
        const Millis now = systemClock().steady();
        const bool due = _samples == 0 || now - sampled >= interval;
        if (due)
            _recent.reset();
        const auto changes = _changes;
        lock.unlock();

        const bool hasMany = current && current->queues.size() > fewQueues;
        const std::string state =
            std::to_string(changes) + (hasMany && running->broker ? signsOf(*running->broker) : "");
        if (std::exchange(seen, state) != state || now >= restUntil) {
            current = snapshot(*running);
            const bool mayRest = current->queues.size() > fewQueues && current->totals.usage.messages == 0;
            restUntil = mayRest ? now + restTime : 0;
        }
        if (due)
            sample(*current, now - std::exchange(sampled, now));
        tell(*current);
        wait = current->queues.size() > fewQueues ? interval : second;
    }
}

void Monitor::sample(const Snapshot& now, Millis elapsed) {
    const bool fullMinute = ++_samples % (minute / interval) == 0;
    auto trends = std::make_shared<Trends>();
    Point point{systemClock().wall(), now.totals};
    point.totals.addedRate = point.totals.completedRate = 0;
    for (const QueueStatus& queue : now.queues) {
        if (queue.counters.added == 0 && queue.counters.completed == 0)
            continue;
        const Trend& trend = (*trends)[queue.name] = trendOf(queue.name).next(queue, elapsed, fullMinute);
        point.totals.addedRate += trend.addedRate;
        point.totals.completedRate += trend.completedRate;
    }

    const std::lock_guard lock(_mutex);
    _trends = std::move(trends);
    _points.push_back(point);
    if (_points.size() > keptPoints)
        _points.pop_front();
}

void Monitor::tell(const Snapshot& now) {
    std::string state;
    for (const Problem& problem : now.problems)
        state.append(problem.kind)
            .append(nameOf(problem.severity))
            .append(problem.queue)
            .append(problem.link)
            .append(problem.file) += '\n';
    if (state == _told)
        return;
    _told = std::move(state);
    const std::lock_guard lock(_watchersMutex);
    for (const auto& watcher : _watchers)
        watcher.second();
}

} // namespace waybill::admin
