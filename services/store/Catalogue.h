#pragma once

#include "services/store/HistoryTable.h"
#include "services/store/MessageTable.h"

namespace waybill {

/// The state of the store, in SQLite. It follows the journal: an entry that it takes is pending in memory,
/// where reads see it, until a flush writes many at once. A flush is not synced, since a start replays what
/// is missing.
class Catalogue {
public:
    Catalogue(const std::filesystem::path& directory, DiskSpace& space);

    /// Returns its changes, whose views last until the next flush.
    Changes take(JournalEntry entry);
    /// What is pending, as a share of what is worth a flush; in percent.
    std::size_t load() const;
    /// If it throws StoreFull, all stays pending.
    void flush();
    /// Syncs changes that have no place in the journal. Throws StoreFull, having applied nothing.
    Changes commitDirectly(std::string changes);

    /// From a row with all columns of its table.
    static LaneState laneFrom(const Query& row);
    std::vector<LaneState> lanes();
    std::string record(const RecordKey& key, Millis now);
    std::vector<Record> records(RecordKind kind);
    /// Drops a slice of the records that are past their time. False if there were none.
    bool pruneRecords(Millis now);

    Database database;
    Segments segments;
    BodyFiles files;
    MessageTable messages{database, files, segments};
    HistoryTable history{database};

private:
    Changes note(JournalEntry entry);
    void write();
    void forget();

    /// What is pending points into these.
    std::deque<JournalEntry> _entries;
    std::size_t _entryBytes = 0;
    std::map<LaneId, LaneState> _lanes;
    std::map<RecordKey, Record> _records;
};

} // namespace waybill
