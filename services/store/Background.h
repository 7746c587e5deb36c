#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace waybill {

/// Runs one job at a time beside the thread that owns it. Its own thread starts with the first job.
class Background {
public:
    explicit Background(const char* threadName) : _threadName(threadName) {}
    ~Background();

    /// Only while it is not busy.
    void start(std::function<void()> job);
    bool isBusy() const { return _isBusy; }
    /// Until it is not busy. Once a job has thrown, this throws the same.
    void wait();

private:
    void run();

    const char* const _threadName;
    std::mutex _mutex;
    std::condition_variable _changed;
    std::atomic<bool> _isBusy = false;
    bool _ending = false;
    std::function<void()> _job;
    std::exception_ptr _failure;
    std::thread _thread;
};

} // namespace waybill
