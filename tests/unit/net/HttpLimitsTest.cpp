#include "tests/unit/net/TestServer.h"

#include <sys/socket.h>

namespace waybill::test {

namespace {

using namespace std::chrono_literals;

/// Sends the bytes over and over until the server takes no more, or has taken 256 MiB; says how much.
std::size_t flood(TestServer& server, const HttpClient& client, std::string_view bytes) {
    std::size_t total = 0;
    for (int refusals = 0; refusals < 3 && total < (256 << 20);) {
        const std::string_view rest = bytes.substr(total % bytes.size());
        const ssize_t count = send(client.descriptor(), rest.data(), rest.size(), MSG_DONTWAIT);
        refusals = count > 0 ? 0 : refusals + 1;
        if (count > 0)
            total += count;
        else
            server.settle();
    }
    return total;
}

} // namespace

class HttpLimitsTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(HttpLimitsTest);
    CPPUNIT_TEST(refusesALargeHead);
    CPPUNIT_TEST(refusesALargeBody);
    CPPUNIT_TEST(refusesSurplusConnections);
    CPPUNIT_TEST(boundsWhatIsInFlight);
    CPPUNIT_TEST(aClientThatNeverReadsCannotGrowMemory);
    CPPUNIT_TEST(theStillestClientsMakeRoom);
    CPPUNIT_TEST(timesOutAHeadThatTrickles);
    CPPUNIT_TEST(timesOutABodyThatStops);
    CPPUNIT_TEST(cutsAClientThatStopsReading);
    CPPUNIT_TEST(closesIdleConnectionsButNotWaitingOnes);
    CPPUNIT_TEST(waitingConnectionsCostLittleMemoryAndNoTime);
    CPPUNIT_TEST_SUITE_END();

    void refusesALargeHead() {
        TestServer server({.headBytes = 1000});
        HttpClient client = server.connect();
        const std::size_t room = 1000 - client.format("GET", "/", {{"A", ""}}).size();
        ASSERT_IS(client.request("GET", "/", {{"A", std::string(room, 'a')}}).status, 200);
        ASSERT_IS(client.request("GET", "/", {{"A", std::string(room + 1, 'a')}}).status, 431);
        ASSERT_IS(client.receiveUntilClosed(), "");
    }

    void refusesALargeBody() {
        const std::string largest(TestServer::maxBody, 'a');
        TestServer server;
        ASSERT_IS(server.connect().request("POST", "/", {}, largest).status, 200);
        ASSERT_IS(server.connect().request("POST", "/", {{"Content-Length", "100001"}}).status, 413);
        const std::string chunks = "186a0\r\n" + largest + "\r\n1\r\na\r\n0\r\n\r\n";
        ASSERT_IS(server.connect().request("POST", "/", {{"Transfer-Encoding", "chunked"}}, chunks).status,
                  413);
        ASSERT_IS(server.requests().size(), 1);
    }

    void refusesSurplusConnections() {
        TestServer server({.connections = 1});
        HttpClient first = server.connect();
        ASSERT_IS(server.connect().request("GET", "/").status, 503);
        ASSERT_IS(first.request("GET", "/").status, 200);
        first.close();
        ASSERT_EVENTUALLY(server.http().connectionCount() == 0);
        ASSERT_IS(server.connect().request("GET", "/").status, 200);
    }

    void boundsWhatIsInFlight() {
        for (const HttpLimits& limits :
             {HttpLimits{.pipelinedRequests = 3}, HttpLimits{.pipelinedBytes = 2500}}) {
            TestServer server(limits);
            HttpClient client = server.connect();
            for (int n = 0; n < 5; ++n)
                client.send("POST", "/hold", {}, std::string(1000, 'a'));
            server.held(2);
            server.settle();
            ASSERT_IS(server.requests().size(), 3);
            for (int n = 0; n < 5; ++n) {
                server.held(n).send(HttpResponse(200 + n));
                ASSERT_IS(client.receive().status, 200 + n);
            }
        }
    }

