#include "tests/model/Model.h"

#include "tests/support/Expect.h"
#include "tests/unit/queue/Rig.h"

#include <random>

namespace waybill::test {
namespace {

namespace fs = std::filesystem;

/// All times are multiples of it, so that things often fall due at the very moment that they are looked at.
constexpr Millis tick = 100;
const std::array<std::string, 3> queues{"Q", "Small", deadLetterQueue};

std::string textOf(const Message& message) {
    return message.name + " priority " + std::to_string(message.priority) + ' ' +
           std::string(nameOf(message.kind)) + ' ' + message.correlationId + " attempts " +
           std::to_string(message.attempts) + " expires " + std::to_string(message.expiresAt) + " size " +
           std::to_string(message.body.size()) +
           (message.deadLetter ? " from " + message.deadLetter->address.queue : "");
}

/// Does the same random things to an engine and to the model, and compares all that they answer.
class Trial {
public:
    explicit Trial(unsigned seed) : _random(seed) {
        _rig.queue().retry = {5 * tick, 20 * tick, 3};
        // Off the ticks: nothing says which is first of a delay and a wait time that end together.
        _rig.queue("Small") = {.retry = {tick, tick, 2}, .waitTime = 50 * tick + 1, .maxDepth = 25};
        _rig.topology.idempotencyWindow = 60 * tick + 1;
        _rig.configure();
        _filler.resize(2 * Body::inlineLimit);
        std::generate(_filler.begin(), _filler.end(), [&] { return static_cast<char>(_random()); });
    }

    void step() {
        static constexpr std::array<std::pair<unsigned, void (Trial::*)()>, 11> actions{
            {{40, &Trial::put},
             {50, &Trial::read},
             {40, &Trial::endLease},
             {6, &Trial::commit},
             {20, &Trial::wait},
             {8, &Trial::sweep},
             {6, &Trial::pause},
             {4, &Trial::tidy},
             {4, &Trial::failToPut},
             {3, &Trial::restart},
             {3, &Trial::compareAll}}};
        unsigned total = 0;
        for (const auto& action : actions)
            total += action.first;
        auto action = actions.begin();
        for (auto rest = below(total); rest >= action->first; ++action)
            rest -= action->first;
        (this->*action->second)();

        _rig.work();
        _model.advance(0);
        for (const std::string& queue : queues)
            ASSERT_IS(queue + ' ' + std::to_string(_rig.depth(queue)),
                      queue + ' ' + std::to_string(_model.listing(queue).size()));
    }

    void compareAll() {
        for (const std::string& queue : queues) {
            const auto actual = _rig.messages(queue);
            const auto expected = _model.listing(queue);
            ASSERT_IS(actual.size(), expected.size());
            for (std::size_t index = 0; index < actual.size(); ++index)
                compare(*actual[index], *expected[index]);
            const QueueStatus status = _rig.status(queue);
            ASSERT_IS(status.delayed,
                      std::count_if(expected.begin(), expected.end(),
                                    [](const Model::Entry* entry) { return entry->delayed; }));
        }
    }

private:
    std::size_t below(std::size_t bound) { return _random() % std::max<std::size_t>(bound, 1); }
    bool oneIn(std::size_t times) { return below(times) == 0; }
    Millis ticks(std::size_t most) { return static_cast<Millis>(1 + below(most)) * tick; }
    const std::string& queueForPuts() { return queues[oneIn(3) ? 1 : 0]; }
    std::string letter() { return {static_cast<char>('a' + below(8))}; }

    /// The model learns an id or a stamp when it first sees it, and from then on it must stay.
    static void compare(const Message& actual, Model::Entry& expected) {
        ASSERT_IS(textOf(actual), textOf(expected));
        if (expected.id == MessageId{})
            expected.id = actual.id;
        if (expected.stamp == 0)
            expected.stamp = actual.stamp;
        ASSERT_IS(actual.id.hex(), expected.id.hex());
        ASSERT_IS(actual.stamp, expected.stamp);
        CPPUNIT_ASSERT_MESSAGE("the body of " + actual.name, bytesOf(actual.body) == expected.body.bytes());
    }

