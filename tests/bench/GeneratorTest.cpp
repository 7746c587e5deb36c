#include "tests/bench/Clients.h"
#include "tests/bench/Content.h"
#include "tests/bench/WaybillServer.h"
#include "tests/support/Expect.h"

namespace waybill::test {

using namespace bench;
using namespace std::chrono_literals;

/// The benchmark's figures are only worth as much as its checks and its clock.
class GeneratorTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(GeneratorTest);
    CPPUNIT_TEST(aLedgerTakesEachMessageOnceAndUnchanged);
    CPPUNIT_TEST(anAuditFindsALostMessage);
    CPPUNIT_TEST(aRefusalEndsTheLoad);
    CPPUNIT_TEST(anOpenLoopKeepsItsPace);
    CPPUNIT_TEST(anOpenLoopCountsAStallAgainstEveryRequestThatWasDue);
    CPPUNIT_TEST(producersKeepWithinTheirLeadAndConsumersTakeAll);
    CPPUNIT_TEST_SUITE_END();

    static constexpr const char* queue = "Puts";
    static constexpr std::size_t size = 100;

    struct Site {
        StompClient stomp{freePort()};
        WaybillServer server{WaybillSetup().serve(queue).serveStomp(stomp.port)};
        Ledger ledger{size};
    };

    void aLedgerTakesEachMessageOnceAndUnchanged() {
        Ledger ledger(size);
        std::string first;
        std::string second;
        ledger.record({.request = bodiesBetween("", size)}).request(first, 0);
        ledger.record({.request = bodiesBetween("", size)}).request(second, 0);
        ASSERT_IS(ledger.outstanding(), 2);

        ledger.take(first);
        ASSERT_CONTAINS(errorOf([&] { ledger.take(first); }), "twice");
        ASSERT_CONTAINS(errorOf([&] { ledger.take(bodyOf(1, size)); }), "never put");
        ASSERT_CONTAINS(errorOf([&] { ledger.take(second.substr(0, size - 1)); }), "changed");
        ledger.take(second);
        ASSERT_IS(ledger.outstanding(), 0);
    }

    void anAuditFindsALostMessage() {
        Site site;
        AuditedPuts puts(site.server, queue, size);
        puts.run({4, 8}, {.requests = 50});
        puts.audit();
        site.server.expect(204, "DELETE",
                           site.server.expect(200, "GET", "/Puts?first").header("Content-Location"));
        ASSERT_CONTAINS(errorOf([&] { puts.audit(); }), "50 puts were confirmed, but the queue holds 49");
    }

    void aRefusalEndsTheLoad() {
        const Site site;
        for (const Workload& puts : {site.server.puts("Unknown", size), site.stomp.puts("Unknown", size)})
            ASSERT_CONTAINS(errorOf([&] { runLoad(puts, {}, {.requests = 1}); }), "an unexpected answer");
    }

    void anOpenLoopKeepsItsPace() {
        const Site site;
        const auto result =
            runLoad(site.server.puts(queue, size), {.clients = 8, .rate = 100}, {.seconds = 0.25});
        ASSERT_IS(result.answers, 25);
        CPPUNIT_ASSERT(result.seconds >= 0.24);
        CPPUNIT_ASSERT(result.latencies.lowest() > 0);
    }

    void anOpenLoopCountsAStallAgainstEveryRequestThatWasDue() {
        const Site site;
        Workload puts = site.server.puts(queue, size);
        puts.answered = [](std::uint64_t number, const Answer&) {
            std::this_thread::sleep_for(number == 0 ? 500ms : 0ms);
        };
        const auto result = runLoad(puts, {.rate = 100}, {.seconds = 0.25});
        ASSERT_IS(result.answers, 25);
        CPPUNIT_ASSERT(result.latencies.quantile(0.1) >= 0.25);
    }

    void producersKeepWithinTheirLeadAndConsumersTakeAll() {
        Site site;
        std::uint64_t mostOutstanding = 0;
        Intake intake = site.ledger.intake(site.stomp.subscriptions(queue));
        intake.lead = 50;
        intake.received = [&](std::string_view body) {
            mostOutstanding = std::max(mostOutstanding, site.ledger.outstanding());
            site.ledger.take(body);
        };
        intake.settle = [&] { site.server.awaitEmpty(queue); };
        const auto result =
            runLoad(site.ledger.record(site.stomp.puts(queue, size)), {4, 256}, {.requests = 1000}, intake);
        ASSERT_IS(result.answers, 1000);
        ASSERT_IS(mostOutstanding, 50);
        ASSERT_IS(site.ledger.outstanding(), 0);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(GeneratorTest);

} // namespace waybill::test
