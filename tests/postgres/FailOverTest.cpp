#include "tests/postgres/Hub.h"
#include "tests/support/Expect.h"
#include "tests/support/Sanitizers.h"
#include "tests/system/Traffic.h"

#include <sys/socket.h>

#include <csignal>
#include <iostream>
#include <optional>

namespace waybill::test {
namespace {

using Clock = std::chrono::steady_clock;

/// Every hundredth is a large one.
std::string bodyOf(std::size_t number) {
    return std::to_string(number) + ' ' + patternedBytes(number % 100 == 50 ? 700'000 : 500);
}

/// Puts numbered messages from a thread, each until one of the servers has confirmed it.
class Client {
public:
    Client(std::vector<const TestSite*> sites, std::string queue)
        : _sites(std::move(sites)), _queue(std::move(queue)), _thread([this] { run(); }) {}
    ~Client() { finish(); }

    std::size_t confirmed() const { return _confirmed; }

    /// Returns once the put that is under way is confirmed too, or after a minute.
    std::size_t finish() {
        _finishing = true;
        if (_thread.joinable())
            _thread.join();
        return _confirmed;
    }

private:
    void run() {
        for (std::size_t site = 0; !_finishing; ++_confirmed) {
            if (!eventually([&] { return put(*_sites[site % _sites.size()]) || (++site, false); }))
                return;
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
        }
    }

    bool put(const TestSite& site) const try {
        const std::string name = std::to_string(_confirmed);
        HttpClient client = site.client();
        const timeval patience{2};
        for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
            setsockopt(client.descriptor(), SOL_SOCKET, option, &patience, sizeof patience);
        return client
                   .request("POST", '/' + _queue + '/' + name, {{"Idempotency-Key", name}},
                            bodyOf(_confirmed))
                   .status == 201;
    } catch (const std::runtime_error&) {
        return false;
    }

    const std::vector<const TestSite*> _sites;
    const std::string _queue;
    std::atomic<std::size_t> _confirmed = 0;
    std::atomic<bool> _finishing = false;
    std::thread _thread;
};

void expectOnceAndInOrder(const TestSite& site, const std::string& queue, std::size_t count) {
    ASSERT_IS(site.depth(queue), count);
    HttpClient client = site.client();
    for (std::size_t number = 0; number < count; ++number) {
        const HttpReply got = client.request("GET", '/' + queue + "?first");
        CPPUNIT_ASSERT_MESSAGE("at " + std::to_string(number) + ": " + got.body.substr(0, 20),
                               got.body == bodyOf(number));
        ASSERT_IS(client.request("DELETE", got.header("ContentLocation")).status, 204);
    }
}

/// Two nodes with the default settings, a branch whose messages go to them and back, and a client of the two.
struct Scene {
    explicit Scene(const std::string& store) : first(store), second(store) {
        first.start();
        ASSERT_EVENTUALLY(first.isActive());
        second.start();
        shop.start();
        atShop.emplace(std::vector<const TestSite*>{&shop}, "Out");
        atHub.emplace(std::vector<const TestSite*>{&first, &second}, "Q");
        awaitProgress(160);
    }

    /// Until that many of the messages that are put from now on have got where they belong.
    void awaitProgress(std::size_t count) {
        const auto fromShop = atShop->confirmed() + 1 + count;
        const auto direct = atHub->confirmed() + 1 + count;
        CPPUNIT_ASSERT_MESSAGE(logs(), eventually([&] {
                                   return atHub->confirmed() >= direct && shop.depth("Back") >= fromShop;
                               }));
    }

    /// The clock starts before the fault, and what counts are the messages that are put after it.
    void survive(const std::function<void()>& fault) {
        const auto start = Clock::now();
        fault();
        awaitProgress(1);
        const auto outage = std::chrono::ceil<std::chrono::milliseconds>(Clock::now() - start);
        std::cout << " (back after " << outage.count() << " ms)" << std::flush;
        CPPUNIT_ASSERT_MESSAGE(logs(), isSanitized || outage < std::chrono::seconds(10));
        awaitProgress(110);
    }

    void audit() {
        const auto fromShop = atShop->finish();
        const auto direct = atHub->finish();
        const auto isActive = [](const HubNode& node) { return node.process().running() && node.isActive(); };
        ASSERT_EVENTUALLY(isActive(first) || isActive(second));
        const HubNode& active = isActive(first) ? first : second;
        ASSERT_EVENTUALLY(shop.depth("hub") == 0 && active.depth("Back") == 0);
        expectOnceAndInOrder(shop, "Back", fromShop);
        expectOnceAndInOrder(active, "Q", direct);
        ASSERT_IS(active.depth("DeadLetters") + shop.depth("DeadLetters"), 0);
        CPPUNIT_ASSERT_MESSAGE(logs(), logs().find("gap in") == std::string::npos);
    }

    std::string logs() const {
        return "\nfirst:\n" + first.log() + "second:\n" + second.log() + "shop:\n" + shop.log();
    }

    HubNode first;
    HubNode second;
    Shop shop{{&first, &second}};
    std::optional<Client> atShop;
    std::optional<Client> atHub;
};

} // namespace

class FailOverTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(FailOverTest);
    CPPUNIT_TEST(theActiveServerIsKilled);
    CPPUNIT_TEST(theActiveServerFreezesAndWakes);
    CPPUNIT_TEST(aWokenServerCallsNeitherItsConsumerNorItsPeer);
    CPPUNIT_TEST(theDatabaseRestarts);
    CPPUNIT_TEST(theReplicaIsPromoted);
    CPPUNIT_TEST_SUITE_END();

