#include "tests/mqsc/MqscSite.h"
#include "tests/support/TestAuthority.h"

#include <Poco/String.h>

#include <Poco/Net/ServerSocket.h>

#include <future>

namespace waybill::test {

/// Servers that only MQSC has configured.
class NetworkTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(NetworkTest);
    CPPUNIT_TEST(theMiddleFindsATransmissionQueueByTheServersName);
    CPPUNIT_TEST(theMiddleFollowsAnAlias);
    CPPUNIT_TEST(theDestinationTravelsBesideTheBodyAndEachServerMustResolveIt);
    CPPUNIT_TEST(theDefaultTransmissionQueueComesLast);
    CPPUNIT_TEST(theDocumentedChainCarriesARequestAndItsReply);
    CPPUNIT_TEST(aStoppedChannelHoldsItsMessages);
    CPPUNIT_TEST(aStoppedChannelStaysSoWithAnotherQueue);
    CPPUNIT_TEST(messagesOutlastTheirChannel);
    CPPUNIT_TEST(aCipherMakesTheLinkUseTls);
    CPPUNIT_TEST(pingTellsWhetherTheOtherEndListens);
    CPPUNIT_TEST(aPingThatWaitsHoldsUpNoEdit);
    CPPUNIT_TEST(pingsThatTakeEveryWorkerLeaveTheServerAlive);
    CPPUNIT_TEST_SUITE_END();

    static void fromQm1ToQm4(const std::string& lastQueue, const std::string& onQm3) {
        const MqscSite qm1("QM1"), qm3("QM3"), qm4("QM4");
        qm3.receiveFrom(qm1, "QM3");
        qm4.receiveFrom(qm3, lastQueue);
        qm1.apply("DEFINE QREMOTE(TO.OUT) RNAME(OUT) RQMNAME(QM4) XMITQ(QM3)");
        qm3.apply(onQm3);
        qm4.apply("DEFINE QLOCAL(OUT)");
        ASSERT_IS(qm1.put("TO.OUT", "invoice"), 201);
        ASSERT_IS(qm4.take("OUT"), "invoice");
    }

    void theMiddleFindsATransmissionQueueByTheServersName() { fromQm1ToQm4("QM4", ""); }

    void theMiddleFollowsAnAlias() { fromQm1ToQm4("ONWARD", "DEF QR(QM4) RQMname(QM4) XMITQ(ONWARD)"); }

    void theDestinationTravelsBesideTheBodyAndEachServerMustResolveIt() {
        const MqscSite qm1("QM1"), qm3("QM3"), qm4("QM4");
        const auto command = [](const MqscSite& site, std::vector<std::string> words) {
            words.insert(words.begin() + 1, site.folder.path() / "data");
            return runWaybill(words).output;
        };
        qm3.receiveFrom(qm1, "QM3");
        qm4.receiveFrom(qm3, "ONWARD");
        qm4.apply("DEFINE QLOCAL(OUT)");
        qm1.apply("DEFINE QREMOTE(TO.OUT) RNAME(OUT) RQMNAME(QM4) XMITQ(QM3)\nSTOP CHANNEL(QM1.QM3)");
        ASSERT_IS(qm1.put("TO.OUT", "invoice"), 201);
        ASSERT_CONTAINS(command(qm1, {"queues", "QM3", "--json"}), R"({"to":"OUT@QM4","depth":1,"bytes":7})");

        qm1.apply("START CHANNEL(QM1.QM3)");
        ASSERT_EVENTUALLY(command(qm3, {"browse", "DeadLetters"}).find("from OUT@QM4") != std::string::npos);
        qm3.apply("DEF QR(QM4) RQMname(QM4) XMITQ(ONWARD)");
        ASSERT_IS(command(qm3, {"replay", "--all"}), "replayed: 1\n");
        ASSERT_IS(qm4.take("OUT"), "invoice");
    }

    void theDefaultTransmissionQueueComesLast() {
        const MqscSite qm1("QM1"), qm2("QM2");
        qm2.receiveFrom(qm1, "ANYWHERE");
        qm2.apply("DEFINE QLOCAL(OUT)");
        qm1.apply("DEFINE QREMOTE(TO.OUT) RNAME(OUT) RQMNAME(QM2)");
        ASSERT_IS(qm1.put("TO.OUT", "no way"), 500);
        qm1.apply("ALTER QMGR DEFXMITQ(ANYWHERE)");
        ASSERT_IS(qm1.put("TO.OUT", "by default"), 201);
        ASSERT_IS(qm2.take("OUT"), "by default");

        qm1.apply("DEFINE QLOCAL(QM2) USAGE(XMITQ)");
        ASSERT_IS(qm1.put("TO.OUT", "by name"), 201);
        ASSERT_CONTAINS(qm1.apply("DISPLAY QSTATUS(QM2)"), "CURDEPTH(1)");
    }

