#include "services/store/Archive.h"
#include "services/store/Database.h"
#include "services/store/Schema.h"
#include "services/store/SqliteStore.h"
#include "services/store/repair/Repair.h"
#include "tests/support/Expect.h"
#include "tests/support/Process.h"
#include "tests/unit/link/Network.h"

#include <utility>

namespace waybill::test {
namespace {

namespace fs = std::filesystem;

const std::string inJournal = "journal" + std::string(1000, '.');
const std::string inFile = "file" + std::string(300'000, '.');

void run(const std::vector<std::string>& command) {
    const Scratch folder;
    const Process process(command, folder.path() / "output");
    CPPUNIT_ASSERT_MESSAGE(process.output(), process.wait() == 0);
}

fs::path fixtureOf(std::size_t version) {
    return fs::path(FIXTURES) / ("schema-" + std::to_string(version) + ".tar.gz");
}

Put withAllFields() {
    return putOf("full", [](Put& put) {
        put.envelope = {.name = "full",
                        .priority = 7,
                        .contentType = "text/xml",
                        .correlationId = "correlation",
                        .replyTo = {"C", "Replies"},
                        .orderingKey = "key",
                        .properties = {{"text", "\xC3\xA4"}, {"number", "5", Property::Type::Long}}};
        put.body = Body(inJournal);
        put.lifetime = day;
        put.idempotencyKey = "once";
    });
}

/// Two linked servers, with one of everything that a store keeps. What an older fixture must show never
/// changes.
struct Sites {
    Sites() {
        for (const char* name : {"Deep", "Paused"})
            a.queue(name);
        a.queue("Work").consumed = true;
        a.route(b, "Out");
        b.queue("Out");
        b.configure();
    }

    void fill() {
        a.put(withAllFields());
        a.put(putOf("file", [&](Put& put) { put.body = a.fileBody(inFile); }));
        a.put(putOf("late", [](Put& put) { put.delay = hour; }));
        a.put("failed", "Work");
        a.settle(a.takeInOrder("Work")->lease, {Outcome::Verdict::Retry, "the error"});
        for (const auto verdict : {Outcome::Verdict::Reject, Outcome::Verdict::Done}) {
            a.put(verdict == Outcome::Verdict::Done ? "consumed" : "dead", "Paused");
            a.settle(a.read({"Paused", {}, never}).lease, {verdict, "the reason"});
        }
        a.pause(true, {}, "Paused");
        a.putMany(300, "deep", [](Put& put, std::size_t) { put.to.queue = "Deep"; });
        a.tidy();
        a.reboot();

        // B has it, and A does not know that.
        a.put("sent", "Out");
        a.fate = [&](const link::Request& request) {
            b.up = request.lanes.empty();
            return b.up ? Fate::Answered : Fate::ResponseLost;
        };
        settle({&a, &b});
        a.tidy();
        a.put("unflushed");
    }

    /// As a kill would leave them.
    void saveAs(const fs::path& archive) const {
        const Scratch both;
        fs::copy(a.folder.path(), both.path() / "a", fs::copy_options::recursive);
        fs::copy(b.folder.path(), both.path() / "b", fs::copy_options::recursive);
        run({"tar", "czf", archive, "--exclude=ballast", "--numeric-owner", "-C", both.path(), "a", "b"});
    }

    void load(const fs::path& archive) {
        for (const auto& site : {std::pair(&a, "a"), std::pair(&b, "b")}) {
            const fs::path& folder = site.first->folder.path();
            site.first->reboot([&] {
                remove_all(folder);
                create_directory(folder);
                run({"tar", "xzf", archive, "--no-same-owner", "--strip-components=1", "-C", folder,
                     site.second});
                ASSERT_IS(verifyStore(folder, [](std::uint64_t, std::uint64_t) {}).faults.size(), 0);
            });
        }
    }

    void expectAll() {
        ASSERT_IS(a.names(), "full file unflushed late");
        const auto messages = a.messages();
        Envelope expected = withAllFields().envelope;
        std::tie(expected.id, expected.putTime, expected.origin) =
            std::tuple(messages[0]->id, FakeClock().wallTime, "A");
        CPPUNIT_ASSERT(static_cast<const Envelope&>(*messages[0]) == expected);
        CPPUNIT_ASSERT(bytesOf(messages[0]->body) == inJournal && bytesOf(messages[1]->body) == inFile);
        ASSERT_IS(bytesOf(messages[2]->body), "unflushed");
        const Receipt repeat = a.put(withAllFields());
        CPPUNIT_ASSERT(repeat.repeated && repeat.id == expected.id);

        const MessagePtr failed = a.messages("Work").at(0);
        ASSERT_IS(failed->lastError + std::to_string(failed->attempts), "the error1");
        const DeadLetter dead = *a.messages(deadLetterQueue).at(0)->deadLetter;
        ASSERT_IS(dead.address.text() + ' ' + dead.reason, "Paused rejected: the reason");
        ASSERT_IS(a.put("refused", "Paused").status, Status::PutsPaused);
        ASSERT_IS(a.trace({.name = "consumed"}).at(0).queue.text(), "Paused");
        ASSERT_IS(a.depth("Deep"), 300);
        ASSERT_IS(nameIn(a.read({"Deep", {.name = "deep250"}})), "deep250");

        ASSERT_IS(a.depth("Out") + b.depth("Out"), 2);
        a.put("next", "Out");
        settle({&a, &b}, 2);
        ASSERT_IS(a.names("Out") + '|' + b.names("Out"), "|sent next");
        ASSERT_IS(a.linkStatus("B").error, "");

        a.advance(day);
        ASSERT_IS(a.names(), "file unflushed late");
        ASSERT_IS(a.status().delayed, 0);
    }

    Node a{"A"};
    Node b{"B"};
};

} // namespace

class FormatsTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(FormatsTest);
    CPPUNIT_TEST(aStoreOfEachSchemaVersionOpensWhole);
    CPPUNIT_TEST(theIndexOfEachSchemaVersionFindsItsMessages);
    CPPUNIT_TEST(aBackupOfTheFirstFormatIsRestored);
    CPPUNIT_TEST(aNewerStoreIsRefusedUntouchedEvenWithALog);
    CPPUNIT_TEST_SUITE_END();

