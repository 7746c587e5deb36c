#include "tests/postgres/Hub.h"
#include "tests/support/Expect.h"
#include "tests/system/Traffic.h"

namespace waybill::test {

class MigrateTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(MigrateTest);
    CPPUNIT_TEST(aStoreMovesThereAndBackWithAllThatItKnows);
    CPPUNIT_TEST(aLongHistoryKeepsItsOrder);
    CPPUNIT_TEST(aRunningServerOrAStoreInUseIsRefused);
    CPPUNIT_TEST(aBadCopyIsFoundAndACutMigrationIsFinished);
    CPPUNIT_TEST_SUITE_END();

    static std::string migrate(const HubNode& node, const std::string& to) {
        node.write();
        return node.command("migrate", {to}).output;
    }

    static void startActive(HubNode& node) {
        node.start();
        ASSERT_EVENTUALLY(node.isActive());
    }

    /// Leaves it stopped, with one message on SQLite.
    static void fill(HubNode& node, const Cluster& cluster) {
        node.start();
        ASSERT_IS(node.request("POST", "/Q/a", "body").status, 201);
        node.stop();
        node.setStore(cluster.store());
    }

    void aStoreMovesThereAndBackWithAllThatItKnows() {
        const Cluster cluster;
        HubNode hub({});
        Shop shop({&hub});
        const std::string large = patternedBytes(3'000'000);
        const auto putKeyed = [&] {
            return hub.request("POST", "/Q/large", large, {{"Idempotency-Key", "k"}});
        };
        std::size_t trips = 0;
        const auto goRound = [&] {
            ASSERT_IS(shop.request("POST", "/Out/trip" + std::to_string(trips), std::to_string(trips)).status,
                      201);
            ++trips;
            ASSERT_EVENTUALLY(shop.depth("Back") == trips && hub.depth("Back") == 0);
        };
        const auto checkAll = [&] {
            startActive(hub);
            ASSERT_IS(hub.depth("Q"), 1502);
            ASSERT_IS(hub.count("Q", "delayed"), 1);
            ASSERT_IS(hub.request("POST", "/Q/refused", "x").header("Waybill-Error"), "puts-paused");
            ASSERT_IS(putKeyed().header("Waybill-Repeated"), "true");
            CPPUNIT_ASSERT(hub.request("GET", "/Q?first").body == large);
            ASSERT_CONTAINS(hub.command("trace", {"trip0"}).output, "forwarded: shop");
            goRound();
            ASSERT_IS(hub.stop(), 0);
        };

        hub.start();
        shop.start();
        goRound();
        ASSERT_IS(putKeyed().status, 201);
        Poster(hub, "Q", 1500, Poster::Unanswered::Repeat, 1500).finish();
        ASSERT_IS(hub.command("put", {"Q", "--text", "later", "--delay", "3600"}).exitCode, 0);
        ASSERT_IS(hub.command("pause", {"Q", "--puts"}).exitCode, 0);
        hub.kill();

        hub.setStore(cluster.store());
        ASSERT_CONTAINS(errorOf([&] { hub.start(); }), "move it with 'waybill migrate");
        ASSERT_CONTAINS(migrate(hub, "postgresql"), "moved 1502 messages");
        checkAll();
        hub.setStore({});
        ASSERT_CONTAINS(errorOf([&] { hub.start(); }), "has been migrated to PostgreSQL");

        hub.setStore(cluster.store());
        ASSERT_CONTAINS(migrate(hub, "sqlite"), "the store that was there is in");
        HubNode forgotten(cluster.store());
        ASSERT_CONTAINS(logOfFailedRun(forgotten), "has been migrated to SQLite");
        hub.setStore({});
        checkAll();

        hub.setStore(cluster.store());
        ASSERT_CONTAINS(migrate(hub, "postgresql"), "moved 1502 messages");
        checkAll();
        ASSERT_IS(occurrences(hub.log() + shop.log(), "gap in"), 0);
        CPPUNIT_ASSERT((drainNumbers(shop, "Back") == std::vector<std::size_t>{0, 1, 2, 3}));
    }

