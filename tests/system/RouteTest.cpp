#include "tests/support/Expect.h"
#include "tests/support/Sanitizers.h"
#include "tests/system/Traffic.h"

#include <algorithm>
#include <sstream>
#include <utility>

namespace waybill::test {
namespace {

constexpr std::size_t messageCount = 10'000;

/// A sender whose queue Q has a route to the receiver.
struct Pair {
    Pair() { sender.messageService = xml::set("queueInterval", "20") + xml::route("Q", receiver.remotePort); }

    void start() {
        receiver.start();
        sender.start();
    }

    /// Kills the two in turn, each while messages flow, and returns what the sender acknowledged.
    std::set<std::size_t> postThroughKills(Poster::Unanswered unanswered) {
        Poster poster(sender, "Q", messageCount, unanswered, 0);
        for (std::size_t kill = 1; kill <= 6; ++kill) {
            poster.allow(kill * 1500);
            ASSERT_EVENTUALLY(poster.progress() > kill * 1500 - 1000);
            TestSite& victim = kill % 2 == 0 ? sender : receiver;
            victim.kill();
            victim.start();
        }
        auto acknowledged = poster.finish();
        ASSERT_EVENTUALLY(sender.depth("Q") == 0);
        return acknowledged;
    }

    TestSite sender{"A"};
    TestSite receiver{"B"};
};

} // namespace

class RouteTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(RouteTest);
    CPPUNIT_TEST(aPluginGetsEveryMessageInOrderThroughKills);
    CPPUNIT_TEST(aClientGetsEachAcknowledgedMessageExactlyOnceThroughKills);
    CPPUNIT_TEST(messagesWaitWhileTheServerIsDown);
    CPPUNIT_TEST(aBacklogMovesWithNoFurtherPutAfterAStartOrAReload);
    CPPUNIT_TEST(aWrongPortOrAnEqualIdIsNamed);
    CPPUNIT_TEST(aSecondRouteTakesOverWhileTheFirstIsDown);
    CPPUNIT_TEST(aReplyComesBackOverTheRoute);
    CPPUNIT_TEST(aLargeFileCrossesToFileDrop);
    CPPUNIT_TEST(verboseLogsItsFourEventsWhateverTheLevel);
    CPPUNIT_TEST_SUITE_END();

    void aPluginGetsEveryMessageInOrderThroughKills() {
        Pair pair;
        pair.receiver.messageService = xml::consumerQueue("Q", "waybill.Echo");
        pair.start();
        ASSERT_IS(pair.postThroughKills(Poster::Unanswered::Repeat).size(), messageCount);
        ASSERT_EVENTUALLY(pair.receiver.depth("Q") == 0);

        // Each of the receiver's three crashes may repeat up to 1024 messages, in order.
        std::size_t next = 0;
        std::size_t highest = 0;
        std::istringstream log(pair.receiver.log());
        for (std::string line; std::getline(log, line);) {
            if (const auto at = line.find(" bytes: "); at != std::string::npos) {
                const auto number = std::stoul(line.substr(at + 8));
                CPPUNIT_ASSERT_MESSAGE(line, number == next || (number < next && number + 1024 >= highest));
                next = number + 1;
                highest = std::max(highest, next);
            }
        }
        ASSERT_IS(next, messageCount);
        CPPUNIT_ASSERT_LESSEQUAL(messageCount + 3 * 1024, occurrences(pair.receiver.log(), " bytes: "));
    }

    void aClientGetsEachAcknowledgedMessageExactlyOnceThroughKills() {
        Pair pair;
        pair.start();
        const auto acknowledged = pair.postThroughKills(Poster::Unanswered::Skip);
        CPPUNIT_ASSERT_GREATER(messageCount - 100, acknowledged.size());

        const auto arrived = drainNumbers(pair.receiver, "Q");
        CPPUNIT_ASSERT(std::adjacent_find(arrived.begin(), arrived.end(), std::greater_equal<>()) ==
                       arrived.end());
        CPPUNIT_ASSERT(
            std::includes(arrived.begin(), arrived.end(), acknowledged.begin(), acknowledged.end()));
        ASSERT_IS(occurrences(pair.sender.log() + pair.receiver.log(), "gap in"), 0);
    }

    void messagesWaitWhileTheServerIsDown() {
        Pair pair;
        pair.sender.start();
        pair.sender.request("POST", "/Q/a", "waited");
        pair.sender.process().awaitOutput("is down, and its messages wait");
        ASSERT_CONTAINS(pair.sender.command("status").output, "retrying: cannot connect: Connection refused");
        pair.receiver.start();
        const HttpReply got = pair.receiver.request("GET", "/Q?first&wait");
        ASSERT_IS(got.body + got.header("Waybill-Origin"), "waitedA");
        ASSERT_IS(pair.sender.stop(), 0);
    }

