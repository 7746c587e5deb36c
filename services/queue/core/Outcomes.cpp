#include "services/queue/Limits.h"
#include "services/queue/core/Commit.h"

namespace waybill {
namespace {

/// The address that takes a replayed message the way that it was going. The destination by itself may not,
/// as a remote queue or a server alias can name the transmission queue.
Address replayAddress(const Topology& topology, const QueueName& queue) {
    const Address& to = queue.address;
    if (queue.link.empty())
        return to;
    const Resolution plain = resolve(topology, to);
    if (plain.queue.link == queue.link && plain.queue.address == to)
        return to;

    Address fallback = to;
    for (const auto& [name, remote] : topology.remotes) {
        const bool isAlias = remote.address.queue.empty();
        if (remote.address.server != to.server || (!isAlias && remote.address.queue != to.queue))
            continue;
        Address defined = isAlias ? Address{name, to.queue} : Address{{}, name};
        if (remote.transmissionQueue == queue.link)
            return defined;
        // The definition may have been given another transmission queue since.
        if (plain.status != Status::Ok)
            fallback = std::move(defined);
    }
    return fallback;
}

} // namespace

void Commit::settle(Hold& hold, const Outcome& outcome) {
    using Verdict = Outcome::Verdict;
    const Message& message = *hold.message;
    const Queue& queue = hold.lane->queue;

    if (outcome.verdict == Verdict::Done) {
        for (const Put& published : outcome.published)
            putChecked(published);
        const bool forwarded = hold.holder == Hold::Holder::Link;
        if (forwarded)
            saveLane(*hold.lane);
        else if (message.call)
            _answers.emplace_back(message.call, outcome.reply);
        conclude(queue.name, message, forwarded ? Fate::Forwarded : Fate::Consumed, outcome.by);
        return remove(hold, &QueueCounters::completed);
    }
    const std::string error = outcome.error.substr(0, limits::errorText);
    if (message.call) {
        _answers.emplace_back(message.call, Reply{Status::ConsumerFailed, error});
        conclude(queue.name, message, Fate::Consumed, outcome.by + ", which failed: " + error);
        return remove(hold, &QueueCounters::completed);
    }

    auto failed = std::make_shared<Message>(message);
    failed->lastError = error;
    failed->failures += 1;
    failed->attempts += outcome.verdict == Verdict::Unavailable ? 0 : 1;
    if (outcome.verdict == Verdict::Reject) {
        addDeadLetter(*failed, queue.name, "rejected: " + error);
        remove(hold, &QueueCounters::deadLettered);
    } else if (outcome.verdict == Verdict::Retry && queue.settings.retry.exhausted(failed->attempts)) {
        addDeadLetter(*failed, queue.name, "failed " + std::to_string(failed->attempts) + " times: " + error);
        remove(hold, &QueueCounters::deadLettered);
    } else {
        failed->retryAt = _now + queue.settings.retry.delayAfter(failed->failures);
        if (error != message.lastError || failed->failures == 1)
            note(Severity::Warning, "will be offered again in " + queue.name.text() + ": " + error, failed);
        // Readers take whatever is ready, so the message must wait elsewhere.
        if (hold.holder == Hold::Holder::Reader && outcome.verdict == Verdict::Retry) {
            failed->dueAt = failed->retryAt;
            append(hold.lane->queue, std::move(failed), true);
            return remove(hold, &QueueCounters::retried);
        }
        _changes.push_back(
            {Change::Type::Replace, hold.lane, std::move(failed), &hold, &QueueCounters::retried});
    }
}

void Commit::expire(Hold& hold) {
    const Message& message = *hold.message;
    const Queue& queue = hold.lane->queue;
    if (message.ownLifetime || queue.settings.discardExpired || !message.persistent()) {
        const char* when =
            message.ownLifetime ? "at the end of the sender's lifetime" : "after defaultWaitTime";
        note(message.ownLifetime ? Severity::Information : Severity::Warning,
             "discarded from " + queue.name.text() + ' ' + when, hold.message);
        conclude(queue.name, message, Fate::Expired, when);
    } else {
        addDeadLetter(message, queue.name, "expired after defaultWaitTime");
    }
    remove(hold, &QueueCounters::expired);
}

void Commit::erase(Hold& hold, const std::string& by) {
    conclude(hold.lane->queue.name, *hold.message, Fate::Deleted, by);
    remove(hold, &QueueCounters::completed);
}

void Commit::deadLetter(Hold& hold, const std::string& reason) {
    // The sender of a synchronous message learns its fate at the deadline.
    if (hold.message->call)
        conclude(hold.lane->queue.name, *hold.message, Fate::Deleted, reason);
    else
        addDeadLetter(*hold.message, hold.lane->queue.name, reason);
    remove(hold, &QueueCounters::deadLettered);
}

void Commit::reschedule(Hold& hold) {
    append(hold.lane->queue, std::make_shared<Message>(*hold.message), true);
    remove(hold, nullptr);
}

void Commit::conclude(const QueueName& queue, const Message& message, Fate fate, std::string_view detail) {
    if (_history)
        _history->add(queue, message, fate, detail);
    // The sender of a dead letter has heard of it already.
    if (!message.reports.any() || message.deadLetter || fate == Fate::Forwarded || fate == Fate::Moved)
        return;
    if (fate != Fate::Consumed)
        report(queue, message, nameOf(fate), detail);
    else if (message.reports.delivery)
        report(queue, message, "delivery");
}

void Commit::addDeadLetter(const Message& message, const QueueName& queue, const std::string& reason) {
    conclude(queue, message, Fate::DeadLettered, reason);
    const auto dead = std::make_shared<Message>(Message{message, message.body});
    dead->kind = Kind::Persistent;
    dead->attempts = message.attempts;
    dead->deadLetter =
        std::make_shared<DeadLetter>(DeadLetter{reason, replayAddress(*_core.topology, queue), _wall});
    append(_core.queues.get({{}, {{}, deadLetterQueue}}), dead);
    note(Severity::Warning,
         "moved from " + dead->deadLetter->address.text() + " to " + deadLetterQueue + ": " + reason, dead);
}

} // namespace waybill
