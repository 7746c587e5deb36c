#include "tests/support/Expect.h"
#include "tests/unit/queue/Rig.h"

#include <utility>

namespace waybill::test {

class TimeTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(TimeTest);
    CPPUNIT_TEST(nothingExpiresByDefault);
    CPPUNIT_TEST(theWaitTimeDeadLettersAndASendersLifetimeDiscards);
    CPPUNIT_TEST(aReplayedMessageGetsTheWholeWaitTime);
    CPPUNIT_TEST(expiresManyWhileStoppedAndDeliversNoneOfThem);
    CPPUNIT_TEST(aLeasedMessageExpiresOnlyOnceItIsBack);
    CPPUNIT_TEST(aStepOfTheClockExpiresNothingEarly);
    CPPUNIT_TEST(aClockThatBootsFarBehindDelaysNothingForGood);
    CPPUNIT_TEST(settingTheClockRightWhileStoppedExpiresNothingEarly);
    CPPUNIT_TEST(withdrawingADelayedMessageLeavesTheOthersAlone);
    CPPUNIT_TEST(aDelayedMessageThatALinkGivesBackIsNotDeliveredEarly);
    CPPUNIT_TEST(delayedMessagesJoinTheQueueWhenDue);
    CPPUNIT_TEST(aDelayedMessageOfAFormerRouteWaitsAndBlocksNothing);
    CPPUNIT_TEST_SUITE_END();

    void nothingExpiresByDefault() {
        Rig rig;
        rig.put("a");
        rig.advance(1000 * day);
        ASSERT_IS(rig.names(), "a");
    }

    void theWaitTimeDeadLettersAndASendersLifetimeDiscards() {
        Rig rig;
        rig.put("earlier");
        rig.queue().waitTime = minute;
        rig.configure();
        rig.put("waited");
        rig.put(putOf("memory", [](Put& put) { put.envelope.kind = Kind::Asynchronous; }));
        rig.put(living("own", hour));
        rig.advance(minute - 1);
        ASSERT_IS(rig.depth(), 4);
        rig.advance(1);
        ASSERT_IS(rig.names(), "earlier own");
        rig.advance(hour);
        ASSERT_IS(rig.names() + '/' + rig.names(deadLetterQueue), "earlier/waited");
        ASSERT_IS(rig.status().counters.expired, 3);
        ASSERT_CONTAINS(rig.log, "to DeadLetters: expired after defaultWaitTime");
        ASSERT_CONTAINS(rig.log, "discarded from Q at the end of the sender's lifetime");

        rig.queue().discardExpired = true;
        rig.configure();
        rig.put("dropped");
        rig.advance(minute);
        ASSERT_IS(rig.names() + '/' + rig.names(deadLetterQueue), "earlier/waited");
    }

    void aReplayedMessageGetsTheWholeWaitTime() {
        Rig rig;
        rig.queue().waitTime = minute;
        rig.configure();
        rig.put("a");
        rig.advance(minute);
        ASSERT_IS(rig.sweep().done, 1);
        rig.advance(minute - 1);
        ASSERT_IS(rig.names(), "a");
        rig.advance(1);
        ASSERT_IS(rig.names(deadLetterQueue), "a");
    }

    void expiresManyWhileStoppedAndDeliversNoneOfThem() {
        Rig rig;
        rig.putMany(6000, "m", [](Put& put, std::size_t) { put.lifetime = minute; });
        rig.put("kept");
        rig.close();
        rig.clock.advance(hour);
        rig.open();
        ASSERT_IS(nameIn(rig.read({"Q"})), "kept");
        ASSERT_IS(rig.depth(), 1);
    }

    void aLeasedMessageExpiresOnlyOnceItIsBack() {
        Rig rig;
        rig.put(living("a", second));
        rig.put(living("b", second));
        const Delivery finished = rig.read({"Q", {}, never});
        const Delivery returned = rig.read({"Q", {}, never});
        rig.advance(minute);
        ASSERT_IS(rig.settle(finished.lease), Status::Ok);
        rig.engine().release(returned.lease);
        ASSERT_IS(nameIn(rig.read({"Q"})), "[no-message]");
        ASSERT_IS(rig.status().counters.expired, 1);
    }

    void aStepOfTheClockExpiresNothingEarly() {
        Rig rig;
        rig.put(living("before", hour));
        rig.clock.wallTime += 400 * day;
        rig.advance(minute);
        rig.put(living("after", 2 * hour));
        rig.restart();
        rig.advance(58 * minute);
        ASSERT_IS(rig.names(), "before after");
        rig.advance(minute);
        ASSERT_IS(rig.names(), "after");
    }

