#include "services/queue/Limits.h"
#include "tests/postgres/StoreUnderTest.h"
#include "tests/support/Expect.h"
#include "tests/unit/queue/Rig.h"

#include <csignal>

namespace waybill::test {
namespace {

/// An engine on a shared store, driven by the test's own thread.
struct Node {
    explicit Node(const PostgresSettings& settings) : store(makePostgresStore(settings)) {
        Topology topology{.server = "hub"};
        topology.queues["Q"];
        topology.queues["Consumed"].consumed = true;
        for (const char* link : {"Idle", "Busy"})
            topology.queues[link].transmits = true;
        engine.configure(std::make_shared<Topology>(topology));
    }

    void begin() {
        CPPUNIT_ASSERT_MESSAGE(store->status().error, store->beginTerm([] {}));
        engine.open();
    }

    void end() {
        engine.suspend();
        store->endTerm({});
        engine.standBy(Status::Standby);
    }

    /// Returns the store's error, if any.
    std::string work() {
        return errorOf([&] {
            while (engine.work()) {
            }
        });
    }

    Status put(Put put) {
        Status status = Status::TimedOut;
        engine.put(std::move(put), [&](const Receipt& receipt) { status = receipt.status; });
        lastError = work();
        return status;
    }

    Delivery read(const std::string& queue, Millis lease = 0) {
        Delivery found;
        engine.read({queue, {}, lease}, [&](const Delivery& delivery) { found = delivery; });
        work();
        return found;
    }

    std::optional<Delivery> consume() {
        auto delivery = engine.takeInOrder("Consumed");
        work();
        return delivery ? delivery : engine.takeInOrder("Consumed");
    }

    Status settle(LeaseId lease) {
        Status status = Status::TimedOut;
        engine.settle(lease, {}, [&](Status given) { status = given; });
        work();
        return status;
    }

    Body largeBody() {
        const auto writer = engine.createBody();
        writer->write(std::string(2'000'000, 'x'));
        return writer->finish();
    }

    const std::unique_ptr<SharedStore> store;
    std::string log;
    std::string lastError;
    Engine engine{*store, systemClock(), [this](Severity, const std::string& line) { log += line + '\n'; },
                  Status::Standby};
};

Put withBody(const Body& body) {
    return putOf("large", [&](Put& put) { put.body = body; });
}

} // namespace

class TermTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(TermTest);
    CPPUNIT_TEST(aNewTermSeesWhatAnotherServerDidMeanwhile);
    CPPUNIT_TEST(aConsumersCallOutlastsItsTerm);
    CPPUNIT_TEST(subscriptionsAndBodiesEndWithTheirTerm);
    CPPUNIT_TEST(aFormerActiveCannotWrite);
    CPPUNIT_TEST(aStandbyEndsTheTransactionOfAnExpiredHolder);
    CPPUNIT_TEST(nothingIsDeliveredOnceTheLeaseHasLapsed);
    CPPUNIT_TEST(aCommitThatStopsWaitingForItsReplicaIsNotAcknowledged);
    CPPUNIT_TEST(aFullDatabaseRefusesPutsAndGoesOn);
    CPPUNIT_TEST(unusedBodiesAndLabelsAreDeleted);
    CPPUNIT_TEST(anUploadWaitsForTheReplicaNowAndThen);
    CPPUNIT_TEST(anUploadDoesNotGoOnAfterTheDatabaseHasRestarted);
    CPPUNIT_TEST(aLowerTermIsRefusedUntilARestart);
    CPPUNIT_TEST(aTermThatNeverBeganMayBeLost);
    CPPUNIT_TEST(lanesAreReusedAcrossFailOvers);
    CPPUNIT_TEST_SUITE_END();

    PostgresSettings _settings;

public:
    void setUp() override {
        static int count = 0;
        _settings = settingsFor(sharedCluster(), "term" + std::to_string(++count));
    }

private:
    std::string sql(const std::string& statement) const {
        return sharedCluster().sql("SET search_path = " + _settings.schema() + "; " + statement);
    }

