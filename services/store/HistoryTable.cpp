#include "services/store/HistoryTable.h"

#include <algorithm>

namespace waybill {
namespace {

/// Old pieces go in slices of about this size, so that most commits need not touch the table's other end.
constexpr std::uint64_t slice = 256 * 1024;
constexpr std::uint64_t bytesPerRow = 32 * 1024;
constexpr std::size_t piecesPerRead = 4096;
constexpr std::size_t bytesPerRead = 1024 * 1024;

} // namespace

void HistoryTable::measure() {
    _start = _database.number("SELECT place - length(piece) FROM history ORDER BY place LIMIT 1");
    _end = _database.number("SELECT max(place) FROM history");
}

void HistoryTable::note(std::string_view piece) {
    if (piece.empty())
        return;
    if (_pending.empty() || _pending.back().size() >= std::min(bytesPerRow, _limit / 16))
        _pending.emplace_back();
    _pending.back() += piece;
}

void HistoryTable::write() {
    if (!_pending.empty())
        measure();
    for (const auto& piece : _pending)
        append(piece);
}

void HistoryTable::append(std::string_view piece) {
    _end += piece.size();
    if (excess() != 0)
        dropOldest(piece.size() + std::min(slice, _limit / 16));
    _database.run("INSERT INTO history VALUES (?, ?)", _end, piece);
}

HistoryPlace HistoryTable::read(HistoryPlace from, const std::function<void(std::string_view)>& visit) {
    if (from == endOfHistory)
        std::for_each(_pending.rbegin(), _pending.rend(), visit);
    std::size_t bytes = 0;
    std::size_t pieces = 0;
    for (auto rows =
             _database.query("SELECT place, piece FROM history WHERE place <= ? ORDER BY place DESC", from);
         rows.next(); ++pieces) {
        if (pieces == piecesPerRead || bytes >= bytesPerRead)
            return rows.count(0);
        bytes += rows.blob(1).size();
        visit(rows.blob(1));
    }
    return 0;
}

bool HistoryTable::trim() {
    measure();
    if (excess() == 0)
        return false;
    // A row goes whole, so the limit may lie within the oldest.
    const auto oldest =
        static_cast<HistoryPlace>(_database.number("SELECT min(place) FROM history")) - _start;
    _database.transact([&] { dropOldest(std::max(oldest, std::min(excess(), 4 * slice))); });
    return excess() != 0;
}

std::uint64_t HistoryTable::excess() const {
    return _end - _start - std::min<std::uint64_t>(_end - _start, _limit);
}

void HistoryTable::dropOldest(std::uint64_t bytes) {
    _start = std::min(_start + bytes, _end);
    _database.run("DELETE FROM history WHERE place <= ?", _start);
}

} // namespace waybill
