#include "tests/support/Expect.h"
#include "tests/support/Sanitizers.h"
#include "tests/system/Traffic.h"

#include <Poco/RegularExpression.h>

namespace waybill::test {

class AgmqTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(AgmqTest);
    CPPUNIT_TEST(postsGetsAndDeletes);
    CPPUNIT_TEST(aRowGivesOnlyWhatItLists);
    CPPUNIT_TEST(aWebPageCannotUseTheListeners);
    CPPUNIT_TEST(namesAndOptionsStayData);
    CPPUNIT_TEST(aWaitEndsAsSoonAsAMessageCommits);
    CPPUNIT_TEST(pipelinedAndChunkedRequestsKeepTheirOrder);
    CPPUNIT_TEST(takesOptionsAsHeadersOrParameters);
    CPPUNIT_TEST(refusesBadRequestsWithTheCause);
    CPPUNIT_TEST(onlyTheHolderEndsALease);
    CPPUNIT_TEST(aRepeatedKeyGetsTheFirstAnswer);
    CPPUNIT_TEST(publishesToATopic);
    CPPUNIT_TEST(streamsALargeBodyAndHonoursRange);
    CPPUNIT_TEST(aCutUploadOrACrashLeavesNothing);
    CPPUNIT_TEST_SUITE_END();

    void postsGetsAndDeletes() {
        TestSite site;
        site.start();
        ASSERT_IS(site.request("GET", "/Q?first").status, 204);
        const HttpReply posted = site.request("POST", "/Q/a.txt", "one", {{"Content-Type", "text/csv"}});
        const std::string path = posted.header("Location");
        ASSERT_IS(posted.status, 201);
        ASSERT_IS(posted.header("Content-Location"), path);
        CPPUNIT_ASSERT_MESSAGE(path, Poco::RegularExpression(R"(/Q/a\.txt\$20\d{12}000F\.txt)").match(path));
        site.request("POST", "/Q/b", "two");
        site.kill();
        site.start();

        for (const auto& target : {std::string("/Q?first"), std::string("/Q/?first"), path}) {
            const HttpReply got = site.request("GET", target);
            ASSERT_IS(got.body + ' ' + got.header("Content-Type"), "one text/csv");
            ASSERT_IS(got.header("Content-Location") + got.header("ContentLocation"), path + path);
            ASSERT_IS(got.header("Waybill-Id"), posted.header("Waybill-Id"));
        }
        ASSERT_IS(site.request("DELETE", "/Q/b" + path.substr(8, 19)).status, 404);
        ASSERT_IS(site.request("DELETE", path).status, 204);
        ASSERT_IS(site.request("DELETE", path).status, 404);
        ASSERT_IS(site.request("GET", path).status, 404);
        ASSERT_IS(site.request("GET", "/Q?first").body, "two");
    }

    void aRowGivesOnlyWhatItLists() {
        TestSite site;
        site.messageService = xml::queue("Hidden");
        site.row = "AGMQ:Q~Remote";
        site.start();
        const auto path = site.request("POST", "/Q/a").header("Location");
        ASSERT_IS(site.request("DELETE", path).status, 403);
        ASSERT_IS(site.request("GET", "/Q?first").status, 403);
        ASSERT_IS(site.request("POST", "/Hidden/a").status, 404);
        ASSERT_IS(site.request("GET", "/Unknown?first").status, 404);
        ASSERT_IS(site.request("POST", "/Remote/a").status, 201);
        ASSERT_IS(site.depth("Q") + site.depth("Remote"), 2);
    }

    void aWebPageCannotUseTheListeners() {
        TestSite site;
        site.start();
        for (const HttpHeaders& foreign :
             {HttpHeaders{{"Origin", "http://shop.example"}}, HttpHeaders{{"Host", "shop.example"}}}) {
            ASSERT_IS(site.request("POST", "/Q/a", "", foreign).status, 403);
            ASSERT_IS(HttpClient(site.remotePort).request("POST", "/waybill/link", foreign).status, 403);
        }
        ASSERT_IS(HttpClient(site.remotePort).request("POST", "/waybill/link", {}, "nonsense").status, 400);
        ASSERT_IS(site.depth("Q"), 0);
    }

