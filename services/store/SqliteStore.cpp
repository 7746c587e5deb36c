#include "services/store/SqliteStore.h"

#include "services/store/Backup.h"
#include "services/store/DirectLog.h"
#include "services/store/File.h"
#include "services/store/HistoryTable.h"
#include "services/store/NoWaiting.h"
#include "services/store/RowFormat.h"
#include "services/store/Scanner.h"

#include <fcntl.h>

#include <utility>

namespace waybill {
namespace {

/// Leaves room in the direct part of the log for the commit that passes it.
constexpr std::uint64_t checkpointBytes = directLogBytes - 2 * 1024 * 1024;
/// Free pages that an idle store keeps, and those that a busy one keeps at least.
constexpr std::int64_t sparePages = 64;
constexpr std::int64_t sparePagesWhenBusy = 4096;
constexpr int recordsPerSlice = 512;

std::vector<LaneState> readLanes(Database& database) {
    std::vector<LaneState> lanes;
    for (auto rows = database.query("SELECT * FROM lanes"); rows.next();) {
        lanes.push_back({static_cast<LaneId>(rows.number(0)),
                         {std::string(rows.blob(1)), {std::string(rows.blob(2)), std::string(rows.blob(3))}},
                         static_cast<int>(rows.number(4)),
                         {rows.count(5), rows.count(6)},
                         rows.count(7),
                         handoversFrom(rows.blob(8))});
    }
    return lanes;
}

class SqliteStore : public Store {
public:
    explicit SqliteStore(const std::filesystem::path& directory)
        : _space(directory), _database(directory / "messages.db"), _files(directory, _database, _space),
          _backup(directory, _database, _files, _space) {
        // Space that the log already has cannot be taken by whatever else fills the disk.
        try {
            File(directory / "messages.db-wal", O_WRONLY).allocate(Database::keptLogBytes);
        } catch (const StoreFull&) {
            _space.shedBallast();
        }
        _space.restoreBallast();
    }

    std::vector<LaneState> lanes() override { return readLanes(_database); }

    void commit(const Batch& batch) override {
        BodyFiles::Uses uses;
        DrainedHeads::Ends drained;
        try {
            _database.transact([&] {
                drained = _drained.note(batch, _messages);
                write(batch, drained);
                uses = _files.count(batch);
            });
        } catch (const StoreFull&) {
            makeRoom();
            throw;
        }
        BodyFiles::committed(uses);
        _drained.committed(batch, drained);
        _index.committed(batch);
        _removed += batch.removed.size();
        _recordsKept += batch.records.size();
    }

    Page scan(const Scan& scan) override {
        if (!scan.isGlance)
            return _scanner.scan(scan);
        try {
            const NoWaiting noWaiting;
            if (_canGlance)
                return _scanner.scan(scan);
        } catch (const std::exception&) {
            // A page is not in memory. Any other cause, the store thread will meet again.
        }
        return {{}, scan.after};
    }

    TimerPage timers(const TimerKey& after, Millis now) override { return _messages.timers(after, now); }

    std::string record(const RecordKey& key, Millis now) override {
        auto rows =
            _database.query("SELECT value FROM records WHERE kind = ? AND name = ? AND keep_until > ?",
                            static_cast<int>(key.kind), key.name, now);
        return rows.next() ? std::string(rows.blob(0)) : std::string();
    }

    std::vector<Record> records(RecordKind kind) override {
        std::vector<Record> found;
        for (auto rows = _database.query("SELECT name, value, keep_until FROM records WHERE kind = ?",
                                         static_cast<int>(kind));
             rows.next();)
            found.push_back({{kind, std::string(rows.blob(0))}, std::string(rows.blob(1)), rows.number(2)});
        return found;
    }

    HistoryPlace history(HistoryPlace from, const std::function<void(std::string_view)>& visit) override {
        return _history.read(from, visit);
    }

    bool maintain(Millis now, bool idle) override {
        const bool copying = _backup.step(idle);
        try {
            if (_database.logBytes() >= checkpointBytes) {
                _database.checkpoint();
                return true;
            }
            _space.restoreBallast();
            const bool tidies = idle || _removed + _recordsKept >= recordsPerSlice / 2;
            const bool rowsLeft = _drained.erase(_messages, idle || (tidies && _space.room() == 0));
            const bool more = (tidies && tidy(now, idle && !rowsLeft)) || rowsLeft;
            return _index.maintain(now, idle) || more || copying;
        } catch (const StoreFull&) {
            makeRoom();
            return false;
        }
    }

