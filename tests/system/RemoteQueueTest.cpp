#include "services/net/EventLoop.h"
#include "services/net/HttpServer.h"
#include "tests/support/Expect.h"
#include "tests/system/Traffic.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>

namespace waybill::test {
namespace {

/// An AGMQ server that is not Waybill, or a proxy in front of one that is.
class Neighbour : public HttpHandler {
public:
    static constexpr int noAnswer = 0;

    struct Post {
        std::string target;
        HttpReply content;
    };

    /// The answers to the next requests. After them it takes everything.
    void answerWith(std::deque<int> statuses) {
        const std::lock_guard lock(_mutex);
        _statuses = std::move(statuses);
    }

    void beforeAnswering(std::function<void()> action) {
        const std::lock_guard lock(_mutex);
        _beforeAnswering = std::move(action);
    }

    std::vector<Post> posts() const {
        const std::lock_guard lock(_mutex);
        return _posts;
    }

    std::string bodies() const {
        std::string all;
        for (const auto& post : posts())
            all += post.content.body + ' ';
        return all;
    }

    Admission admit(const HttpHead& /*head*/) override {
        return RequestPlan{
            .maxBody = 10'000'000,
            .handle = [this](HttpRequest& request, const Responder& responder) { take(request, responder); }};
    }

    std::atomic<const TestSite*> behind = nullptr;

private:
    void take(HttpRequest& request, const Responder& responder) {
        Post post{std::string(request.head.target()), {0, {}, request.body}};
        for (const auto& header : request.head.headers())
            post.content.headers.emplace_back(header.name, header.value);
        const TestSite* site = behind;
        const HttpReply reply =
            site ? site->request("POST", post.target, request.body, post.content.headers) : HttpReply{201};

        const std::lock_guard lock(_mutex);
        _beforeAnswering();
        _posts.push_back(post);
        const int status = _statuses.empty() ? reply.status : _statuses.front();
        if (!_statuses.empty())
            _statuses.pop_front();
        if (status == noAnswer)
            responder.abort();
        else
            responder.send(HttpResponse(status, reply.body));
    }

    mutable std::mutex _mutex;
    std::deque<int> _statuses;
    std::vector<Post> _posts;
    std::function<void()> _beforeAnswering = [] {};
};

void sendTo(TestSite& site, std::uint16_t port, const std::string& password = {}) {
    site.row = "AGMQ:DeadLetters~Q, DELETE";
    site.folder.write("AGMQdest.csv", "Queue;Address;Retry;Password\nQ;http://127.0.0.1:" +
                                          std::to_string(port) + ";1;" + password + '\n');
}

/// A site whose remote queue Q goes to a Neighbour.
struct Branch {
    Branch() {
        server.start(neighbour);
        sendTo(site, server.endpoint().port, "word");
        site.start();
    }

    const std::shared_ptr<Neighbour> neighbour = std::make_shared<Neighbour>();
    EventLoop loop;
    HttpServer server{ListenSocket::tcp("127.0.0.1", 0), {&loop}};
    TestSite site;
};

} // namespace

class RemoteQueueTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(RemoteQueueTest);
    CPPUNIT_TEST(anyAgmqServerGetsPlainPostsInOrder);
    CPPUNIT_TEST(onlySuccessCompletesAMessageAndTheSenderResumesAfterRetry);
    CPPUNIT_TEST(aPausedSenderStaysPausedAndAcceptanceIsPausedApart);
    CPPUNIT_TEST(aMessageThatIsNeverTakenCanBeRemovedOrExpire);
    CPPUNIT_TEST(aResumeOrAReloadEndsTheWaitAfterAnError);
    CPPUNIT_TEST(aPauseDoesNotWaitForASlowServerToTakeAWholeBatch);
    CPPUNIT_TEST(aReplyAddressThatTheRowDoesNotGiveEndsAsADeadLetter);
    CPPUNIT_TEST(aUsersRightsCoverAForwardedReplyAddress);
    CPPUNIT_TEST(aDelayedMessageWaitsHere);
    CPPUNIT_TEST(waybillDropsAPostThatIsRepeated);
    CPPUNIT_TEST(waybillGetsTheWholeMessageByPostAndByBatch);
    CPPUNIT_TEST(eachAcknowledgedMessageCrossesTwoHopsOnceThroughKills);
    CPPUNIT_TEST(aReplyComesBack);
    CPPUNIT_TEST(aLoopEndsInTheDeadLetterQueue);
    CPPUNIT_TEST(checkWarnsOfAQueueOrDestinationWithoutItsOtherHalf);
    CPPUNIT_TEST_SUITE_END();

