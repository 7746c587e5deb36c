#include "tests/support/Expect.h"
#include "tests/unit/queue/Rig.h"
#include "tests/unit/queue/StoreUnderTest.h"

#include <map>
#include <random>

namespace waybill::test {

/// What Store.h promises, of any store.
class ContractTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(ContractTest);
    CPPUNIT_TEST(keepsLanesWithAnyBytesInTheirNames);
    CPPUNIT_TEST(keepsRecordsUntilTheirTime);
    CPPUNIT_TEST(keepsTheLatestOfTheHistory);
    CPPUNIT_TEST(aPageEndsAtItsBytes);
    CPPUNIT_TEST(aLargeBodyOutlastsItsRowsWhileItIsHeld);
    CPPUNIT_TEST(anUploadGoesOnUntilItIsForgotten);
    CPPUNIT_TEST(aDeepLaneIsSearchedInOneScan);
    CPPUNIT_TEST(scansAndTimersAgreeWithAModel);
    CPPUNIT_TEST_SUITE_END();

    const Scratch _folder;
    std::unique_ptr<Store> _store;
    std::map<LaneId, LaneState> _lanes;

public:
    void setUp() override { reopen(); }
    void tearDown() override { _store.reset(); }

private:
    void reopen() {
        _store.reset();
        _store = openStoreUnderTest(_folder.path());
    }

    void tidy(Millis now = 0) {
        while (_store->maintain(now, true)) {
        }
    }

    static std::shared_ptr<Message> messageOf(Sequence sequence, std::string name, Body body = {}) {
        auto message = std::make_shared<Message>(Message{{.name = std::move(name)}, std::move(body)});
        message->sequence = message->stamp = sequence;
        message->id = MessageId::of(1, sequence, sequence);
        return message;
    }

    /// With the states of its lanes, as the engine gives them.
    void commit(Batch batch) {
        for (const Row& row : batch.added) {
            _lanes[row.lane].usage.add(*row.message);
            _lanes[row.lane].lastSequence = row.message->sequence;
        }
        for (const Row& row : batch.removed)
            _lanes[row.lane].usage.remove(*row.message);
        for (auto& [id, lane] : _lanes) {
            lane.id = id;
            batch.lanes.push_back(lane);
        }
        _store->commit(batch);
    }

    static std::string patterned(std::size_t size) {
        std::string bytes(size, '\0');
        std::generate(bytes.begin(), bytes.end(), std::minstd_rand(size));
        return bytes;
    }

    void keepsLanesWithAnyBytesInTheirNames() {
        const std::string odd("a\0'\"\\\xFF", 6);
        LaneState lane{maxLanes - 1, {odd, {"server", odd + "queue"}}, 7, {},
                       99,           {{{odd, 5}, 8, {6, 7}, "over"}}};
        _store->commit({{lane}});
        lane.queue.address.server = "another";
        _store->commit({{lane}});
        reopen();
        const LaneState found = _store->lanes().at(0);
        ASSERT_IS(_store->lanes().size(), 1);
        ASSERT_IS(found.id, lane.id);
        ASSERT_IS(found.queue.text(), lane.queue.text());
        ASSERT_IS(found.slot + found.lastSequence, 106);
        ASSERT_IS(found.handovers.at(0).peer.server, odd);
        CPPUNIT_ASSERT((found.handovers.at(0).acknowledged == Tag{6, 7}));
    }

    void keepsRecordsUntilTheirTime() {
        const RecordKey mark{RecordKind::Mark, std::string("\0m", 2)};
        const RecordKey brief{RecordKind::IdempotencyKey, patterned(4000) + '1'};
        const RecordKey lasting{RecordKind::IdempotencyKey, patterned(4000) + '2'};
        const RecordKey removed{RecordKind::Pause, "gone"};
        _store->commit({.records = {{mark, "first"}, {mark, "second"}, {brief, "b", 100}, {removed, "x"}}});
        _store->commit({.records = {{lasting, "l"}, {removed, ""}}});
        reopen();
        CPPUNIT_ASSERT((_store->valuesOf({lasting, removed, mark, brief}, 99) ==
                        std::vector<std::string>{"l", "", "second", "b"}));
        ASSERT_IS(_store->record(brief, 100), "");
        ASSERT_IS(_store->records(RecordKind::IdempotencyKey).size(), 2);
        tidy(100);
        const auto left = _store->records(RecordKind::IdempotencyKey);
        CPPUNIT_ASSERT(left.size() == 1 && left[0].key == lasting && left[0].keepUntil == never);
        ASSERT_IS(_store->records(RecordKind::Pause).size(), 0);
    }

