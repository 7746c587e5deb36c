#include "services/store/postgres/Gathering.h"

#include "services/queue/Limits.h"
#include "services/queue/Topology.h"

namespace waybill::postgres {
namespace {

/// What the rest of the row and its lane tell of a message. Unset if the key is damaged too.
std::optional<BodyReference> readStandIn(Connection& connection, std::uint64_t key, Message& message) {
    const Rows row = connection.query("SELECT header, body, timer, slot, link = '' AND queue = $3 "
                                      "FROM messages, lanes WHERE key = $1 AND id = $2",
                                      {key, std::uint64_t{laneIn(key)}, deadLetterQueue});
    if (row.empty())
        return std::nullopt;
    const Sequence sequence = sequenceIn(key);
    const auto slot = static_cast<int>(row.number(0, 3));
    message.id = MessageId::of(0, laneIn(key), sequence);
    message.name = "damaged-header-" + std::to_string(sequence);
    message.priority = slot == delayedSlot ? defaultPriority : slot;
    message.putTime = static_cast<Millis>(sequence);
    message.properties = {{"damagedHeader", std::string(row.bytes(0, 0).substr(0, limits::field))}};
    message.sequence = message.stamp = sequence;
    (slot == delayedSlot ? message.dueAt : message.expiresAt) = row.number(0, 2);
    if (row.flag(0, 4))
        message.deadLetter = std::make_shared<DeadLetter>(
            DeadLetter{"its header was damaged in the store", {{}, deadLetterQueue}, message.putTime});
    return BodyReference{row.bytes(0, 1).size(), ~checksumOf(row.bytes(0, 1))};
}

} // namespace

BodyReference readRow(Connection& connection, const Rows& rows, std::size_t row, Message& message) {
    const std::uint64_t key = rows.count(row, 0);
    try {
        return readHeader(rows.bytes(row, 1), laneIn(key), sequenceIn(key), message);
    } catch (const StoreDamaged&) {
        if (const auto body = readStandIn(connection, key, message))
            return *body;
        throw;
    }
}

void Gathering::addIfItMatches(const Rows& rows, std::size_t row, const Selector& selector) {
    Message header;
    const BodyReference body = readRow(_connection, rows, row, header);
    if (!selector.matches(header))
        return;
    const auto message = std::make_shared<Message>(std::move(header));
    if (body.file != 0) {
        message->body = Body(_bodies.handle(static_cast<std::int64_t>(body.file)), body.size, body.checksum);
    } else if (!rows.isNull(row, 2)) {
        message->body = bodyFrom(std::string(rows.bytes(row, 2)), body);
    } else {
        _lacking[rows.number(row, 0)] = {message.get(), body};
        _bytes += body.size;
    }
    _bytes += message->footprint();
    _messages.push_back(message);
}

Sequence Gathering::fill(const Rows& rows, const Scan& scan, Sequence through) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
        addIfItMatches(rows, row, scan.selector);
        if (_messages.size() >= scan.maxMessages || _bytes > scan.maxBytes)
            return sequenceIn(rows.count(row, 0));
    }
    return through;
}

std::vector<MessagePtr> Gathering::finish() {
    if (_lacking.empty())
        return std::move(_messages);
    auto keys = Array::ofNumbers();
    for (const auto& entry : _lacking)
        keys.add(entry.first);
    const Rows rows = _connection.query("SELECT key, body FROM messages WHERE key = ANY ($1)", {keys});
    if (rows.size() != _lacking.size())
        throw StoreAway("messages have gone while they were being read");
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const auto& [message, body] = _lacking.at(rows.number(row, 0));
        message->body = bodyFrom(std::string(rows.bytes(row, 1)), body);
    }
    return std::move(_messages);
}

} // namespace waybill::postgres
