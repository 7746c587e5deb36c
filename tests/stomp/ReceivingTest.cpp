#include "tests/stomp/StompSite.h"

#include <set>

namespace waybill::test {

class ReceivingTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(ReceivingTest);
    CPPUNIT_TEST(eachModeRemovesWhatItCovers);
    CPPUNIT_TEST(aSubscriberThatGoesReturnsItsMessagesInOrder);
    CPPUNIT_TEST(aRefusedMessageWaitsAndEndsAsADeadLetter);
    CPPUNIT_TEST(aRefusedMessageCostsNoLeaseAndOutlastsARestart);
    CPPUNIT_TEST(aSlowSubscriberHoldsLittleAndLosesNothingUnwritten);
    CPPUNIT_TEST(subscribersThatNeverAcknowledgeStallNobodyElse);
    CPPUNIT_TEST(subscribersShareAQueue);
    CPPUNIT_TEST(eachTopicSubscriberGetsACopyWhileItIsThere);
    CPPUNIT_TEST(aReplyIsSelectedByItsCorrelationId);
    CPPUNIT_TEST(aSubscriptionFollowsPausesAndReloads);
    CPPUNIT_TEST(heartBeatsGoBothWays);
    CPPUNIT_TEST_SUITE_END();

    static void fill(const StompSite& site, int count, const std::string& padding = {}) {
        auto client = site.stomp();
        for (int number = 1; number <= count; ++number)
            client.write("SEND", "destination:/queue/Q", std::to_string(number) + padding);
        client.confirm("DISCONNECT", {});
    }

    void eachModeRemovesWhatItCovers() {
        StompSite site;
        site.start();
        fill(site, 6);
        StompClient old(site.stompPort);
        ASSERT_IS(old.connect(appLogin, "1.0,1.1")["version"], "1.1");
        old.subscribe("/queue/Q", "client-individual", "activemq.prefetchSize:2");
        old.receive();
        old.write("ACK", "subscription:s\nmessage-id:" + old.receive()["message-id"]);
        ASSERT_IS(old.bodies(1), "3 ");
        old.confirm("DISCONNECT", {});

        auto client = site.stomp();
        client.subscribe("/queue/Q", "client");
        ASSERT_IS(client.bodies(2), "1! 3! ");
        const auto fourth = client.receive()["ack"];
        ASSERT_IS(client.bodies(2), "5 6 ");
        client.confirm("ACK", "id:" + fourth);
        site.kill();
        site.start();

        auto last = site.stomp();
        last.subscribe("/queue/Q", "auto");
        ASSERT_IS(last.bodies(2), "5! 6! ");
        last.confirm("DISCONNECT", {});
        ASSERT_IS(site.depth("Q"), 0);
    }

    void aSubscriberThatGoesReturnsItsMessagesInOrder() {
        StompSite site;
        site.start();
        fill(site, 5);
        auto first = site.stomp();
        first.subscribe("/queue/Q", "client", "prefetch-count:3");
        ASSERT_IS(first.bodies(3), "1 2 3 ");
        first.confirm("UNSUBSCRIBE", "id:s");
        first.subscribe("/queue/Q", "client");
        const auto ack = first.receive()["ack"];
        ASSERT_IS(first.bodies(4), "2! 3! 4 5 ");
        first.confirm("BEGIN", "transaction:t");
        first.confirm("ACK", "transaction:t\nid:" + ack);

        auto second = site.stomp();
        second.confirm("SUBSCRIBE", "id:s\ndestination:/queue/Q\nack:client");
        first.socket.close();
        ASSERT_IS(second.bodies(5), "1! 2! 3! 4! 5! ");

        site.kill();
        site.start();
        fill(site, 1);
        auto third = site.stomp();
        third.subscribe("/queue/Q", "auto");
        ASSERT_IS(third.bodies(6), "1! 2! 3! 4! 5! 1 ");
    }

