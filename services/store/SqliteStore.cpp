#include "services/store/SqliteStore.h"

#include "services/store/Background.h"
#include "services/store/Backup.h"
#include "services/store/Housekeeper.h"
#include "services/store/NoWaiting.h"
#include "services/store/Replacement.h"
#include "services/store/index/Scanner.h"

#include <fcntl.h>

#include <algorithm>
#include <fstream>
#include <utility>

namespace waybill {
namespace {

/// What commits weigh before they are handed to the background, and before they wait for it.
constexpr std::size_t weightPerRound = 256 * 1024;
constexpr std::size_t mostWeight = 4 * 1024 * 1024;
constexpr Millis quietTime = 20;
/// An idle store ends a segment of this size if little of it is used.
constexpr std::uint64_t worthEnding = 512 * 1024;
/// After a selection, so many commits go into the catalogue at once, to spare the next selection that work.
constexpr int commitsAfterSelection = 4;

bool hasFiles(const std::vector<Row>& rows) {
    return std::any_of(rows.begin(), rows.end(), [](const Row& row) { return row.message->body.file(); });
}

/// A commit touches only the journal. The catalogue, with all that reads or keeps it, belongs to the
/// background while that is busy, and otherwise to the caller.
class SqliteStore : public Store {
public:
    explicit SqliteStore(const std::filesystem::path& directory)
        : _directory(directory), _space(directory), _catalogue(directory, _space),
          _backup(directory, _catalogue, _journal, _space) {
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
            catalogue().flush();
        } catch (const std::exception&) {
            // The journal has it.
        }
        // Otherwise each restart on a full disk would give the log's space away.
        if (_space.room() == 0)
            _catalogue.database.keepLog();
    }

    std::vector<LaneState> lanes() override {
        return read([&] { return _catalogue.lanes(); });
    }

    void commit(const Batch& batch) override {
        notingDamage([&] { commitOrRefuse(batch); });
    }

    Page scan(const Scan& scan) override {
        if (!scan.selector.selectsAll())
            _promptCommits = commitsAfterSelection;
        return scan.isGlance ? glance(scan) : read([&] { return _scanner.scan(scan); });
    }

    TimerPage timers(const TimerKey& after, Millis now) override {
        return read([&] { return _catalogue.messages.timers(after, now); });
    }

    std::string record(const RecordKey& key, Millis now) override {
        return read([&] { return _catalogue.record(key, now); });
    }

    std::vector<Record> records(RecordKind kind) override {
        return read([&] { return _catalogue.records(kind); });
    }

    HistoryPlace history(HistoryPlace from, const std::function<void(std::string_view)>& visit) override {
        return read([&] { return _catalogue.history.read(from, visit); });
    }

    bool maintain(Millis now, bool idle) override {
        return notingDamage([&] { return keepHouse(now, idle); });
    }

    std::uint64_t room() override { return _space.room(); }
    void setLimits(const StoreLimits& limits) override {
        _space.setReserve(limits.reserve);
        _catalogue.history.setLimit(limits.historyBytes);
    }
    std::unique_ptr<BodyWriter> createBody() override { return _catalogue.files.create(); }

    Backup& backup() { return _backup; }

private:
    template <typename Action>
    std::invoke_result_t<Action> notingDamage(const Action& action) try {
        return action();
    } catch (const StoreDamaged& error) {
        // If the note is lost, the damage is met again.
        std::ofstream(_directory / damageNote) << error.what() << '\n';
        throw StoreDamaged(std::string(error.what()) + "; the next start repairs it");
    }

    template <typename Action>
    std::invoke_result_t<Action> read(const Action& action) {
        return notingDamage([&] {
            catalogue();
            return action();
        });
    }

    Page glance(const Scan& scan) {
        try {
            const NoWaiting noWaiting;
            if (_canGlance && !_background.isBusy()) {
                catalogue();
                return _scanner.scan(scan);
            }
        } catch (const std::exception&) {
            // A page is not in memory. Any other cause, the store thread will meet again.
        }
        return {{}, scan.after};
    }

