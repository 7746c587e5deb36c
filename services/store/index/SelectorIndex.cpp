#include "services/store/index/SelectorIndex.h"

#include <algorithm>
#include <utility>

namespace waybill {
namespace {

/// This many messages are quicker to look through than to index.
constexpr std::uint64_t fewMessages = 128;
/// Indexed at once, also under load.
constexpr std::uint64_t extensionMessages = RunBuilder::mostMessages;
/// Merging stops here, since a run keeps its space until its last messages go.
constexpr std::uint64_t mostEntries = 160 * 1024 * 1024;
/// While messages come or go faster than this, a lane that nobody searches may fall that far behind.
constexpr std::uint64_t burstPerSecond = 20'000;
constexpr std::uint64_t burstMessages = 1'000'000;
/// The work between two commits.
constexpr std::size_t rowsPerSlice = 2048;
constexpr std::size_t entriesPerSlice = 32 * 1024;
constexpr std::size_t pagesPerSlice = 128;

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
        _indexes[lane.id].tail = lane.usage.messages;
        noteTail(lane.id);
    }
}

const Run* SelectorIndex::runAfter(LaneId lane, Sequence sequence) const {
    const auto index = _indexes.find(lane);
    if (index == _indexes.end())
        return nullptr;
    const auto run = index->second.runs.upper_bound(sequence);
    return run == index->second.runs.end() ? nullptr : &run->second;
}

void SelectorIndex::noteSearch(LaneId lane) {
    _searched.insert(lane);
}

void SelectorIndex::hurry(LaneId lane) {
    noteSearch(lane);
    _urgent.insert(lane);
}

bool SelectorIndex::isAwaited() const {
    return std::any_of(_searched.begin(), _searched.end(),
                       [&](LaneId lane) { return _urgent.contains(lane) || _unmerged.contains(lane); });
}

void SelectorIndex::committed(const std::vector<RowChange>& rows) {
    _changedLately += rows.size();
    for (auto first = rows.begin(), end = first; first != rows.end(); first = end) {
        end = std::find_if(first, rows.end(), [&](const RowChange& row) { return row.lane != first->lane; });
        LaneIndex& index = _indexes[first->lane];
        std::for_each(first, end, [&](const RowChange& row) { count(row, index); });
        noteTail(first->lane);
    }
}

void SelectorIndex::count(const RowChange& row, LaneIndex& index) {
    if (row.type == RowChange::Type::Add)
        ++index.tail;
    if (row.type != RowChange::Type::Remove)
        return;
    if (const auto run = index.runs.lower_bound(row.sequence); run != index.runs.end()) {
        ++run->second.removals;
        ++_removalsSinceReview;
        _thinned.insert(row.lane);
    } else if (index.tail != 0) {
        --index.tail;
    }
}

void SelectorIndex::noteTail(LaneId lane) {
    const auto tail = _indexes[lane].tail;
    if (tail >= extensionMessages)
        _urgent.insert(lane);
    if (tail > fewMessages)
        _behind.insert(lane);
    else
        _behind.erase(lane);
}

std::optional<LaneId> SelectorIndex::nextUrgent(Millis now, bool idle) {
    if (const Millis elapsed = now - _latelySince; elapsed >= second / 10) {
        _inBurst = std::exchange(_changedLately, 0) * second > burstPerSecond * elapsed;
        _latelySince = now;
    }
    for (const LaneId lane : _urgent)
        if (const LaneIndex& index = _indexes[lane];
            idle || !_inBurst || _searched.contains(lane) || index.tail >= burstMessages)
            return lane;
    return std::nullopt;
}

