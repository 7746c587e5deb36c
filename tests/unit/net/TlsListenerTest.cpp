#include "services/net/HttpCaller.h"
#include "services/net/NetLog.h"
#include "services/net/WebPageGuard.h"
#include "tests/support/TestAuthority.h"
#include "tests/unit/net/TestServer.h"

#include <Poco/Logger.h>
#include <Poco/SimpleFileChannel.h>
#include <openssl/ssl.h>

#include <future>

namespace waybill::test {

namespace {

/// Offers its last session at each call.
class ReturningCaller {
public:
    explicit ReturningCaller(std::shared_ptr<const TlsContext> context) : _context(std::move(context)) {}

    /// `new` or `resumed`, and the body of the answer; or `refused`.
    std::string call(const TestServer& server) {
        const HttpClient socket = server.connect();
        const std::shared_ptr<SSL> tls(SSL_new(_context->native()), SSL_free);
        SSL_set_verify(tls.get(), SSL_VERIFY_NONE, nullptr);
        SSL_set_fd(tls.get(), socket.descriptor());
        SSL_set_session(tls.get(), _session.get());
        const std::string request = socket.format("GET", "/", {{"Connection", "close"}});
        std::string answer;
        if (SSL_connect(tls.get()) == 1 &&
            SSL_write(tls.get(), request.data(), static_cast<int>(request.size())) > 0)
            for (char byte = 0; SSL_read(tls.get(), &byte, 1) == 1;)
                answer += byte;
        if (answer.empty())
            return "refused";
        SSL_shutdown(tls.get());
        _session.reset(SSL_get1_session(tls.get()), SSL_SESSION_free);
        return (SSL_session_reused(tls.get()) ? "resumed " : "new ") + answer.substr(answer.rfind('\n') + 1);
    }

private:
    std::shared_ptr<const TlsContext> _context;
    std::shared_ptr<SSL_SESSION> _session;
};

} // namespace

class TlsListenerTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(TlsListenerTest);
    CPPUNIT_TEST(tellsTheHandlerWhoCalls);
    CPPUNIT_TEST(refusesCertificatesThatItDoesNotTrust);
    CPPUNIT_TEST(trustsAnOldAndANewAuthority);
    CPPUNIT_TEST(keepsToTheChosenVersions);
    CPPUNIT_TEST(choosesSettingsForEachConnection);
    CPPUNIT_TEST(carriesLargeBodiesBothWays);
    CPPUNIT_TEST(swapsCertificatesAndKeepsConnections);
    CPPUNIT_TEST(closesConnectionsThatItNoLongerTrusts);
    CPPUNIT_TEST(closesPlainConnectionsWhenTlsBegins);
    CPPUNIT_TEST(answersPlainHttp);
    CPPUNIT_TEST(limitsTheTimeOfAHandshake);
    CPPUNIT_TEST(servesOthersDuringAHandshake);
    CPPUNIT_TEST(resumesSessionsUntilItsSettingsChange);
    CPPUNIT_TEST(resumesNoSessionOfAnExpiredCertificate);
    CPPUNIT_TEST(limitsItsWarnings);
    CPPUNIT_TEST(keepsIdleConnectionsSmall);
    CPPUNIT_TEST(takesTheCertificatesNamesForItsOwn);
    CPPUNIT_TEST_SUITE_END();

public:
    void setUp() override {
        _scratch.emplace();
        _earlierChannel = Poco::Logger::get("net").getChannel();
        Poco::Logger::get("net").setChannel(new Poco::SimpleFileChannel(_scratch->path() / "log"));
        _authority.emplace();
        _own = _authority->local("server");
    }

    void tearDown() override {
        Poco::Logger::get("net").setChannel(_earlierChannel);
        _authority.reset();
        _scratch.reset();
    }

private:
    using Asked = ClientCertificates;
    using Context = std::shared_ptr<const TlsContext>;

    void tellsTheHandlerWhoCalls() {
        TestServer server({}, describeCaller);
        const auto shop = _authority->caller(_authority->local("shop", {"Shop.MQ@x.example", "b@x.example"}));
        ASSERT_IS(get(server, nullptr), "plain");
        server.useTls(_authority->listener(_own));
        ASSERT_IS(get(server, shop), "tls");
        server.useTls(_authority->listener(_own, Asked::Optional));
        ASSERT_IS(get(server, _authority->caller()), "tls");
        ASSERT_IS(get(server, shop), "tls shop 64 shop.mq@x.example b@x.example");
    }

