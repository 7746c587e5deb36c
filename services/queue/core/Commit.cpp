#include "services/queue/core/Commit.h"

#include <algorithm>

namespace waybill {
namespace {

/// Stamps must rise across a restart even for messages that are never stored, so such a message
/// reserves this many sequences on disk for those that follow it.
constexpr Sequence reservedSequences = 10'000;

/// Keeps sequences within the store's keys, whatever the clock shows.
constexpr Millis latestStampTime = Millis{1} << 43;

} // namespace

Commit::Commit(Core& core, Records records, std::uint64_t room)
    : _core(core), _now(core.time.now()), _wall(core.time.wall()), _records(std::move(records)), _room(room) {
    if (room != 0 && core.topology->historySize != 0)
        _history.emplace(_wall);
}

void Commit::keep(Record record) {
    _records[record.key] = record.value;
    _kept.push_back(std::move(record));
}

void Commit::saveLane(Lane& lane) {
    const auto [saved, added] = _lanes.try_emplace(&lane);
    if (added)
        saved->second = {lane.id, lane.queue.name, lane.slot, lane.stored, lane.reserved, lane.handovers};
}

void Commit::append(Queue& queue, std::shared_ptr<Message> message, bool keepStamp) {
    const auto thisSecond =
        static_cast<Sequence>(std::clamp<Millis>(_wall, 0, latestStampTime) / second * 1000);
    message->sequence = queue.lastSequence = std::max(queue.lastSequence + 1, thisSecond);
    message->epoch = _core.epoch;
    if (!keepStamp)
        message->stamp = message->sequence;

    queue.limiting().staged.add(*message);
    if (message->persistent())
        _room -= std::min<std::uint64_t>(_room, message->footprint());
    else
        _stagedMemory += message->footprint();

    const bool delayed = message->dueAt > _now && !queue.settings.forwardsEarly();
    Lane& lane = _core.queues.lane(queue, delayed ? delayedSlot : message->priority);
    _changes.push_back(
        {Change::Type::Add, &lane, std::move(message), nullptr, keepStamp ? nullptr : &QueueCounters::added});
}

void Commit::remove(Hold& hold, std::uint64_t QueueCounters::*counter) {
    _changes.push_back({Change::Type::Remove, hold.lane, hold.message, &hold, counter});
}

void Commit::note(Severity severity, const std::string& event, const MessagePtr& message) {
    ++_notes.try_emplace(event, Note{severity, message}).first->second.count;
}

Batch Commit::batch() {
    Batch batch;
    for (const Change& change : _changes) {
        Lane& lane = *change.lane;
        const Message& message = *change.message;
        if (change.type == Change::Type::Replace) {
            batch.replaced.push_back(lane.row(change.message));
            continue;
        }
        const bool adds = change.type == Change::Type::Add;
        (adds ? batch.added : batch.removed).push_back(lane.row(change.message));
        if (!message.persistent() && message.sequence <= lane.reserved)
            continue;

        saveLane(lane);
        LaneState& state = _lanes[&lane];
        if (message.sequence > state.lastSequence)
            state.lastSequence = message.sequence + (message.persistent() ? 0 : reservedSequences);
        if (message.persistent())
            adds ? state.usage.add(message) : state.usage.remove(message);
    }
    for (const auto& saved : _lanes)
        batch.lanes.push_back(saved.second);

    batch.records = std::move(_kept);
    if (_history)
        batch.history = _history->take();
    if (_core.time.stepped() || (!batch.lanes.empty() && _core.time.noteIsOld()))
        batch.records.push_back(_core.time.note());
    return batch;
}

void Commit::discard() {
    for (const Change& change : _changes)
        change.lane->queue.limiting().staged = {};
}

void Commit::publish() {
    discard();
    ++_core.commits;
    for (const auto& [lane, state] : _lanes) {
        lane->stored = state.usage;
        lane->reserved = state.lastSequence;
    }
    for (const Change& change : _changes) {
        if (change.counter)
            ++(change.lane->queue.counters.*change.counter);
        if (change.type == Change::Type::Add) {
            publishAdded(change);
        } else if (change.type == Change::Type::Remove) {
            publishRemoved(change);
        } else {
            if (!change.message->persistent())
                _core.memoryUsed += change.message->footprint() - change.hold->message->footprint();
            change.hold->message = change.message;
            _core.leases.giveBack(*change.hold);
        }
    }
    for (auto& [call, reply] : _answers)
        _core.answer(*call, std::move(reply));
    for (const auto& [event, note] : _notes) {
        const std::string others = note.count > 1 ? " and " + std::to_string(note.count - 1) + " more" : "";
        _core.defer(_core.log, note.severity,
                    summaryOf(*note.first).append(others).append(": ").append(event));
    }
}

void Commit::publishAdded(const Change& change) {
    Lane& lane = *change.lane;
    const Message& message = *change.message;
    if (lane.usage.messages == 0)
        lane.oldest = {message.sequence, _wall, lane.oldest.wanted};
    lane.usage.add(message);
    if (lane.queue.whole)
        lane.queue.whole->inParts.add(message);
    if (!message.persistent())
        _core.memoryUsed += message.footprint();

    if (message.call && change.counter) {
        _core.alarms.cancel(message.call->alarm);
        message.call->alarm = _core.alarms.set(message.expiresAt, [&core = _core, call = message.call] {
            core.answer(*call, {Status::TimedOut});
        });
    }
    if (_core.topology->verbose && change.counter) {
        _core.defer(_core.log, Severity::Information,
                    "added " + summaryOf(message) + " to " + lane.queue.name.text());
    }
    _core.cache.append(lane, change.message);
    _core.becameAvailable(lane, change.message);
}

void Commit::publishRemoved(const Change& change) {
    Lane& lane = *change.lane;
    const Message& message = *change.message;
    lane.usage.remove(message);
    if (lane.queue.whole)
        lane.queue.whole->inParts.remove(message);
    if (message.sequence == lane.oldest.sequence)
        lane.oldest.sequence = 0;
    if (!message.persistent())
        _core.memoryUsed -= message.footprint();

    _core.leases.drop(*change.hold);
    lane.window.unpark(message);
    _core.wakeTakers(lane.queue);
}

} // namespace waybill
