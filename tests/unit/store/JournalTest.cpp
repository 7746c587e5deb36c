#include "services/store/Journal.h"
#include "services/store/SqliteStore.h"
#include "tests/support/Expect.h"
#include "tests/support/StoreFiles.h"
#include "tests/unit/queue/Rig.h"

#include <map>
#include <random>

namespace waybill::test {
namespace {

namespace fs = std::filesystem;

const fs::path firstSegment = "journal/0000000001";

std::uintmax_t bytesOfStore(const fs::path& folder) {
    std::uintmax_t bytes = file_size(folder / "messages.db");
    std::error_code gone;
    for (const auto& segment : fs::directory_iterator(folder / "journal"))
        if (const auto size = segment.file_size(gone); !gone)
            bytes += size;
    return bytes;
}

/// A server that was killed after it had taken "one", "two" and "three", each in a commit of its own.
struct Killed : Rig {
    Killed() {
        Rig running;
        for (const std::string name : {"one", "two", "three"})
            running.put(putOf(name, [&](Put& put) { put.body = Body("<" + name + std::string(2000, '>')); }));
        close();
        copyStore(running.folder.path(), folder.path());
        segment = readFile(folder.path() / firstSegment);
    }

    void openAsChanged() {
        folder.write(firstSegment, segment);
        open();
    }

    std::string segment;
};

/// Random batches, and what a store must show after them.
class Model {
public:
    Batch next() {
        Batch batch;
        const LaneId lane = _random() % 2 == 0 ? 3 : maxLanes - 1;
        auto& rows = _rows[lane];
        const auto gone = _random() % 101;
        auto entry = _random() % 2 == 0 ? rows.begin() : rows.lower_bound(_random() % (_sequence + 1));
        for (auto count = _random() % 700; count > 0 && entry != rows.end(); --count) {
            if (_random() % 100 < gone) {
                batch.removed.push_back(entry->second);
                entry = rows.erase(entry);
                continue;
            }
            if (_random() % 20 == 0) {
                auto changed = std::make_shared<Message>(*entry->second.message);
                ++changed->attempts;
                entry->second.message = changed;
                batch.replaced.push_back(entry->second);
            }
            ++entry;
        }
        for (auto count = _random() % 300; count > 0; --count) {
            batch.added.push_back(newRow(lane));
            rows[_sequence] = batch.added.back();
        }
        batch.lanes.push_back({.id = lane, .usage = {rows.size()}, .lastSequence = _sequence});
        const Record record{{RecordKind::Mark, std::to_string(_random() % 5)},
                            _random() % 3 == 0 ? "" : std::to_string(_sequence)};
        batch.records.push_back(record);
        _records[record.key] = record.value;
        _history += batch.history = std::to_string(_sequence) + ' ';
        return batch;
    }

    void check(Store& store) {
        std::vector<TimerKey> timers;
        for (const auto& lane : store.lanes()) {
            ASSERT_IS(lane.usage.messages, _rows.at(lane.id).size());
            checkRows(store, lane.id);
            for (const auto& entry : _rows.at(lane.id))
                if (entry.second.timer != 0)
                    timers.push_back(TimerKey::of(entry.second));
        }
        std::sort(timers.begin(), timers.end());
        std::vector<TimerKey> found;
        for (TimerPage page{{}, {}}; page.next.at != never;) {
            page = store.timers(found.empty() ? TimerKey{} : found.back(), 1000);
            std::transform(page.rows.begin(), page.rows.end(), std::back_inserter(found), TimerKey::of);
        }
        CPPUNIT_ASSERT(found == timers);

        std::size_t records = 0;
        for (const auto& [key, value] : _records) {
            ASSERT_IS(store.record(key, 0), value);
            records += value.empty() ? 0 : 1;
        }
        ASSERT_IS(store.records(RecordKind::Mark).size(), records);
        std::string history;
        for (HistoryPlace from = endOfHistory; from != 0;)
            from = store.history(from, [&](std::string_view piece) { history.insert(0, piece); });
        ASSERT_IS(history, _history);
    }

private:
    Row newRow(LaneId lane) {
        auto message = std::make_shared<Message>();
        message->sequence = _sequence += 2;
        message->stamp = _sequence - (_random() % 10 == 0 ? 1 : 0);
        // Neighbours sometimes share their bytes, as the copies of a topic's message do.
        if (_random() % 5 != 0)
            _body = Body(std::to_string(_sequence) +
                         std::string(_random() % 2 == 0 ? 50 : _random() % 16'000, 'x'));
        message->body = _body;
        return {lane, message, _random() % 4 == 0 ? static_cast<Millis>(1 + _random() % 1000) : 0};
    }

    void checkRows(Store& store, LaneId lane) {
        auto expected = _rows.at(lane).begin();
        for (Scan scan{.lane = lane, .maxMessages = 500}; scan.after != endOfLane;) {
            const Page page = store.scan(scan);
            for (const auto& message : page.messages) {
                CPPUNIT_ASSERT(expected != _rows.at(lane).end());
                const Message& wanted = *expected++->second.message;
                CPPUNIT_ASSERT(message->sequence == wanted.sequence && message->attempts == wanted.attempts &&
                               message->body.bytes() == wanted.body.bytes());
                if (wanted.stamp != wanted.sequence)
                    ASSERT_IS(store.scan({lane, 0, {.stamp = wanted.stamp}}).messages.size(), 1);
            }
            scan.after = page.scannedThrough;
        }
        CPPUNIT_ASSERT(expected == _rows.at(lane).end());
    }

    std::mt19937 _random{5};
    Sequence _sequence = 0;
    Body _body;
    std::map<LaneId, std::map<Sequence, Row>> _rows;
    std::map<RecordKey, std::string> _records;
    std::string _history;
};

} // namespace

class JournalTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(JournalTest);
    CPPUNIT_TEST(aLastCommitThatWasCutShortIsDropped);
    CPPUNIT_TEST(anEarlierBodyThatIsDamagedCostsOnlyItsMessage);
    CPPUNIT_TEST(anEarlierCommitThatIsDamagedIsRefused);
    CPPUNIT_TEST(aStoreThatLacksAPartNeverLooksEmpty);
    CPPUNIT_TEST(aLostLogOfSqliteLosesNothing);
    CPPUNIT_TEST(givesSpaceBackWhileOldMessagesStay);
    CPPUNIT_TEST(aBusyStoreGivesSpaceBackToo);
    CPPUNIT_TEST(refusedPutsDoNotKeepSpaceFromComingBack);
    CPPUNIT_TEST(aBodyThatCannotBeReadIsNotCompactedAway);
    CPPUNIT_TEST(agreesWithAModelWhateverIsPendingCompactedOrReplayed);
    CPPUNIT_TEST_SUITE_END();

