#include "tests/support/Expect.h"
#include "tests/support/TestAuthority.h"
#include "tests/system/Traffic.h"

#include <Poco/DateTimeFormatter.h>
#include <Poco/Net/ServerSocket.h>

namespace waybill::test {

/// Tables and requests as ApplicGate's users write them.
class ApplicGateTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(ApplicGateTest);
    CPPUNIT_TEST(aClientRowAndAReceivingRowCarryAMessage);
    CPPUNIT_TEST(onlyServerCertValidationFalseAcceptsAStranger);
    CPPUNIT_TEST(aSenderGivesUpAfterItsTimeoutAndTriesAgain);
    CPPUNIT_TEST(stampsAreInUtcAndDifferInABurst);
    CPPUNIT_TEST(aNameWithoutAnExtensionShowsInABrowser);
    CPPUNIT_TEST_SUITE_END();

    const TestAuthority _authority;
    const std::uint16_t _port = freePort();
    TestSite _sender{"A"};
    TestSite _receiver{"B"};

    /// AS2 is remote on the sender. The receiver takes it on _port, with these further keywords.
    void describeSites(const std::string& keywords) {
        _sender.row = "AGMQ:AS1~AS2, DELETE";
        _receiver.row = "AGMQ:AS2, DELETE\n* ;127.0.0.1 ;" + std::to_string(_port) +
                        " ;web ;AGMQ:AS2, SSL:comp1.cer" + keywords;
        convertCertificate(_authority.local("comp1"), _receiver.folder.path() / "comp1.cer",
                           CertificateFormat::Der);
    }

    void aClientRowAndAReceivingRowCarryAMessage() {
        describeSites(", CCR:*.mq@x.example, PASSW:myPass");
        convertCertificate(_authority.local("mine", {"comp1.mq@x.example"}),
                           _sender.folder.path() / "myCert.cer", CertificateFormat::Der);
        _sender.folder.write(
            "AGMQdest.csv",
            "Queue ;Address ;Certificate ;Password ;Retry ;Timeout ;ServerCertValidation ;Comment\n"
            "#AS2 ;a row that is off\nAS2 ;localhost:" +
                std::to_string(_port) + " ;myCert.cer ;myPass ;120 ;60 ;True ;Test AGMQ\n");
        for (TestSite* site : {&_receiver, &_sender}) {
            site->prelude = xml::set("certificateAuthority", _authority.certificateFile());
            site->start();
        }

        ASSERT_IS(_sender.request("POST", "/AS2/MessageName", "invoice").status, 201);
        const HttpReply got = _receiver.request("GET", "/AS2?first&wait");
        ASSERT_IS(got.body, "invoice");
        ASSERT_CONTAINS(got.header("ContentLocation"), "/AS2/MessageName$");
        ASSERT_IS(_receiver.request("DELETE", got.header("ContentLocation")).status, 204);
        ASSERT_IS(_receiver.depth("AS2"), 0);
    }

    void onlyServerCertValidationFalseAcceptsAStranger() {
        describeSites("");
        const auto validate = [&](const std::string& word) {
            _sender.folder.write("AGMQdest.csv",
                                 "Queue ,Address ,ServerCertValidation\nAS2 ,https://localhost:" +
                                     std::to_string(_port) + " ," + word);
        };
        validate("");
        _receiver.start();
        _sender.start();
        _sender.request("POST", "/AS2/a", "invoice");
        _sender.process().awaitOutput("is down");
        ASSERT_CONTAINS(_sender.command("links").output, "certificate");
        ASSERT_IS(_receiver.depth("AS2"), 0);

        validate("False");
        ASSERT_IS(_sender.reload().exitCode, 0);
        ASSERT_IS(_receiver.request("GET", "/AS2?first&wait").body, "invoice");
    }

    void aSenderGivesUpAfterItsTimeoutAndTriesAgain() {
        Poco::Net::ServerSocket mute(Poco::Net::SocketAddress("127.0.0.1", _port));
        _sender.row = "AGMQ:~AS2";
        _sender.folder.write("AGMQdest.csv", "Queue;Address;Retry;Timeout\nAS2;http://127.0.0.1:" +
                                                 std::to_string(_port) + ";1;1");
        _sender.start();
        const auto start = std::chrono::steady_clock::now();
        _sender.request("POST", "/AS2/a");

        // Either default would keep the second call away for longer than this waits.
        std::vector<Poco::Net::StreamSocket> calls;
        while (calls.size() < 2) {
            CPPUNIT_ASSERT(mute.poll(Poco::Timespan(40, 0), Poco::Net::Socket::SELECT_READ));
            calls.push_back(mute.acceptConnection());
        }
        CPPUNIT_ASSERT(std::chrono::steady_clock::now() - start >= std::chrono::seconds(1));
        ASSERT_IS(_sender.depth("AS2"), 1);
    }

    void stampsAreInUtcAndDifferInABurst() {
        constexpr std::size_t count = 2500;
        _sender.wrapper = {"env", "TZ=EAST-9"};
        _sender.start();
        const auto now = [] {
            return "/Q/a$" + Poco::DateTimeFormatter::format(Poco::Timestamp(), "%Y%m%d%H%M%S");
        };
        const std::string before = now();
        std::string last = _sender.request("POST", "/Q/a").header("Location");
        CPPUNIT_ASSERT_MESSAGE(last, before + "000F" <= last && last <= now() + "000F");

        HttpClient client = _sender.client();
        std::string burst;
        for (int index = 0; index < 500; ++index)
            burst += client.format("POST", "/Q/a");
        for (std::size_t index = 0; index < count; ++index) {
            if (index % 500 == 0)
                client.sendRaw(burst);
            const std::string next = client.receive().header("Location");
            CPPUNIT_ASSERT_MESSAGE(next, next > last && next.size() == last.size());
            last = next;
        }
    }

    void aNameWithoutAnExtensionShowsInABrowser() {
        _sender.row = "AGMQ:Q, DIRLIST:DelB";
        _sender.folder.write("MediaType.txt", "..unspecified text/plain");
        _sender.start();
        const std::string path = _sender.request("POST", "/Q/DAS!DPN_SAS!SPN", "text").header("Location");
        const HttpHeaders typedIn{{"Accept", "text/html,*/*;q=0.8"}, {"Sec-Fetch-Site", "none"}};
        ASSERT_CONTAINS(_sender.request("GET", "/Q", "", typedIn).body, "href=\"" + path);
        const HttpReply shown = _sender.request("GET", path, "", typedIn);
        ASSERT_IS(shown.body + ' ' + shown.header("Content-Type"), "text text/plain");
        ASSERT_IS(shown.header("Content-Disposition"), "");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(ApplicGateTest);

} // namespace waybill::test
