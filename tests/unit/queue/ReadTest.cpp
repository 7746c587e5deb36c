#include "tests/support/Expect.h"
#include "tests/unit/queue/Rig.h"

#include <algorithm>
#include <random>

namespace waybill::test {

class ReadTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(ReadTest);
    CPPUNIT_TEST(aLeaseHidesItsMessageUntilItEnds);
    CPPUNIT_TEST(aLeaseFromBeforeARestartIsStale);
    CPPUNIT_TEST(theLoserOfTwoRemovalsHearsOfItOnlyAfterTheSync);
    CPPUNIT_TEST(wakesThoseWhoWaitInTheOrderTheyCame);
    CPPUNIT_TEST(keepsThatOrderAmongThoseWhoWaitForCorrelationIds);
    CPPUNIT_TEST(readsADeepQueueInOrderInFewScans);
    CPPUNIT_TEST(servesMoreDeepQueuesThanFitInMemory);
    CPPUNIT_TEST(selectsBehindTheWindow);
    CPPUNIT_TEST(aListingFromBeyondTheEndHidesNothingLater);
    CPPUNIT_TEST_SUITE_END();

    void aLeaseHidesItsMessageUntilItEnds() {
        Rig rig;
        const Receipt receipt = rig.put("a");
        rig.put("b");
        const Delivery first = rig.read({"Q", {}, 10 * second});
        ASSERT_IS(nameIn(rig.read({"Q"})), "b");
        ASSERT_IS(nameIn(rig.read({"Q", {.stamp = receipt.stamp}})), "a");
        ASSERT_IS(nameIn(rig.read({"Q", {.stamp = receipt.stamp}, never})), "[leased]");

        rig.advance(9 * second);
        CPPUNIT_ASSERT(rig.engine().renew(first.lease, 10 * second));
        rig.advance(9 * second);
        ASSERT_IS(nameIn(rig.read({"Q"})), "b");
        rig.advance(second);

        const Delivery next = rig.read({"Q", {}, never});
        ASSERT_IS(nameIn(next), "a");
        ASSERT_IS(rig.settle(first.lease), Status::StaleLease);
        CPPUNIT_ASSERT(!rig.engine().renew(first.lease, second) && !rig.engine().release(first.lease));
        CPPUNIT_ASSERT(!rig.engine().isLeaseOn(next.lease, "Q", receipt.stamp + 1));
        CPPUNIT_ASSERT(rig.engine().release(next.lease));
        ASSERT_IS(nameIn(rig.read({"Q"})), "a");
    }

    void aLeaseFromBeforeARestartIsStale() {
        Rig rig;
        rig.put("a");
        const LeaseId before = rig.read({"Q", {}, never}).lease;
        rig.restart();
        ASSERT_IS(nameIn(rig.read({"Q", {}, never})), "a");
        ASSERT_IS(rig.settle(before), Status::StaleLease);
    }

    void theLoserOfTwoRemovalsHearsOfItOnlyAfterTheSync() {
        Rig rig;
        const Read byStamp{"Q", {.stamp = rig.put("a").stamp}, never};
        rig.engine().settle(rig.read(byStamp).lease, {});
        const auto before = rig.store.commits;
        std::string answer;
        rig.engine().read(byStamp, [&](const Delivery& delivery) {
            answer = nameIn(delivery) + std::to_string(rig.store.commits - before);
        });
        rig.work();
        ASSERT_IS(answer, "[no-message]1");
    }

    void wakesThoseWhoWaitInTheOrderTheyCame() {
        Rig rig;
        std::string woken;
        const auto wait = [&](const std::string& who, Selector selector, Millis lease) {
            return rig.engine().read(
                {"Q", std::move(selector), lease, minute},
                [&woken, who](const Delivery& delivery) { woken += who + '=' + nameIn(delivery) + ' '; });
        };
        rig.engine().cancel(wait("gone", {}, never));
        wait("picky", {.namePattern = "b*"}, never);
        wait("looker", {}, 0);
        wait("taker", {}, never);
        wait("late", {}, never);
        rig.put("a");
        ASSERT_IS(woken, "looker=a taker=a ");
        rig.put("b");
        rig.advance(minute - 1);
        ASSERT_IS(woken, "looker=a taker=a picky=b ");
        rig.advance(1);
        ASSERT_CONTAINS(woken, "late=[no-message]");
    }

