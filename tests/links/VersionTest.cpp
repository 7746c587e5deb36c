#include "services/link/Protocol.h"
#include "tests/faults/FaultProxy.h"
#include "tests/links/HostedServer.h"
#include "tests/support/Expect.h"

namespace waybill::test {
namespace {

using Side = FaultProxy::Side;

std::string frameStart(std::uint64_t version) {
    return "WBL" + std::string(1, static_cast<char>(version));
}

/// The frames that go to that side get the version.
void disguise(FaultProxy& line, Side towards, std::uint64_t version) {
    line.rewrite(towards, frameStart(link::protocolVersion), frameStart(version));
}

std::string mismatchWith(std::uint64_t version) {
    return "in version " + std::to_string(version) +
           " of the link protocol, and its reader knows only version " +
           std::to_string(link::protocolVersion) + "; upgrade the older server";
}

void expectMismatch(const HostedServer& server, const std::string& link, std::uint64_t version) {
    ASSERT_EVENTUALLY(server.link(link).error.find(mismatchWith(version)) != std::string::npos);
    ASSERT_IS(server.state(link), "retrying");
}

} // namespace

/// Links between servers with different versions of the protocol.
class VersionTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(VersionTest);
    CPPUNIT_TEST(aSenderNamesBothVersionsAndKeepsItsMessages);
    CPPUNIT_TEST(aBranchAndItsHubBothNameThem);
    CPPUNIT_TEST(aBranchCollectsNothingInAnotherVersion);
    CPPUNIT_TEST(theServerThatIsCalledLogsThem);
    CPPUNIT_TEST_SUITE_END();

    static constexpr std::uint64_t older = link::protocolVersion - 1;
    static constexpr std::uint64_t newer = link::protocolVersion + 1;

    struct Fleet {
        Fleet() {
            hub.addBranch("shop");
            shop.dialAsBranch("hub", line.port());
            hub.apply();
            hub.put({"shop", "Q"}, 0, 3);
        }

        HostedServer hub{"hub"};
        FaultProxy line{hub.port};
        HostedServer shop{"shop"};
    };

    void aSenderNamesBothVersionsAndKeepsItsMessages() {
        HostedServer b("B");
        FaultProxy line(b.port);
        HostedServer a("A");
        a.dial("B", line.port());
        b.apply();
        a.apply();
        std::size_t sent = 0;
        for (const Side side : {Side::Server, Side::Client}) {
            for (const std::uint64_t version : {older, newer}) {
                disguise(line, side, version);
                a.put({"B", "Q"}, sent, 3);
                sent += 3;
                expectMismatch(a, "B", version);
                ASSERT_CONTAINS(a.ping("B").error, mismatchWith(version));
                ASSERT_IS(a.depth("B") + a.depth(deadLetterQueue), 3);

                disguise(line, side, link::protocolVersion);
                ASSERT_EVENTUALLY(a.depth("B") == 0);
                b.expect(sent);
            }
        }
    }

    void aBranchAndItsHubBothNameThem() {
        Fleet fleet;
        disguise(fleet.line, Side::Server, older);
        fleet.shop.apply();
        fleet.shop.put({"hub", "Q"}, 0, 2);
        expectMismatch(fleet.shop, "hub", older);
        expectMismatch(fleet.hub, "shop", older);
        ASSERT_IS(fleet.hub.depth() + fleet.shop.depth(), 0);

        disguise(fleet.line, Side::Server, link::protocolVersion);
        fleet.hub.expect(2);
        fleet.shop.expect(3);
        ASSERT_EVENTUALLY(fleet.hub.state("shop") == "connected" && fleet.shop.state("hub") == "connected");

        fleet.shop.stop();
        disguise(fleet.line, Side::Server, newer);
        fleet.shop.apply();
        expectMismatch(fleet.hub, "shop", newer);
    }

    void aBranchCollectsNothingInAnotherVersion() {
        Fleet fleet;
        disguise(fleet.line, Side::Client, newer);
        fleet.shop.apply();
        expectMismatch(fleet.shop, "hub", newer);
        ASSERT_IS(fleet.shop.depth(), 0);

        disguise(fleet.line, Side::Client, link::protocolVersion);
        fleet.shop.expect(3);
    }

    void theServerThatIsCalledLogsThem() {
        TestSite site("B");
        site.start();
        FaultProxy line(site.remotePort);
        disguise(line, Side::Server, newer);
        HostedServer a("A");
        a.dial("B", line.port());
        a.apply();
        ASSERT_CONTAINS(a.ping("B").error, mismatchWith(newer));
        ASSERT_EVENTUALLY(site.log().find(mismatchWith(newer)) != std::string::npos);
        ASSERT_CONTAINS(site.log(), "a frame from 127.0.0.1:");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(VersionTest);

} // namespace waybill::test
