#include "services/queue/core/Timers.h"

#include "services/queue/Damage.h"
#include "services/queue/core/Commit.h"

namespace waybill {

/// Expires its messages, sets them aside, or moves them between the delayed lane and the others.
class Timers::Changes : public Unit {
public:
    explicit Changes(Timers& timers) : _timers(timers) {}

    void stage(Commit& commit) override {
        for (Hold* hold : holds) {
            if (hold->message->expired(commit.now()))
                commit.expire(*hold);
            else if (needsSettingAside(*hold->message))
                commit.deadLetter(*hold, damagedBodyReason);
            else
                commit.reschedule(*hold);
        }
    }

    void conclude(Core& core, Status status) override {
        if (status == Status::Ok)
            return;
        _timers._pausedUntil = core.time.now() + second;
        for (Hold* hold : holds)
            core.leases.giveBack(*hold);
    }

    std::vector<Hold*> holds;

private:
    Timers& _timers;
};

void Timers::note(Millis timer) {
    if (timer == 0)
        return;
    _next = std::min(_next, timer);
    _earliestNoted = std::min(_earliestNoted, timer);
}

void Timers::sweep() {
    Millis now = 0;
    {
        const Locked locked(_core);
        now = _core.time.now();
        if (next() > now || !_core.open)
            return;
        _swept = std::min(_swept, TimerKey{std::exchange(_earliestNoted, never)});
    }
    const TimerPage page = _core.rows.timers(_swept, now);

    const Locked locked(_core);
    auto changes = std::make_unique<Changes>(*this);
    for (const auto& row : page.rows) {
        Lane& lane = _core.queues.lane(row.lane);
        if (!lane.held.contains(row.message->sequence) && !lane.owner(row.message->sequence))
            changes->holds.push_back(&_core.leases.seize(lane, row.message));
        _swept = TimerKey::of(row);
    }
    _next = std::min(page.next.at, _earliestNoted);
    if (!changes->holds.empty())
        _core.submit(std::move(changes));
}

void Timers::withhold(Lane& lane, const MessagePtr& message) {
    if (_pausedUntil > _core.time.now()) {
        if (_waiting.insert(&lane.queue).second)
            _core.alarms.set(_pausedUntil, [this, &queue = lane.queue] {
                _waiting.erase(&queue);
                _core.wakeTakers(queue);
            });
        return;
    }
    auto changes = std::make_unique<Changes>(*this);
    changes->holds.push_back(&_core.leases.seize(lane, message));
    _core.submit(std::move(changes));
}

} // namespace waybill
