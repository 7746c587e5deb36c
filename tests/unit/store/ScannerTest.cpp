#include "services/store/Database.h"
#include "services/store/SqliteStore.h"
#include "tests/support/Expect.h"
#include "tests/unit/queue/Rig.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <map>
#include <random>

namespace waybill::test {
namespace {

std::size_t scansFor(Rig& rig, const std::string& pattern, const std::string& name) {
    const auto before = rig.store.scans;
    ASSERT_IS(nameIn(rig.read({"Q", {.namePattern = pattern}})), name);
    return rig.store.scans - before;
}

std::int64_t numberIn(const Rig& rig, const char* sql) {
    return Database(rig.folder.path() / "messages.db").number(sql);
}

} // namespace

class ScannerTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(ScannerTest);
    CPPUNIT_TEST(findsARareNameInADeepLaneInOneScan);
    CPPUNIT_TEST(findsAnyPartOfANameInOneScan);
    CPPUNIT_TEST(findsWhereCommonPartsMeetInOneScan);
    CPPUNIT_TEST(findsALongStartOfCommonWordsInOneScan);
    CPPUNIT_TEST(siftsAShortCommonPartInSlices);
    CPPUNIT_TEST(mergesTheIndexWhenIdleAndDropsItWithItsMessages);
    CPPUNIT_TEST(aRepeatedPatternGoesOnWhereItWas);
    CPPUNIT_TEST(aRepeatedCorrelationIdPassesWhatIsGoneOnce);
    CPPUNIT_TEST(aPatternIsQuickAgainAfterItsMessagesWereDeleted);
    CPPUNIT_TEST(aGlanceReadsOnlyWhatIsInMemory);
    CPPUNIT_TEST(aBurstIsIndexedOnceItEnds);
    CPPUNIT_TEST(theIndexKeepsUpWithLongNames);
    CPPUNIT_TEST(scansAgreeWithAModel);
    CPPUNIT_TEST_SUITE_END();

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

