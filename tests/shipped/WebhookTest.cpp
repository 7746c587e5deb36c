#include "tests/shipped/MockEndpoint.h"
#include "tests/shipped/Subject.h"
#include "tests/system/Traffic.h"

#include <Poco/URI.h>

#include <future>
#include <random>

namespace waybill::test {

class WebhookTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(WebhookTest);
    CPPUNIT_TEST(postsTheMessageWithItsFields);
    CPPUNIT_TEST(keepsAnyTextInsideItsHeader);
    CPPUNIT_TEST(givesEachStatusItsOutcome);
    CPPUNIT_TEST(readsEveryFraming);
    CPPUNIT_TEST(takesNoCutOrMalformedResponseForAWholeOne);
    CPPUNIT_TEST(boundsTheReply);
    CPPUNIT_TEST(aStaleConnectionCostsNothing);
    CPPUNIT_TEST(hearsAnEarlyAnswer);
    CPPUNIT_TEST(givesUpOnASlowEndpoint);
    CPPUNIT_TEST(waitsForAnEndpointThatIsDown);
    CPPUNIT_TEST(sendsNoShortBodyAsAWholeOne);
    CPPUNIT_TEST(verifiesTheCertificateAndItsName);
    CPPUNIT_TEST(refusesWrongSettingsWithoutShowingSecrets);
    CPPUNIT_TEST(aWrongTokenHoldsTheQueueUntilAReload);
    CPPUNIT_TEST(postsToWaybillsOwnInterfaces);
    CPPUNIT_TEST_SUITE_END();

    using Peer = MockEndpoint::Peer;

    Subject _hook{"waybill.Webhook"};

    static std::string response(int status, const std::string& body = {}, const std::string& headers = {}) {
        return "HTTP/1.1 " + std::to_string(status) + " X\r\n" + headers +
               "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
    }

    static std::string urlOf(std::uint16_t port, const std::string& start = "http://127.0.0.1") {
        return xml::set("url", start + ':' + std::to_string(port) + "/in%2Fbox?k=v");
    }

    /// A self-signed certificate with its key.
    std::string identityFor(const std::string& name) const {
        const auto file = _hook.host.folder.path() / name;
        const Process openssl({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                               "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test", "-addext",
                               "subjectAltName=" + name, "-keyout", file, "-out", file},
                              _hook.host.folder.path() / "openssl.log");
        ASSERT_IS(openssl.wait(), 0);
        return file;
    }

    /// Runs the check with a plain endpoint, and then with a secure one.
    void overBoth(const MockEndpoint::Script& script, const std::function<void(MockEndpoint&)>& check) {
        for (const std::string& identity : {std::string(), identityFor("IP:127.0.0.1")}) {
            MockEndpoint endpoint(script, identity);
            _hook.configure(identity.empty() ? urlOf(endpoint.port)
                                             : urlOf(endpoint.port, "https://127.0.0.1") +
                                                   xml::set("certificateAuthority", identity));
            check(endpoint);
        }
    }

    void postsTheMessageWithItsFields() {
        overBoth(MockEndpoint::always(response(200, "thanks", "Content-Type: text/plain\r\n")),
                 [&](MockEndpoint& endpoint) {
                     const std::string body = patternedBytes(6'000'000);
                     FullLetter letter(body);
                     letter.correlation = "c 1";
                     letter.extras = {{"a", "1"}, {"B b", "x&y=+"}};
                     ASSERT_IS(_hook.deliver(letter), "done");
                     ASSERT_IS(_hook.ask(""), "text/plain: thanks");
                     ASSERT_IS(endpoint.connections(), 1);

                     const auto request = endpoint.requests().at(0);
                     ASSERT_IS(request.line, "POST /in%2Fbox?k=v HTTP/1.1");
                     CPPUNIT_ASSERT(request.body == body);
                     const decltype(request.headers) expected{
                         {"Host", "127.0.0.1:" + std::to_string(endpoint.port)},
                         {"User-Agent", "Waybill"},
                         {"Content-Type", "text/csv"},
                         {"Content-Length", "6000000"},
                         {"Idempotency-Key", letter.id()},
                         {"Waybill-Id", letter.id()},
                         {"Waybill-Name", "a.txt"},
                         {"Waybill-Queue", "Orders:In"},
                         {"Waybill-Origin", "QM1"},
                         {"Waybill-Correlation-Id", "c%201"},
                         {"Waybill-Put-Time", "1970-01-01T00:00:00.000Z"},
                         {"Waybill-Attempt", "1"},
                         {"Waybill-Properties", "B%20b=x%26y%3D%2B&a=1"}};
                     for (const auto& [name, value] : expected)
                         ASSERT_IS(request.header(name), value);
                     ASSERT_IS(request.headers.size(), expected.size());
                 });
    }