    void namesAndOptionsStayData() {
        TestSite site;
        site.start();
        for (const std::string name : {"..", "a%2Fb%20%C3%A9%0D%0AX:%20y", "%00%FF", "", "a$2024F"}) {
            const auto path =
                site.request("POST", "/Q/" + name + "?correlationId=x%0D%0AEvil:%201&property.a%20b=%0A",
                             name)
                    .header("Location");
            CPPUNIT_ASSERT_MESSAGE(path, path.starts_with("/Q/" + name + '$'));
            const HttpReply got = site.request("GET", path);
            ASSERT_IS(got.body, name);
            ASSERT_IS(got.header("Waybill-Correlation-Id") + got.header("Evil"), "x%0D%0AEvil: 1");
            ASSERT_IS(got.header("Waybill-Property-a%20b"), "%0A");
            ASSERT_IS(got.header("Content-Security-Policy"), "sandbox");
        }
        ASSERT_CONTAINS(site.command("browse", {"Q"}).output, "a/b \xC3\xA9\\r\\nX: y");
    }

    void aWaitEndsAsSoonAsAMessageCommits() {
        TestSite site;
        site.start();
        ASSERT_IS(site.request("GET", "/Q?first&wait=0.02").status, 204);
        HttpClient patient = site.client();
        HttpClient picky = site.client();
        HttpClient gone = site.client();
        gone.send("GET", "/Q?first&wait&lease=600");
        patient.send("GET", "/Q?first&wait");
        picky.send("GET", "/Q?first&wait=600&s=DAS!DPN_*");
        ASSERT_EVENTUALLY(site.count("Q", "waitingReaders") == 3);
        gone.close();
        ASSERT_EVENTUALLY(site.count("Q", "waitingReaders") == 2);

        site.request("POST", "/Q/other", "1");
        ASSERT_IS(patient.receive().body, "1");
        site.request("POST", "/Q/DAS!DPN_SAS!SPN", "2");
        ASSERT_IS(picky.receive().body, "2");
        ASSERT_IS(site.count("Q", "leased"), 0);
    }

    void pipelinedAndChunkedRequestsKeepTheirOrder() {
        TestSite site;
        site.start();
        HttpClient client = site.client();
        client.send("POST", "/Q/a", {{"Transfer-Encoding", "chunked"}, {"Expect", "100-continue"}});
        ASSERT_IS(client.receive().status, 100);
        client.sendRaw("1\r\n0\r\n0\r\n\r\n" + client.format("POST", "/Q/b", {}, "1") +
                       client.format("GET", "/Q?first&s=b"));
        ASSERT_IS(client.receive().status, 201);
        ASSERT_IS(client.receive().status, 201);
        ASSERT_IS(client.receive().body, "1");
        client.sendRaw(
            "POST /Q/c HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n22");
        CPPUNIT_ASSERT(client.receiveUntilClosed().starts_with("HTTP/1.1 400"));
        CPPUNIT_ASSERT((drainNumbers(site, "Q") == std::vector<std::size_t>{0, 1}));
    }

    void takesOptionsAsHeadersOrParameters() {
        TestSite site;
        site.row = "AGMQ:Q|R, DELETE";
        site.start();
        site.request("POST", "/Q/low", "low");
        site.request("POST", "/Q/later?delay=600&priority=9", "later");
        const auto id = site.request("POST", "/Q/high?orderingKey=k&LIFETIME=600", "high",
                                     {{"Waybill-Priority", "8"},
                                      {"waybill-correlation-id", "c"},
                                      {"Waybill-Reply-To", "R"},
                                      {"Waybill-Kind", "Asynchronous"},
                                      {"Waybill-Property-Colour", "red"}})
                            .header("Waybill-Id");
        for (const auto& selection :
             {std::string(), "&id=" + id, std::string("&correlationId=c"), std::string("&s=h*h")}) {
            const HttpReply got = site.request("GET", "/Q?first" + selection);
            std::string options = got.body;
            for (const std::string option : {"Priority", "Correlation-Id", "Reply-To", "Kind", "Ordering-Key",
                                             "Property-Colour", "Origin"})
                options += ' ' + got.header("Waybill-" + option);
            ASSERT_IS(options, "high 8 c R@A asynchronous k red A");
            CPPUNIT_ASSERT_DOUBLES_EQUAL(550, std::stod(got.header("Waybill-Lifetime")), 50);
        }
        site.request("POST", "/Q/soon?delay=0.05", "soon");
        ASSERT_IS(site.request("GET", "/Q?first&s=soon&wait").body, "soon");
    }

