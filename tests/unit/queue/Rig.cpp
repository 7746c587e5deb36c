#include "tests/unit/queue/Rig.h"

#include "tests/unit/queue/StoreUnderTest.h"

#include <ostream>
#include <utility>

namespace waybill {

std::ostream& operator<<(std::ostream& out, Status status) {
    return out << codeOf(status);
}

namespace test {
namespace {

class ControlledStore : public Store {
public:
    ControlledStore(std::unique_ptr<Store> real, StoreControls& controls)
        : _real(std::move(real)), _controls(controls) {}

    void commit(const Batch& batch) override {
        if (_controls.full || (_controls.fullForPuts && !batch.added.empty()))
            throw StoreFull("the disk is full");
        _real->commit(batch);
        ++_controls.commits;
        if (std::exchange(_controls.breaks, false))
            throw StoreError("the sync failed");
    }

    Page scan(const Scan& scan) override {
        ++_controls.scans;
        return _real->scan(scan);
    }

    std::vector<LaneState> lanes() override { return _real->lanes(); }
    TimerPage timers(const TimerKey& after, Millis now) override { return _real->timers(after, now); }
    std::string record(const RecordKey& key, Millis now) override { return _real->record(key, now); }
    std::vector<std::string> valuesOf(const std::vector<RecordKey>& keys, Millis now) override {
        return _real->valuesOf(keys, now);
    }
    std::vector<Record> records(RecordKind kind) override { return _real->records(kind); }
    bool maintain(Millis now, bool idle) override { return _real->maintain(now, idle); }
    std::uint64_t room() override { return _real->room(); }
    void setLimits(const StoreLimits& limits) override { _real->setLimits(limits); }
    HistoryPlace history(HistoryPlace from, const std::function<void(std::string_view)>& visit) override {
        return _real->history(from, visit);
    }
    std::unique_ptr<BodyWriter> createBody() override { return _real->createBody(); }

private:
    const std::unique_ptr<Store> _real;
    StoreControls& _controls;
};

/// Starts a request with a handler, and works until that has been called.
template <typename Answer, typename Start>
Answer await(Rig& rig, const Start& start) {
    const auto answer = std::make_shared<std::optional<Answer>>();
    start([answer](Answer given) { *answer = std::move(given); });
    rig.work();
    return answer->value();
}

} // namespace

Rig::Rig(std::string id) {
    topology.server = std::move(id);
    topology.diskReserve = 0;
    queue();
    open();
}

Rig::~Rig() {
    close();
}

void Rig::configure() {
    _engine->configure(std::make_shared<Topology>(topology));
}

void Rig::close() {
    _engine.reset();
    _store.reset();
}

void Rig::open() {
    _store = std::make_unique<ControlledStore>(openStoreUnderTest(folder.path()), store);
    _engine = std::make_unique<Engine>(*_store, clock,
                                       [this](Severity, const std::string& line) { log += line + '\n'; });
    configure();
}

void Rig::restart() {
    close();
    clock.steadyTime = 77;
    open();
}

bool Rig::work() {
    bool worked = false;
    while (_engine->work())
        worked = true;
    return worked;
}

void Rig::advance(Millis time) {
    clock.advance(time);
    work();
}

void Rig::tidy() {
    while (_store->maintain(_engine->now(), true)) {
    }
}

void Rig::awaitBackground() {
    // Any read waits for it.
    _store->lanes();
}

Receipt Rig::put(Put put) {
    validate(put);
    return await<Receipt>(*this, [&](const auto& handler) { _engine->put(std::move(put), handler); });
}

Receipt Rig::put(const std::string& name, const std::string& queue) {
    return put(putOf(name, queue));
}

void Rig::putMany(std::size_t count, const std::string& prefix,
                  const std::function<void(Put&, std::size_t)>& adjust) {
    for (std::size_t index = 0; index < count; ++index) {
        Put put = putOf(prefix + std::to_string(index));
        if (adjust)
            adjust(put, index);
        _engine->put(std::move(put), {});
        if (index % 1000 == 999)
            work();
    }
    work();
}

Delivery Rig::read(Read read) {
    return await<Delivery>(*this, [&](const auto& handler) { _engine->read(std::move(read), handler); });
}

Status Rig::settle(LeaseId lease, Outcome outcome) {
    return await<Status>(*this,
                         [&](const auto& handler) { _engine->settle(lease, std::move(outcome), handler); });
}

std::optional<Delivery> Rig::takeInOrder(const std::string& queue) {
    auto delivery = _engine->takeInOrder(queue);
    while (!delivery && work())
        delivery = _engine->takeInOrder(queue);
    return delivery;
}

Status Rig::pause(std::optional<bool> puts, std::optional<bool> delivery, const std::string& queue) {
    return await<Status>(*this, [&](const auto& handler) { _engine->pause(queue, puts, delivery, handler); });
}

SweepResult Rig::sweep(Sweep sweep) {
    return await<SweepResult>(*this, [&](const auto& handler) {
        _engine->sweep(std::move(sweep), [handler](Status, SweepResult result) { handler(result); });
    });
}

std::vector<Passage> Rig::trace(Selector selector, std::size_t limit) {
    return await<Trace>(*this,
                        [&](const auto& handler) { _engine->trace(std::move(selector), limit, handler); })
        .passages;
}

Status Rig::commit(UnitOfWork work) {
    return await<Status>(*this, [&](const auto& handler) { _engine->commit(std::move(work), handler); });
}

void Rig::arrive(Arrival arrival) {
    struct Arriving : Work {
        void stage(Transaction& transaction) override { transaction.arrive(arrival); }
        void finish(Status /*status*/) override {}
        Arrival arrival;
    };
    auto arriving = std::make_unique<Arriving>();
    arriving->arrival = std::move(arrival);
    _engine->submit(std::move(arriving));
    work();
}

std::vector<MessagePtr> Rig::messages(const std::string& queue) {
    std::vector<MessagePtr> all;
    for (std::optional<BrowseCursor> from = BrowseCursor{}; from;) {
        const auto page = await<Listing>(
            *this, [&](const auto& handler) { _engine->browse(queue, {}, *from, 700, handler); });
        all.insert(all.end(), page.messages.begin(), page.messages.end());
        from = page.next;
    }
    return all;
}

std::string Rig::names(const std::string& queue) {
    std::string text;
    for (const auto& message : messages(queue))
        text.append(text.empty() ? "" : " ").append(message->name);
    return text;
}

Body Rig::fileBody(const std::string& bytes) {
    const auto writer = _engine->createBody();
    writer->write(bytes);
    return writer->finish();
}

Put putOf(const std::string& name, const std::string& queue) {
    return {{{}, queue}, {.name = name}, Body(name)};
}

Put putOf(const std::string& name, const std::function<void(Put&)>& adjust) {
    Put put = putOf(name);
    adjust(put);
    return put;
}

std::string nameIn(const Delivery& delivery) {
    return delivery.message ? delivery.message->name : '[' + std::string(codeOf(delivery.status)) + ']';
}

std::string nameIn(const std::optional<Delivery>& delivery) {
    return delivery ? nameIn(*delivery) : "[none]";
}

std::string bytesOf(const Body& body) {
    return BodyStream(body).take(body.size());
}

} // namespace test
} // namespace waybill
