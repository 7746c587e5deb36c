#include "tests/overload/CappedSite.h"

#include <functional>

namespace waybill::test {
namespace {

/// Something that is taken at one size, and refused with these words at the next.
struct Limit {
    std::int64_t last;
    std::function<std::string(std::size_t)> inputOf;
    std::string refusal;
    int step = 1;
};

std::function<std::string(std::size_t)> filled(const std::string& before, const std::string& after = {}) {
    return [=](std::size_t size) { return before + std::string(size, 'x') + after; };
}

std::function<std::string(std::size_t)> counted(const std::string& before, const std::string& after = {}) {
    return [=](std::size_t number) { return before + std::to_string(number) + after; };
}

std::function<std::string(std::size_t)> repeated(const std::string& before, const std::string& after) {
    return [=](std::size_t count) {
        std::string text;
        while (count > 0)
            text += counted(before, after)(count--);
        return text;
    };
}

/// `refusalOf` is empty for what is taken.
void assertLimits(const std::vector<Limit>& limits,
                  const std::function<std::string(const std::string&)>& refusalOf) {
    for (const Limit& limit : limits) {
        const std::string last = limit.inputOf(limit.last);
        CPPUNIT_ASSERT_EQUAL_MESSAGE(last.substr(0, 80), std::string(), refusalOf(last));
        ASSERT_CONTAINS(last.substr(0, 80) + ": " + refusalOf(limit.inputOf(limit.last + limit.step)),
                        limit.refusal);
    }
}

} // namespace

/// Input just at and just past the limits of docs/limits.md. CrowdingTest has those that need a fake clock or
/// very many messages.
class LimitsTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(LimitsTest);
    CPPUNIT_TEST(ofAnAgmqRequest);
    CPPUNIT_TEST(ofAStompFrame);
    CPPUNIT_TEST(ofABody);
    CPPUNIT_TEST(ofAReply);
    CPPUNIT_TEST(ofTheConfiguration);
    CPPUNIT_TEST_SUITE_END();

    static constexpr std::int64_t longestSeconds = 3650 * 86400;

    void ofAnAgmqRequest() {
        CappedSite site;
        site.start();
        const std::vector<Limit> puts{
            {1024, filled("/Q/"), "the name: 1025 bytes"},
            {1024, filled("/Q/a?correlationId="), "the correlation id: 1025 bytes"},
            {1024, filled("/Q/a?orderingKey="), "the ordering key: 1025 bytes"},
            {1024, filled("/Q/a?idempotencyKey="), "the idempotency key: 1025 bytes"},
            {1024, filled("/Q/a?property.", "=1"), "a property's name: 1025 bytes"},
            {100, [](std::size_t count) { return "/Q/a?priority=1" + repeated("&property.p", "=1")(count); },
             "the properties: 101"},
            {9, counted("/Q/a?priority="), "0 to 9"},
            {longestSeconds, counted("/Q/a?lifetime="), "from 0 to 315360000"},
            {longestSeconds, counted("/Q/a?delay="), "from 0 to 315360000"}};
        const auto refusalOf = [&site](const char* method) {
            return [&site, method](const std::string& target) {
                const HttpReply reply = site.request(method, target);
                return reply.status < 300 ? "" : reply.body;
            };
        };
        assertLimits(puts, refusalOf("POST"));
        ASSERT_IS(site.depth("Q"), puts.size());
        assertLimits({{longestSeconds, counted("/Q?first&wait="), "from 0 to 315360000"},
                      {longestSeconds, counted("/Q?first&lease="), "from 0 to 315360000"},
                      {1024, filled("/Q?first&s="), "1024"}},
                     refusalOf("GET"));
        site.assertServesOthers();
    }