    void refusesCertificatesThatItDoesNotTrust() {
        const auto revoked = _authority->local("thief");
        _authority->revoke("thief");
        const TestAuthority other;
        TestServer server;
        server.useTls(_authority->listener(_own, Asked::Required));
        const auto refusal = [&](const std::filesystem::path& certificate) {
            return errorOf([&] { get(server, _authority->caller(certificate)); });
        };
        ASSERT_CONTAINS(refusal({}), "requires a client certificate");
        ASSERT_CONTAINS(refusal(revoked), "refused our certificate as revoked");
        ASSERT_CONTAINS(refusal(_authority->expired("old")), "refused our certificate as expired");
        ASSERT_CONTAINS(refusal(other.local("stranger")), "does not know the authority");
        server.useTls(_authority->listener(_own, Asked::Optional));
        ASSERT_CONTAINS(refusal(revoked), "revoked");
        CPPUNIT_ASSERT(server.requests().empty());
        for (const auto* cause : {"presented no client certificate", "'thief' has been revoked",
                                  "'old' has expired", "'stranger' is from an unknown authority"})
            ASSERT_CONTAINS(log(), cause);
    }

    void trustsAnOldAndANewAuthority() {
        const TestAuthority old;
        const auto veteran = _authority->caller(old.local("veteran"));
        const auto recruit = _authority->caller(_authority->local("recruit"));
        std::filesystem::remove(old.revocationFile());
        TestServer server;
        const auto bundle = _scratch->write("both.pem", readFile(_authority->certificateFile()) +
                                                            readFile(old.certificateFile()));
        for (const auto& files :
             {std::vector{old.certificateFile(), _authority->certificateFile()}, std::vector{bundle}}) {
            server.useTls(listener({.authorities = files, .clientCertificates = Asked::Required}));
            ASSERT_IS(get(server, veteran), "GET / ");
            ASSERT_IS(get(server, recruit), "GET / ");
        }
    }

    void keepsToTheChosenVersions() {
        const auto upTo12 = std::make_shared<TlsContext>(
            TlsContext::Role::Caller,
            TlsSettings{.authorities = {_authority->certificateFile()}, .newest = TlsVersion::Tls12});
        TestServer server;
        server.useTls(listener({}));
        ASSERT_IS(get(server, upTo12), "GET / ");
        server.useTls(listener({.oldest = TlsVersion::Tls13}));
        ASSERT_CONTAINS(errorOf([&] { get(server, upTo12); }), "no TLS version in common");
        ASSERT_IS(get(server, _authority->caller()), "GET / ");
    }

    void choosesSettingsForEachConnection() {
        TestServer server({}, describeCaller);
        std::atomic<int> plainPort = -1;
        const auto tls = listener({});
        server.useTls([&](const ConnectionEnds& ends) {
            int unset = -1;
            plainPort.compare_exchange_strong(unset, ends.peer.port);
            return ends.peer.port == plainPort ? nullptr : tls;
        });
        auto first = server.connect();
        ASSERT_IS(first.request("GET", "/").body, "plain");
        ASSERT_IS(get(server, _authority->caller()), "tls");
        ASSERT_IS(first.request("GET", "/").body, "plain");
        server.http().stop();
    }

    void carriesLargeBodiesBothWays() {
        std::string body(9 << 20, '\0');
        for (std::size_t index = 0; index < body.size(); index += 251)
            body[index] = static_cast<char>(index);
        TestServer server({}, [&](const HttpHead& /*head*/) {
            return RequestPlan{.maxBody = body.size(), .handle = [](auto& request, const auto& responder) {
                                   responder.send(HttpResponse(200, std::move(request.body)));
                               }};
        });
        server.useTls(listener({}));
        HttpCaller caller({"localhost", server.port(), _authority->caller()});
        for (int round = 0; round < 2; ++round)
            CPPUNIT_ASSERT(
                caller.call({.method = "POST", .body = body, .maxAnswerBytes = body.size()}).body == body);
    }

    void swapsCertificatesAndKeepsConnections() {
        TestServer server;
        server.useTls(_authority->listener(_own, Asked::Required));
        const auto shop = _authority->caller(_authority->local("shop"));
        auto waiting = std::async([&] { return get(server, shop, "/hold"); });
        const Responder responder = server.held(0);

        server.useTls(_authority->listener(_authority->issue({"elsewhere"}), Asked::Required));
        responder.send(HttpResponse(200, "kept"));
        ASSERT_IS(waiting.get(), "kept");
        ASSERT_CONTAINS(errorOf([&] { get(server, shop); }), "'elsewhere' is not for the name");
    }

