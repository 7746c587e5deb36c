#include "services/store/MessageTable.h"

#include "services/store/RowFormat.h"

namespace waybill {
namespace {

using Type = RowChange::Type;

constexpr int sequenceBits = 44;
constexpr Sequence lastSequence = (Sequence{1} << sequenceBits) - 1;
static_assert(maxLanes == std::uint64_t{1} << (64 - sequenceBits));

TimerKey timerOf(const RowChange& change) {
    return {change.timer, change.lane, change.sequence};
}

/// Many rows in a statement take a third less time each.
void insert(Database& database, std::span<const RowChange*> added) {
    constexpr std::size_t many = 32;
    // OR FAIL spares SQLite the means to undo the statement alone; the whole transaction is undone.
    constexpr const char* insertOne = "INSERT OR FAIL INTO messages VALUES (?, ?, ?, ?, ?, ?)";
    static const std::string insertMany = [&] {
        std::string sql = insertOne;
        for (std::size_t row = 1; row < many; ++row)
            sql += ", (?, ?, ?, ?, ?, ?)";
        return sql;
    }();
    while (!added.empty()) {
        const std::size_t count = added.size() >= many ? many : 1;
        auto statement = database.query(count == many ? insertMany.c_str() : insertOne);
        for (const RowChange* change : added.first(count)) {
            const StoredRow& row = change->row;
            statement.add(MessageTable::keyOf(change->lane, change->sequence), row.place.segment,
                          row.place.offset, row.size, row.header, row.bytes);
        }
        statement.next();
        added = added.subspan(count);
    }
}

} // namespace

MessageTable::Key MessageTable::keyOf(LaneId lane, Sequence sequence) {
    return static_cast<Key>(std::uint64_t{lane} << sequenceBits | std::min(sequence, lastSequence));
}

LaneId MessageTable::laneIn(Key key) {
    return static_cast<LaneId>(static_cast<std::uint64_t>(key) >> sequenceBits);
}

Sequence MessageTable::sequenceIn(Key key) {
    return key & lastSequence;
}

void MessageTable::check(const Row& row) {
    if (row.message->sequence >= lastSequence)
        throw StoreError("lane " + std::to_string(row.lane) + " has used up its sequences");
}

void MessageTable::note(const RowChange& change) {
    const auto [entry, isNew] = _pending.try_emplace(keyOf(change.lane, change.sequence), change);
    RowChange& pending = entry->second;
    if (change.type == Type::Add) {
        if (change.timer != 0)
            _timers.insert(timerOf(change));
        if (change.stamp != change.sequence)
            _stamps[keyOf(change.lane, change.stamp)] = change.sequence;
    } else if (change.type == Type::Replace) {
        pending.row.header = change.row.header;
    } else if (pending.type == Type::Add) {
        _timers.erase(timerOf(pending));
        _stamps.erase(keyOf(pending.lane, pending.stamp));
        _pending.erase(entry);
    } else if (!isNew) {
        pending = change;
    }
}

void MessageTable::write() {
    Segments::Uses uses;
    std::vector<const RowChange*> added;
    for (auto entry = _pending.cbegin(); entry != _pending.cend();) {
        const auto& [key, change] = *entry;
        if (change.type == Type::Remove) {
            entry = deleteRun(entry, uses);
            continue;
        }
        if (change.type == Type::Replace) {
            _database.run("UPDATE messages SET header = ? WHERE key = ?", change.row.header, key);
        } else {
            added.push_back(&change);
            uses[change.row.place.segment] += static_cast<std::int64_t>(change.row.size);
        }
        ++entry;
    }
    insert(_database, added);
    // A stamp may leave a lane and come back to it with a later sequence, so these go in the order of keys.
    for (const auto& entry : _pending)
        writeTimerAndStamp(entry.second);
    _segments.count(uses);
}

MessageTable::Pending::const_iterator MessageTable::deleteRun(Pending::const_iterator first,
                                                              Segments::Uses& uses) {
    auto end = first;
    for (auto rows = _database.query("SELECT key, segment, size FROM messages WHERE key >= ?", first->first);
         end != _pending.end() && end->second.type == Type::Remove && rows.next() &&
         rows.number(0) == end->first;
         ++end)
        uses[rows.count(1)] -= rows.number(2);
    if (end == first)
        return ++end;
    _database.run("DELETE FROM messages WHERE key BETWEEN ? AND ?", first->first, std::prev(end)->first);
    return end;
}

void MessageTable::writeTimerAndStamp(const RowChange& change) {
    if (change.type == Type::Replace)
        return;
    const bool adds = change.type == Type::Add;
    if (change.timer != 0)
        _database.run(adds ? "INSERT INTO timers VALUES (?, ?, ?)"
                           : "DELETE FROM timers WHERE at = ? AND lane = ? AND sequence = ?",
                      change.timer, change.lane, change.sequence);
    if (change.stamp != change.sequence)
        _database.run(adds ? "REPLACE INTO stamps VALUES (?, ?)"
                           : "DELETE FROM stamps WHERE key = ? AND sequence = ?",
                      keyOf(change.lane, change.stamp), change.sequence);
}

void MessageTable::forget() {
    _pending.clear();
    _timers.clear();
    _stamps.clear();
}

std::uint64_t MessageTable::moveBodyIntoRow(LaneId lane, Sequence sequence, std::uint64_t segment) {
    const Key key = keyOf(lane, sequence);
    std::uint64_t size = 0;
    std::string bytes;
    if (auto row =
            _database.query("SELECT offset, size FROM messages WHERE key = ? AND segment = ?", key, segment);
        row.next())
        bytes = _segments.read({segment, row.count(0)}, size = row.count(1));
    // A segment that is cut short stays, in case somebody has a whole copy of it.
    if (size == 0 || bytes.size() != size)
        return 0;
    _database.run("UPDATE messages SET segment = 0, offset = 0, size = 0, body = ? WHERE key = ?", bytes,
                  key);
    return size;
}

template <typename Action>
bool MessageTable::forRows(LaneId lane, Sequence after, Sequence through, const Action& action) {
    const Key from = keyOf(lane, after);
    const Key to = keyOf(lane, through);
    auto change = _pending.upper_bound(from);
    auto rows = _database.query(
        "SELECT key, segment, offset, size, header FROM messages WHERE key > ? AND key <= ? ORDER BY key",
        from, to);
    while (rows.next()) {
        const Key key = rows.number(0);
        StoredRow row{rows.blob(4), {rows.count(1), rows.count(2)}, rows.count(3)};
        while (change != _pending.end() && change->first < key)
            ++change;
        if (change != _pending.end() && change->first == key) {
            if (change->second.type == Type::Remove)
                continue;
            row.header = change->second.row.header;
        }
        if (!action(key, row, true))
            return false;
    }
    // Sequences rise, so these come after all that the table has of the lane.
    for (; change != _pending.end() && change->first <= to; ++change)
        if (change->second.type == Type::Add && !action(change->first, change->second.row, false))
            return false;
    return true;
}

bool MessageTable::visit(LaneId lane, Sequence after, Sequence through, const Visitor& visitor) {
    Message header;
    return forRows(lane, after, through, [&](Key key, const StoredRow& row, bool isInTable) {
        const BodyReference body = readHeader(row.header, lane, sequenceIn(key), header);
        const auto load = [&]() -> MessagePtr {
            auto message = std::make_shared<Message>(header);
            if (body.file != 0) {
                message->body = Body(_files.handle(body.file), body.size, body.checksum);
            } else if (row.place.segment != 0) {
                message->body = bodyFrom(_segments.read(row.place, row.size), body);
            } else if (isInTable) {
                // A column in the query of the rows would be read for each of them, wanted or not.
                auto stored = _database.query("SELECT body FROM messages WHERE key = ?", key);
                message->body = bodyFrom(std::string(stored.next() ? stored.blob(0) : ""), body);
            } else {
                message->body = bodyFrom(std::string(row.bytes), body);
            }
            return message;
        };
        return visitor(header, std::cref(load));
    });
}

MessagePtr MessageTable::at(LaneId lane, Sequence sequence) {
    MessagePtr found;
    visit(lane, sequence - 1, sequence, [&](const Message&, const auto& load) {
        found = load();
        return false;
    });
    return found;
}

MessagePtr MessageTable::withStamp(LaneId lane, Sequence stamp) {
    if (auto message = at(lane, stamp); message && message->stamp == stamp)
        return message;
    if (const auto pending = _stamps.find(keyOf(lane, stamp)); pending != _stamps.end())
        return at(lane, pending->second);
    const auto moved = _database.number("SELECT sequence FROM stamps WHERE key = ?", keyOf(lane, stamp));
    return moved == 0 ? nullptr : at(lane, static_cast<Sequence>(moved));
}

std::uint64_t MessageTable::count(LaneId lane, Sequence after, Sequence through, std::uint64_t limit) {
    std::uint64_t rows = 0;
    forRows(lane, after, through, [&](Key, const StoredRow&, bool) { return ++rows < limit; });
    return rows;
}

TimerPage MessageTable::timers(const TimerKey& after, Millis now) {
    constexpr std::size_t maxRows = 512;
    constexpr std::size_t maxBytes = 2 * 1024 * 1024;
    constexpr TimerKey none{never};

    auto table =
        _database.query("SELECT at, lane, sequence FROM timers WHERE (at, lane, sequence) > (?, ?, ?) "
                        "ORDER BY at, lane, sequence",
                        after.at, after.lane, after.sequence);
    const auto nextInTable = [&] {
        return table.next() ? TimerKey{table.number(0), static_cast<LaneId>(table.number(1)), table.count(2)}
                            : none;
    };
    TimerKey stored = nextInTable();
    auto pending = _timers.upper_bound(after);

    TimerPage page;
    for (std::size_t bytes = 0;;) {
        const bool isPending = pending != _timers.end() && *pending < stored;
        const TimerKey key = isPending ? *pending++ : stored;
        if (key == none || key.at > now || page.rows.size() == maxRows || bytes > maxBytes) {
            page.next = key;
            return page;
        }
        if (!isPending)
            stored = nextInTable();
        // The removal of its row may be pending.
        if (auto message = at(key.lane, key.sequence)) {
            bytes += message->footprint();
            page.rows.push_back({key.lane, std::move(message), key.at});
        }
    }
}

} // namespace waybill