    void commitOrRefuse(const Batch& batch) {
        for (const auto& row : batch.added)
            MessageTable::check(row);
        try {
            if (_weight >= mostWeight || (!_background.isBusy() && _housekeeper.isOverdue())) {
                catalogue();
                _housekeeper.catchUp();
            }
            write(batch);
        } catch (const StoreFull&) {
            _housekeeper.makeRoom();
            throw;
        }
        _hasCommitted = true;
        // The background must not release a file that has just come into use again.
        if (hasFiles(batch.added) || hasFiles(batch.removed)) {
            catalogue();
            BodyFiles::committed(batch);
        }
    }

    bool keepHouse(Millis now, bool idle) {
        // Requests that are refused for want of room keep the engine busy, and must not keep the room away.
        if (std::exchange(_hasCommitted, false)) {
            _lastCommit = now;
            _isUntidy = true;
        }
        idle = idle || (_isUntidy && now - _lastCommit >= quietTime && _space.room() == 0);
        if (idle || _backup.isCopying()) {
            catalogue();
            const bool more =
                (idle || _housekeeper.isDue()) && _housekeeper.round(now, idle, _backup.lastHeldSegment());
            _isUntidy = _backup.step(idle) || more || !idle || endSparseSegment();
            return _isUntidy;
        }
        if (!_background.isBusy() && (_weight >= weightPerRound || _housekeeper.isDue())) {
            _background.wait();
            _weight = 0;
            _background.start([this, now, held = _backup.lastHeldSegment(),
                               entries = std::exchange(_entries, {})]() mutable {
                for (auto& entry : entries)
                    _housekeeper.take(std::move(entry));
                _housekeeper.round(now, false, held);
            });
        } else if (_promptCommits > 0 && !_entries.empty() && !_background.isBusy()) {
            --_promptCommits;
            catalogue();
        }
        return true;
    }

    /// Takes it back from the background, with every commit in it.
    Catalogue& catalogue() {
        _background.wait();
        for (auto& entry : _entries)
            _housekeeper.take(std::move(entry));
        _entries.clear();
        _weight = 0;
        return _catalogue;
    }

    void replay(JournalEntry entry) {
        _housekeeper.take(std::move(entry));
        try {
            if (_housekeeper.isOverdue())
                _housekeeper.catchUp();
        } catch (const StoreFull&) {
            _housekeeper.makeRoom();
        }
    }

    void write(const Batch& batch, bool endSegment = false) {
        auto [changes, bodies] = encode(batch);
        try {
            const auto& entry =
                _entries.emplace_back(_journal.append(std::move(changes), bodies, endSegment));
            _weight += entry.endsSegment ? weightPerRound : sizeof entry + entry.changes.capacity();
        } catch (const StoreFull&) {
            // SQLite's log has its space already, and uses it again and again.
            catalogue();
            _housekeeper.commitDirectly(encode(batch, std::string::npos).changes);
        }
    }

    /// Returns whether it has, so that the segment can go.
    bool endSparseSegment() try {
        const Place end = _journal.end();
        if (end.offset < worthEnding || _catalogue.segments.usedBytes(end.segment) * 8 >= end.offset)
            return false;
        write({}, true);
        return _journal.end().segment != end.segment;
    } catch (const StoreFull&) {
        return false;
    }

    const std::filesystem::path _directory;
    const bool _canGlance = NoWaiting::prepare();
    DiskSpace _space;
    Catalogue _catalogue;
    SelectorIndex _index{_catalogue.database, _catalogue.messages, _catalogue.lanes()};
    Scanner _scanner{_catalogue.database, _catalogue.messages, _index};
    Housekeeper _housekeeper{_catalogue, _index, _space};
    Journal _journal{_catalogue.segments.journal(), _catalogue.segments.written(),
                     [this](JournalEntry entry) { replay(std::move(entry)); }};
    Backup _backup;

    /// Commits that the catalogue has yet to take, and about the memory that they hold.
    std::vector<JournalEntry> _entries;
    std::size_t _weight = 0;
    int _promptCommits = 0;
    /// As maintain() has seen them.
    bool _hasCommitted = false;
    Millis _lastCommit = 0;
    bool _isUntidy = true;
    Background _background{"catalogue"};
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
