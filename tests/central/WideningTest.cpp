#include "tests/central/Fleet.h"

#include "services/admin/central/Protocol.h"
#include "services/net/EventLoop.h"
#include "services/net/HttpServer.h"

#include <atomic>

namespace waybill::test {
namespace {

void assertRefused(const HttpReply& reply) {
    ASSERT_CONTAINS(reply.body, "may not widen its own rights");
    ASSERT_IS(reply.status, 403);
}

std::string userAnn(const std::string& password, const std::string& role, const std::string& grants = {}) {
    return xml::call("addService", {xml::object("AuthenticationService",
                                                xml::call("addUser", {"ann", password, role}) + grants)});
}

/// Tells every site that it is managed, and has it purge Q with every permission.
struct PushyCentre : HttpHandler {
    Admission admit(const HttpHead& head) override {
        const central::Fields query(RequestTarget::parse(head.target()));
        std::string answer = "managed=1";
        if (head.target().starts_with(central::nextPath)) {
            ++asked;
            answer = central::RemoteCall{"1",
                                         "root",
                                         admin::Operator::administrator({}).permissions,
                                         {"POST", "/api/v1/queues/Q/purge"}}
                         .format();
        }
        reports += head.target().starts_with(central::reportPath);
        refusals += query.text("status") == "403";
        return RequestPlan{.maxBody = central::pieceBytes,
                           .handle = [answer](HttpRequest& /*request*/, const Responder& responder) {
                               responder.send(HttpResponse(200, answer));
                           }};
    }

    std::atomic<int> reports = 0;
    std::atomic<int> asked = 0;
    std::atomic<int> refusals = 0;
};

} // namespace

class WideningTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(WideningTest);
    CPPUNIT_TEST(notByItsRow);
    CPPUNIT_TEST(notByARollbackOrAReload);
    CPPUNIT_TEST(notByAnotherRow);
    CPPUNIT_TEST(notByTheXml);
    CPPUNIT_TEST(notByTheUsers);
    CPPUNIT_TEST(notByReadingAPassword);
    CPPUNIT_TEST(theSiteEnforcesItsRowItself);
    CPPUNIT_TEST_SUITE_END();

    void notByItsRow() {
        Fleet fleet;
        fleet.site.rows = fleet.autoLogon("mgmt", "RTUPD,DELETE:ann@example.com", "2999-01-01");
        fleet.start();
        assertRefused(fleet.edit("routing.csv", "RTUPD", "RTUPD,DIRLIST"));
        assertRefused(fleet.edit("routing.csv", "RTUPD", "RTUPD,UPDATE"));
        assertRefused(fleet.edit("routing.csv", ":ann@example.com", ""));
        assertRefused(fleet.edit("routing.csv", ":ann@example.com", ":ann@example.com|bob@example.com"));
        assertRefused(fleet.edit("routing.csv", "2999-01-01", "*"));
        assertRefused(fleet.edit("routing.csv", "SSLTARGET:hq.", "SSLTARGET:other."));
        assertRefused(
            fleet.edit("routing.csv", ';' + std::to_string(fleet.port), ';' + std::to_string(freePort())));
        ASSERT_IS(readFile(fleet.site.folder.path() / "routing.csv"), fleet.site.table());
    }

    void notByARollbackOrAReload() {
        Fleet fleet;
        fleet.start();
        ASSERT_IS(fleet.edit("routing.csv", "DIRLIST:DelB,", "").status, 200);
        ASSERT_IS(fleet.call("GET", "queues/Q/messages").status, 403);
        assertRefused(fleet.call("POST", "files/routing.csv/versions/1/restore"));
        fleet.site.save();
        assertRefused(fleet.call("POST", "reload"));
        assertRefused(fleet.call("PUT", "definitions/queues/A", "{}"));
        ASSERT_CONTAINS(fleet.call("POST", "mqsc", "DEFINE QLOCAL(A)").body, "may not widen its own rights");
        ASSERT_IS(fleet.call("GET", "queues/Q/messages").status, 403);

        fleet.site.apply();
        ASSERT_IS(fleet.call("GET", "queues/Q/messages").status, 200);
    }

    void notByAnotherRow() {
        Fleet fleet;
        const std::string port = std::to_string(freePort());
        const std::string fence = "127.0.0.2;127.0.0.1;" + port + ";web;;;;AGMQ:Q;;;\n";
        fleet.site.rows = fence + "*;127.0.0.1;" + port + ";web;;;;AGMQ:Q,DIRLIST;;;\n";
        fleet.start("RTUPD");
        const auto add = [&fleet](const std::string& function, const std::string& keywords) {
            return fleet.edit("routing.csv", "autologon",
                              "*;127.0.0.1;" + std::to_string(freePort()) + ';' + function + ";;;;" +
                                  keywords + ";;;\nautologon");
        };
        assertRefused(add("manage", "*"));
        assertRefused(add("status", "DIRLIST"));
        assertRefused(add("web", "AGMQ:Q,DELETE"));
        assertRefused(add("web", "AGMQ:Q,DIRLIST"));
        assertRefused(fleet.edit("routing.csv", fence, ""));
        assertRefused(
            fleet.edit("routing.csv", "autologon",
                       "autologon;mgmt;;;localhost;" + std::to_string(fleet.port) +
                           ";;SSLTARGET:hq.example.com!!shop@example.com.cer,DELETE;;;\nautologon"));
        ASSERT_IS(add("web", "AGMQ:Q").status, 200);
    }

