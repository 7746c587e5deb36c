#pragma once

#include "tests/power/Pair.h"

#include <chrono>

namespace waybill::test {

/// The disk at some instant, and what clients had been told by then.
struct Moment {
    Disk disk;
    Ledger ledger;
    /// How it came about.
    std::string story = "a blank disk";
    /// Lines for the audit log that could not be written, and are in the server's log instead.
    std::size_t divertedLines = 0;

    void apply(const Event& event);
    Moment afterCut(std::mt19937& random) const;
    Moment afterWorstCut() const;
};

/// One run of a Pair, from its start to its stop.
struct Recording {
    Moment start;
    Events events;
    /// The first request that failed before the stop.
    std::string trouble;
    /// Of the office.
    int exitCode = 0;
    std::string log;
    /// From SIGTERM until both had ended.
    std::chrono::steady_clock::duration stopTime{};

    /// Visits, in their order, the moments before the events at those places. Each is what a SIGKILL leaves.
    void replay(const std::multiset<std::size_t>& points,
                const std::function<void(const Moment&)>& visit) const;
    Moment at(std::size_t point) const;
    Moment end() const { return at(events.list.size()); }

    /// The places of the events of each sort that changes the disk.
    std::map<std::string, std::vector<std::size_t>> sorts() const;
    /// Each is at or soon after an event. All sorts of events get the same share, so that what happens once
    /// in a run is tried as often as a commit is.
    std::multiset<std::size_t> choosePoints(std::size_t count, std::mt19937& random) const;
};

/// Runs a Pair on disks in the states that cuts, kills and faults leave.
class Trial {
public:
    explicit Trial(unsigned seed) : random(seed), _seed(seed) {}

    Moment blank() const;

    /// Starts the servers, and sends SIGTERM in the midst of the load at that tick, or soon after a fault has
    /// begun. Throws if a change has escaped the layer. Without a fault it also throws if anything fails.
    Recording record(Moment start, unsigned ticks, const std::string& fault = {});
    /// Starts the servers, and sends SIGTERM once the trace has that size or they are ready.
    Recording recordStart(Moment start, std::uint64_t traceBytes);

    /// Runs a command while the servers are stopped. It must succeed.
    Recording recordCommand(Moment start, const std::string& name, const std::vector<std::string>& arguments);

    /// Starts the servers, lets them finish their work, and returns a line for each broken promise.
    std::string audit(Moment moment);
    /// Fails the test if there is one.
    void assertKept(const Moment& moment);

    std::mt19937 random;
    Pair pair;

private:
    void stop(Recording& recording) const;
    void conclude(Recording& recording, const Trace& trace) const;

    const unsigned _seed;
};

/// The seeds to try: 1, or as POWER_SEEDS says with `COUNT` or `FIRST-LAST`.
std::vector<unsigned> seeds();

} // namespace waybill::test
