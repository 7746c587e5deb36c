#include "services/queue/core/Readers.h"

#include "services/queue/Damage.h"
#include "services/queue/Resolution.h"
#include "services/queue/core/Core.h"

namespace waybill {
namespace {

/// In a lane that is not all in memory, the store's index is quicker than a longer look at the window.
constexpr std::size_t windowLook = 8;

bool isHeldBack(const Reader& reader) {
    return reader.queue->isHeldBack() && !reader.read.selector.stamp;
}

std::tuple<const Queue*, std::string_view, ReadId> waitingKey(const Reader& reader) {
    const auto& wanted = reader.read.selector.correlationId;
    return {reader.queue, wanted ? *wanted : std::string_view(), reader.id};
}

/// Ok only if there is a queue.
Status refusalOf(const Topology& topology, const Queue* queue, const Read& read) {
    if (queue && (read.selector.stamp || !queue->subscription.empty()))
        return Status::Ok;
    const Status status = readability(topology, read.queue);
    return status == Status::Ok && !queue ? Status::NoSuchQueue : status;
}

/// The lane at the reader's cursor, or null at the end.
Lane* currentLane(Reader& reader) {
    Lane* lane = reader.queue->laneFrom(reader.cursor.lanesDone);
    if (!lane || (lane->slot == delayedSlot && !reader.read.selector.stamp))
        return nullptr;
    if (rankOf(lane->slot) != reader.cursor.lanesDone)
        reader.cursor = {rankOf(lane->slot)};
    return lane;
}

} // namespace

ReadId Readers::start(Read read, std::function<void(const Delivery&)> handler) {
    Queue* queue = _core.queues.find(queueBehind(*_core.topology, read.queue));
    Status status = _core.availability();
    if (status == Status::Ok)
        status = refusalOf(*_core.topology, queue, read);
    if (status != Status::Ok) {
        _core.defer(std::move(handler), Delivery{status});
        return 0;
    }
    const ReadId id = ++_lastId;
    const Millis deadline = _core.time.now() + read.wait;
    Reader& reader = _readers[id] = {id, queue, std::move(read), std::move(handler), deadline};
    reader.place = queue->readers.insert(queue->readers.end(), &reader);
    search(reader, !reader.read.selector.selectsAll());
    if (Reader* unserved = find(id))
        _waiting.emplace(waitingKey(*unserved), unserved);
    return id;
}

void Readers::cancel(ReadId id) {
    if (Reader* reader = find(id))
        forget(*reader);
}

void Readers::offer(Lane& lane, const MessagePtr& message) {
    if (lane.queue.readers.empty())
        return;
    const Queue* queue = &lane.queue;
    const std::string_view id = message->correlationId;
    const auto none = _waiting.end();
    const auto ifWants = [&](auto place, std::string_view wanted) {
        return place != none && std::get<0>(place->first) == queue && std::get<1>(place->first) == wanted
                   ? place
                   : none;
    };
    auto general = ifWants(_waiting.lower_bound({queue, {}, 0}), {});
    auto specific = id.empty() ? none : ifWants(_waiting.lower_bound({queue, id, 0}), id);
    while ((general != none || specific != none) && !lane.held.contains(message->sequence)) {
        const bool isGeneral =
            specific == none || (general != none && general->second->id < specific->second->id);
        auto& next = isGeneral ? general : specific;
        Reader& reader = *next->second;
        next = ifWants(std::next(next), isGeneral ? std::string_view() : id);
        if (!reader.read.selector.matches(*message))
            continue;
        if (reader.searching)
            reader.missed = true;
        else
            tryServe(reader, lane, message);
    }
}

void Readers::restart(Queue& queue) {
    for (auto next = queue.readers.begin(); next != queue.readers.end();) {
        Reader& reader = **next++;
        // An alias may have been turned to another queue.
        const bool stillNamed = queueBehind(*_core.topology, reader.read.queue) == queue.name.address.queue;
        if (const Status status = refusalOf(*_core.topology, stillNamed ? &queue : nullptr, reader.read);
            status != Status::Ok) {
            end(reader, {status});
        } else if (reader.searching) {
            reader.missed = true;
        } else {
            _core.alarms.cancel(reader.alarm);
            reader.cursor = {};
            search(reader);
        }
    }
}

void Readers::endAll(const void* owner) {
    for (auto next = _readers.begin(); next != _readers.end();) {
        Reader& reader = (next++)->second;
        if (!owner || reader.read.owner == owner)
            end(reader, {owner ? Status::Stopping : _core.closedBy});
    }
}

void Readers::search(Reader& reader, bool mayGlance) {
    reader.searching = true;
    Found found = Found::Nothing;
    if (!isHeldBack(reader))
        found = reader.read.selector.stamp ? searchByStamp(reader) : searchWindows(reader);

    if (found == Found::Nothing)
        foundNothing(reader);
    if (found != Found::AskStore)
        return;
    if (mayGlance && _core.asleepUntil != 0 && !std::exchange(_core.storeIsLent, true))
        _core.deferred.emplace_back([this, id = reader.id] { searchStore(id, true); });
    else
        _core.schedule({[this, id = reader.id] { searchStore(id, false); }});
}

Readers::Found Readers::searchWindows(Reader& reader) {
    const Selector& selector = reader.read.selector;
    for (; Lane* lane = currentLane(reader); reader.cursor = {reader.cursor.lanesDone + 1}) {
        const Window& window = lane->window;
        if (window.hasParked())
            return Found::AskStore;

        std::size_t seen = 0;
        for (auto entry = window.messages().upper_bound(reader.cursor.after);
             entry != window.messages().end();) {
            if (!window.complete() && !selector.selectsAll() && ++seen > windowLook)
                return Found::AskStore;
            const auto& [sequence, message] = *entry++;
            reader.cursor.after = sequence;
            if (selector.matches(*message) && tryServe(reader, *lane, MessagePtr(message)))
                return Found::Served;
        }
        if (!window.complete()) {
            if (selector.selectsAll() && !window.full())
                _core.cache.loadMore(*lane);
            reader.cursor.after = std::max(reader.cursor.after, window.loadedThrough());
            return Found::AskStore;
        }
    }
    return Found::Nothing;
}

Readers::Found Readers::searchByStamp(Reader& reader) {
    const Selector& selector = reader.read.selector;
    for (const auto& lane : reader.queue->lanes) {
        MessagePtr message;
        if (const auto held = lane->held.find(*selector.stamp); held != lane->held.end())
            message = _core.leases.at(held->second).message;
        else if (const auto loaded = lane->window.messages().find(*selector.stamp);
                 loaded != lane->window.messages().end())
            message = loaded->second;
        if (message && !message->body.isPlaceholder() && selector.matches(*message) &&
            tryServe(reader, *lane, message))
            return Found::Served;
    }
    return currentLane(reader) ? Found::AskStore : Found::Nothing;
}

void Readers::searchStore(ReadId id, bool isGlance) {
    std::optional<Scan> scan = scanFor(id);
    Page page;
    if (scan) {
        scan->isGlance = isGlance;
        page = _core.rows.scan(*scan);
    }
    const Locked locked(_core);
    if (isGlance) {
        _core.storeIsLent = false;
        if (_core.asleepUntil == 0)
            _core.wakeUp.notify_one();
    }
    if (Reader* reader = scan ? find(id) : nullptr)
        goOnAfter(*scan, page, *reader);
}

std::optional<Scan> Readers::scanFor(ReadId id) {
    const Locked locked(_core);
    Reader* reader = find(id);
    if (!reader)
        return std::nullopt;
    if (!reader->read.selector.stamp) {
        const Found found = searchWindows(*reader);
        if (found == Found::Nothing)
            foundNothing(*reader);
        if (found != Found::AskStore)
            return std::nullopt;
    }
    const Lane* lane = currentLane(*reader);
    return Scan{lane->id, reader->cursor.after, reader->read.selector,
                std::min<std::size_t>(lane->held.size() + 1, 256)};
}

void Readers::goOnAfter(const Scan& scan, const Page& page, Reader& reader) {
    Lane& lane = _core.queues.lane(scan.lane);
    for (const auto& message : page.messages) {
        const auto held = lane.held.find(message->sequence);
        if (scan.selector.stamp && held != lane.held.end() &&
            _core.leases.at(held->second).phase != Hold::Phase::Leased) {
            // The next commit decides whether it is there, or in which lane.
            reader.cursor = {};
            return search(reader);
        }
        if (tryServe(reader, lane, message))
            return;
    }
    const bool laneIsDone = page.scannedThrough == endOfLane;
    reader.cursor = laneIsDone ? BrowseCursor{reader.cursor.lanesDone + 1}
                               : BrowseCursor{reader.cursor.lanesDone, page.scannedThrough};
    search(reader, scan.isGlance && laneIsDone);
}

void Readers::foundNothing(Reader& reader) {
    const bool timeIsUp = reader.deadline <= _core.time.now();
    // A delayed message that falls due moves to a lane that a search by stamp has passed.
    if (std::exchange(reader.missed, false) && (!timeIsUp || reader.read.selector.stamp)) {
        reader.cursor = {};
        return search(reader);
    }
    const auto giveUp = [this, &reader] {
        end(reader, {isHeldBack(reader) ? Status::DeliveryPaused : Status::NoMessage});
    };
    if (timeIsUp)
        return giveUp();
    reader.searching = false;
    reader.alarm = _core.alarms.set(reader.deadline, giveUp);
}

bool Readers::tryServe(Reader& reader, Lane& lane, const MessagePtr& message) {
    const Millis now = _core.time.now();
    const bool byStamp = reader.read.selector.stamp.has_value();
    const bool takes = reader.read.lease != 0;
    const auto held = lane.held.find(message->sequence);
    const bool leased = held != lane.held.end();
    const bool bound = lane.owner(message->sequence) != nullptr && !reader.read.force;

    if (leased && (!byStamp || _core.leases.at(held->second).phase != Hold::Phase::Leased))
        return false;
    if (!leased && lane.expired(*message, now))
        return false;
    if (!byStamp &&
        (isHeldBack(reader) || message->dueAt > now || lane.slot == delayedSlot || (takes && bound)))
        return false;
    if (!byStamp && needsSettingAside(*message)) {
        _core.timers.withhold(lane, message);
        return false;
    }
    // Such a dead letter must not hold up the others.
    if (!byStamp && !reader.read.selector.id && isDamaged(message->body))
        return false;

    Delivery delivery{Status::Ok, message};
    if (!_core.store.isHeld()) {
        delivery = {Status::StoreAway};
    } else if (takes && (bound || leased)) {
        const bool underWay = leased && _core.leases.at(held->second).holder == Hold::Holder::Link;
        delivery = {bound || underWay ? Status::InTransit : Status::Leased};
    } else if (takes && !byStamp && _core.leases.readersAtLimit(lane.queue)) {
        delivery = {Status::TooManyLeases};
    } else if (takes) {
        Hold& hold = _core.leases.grant(lane, message, Hold::Holder::Reader);
        _core.leases.limit(hold, reader.read.lease);
        _core.cache.keepAhead(lane);
        delivery.lease = hold.id;
        // Leases are not stored, so anything from before a restart may have had one.
        delivery.redelivered = message->sequence <= lane.returnedThrough || message->failures != 0 ||
                               message->epoch != _core.epoch;
    }
    end(reader, std::move(delivery));
    return true;
}

void Readers::end(Reader& reader, Delivery delivery) {
    _core.defer(std::move(reader.handler), std::move(delivery));
    forget(reader);
}

void Readers::forget(Reader& reader) {
    _core.alarms.cancel(reader.alarm);
    reader.queue->readers.erase(reader.place);
    _waiting.erase(waitingKey(reader));
    _readers.erase(ReadId{reader.id});
}

Reader* Readers::find(ReadId id) {
    const auto found = _readers.find(id);
    return found == _readers.end() ? nullptr : &found->second;
}

} // namespace waybill