    void aNewTermSeesWhatAnotherServerDidMeanwhile() {
        Node first(_settings);
        Node other(_settings);
        ASSERT_IS(first.put(putOf("early")), Status::Standby);
        first.begin();
        CPPUNIT_ASSERT(!other.store->beginTerm({}) &&
                       other.store->status().role == TermStatus::Role::Standby);
        first.put(putOf("a"));
        first.put(putOf("b"));
        first.put(putOf("volatile", [](Put& put) { put.envelope.kind = Kind::Asynchronous; }));
        const Delivery leased = first.read("Q", never);
        Status waited = Status::Ok;
        first.engine.read({"Q", {.name = "none"}, 0, hour},
                          [&](const Delivery& given) { waited = given.status; });
        first.end();
        ASSERT_IS(waited, Status::StoreAway);
        ASSERT_CONTAINS(first.log, "in memory only have ended with the term: 1");
        ASSERT_IS(first.read("Q").status, Status::Standby);

        other.begin();
        ASSERT_IS(other.settle(other.read("Q", never).lease), Status::Ok);
        other.engine.pause("Q", true, {}, {});
        other.work();
        other.end();

        first.begin();
        ASSERT_IS(first.store->status().term, 3);
        ASSERT_IS(first.engine.self().store, other.engine.self().store);
        ASSERT_IS(first.settle(leased.lease), Status::StaleLease);
        ASSERT_IS(nameIn(first.read("Q")), "b");
        ASSERT_IS(first.engine.status("Q")->usage.messages, 1);
        ASSERT_IS(first.put(putOf("c")), Status::PutsPaused);
    }

    void aConsumersCallOutlastsItsTerm() {
        Node node(_settings);
        node.begin();
        node.put(putOf("a", "Consumed"));
        const LeaseId call = node.consume().value().lease;
        node.end();
        node.begin();
        bool woken = false;
        node.engine.watchQueue("Consumed", [&] { woken = true; });
        ASSERT_IS(nameIn(node.consume()), "[none]");
        woken = false;
        ASSERT_IS(node.settle(call), Status::StaleLease);
        CPPUNIT_ASSERT(woken);
        ASSERT_IS(nameIn(node.consume()), "a");
    }

    void subscriptionsAndBodiesEndWithTheirTerm() {
        Node node(_settings);
        node.begin();
        const std::string subscriber = node.engine.subscribe("news");
        const Body body = node.largeBody();
        const auto writer = node.engine.createBody();
        node.end();
        CPPUNIT_ASSERT_THROW(node.engine.createBody(), StoreAway);
        node.begin();
        ASSERT_IS(node.read(subscriber).status, Status::NoSuchQueue);
        CPPUNIT_ASSERT(node.engine.subscribe("other") != subscriber);
        node.engine.unsubscribe(subscriber);
        CPPUNIT_ASSERT_THROW(writer->finish(), StoreAway);
        CPPUNIT_ASSERT_THROW(bytesOf(body), StoreAway);
        ASSERT_IS(node.put(withBody(body)), Status::StoreAway);
        ASSERT_IS(node.put(withBody(node.largeBody())), Status::Ok);
    }

    /// Its own clock says that all is well, and its connections are spared.
    void aFormerActiveCannotWrite() {
        Node former(_settings);
        Node next(_settings);
        former.begin();
        const auto writer = former.engine.createBody();
        sql("UPDATE lease SET expires = now(), connections = ''");
        next.begin();
        CPPUNIT_ASSERT_THROW(writer->finish(), StoreAway);
        ASSERT_IS(former.put(putOf("late")), Status::StoreAway);
        ASSERT_CONTAINS(former.lastError, "another server has begun a term");
        former.end();
        ASSERT_IS(sql("SELECT count(*), (SELECT expires > now() FROM lease) FROM messages"), "0|t");
    }

