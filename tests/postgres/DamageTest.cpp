#include "tests/postgres/Hub.h"
#include "tests/support/Expect.h"
#include "tests/system/Traffic.h"

#include <csignal>
#include <fstream>

namespace waybill::test {
namespace {

/// A stopped server whose queue Q has these bodies, in messages named `0`, `1` and so on.
struct Filled {
    explicit Filled(const std::vector<std::string>& bodies) {
        start();
        for (std::size_t number = 0; number < bodies.size(); ++number)
            ASSERT_IS(node.request("POST", "/Q/" + std::to_string(number), bodies[number]).status, 201);
        ASSERT_IS(node.stop(), 0);
    }

    void start() {
        node.start();
        ASSERT_EVENTUALLY(node.isActive());
    }

    std::string sql(const std::string& statement) const {
        return cluster.sql("SET search_path = waybill_hub; " + statement);
    }

    /// The id of a large body, by the order in which they were put.
    std::string largeBody(int number) const {
        return sql("SELECT id FROM bodies ORDER BY written LIMIT 1 OFFSET " + std::to_string(number));
    }

    /// Overwrites the start of the table's first page, behind PostgreSQL's back.
    void overwritePageOf(const std::string& table, const std::string& bytes) {
        const std::string file =
            sql("SELECT current_setting('data_directory') || '/' || pg_relation_filepath('" + table + "')");
        cluster.stop(SIGINT);
        std::fstream(file, std::ios::in | std::ios::out) << bytes;
        cluster.start();
    }

    Cluster cluster{"fsync = off"};
    HubNode node{cluster.store()};
};

} // namespace

class DamageTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(DamageTest);
    CPPUNIT_TEST(aDamagedMessageIsSetAsideAndTheRestFlow);
    CPPUNIT_TEST(aDamagedHeaderIsSetAsideWhereverItIs);
    CPPUNIT_TEST(noPartOfADamagedBodyIsDelivered);
    CPPUNIT_TEST(aConsumerLosesNoAttemptToABodyThatCannotBeRead);
    CPPUNIT_TEST(aDamagedPageStopsTheServer);
    CPPUNIT_TEST(lostLanesDoNotPassForAnEmptyStore);
    CPPUNIT_TEST_SUITE_END();

    void aDamagedMessageIsSetAsideAndTheRestFlow() {
        const std::string large = patternedBytes(1'500'000);
        Filled hub({"0", "flipped", "cut short", "its header", large, large, large, large, "8"});
        hub.sql(
            "UPDATE messages SET body = set_bit(body, 9, 1 - get_bit(body, 9)) WHERE body = 'flipped';"
            "UPDATE messages SET body = 'cut' WHERE body = 'cut short';"
            "UPDATE messages SET header = set_bit(header, 99, 1 - get_bit(header, 99)) WHERE body = 'its "
            "header';"
            "UPDATE chunks SET bytes = set_bit(bytes, 9, 1 - get_bit(bytes, 9)) WHERE start = 0 AND body = " +
            hub.largeBody(0) + "; UPDATE chunks SET bytes = substr(bytes, 2) WHERE start > 0 AND body = " +
            hub.largeBody(1) + "; DELETE FROM chunks WHERE start > 0 AND body = " + hub.largeBody(2));
        ASSERT_CONTAINS(hub.node.command("verify").output, "is damaged");
        hub.start();

        std::vector<std::string> delivered;
        ASSERT_EVENTUALLY(([&] {
            errorOf([&] {
                if (const HttpReply got = hub.node.request("GET", "/Q?first"); got.status == 200) {
                    delivered.push_back(got.body);
                    hub.node.request("DELETE", got.header("ContentLocation"));
                }
            });
            return hub.node.depth("Q") == 0;
        }()));
        CPPUNIT_ASSERT((delivered == std::vector<std::string>{"0", large, "8"}));
        ASSERT_IS(hub.node.depth("DeadLetters"), 6);
        ASSERT_IS(hub.node.count("Q", "bytes"), 0);
        ASSERT_CONTAINS(hub.node.manage("GET", "queues/DeadLetters/messages").body, "damaged-header-");
        ASSERT_IS(occurrences(hub.node.log(), "active in term"), 2);
        ASSERT_IS(hub.node.stop(), 0);
        ASSERT_CONTAINS(hub.node.command("verify").output, "6 dead letters cannot");
    }