    void theDocumentedChainCarriesARequestAndItsReply() {
        std::vector<std::pair<std::string, std::string>> ports;
        for (const char* start : {"1411", "1908"})
            for (char last = '1'; last <= '5'; ++last)
                ports.emplace_back(std::string(start) + last, std::to_string(freePort()));
        const Scratch copy;
        for (const auto& file : std::filesystem::directory_iterator(CHAIN_EXAMPLE)) {
            std::string text = readFile(file);
            // In two steps, as a free port may be one of the example's.
            for (const auto& port : ports)
                Poco::replaceInPlace(text, port.first, '\1' + port.first + '\1');
            for (const auto& port : ports)
                Poco::replaceInPlace(text, '\1' + port.first + '\1', port.second);
            copy.write(file.path().filename(), text);
        }
        const Process example({"bash", copy.path() / "run"}, copy.path() / "output",
                              {"WAYBILL=" WAYBILL_PROGRAM});
        const int exitCode = example.wait(std::chrono::seconds(240));
        ASSERT_CONTAINS(example.output(),
                        "QM5 got 'Order 1', and replies to REPLIES@QM1\nQM1 got 'Confirmed: Order 1'\n");
        ASSERT_IS(exitCode, 0);
    }

    void aStoppedChannelHoldsItsMessages() {
        MqscSite qm1("QM1");
        const MqscSite qm2("QM2");
        qm2.receiveFrom(qm1, "QM2");
        qm2.apply("DEFINE QLOCAL(OUT)");
        qm1.apply("STOP CHANNEL(QM1.QM2)");
        ASSERT_IS(qm1.put("OUT@QM2", "held"), 201);
        qm1.kill();
        qm1.start();
        const std::string status = qm1.apply("DISPLAY CHSTATUS(QM1.QM2)");
        ASSERT_CONTAINS(status, "STATUS(STOPPED)");
        ASSERT_CONTAINS(status, "XQMSGSA(1)");
        ASSERT_CONTAINS(qm1.apply("START CHANNEL(QM1.QM2)\nDISPLAY CHSTATUS(*) WHERE(STATUS NE STOPPED)"),
                        "AMQ8417I");
        ASSERT_IS(qm2.take("OUT"), "held");
    }

    void aStoppedChannelStaysSoWithAnotherQueue() {
        const MqscSite qm1("QM1"), qm2("QM2");
        qm2.receiveFrom(qm1, "OLD");
        qm2.apply("DEFINE QLOCAL(OUT)");
        qm1.apply("DEFINE QLOCAL(QM2) USAGE(XMITQ)");
        ASSERT_IS(qm1.put("OUT@QM2", "held"), 201);
        qm1.apply(
            "STOP CHANNEL(QM1.QM2)\nALTER CHANNEL(QM1.QM2) CHLTYPE(SDR) XMITQ(QM2)\nPING CHANNEL(QM1.QM2)");
        const std::string status = qm1.apply("DISPLAY CHSTATUS(QM1.QM2)");
        ASSERT_CONTAINS(status, "STATUS(STOPPED)");
        ASSERT_CONTAINS(status, "XQMSGSA(1)");
        qm1.apply("START CHANNEL(QM1.QM2)");
        ASSERT_IS(qm2.take("OUT"), "held");
    }

    void messagesOutlastTheirChannel() {
        for (const char* leave : {"DELETE CHANNEL(C)", "ALTER CHANNEL(C) CHLTYPE(SDR) XMITQ(OTHER)"}) {
            const MqscSite qm1("QM1"), qm2("QM2");
            const std::string sender =
                " CHLTYPE(SDR) XMITQ(QM2) CONNAME('127.0.0.1(" + std::to_string(qm2.port) + ")')";
            qm1.apply("DEFINE CHANNEL(C)" + sender + "\nSTOP CHANNEL(C)");
            ASSERT_IS(qm1.put("OUT@QM2", "kept"), 201);
            ASSERT_CONTAINS(qm1.apply(leave), "The messages of 'QM2' wait there");
            ASSERT_CONTAINS(qm1.apply("DISPLAY QSTATUS(QM2)"), "CURDEPTH(1)");
            qm2.apply("DEFINE QLOCAL(OUT)\nDEFINE LISTENER(L) CONTROL(QMGR) IPADDR('127.0.0.1') PORT(" +
                      std::to_string(qm2.port) + ')');
            qm1.apply("DEFINE CHANNEL(D)" + sender + "\nSTART CHANNEL(D)");
            ASSERT_IS(qm2.take("OUT"), "kept");
        }
    }