    Put anyPut(std::size_t largest) {
        Put put = putOf(letter() + std::to_string(++_serial), queueForPuts());
        put.body = Body(_filler.substr(below(1000), below(largest + 1)));
        put.envelope.priority = oneIn(3) ? static_cast<int>(below(10)) : defaultPriority;
        put.envelope.kind = oneIn(5) ? Kind::Asynchronous : Kind::Persistent;
        put.envelope.correlationId = oneIn(2) ? letter() : "";
        put.delay = oneIn(5) ? ticks(30) : 0;
        put.lifetime = oneIn(5) ? put.delay + ticks(60) : 0;
        return put;
    }

    /// Large bodies come as files, as they do from the front ends.
    Put stored(Put put) {
        if (put.body.size() > Body::inlineLimit)
            put.body = _rig.fileBody(std::string(put.body.bytes()));
        return put;
    }

    Selector anySelector(const std::string& queue) {
        const auto entries = _model.listing(queue);
        const Model::Entry none;
        const Model::Entry& some = entries.empty() ? none : *entries[below(entries.size())];
        switch (below(entries.empty() ? 3 : 6)) {
        case 0:
            return {};
        case 1:
            return {.correlationId = letter()};
        case 2:
            return {.namePattern = letter() + '*' + std::to_string(below(10))};
        case 3:
            return {.name = some.name};
        case 4:
            return some.id == MessageId{} ? Selector() : Selector{.id = some.id};
        default:
            return some.stamp == 0 ? Selector() : Selector{.stamp = some.stamp};
        }
    }

    /// Several share a commit. Some bursts leave most of a lane outside its window.
    void put() {
        const std::size_t largest = std::array<std::size_t, 5>{0, 100, 3000, 70'000, 400'000}[below(5)];
        const std::size_t count = oneIn(8) ? below(largest > 3000 ? 80 : 300) : 1 + below(3);
        std::vector<std::pair<Put, Model::Answer>> asked;
        std::vector<Receipt> receipts;
        while (asked.size() < count) {
            Put put = anyPut(largest);
            if (count < 4 && asked.empty() && oneIn(2)) {
                put.idempotencyKey = letter();
                put.envelope.name = put.idempotencyKey + "-keyed";
                put.body = Body(std::string(oneIn(4) ? "other" : "same"));
            }
            asked.emplace_back(put, _model.put(put));
            _rig.engine().put(stored(put), [&](const Receipt& receipt) { receipts.push_back(receipt); });
        }
        _rig.work();
        for (std::size_t index = 0; index < count; ++index) {
            const auto& [sent, expected] = asked[index];
            const Receipt& receipt = receipts.at(index);
            ASSERT_IS(receipt.status, expected.status);
            ASSERT_IS(receipt.repeated, expected.earlier.has_value());
            if (expected.earlier)
                ASSERT_IS(receipt.id.hex(), expected.earlier->hex());
            if (expected.entry) {
                _model.noteId(sent, expected.entry->id = receipt.id);
                expected.entry->stamp = receipt.stamp;
            }
        }
    }

    void failToPut() {
        Put put = anyPut(3000);
        put.envelope.kind = Kind::Persistent;
        _rig.store.fullForPuts = true;
        CPPUNIT_ASSERT(_rig.put(put).status != Status::Ok);
        _rig.store.fullForPuts = false;
    }

    void read() {
        const std::string& queue = oneIn(8) ? deadLetterQueue : queueForPuts();
        const Read wanted{queue, oneIn(3) ? Selector() : anySelector(queue),
                          oneIn(5)   ? 0
                          : oneIn(2) ? never
                                     : ticks(30)};
        const Model::Answer expected = _model.read(wanted);
        const Delivery delivery = _rig.read(wanted);
        ASSERT_IS(delivery.status, expected.status);
        if (!expected.entry)
            return;
        compare(*delivery.message, *expected.entry);
        if (wanted.lease != 0)
            _leases.push_back(expected.entry->lease = delivery.lease);
    }

