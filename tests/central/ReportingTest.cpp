#include "tests/central/Fleet.h"

#include <csignal>

namespace waybill::test {

class ReportingTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(ReportingTest);
    CPPUNIT_TEST(aChangeOfHealthIsReportedAtOnce);
    CPPUNIT_TEST(aSiteThatMissesItsReportsIsSilent);
    CPPUNIT_TEST(aSiteThatEndsIsSilentAtOnce);
    CPPUNIT_TEST(silenceIsAProblemAtBothEnds);
    CPPUNIT_TEST(theCentreRemembersItsSites);
    CPPUNIT_TEST(messagingGoesOnWithoutTheCentre);
    CPPUNIT_TEST(reloadsAddAndRemoveBothEnds);
    CPPUNIT_TEST(aSiteTrustsOnlyItsCentre);
    CPPUNIT_TEST_SUITE_END();

    void aChangeOfHealthIsReportedAtOnce() {
        Fleet fleet;
        fleet.site.moreServices = fleet.siteService(xml::set("reportInterval", "3600000"));
        fleet.start();
        ASSERT_IS(fleet.seen("server"), "Shop");
        ASSERT_IS(fleet.seen("address"), "127.0.0.1");
        ASSERT_IS(fleet.seen("problemCount"), "0");

        ASSERT_IS(fleet.site.request("POST", "/Q/a", "one").status, 201);
        ASSERT_IS(fleet.site.api("POST", "queues/Q/pause").status / 100, 2);
        ASSERT_EVENTUALLY(fleet.seen("problems[0].kind") == "queue-paused");
        ASSERT_IS(fleet.seen("totals.depth"), "1");
        ASSERT_CONTAINS(valueAt(fleet.centre.api("GET", "sites").body, "sites[0].worstProblem"), "Q");
        ASSERT_CONTAINS(fleet.centre.command("sites").output, "shop@example.com");
    }

    void aSiteThatMissesItsReportsIsSilent() {
        Fleet fleet;
        fleet.site.moreServices = fleet.siteService(xml::set("reportInterval", "200"));
        fleet.start();
        ASSERT_IS(fleet.site.request("POST", "/Q/a", "one").status, 201);
        ASSERT_EVENTUALLY(fleet.seen("totals.depth") == "1");

        fleet.site.process().signal(SIGSTOP);
        ASSERT_EVENTUALLY(fleet.seen("silent") == "true");
        fleet.site.process().signal(SIGCONT);
        fleet.awaitReport();
    }

    void aSiteThatEndsIsSilentAtOnce() {
        Fleet fleet;
        fleet.site.moreServices = fleet.siteService(xml::set("reportInterval", "3600000"));
        fleet.start();
        fleet.site.process().awaitOutput("reporting to the centre");
        ASSERT_IS(fleet.site.stop(), 0);
        ASSERT_EVENTUALLY(fleet.seen("silent") == "true");

        fleet.site.moreServices = fleet.siteService(xml::set("allow", "manage"));
        fleet.site.launch();
        fleet.awaitReport();
        ASSERT_IS(fleet.call("GET", "overview").status, 200);
        fleet.site.kill();
        ASSERT_EVENTUALLY(fleet.seen("silent") == "true");
        ASSERT_IS(valueAt(fleet.call("GET", "overview").body, "error"), "site-silent");
    }

    void silenceIsAProblemAtBothEnds() {
        const auto has = [](const Node& node, const std::string& kind) {
            return HttpClient(node.data() / "waybill.sock")
                       .request("GET", "/metrics")
                       .body.find("waybill_problems{kind=\"" + kind + R"(",severity="warning"} 1)") !=
                   std::string::npos;
        };
        Fleet fleet;
        fleet.site.moreServices = fleet.siteService(xml::set("reportInterval", "3600000"));
        fleet.site.launch();
        ASSERT_EVENTUALLY(has(fleet.site, "centre-unreachable"));
        fleet.centre.launch();
        fleet.awaitReport();
        ASSERT_EVENTUALLY(!has(fleet.site, "centre-unreachable"));
        ASSERT_EVENTUALLY(fleet.seen("problemCount") == "0");

        fleet.site.stop();
        ASSERT_EVENTUALLY(has(fleet.centre, "site-silent"));
        ASSERT_CONTAINS(fleet.centre.command("status").output, "The site shop@example.com is silent");
        ASSERT_IS(fleet.centre.api("DELETE", "sites/shop@example.com").status, 204);
        ASSERT_EVENTUALLY(!has(fleet.centre, "site-silent"));

