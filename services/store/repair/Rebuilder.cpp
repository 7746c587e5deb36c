#include "services/store/repair/Rebuilder.h"

#include "services/queue/Topology.h"

#include <algorithm>

namespace waybill {
namespace {

constexpr std::size_t bytesPerCommit = 4 * 1024 * 1024;

} // namespace

Rebuilder::Rebuilder(std::filesystem::path source, std::filesystem::path folder)
    : _source(std::move(source)), _folder(std::move(folder)),
      _lastDeadLetter(static_cast<Sequence>(std::max<Millis>(systemClock().wall(), 0))) {}

void Rebuilder::setLanes(const std::vector<LaneState>& lanes) {
    for (const LaneState& lane : lanes) {
        (_lanes[lane.id] = lane).usage = {};
        if (lane.queue.link.empty() && lane.queue.address.queue == deadLetterQueue) {
            _deadLetterLanes[lane.slot] = lane.id;
            _lastDeadLetter = std::max(_lastDeadLetter, lane.lastSequence);
        }
    }
}

void Rebuilder::add(LaneId lane, const MessagePtr& message) {
    LaneState& state = _lanes.at(lane);
    state.usage.add(*message);
    state.lastSequence = std::max(state.lastSequence, message->sequence);
    if (const auto& file = message->body.file();
        file && file->id() != 0 && BodyFiles::pathIn(_folder, file->id()).empty())
        create_hard_link(BodyFiles::pathIn(_source, file->id()),
                         _folder / "bodies" / std::to_string(file->id()));
    _batch.added.push_back({lane, message, timerOf(*message, state.slot)});
    gain(message->footprint());
}

void Rebuilder::addDeadLetter(const Message& message, const Address& origin, const std::string& reason) {
    const auto dead = std::make_shared<Message>(Message{message, message.body});
    dead->stamp = dead->sequence = ++_lastDeadLetter;
    dead->epoch = message.epoch;
    dead->attempts = message.attempts;
    dead->deadLetter = std::make_shared<DeadLetter>(
        DeadLetter{reason, message.deadLetter ? message.deadLetter->address : origin, systemClock().wall()});
    add(deadLetterLane(dead->priority).id, dead);
}

LaneState& Rebuilder::deadLetterLane(int priority) {
    const auto [known, isNew] = _deadLetterLanes.try_emplace(priority, 1);
    LaneId& id = known->second;
    if (isNew) {
        while (_lanes.contains(id))
            ++id;
        _lanes[id] = {id, {{}, {{}, deadLetterQueue}}, priority};
    }
    return _lanes.at(id);
}

void Rebuilder::add(Record record) {
    const std::size_t bytes = sizeof record + record.key.name.size() + record.value.size();
    _batch.records.push_back(std::move(record));
    gain(bytes);
}

void Rebuilder::addHistory(std::string_view piece) {
    // A commit's history becomes one row, and the oldest rows go whole.
    _batch.history = piece;
    commit();
}

void Rebuilder::gain(std::size_t bytes) {
    if ((_batchBytes += bytes) >= bytesPerCommit)
        commit();
}

void Rebuilder::commit() {
    auto [changes, bodies] = encode(_batch);
    _catalogue.take(_journal.append(std::move(changes), bodies));
    _catalogue.flush();
    if (_catalogue.database.logBytes() >= bytesPerCommit)
        _catalogue.database.checkpoint();
    _batch = {};
    _batchBytes = 0;
}

void Rebuilder::finish() {
    for (const auto& entry : _lanes)
        _batch.lanes.push_back(entry.second);
    commit();
    _catalogue.database.checkpoint();
    File::syncDirectory(_folder / "bodies");
}

} // namespace waybill