    void aClientThatNeverReadsCannotGrowMemory() {
        TestServer server({}, [](const HttpHead&) { return HttpResponse(200, std::string(10'000, 'r')); });
        HttpClient client = server.connect();
        const std::string request = client.format("GET", "/", {{"Padding", std::string(1000, 'p')}});
        const std::size_t before = allocatedBytes();
        const std::size_t sent = flood(server, client, request);
        CPPUNIT_ASSERT(allocatedBytes() < before + (4 << 20));
        CPPUNIT_ASSERT(cpuWhileIdle() < idleCpu);
        for (std::size_t n = 0; n < sent / request.size(); ++n)
            ASSERT_IS(client.receive().body.size(), 10'000);
    }

    void theStillestClientsMakeRoom() {
        const auto answer = [](HttpRequest& request, const Responder& responder) {
            responder.send(
                HttpResponse(200, std::string(request.head.method() == "GET" ? 32 << 20 : 1, 'x')));
        };
        TestServer server({.headTime = 10min}, [&](const HttpHead&) {
            return RequestPlan{.maxBody = 1 << 30, .gatherLimit = 1 << 30, .handle = answer};
        });
        const auto begin = [&](const std::string& bytes) {
            HttpClient client = server.connect();
            client.sendRaw(bytes);
            server.settle();
            return client;
        };
        const auto postOf = [](std::size_t size) {
            return "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: " + std::to_string(size) + "\r\n\r\n";
        };
        HttpClient small = begin(postOf(1000));
        HttpClient slow = begin(postOf(100'000));
        HttpClient inHead = begin("GET /" + std::string(20'000, 'a'));
        HttpClient deaf = begin("GET / HTTP/1.1\r\nHost: a\r\n\r\n");
        HttpClient inBody = begin(postOf(300 << 20));
        slow.sendRaw("x");
        server.settle();
        ASSERT_IS(server.http().connectionCount(), 5);

        const HttpClient last = begin(postOf(500 << 20));
        for (HttpClient* client : {&inHead, &inBody}) {
            const HttpReply reply = client->receive();
            ASSERT_IS(reply.status, 503);
            ASSERT_CONTAINS(reply.body, "512 MiB of memory together");
        }
        CPPUNIT_ASSERT(deaf.receiveUntilClosed().size() < (32 << 20));
        small.sendRaw(std::string(1000, 'x'));
        ASSERT_IS(small.receive().status, 200);
        slow.sendRaw(std::string(99'999, 'x'));
        ASSERT_IS(slow.receive().status, 200);
    }

    void timesOutAHeadThatTrickles() {
        TestServer server({.headTime = 50ms});
        HttpClient client = server.connect();
        client.sendRaw("GET /");
        char byte = 0;
        ASSERT_EVENTUALLY(
            (client.sendRaw("a"), recv(client.descriptor(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) == 1));
        ASSERT_IS(client.receive().status, 408);
        ASSERT_IS(server.connect().receiveUntilClosed(), "");
    }

    void timesOutABodyThatStops() {
        TestServer server({.stallTime = 50ms});
        HttpClient client = server.connect();
        ASSERT_IS(client.request("POST", "/", {{"Content-Length", "5"}}, "ab").status, 408);
        ASSERT_IS(client.receiveUntilClosed(), "");
        CPPUNIT_ASSERT(server.requests().empty());
    }

    void cutsAClientThatStopsReading() {
        std::atomic<bool> unwritten = false;
        TestServer server({.stallTime = 50ms});
        HttpClient client = server.connect();
        client.send("GET", "/hold");
        server.held(0).send(HttpResponse(200, std::string(32 << 20, 'a')),
                            [&](bool written) { unwritten = !written; });
        ASSERT_EVENTUALLY(unwritten && server.http().connectionCount() == 0);
    }

    void closesIdleConnectionsButNotWaitingOnes() {
        TestServer server({.stallTime = 30ms, .idleTime = 60ms, .lingerTime = 30ms});
        HttpClient waiting = server.connect();
        waiting.send("GET", "/hold");
        const Responder responder = server.held(0);
        HttpClient idle = server.connect();
        ASSERT_IS(idle.request("GET", "/").status, 200);
        ASSERT_IS(idle.receiveUntilClosed(), "");
        ASSERT_EVENTUALLY(server.http().connectionCount() == 1);
        responder.send(HttpResponse(202));
        ASSERT_IS(waiting.receive().status, 202);
    }

    void waitingConnectionsCostLittleMemoryAndNoTime() {
        // Both ends are in this process, and a listener leaves up to a quarter of the descriptors alone.
        const std::size_t count = std::min<std::size_t>(10'000, raiseDescriptorLimit() * 3 / 8 - 50);
        TestServer server;
        std::vector<HttpClient> clients;
        clients.reserve(count);
        const std::size_t before = allocatedBytes();
        while (clients.size() < count)
            clients.emplace_back(server.connect()).send("GET", "/hold");
        server.held(count - 1);
        server.settle();
        CPPUNIT_ASSERT_LESS(std::size_t{4096}, (allocatedBytes() - before) / count);
        CPPUNIT_ASSERT(cpuWhileIdle() < idleCpu);
        for (std::size_t n = 0; n < count; ++n)
            server.held(n).send(HttpResponse(204));
        for (HttpClient& client : clients)
            ASSERT_IS(client.receive().status, 204);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(HttpLimitsTest);

} // namespace waybill::test
