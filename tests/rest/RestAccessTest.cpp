#include "services/auth/Base64.h"
#include "tests/rest/RestSite.h"
#include "tests/support/TestAuthority.h"

#include <poll.h>

namespace waybill::test {
namespace {

const std::string login = "/ibmmq/rest/v1/login";
const std::string message = RestSite::target("queue/Q/message");
const HttpHeaders::value_type csrf{"ibm-mq-rest-csrf-token", "x"};

/// The site with a further listener, which speaks TLS.
struct SecureRestSite : RestSite {
    SecureRestSite() {
        prelude = xml::set("certificateAuthority", authority.certificateFile());
        rest = xml::set("certificate", authority.local("server")) +
               xml::call("listen", {"127.0.0.1", std::to_string(httpsPort)});
    }

    /// The reply's head and body.
    std::string curl(std::vector<std::string> words, const std::string& path) const {
        words.insert(words.begin(), {"curl", "-q", "-si", "--noproxy", "*", "-u", "app:app-secret",
                                     "--cacert", authority.certificateFile()});
        words.push_back("https://localhost:" + std::to_string(httpsPort) + path);
        const Process run(words, folder.path() / "curl");
        ASSERT_IS(run.wait(), 0);
        return run.output();
    }

    const TestAuthority authority;
    const std::uint16_t httpsPort = freePort();
};

HttpHeaders::value_type cookieFor(const RestSite& site, const std::string& user) {
    const auto reply =
        site.raw("POST", login, {}, R"({"username":")" + user + R"(","password":")" + user + R"(-secret"})");
    ASSERT_IS(reply.status, 204);
    const auto cookie = reply.header("Set-Cookie");
    CPPUNIT_ASSERT(cookie.starts_with("LtpaToken2="));
    ASSERT_CONTAINS(cookie, "; Max-Age=7200; HttpOnly; SameSite=Strict");
    return {"Cookie", "other=1; " + cookie.substr(0, cookie.find(';'))};
}

} // namespace

class RestAccessTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(RestAccessTest);
    CPPUNIT_TEST(ibmsCurlExamplesWork);
    CPPUNIT_TEST(everyRequestNeedsALoginARoleAndARight);
    CPPUNIT_TEST(eachRightAllowsItsOwnRequests);
    CPPUNIT_TEST(aWaitingGetLosesWhatAReloadTakesAway);
    CPPUNIT_TEST(tooManyLoginsAreToldToWait);
    CPPUNIT_TEST(aCookieLastsUntilLogoutOrANewPassword);
    CPPUNIT_TEST(aCertificateLogsIn);
    CPPUNIT_TEST(messagingCanBeSwitchedOffByAReload);
    CPPUNIT_TEST(theShippedServerSaysHowToGetAUser);
    CPPUNIT_TEST_SUITE_END();

    void ibmsCurlExamplesWork() {
        SecureRestSite site;
        site.messageService = xml::queue("TESTQ");
        site.start();
        const std::string path = "/ibmmq/rest/v1/messaging/qmgr/xa/queue/TESTQ/message";
        const auto posted =
            site.curl({"-X", "POST", "--header", "Content-Type: text/plain; charset=utf-8", "--header",
                       "Accept: text/plain", "--header", "ibm-mq-rest-csrf-token: <your-csrf-token>",
                       "--header", "ibm-mq-md-expiry: unlimited", "--header", "ibm-mq-md-replyTo: REPLYQ",
                       "--header", "ibm-mq-md-persistence: nonPersistent", "-d", "this is a text message"},
                      path);
        CPPUNIT_ASSERT_MESSAGE(posted, posted.starts_with("HTTP/1.1 201") && posted.ends_with("\r\n\r\n"));
        ASSERT_IS(occurrences(posted, "ibm-mq-"), 1);
        const auto id = posted.substr(posted.find("ibm-mq-md-messageId: "), 21 + 48 + 2);
        ASSERT_IS(id.find_first_not_of("0123456789abcdef", 21), 21 + 48);

        const auto got = site.curl({"-X", "DELETE", "--header", "Accept: text/plain", "--header",
                                    "ibm-mq-rest-csrf-token: <your-csrf-token>"},
                                   path);
        CPPUNIT_ASSERT_MESSAGE(got, got.starts_with("HTTP/1.1 200") &&
                                        got.ends_with("\r\n\r\nthis is a text message"));
        ASSERT_CONTAINS(got, "ibm-mq-md-expiry: unlimited\r\n" + id +
                                 "ibm-mq-md-persistence: nonPersistent\r\nibm-mq-md-replyTo: REPLYQ@xa\r\n");
        ASSERT_IS(occurrences(got, "ibm-mq-"), 4);
        for (const auto& reply : {posted, got})
            for (const char* header :
                 {"Cache-Control: no-cache, no-store, must-revalidate\r\n", "Content-Language: en-GB\r\n",
                  "Content-Security-Policy: default-src 'none'; ",
                  "Content-Type: text/plain; charset=utf-8\r\n", "X-Content-Type-Options: nosniff\r\n",
                  "X-XSS-Protection: 1;mode=block\r\n", "\r\nDate: "})
                ASSERT_CONTAINS(reply, header);
        ASSERT_CONTAINS(posted, "Content-Length: 0\r\n");
        ASSERT_CONTAINS(got, "Content-Length: 22\r\n");
        ASSERT_EVENTUALLY(site.depth("TESTQ") == 0);
    }

