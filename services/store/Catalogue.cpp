#include "services/store/Catalogue.h"

#include "services/store/RowFormat.h"

#include <algorithm>

namespace waybill {
namespace {

/// A flush holds up reads, for a millisecond or two at these sizes.
constexpr std::size_t rowsPerFlush = 1536;
constexpr std::size_t bytesPerFlush = 2 * 1024 * 1024;
/// It writes a page for each lane, so it waits for more rows when they are spread over many.
constexpr std::size_t rowsPerLane = 8;
constexpr int recordsPerSlice = 512;

/// SQLite would make a missing file anew, and delete its log.
std::filesystem::path databaseIn(const std::filesystem::path& directory) {
    auto file = directory / "messages.db";
    if (!exists(file) || file_size(file) == 0)
        Journal::expectUnused({directory / "journal"});
    return file;
}

/// A migration writes, and must not keep a store on a full disk from being drained.
Database openWithRoom(const std::filesystem::path& file, DiskSpace& space) {
    for (;;) {
        try {
            return Database(file);
        } catch (const StoreFull&) {
            if (!space.shedBallast())
                throw;
        }
    }
}

} // namespace

Catalogue::Catalogue(const std::filesystem::path& directory, DiskSpace& space)
    : database(openWithRoom(databaseIn(directory), space)), segments(directory, database),
      files(directory, database, space) {}

Changes Catalogue::take(JournalEntry entry) {
    segments.note(entry);
    return note(std::move(entry));
}

Changes Catalogue::note(JournalEntry entry) {
    _entryBytes += sizeof entry + entry.changes.capacity();
    Changes changes = changesOf(_entries.emplace_back(std::move(entry)));
    for (const auto& row : changes.rows) {
        messages.note(row);
        if (row.file != 0 && row.type != RowChange::Type::Replace)
            files.note(row.file, row.type == RowChange::Type::Add ? 1 : -1);
    }
    for (const auto& lane : changes.lanes)
        _lanes[lane.id] = lane;
    for (const auto& record : changes.records)
        _records[record.key] = record;
    history.note(changes.history);
    return changes;
}

std::size_t Catalogue::load() const {
    // Disk space comes back only after a flush.
    const std::size_t least = segments.hasEnded() || files.isPending() ? 100 : 0;
    return std::max(
        {least,
         100 * (messages.pending() + _records.size()) / std::max(rowsPerFlush, rowsPerLane * _lanes.size()),
         100 * _entryBytes / bytesPerFlush});
}

void Catalogue::flush() {
    if (_entries.empty())
        return;
    database.transact([&] { write(); });
    segments.committed();
    forget();
}

Changes Catalogue::commitDirectly(std::string changes) {
    flush();
    Changes noted = note({std::move(changes)});
    try {
        database.transactDurably([&] { write(); });
    } catch (...) {
        forget();
        throw;
    }
    forget();
    return noted;
}

void Catalogue::write() {
    segments.write();
    messages.write();
    files.write();
    history.write();
    for (const auto& [id, lane] : _lanes) {
        database.run("REPLACE INTO lanes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", id, lane.queue.link,
                     lane.queue.address.server, lane.queue.address.queue, lane.slot, lane.usage.messages,
                     lane.usage.bytes, lane.lastSequence, bytesOf(lane.handovers));
    }
    for (const auto& [key, record] : _records) {
        if (record.value.empty())
            database.run("DELETE FROM records WHERE kind = ? AND name = ?", static_cast<int>(key.kind),
                         key.name);
        else
            database.run("REPLACE INTO records VALUES (?, ?, ?, ?)", static_cast<int>(key.kind), key.name,
                         record.value, record.keepUntil);
    }
}

void Catalogue::forget() {
    messages.forget();
    files.forget();
    history.forget();
    _lanes.clear();
    _records.clear();
    _entries.clear();
    _entryBytes = 0;
}

LaneState Catalogue::laneFrom(const Query& row) {
    return {static_cast<LaneId>(row.number(0)),
            {std::string(row.blob(1)), {std::string(row.blob(2)), std::string(row.blob(3))}},
            static_cast<int>(row.number(4)),
            {row.count(5), row.count(6)},
            row.count(7),
            handoversFrom(row.blob(8))};
}

std::vector<LaneState> Catalogue::lanes() {
    std::vector<LaneState> all;
    for (auto rows = database.query("SELECT * FROM lanes"); rows.next();)
        if (!_lanes.contains(static_cast<LaneId>(rows.number(0))))
            all.push_back(laneFrom(rows));
    for (const auto& pending : _lanes)
        all.push_back(pending.second);
    std::sort(all.begin(), all.end(), [](const auto& left, const auto& right) { return left.id < right.id; });
    return all;
}

std::string Catalogue::record(const RecordKey& key, Millis now) {
    if (const auto pending = _records.find(key); pending != _records.end())
        return pending->second.keepUntil > now ? pending->second.value : std::string();
    auto rows = database.query("SELECT value FROM records WHERE kind = ? AND name = ? AND keep_until > ?",
                               static_cast<int>(key.kind), key.name, now);
    return rows.next() ? std::string(rows.blob(0)) : std::string();
}

std::vector<Record> Catalogue::records(RecordKind kind) {
    std::vector<Record> found;
    for (auto rows = database.query("SELECT name, value, keep_until FROM records WHERE kind = ?",
                                    static_cast<int>(kind));
         rows.next();)
        if (RecordKey key{kind, std::string(rows.blob(0))}; !_records.contains(key))
            found.push_back({std::move(key), std::string(rows.blob(1)), rows.number(2)});
    for (const auto& [key, record] : _records)
        if (key.kind == kind && !record.value.empty())
            found.push_back(record);
    std::sort(found.begin(), found.end(),
              [](const Record& left, const Record& right) { return left.key < right.key; });
    return found;
}

bool Catalogue::pruneRecords(Millis now) {
    // For one DELETE with this as its subquery, SQLite goes through all records of the kind.
    std::vector<std::pair<std::int64_t, std::string>> past;
    for (auto rows = database.query("SELECT kind, name FROM records WHERE keep_until <= ? LIMIT ?", now,
                                    recordsPerSlice);
         rows.next();)
        past.emplace_back(rows.number(0), rows.blob(1));
    if (past.empty())
        return false;
    database.transact([&] {
        for (const auto& [kind, name] : past)
            database.run("DELETE FROM records WHERE kind = ? AND name = ?", kind, name);
    });
    return true;
}

} // namespace waybill
