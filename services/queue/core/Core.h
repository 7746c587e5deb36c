#pragma once

#include "services/queue/Engine.h"
#include "services/queue/MemoryOverlay.h"
#include "services/queue/core/Cache.h"
#include "services/queue/core/Leases.h"
#include "services/queue/core/Outbound.h"
#include "services/queue/core/Queues.h"
#include "services/queue/core/Readers.h"
#include "services/queue/core/Subscribers.h"
#include "services/queue/core/Timeline.h"
#include "services/queue/core/Timers.h"

#include <condition_variable>
#include <mutex>
#include <utility>

namespace waybill {

class Commit;

/// The engine's own form of Work.
class Unit {
public:
    virtual ~Unit() = default;
    virtual void recordsToRead(std::vector<RecordKey>& /*keys*/) const {}
    /// Under the lock. Runs again from scratch if the disk turns out to be full.
    virtual void stage(Commit& commit) = 0;
    /// Called once, under the lock. Unless the status is Ok, the unit's holds are still there.
    virtual void conclude(Core& core, Status status) = 0;
};

/// A bounded read of the store. It runs on the store thread without the lock, between commits.
struct Job {
    std::function<void()> run;
    /// Called under the lock if the engine stops before the job has run to its end.
    std::function<void()> abandon;
};

struct Call {
    /// Empty once it has been answered.
    ReplyHandler handler;
    Alarms::Id alarm;
};

/// The engine's state. One lock guards all of it, apart from `store` and `rows`, which belong to the
/// store thread. Nothing reads the store or calls a handler while holding the lock.
struct Core {
    Core(Store& disk, const Clock& clock, Log logger);

    /// Calls the handler, if there is one, with the arguments once the lock is released.
    template <typename Handler, typename... Arguments>
    void defer(Handler handler, Arguments... arguments) {
        if (handler)
            deferred.emplace_back([run = std::move(handler), ... values = std::move(arguments)]() mutable {
                run(std::move(values)...);
            });
    }

    Status availability() const;
    /// Drops all that came from the store, and the messages in memory. Nothing may be under way.
    void forgetStore();

    void submit(std::unique_ptr<Unit> unit);
    void schedule(Job job);

    void becameAvailable(Lane& lane, const MessagePtr& message);
    /// Tells the queue's consumers or links to look at it again.
    void wakeTakers(Queue& queue);
    /// Tells everyone who takes from the queue to start afresh.
    void rulesChanged(Queue& queue);
    void answer(Call& call, Reply reply);

    /// When the store thread next has something to do.
    Millis nextWork() const;

    std::mutex mutex;
    std::condition_variable wakeUp;
    /// Until when the store thread sleeps; 0 while it is awake.
    Millis asleepUntil = 0;
    /// While it sleeps, one other thread may glance at the store, which spares a reader two wake-ups.
    bool storeIsLent = false;
    std::vector<std::function<void()>> deferred;

    Store& store;
    MemoryOverlay rows{store};
    const Log log;
    Epoch epoch = 0;
    /// Names the store for as long as it exists.
    Epoch firstEpoch = 0;
    Timeline time;

    bool open = false;
    /// What requests get while it is not open.
    Status closedBy = Status::Stopping;
    /// Whether it is closed for good.
    bool stopped = false;
    std::shared_ptr<const Topology> topology = std::make_shared<Topology>();
    /// What the log last said of the disk.
    bool diskIsFull = false;
    std::uint64_t lastSerial = 0;
    std::uint64_t commits = 0;
    /// The footprints of the messages that are not persistent.
    std::uint64_t memoryUsed = 0;

    Alarms alarms;
    Cache cache{*this};
    Queues queues{cache.bytes()};
    Leases leases;
    Readers readers{*this};
    Outbound outbound{*this};
    Timers timers{*this};
    Subscribers subscribers{*this};

    std::vector<std::unique_ptr<Unit>> units;
    std::deque<Job> jobs;
};

/// Never 0.
std::uint64_t drawRandom();

/// Holds the engine's lock. Afterwards it wakes the store thread if need be, and runs what was deferred.
class Locked {
public:
    explicit Locked(Core& core) : _core(core) { core.mutex.lock(); }
    ~Locked();
    Locked(const Locked&) = delete;
    Locked& operator=(const Locked&) = delete;

private:
    Core& _core;
};

} // namespace waybill