    void everyRequestNeedsALoginARoleAndARight() {
        RestSite site;
        site.users = userXml("idle", "MQWebUser") + userXml("viewer", "MQWebAdminRO") +
                     xml::call("grant", {"viewer", "put,get,browse", "*"});
        site.start();
        const auto anonymous = site.raw("POST", message, {csrf}, "x");
        ASSERT_IS(faultOf(anonymous), "401 MQWB0104E 0");
        ASSERT_CONTAINS(anonymous.header("WWW-Authenticate"), "Basic");
        ASSERT_CONTAINS(anonymous.header("Content-Type"), "application/json");
        ASSERT_IS(faultOf(site.raw("POST", message, RestSite::as("nobody"), "x")), "401 MQWB0105E 0");
        for (const char* user : {"admin", "viewer"})
            for (const char* method : {"POST", "GET", "DELETE"})
                ASSERT_IS(faultOf(site.raw(method, message, RestSite::as(user))), "403 MQWB0108E 0");
        const auto unauthorised = site.raw("POST", message, RestSite::as("idle"), "x");
        ASSERT_IS(faultOf(unauthorised), "403 MQWB0103E 2035");
        ASSERT_CONTAINS(unauthorised.body, R"("completionCode":2)");

        const HttpHeaders withoutCsrf{RestSite::as("app").front()};
        for (const char* method : {"POST", "DELETE", "PATCH"})
            ASSERT_IS(faultOf(site.raw(method, message, withoutCsrf)), "403 MQWB0100E 0");
        ASSERT_IS(faultOf(site.raw("GET", message + "?lease", withoutCsrf)), "403 MQWB0100E 0");
        ASSERT_IS(site.put("x", {{"Origin", "http://shop.example"}}).status, 403);
        ASSERT_IS(site.raw("GET", message, withoutCsrf).status, 204);
    }

    void eachRightAllowsItsOwnRequests() {
        RestSite site;
        for (const char* right : {"put", "get", "browse"})
            site.users += userXml(right, "MQWebUser") + xml::call("grant", {right, right, "Q"});
        site.start();
        const auto allowed = [&site](const char* method, const std::string& path,
                                     const HttpHeaders& more = {}) {
            std::string users;
            for (const char* user : {"put", "get", "browse"})
                if (site.raw(method, RestSite::target(path), RestSite::as(user, more)).status != 403)
                    users += user;
            return users;
        };
        ASSERT_IS(allowed("POST", "queue/Q/message"), "put");
        ASSERT_IS(allowed("POST", "queue/Q@xa/message", {{"ibm-mq-md-replyTo", "Q@xa"}}), "put");
        ASSERT_IS(allowed("POST", "queue/Q/message", {{"ibm-mq-md-replyTo", "OTHER"}}), "");
        ASSERT_IS(allowed("POST", "queue/Q/message", {{"ibm-mq-md-replyTo", "Q@B"}}), "");
        ASSERT_IS(allowed("POST", "queue/Q@B/message"), "");
        ASSERT_IS(allowed("POST", "topic/Q/message"), "");
        ASSERT_IS(allowed("GET", "queue/Q/message"), "getbrowse");
        ASSERT_IS(allowed("GET", "queue/Q/messagelist"), "browse");
        ASSERT_IS(allowed("GET", "queue/Q/message?lease"), "get");
        ASSERT_IS(allowed("PATCH", "queue/Q/message?release&lease=1-1"), "get");
        ASSERT_IS(allowed("DELETE", "queue/Q/message"), "get");
    }