    /// With WRITE_FIXTURE set, it writes that of a new version.
    void aStoreOfEachSchemaVersionOpensWhole() {
        const Scratch folder;
        std::vector<fs::path> archives{folder.path() / "today.tar.gz"};
        Sites today;
        today.fill();
        today.saveAs(archives.front());
        if (std::getenv("WRITE_FIXTURE"))
            copy_file(archives.front(), fixtureOf(migrations.size()));
        for (std::size_t version = 1; version <= migrations.size(); ++version)
            archives.push_back(fixtureOf(version));

        for (const fs::path& archive : archives) {
            Sites sites;
            sites.load(archive);
            sites.expectAll();
        }
    }

    /// The engine would find them in memory.
    void theIndexOfEachSchemaVersionFindsItsMessages() {
        for (std::size_t version = 1; version <= migrations.size(); ++version) {
            const Scratch folder;
            run({"tar", "xzf", fixtureOf(version), "--no-same-owner", "-C", folder.path(), "a"});
            const auto store = openSqliteStore(folder.path() / "a");
            while (store->maintain(0, true)) {
            }
            for (const Selector& selector : {Selector{.name = "deep250"}, Selector{.namePattern = "*p250*"},
                                             Selector{.namePattern = "deep250*"}}) {
                std::string names;
                for (const LaneState& lane : store->lanes())
                    for (const auto& message : store->scan({lane.id, 0, selector}).messages)
                        names += message->name;
                ASSERT_IS(names, "deep250");
            }
        }
    }

    void aBackupOfTheFirstFormatIsRestored() {
        const Scratch folder;
        const fs::path packed =
            folder.write("backup.tar.gz", readFile(fs::path(FIXTURES) / "backup-1.tar.gz"));
        run({"gunzip", packed});
        Rig rig;
        rig.close();
        restoreArchive(folder.path() / "backup.tar", rig.folder.path(), true, [](std::uint64_t) {});
        rig.open();
        ASSERT_IS(rig.names(), "row journal file");
        const auto messages = rig.messages();
        CPPUNIT_ASSERT(bytesOf(messages[0]->body) + bytesOf(messages[1]->body) + bytesOf(messages[2]->body) ==
                       "row" + inJournal + inFile);
    }

    void aNewerStoreIsRefusedUntouchedEvenWithALog() {
        Rig rig;
        rig.put("kept");
        rig.close();
        {
            Database newer(rig.folder.path() / "messages.db");
            newer.run("PRAGMA user_version = 999");
            newer.keepLog();
        }
        const auto contents = [&] {
            std::map<fs::path, std::string> all;
            for (const auto& entry : fs::recursive_directory_iterator(rig.folder.path()))
                all[entry] = entry.is_regular_file() ? readFile(entry) : "";
            return all;
        };
        const auto before = contents();
        ASSERT_CONTAINS(errorOf([&] { openOrRepairStore(rig.folder.path(), [](const std::string&) {}); }),
                        "has schema version 999, and this program knows versions up to");
        CPPUNIT_ASSERT(contents() == before);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(FormatsTest);

} // namespace waybill::test
