#include "tests/support/Scratch.h"
#include "tests/unit/net/TestServer.h"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <set>

namespace waybill::test {

namespace {

namespace fs = std::filesystem;

std::shared_ptr<HttpHandler> answering(int status) {
    return handlerOf([status](const HttpHead&) { return HttpResponse(status); });
}

Admission describePeer(const HttpHead& head) {
    return HttpResponse(head.peerIsLoopback() ? 200 : 403,
                        head.viaUnixSocket() ? "unix" : head.peer().address.toString());
}

/// While it lives, the process can open no further descriptor.
class DescriptorFamine {
public:
    DescriptorFamine() {
        getrlimit(RLIMIT_NOFILE, &_original);
        const rlimit none{0, _original.rlim_max};
        setrlimit(RLIMIT_NOFILE, &none);
    }
    ~DescriptorFamine() { setrlimit(RLIMIT_NOFILE, &_original); }

private:
    rlimit _original{};
};

} // namespace

class ListenerTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(ListenerTest);
    CPPUNIT_TEST(namesTheAddressAndCauseWhenItCannotBind);
    CPPUNIT_TEST(bindsTheSamePortAgainAtOnce);
    CPPUNIT_TEST(acceptsOnlyOnceStartedAndSwapsHandlers);
    CPPUNIT_TEST(keepsEachConnectionOnOneOfItsLoops);
    CPPUNIT_TEST(listensOnIpv6WhereTheMachineHasIt);
    CPPUNIT_TEST(servesAnOwnerOnlyUnixSocketAtAnyDepth);
    CPPUNIT_TEST(replacesOnlyAnAbandonedSocket);
#ifndef __SANITIZE_ADDRESS__ // UBSan needs a pipe to check the type of an object.
    CPPUNIT_TEST(waitsOutALackOfDescriptors);
#endif
    CPPUNIT_TEST_SUITE_END();

    void namesTheAddressAndCauseWhenItCannotBind() {
        const ListenSocket first = ListenSocket::tcp("127.0.0.1", 0);
        ASSERT_IS(errorOf([&] { ListenSocket::tcp("127.0.0.1", first.endpoint().port); }),
                  "cannot listen on " + first.name() + ": Address already in use");
        ASSERT_CONTAINS(errorOf([] { ListenSocket::tcp("", 0); }), "the address is empty");
    }

    void bindsTheSamePortAgainAtOnce() {
        const std::uint16_t port = freePort();
        CPPUNIT_ASSERT(port != freePort());
        for (int run = 0; run < 2; ++run) {
            TestServer server({}, {}, ListenSocket::tcp("127.0.0.1", port));
            HttpClient client(port);
            ASSERT_IS(client.request("GET", "/", {{"Connection", "close"}}).status, 200);
            ASSERT_IS(client.receiveUntilClosed(), "");
        }
    }

    void acceptsOnlyOnceStartedAndSwapsHandlers() {
        EventLoop loop;
        HttpServer server(ListenSocket::tcp("127.0.0.1", 0), {&loop});
        HttpClient client(server.endpoint().port);
        client.send("GET", "/");
        loop.call([] {});
        ASSERT_IS(server.connectionCount(), 0);
        server.start(answering(201));
        ASSERT_IS(client.receive().status, 201);
        server.setHandler(answering(202));
        ASSERT_IS(client.request("GET", "/").status, 202);
    }

    void keepsEachConnectionOnOneOfItsLoops() {
        TestServer server({}, [](const HttpHead&) {
            return HttpResponse(200,
                                std::to_string(std::hash<std::thread::id>()(std::this_thread::get_id())));
        });
        std::set<std::string> threads;
        for (int n = 0; n < 4; ++n) {
            HttpClient client = server.connect();
            const std::string thread = client.request("GET", "/").body;
            ASSERT_IS(client.request("GET", "/").body, thread);
            threads.insert(thread);
        }
        ASSERT_IS(threads.size(), 2);
    }

    void listensOnIpv6WhereTheMachineHasIt() {
        if (readFile("/proc/net/if_inet6").find("00000000000000000000000000000001") == std::string::npos)
            return ASSERT_CONTAINS(errorOf([] { ListenSocket::tcp("::1", 0); }),
                                   "cannot listen on [::1]:0: ");
        TestServer server({}, describePeer, ListenSocket::tcp("::1", 0));
        ASSERT_IS(HttpClient(server.http().endpoint().port, "::1").request("GET", "/").body, "::1");
    }

    void servesAnOwnerOnlyUnixSocketAtAnyDepth() {
        const Scratch scratch;
        for (const fs::path& folder : {scratch.path(), scratch.path() / std::string(200, 'd')}) {
            fs::create_directories(folder);
            const fs::path path = folder / "control.sock";
            {
                TestServer server({}, describePeer, ListenSocket::unixSocket(path));
                CPPUNIT_ASSERT(fs::status(path).permissions() ==
                               (fs::perms::owner_read | fs::perms::owner_write));
                ASSERT_CONTAINS(errorOf([&] { ListenSocket::unixSocket(path); }), "already in use");
                const HttpReply reply = HttpClient(path).request("GET", "/");
                ASSERT_IS(reply.status, 200);
                ASSERT_IS(reply.body, "unix");
            }
            CPPUNIT_ASSERT(!fs::exists(path));
        }
    }

    void replacesOnlyAnAbandonedSocket() {
        const Scratch scratch;
        const fs::path file = scratch.write("file", "precious");
        ASSERT_CONTAINS(errorOf([&] { ListenSocket::unixSocket(file); }), "other than a socket");
        ASSERT_IS(readFile(file), "precious");

        const fs::path path = scratch.path() / "stale";
        sockaddr_un address{AF_UNIX};
        path.string().copy(address.sun_path, sizeof address.sun_path - 1);
        const int crashed = socket(AF_UNIX, SOCK_STREAM, 0);
        ASSERT_IS(bind(crashed, reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
        close(crashed);
        TestServer server({}, {}, ListenSocket::unixSocket(path));
        ASSERT_IS(HttpClient(path).request("GET", "/").status, 200);
    }

    void waitsOutALackOfDescriptors() {
        EventLoop loop;
        HttpServer server(ListenSocket::tcp("127.0.0.1", 0), {&loop});
        HttpClient client(server.endpoint().port);
        client.send("GET", "/");
        {
            const DescriptorFamine famine;
            server.start(answering(200));
            CPPUNIT_ASSERT(cpuWhileIdle() < idleCpu);
            ASSERT_IS(server.connectionCount(), 0);
        }
        ASSERT_IS(client.receive().status, 200);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(ListenerTest);

} // namespace waybill::test
