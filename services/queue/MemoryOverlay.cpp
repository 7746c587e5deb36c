#include "services/queue/MemoryOverlay.h"

#include <algorithm>
#include <utility>

namespace waybill {
namespace {

constexpr std::size_t rowsPerScan = 16 * 1024;
constexpr std::size_t timersPerPage = 1024;
constexpr std::size_t unsyncedHistory = 256 * 1024;

/// Takes the rows that are not persistent out of the list.
std::vector<Row> extractVolatile(std::vector<Row>& rows) {
    const auto isVolatile = [](const Row& row) { return !row.message->persistent(); };
    std::vector<Row> extracted;
    std::copy_if(rows.begin(), rows.end(), std::back_inserter(extracted), isVolatile);
    std::erase_if(rows, isVolatile);
    return extracted;
}

} // namespace

void MemoryOverlay::commit(Batch batch) {
    const auto added = extractVolatile(batch.added);
    const auto replaced = extractVolatile(batch.replaced);
    const auto removed = extractVolatile(batch.removed);
    // The history of messages that are not persistent is worth no sync of its own.
    const std::string history = std::exchange(batch.history, {});
    const bool writesHistory = !history.empty() && (!batch.empty() || _history.size() >= unsyncedHistory);
    if (writesHistory)
        batch.history = _history + history;
    if (!batch.empty())
        _disk.commit(batch);
    if (writesHistory)
        _history.clear();
    else
        _history += history;

    for (const auto* rows : {&added, &replaced}) {
        for (const auto& row : *rows) {
            _messages[{row.lane, row.message->sequence}] = row.message;
            if (row.timer != 0)
                _timers[TimerKey::of(row)] = row.message;
        }
    }
    for (const auto& row : removed) {
        _messages.erase({row.lane, row.message->sequence});
        _timers.erase(TimerKey::of(row));
    }
}

std::size_t MemoryOverlay::clear() {
    _timers.clear();
    _history.clear();
    return std::exchange(_messages, {}).size();
}

Page MemoryOverlay::scanMemory(const Scan& scan) const {
    Page page;
    auto row = _messages.upper_bound({scan.lane, scan.after});
    // A message's sequence is never below its stamp.
    if (scan.selector.stamp && *scan.selector.stamp > scan.after)
        row = _messages.lower_bound({scan.lane, *scan.selector.stamp});

    std::size_t bytes = 0;
    for (std::size_t seen = 1; row != _messages.end() && row->first.first == scan.lane; ++row, ++seen) {
        const MessagePtr& message = row->second;
        if (scan.selector.matches(*message)) {
            page.messages.push_back(message);
            bytes += message->footprint();
            if (scan.selector.stamp)
                break;
        }
        if (page.messages.size() == scan.maxMessages || bytes > scan.maxBytes || seen == rowsPerScan) {
            page.scannedThrough = message->sequence;
            break;
        }
    }
    return page;
}

Page MemoryOverlay::scan(const Scan& scan) {
    Page page = _disk.scan(scan);
    if (_messages.empty())
        return page;

    const Page memory = scanMemory(scan);
    page.scannedThrough = std::min(page.scannedThrough, memory.scannedThrough);
    auto& messages = page.messages;
    const auto middle = messages.insert(messages.end(), memory.messages.begin(), memory.messages.end());
    std::inplace_merge(messages.begin(), middle, messages.end(),
                       [](const auto& left, const auto& right) { return left->sequence < right->sequence; });
    std::erase_if(messages, [&](const auto& message) { return message->sequence > page.scannedThrough; });
    return page;
}

HistoryPlace MemoryOverlay::history(HistoryPlace from, const std::function<void(std::string_view)>& visit) {
    if (from == endOfHistory)
        visit(_history);
    return _disk.history(from, visit);
}

TimerPage MemoryOverlay::timers(const TimerKey& after, Millis now) {
    TimerPage page = _disk.timers(after, now);
    const auto fromDisk = static_cast<std::ptrdiff_t>(page.rows.size());

    auto timer = _timers.upper_bound(after);
    for (std::size_t taken = 0; timer != _timers.end() && timer->first.at <= now && taken < timersPerPage;
         ++timer, ++taken)
        page.rows.push_back({timer->first.lane, timer->second, timer->first.at});
    if (timer != _timers.end())
        page.next = std::min(page.next, timer->first);

    std::inplace_merge(
        page.rows.begin(), page.rows.begin() + fromDisk, page.rows.end(),
        [](const Row& left, const Row& right) { return TimerKey::of(left) < TimerKey::of(right); });
    std::erase_if(page.rows, [&](const Row& row) { return TimerKey::of(row) > page.next; });
    return page;
}

} // namespace waybill
