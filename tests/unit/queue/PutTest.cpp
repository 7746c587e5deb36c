#include "tests/support/Expect.h"
#include "tests/unit/queue/Rig.h"

namespace waybill::test {

class PutTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(PutTest);
    CPPUNIT_TEST(showsAndConfirmsNothingBeforeTheCommit);
    CPPUNIT_TEST(commitsWhatHasGatheredAtOnce);
    CPPUNIT_TEST(keepsEveryFieldAcrossARestart);
    CPPUNIT_TEST(stampsRiseWhateverTheClockDoes);
    CPPUNIT_TEST(deliversByPriorityAndThenInOrder);
    CPPUNIT_TEST(keepsAsynchronousMessagesInOrderAndOffTheDisk);
    CPPUNIT_TEST(refusesAsynchronousMessagesPastTheMemoryLimit);
    CPPUNIT_TEST(keepsToDepthAndBytesWithinOneCommit);
    CPPUNIT_TEST(refusesWhatHasNowhereToGo);
    CPPUNIT_TEST(pausesSurviveARestart);
    CPPUNIT_TEST(storesAKeyedPutOnce);
    CPPUNIT_TEST(theKeyOfAnAsynchronousPutIsLostWithItsMessage);
    CPPUNIT_TEST(aKeyBelongsToItsQueueCallerAndMessage);
    CPPUNIT_TEST(givesEverySubscriberOneCopyOrNone);
    CPPUNIT_TEST(goesOnRemovingWhileTheDiskIsFull);
    CPPUNIT_TEST(saysUnknownAndStopsWhenACommitFails);
    CPPUNIT_TEST(keepsTheMessagesOfAQueueThatLeavesTheConfiguration);
    CPPUNIT_TEST(aUnitOfOnePutKeepsItsKey);
    CPPUNIT_TEST_SUITE_END();

    void showsAndConfirmsNothingBeforeTheCommit() {
        Rig rig;
        bool confirmed = false;
        std::string seen;
        rig.engine().put(putOf("a"), [&](const Receipt&) { confirmed = true; });
        rig.engine().read({"Q"}, [&](const Delivery& delivery) { seen = nameIn(delivery); });
        CPPUNIT_ASSERT(!confirmed);
        ASSERT_IS(seen, "[no-message]");
        rig.work();
        CPPUNIT_ASSERT(confirmed);
        ASSERT_IS(nameIn(rig.read({"Q"})), "a");
    }

    void commitsWhatHasGatheredAtOnce() {
        Rig rig;
        const auto before = rig.store.commits;
        rig.putMany(999, "m");
        ASSERT_IS(rig.store.commits - before, 1);
        ASSERT_IS(rig.depth(), 999);
    }

    void keepsEveryFieldAcrossARestart() {
        Rig rig;
        const Put put = putOf(std::string("n\0\xFF", 3), [](Put& changed) {
            changed.envelope = {.name = changed.envelope.name,
                                .priority = 7,
                                .contentType = "a/b",
                                .correlationId = "c",
                                .replyTo = {"", "R"},
                                .orderingKey = "k",
                                .topic = "t",
                                .properties = {{"p", "1"}, {"", ""}}};
        });
        const Receipt receipt = rig.put(put);
        rig.restart();

        Envelope expected = put.envelope;
        expected.id = receipt.id;
        expected.putTime = rig.clock.wallTime;
        expected.origin = expected.replyTo.server = "A";
        const MessagePtr message = rig.read({"Q"}).message;
        CPPUNIT_ASSERT(static_cast<const Envelope&>(*message) == expected);
        ASSERT_IS(bytesOf(message->body), put.envelope.name);
        ASSERT_IS(rig.status().usage.bytes, 3);
    }

    void stampsRiseWhateverTheClockDoes() {
        Rig rig;
        const Sequence first = rig.put("a").stamp;
        ASSERT_IS(first, rig.clock.wallTime);
        rig.putMany(1499, "m");
        ASSERT_IS(rig.put("b").stamp, first + 1500);

        rig.clock.wallTime -= day;
        ASSERT_IS(rig.put("c").stamp, first + 1501);
        for (Delivery taken; (taken = rig.read({"Q", {}, never})).message;)
            rig.engine().settle(taken.lease, {});
        rig.restart();
        ASSERT_IS(rig.put("d").stamp, first + 1502);

        const Sequence inMemory = rig.put(putOf("e", makeAsynchronous)).stamp;
        rig.restart();
        CPPUNIT_ASSERT(rig.put("f").stamp > inMemory);
        rig.clock.wallTime += 2 * day;
        ASSERT_IS(rig.put("g").stamp, rig.clock.wallTime);
    }

    void deliversByPriorityAndThenInOrder() {
        Rig rig;
        for (const char* name : {"4a", "0a", "9a", "4b", "9b"})
            rig.put(putOf(name, [&](Put& put) { put.envelope.priority = name[0] - '0'; }));
        rig.restart();
        for (const char* name : {"9a", "9b", "4a", "4b", "0a"})
            ASSERT_IS(nameIn(rig.read({"Q", {}, never})), name);
    }

