#include "tests/support/Expect.h"
#include "tests/system/Traffic.h"

#include <csignal>

namespace waybill::test {

class ConsumerTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(ConsumerTest);
    CPPUNIT_TEST(aCallerGetsTheReplyTheErrorOrTheDeadline);
    CPPUNIT_TEST(aSecretInAConsumersErrorReachesNoSender);
    CPPUNIT_TEST(anOperatorSeesAFailureAndReplaysItsDeadLetter);
    CPPUNIT_TEST(anOperatorPausesAndResumes);
    CPPUNIT_TEST(anOperatorDeletesAMessageThatHoldsItsQueue);
    CPPUNIT_TEST(ofSeveralConsumersOneGetsEachMessage);
    CPPUNIT_TEST(threadsBoundTheCallsAndIdleQueuesTakeNone);
    CPPUNIT_TEST(theWaitTimeCoversConsumerQueuesButNotPlainOnes);
    CPPUNIT_TEST(aStopLetsTheCallUnderWayFinish);
    CPPUNIT_TEST_SUITE_END();

    void aCallerGetsTheReplyTheErrorOrTheDeadline() {
        TestSite site;
        site.row = "AGMQ:Q|Echo, DELETE";
        site.messageService =
            xml::consumerQueue("Q", scripted(site)) + xml::consumerQueue("Echo", "waybill.Echo");
        site.start();
        ASSERT_IS(site.request("POST", "/Echo/a?reply", "ping").body, "ping");
        for (const std::string name : {"fail", "reject", "down"}) {
            const HttpReply reply = site.request("POST", "/Q/" + name + "?reply=60");
            ASSERT_IS(reply.status, 502);
            ASSERT_CONTAINS(reply.body, "on purpose");
        }
        ASSERT_IS(site.request("POST", "/Q/wait?reply=0.05").status, 504);
        openGate(site);
        ASSERT_EVENTUALLY(site.depth("Q") + site.depth("DeadLetters") == 0);
    }

    void aSecretInAConsumersErrorReachesNoSender() {
        TestSite site;
        site.folder.write("secret", "purpose");
        site.messageService = xml::consumerQueue("Q", scripted(site, "<Secret file='secret'/>"));
        site.start();
        ASSERT_CONTAINS(site.request("POST", "/Q/fail?reply=60").body, "failed on ***");
    }

    void anOperatorSeesAFailureAndReplaysItsDeadLetter() {
        TestSite site;
        site.messageService = xml::set("queueInterval", "1") + xml::set("maxQueueInterval", "5") +
                              xml::consumerQueue("Q", scripted(site), xml::set("maxAttempts", "3"));
        site.start();
        const auto id = site.request("POST", "/Q/fail", "body").header("Waybill-Id");
        for (const char* target : {"/Q/reject", "/Q/down", "/Q/behind"})
            site.request("POST", target);
        ASSERT_EVENTUALLY(occurrences(site.log(), "begins down") > 5);
        ASSERT_CONTAINS(site.command("status").output, "'down' is failing (attempts: 0): down on purpose");
        ASSERT_IS(occurrences(site.log(), "begins fail"), 3);
        ASSERT_IS(occurrences(site.log(), "begins behind"), 0);

        const HttpReply dead = site.request("GET", "/DeadLetters?first");
        ASSERT_IS(dead.body + ' ' + dead.header("Waybill-Dead-Queue") + ' ' + dead.header("Waybill-Attempts"),
                  "body Q 3");
        ASSERT_IS(dead.header("Waybill-Dead-Reason"), "failed 3 times: failed on purpose");
        ASSERT_CONTAINS(site.command("browse", {"DeadLetters", "--name", "rej*"}).output,
                        "from Q: rejected: rejected on purpose");
        ASSERT_CONTAINS(site.command("browse", {"DeadLetters", "--limit", "1"}).output, "add --from");

        openGate(site);
        ASSERT_IS(site.command("replay", {"--id", id}).output, "replayed: 1\n");
        site.process().awaitOutput("ends fail.");
        ASSERT_IS(site.command("replay", {"--id", id}).exitCode, 1);
        ASSERT_IS(site.command("replay", {"--all", "--json"}).output, "{\"replayed\":1,\"refused\":0}\n");
        site.process().awaitOutput("ends reject.");
    }