    void keepsTheLatestOfTheHistory() {
        constexpr std::size_t piece = 50'000;
        _store->setLimits({0, 40 * piece});
        for (char letter = 1; letter <= 60; ++letter)
            _store->commit({.history = std::string(piece, letter)});
        tidy();
        reopen();
        char expected = 60;
        for (HistoryPlace from = endOfHistory; from != 0;)
            from = _store->history(from, [&](std::string_view found) {
                CPPUNIT_ASSERT(found == std::string(piece, expected--));
            });
        CPPUNIT_ASSERT_MESSAGE(std::to_string(expected), expected >= 19 && expected <= 24);
    }

    void aPageEndsAtItsBytes() {
        Batch batch;
        for (Sequence sequence = 1; sequence <= 50; ++sequence)
            batch.added.push_back(
                {0, messageOf(sequence, "m", Body(patterned(Body::inlineLimit - sequence)))});
        commit(batch);
        const Page page = _store->scan({0, 10, {}, 50, 3 * Body::inlineLimit - 100});
        ASSERT_IS(page.messages.size(), 3);
        ASSERT_IS(page.scannedThrough, 13);
        CPPUNIT_ASSERT(bytesOf(page.messages.back()->body) == patterned(Body::inlineLimit - 13));
    }

    void aLargeBodyOutlastsItsRowsWhileItIsHeld() {
        const std::string bytes = patterned(3'000'001);
        {
            const auto writer = _store->createBody();
            for (std::size_t start = 0; start < bytes.size(); start += 70'001)
                writer->write(std::string_view(bytes).substr(start, 70'001));
            const Body body = writer->finish();
            tidy();
            commit({.added = {{0, messageOf(1, "a", body)}, {0, messageOf(2, "b", body)}}});
        }
        reopen();
        commit({.removed = {{0, _store->scan({0}).messages.at(0)}}});
        tidy();
        reopen();
        const MessagePtr last = _store->scan({0}).messages.at(0);
        commit({.removed = {{0, last}}});
        tidy();
        CPPUNIT_ASSERT(bytesOf(last->body) == bytes);
        CPPUNIT_ASSERT(BodyStream(last->body, 1'048'570).take(600'000) == bytes.substr(1'048'570, 600'000));
    }

    void anUploadGoesOnUntilItIsForgotten() {
        const std::string bytes = patterned(2'500'000);
        auto writer = _store->createBody();
        ASSERT_IS(writer->resume(~0ULL), 0);
        writer->write(bytes.substr(0, 1'200'000));
        writer.reset();
        reopen();
        tidy();

        writer = _store->createBody();
        ASSERT_IS(writer->resume(~0ULL), 1'200'000);
        writer->write(bytes.substr(1'200'000));
        const Body body = writer->finish();
        ASSERT_IS(body.checksum(), checksumOf(bytes));
        commit({.added = {{0, messageOf(1, "a", body)}}});
        writer->forget();
        tidy();
        ASSERT_IS(_store->createBody()->resume(~0ULL), 0);
        CPPUNIT_ASSERT(bytesOf(_store->scan({0}).messages.at(0)->body) == bytes);
    }

    void aDeepLaneIsSearchedInOneScan() {
        Batch batch;
        for (Sequence sequence = 1; sequence <= 20'000; ++sequence) {
            const auto message = messageOf(sequence, sequence == 15'000 ? "rare.txt" : "common.xml");
            message->correlationId = std::to_string(sequence);
            message->id = MessageId::of(1, sequence, 5);
            batch.added.push_back({0, message});
        }
        commit(batch);
        tidy();
        reopen();
        for (const Selector& selector :
             {Selector{.name = "rare.txt"}, Selector{.namePattern = "ra*"},
              Selector{.correlationId = "15000"}, Selector{.id = MessageId::of(1, 15'000, 5)},
              Selector{.stamp = 15'000}})
            ASSERT_IS(_store->scan({0, 0, selector}).messages.at(0)->name, "rare.txt");
    }

    using Model = std::map<std::pair<LaneId, Sequence>, Row>;

    void scansAndTimersAgreeWithAModel() {
        std::mt19937 random(11);
        const auto letter = [&] { return std::string(1, "a\0\xFF"[random() % 3]); };
        constexpr std::array<LaneId, 2> lanes{3, maxLanes - 1};
        Model model;
        for (Sequence sequence = 100'000; sequence < 130'000;) {
            const LaneId lane = lanes.at(random() % 2);
            Batch batch = thinOut(model, lane, random);
            for (auto count = random() % 1200; count > 0; --count) {
                sequence += 1 + random() % 2;
                const auto message =
                    messageOf(sequence, std::string(random() % 20 == 0 ? 300 : 0, 'l') + letter() + letter() +
                                            std::to_string(random() % 2000));
                message->stamp -= random() % 10 == 0 ? 100'000 : 0;
                message->correlationId = std::to_string(random() % 400);
                message->id = MessageId::of(1, sequence, random() % 2 == 0 ? message->stamp : 5);
                message->expiresAt = random() % 8 == 0 ? static_cast<Millis>(1 + random() % 500) : 0;
                batch.added.push_back(model[{lane, sequence}] = {lane, message, message->expiresAt});
            }
            commit(batch);
            for (auto slices = random() % 8; slices > 0; --slices)
                _store->maintain(0, true);
            if (random() % 8 == 0)
                reopen();

            const auto known = model.lower_bound({lane, 100'000 + random() % (sequence - 99'999)});
            const Message some = known == model.end() ? Message() : *known->second.message;
            for (const Selector& selector :
                 {Selector{}, Selector{.stamp = some.stamp}, Selector{.id = some.id},
                  Selector{.name = some.name}, Selector{.correlationId = some.correlationId},
                  Selector{.namePattern = "*1999"}, Selector{.namePattern = "*199*"},
                  Selector{.namePattern = letter() + letter() + "19*7"}})
                checkScan(model, {lane, random() % 2 == 0 ? 0 : 100'000 + random() % 30'000, selector, 2});
        }
        checkTimers(model);
    }

    /// Removes a stretch of the lane, often from its head, and counts an attempt for the few that stay.
    static Batch thinOut(Model& model, LaneId lane, std::mt19937& random) {
        Batch batch;
        auto entry = model.lower_bound({lane, random() % 2 == 0 ? 0 : 100'000 + random() % 30'000});
        for (auto count = random() % 800; count > 0 && entry != model.end() && entry->second.lane == lane;
             --count) {
            if (random() % 200 != 0) {
                batch.removed.push_back(entry->second);
                entry = model.erase(entry);
                continue;
            }
            const auto changed = std::make_shared<Message>(*entry->second.message);
            ++changed->attempts;
            entry->second.message = changed;
            batch.replaced.push_back((entry++)->second);
        }
        return batch;
    }

    void checkScan(const Model& model, Scan scan) {
        constexpr std::size_t compared = 5;
        const auto describe = [](const Message& message) {
            return std::to_string(message.sequence) + '/' + std::to_string(message.attempts);
        };
        std::vector<std::string> expected;
        for (auto entry = model.upper_bound({scan.lane, scan.after});
             entry != model.end() && entry->second.lane == scan.lane && expected.size() < compared; ++entry)
            if (scan.selector.matches(*entry->second.message))
                expected.push_back(describe(*entry->second.message));

        std::vector<std::string> found;
        while (scan.after != endOfLane && found.size() < compared) {
            const Page page = _store->scan(scan);
            for (const auto& message : page.messages)
                found.push_back(describe(*message));
            scan.after = page.scannedThrough;
        }
        found.resize(std::min(found.size(), compared));
        CPPUNIT_ASSERT(found == expected);
    }

    void checkTimers(const Model& model) {
        constexpr Millis now = 400;
        std::vector<TimerKey> expected;
        for (const auto& entry : model)
            if (entry.second.timer != 0)
                expected.push_back(TimerKey::of(entry.second));
        std::sort(expected.begin(), expected.end());

        std::vector<TimerKey> found;
        TimerPage page;
        do {
            page = _store->timers(found.empty() ? TimerKey() : found.back(), now);
            for (const Row& row : page.rows)
                found.push_back(TimerKey::of(row));
            CPPUNIT_ASSERT(page.next == expected.at(found.size()));
        } while (page.next.at <= now);
        CPPUNIT_ASSERT(found.size() > 512 && found.back().at <= now &&
                       std::equal(found.begin(), found.end(), expected.begin()));
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(ContractTest);

} // namespace waybill::test
