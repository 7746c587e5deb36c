#include "services/link/Mailboxes.h"
#include "services/queue/Limits.h"
#include "services/store/SqliteStore.h"
#include "tests/support/Expect.h"
#include "tests/unit/link/Network.h"

namespace waybill::test {
namespace {

Put putTo(const std::string& queue, int priority = defaultPriority) {
    return {{"B", queue}, {.name = queue, .priority = priority}};
}

Put publishing(const std::string& topic, Kind kind, std::size_t size) {
    return {{}, {.kind = kind, .topic = topic}, Body(std::string(size, 'x'))};
}

/// Two servers, where the first has used up its addresses on the second's Q and on others that still wait.
struct CrowdedSender {
    CrowdedSender() {
        for (const char* link : {"B", "Down"}) {
            a.queue(link).transmits = true;
            a.queue(link).routes = {link};
        }
        a.route(b);
        for (const char* name : {"R", "S"})
            b.queue(name);
        b.configure();
    }

    void fill(std::size_t addresses) {
        a.putMany(addresses, "m", [](Put& put, std::size_t index) {
            put.to = {"Down", std::to_string(index)};
        });
    }

    void send(const Put& put) {
        a.advance(second);
        ASSERT_IS(a.put(put).status, Status::Ok);
        settle({&a, &b});
    }

    Node a{"A"};
    Node b{"B"};
};

} // namespace

/// What one party can use up in the engine, with a fake clock.
class CrowdingTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(CrowdingTest);
    CPPUNIT_TEST(anAddressThatLostItsLanesLosesNoMessage);
    CPPUNIT_TEST(ofTwoLanesWithOneNameTheLaterCounts);
    CPPUNIT_TEST(stuckReadersStopOnlyTheirOwnQueue);
    CPPUNIT_TEST(aSubscriberThatFallsBehindIsEndedAlone);
    CPPUNIT_TEST(aSubscriberLeavesTheDiskToOthers);
    CPPUNIT_TEST(aConsumersErrorIsCut);
    CPPUNIT_TEST(leasesEndAtTheirNumber);
    CPPUNIT_TEST(queuesEndAtTheirNumber);
    CPPUNIT_TEST(waitingRepliesEndAtTheirSize);
    CPPUNIT_TEST_SUITE_END();

    void anAddressThatLostItsLanesLosesNoMessage() {
        CrowdedSender sites;
        auto& [a, b] = sites;
        // Its sequences, and so the receiver's mark, run half a minute ahead of the clock.
        a.putMany(3, "m", [](Put& put, std::size_t index) { put = putTo("Q", static_cast<int>(index)); });
        a.clock.wallTime += 30 * second;
        sites.send(putTo("Q"));
        a.clock.wallTime -= 30 * second;
        a.put(putTo("R"));
        sites.fill(limits::addresses - 2);
        a.advance(second);
        ASSERT_IS(a.put(putTo("S")).status, Status::Ok);
        ASSERT_IS(a.put(putTo("T")).status, Status::TooManyAddresses);
        settle({&a, &b});

        // Three addresses take turns in two parts.
        for (int round = 0; round < 2; ++round) {
            for (const char* queue : {"Q", "R", "S", "Q", "R", "S"})
                sites.send(putTo(queue));
            b.up = false;
            sites.send(putTo("Q", 1));
            a.reboot();
            b.up = true;
            settle({&a, &b}, 3);
        }
        ASSERT_IS(b.depth("Q"), 10);
        ASSERT_IS(b.names("R") + '|' + b.names("S"), "R R R R R|S S S S S");
        ASSERT_IS(a.depth("Down"), limits::addresses - 2);
        CPPUNIT_ASSERT_MESSAGE(b.log, b.log.find("gap") == std::string::npos);

        // A part also passes from one link to another.
        a.advance(second);
        ASSERT_IS(a.put({{"Down", "new"}}).status, Status::Ok);
        ASSERT_IS(a.depth("Down"), limits::addresses - 1);
        a.reboot();
        ASSERT_IS(a.depth("Down"), limits::addresses - 1);
        ASSERT_IS(a.depth("B"), 0);
    }

    void ofTwoLanesWithOneNameTheLaterCounts() {
        for (const bool staleIsFirst : {true, false}) {
            CrowdedSender sites;
            auto& [a, b] = sites;
            b.up = false;
            for (const char* queue : {staleIsFirst ? "R" : "Q", staleIsFirst ? "Q" : "R"})
                a.put(putTo(queue));
            a.sweep({.action = Sweep::Action::Delete, .queue = "B", .selector = {.name = "R"}});
            a.reboot([&] {
                const auto store = openSqliteStore(sites.a.folder.path());
                LaneState stale = store->lanes().at(staleIsFirst ? 0 : 1);
                stale.queue.address.queue = "Q";
                stale.lastSequence = 1;
                store->commit({.lanes = {stale}});
            });
            a.put({{"B", "Q"}, {.name = "later"}});
            b.up = true;
            settle({&a, &b}, 3);
            ASSERT_IS(b.names(), "Q later");
        }
    }