    void aBacklogMovesWithNoFurtherPutAfterAStartOrAReload() {
        Pair pair;
        pair.sender.start();
        pair.sender.request("POST", "/Q/a", "1");
        pair.sender.kill();
        pair.start();
        ASSERT_EVENTUALLY(pair.sender.depth("Q") == 0);

        const auto route = std::exchange(pair.sender.messageService, "");
        pair.sender.reload();
        pair.sender.request("POST", "/Q/a", "2");
        pair.sender.messageService = route;
        pair.sender.reload();
        ASSERT_EVENTUALLY(pair.receiver.depth("Q") == 2);
    }

    void aWrongPortOrAnEqualIdIsNamed() {
        Pair pair;
        pair.receiver.rename("A");
        pair.sender.row = "AGMQ:Q|R, DELETE";
        pair.sender.messageService += xml::route("R", pair.receiver.agmqPort);
        pair.start();
        pair.sender.request("POST", "/Q/a");
        pair.sender.request("POST", "/R/a");
        pair.sender.process().awaitOutput("another server whose id is also A");
        pair.sender.process().awaitOutput("that port serves AGMQ");
    }

    void aSecondRouteTakesOverWhileTheFirstIsDown() {
        Pair pair;
        TestSite spare("C");
        pair.sender.messageService += xml::route("Q", spare.remotePort);
        spare.start();
        pair.start();
        pair.sender.request("POST", "/Q/a", "1");
        ASSERT_EVENTUALLY(pair.sender.depth("Q") == 0);
        pair.receiver.stop();
        pair.sender.request("POST", "/Q/a", "2");
        ASSERT_IS(spare.request("GET", "/Q?first&wait").body, "2");

        pair.receiver.start();
        pair.sender.process().awaitOutput("is up again");
        pair.sender.request("POST", "/Q/a", "3");
        ASSERT_EVENTUALLY(pair.sender.depth("Q") == 0);
        CPPUNIT_ASSERT((drainNumbers(pair.receiver, "Q") == std::vector<std::size_t>{1, 3}));
    }

    void aReplyComesBackOverTheRoute() {
        Pair pair;
        pair.sender.row = "AGMQ:Q|Script, DELETE";
        pair.sender.messageService += xml::route("Script", pair.receiver.remotePort);
        pair.receiver.messageService =
            xml::consumerQueue("Q", "waybill.Echo") + xml::consumerQueue("Script", scripted(pair.receiver));
        pair.start();

        HttpClient slow = pair.sender.client();
        slow.send("POST", "/Script/wait?reply");
        pair.receiver.process().awaitOutput("begins wait");
        ASSERT_IS(pair.sender.request("POST", "/Script/queued?reply=0.1").status, 504);
        const HttpReply echoed =
            pair.sender.request("POST", "/Q/a?reply", "ping", {{"Content-Type", "text/x"}});
        ASSERT_IS(std::to_string(echoed.status) + echoed.body + echoed.header("Content-Type"),
                  "200pingtext/x");
        openGate(pair.receiver);
        ASSERT_IS(slow.receive().status, 200);

        remove(pair.receiver.folder.path() / "gate");
        const HttpReply failed = pair.sender.request("POST", "/Script/fail?reply");
        ASSERT_IS(std::to_string(failed.status) + failed.body, "502failed on purpose\n");
    }

    void aLargeFileCrossesToFileDrop() {
        Pair pair;
        pair.receiver.messageService =
            xml::consumerQueue("Q", xml::object("waybill.FileDrop", xml::set("directory", "drop")));
        pair.start();
        const auto body = patternedBytes(100'000'000);
        ASSERT_IS(pair.sender.request("POST", "/Q/big.bin", body).status, 201);
        const auto file = pair.receiver.folder.path() / "drop" / "big.bin";
        ASSERT_EVENTUALLY(exists(file));
        CPPUNIT_ASSERT(readFile(file) == body);
        for (const TestSite* site : {&pair.sender, &pair.receiver}) {
            ASSERT_COST_BELOW(site->process().peakResidentBytes(), 64'000'000);
            ASSERT_EVENTUALLY(filesIn(site->data() / "bodies") + filesIn(site->data() / "incoming") == 0);
        }
    }

    void verboseLogsItsFourEventsWhateverTheLevel() {
        Pair pair;
        for (TestSite* site : {&pair.sender, &pair.receiver})
            site->messageService += xml::set("verbose", "true");
        pair.start();
        for (TestSite* site : {&pair.sender, &pair.receiver}) {
            site->moreServices =
                xml::call("addService", {xml::object("LogService", xml::set("level", "error"))});
            ASSERT_IS(site->reload().exitCode, 0);
        }
        HttpClient(pair.receiver.remotePort).close();
        pair.receiver.process().awaitOutput("connection to the RemoteInterface from 127.0.0.1:");

        const auto message = "'a\\nb' (" +
                             pair.sender.request("POST", "/Q/a%0Ab", "12345").header("Waybill-Id") +
                             ", 5 bytes)";
        pair.sender.process().awaitOutput("added " + message + " to Q");
        pair.sender.process().awaitOutput("sent " + message + " to Q on B");
        pair.receiver.process().awaitOutput("received " + message + " for Q from A at 127.0.0.1:");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(RouteTest);

} // namespace waybill::test
