#include "services/store/Housekeeper.h"

#include <utility>

namespace waybill {
namespace {

constexpr std::uint64_t checkpointBytes = 2 * 1024 * 1024;
/// Free pages that an idle store keeps, and those that a busy one keeps at least.
constexpr std::int64_t sparePages = 64;
constexpr std::int64_t sparePagesWhenBusy = 4096;
/// A busy store does a slice of tidying and of indexing for so many changed rows, or bytes of the journal.
constexpr std::size_t changesPerSlice = 256;
constexpr std::uint64_t bytesPerSlice = 512 * 1024;
/// The index has an entry for each byte of a name, so it also does a slice for so many bytes of new headers.
constexpr std::size_t headerBytesPerSlice = 24 * 1024;
/// Fewer slices are not worth a round.
constexpr std::size_t slicesPerRound = 4;
/// Until the index has caught up, each reader goes through the rows by itself, which costs more.
constexpr std::size_t slicesForReaders = 6;

} // namespace

void Housekeeper::take(JournalEntry entry) {
    _bytes += entry.end - entry.bodies.offset + entry.changes.size();
    count(_catalogue.take(std::move(entry)));
}

void Housekeeper::commitDirectly(std::string changes) {
    count(_catalogue.commitDirectly(std::move(changes)));
}

void Housekeeper::count(const Changes& changes) {
    _index.committed(changes.rows);
    for (const RowChange& change : changes.rows)
        if (change.type == RowChange::Type::Add)
            _headerBytes += change.row.header.size();
    _changes += 1 + changes.rows.size() + changes.records.size();
}

std::size_t Housekeeper::slicesDue() const {
    return std::max(_changes / changesPerSlice, _bytes / bytesPerSlice);
}

bool Housekeeper::isDue() const {
    return _catalogue.load() >= 100 || slicesDue() >= slicesPerRound || _index.isAwaited() ||
           _space.lacksBallast();
}

bool Housekeeper::isOverdue() const {
    return _catalogue.load() >= 400;
}

void Housekeeper::catchUp() {
    if (_catalogue.load() >= 100)
        _catalogue.flush();
    if (_database.logBytes() >= checkpointBytes)
        _database.checkpoint();
}

bool Housekeeper::round(Millis now, bool idle, std::uint64_t lastHeldSegment) try {
    const std::size_t slices = std::max<std::size_t>(slicesDue(), 1);
    const std::size_t indexSlices = std::max(
        {(slices + 1) / 2, _headerBytes / headerBytesPerSlice, _index.isAwaited() ? slicesForReaders : 0});
    _changes = _bytes = _headerBytes = 0;
    if (idle)
        _catalogue.flush();
    catchUp();
    _catalogue.files.releaseUnused();
    _space.restoreBallast();

    bool untidy = true;
    for (std::size_t slice = 0; untidy && slice < slices; ++slice)
        untidy = tidy(now, idle, lastHeldSegment);
    bool unindexed = true;
    for (std::size_t slice = 0; unindexed && slice < indexSlices; ++slice)
        unindexed = _index.maintain(now, idle);
    return untidy || unindexed;
} catch (const StoreFull&) {
    makeRoom();
    return false;
}

bool Housekeeper::tidy(Millis now, bool idle, std::uint64_t lastHeldSegment) {
    _catalogue.files.forgetDeleted();
    _catalogue.segments.deleteUnused(lastHeldSegment);
    const bool prunes = _catalogue.pruneRecords(now) || _catalogue.history.trim();
    const bool eager = idle || _space.room() == 0;
    const bool compacts = compact(eager);
    return shrink(eager && !compacts) || compacts || prunes;
}

bool Housekeeper::compact(bool eager) {
    // A segment goes only after its bodies have been written a second time.
    if (!_compactor.hasWork(eager) || _space.available() < Journal::segmentBytes)
        return false;
    _catalogue.flush();
    _compactor.work();
    return true;
}

// Shrinking moves what is left, so a busy store waits until that is little, or the space is needed.
bool Housekeeper::shrink(bool eager) {
    const auto free = _database.number("PRAGMA freelist_count");
    if (free <= (eager ? sparePages : sparePagesWhenBusy) ||
        (!eager && free <= _database.number("PRAGMA page_count") / 16 * 15)) {
        // The file gets shorter at the checkpoint.
        if (eager && std::exchange(_shrunk, false))
            _database.checkpoint();
        return false;
    }
    _database.transact([&] { _database.run("PRAGMA incremental_vacuum(64)"); });
    return _shrunk = true;
}

// After a checkpoint the log is written from its start again, and needs no new space.
void Housekeeper::makeRoom() {
    _catalogue.files.releaseUnused();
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

} // namespace waybill
