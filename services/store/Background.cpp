#include "services/store/Background.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <utility>

namespace waybill {
namespace {

/// In steps of nice(1): threads that a client waits for go first, and this one never starves.
constexpr int lowerPriority = 10;

} // namespace

Background::~Background() {
    std::unique_lock lock(_mutex);
    _ending = true;
    lock.unlock();
    _changed.notify_all();
    if (_thread.joinable())
        _thread.join();
}

void Background::start(std::function<void()> job) {
    if (!_thread.joinable())
        _thread = std::thread([this] { run(); });
    std::unique_lock lock(_mutex);
    _job = std::move(job);
    _isBusy = true;
    lock.unlock();
    _changed.notify_all();
}

void Background::wait() {
    if (_isBusy) {
        std::unique_lock lock(_mutex);
        _changed.wait(lock, [&] { return !_isBusy; });
    }
    if (_failure)
        std::rethrow_exception(_failure);
}

void Background::run() {
    pthread_setname_np(pthread_self(), _threadName);
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + lowerPriority);
    for (std::unique_lock lock(_mutex);;) {
        _changed.wait(lock, [&] { return _isBusy || _ending; });
        if (!_isBusy)
            return;
        lock.unlock();
        try {
            std::exchange(_job, {})();
        } catch (...) {
            _failure = std::current_exception();
        }
        lock.lock();
        _isBusy = false;
        _changed.notify_all();
    }
}

} // namespace waybill