    void aWaitingGetLosesWhatAReloadTakesAway() {
        const auto grant = [](const char* rights) { return xml::call("grant", {"ann", rights, "Q"}); };
        const std::string ann = userXml("ann", "MQWebUser");
        const HttpHeaders changes{
            {"", "401 MQWB0105E 0"},
            {xml::call("addUser", {"ann", "a-new-one", "MQWebUser"}) + grant("get"), "401 MQWB0105E 0"},
            {userXml("ann", "MQWebAdmin") + grant("get"), "403 MQWB0108E 0"},
            {ann + grant("browse"), "403 MQWB0103E 2035"}};
        RestSite site;
        site.start();
        const auto answerAfter = [&](const std::string& users) {
            site.users = ann + grant("get");
            ASSERT_IS(site.reload().exitCode, 0);
            HttpClient waiting(site.restPort);
            waiting.send("DELETE", message + "?wait=600000", RestSite::as("ann"));
            ASSERT_EVENTUALLY(site.count("Q", "waitingReaders") == 1);
            site.users = users;
            ASSERT_IS(site.reload().exitCode, 0);
            site.put("payroll");
            return waiting.receive();
        };
        for (const auto& [users, fault] : changes) {
            ASSERT_IS(faultOf(answerAfter(users)), fault);
            ASSERT_IS(site.take().body, "payroll");
        }
        ASSERT_IS(answerAfter(ann + grant("put,get")).body, "payroll");
    }

