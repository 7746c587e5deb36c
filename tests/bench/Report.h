#pragma once

#include "tests/bench/Samples.h"

#include <functional>
#include <string>
#include <string_view>

/// Writes the results to standard output, as Markdown.
namespace waybill::bench {

/// How a quantity is shown. It is measured in seconds, bytes or plain numbers.
struct Unit {
    double scale;
    int decimals;
    std::string_view suffix;
};

namespace unit {
inline constexpr Unit count{1, 0, ""};
inline constexpr Unit ratio{1, 2, "x"};
inline constexpr Unit percent{100, 2, "%"};
inline constexpr Unit seconds{1, 1, " s"};
inline constexpr Unit milliseconds{1e3, 3, " ms"};
inline constexpr Unit microseconds{1e6, 1, " µs"};
inline constexpr Unit megabytes{1e-6, 1, " MB"};
inline constexpr Unit megabytesASecond{1e-6, 0, " MB/s"};
} // namespace unit

std::string show(double value, const Unit& unit);
std::string show(std::uint64_t value, const Unit& unit = unit::count);
/// The median, and in brackets the lowest and the highest of several. Empty if there are none.
std::string show(const Samples& rounds, const Unit& unit);
/// The median, and in brackets the 99th percentile.
std::string showLatency(const Samples& latencies);

void printHeading(const std::string& title);
void printParagraph(const std::string& text);

class Table {
public:
    explicit Table(const std::vector<std::string>& columns);
    void add(const std::vector<std::string>& cells);
    void print() const;

private:
    std::string _text;
};

/// Says of each target whether it is met. A miss is a result, not a failure of the run.
class Targets {
public:
    void atLeast(const std::string& what, double measured, double bound, const Unit& unit);
    void atMost(const std::string& what, double measured, double bound, const Unit& unit);
    /// These judge the median, and show the spread.
    void atLeast(const std::string& what, const Samples& rounds, double bound, const Unit& unit);
    void atMost(const std::string& what, const Samples& rounds, double bound, const Unit& unit);
    void print() const { _table.print(); }

private:
    Table _table{{"Target", "Bound", "Measured", "Verdict"}};
};

/// Returns whether the work went through, and prints why if it threw.
bool reportingFailure(const std::string& what, const std::function<void()>& work);

/// Ends the scenario, and fails the run, unless the condition holds.
void check(bool condition, const std::string& failure);

} // namespace waybill::bench