    void anyAgmqServerGetsPlainPostsInOrder() {
        Branch branch;
        const auto large = patternedBytes(5'000'000);
        const HttpReply first = branch.site.request("POST", "/Q/a%20b.txt?priority=7&lifetime=600", "first",
                                                    {{"Content-Type", "text/csv"}});
        branch.site.request("POST", "/Q/large", large);
        Poster(branch.site, "Q", 200, Poster::Unanswered::Skip, 200).finish();
        ASSERT_EVENTUALLY(branch.site.depth("Q") == 0);

        const auto posts = branch.neighbour->posts();
        ASSERT_IS(posts.size(), 202);
        const HttpReply& got = posts[0].content;
        ASSERT_IS(posts[0].target, first.header("Location"));
        ASSERT_IS(got.body + ' ' + got.header("Content-Type") + ' ' + got.header("Password") + ' ' +
                      got.header("Waybill-Priority"),
                  "first text/csv word 7");
        ASSERT_IS(got.header("Waybill-Id"), first.header("Waybill-Id"));
        CPPUNIT_ASSERT_DOUBLES_EQUAL(550, std::stod(got.header("Waybill-Lifetime")), 50);
        CPPUNIT_ASSERT(posts[1].content.body == large);
        for (std::size_t number = 0; number < 200; ++number)
            ASSERT_IS(posts[2 + number].content.body, std::to_string(number));
    }

    void onlySuccessCompletesAMessageAndTheSenderResumesAfterRetry() {
        Branch branch;
        branch.site.command("pause", {"Q", "--delivery"});
        for (const char* body : {"1", "2", "3"})
            branch.site.request("POST", "/Q/a", body);
        branch.neighbour->answerWith({200, Neighbour::noAnswer, 302, 204});
        branch.site.command("resume", {"Q"});
        ASSERT_EVENTUALLY(branch.site.depth("Q") == 0);
        ASSERT_IS(branch.neighbour->bodies(), "1 2 2 2 3 ");
        ASSERT_CONTAINS(branch.site.log(), "link AGMQ:Q: Q must wait: HTTP 302");
    }

    void aPausedSenderStaysPausedAndAcceptanceIsPausedApart() {
        Branch branch;
        branch.site.command("pause", {"Q", "--delivery"});
        branch.site.request("POST", "/Q/a", "waits");
        branch.site.kill();
        branch.site.start();
        branch.site.command("pause", {"Q", "--puts"});
        const HttpReply refused = branch.site.request("POST", "/Q/a");
        ASSERT_IS(std::to_string(refused.status) + ' ' + refused.header("Retry-After"), "503 5");
        ASSERT_IS(branch.neighbour->bodies(), "");
        branch.site.command("resume", {"Q", "--delivery"});
        ASSERT_EVENTUALLY(branch.neighbour->bodies() == "waits ");
    }

    void aMessageThatIsNeverTakenCanBeRemovedOrExpire() {
        Branch branch;
        branch.neighbour->answerWith(std::deque(1000, 400));
        const auto path = branch.site.request("POST", "/Q/a", "refused").header("Location");
        branch.site.process().awaitOutput("HTTP 400");
        ASSERT_IS(branch.site.request("DELETE", path).header("Waybill-Error"), "in-transit");
        ASSERT_EVENTUALLY(branch.site.request("DELETE", path + "?force").status == 204);

        branch.site.request("POST", "/Q/brief?lifetime=1.5");
        branch.site.process().awaitOutput("discarded");
        ASSERT_EVENTUALLY(branch.site.depth("Q") == 0);
    }

    void aResumeOrAReloadEndsTheWaitAfterAnError() {
        Branch branch;
        const auto sendSlowlyTo = [&](std::uint16_t port) {
            branch.site.folder.write("AGMQdest.csv", "Queue;Address;Retry\nQ;http://127.0.0.1:" +
                                                         std::to_string(port) + ";3600\n");
            branch.site.reload();
        };
        sendSlowlyTo(freePort());
        branch.site.request("POST", "/Q/a", "1");
        branch.site.process().awaitOutput("is down");
        branch.neighbour->answerWith({503});
        sendSlowlyTo(branch.server.endpoint().port);
        branch.site.process().awaitOutput("HTTP 503");
        ASSERT_CONTAINS(branch.site.command("status").output, "for 'a' (");
        branch.site.command("resume", {"Q"});
        ASSERT_EVENTUALLY(branch.neighbour->bodies() == "1 1 ");
    }