    void findsAnyPartOfANameInOneScan() {
        Rig rig;
        const auto nameOf = [](std::size_t index) { return "INV!2027_" + std::to_string(index) + ".xml"; };
        const std::string umlaut = "INV!M\xC3\xBCller.xml";
        const std::string longName = std::string(900, 'x') + "the middle" + std::string(100, 'x');
        rig.putMany(50'000, "", [&](Put& put, std::size_t index) { put.envelope.name = nameOf(index); });
        for (const std::string& name : {umlaut, longName, std::string("inv!2027_49999.XML")})
            rig.put(name);
        rig.putMany(200, "later");
        rig.tidy();
        rig.restart();
        rig.work();
        for (const auto& [pattern, name] :
             std::map<std::string, std::string>{{"*49999*", nameOf(49'999)},
                                                {"*_49998.xml", nameOf(49'998)},
                                                {"INV!2027_49997*", nameOf(49'997)},
                                                {"I*49996*l", nameOf(49'996)},
                                                {"*49999.XML", "inv!2027_49999.XML"},
                                                {"*\xC3\xBC*", umlaut},
                                                {"*the middle*", longName},
                                                {longName + '*', longName},
                                                {"*50000*", "[no-message]"},
                                                {"*.pdf", "[no-message]"},
                                                {"*Q*", "[no-message]"},
                                                {"inv*", "inv!2027_49999.XML"}})
            CPPUNIT_ASSERT_EQUAL_MESSAGE(pattern, std::size_t{1}, scansFor(rig, pattern, name));
    }

    void findsWhereCommonPartsMeetInOneScan() {
        Rig rig;
        for (const std::string name : {"invoice-a.xml", "reminder-a.pdf", "invoice-b.xml", "invoice-c.pdf"})
            rig.putMany(15'000, "", [&](Put& put, std::size_t) { put.envelope.name = name; });
        rig.tidy();
        ASSERT_IS(scansFor(rig, "invoice-*.pdf", "invoice-c.pdf"), 1);
        ASSERT_IS(scansFor(rig, "reminder-*.xml", "[no-message]"), 1);
        ASSERT_IS(scansFor(rig, "i*f", "invoice-c.pdf"), 1);
    }

    void findsALongStartOfCommonWordsInOneScan() {
        Rig rig;
        const auto nameOf = [](std::size_t number) {
            std::string name;
            for (int level = 0; level < 8; ++level, number /= 4)
                name += std::array{"ant/", "bee/", "cat/", "dog/"}[number % 4];
            return name;
        };
        rig.putMany(60'000, "", [&](Put& put, std::size_t index) { put.envelope.name = nameOf(index); });
        rig.tidy();
        ASSERT_IS(scansFor(rig, nameOf(59'000) + '*', nameOf(59'000)), 1);
    }

    void siftsAShortCommonPartInSlices() {
        Rig rig;
        rig.putMany(60'000, "a");
        rig.putMany(10'000, "b", [](Put& put, std::size_t index) {
            put.envelope.name = 'b' + std::to_string(index) + (index == 9999 ? "" : ".");
        });
        rig.tidy();
        // Row by row it would be 15.
        CPPUNIT_ASSERT_LESSEQUAL(std::size_t{3}, scansFor(rig, "*b*", "b0."));
        // More matches than one sifting keeps, and all of them gone but the last.
        ASSERT_IS(rig.sweep({Sweep::Action::Delete, "Q", {.namePattern = "b*."}}).done, 9999);
        rig.restart();
        ASSERT_IS(nameIn(rig.read({"Q", {.namePattern = "b*"}})), "b9999");
    }

    void mergesTheIndexWhenIdleAndDropsItWithItsMessages() {
        Rig rig;
        for (const std::size_t count : {40'000, 10'000, 10'000, 10'000}) {
            rig.putMany(count, "", [](Put& put, std::size_t) { put.envelope.name = "abc"; });
            rig.tidy();
        }
        rig.close();
        ASSERT_IS(numberIn(rig, "SELECT count(*) FROM index_runs"), 2);
        ASSERT_IS(numberIn(rig, "SELECT count(DISTINCT run) FROM index_pages"), 2);
        ASSERT_IS(numberIn(rig, "SELECT sum(entries) FROM index_runs"), 70'000 * 8);
        rig.open();
        ASSERT_IS(rig.sweep({Sweep::Action::Delete, "Q", {.name = "abc"}}).done, 70'000);
        rig.tidy();
        rig.close();
        ASSERT_IS(numberIn(rig, "SELECT count(*) FROM index_pages"), 0);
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

    void aRepeatedCorrelationIdPassesWhatIsGoneOnce() {
        Rig rig;
        rig.putMany(30'000, "", [](Put& put, std::size_t index) {
            put.envelope.correlationId = std::to_string(index % 10);
            put.envelope.name = index < 29'000 ? "early" : "late";
        });
        rig.tidy();
        const Selector seventh{.correlationId = "7"};
        ASSERT_IS(rig.sweep({Sweep::Action::Delete, "Q", {.correlationId = "7", .name = "early"}}).done,
                  2900);
        ASSERT_IS(nameIn(rig.read({"Q", seventh})), "late");
        const auto before = rig.store.scans;
        ASSERT_IS(nameIn(rig.read({"Q", seventh})), "late");
        ASSERT_IS(rig.store.scans - before, 1);
    }

    void aPatternIsQuickAgainAfterItsMessagesWereDeleted() {
        Rig rig;
        rig.putMany(40'000, "", [](Put& put, std::size_t index) {
            put.envelope.name = index % 2 == 0 ? "a.xml" : "b.pdf";
        });
        rig.tidy();
        ASSERT_IS(rig.sweep({Sweep::Action::Delete, "Q", {.namePattern = "a*"}}).done, 20'000);
        scansFor(rig, "a*", "[no-message]");
        ASSERT_IS(scansFor(rig, "a*", "[no-message]"), 1);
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
        for (int round = 0; round < 40; ++round) {
            rig.clock.advance(second / 50);
            rig.putMany(1000, "common");
            rig.awaitBackground();
        }
        rig.put("rare");
        rig.close();
        ASSERT_IS(numberIn(rig, "SELECT count(*) FROM index_pages"), 0);
        rig.open();
        rig.work();
        rig.tidy();
        const auto before = rig.store.scans;
        ASSERT_IS(nameIn(rig.read({"Q", {.name = "rare"}})), "rare");
        ASSERT_IS(rig.store.scans - before, 1);
    }

    void theIndexKeepsUpWithLongNames() {
        Rig rig;
        constexpr std::int64_t count = 60'000;
        for (std::int64_t put = 0; put < count; put += 200) {
            rig.clock.advance(second / 10);
            rig.putMany(200,
                        std::string(100, 'x') +
                            "-0123456789-abcdefghijklmnopqrstuvwxyz-0123456789-ABCDEFGHIJKLMNOPQRSTUVWXYZ-");
            rig.awaitBackground();
        }
        rig.close();
        const auto behind =
            numberIn(rig, "SELECT count(*) FROM messages WHERE key % (1 << 44) > (SELECT max(through) "
                          "FROM index_runs)");
        // Indexing begins at 32,768.
        CPPUNIT_ASSERT_LESS(std::int64_t{36'000}, behind);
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
                if (random() % 3 == 0)
                    message->name += "-invoice-" + letter() + std::to_string(random() % 300) + ".xml";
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
                  Selector{.namePattern = "*b299*"},
                  Selector{.namePattern =
                               "*" + std::to_string(random() % 100) + "-invoice-" + letter() + "*9.xml"},
                  Selector{.namePattern = "b*-invoice-a*"}, Selector{.namePattern = "*.xml*a*"},
                  Selector{.correlationId = std::to_string(random() % 500), .namePattern = "*-invoice*"},
                  Selector{.name = ""}, Selector{.correlationId = std::to_string(random() % 500)},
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

CPPUNIT_TEST_SUITE_REGISTRATION(ScannerTest);

} // namespace waybill::test