    void refusesBadRequestsWithTheCause() {
        TestSite site;
        site.messageService = xml::set("maxMessageSize", "1 kB");
        site.start();
        const std::vector<std::tuple<std::string, std::string, int, std::string>> wrong{
            {"POST", "/Q/a?priorty=1", 400, "did you mean 'priority'"},
            {"POST", "/Q/a?priority=10", 400, "from 0 to 9"},
            {"POST", "/Q/a?priority=1&Priority=2", 400, "given twice"},
            {"POST", "/Q/a?delay=1,5", 400, "found '1,5'"},
            {"POST", "/Q/a?delay=nan", 400, "found 'nan'"},
            {"POST", "/Q/a?lifetime=0", 400, "at least 0.001"},
            {"POST", "/Q/a?delay=9&lifetime=5", 400, "would expire before it is due"},
            {"POST", "/Q/a?kind=quick", 400, "found 'quick'"},
            {"POST", "/Q/a?reply&kind=persistent", 400, "is synchronous"},
            {"POST", "/Q/a?reply&idempotencyKey=k", 400, "cannot have an idempotency key"},
            {"POST", "/Q/" + std::string(1025, 'n'), 400, "the limit is 1024"},
            {"POST", "/Q/a/b", 400, "%2F"},
            {"POST", "/DeadLetters/a", 403, "only the server itself"},
            {"GET", "/Q", 403, "no DIRLIST keyword"},
            {"GET", "/Q?wait", 400, "?first"},
            {"GET", "/Q?first&id=12", 400, "48 hexadecimal digits"},
            {"GET", "/Q/a", 404, "has its stamp"},
            {"DELETE", "/Q", 404, "has its stamp"},
            {"PUT", "/Q/a", 405, "POST"},
        };
        for (const auto& [method, target, status, cause] : wrong) {
            const HttpReply reply = site.request(method, target);
            ASSERT_CONTAINS(reply.body, cause);
            CPPUNIT_ASSERT_EQUAL_MESSAGE(target, status, reply.status);
        }
        ASSERT_IS(site.request("POST", "/Q/a", std::string(1001, 'x')).status, 413);
        ASSERT_IS(site.request("POST", "/Q/a", "x", {{"Content-Encoding", "gzip"}}).status, 415);
        ASSERT_IS(site.depth("Q"), 0);
        ASSERT_IS(site.request("POST", "/Q/" + std::string(1024, 'n'), std::string(1000, 'x')).status, 201);
    }

    void onlyTheHolderEndsALease() {
        TestSite site;
        site.start();
        const auto path = site.request("POST", "/Q/a", "a").header("Location");
        const auto lease = [&](const std::string& query) {
            return HttpHeaders{
                {"Waybill-Lease", site.request("GET", "/Q?first&" + query).header("Waybill-Lease")}};
        };

        const auto lapsed = lease("lease=0.02");
        const auto released = lease("wait&lease=600");
        ASSERT_IS(site.request("DELETE", path, "", lapsed).header("Waybill-Error"), "stale-lease");
        ASSERT_IS(site.request("DELETE", path).header("Waybill-Error"), "leased");
        ASSERT_IS(site.request("GET", "/Q?first").status, 204);
        ASSERT_IS(site.request("PATCH", path + "?renew=60", "", lapsed).status, 409);
        ASSERT_IS(site.request("PATCH", path + "?release", "", released).status, 204);

        ASSERT_IS(site.request("PATCH", path + "?renew=0.02", "", lease("lease=600")).status, 204);
        const auto last = lease("wait&lease");
        ASSERT_IS(site.request("DELETE", path, "", last).status, 204);
        ASSERT_IS(site.request("DELETE", path, "", last).status, 404);
    }

