#include "services/store/Database.h"
#include "services/store/SqliteStore.h"
#include "tests/support/Expect.h"
#include "tests/unit/queue/Rig.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <map>
#include <random>
#include <utility>

namespace waybill::test {
namespace {

namespace fs = std::filesystem;

std::size_t filesIn(const fs::path& folder) {
    return std::distance(fs::directory_iterator(folder), {});
}

std::size_t bodyFiles(const Rig& rig) {
    return filesIn(rig.folder.path() / "bodies") + filesIn(rig.folder.path() / "incoming");
}

Put withBody(const std::string& name, const Body& body) {
    return putOf(name, [&](Put& put) { put.body = body; });
}

} // namespace

class StoreTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(StoreTest);
    CPPUNIT_TEST(refusesAStoreOfANewerVersionOrAnotherProgram);
    CPPUNIT_TEST(keepsAFileUntilItsLastRowAndReaderHaveGone);
    CPPUNIT_TEST(leavesNoFileForAnUploadThatWasNotPut);
    CPPUNIT_TEST(finishesWhatACrashLeftOfFiles);
    CPPUNIT_TEST(findsARareNameInADeepLaneInOneScan);
    CPPUNIT_TEST(indexesEndingsOnceAReaderHasMissedThem);
    CPPUNIT_TEST(mergesTheIndexWhenIdleAndSiftsItInSlices);
    CPPUNIT_TEST(aRepeatedPatternGoesOnWhereItWas);
    CPPUNIT_TEST(aGlanceReadsOnlyWhatIsInMemory);
    CPPUNIT_TEST(aBurstIsIndexedOnceItEnds);
    CPPUNIT_TEST(scansAgreeWithAModel);
    CPPUNIT_TEST_SUITE_END();

    void refusesAStoreOfANewerVersionOrAnotherProgram() {
        const Scratch folder;
        const auto file = folder.path() / "messages.db";
        openSqliteStore(folder.path());
        ASSERT_IS(Database(file).number("PRAGMA user_version"), 1);
        Database(file).run("PRAGMA user_version = 2");
        const auto before = readFile(file);
        ASSERT_CONTAINS(errorOf([&] { openSqliteStore(folder.path()); }), "has schema version 2");
        CPPUNIT_ASSERT(readFile(file) == before);

        fs::remove(file);
        Database(file).run("PRAGMA application_id = 7");
        ASSERT_CONTAINS(errorOf([&] { openSqliteStore(folder.path()); }), "is not a Waybill store");
        folder.write("messages.db", std::string(5000, 'x'));
        ASSERT_CONTAINS(errorOf([&] { openSqliteStore(folder.path()); }), "not a database");
    }

    void keepsAFileUntilItsLastRowAndReaderHaveGone() {
        Rig rig;
        Body body = rig.fileBody("large");
        rig.put(withBody("a", body));
        rig.put(withBody("b", std::exchange(body, {})));
        rig.restart();
        rig.settle(rig.read({"Q", {}, never}).lease);
        rig.restart();

        Delivery last = rig.read({"Q", {}, never});
        rig.settle(last.lease);
        ASSERT_IS(bytesOf(last.message->body), "large");
        ASSERT_IS(bodyFiles(rig), 1);
        last = {};
        ASSERT_EVENTUALLY(bodyFiles(rig) == 0);
    }

    void leavesNoFileForAnUploadThatWasNotPut() {
        Rig rig;
        rig.engine().createBody()->write("cut");
        ASSERT_IS(rig.put(putOf("a",
                                [&](Put& put) {
                                    put = {{{}, "Nowhere"}, {}, rig.fileBody("refused")};
                                }))
                      .status,
                  Status::NoSuchQueue);
        ASSERT_EVENTUALLY(bodyFiles(rig) == 0);
    }

    void finishesWhatACrashLeftOfFiles() {
        Rig rig;
        rig.put(withBody("kept", rig.fileBody("kept")));
        const auto kept = fs::directory_iterator(rig.folder.path() / "bodies")->path();
        rig.close();
        fs::rename(kept, rig.folder.path() / "incoming" / kept.filename());
        rig.folder.write("incoming/1", "never committed");
        rig.folder.write("bodies/2", "removed, and not yet deleted");
        Database(rig.folder.path() / "messages.db").run("INSERT INTO files VALUES (2, 0)");

        rig.open();
        ASSERT_IS(bytesOf(rig.read({"Q"}).message->body), "kept");
        ASSERT_EVENTUALLY(bodyFiles(rig) == 1);
    }

