#include "services/store/postgres/Schema.h"
#include "tests/postgres/StoreUnderTest.h"
#include "tests/support/Expect.h"
#include "tests/unit/queue/Rig.h"

#include <fstream>
#include <sstream>
#include <utility>

namespace waybill::test {
namespace {

namespace fs = std::filesystem;

/// Of two chunks.
const std::string largeBody(1'100'000, 'L');

Put invoice() {
    return {.to = {{}, "Q"},
            .envelope = {.name = "invoice",
                         .priority = 7,
                         .contentType = "text/xml",
                         .correlationId = "order 12",
                         .replyTo = {"shop", "Replies"},
                         .orderingKey = "customer 3",
                         .properties = {{"total", "12.5", Property::Type::Double}}},
            .body = Body("<invoice/>"),
            .lifetime = day,
            .idempotencyKey = std::string(600, 'k')};
}

void declareQueues(Rig& rig) {
    rig.queue("Deep");
    rig.queue("Far").transmits = true;
    rig.configure();
}

/// Something for every table.
void fill(Rig& rig) {
    const auto historySize = std::exchange(rig.topology.historySize, 0);
    declareQueues(rig);
    rig.putMany(1100, "gone", [](Put& put, std::size_t index) {
        put.to.queue = "Deep";
        if (index % 500 == 0)
            put.envelope.name = "kept" + std::to_string(index);
    });
    rig.tidy();
    rig.sweep({Sweep::Action::Delete, "Deep", {.namePattern = "gone*"}});
    rig.topology.historySize = historySize;
    rig.configure();

    for (const auto& [name, verdict] : {std::pair{"done", Outcome::Verdict::Done},
                                        {"rejected", Outcome::Verdict::Reject},
                                        {"failed", Outcome::Verdict::Retry}}) {
        rig.put(name);
        rig.settle(rig.read({"Q", {}, never}).lease, {verdict, "no good"});
    }
    rig.put(invoice());
    rig.put(putOf("large", [&](Put& put) { put.body = rig.fileBody(largeBody); }));
    rig.put(putOf("delayed", [](Put& put) { put.delay = hour; }));
    rig.put({{"Far", "Orders"}, {.name = "sent"}});
    rig.engine().claim({"Far", {"Far", 9}, 1000, 1000, [](LaneId) { return 1; }}, {});
    rig.pause(true, {}, "Deep");
}

void checkFilled(Rig& rig) {
    ASSERT_IS(rig.names(), "invoice large failed delayed");
    const auto messages = rig.messages();
    Envelope expected = invoice().envelope;
    expected.id = messages[0]->id;
    expected.putTime = FakeClock().wallTime;
    expected.origin = "A";
    CPPUNIT_ASSERT(expected == *messages[0]);
    ASSERT_IS(bytesOf(messages[0]->body), "<invoice/>");
    CPPUNIT_ASSERT(bytesOf(messages[1]->body) == largeBody);
    ASSERT_IS(std::to_string(messages[2]->attempts) + ' ' + messages[2]->lastError, "1 no good");
    ASSERT_IS(rig.messages(deadLetterQueue).at(0)->deadLetter->reason, "rejected: no good");

    CPPUNIT_ASSERT(rig.put(invoice()).repeated);
    CPPUNIT_ASSERT(rig.trace({.name = "done"}).at(0).fate == Fate::Consumed);
    ASSERT_IS(rig.sweep({Sweep::Action::Delete, "Far"}).refusal, Status::InTransit);
    ASSERT_IS(rig.put("more", "Deep").status, Status::PutsPaused);
    // A trace goes by the labels.
    ASSERT_IS(rig.trace({.name = "kept500"}).size(), 1);
    ASSERT_IS(rig.names("Deep"), "kept0 kept500 kept1000");

    ASSERT_IS(rig.status().delayed, 2);
    rig.advance(day);
    ASSERT_IS(rig.status().delayed, 0);
    ASSERT_IS(rig.names(), "large failed delayed");
}

std::string schemaOf(const Rig& rig) {
    return "waybill_" + rig.folder.path().filename().string();
}

std::string sql(const Rig& rig, const std::string& statement) {
    return sharedCluster().sql("SET search_path = \"" + schemaOf(rig) + "\"; " + statement);
}

fs::path fixtureOf(std::int64_t version) {
    return fs::path(FIXTURES) / ("version-" + std::to_string(version) + ".sql");
}

void openFixture(Rig& rig, std::int64_t version) {
    declareQueues(rig);
    rig.close();
    const std::string schema = '"' + schemaOf(rig) + '"';
    sharedCluster().sql("SET ROLE waybill; DROP SCHEMA " + schema + " CASCADE; " +
                        readFile(fixtureOf(version)) + "ALTER SCHEMA fixture RENAME TO " + schema);
    rig.open();
}

/// What pg_dump gives, less its comments and with the large body abridged.
void writeFixture(Rig& rig, const fs::path& file) {
    rig.close();
    sql(rig, "UPDATE lease SET holder = ''; ALTER SCHEMA \"" + schemaOf(rig) + "\" RENAME TO fixture");
    const Process dump({"pg_dump", "--host=127.0.0.1", "--port=" + std::to_string(sharedCluster().port),
                        "--username=waybill", "--schema=fixture", "--no-owner", "--inserts", "waybill"},
                       rig.folder.path() / "dump", {std::string("PGPASSWORD=") + Cluster::password});
    ASSERT_IS(dump.wait(), 0);
    sharedCluster().sql("DROP SCHEMA fixture CASCADE");
    std::istringstream lines(dump.output());
    std::ofstream out(file);
    for (std::string line; std::getline(lines, line);) {
        if (const auto start = line.find("'\\x4c4c4c4c"); start != std::string::npos) {
            const auto size = line.rfind('\'') + 1 - start;
            line.replace(start, size,
                         "convert_to(repeat('L', " + std::to_string((size - 4) / 2) + "), 'UTF8')");
        }
        if (!line.empty() && !line.starts_with("--") && !line.starts_with('\\'))
            out << line << '\n';
    }
}

/// The columns, indexes and functions.
std::string layoutOf(const Rig& rig) {
    return sql(rig,
               "SELECT concat_ws(' ', table_name, ordinal_position, column_name, data_type, is_nullable) "
               "FROM information_schema.columns WHERE table_schema = current_schema UNION "
               "SELECT indexname || split_part(indexdef, ' USING', 2) FROM pg_indexes "
               "WHERE schemaname = current_schema UNION "
               "SELECT routine_name || routine_definition FROM information_schema.routines "
               "WHERE routine_schema = current_schema ORDER BY 1");
}

} // namespace

/// A store that each version of the schema has written is in formats/, and never changes.
class FormatTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(FormatTest);
    CPPUNIT_TEST(thisVersionHasItsFixture);
    CPPUNIT_TEST(aStoreOfEachVersionOpensWhole);
    CPPUNIT_TEST(aStoreOfANewerVersionIsRefusedUntouched);
    CPPUNIT_TEST_SUITE_END();

