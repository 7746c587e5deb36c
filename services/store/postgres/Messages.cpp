#include "services/store/postgres/Messages.h"

#include "services/store/RowFormat.h"
#include "services/store/postgres/Gathering.h"
#include "services/store/postgres/Labels.h"

#include <algorithm>

namespace waybill::postgres {
namespace {

/// Far below the gigabyte that one parameter may have.
constexpr std::size_t bytesPerInsert = 8 * 1024 * 1024;
constexpr std::size_t rowsPerScan = 1024;
/// A pattern that many names fit is found sooner among the next rows than among its labels.
constexpr std::size_t firstLook = 32;
/// Bodies up to this size come with their headers, if most of the rows are wanted.
constexpr std::int64_t smallBody = 4096;
constexpr std::int64_t noBody = -1;
constexpr std::size_t rowsPerLabelling = 256;
constexpr std::size_t rememberedPatterns = 4096;

} // namespace

Messages::Messages(Connection& connection, const Term& term, Bodies& bodies)
    : _connection(connection), _term(term), _bodies(bodies) {
    const Rows rows = _connection.query(
        "SELECT id, head, labelled, CASE WHEN labelled < last_sequence THEN messages END FROM lanes");
    std::int64_t endOfLanes = keyOf(0, 0);
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const auto id = static_cast<LaneId>(rows.number(row, 0));
        endOfLanes = std::max(endOfLanes, keyOf(id, endOfLane));
        _lanes[id] = {rows.count(row, 1), rows.count(row, 2), rows.count(row, 3)};
        if (_lanes[id].unlabelled >= rowsPerScan)
            _behind.insert(id);
    }
    // The next new queue would get such a lane, and with it the messages of another.
    const Rows strays =
        _connection.query("SELECT key FROM messages WHERE key > $1 ORDER BY key LIMIT 1", {endOfLanes});
    if (!strays.empty())
        throw StoreDamaged("the store is damaged: lane " + std::to_string(laneIn(strays.count(0, 0))) +
                           " has messages, and is missing from the table of lanes");
}

std::vector<LaneState> Messages::lanes() {
    // A message whose header was lost has left its bytes in the sum, if its body was large.
    const Rows rows = _connection.query("SELECT id, link, server, queue, slot, messages, bytes * (messages "
                                        "<> 0)::int, last_sequence, handovers FROM lanes ORDER BY id");
    std::vector<LaneState> all;
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const auto text = [&](int column) { return std::string(rows.bytes(row, column)); };
        all.push_back({static_cast<LaneId>(rows.number(row, 0)),
                       {text(1), {text(2), text(3)}},
                       static_cast<int>(rows.number(row, 4)),
                       {rows.count(row, 5), rows.count(row, 6)},
                       rows.count(row, 7),
                       handoversFrom(rows.bytes(row, 8))});
    }
    return all;
}

void Messages::write(const Batch& batch) {
    auto gone = Array::ofNumbers();
    auto goneLabels = Array::ofBytes();
    for (const auto& [lane, message, timer] : batch.removed) {
        gone.add(keyOf(lane, message->sequence));
        labels::addStamp(goneLabels, lane, *message);
        if (message->sequence <= _lanes[lane].labelled)
            labels::addOthers(goneLabels, lane, *message);
    }
    if (!gone.empty())
        _connection.add("DELETE FROM messages WHERE key = ANY ($1)", {gone});
    if (!goneLabels.empty())
        _connection.add("DELETE FROM labels WHERE entry = ANY ($1)", {goneLabels});

    for (const Row& row : batch.replaced) {
        std::string header;
        appendHeader(header, *row.message);
        _connection.add("UPDATE messages SET header = $2 WHERE key = $1",
                        {keyOf(row.lane, row.message->sequence), header});
    }
    insert(batch.added);
    writeLanes(batch);
}

void Messages::insert(std::span<const Row> rows) {
    std::string header;
    while (!rows.empty()) {
        auto keys = Array::ofNumbers();
        auto timers = Array::ofNumbers();
        auto headers = Array::ofBytes();
        auto bodies = Array::ofBytes();
        auto stamps = Array::ofBytes();
        for (; !rows.empty() && headers.bytes() + bodies.bytes() < bytesPerInsert; rows = rows.subspan(1)) {
            const auto& [lane, message, timer] = rows.front();
            if (message->sequence >= lastSequence)
                throw StoreDamaged("lane " + std::to_string(lane) + " has used up its sequences");
            keys.add(keyOf(lane, message->sequence));
            timer == 0 ? timers.addNull() : timers.add(timer);
            header.clear();
            appendHeader(header, *message);
            headers.add(header);
            bodies.add(storedBytesOf(message->body));
            labels::addStamp(stamps, lane, *message);
        }
        _connection.add("INSERT INTO messages SELECT unnest($1), unnest($2), unnest($3), unnest($4)",
                        {keys, timers, headers, bodies});
        if (!stamps.empty())
            _connection.add("INSERT INTO labels SELECT unnest($1)", {stamps});
    }
}

