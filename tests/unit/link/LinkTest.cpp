#include "services/queue/Limits.h"
#include "tests/support/Expect.h"
#include "tests/unit/link/Network.h"

namespace waybill::test {
namespace {

std::string numbered(std::size_t count) {
    std::string names;
    for (std::size_t index = 0; index < count; ++index)
        names.append(index == 0 ? "m" : " m").append(std::to_string(index));
    return names;
}

} // namespace

/// What a link carries, in which order, and where that ends up.
class LinkTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(LinkTest);
    CPPUNIT_TEST(forwardsABacklogInOrderInFewBatches);
    CPPUNIT_TEST(carriesTheMessageWholeAndItsTimesAsWhatIsLeft);
    CPPUNIT_TEST(aPauseMayEndDuringAClaim);
    CPPUNIT_TEST(aFullQueueHoldsBackOnlyItsOwnMessages);
    CPPUNIT_TEST(neverPassesAMessageThatAReaderHolds);
    CPPUNIT_TEST(aLocalConsumerWinsOverARoute);
    CPPUNIT_TEST(aMessageForATopicWithNoSubscriberIsDeadLettered);
    CPPUNIT_TEST(whatCannotBeQueuedIsDeadLetteredAtTheReceiver);
    CPPUNIT_TEST(aLoopEndsInTheDeadLetterQueue);
    CPPUNIT_TEST(aTransmissionLaneCarriesItsDestination);
    CPPUNIT_TEST(anIdleHopTakesTwoSyncsAndARoundTrip);
    CPPUNIT_TEST(aReplyComesBackOverTwoHops);
    CPPUNIT_TEST_SUITE_END();

