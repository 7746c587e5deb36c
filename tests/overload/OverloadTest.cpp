#include "services/auth/Base64.h"
#include "services/link/Carrier.h"
#include "services/net/ListenSocket.h"
#include "tests/overload/CappedSite.h"
#include "tests/system/Traffic.h"

#include <sys/socket.h>

#include <list>

namespace waybill::test {
namespace {

using Sockets = std::list<HttpClient>;

/// Sends what the socket takes at once, as the server may have stopped reading.
void offer(const HttpClient& client, std::string_view bytes) {
    send(client.descriptor(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

bool hasAnswer(const HttpClient& client) {
    char first = 0;
    return recv(client.descriptor(), &first, 1, MSG_DONTWAIT | MSG_PEEK) > 0;
}

std::string headOfAPut(std::size_t size) {
    return "POST /Q/a HTTP/1.1\r\nHost: localhost\r\nContent-Length: " + std::to_string(size) + "\r\n\r\n";
}

std::size_t descriptorsOf(const TestSite& site) {
    return filesIn("/proc/" + std::to_string(site.process().pid()) + "/fd");
}

HttpHeaders loginOf(const std::string& user) {
    return {{"Authorization", "Basic " + encodeBase64(user + ":password-of-" + user)},
            {"ibm-mq-rest-csrf-token", "x"},
            {"Content-Type", "application/json"}};
}

} // namespace

/// Clients that misbehave, against the real program.
class OverloadTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(OverloadTest);
    CPPUNIT_TEST(sendersThatStopHalfway);
    if (!isSanitized)
        CPPUNIT_TEST(aCrowdThatStopsHalfway);
    CPPUNIT_TEST(clientsThatNeverRead);
    CPPUNIT_TEST(subscriptionsThatNeverAcknowledge);
    CPPUNIT_TEST(moreConnectionsThanDescriptors);
#ifndef __SANITIZE_ADDRESS__ // UBSan needs a pipe to check the type of an object.
    CPPUNIT_TEST(moreUploadsThanDescriptors);
#endif
    CPPUNIT_TEST(aPeerThatTricklesLargeFrames);
    CPPUNIT_TEST(anObserverWhoGuessesSecrets);
    CPPUNIT_TEST_SUITE_END();

    void sendersThatStopHalfway() {
        CappedSite site;
        site.start();
        const std::size_t descriptors = descriptorsOf(site);
        const std::string piece(3 << 20, 'x');
        Sockets senders;
        for (int count = 0; count < 40; ++count) {
            senders.emplace_back(site.agmqPort).sendRaw("POST /Q/a HTTP/1.1\r\nHost: loc");
            senders.emplace_back(site.remotePort).sendRaw("POST /waybill/li");
            senders.emplace_back(site.stompPort).sendRaw("CONNECT\nlogin:" + piece.substr(0, 100'000));
            senders.emplace_back(site.agmqPort).sendRaw(headOfAPut(250'000) + piece.substr(0, 200'000));
            senders.emplace_back(site.agmqPort).sendRaw(headOfAPut(10 << 20) + piece);
            senders.emplace_back(site.stomp().socket).sendRaw("SEND\ndestination:/queue/Q\n\n" + piece);
        }
        site.assertServesOthers();
        // They have sent 250 MiB.
        site.assertPeakBelow(160);

        senders.clear();
        ASSERT_EVENTUALLY(descriptorsOf(site) <= descriptors + 2 && filesIn(site.data() / "incoming") == 0);
        ASSERT_IS(site.depth("Q"), 0);
    }

    void aCrowdThatStopsHalfway() {
        raiseDescriptorLimit();
        CappedSite site;
        site.start();
        const std::string piece(250'000, 'x');
        StompClient inHead = site.stomp();
        inHead.socket.sendRaw("SEND\nname:" + piece.substr(0, 100'000));
        StompClient inBody = site.stomp();
        inBody.socket.sendRaw("SEND\ndestination:/queue/Q\n\n" + piece);
        StompClient inTransaction = site.stomp();
        inTransaction.confirm("BEGIN", "transaction:t");
        inTransaction.send("/queue/Q", piece, "transaction:t");
        HttpClient uploader(site.agmqPort);
        uploader.sendRaw(headOfAPut(10 << 20) + piece);
        StompClient idle = site.stomp();

        Sockets crowd;
        for (int count = 0; count < 3500; ++count)
            crowd.emplace_back(site.agmqPort).sendRaw(headOfAPut(260'000) + piece);
        for (StompClient* client : {&inHead, &inBody, &inTransaction})
            ASSERT_CONTAINS(client->error(), "512 MiB of memory together");
        ASSERT_IS(uploader.receive().status, 503);
        site.assertServesOthers();
        idle.send("/queue/Q", piece);
        crowd.back().sendRaw(piece.substr(0, 10'000));
        ASSERT_IS(crowd.back().receive().status, 201);
        ASSERT_IS(site.depth("Q"), 2);
        // They have sent 830 MiB.
        site.assertPeakBelow(700);
    }

    void clientsThatNeverRead() {
        CappedSite site;
        site.start();
        const std::string small =
            site.request("POST", "/Q/small", std::string(250'000, 'x')).header("Location");
        const std::string large =
            site.request("POST", "/Q/large", std::string(32 << 20, 'x')).header("Location");
        std::string gets;
        for (int count = 0; count < 500; ++count)
            gets += "GET " + small + " HTTP/1.1\r\nHost: localhost\r\n\r\n";
        Sockets readers;
        for (int count = 0; count < 30; ++count) {
            offer(readers.emplace_back(site.agmqPort), gets);
            readers.emplace_back(site.agmqPort).send("GET", large);
            StompClient subscriber = site.stomp();
            subscriber.confirm("SUBSCRIBE", "id:s\ndestination:/topic/a");
            readers.push_back(std::move(subscriber.socket));
        }
        StompClient publisher = site.stomp();
        for (int count = 0; count < 100; ++count)
            publisher.send("/topic/a", std::string(20'000, 'x'));
        for (HttpClient& reader : readers)
            reader.receiveRaw(1);
        site.assertServesOthers();
        // They have asked for more than 4 GiB.
        site.assertPeakBelow(200);
        ASSERT_IS(site.depth("Q"), 2);
    }

    void subscriptionsThatNeverAcknowledge() {
        CappedSite site;
        site.messageService = xml::set("memoryLimit", "1 GiB");
        site.start();
        std::list<StompClient> stuck;
        for (int connection = 0; connection < 11; ++connection) {
            StompClient& client = stuck.emplace_back(site.stomp());
            for (int id = 0; id < 100; ++id)
                client.confirm("SUBSCRIBE", "destination:/topic/a\nack:client\nid:" + std::to_string(id));
        }
        site.stomp().send("/topic/a", std::string(256 << 10, 'x'), "persistent:false");
        ASSERT_EVENTUALLY(occurrences(site.manage("GET", "queues").body, "\"leased\":1") == 1024);
        site.assertServesOthers();
        site.assertPeakBelow(100);
    }

    void moreConnectionsThanDescriptors() {
        CappedSite site;
        site.wrapper.emplace_back("--nofile=128");
        site.start();
        StompClient early = site.stomp();
        Sockets crowd;
        HttpReply reply;
        while (reply.status != 503 && crowd.size() < 128)
            reply = crowd.emplace_back(site.agmqPort).request("GET", "/Q?first");
        ASSERT_CONTAINS(reply.body, "short of file descriptors");
        ASSERT_CONTAINS(StompClient(site.stompPort).error(), "short of file descriptors");
        for (int count = 0; count < 100; ++count)
            crowd.emplace_back(site.agmqPort);

        // The store, the operator and those who are connected still have theirs.
        early.send("/queue/Q", std::string(1 << 20, 'x'));
        ASSERT_IS(site.depth("Q"), 1);
        ASSERT_IS(site.reload().exitCode, 0);
        ASSERT_CONTAINS(site.log(), "raise the limit of open files");
        crowd.clear();
        ASSERT_EVENTUALLY(descriptorsOf(site) < 50);
        site.assertServesOthers();
    }

    void moreUploadsThanDescriptors() {
        CappedSite site;
        site.wrapper.emplace_back("--nofile=128");
        site.start();
        StompClient filler = site.stomp();
        for (int count = 0; count < 200; ++count)
            filler.send("/queue/Q", std::string(200'000, 'x'));
        site.stop();
        site.start();

        StompClient early = site.stomp();
        Sockets uploaders;
        while (descriptorsOf(site) < 90)
            uploaders.emplace_back(site.agmqPort).request("GET", "/R?first");
        for (HttpClient& uploader : uploaders)
            uploader.sendRaw(headOfAPut(10 << 20) + std::string(1'100'000, 'x'));
        // Which of them get the last descriptors is up to the workers.
        auto refused = uploaders.end();
        ASSERT_EVENTUALLY((refused = std::find_if(uploaders.begin(), uploaders.end(), hasAnswer)) !=
                          uploaders.end());
        ASSERT_CONTAINS(refused->receive().body, "short of file descriptors");

        early.send("/queue/R", std::string(200'000, 'x'));
        early.subscribe("/queue/Q", "client");
        for (int count = 0; count < 160; ++count)
            early.write("ACK", "id:" + early.receive()["ack"]);
        CPPUNIT_ASSERT_MESSAGE(site.log(), site.process().running());
    }

    void aPeerThatTricklesLargeFrames() {
        CappedSite site;
        const auto secretOf = [](const std::string& id) { return "a long secret of " + id; };
        for (const std::string id : {"slow", "quick"})
            site.messageService += xml::call(
                "addPeer", {xml::object("Peer", "<Arg>" + id + "</Arg>" + xml::set("secret", secretOf(id)) +
                                                    xml::call("allowPut", {"Q"}))});
        site.start();
        const auto headersOf = [&](const std::string& id) {
            return link::headersOf({.id = id, .secret = secretOf(id), .session = 1});
        };

        Sockets slow;
        for (int count = 0; count < 20; ++count) {
            HttpHeaders headers = headersOf("slow");
            headers.emplace_back("Content-Length",
                                 std::to_string(count % 2 == 0 ? link::maxFrameBytes : link::batchBytes));
            slow.emplace_back(site.remotePort).send("POST", link::httpPath, headers, "WBL");
        }
        site.assertServesOthers();

        const std::string body(link::batchBytes, 'x');
        link::Request batch{link::Request::Type::Batch, {"quick", 1}, "A", {"A"}};
        batch.lanes = {{"lane",
                        {{}, "Q"},
                        {},
                        {{.tag = {1, 1},
                          .envelope = {.origin = "quick"},
                          .size = body.size(),
                          .checksum = checksumOf(body),
                          .body = body}}}};
        const HttpReply reply = HttpClient(site.remotePort)
                                    .request("POST", link::httpPath, headersOf("quick"), link::encode(batch));
        ASSERT_IS(reply.status, 200);
        ASSERT_IS(site.depth("Q"), 1);
    }

    void anObserverWhoGuessesSecrets() {
        CappedSite site;
        const std::uint16_t adminPort = freePort();
        const std::uint16_t restPort = freePort();
        site.configure({}, xml::call("addUser", {"ann", "password-of-ann", "MQWebAdmin"}) +
                               xml::call("addUser", {"rob", "password-of-rob", "MQWebAdminRO"}));
        for (const auto& [service, port] :
             {std::pair{"AdminService", adminPort}, {"MqRestService", restPort}})
            site.moreServices +=
                xml::call("addService",
                          {xml::object(service, xml::call("listen", {"127.0.0.1", std::to_string(port)}))});
        site.start();

        const auto auditAfter = [&](const std::string& user, const std::string& guess) {
            const std::string command = "DELETE QLOCAL('" + guess + "')";
            HttpClient admin(adminPort);
            admin.request("POST", "/api/v1/queues/" + guess + "/purge", loginOf(user));
            admin.request("POST", "/api/v1/mqsc", loginOf(user), command);
            HttpClient(restPort).request("POST", "/ibmmq/rest/v2/admin/action/qmgr/A/mqsc", loginOf(user),
                                         R"({"type": "runCommand", "parameters": {"command": ")" + command +
                                             "\"}}");
            return admin.request("GET", "/api/v1/audit?limit=3", loginOf("rob")).body;
        };
        const std::size_t wrong = occurrences(auditAfter("rob", "password-of-eve"), "password-of-eve");
        CPPUNIT_ASSERT(wrong >= 3);
        ASSERT_IS(occurrences(auditAfter("rob", "password-of-ann"), "password-of-ann"), wrong);
        // What an administrator lets slip is still masked.
        const std::string slip = auditAfter("ann", "password-of-ann");
        ASSERT_IS(occurrences(slip, "password-of-ann"), 0);
        ASSERT_CONTAINS(slip, "***");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(OverloadTest);

} // namespace waybill::test
