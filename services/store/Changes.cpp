#include "services/store/Changes.h"

#include "services/queue/Codec.h"
#include "services/store/RowFormat.h"

namespace waybill {
namespace {

using Type = RowChange::Type;

class RowWriter {
public:
    RowWriter(EncodedBatch& encoded, std::size_t longestInRow)
        : _out(encoded.changes), _bodies(encoded.bodies), _longestInRow(longestInRow) {}

    void write(Type type, const Row& row) {
        const Message& message = *row.message;
        const auto& file = message.body.file();
        _out.number(static_cast<unsigned>(type)).number(row.lane).number(message.sequence);
        _out.number(message.sequence - message.stamp).time(row.timer).number(file ? file->id() : 0);
        if (type == Type::Remove)
            return;
        _header.clear();
        appendHeader(_header, message);
        _out.text(_header);
        if (type == Type::Add)
            writeBody(storedBytesOf(message.body));
    }

private:
    void writeBody(std::string_view bytes) {
        if (bytes.size() <= _longestInRow) {
            _out.number(0).text(bytes);
            return;
        }
        if (_bodies.empty() || _bodies.back().data() != bytes.data()) {
            _bodies.push_back(bytes);
            _bodiesSize += bytes.size();
        }
        _out.number(bytes.size()).number(_bodiesSize - bytes.size());
    }

    Encoder _out;
    std::vector<std::string_view>& _bodies;
    const std::size_t _longestInRow;
    std::uint64_t _bodiesSize = 0;
    std::string _header;
};

void readRow(Decoder& in, Place bodies, RowChange& change) {
    change.type = static_cast<Type>(in.number(static_cast<unsigned>(Type::Add)));
    change.lane = static_cast<LaneId>(in.number(maxLanes - 1));
    change.sequence = in.number();
    change.stamp = change.sequence - in.number();
    change.timer = in.time();
    change.file = in.number();
    if (change.type == Type::Remove)
        return;
    change.row.header = in.text();
    if (change.type == Type::Replace)
        return;
    change.row.size = in.number();
    if (change.row.size == 0)
        change.row.bytes = in.text();
    else
        change.row.place = {bodies.segment, bodies.offset + in.number()};
}

} // namespace

EncodedBatch encode(const Batch& batch, std::size_t longestInRow) {
    constexpr std::size_t usualRow = 160;
    EncodedBatch encoded;
    encoded.changes.reserve((batch.added.size() + 1) * usualRow + batch.history.size());
    encoded.bodies.reserve(batch.added.size());
    Encoder out(encoded.changes);

    out.number(batch.removed.size() + batch.replaced.size() + batch.added.size());
    RowWriter rows(encoded, longestInRow);
    for (const auto& row : batch.removed)
        rows.write(Type::Remove, row);
    for (const auto& row : batch.replaced)
        rows.write(Type::Replace, row);
    for (const auto& row : batch.added)
        rows.write(Type::Add, row);

    out.number(batch.lanes.size());
    for (const auto& lane : batch.lanes) {
        out.number(lane.id)
            .text(lane.queue.link)
            .text(lane.queue.address.server)
            .text(lane.queue.address.queue);
        out.number(lane.slot).number(lane.usage.messages).number(lane.usage.bytes).number(lane.lastSequence);
        out.text(bytesOf(lane.handovers));
    }
    out.number(batch.records.size());
    for (const auto& [key, value, keepUntil] : batch.records)
        out.number(static_cast<unsigned>(key.kind)).text(key.name).text(value).time(keepUntil);
    out.text(batch.history);
    return encoded;
}

Changes changesOf(const JournalEntry& entry) {
    Decoder in(entry.changes);
    const auto count = [&] { return in.number(entry.changes.size()); };
    const auto text = [&] { return std::string(in.text()); };

    Changes changes;
    changes.rows.resize(count());
    for (auto& row : changes.rows)
        readRow(in, entry.bodies, row);
    changes.lanes.resize(count());
    for (auto& lane : changes.lanes) {
        lane = {static_cast<LaneId>(in.number()),
                {text(), {text(), text()}},
                static_cast<int>(in.number()),
                {in.number(), in.number()},
                in.number(),
                handoversFrom(in.text())};
    }
    changes.records.resize(count());
    for (auto& record : changes.records)
        record = {{static_cast<RecordKind>(in.number()), text()}, text(), in.time()};
    changes.history = in.text();
    return changes;
}

} // namespace waybill