std::map<LaneId, Sequence> Messages::headsAfter(const Batch& batch) {
    std::map<LaneId, Sequence> heads;
    for (const LaneState& lane : batch.lanes)
        heads[lane.id] = lane.usage.messages == 0 ? endOfLane : _lanes[lane.id].head;
    for (const Row& row : batch.added) {
        Sequence& head = heads.at(row.lane);
        head = std::min(head, row.message->sequence - 1);
    }
    return heads;
}

void Messages::writeLanes(const Batch& batch) {
    if (batch.lanes.empty())
        return;
    const auto heads = headsAfter(batch);
    std::vector numbers(6, Array::ofNumbers());
    std::vector texts(4, Array::ofBytes());
    for (const LaneState& lane : batch.lanes) {
        auto column = numbers.begin();
        for (const std::uint64_t number :
             {std::uint64_t{lane.id}, static_cast<std::uint64_t>(lane.slot), lane.usage.messages,
              lane.usage.bytes, lane.lastSequence, heads.at(lane.id)})
            (column++)->add(static_cast<std::int64_t>(number));
        texts[0].add(lane.queue.link);
        texts[1].add(lane.queue.address.server);
        texts[2].add(lane.queue.address.queue);
        texts[3].add(bytesOf(lane.handovers));
    }
    _connection.add(
        "INSERT INTO lanes (id, slot, messages, bytes, last_sequence, head, link, server, queue, handovers) "
        "SELECT unnest($1), unnest($2), unnest($3), unnest($4), unnest($5), unnest($6), unnest($7), "
        "unnest($8), unnest($9), unnest($10) ON CONFLICT (id) DO UPDATE SET messages = excluded.messages, "
        "link = excluded.link, server = excluded.server, queue = excluded.queue, "
        "bytes = excluded.bytes, last_sequence = excluded.last_sequence, head = excluded.head, "
        "handovers = excluded.handovers",
        {numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], numbers[5], texts[0], texts[1], texts[2],
         texts[3]});
}

void Messages::committed(const Batch& batch) {
    for (const auto& [id, head] : headsAfter(batch))
        _lanes[id].head = head;
    for (const Row& row : batch.added)
        ++_lanes[row.lane].unlabelled;
    for (const Row& row : batch.removed) {
        Lane& lane = _lanes[row.lane];
        ++lane.removedSinceHead;
        if (row.message->sequence > lane.labelled && lane.unlabelled != 0)
            --lane.unlabelled;
    }
    for (const LaneState& state : batch.lanes) {
        const Lane& lane = _lanes[state.id];
        if (lane.unlabelled >= rowsPerScan)
            _behind.insert(state.id);
        if (lane.removedSinceHead >= rowsPerScan)
            _thinned.insert(state.id);
    }
}

Rows Messages::rowsAfter(LaneId id, Sequence after, std::size_t limit, std::int64_t largestBody) {
    Lane& lane = _lanes[id];
    Rows rows =
        _connection.query("SELECT key, header, CASE WHEN octet_length(body) <= $4 THEN body END "
                          "FROM messages WHERE key > $1 AND key <= $2 ORDER BY key LIMIT $3",
                          {keyOf(id, std::max(after, lane.head)), keyOf(id, endOfLane), limit, largestBody});
    if (after <= lane.head) {
        lane.head = rows.empty() ? endOfLane : sequenceIn(rows.count(0, 0)) - 1;
        lane.removedSinceHead = 0;
    }
    return rows;
}

Page Messages::walk(const Scan& scan, Sequence after, std::size_t limit) {
    const Rows rows = rowsAfter(scan.lane, after, limit, scan.selector.selectsAll() ? smallBody : noBody);
    Gathering found(_connection, _bodies);
    const Sequence through =
        found.fill(rows, scan, rows.size() < limit ? endOfLane : sequenceIn(rows.count(limit - 1, 0)));
    return {found.finish(), through};
}

Page Messages::among(const Scan& scan, const std::vector<Sequence>& sequences, Sequence through) {
    if (sequences.empty())
        return {{}, through};
    auto keys = Array::ofNumbers();
    for (const Sequence sequence : sequences)
        keys.add(keyOf(scan.lane, sequence));
    const Rows rows =
        _connection.query("SELECT key, header, CASE WHEN octet_length(body) <= $2 THEN body END "
                          "FROM messages WHERE key = ANY ($1) ORDER BY key",
                          {keys, smallBody});
    Gathering found(_connection, _bodies);
    through = found.fill(rows, scan, through);
    return {found.finish(), through};
}

std::optional<Page> Messages::byStamp(const Scan& scan) {
    const Selector& selector = scan.selector;
    const Sequence stamp = selector.stamp ? *selector.stamp : selector.id->firstStamp();
    Page page = among(scan, {stamp}, endOfLane);
    if (page.messages.empty())
        page = among(scan, labels::withStamp(_connection, scan.lane, stamp), endOfLane);
    if (!page.messages.empty() && page.messages.front()->sequence > scan.after &&
        page.messages.front()->stamp == stamp)
        return Page{page.messages};
    return selector.stamp ? std::optional(Page()) : std::nullopt;
}