    void anOperatorPausesAndResumes() {
        TestSite site;
        site.messageService = xml::consumerQueue("Q", scripted(site), xml::set("maxDepth", "1"));
        site.start();
        ASSERT_CONTAINS(site.command("pause", {"Q"}).output, "puts paused; delivery paused");
        site.kill();
        site.start();
        const HttpReply refused = site.request("POST", "/Q/a");
        ASSERT_IS(std::to_string(refused.status) + refused.header("Waybill-Error") +
                      refused.header("Retry-After"),
                  "503puts-paused5");

        site.command("resume", {"Q", "--puts"});
        ASSERT_IS(site.request("POST", "/Q/a").status, 201);
        ASSERT_IS(site.request("POST", "/Q/b").header("Waybill-Error"), "queue-full");
        ASSERT_CONTAINS(site.command("queues", {"Q", "--json"}).output, "\"depth\":1");
        ASSERT_IS(occurrences(site.log(), "begins"), 0);
        site.command("resume", {"Q"});
        site.process().awaitOutput("ends a.");
        ASSERT_IS(site.command("pause", {"Unknown"}).output,
                  "waybill: there is no queue 'Unknown'; known: DeadLetters, Q\n");
        ASSERT_IS(site.manage("POST", "queues/Q/pause?waht=puts").status, 400);
    }

    void anOperatorDeletesAMessageThatHoldsItsQueue() {
        TestSite site;
        site.messageService = xml::consumerQueue("Q", scripted(site));
        site.start();
        const auto id = site.request("POST", "/Q/down").header("Waybill-Id");
        site.request("POST", "/Q/behind");
        site.process().awaitOutput("will be offered again");
        site.command("pause", {"Q"});
        ASSERT_EVENTUALLY(site.command("delete", {"Q", "--id", id}).exitCode == 0);
        ASSERT_IS(site.command("delete", {"Q", "--id", id}).output, "waybill: there is no such message\n");
        site.command("resume", {"Q"});
        site.process().awaitOutput("ends behind.");
    }

    void ofSeveralConsumersOneGetsEachMessage() {
        TestSite site;
        site.messageService = xml::consumerQueue(
            "Q", scripted(site, "one"), xml::call("addConsumer", {scripted(site, "two"), "onMessage"}));
        site.start();
        Poster(site, "Q", 100, Poster::Unanswered::Skip, 100).finish();
        ASSERT_EVENTUALLY(site.depth("Q") == 0);
        ASSERT_IS(occurrences(site.log(), "one ends"), 50);
        ASSERT_IS(occurrences(site.log(), "two ends"), 50);
    }

    void threadsBoundTheCallsAndIdleQueuesTakeNone() {
        TestSite site;
        site.messageService =
            xml::set("threads", "3") + xml::consumerQueue("Q", scripted(site), xml::set("concurrency", "5"));
        site.start();
        const auto idleThreads = site.process().threadCount();
        site.stop();
        for (int queue = 0; queue < 500; ++queue)
            site.messageService += xml::consumerQueue("idle" + std::to_string(queue), "waybill.Echo");
        site.start();
        ASSERT_IS(site.process().threadCount(), idleThreads);

        for (int message = 0; message < 5; ++message)
            site.request("POST", "/Q/wait");
        ASSERT_EVENTUALLY(occurrences(site.log(), "begins wait") == 3);
        ASSERT_IS(site.process().threadCount(), idleThreads + 3);
        ASSERT_IS(site.count("Q", "leased"), 3);
        openGate(site);
        ASSERT_EVENTUALLY(site.depth("Q") == 0);
    }

    void theWaitTimeCoversConsumerQueuesButNotPlainOnes() {
        TestSite site;
        site.row = "AGMQ:Q|Plain|DeadLetters, DELETE";
        site.messageService = xml::set("defaultWaitTime", "30") + xml::queue("Plain") +
                              xml::call("addConsumerQueue", {xml::object("ConsumerQueue", "<Arg>Q</Arg>")});
        site.start();
        site.request("POST", "/Plain/a");
        site.request("POST", "/Q/a");
        ASSERT_IS(site.request("GET", "/DeadLetters?first&wait").header("Waybill-Dead-Reason"),
                  "expired after defaultWaitTime");
        ASSERT_IS(site.count("Q", "expired"), 1);
        ASSERT_IS(site.depth("Plain"), 1);
    }

    void aStopLetsTheCallUnderWayFinish() {
        TestSite site;
        site.messageService = xml::consumerQueue("Q", scripted(site));
        site.start();
        site.request("POST", "/Q/wait");
        site.process().awaitOutput("begins wait");
        site.process().signal(SIGTERM);
        site.process().awaitOutput("stopping");
        openGate(site);
        ASSERT_IS(site.process().wait(), 0);
        site.start();
        ASSERT_IS(site.depth("Q"), 0);
        ASSERT_IS(occurrences(site.log(), "begins wait"), 1);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(ConsumerTest);

} // namespace waybill::test
