#include "services/net/HttpCaller.h"
#include "tests/support/TestAuthority.h"
#include "tests/unit/net/TestServer.h"

#include <Poco/Net/ServerSocket.h>
#include <Poco/Net/StreamSocket.h>

#include <array>
#include <future>

namespace waybill::test {

using namespace std::chrono_literals;

class HttpCallerTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(HttpCallerTest);
    CPPUNIT_TEST(keepsItsConnectionUntilEitherEndChanges);
    CPPUNIT_TEST(keepsATlsConnectionThatItMadeAhead);
    CPPUNIT_TEST(streamsABodyOfKnownLength);
    CPPUNIT_TEST(refusesTextThatWouldSplitTheRequest);
    CPPUNIT_TEST(readsEveryFraming);
    CPPUNIT_TEST(neverTakesACutAnswerForWhole);
    CPPUNIT_TEST(reportsAnEarlyRefusal);
    CPPUNIT_TEST(doesNotBelieveAnEarlySuccess);
    CPPUNIT_TEST(timesOutOnlyWithoutProgress);
    CPPUNIT_TEST(canBeCutWhileItConnectsShakesHandsOrWaits);
    CPPUNIT_TEST(verifiesTheServer);
    CPPUNIT_TEST(saysWhenThePortIsOfAnotherKind);
    CPPUNIT_TEST_SUITE_END();

    /// A port whose one connection the test serves by hand.
    struct RawServer {
        Poco::Net::ServerSocket socket{Poco::Net::SocketAddress("127.0.0.1", 0), 0};

        HttpDestination destination() const { return {"127.0.0.1", socket.address().port()}; }

        Poco::Net::StreamSocket acceptAndRead() {
            auto connection = socket.acceptConnection();
            std::array<char, 4096> start;
            connection.receiveBytes(start.data(), start.size());
            return connection;
        }
    };

    void keepsItsConnectionUntilEitherEndChanges() {
        TestServer server({}, [](const HttpHead& head) {
            return HttpResponse(200, std::to_string(head.peer().port))
                .header("Echo", head.header("x").value_or(""));
        });
        HttpCaller caller({"localhost", server.port()});
        const auto first = caller.call({.headers = {{"X", "y"}}});
        ASSERT_IS(first.header("echo").value(), "y");
        ASSERT_IS(caller.call({.method = "HEAD"}).body, "");
        ASSERT_IS(caller.call({}).body, first.body);
        caller.setDestination({"127.0.0.1", server.port()});
        CPPUNIT_ASSERT(caller.call({}).body != first.body);

        TestServer brief({.idleTime = 1ms, .lingerTime = 1ms});
        caller.setDestination({"127.0.0.1", brief.port()});
        caller.call({});
        ASSERT_EVENTUALLY(brief.http().connectionCount() == 0);
        ASSERT_IS(caller.call({}).status, 200);

        caller.setDestination({"127.0.0.1", server.port()});
        caller.call({});
        caller.cut();
        ASSERT_IS(errorOf([&] { caller.isConnected(); }), "");
        ASSERT_CONTAINS(errorOf([&] { caller.call({}); }), "cut off");
    }

    void keepsATlsConnectionThatItMadeAhead() {
        const TestAuthority authority;
        TestServer server;
        server.useTls(authority.listener(authority.local("server")));
        HttpCaller caller({"127.0.0.1", server.port(), authority.caller()});
        caller.connect();
        server.settle();
        CPPUNIT_ASSERT(caller.isConnected());
        ASSERT_IS(caller.call({}).status, 200);
    }

    void streamsABodyOfKnownLength() {
        TestServer server;
        HttpCaller caller({"127.0.0.1", server.port()});
        char next = 'a';
        const auto letters = [&](char* buffer, std::size_t /*size*/) {
            return (*buffer = next++) <= 'e' ? 1U : 0U;
        };
        ASSERT_IS(caller.call({.method = "PUT", .readBody = letters, .streamedSize = 3}).body, "PUT / abc");
        ASSERT_CONTAINS(
            errorOf([&] { caller.call({.method = "PUT", .readBody = letters, .streamedSize = 3}); }),
            "ended 1 bytes early");
        server.settle();
        ASSERT_IS(server.requests().size(), 1);
    }

