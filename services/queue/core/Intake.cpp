#include "services/queue/Codec.h"
#include "services/queue/Limits.h"
#include "services/queue/core/Commit.h"

#include <algorithm>

namespace waybill {
namespace {

/// Tells a repeat of a put from another message with the same key.
std::string fingerprintOf(const Put& put) {
    std::string fingerprint;
    Encoder(fingerprint).number(put.body.size()).number(put.body.checksum()).text(put.envelope.name);
    return fingerprint;
}

/// Unset if the put is to be stored. The key of a message that was only in memory ends with that memory.
std::optional<Receipt> repeatedReceipt(const Put& put, std::string_view record, Epoch epoch) {
    Decoder in(record);
    if (in.atEnd())
        return std::nullopt;
    if (const Epoch onlyIn = in.number(); onlyIn != 0 && onlyIn != epoch)
        return std::nullopt;
    if (in.text() != fingerprintOf(put))
        return Receipt{Status::KeyReused};
    return Receipt{Status::Ok, in.id(), in.number(), put.envelope.name, in.number(), true};
}

/// Whether the server that it has just reached had it before.
bool hasReturned(const Message& message) {
    const auto& hops = message.hops;
    return !hops.empty() && (message.origin == hops.back().server ||
                             std::any_of(hops.begin(), hops.end() - 1,
                                         [&](const Hop& hop) { return hop.server == hops.back().server; }));
}

} // namespace

RecordKey receiptKey(const Put& put) {
    RecordKey key{RecordKind::IdempotencyKey};
    Encoder(key.name).address(put.to).text(put.caller).text(put.idempotencyKey);
    return key;
}

/// A message on its way into one queue, or into each queue of a topic or a group.
struct Commit::Draft {
    std::shared_ptr<Message> message;
    std::optional<Millis> lifetime;
    Millis delay = 0;
    /// Whether it has no id yet.
    bool isNew = false;
    bool isReport = false;
    enum class Steps { CheckAndStage, Check, Stage } steps = Steps::CheckAndStage;
};

Status Commit::admit(const Queue& queue, std::uint64_t size, std::size_t memory) const {
    const Queue& limiting = queue.limiting();
    const QueueSettings& settings = limiting.settings;
    const Topology& topology = *_core.topology;
    const auto passes = [](std::uint64_t amount, std::uint64_t limit) {
        return limit != 0 && amount > limit;
    };
    if (size > topology.maxMessageSize || passes(size, settings.maxMessageSize) ||
        passes(size, settings.maxBytes) || memory > topology.memoryLimit)
        return Status::TooLarge;
    if (limiting.pauses.puts)
        return Status::PutsPaused;

    if (settings.maxDepth != 0 || settings.maxBytes != 0) {
        const Usage usage = limiting.usage() += limiting.staged;
        if (passes(usage.messages + 1, settings.maxDepth) || passes(usage.bytes + size, settings.maxBytes))
            return Status::QueueFull;
    }
    if (memory == 0)
        return _room == 0 ? Status::DiskFull : Status::Ok;
    return _core.memoryUsed + _stagedMemory + memory > topology.memoryLimit ? Status::MemoryFull : Status::Ok;
}

Status Commit::admitAll(const std::vector<Queue*>& queues, const Message& message) {
    if (message.body.isLost())
        return Status::StoreAway;
    const auto leaving = std::count_if(queues.begin(), queues.end(),
                                       [](const Queue* queue) { return queue->settings.forwards(); });
    // A loop that is copied to several servers in each round would fill the disks before the hop limit.
    if (leaving != 0 && (message.hops.size() >= limits::hops || (leaving > 1 && hasReturned(message))))
        return Status::TooManyHops;

    const std::size_t memory = message.persistent() ? 0 : queues.size() * message.footprint();
    Status status = Status::Ok;
    // Several copies may share a transmission queue, and its limits.
    for (Queue* queue : queues) {
        if (status == Status::Ok)
            status = admit(*queue, message.body.size(), memory);
        queue->limiting().staged.add(message);
    }
    for (Queue* queue : queues)
        queue->limiting().staged.remove(message);
    return status;
}

Queue* Commit::queueFor(const QueueName& name, const Draft& draft) {
    Queues& queues = _core.queues;
    const bool isThere = queues.mayGet(name);
    // A check may run beside the store thread's commit, so it reuses nothing.
    if (draft.steps == Draft::Steps::Check)
        return &queues.get(isThere ? name : QueueName{{}, {{}, name.link}});

    Queue* queue = isThere ? &queues.get(name) : queues.reuseFor(name, _now);
    if (!queue)
        return nullptr;
    queue->lastAddressed = _now;
    if (!isThere)
        for (const auto& lane : queue->lanes)
            saveLane(*lane);
    return queue;
}

Status Commit::findQueues(const Resolution& resolution, const Draft& draft, std::vector<Queue*>& queues) {
    Message& message = *draft.message;
    if (resolution.status != Status::Ok)
        return resolution.status;
    if (!resolution.topic && !resolution.group) {
        Queue* queue = queueFor(resolution.queue, draft);
        if (!queue)
            return Status::TooManyAddresses;
        queues.push_back(queue);
        return Status::Ok;
    }
    if (message.kind == Kind::Synchronous)
        return Status::NotForCalls;

    std::vector<Address> addresses;
    if (resolution.topic) {
        const std::string& base = *resolution.topic;
        message.topic = base + (base.empty() || message.topic.empty() ? "" : "/") + message.topic;
        if (message.topic.empty() || message.topic.size() > limits::field)
            return message.topic.empty() ? Status::NoSuchQueue : Status::TooLarge;
        addresses = _core.subscribers.queuesFor(message.topic);
        _core.subscribers.watch();
    } else {
        for (const auto& server : *resolution.group)
            addresses.push_back({server, resolution.queue.address.queue});
    }
    for (const Address& address : addresses) {
        if (resolution.topic && address.server.empty() && address.queue.starts_with(subscriberPrefix)) {
            queues.push_back(_core.queues.find(address.queue));
            continue;
        }
        // A subscription may name a group, but none of them leads to a topic or to a group in a group.
        const Resolution next = resolve(*_core.topology, address);
        if (next.topic || (next.group && resolution.group))
            return Status::NoSuchQueue;
        if (const Status status = findQueues(next, draft, queues); status != Status::Ok)
            return status;
    }
    std::unordered_set<const Queue*> seen;
    std::erase_if(queues, [&](const Queue* queue) { return !seen.insert(queue).second; });
    return Status::Ok;
}

Receipt Commit::distribute(const Address& to, const Draft& draft) {
    const Resolution resolution = resolve(*_core.topology, to);
    Message& message = *draft.message;
    if (message.priority == priorityOfQueue)
        message.priority = resolution.priority;
    std::vector<Queue*> queues;
    if (const Status status = findQueues(resolution, draft, queues); status != Status::Ok)
        return {status};
    // Only the sender of a new message is there to hear that nobody got it.
    if (queues.empty() && (!draft.isNew || draft.isReport))
        return {Status::NoSubscriber};

    if (!_core.queues.hasLanesFor(std::count_if(queues.begin(), queues.end(),
                                                [](const Queue* queue) { return queue->lanes.empty(); })))
        return {Status::TooManyAddresses};
    if (draft.steps != Draft::Steps::Stage)
        if (const Status status = admitAll(queues, message); status != Status::Ok)
            return {status};
    if (draft.steps == Draft::Steps::Check)
        return {};

    Receipt receipt{.name = message.name, .copies = queues.size()};
    const bool single = !resolution.topic && !resolution.group;
    for (Queue* queue : queues) {
        const auto copy = single ? draft.message : std::make_shared<Message>(message);
        copy->dueAt = draft.delay > 0 ? _now + draft.delay : 0;
        copy->ownLifetime = draft.lifetime.has_value();
        if (draft.lifetime)
            copy->expiresAt = _now + *draft.lifetime;
        else if (queue->settings.waitTime != 0)
            copy->expiresAt = _now + draft.delay + queue->settings.waitTime;

        append(*queue, copy);
        if (resolution.group && queue != queues.front())
            copy->id = receipt.id;
        else if (draft.isNew || resolution.topic)
            copy->id = MessageId::of(_core.epoch, ++_core.lastSerial, copy->stamp);
        if (queue == queues.front())
            receipt.id = copy->id;
        if (single)
            receipt.stamp = copy->stamp;
        if (copy->reports.arrival && !queue->settings.forwards())
            report(queue->name, *copy, "arrival");
    }
    return receipt;
}

Commit::Draft Commit::draftOf(const Put& put, const std::shared_ptr<Call>& call) const {
    Draft draft{std::make_shared<Message>(Message{put.envelope, put.body}), {}, put.delay, true};
    if (put.lifetime != 0 || call)
        draft.lifetime = put.lifetime;
    Message& message = *draft.message;
    message.putTime = _wall;
    message.origin = _core.topology->server;
    message.call = call;
    if (!message.replyTo.queue.empty())
        message.replyTo = resolveReply(*_core.topology, message.replyTo);
    return draft;
}

Status Commit::check(const Put& put) {
    Draft draft = draftOf(put, nullptr);
    draft.steps = Draft::Steps::Check;
    return distribute(put.to, draft).status;
}

void Commit::putChecked(const Put& put) {
    // Only a reload since the check can make this fail.
    force(put.to, draftOf(put, nullptr));
}

void Commit::force(const Address& to, Draft draft) {
    draft.steps = Draft::Steps::Stage;
    if (const Status status = distribute(to, draft).status; status != Status::Ok) {
        draft.message->id = MessageId::of(_core.epoch, ++_core.lastSerial, 0);
        addDeadLetter(*draft.message, {{}, to}, std::string(describe(status)));
    }
}

void Commit::report(const QueueName& queue, const Message& message, std::string_view kind,
                    std::string_view detail) {
    const std::string place =
        Address{queue.address.server.empty() ? _core.topology->server : queue.address.server,
                queue.address.queue}
            .text();
    Put put{message.replyTo,
            {.name = message.name,
             .kind = message.persistent() ? Kind::Persistent : Kind::Asynchronous,
             .priority = message.priority,
             .contentType = "text/plain; charset=utf-8",
             .correlationId = message.id.hex(),
             .properties = {{"report", std::string(kind)}, {"reportQueue", place}}}};
    std::string text = std::string(kind) + ": " + summaryOf(message) + " for " + place;
    if (!message.correlationId.empty())
        put.envelope.properties.push_back({"reportCorrelationId", message.correlationId});
    if (!detail.empty())
        text.append(": ").append(detail);
    put.body = Body(text + '\n');
    Draft draft = draftOf(put, nullptr);
    draft.isReport = true;
    force(put.to, std::move(draft));
}

Status Commit::putAll(const std::vector<Put>& puts) {
    const auto changes = _changes.size();
    const auto before = std::tuple(_room, _stagedMemory);
    // Only a report that becomes a dead letter leaves further traces.
    std::optional<std::tuple<decltype(_history), decltype(_notes)>> traces;
    if (puts.size() > 1 &&
        std::any_of(puts.begin(), puts.end(), [](const Put& put) { return put.envelope.reports.arrival; }))
        traces.emplace(_history, _notes);
    for (const Put& put : puts) {
        const Status status = distribute(put.to, draftOf(put, nullptr)).status;
        if (status == Status::Ok)
            continue;
        for (; _changes.size() > changes; _changes.pop_back())
            _changes.back().lane->queue.limiting().staged.remove(*_changes.back().message);
        std::tie(_room, _stagedMemory) = before;
        if (traces)
            std::tie(_history, _notes) = std::move(*traces);
        return status;
    }
    return Status::Ok;
}

Receipt Commit::put(const Put& put, const std::shared_ptr<Call>& call) {
    const bool keyed = !put.idempotencyKey.empty();
    if (keyed)
        if (auto earlier = repeatedReceipt(put, record(receiptKey(put)), _core.epoch))
            return std::move(*earlier);

    Receipt receipt = distribute(put.to, draftOf(put, call));
    if (keyed && receipt.status == Status::Ok) {
        Record kept{receiptKey(put), {}, _now + _core.topology->idempotencyWindow};
        Encoder(kept.value)
            .number(put.envelope.kind == Kind::Persistent ? 0 : _core.epoch)
            .text(fingerprintOf(put))
            .id(receipt.id)
            .number(receipt.stamp)
            .number(receipt.copies);
        keep(std::move(kept));
    }
    return receipt;
}

Status Commit::arrive(const Arrival& arrival) {
    if (arrival.body.isLost())
        return Status::StoreAway;
    const Draft draft{std::make_shared<Message>(Message{arrival.envelope, arrival.body}), arrival.lifetime,
                      arrival.delay};
    Message& message = *draft.message;
    const bool loops = message.hops.size() >= limits::hops;
    if (!loops)
        message.hops.push_back({_core.topology->server, _wall});
    // The fault may be that its sender has no right to the reply address.
    if (!arrival.fault.empty())
        message.reports = {};
    if (arrival.onReply)
        message.call = std::make_shared<Call>(Call{arrival.onReply});

    Status status = loops ? Status::TooManyHops : Status::Forbidden;
    if (!loops && arrival.fault.empty())
        status = distribute(arrival.to, draft).status;
    if (status == Status::Ok)
        return status;
    if (message.call) {
        _answers.emplace_back(message.call, Reply{status});
        return Status::Ok;
    }
    if (isTemporary(status))
        return status;
    if (_room == 0)
        return Status::DiskFull;
    message.topic = arrival.envelope.topic;
    addDeadLetter(message, {{}, arrival.to},
                  status == Status::Forbidden ? arrival.fault : std::string(describe(status)));
    return Status::Ok;
}

Status Commit::move(Hold& hold, const Address& to) {
    const Message& message = *hold.message;
    const Millis delay = std::max<Millis>(message.dueAt - _now, 0);
    Draft draft{std::make_shared<Message>(Message{message, message.body}), {}, delay};
    if (message.ownLifetime)
        draft.lifetime = message.expiresAt - _now;
    draft.message->call = message.call;
    draft.message->hops.clear();
    const Status status = distribute(to, draft).status;
    if (status == Status::Ok) {
        conclude(hold.lane->queue.name, message, Fate::Moved, to.text());
        remove(hold, &QueueCounters::completed);
    }
    return status;
}

} // namespace waybill