    void aLastCommitThatWasCutShortIsDropped() {
        const std::vector<std::function<void(std::string&)>> tears{
            [](std::string& segment) { segment.resize(segment.find("<three") + 1000); },
            [](std::string& segment) { segment.resize(segment.find("three")); },
            [](std::string& segment) { segment.replace(segment.find("<three") + 512, 512, 512, '\0'); },
            [](std::string& segment) { segment.at(segment.find("three")) = 0; }};
        for (const auto& tear : tears) {
            Killed rig;
            tear(rig.segment);
            rig.openAsChanged();
            rig.put("four");
            Rig again;
            again.close();
            copyStore(rig.folder.path(), again.folder.path());
            again.open();
            ASSERT_IS(again.names(), "one two four");
            ASSERT_IS(again.depth(), 3);
        }
    }

    void anEarlierBodyThatIsDamagedCostsOnlyItsMessage() {
        Killed rig;
        rig.segment.at(rig.segment.find("<two")) ^= 1;
        rig.openAsChanged();
        ASSERT_IS(bytesOf(rig.read({"Q", {.name = "three"}}).message->body).size(), 2006);
        ASSERT_IS(rig.depth() + rig.depth(deadLetterQueue), 3);
    }

    void anEarlierCommitThatIsDamagedIsRefused() {
        Killed rig;
        rig.segment.at(rig.segment.find("two")) ^= 1;
        ASSERT_CONTAINS(errorOf([&] { rig.openAsChanged(); }),
                        "0000000001 does not match its checksum at byte");
        CPPUNIT_ASSERT(readFile(rig.folder.path() / firstSegment) == rig.segment);
    }

    void aStoreThatLacksAPartNeverLooksEmpty() {
        Rig rig;
        rig.put("kept");
        rig.close();
        const auto errorAfter = [&](const std::function<void(const fs::path&)>& harm) {
            const Scratch copy;
            copyStore(rig.folder.path(), copy.path());
            harm(copy.path());
            errorOf([&] { openSqliteStore(copy.path()); });
            return errorOf([&] { openSqliteStore(copy.path()); });
        };
        ASSERT_CONTAINS(errorAfter([](auto& store) { remove(store / "messages.db"); }),
                        "was missing or empty");
        ASSERT_CONTAINS(errorAfter([](auto& store) { resize_file(store / "messages.db", 0); }),
                        "was missing or empty");
        ASSERT_CONTAINS(errorAfter([](auto& store) { remove_all(store / "journal"); }), "is missing");
        ASSERT_CONTAINS(errorAfter([](auto& store) { resize_file(store / firstSegment, 8); }),
                        "is cut short");
    }

    void aLostLogOfSqliteLosesNothing() {
        Rig rig;
        rig.restart();
        rig.putMany(3000, "m");
        // A commit sets the background to flush unless it is busy, and a scan waits for it.
        CPPUNIT_ASSERT(eventually([&] {
            rig.putMany(1, "n");
            rig.names();
            return readFile(rig.folder.path() / "messages.db-wal").find("m100") != std::string::npos;
        }));
        Rig copy;
        copy.close();
        copyStore(rig.folder.path(), copy.folder.path());
        CPPUNIT_ASSERT(remove(copy.folder.path() / "messages.db-wal"));
        copy.open();
        ASSERT_IS(copy.names(), rig.names());
    }

