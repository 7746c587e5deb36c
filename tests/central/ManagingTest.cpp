#include "tests/central/Fleet.h"

#include <future>
#include <random>

namespace waybill::test {

class ManagingTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(ManagingTest);
    CPPUNIT_TEST(theCentreOperatesASite);
    CPPUNIT_TEST(editsLandInTheSitesFiles);
    CPPUNIT_TEST(largeBodiesPassBothWays);
    CPPUNIT_TEST(aCallThatWaitsHoldsUpNoOther);
    CPPUNIT_TEST(eachKeywordGivesItsOwnRights);
    CPPUNIT_TEST(aUserKeepsTheLimitsOfItsRole);
    CPPUNIT_TEST(mqlgAtEitherEndLeavesOnlyTheStatus);
    CPPUNIT_TEST(aCentreDoesNotReachTheSitesOfItsSite);
    CPPUNIT_TEST(theCentreSaysWhereARemoteQueueGoes);
    CPPUNIT_TEST_SUITE_END();

    void theCentreOperatesASite() {
        Fleet fleet;
        fleet.start();
        ASSERT_IS(fleet.seen("managed"), "true");
        ASSERT_IS(valueAt(fleet.call("GET", "session").body, "server"), "Shop");
        const HttpHeaders once{{"Idempotency-Key", "k"}, {"Content-Type", "text/html"}};
        const HttpReply put = fleet.call("POST", "queues/Q/messages?name=a%26b%2F%3Cc", "<script>", once);
        ASSERT_IS(put.status, 201);
        fleet.call("POST", "queues/Q/messages?name=a%26b%2F%3Cc", "<script>", once);
        ASSERT_IS(fleet.site.depth("Q"), 1);
        ASSERT_IS(valueAt(fleet.call("GET", "queues/Q/messages").body, "messages[0].name"), "a&b/<c");

        const HttpReply part = fleet.call("GET", "queues/Q/messages/" + valueAt(put.body, "id") + "/body", {},
                                          {{"Range", "bytes=1-6"}});
        ASSERT_IS(part.status, 206);
        ASSERT_IS(part.body, "script");
        ASSERT_IS(part.header("Content-Range"), "bytes 1-6/8");
        ASSERT_CONTAINS(part.header("Content-Disposition"), "attachment;");

        ASSERT_IS(fleet.call("POST", "queues/Q/purge").status, 200);
        ASSERT_IS(fleet.site.depth("Q"), 0);
        ASSERT_IS(fleet.call("GET", "queues/Missing").status, 404);
        ASSERT_CONTAINS(fleet.site.api("GET", "audit?filter=purge").body, "through the centre");
        ASSERT_EVENTUALLY(fleet.centre.api("GET", "audit?filter=purge").body.find("shop@example.com") !=
                          std::string::npos);
    }

    void editsLandInTheSitesFiles() {
        Fleet fleet;
        fleet.start();
        for (const std::string queue : {"A", "B", "C"}) {
            ASSERT_IS(fleet.call("PUT", "definitions/queues/" + queue, R"({"maxDepth":7})").status, 200);
            ASSERT_IS(fleet.call("GET", "queues/" + queue).status, 200);
        }
        ASSERT_CONTAINS(readFile(fleet.site.file()), "maxDepth");
        ASSERT_IS(fleet.edit("routing.csv", "AGMQ:Q", "AGMQ:New|Q").status, 200);
        ASSERT_IS(fleet.site.request("POST", "/New/a", "one").status, 201);

        const HttpReply toHost = fleet.edit("factory.xml", "</Configure>",
                                            xml::call("addPluginDirectory", {"."}) + "</Configure>");
        ASSERT_IS(toHost.status, 403);
        ASSERT_CONTAINS(toHost.body, "reaches the host");

        // The answer still arrives.
        ASSERT_IS(fleet.edit("routing.csv", "autologon", "#autologon").status, 200);
        ASSERT_EVENTUALLY(fleet.seen("silent") == "true");
    }

    void largeBodiesPassBothWays() {
        Fleet fleet;
        fleet.start();
        std::mt19937 random(8);
        for (const std::size_t size : {0, 1 << 20, (1 << 20) + 1, 5 << 20}) {
            std::string body(size, '\0');
            std::generate(body.begin(), body.end(), [&random] { return static_cast<char>(random()); });
            const HttpReply put = fleet.call("POST", "queues/Q/messages", body);
            ASSERT_IS(put.status, 201);
            CPPUNIT_ASSERT(fleet.call("GET", "queues/Q/messages/" + valueAt(put.body, "id") + "/body").body ==
                           body);
        }

        // Readers that leave must give back what they hold.
        const std::string large(48 << 20, 'x');
        const auto body = "queues/Q/messages/" +
                          fleet.site.request("POST", "/Q/large", large).header("Waybill-Id") + "/body";
        for (int reader = 0; reader < 10; ++reader)
            ASSERT_EVENTUALLY([&] {
                HttpClient client(fleet.centre.data() / "waybill.sock");
                client.send("GET", "/api/v1/sites/shop@example.com/" + body);
                return client.receiveHead().status == 200;
            }());
        ASSERT_EVENTUALLY(fleet.call("GET", body).body == large);
    }

