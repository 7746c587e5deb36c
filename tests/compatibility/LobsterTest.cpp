#include "tests/support/Expect.h"
#include "tests/system/Traffic.h"

namespace waybill::test {

/// What the users of Lobster's MessageService expect of its settings.
class LobsterTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(LobsterTest);
    CPPUNIT_TEST(aRouteTakesOnlyWhatHasNoConsumerHere);
    CPPUNIT_TEST(theRemoteInterfaceListensOnlyWhereItIsTold);
    CPPUNIT_TEST(aNewWaitTimeCoversOnlyLaterMessages);
    CPPUNIT_TEST(aMessageIsOfferedAgainAfterTheQueueInterval);
    CPPUNIT_TEST(noLogLevelMakesTheServiceVerbose);
    CPPUNIT_TEST_SUITE_END();

    TestSite _site;

    void aRouteTakesOnlyWhatHasNoConsumerHere() {
        const std::string consumer = xml::consumerQueue("Orders:In", "waybill.Echo");
        TestSite other("B");
        other.messageService = consumer;
        other.start();
        const std::string route =
            xml::call("addRoute", {"Orders", "In",
                                   xml::object("com.ebd.hub.services.message.Target",
                                               "<Arg>localhost</Arg><Arg type='int'>" +
                                                   std::to_string(other.remotePort) + "</Arg>")});
        _site.row = "AGMQ:Orders:In";
        _site.messageService = consumer + route;
        _site.start();
        _site.request("POST", "/Orders:In/a", "stays");
        _site.process().awaitOutput("bytes: stays");
        ASSERT_EVENTUALLY(_site.depth("Orders:In") == 0);

        _site.messageService = route;
        ASSERT_IS(_site.reload().exitCode, 0);
        _site.request("POST", "/Orders:In/a", "leaves");
        other.process().awaitOutput("bytes: leaves");
        ASSERT_IS(other.count("Orders:In", "added"), 1);
    }

    void theRemoteInterfaceListensOnlyWhereItIsTold() {
        const auto restricted = freePort();
        const auto open = freePort();
        _site.messageService = xml::call("enableRemoteInterface", {"127.0.0.2", std::to_string(restricted)}) +
                               xml::call("enableRemoteInterface", {"0.0.0.0", std::to_string(open)});
        _site.start();
        std::string answering;
        for (const std::uint16_t port : {restricted, open})
            for (const char* address : {"127.0.0.1", "127.0.0.2"})
                answering +=
                    errorOf([&] { HttpClient(port, address).request("GET", "/"); }).empty() ? "yes " : "no ";
        ASSERT_IS(answering, "no yes yes yes ");
    }

    void aNewWaitTimeCoversOnlyLaterMessages() {
        const auto holdFor = [&](const std::string& time) {
            _site.messageService =
                xml::set("defaultWaitTime", time) + xml::set("discardExpired", "true") +
                xml::call("addConsumerQueue", {xml::object("ConsumerQueue", "<Arg>Q</Arg>")});
        };
        holdFor("600000");
        _site.start();
        _site.request("POST", "/Q/a", "earlier");
        holdFor("20");
        ASSERT_IS(_site.reload().exitCode, 0);
        _site.request("POST", "/Q/a", "later");
        ASSERT_EVENTUALLY(_site.count("Q", "expired") == 1);
        ASSERT_IS(_site.request("GET", "/Q?first").body, "earlier");
        ASSERT_IS(_site.depth("Q") + _site.depth("DeadLetters"), 1);
    }

    void aMessageIsOfferedAgainAfterTheQueueInterval() {
        _site.messageService = xml::set("queueInterval", "1500") + xml::consumerQueue("Q", scripted(_site));
        _site.start();
        const auto start = std::chrono::steady_clock::now();
        _site.request("POST", "/Q/fail");
        _site.process().awaitOutput("will be offered again");
        openGate(_site);
        _site.process().awaitOutput("ends fail.");
        // The default is 1000.
        CPPUNIT_ASSERT(std::chrono::steady_clock::now() - start >= std::chrono::milliseconds(1450));
    }

    void noLogLevelMakesTheServiceVerbose() {
        TestSite other("B");
        _site.messageService = xml::route("Q", other.remotePort);
        for (TestSite* site : {&other, &_site}) {
            site->moreServices =
                xml::call("addService", {xml::object("LogService", xml::set("debugLevel", "3"))});
            site->start();
        }
        const std::string id = _site.request("POST", "/Q/a").header("Waybill-Id");
        ASSERT_IS(other.request("GET", "/Q?first&wait").header("Waybill-Id"), id);
        ASSERT_EVENTUALLY(_site.depth("Q") == 0);
        const std::string logs = _site.log() + other.log();
        ASSERT_IS(occurrences(logs, id) + occurrences(logs, "connection to the RemoteInterface"), 0);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(LobsterTest);

} // namespace waybill::test