    void closesConnectionsThatItNoLongerTrusts() {
        const TestAuthority other;
        TestServer server;
        std::size_t held = 0;
        const auto expectClosed = [&](const std::filesystem::path& certificate, const auto& next,
                                      const char* cause) {
            server.useTls(_authority->listener(_own, Asked::Optional));
            auto waiting = std::async(
                [&] { return errorOf([&] { get(server, _authority->caller(certificate), "/hold"); }); });
            const Responder responder = server.held(held++);
            server.useTls(next());
            responder.send(HttpResponse(200, "secret"));
            ASSERT_CONTAINS(waiting.get(), "without an answer");
            ASSERT_CONTAINS(log(), cause);
        };
        const auto shop = _authority->local("shop");
        expectClosed(
            {}, [&] { return _authority->listener(_own, Asked::Required); }, "is now required");
        expectClosed(
            shop, [&] { return other.listener(_own, Asked::Required); }, "unknown authority");
        expectClosed(
            shop,
            [&] {
                _authority->revoke("shop");
                return _authority->listener(_own, Asked::Optional);
            },
            "'shop' has been revoked");
    }

    void closesPlainConnectionsWhenTlsBegins() {
        TestServer server;
        auto client = server.connect();
        ASSERT_IS(client.request("GET", "/").status, 200);
        server.useTls(listener({}));
        ASSERT_IS(client.receiveUntilClosed(), "");
    }

    void answersPlainHttp() {
        TestServer server;
        server.useTls(listener({}));
        for (const auto* method : {"POST", "DELETE"}) {
            const auto reply = server.connect().request(method, "/", {}, "body");
            ASSERT_IS(reply.status, 400);
            ASSERT_CONTAINS(reply.body, "https://");
        }
        CPPUNIT_ASSERT(server.requests().empty());
    }

    void limitsTheTimeOfAHandshake() {
        TestServer server({.handshakeTime = std::chrono::milliseconds(50)});
        server.useTls(listener({}));
        ASSERT_IS(server.connect().receiveUntilClosed(), "");
        ASSERT_IS(log(), "");
        auto slow = server.connect();
        slow.sendRaw("\x16\x03\x01");
        ASSERT_IS(slow.receiveUntilClosed(), "");
        ASSERT_CONTAINS(log(), "took too long");
    }

    void servesOthersDuringAHandshake() {
        struct Gate {
            std::atomic<int> arrivals = 0;
            std::atomic<bool> open = true;
        };
        // A worker may still be leaving it when the test ends.
        static Gate gate;
        const auto tls = listener({});
        SSL_CTX_set_client_hello_cb(
            tls->native(),
            [](SSL*, int*, void*) {
                ++gate.arrivals;
                eventually([] { return gate.open.load(); });
                return SSL_CLIENT_HELLO_SUCCESS;
            },
            nullptr);
        TestServer server;
        server.useTls(tls);
        std::array onEachLoop{server.connect(), server.connect()};
        for (HttpClient& client : onEachLoop)
            client.startTls();

        for (const bool stops : {false, true}) {
            gate.open = false;
            const int before = gate.arrivals;
            auto slow = std::async([&] { return errorOf([&] { get(server, _authority->caller()); }); });
            ASSERT_EVENTUALLY(gate.arrivals > before);
            for (HttpClient& client : onEachLoop)
                ASSERT_IS(client.request("GET", "/").status, 200);
            CPPUNIT_ASSERT(slow.wait_for(std::chrono::seconds(0)) == std::future_status::timeout);
            if (stops)
                server.http().stop();
            gate.open = true;
            ASSERT_IS(slow.get().empty(), !stops);
        }
    }

    void resumesSessionsUntilItsSettingsChange() {
        TestServer server({}, describeCaller);
        for (const TlsVersion version : {TlsVersion::Tls12, TlsVersion::Tls13}) {
            const std::string name = version == TlsVersion::Tls12 ? "old" : "shop";
            ReturningCaller shop(_authority->caller(_authority->local(name)));
            ReturningCaller anybody(_authority->caller());
            const auto reload = [&] {
                server.useTls(listener({.authorities = {_authority->certificateFile()},
                                        .newest = version,
                                        .clientCertificates = Asked::Optional}));
            };
            reload();
            for (const std::string how : {"new", "resumed", "resumed"}) {
                ASSERT_IS(shop.call(server), std::string(how).append(" tls ").append(name).append(" 64"));
                ASSERT_IS(anybody.call(server), how + " tls");
            }
            _authority->revoke(name);
            reload();
            ASSERT_IS(shop.call(server), "refused");
            ASSERT_IS(anybody.call(server), "new tls");
        }
    }