    void aDamagedHeaderIsSetAsideWhereverItIs() {
        Filled hub({patternedBytes(300'000), "small"});
        const auto damageAll = [&] {
            ASSERT_IS(hub.node.stop(), 0);
            hub.sql("UPDATE messages SET header = substr(header, 2), timer = timer * 0 + 1");
            hub.start();
        };
        hub.start();
        for (const char* timer : {"--delay", "--lifetime"})
            ASSERT_IS(hub.node.command("put", {"Q", "--text", "timed", timer, "3600"}).exitCode, 0);
        ASSERT_IS(hub.node.request("POST", "/Back/for-a-link", "body").status, 201);
        damageAll();
        Shop shop({&hub.node});
        shop.start();
        ASSERT_IS(hub.node.request("POST", "/Back/sound", "sound").status, 201);
        ASSERT_EVENTUALLY(shop.request("GET", "/Back?first").body == "sound");
        ASSERT_EVENTUALLY(hub.node.request("GET", "/Q?first").status != 200 &&
                          hub.node.depth("DeadLetters") == 5 && hub.node.depth("Back") == 0);

        damageAll();
        ASSERT_IS(hub.node.count("Q", "bytes"), 0);
        // Nothing tells where they were going.
        ASSERT_CONTAINS(hub.node.manage("POST", "replay").body, "\"refused\":5");
        ASSERT_IS(hub.node.depth("DeadLetters"), 5);
    }

    void noPartOfADamagedBodyIsDelivered() {
        const std::string large = patternedBytes(1'500'000);
        Filled hub({large});
        hub.start();
        const std::string location = hub.node.request("HEAD", "/Q?first").header("ContentLocation");
        const auto middle = [&] {
            return hub.node.request("GET", location, {}, {{"Range", "bytes=100-199"}});
        };
        CPPUNIT_ASSERT(middle().body == large.substr(100, 100));
        hub.sql("UPDATE chunks SET bytes = set_byte(bytes, 150, 255 - get_byte(bytes, 150)) WHERE start = 0");
        int status = 0;
        errorOf([&] { status = middle().status; });
        CPPUNIT_ASSERT(status != 206);
        ASSERT_EVENTUALLY(hub.node.log().find("does not match its checksum") != std::string::npos);
    }

    void aConsumerLosesNoAttemptToABodyThatCannotBeRead() {
        Filled hub({patternedBytes(1'500'000), "sound"});
        hub.sql("DELETE FROM chunks WHERE start > 0");
        const auto folder = hub.node.folder.path() / "dropped";
        hub.node.messageService =
            hub.cluster.store() + xml::queue("Back") + xml::set("queueInterval", "10") +
            xml::set("maxAttempts", "1") +
            xml::consumerQueue("Q", xml::object("waybill.FileDrop", xml::set("directory", folder)));
        hub.start();
        ASSERT_EVENTUALLY(hub.node.depth("Q") == 0);
        CPPUNIT_ASSERT(!exists(folder / "0"));
        ASSERT_IS(readFile(folder / "1"), "sound");
        ASSERT_CONTAINS(hub.node.log(), "to DeadLetters: its body was damaged in the store");
    }

    void aDamagedPageStopsTheServer() {
        Filled hub({"body"});
        // The first is read during a term, and the second at its beginning.
        for (const char* table : {"messages", "lanes"}) {
            hub.overwritePageOf(table, std::string(32, 'x'));
            const std::size_t before = occurrences(hub.node.log(), "invalid page");
            ASSERT_IS(occurrences(logOfFailedRun(hub.node), "invalid page"), before + 1);
        }
        ASSERT_IS(hub.sql("SELECT term FROM lease"), "3");
    }

    void lostLanesDoNotPassForAnEmptyStore() {
        Filled hub({"body"});
        // To PostgreSQL, that is a page that was never used.
        hub.overwritePageOf("lanes", std::string(8192, '\0'));
        ASSERT_CONTAINS(logOfFailedRun(hub.node), "lane 0 has messages, and is missing");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(DamageTest);

} // namespace waybill::test