    void notByTheXml() {
        Fleet fleet;
        fleet.site.prelude += xml::set("allowHostEdits", "true");
        fleet.site.moreServices = fleet.siteService(xml::set("allow", "manage, configure"));
        fleet.start();
        assertRefused(fleet.edit("factory.xml", "manage, configure", "manage, configure, list"));
        assertRefused(
            fleet.edit("factory.xml", "</Configure>", userAnn("known", "MQWebAdmin") + "</Configure>"));
        fleet.site.folder.write("wider.csv", fleet.site.table() + "*;127.0.0.1;" +
                                                 std::to_string(freePort()) + ";manage;;;;*;;;\n");
        assertRefused(fleet.edit("factory.xml", "routing.csv", "wider.csv"));
        ASSERT_IS(fleet.edit("factory.xml", "manage, configure", "manage").status, 200);
        ASSERT_IS(fleet.call("POST", "reload").status, 403);
    }

    void notByTheUsers() {
        Fleet fleet;
        fleet.site.moreServices = userAnn("secret", "MQWebAdminRO");
        fleet.start("UPDATE");
        ASSERT_IS(fleet.call("POST", "reload").status, 200);
        for (const std::string& users :
             {userAnn("secret", "MQWebAdmin"), userAnn("known", "MQWebAdminRO"),
              userAnn("secret", "MQWebAdminRO", xml::call("grant", {"ann", "get", "*"}))}) {
            fleet.site.moreServices = users;
            fleet.site.save();
            assertRefused(fleet.call("POST", "reload"));
        }
    }

    void notByReadingAPassword() {
        Fleet fleet;
        fleet.site.moreServices = userAnn("sesame", "MQWebAdmin");
        const std::string guarded =
            "*;127.0.0.1;" + std::to_string(freePort()) + ";web;;;;AGMQ:Q,DELETE,PASSW:sesame;;;\n";
        fleet.site.rows = guarded;
        fleet.start("UPDATE,RTUPD,DELETE");
        const auto assertHidden = [](const HttpReply& reply, int status) {
            ASSERT_IS(reply.status, status);
            for (const char* secret : {"sesame", "misplaced"})
                ASSERT_IS(reply.body.find(secret), std::string::npos);
        };
        for (const std::string file : {"factory.xml", "routing.csv"}) {
            const HttpReply shown = fleet.call("GET", "files/" + file);
            assertHidden(shown, 200);
            ASSERT_IS(valueAt(shown.body, "hash"), "");
            ASSERT_IS(valueAt(shown.body, "editable"), "false");
            const HttpReply replaced = fleet.edit(file, "\n", "\n\n");
            assertHidden(replaced, 403);
            ASSERT_CONTAINS(replaced.body, "masked");
        }
        assertHidden(fleet.call("PUT", "definitions/queues/A", "{}"), 200);

        fleet.site.folder.write("routing.csv",
                                fleet.site.table() + "*;127.0.0.1;misplaced;web;;;;AGMQ:Q;;;\n");
        ASSERT_CONTAINS(fleet.site.api("POST", "reload").body, "misplaced");
        assertHidden(fleet.call("GET", "files"), 200);
        assertHidden(fleet.call("POST", "reload"), 422);
        assertHidden(fleet.call("PUT", "definitions/queues/B", "{}"), 422);
        const HttpReply defined = fleet.call("POST", "mqsc", "DEFINE QLOCAL(B)");
        assertHidden(defined, 200);
        ASSERT_CONTAINS(defined.body, "there is a mistake here");

        fleet.site.rows = guarded + fleet.autoLogon("mgmt", allKeywords);
        fleet.site.apply();
        ASSERT_CONTAINS(fleet.call("GET", "files/routing.csv").body, "sesame");

        // Without the password, only the earlier version is withheld.
        ASSERT_IS(fleet.edit("routing.csv", guarded, "").status, 200);
        fleet.site.rows = fleet.autoLogon("mgmt", "RTUPD");
        fleet.site.apply();
        ASSERT_IS(valueAt(fleet.call("GET", "files/routing.csv").body, "editable"), "true");
        assertHidden(fleet.call("GET", "files/routing.csv/versions/1"), 200);
        const HttpReply restored = fleet.call("POST", "files/routing.csv/versions/1/restore?preview");
        assertHidden(restored, 403);
        ASSERT_CONTAINS(restored.body, "masked");
    }

    void theSiteEnforcesItsRowItself() {
        Fleet fleet;
        EventLoop loop;
        HttpServer server(ListenSocket::tcp("127.0.0.1", fleet.port), {&loop});
        const auto centre = std::make_shared<PushyCentre>();
        server.start(centre,
                     [tls = fleet.authority.listener(fleet.centreCertificate, ClientCertificates::Required)](
                         const ConnectionEnds& /*ends*/) { return tls; });
        fleet.site.moreServices = fleet.siteService(xml::set("reportInterval", "100"));
        fleet.site.launch();
        ASSERT_IS(fleet.site.request("POST", "/Q/a", "one").status, 201);
        ASSERT_EVENTUALLY(centre->reports >= 4);
        ASSERT_IS(centre->asked.load(), 0);

        fleet.site.moreServices = fleet.siteService(xml::set("allow", "manage, list"));
        fleet.site.apply();
        ASSERT_EVENTUALLY(centre->refusals > 0);
        ASSERT_IS(fleet.site.depth("Q"), 1);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(WideningTest);

} // namespace waybill::test