    void aCallThatWaitsHoldsUpNoOther() {
        Fleet fleet;
        fleet.start();
        auto lease = std::async([&fleet] { return fleet.call("POST", "queues/Q/leases?wait=30"); });
        for (int count = 0; count < 20; ++count)
            ASSERT_IS(fleet.call("GET", "queues/Q").status, 200);
        ASSERT_IS(fleet.call("POST", "queues/Q/messages?name=awaited", "one").status, 201);
        ASSERT_CONTAINS(lease.get().body, "awaited");
    }

    void eachKeywordGivesItsOwnRights() {
        Fleet fleet;
        fleet.start();
        const auto allowed = [&fleet](const std::string& keywords) {
            fleet.site.rows = fleet.autoLogon("mgmt", keywords);
            fleet.site.apply();
            std::string done;
            const auto note = [&done](const char* what, const HttpReply& reply) {
                CPPUNIT_ASSERT_MESSAGE(reply.body, reply.status == 403 || reply.status / 100 == 2);
                done += reply.status == 403 ? "" : what;
            };
            note("operate ", fleet.call("POST", "queues/Q/resume"));
            note("list ", fleet.call("GET", "queues/Q/messages"));
            note("purge ", fleet.call("POST", "queues/Q/purge"));
            fleet.site.request("POST", "/Q/a", "one");
            note("lease ", fleet.call("POST", "queues/Q/leases"));
            note("xml ", fleet.edit("factory.xml", "</Configure>", " </Configure>"));
            note("table ", fleet.edit("routing.csv", ";LOG;", ";UID;"));
            return done;
        };
        ASSERT_IS(allowed("GRPUPD"), "operate ");
        ASSERT_IS(allowed("DIRLIST"), "operate list ");
        ASSERT_IS(allowed("DELETE"), "operate purge ");
        ASSERT_IS(allowed("DIRLIST,DELETE:ann@example.com"), "operate list ");
        ASSERT_IS(allowed("UPDATE"), "operate xml ");
        ASSERT_IS(allowed("RTUPD"), "operate table ");
        ASSERT_IS(allowed(allKeywords), "operate list purge lease xml table ");
    }

    void aUserKeepsTheLimitsOfItsRole() {
        Fleet fleet;
        const std::uint16_t port = freePort();
        fleet.centre.moreServices = xml::call(
            "addService", {xml::object("AuthenticationService",
                                       xml::call("addUser", {"ann@example.com", "secret", "MQWebAdmin"}) +
                                           xml::call("addUser", {"bob", "secret", "MQWebAdmin"}) +
                                           xml::call("addUser", {"eve", "secret", "MQWebAdminRO"}))});
        fleet.centre.rows = fleet.reverseLogon("mgmt", "DELETE:ann@example.com") + "*;127.0.0.1;" +
                            std::to_string(port) + ";manage;;;;DIRLIST,DELETE;;;\n";
        fleet.start();
        const auto statusFor = [port](const std::string& user, const char* method, const std::string& path) {
            return HttpClient(port)
                .request(method, "/api/v1/sites/shop@example.com/" + path, {basicLogin(user, "secret")})
                .status;
        };
        ASSERT_IS(statusFor("eve", "GET", "queues/Q/messages"), 200);
        ASSERT_IS(statusFor("eve", "POST", "queues/Q/resume"), 403);
        ASSERT_IS(statusFor("bob", "POST", "queues/Q/resume") / 100, 2);
        ASSERT_IS(statusFor("bob", "POST", "queues/Q/purge"), 403);
        ASSERT_IS(statusFor("ann@example.com", "POST", "queues/Q/purge"), 200);
        ASSERT_CONTAINS(fleet.site.api("GET", "audit?filter=purge").body, "ann@example.com");
    }

    void mqlgAtEitherEndLeavesOnlyTheStatus() {
        Fleet fleet;
        fleet.start();
        for (const bool atSite : {true, false}) {
            fleet.centre.rows = fleet.reverseLogon(atSite ? "mgmt" : "mqlg");
            fleet.site.rows = fleet.autoLogon(atSite ? "mqlg" : "mgmt", allKeywords);
            fleet.centre.apply();
            fleet.site.apply();
            ASSERT_IS(fleet.call("GET", "queues").status, 403);
            ASSERT_EVENTUALLY(fleet.seen("managed") == "false");
            ASSERT_IS(fleet.seen("silent"), "false");
        }
    }

    void aCentreDoesNotReachTheSitesOfItsSite() {
        Fleet fleet;
        fleet.site.rows = "*;127.0.0.1;" + std::to_string(freePort()) +
                          ";reverselogon;mgmt;;;SSL:shop@example.com.cer,CCR;;;\n";
        fleet.start();
        ASSERT_IS(fleet.site.api("GET", "sites").status, 200);
        ASSERT_IS(fleet.call("GET", "sites").status, 404);
        ASSERT_IS(valueAt(fleet.call("GET", "session").body, "extensions[0]"), "");
    }

    void theCentreSaysWhereARemoteQueueGoes() {
        Fleet fleet;
        fleet.site.row = "AGMQ:~Q";
        fleet.site.folder.write("AGMQdest.csv", "Queue;Address\n");
        fleet.start();
        ASSERT_IS(fleet.site.request("POST", "/Q/a", "held").status, 201);
        const std::string row = "Q;http://127.0.0.1:" + std::to_string(fleet.centre.agmqPort);
        ASSERT_IS(fleet.edit("AGMQdest.csv", "Address\n", "Address\n" + row).status, 200);
        ASSERT_IS(fleet.centre.request("GET", "/Q?first&wait").body, "held");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(ManagingTest);

} // namespace waybill::test