    void aPauseDoesNotWaitForASlowServerToTakeAWholeBatch() {
        Branch branch;
        branch.site.command("pause", {"Q", "--delivery"});
        Poster(branch.site, "Q", 40, Poster::Unanswered::Skip, 40).finish();
        branch.neighbour->beforeAnswering([&] {
            const auto start = std::chrono::steady_clock::now();
            branch.site.manage("POST", "queues/Q/pause?what=delivery");
            eventually(
                [&] { return std::chrono::steady_clock::now() - start > std::chrono::milliseconds(60); });
        });
        branch.site.command("resume", {"Q"});
        ASSERT_EVENTUALLY(branch.site.depth("Q") < 40 && branch.site.count("Q", "leased") == 0);
        ASSERT_IS(branch.neighbour->bodies(), "0 ");
    }

    void aReplyAddressThatTheRowDoesNotGiveEndsAsADeadLetter() {
        TestSite branch("A");
        TestSite hub("B");
        sendTo(branch, hub.agmqPort);
        branch.row = "AGMQ:R~Q";
        hub.messageService = xml::queue("R");
        hub.start();
        branch.start();
        for (const char* query : {"?replyTo=R@B", "?replyTo=R", "?replyTo=R@B", ""})
            ASSERT_IS(branch.request("POST", std::string("/Q/a") + query).status, 201);
        ASSERT_EVENTUALLY(branch.depth("Q") == 0);
        ASSERT_IS(hub.depth("Q"), 2);
        ASSERT_IS(hub.depth("DeadLetters"), 2);
        ASSERT_CONTAINS(hub.request("GET", "/DeadLetters?first").header("Waybill-Dead-Reason"),
                        "reply address, R@B");
    }

    void aUsersRightsCoverAForwardedReplyAddress() {
        Branch branch;
        branch.site.request("POST", "/Q/a?replyTo=Q");
        ASSERT_EVENTUALLY(branch.neighbour->posts().size() == 1);
        auto post = branch.neighbour->posts().front();
        post.content.headers.emplace_back("Authorization", "Basic YW5uOnNlc2FtZQ==");

        TestSite hub("B");
        hub.moreServices =
            xml::call("addService",
                      {xml::object("AuthenticationService", xml::call("addUser", {"ann", "sesame", "clerk"}) +
                                                                xml::call("grant", {"ann", "put", "Q"}))});
        hub.start();
        ASSERT_IS(hub.request("POST", post.target, "", post.content.headers).status, 201);
        ASSERT_IS(hub.depth("DeadLetters"), 1);
    }

    void aDelayedMessageWaitsHere() {
        Branch branch;
        branch.site.request("POST", "/Q/a?delay=600", "later");
        branch.site.request("POST", "/Q/a", "now");
        ASSERT_EVENTUALLY(branch.site.depth("Q") == 1);
        ASSERT_IS(branch.neighbour->bodies(), "now ");
    }

    void waybillDropsAPostThatIsRepeated() {
        TestSite hub("B");
        hub.start();
        Branch branch;
        branch.neighbour->behind = &hub;
        branch.neighbour->answerWith({201, Neighbour::noAnswer});
        for (const char* body : {"1", "2", "3"})
            branch.site.request("POST", "/Q/same.txt", body);
        ASSERT_EVENTUALLY(branch.site.depth("Q") == 0);
        ASSERT_IS(branch.neighbour->bodies(), "1 2 2 3 ");
        CPPUNIT_ASSERT((drainNumbers(hub, "Q") == std::vector<std::size_t>{1, 2, 3}));
        ASSERT_IS(occurrences(hub.log(), "gap"), 0);

        // Each header in turn is garbled, and then left out.
        const auto post = branch.neighbour->posts().front();
        for (const std::string name :
             {"Tag", "Id", "Sender", "Acknowledged", "Priority", "Kind", "Origin", "Checksum"}) {
            for (const char* value : {"%zz", "1,2,3", ""}) {
                auto headers = post.content.headers;
                std::find_if(headers.begin(), headers.end(), [&](const auto& header) {
                    return header.first == "Waybill-" + name;
                })->second = value;
                ASSERT_CONTAINS(hub.request("POST", post.target, post.content.body, headers).body,
                                "Waybill-" + name + " is missing");
            }
        }
    }