    void keepsAnyTextInsideItsHeader() {
        const MockEndpoint endpoint(MockEndpoint::always(response(204)));
        _hook.configure(urlOf(endpoint.port));
        std::mt19937 random(11);
        const auto text = [&] {
            const std::string pieces[] = {"\r\nExtra: 1", "\n", "\r", "%0A", "&", "=", "+", " ", {'\0'}};
            std::string made = "x";
            for (auto length = random() % 6; length > 0; --length)
                made += random() % 2 ? pieces[random() % std::size(pieces)]
                                     : std::string(1, static_cast<char>(random()));
            return made;
        };
        for (int round = 0; round < 200; ++round) {
            FullLetter letter;
            letter.title = text();
            letter.type = text();
            letter.correlation = text();
            letter.extras = {{text(), text()}, {text(), text()}};
            ASSERT_IS(_hook.deliver(letter), "done");

            const auto request = endpoint.requests().back();
            ASSERT_IS(request.headers.size(), 13);
            ASSERT_IS(request.body, "body");
            std::string name;
            Poco::URI::decode(request.header("Waybill-Name"), name);
            ASSERT_IS(name, letter.title);
            Poco::URI form;
            form.setRawQuery(request.header("Waybill-Properties"));
            const auto pairs = form.getQueryParameters();
            CPPUNIT_ASSERT(decltype(letter.extras)(pairs.begin(), pairs.end()) == letter.extras);
        }
    }

    void givesEachStatusItsOutcome() {
        std::atomic<int> status = 0;
        const MockEndpoint endpoint([&](Peer& peer) {
            peer.readRequest();
            peer.write(response(status, "no s3cret-value here", "Connection: close\r\nLocation: /other\r\n"));
        });
        _hook.configure(urlOf(endpoint.port) +
                        xml::call("addHeader", {"Authorization", "Bearer s3cret-value"}) +
                        xml::call("onStatus", {"418", "done"}));
        const std::pair<std::string, std::vector<int>> table[] = {
            {"done", {200, 201, 202, 418}},
            {"reject", {400, 413, 415, 422, 431}},
            {"retry", {408, 409, 423, 425, 500, 504}},
            {"unavailable", {301, 307, 401, 403, 404, 405, 410, 429, 502, 503}}};
        std::size_t sent = 0;
        for (const auto& [outcome, statuses] : table) {
            for (const int next : statuses) {
                status = next;
                const std::string result = _hook.deliver();
                ASSERT_IS(result.substr(0, result.find(':')), outcome);
                ASSERT_IS(endpoint.requests().size(), ++sent);
            }
        }
        ASSERT_IS(_hook.deliver(),
                  "unavailable: 127.0.0.1:" + std::to_string(endpoint.port) + " answered 503: no *** here");
        ASSERT_IS(endpoint.requests().back().header("Authorization"), "Bearer s3cret-value");
    }

    static std::string chunked() {
        return "HTTP/1.1 200 OK\r\nTransfer-Encoding: Chunked\r\n\r\n2;x=y\r\nhe\r\n3\r\nllo\r\n0\r\nA: "
               "b\r\n\r\n";
    }

    void readsEveryFraming() {
        for (const std::string& bytes : {chunked(), "HTTP/1.1 100 Continue\r\n\r\n" + response(200, "hello"),
                                         std::string("HTTP/1.0 200 OK\r\n\r\nhello")}) {
            const MockEndpoint endpoint([&](Peer& peer) {
                peer.readRequest();
                for (const char byte : bytes)
                    peer.write({&byte, 1});
            });
            _hook.configure(urlOf(endpoint.port));
            ASSERT_IS(_hook.ask(), "application/octet-stream: hello");
            ASSERT_IS(_hook.deliver(), "done");
        }
    }