    /// Of 2000 bytes each. Every hundredth goes to the queue Old.
    static void fill(Rig& rig, std::size_t count) {
        rig.queue("Q").consumed = true;
        rig.queue("Old");
        rig.topology.historySize = 256 * 1024;
        rig.configure();
        rig.putMany(count, std::string(100, 'n'), [&](Put& put, std::size_t index) {
            put.to.queue = index % 100 == 0 ? "Old" : "Q";
            put.body = Body(std::string(2000, static_cast<char>(index / 100)));
            put.idempotencyKey = std::string(200, 'k') + std::to_string(count + index);
        });
    }

    static void drain(Rig& rig) {
        while (const auto delivery = rig.takeInOrder())
            rig.engine().settle(delivery->lease, {});
        rig.work();
    }

    void givesSpaceBackWhileOldMessagesStay() {
        Rig rig;
        fill(rig, 20'000);
        rig.tidy();
        CPPUNIT_ASSERT_GREATER(std::uintmax_t{40'000'000}, bytesOfStore(rig.folder.path()));
        drain(rig);
        rig.advance(2 * day);
        rig.tidy();
        ASSERT_EVENTUALLY(bytesOfStore(rig.folder.path()) < 2'000'000);
        rig.restart();
        const auto old = rig.messages("Old");
        ASSERT_IS(old.size(), 200);
        for (std::size_t index = 0; index < old.size(); ++index)
            CPPUNIT_ASSERT(bytesOf(old[index]->body) == std::string(2000, static_cast<char>(index)));
    }

    void aBusyStoreGivesSpaceBackToo() {
        Rig rig;
        for (std::size_t round = 1; round <= 8; ++round) {
            rig.advance(2 * day);
            fill(rig, 10'000);
            drain(rig);
        }
        ASSERT_EVENTUALLY(bytesOfStore(rig.folder.path()) < 7 * Journal::segmentBytes);
        ASSERT_IS(rig.depth("Old"), 800);
    }

    void refusedPutsDoNotKeepSpaceFromComingBack() {
        Rig rig;
        rig.queue("Q").consumed = true;
        rig.putMany(200, "m", [](Put& put, std::size_t) { put.body = Body(std::string(200'000, 'x')); });
        rig.tidy();
        rig.topology.diskReserve = std::uint64_t{1} << 60;
        rig.configure();
        drain(rig);
        for (int refused = 0; refused < 50; ++refused) {
            rig.clock.advance(5);
            ASSERT_IS(rig.put("more").status, Status::DiskFull);
        }
        ASSERT_EVENTUALLY(bytesOfStore(rig.folder.path()) < 2'000'000);
    }

    void aBodyThatCannotBeReadIsNotCompactedAway() {
        Rig rig;
        const Body body(std::string(200'000, 'x'));
        rig.queue("Old");
        rig.queue("Q").consumed = true;
        rig.configure();
        rig.put(putOf("old", [&](Put& put) { put = {{{}, "Old"}, put.envelope, body}; }));
        rig.putMany(100, "m", [](Put& put, std::size_t) { put.body = Body(std::string(200'000, 'y')); });
        rig.put("next");
        rig.restart();
        drain(rig);
        const std::string whole = readFile(rig.folder.path() / firstSegment);
        resize_file(rig.folder.path() / firstSegment, 100'000);
        rig.tidy();
        rig.close();
        CPPUNIT_ASSERT(exists(rig.folder.path() / firstSegment));
        rig.folder.write(firstSegment, whole);
        rig.open();
        CPPUNIT_ASSERT(bytesOf(rig.read({"Old"}).message->body) == body.bytes());
    }

    void agreesWithAModelWhateverIsPendingCompactedOrReplayed() {
        std::array<Scratch, 2> folders;
        std::size_t current = 0;
        auto store = openSqliteStore(folders[0].path());
        std::mt19937 random(6);
        Model model;
        for (int round = 0; round < 300; ++round) {
            store->commit(model.next());
            for (auto slices = random() % 4; slices > 0; --slices)
                store->maintain(0, random() % 8 == 0);
            if (random() % 25 == 0) {
                // It waits for the background.
                store->lanes();
                copyStore(folders.at(current).path(), folders.at(1 - current).path());
                store = openSqliteStore(folders.at(current = 1 - current).path());
            }
            if (random() % 8 == 0)
                model.check(*store);
        }
        model.check(*store);
        while (store->maintain(0, true)) {
        }
        model.check(*store);
        ASSERT_EVENTUALLY(!exists(folders.at(current).path() / firstSegment));
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(JournalTest);

} // namespace waybill::test
