#include "services/stomp/Commits.h"

#include "container/Text.h"
#include "services/stomp/Limits.h"
#include "services/stomp/Translation.h"

#include <utility>

namespace waybill::stomp {

void Commits::add(Command command, Changes&& changes, std::optional<std::string_view> receipt) {
    UnitOfWork& work = changes.work;
    if (_unsubmitted.empty()) {
        // A sender that pipelines brings about as many frames as the last time.
        _batches.emplace_back(std::make_shared<Batch>())->entries.reserve(_lastBatchSize);
        _unsubmitted.reserve(_lastBatchSize);
    }
    Batch& batch = *_batches.back();
    Entry& entry = batch.entries.emplace_back(Entry{command, std::optional<std::string>(receipt)});
    if (command == Command::Send && !work.puts.empty()) {
        entry.to = work.puts.front().to;
        entry.topic = work.puts.front().envelope.topic;
    }

    const std::size_t bytes = receipt.value_or("").size() + changes.bytes;
    batch.bytes += bytes;
    _bytes += bytes;
    ++_frames;
    _unsubmitted.push_back(std::move(work));
}

void Commits::addRemoval(Changes&& changes) {
    submit();
    add(Command::Ack, std::move(changes), {});
    _batches.back()->isRemoval = true;
    submit();
}

void Commits::submit() {
    if (_unsubmitted.empty())
        return;
    _lastBatchSize = _unsubmitted.size();
    _engine.commit(std::exchange(_unsubmitted, {}),
                   _batches.back()->isRemoval ? std::make_shared<Series>() : _series,
                   [batch = _batches.back(), waker = _waker](std::size_t committed, Status status) {
                       batch->committed = committed;
                       batch->status = status;
                       batch->done = true;
                       waker->wake();
                   });
}

std::optional<Commits::Refusal> Commits::collect(std::string& out, Version version) {
    std::optional<Refusal> refusal;
    // One wake stands for all batches that are done, also those behind a refusal.
    while (!_batches.empty() && _batches.front()->done) {
        const auto batch = std::move(_batches.front());
        _batches.pop_front();
        _frames -= batch->entries.size();
        _bytes -= batch->bytes;
        if (_refused)
            continue;
        for (std::size_t index = 0; index < batch->committed; ++index)
            if (const auto& receipt = batch->entries[index].receipt)
                appendReceipt(out, version, *receipt);
        if (batch->status == Status::Ok)
            continue;

        _refused = !batch->isRemoval;
        const Entry& entry = batch->entries[batch->committed];
        std::string action = entry.command == Command::Commit ? "commit the transaction"
                             : entry.command == Command::Ack  ? "remove a message"
                                                              : "go on";
        if (!entry.to.queue.empty() || !entry.topic.empty())
            action = "send to " + quote(destinationOf({entry.to, {.topic = entry.topic}}));
        refusal = Refusal{batch->status, std::move(action), entry.receipt};
    }
    return refusal;
}

bool Commits::isFull() const {
    return _frames >= limit::framesInFlight || _bytes >= limit::bytesInFlight;
}

} // namespace waybill::stomp