    void keepsAsynchronousMessagesInOrderAndOffTheDisk() {
        Rig rig;
        rig.put("p1");
        rig.put(putOf("a1", makeAsynchronous));
        rig.put("p2");
        const auto commits = rig.store.commits;
        rig.put(putOf("a2", makeAsynchronous));
        rig.put(putOf("a3", makeAsynchronous));
        ASSERT_IS(rig.settle(rig.read({"Q", {.name = "a3"}, never}).lease), Status::Ok);
        ASSERT_IS(rig.store.commits, commits);
        ASSERT_IS(rig.names(), "p1 a1 p2 a2");
        rig.restart();
        ASSERT_IS(rig.names(), "p1 p2");
        ASSERT_IS(rig.depth(), 2);
    }

    void refusesAsynchronousMessagesPastTheMemoryLimit() {
        Rig rig;
        rig.topology.memoryLimit = 25'000;
        rig.configure();
        Put put = putOf("a", makeAsynchronous);
        put.body = Body(std::string(10'000, 'x'));
        for (const Status status : {Status::Ok, Status::Ok, Status::MemoryFull})
            ASSERT_IS(rig.put(put).status, status);
        ASSERT_IS(rig.put("persistent").status, Status::Ok);
        rig.settle(rig.read({"Q", {}, never}).lease);
        ASSERT_IS(rig.put(put).status, Status::Ok);
        put.body = Body(std::string(25'000, 'x'));
        ASSERT_IS(rig.put(put).status, Status::TooLarge);
    }

    void keepsToDepthAndBytesWithinOneCommit() {
        Rig rig;
        rig.queue().maxDepth = 3;
        rig.queue("B").maxBytes = 5;
        rig.configure();
        rig.putMany(10, "m");
        ASSERT_IS(rig.names(), "m0 m1 m2");
        ASSERT_IS(rig.put("x").status, Status::QueueFull);
        rig.putMany(10, "m", [](Put& put, std::size_t) { put.to.queue = "B"; });
        ASSERT_IS(rig.names("B"), "m0 m1");
        ASSERT_IS(rig.put("x", "B").status, Status::Ok);
        ASSERT_IS(rig.put("sixsix", "B").status, Status::TooLarge);
    }

    void refusesWhatHasNowhereToGo() {
        Rig rig;
        ASSERT_IS(rig.put("a", "Nowhere").status, Status::NoSuchQueue);
        ASSERT_IS(rig.put("a", deadLetterQueue).status, Status::NotForPuts);
        ASSERT_IS(rig.put(putOf("a", [](Put& put) { put.to.server = "Z"; })).status, Status::NoSuchServer);
        ASSERT_IS(rig.put(putOf("a", [](Put& put) { put.to.server = "A"; })).status, Status::Ok);
    }

    void pausesSurviveARestart() {
        Rig rig;
        const Receipt receipt = rig.put("a");
        ASSERT_IS(rig.pause(true, true), Status::Ok);
        rig.restart();
        ASSERT_IS(rig.put("b").status, Status::PutsPaused);
        ASSERT_IS(nameIn(rig.read({"Q"})), "[delivery-paused]");
        ASSERT_IS(nameIn(rig.read({"Q", {.stamp = receipt.stamp}})), "a");

        rig.pause(false, {});
        rig.restart();
        std::string woken;
        rig.engine().read({"Q", {}, 0, hour}, [&](const Delivery& delivery) { woken = nameIn(delivery); });
        ASSERT_IS(rig.put("b").status, Status::Ok);
        ASSERT_IS(woken, "");
        rig.pause({}, false);
        ASSERT_IS(woken, "a");
    }

    void storesAKeyedPutOnce() {
        Rig rig;
        const Put put = putOf("a", [](Put& keyed) { keyed.idempotencyKey = "k"; });
        rig.engine().put(put, {});
        const Receipt twin = rig.put(put);
        CPPUNIT_ASSERT(twin.repeated);
        const Delivery stored = rig.read({"Q", {}, never});
        CPPUNIT_ASSERT(twin.id == stored.message->id);
        rig.settle(stored.lease);
        rig.restart();

        rig.pause(true, {});
        const Receipt again = rig.put(put);
        CPPUNIT_ASSERT(again.status == Status::Ok && again.id == twin.id && again.stamp == twin.stamp);
        ASSERT_IS(rig.depth(), 0);

        rig.pause(false, {});
        rig.advance(rig.topology.idempotencyWindow);
        CPPUNIT_ASSERT(!rig.put(put).repeated);
    }

    void theKeyOfAnAsynchronousPutIsLostWithItsMessage() {
        Rig rig;
        Put put = putOf("a", makeAsynchronous);
        put.idempotencyKey = "k";
        rig.put(put);
        CPPUNIT_ASSERT(rig.put(put).repeated);
        rig.restart();
        CPPUNIT_ASSERT(!rig.put(put).repeated);
        ASSERT_IS(rig.names(), "a");
    }

    void aKeyBelongsToItsQueueCallerAndMessage() {
        Rig rig;
        rig.queue("R");
        rig.configure();
        Put put = putOf("a", [](Put& keyed) { keyed.idempotencyKey = "k"; });
        rig.pause(true, {});
        ASSERT_IS(rig.put(put).status, Status::PutsPaused);
        rig.pause(false, {});
        CPPUNIT_ASSERT(!rig.put(put).repeated);

        Put other = put;
        other.body = Body("b");
        ASSERT_IS(rig.put(other).status, Status::KeyReused);
        other.caller = "someone";
        ASSERT_IS(rig.put(other).status, Status::Ok);
        put.to.queue = "R";
        CPPUNIT_ASSERT(!rig.put(put).repeated);
        ASSERT_IS(rig.depth(), 2);
    }

    void givesEverySubscriberOneCopyOrNone() {
        Rig rig;
        rig.topology.topics["Prices"] = "prices";
        rig.queue("Euro").maxDepth = 1;
        rig.topology.subscriptions.add("prices/#", {{}, "Q"});
        rig.topology.subscriptions.add("#", {{}, "Q"});
        rig.topology.subscriptions.add("prices/+/eur", {{}, "Euro"});
        rig.configure();
        const auto publish = [&](const char* name, const char* topic) {
            Put put = putOf(name, "Prices");
            put.envelope.topic = topic;
            return rig.put(put);
        };
        ASSERT_IS(publish("a", "tea/eur").copies, 2);
        ASSERT_IS(publish("b", "tea/usd").copies, 1);
        ASSERT_IS(publish("c", "").copies, 1);
        ASSERT_IS(publish("d", "rum/eur").status, Status::QueueFull);
        rig.restart();
        ASSERT_IS(rig.names(), "a b c");
        ASSERT_IS(rig.messages("Euro").at(0)->topic, "prices/tea/eur");
        CPPUNIT_ASSERT(rig.messages("Euro").at(0)->id != rig.messages().at(0)->id);
    }

    void goesOnRemovingWhileTheDiskIsFull() {
        Rig rig;
        rig.put("a");
        rig.store.fullForPuts = true;
        Status removed = Status::Unknown;
        rig.engine().settle(rig.read({"Q", {}, never}).lease, {}, [&](Status status) { removed = status; });
        ASSERT_IS(rig.put("b").status, Status::DiskFull);
        ASSERT_IS(removed, Status::Ok);
        rig.store.fullForPuts = false;
        rig.put("c");

        rig.store.full = true;
        ASSERT_IS(rig.settle(rig.read({"Q", {}, never}).lease), Status::DiskFull);
        ASSERT_IS(nameIn(rig.read({"Q"})), "c");
    }

    void saysUnknownAndStopsWhenACommitFails() {
        Rig rig;
        Status put = Status::Ok;
        Status waiting = Status::Ok;
        rig.engine().read({"Q", {}, 0, hour}, [&](const Delivery& delivery) { waiting = delivery.status; });
        rig.engine().put(putOf("a"), [&](const Receipt& receipt) { put = receipt.status; });
        rig.store.breaks = true;
        ASSERT_IS(errorOf([&] { rig.work(); }), "the sync failed");
        ASSERT_IS(put, Status::Unknown);
        ASSERT_IS(waiting, Status::Stopping);
        ASSERT_IS(rig.put("b").status, Status::Stopping);
    }

    void keepsTheMessagesOfAQueueThatLeavesTheConfiguration() {
        Rig rig;
        rig.put("a");
        rig.topology.queues.erase("Q");
        rig.restart();
        ASSERT_IS(rig.put("b").status, Status::NoSuchQueue);
        CPPUNIT_ASSERT(!rig.status().declared);
        rig.queue();
        rig.configure();
        ASSERT_IS(nameIn(rig.read({"Q"})), "a");
    }

    static void makeAsynchronous(Put& put) { put.envelope.kind = Kind::Asynchronous; }

    void aUnitOfOnePutKeepsItsKey() {
        Rig rig;
        const auto keyed = [](const std::string& name) {
            return putOf(name, [](Put& put) { put.idempotencyKey = "k"; });
        };
        ASSERT_IS(rig.commit({.puts = {keyed("a")}}), Status::Ok);
        rig.restart();
        ASSERT_IS(rig.commit({.puts = {keyed("a")}}), Status::Ok);
        CPPUNIT_ASSERT(rig.put(keyed("a")).repeated);
        ASSERT_IS(rig.commit({.puts = {keyed("b")}}), Status::KeyReused);
        ASSERT_IS(rig.names(), "a");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(PutTest);

} // namespace waybill::test