    void stuckReadersStopOnlyTheirOwnQueue() {
        Rig rig;
        rig.topology.memoryLimit = 4 * limits::leasedBytes;
        rig.queue("Other");
        rig.configure();
        const std::string subscriber = rig.engine().subscribe("#");
        const auto leaseAll = [&](const std::string& queue) {
            std::size_t count = 0;
            Delivery delivery;
            while ((delivery = rig.read({queue, {}, never})).status == Status::Ok)
                ++count;
            ASSERT_IS(delivery.status, Status::TooManyLeases);
            return count;
        };
        const Body body(std::string(Body::inlineLimit, 'x'));
        const std::size_t most = limits::leasedBytes / Body::inlineLimit;
        rig.putMany(most + 1, "m", [&](Put& put, std::size_t) {
            put.envelope.kind = Kind::Asynchronous;
            put.body = body;
        });
        ASSERT_IS(leaseAll("Q"), most);

        for (std::size_t count = 0; count <= most / 64; ++count) {
            rig.put({{{}, "Other"}, {.kind = Kind::Asynchronous}, body});
            rig.put(publishing("t", Kind::Asynchronous, Body::inlineLimit));
        }
        ASSERT_IS(leaseAll("Other"), most / 64);
        ASSERT_IS(leaseAll(subscriber), most / 64);
        const std::string another = rig.engine().subscribe("#");
        rig.put(publishing("t", Kind::Asynchronous, 1));
        ASSERT_IS(leaseAll(another), 0);
    }

    void aSubscriberThatFallsBehindIsEndedAlone() {
        Rig rig;
        rig.topology.memoryLimit = 10'000'000;
        rig.configure();
        const std::string stuck = rig.engine().subscribe("big");
        const std::string quick = rig.engine().subscribe("big");
        const std::string idle = rig.engine().subscribe("small");
        rig.put(publishing("small", Kind::Asynchronous, 10));
        LeaseId held = 0;
        for (int round = 0; round < 200; ++round) {
            ASSERT_IS(rig.put(publishing("big", Kind::Asynchronous, 100'000)).status, Status::Ok);
            rig.put(publishing("small", Kind::Asynchronous, 10));
            held = held != 0 ? held : rig.read({stuck, {}, never}).lease;
            ASSERT_IS(rig.settle(rig.read({quick, {}, never}).lease), Status::Ok);
            rig.advance(second);
        }
        ASSERT_IS(nameIn(rig.read({stuck})), "[no-such-queue]");
        ASSERT_IS(rig.depth(stuck), 1);
        ASSERT_IS(rig.depth(idle), 201);
        ASSERT_CONTAINS(rig.log, "ended a subscription to big that is 25 messages behind");

        // Its name is not given away until its subscriber has let go.
        CPPUNIT_ASSERT(rig.engine().subscribe("x") != stuck);
        rig.engine().release(held);
        rig.engine().unsubscribe(stuck);
        rig.work();
        ASSERT_IS(rig.engine().subscribe("x"), stuck);
        ASSERT_IS(rig.depth(stuck), 0);
    }

    void aSubscriberLeavesTheDiskToOthers() {
        Rig rig;
        const std::string stuck = rig.engine().subscribe("#");
        for (int round = 0; round < 9; ++round)
            rig.put(publishing("t", Kind::Persistent, 100'000));
        for (int round = 0; round < 30; ++round)
            rig.advance(second);
        ASSERT_IS(rig.depth(stuck), 9);
        rig.topology.diskReserve = 1ULL << 60;
        rig.configure();
        rig.advance(second);
        ASSERT_IS(rig.depth(stuck), 0);
        ASSERT_CONTAINS(rig.log, "a quarter of the disk space");
    }

    void aConsumersErrorIsCut() {
        Rig rig;
        for (const std::size_t size : {2048, 2049}) {
            rig.put("m");
            rig.settle(rig.read({"Q", {}, never}).lease, {Outcome::Verdict::Reject, std::string(size, 'e')});
            ASSERT_IS(rig.messages(deadLetterQueue).back()->deadLetter->reason,
                      "rejected: " + std::string(2048, 'e'));
        }
    }

    void leasesEndAtTheirNumber() {
        Rig rig;
        rig.putMany(100'001, "m", [](Put& put, std::size_t) { put.envelope.kind = Kind::Asynchronous; });
        LeaseId last = 0;
        for (int count = 0; count < 100'000; ++count)
            last = rig.read({"Q", {}, never}).lease;
        ASSERT_IS(nameIn(rig.read({"Q", {}, never})), "[too-many-leases]");
        ASSERT_IS(rig.settle(last), Status::Ok);
        ASSERT_IS(nameIn(rig.read({"Q", {}, never})), "m100000");
    }

    void queuesEndAtTheirNumber() {
        Rig rig;
        for (int index = 0; index < 96'000; ++index)
            rig.queue(std::to_string(index));
        rig.configure();
        rig.putMany(96'000, "m", [](Put& put, std::size_t index) { put.to.queue = std::to_string(index); });
        ASSERT_IS(rig.depth("94999"), 1);
        ASSERT_IS(rig.put("m", "95999").status, Status::TooManyAddresses);
        ASSERT_IS(rig.settle(rig.read({"0", {}, never}).lease, {Outcome::Verdict::Reject}), Status::Ok);
        ASSERT_IS(rig.names(deadLetterQueue), "m0");
    }

    void waitingRepliesEndAtTheirSize() {
        link::Mailboxes mailboxes;
        std::string statuses;
        for (int count = 0; count < 9; ++count) {
            const std::string name = std::to_string(count);
            mailboxes.post(name, {{}, {Status::Ok, std::string((16 << 20) - 1024, 'x')}}, never, 0);
            mailboxes.collect(name, {}, [&](const std::vector<link::Answer>& answers) {
                statuses += answers.at(0).reply.status == Status::Ok ? "+" : answers.at(0).reply.body;
            });
        }
        ASSERT_IS(statuses, "++++++++the reply was dropped: too many others are waiting to be collected");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(CrowdingTest);

} // namespace waybill::test
