#include "services/stomp/Session.h"

#include "services/net/Listener.h"
#include "tests/stomp/StompSite.h"
#include "tests/unit/queue/Rig.h"

namespace waybill::test {
namespace {

constexpr std::chrono::milliseconds shortTime{50};

/// A listener for two connections in this process. Nothing commits until the test lets the rig work.
struct HostedListener {
    explicit HostedListener(const stomp::limit::Timeouts& timeouts = {})
        : site{rig.engine(), users, workers, held, [] { return nullptr; }, timeouts} {
        const auto directory = std::make_shared<UserDirectory>();
        directory->addWithPassword({.name = "app", .grants = {Grant::parse("put,get", "*")}}, "secret");
        users.setUsers(directory);
        listener.start();
    }

    StompClient connect() const {
        StompClient client(port);
        ASSERT_IS(client.connect(appLogin).command, "CONNECTED");
        return client;
    }

    const std::uint16_t port = freePort();
    Rig rig;
    Authenticator users;
    WorkerPool workers{"body", 1};
    stomp::HeldMessages held;
    const stomp::Site site;
    EventLoop loop;
    Listener listener{
        ListenSocket::tcp("127.0.0.1", port), {&loop}, 2, [this](const Connection::Accepted& accepted) {
            return std::make_shared<stomp::Session>(accepted, site);
        }};
};

} // namespace

class SessionTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(SessionTest);
    CPPUNIT_TEST(aFullListenerSaysSoAndRecovers);
    CPPUNIT_TEST(silenceBeforeConnectOrWithinAFrameEndsASession);
    CPPUNIT_TEST(aClientThatTakesNoOutputIsCutAndLosesNothing);
    CPPUNIT_TEST(aClientThatAcknowledgesNothingIsEndedOnlyIfOthersNeedIt);
    CPPUNIT_TEST(aTopicSubscriberHearsThatItFellBehind);
    CPPUNIT_TEST(withoutASyncThereIsNoReceiptAndTheEndIsCut);
    CPPUNIT_TEST(theErrorComesThoughLaterFramesShareItsCommit);
    CPPUNIT_TEST(whatWentOutBehindARefusalDoesNotComeAgain);
    CPPUNIT_TEST_SUITE_END();

    void aFullListenerSaysSoAndRecovers() {
        HostedListener hosted;
        auto first = hosted.connect();
        const auto other = hosted.connect();
        ASSERT_CONTAINS(StompClient(hosted.port).error(), "takes no more");
        first.socket.close();
        ASSERT_EVENTUALLY(hosted.listener.connectionCount() == 1);
        hosted.connect();
    }

    void silenceBeforeConnectOrWithinAFrameEndsASession() {
        const HostedListener impatient({.connect = shortTime});
        ASSERT_IS(StompClient(impatient.port).error(), "no CONNECT frame came in time");

        const HostedListener hosted({.frameStall = shortTime});
        auto idle = hosted.connect();
        auto halfway = hosted.connect();
        halfway.socket.sendRaw("SEND\ndestination:/queue/Q\n\nhalf");
        ASSERT_IS(halfway.error(), "the rest of a frame did not come in time");
        idle.confirm("DISCONNECT", {});
    }

    void aClientThatTakesNoOutputIsCutAndLosesNothing() {
        HostedListener hosted({.outputStall = shortTime});
        hosted.rig.putMany(80, "m",
                           [](Put& put, std::size_t) { put.body = Body(std::string(250'000, 'x')); });
        auto client = hosted.connect();
        client.subscribe("/queue/Q", "client");
        ASSERT_EVENTUALLY(!hosted.rig.work() && hosted.listener.connectionCount() == 0);
        ASSERT_IS(hosted.rig.status().leased, 0);
        ASSERT_IS(hosted.rig.depth(), 80);
    }

    void aClientThatAcknowledgesNothingIsEndedOnlyIfOthersNeedIt() {
        HostedListener hosted({.hoarding = std::chrono::milliseconds(0)});
        hosted.rig.put("a");
        // Each heart-beat shows that the session has been reviewed.
        const auto beating = [&] {
            StompClient client(hosted.port);
            client.connect(std::string(appLogin) + "\nheart-beat:0,100");
            return client;
        };
        auto idle = beating();
        auto holder = beating();
        holder.subscribe("/queue/Q", "client");
        ASSERT_IS(holder.bodies(1), "a ");
        ASSERT_IS(holder.socket.receiveRaw(2), "\n\n");

        hosted.held.add(limits::leasedBytes);
        ASSERT_CONTAINS(holder.error(), "long left unacknowledged");
        hosted.held.remove(limits::leasedBytes);
        idle.subscribe("/queue/Q", "client");
        ASSERT_IS(idle.bodies(1), "a! ");
    }

    void aTopicSubscriberHearsThatItFellBehind() {
        HostedListener hosted;
        auto client = hosted.connect();
        const auto queue = [&] {
            return hosted.rig.engine().status("/subscriber/1").value_or(QueueStatus());
        };
        client.subscribe("/topic/a", "client", "prefetch-count:1");
        ASSERT_EVENTUALLY(queue().waitingReaders == 1);
        hosted.loop.call([&rig = hosted.rig] {
            rig.topology.memoryLimit = 100'000;
            rig.configure();
            for (int count = 0; count < 30; ++count) {
                rig.put({{}, {.kind = Kind::Asynchronous, .topic = "a"}, Body(std::string(1000, 'x'))});
                rig.advance(second);
            }
        });
        client.write("ACK", "id:" + client.receive()["ack"]);
        ASSERT_EVENTUALLY(!hosted.rig.work() && queue().usage.messages == 0);
        ASSERT_CONTAINS(client.error(), "fell too far behind");
    }

    void withoutASyncThereIsNoReceiptAndTheEndIsCut() {
        const HostedListener hosted({.end = shortTime});
        auto client = hosted.connect();
        client.write("SEND", "destination:/queue/Q\nreceipt:1");
        client.write("DISCONNECT", "receipt:2");
        ASSERT_IS(client.socket.receiveUntilClosed(), "");
    }

    void theErrorComesThoughLaterFramesShareItsCommit() {
        HostedListener hosted;
        hosted.rig.putMany(2, "m");
        auto client = hosted.connect();
        // Each message shows that the SEND before its subscription has been read.
        for (const char* id : {"a", "b"}) {
            client.write("SEND", "destination:/queue/None");
            client.write("SUBSCRIBE",
                         "destination:/queue/Q\nack:client\nprefetch-count:1\nid:" + std::string(id));
            ASSERT_IS(client.receive().command, "MESSAGE");
        }
        hosted.loop.call([&] { hosted.rig.work(); });
        ASSERT_CONTAINS(client.error(), "there is no such queue");
    }

    void whatWentOutBehindARefusalDoesNotComeAgain() {
        HostedListener hosted;
        hosted.rig.put("a");
        auto client = hosted.connect();
        client.write("SEND", "destination:/queue/None");
        client.subscribe("/queue/Q", "auto");
        ASSERT_IS(client.bodies(1), "a ");
        hosted.loop.call([&] { hosted.rig.work(); });
        ASSERT_CONTAINS(client.error(), "there is no such queue");
        ASSERT_IS(hosted.rig.depth(), 0);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(SessionTest);

} // namespace waybill::test
