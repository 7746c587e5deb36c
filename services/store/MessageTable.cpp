#include "services/store/MessageTable.h"

#include "services/store/RowFormat.h"

namespace waybill {
namespace {

constexpr int sequenceBits = 44;
constexpr Sequence lastSequence = (Sequence{1} << sequenceBits) - 1;
static_assert(maxLanes == std::uint64_t{1} << (64 - sequenceBits));

std::int64_t keyOf(LaneId lane, Sequence sequence) {
    return static_cast<std::int64_t>(std::uint64_t{lane} << sequenceBits | std::min(sequence, lastSequence));
}

} // namespace

const std::string& MessageTable::encode(const Message& message) {
    _header.clear();
    appendHeader(_header, message);
    return _header;
}

void MessageTable::insert(const Row& row) {
    const Message& message = *row.message;
    if (message.sequence >= lastSequence)
        throw StoreError("lane " + std::to_string(row.lane) + " has used up its sequences");
    _database.run("INSERT INTO messages VALUES (?, ?, ?)", keyOf(row.lane, message.sequence), encode(message),
                  storedBytesOf(message.body));
    if (row.timer != 0)
        _database.run("INSERT INTO timers VALUES (?, ?, ?)", row.timer, row.lane, message.sequence);
    if (message.stamp != message.sequence)
        _database.run("INSERT INTO stamps VALUES (?, ?)", keyOf(row.lane, message.stamp), message.sequence);
}

void MessageTable::replace(const Row& row) {
    _database.run("UPDATE messages SET header = ? WHERE key = ?", encode(*row.message),
                  keyOf(row.lane, row.message->sequence));
}

void MessageTable::remove(const Row& row, bool drained) {
    const Message& message = *row.message;
    if (!drained)
        _database.run("DELETE FROM messages WHERE key = ?", keyOf(row.lane, message.sequence));
    if (row.timer != 0)
        _database.run("DELETE FROM timers WHERE at = ? AND lane = ? AND sequence = ?", row.timer, row.lane,
                      message.sequence);
    if (message.stamp != message.sequence)
        _database.run("DELETE FROM stamps WHERE key = ?", keyOf(row.lane, message.stamp));
}

std::size_t MessageTable::erase(LaneId lane, Sequence through, std::size_t limit) {
    _database.run("DELETE FROM messages WHERE key IN (SELECT key FROM messages WHERE key > ? AND key <= ? "
                  "ORDER BY key LIMIT ?)",
                  keyOf(lane, 0), keyOf(lane, through), limit);
    return _database.changes();
}

bool MessageTable::visit(LaneId lane, Sequence after, Sequence through, const Visitor& visitor) {
    auto rows = _database.query("SELECT key, header FROM messages WHERE key > ? AND key <= ? ORDER BY key",
                                keyOf(lane, std::max(after, _drained.endOf(lane))), keyOf(lane, through));
    Message header;
    BodyReference body{};
    const std::function load = [&]() -> MessagePtr {
        auto message = std::make_shared<Message>(header);
        if (body.file != 0) {
            message->body = Body(_files.handle(body.file), body.size, body.checksum);
            return message;
        }
        // A column in the query above would be read for every row, wanted or not.
        auto stored = _database.query("SELECT body FROM messages WHERE key = ?", rows.number(0));
        message->body = bodyFrom(std::string(stored.next() ? stored.blob(0) : std::string_view()), body);
        return message;
    };
    while (rows.next()) {
        body = readHeader(rows.blob(1), lane, rows.count(0) & lastSequence, header);
        if (!visitor(header, load))
            return false;
    }
    return true;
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
    const auto moved = _database.number("SELECT sequence FROM stamps WHERE key = ?", keyOf(lane, stamp));
    return moved == 0 ? nullptr : at(lane, static_cast<Sequence>(moved));
}

std::uint64_t MessageTable::count(LaneId lane, Sequence after, Sequence through, std::uint64_t limit) {
    return _database.number(
        "SELECT count(*) FROM (SELECT 1 FROM messages WHERE key > ? AND key <= ? LIMIT ?)",
        keyOf(lane, std::max(after, _drained.endOf(lane))), keyOf(lane, through), limit);
}

TimerPage MessageTable::timers(const TimerKey& after, Millis now) {
    constexpr std::size_t maxRows = 512;
    constexpr std::size_t maxBytes = 2 * 1024 * 1024;

    TimerPage page;
    std::size_t bytes = 0;
    auto timers = _database.query("SELECT at, lane, sequence FROM timers WHERE (at, lane, sequence) > (?, ?, "
                                  "?) ORDER BY at, lane, sequence",
                                  after.at, after.lane, after.sequence);
    while (timers.next()) {
        const TimerKey key{timers.number(0), static_cast<LaneId>(timers.number(1)), timers.count(2)};
        if (key.at > now || page.rows.size() == maxRows || bytes > maxBytes) {
            page.next = key;
            break;
        }
        auto message = at(key.lane, key.sequence);
        if (!message)
            throw StoreError("the store is damaged: a timer has no message");
        bytes += message->footprint();
        page.rows.push_back({key.lane, std::move(message), key.at});
    }
    return page;
}

} // namespace waybill