    void aRefusedMessageWaitsAndEndsAsADeadLetter() {
        StompSite site;
        site.messageService = xml::set("queueInterval", "100") + xml::set("maxAttempts", "3");
        site.start();
        auto client = site.stomp();
        client.subscribe("/queue/Q", "client-individual");
        for (const char* kind : {"persistent:true", "persistent:false"}) {
            const auto start = std::chrono::steady_clock::now();
            site.stomp().send("/queue/Q", "poison", kind);
            for (const char* expected : {"false(none)", "true1", "true2"}) {
                const StompFrame message = client.receive();
                ASSERT_IS(message["redelivered"] + message["waybill-attempts"], expected);
                client.write("NACK", "id:" + message["ack"]);
            }
            CPPUNIT_ASSERT(std::chrono::steady_clock::now() - start >= std::chrono::milliseconds(295));
        }
        site.stomp().send("/queue/Q", "rejected");
        client.confirm("NACK", "requeue:false\nid:" + client.receive()["ack"]);
        ASSERT_IS(site.depth("Q"), 0);

        client.write("SUBSCRIBE", "id:dead\ndestination:/queue/DeadLetters");
        for (const char* reason : {"failed 3 times", "failed 3 times", "rejected"})
            ASSERT_IS(client.receive()["waybill-dead-reason"],
                      std::string(reason) + "\\c refused by STOMP user app");
    }

    void aRefusedMessageCostsNoLeaseAndOutlastsARestart() {
        StompSite site;
        site.messageService = xml::set("queueInterval", "3600000");
        site.start();
        fill(site, 3);
        auto client = site.stomp();
        client.subscribe("/queue/Q", "client", "prefetch-count:2");
        client.receive();
        client.write("NACK", "id:" + client.receive()["ack"]);
        client.confirm("ACK", "id:" + client.receive()["ack"]);
        ASSERT_IS(site.count("Q", "leased"), 0);
        site.kill();
        site.start();
        ASSERT_IS(site.depth("Q"), 2);
        ASSERT_IS(site.count("Q", "delayed"), 2);
    }