    void refusesTextThatWouldSplitTheRequest() {
        const TestServer server;
        HttpCaller caller({"127.0.0.1", server.port()});
        for (const auto& call :
             {HttpCall{.target = "/a b"}, HttpCall{.method = ""}, HttpCall{.headers = {{"A", "b\r\nC: d"}}},
              HttpCall{.headers = {{"A:", "b"}}}})
            ASSERT_CONTAINS(errorOf([&] { caller.call(call); }), "cannot be sent");
    }

    void readsEveryFraming() {
        for (const auto* text :
             {"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello", "HTTP/1.0 200 OK\r\n\r\nhello",
              "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 \r\nTransfer-Encoding: chunked\r\n\r\n"
              "2;x\r\nhe\r\n3\r\nllo\r\n0\r\nLast: word\r\n\r\n"}) {
            const auto answer = answerTo({.maxAnswerBytes = 5}, text);
            CPPUNIT_ASSERT(answer.succeeded() && answer.bodyIsWhole);
            ASSERT_IS(answer.body, "hello");
            ASSERT_CONTAINS(errorOf([&] { answerTo({.maxAnswerBytes = 4}, text); }), "exceeds 4 bytes");
        }
        for (const auto& text :
             std::vector<std::string>{"SSH-2.0\r\n", "HTTP/1.1 200 OK\r\nContent-Length: -5\r\n\r\n",
                                      "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
                                      "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nx\r\n",
                                      "HTTP/1.1 200 OK\r\nA: " + std::string(70'000, 'a')})
            ASSERT_CONTAINS(errorOf([&] { answerTo({}, text); }), "not valid HTTP");
    }

    void neverTakesACutAnswerForWhole() {
        for (const std::string whole :
             {"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nab",
              "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\n\r\n"})
            for (std::size_t size = 0; size < whole.size(); ++size)
                ASSERT_CONTAINS(errorOf([&] { answerTo({}, whole.substr(0, size)); }),
                                "closed the connection");

        const auto refusal = answerTo({}, "HTTP/1.1 503 Busy\r\nContent-Length: 9\r\n\r\nlater");
        ASSERT_IS(refusal.summary(), "HTTP 503: later");
        CPPUNIT_ASSERT(!refusal.bodyIsWhole);
        const auto receipt =
            answerTo({.needsAnswerBody = false}, "HTTP/1.1 201 OK\r\nContent-Length: 9\r\n\r\n");
        CPPUNIT_ASSERT(receipt.succeeded() && !receipt.bodyIsWhole);
    }

    void reportsAnEarlyRefusal() {
        ASSERT_IS(answerTo(endlessPost(), "HTTP/1.1 401 No\r\nContent-Length: 0\r\n\r\n").status, 401);

        const TestAuthority authority;
        TestServer server;
        server.useTls(authority.listener(authority.local("server")));
        HttpCaller caller({"127.0.0.1", server.port(), authority.caller()});
        ASSERT_IS(caller.call(endlessPost()).summary(), "HTTP 403: no entry");
        ASSERT_IS(caller.call({}).status, 200);
    }

    void doesNotBelieveAnEarlySuccess() {
        ASSERT_CONTAINS(
            errorOf([&] { answerTo(endlessPost(), "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"); }),
            "before it had the whole request");
    }

    void timesOutOnlyWithoutProgress() {
        RawServer server;
        server.socket.setReceiveBufferSize(4096);
        auto destination = server.destination();
        destination.silenceTime = 400ms;
        HttpCaller caller(destination);
        auto outcome = std::async([&] { return errorOf([&] { caller.call(endlessPost()); }); });
        auto connection = server.acceptAndRead();
        std::array<char, 16 << 10> sip;
        for (int count = 0; count < 40; ++count) {
            CPPUNIT_ASSERT(outcome.wait_for(20ms) == std::future_status::timeout);
            connection.receiveBytes(sip.data(), sip.size());
        }
        ASSERT_CONTAINS(outcome.get(), "timed out");

        const TestAuthority authority;
        destination.tls = authority.caller();
        destination.connectTime = 50ms;
        ASSERT_CONTAINS(errorOf([&] { HttpCaller(destination).call({}); }),
                        "handshake did not finish within 50 ms");
    }

    void canBeCutWhileItConnectsShakesHandsOrWaits() {
        const TestAuthority authority;
        RawServer server;
        auto destination = server.destination();
        destination.connectTime = 1h;
        const auto expectCut = [&](const auto& reachStage) {
            HttpCaller caller(destination);
            auto outcome = std::async([&] { return errorOf([&] { caller.call({}); }); });
            [[maybe_unused]] const auto stage = reachStage(outcome);
            caller.cut();
            ASSERT_CONTAINS(outcome.get(), "cut off");
            ASSERT_CONTAINS(errorOf([&] { caller.call({}); }), "cut off");
        };
        expectCut([&](auto& /*outcome*/) { return server.acceptAndRead(); });
        destination.tls = authority.caller();
        expectCut([&](auto& /*outcome*/) { return server.acceptAndRead(); });
        const HttpClient fillsTheBacklog(destination.port);
        expectCut([](auto& outcome) { return outcome.wait_for(20ms); });
    }

    void verifiesTheServer() {
        const TestAuthority authority;
        TestServer server;
        const auto error = [&](const std::filesystem::path& certificate, const char* host,
                               const TlsSettings& settings) {
            server.useTls(authority.listener(certificate));
            const auto tls = std::make_shared<TlsContext>(TlsContext::Role::Caller, settings);
            return errorOf([&] { HttpCaller({host, server.port(), tls}).call({}); });
        };
        const TlsSettings trusting{.authorities = {authority.certificateFile()}};
        const auto byName = authority.issue({"name", {"localhost"}});
        const auto byAddress = authority.issue({"address", {"127.0.0.1"}});
        ASSERT_IS(error(byName, "localhost", trusting), "");
        ASSERT_IS(error(byAddress, "127.0.0.1", trusting), "");
        ASSERT_CONTAINS(error(byName, "127.0.0.1", trusting), "is not for the name '127.0.0.1'");
        ASSERT_CONTAINS(error(byAddress, "localhost", trusting), "is not for the name 'localhost'");
        ASSERT_CONTAINS(error(byName, "localhost", {}), "unknown authority");
        const auto expired = authority.expired("old");
        ASSERT_CONTAINS(error(expired, "localhost", trusting), "'old' has expired");
        ASSERT_IS(error(expired, "localhost", {.verifiesServer = false}), "");
        authority.revoke("name");
        ASSERT_CONTAINS(error(byName, "localhost", trusting), "'name' has been revoked");
    }

    void saysWhenThePortIsOfAnotherKind() {
        const TestAuthority authority;
        const TestServer plain;
        ASSERT_CONTAINS(errorOf([&] {
                            HttpCaller({"127.0.0.1", plain.port(), authority.caller()}).call({});
                        }),
                        "does not speak TLS");
        ASSERT_CONTAINS(errorOf([&] {
                            HttpCaller({"127.0.0.1", freePort()}).call({});
                        }),
                        "Connection refused");
    }

    static HttpCall endlessPost() {
        return {.method = "POST",
                .target = "/refuse",
                .readBody = [](char* /*buffer*/, std::size_t size) { return size; },
                .streamedSize = 1ULL << 50};
    }

    /// The server sends the text, whatever is asked, and closes.
    static HttpAnswer answerTo(const HttpCall& call, const std::string& text) {
        RawServer server;
        const auto serving = std::async([&] {
            auto connection = server.acceptAndRead();
            connection.setNoDelay(true);
            connection.sendBytes(text.data(), static_cast<int>(text.size()), MSG_NOSIGNAL);
        });
        return HttpCaller(server.destination()).call(call);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(HttpCallerTest);

} // namespace waybill::test
