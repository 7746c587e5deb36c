#include "services/store/Segments.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <utility>

namespace waybill {
namespace {

/// Bodies that are read in the order in which they lie are read so many bytes at a time.
constexpr std::uint64_t bytesAhead = 64 * 1024;

/// Opening a segment takes longer than reading a body from it. This stays within half of the descriptors that
/// listeners leave free.
std::size_t mostOpenSegments() {
    static const auto most = std::clamp<std::size_t>(sysconf(_SC_OPEN_MAX) / 64, 8, 256);
    return most;
}

} // namespace

Segments::Segments(const std::filesystem::path& directory, Database& database)
    : _database(database), _journal{directory / "journal"}, _janitor(_journal.folder) {
    if (database.number("SELECT count(*) FROM journal") == 0) {
        Journal::create(_journal);
        std::random_device device;
        // A salt in this range gives no entry a mark of zero, as the bytes after the last one have.
        const auto salt = std::uniform_int_distribution<std::int64_t>(1)(device);
        database.transactDurably([&] { database.run("INSERT INTO journal VALUES (?, 1, 0)", salt); });
    }
    auto row = database.query("SELECT salt, segment, offset FROM journal");
    row.next();
    _journal.salt = row.count(0);
    _noted = _written = {row.count(1), row.count(2)};
}

void Segments::note(const JournalEntry& entry) {
    _noted = entry.next();
    _notedSizes[entry.bodies.segment] = entry.end;
}

void Segments::write() {
    for (const auto& [segment, size] : _notedSizes)
        _database.run("INSERT INTO segments VALUES (?1, ?2, 0) ON CONFLICT DO UPDATE SET size = ?2", segment,
                      size);
    _database.run("UPDATE journal SET segment = ?, offset = ?", _noted.segment, _noted.offset);
}

void Segments::committed() {
    _written = _noted;
    _notedSizes.clear();
}

void Segments::count(const Uses& uses) {
    for (const auto& [segment, bytes] : uses)
        if (segment != 0)
            _database.run("UPDATE segments SET used = used + ? WHERE id = ?", bytes, segment);
}

std::uint64_t Segments::usedBytes(std::uint64_t segment) {
    return _database.number("SELECT used FROM segments WHERE id = ?", segment);
}

std::string Segments::read(Place place, std::uint64_t size) {
    const auto follows = [&](Place start, std::uint64_t within) {
        return place.segment == start.segment && place.offset >= start.offset &&
               place.offset + size <= start.offset + within;
    };
    // A removal reads the body that a get has just read, which says nothing of the next one.
    if (const Place last = std::exchange(_lastRead, place); last != place)
        _readsInOrder = follows(last, bytesAhead / 4) ? _readsInOrder + 1 : 0;
    if (_readsInOrder >= 2 && !follows(_aheadAt, _ahead.size()))
        readAhead(place);
    if (follows(_aheadAt, _ahead.size()))
        return _ahead.substr(place.offset - _aheadAt.offset, size);
    return open(place.segment).readUpTo(place.offset, std::min(size, Journal::segmentBytes));
}

void Segments::readAhead(Place place) {
    const File& file = open(place.segment);
    // What lies past the noted place may still be written.
    const auto end = place.segment == _noted.segment ? _noted.offset : file.size();
    _ahead = file.readUpTo(place.offset, std::min(bytesAhead, end - std::min(end, place.offset)));
    _aheadAt = place;
}

const File& Segments::open(std::uint64_t segment) {
    for (const auto& [number, file] : _open)
        if (number == segment)
            return *file;
    if (_open.size() == mostOpenSegments())
        _open.pop_front();
    for (;;) {
        try {
            return *_open.emplace_back(segment, std::make_unique<File>(_journal.pathOf(segment), O_RDONLY))
                        .second;
        } catch (const OutOfDescriptors&) {
            if (_open.empty())
                throw;
            _open.pop_front();
        }
    }
}

void Segments::deleteUnused(std::uint64_t after) {
    if (const auto deleted = _janitor.takeDeleted(); !deleted.empty()) {
        _database.transact([&] {
            for (const auto segment : deleted)
                _database.run("DELETE FROM segments WHERE id = ?", segment);
        });
        for (const auto segment : deleted)
            _discarded.erase(segment);
    }

    std::vector<std::uint64_t> unused;
    for (auto rows = _database.query("SELECT id FROM segments WHERE percent = 0 AND id > ? AND id < ?", after,
                                     _written.segment);
         rows.next();)
        if (!_discarded.contains(rows.count(0)))
            unused.push_back(rows.count(0));
    if (unused.empty())
        return;
    // Until the main file is synced, a recovery may still replay these, or read bodies from them.
    _database.checkpoint();
    for (const auto segment : unused) {
        std::erase_if(_open, [&](const auto& file) { return file.first == segment; });
        _discarded.insert(segment);
        _janitor.discard(_journal.pathOf(segment), segment);
    }
}

} // namespace waybill