    void keepsThatOrderAmongThoseWhoWaitForCorrelationIds() {
        struct Waiter {
            std::string queue;
            std::optional<std::string> wanted;
            bool takes;
            std::string expected;
            std::string got;
        };
        Rig rig;
        rig.queue("R");
        rig.configure();
        std::minstd_rand random(7);
        const auto anyQueue = [&] { return random() % 2 == 0 ? "Q" : "R"; };
        const auto anyId = [&] { return std::string(random() % 4, 'c'); };
        std::vector<Waiter> waiters(300);
        for (Waiter& waiter : waiters) {
            waiter = {anyQueue(), random() % 4 == 0 ? std::nullopt : std::optional(anyId()),
                      random() % 3 != 0};
            rig.engine().read(
                {waiter.queue, {.correlationId = waiter.wanted}, waiter.takes ? never : 0, minute},
                [&waiter](const Delivery& delivery) { waiter.got = nameIn(delivery); });
        }
        for (int number = 0; number < 150; ++number) {
            Put put = putOf(std::to_string(number), anyQueue());
            const std::string id = put.envelope.correlationId = anyId();
            for (Waiter& waiter : waiters) {
                if (!waiter.expected.empty() || waiter.queue != put.to.queue ||
                    waiter.wanted.value_or(id) != id)
                    continue;
                waiter.expected = put.envelope.name;
                if (waiter.takes)
                    break;
            }
            rig.put(put);
        }
        rig.advance(minute);
        for (const Waiter& waiter : waiters)
            ASSERT_IS(waiter.got, waiter.expected.empty() ? "[no-message]" : waiter.expected);
    }

    void readsADeepQueueInOrderInFewScans() {
        Rig rig;
        constexpr std::size_t count = 20'000;
        rig.putMany(count, "m", [](Put& put, std::size_t index) {
            put.envelope.kind = index % 7 == 0 ? Kind::Asynchronous : Kind::Persistent;
        });
        for (std::size_t index = 0; index < count; ++index)
            ASSERT_IS(nameIn(rig.read({"Q", {}, never})), "m" + std::to_string(index));
        ASSERT_IS(nameIn(rig.read({"Q"})), "[no-message]");
        CPPUNIT_ASSERT_LESS(std::size_t{100}, rig.store.scans);
    }

    void servesMoreDeepQueuesThanFitInMemory() {
        Rig rig;
        constexpr std::size_t queues = 60;
        const Body body(std::string(100'000, 'x'));
        for (std::size_t queue = 0; queue < queues; ++queue)
            rig.queue("q" + std::to_string(queue));
        rig.configure();
        rig.putMany(8 * queues, "m", [&](Put& put, std::size_t index) {
            put.to.queue = "q" + std::to_string(index % queues);
            put.body = body;
        });
        for (std::size_t index = 0; index < 8 * queues; ++index) {
            const Delivery delivery = rig.read({"q" + std::to_string(index % queues), {}, never});
            ASSERT_IS(nameIn(delivery), "m" + std::to_string(index));
            rig.engine().settle(delivery.lease, {});
        }
    }

    void selectsBehindTheWindow() {
        Rig rig;
        rig.putMany(6000, "m", [](Put& put, std::size_t index) {
            put.envelope.correlationId = "c" + std::to_string(index / 2);
        });
        const Receipt last = rig.put("last");
        for (int round = 0; round < 2; ++round) {
            ASSERT_IS(nameIn(rig.read({"Q", {.id = last.id}})), "last");
            ASSERT_IS(nameIn(rig.read({"Q", {.stamp = last.stamp}})), "last");
            ASSERT_IS(nameIn(rig.read({"Q", {.namePattern = "m5*99"}})), "m599");
            ASSERT_IS(nameIn(rig.read({"Q", {.correlationId = "c2900"}, never})), "m5800");
            ASSERT_IS(nameIn(rig.read({"Q", {.correlationId = "c2900"}, never})), "m5801");
            ASSERT_IS(nameIn(rig.read({"Q", {.correlationId = "c2900"}})), "[no-message]");
            rig.tidy();
            rig.restart();
        }
    }

    void aListingFromBeyondTheEndHidesNothingLater() {
        Rig rig;
        rig.put("a");
        for (const Sequence after : {Sequence{1} << 43, Sequence{0}}) {
            rig.engine().browse("Q", {.namePattern = "x*"}, {5, after}, 10, {});
            rig.work();
        }
        rig.putMany(5000, "m");
        rig.put("x1");
        ASSERT_IS(nameIn(rig.read({"Q", {.namePattern = "x*"}})), "x1");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(ReadTest);

} // namespace waybill::test
