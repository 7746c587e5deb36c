#include "services/net/ListenSocket.h"
#include "tests/faults/FaultProxy.h"
#include "tests/links/HostedServer.h"
#include "tests/support/Expect.h"
#include "tests/support/Sanitizers.h"
#include "tests/support/TestAuthority.h"

#include <csignal>
#include <deque>
#include <iostream>

namespace waybill::test {

using namespace xml;

namespace {

std::string argument(const std::string& text) {
    return "<Arg>" + text + "</Arg>";
}

std::string branch(const std::string& id, const std::string& content = {}) {
    return call("addBranch", {object("Branch", argument(id) + content)});
}

std::string linkToHub(const std::string& host, std::uint16_t port, const std::string& protocol,
                      const std::string& content) {
    const std::string target =
        object("Target", argument(host) + argument(std::to_string(port)) + set("protocol", protocol));
    return call("addLink", {object("Link", argument("hub") + argument(target) + content)});
}

void awaitStatus(const TestSite& site, std::string_view part) {
    ASSERT_EVENTUALLY(site.manage("GET", "status").body.find(part) != std::string::npos);
}

} // namespace

/// The program itself, configured as its users do it.
class FleetTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(FleetTest);
    CPPUNIT_TEST(shopsShareOneConfigurationUntilOneIsRemoved);
    CPPUNIT_TEST(aCertificateHoldsForOneId);
    CPPUNIT_TEST(checkNamesWhatIsWrong);
    CPPUNIT_TEST(twoHundredFullBranchesDrainFairly);
    CPPUNIT_TEST_SUITE_END();

    static std::string trust(const TestAuthority& authority) {
        return set("certificateAuthority", authority.certificateFile());
    }

    void shopsShareOneConfigurationUntilOneIsRemoved() {
        const TestAuthority authority;
        TestSite hub("hub");
        hub.prelude = trust(authority);
        hub.row = "AGMQ:Q|Everyone, DELETE";
        const std::string certificate = set("certificate", authority.local("hub"));
        const std::string entry = call("addGroup", {"shops"});
        hub.messageService =
            certificate + branch("one", entry) + branch("two", entry) +
            call("addRemoteQueue",
                 {object("RemoteQueue", argument("Everyone") + argument("Prices") + argument("shops"))});
        hub.start();

        const FaultProxy proxy(hub.remotePort, FaultProxy::Kind::HttpConnect);
        const std::string shared =
            linkToHub("localhost", hub.remotePort, "https",
                      set("collects", "true") + set("compress", "true") + set("bandwidth", "100 MB") +
                          set("proxy", "http://ann:p%40ss@127.0.0.1:" + std::to_string(proxy.port()))) +
            call("addPeer", {object("Peer", argument("hub"))}) + call("addRoute", {"Q", "hub"}) +
            set("queueInterval", "50");
        TestSite one("one");
        TestSite two("two");
        for (const auto& [shop, id] : {std::pair{&one, "one"}, {&two, "two"}}) {
            shop->prelude = trust(authority);
            shop->row = "AGMQ:Q|Prices, DELETE";
            shop->messageService = shared + set("certificate", authority.local(id));
        }

        one.start();
        const std::string prices = bodyOf(1, 3 << 20);
        ASSERT_IS(hub.request("POST", "/Everyone/list", prices).status, 201);
        CPPUNIT_ASSERT(one.request("GET", "/Prices?first&wait=60").body == prices);
        ASSERT_EVENTUALLY(hub.depth("one") == 0);
        ASSERT_IS(hub.depth("two"), 1);
        two.start();
        CPPUNIT_ASSERT(two.request("GET", "/Prices?first&wait=60").body == prices);
        two.request("POST", "/Q/sales", "42");
        ASSERT_IS(hub.request("GET", "/Q?first&wait=60").body, "42");
        ASSERT_CONTAINS(proxy.tunnelRequests().at(0), "CONNECT localhost:" + std::to_string(hub.remotePort));
        ASSERT_CONTAINS(proxy.tunnelRequests().at(0), "Proxy-Authorization: Basic YW5uOnBAc3M=");

        hub.row = "AGMQ:Q";
        hub.messageService = certificate + branch("one");
        ASSERT_IS(hub.reload().exitCode, 0);
        awaitStatus(two, "for the certificate of 'two'");
        hub.process().awaitOutput("for the certificate of 'two'");
        two.request("POST", "/Q/late", "43");

        // Not even the last entry opens the door as it goes.
        hub.messageService = certificate;
        ASSERT_IS(hub.reload().exitCode, 0);
        awaitStatus(one, "for the certificate of 'one'");
        hub.stop();
        hub.start();
        one.stop();
        one.start();
        awaitStatus(one, "for the certificate of 'one'");
        ASSERT_IS(hub.depth("Q"), 1);
    }

