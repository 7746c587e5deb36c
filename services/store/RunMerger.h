#pragma once

#include "services/queue/Message.h"
#include "services/store/Database.h"

#include <deque>

namespace waybill {

/// Copies the entries of some runs of the index into a new one, in order and in slices.
class RunMerger {
public:
    /// Entries before that sequence are left out.
    RunMerger(Database& database, const std::vector<std::int64_t>& sources, std::int64_t target,
              Sequence first);

    /// Inside a transaction; it cannot go on if that is rolled back. Returns whether there is more.
    bool copy(std::size_t entries);
    std::uint64_t copied() const { return _copied; }

private:
    using Entry = std::pair<std::string, Sequence>;

    struct Source {
        std::int64_t run = 0;
        /// Its next entries. Never empty in the heap.
        std::deque<Entry> ahead;
    };

    void readAhead(Source& source, const Entry& after);

    Database& _database;
    const std::int64_t _target;
    const Sequence _first;
    std::deque<Source> _sources;
    /// With the source of the least entry on top.
    std::vector<Source*> _heap;
    std::uint64_t _copied = 0;
};

} // namespace waybill
