#pragma once

#include "services/store/Database.h"
#include "services/store/Janitor.h"
#include "services/store/Journal.h"

#include <deque>
#include <map>
#include <set>

namespace waybill {

/// What the catalogue knows of the journal: up to where it has taken it in, and how many bytes of each
/// segment are bodies that rows still point to.
class Segments {
public:
    /// Creates the journal of a new store.
    Segments(const std::filesystem::path& directory, Database& database);

    const JournalName& journal() const { return _journal; }
    /// Where a replay starts.
    Place written() const { return _written; }

    void note(const JournalEntry& entry);
    /// Whether a segment has ended since the last write().
    bool hasEnded() const { return _noted.segment != _written.segment; }
    /// Inside a transaction.
    void write();
    /// After its commit.
    void committed();

    /// By segment, the bytes that rows have begun to use, less those that they no longer do.
    using Uses = std::map<std::uint64_t, std::int64_t>;
    /// Inside a transaction, after write().
    void count(const Uses& uses);
    std::uint64_t usedBytes(std::uint64_t segment);

    /// Fewer bytes if the segment is cut short. Throws StoreDamaged if it is missing or unreadable, which may
    /// pass.
    std::string read(Place place, std::uint64_t size);

    /// Deletes the ended segments after that one which nothing uses, and drops the rows of deleted ones.
    void deleteUnused(std::uint64_t after);

private:
    void readAhead(Place place);
    const File& open(std::uint64_t segment);

    Database& _database;
    JournalName _journal;
    Place _written;
    Place _noted;
    std::map<std::uint64_t, std::uint64_t> _notedSizes;
    /// The latest come last.
    std::deque<std::pair<std::uint64_t, std::unique_ptr<File>>> _open;
    Place _lastRead;
    std::size_t _readsInOrder = 0;
    Place _aheadAt;
    std::string _ahead;
    /// Those that the janitor has been given.
    std::set<std::uint64_t> _discarded;
    Janitor _janitor;
};

} // namespace waybill
