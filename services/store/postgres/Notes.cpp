#include "services/store/postgres/Notes.h"

#include <Poco/SHA2Engine.h>

#include <algorithm>
#include <map>

namespace waybill::postgres {
namespace {

/// An index takes entries of up to 2,700 bytes.
constexpr std::size_t longestName = 512;
constexpr std::size_t recordsPerRead = 10'000;
constexpr std::size_t recordsPerPruning = 512;
constexpr Millis pruningInterval = 10 * second;
constexpr std::uint64_t historySlice = 256 * 1024;

/// A letter for the kind, and the name; of a long one, its start and its digest.
std::string keyOf(const RecordKey& key) {
    std::string bytes = static_cast<char>(key.kind) + key.name.substr(0, longestName);
    if (key.name.size() > longestName) {
        Poco::SHA2Engine engine;
        engine.update(key.name);
        const auto& digest = engine.digest();
        bytes.append(digest.begin(), digest.end());
    }
    return bytes;
}

Millis keepUntilIn(const Rows& rows, std::size_t row, int column) {
    return rows.isNull(row, column) ? never : rows.number(row, column);
}

} // namespace

void Records::write(const std::vector<Record>& records) {
    std::map<std::string, const Record*> latest;
    for (const Record& record : records)
        latest[keyOf(record.key)] = &record;

    auto gone = Array::ofBytes();
    auto keys = Array::ofBytes();
    auto longNames = Array::ofBytes();
    auto values = Array::ofBytes();
    auto ends = Array::ofNumbers();
    for (const auto& [key, record] : latest) {
        if (record->value.empty()) {
            gone.add(key);
            continue;
        }
        keys.add(key);
        record->key.name.size() > longestName ? longNames.add(record->key.name) : longNames.addNull();
        values.add(record->value);
        record->keepUntil == never ? ends.addNull() : ends.add(record->keepUntil);
        _earliest = std::min(_earliest, record->keepUntil);
    }
    if (!gone.empty())
        _connection.add("DELETE FROM records WHERE key = ANY ($1)", {gone});
    if (!keys.empty())
        _connection.add(
            "INSERT INTO records SELECT unnest($1), unnest($2), unnest($3), unnest($4) ON CONFLICT "
            "(key) DO UPDATE SET value = excluded.value, keep_until = excluded.keep_until",
            {keys, longNames, values, ends});
}

std::vector<std::string> Records::valuesOf(const std::vector<RecordKey>& keys, Millis now) {
    if (keys.empty())
        return {};
    auto wanted = Array::ofBytes();
    for (const RecordKey& key : keys)
        wanted.add(keyOf(key));
    const Rows rows =
        _connection.query("SELECT key, value, keep_until FROM records WHERE key = ANY ($1)", {wanted});
    std::map<std::string_view, std::string_view> found;
    for (std::size_t row = 0; row < rows.size(); ++row)
        if (keepUntilIn(rows, row, 2) > now)
            found[rows.bytes(row, 0)] = rows.bytes(row, 1);

    std::vector<std::string> values;
    values.reserve(keys.size());
    for (const RecordKey& key : keys) {
        const auto entry = found.find(keyOf(key));
        values.emplace_back(entry == found.end() ? "" : entry->second);
    }
    return values;
}

std::vector<Record> Records::all(RecordKind kind) {
    const std::string end(1, static_cast<char>(static_cast<int>(kind) + 1));
    std::vector<Record> found;
    for (std::string from = keyOf({kind});;) {
        const Rows rows = _connection.query("SELECT key, long_name, value, keep_until FROM records "
                                            "WHERE key >= $1 AND key < $2 ORDER BY key LIMIT $3",
                                            {from, end, recordsPerRead});
        for (std::size_t row = 0; row < rows.size(); ++row) {
            const auto name = rows.isNull(row, 1) ? rows.bytes(row, 0).substr(1) : rows.bytes(row, 1);
            found.push_back(
                {{kind, std::string(name)}, std::string(rows.bytes(row, 2)), keepUntilIn(rows, row, 3)});
        }
        if (rows.size() < recordsPerRead)
            return found;
        from = std::string(rows.bytes(rows.size() - 1, 0)) + '\0';
    }
}

bool Records::prune(Millis now) {
    if (now < _nextLook)
        return false;
    const Rows old = _connection.query("SELECT key, keep_until FROM records WHERE keep_until >= $1 AND "
                                       "keep_until <= $2 ORDER BY keep_until LIMIT $3",
                                       {_earliest, now, recordsPerPruning});
    if (!old.empty()) {
        auto keys = Array::ofBytes();
        for (std::size_t row = 0; row < old.size(); ++row)
            keys.add(old.bytes(row, 0));
        _term.beginLazyCommit(_connection);
        _connection.add("DELETE FROM records WHERE key = ANY ($1)", {keys});
        _connection.commit();
    }
    const bool more = old.size() == recordsPerPruning;
    _earliest = more ? old.number(old.size() - 1, 1) : now;
    _nextLook = more ? 0 : now + pruningInterval;
    return more;
}

History::History(Connection& connection, const Term& term) : _connection(connection), _term(term) {
    const Rows ends =
        _connection.query("SELECT (SELECT place - octet_length(piece) FROM history ORDER BY place LIMIT 1), "
                          "(SELECT max(place) FROM history)");
    _start = ends.count(0, 0);
    _end = ends.count(0, 1);
}

void History::write(std::string_view piece) {
    if (!piece.empty())
        _connection.add("INSERT INTO history VALUES ($1, $2)", {_end + piece.size(), piece});
}

HistoryPlace History::read(HistoryPlace from, const std::function<void(std::string_view)>& visit) {
    from = std::min(from, _end);
    const HistoryPlace after = std::max(_start, from - std::min(from, historySlice));
    const Rows pieces = _connection.query(
        "SELECT piece FROM history WHERE place > $1 AND place <= $2 ORDER BY place DESC", {after, from});
    for (std::size_t row = 0; row < pieces.size(); ++row)
        visit(pieces.bytes(row, 0));
    return after == _start ? 0 : after;
}

bool History::trim(std::uint64_t limit, bool idle) {
    const auto excess = [&] { return _end - _start - std::min(_end - _start, limit); };
    if (excess() > (idle ? 0 : std::min(historySlice, limit / 16))) {
        const HistoryPlace through = _connection
                                         .query("SELECT min(place) FROM history WHERE place >= $1",
                                                {_start + std::min(excess(), 8 * historySlice)})
                                         .count(0, 0);
        _term.beginLazyCommit(_connection);
        _connection.add("DELETE FROM history WHERE place > $1 AND place <= $2", {_start, through});
        _connection.commit();
        _start = through == 0 ? _end : through;
    }
    return excess() != 0;
}

} // namespace waybill::postgres