    void tooManyLoginsAreToldToWait() {
        RestSite site;
        site.start();
        std::vector<HttpClient> clients;
        std::vector<pollfd> unanswered;
        for (int index = 0; index < 40; ++index) {
            HttpClient& client = clients.emplace_back(site.restPort);
            client.send("GET", message,
                        {{"Authorization", "Basic " + encodeBase64("app:" + std::to_string(index))}});
            unanswered.push_back({client.descriptor(), POLLIN, 0});
        }
        HttpReply reply;
        while (reply.status != 429) {
            CPPUNIT_ASSERT(poll(unanswered.data(), unanswered.size(), 60'000) > 0);
            const auto ready = std::find_if(unanswered.begin(), unanswered.end(),
                                            [](const pollfd& one) { return one.revents != 0; });
            reply = clients.at(ready - unanswered.begin()).receive();
            ready->fd = -1;
        }
        ASSERT_IS(faultOf(reply), "429 MQWB0105E 0");
        ASSERT_IS(reply.header("Retry-After"), "5");
    }

    void aCookieLastsUntilLogoutOrANewPassword() {
        RestSite site;
        site.users = userXml("ann", "MQWebUser");
        site.start();
        ASSERT_IS(faultOf(site.raw("POST", login, {}, R"({"username":"app","password":"x"})")),
                  "401 MQWB0105E 0");
        for (const std::string& bad :
             std::vector<std::string>{"", "[]", "null", R"({"username":"app"})",
                                      R"({"username":1,"password":2})", std::string(8000, '[')})
            ASSERT_IS(faultOf(site.raw("POST", login, {}, bad)), "400 MQWB0302E 0");

        const auto apps = cookieFor(site, "app");
        const auto anns = cookieFor(site, "ann");
        ASSERT_IS(site.raw("GET", login, {anns}).body,
                  "{\"user\":[{\"name\":\"ann\",\"role\":[\"MQWebUser\"]}]}\n");
        ASSERT_IS(faultOf(site.raw("POST", message, {apps}, "x")), "403 MQWB0100E 0");

        site.users = xml::call("addUser", {"ann", "a-new-one", "MQWebUser"});
        ASSERT_IS(site.reload().exitCode, 0);
        ASSERT_IS(site.raw("GET", login, {anns}).status, 401);
        ASSERT_IS(site.raw("POST", message, {apps, csrf}, "x").status, 201);

        ASSERT_CONTAINS(site.raw("DELETE", login, {apps, csrf}).header("Set-Cookie"), "Max-Age=0");
        ASSERT_IS(faultOf(site.raw("GET", message, {apps})), "401 MQWB0104E 0");
    }

    void aCertificateLogsIn() {
        SecureRestSite site;
        site.users = xml::call("addCertificateUser", {"branch", "branch@x.example", "MQWebUser"}) +
                     xml::call("grant", {"branch", "put", "Q"});
        site.start();
        const auto postWith = [&site](const std::filesystem::path& certificate, const std::string& path,
                                      const std::string& body = "x") {
            HttpClient client(site.httpsPort);
            client.startTls(certificate);
            return client.request("POST", path, {csrf}, body);
        };
        ASSERT_IS(postWith(site.authority.local("branch", {"branch@x.example"}), message).status, 201);
        ASSERT_IS(postWith(site.authority.local("other", {"other@x.example"}), message).status, 401);
        ASSERT_CONTAINS(
            postWith({}, login, R"({"username":"app","password":"app-secret"})").header("Set-Cookie"),
            "; Secure");
    }

    void messagingCanBeSwitchedOffByAReload() {
        RestSite site;
        site.start();
        HttpClient kept(site.restPort);
        ASSERT_IS(kept.request("POST", message, RestSite::as("app"), "x").status, 201);
        HttpClient waiting(site.restPort);
        waiting.send("DELETE", message + "?wait=600000&correlationId=c", RestSite::as("app"));
        ASSERT_EVENTUALLY(site.count("Q", "waitingReaders") == 1);
        site.rest = xml::set("mqRestMessagingEnabled", "false");
        ASSERT_IS(site.reload().exitCode, 0);
        ASSERT_IS(waiting.receive().status, 503);
        const auto refused = kept.request("DELETE", message, RestSite::as("app"));
        ASSERT_IS(refused.status, 404);
        ASSERT_CONTAINS(refused.body, "mqRestMessagingEnabled");
        ASSERT_IS(kept.request("GET", login, RestSite::as("admin")).status, 200);
        ASSERT_CONTAINS(kept.request("GET", "/ibmmq/rest/v1/admin/qmgr/xa/queue", RestSite::as("admin")).body,
                        R"("name":"Q")");

        site.rest = xml::call("listen", {"127.0.0.1", std::to_string(freePort()), "https"});
        ASSERT_CONTAINS(site.reload().output, "needs the service's 'certificate'");
        ASSERT_IS(site.depth("Q"), 1);
    }

    void theShippedServerSaysHowToGetAUser() {
        const Scratch folder;
        std::filesystem::copy(SOURCE_DIRECTORY "/etc", folder.path() / "etc");
        auto table = readFile(folder.path() / "etc/routing.csv");
        folder.write("etc/routing.csv", table.replace(table.find("7770"), 4, std::to_string(freePort())));
        const auto port = freePort();
        std::vector<std::string> command{WAYBILL_PROGRAM, "run", folder.path() / "etc/factory.xml", "-D",
                                         "restPort=" + std::to_string(port)};
        for (const std::string other : {"remotePort", "adminPort", "stompPort"})
            command.insert(command.end(), {"-D", other + '=' + std::to_string(freePort())});
        const auto postWith = [&](const std::string& password) {
            const Process server(command, folder.path() / "log",
                                 {"WAYBILL_APP_PASSWORD=" + password, "WAYBILL_ADMIN_PASSWORD="});
            server.awaitOutput(" is ready");
            return HttpClient(port).request("POST", "/ibmmq/rest/v3/messaging/qmgr/QM1/queue/Inbox/message",
                                            RestSite::as("app"), "Hello");
        };
        const auto refused = postWith("");
        ASSERT_IS(refused.status, 401);
        ASSERT_CONTAINS(refused.body, "WAYBILL_APP_PASSWORD");
        ASSERT_IS(postWith("app-secret").status, 201);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(RestAccessTest);

} // namespace waybill::test