    void aLongHistoryKeepsItsOrder() {
        const Cluster cluster;
        HubNode node(cluster.store());
        startActive(node);
        node.stop();
        cluster.sql("INSERT INTO waybill_hub.history SELECT n * 32000, convert_to(repeat(md5(n::text), "
                    "1000), 'UTF8') "
                    "FROM generate_series(1, 100) n");
        const std::string digest =
            "SELECT md5(string_agg(piece, '' ORDER BY place)) FROM waybill_hub.history";
        const std::string before = cluster.sql(digest);
        for (const char* to : {"sqlite", "postgresql"})
            ASSERT_CONTAINS(migrate(node, to), "verified the copy");
        ASSERT_IS(cluster.sql(digest), before);
    }

    void aRunningServerOrAStoreInUseIsRefused() {
        const Cluster cluster;
        HubNode node({});
        ASSERT_CONTAINS(migrate(node, "postgresql"), "set MessageService's 'store'");
        ASSERT_CONTAINS(migrate(node, "oracle"), "to postgresql or to sqlite");
        node.setStore(cluster.store());
        ASSERT_CONTAINS(migrate(node, "postgresql"), "there is no store on SQLite");
        ASSERT_CONTAINS(migrate(node, "sqlite"), "nothing to move");
        node.setStore({});
        node.start();
        node.setStore(cluster.store());
        ASSERT_CONTAINS(migrate(node, "postgresql"), "is in use by another server");
        ASSERT_IS(node.request("POST", "/Q/a", "body").status, 201);
        node.stop();

        HubNode other(cluster.store());
        startActive(other);
        ASSERT_IS(other.request("POST", "/Q/b", "other").status, 201);
        ASSERT_CONTAINS(migrate(node, "postgresql"), "is running on the database");
        other.stop();
        ASSERT_CONTAINS(migrate(node, "postgresql"), "holds a store already");
        ASSERT_CONTAINS(migrate(node, "sqlite"), "holds a store already");
        node.setStore({});
        node.start();
        startActive(other);
        ASSERT_IS(node.request("GET", "/Q?first").body + other.request("GET", "/Q?first").body, "bodyother");
    }

    void aBadCopyIsFoundAndACutMigrationIsFinished() {
        const Cluster cluster;
        HubNode other(cluster.store());
        startActive(other);
        other.stop();
        HubNode node({});
        fill(node, cluster);
        const auto addTrigger = [&](const std::string& when, const std::string& action) {
            cluster.sql(
                "SET search_path = waybill_hub; DROP FUNCTION IF EXISTS fault CASCADE; CREATE FUNCTION "
                "fault() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN " +
                action + " END $$; CREATE TRIGGER fault BEFORE " + when +
                " FOR EACH ROW EXECUTE FUNCTION fault()");
        };

        addTrigger("INSERT ON messages", "NEW.body = 'bodx'; RETURN NEW;");
        ASSERT_CONTAINS(migrate(node, "postgresql"),
                        "the copy differs from the store in its queues and messages");
        ASSERT_CONTAINS(logOfFailedRun(other), "has not finished");

        // The last step fails, when the source is retired already.
        addTrigger("DELETE ON records", "RAISE 'cut';");
        ASSERT_CONTAINS(migrate(node, "postgresql"), "cut");
        addTrigger("DELETE ON records", "RETURN OLD;");
        ASSERT_CONTAINS(migrate(node, "postgresql"), "moved 1 message");
        ASSERT_CONTAINS(migrate(node, "postgresql"), "has been migrated");
        startActive(other);
        ASSERT_IS(other.request("GET", "/Q?first").body, "body");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(MigrateTest);

} // namespace waybill::test
