#include "services/net/EventLoop.h"

#include "services/net/NetLog.h"
#include "services/net/ShortWait.h"
#include "services/net/ThreadName.h"

#include <Poco/Net/PollSet.h>
#include <Poco/Net/StreamSocket.h>
#include <Poco/Net/StreamSocketImpl.h>

#include <sys/eventfd.h>

#include <csignal>
#include <future>
#include <map>
#include <mutex>
#include <system_error>
#include <unordered_map>
#include <utility>

namespace waybill {

using Poco::Net::PollSet;

namespace {

constexpr std::chrono::milliseconds longestSleep = std::chrono::hours(1);
constexpr std::chrono::microseconds quickSync{180};

/// PollSet cannot be woken before POCO 1.12, but it watches any descriptor dressed as a socket.
Poco::Net::StreamSocket makeAlarm() {
    const int descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (descriptor < 0)
        throw std::system_error(errno, std::generic_category(), "cannot create an event loop");
    return {new Poco::Net::StreamSocketImpl(descriptor)};
}

/// POCO's gathering write takes no MSG_NOSIGNAL.
void blockBrokenPipeSignal() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

void runAll(std::vector<Task>& tasks) {
    for (const Task& task : tasks)
        runLogged("a task on an event loop", task);
    tasks.clear();
}

} // namespace

struct EventLoop::State {
    State() { sockets.add(alarm, PollSet::POLL_READ); }

    void run();
    bool planSleep(std::chrono::milliseconds& sleep);
    PollSet::SocketModeMap await(std::chrono::milliseconds sleep);
    void serveSockets(const PollSet::SocketModeMap& ready);
    void runDueTimers();
    void wake(std::unique_lock<std::mutex>& lock);

    const Poco::Net::StreamSocket alarm = makeAlarm();

    std::mutex mutex;
    std::vector<Task> posted;
    std::map<Timer, Task> timers;
    std::uint64_t lastTimerSerial = 0;
    bool asleep = false;
    bool ending = false;
    bool ended = false;

