#include "tests/rest/RestSite.h"

#include "services/mqrest/DigestLog.h"
#include "services/mqrest/Ids.h"
#include "tests/support/Sanitizers.h"

#include <csignal>

namespace waybill::test {
namespace {

const std::string message = RestSite::target("queue/Q/message");
/// More than the sockets hold between them.
constexpr std::size_t large = 48 << 20;

/// Of three-byte characters, so that some lie across the pieces in which it is read.
std::string euros(std::size_t count) {
    std::string text;
    for (; count > 0; --count)
        text += "\xE2\x82\xAC";
    return text;
}

bool isStopped(const Process& process) {
    const std::filesystem::directory_iterator threads("/proc/" + std::to_string(process.pid()) + "/task");
    return std::all_of(begin(threads), end(threads), [](const auto& thread) {
        return readFile(thread.path() / "status").find("(stopped)") != std::string::npos;
    });
}

} // namespace

class RestSafetyTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(RestSafetyTest);
    CPPUNIT_TEST(whatIsPostedAsTextComesBackWhole);
    CPPUNIT_TEST(otherMessagesMustBeText);
    CPPUNIT_TEST(aClientThatHasGoneTakesNothing);
    CPPUNIT_TEST(anUnwrittenReplyLeavesTheMessage);
    CPPUNIT_TEST(manyReadersGetEachMessageOnce);
    CPPUNIT_TEST(aLeaseIsAcknowledgedRenewedOrReleased);
    CPPUNIT_TEST(aRepeatedKeyStoresNothing);
    CPPUNIT_TEST(aDigestOutlastsACrash);
    CPPUNIT_TEST(theLogOfDigestsIsBoundedAndSurvivesDamage);
    CPPUNIT_TEST(aStopEndsWaitingGets);
    CPPUNIT_TEST_SUITE_END();

    void whatIsPostedAsTextComesBackWhole() {
        RestSite site;
        site.start();
        const std::vector<std::string> bodies{"", "\xEF\xBB\xBFx\r\ny\n\n", std::string("a\0b", 3), "caf\xE9",
                                              patternedBytes(large)};
        for (const auto& body : bodies)
            ASSERT_IS(site.put(body, {{"Content-Type", "application/xml; charset=\"UTF-8\""}}).status, 201);
        ASSERT_COST_BELOW(site.process().peakResidentBytes(), large);
        ASSERT_IS(site.put("lost", {{"ibm-mq-md-persistence", "nonPersistent"}}).status, 201);
        site.kill();
        site.start();
        for (const auto& body : bodies) {
            const auto reply = site.take();
            ASSERT_IS(reply.status, 200);
            ASSERT_IS(reply.header("ibm-mq-usr"), "");
            CPPUNIT_ASSERT(reply.body == body);
        }
        ASSERT_IS(site.take().status, 204);
        ASSERT_COST_BELOW(site.process().peakResidentBytes(), large);
    }

    void otherMessagesMustBeText() {
        RestSite site;
        site.start();
        const std::string text = euros(1 << 20);
        const HttpHeaders binary{{"text/plain; charset=utf-8", "caf\xE9"},
                                 {"application/octet-stream", "plain"},
                                 {"image/png", text},
                                 {"text/plain", text + "\xE2\x82"},
                                 {"text/plain", text + '\xFF' + text}};
        for (const auto& [type, body] : binary) {
            const auto path = site.request("POST", "/Q/a", body, {{"Content-Type", type}}).header("Location");
            for (const auto& reply : {site.look(), site.take(), site.look("?lease")})
                ASSERT_IS(faultOf(reply), "501 MQWB0309E 0");
            ASSERT_IS(site.request("DELETE", path).status, 204);
        }
        for (const auto& body : {euros(3), text}) {
            site.request("POST", "/Q/a", body);
            CPPUNIT_ASSERT(site.take().body == body);
        }
    }

    void aClientThatHasGoneTakesNothing() {
        RestSite site;
        site.start();
        HttpClient waiting(site.restPort);
        waiting.send("DELETE", message + "?wait=600000", RestSite::as("app"));
        ASSERT_EVENTUALLY(site.count("Q", "waitingReaders") == 1);
        waiting.close();
        ASSERT_EVENTUALLY(site.count("Q", "waitingReaders") == 0);
        site.put("kept");

        // This one gives up before the server has got to its request.
        HttpClient impatient(site.restPort);
        ASSERT_IS(impatient.request("GET", message, RestSite::as("app")).body, "kept");
        site.process().signal(SIGSTOP);
        ASSERT_EVENTUALLY(isStopped(site.process()));
        impatient.send("DELETE", message, RestSite::as("app"));
        impatient.finishSending();
        site.process().signal(SIGCONT);
        ASSERT_IS(impatient.receiveUntilClosed(), "");
        ASSERT_IS(site.take("?wait=60000").body, "kept");
    }

    void anUnwrittenReplyLeavesTheMessage() {
        RestSite site;
        site.start();
        const std::string body(large, 'x');
        site.put(body);
        const auto beginTaking = [&site] {
            HttpClient client(site.restPort);
            client.send("DELETE", message + "?wait=60000", RestSite::as("app"));
            ASSERT_IS(client.receiveHead().status, 200);
            ASSERT_IS(site.take().status, 204);
            return client;
        };
        beginTaking().close();
        const HttpClient cutByACrash = beginTaking();
        site.kill();
        site.start();
        CPPUNIT_ASSERT(site.take().body == body);
        ASSERT_IS(site.stop(), 0);
        site.start();
        ASSERT_IS(site.depth("Q"), 0);
    }