    void forwardsABacklogInOrderInFewBatches() {
        Node a("A");
        Node b("B");
        b.up = false;
        a.route(b);
        a.putMany(10'000, "m");
        settle({&a, &b}, 3);
        ASSERT_IS(a.depth(), 10'000);
        ASSERT_IS(a.linkStatus("B").error, "no answer");

        b.up = true;
        const auto commits = b.store.commits;
        settle({&a, &b}, 1);
        ASSERT_IS(b.names(), numbered(10'000));
        ASSERT_IS(a.depth(), 0);
        ASSERT_IS(a.linkStatus("B").error, "");
        CPPUNIT_ASSERT_LESS(std::size_t{15}, b.store.commits - commits);
    }

    void carriesTheMessageWholeAndItsTimesAsWhatIsLeft() {
        Node a("A");
        Node b("B");
        b.clock.wallTime += 3 * day;
        b.reboot();
        a.queue().waitTime = day;
        a.route(b);
        a.put("plain");
        a.put(putOf("timed", [](Put& put) {
            put.envelope = {.name = "timed",
                            .priority = 2,
                            .contentType = "t",
                            .correlationId = "c",
                            .properties = {{"p", "v"}}};
            put.lifetime = hour;
            put.delay = 10 * minute;
        }));
        Envelope expected = *a.messages().at(1);
        expected.hops = {{"B", b.clock.wallTime}};
        a.clock.advance(minute);
        settle({&a, &b});

        const MessagePtr timed = b.messages().at(1);
        CPPUNIT_ASSERT(static_cast<const Envelope&>(*timed) == expected);
        ASSERT_IS(timed->expiresAt - b.engine().now(), 59 * minute);
        ASSERT_IS(timed->dueAt - b.engine().now(), 9 * minute);
        ASSERT_IS(b.status().delayed, 1);
        ASSERT_IS(b.messages().at(0)->expiresAt, 0);
    }

    void aPauseMayEndDuringAClaim() {
        Rig rig;
        rig.queue().routes = {"B"};
        rig.configure();
        rig.put("m");
        link::Collector collector(rig.engine(), "B", [] {});
        link::Sender sender(rig.engine(), "B", collector, {}, [] {});
        const Peer peer{"B", 2};
        CPPUNIT_ASSERT(sender.nextRequest());
        sender.onResponse({peer});
        for (const bool paused : {false, true, false}) {
            sender.setPaused(paused);
            CPPUNIT_ASSERT(!sender.nextRequest());
        }
        rig.work();
        ASSERT_IS(sender.nextRequest().value().lanes.size(), 1);
        sender.onResponse({.from = peer, .lanes = {{1}}});
        rig.work();
        ASSERT_IS(rig.depth(), 0);
    }

    void aFullQueueHoldsBackOnlyItsOwnMessages() {
        Node a("A");
        Node b("B");
        b.queue().maxDepth = 2;
        b.queue("R");
        b.configure();
        a.route(b);
        a.route(b, "R");
        a.putMany(5, "m");
        a.put("other", "R");
        settle({&a, &b}, 2);
        ASSERT_IS(b.names() + '/' + b.names("R"), "m0 m1/other");
        ASSERT_CONTAINS(a.linkStatus("B").obstacles.at(0), "Q must wait: the queue is at its maxDepth");

        b.queue().maxDepth = 0;
        b.configure();
        settle({&a, &b}, 1);
        ASSERT_IS(b.names(), numbered(5));
        CPPUNIT_ASSERT(a.linkStatus("B").obstacles.empty());
    }

    void neverPassesAMessageThatAReaderHolds() {
        Node a("A");
        Node b("B");
        a.route(b);
        a.putMany(3, "m");
        const Delivery held = a.read({"Q", {.name = "m1"}, never});
        settle({&a, &b});
        ASSERT_IS(b.names(), "m0");
        a.engine().release(held.lease);
        settle({&a, &b});
        ASSERT_IS(b.names(), numbered(3));
    }

    void aLocalConsumerWinsOverARoute() {
        Node a("A");
        Node b("B");
        a.queue().consumed = true;
        a.route(b);
        a.put("here");
        settle({&a, &b}, 1);
        ASSERT_IS(nameIn(a.takeInOrder()), "here");
        ASSERT_IS(a.bytesSent, 0);
    }

    void aMessageForATopicWithNoSubscriberIsDeadLettered() {
        Node a("A");
        Node b("B");
        b.topology.topics["News"] = "news";
        b.configure();
        a.route(b, "News");
        a.put("unheard", "News");
        settle({&a, &b});
        ASSERT_IS(b.sweep().refusal, Status::NoSubscriber);
        b.topology.subscriptions.add("news", {{}, "Q"});
        b.configure();
        b.sweep();
        ASSERT_IS(b.names(), "unheard");
    }

    void whatCannotBeQueuedIsDeadLetteredAtTheReceiver() {
        Node a("A");
        Node b("B");
        a.route(b, "Missing");
        a.put("lost", "Missing");
        settle({&a, &b});
        ASSERT_IS(b.messages(deadLetterQueue).at(0)->deadLetter->reason, "there is no such queue");
        b.queue("Missing");
        b.configure();
        ASSERT_IS(b.sweep().done, 1);
        CPPUNIT_ASSERT(b.messages("Missing").at(0)->hops.empty());
    }

    void aLoopEndsInTheDeadLetterQueue() {
        Node a("A");
        Node b("B");
        a.route(b);
        b.route(a);
        a.put("round");
        settle({&a, &b});
        const MessagePtr dead = a.messages(deadLetterQueue).at(0);
        ASSERT_CONTAINS(dead->deadLetter->reason, "hop limit");
        ASSERT_IS(dead->hops.size(), limits::hops);
        ASSERT_IS(a.depth() + b.depth(), 0);
    }

    void aTransmissionLaneCarriesItsDestination() {
        Node a("A");
        Node b("B");
        a.route(b, "Unused");
        a.queue("B").transmits = true;
        a.configure();
        a.put(putOf("addressed", [](Put& put) { put.to = {"B", "Q"}; }));
        a.reboot();
        ASSERT_IS(a.status("B").backlogs.at(0).to.text(), "Q@B");
        settle({&a, &b});
        ASSERT_IS(a.names() + '/' + b.names(), "/addressed");
    }

    void anIdleHopTakesTwoSyncsAndARoundTrip() {
        Node a("A");
        Node b("B");
        a.route(b);
        a.put("first");
        settle({&a, &b});
        a.put("second");
        const auto commits = [&] { return a.store.commits + b.store.commits; };
        const auto before = commits();
        int requests = 0;
        std::size_t untilSent = 0;
        a.fate = [&](const link::Request&) {
            ++requests;
            untilSent = commits() - before;
            return Fate::Answered;
        };
        const auto received = b.store.commits;
        settle({&a, &b});
        ASSERT_IS(b.names(), "first second");
        ASSERT_IS(requests, 1);
        ASSERT_IS(untilSent + b.store.commits - received, 2);
    }

    void aReplyComesBackOverTwoHops() {
        Node a("A");
        Node b("B");
        Node c("C");
        c.queue().consumed = true;
        c.configure();
        a.route(b);
        a.route(b, "Missing");
        b.route(c);
        std::string answers;
        const auto call = [&](const std::string& queue, const std::optional<Outcome>& outcome) {
            Put put = putOf("ask", queue);
            put.lifetime = 2 * second;
            a.engine().call(put, [&](const Reply& reply) {
                answers += std::string(codeOf(reply.status)) + ':' + reply.body + reply.contentType + '|';
            });
            settle({&a, &b, &c});
            if (outcome)
                c.settle(c.takeInOrder().value().lease, *outcome);
            settle({&a, &b, &c}, 3);
        };
        call("Q", Outcome{.reply = {Status::Ok, "pong", "/text"}});
        call("Q", Outcome{Outcome::Verdict::Retry, "broken"});
        call("Missing", {});
        call("Q", {});
        ASSERT_IS(
            answers,
            "ok:pong/text|consumer-failed:broken|consumer-failed:B: there is no such queue|timed-out:|");
        ASSERT_IS(c.depth() + b.depth(deadLetterQueue), 0);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(LinkTest);

} // namespace waybill::test
