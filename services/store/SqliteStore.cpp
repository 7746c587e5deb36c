#include "services/store/SqliteStore.h"

#include "services/store/Backup.h"
#include "services/store/Catalogue.h"
#include "services/store/Compactor.h"
#include "services/store/NoWaiting.h"
#include "services/store/Replacement.h"
#include "services/store/Scanner.h"

#include <fcntl.h>

#include <utility>

namespace waybill {
namespace {

/// A longer body stays in the journal, so that it is written once.
constexpr std::size_t longestInRow = 256;
constexpr std::uint64_t checkpointBytes = 2 * 1024 * 1024;
/// In percent. Housekeeping catches up when that is due, and a commit only if housekeeping has not.
constexpr std::size_t due = 100;
constexpr std::size_t overdue = 300;
/// Free pages that an idle store keeps, and those that a busy one keeps at least.
constexpr std::int64_t sparePages = 128;
constexpr std::int64_t sparePagesWhenBusy = 8192;
/// A busy store does a slice of tidying for so many rows and records, or bytes.
constexpr std::size_t changesPerTidy = 256;
constexpr std::uint64_t bytesPerTidy = 512 * 1024;
/// An idle store ends a segment of this size if little of it is used.
constexpr std::uint64_t worthEnding = 512 * 1024;

class SqliteStore : public Store {
public:
    explicit SqliteStore(const std::filesystem::path& directory)
        : _space(directory), _catalogue(directory, _space), _backup(directory, _catalogue, _journal, _space) {
        _catalogue.files.recover();
        // Space that the log already has cannot be taken by whatever else fills the disk.
        for (bool tries = true; std::exchange(tries, false);) {
            try {
                File(directory / "messages.db-wal", O_WRONLY).allocate(Database::keptLogBytes);
            } catch (const StoreFull&) {
                tries = _space.shedBallast();
            }
        }
        _space.restoreBallast();
    }

    // After a clean stop nothing is replayed, so damage cannot be taken for a commit that was cut short.
    ~SqliteStore() override {
        try {
            _catalogue.flush();
        } catch (const StoreError&) {
            // The journal has it.
        }
        // Otherwise each restart on a full disk would give the log's space away.
        if (_space.room() == 0)
            _catalogue.database.keepLog();
    }

    std::vector<LaneState> lanes() override { return _catalogue.lanes(); }

