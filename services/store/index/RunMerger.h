#pragma once

#include "services/store/index/Run.h"

#include <deque>
#include <queue>

namespace waybill {

/// Copies the entries of some runs of the index into a new one, in order and in slices.
class RunMerger {
public:
    /// Each takes a page of memory.
    static constexpr std::size_t mostSources = 512;

    /// The sources are in the order of their sequences. Entries before `first` are left out.
    RunMerger(Database& database, const std::vector<std::int64_t>& sources, Sequence first);

    /// It cannot go on if the transaction is rolled back. Returns whether there is more.
    bool copy(std::size_t entries, RunWriter target);
    std::uint64_t copied() const { return _copied; }

private:
    void enqueue(std::size_t source);

    const Sequence _first;
    std::deque<RunReader> _sources;
    /// The next term of each source that has one, and below it the source's place.
    std::priority_queue<std::uint64_t, std::vector<std::uint64_t>, std::greater<>> _next;
    std::uint64_t _copied = 0;
};

} // namespace waybill
