#include "services/queue/core/Leases.h"

#include "services/queue/Limits.h"
#include "services/queue/core/Core.h"

namespace waybill {
namespace {

template <typename Count>
void adjust(Count& count, bool up, std::size_t by = 1) {
    count = static_cast<Count>(up ? count + by : count - by);
}

bool isOfSubscriber(const Queue& queue) {
    return queue.name.address.queue.starts_with(subscriberPrefix);
}

/// Whether it is that many times one of the limits.
bool reaches(const Usage& leased, double times) {
    return static_cast<double>(leased.messages) >= times * limits::leases ||
           static_cast<double>(leased.bytes) >= times * limits::leasedBytes;
}

} // namespace

Hold& Leases::grant(Lane& lane, MessagePtr message, Hold::Holder holder) {
    const LeaseId id = ++_lastId;
    Hold& hold = _holds[id] = {id, &lane, std::move(message), holder};
    lane.held.emplace_hint(lane.held.end(), hold.message->sequence, id);
    lane.window.erase(hold.message->sequence);
    count(hold, true);
    return hold;
}

Hold& Leases::seize(Lane& lane, MessagePtr message) {
    Hold& hold = grant(lane, std::move(message), Hold::Holder::Engine);
    enter(hold, Hold::Phase::Leaving);
    return hold;
}

Hold* Leases::running(LeaseId id) {
    const auto found = _holds.find(id);
    return found != _holds.end() && found->second.phase == Hold::Phase::Leased ? &found->second : nullptr;
}

bool Leases::readersAtLimit(const Queue& queue) const {
    const Usage& own = isOfSubscriber(queue) ? _withSubscribers : queue.withReaders;
    return reaches(_withReaders, 1) && (reaches(own, 1.0 / 64) || reaches(_withReaders, 2));
}

void Leases::limit(Hold& hold, Millis duration) {
    _core.alarms.cancel(hold.alarm);
    if (duration != never)
        hold.alarm = _core.alarms.set(_core.time.now() + duration, [this, &hold] { giveBack(hold); });
}

void Leases::enter(Hold& hold, Hold::Phase phase) {
    _core.alarms.cancel(hold.alarm);
    count(hold, false);
    hold.phase = phase;
    count(hold, true);
}

void Leases::giveBack(Hold& hold) {
    Lane& lane = *hold.lane;
    const MessagePtr message = hold.message;
    if (hold.holder != Hold::Holder::Engine)
        lane.returnedThrough = std::max(lane.returnedThrough, message->sequence);
    drop(hold);
    lane.window.insert(message);
    _core.cache.keepAhead(lane);
    _core.becameAvailable(lane, message);
}

void Leases::drop(Hold& hold) {
    _core.alarms.cancel(hold.alarm);
    count(hold, false);
    hold.lane->held.erase(hold.message->sequence);
    _holds.erase(LeaseId{hold.id});
}

void Leases::endAll() {
    for (const auto& [id, hold] : std::exchange(_holds, {})) {
        _core.alarms.cancel(hold.alarm);
        if (hold.holder == Hold::Holder::Consumer && hold.phase == Hold::Phase::Leased)
            _outlasting[id] = {&hold.lane->queue, hold.message->orderingKey};
        else
            count(hold, false);
    }
}

Status Leases::endStale(LeaseId id) {
    if (const auto call = _outlasting.extract(id)) {
        const auto& [queue, key] = call.mapped();
        --queue->atWork;
        queue->keysAtWork.erase(key);
        _core.wakeTakers(*queue);
    }
    const Status status = _core.availability();
    return isAbsence(status) ? status : Status::StaleLease;
}

void Leases::count(const Hold& hold, bool in) {
    Queue& queue = hold.lane->queue;
    if (hold.holder == Hold::Holder::Reader) {
        for (Usage* leased :
             {&_withReaders, isOfSubscriber(queue) ? &_withSubscribers : &queue.withReaders}) {
            adjust(leased->messages, in);
            adjust(leased->bytes, in, hold.message->body.bytes().size());
        }
    } else if (hold.holder == Hold::Holder::Consumer && hold.phase == Hold::Phase::Leaving) {
        adjust(queue.unsynced, in);
    } else if (hold.holder == Hold::Holder::Consumer) {
        adjust(queue.atWork, in);
        const auto& key = hold.message->orderingKey;
        if (in && !key.empty())
            queue.keysAtWork.insert(key);
        else
            queue.keysAtWork.erase(key);
    }
}

} // namespace waybill
