#pragma once

#include "services/queue/Engine.h"
#include "services/queue/Topology.h"
#include "tests/support/Scratch.h"

namespace waybill::test {

class FakeClock : public Clock {
public:
    Millis wall() const override { return wallTime; }
    Millis steady() const override { return steadyTime; }

    void advance(Millis time) {
        wallTime += time;
        steadyTime += time;
    }

    /// 2024-03-01T12:00:00Z.
    Millis wallTime = 1'709'294'400'000;
    Millis steadyTime = 5000;
};

/// What the rig's store has done, and how it is to fail.
struct StoreControls {
    std::size_t commits = 0;
    std::size_t scans = 0;
    /// Commits that add messages throw StoreFull.
    bool fullForPuts = false;
    /// All commits do.
    bool full = false;
    /// The next commit happens, and then throws StoreError.
    bool breaks = false;
};

/// An engine on a real SQLite store, with a fake clock, driven by the test's own thread.
class Rig {
public:
    /// Declares the queue Q.
    explicit Rig(std::string id = "A");
    ~Rig();

    FakeClock clock;
    StoreControls store;
    Topology topology;
    std::string log;
    const Scratch folder;

    Engine& engine() { return *_engine; }
    QueueSettings& queue(const std::string& name = "Q") { return topology.queues[name]; }
    /// Gives the engine the topology as it is now.
    void configure();

    /// As in a crash, nothing that was gathered is committed.
    void close();
    void open();
    void restart();

    /// Works until nothing is left to do now. False if there was nothing.
    bool work();
    void advance(Millis time);
    /// Lets the store do all its housekeeping.
    void tidy();
    /// Waits for the store's background thread, so that what it has done does not depend on the scheduler.
    void awaitBackground();

    // Each of these works until its answer has come.

    Receipt put(Put put);
    /// A message whose body is its name.
    Receipt put(const std::string& name, const std::string& queue = "Q");
    /// In groups, with the names `prefix0`, `prefix1` and so on.
    void putMany(std::size_t count, const std::string& prefix,
                 const std::function<void(Put&, std::size_t)>& adjust = {});
    Delivery read(Read read);
    Status settle(LeaseId lease, Outcome outcome = {});
    std::optional<Delivery> takeInOrder(const std::string& queue = "Q");
    Status pause(std::optional<bool> puts, std::optional<bool> delivery, const std::string& queue = "Q");
    /// A replay, unless it says otherwise.
    SweepResult sweep(Sweep sweep = {});
    std::vector<Passage> trace(Selector selector, std::size_t limit = 1000);
    Status commit(UnitOfWork work);
    void arrive(Arrival arrival);
    std::vector<MessagePtr> messages(const std::string& queue = "Q");

    /// Of all that is in the queue, in order, with spaces between.
    std::string names(const std::string& queue = "Q");
    QueueStatus status(const std::string& queue = "Q") { return engine().status(queue).value(); }
    std::uint64_t depth(const std::string& queue = "Q") { return status(queue).usage.messages; }
    Body fileBody(const std::string& bytes);

private:
    std::unique_ptr<Store> _store;
    std::unique_ptr<Engine> _engine;
};

Put putOf(const std::string& name, const std::string& queue = "Q");
/// A Put that the function has changed.
Put putOf(const std::string& name, const std::function<void(Put&)>& adjust);

/// The name of the message, or the status's code in brackets.
std::string nameIn(const Delivery& delivery);
std::string nameIn(const std::optional<Delivery>& delivery);
std::string bytesOf(const Body& body);

} // namespace waybill::test

namespace waybill {
std::ostream& operator<<(std::ostream& out, Status status);
}
