#include "services/queue/core/Units.h"

#include "services/queue/Prefetch.h"
#include "services/queue/core/Commit.h"

namespace waybill {
namespace {

class PutUnit : public Unit {
public:
    PutUnit(Put put, std::shared_ptr<Call> call, std::function<void(const Receipt&)> handler)
        : _put(std::move(put)), _call(std::move(call)), _handler(std::move(handler)) {}

    void recordsToRead(std::vector<RecordKey>& keys) const override {
        if (!_put.idempotencyKey.empty())
            keys.push_back(receiptKey(_put));
    }

    void stage(Commit& commit) override { _receipt = commit.put(_put, _call); }

    void conclude(Core& core, Status status) override {
        if (status != Status::Ok)
            _receipt = {status};
        if (_call && _receipt.status != Status::Ok)
            core.answer(*_call, {_receipt.status});
        core.defer(std::move(_handler), std::move(_receipt));
    }

private:
    Put _put;
    std::shared_ptr<Call> _call;
    std::function<void(const Receipt&)> _handler;
    Receipt _receipt;
};

class WorkUnit : public Unit {
public:
    explicit WorkUnit(std::unique_ptr<Work> work) : _work(std::move(work)) {}

    void recordsToRead(std::vector<RecordKey>& keys) const override { _work->recordsToRead(keys); }
    void stage(Commit& commit) override { _work->stage(commit); }
    void conclude(Core& core, Status status) override {
        core.deferred.emplace_back([work = _work, status] { work->finish(status); });
    }

private:
    std::shared_ptr<Work> _work;
};

void endLease(Core& core, Hold& hold, Outcome::Verdict verdict) {
    const bool leaves = verdict == Outcome::Verdict::Done || verdict == Outcome::Verdict::Reject;
    core.leases.enter(hold, leaves ? Hold::Phase::Leaving : Hold::Phase::Returning);
}

/// A consumer would otherwise be given the same messages without end while nothing commits.
void giveBackSlowly(Core& core, Hold& hold) {
    auto message = std::make_shared<Message>(*hold.message);
    message->retryAt = core.time.now() + second;
    hold.message = std::move(message);
    core.leases.giveBack(hold);
}

class SettleUnit : public Unit {
public:
    SettleUnit(std::vector<Hold*> holds, Outcome outcome, std::function<void(Status)> handler)
        : _holds(std::move(holds)), _outcome(std::move(outcome)), _handler(std::move(handler)) {}

    void stage(Commit& commit) override {
        for (Hold* hold : _holds)
            commit.settle(*hold, _outcome);
    }

    void conclude(Core& core, Status status) override {
        if (status != Status::Ok)
            for (Hold* hold : _holds)
                giveBackSlowly(core, *hold);
        core.defer(std::move(_handler), status);
    }

private:
    std::vector<Hold*> _holds;
    Outcome _outcome;
    std::function<void(Status)> _handler;
};

/// An idempotency key counts only for a put that is alone in its unit.
bool isKeyed(const UnitOfWork& unit) {
    return unit.puts.size() == 1 && !unit.puts.front().idempotencyKey.empty();
}

class SeriesUnit : public Unit {
public:
    SeriesUnit(Core& core, std::vector<UnitOfWork> units, std::shared_ptr<Series> series,
               std::function<void(std::size_t, Status)> handler)
        : _units(std::move(units)), _series(std::move(series)), _handler(std::move(handler)) {
        for (std::size_t unit = 0; unit < _units.size(); ++unit) {
            endLeases(core, unit, _units[unit].done, Outcome::Verdict::Done);
            endLeases(core, unit, _units[unit].failed, Outcome::Verdict::Retry);
            endLeases(core, unit, _units[unit].rejected, Outcome::Verdict::Reject);
        }
    }

    void recordsToRead(std::vector<RecordKey>& keys) const override {
        for (const UnitOfWork& unit : _units)
            if (isKeyed(unit))
                keys.push_back(receiptKey(unit.puts.front()));
    }