    void waybillGetsTheWholeMessageByPostAndByBatch() {
        TestSite branch("A");
        TestSite hub("B");
        hub.row = "AGMQ:Q, DELETE, DIR:hub";
        sendTo(branch, hub.agmqPort);
        hub.start();
        branch.start();
        const auto large = patternedBytes(5'000'000);
        const std::string manyBytes(14'000, ',');
        for (const auto& [body, property] : {std::pair{large, std::string("a,b %")},
                                             {"small", "\xC3\xA9"},
                                             {large, ""},
                                             {"after a new connection", manyBytes}}) {
            if (property == manyBytes) {
                hub.stop();
                hub.start();
            }
            const auto id =
                branch
                    .request("POST", "/Q/n$1.txt?priority=2&correlationId=c%2C1&orderingKey=k&replyTo=Q",
                             body, {{"Content-Type", "a/b; c=d"}, {"Waybill-Property-P", property}})
                    .header("Waybill-Id");
            const HttpReply got = hub.request("GET", "/Q?first&wait");
            std::string fields;
            for (const std::string name :
                 {"Id", "Origin", "Priority", "Correlation-Id", "Ordering-Key", "Reply-To"})
                fields += got.header("Waybill-" + name) + ' ';
            ASSERT_IS(fields + got.header("Content-Type"), id + " A 2 c,1 k Q@A a/b; c=d");
            CPPUNIT_ASSERT(got.body == body &&
                           got.header("Waybill-Property-P").starts_with(property.substr(0, 3)));
            ASSERT_IS(occurrences(got.header("ContentLocation"), "$"), 2);
            hub.request("DELETE", got.header("ContentLocation"));
        }
    }

    void eachAcknowledgedMessageCrossesTwoHopsOnceThroughKills() {
        constexpr std::size_t count = 3000;
        TestSite branch("A");
        TestSite relay("B");
        TestSite hub("C");
        sendTo(branch, relay.agmqPort);
        sendTo(relay, hub.agmqPort);
        for (TestSite* site : {&hub, &relay, &branch})
            site->start();
        Poster poster(branch, "Q", count, Poster::Unanswered::Skip, 0);
        std::size_t allowed = 0;
        for (TestSite* victim : {&relay, &branch, &hub}) {
            poster.allow(allowed += 900);
            ASSERT_EVENTUALLY(poster.progress() > allowed - 500);
            victim->kill();
            victim->start();
        }
        const auto acknowledged = poster.finish();
        ASSERT_EVENTUALLY(branch.depth("Q") == 0 && relay.depth("Q") == 0);

        const auto arrived = drainNumbers(hub, "Q");
        CPPUNIT_ASSERT(std::adjacent_find(arrived.begin(), arrived.end(), std::greater_equal<>()) ==
                       arrived.end());
        CPPUNIT_ASSERT(
            std::includes(arrived.begin(), arrived.end(), acknowledged.begin(), acknowledged.end()));
        CPPUNIT_ASSERT_GREATER(count - 20, acknowledged.size());
    }

    void aReplyComesBack() {
        TestSite branch("A");
        TestSite hub("B");
        hub.messageService = xml::consumerQueue("Q", "waybill.Echo");
        sendTo(branch, hub.agmqPort);
        hub.start();
        branch.start();
        for (const char* body : {"by POST", "by batch"})
            ASSERT_IS(branch.request("POST", "/Q/a?reply", body).body, body);
    }

    void aLoopEndsInTheDeadLetterQueue() {
        TestSite one("A");
        TestSite other("B");
        sendTo(one, other.agmqPort);
        sendTo(other, one.agmqPort);
        one.start();
        other.start();
        one.request("POST", "/Q/a", "round");
        ASSERT_CONTAINS(one.request("GET", "/DeadLetters?first&wait").header("Waybill-Dead-Reason"),
                        "hop limit");
    }

    void checkWarnsOfAQueueOrDestinationWithoutItsOtherHalf() {
        TestSite site;
        sendTo(site, 1);
        site.row = "AGMQ:~R";
        site.write();
        const auto output = site.command("check").output;
        ASSERT_CONTAINS(output, "the remote queue 'R' has no row in AGMQdest.csv");
        ASSERT_CONTAINS(output, "AGMQdest.csv:2:1: warning: no row of the routing table lists 'Q'");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(RemoteQueueTest);

} // namespace waybill::test
