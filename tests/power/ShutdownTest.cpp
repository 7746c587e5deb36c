#include "tests/faults/FaultProxy.h"
#include "tests/power/Trial.h"
#include "tests/stomp/StompSite.h"
#include "tests/system/Traffic.h"

#include <csignal>
#include <iostream>

namespace waybill::test {
namespace {

using Steady = std::chrono::steady_clock;

/// As docs/guarantees.md states it.
constexpr std::chrono::seconds statedTime{30};

} // namespace

class ShutdownTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(ShutdownTest);
    CPPUNIT_TEST(underLoadAllIsFinishedOrReturned);
    CPPUNIT_TEST(aStartOrARecoveryCanBeStoppedAnywhere);
    CPPUNIT_TEST(clientsAndLinksThatAreStuckDoNotHoldItUp);
    CPPUNIT_TEST_SUITE_END();

public:
    void setUp() override { preferMemory(); }
    void tearDown() override {
        std::cout << ", " << _stops << " stops, the longest in " << _longest / std::chrono::milliseconds(1)
                  << " ms";
    }

private:
    void assertInTime(Steady::duration taken) {
        ++_stops;
        _longest = std::max(_longest, taken);
        CPPUNIT_ASSERT(taken < statedTime);
    }

    void underLoadAllIsFinishedOrReturned() {
        for (const unsigned seed : seeds()) {
            Trial trial(seed);
            Moment moment = trial.blank();
            for (int stop = 0; stop < 3; ++stop) {
                const Recording run = trial.record(moment, 1 + trial.random() % 8);
                assertInTime(run.stopTime);
                moment = run.end();
                // A system that shuts down may cut the power next.
                trial.assertKept(moment.afterWorstCut());
            }
        }
    }

    void aStartOrARecoveryCanBeStoppedAnywhere() {
        for (const unsigned seed : seeds()) {
            Trial trial(seed);
            const Recording loaded = trial.record(trial.blank(), 8);
            for (const Moment& start : {trial.blank(), loaded.at(loaded.events.list.size() * 3 / 4)}) {
                for (const std::uint64_t traceBytes : {0U, 1U, 1000U, 1U << (11 + trial.random() % 8)}) {
                    const Recording run = trial.recordStart(start, traceBytes);
                    assertInTime(run.stopTime);
                    // Before main(), the signal ends the program.
                    CPPUNIT_ASSERT_MESSAGE(run.log, run.exitCode == 0 ||
                                                        (run.exitCode == 128 + SIGTERM && run.log.empty()));
                    trial.assertKept(run.end());
                }
            }
        }
    }

    void clientsAndLinksThatAreStuckDoNotHoldItUp() {
        StompSite site;
        TestSite other("B");
        FaultProxy line(other.remotePort);
        site.messageService = xml::route("R", line.port());
        other.row = site.row;
        other.start();
        site.start();
        ASSERT_IS(site.request("POST", "/R/a", "1").status, 201);
        ASSERT_EVENTUALLY(site.depth("R") == 0);
        line.swallow();
        ASSERT_IS(site.request("POST", "/R/a", "2").status, 201);

        for (const char* number : {"1", "2"})
            ASSERT_IS(site.request("POST", "/Q/a", number + patternedBytes(20'000'000)).status, 201);
        HttpClient neverReads = site.client();
        neverReads.send("GET", "/Q?first&lease");
        ASSERT_IS(neverReads.receiveHead().status, 200);
        StompClient subscriber = site.stomp();
        subscriber.subscribe("/queue/Q", "auto");
        ASSERT_EVENTUALLY(site.count("Q", "leased") == 2);
        HttpClient neverEnds = site.client();
        neverEnds.send("POST", "/Q/a", {{"Content-Length", "9000000"}}, '3' + std::string(1'000'000, ' '));
        HttpClient neverBegins(site.data() / "waybill.sock");
        neverBegins.sendRaw("GET /api");

        const auto began = Steady::now();
        ASSERT_IS(site.stop(), 0);
        assertInTime(Steady::now() - began);
        site.start();
        CPPUNIT_ASSERT((drainNumbers(site, "Q") == std::vector<std::size_t>{1, 2}));
        ASSERT_EVENTUALLY(site.depth("R") == 0);
        CPPUNIT_ASSERT((drainNumbers(other, "R") == std::vector<std::size_t>{1, 2}));
    }

    std::size_t _stops = 0;
    Steady::duration _longest{};
};

CPPUNIT_TEST_SUITE_REGISTRATION(ShutdownTest);

} // namespace waybill::test