    void stage(Commit& commit) override {
        Status& refusal = commit.refusalIn(*_series);
        auto ending = _endings.begin();
        Outcome outcome;
        for (_staged = 0; _staged < _units.size(); ++_staged) {
            const UnitOfWork& unit = _units[_staged];
            if (_staged + 1 < _units.size())
                prefetch(_units[_staged + 1].puts.data(), _units[_staged + 1].puts.size() * sizeof(Put));
            if (refusal == Status::Ok)
                refusal = _staged == _firstStale ? Status::StaleLease
                          : isKeyed(unit)        ? commit.put(unit.puts.front(), nullptr).status
                                                 : commit.putAll(unit.puts);
            if (refusal != Status::Ok)
                break;
            for (; ending != _endings.end() && ending->unit == _staged; ++ending) {
                outcome.verdict = ending->verdict;
                outcome.by = unit.by;
                if (outcome.verdict != Outcome::Verdict::Done)
                    outcome.error = "refused by " + unit.by;
                commit.settle(*ending->hold, outcome);
            }
        }
        _refusal = refusal;
    }

    void conclude(Core& core, Status status) override {
        if (status == Status::Ok)
            status = _refusal;
        else
            _staged = 0;
        if (status != Status::Ok)
            _series->refusal = status;
        for (const Ending& ending : _endings)
            if (ending.unit >= _staged)
                giveBackSlowly(core, *ending.hold);
        core.defer(std::move(_handler), _staged, status);
    }

private:
    struct Ending {
        std::size_t unit;
        Hold* hold;
        Outcome::Verdict verdict;
    };

    void endLeases(Core& core, std::size_t unit, const std::vector<LeaseId>& leases,
                   Outcome::Verdict verdict) {
        for (const LeaseId lease : leases) {
            if (Hold* hold = core.leases.running(lease)) {
                endLease(core, *hold, verdict);
                _endings.push_back({unit, hold, verdict});
            } else {
                _firstStale = std::min(_firstStale, unit);
            }
        }
    }

    std::vector<UnitOfWork> _units;
    std::shared_ptr<Series> _series;
    std::function<void(std::size_t, Status)> _handler;
    std::vector<Ending> _endings;
    /// The first unit with a lease that had ended already.
    std::size_t _firstStale = SIZE_MAX;
    std::size_t _staged = 0;
    Status _refusal = Status::Ok;
};

class FunctionUnit : public Unit {
public:
    FunctionUnit(std::function<void(Commit&)> stage, std::function<void(Status)> conclude)
        : _stage(std::move(stage)), _conclude(std::move(conclude)) {}

    void stage(Commit& commit) override { _stage(commit); }
    void conclude(Core& /*core*/, Status status) override { _conclude(status); }

private:
    std::function<void(Commit&)> _stage;
    std::function<void(Status)> _conclude;
};

} // namespace

std::unique_ptr<Unit> putUnit(Put put, std::shared_ptr<Call> call,
                              std::function<void(const Receipt&)> handler) {
    return std::make_unique<PutUnit>(std::move(put), std::move(call), std::move(handler));
}

std::unique_ptr<Unit> workUnit(std::unique_ptr<Work> work) {
    return std::make_unique<WorkUnit>(std::move(work));
}

std::unique_ptr<Unit> settleUnit(Core& core, std::vector<Hold*> holds, Outcome outcome,
                                 std::function<void(Status)> handler) {
    for (Hold* hold : holds)
        endLease(core, *hold, outcome.verdict);
    return std::make_unique<SettleUnit>(std::move(holds), std::move(outcome), std::move(handler));
}

std::unique_ptr<Unit> seriesUnit(Core& core, std::vector<UnitOfWork> units, std::shared_ptr<Series> series,
                                 std::function<void(std::size_t, Status)> handler) {
    return std::make_unique<SeriesUnit>(core, std::move(units), std::move(series), std::move(handler));
}

std::unique_ptr<Unit> unitOf(std::function<void(Commit&)> stage, std::function<void(Status)> conclude) {
    return std::make_unique<FunctionUnit>(std::move(stage), std::move(conclude));
}

} // namespace waybill