bool SelectorIndex::maintain(Millis now, bool idle) {
    // A review takes a slice, so it is worth it only after many removals.
    if (_toReview.empty() &&
        (idle || _removalsSinceReview >= extensionMessages + rowsPerSlice * _thinned.size())) {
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
    else if (const auto lane = nextToMerge(idle))
        beginMerge(*lane);
    return _extension || _merge || !_dropped.empty() || !_thinned.empty() || !_toReview.empty() ||
           !_urgent.empty() || !_behind.empty() || !_unmerged.empty();
}

void SelectorIndex::begin(LaneId lane) {
    const Sequence end = _indexes[lane].end();
    _extension = Extension{lane, {++_lastRun, end, end}, end};
}

void SelectorIndex::collect() {
    Extension& extension = *_extension;
    RunBuilder& builder = extension.builder;
    const bool atEnd = _messages.visit(extension.lane, extension.through, endOfLane,
                                       [&](const Message& message, const auto&) {
                                           builder.add(message);
                                           extension.through = message.sequence;
                                           return builder.messages() % rowsPerSlice != 0 && !builder.isFull();
                                       });
    if (!atEnd && !builder.isFull())
        return;

    if (atEnd)
        _indexes[extension.lane].tail = builder.messages();
    if (builder.messages() <= fewMessages) {
        _urgent.erase(extension.lane);
        noteTail(extension.lane);
        _extension.reset();
        return;
    }
    builder.sort();
    extension.sorted = true;
}

void SelectorIndex::write() {
    Extension& extension = *_extension;
    const RunBuilder& builder = extension.builder;
    const auto end = std::min(extension.written + entriesPerSlice, builder.entries());
    const bool last = end == builder.entries();
    Run run = extension.run;
    if (last) {
        run.through = extension.through;
        run.entries = builder.entries();
    }
    _database.transact([&] {
        builder.write(extension.written, end, {_database, run.id});
        if (last || extension.written == 0)
            save(extension.lane, run, false);
    });
    extension.written = end;
    if (!last)
        return;

    const LaneId lane = extension.lane;
    LaneIndex& index = _indexes[lane];
    _unmerged.insert(lane);
    // Its messages may have left while it was being written.
    run.removals = 1;
    _thinned.insert(lane);
    index.runs[run.through] = run;
    index.tail -= std::min<std::uint64_t>(index.tail, builder.messages());
    _extension.reset();
    _urgent.erase(lane);
    noteTail(lane);
}

std::optional<LaneId> SelectorIndex::nextToMerge(bool idle) const {
    for (const LaneId lane : idle ? _unmerged : _searched)
        if (_unmerged.contains(lane))
            return lane;
    return std::nullopt;
}

void SelectorIndex::beginMerge(LaneId lane) {
    // Goes back from the last run, through stretches that have no gap and are not too large for one.
    std::vector<std::int64_t> stretch;
    Run whole;
    std::vector<std::int64_t> sources;
    Run run;
    const auto& runs = _indexes[lane].runs;
    for (auto entry = runs.rbegin(); entry != runs.rend(); ++entry) {
        const Run& earlier = entry->second;
        if (stretch.empty() || stretch.size() == RunMerger::mostSources || earlier.through != whole.after ||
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
        _unmerged.erase(lane);
        if (!_urgent.contains(lane))
            _searched.erase(lane);
        return;
    }
    Sequence first = endOfLane;
    _messages.visit(lane, run.after, run.through, [&](const Message& message, const auto&) {
        first = message.sequence;
        return false;
    });
    run.id = ++_lastRun;
    std::reverse(sources.begin(), sources.end());
    _merge.emplace(Merge{lane, run, {_database, sources, first}});
}

void SelectorIndex::merge() {
    const LaneId lane = _merge->lane;
    Run run = _merge->run;
    auto& runs = _indexes[lane].runs;
    const auto sources = runs.upper_bound(run.after);
    const auto end = runs.upper_bound(run.through);
    bool more = false;
    try {
        _database.transact([&] {
            more = _merge->merger.copy(entriesPerSlice, {_database, run.id});
            run.entries = _merge->merger.copied();
            // Until it is whole, a start drops it.
            save(lane, run, more);
            for (auto source = sources; !more && source != end; ++source)
                save(lane, source->second, true);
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
    _thinned.insert(lane);
    runs[run.through] = run;
    _merge.reset();
}

void SelectorIndex::abandonMerge() {
    _dropped.push_back(_merge->run.id);
    _merge.reset();
}

void SelectorIndex::review(LaneId lane) {
    auto& runs = _indexes[lane].runs;
    for (auto entry = runs.begin(); entry != runs.end();) {
        Run& run = entry->second;
        if (std::exchange(run.removals, 0) == 0 ||
            _messages.count(lane, run.after, run.through, fewMessages + 1) > fewMessages) {
            ++entry;
            continue;
        }
        _database.transact([&] { save(lane, run, true); });
        if (_merge && _merge->lane == lane && run.after >= _merge->run.after &&
            run.through <= _merge->run.through)
            abandonMerge();
        _dropped.push_back(run.id);
        entry = runs.erase(entry);
    }
}

void SelectorIndex::erase() {
    const auto run = _dropped.back();
    bool more = false;
    _database.transact([&] {
        _database.run(
            "DELETE FROM index_pages WHERE key IN (SELECT key FROM index_pages WHERE run = ? LIMIT ?)", run,
            pagesPerSlice);
        more = _database.number("SELECT 1 FROM index_pages WHERE run = ?", run) != 0;
        if (!more)
            _database.run("DELETE FROM index_runs WHERE id = ?", run);
    });
    if (!more)
        _dropped.pop_back();
}

void SelectorIndex::save(LaneId lane, const Run& run, bool dropped) {
    _database.run("REPLACE INTO index_runs VALUES (?, ?, ?, ?, ?, ?)", run.id, lane, run.after, run.through,
                  run.entries, dropped);
}

} // namespace waybill