    void ofAStompFrame() {
        CappedSite site;
        site.start();
        const std::string toQ = "destination:/queue/Q\n";
        const std::vector<Limit> sends{
            {1024, filled(toQ + "waybill-name:"), "the name: 1025 bytes"},
            {1024, filled(toQ + "content-type:"), "the content type: 1025 bytes"},
            {1024, filled(toQ + "correlation-id:"), "the correlation id: 1025 bytes"},
            {1024, filled(toQ + "JMSXGroupID:"), "the ordering key: 1025 bytes"},
            {1024, filled(toQ + "reply-to:/queue/"), "the reply address: 1025 bytes"},
            {(32 << 10) - 1, filled(toQ + "p:"), "the properties: 32769 bytes"},
            {100, [&](std::size_t count) { return repeated("p", ":1\n")(count) + toQ + "priority:1"; },
             "the properties: 101"},
            {longestSeconds * 1000, counted(toQ + "expiration:"), "3650 days"},
            {longestSeconds * 1000, counted(toQ + "AMQ_SCHEDULED_DELAY:"), "3650 days"},
            {500, filled("destination:/topic/"), "the topic: 501 bytes"}};
        assertLimits(sends, [&](const std::string& headers) {
            StompClient client = site.stomp();
            client.write("SEND", "receipt:r\n" + headers);
            return client.receive().body;
        });
        ASSERT_IS(site.depth("Q"), sends.size() - 1);
        site.assertServesOthers();
    }

    void ofABody() {
        CappedSite site;
        site.row = "AGMQ:Q|R|Own|Bytes|Depth, DELETE";
        site.messageService =
            xml::set("maxMessageSize", "1 MB") + xml::queue("Own", xml::set("maxMessageSize", "1 kB")) +
            xml::queue("Bytes", xml::set("maxBytes", "10")) + xml::queue("Depth", xml::set("maxDepth", "1"));
        site.start();
        for (const auto& [queue, size] : {std::pair{"Q", 1'000'000}, {"Own", 1000}, {"Bytes", 10}}) {
            const std::string target = std::string("/") + queue + "/a";
            ASSERT_IS(site.request("POST", target, std::string(size + 1, 'x')).status, 413);
            ASSERT_IS(site.request("POST", target, std::string(size, 'x')).status, 201);
            ASSERT_IS(site.depth(queue), 1);
        }
        ASSERT_IS(site.request("POST", "/Depth/a").status, 201);
        for (const char* target : {"/Depth/a", "/Bytes/a"})
            ASSERT_IS(site.request("POST", target, "x").header("Waybill-Error"), "queue-full");
    }

    void ofAReply() {
        CappedSite site;
        site.messageService = xml::consumerQueue("Q", "waybill.Echo");
        site.start();
        const std::string largest(16 << 20, 'x');
        CPPUNIT_ASSERT(site.request("POST", "/Q/a?reply", largest).body == largest);
        const HttpReply refusal = site.request("POST", "/Q/a?reply", largest + 'x');
        ASSERT_IS(refusal.status, 502);
        ASSERT_CONTAINS(refusal.body, "16 MiB");
        site.assertServesOthers();
    }

    void ofTheConfiguration() {
        using namespace xml;
        const auto around = [](const std::string& statement, const auto& make) {
            const auto place = statement.find('#');
            return make(statement.substr(0, place), statement.substr(place + 1));
        };
        const auto target = [](const std::string& port) {
            return object("Target", "<Arg>127.0.0.1</Arg><Arg type='int'>" + port + "</Arg>");
        };
        const auto link = [&](const std::string& more) {
            return call("addLink", {object("Link", "<Arg>B</Arg><Arg>" + target("100") + "</Arg>" + more)});
        };
        const auto addresses = around(call("addAddress", {target("#")}), repeated);
        TestSite site;
        assertLimits(
            {{255, around(queue("#"), filled), "1 to 255 bytes"},
             {500, around(call("addTopic", {"T", "#"}), filled), "up to 500 bytes"},
             {4096, around(set("threads", "#"), counted), "from 1 to 4096"},
             {1024, around(consumerQueue("Q", "waybill.Echo", set("concurrency", "#")), counted),
              "from 1 to 1024"},
             {longestSeconds * 1000, around(set("defaultWaitTime", "#"), counted), "to 315360000000"},
             {longestSeconds * 1000, around(set("idempotencyWindow", "#"), counted), "to 315360000000"},
             {16, [&](std::size_t count) { return link(addresses(count - 1)); }, "from 1 to 16"},
             {1024, around(link(set("secret", "#")), filled), "16 to 1024 bytes"},
             {16, around(link(set("secret", "#")), filled), "16 to 1024 bytes", -1},
             {1000, around(link(set("bandwidth", "#")), counted), "at least 1000", -1}},
            [&](const std::string& statements) {
                site.messageService = statements;
                site.write();
                const CommandResult result = site.command("check");
                return result.exitCode == 0 ? "" : result.output;
            });
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(LimitsTest);

} // namespace waybill::test
