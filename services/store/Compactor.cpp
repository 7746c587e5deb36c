#include "services/store/Compactor.h"

namespace waybill {
namespace {

/// So many segments may stay although less than half of each is used.
constexpr std::size_t sparseSegments = 4;
constexpr std::size_t rowsPerSlice = 512;
constexpr std::size_t entriesPerSlice = 512;
constexpr std::uint64_t bytesPerSlice = 256 * 1024;

} // namespace

bool Compactor::hasWork(bool idle) {
    if (_next.segment != 0)
        return true;
    auto sparse = _database.query(
        "SELECT id, percent <= 12 FROM segments WHERE percent BETWEEN 1 AND 50 AND id < ? ORDER BY percent",
        _segments.written().segment);
    if (!sparse.next())
        return false;
    const auto emptiest = sparse.count(0);
    if (!idle || sparse.number(1) == 0)
        for (std::size_t count = 0; count < sparseSegments; ++count)
            if (!sparse.next())
                return false;
    _next = {emptiest, 0};
    return true;
}

void Compactor::work() {
    const auto segment = _next.segment;
    if (_segments.usedBytes(segment) == 0 || (_rows.empty() && !findRows())) {
        // If damage has hidden some of its rows, it stays until they go, and no longer counts as sparse.
        _database.transact(
            [&] { _database.run("UPDATE segments SET size = used WHERE id = ? AND used > 0", segment); });
        _next = {};
        _rows.clear();
        return;
    }

    auto left = _rows.size();
    _database.transact([&] {
        std::uint64_t moved = 0;
        for (std::size_t count = 0; left > 0 && count < rowsPerSlice && moved < bytesPerSlice; ++count) {
            const auto [lane, sequence] = _rows[--left];
            moved += _messages.moveBodyIntoRow(lane, sequence, segment);
        }
        _segments.count({{segment, -static_cast<std::int64_t>(moved)}});
    });
    _rows.resize(left);
}

bool Compactor::findRows() try {
    const SegmentReader reader(_segments.journal(), _next.segment);
    for (std::size_t count = 0; count < entriesPerSlice && _rows.size() < rowsPerSlice; ++count) {
        const auto entry = reader.entryAt(_next.offset);
        if (!entry)
            return count != 0;
        for (const auto& change : changesOf(*entry).rows)
            if (change.row.place.segment != 0)
                _rows.emplace_back(change.lane, change.sequence);
        _next.offset = entry->end;
    }
    return true;
} catch (const BytesMissing&) {
    return !_rows.empty();
} catch (const OutOfDescriptors&) {
    return true;
}

} // namespace waybill