    void thisVersionHasItsFixture() {
        Rig fresh;
        fill(fresh);
        if (const fs::path fixture = fixtureOf(postgres::schemaVersion); !exists(fixture)) {
            const fs::path written = absolute(fixture.filename());
            writeFixture(fresh, written);
            CPPUNIT_FAIL("this version has no fixture yet; move " + written.string() + " to " +
                         fixture.string());
        }
        fresh.restart();
        checkFilled(fresh);
    }

    void aStoreOfEachVersionOpensWhole() {
        for (std::int64_t version = 1; version <= postgres::schemaVersion; ++version) {
            Rig rig;
            openFixture(rig, version);
            checkFilled(rig);
            ASSERT_CONTAINS(layoutOf(rig), "messages 3 header bytea");
            ASSERT_IS(layoutOf(rig), layoutOf(Rig()));
            ASSERT_IS(sql(rig, "SELECT version FROM lease"), std::to_string(postgres::schemaVersion));
        }
    }

    void aStoreOfANewerVersionIsRefusedUntouched() {
        Rig rig;
        rig.put("a");
        rig.close();
        const std::string newer = std::to_string(postgres::schemaVersion + 1);
        sql(rig, "UPDATE lease SET version = " + newer + ", expires = now(); DROP TABLE labels");
        const auto everything = [&] {
            return layoutOf(rig) + sql(rig, "SELECT schema_to_xml(current_schema, true, false, '')");
        };
        const std::string before = everything();
        ASSERT_CONTAINS(errorOf([&] { rig.open(); }), "has version " + newer);
        ASSERT_IS(everything(), before);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(FormatTest);

} // namespace waybill::test