    void theActiveServerIsKilled() {
        const Cluster cluster;
        Scene scene(cluster.store());
        scene.survive([&] { scene.first.kill(); });
        scene.first.start();
        scene.survive([&] { ASSERT_IS(scene.second.stop(), 0); });
        scene.audit();
    }

    void theActiveServerFreezesAndWakes() {
        const Cluster cluster;
        Scene scene(cluster.store());
        scene.survive([&] { scene.first.process().signal(SIGSTOP); });
        scene.survive([&] { scene.first.process().signal(SIGCONT); });
        ASSERT_EVENTUALLY(scene.first.readiness().starts_with("503 this server is the standby"));
        // What it remembers of its first term is of no use in its second.
        scene.survive([&] { ASSERT_IS(scene.second.stop(), 0); });
        scene.audit();
    }

    /// It freezes with a message in hand, whose consumer is still starting.
    void aWokenServerCallsNeitherItsConsumerNorItsPeer() {
        const Cluster cluster;
        HubNode first(cluster.store());
        HubNode second(cluster.store());
        Finance finance({&first, &second});
        finance.start();
        for (HubNode* node : {&first, &second}) {
            node->row.insert(node->row.find(','), "|Work");
            node->messageService += xml::consumerQueue("Work", scripted(*node, "slow"));
            node->start();
            ASSERT_EVENTUALLY(first.isActive());
        }
        const auto reachesFinance = [&](const HubNode& node) {
            const auto before = finance.depth("Far");
            ASSERT_IS(node.request("POST", "/Far/a", "body").status, 201);
            ASSERT_EVENTUALLY(finance.depth("Far") == before + 1 && node.depth("Far") == 0);
        };
        reachesFinance(first);
        ASSERT_IS(first.request("POST", "/Work/invoice", "body").status, 201);
        first.process().awaitOutput("slow starts");

        first.process().signal(SIGSTOP);
        openGate(second);
        second.process().awaitOutput("slow ends invoice");
        reachesFinance(second);

        // Any earlier, a thread that the signal had not yet stopped could take the message through the gate.
        openGate(first);
        first.process().signal(SIGCONT);
        ASSERT_EVENTUALLY(first.readiness().starts_with("503 this server is the standby"));
        reachesFinance(second);
        ASSERT_IS(first.stop(), 0);
        ASSERT_IS(occurrences(first.log(), "slow begins"), 0);
        ASSERT_IS(occurrences(finance.log(), "a second server"), 0);
        ASSERT_IS(finance.depth("Far"), 3);
    }

    void theDatabaseRestarts() {
        // A crash would lose what is not committed synchronously.
        Cluster cluster("synchronous_commit = off\nwal_writer_delay = 10s");
        Scene scene(cluster.store());
        for (const int signal : {SIGINT, SIGQUIT}) {
            scene.survive([&] {
                cluster.stop(signal);
                cluster.start();
            });
        }
        scene.audit();
    }

    /// The primary's machine says nothing more, as if it had lost its power.
    void theReplicaIsPromoted() {
        Cluster primary;
        const Cluster replica(&primary);
        Scene scene(primary.store(xml::call("addHost", {"127.0.0.1", std::to_string(replica.port)})));
        // A server that is not the active one may still be looking for its database.
        const auto says = [&](const std::string& text) {
            return occurrences(scene.first.command("status").output, text) != 0;
        };
        ASSERT_EVENTUALLY(says("where commits are replicated"));
        scene.survive([&] {
            primary.freeze(true);
            replica.promote();
        });
        scene.survive([&] { primary.freeze(false); });
        scene.audit();
        ASSERT_EVENTUALLY(says("where commits are not replicated"));
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(FailOverTest);

} // namespace waybill::test
