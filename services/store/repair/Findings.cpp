#include "services/store/repair/Findings.h"

#include "services/queue/Damage.h"
#include "services/store/Walks.h"

namespace waybill {

Tally::Tally(const std::vector<LaneState>& lanes, CheckProgress progress) : _progress(std::move(progress)) {
    for (const LaneState& lane : lanes) {
        _lanes[lane.id] = {lane.queue.text(), lane.usage};
        _total += lane.usage.bytes;
    }
}

bool Tally::isSound(const Message& message) {
    const auto& file = message.body.file();
    if (!file || isDamaged(message.body))
        return !file;
    const auto [known, isNew] = _files.try_emplace(file->id(), true);
    if (!isNew && known->second)
        return true;
    try {
        // Each message has its own handle to a file, and reading marks that.
        std::uint64_t done = _done;
        forEachPiece(message, [&](std::string_view piece) { _progress(done += piece.size(), _total); });
    } catch (const StoreError&) {
        if (!isDamaged(message.body))
            throw;
        known->second = false;
    }
    return known->second;
}

void Tally::add(LaneId lane, const Message& message) {
    Count& count = _lanes[lane];
    count.found.add(message);
    if (isSound(message))
        _sound.add(message);
    else
        ++(message.deadLetter ? _damagedDeadLetters : count.damaged);
    _progress(_done += message.body.size(), _total);
}

void Tally::conclude(StoreFindings& findings) const {
    findings.sound = _sound;
    findings.damagedDeadLetters = _damagedDeadLetters;
    for (const auto& entry : _lanes) {
        const Count& count = entry.second;
        const auto note = [&](const char* what, std::uint64_t messages) {
            if (messages != 0)
                findings.faults.push_back(what + count.name + ": " + std::to_string(messages));
        };
        const std::uint64_t found = count.found.messages;
        note("damaged bodies in ", count.damaged);
        if (!count.expected)
            note("messages of ", found);
        else if (found < count.expected->messages)
            note("messages lost from ", count.expected->messages - found);
        else
            note("messages that had been removed, and are back in ", found - count.expected->messages);
    }
}

StoreFindings checkStore(Store& store, const CheckProgress& progress) {
    const auto lanes = store.lanes();
    Tally tally(lanes, progress);
    for (const LaneState& lane : lanes) {
        forEachPage(store, lane.id, [&](const Page& page) {
            for (const MessagePtr& message : page.messages)
                tally.add(lane.id, *message);
        });
    }
    StoreFindings findings;
    tally.conclude(findings);
    return findings;
}

} // namespace waybill