    void aStandbyEndsTheTransactionOfAnExpiredHolder() {
        Node frozen(_settings);
        Node next(_settings);
        frozen.begin();
        sql("CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(25); RETURN "
            "NULL; END'; CREATE TRIGGER stall AFTER INSERT ON messages EXECUTE FUNCTION stall()");
        auto put = std::async(std::launch::async, [&] { return frozen.put(putOf("stuck")); });
        ASSERT_EVENTUALLY(sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == "1");
        sql("UPDATE lease SET expires = now()");
        next.begin();
        ASSERT_IS(put.get(), Status::StoreAway);
        ASSERT_CONTAINS(frozen.lastError, "terminating connection");
        ASSERT_IS(sql("SELECT count(*) FROM messages"), "0");
    }

    void nothingIsDeliveredOnceTheLeaseHasLapsed() {
        _settings.leaseTime = 3 * second;
        Node node(_settings);
        node.begin();
        node.put(putOf("a"));
        node.put(putOf("b", "Consumed"));
        sharedCluster().freeze(true);
        const bool lapsed = eventually([&] { return !node.store->isHeld(); });
        sharedCluster().freeze(false);
        CPPUNIT_ASSERT(lapsed);
        // Nothing has told the engine, which has both messages in memory.
        ASSERT_IS(node.read("Q").status, Status::StoreAway);
        ASSERT_IS(nameIn(node.consume()), "[none]");
        ASSERT_CONTAINS(node.store->status().error, "the lease was not renewed within 3");
    }