    void aCipherMakesTheLinkUseTls() {
        const TestAuthority authority;
        const MqscSite qm1("QM1", {}, xml::set("certificateAuthority", authority.certificateFile()));
        const MqscSite qm2("QM2", xml::set("certificate", authority.local("QM2")));
        qm2.receiveFrom(qm1, "QM2");
        qm2.apply("DEFINE QLOCAL(OUT)");
        ASSERT_CONTAINS(qm1.run("PING CHANNEL(QM1.QM2)").output, "AMQ9202E");
        qm1.apply("ALTER CHANNEL(QM1.QM2) CHLTYPE(SDR) SSLCIPH(ANY_TLS12_OR_HIGHER)");
        ASSERT_IS(qm1.put("OUT@QM2", "private"), 201);
        ASSERT_IS(qm2.take("OUT"), "private");
    }

    void pingTellsWhetherTheOtherEndListens() {
        const MqscSite qm1("QM1"), qm2("QM2");
        qm2.receiveFrom(qm1, "QM2");
        ASSERT_CONTAINS(qm1.apply("PING CHANNEL(QM1.QM2)"), "AMQ8020I: 'QM2' answered");
        qm2.apply("STOP LISTENER(L)");
        ASSERT_CONTAINS(qm1.run("PING CHANNEL(QM1.QM2)").output, "AMQ9202E");
        qm2.apply("START LISTENER(L)");
        ASSERT_CONTAINS(qm1.apply("PING CHANNEL(QM1.QM2)\nDELETE CHANNEL(QM1.QM2)"), "'QM2' answered");
    }

    void aPingThatWaitsHoldsUpNoEdit() {
        const MqscSite qm1("QM1");
        for (const std::string name : {"SCRIPT", "REST"}) {
            Poco::Net::ServerSocket mute(Poco::Net::SocketAddress("127.0.0.1", freePort()));
            qm1.apply(channelTo(mute, name));
            const std::string ping = "PING CHANNEL(C)";
            auto pinging = std::async(std::launch::async, [&] {
                return name == "SCRIPT"
                           ? qm1.run(ping).output
                           : qm1.rest("viewer", "POST", "admin/action/qmgr/QM1/mqsc",
                                      R"({"type": "runCommand", "parameters": {"command": ")" + ping + "\"}}")
                                 .body;
            });
            CPPUNIT_ASSERT(mute.poll(Poco::Timespan(60, 0), Poco::Net::Socket::SELECT_READ));
            qm1.apply("DEFINE QLOCAL(MEANWHILE) REPLACE");
            mute.impl()->shutdown();
            checkCutShort(pinging.get());
        }
    }

    void pingsThatTakeEveryWorkerLeaveTheServerAlive() {
        constexpr std::size_t workers = 32;
        const MqscSite qm1("QM1");
        Poco::Net::ServerSocket mute(Poco::Net::SocketAddress("127.0.0.1", freePort()));
        qm1.apply(channelTo(mute, "X"));
        const auto socket = qm1.folder.path() / "data" / "waybill.sock";
        std::vector<HttpClient> pinging;
        while (pinging.size() < 2 * workers)
            pinging.emplace_back(socket).send("POST", "/api/v1/mqsc", {}, "PING CHANNEL(C)");
        CPPUNIT_ASSERT(mute.poll(Poco::Timespan(60, 0), Poco::Net::Socket::SELECT_READ));
        ASSERT_IS(HttpClient(socket).request("GET", "/healthz").status, 200);
        mute.impl()->shutdown();
        for (HttpClient& client : pinging)
            checkCutShort(client.receive().body);
    }

    static std::string channelTo(const Poco::Net::ServerSocket& server, const std::string& queue) {
        return "DEFINE CHANNEL(C) REPLACE CHLTYPE(SDR) XMITQ(" + queue + ") CONNAME('127.0.0.1(" +
               std::to_string(server.address().port()) + ")')";
    }

    /// The ping was still waiting when its server closed.
    static void checkCutShort(const std::string& answer) {
        ASSERT_CONTAINS(answer, "AMQ9202E");
        ASSERT_IS(answer.find("no answer within"), std::string::npos);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(NetworkTest);

} // namespace waybill::test
