#include "tests/support/Expect.h"
#include "tests/support/StoreFiles.h"
#include "tests/unit/link/Network.h"

#include <random>

namespace waybill::test {
namespace {

namespace fs = std::filesystem;

/// Messages from one server, for a queue that ends on another.
struct Stream {
    std::size_t from;
    const char* queue;
    std::size_t to;
    /// Not so where there are two ways.
    bool keepsOrder;
};

enum : std::size_t { A, B, C, D, E };
constexpr std::array<Stream, 5> streams{{{A, "Q", E, true},
                                         {C, "Q", E, true},
                                         {A, "Either", D, false},
                                         {E, "Back", A, true},
                                         {B, "Back", A, true}}};

std::string bodyOf(const std::string& name, std::size_t size) {
    std::string body = name;
    body.resize(std::max(size, name.size()), name.back());
    return body;
}

/// Five servers that live through one schedule of faults after another. Each starts and ends with all
/// queues empty, and follows from its seed and those before it.
class World {
public:
    World() {
        for (const char* id : {"A", "B", "C", "D", "E"}) {
            Node& node = *_nodes.emplace_back(&_all.emplace_back(id));
            node.queue("Either");
            node.queue("Back");
        }
        const auto route = [&](const char* queue, const std::vector<std::size_t>& way) {
            for (std::size_t hop = 1; hop < way.size(); ++hop)
                _all[way[hop - 1]].route(_all[way[hop]], queue);
        };
        route("Q", {A, B, D, E});
        route("Q", {C, D});
        route("Either", {A, B, D});
        route("Either", {A, C, D});
        route("Back", {E, B, A});
        _all[A].collects = _all[E].collects = true;
    }

    void forgetMarks() { _all[D].forgetsMarks = true; }

    /// Throws std::runtime_error with what went wrong.
    void play(unsigned seed) {
        _random.seed(seed);
        _sent = {};
        if (oneIn(40))
            loseData(anyNode());
        const auto badness = 2 + pick(4);
        for (Node* node : _nodes)
            node->fate = [this, badness](const link::Request&) {
                return oneIn(badness) ? static_cast<Fate>(1 + pick(4)) : Fate::Answered;
            };
        for (auto steps = 20 + pick(30); steps > 0; --steps) {
            disturb(anyNode());
            for (Node* node : _nodes)
                node->clock.advance(second / 3);
            anyNode().step();
        }
        heal();
        check();
    }

private:
    std::size_t pick(std::size_t count) { return _random() % count; }
    bool oneIn(std::size_t count) { return pick(count) == 0; }
    Node& anyNode() { return *_nodes[pick(_nodes.size())]; }

    /// Wipes it, restores its last backup, or takes one.
    void loseData(Node& node) {
        const fs::path& store = node.folder.path();
        const fs::path backup = store / "backup";
        node.reboot([&] {
            if (oneIn(3)) {
                removeStore(store);
            } else if (exists(backup)) {
                copyStore(backup, store);
                remove_all(backup);
            } else {
                copyStore(store, backup);
            }
        });
    }

    void disturb(Node& node) {
        const auto action = pick(120);
        if (action == 0) {
            node.reboot();
        } else if (action < 3) {
            node.clock.wallTime += oneIn(2) ? day : -day;
        } else if (action < 8) {
            node.up = !node.up;
        } else if (action < 11) {
            node.queue().maxDepth = pick(3);
            node.configure();
        } else if (action < 20) {
            node.deliverDelayed();
        } else if (action < 50) {
            putSome(pick(streams.size()));
        }
    }

    void putSome(std::size_t stream) {
        for (auto count = oneIn(500) ? 600 : 1 + pick(3); count > 0; --count) {
            Put put = putOf(std::to_string(stream) + '-' + std::to_string(++_serial), streams[stream].queue);
            put.body = Body(bodyOf(put.envelope.name, oneIn(20) ? 40'000 : pick(100)));
            Sent sent{put.envelope.name, put.body.checksum()};
            if (_all[streams[stream].from].put(std::move(put)).status == Status::Ok)
                _sent[stream].push_back(std::move(sent));
        }
    }

    void heal() {
        for (Node* node : _nodes) {
            node->up = true;
            node->fate = nullptr;
            node->queue().maxDepth = 0;
            node->configure();
        }
        settle(_nodes, 3);
        for (Node* node : _nodes) {
            node->deliverDelayed();
            node->log.clear();
        }
        settle(_nodes);
    }

    void check() {
        std::array<std::vector<Sent>, streams.size()> arrived;
        for (std::size_t at = 0; at < _all.size(); ++at) {
            for (const auto& queue : _all[at].engine().status()) {
                if (queue.usage.messages == 0)
                    continue;
                for (const auto& message : _all[at].messages(queue.name)) {
                    const std::size_t stream = std::stoul(message->name);
                    if (streams.at(stream).to != at || streams.at(stream).queue != queue.name)
                        throw std::runtime_error(message->name + " is stuck in " + queue.name + " on " +
                                                 _all[at].topology.server);
                    arrived.at(stream).emplace_back(message->name, checksumOf(bytesOf(message->body)));
                }
                _all[at].sweep({.action = Sweep::Action::Delete, .queue = queue.name});
            }
        }
        for (std::size_t stream = 0; stream < streams.size(); ++stream) {
            if (arrived[stream].size() != _sent[stream].size())
                throw std::runtime_error(arrived[stream].size() > _sent[stream].size()
                                             ? "more messages arrived than were sent"
                                             : "messages were lost");
            const bool right = streams[stream].keepsOrder
                                   ? arrived[stream] == _sent[stream]
                                   : std::is_permutation(arrived[stream].begin(), arrived[stream].end(),
                                                         _sent[stream].begin());
            if (!right)
                throw std::runtime_error("messages arrived out of order or damaged");
        }
    }

    /// A name, and the checksum of its body.
    using Sent = std::pair<std::string, std::uint64_t>;

    std::deque<Node> _all;
    std::vector<Node*> _nodes;
    std::mt19937 _random;
    std::size_t _serial = 0;
    std::array<std::vector<Sent>, streams.size()> _sent;
};

/// What went wrong in the first schedule that failed; empty if none did.
std::string playAll(World& world, unsigned schedules) {
    for (unsigned seed = 1; seed <= schedules; ++seed)
        if (const auto error = errorOf([&] { world.play(seed); }); !error.empty())
            return "schedule " + std::to_string(seed) + ": " + error;
    return {};
}

} // namespace

class SimulationTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(SimulationTest);
    CPPUNIT_TEST(everyMessageArrivesOnceWholeAndInOrder);
    CPPUNIT_TEST(noticesAReceiverThatDetectsNoDuplicates);
    CPPUNIT_TEST_SUITE_END();

public:
    // Syncs cost nothing in memory, and a crash here is never a power cut.
    void setUp() override {
        if (std::error_code none; fs::space("/dev/shm", none).available > 1U << 30 && !none)
            setenv("TMPDIR", "/dev/shm", 1);
    }

private:
    void everyMessageArrivesOnceWholeAndInOrder() {
        World world;
        ASSERT_IS(playAll(world, 2000), "");
    }

    void noticesAReceiverThatDetectsNoDuplicates() {
        World world;
        world.forgetMarks();
        ASSERT_CONTAINS(playAll(world, 100), "more messages arrived than were sent");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(SimulationTest);

} // namespace waybill::test