    void findsARareNameInADeepLaneInOneScan() {
        Rig rig;
        rig.putMany(50'000, "common",
                    [](Put& put, std::size_t index) { put.envelope.correlationId = std::to_string(index); });
        rig.put("rare!1");
        rig.putMany(5000, "common");
        rig.tidy();
        rig.restart();
        rig.work();
        const auto before = rig.store.scans;
        ASSERT_IS(nameIn(rig.read({"Q", {.namePattern = "rare!*"}})), "rare!1");
        ASSERT_IS(nameIn(rig.read({"Q", {.correlationId = "49999"}})), "common49999");
        ASSERT_IS(nameIn(rig.read({"Q", {.id = MessageId::of(1, 2, 3)}})), "[no-message]");
        ASSERT_IS(rig.store.scans - before, 3);
    }

    void indexesEndingsOnceAReaderHasMissedThem() {
        Rig rig;
        rig.putMany(50'000, "common");
        rig.tidy();
        const auto scansFor = [&](const std::string& pattern, const std::string& name) {
            const auto before = rig.store.scans;
            ASSERT_IS(nameIn(rig.read({"Q", {.namePattern = pattern}})), name);
            return rig.store.scans - before;
        };
        CPPUNIT_ASSERT_GREATER(std::size_t{1}, scansFor("*n50000", "[no-message]"));
        rig.tidy();
        rig.restart();
        rig.putMany(2000, "later");
        rig.tidy();
        ASSERT_IS(scansFor("*n50001", "[no-message]") + scansFor("*49999", "common49999") +
                      scansFor("com*n49998", "common49998") + scansFor("*r1999", "later1999"),
                  4);
    }

    void mergesTheIndexWhenIdleAndSiftsItInSlices() {
        Rig rig;
        for (const std::string prefix : {"a", "b", "c", "d"}) {
            rig.putMany(prefix == "a" ? 40'000 : 10'000, prefix, [&](Put& put, std::size_t index) {
                put.envelope.name = prefix + std::to_string(index) + (index == 9999 ? "" : ".");
            });
            rig.tidy();
        }
        rig.close();
        ASSERT_IS(Database(rig.folder.path() / "messages.db").number("SELECT count(*) FROM index_runs"), 2);
        ASSERT_IS(Database(rig.folder.path() / "messages.db").number("SELECT count(*) FROM index_entries"),
                  70'000);
        rig.open();
        rig.work();
        const auto before = rig.store.scans;
        ASSERT_IS(nameIn(rig.read({"Q", {.namePattern = "*b999*"}})), "b999.");
        CPPUNIT_ASSERT(rig.store.scans - before >= 3 && rig.store.scans - before <= 5);
        // More matches than one sifting keeps, and all of them gone but the last.
        ASSERT_IS(rig.sweep({Sweep::Action::Delete, "Q", {.namePattern = "b*."}}).done, 9999);
        rig.restart();
        ASSERT_IS(nameIn(rig.read({"Q", {.namePattern = "b*"}})), "b9999");
    }

    /// The engine looks through a few rows in memory between two scans, which leaves a gap between them.
    void aRepeatedPatternGoesOnWhereItWas() {
        Rig rig;
        rig.putMany(5000, "m");
        rig.put("rare");
        const Sequence first = rig.read({"Q"}).message->sequence;
        rig.close();
        const auto store = openSqliteStore(rig.folder.path());
        Scan scan{store->lanes().at(0).id, first + 320, {.namePattern = "*rar*"}};
        for (Page page; page.messages.empty(); scan.after = page.scannedThrough)
            page = store->scan(scan);
        store->scan({scan.lane, 0, {}, 400});
        scan.after = first;
        scan.isGlance = true;
        ASSERT_IS(store->scan(scan).messages.size(), 1);
    }

    void aGlanceReadsOnlyWhatIsInMemory() {
        Rig rig;
        rig.putMany(5000, "m", [](Put& put, std::size_t) { put.body = Body(std::string(1000, 'x')); });
        rig.tidy();
        rig.close();
        const auto store = openSqliteStore(rig.folder.path());
        Scan scan{.lane = store->lanes().at(0).id, .selector = {.name = "m3000"}, .isGlance = true};

        const int file = ::open((rig.folder.path() / "messages.db").c_str(), O_RDONLY);
        ::posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
        char byte = 0;
        const iovec probe{&byte, 1};
        // A file system in memory never has to wait.
        const bool mustWait = ::preadv2(file, &probe, 1, 100'000, RWF_NOWAIT) < 0;
        ::close(file);
        ASSERT_IS(store->scan(scan).messages.size(), mustWait ? 0 : 1);
        scan.isGlance = false;
        ASSERT_IS(store->scan(scan).messages.at(0)->name, "m3000");
        scan.isGlance = true;
        ASSERT_IS(store->scan(scan).messages.at(0)->name, "m3000");
    }

    void aBurstIsIndexedOnceItEnds() {
        Rig rig;
        for (int round = 0; round < 8; ++round) {
            rig.clock.advance(second / 10);
            rig.putMany(5000, "common");
        }
        rig.put("rare");
        rig.close();
        ASSERT_IS(Database(rig.folder.path() / "messages.db").number("SELECT count(*) FROM index_entries"),
                  0);
        rig.open();
        rig.work();
        rig.tidy();
        const auto before = rig.store.scans;
        ASSERT_IS(nameIn(rig.read({"Q", {.name = "rare"}})), "rare");
        ASSERT_IS(rig.store.scans - before, 1);
    }

    /// Whatever part of a lane the index covers at the moment, a scan finds what a plain list has.
    void scansAgreeWithAModel() {
        const Scratch folder;
        auto store = openSqliteStore(folder.path());
        std::mt19937 random(3);
        std::map<Sequence, MessagePtr> model;
        const auto letter = [&] { return std::string(1, "ab\xFF"[random() % 3]); };
        constexpr LaneId lane = maxLanes - 1;

        for (Sequence sequence = 0; sequence < 60'000;) {
            Batch batch{{{lane}}};
            for (auto count = random() % 1500; count > 0; --count) {
                auto message = std::make_shared<Message>();
                message->stamp = message->sequence = sequence += 1 + random() % 2;
                message->name =
                    random() % 50 == 0 ? "" : letter() + letter() + std::to_string(random() % 3000);
                message->correlationId = std::to_string(random() % 500);
                message->id = MessageId::of(1, sequence, random() % 2 == 0 ? sequence : 5);
                batch.added.push_back({lane, message});
            }
            const auto from = model.lower_bound(random() % (sequence + 1));
            for (auto entry = from,
                      end = model.lower_bound(from == model.end() ? 0 : from->first + random() % 6000);
                 from != model.end() && entry != end; ++entry)
                if (random() % 100 != 0)
                    batch.removed.push_back({lane, entry->second});
            for (const auto& row : batch.removed)
                model.erase(row.message->sequence);
            for (const auto& row : batch.added)
                model[row.message->sequence] = row.message;
            batch.lanes[0].usage.messages = model.size();
            store->commit(batch);

            for (auto slices = random() % 30; slices > 0; --slices)
                store->maintain(0, true);
            if (random() % 10 == 0) {
                store.reset();
                store = openSqliteStore(folder.path());
            }
            const auto known = model.lower_bound(random() % (sequence + 1));
            for (const Selector& selector :
                 {Selector{.namePattern = letter() + letter() + std::to_string(random() % 12) + "*7"},
                  Selector{.namePattern = letter() + "\xFF*99"}, Selector{.namePattern = "*2999"},
                  Selector{.namePattern = "*b299*"}, Selector{.name = ""},
                  Selector{.correlationId = std::to_string(random() % 500)},
                  Selector{.id = known == model.end() ? MessageId() : known->second->id}}) {
                const Sequence after = random() % 2 == 0 ? 0 : random() % (sequence + 1);
                std::vector<Sequence> expected;
                for (auto entry = model.upper_bound(after); entry != model.end() && expected.size() < 5;
                     ++entry)
                    if (selector.matches(*entry->second))
                        expected.push_back(entry->first);
                CPPUNIT_ASSERT(firstMatches(*store, {.lane = lane,
                                                     .after = after,
                                                     .selector = selector,
                                                     .maxMessages = 2,
                                                     .isGlance = random() % 2 == 0}) == expected);
            }
        }
    }

    static std::vector<Sequence> firstMatches(Store& store, Scan scan) {
        std::vector<Sequence> found;
        while (scan.after != endOfLane && found.size() < 5) {
            const Page page = store.scan(scan);
            for (const auto& message : page.messages)
                found.push_back(message->sequence);
            scan.after = page.scannedThrough;
            scan.isGlance = !scan.isGlance;
        }
        found.resize(std::min<std::size_t>(found.size(), 5));
        return found;
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(StoreTest);

} // namespace waybill::test