Page Messages::search(const Scan& scan, Sequence after) {
    const Lane& lane = _lanes[scan.lane];
    if (after < lane.labelled && scan.selector.namePattern) {
        Page page = walk(scan, after, firstLook);
        if (!page.messages.empty() || page.scannedThrough == endOfLane)
            return page;
    }
    if (after < lane.labelled) {
        if (const auto found = labels::find(_connection, scan, after)) {
            const Sequence end = lane.unlabelled == 0 ? endOfLane : lane.labelled;
            return among(scan, found->sequences, found->areAll ? end : found->sequences.back());
        }
    }
    Page page = walk(scan, after, firstLook);
    if (!page.messages.empty() || page.scannedThrough == endOfLane)
        return page;
    if (lane.unlabelled >= rowsPerScan)
        _searched.insert(scan.lane);
    return walk(scan, page.scannedThrough, rowsPerScan);
}

Page Messages::scan(const Scan& scan) {
    const Selector& selector = scan.selector;
    const Sequence head = _lanes[scan.lane].head;
    if (head == endOfLane)
        return {};
    if (selector.selectsAll())
        return walk(scan, scan.after, std::clamp<std::size_t>(scan.maxMessages, 1, rowsPerScan));
    if (selector.stamp || selector.id)
        if (auto page = byStamp(scan))
            return std::move(*page);
    if (!selector.namePattern || selector.id || selector.correlationId || selector.name)
        return search(scan, std::max(scan.after, head));

    if (_barren.size() >= rememberedPatterns)
        _barren.clear();
    Barren& barren = _barren[{scan.lane, *selector.namePattern}];
    const Sequence after = std::max(scan.after, head);
    if (after < barren.after || after > barren.through)
        barren = {after, after};
    Page page = search(scan, barren.through);
    // Messages that are yet to come may match.
    if (!page.messages.empty())
        barren.through = page.messages.front()->sequence - 1;
    else if (page.scannedThrough != endOfLane)
        barren.through = page.scannedThrough;
    else if (barren.through == barren.after)
        barren = {};
    return page;
}

TimerPage Messages::timers(const TimerKey& after, Millis now) {
    constexpr std::size_t maxRows = 512;
    constexpr std::size_t maxBytes = 2 * 1024 * 1024;
    const auto timersAfter = [&](const TimerKey& key, Millis through, std::size_t limit) {
        return _connection.query(
            "SELECT key, header, CASE WHEN octet_length(body) <= $5 THEN body END, timer FROM messages "
            "WHERE timer IS NOT NULL AND (timer, key) > ($1, $2) AND timer <= $3 ORDER BY timer, key LIMIT "
            "$4",
            {key.at, keyOf(key.lane, key.sequence), through, limit, smallBody});
    };
    const auto keyAt = [](const Rows& rows, std::size_t row) {
        return TimerKey{rows.number(row, 3), laneIn(rows.count(row, 0)), sequenceIn(rows.count(row, 0))};
    };

    const Rows due = timersAfter(after, now, maxRows);
    Gathering found(_connection, _bodies);
    std::size_t taken = 0;
    while (taken < due.size() && found.bytes() <= maxBytes)
        found.addIfItMatches(due, taken++, {});

    TimerPage page;
    for (MessagePtr& message : found.finish()) {
        const TimerKey key = keyAt(due, page.rows.size());
        page.rows.push_back({key.lane, std::move(message), key.at});
    }
    if (const Rows next = timersAfter(taken == 0 ? after : keyAt(due, taken - 1), never, 1); !next.empty())
        page.next = keyAt(next, 0);
    return page;
}

void Messages::label(LaneId id) {
    Lane& lane = _lanes[id];
    const Rows rows = rowsAfter(id, lane.labelled, rowsPerLabelling, noBody);
    auto entries = Array::ofBytes();
    Sequence through = lane.labelled;
    for (std::size_t row = 0; row < rows.size(); ++row) {
        Message message;
        readRow(_connection, rows, row, message);
        labels::addOthers(entries, id, message);
        through = message.sequence;
    }
    _term.beginLazyCommit(_connection);
    _connection.add("INSERT INTO labels SELECT unnest($1)", {entries});
    _connection.add("UPDATE lanes SET labelled = $2 WHERE id = $1", {std::int64_t{id}, through});
    _connection.commit();
    lane.labelled = through;
    lane.unlabelled =
        rows.size() < rowsPerLabelling ? 0 : lane.unlabelled - std::min(lane.unlabelled, rows.size());
}

bool Messages::maintain(bool idle) {
    if (!_thinned.empty())
        rowsAfter(_thinned.extract(_thinned.begin()).value(), 0, 1, noBody);
    if (!_searched.empty() || (idle && !_behind.empty())) {
        const LaneId id = *(_searched.empty() ? _behind : _searched).begin();
        if (_lanes[id].unlabelled >= rowsPerLabelling) {
            label(id);
        } else {
            _searched.erase(id);
            _behind.erase(id);
        }
    }
    return !_thinned.empty() || !_behind.empty();
}

} // namespace waybill::postgres