        fleet.centre.stop();
        fleet.site.launch();
        ASSERT_EVENTUALLY(has(fleet.site, "centre-unreachable"));
        fleet.site.moreServices.clear();
        fleet.site.apply();
        ASSERT_EVENTUALLY(!has(fleet.site, "centre-unreachable"));
    }

    void theCentreRemembersItsSites() {
        Fleet fleet;
        fleet.start();
        ASSERT_IS(fleet.centre.api("DELETE", "sites/shop@example.com").status, 409);
        fleet.site.stop();
        ASSERT_EVENTUALLY(readFile(fleet.centre.data() / "sites").find("shop@example.com") !=
                          std::string::npos);
        ASSERT_CONTAINS(readFile(fleet.centre.data() / "sites"), "&interval=30000&");
        fleet.centre.kill();
        fleet.centre.folder.write("data/sites", "damaged%\n" + readFile(fleet.centre.data() / "sites"));
        fleet.centre.launch();
        ASSERT_IS(fleet.seen("server"), "Shop");
        ASSERT_IS(fleet.seen("silent"), "true");

        ASSERT_IS(fleet.centre.api("DELETE", "sites/shop@example.com").status, 204);
        fleet.centre.kill();
        fleet.centre.launch();
        ASSERT_IS(fleet.seen("error"), "no-such-site");
    }

    void messagingGoesOnWithoutTheCentre() {
        Fleet fleet;
        fleet.start();
        fleet.centre.process().signal(SIGSTOP);
        fleet.site.apply();
        ASSERT_IS(fleet.site.request("POST", "/Q/a", "one").status, 201);
        ASSERT_IS(fleet.site.stop(), 0);

        fleet.centre.kill();
        fleet.site.launch();
        fleet.site.process().awaitOutput("cannot report to the centre");
        ASSERT_IS(fleet.site.request("GET", "/Q?first").body, "one");
        fleet.centre.launch();
        fleet.awaitReport();
        ASSERT_IS(valueAt(fleet.call("GET", "queues/Q").body, "depth"), "1");
    }

    void reloadsAddAndRemoveBothEnds() {
        Fleet fleet;
        fleet.centre.rows.clear();
        fleet.centre.launch();
        fleet.site.launch();
        ASSERT_IS(fleet.centre.api("GET", "sites").status, 404);
        ASSERT_CONTAINS(fleet.centre.command("sites").output, "this server is not a centre");

        fleet.centre.moreServices = xml::call(
            "addService", {xml::object("CentreService",
                                       xml::set("certificate", fleet.centreCertificate) +
                                           xml::call("listen", {"127.0.0.1", std::to_string(fleet.port)}))});
        fleet.centre.apply();
        fleet.site.moreServices = fleet.siteService(xml::set("allow", "manage, list"));
        fleet.site.apply();
        fleet.awaitReport();
        ASSERT_IS(fleet.call("GET", "queues/Q/messages").status, 200);
        fleet.centre.apply();
        ASSERT_IS(fleet.call("POST", "queues/Q/purge").status, 403);

        fleet.site.moreServices.clear();
        fleet.site.apply();
        ASSERT_EVENTUALLY(fleet.seen("silent") == "true");
        fleet.centre.moreServices.clear();
        fleet.centre.apply();
        ASSERT_IS(fleet.centre.api("GET", "sites").status, 404);
    }

    void aSiteTrustsOnlyItsCentre() {
        Fleet fleet;
        const TestAuthority stranger;
        const auto poseAs = [&fleet](const std::filesystem::path& certificate) {
            convertCertificate(certificate, fleet.centre.folder.path() / "hq.example.com.cer",
                               CertificateFormat::Der);
            fleet.centre.launch();
            fleet.site.launch();
            fleet.site.process().awaitOutput("cannot report to the centre");
            ASSERT_CONTAINS(fleet.site.process().output(), "certificate");
            ASSERT_IS(fleet.seen("error"), "no-such-site");
            fleet.site.kill();
            fleet.centre.kill();
        };
        fleet.site.rows = fleet.autoLogon("mgmt", allKeywords);
        poseAs(stranger.issue({"hq", {"hq.example.com"}, {}}));
        // Another site's, which even bears the address that is dialled.
        poseAs(fleet.authority.local("other", {"other@example.com"}));
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(ReportingTest);

} // namespace waybill::test