    void manyReadersGetEachMessageOnce() {
        constexpr std::size_t count = 2000;
        RestSite site;
        site.start();
        Poster(site, "Q", count, Poster::Unanswered::Skip, count).finish();
        const auto drain = [&site] {
            HttpClient client(site.restPort);
            std::vector<std::size_t> numbers;
            for (HttpReply reply;
                 (reply = client.request("DELETE", message, RestSite::as("app"))).status == 200;)
                numbers.push_back(std::stoul(reply.body));
            return numbers;
        };
        std::vector<std::future<std::vector<std::size_t>>> readers(8);
        for (auto& reader : readers)
            reader = std::async(std::launch::async, drain);
        std::set<std::size_t> all;
        for (auto& reader : readers) {
            const auto numbers = reader.get();
            CPPUNIT_ASSERT(std::is_sorted(numbers.begin(), numbers.end()));
            for (const std::size_t number : numbers)
                CPPUNIT_ASSERT(all.insert(number).second);
        }
        ASSERT_IS(all.size(), count);
        ASSERT_EVENTUALLY(site.depth("Q") == 0);
    }

    void aLeaseIsAcknowledgedRenewedOrReleased() {
        RestSite site;
        site.messageService = xml::queue("OTHER");
        site.start();
        site.put("one");
        const auto second = site.put("two").header("ibm-mq-md-messageId");
        const auto with = [&site](const HttpReply& leased, const char* method,
                                  const std::string& options = {}) {
            return site.raw(method, leased.header("Content-Location") + options,
                            RestSite::as("app", {{"Waybill-Lease", leased.header("Waybill-Lease")}}));
        };
        const auto first = site.look("?lease=600");
        ASSERT_IS(site.look().body, "two");
        ASSERT_IS(with(first, "PATCH", "&release").status, 204);
        ASSERT_IS(with(first, "DELETE").header("Waybill-Error"), "stale-lease");

        ASSERT_IS(with(site.look("?lease"), "PATCH", "&renew=0.001").status, 204);
        ASSERT_EVENTUALLY(site.look().body == "one");

        const auto last = site.look("?lease=600");
        const auto token = "?lease=" + last.header("Waybill-Lease");
        ASSERT_IS(site.call("DELETE", "queue/OTHER/message" + token).status, 404);
        ASSERT_IS(site.take(token + "&messageId=" + second).status, 404);
        ASSERT_IS(site.take("?lease=30").status, 400);
        ASSERT_IS(site.take(token).status, 204);
        ASSERT_IS(with(last, "DELETE").status, 404);
        ASSERT_IS(site.depth("Q"), 1);
    }

    void aRepeatedKeyStoresNothing() {
        RestSite site;
        site.users = userXml("ann", "MQWebUser") + xml::call("grant", {"ann", "put", "Q"});
        site.start();
        const HttpHeaders key{{"Idempotency-Key", "invoice-1"}};
        const auto first = site.put("x", key);
        site.kill();
        site.start();
        const auto again = site.put("x", key);
        ASSERT_IS(again.header("ibm-mq-md-messageId"), first.header("ibm-mq-md-messageId"));
        ASSERT_IS(again.header("Waybill-Repeated"), "true");
        ASSERT_IS(site.put("y", key).status, 422);
        ASSERT_IS(site.depth("Q"), 1);
        ASSERT_IS(site.raw("POST", message, RestSite::as("ann", key), "y").status, 201);
        ASSERT_IS(site.depth("Q"), 2);
    }

    void aDigestOutlastsACrash() {
        const std::string header = "ibm-mq-md-correlationId";
        const std::string taken = "an invoice number that is longer than 24 bytes";
        const std::string listed = taken + ", too";
        RestSite site;
        site.start();
        site.put("request", {{header, taken}});
        const std::string first = site.take("", 2).header(header);
        site.put("request", {{header, listed}});
        const std::string list = site.call("GET", "queue/Q/messagelist", {}, {}, 1).body;
        const std::string second = list.substr(list.find("\"ff23") + 1, 48);
        site.kill();
        site.start();
        ASSERT_IS(site.put("reply", {{header, first}}, 2).status, 201);
        ASSERT_IS(site.take("?correlationId=" + second, 1).body, "request");
        ASSERT_IS(site.take().header(header), taken);
    }

    void theLogOfDigestsIsBoundedAndSurvivesDamage() {
        using mqrest::CorrelationIds;
        const Scratch folder;
        const auto textOf = [](int number) { return std::string(30, '\n') + std::to_string(number); };
        for (int number = 0; number < 5; ++number) {
            CorrelationIds ids;
            mqrest::DigestLog(folder.path(), ids, 2).keep({textOf(number), textOf(number)});
            folder.write("correlation-ids", readFile(folder.path() / "correlation-ids") + "\ncut?");
        }
        CorrelationIds ids;
        const mqrest::DigestLog log(folder.path(), ids, 2);
        for (int number = 0; number < 5; ++number) {
            const std::string digest = CorrelationIds().format({.correlationId = textOf(number)}, 1);
            ASSERT_IS(ids.parse(digest, 1), number < 2 ? digest : textOf(number));
        }
    }

    void aStopEndsWaitingGets() {
        RestSite site;
        site.start();
        HttpClient waiting(site.restPort);
        waiting.send("DELETE", message + "?wait=600000", RestSite::as("app"));
        ASSERT_EVENTUALLY(site.count("Q", "waitingReaders") == 1);
        ASSERT_IS(site.reload().exitCode, 0);
        ASSERT_IS(site.count("Q", "waitingReaders"), 1);
        site.process().signal(SIGTERM);
        ASSERT_IS(faultOf(waiting.receive()), "503 MQWB0303E 2162");
        waiting.close();
        ASSERT_IS(site.process().wait(), 0);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(RestSafetyTest);

} // namespace waybill::test