    // Touched by the loop's thread only.
    PollSet sockets;
    std::unordered_map<const Poco::Net::SocketImpl*, Watcher*> watchers;
    std::vector<Task> endOfTurn;
    ShortWait shortWait{quickSync};
    Clock::time_point now = Clock::now();
};

void EventLoop::State::run() {
    std::vector<Task> batch;
    std::chrono::milliseconds sleep{};
    while (planSleep(sleep)) {
        const auto ready = await(sleep);
        now = Clock::now();
        {
            const std::lock_guard lock(mutex);
            asleep = false;
        }
        serveSockets(ready);
        runDueTimers();
        {
            const std::lock_guard lock(mutex);
            batch.swap(posted);
        }
        runAll(batch);
        batch.swap(endOfTurn);
        runAll(batch);
    }
}

/// Decides how long the next poll may wait; false when the loop is to end.
bool EventLoop::State::planSleep(std::chrono::milliseconds& sleep) {
    const std::lock_guard lock(mutex);
    if (!posted.empty() || !endOfTurn.empty()) {
        sleep = {};
        return true;
    }
    ended = ending;
    sleep = longestSleep;
    if (!timers.empty()) {
        const auto start = Clock::now();
        const auto due = std::clamp(timers.begin()->first.due, start, start + longestSleep);
        sleep = std::chrono::ceil<std::chrono::milliseconds>(due - start);
    }
    asleep = sleep.count() > 0;
    return !ended;
}

PollSet::SocketModeMap EventLoop::State::await(std::chrono::milliseconds sleep) {
    if (sleep.count() == 0)
        return sockets.poll(0);
    PollSet::SocketModeMap ready;
    if (!shortWait.poll([&] { return !(ready = sockets.poll(0)).empty(); }))
        ready = sockets.poll(std::chrono::microseconds(sleep).count());
    shortWait.end(ready.size());
    return ready;
}

void EventLoop::State::serveSockets(const PollSet::SocketModeMap& ready) {
    for (const auto& entry : ready) {
        if (entry.first == alarm) {
            eventfd_t count = 0;
            eventfd_read(alarm.impl()->sockfd(), &count);
        } else if (const auto found = watchers.find(entry.first.impl()); found != watchers.end()) {
            const bool readable = (entry.second & (PollSet::POLL_READ | PollSet::POLL_ERROR)) != 0;
            const bool writable = (entry.second & (PollSet::POLL_WRITE | PollSet::POLL_ERROR)) != 0;
            runLogged("serving a socket", [&] { found->second->onReady(readable, writable); });
        }
    }
}

void EventLoop::State::runDueTimers() {
    for (;;) {
        std::unique_lock lock(mutex);
        if (timers.empty() || timers.begin()->first.due > now)
            return;
        const auto timer = timers.extract(timers.begin());
        lock.unlock();
        runLogged("a timer", timer.mapped());
    }
}

void EventLoop::State::wake(std::unique_lock<std::mutex>& lock) {
    const bool wasAsleep = std::exchange(asleep, false);
    lock.unlock();
    if (wasAsleep)
        eventfd_write(alarm.impl()->sockfd(), 1);
}

bool EventLoop::Handle::post(Task&& task) const {
    std::unique_lock lock(_state->mutex);
    if (_state->ended)
        return false;
    _state->posted.push_back(std::move(task));
    _state->wake(lock);
    return true;
}

EventLoop::EventLoop(const std::string& name)
    : _state(std::make_shared<State>()), _thread([state = _state.get(), name] {
          nameThisThread(name);
          blockBrokenPipeSignal();
          state->run();
      }) {}

EventLoop::~EventLoop() {
    std::unique_lock lock(_state->mutex);
    _state->ending = true;
    _state->wake(lock);
    _thread.join();

    // A timer's task may hold a Handle, and would keep the state alive for ever.
    std::map<Timer, Task> dropped;
    const std::lock_guard again(_state->mutex);
    dropped.swap(_state->timers);
}

void EventLoop::post(Task task) {
    handle().post(std::move(task));
}

void EventLoop::call(const Task& task) {
    if (isCurrentThread())
        return task();
    const auto job = std::make_shared<std::packaged_task<void()>>(std::cref(task));
    auto outcome = job->get_future();
    post([job] { (*job)(); });
    outcome.get();
}

EventLoop::Timer EventLoop::at(Clock::time_point due, Task task) {
    const auto state = _state; // The task may lead to the loop's end before wake() returns.
    std::unique_lock lock(state->mutex);
    const Timer timer{due, ++state->lastTimerSerial};
    const auto position = state->timers.emplace(timer, std::move(task)).first;
    if (position == state->timers.begin())
        state->wake(lock);
    return timer;
}

bool EventLoop::cancel(const Timer& timer) {
    std::unique_lock lock(_state->mutex);
    const auto cancelled = _state->timers.extract(timer);
    lock.unlock();
    return !cancelled.empty();
}

void EventLoop::watch(const Poco::Net::Socket& socket, Watcher& watcher, bool readable, bool writable) {
    const int mode = (readable ? PollSet::POLL_READ : 0) | (writable ? PollSet::POLL_WRITE : 0);
    if (mode == 0) {
        // Left in the set, a socket that has hung up would end every poll at once.
        if (_state->watchers.erase(socket.impl()) > 0)
            _state->sockets.remove(socket);
        return;
    }
    if (_state->watchers.contains(socket.impl()))
        _state->sockets.update(socket, mode);
    else
        _state->sockets.add(socket, mode);
    _state->watchers[socket.impl()] = &watcher;
}

void EventLoop::atEndOfTurn(Task task) {
    _state->endOfTurn.push_back(std::move(task));
}

EventLoop::Clock::time_point EventLoop::now() const {
    return _state->now;
}

} // namespace waybill
