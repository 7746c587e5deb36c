#include "tests/power/soak/Soak.h"

#include "tests/support/Expect.h"

#include <sstream>
#include <utility>

namespace waybill::test {
namespace {

using namespace std::chrono_literals;

SoakResult briefly(std::chrono::seconds length, decltype(SoakOptions::meddle) meddle = {}) {
    std::ostringstream report;
    SoakResult result =
        soak({.length = length, .rate = 150, .faultInterval = 80ms, .meddle = std::move(meddle)}, report);
    if (!result.broken.empty())
        result.broken += report.str();
    return result;
}

} // namespace

class SoakTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(SoakTest);
    CPPUNIT_TEST(aShortOneLosesNothing);
    CPPUNIT_TEST(noticesALeak);
    CPPUNIT_TEST(noticesALostMessage);
    CPPUNIT_TEST(noticesADoubledMessage);
    CPPUNIT_TEST_SUITE_END();

    void aShortOneLosesNothing() { ASSERT_IS(briefly(3s).broken, ""); }

    void noticesALeak() {
        std::vector<HttpClient> idle;
        const auto leak = [&](const TestSite& hub, bool killsAreOver) {
            for (int count = 0; killsAreOver && count < 20; ++count)
                idle.push_back(hub.client());
        };
        ASSERT_CONTAINS(briefly(2s, leak).growing, "hub descriptors");
    }

    void noticesALostMessage() {
        const auto purge = [done = false](const TestSite& hub, bool) mutable {
            if (std::exchange(done, true))
                return;
            ASSERT_IS(hub.command("pause", {"Local", "--delivery"}).exitCode, 0);
            ASSERT_EVENTUALLY(hub.depth("Local") > 2);
            ASSERT_IS(hub.command("purge", {"Local", "--yes"}).exitCode, 0);
            ASSERT_IS(hub.command("resume", {"Local"}).exitCode, 0);
        };
        ASSERT_CONTAINS(briefly(60s, purge).broken, "is lost");
    }

    void noticesADoubledMessage() {
        const auto repeat = [](const TestSite& hub, bool) {
            if (const HttpReply got = hub.request("GET", "/Local?first&wait=1"); got.status == 200)
                hub.request("POST", "/Local/m", got.body);
        };
        ASSERT_CONTAINS(briefly(60s, repeat).broken, "is doubled");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(SoakTest);

} // namespace waybill::test