    void aCertificateHoldsForOneId() {
        const TestAuthority authority;
        TestSite hub("hub");
        TestSite shop("two");
        hub.prelude = shop.prelude = trust(authority);
        hub.messageService = set("certificate", authority.local("hub")) + branch("one") + branch("two");
        shop.messageService = set("certificate", authority.local("one")) +
                              linkToHub("localhost", hub.remotePort, "https", set("collects", "true"));
        hub.start();
        shop.start();
        awaitStatus(shop, "the credential is that of 'one', but the caller's id is 'two'");
        hub.process().awaitOutput("the credential is that of 'one'");
    }

    void checkNamesWhatIsWrong() {
        const auto refuses = [](const std::string& statements, std::string_view cause) {
            TestSite site;
            site.messageService = statements;
            site.write();
            const auto result = site.command("check");
            ASSERT_IS(result.exitCode, 1);
            ASSERT_CONTAINS(result.output, cause);
            CPPUNIT_ASSERT(result.output.find("hunter2") == std::string::npos);
        };
        const auto link = [](const std::string& content) {
            return linkToHub("hub.invalid", 1, "http", content);
        };
        const std::string secret = set("secret", "hunter2-hunter2-hunter2");
        refuses(link(set("collects", "true")), "collecting needs a credential");
        refuses(link(secret), "in the clear");
        refuses(linkToHub("localhost", 1, "http", secret + set("proxy", "http://proxy.invalid:1")),
                "in the clear");
        refuses(link(set("secret", "hunter2")), "16 to 1024 bytes");
        refuses(link(set("proxy", "socks5://ann:hunter2@proxy.invalid:1")), "wanted http://host:port");
        refuses(link(set("bandwidth", "10")), "at least 1000 bytes a second");
        refuses(link("") + call("addRoute", {"R", "hup"}), "did you mean 'hub'");
        refuses(branch("shop"), "could not prove its id");
        refuses(branch("shop", secret) + branch("shop", secret), "has an entry already");

        TestSite shop;
        shop.messageService = linkToHub("localhost", 1, "http", secret + set("collects", "true")) +
                              call("addPeer", {object("Peer", argument("hub"))});
        shop.write();
        ASSERT_IS(shop.command("check").exitCode, 0);
    }

    void twoHundredFullBranchesDrainFairly() {
        constexpr std::size_t shops = 200;
        constexpr std::size_t each = 100;
        raiseDescriptorLimit();

        TestSite hub("hub");
        std::deque<HostedServer> fleet;
        while (fleet.size() < shops) {
            const std::string id = "shop" + std::to_string(fleet.size());
            hub.messageService += branch(id, set("secret", secretOf(id)) + call("addGroup", {"shops"}));
            HostedServer& shop = fleet.emplace_back(id);
            shop.port = 0;
            shop.dialAsBranch("hub", hub.remotePort).sender.retry = {hour, hour};
            shop.apply();
            shop.put({"hub", "Q"}, 0, each, 16'000);
        }
        for (const HostedServer& shop : fleet)
            ASSERT_EVENTUALLY(shop.state("hub") == "retrying");
        hub.row = "AGMQ:Q|Everyone";
        hub.messageService +=
            call("addRemoteQueue",
                 {object("RemoteQueue", argument("Everyone") + argument("Q") + argument("shops"))});
        hub.start();
        ASSERT_IS(hub.request("POST", "/Everyone/0", bodyOf(0, 1 << 20)).status, 201);

        hub.process().signal(SIGSTOP);
        for (const HostedServer& shop : fleet)
            shop.links().retryNow("hub");
        hub.process().signal(SIGCONT);
        for (const HostedServer& shop : fleet) {
            ASSERT_EVENTUALLY(shop.links().retryNow("hub") && shop.depth("hub") == 0 && shop.depth() == 1);
            shop.expect(1);
        }
        const auto threads = hub.process().threadCount();
        const auto peak = hub.process().peakResidentBytes();
        std::cout << "\nThe hub of " << shops << " branches had " << threads << " threads and at most "
                  << (peak >> 20) << " MiB\n";
        CPPUNIT_ASSERT_LESS(std::uint64_t{40}, threads);
        ASSERT_COST_BELOW(peak, 500 << 20);
        fleet.clear();
        hub.stop();

        HostedServer stored("hub", hub.data());
        stored.port = 0;
        stored.apply();
        const auto arrived = stored.messages();
        ASSERT_IS(arrived.size(), shops * each);
        std::map<std::string, std::size_t> counts;
        for (std::size_t index = 0; index < arrived.size(); ++index) {
            checkNumbered(*arrived[index], counts[arrived[index]->origin]++);
            if (index == arrived.size() / 2)
                CPPUNIT_ASSERT_EQUAL_MESSAGE("shops that had begun by half time", shops, counts.size());
        }
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(FleetTest);

} // namespace waybill::test
