#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace waybill {

/// Waking a thread takes a fifth as long as a sync, and a lone client's put needs that twice. So a thread
/// whose last waits were short and brought one piece of work each looks out for the next before it sleeps.
class ShortWait {
public:
    explicit ShortWait(std::chrono::microseconds longest) : _longest(longest) {}

    /// Begins a wait. True if the condition held before it was time to sleep. Other threads go first
    /// meanwhile.
    template <typename Condition>
    bool poll(const Condition& holds) {
        _start = std::chrono::steady_clock::now();
        while (_streak == longStreak && isShort()) {
            if (holds())
                return true;
            std::this_thread::yield();
        }
        return false;
    }

    /// Ends the wait, with the pieces of work that it has brought.
    void end(std::size_t pieces) {
        _streak = pieces == 1 && isShort() ? std::min(_streak + 1, longStreak) : 0;
    }

private:
    static constexpr unsigned longStreak = 6;

    bool isShort() const { return std::chrono::steady_clock::now() - _start < _longest; }

    const std::chrono::microseconds _longest;
    std::chrono::steady_clock::time_point _start;
    unsigned _streak = 0;
};

} // namespace waybill