    void aCommitThatStopsWaitingForItsReplicaIsNotAcknowledged() {
        const Cluster primary("synchronous_commit = off\nclient_min_messages = error");
        Cluster replica(&primary);
        Node node(settingsFor(primary, "hub"));
        for (const std::string how : {"cancel", "terminate"}) {
            node.begin();
            CPPUNIT_ASSERT(node.store->status().replicated);
            replica.stop(SIGQUIT);
            const auto keyed = [&] { return putOf(how, [&](Put& put) { put.idempotencyKey = how; }); };
            auto put = std::async(std::launch::async, [&] { return node.put(keyed()); });
            const std::string endWait =
                "SELECT pg_" + how + "_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
            ASSERT_EVENTUALLY(primary.sql(endWait) == "t");
            ASSERT_IS(put.get(), Status::Unknown);
            node.end();

            // The put is visible now, so a repeat of it would be confirmed with no commit of its own.
            auto begun = std::async(std::launch::async, [&] { return node.store->beginTerm([] {}); });
            ASSERT_EVENTUALLY(
                primary.sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep' "
                            "AND query NOT LIKE '%-infinity%'") == "1");
            ASSERT_IS(node.put(keyed()), Status::Standby);
            replica.start();
            CPPUNIT_ASSERT(begun.get());
            node.engine.open();
            ASSERT_IS(node.put(keyed()), Status::Ok);
            node.end();
        }
        ASSERT_EVENTUALLY(replica.sql("SELECT count(*) FROM waybill_hub.messages") == "2");
    }

    void aFullDatabaseRefusesPutsAndGoesOn() {
        Node node(_settings);
        node.begin();
        node.put(putOf("a"));
        sql("CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'; "
            "CREATE TRIGGER no_room BEFORE INSERT ON messages EXECUTE FUNCTION refuse()");
        ASSERT_IS(node.put(putOf("b", [](Put& put) { put.idempotencyKey = "k"; })), Status::DiskFull);
        ASSERT_IS(node.settle(node.read("Q", never).lease), Status::Ok);
        sql("DROP TRIGGER no_room ON messages");
        ASSERT_IS(node.put(putOf("c", [](Put& put) { put.idempotencyKey = "k"; })), Status::Ok);
        ASSERT_IS(nameIn(node.read("Q")), "c");
    }

    void unusedBodiesAndLabelsAreDeleted() {
        Node node(_settings);
        const auto tidy = [&] {
            while (node.store->maintain(node.engine.now(), true)) {
            }
            return sql("SELECT (SELECT count(*) FROM bodies), (SELECT count(DISTINCT body) FROM chunks), "
                       "EXISTS (SELECT FROM labels)");
        };
        node.begin();
        node.put(withBody(node.largeBody()));
        for (int count = 0; count < 3000; ++count)
            node.engine.put(putOf("small"), {});
        node.work();
        node.largeBody();
        const Body ofEarlierTerm = node.largeBody();
        ASSERT_IS(tidy(), "2|2|t");
        node.end();
        node.begin();
        ASSERT_IS(tidy(), "1|1|t");
        node.engine.sweep({Sweep::Action::Delete, "Q"}, [](Status, SweepResult) {});
        node.work();
        ASSERT_IS(tidy(), "0|0|f");
    }

    void anUploadWaitsForTheReplicaNowAndThen() {
        Node node(_settings);
        node.begin();
        sql("ALTER TABLE chunks ADD waits text DEFAULT current_setting('synchronous_commit')");
        const auto writer = node.engine.createBody();
        for (int count = 0; count < 9; ++count)
            writer->write(std::string(1024 * 1024, 'x'));
        ASSERT_IS(sql("SELECT start >> 20 FROM chunks WHERE waits = 'on' ORDER BY start"), "3\n7");
    }

    void anUploadDoesNotGoOnAfterTheDatabaseHasRestarted() {
        // So that no renewal finds it out first.
        _settings.leaseTime = minute;
        Node node(_settings);
        node.begin();
        const auto writer = node.engine.createBody();
        writer->write(std::string(1'000'000, 'x'));
        sharedCluster().stop(SIGQUIT);
        sharedCluster().start();
        CPPUNIT_ASSERT_THROW(writer->finish(), StoreAway);
    }

    void aLowerTermIsRefusedUntilARestart() {
        Node active(_settings);
        Node standby(_settings);
        active.begin();
        active.end();
        active.begin();
        CPPUNIT_ASSERT(!standby.store->beginTerm({}));
        sql("UPDATE lease SET expires = expires + interval '1 s'");
        CPPUNIT_ASSERT(!standby.store->beginTerm({}));
        active.end();

        sql("UPDATE lease SET term = 1");
        for (const Node* node : {&active, &standby}) {
            CPPUNIT_ASSERT(!node->store->beginTerm({}));
            ASSERT_CONTAINS(node->store->status().error, "is at term 1, but this server has seen term 2");
        }
        ASSERT_IS(sql("SELECT term FROM lease"), "1");
        Node(_settings).begin();
    }

    /// As when a primary that is cut off takes it, and then its replica is promoted.
    void aTermThatNeverBeganMayBeLost() {
        Node(_settings).begin();
        Node standby(_settings);
        sql("UPDATE lease SET term = 2, expires = now() + interval '1 hour'");
        for (int looks = 0; looks < 2; ++looks)
            CPPUNIT_ASSERT(!standby.store->beginTerm({}));
        sql("UPDATE lease SET term = 1, expires = now()");
        standby.begin();
    }

    void lanesAreReusedAcrossFailOvers() {
        Node first(_settings);
        Node other(_settings);
        first.begin();
        // These leave their lanes behind, empty.
        for (std::size_t number = 0; number < limits::addresses; ++number)
            first.engine.put({{"Idle", std::to_string(number)}, {.kind = Kind::Asynchronous}}, {});
        ASSERT_IS(first.work(), "");
        first.end();

        std::vector<std::string> sent;
        for (Node* node : {&other, &first, &other}) {
            node->begin();
            for (int count = 0; count < 3; ++count) {
                const std::string& name = sent.emplace_back("new" + std::to_string(sent.size()));
                ASSERT_IS(node->put({{"Busy", name}, {.name = name}}), Status::Ok);
            }
            std::vector<std::string> waiting;
            node->engine.trace({}, 100, [&](const Trace& trace) {
                for (const Passage& passage : trace.passages)
                    if (passage.queue.text() == passage.name + "@Busy via Busy")
                        waiting.push_back(passage.name);
            });
            node->work();
            std::sort(waiting.begin(), waiting.end());
            CPPUNIT_ASSERT(waiting == sent);
            ASSERT_IS(node->engine.status("Busy")->usage.messages, sent.size());
            ASSERT_IS(sql("SELECT count(*) FROM lanes"), std::to_string(limits::addresses));
            node->end();
        }
        ASSERT_IS(first.engine.status("Idle")->counters.added, limits::addresses);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(TermTest);

} // namespace waybill::test