    /// Now and then it is one that has ended.
    void endLease() {
        const auto leased = _model.leased();
        if (_leases.empty())
            return;
        const LeaseId lease = leased.empty() || oneIn(10) ? _leases[below(_leases.size())]
                                                          : leased[below(leased.size())]->lease;
        const auto found = std::find_if(leased.begin(), leased.end(),
                                        [&](const auto* entry) { return entry->lease == lease; });
        if (found == leased.end())
            return ASSERT_IS(_rig.settle(lease), Status::StaleLease);

        Model::Entry& entry = **found;
        if (oneIn(8)) {
            CPPUNIT_ASSERT(_rig.engine().release(lease));
            entry.lease = 0;
        } else if (const Millis time = ticks(30); oneIn(8)) {
            CPPUNIT_ASSERT(_rig.engine().renew(lease, time));
            entry.leaseEnd = _model.now() + time;
        } else {
            const auto verdict = static_cast<Outcome::Verdict>(entry.deadLetter || oneIn(3) ? 0 : below(4));
            ASSERT_IS(_rig.settle(lease, {verdict, "no"}), Status::Ok);
            _model.settle(entry, verdict);
        }
    }

    void commit() {
        const auto leased = _model.leased();
        if (leased.empty())
            return;
        const UnitOfWork work{{anyPut(3000), anyPut(100), anyPut(0)}, {leased.front()->lease}};
        ASSERT_IS(_rig.commit(work), _model.commit(work.puts, *leased.front()));
    }

    void wait() {
        const Millis time = ticks(oneIn(5) ? 60 : 5);
        _rig.advance(time);
        _model.advance(time);
    }

    void sweep() {
        const auto action = static_cast<Sweep::Action>(below(3));
        const std::string& queue = action == Sweep::Action::Replay ? deadLetterQueue : queueForPuts();
        const Sweep wanted{.action = action,
                           .queue = queue,
                           .selector = anySelector(queue),
                           .to = {{}, queue == "Q" ? "Small" : "Q"}};
        const SweepResult actual = _rig.sweep(wanted);
        const SweepResult expected = _model.sweep(wanted);
        ASSERT_IS(actual.done, expected.done);
        ASSERT_IS(actual.refused, expected.refused);
    }

    void pause() {
        const std::string& queue = queueForPuts();
        const Pauses pauses = _model.pauses[queue] = {oneIn(6), oneIn(6)};
        ASSERT_IS(_rig.pause(pauses.puts, pauses.delivery, queue), Status::Ok);
    }

    void tidy() { _rig.tidy(); }

    /// What was gathered is lost. In a crash, the store also misses what it would do on closing.
    void restart() {
        _rig.engine().put(anyPut(100), {});
        const Scratch image;
        const bool crashes = oneIn(2);
        // The store deletes the files of removed bodies on a thread of its own.
        const auto copy = [&] {
            fs::remove_all(image.path());
            fs::copy(_rig.folder.path(), image.path(), fs::copy_options::recursive);
        };
        if (crashes)
            ASSERT_EVENTUALLY(errorOf(copy).empty());
        _rig.close();
        if (crashes) {
            fs::remove_all(_rig.folder.path());
            fs::rename(image.path(), _rig.folder.path());
        }
        const Millis downtime = ticks(20) - tick;
        _rig.clock.advance(downtime);
        _rig.open();
        _model.restart();
        _model.advance(downtime);
    }

    std::mt19937 _random;
    Rig _rig;
    Model _model{_rig.topology, _rig.engine().now()};
    std::string _filler;
    std::size_t _serial = 0;
    std::vector<LeaseId> _leases;
};

} // namespace

class ModelTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(ModelTest);
    CPPUNIT_TEST(theEngineAgreesWithTheModel);
    CPPUNIT_TEST_SUITE_END();

    /// WAYBILL_SEEDS=FIRST-LAST runs others.
    void theEngineAgreesWithTheModel() {
        const char* given = std::getenv("WAYBILL_SEEDS");
        const std::string range = given ? given : "1-10";
        for (unsigned seed = std::stoul(range); seed <= std::stoul(range.substr(range.find('-') + 1));
             ++seed) {
            int step = 0;
            try {
                Trial trial(seed);
                for (; step < 1000; ++step)
                    trial.step();
                trial.compareAll();
            } catch (const std::exception& error) {
                const auto* failure = dynamic_cast<const CppUnit::Exception*>(&error);
                CPPUNIT_FAIL("seed " + std::to_string(seed) + ", step " + std::to_string(step) + ", line " +
                             std::to_string(failure ? failure->sourceLine().lineNumber() : 0) + ": " +
                             error.what());
            }
        }
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(ModelTest);

} // namespace waybill::test