    void commit(const Batch& batch) override {
        for (const auto& row : batch.added)
            MessageTable::check(row);
        try {
            catchUp(overdue);
            write(batch);
        } catch (const StoreFull&) {
            makeRoom();
            throw;
        }
        BodyFiles::committed(batch);
        _index.committed(batch);
        _changes += batch.removed.size() + batch.records.size();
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

    TimerPage timers(const TimerKey& after, Millis now) override {
        return _catalogue.messages.timers(after, now);
    }

    std::string record(const RecordKey& key, Millis now) override { return _catalogue.record(key, now); }
    std::vector<Record> records(RecordKind kind) override { return _catalogue.records(kind); }

    HistoryPlace history(HistoryPlace from, const std::function<void(std::string_view)>& visit) override {
        return _catalogue.history.read(from, visit);
    }

    bool maintain(Millis now, bool idle) override {
        bool more = false;
        try {
            more = keepHouse(now, idle);
        } catch (const StoreFull&) {
            makeRoom();
        }
        return _backup.step(idle) || more;
    }

    std::uint64_t room() override { return _space.room(); }
    void setLimits(const StoreLimits& limits) override {
        _space.setReserve(limits.reserve);
        _catalogue.history.setLimit(limits.historyBytes);
    }
    std::unique_ptr<BodyWriter> createBody() override { return _catalogue.files.create(); }

    Backup& backup() { return _backup; }

private:
    void replay(JournalEntry entry) {
        _catalogue.take(std::move(entry));
        try {
            catchUp(overdue);
        } catch (const StoreFull&) {
            makeRoom();
        }
    }

    void write(const Batch& batch, bool endSegment = false) {
        auto [changes, bodies] = encode(batch, longestInRow);
        try {
            const auto from = _journal.end().offset;
            JournalEntry entry = _journal.append(std::move(changes), bodies, endSegment);
            _bytes += entry.end - from;
            _catalogue.take(std::move(entry));
        } catch (const StoreFull&) {
            // SQLite's log has its space already, and uses it again and again.
            _catalogue.commitDirectly(encode(batch, std::string::npos).changes);
        }
    }

    /// Flushes and checkpoints, if that is due by so many percent.
    void catchUp(std::size_t percent) {
        if (_catalogue.load() >= percent)
            _catalogue.flush();
        if (_database.logBytes() >= checkpointBytes * percent / 100)
            _database.checkpoint();
    }

    bool keepHouse(Millis now, bool idle) {
        if (idle)
            _catalogue.flush();
        catchUp(due);
        _catalogue.files.releaseUnused();
        _space.restoreBallast();
        bool more = idle && tidy(now, true);
        if (auto slices = std::max(_changes / changesPerTidy, _bytes / bytesPerTidy); slices != 0) {
            _changes = _bytes = 0;
            while (slices-- != 0 && (more = tidy(now, idle))) {
            }
        }
        return _index.maintain(now, idle) || more;
    }

    /// Gives space back. Returns whether there is more to give.
    bool tidy(Millis now, bool idle) {
        _catalogue.files.forgetDeleted();
        _catalogue.segments.deleteUnused(_backup.lastHeldSegment());
        const bool more = _catalogue.pruneRecords(now) || _catalogue.history.trim();
        const bool eager = idle || _space.room() == 0;
        const bool compacts = compact(eager);
        return shrink(eager && !compacts) || compacts || more;
    }

    bool compact(bool eager) {
        if (const Place end = _journal.end(); eager && end.offset >= worthEnding) {
            _catalogue.flush();
            if (_catalogue.segments.usedBytes(end.segment) * 8 < end.offset) {
                write({}, true);
                return _journal.end().segment != end.segment;
            }
        }
        // A segment goes only after its bodies have been written a second time.
        if (_space.available() < Journal::segmentBytes || !_compactor.hasWork(eager))
            return false;
        _catalogue.flush();
        _compactor.work();
        return true;
    }

    /// Shrinking moves what is left, so a busy store waits until that is little, or the space is needed.
    bool shrink(bool eager) {
        const auto free = _database.number("PRAGMA freelist_count");
        if (free <= (eager ? sparePages
                           : std::max(sparePagesWhenBusy, _database.number("PRAGMA page_count") / 16 * 15))) {
            // The file gets shorter at the checkpoint.
            if (eager && std::exchange(_shrunk, false))
                _database.checkpoint();
            return false;
        }
        _database.transact([&] { _database.run("PRAGMA incremental_vacuum(128)"); });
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
    Catalogue _catalogue;
    Database& _database = _catalogue.database;
    Journal _journal{_catalogue.segments.journal(), _catalogue.segments.written(),
                     [this](JournalEntry entry) { replay(std::move(entry)); }};
    Backup _backup;
    Compactor _compactor{_database, _catalogue.segments, _catalogue.messages};
    SelectorIndex _index{_database, _catalogue.messages, _catalogue.lanes()};
    Scanner _scanner{_database, _catalogue.messages, _index};

    /// What the next slices of tidying make up for.
    std::size_t _changes = 0;
    std::uint64_t _bytes = 0;
    bool _shrunk = false;
};

} // namespace

std::unique_ptr<Store> openSqliteStore(const std::filesystem::path& directory) {
    finishReplacement(directory);
    return std::make_unique<SqliteStore>(directory);
}

Backup& backupOf(Store& store) {
    return dynamic_cast<SqliteStore&>(store).backup();
}

} // namespace waybill
