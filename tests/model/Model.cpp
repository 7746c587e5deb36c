#include "tests/model/Model.h"

#include <algorithm>

namespace waybill::test {
namespace {

std::string keyOf(const Put& put) {
    return put.to.queue + ' ' + put.idempotencyKey;
}

Millis timerOf(const Model::Entry& entry) {
    return entry.delayed ? entry.dueAt : entry.expiresAt != 0 ? entry.expiresAt : never;
}

} // namespace

Model::Answer Model::put(const Put& put) {
    if (const auto key = _keys.find(keyOf(put)); key != _keys.end() && _now < key->second.until) {
        const bool same =
            key->second.name == put.envelope.name && key->second.checksum == put.body.checksum();
        return same ? Answer{.earlier = key->second.id} : Answer{Status::KeyReused};
    }
    const Answer answer = add(put.to.queue, put.envelope, put.body, put.delay,
                              put.lifetime != 0 ? std::optional(put.lifetime) : std::nullopt);
    if (answer.entry && !put.idempotencyKey.empty())
        _keys[keyOf(put)] = {put.envelope.name, put.body.checksum(), answer.entry->persistent(),
                             _now + _topology.idempotencyWindow};
    return answer;
}

void Model::noteId(const Put& put, const MessageId& id) {
    if (!put.idempotencyKey.empty())
        _keys.at(keyOf(put)).id = id;
}

Model::Answer Model::add(const std::string& queue, const Envelope& envelope, const Body& body, Millis delay,
                         std::optional<Millis> lifetime) {
    const QueueSettings& settings = _topology.queues.at(queue);
    if (pauses[queue].puts)
        return {Status::PutsPaused};
    if (settings.maxDepth != 0 && listing(queue).size() >= settings.maxDepth)
        return {Status::QueueFull};

    Entry& entry = _entries.emplace_back(Entry{{envelope, body}, queue, delay > 0});
    entry.dueAt = delay > 0 ? _now + delay : 0;
    entry.ownLifetime = lifetime.has_value();
    if (lifetime)
        entry.expiresAt = _now + *lifetime;
    else if (settings.waitTime != 0)
        entry.expiresAt = _now + delay + settings.waitTime;
    return {Status::Ok, &entry};
}

Model::Answer Model::read(const Read& read) {
    const bool byStamp = read.selector.stamp.has_value();
    if (pauses[read.queue].delivery && !byStamp)
        return {Status::DeliveryPaused};
    for (Entry* entry : listing(read.queue)) {
        const bool isReady = entry->lease == 0 && !entry->delayed;
        if (!read.selector.matches(*entry) || !(isReady || byStamp) ||
            (entry->lease == 0 && entry->expired(_now)))
            continue;
        if (read.lease != 0 && entry->lease != 0)
            return {Status::Leased};
        if (read.lease != 0)
            entry->leaseEnd = read.lease == never ? never : _now + read.lease;
        return {Status::Ok, entry};
    }
    return {Status::NoMessage};
}

void Model::settle(Entry& entry, Outcome::Verdict verdict) {
    using enum Outcome::Verdict;
    const RetryPolicy& retry = _topology.queues.at(entry.queue).retry;
    entry.lease = 0;
    if (verdict == Done)
        return remove(entry);
    ++entry.failures;
    if (verdict == Unavailable)
        return;
    if (++entry.attempts >= retry.maxAttempts || verdict == Reject)
        return deadLetter(entry);
    entry.dueAt = _now + retry.delayAfter(entry.failures);
    entry.delayed = true;
    moveToEnd(entry);
}

Status Model::commit(const std::vector<Put>& puts, Entry& done) {
    const std::size_t before = _entries.size();
    done.lease = 0;
    for (const Put& each : puts) {
        if (const Status status = put(each).status; status != Status::Ok) {
            _entries.resize(before);
            return status;
        }
    }
    remove(done);
    return Status::Ok;
}

SweepResult Model::sweep(const Sweep& sweep) {
    using enum Sweep::Action;
    SweepResult result;
    for (const Entry* entry : listing(sweep.action == Replay ? deadLetterQueue : sweep.queue)) {
        if (!sweep.selector.matches(*entry))
            continue;
        const auto move = [&] {
            return add(sweep.action == Replay ? entry->deadLetter->address.queue : sweep.to.queue, *entry,
                       entry->body, std::max<Millis>(entry->dueAt - _now, 0),
                       entry->ownLifetime ? std::optional(entry->expiresAt - _now) : std::nullopt);
        };
        if (entry->lease != 0 || (sweep.action != Delete && move().status != Status::Ok)) {
            ++result.refused;
        } else {
            ++result.done;
            remove(*entry);
        }
    }
    return result;
}

void Model::restart() {
    _entries.remove_if([](const Entry& entry) { return !entry.persistent(); });
    std::erase_if(_keys, [](const auto& key) { return !key.second.persistent; });
    for (Entry& entry : _entries)
        entry.lease = 0;
}

void Model::advance(Millis time) {
    _now += time;
    std::vector<Entry*> due;
    for (Entry& entry : _entries) {
        if (entry.leaseEnd <= _now)
            entry.lease = 0;
        if (entry.lease == 0 && timerOf(entry) <= _now)
            due.push_back(&entry);
    }
    std::stable_sort(due.begin(), due.end(),
                     [](const Entry* left, const Entry* right) { return timerOf(*left) < timerOf(*right); });
    for (Entry* entry : due) {
        if (!entry->expired(_now)) {
            entry->delayed = false;
            moveToEnd(*entry);
        } else if (entry->ownLifetime || !entry->persistent()) {
            remove(*entry);
        } else {
            deadLetter(*entry);
        }
    }
}

std::vector<Model::Entry*> Model::listing(const std::string& queue) {
    std::vector<Entry*> entries;
    for (Entry& entry : _entries)
        if (entry.queue == queue)
            entries.push_back(&entry);
    const auto rank = [](const Entry* entry) { return entry->delayed ? -1 : entry->priority; };
    std::stable_sort(entries.begin(), entries.end(),
                     [&](const Entry* left, const Entry* right) { return rank(left) > rank(right); });
    return entries;
}

std::vector<Model::Entry*> Model::leased() {
    std::vector<Entry*> entries;
    for (Entry& entry : _entries)
        if (entry.lease != 0)
            entries.push_back(&entry);
    return entries;
}

void Model::moveToEnd(Entry& entry) {
    _entries.splice(
        _entries.end(), _entries,
        std::find_if(_entries.begin(), _entries.end(), [&](const Entry& each) { return &each == &entry; }));
}

void Model::deadLetter(Entry& entry) {
    Entry& dead = _entries.emplace_back(Entry{{entry, entry.body}, deadLetterQueue});
    dead.kind = Kind::Persistent;
    dead.attempts = entry.attempts;
    dead.deadLetter = std::make_shared<DeadLetter>(DeadLetter{{}, {{}, entry.queue}});
    remove(entry);
}

void Model::remove(const Entry& entry) {
    _entries.remove_if([&](const Entry& each) { return &each == &entry; });
}

} // namespace waybill::test