    void aSlowSubscriberHoldsLittleAndLosesNothingUnwritten() {
        constexpr std::uint64_t count = 1000;
        StompSite site;
        site.start();
        fill(site, count, std::string(100'000, ' '));
        auto slow = site.stomp();
        slow.subscribe("/queue/Q", "auto");
        ASSERT_IS(std::stoi(slow.receive().body), 1);

        // The other one gets all but what the slow one's socket has taken, and the few that wait for it.
        auto quick = site.stomp();
        quick.subscribe("/queue/Q", "auto");
        std::set<int> seen{1};
        while (!seen.contains(count))
            seen.insert(std::stoi(quick.receive().body));
        CPPUNIT_ASSERT_GREATER(std::size_t{700}, seen.size());
        ASSERT_EVENTUALLY(site.depth("Q") <= 4);

        slow.write("DISCONNECT", "receipt:end");
        for (auto frame = slow.receive(); frame.command == "MESSAGE"; frame = slow.receive())
            CPPUNIT_ASSERT(seen.insert(std::stoi(frame.body)).second);
        ASSERT_IS(seen.size(), count);
        ASSERT_IS(site.depth("Q"), 0);
    }

    void subscribersThatNeverAcknowledgeStallNobodyElse() {
        StompSite site;
        // A quarter must hold all that is sent, or the hoarder is ended once it is ten seconds behind.
        site.messageService = xml::set("memoryLimit", "2 GiB");
        site.start();
        // Their prefetches add up to 320 MiB, and the engine leases 256.
        auto hoarder = site.stomp();
        for (int id = 0; id < 10; ++id)
            hoarder.confirm("SUBSCRIBE", "destination:/topic/a\nack:client\nid:" + std::to_string(id));
        auto sender = site.stomp();
        for (int count = 0; count < 128; ++count)
            sender.send("/topic/a", std::string(256 << 10, 'x'), "persistent:false");
        std::size_t hoarded = 0;
        for (std::size_t before = 0; hoarded < 512 || hoarded != before;) {
            before = hoarded;
            hoarder.write("SEND", "destination:/topic/none\nreceipt:r");
            while (hoarder.receive().command == "MESSAGE")
                ++hoarded;
        }
        CPPUNIT_ASSERT_LESS(std::size_t{540}, hoarded);

        fill(site, 13);
        auto other = site.stomp();
        other.subscribe("/queue/Q", "client");
        other.write("ACK", "id:" + other.receive()["ack"]);
        ASSERT_IS(other.bodies(10), "2 3 4 5 6 7 8 9 10 11 ");
        other.confirm("BEGIN", "transaction:t");
        hoarder.socket.close();
        ASSERT_IS(other.bodies(2), "12 13 ");
    }

    void subscribersShareAQueue() {
        StompSite site;
        site.start();
        auto client = site.stomp();
        for (const char* id : {"id:a", "id:b"})
            client.confirm("SUBSCRIBE",
                           std::string(id) + "\ndestination:/queue/Q\nack:client\nprefetch-count:2");
        fill(site, 5);
        std::multiset<std::string> takers;
        for (int count = 0; count < 4; ++count)
            takers.insert(client.receive()["subscription"]);
        client.confirm("BEGIN", "transaction:t");
        ASSERT_IS(takers.count("a"), 2);
        ASSERT_IS(site.request("GET", "/Q?first").body, "5");
    }

    void eachTopicSubscriberGetsACopyWhileItIsThere() {
        StompSite site;
        site.messageService = xml::queue("Q") + xml::call("addSubscription", {"prices/#", "Q"});
        site.start();
        auto sender = site.stomp();
        auto all = site.stomp();
        auto tea = site.stomp();
        sender.send("/topic/prices/tea", "early");
        all.confirm("SUBSCRIBE", "id:s\ndestination:/topic/prices/+\nack:client");
        tea.confirm("SUBSCRIBE", "id:s\ndestination:/topic/prices/tea\nack:client");
        sender.send("/topic/prices/rum", "rum");
        sender.send("/topic/prices/tea", "tea");
        ASSERT_IS(all.bodies(2), "rum tea ");
        const StompFrame message = tea.receive();
        ASSERT_IS(message["destination"] + message.body, "/topic/prices/teatea");
        ASSERT_IS(site.depth("Q"), 3);

        const auto hasSubscribers = [&] {
            return site.manage("GET", "queues").body.find("/subscriber/") != std::string::npos;
        };
        CPPUNIT_ASSERT(hasSubscribers());
        all.socket.close();
        tea.confirm("BEGIN", "transaction:t");
        tea.confirm("NACK", "transaction:t\nid:" + message["ack"]);
        tea.confirm("UNSUBSCRIBE", "id:s");
        tea.confirm("COMMIT", "transaction:t");
        ASSERT_EVENTUALLY(!hasSubscribers());

        // A queue that is used again shows nothing of its past.
        tea.confirm("SUBSCRIBE", "id:s\ndestination:/topic/news");
        sender.send("/topic/news", "fresh");
        ASSERT_IS(tea.bodies(1), "fresh ");
    }

    void aReplyIsSelectedByItsCorrelationId() {
        StompSite site;
        site.start();
        auto client = site.stomp();
        client.send("/queue/R", "another's", "correlation-id:it");
        client.send("/queue/R", "mine", "correlation-id:it's");
        client.subscribe("/queue/R", "auto", "selector:JMSCorrelationID = 'it''s'");
        ASSERT_IS(client.bodies(1), "mine ");
        client.confirm("DISCONNECT", {});
        ASSERT_IS(site.depth("R"), 1);
    }

    void aSubscriptionFollowsPausesAndReloads() {
        StompSite site;
        site.start();
        fill(site, 1);
        site.manage("POST", "queues/Q/pause?what=delivery");
        auto client = site.stomp();
        client.confirm("SUBSCRIBE", "id:s\ndestination:/queue/Q\nack:client");
        ASSERT_IS(site.reload().output, "reloaded\n");
        client.confirm("BEGIN", "transaction:t");
        site.manage("POST", "queues/Q/resume?what=delivery");
        ASSERT_IS(client.bodies(1), "1 ");

        auto other = site.stomp();
        site.row = "AGMQ:R, DELETE";
        site.reload();
        ASSERT_IS(client.error(), "cannot read '/queue/Q': there is no such queue");
        ASSERT_IS(site.stop(), 0);
        ASSERT_IS(other.error(), "the server is stopping");
    }

    void heartBeatsGoBothWays() {
        StompSite site;
        site.start();
        fill(site, 1);
        StompClient listening(site.stompPort);
        ASSERT_IS(listening.connect("heart-beat:0,1\n" + std::string(appLogin))["heart-beat"], "100,0");
        ASSERT_IS(listening.socket.receiveRaw(3), "\n\n\n");

        // It is still there after longer than the 5 s of silence that it is allowed.
        auto beating = site.stomp("heart-beat:2000,200");
        auto silent = site.stomp("heart-beat:500,0");
        silent.subscribe("/queue/Q", "client");
        for (const auto start = std::chrono::steady_clock::now();
             std::chrono::steady_clock::now() - start < std::chrono::milliseconds(5500);)
            beating.socket.sendRaw(beating.socket.receiveRaw(1));
        ASSERT_IS(silent.bodies(1), "1 ");
        ASSERT_IS(silent.error(), "the client's heart-beats have stopped");
        beating.subscribe("/queue/Q", "auto");
        ASSERT_IS(beating.bodies(1), "1! ");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(ReceivingTest);

} // namespace waybill::test
