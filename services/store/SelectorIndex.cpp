#include "services/store/SelectorIndex.h"

#include "services/queue/Limits.h"

#include <algorithm>
#include <utility>

namespace waybill {
namespace {

/// This many messages are quicker to look through than to index.
constexpr std::uint64_t fewMessages = 128;
/// Indexed at once, also under load.
constexpr std::uint64_t extensionMessages = 32 * 1024;
constexpr std::size_t extensionBytes = 2 * 1024 * 1024;
constexpr std::size_t keysPerMessage = 3;
/// Merging stops here, since a run keeps its space until its last messages go.
constexpr std::uint64_t mostEntries = 16 * 1024 * 1024;
constexpr std::size_t mostMerged = 256;
/// While messages come or go faster than this, a lane that nobody searches may fall that far behind.
constexpr std::uint64_t burstPerSecond = 20'000;
constexpr std::uint64_t burstMessages = 1'000'000;
/// Rows read or written between two commits.
constexpr std::size_t slice = 2048;

} // namespace

SelectorIndex::SelectorIndex(Database& database, MessageTable& messages, const std::vector<LaneState>& lanes)
    : _database(database), _messages(messages) {
    for (auto rows =
             _database.query("SELECT id, lane, after, through, entries, dropped FROM index_runs ORDER BY id");
         rows.next();) {
        const Run run{rows.number(0), rows.count(2), rows.count(3), rows.count(4), 1};
        const auto lane = static_cast<LaneId>(rows.number(1));
        _lastRun = run.id;
        if (rows.number(5) != 0 || run.after == run.through) {
            _dropped.push_back(run.id);
        } else {
            _indexes[lane].runs[run.through] = run;
            _thinned.insert(lane);
            _unmerged.insert(lane);
        }
    }
    for (const auto& lane : lanes) {
        forIndexesOf(lane.id, [&](Id id, LaneIndex& index) {
            index.tail = lane.usage.messages;
            noteTail(id);
        });
    }
}

template <typename Action>
void SelectorIndex::forIndexesOf(LaneId lane, const Action& action) {
    action(lane, _indexes[lane]);
    if (const auto endings = _indexes.find(endingsOf(lane)); endings != _indexes.end())
        action(endings->first, endings->second);
}

void SelectorIndex::wantEndings(LaneId lane) {
    if (_indexes.contains(endingsOf(lane)))
        return;
    const auto messages = _database.number("SELECT messages FROM lanes WHERE id = ?", lane);
    _indexes[endingsOf(lane)].tail = messages;
    noteTail(endingsOf(lane));
}

const SelectorIndex::Run* SelectorIndex::runAfter(Id id, Sequence sequence) const {
    const auto index = _indexes.find(id);
    if (index == _indexes.end())
        return nullptr;
    const auto run = index->second.runs.upper_bound(sequence);
    return run == index->second.runs.end() ? nullptr : &run->second;
}

void SelectorIndex::noteSearch(LaneId lane) {
    forIndexesOf(lane, [&](Id id, LaneIndex&) { _searched.insert(id); });
}

void SelectorIndex::hurry(LaneId lane) {
    noteSearch(lane);
    _urgent.insert(lane);
}

bool SelectorIndex::isAwaited() const {
    return std::any_of(_searched.begin(), _searched.end(),
                       [&](Id id) { return _urgent.contains(id) || _unmerged.contains(id); });
}

void SelectorIndex::committed(const std::vector<RowChange>& rows) {
    _changedLately += rows.size();
    for (auto first = rows.begin(), end = first; first != rows.end(); first = end) {
        end = std::find_if(first, rows.end(), [&](const RowChange& row) { return row.lane != first->lane; });
        forIndexesOf(first->lane, [&](Id id, LaneIndex& index) {
            std::for_each(first, end, [&](const RowChange& row) { count(row, id, index); });
            noteTail(id);
        });
    }
}

void SelectorIndex::count(const RowChange& row, Id id, LaneIndex& index) {
    if (row.type == RowChange::Type::Add)
        ++index.tail;
    if (row.type != RowChange::Type::Remove)
        return;
    if (const auto run = index.runs.lower_bound(row.sequence); run != index.runs.end()) {
        ++run->second.removals;
        ++_removalsSinceReview;
        _thinned.insert(id);
    } else if (index.tail != 0) {
        --index.tail;
    }
}

void SelectorIndex::noteTail(Id id) {
    const auto tail = _indexes[id].tail;
    if (tail >= extensionMessages)
        _urgent.insert(id);
    if (tail > fewMessages)
        _behind.insert(id);
    else
        _behind.erase(id);
}

std::optional<SelectorIndex::Id> SelectorIndex::nextUrgent(Millis now, bool idle) {
    if (const Millis elapsed = now - _latelySince; elapsed >= second / 10) {
        _inBurst = std::exchange(_changedLately, 0) * second > burstPerSecond * elapsed;
        _latelySince = now;
    }
    for (const Id id : _urgent)
        if (const LaneIndex& index = _indexes[id];
            idle || !_inBurst || _searched.contains(id) || index.tail >= burstMessages)
            return id;
    return std::nullopt;
}

bool SelectorIndex::maintain(Millis now, bool idle) {
    // A review takes a slice, so it is worth it only after many removals.
    if (_toReview.empty() && (idle || _removalsSinceReview >= extensionMessages + slice * _thinned.size())) {
        _toReview.swap(_thinned);
        _removalsSinceReview = 0;
    }
    if (_extension)
        _extension->sorted ? write() : collect();
    else if (!_dropped.empty())
        erase();
    else if (!_toReview.empty())
        review(_toReview.extract(_toReview.begin()).value());
    else if (const auto urgent = nextUrgent(now, idle))
        begin(*urgent);
    else if (idle && !_behind.empty())
        begin(*_behind.begin());
    else if (_merge)
        merge();
    else if (const auto id = nextToMerge(idle))
        beginMerge(*id);
    return _extension || _merge || !_dropped.empty() || !_thinned.empty() || !_toReview.empty() ||
           !_urgent.empty() || !_behind.empty() || !_unmerged.empty();
}

void SelectorIndex::begin(Id id) {
    const Sequence end = _indexes[id].end();
    _extension = Extension{id, {++_lastRun, end, end}, end};
    // Memory is taken only as it is filled, and never twice as a growing vector would.
    _extension->keys.reserve(extensionBytes + keysPerMessage * (limits::field + 1));
    _extension->entries.reserve(keysPerMessage * (extensionMessages + slice));
}

void SelectorIndex::collect() {
    Extension& extension = *_extension;
    const auto add = [&](const std::string& key, Sequence sequence) {
        const auto at = extension.keys.size();
        extension.entries.emplace_back(std::string_view(extension.keys += key).substr(at), sequence);
    };
    const bool atEnd = _messages.visit(
        extension.id % maxLanes, extension.through, endOfLane, [&](const Message& message, const auto&) {
            const bool isMain = extension.id < maxLanes;
            if (!message.name.empty())
                add(isMain ? nameKey(message.name) : endingKey(message.name), message.sequence);
            if (isMain && !message.correlationId.empty())
                add(correlationKey(message.correlationId), message.sequence);
            if (isMain && message.id.firstStamp() != message.stamp)
                add(idKey(message.id), message.sequence);
            extension.through = message.sequence;
            return ++extension.messages % slice != 0 && extension.keys.size() < extensionBytes;
        });
    if (!atEnd && extension.messages < extensionMessages && extension.keys.size() < extensionBytes)
        return;

    LaneIndex& index = _indexes[extension.id];
    if (atEnd)
        index.tail = extension.messages;
    if (extension.messages <= fewMessages) {
        _urgent.erase(extension.id);
        noteTail(extension.id);
        _extension.reset();
        return;
    }
    std::sort(extension.entries.begin(), extension.entries.end());
    extension.sorted = true;
}

void SelectorIndex::write() {
    Extension& extension = *_extension;
    const auto end = std::min(extension.written + slice, extension.entries.size());
    const bool last = end == extension.entries.size();
    Run run = extension.run;
    if (last) {
        run.through = extension.through;
        run.entries += extension.entries.size();
    }
    _database.transact([&] {
        for (auto entry = extension.written; entry < end; ++entry) {
            const auto& [key, sequence] = extension.entries[entry];
            _database.run("INSERT INTO index_entries VALUES (?, ?, ?)", run.id, key, sequence);
        }
        if (last || extension.written == 0)
            save(extension.id, run, false);
    });
    extension.written = end;
    if (!last)
        return;

    const Id id = extension.id;
    LaneIndex& index = _indexes[id];
    _unmerged.insert(id);
    // Its messages may have left while it was being written.
    run.removals = 1;
    _thinned.insert(id);
    index.runs[run.through] = run;
    index.tail -= std::min(index.tail, extension.messages);
    _extension.reset();
    _urgent.erase(id);
    noteTail(id);
}

std::optional<SelectorIndex::Id> SelectorIndex::nextToMerge(bool idle) const {
    for (const Id id : idle ? _unmerged : _searched)
        if (_unmerged.contains(id))
            return id;
    return std::nullopt;
}

void SelectorIndex::beginMerge(Id id) {
    // Goes back from the last run, through stretches that have no gap and are not too large for one.
    std::vector<std::int64_t> stretch;
    Run whole;
    std::vector<std::int64_t> sources;
    Run run;
    const auto& runs = _indexes[id].runs;
    for (auto entry = runs.rbegin(); entry != runs.rend(); ++entry) {
        const Run& earlier = entry->second;
        if (stretch.empty() || stretch.size() == mostMerged || earlier.through != whole.after ||
            whole.entries + earlier.entries > mostEntries) {
            if (!sources.empty())
                break;
            stretch = {earlier.id};
            whole = earlier;
            continue;
        }
        const bool isSmall = earlier.entries <= 2 * whole.entries;
        stretch.push_back(earlier.id);
        whole.after = earlier.after;
        whole.entries += earlier.entries;
        if (isSmall)
            std::tie(sources, run) = std::tie(stretch, whole);
    }
    if (sources.empty()) {
        _unmerged.erase(id);
        if (!_urgent.contains(id))
            _searched.erase(id);
        return;
    }
    Sequence first = endOfLane;
    _messages.visit(id % maxLanes, run.after, run.through, [&](const Message& message, const auto&) {
        first = message.sequence;
        return false;
    });
    run.id = ++_lastRun;
    _merge.emplace(Merge{id, run, {_database, sources, run.id, first}});
}

void SelectorIndex::merge() {
    const Id id = _merge->id;
    Run run = _merge->run;
    auto& runs = _indexes[id].runs;
    const auto sources = runs.upper_bound(run.after);
    const auto end = runs.upper_bound(run.through);
    bool more = false;
    try {
        _database.transact([&] {
            more = _merge->merger.copy(slice);
            run.entries = _merge->merger.copied();
            // Until it is whole, a start drops it.
            save(id, run, more);
            for (auto source = sources; !more && source != end; ++source)
                save(id, source->second, true);
        });
    } catch (const StoreFull&) {
        abandonMerge();
        throw;
    }
    if (more)
        return;
    for (auto source = sources; source != end; ++source)
        _dropped.push_back(source->second.id);
    runs.erase(sources, end);
    run.removals = 1;
    _thinned.insert(id);
    runs[run.through] = run;
    _merge.reset();
}

void SelectorIndex::abandonMerge() {
    _dropped.push_back(_merge->run.id);
    _merge.reset();
}

void SelectorIndex::review(Id id) {
    auto& runs = _indexes[id].runs;
    for (auto entry = runs.begin(); entry != runs.end();) {
        Run& run = entry->second;
        if (std::exchange(run.removals, 0) == 0 ||
            _messages.count(id % maxLanes, run.after, run.through, fewMessages + 1) > fewMessages) {
            ++entry;
            continue;
        }
        _database.transact([&] { save(id, run, true); });
        if (_merge && _merge->id == id && run.after >= _merge->run.after &&
            run.through <= _merge->run.through)
            abandonMerge();
        _dropped.push_back(run.id);
        entry = runs.erase(entry);
    }
}

void SelectorIndex::erase() {
    const auto run = _dropped.back();
    std::optional<std::pair<std::string, Sequence>> end;
    if (auto entry = _database.query(
            "SELECT key, sequence FROM index_entries WHERE run = ? ORDER BY key, sequence LIMIT 1 OFFSET ?",
            run, 2 * slice);
        entry.next())
        end.emplace(entry.blob(0), entry.count(1));
    _database.transact([&] {
        if (end)
            return _database.run("DELETE FROM index_entries WHERE run = ? AND (key, sequence) < (?, ?)", run,
                                 end->first, end->second);
        _database.run("DELETE FROM index_entries WHERE run = ?", run);
        _database.run("DELETE FROM index_runs WHERE id = ?", run);
    });
    if (!end)
        _dropped.pop_back();
}

void SelectorIndex::save(Id id, const Run& run, bool dropped) {
    _database.run("REPLACE INTO index_runs VALUES (?, ?, ?, ?, ?, ?)", run.id, id, run.after, run.through,
                  run.entries, dropped);
}

} // namespace waybill