    std::uint64_t room() override { return _space.room(); }
    void setLimits(const StoreLimits& limits) override {
        _space.setReserve(limits.reserve);
        _history.setLimit(limits.historyBytes);
    }
    std::unique_ptr<BodyWriter> createBody() override { return _files.create(); }

    Backup& backup() { return _backup; }

private:
    void write(const Batch& batch, const DrainedHeads::Ends& drained) {
        // Removals come first, so that the pages they free are used again at once.
        for (const auto& row : batch.removed)
            _messages.remove(row, drained.contains(row.lane));
        for (const auto& row : batch.replaced)
            _messages.replace(row);
        for (const auto& row : batch.added)
            _messages.insert(row);
        _history.append(batch.history);
        for (const auto& lane : batch.lanes) {
            _database.run("REPLACE INTO lanes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", lane.id, lane.queue.link,
                          lane.queue.address.server, lane.queue.address.queue, lane.slot, lane.usage.messages,
                          lane.usage.bytes, lane.lastSequence, bytesOf(lane.handovers));
        }
        for (const auto& [key, value, keepUntil] : batch.records) {
            if (value.empty())
                _database.run("DELETE FROM records WHERE kind = ? AND name = ?", static_cast<int>(key.kind),
                              key.name);
            else
                _database.run("REPLACE INTO records VALUES (?, ?, ?, ?)", static_cast<int>(key.kind),
                              key.name, value, keepUntil);
        }
    }

    /// Gives space back. Returns whether there is more to give.
    bool tidy(Millis now, bool idle) {
        _removed = _recordsKept = 0;
        _files.forgetDeleted();
        const bool pruned = pruneRecords(now) || _history.trim();
        return shrink(idle) || pruned;
    }

    bool pruneRecords(Millis now) {
        if (_database.number("SELECT 1 FROM records WHERE keep_until <= ? LIMIT 1", now) == 0)
            return false;
        _database.transact([&] {
            _database.run("DELETE FROM records WHERE (kind, name) IN (SELECT kind, name FROM records WHERE "
                          "keep_until <= ? LIMIT ?)",
                          now, recordsPerSlice);
        });
        return true;
    }

    /// Shrinking moves what is left, so a busy store waits until that is little, or the space is needed.
    bool shrink(bool idle) {
        const auto free = _database.number("PRAGMA freelist_count");
        const bool eager = idle || _space.room() == 0;
        if (free <= (eager ? sparePages
                           : std::max(sparePagesWhenBusy, _database.number("PRAGMA page_count") / 16 * 15))) {
            // The file gets shorter at the checkpoint.
            if (eager && std::exchange(_shrunk, false))
                _database.checkpoint();
            return false;
        }
        _database.transact([&] { _database.run("PRAGMA incremental_vacuum(64)"); });
        return _shrunk = true;
    }

    /// After a checkpoint the log is written from its start again, and needs no new space.
    void makeRoom() {
        for (;;) {
            const bool shed = _space.shedBallast();
            try {
                return _database.checkpoint();
            } catch (const StoreFull&) {
                // The log keeps what the main file cannot take.
                if (!shed)
                    return;
            }
        }
    }

    const bool _canGlance = NoWaiting::prepare();
    DiskSpace _space;
    Database _database;
    BodyFiles _files;
    Backup _backup;
    DrainedHeads _drained{_database};
    MessageTable _messages{_database, _files, _drained};
    SelectorIndex _index{_database, _messages, readLanes(_database)};
    Scanner _scanner{_database, _messages, _index};
    HistoryTable _history{_database};

    /// Since the last tidy().
    std::size_t _removed = 0;
    std::size_t _recordsKept = 0;
    bool _shrunk = false;
};

} // namespace

std::unique_ptr<Store> openSqliteStore(const std::filesystem::path& directory) {
    return std::make_unique<SqliteStore>(directory);
}

Backup& backupOf(Store& store) {
    return dynamic_cast<SqliteStore&>(store).backup();
}

} // namespace waybill
