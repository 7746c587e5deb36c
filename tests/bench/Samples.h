#pragma once

#include <chrono>
#include <ctime>
#include <vector>

namespace waybill::bench {

using Clock = std::chrono::steady_clock;

inline double inSeconds(std::chrono::nanoseconds duration) {
    return std::chrono::duration<double>(duration).count();
}

inline double secondsSince(Clock::time_point start) {
    return inSeconds(Clock::now() - start);
}

/// The reading of a CPU clock; 0 if its process has gone.
inline double secondsOn(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return inSeconds(std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec));
}

/// Repeated measurements of one quantity. Asking an empty set for a figure throws.
class Samples {
public:
    void add(double value) { _values.push_back(value); }
    std::size_t count() const { return _values.size(); }

    /// Interpolates between the two nearest values.
    double quantile(double fraction) const;
    double median() const { return quantile(0.5); }
    double lowest() const { return quantile(0); }
    double highest() const { return quantile(1); }

    /// Each value divided by the one that the other set took in the same round.
    Samples over(const Samples& other) const;

private:
    std::vector<double> _values;
};

} // namespace waybill::bench