    void resumesNoSessionOfAnExpiredCertificate() {
        const auto tls = _authority->listener(_own, Asked::Required);
        TestServer server({}, describeCaller);
        server.useTls(tls);
        ReturningCaller shop(_authority->caller(_authority->local("shop")));
        ASSERT_IS(shop.call(server), "new tls shop 64");
        const auto later = std::chrono::system_clock::now() + 2 * SiteAuthority::siteLifetime;
        X509_VERIFY_PARAM_set_time(X509_STORE_get0_param(SSL_CTX_get_cert_store(tls->native())),
                                   std::chrono::system_clock::to_time_t(later));
        ASSERT_IS(shop.call(server), "refused");
        ASSERT_CONTAINS(log(), "'shop' has expired");
    }

    void limitsItsWarnings() {
        TestServer server;
        server.useTls(listener({}));
        for (std::size_t count = 0; count < 3 * WarningThrottle::perMinute; ++count)
            server.connect().request("GET", "/");
        const std::string lines = log();
        ASSERT_IS(std::count(lines.begin(), lines.end(), '\n'), WarningThrottle::perMinute);
        ASSERT_CONTAINS(lines, "left out");
    }

    void keepsIdleConnectionsSmall() {
        constexpr std::size_t count = 50;
        TestServer server;
        server.useTls(listener({}));
        const auto tls = _authority->caller();
        const std::string body(90'000, 'x');
        std::vector<std::unique_ptr<HttpCaller>> callers;
        for (std::size_t index = 0; index < count; ++index) {
            callers.push_back(std::make_unique<HttpCaller>(HttpDestination{"127.0.0.1", server.port(), tls}));
            callers.back()->call({.method = "POST", .body = body});
        }
        server.settle();
        const std::size_t open = allocatedBytes();
        server.http().stop();
        server.settle();
        const std::size_t each = (open - allocatedBytes()) / count;
        CPPUNIT_ASSERT_MESSAGE(std::to_string(each), each > 1000 && each < 24'000);
    }

    void takesTheCertificatesNamesForItsOwn() {
        TestServer server({}, [](const HttpHead& head) {
            refuseWebPages(head);
            return describeCaller(head);
        });
        server.useTls(_authority->listener(_authority->issue({"hub", {"hub.example"}})));
        const auto status = [&](const HttpHeaders& headers) {
            auto client = server.connect();
            client.startTls();
            return client.request("GET", "/", headers).status;
        };
        ASSERT_IS(status({{"Host", "HUB.example:1"}, {"Origin", "https://hub.example:1"}}), 200);
        ASSERT_IS(status({{"Host", "localhost"}}), 200);
        ASSERT_IS(status({{"Host", "other.example"}}), 403);
        ASSERT_IS(status({{"Host", ".example"}}), 403);
        ASSERT_IS(status({{"Host", "hub.example"}, {"Origin", "http://hub.example"}}), 403);
    }

    static Admission describeCaller(const HttpHead& head) {
        std::string text = head.tls() ? "tls" : "plain";
        if (const PeerCertificate* peer = head.peerCertificate()) {
            text += ' ' + peer->commonName + ' ' + std::to_string(peer->fingerprint.size());
            for (const auto& email : peer->emails)
                text += ' ' + email;
        }
        return HttpResponse(200, text);
    }

    static std::string get(const TestServer& server, const Context& tls, const std::string& target = "/") {
        return HttpCaller({"127.0.0.1", server.port(), tls}).call({.target = target}).body;
    }

    Context listener(TlsSettings settings) const {
        settings.certificate = _own;
        return std::make_shared<TlsContext>(TlsContext::Role::Listener, std::move(settings));
    }

    std::string log() const { return readFile(_scratch->path() / "log"); }

    std::optional<Scratch> _scratch;
    std::optional<TestAuthority> _authority;
    std::filesystem::path _own;
    Poco::Channel::Ptr _earlierChannel;
};

CPPUNIT_TEST_SUITE_REGISTRATION(TlsListenerTest);

} // namespace waybill::test