    void aRepeatedKeyGetsTheFirstAnswer() {
        TestSite site;
        site.start();
        const HttpHeaders key{{"Idempotency-Key", "invoice-1"}};
        const auto body = patternedBytes(300'000);
        const auto path = site.request("POST", "/Q/a", body, key).header("Location");
        site.request("DELETE", path);
        site.kill();
        site.start();
        const HttpReply again = site.request("POST", "/Q/a", body, key);
        ASSERT_IS(std::to_string(again.status) + again.header("Location") + again.header("Waybill-Repeated"),
                  "201" + path + "true");
        ASSERT_IS(site.request("POST", "/Q/a", "other", key).status, 422);
        ASSERT_IS(
            site.request("POST", "/Q/a", body, {{"Idempotency-Key", "\"invoice-1\""}}).header("Location"),
            path);
        ASSERT_IS(site.depth("Q"), 0);
    }

    void publishesToATopic() {
        TestSite site;
        site.row = "AGMQ:Prices|Q, DELETE";
        site.messageService =
            xml::call("addTopic", {"Prices", "prices"}) + xml::call("addSubscription", {"prices/+/eur", "Q"});
        site.start();
        const HttpReply call = site.request("POST", "/Prices/a?reply");
        ASSERT_IS(std::to_string(call.status) + ' ' + call.header("Waybill-Error"), "400 not-for-calls");
        ASSERT_IS(site.request("POST", "/Prices/a?topic=tea/usd").header("Waybill-Copies"), "0");
        ASSERT_IS(site.request("POST", "/Prices/a?topic=tea/eur").header("Waybill-Copies"), "1");
        ASSERT_IS(site.request("GET", "/Q?first").header("Waybill-Topic"), "prices/tea/eur");
    }

    void streamsALargeBodyAndHonoursRange() {
        TestSite site;
        site.start();
        for (const std::size_t size : {1000, 100'000'000}) {
            const auto body = patternedBytes(size);
            const auto path = site.request("POST", "/Q/a", body).header("Location");
            CPPUNIT_ASSERT(site.request("GET", path).body == body);
            const HttpReply part = site.request("GET", path, "", {{"Range", "bytes=990-998"}});
            ASSERT_IS(part.status, 206);
            ASSERT_IS(part.header("Content-Range") + part.body,
                      "bytes 990-998/" + std::to_string(size) + body.substr(990, 9));
            ASSERT_IS(
                site.request("GET", path, "", {{"Range", "bytes=" + std::to_string(size) + '-'}}).status,
                416);
            ASSERT_IS(
                site.request("GET", path, "", {{"Range", "bytes=0-0"}, {"If-Range", "\"other\""}}).status,
                200);
            site.request("DELETE", path);
        }
        ASSERT_COST_BELOW(site.process().peakResidentBytes(), 64'000'000);
        ASSERT_EVENTUALLY(filesIn(site.data() / "bodies") == 0);
    }

    void aCutUploadOrACrashLeavesNothing() {
        TestSite site;
        site.start();
        for (const bool crashes : {false, true}) {
            HttpClient small = site.client();
            small.send("POST", "/Q/small", {{"Content-Length", "10"}}, "12345");
            HttpClient large = site.client();
            large.send("POST", "/Q/large", {{"Content-Length", "9000000"}}, std::string(5'000'000, 'x'));
            ASSERT_EVENTUALLY(filesIn(site.data() / "incoming") == 1);
            if (crashes) {
                site.kill();
                site.start();
            }
            small.close();
            large.close();
            ASSERT_EVENTUALLY(filesIn(site.data() / "incoming") == 0);
            ASSERT_IS(site.depth("Q") + filesIn(site.data() / "bodies"), 0);
        }
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(AgmqTest);

} // namespace waybill::test