    void takesNoCutOrMalformedResponseForAWholeOne() {
        const std::string start = "HTTP/1.1 200 OK\r\n";
        std::vector<std::string> responses{"SSH-2.0\r\n\r\n",
                                           start + "Content-Length: -5\r\n\r\n",
                                           start + "Content-Length: 0\r\nContent-Length: 5\r\n\r\n",
                                           start + "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
                                           start + "Transfer-Encoding: chunked\r\n\r\n1\r\nab\r\n0\r\n\r\n",
                                           start + "A: " + std::string(100'000, 'a') + "\r\n\r\n"};
        for (const std::string& whole : {response(200, "hello"), chunked()})
            for (std::size_t size = 0; size < whole.size(); ++size)
                responses.push_back(whole.substr(0, size));
        std::atomic<std::size_t> index = 0;
        const auto script = [&](Peer& peer) {
            peer.readRequest();
            peer.write(responses[index]);
        };
        overBoth(script, [&](MockEndpoint&) {
            for (std::size_t next = 0; next < responses.size(); ++next) {
                index = next;
                ASSERT_CONTAINS(next % 2 ? _hook.ask() : _hook.deliver(), "retry: 127.0.0.1:");
            }
        });
    }

    void boundsTheReply() {
        const MockEndpoint endpoint(MockEndpoint::always(response(200, std::string((16 << 20) + 1, 'x'))));
        _hook.configure(urlOf(endpoint.port));
        ASSERT_IS(_hook.deliver(), "done");
        ASSERT_CONTAINS(_hook.ask().substr(0, 200), "its reply is larger than 16 MiB");
    }

    void aStaleConnectionCostsNothing() {
        const MockEndpoint::Script closesWhenIdle = MockEndpoint::once(response(204));
        const auto failsSecondRequest = [&](const std::string& lastWords) -> MockEndpoint::Script {
            return [=](Peer& peer) {
                closesWhenIdle(peer);
                peer.readHead();
                peer.write(lastWords);
            };
        };
        for (const auto& script :
             {closesWhenIdle, failsSecondRequest(""), failsSecondRequest(response(408))}) {
            overBoth(script, [&](MockEndpoint& endpoint) {
                for (const char* body : {"1", "2", "3"}) {
                    ASSERT_IS(_hook.deliver(body), "done");
                    ASSERT_IS(endpoint.requests().back().body, body);
                }
                ASSERT_IS(endpoint.connections(), 3);
            });
        }
    }

    void hearsAnEarlyAnswer() {
        const std::string body = patternedBytes(20'000'000);
        const auto refuses = [](Peer& peer) {
            peer.readHead();
            peer.write(response(413));
        };
        overBoth(refuses, [&](MockEndpoint&) { ASSERT_CONTAINS(_hook.deliver(body), "answered 413"); });

        const auto acceptsBeforeReading = [](Peer& peer) {
            peer.readHead();
            peer.write(response(202));
            peer.readBody();
        };
        overBoth(acceptsBeforeReading, [&](MockEndpoint& endpoint) {
            ASSERT_IS(_hook.deliver(body), "done");
            ASSERT_EVENTUALLY(endpoint.requests().size() == 1);
        });
    }

    void givesUpOnASlowEndpoint() {
        std::promise<void> release;
        const MockEndpoint silent([released = release.get_future().share()](Peer&) {
            released.wait_for(std::chrono::seconds(30));
        });
        const MockEndpoint endless([](Peer& peer) {
            for (peer.readRequest();;)
                peer.write("HTTP/1.1 102 Processing\r\n\r\n");
        });
        for (const auto port : {silent.port, endless.port}) {
            _hook.configure(urlOf(port) + xml::set("timeout", "50"));
            ASSERT_CONTAINS(_hook.deliver(), "no complete response within 50 ms");
        }
        _hook.configure(urlOf(silent.port) + xml::set("timeout", "50"));
        ASSERT_CONTAINS(_hook.deliver(patternedBytes(20'000'000)), "retry: ");
        _hook.configure(urlOf(silent.port, "https://127.0.0.1") + xml::set("connectTimeout", "50"));
        ASSERT_CONTAINS(_hook.deliver(), "unavailable: cannot reach");
        release.set_value();
    }

    void waitsForAnEndpointThatIsDown() {
        const auto port = freePort();
        _hook.configure(urlOf(port));
        ASSERT_IS(_hook.deliver(),
                  "unavailable: cannot reach 127.0.0.1:" + std::to_string(port) + ": Connection refused");
    }

    void sendsNoShortBodyAsAWholeOne() {
        const MockEndpoint endpoint(MockEndpoint::always(response(204)));
        _hook.configure(urlOf(endpoint.port));
        FullLetter letter(std::string(600'000, 'x'));
        ++letter.claimedSize;
        ASSERT_CONTAINS(_hook.deliver(letter), "the body ended before");
        ASSERT_IS(_hook.deliver(), "done");
        ASSERT_IS(endpoint.requests().size(), 1);
    }

    void verifiesTheCertificateAndItsName() {
        const std::string named = identityFor("DNS:localhost");
        const std::string other = identityFor("DNS:other.example");
        const auto outcome = [&](const std::string& identity, const std::string& host,
                                 const std::string& trusted) {
            const MockEndpoint endpoint(MockEndpoint::once(response(204)), identity);
            _hook.configure(urlOf(endpoint.port, "https://" + host) +
                            (trusted.empty() ? "" : xml::set("certificateAuthority", trusted)));
            std::string result = _hook.deliver();
            ASSERT_IS(endpoint.requests().size(), result == "done" ? 1 : 0);
            return result;
        };
        ASSERT_IS(outcome(named, "localhost", named), "done");
        ASSERT_CONTAINS(outcome(named, "localhost", ""), "unavailable: the certificate of localhost:");
        ASSERT_CONTAINS(outcome(named, "localhost", other), "is refused: self-signed certificate");
        ASSERT_CONTAINS(outcome(other, "localhost", other), "is refused: hostname mismatch");
        ASSERT_CONTAINS(outcome(named, "127.0.0.1", named), "is refused: IP address mismatch");
    }

    void refusesWrongSettingsWithoutShowingSecrets() {
        const std::string url = xml::set("url", "https://localhost/");
        const std::pair<std::string, std::string> table[] = {
            {"", "'url' is required"},
            {xml::set("url", "ftp://localhost/hush"), "http:// or https://"},
            {xml::set("url", "http:///hush"), "has no host"},
            {xml::set("url", "http://localhost:99999/hush"), "host or port is malformed"},
            {xml::set("url", "http://me:hush@localhost/"), "holds a user name"},
            {xml::set("url", "http://localhost/hush now"), "percent-encode"},
            {url + xml::set("timeout", "0"), "1 to 86400000"},
            {url + xml::set("certificateAuthority", "missing.pem"), "missing.pem"},
            {url + xml::set("certificateAuthority", "factory.xml"), "cannot load the certificate authority"},
            {xml::set("url", "http://localhost") + xml::set("certificateAuthority", "a"), "is not https"},
            {url + xml::call("addHeader", {"X-Key: hush", "a"}), "not a header name"},
            {url + xml::call("addHeader", {"X-Key", "hush&#10;B: c"}), "one line of ASCII"},
            {url + xml::call("addHeader", {"content-length", "1"}), "controls the header"},
            {url + xml::call("onStatus", {"404", "drop"}), "wanted done, retry, reject or unavailable"}};
        for (const auto& [settings, cause] : table) {
            const std::string error = _hook.errorFor(settings);
            ASSERT_CONTAINS(error, cause);
            CPPUNIT_ASSERT_MESSAGE(error, error.find("hush") == std::string::npos);
        }
    }

    void aWrongTokenHoldsTheQueueUntilAReload() {
        const MockEndpoint* self = nullptr;
        const MockEndpoint endpoint([&](Peer& peer) {
            peer.readRequest();
            const std::string token = self->requests().back().header("X-Token");
            peer.write(response(token == "right-token" ? 200 : 401, "you said " + token));
        });
        self = &endpoint;
        TestSite site;
        const auto useToken = [&](const std::string& token) {
            site.messageService = xml::consumerQueue(
                "Q", xml::object("waybill.Webhook",
                                 urlOf(endpoint.port) + xml::call("addHeader", {"X-Token", token})));
        };
        useToken("wrong-token");
        site.start();
        ASSERT_IS(site.request("POST", "/Q/order", patternedBytes(1'000'000)).status, 201);
        site.process().awaitOutput("answered 401");
        ASSERT_IS(site.depth("Q"), 1);

        useToken("right-token");
        ASSERT_IS(site.reload().exitCode, 0);
        ASSERT_EVENTUALLY(site.depth("Q") == 0);
        CPPUNIT_ASSERT(endpoint.requests().back().body == patternedBytes(1'000'000));
        ASSERT_IS(site.depth("DeadLetters"), 0);
        ASSERT_IS(occurrences(site.log(), "-token"), 0);
        ASSERT_IS(site.stop(), 0);
    }

    void postsToWaybillsOwnInterfaces() {
        TestSite hub("B");
        const std::string restPort = std::to_string(freePort());
        const std::string users =
            xml::call("addUser", {"ann", "sesame", "MQWebUser"}) + xml::call("grant", {"ann", "put", "Q"});
        hub.row = "AGMQ:Q|Echo, DELETE";
        hub.messageService = xml::consumerQueue("Echo", "waybill.Echo");
        hub.moreServices =
            xml::call("addService", {xml::object("AuthenticationService", users)}) +
            xml::call("addService",
                      {xml::object("MqRestService", xml::call("listen", {"127.0.0.1", restPort}))});
        hub.start();

        TestSite site;
        const auto hook = [&site](const std::string& queue, const std::string& target,
                                  const std::string& more = {}) {
            site.messageService += xml::consumerQueue(
                queue, xml::object("waybill.Webhook", xml::set("url", "http://127.0.0.1:" + target) + more));
        };
        const std::string agmq = std::to_string(hub.agmqPort);
        hook("Agmq", agmq + "/Q");
        hook("Own", agmq + "/Q/own?correlationId=mine&amp;property.size=9");
        hook("Ask", agmq + "/Echo?reply");
        hook("Rest", restPort + "/ibmmq/rest/v3/messaging/qmgr/B/queue/Q/message",
             xml::call("addHeader", {"Authorization", "Basic YW5uOnNlc2FtZQ=="}) +
                 xml::call("addHeader", {"ibm-mq-rest-csrf-token", "x"}));
        site.row = "AGMQ:Agmq|Own|Ask|Rest";
        site.start();

        const auto passedOn = [&](const std::string& queue) {
            site.request("POST",
                         '/' + queue +
                             "/a%2Fb+%25.csv?correlationId=c%26%2B+1&property.size=4&property.to=x%3Dy%26",
                         "body", {{"Content-Type", "text/csv"}});
            ASSERT_EVENTUALLY(site.depth(queue) == 0);
            ASSERT_IS(site.depth("DeadLetters"), 0);
            const HttpReply got = hub.request("GET", "/Q?first");
            const std::string path = got.header("Content-Location");
            hub.request("DELETE", path);
            std::string fields = path.substr(0, path.find('$')) + ' ' + got.body;
            for (const char* name :
                 {"Content-Type", "Waybill-Correlation-Id", "Waybill-Property-size", "Waybill-Property-to"})
                fields += ' ' + got.header(name);
            return fields;
        };
        for (const char* queue : {"Agmq", "Rest"})
            ASSERT_IS(passedOn(queue), "/Q/a%2Fb%2B%25.csv body text/csv c&+ 1 4 x=y&");
        ASSERT_IS(passedOn("Own"), "/Q/own body text/csv mine 9 x=y&");
        ASSERT_IS(site.request("POST", "/Ask/a?reply", "ping").body, "ping");

        ASSERT_IS(hub.request("POST", "/Q", "", {{"Waybill-Name", "a"}}).status, 400);
        for (const auto& wrong : HttpHeaders{{"Waybill-Dealy", "5"}, {"Waybill-Properties", "a=%"}})
            ASSERT_IS(hub.request("POST", "/Q", "", {{"Waybill-Attempt", "1"}, wrong}).status, 400);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(WebhookTest);

} // namespace waybill::test
