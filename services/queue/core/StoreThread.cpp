#include "services/queue/core/StoreThread.h"

#include "services/net/ShortWait.h"
#include "services/queue/Prefetch.h"
#include "services/queue/core/Commit.h"

#include <algorithm>

namespace waybill {
namespace {

using Units = std::vector<std::unique_ptr<Unit>>;

/// Reads take turns with commits, so that neither starves the other.
constexpr std::size_t jobsPerRound = 64;
/// How long nothing must have happened before the store does housekeeping that can wait.
constexpr Millis quietTime = 20;
/// From an answer to the next request of a client on this machine.
constexpr std::chrono::microseconds nextRequestTime{120};

Commit::Records readRecords(Core& core, const Units& units) {
    std::vector<RecordKey> keys;
    for (const auto& unit : units)
        unit->recordsToRead(keys);
    std::sort(keys.begin(), keys.end());
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    auto values = core.store.valuesOf(keys, core.time.now());
    Commit::Records records;
    for (std::size_t index = 0; index < keys.size(); ++index)
        records.emplace_hint(records.end(), std::move(keys[index]), std::move(values[index]));
    return records;
}

void concludeAll(Core& core, const Units& units, Status status) {
    for (const auto& unit : units)
        unit->conclude(core, status);
}

/// False, with nothing changed and no unit concluded, if the disk is full.
bool tryCommit(Core& core, const Units& units, std::uint64_t room) {
    auto records = readRecords(core, units);
    std::optional<Commit> commit;
    Batch batch;
    {
        const Locked locked(core);
        if (!units.empty() && std::exchange(core.diskIsFull, room == 0) != (room == 0))
            core.defer(core.log, room == 0 ? Severity::Error : Severity::Information,
                       room == 0
                           ? "free disk space is below diskReserve: puts are refused until there is more"
                           : "there is disk space for puts again");
        commit.emplace(core, std::move(records), room);
        for (std::size_t index = 0; index < units.size(); ++index) {
            if (index + 1 < units.size())
                prefetch(units[index + 1].get(), sizeof(Put));
            units[index]->stage(*commit);
        }
        batch = commit->batch();
    }
    try {
        core.rows.commit(std::move(batch));
    } catch (const StoreFull&) {
        const Locked locked(core);
        commit->discard();
        return false;
    }
    const Locked locked(core);
    commit->publish();
    concludeAll(core, units, Status::Ok);
    return true;
}

void commitGathered(Core& core, Units& units) {
    {
        const Locked locked(core);
        units.swap(core.units);
    }
    // With no room for new messages, the second try still takes old ones away.
    if (!units.empty() && !tryCommit(core, units, core.store.room()) && !tryCommit(core, units, 0)) {
        const Locked locked(core);
        concludeAll(core, units, Status::DiskFull);
    }
    units.clear();
}

/// For a step that happens while nothing else does: an empty commit notes it.
void noteClockStep(Core& core) {
    if (core.time.stepped())
        tryCommit(core, {}, 0);
}

void runJobs(Core& core) {
    std::unique_lock lock(core.mutex);
    for (auto count = std::min(core.jobs.size(), jobsPerRound); count > 0; --count) {
        // The job stays in the list while it runs, so that it is abandoned if the store fails.
        const auto run = std::move(core.jobs.front().run);
        lock.unlock();
        run();
        lock.lock();
        core.jobs.pop_front();
    }
}

/// Ends every request if the action throws. The action keeps the units that it is committing in its argument.
template <typename Action>
void guarded(Core& core, const Action& action) {
    Units committing;
    const auto endAll = [&](bool mayHaveCommitted) {
        const Locked locked(core);
        close(core);
        concludeAll(core, committing, mayHaveCommitted ? Status::Unknown : core.closedBy);
        concludeAll(core, std::exchange(core.units, {}), core.closedBy);
        for (const Job& job : std::exchange(core.jobs, {}))
            if (job.abandon)
                job.abandon();
    };
    try {
        action(committing);
    } catch (const StoreAway&) {
        endAll(false);
        throw;
    } catch (...) {
        endAll(true);
        throw;
    }
}

/// True if the time ran out with nothing to do.
bool sleep(Core& core, Millis longest, ShortWait& wait) {
    wait.poll([&] {
        const std::unique_lock look(core.mutex, std::try_to_lock);
        return look && (!core.units.empty() || !core.jobs.empty() || core.cache.hasWork());
    });
    std::unique_lock lock(core.mutex);
    const Millis now = core.time.now();
    const Millis until = std::min(core.nextWork(), now + longest);
    if (until > now) {
        core.asleepUntil = until;
        core.wakeUp.wait_for(lock, std::chrono::milliseconds(until - now),
                             [&] { return core.asleepUntil == 0; });
        core.asleepUntil = 0;
        core.wakeUp.wait(lock, [&] { return !core.storeIsLent; });
    }
    wait.end(core.units.size());
    return core.nextWork() > core.time.now();
}

} // namespace

bool workOnce(Core& core) {
    {
        const Locked locked(core);
        const Millis now = core.time.now();
        if (core.open ? core.nextWork() > now : core.units.empty() && core.jobs.empty())
            return false;
        core.alarms.ring(now);
    }
    guarded(core, [&](Units& units) {
        core.timers.sweep();
        commitGathered(core, units);
        core.cache.load();
        runJobs(core);
        core.store.maintain(core.time.now(), false);
    });
    return true;
}

void workUntilStopped(Core& core) {
    ShortWait wait(nextRequestTime);
    bool untidy = true;
    for (Millis pause = quietTime;;) {
        if (workOnce(core)) {
            untidy = true;
            pause = quietTime;
            continue;
        }
        if (const Locked locked(core); !core.open && core.units.empty() && core.jobs.empty()) {
            // Calls whose messages the last commit added.
            core.alarms.ring(never);
            break;
        }
        if (!sleep(core, untidy ? pause : minute, wait))
            continue;

        guarded(core, [&](Units&) {
            noteClockStep(core);
            untidy = core.store.maintain(core.time.now(), true);
        });
        pause = 0;
    }
    noteClockStep(core);
}

void close(Core& core) {
    core.open = false;
    core.readers.endAll(nullptr);
    core.alarms.ring(never);
}

} // namespace waybill
