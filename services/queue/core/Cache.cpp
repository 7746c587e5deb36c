#include "services/queue/core/Cache.h"

#include "services/queue/core/Core.h"

#include <algorithm>

namespace waybill {
namespace {

constexpr std::size_t messagesPerPage = 512;
constexpr std::size_t bytesPerRound = 2 * 1024 * 1024;

} // namespace

void Cache::append(Lane& lane, const MessagePtr& message) {
    if (!lane.window.complete())
        return;
    if (lane.slot == delayedSlot || lane.window.full() || _bytes >= budget) {
        lane.window.forgetAfter(message->sequence - 1);
        return;
    }
    lane.window.insert(message);
    remember(lane);
}

// The read-ahead starts small, so that thousands of deep queues can be served within the budget.
void Cache::loadMore(Lane& lane) {
    if (lane.toLoad != 0)
        return;
    lane.readAhead = std::clamp<std::size_t>(4 * lane.readAhead, 1, Window::maxMessages);
    request(lane, lane.readAhead);
}

void Cache::keepAhead(Lane& lane) {
    remember(lane);
    const auto loaded = lane.window.messages().size();
    if (lane.toLoad != 0 || lane.window.complete() || loaded > lane.readAhead / 2 ||
        lane.window.bytes() >= Window::maxBytes / 2)
        return;
    lane.readAhead = std::clamp<std::size_t>(2 * lane.readAhead, 1, Window::maxMessages);
    request(lane, lane.readAhead - loaded);
}

void Cache::request(Lane& lane, std::size_t messages) {
    if (lane.window.complete() || lane.slot == delayedSlot)
        return;
    lane.toLoad = messages;
    _loading.push_back(&lane);
}

void Cache::load() {
    for (std::size_t read = 0; read < bytesPerRound;) {
        Lane* lane = nullptr;
        Scan scan;
        {
            const Locked locked(_core);
            if (_loading.empty())
                return;
            lane = _loading.front();
            _loading.pop_front();
            lane->window.skipParked();
            scan = {lane->id, lane->window.loadedThrough(), {}, std::min(lane->toLoad, messagesPerPage)};
        }
        const Page page = scan.after == endOfLane ? Page{} : _core.rows.scan(scan);
        const Locked locked(_core);
        read += sizeof(Message) + install(*lane, scan, page);
    }
}

std::size_t Cache::install(Lane& lane, const Scan& scan, const Page& page) {
    std::size_t read = 0;
    // A new configuration may have cleared the window during the scan.
    if (lane.window.loadedThrough() == scan.after) {
        const Millis now = _core.time.now();
        lane.window.noteIfAllParked(page);
        lane.window.extendTo(page.scannedThrough);
        for (const auto& message : page.messages) {
            read += message->footprint();
            if (lane.held.contains(message->sequence))
                continue;
            lane.window.insert(message);
            if (message->dueAt > now && !lane.queue.settings.forwardsEarly())
                _core.timers.withhold(lane, message);
        }
        lane.toLoad -= std::min(lane.toLoad, page.messages.size());
    }
    if (lane.window.complete() || lane.window.full())
        lane.toLoad = 0;
    if (lane.toLoad != 0)
        _loading.push_back(&lane);
    else
        _core.wakeTakers(lane.queue);

    remember(lane);
    if (_bytes > budget)
        evict();
    return read;
}

void Cache::loadBody(Lane& lane, Sequence sequence) {
    if (!_bodiesWanted.emplace(lane.id, sequence).second)
        return;
    _core.schedule({[this, &lane, sequence] {
        const Page page = _core.rows.scan({lane.id, sequence - 1});
        const Locked locked(_core);
        _bodiesWanted.erase({lane.id, sequence});
        if (lane.window.messages().contains(sequence))
            lane.window.replace(page.messages.at(0));
        _core.wakeTakers(lane.queue);
    }});
}

void Cache::clear() {
    _bytes = 0;
    _loading.clear();
    _bodiesWanted.clear();
    _cached.clear();
}

void Cache::remember(Lane& lane) {
    if (lane.lastUsed == 0)
        _cached.push_back(&lane);
    lane.lastUsed = ++_uses;
}

void Cache::evict() {
    std::sort(_cached.begin(), _cached.end(),
              [](const Lane* left, const Lane* right) { return left->lastUsed > right->lastUsed; });
    while (_bytes > budget * 3 / 4 && _cached.size() > 1) {
        Lane& lane = *_cached.back();
        _cached.pop_back();
        if (!lane.window.messages().empty())
            lane.window.forgetAfter(lane.window.messages().begin()->first - 1);
        lane.lastUsed = 0;
        lane.readAhead /= 4;
    }
}

} // namespace waybill
