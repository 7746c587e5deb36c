#include "services/queue/Engine.h"

#include "services/queue/Codec.h"
#include "services/queue/Resolution.h"
#include "services/queue/core/Browsing.h"
#include "services/queue/core/Commit.h"
#include "services/queue/core/InOrder.h"
#include "services/queue/core/Report.h"
#include "services/queue/core/StoreThread.h"
#include "services/queue/core/Sweeping.h"
#include "services/queue/core/Units.h"

#include <algorithm>

namespace waybill {
namespace {

constexpr std::string_view putsPause = "puts ";
constexpr std::string_view deliveryPause = "delivery ";

Record pauseRecord(std::string_view what, const std::string& queue, bool paused) {
    return {{RecordKind::Pause, std::string(what) + queue}, paused ? "paused" : ""};
}

/// How a lease ends if what it publishes cannot be put now.
std::optional<Outcome> refusalOf(const std::vector<Put>& published, Commit trial) {
    for (const Put& put : published) {
        if (const Status status = trial.check(put); status != Status::Ok)
            return Outcome{isTemporary(status) ? Outcome::Verdict::Unavailable : Outcome::Verdict::Retry,
                           "cannot publish to " + put.to.text() + ": " + std::string(describe(status))};
    }
    return std::nullopt;
}

} // namespace

Engine::Engine(Store& store, const Clock& clock, Log log)
    : Engine(store, clock, std::move(log), Status::Stopping) {
    open();
}

Engine::Engine(Store& store, const Clock& clock, Log log, Status absence)
    : _core(std::make_unique<Core>(store, clock, std::move(log))) {
    _core->closedBy = absence;
}

Engine::~Engine() = default;

void Engine::configure(std::shared_ptr<const Topology> topology) {
    _core->store.setLimits({topology->diskReserve, topology->historySize});
    const Locked locked(*_core);
    _core->topology = std::move(topology);
    const auto& declared = _core->topology->queues;
    // Messages that were bound to a server may be free to expire now.
    _core->timers.rewind();
    for (const auto& entry : declared)
        _core->queues.get({{}, {{}, entry.first}});

    for (const auto& queue : _core->queues.all()) {
        const bool forwardedEarly = queue->settings.forwardsEarly();
        if (queue->whole || !queue->subscription.empty()) {
            // The configuration has no settings for these.
        } else if (const auto found = declared.find(queue->name.address.queue); found != declared.end()) {
            queue->declared = true;
            queue->settings = found->second;
        } else {
            queue->declared = false;
            queue->settings = {};
        }
        for (const auto& lane : queue->lanes)
            if (lane->usage.messages != 0 &&
                (forwardedEarly != queue->settings.forwardsEarly() || lane->window.hasParked()))
                lane->window.clear();
        _core->rulesChanged(*queue);
    }
}

std::shared_ptr<const Topology> Engine::topology() const {
    const Locked locked(*_core);
    return _core->topology;
}

Status Engine::availability() const {
    const Locked locked(*_core);
    return _core->availability();
}

Peer Engine::self() const {
    const Locked locked(*_core);
    return {_core->topology->server, _core->firstEpoch};
}

Millis Engine::now() const {
    return _core->time.now();
}

Millis Engine::wallTimeOf(Millis time) const {
    return time - _core->time.skew();
}

void Engine::put(Put put, std::function<void(const Receipt&)> handler) {
    auto unit = putUnit(std::move(put), nullptr, std::move(handler));
    const Locked locked(*_core);
    _core->submit(std::move(unit));
}

void Engine::call(Put put, ReplyHandler handler) {
    put.envelope.kind = Kind::Synchronous;
    auto unit = putUnit(std::move(put), std::make_shared<Call>(Call{std::move(handler)}), {});
    const Locked locked(*_core);
    _core->submit(std::move(unit));
}

void Engine::answer(const std::shared_ptr<Call>& call, Reply reply) {
    const Locked locked(*_core);
    _core->answer(*call, std::move(reply));
}

Status Engine::admits(const Address& to, std::uint64_t size) const {
    const auto room = _core->store.room();
    const Locked locked(*_core);
    if (const Status status = _core->availability(); isAbsence(status))
        return status;
    const Resolution resolution = resolve(*_core->topology, to);
    if (resolution.status != Status::Ok)
        return resolution.status;
    const Queue anyOther;
    const auto& [link, address] = resolution.queue;
    const Queue& queue = resolution.topic || resolution.group
                             ? anyOther
                             : _core->queues.get({{}, {{}, link.empty() ? address.queue : link}});
    return Commit(*_core, {}, room - std::min(room, size)).admit(queue, size, 0);
}

bool Engine::hasRoom() const {
    return _core->store.room() != 0;
}

std::unique_ptr<BodyWriter> Engine::createBody() {
    return _core->store.createBody();
}

void Engine::submit(std::unique_ptr<Work> work) {
    const Locked locked(*_core);
    _core->submit(workUnit(std::move(work)));
}

void Engine::commit(UnitOfWork work, std::function<void(Status)> handler) {
    std::vector<UnitOfWork> units;
    units.push_back(std::move(work));
    commit(std::move(units), std::make_shared<Series>(),
           [handler = std::move(handler)](std::size_t /*committed*/, Status status) {
               if (handler)
                   handler(status);
           });
}

void Engine::commit(std::vector<UnitOfWork> units, std::shared_ptr<Series> series,
                    std::function<void(std::size_t, Status)> handler) {
    const Locked locked(*_core);
    _core->submit(seriesUnit(*_core, std::move(units), std::move(series), std::move(handler)));
}

ReadId Engine::read(Read read, std::function<void(const Delivery&)> handler) {
    const Locked locked(*_core);
    return _core->readers.start(std::move(read), std::move(handler));
}

void Engine::cancel(ReadId read) {
    const Locked locked(*_core);
    _core->readers.cancel(read);
}

void Engine::endReads(const void* owner) {
    const Locked locked(*_core);
    _core->readers.endAll(owner);
}

void Engine::watchQueue(const std::string& name, std::function<void()> wake) {
    const Locked locked(*_core);
    Queue& queue = _core->queues.get({{}, {{}, name}});
    queue.wakeConsumers = std::move(wake);
    queue.consumersAsleep = true;
    if (queue.usage().messages != 0)
        _core->wakeTakers(queue);
}

std::optional<Delivery> Engine::takeInOrder(const std::string& name) {
    const Locked locked(*_core);
    Queue* queue = _core->queues.find(name);
    return queue ? waybill::takeInOrder(*_core, *queue) : std::nullopt;
}

void Engine::settle(LeaseId lease, Outcome outcome, std::function<void(Status)> handler) {
    const bool publishes = outcome.verdict == Outcome::Verdict::Done && !outcome.published.empty();
    const auto room = publishes ? _core->store.room() : 0;
    const Locked locked(*_core);
    if (publishes)
        if (auto refusal = refusalOf(outcome.published, Commit(*_core, {}, room)))
            outcome = std::move(*refusal);
    if (Hold* hold = _core->leases.running(lease))
        _core->submit(settleUnit(*_core, {hold}, std::move(outcome), std::move(handler)));
    else
        _core->defer(std::move(handler), _core->leases.endStale(lease));
}

void Engine::remove(Read read, std::string by, std::function<void(Status)> handler) {
    read.lease = never;
    this->read(std::move(read),
               [this, by = std::move(by), handler = std::move(handler)](const Delivery& delivery) {
                   if (delivery.status == Status::Ok)
                       settle(delivery.lease, {.by = by}, handler);
                   else
                       handler(delivery.status);
               });
}

bool Engine::release(LeaseId lease) {
    const Locked locked(*_core);
    Hold* hold = _core->leases.running(lease);
    if (hold)
        _core->leases.giveBack(*hold);
    else
        _core->leases.endStale(lease);
    return hold != nullptr;
}

void Engine::releaseAll(std::vector<LeaseId> leases) {
    // A reader that waits gets the first one that returns, and leases are numbered as they were granted.
    std::sort(leases.begin(), leases.end());
    const Locked locked(*_core);
    for (const LeaseId lease : leases)
        if (Hold* hold = _core->leases.running(lease))
            _core->leases.giveBack(*hold);
}

bool Engine::renew(LeaseId lease, Millis duration) {
    const Locked locked(*_core);
    Hold* hold = _core->leases.running(lease);
    if (hold)
        _core->leases.limit(*hold, duration);
    return hold != nullptr;
}

bool Engine::isLeaseOn(LeaseId lease, const std::string& queue, Sequence stamp) const {
    const Locked locked(*_core);
    const Hold* hold = _core->leases.running(lease);
    return hold && hold->holder == Hold::Holder::Reader && hold->message->stamp == stamp &&
           &hold->lane->queue == _core->queues.find(queueBehind(*_core->topology, queue));
}

std::string Engine::subscribe(const std::string& pattern) {
    const Locked locked(*_core);
    return _core->subscribers.add(pattern);
}

void Engine::unsubscribe(const std::string& name) {
    const Locked locked(*_core);
    _core->subscribers.remove(name);
}

void Engine::watchLink(const std::string& link, std::function<void()> wake) {
    const Locked locked(*_core);
    _core->outbound.watch(link, std::move(wake));
}

bool Engine::hasWorkFor(const std::string& link, const std::optional<Peer>& peer) const {
    const Locked locked(*_core);
    return _core->outbound.hasWorkFor(link, peer);
}

void Engine::setLinkDown(const std::string& link, bool down) {
    const Locked locked(*_core);
    _core->outbound.setDown(link, down);
}

void Engine::claim(const Claim& claim, std::function<void(Status, std::vector<Parcel>)> handler) {
    Core& core = *_core;
    const Locked locked(core);
    const auto parcels = std::make_shared<std::vector<Parcel>>(core.outbound.claim(claim));
    if (parcels->empty())
        return core.defer(std::move(handler), Status::Ok, std::vector<Parcel>());

    const auto stage = [&core, parcels](Commit& commit) {
        for (const auto& parcel : *parcels)
            commit.saveLane(core.queues.lane(parcel.lane));
    };
    core.submit(unitOf(stage, [&core, parcels, handler = std::move(handler)](Status status) {
        if (status != Status::Ok)
            for (const auto& parcel : std::exchange(*parcels, {}))
                for (const auto& delivery : parcel.deliveries)
                    core.leases.giveBack(core.leases.at(delivery.lease));
        core.defer(handler, status, std::move(*parcels));
    }));
}

void Engine::acknowledge(const Parcel& parcel, const Peer& peer, std::size_t taken) {
    const Locked locked(*_core);
    // Messages whose removal has failed are confirmed again, after later ones.
    const auto note = [&](const Tag& tag) {
        Tag& acknowledged = _core->queues.lane(parcel.lane).handoverTo(peer).acknowledged;
        if (tag.sequence > acknowledged.sequence)
            acknowledged = tag;
    };
    if (parcel.deliveries.empty())
        note(parcel.acknowledged);
    std::vector<Hold*> confirmed;
    for (const auto& delivery : parcel.deliveries) {
        Hold& hold = _core->leases.at(delivery.lease);
        if (confirmed.size() < taken)
            confirmed.push_back(&hold);
        else
            _core->leases.giveBack(hold);
    }
    if (confirmed.empty())
        return;
    const Message& last = *confirmed.back()->message;
    note({last.epoch, last.sequence});
    _core->submit(settleUnit(*_core, std::move(confirmed), {.by = peer.server}, {}));
}

void Engine::pause(const std::string& name, std::optional<bool> puts, std::optional<bool> delivery,
                   std::function<void(Status)> handler) {
    Core& core = *_core;
    const Locked locked(core);
    Queue* queue = core.queues.find(name);
    if (!queue)
        return core.defer(std::move(handler), Status::NoSuchQueue);

    const auto stage = [=](Commit& commit) {
        if (puts)
            commit.keep(pauseRecord(putsPause, name, *puts));
        if (delivery)
            commit.keep(pauseRecord(deliveryPause, name, *delivery));
    };
    core.submit(unitOf(stage, [=, &core, handler = std::move(handler)](Status status) {
        if (status == Status::Ok) {
            queue->pauses = {puts.value_or(queue->pauses.puts), delivery.value_or(queue->pauses.delivery)};
            core.rulesChanged(*queue);
        }
        core.defer(handler, status);
    }));
}

void Engine::browse(const std::string& name, Selector selector, BrowseCursor from, std::size_t limit,
                    std::function<void(Listing)> handler) {
    const Locked locked(*_core);
    if (Queue* queue = _core->queues.find(queueBehind(*_core->topology, name)))
        startBrowse(*_core, *queue, std::move(selector), from, std::max<std::size_t>(limit, 1),
                    std::move(handler));
    else
        _core->defer(std::move(handler), Listing{Status::NoSuchQueue});
}

void Engine::sweep(Sweep sweep, std::function<void(Status, SweepResult)> handler) {
    const Locked locked(*_core);
    startSweep(*_core, std::move(sweep), std::move(handler));
}

void Engine::trace(Selector selector, std::size_t limit, std::function<void(Trace)> handler) {
    const Locked locked(*_core);
    startTrace(*_core, std::move(selector), std::max<std::size_t>(limit, 1), std::move(handler));
}

std::vector<QueueStatus> Engine::status() const {
    std::vector<QueueStatus> all;
    // In slices, so that thousands of queues hold up no put.
    constexpr std::size_t slice = 256;
    for (std::size_t next = 0, count = 1; next < count;) {
        const Locked locked(*_core);
        const auto& queues = _core->queues.all();
        count = queues.size();
        for (const auto end = std::min(next + slice, count); next < end; ++next)
            if (const Queue& queue = *queues[next];
                !queue.whole && (queue.declared || queue.usage().messages != 0))
                all.push_back(reportOn(*_core, queue));
    }
    std::sort(all.begin(), all.end(),
              [](const auto& left, const auto& right) { return left.name < right.name; });
    return all;
}

std::optional<QueueStatus> Engine::status(const std::string& name) const {
    const Locked locked(*_core);
    const Queue* queue = _core->queues.find(name);
    return queue ? std::optional(reportOn(*_core, *queue)) : std::nullopt;
}

std::uint64_t Engine::commits() const {
    const Locked locked(*_core);
    return _core->commits;
}

bool Engine::work() {
    return workOnce(*_core);
}

void Engine::run() {
    workUntilStopped(*_core);
}

void Engine::stop() {
    const Locked locked(*_core);
    _core->stopped = true;
    _core->closedBy = Status::Stopping;
    close(*_core);
}

void Engine::open() {
    Core& core = *_core;
    Store& store = core.store;
    core.time.restore(store);
    const auto lanes = store.lanes();
    const auto paused = store.records(RecordKind::Pause);

    const Epoch epoch = drawRandom();
    Record epochs{{RecordKind::Server, "epochs"}};
    const auto earlier = store.record(epochs.key, 0);
    const Epoch firstEpoch = earlier.empty() ? epoch : Decoder(earlier).number();
    Encoder(epochs.value).number(firstEpoch).number(epoch);
    const Batch opening{.records = {epochs, core.time.note()}};
    try {
        store.commit(opening);
    } catch (const StoreFull&) {
        // The store has given up some of its ballast by now.
        store.commit(opening);
    }

    const Locked locked(core);
    // A suspend() until now has found nothing to close.
    if (!store.isHeld())
        throw StoreAway("the term ended while the store was being read");
    core.epoch = epoch;
    core.firstEpoch = firstEpoch;
    core.open = !core.stopped;
    if (core.closedBy == Status::Standby)
        core.closedBy = Status::StoreAway;
    for (const auto& lane : lanes)
        core.queues.restore(lane);
    for (const auto& record : paused) {
        const std::string& name = record.key.name;
        Pauses& pauses = core.queues.get({{}, {{}, name.substr(name.find(' ') + 1)}}).pauses;
        (name.starts_with(putsPause) ? pauses.puts : pauses.delivery) = true;
    }
    core.timers.rewind();
    core.subscribers.startAfresh();
    for (const auto& queue : core.queues.all()) {
        for (const auto& lane : queue->lanes)
            findOldest(core, *lane);
        core.wakeTakers(*queue);
    }
}

void Engine::suspend() {
    const Locked locked(*_core);
    if (_core->open)
        close(*_core);
}

void Engine::standBy(Status absence) {
    const Locked locked(*_core);
    if (!_core->stopped)
        _core->closedBy = absence;
    _core->forgetStore();
}

} // namespace waybill