    void aClockThatBootsFarBehindDelaysNothingForGood() {
        Rig rig;
        rig.put(delayed("a", hour));
        rig.clock.wallTime = 0;
        rig.restart();
        rig.advance(hour);
        ASSERT_IS(nameIn(rig.read({"Q"})), "a");
    }

    void settingTheClockRightWhileStoppedExpiresNothingEarly() {
        for (const Millis earlierStep : {Millis{0}, 400 * day}) {
            Rig rig;
            rig.clock.wallTime += earlierStep;
            rig.put(living("a", day));
            const Millis right = std::exchange(rig.clock.wallTime, 0);
            rig.restart();
            rig.clock.wallTime = right + hour;
            rig.restart();
            rig.advance(23 * hour - 1);
            ASSERT_IS(rig.names(), "a");
            rig.advance(1);
            ASSERT_IS(rig.names(), "");
        }
    }

    void withdrawingADelayedMessageLeavesTheOthersAlone() {
        Rig rig;
        rig.putMany(6, "m", [](Put& put, std::size_t) { put.delay = minute; });
        const auto before = rig.messages();
        rig.settle(rig.read({"Q", {.stamp = before.at(4)->stamp}, never}).lease);
        ASSERT_IS(rig.messages().at(0)->sequence, before.at(0)->sequence);
        rig.advance(minute);
        ASSERT_IS(rig.names(), "m0 m1 m2 m3 m5");
    }

    void aDelayedMessageThatALinkGivesBackIsNotDeliveredEarly() {
        Rig rig;
        rig.queue().routes = {"link"};
        rig.configure();
        rig.put(delayed("a", hour));
        std::vector<Parcel> parcels;
        rig.engine().claim({"link", {"B", 1}, 1000, 1000, [](LaneId) { return 9; }},
                           [&](Status, std::vector<Parcel> claimed) { parcels = std::move(claimed); });
        rig.queue().consumed = true;
        rig.configure();
        rig.work();
        rig.engine().acknowledge(parcels.at(0), {}, 0);
        ASSERT_IS(nameIn(rig.takeInOrder()), "[none]");
        rig.advance(hour);
        ASSERT_IS(nameIn(rig.takeInOrder()), "a");
    }

    void delayedMessagesJoinTheQueueWhenDue() {
        Rig rig;
        const Receipt late = rig.put(delayed("late", hour));
        rig.put(delayed("soon", minute));
        const Receipt withdrawn = rig.put(delayed("withdrawn", minute));
        ASSERT_IS(rig.status().delayed, 3);
        ASSERT_IS(nameIn(rig.read({"Q"})), "[no-message]");
        ASSERT_IS(rig.settle(rig.read({"Q", {.stamp = withdrawn.stamp}, never}).lease), Status::Ok);
        rig.restart();

        std::string woken;
        rig.engine().read({"Q", {}, 0, day}, [&](const Delivery& delivery) { woken = nameIn(delivery); });
        rig.advance(minute - 1);
        ASSERT_IS(woken, "");
        rig.advance(1);
        ASSERT_IS(woken, "soon");
        rig.put("plain");
        rig.advance(hour);
        rig.restart();
        ASSERT_IS(rig.names(), "soon plain late");
        ASSERT_IS(nameIn(rig.read({"Q", {.stamp = late.stamp}})), "late");
        ASSERT_IS(nameIn(rig.read({"Q", {.id = late.id}})), "late");
    }

    void aDelayedMessageOfAFormerRouteWaitsAndBlocksNothing() {
        Rig rig;
        rig.queue().routes = {"link"};
        rig.configure();
        rig.put(delayed("a", hour));
        rig.put("b");
        rig.queue().consumed = true;
        rig.configure();
        const auto first = rig.takeInOrder();
        ASSERT_IS(nameIn(first), "b");
        rig.settle(first->lease);
        ASSERT_IS(nameIn(rig.takeInOrder()), "[none]");
        rig.advance(hour);
        ASSERT_IS(nameIn(rig.takeInOrder()), "a");
    }

    static Put living(const std::string& name, Millis lifetime) {
        return putOf(name, [&](Put& put) { put.lifetime = lifetime; });
    }

    static Put delayed(const std::string& name, Millis delay) {
        return putOf(name, [&](Put& put) { put.delay = delay; });
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(TimeTest);

} // namespace waybill::test
