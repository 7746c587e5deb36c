#include "services/link/Backchannel.h"

#include "container/Text.h"
#include "services/link/Reception.h"
#include "services/queue/Codec.h"

#include <algorithm>
#include <utility>

namespace waybill::link {

using std::chrono::milliseconds;

class Backchannel::Turn {
public:
    explicit Turn(std::mutex& mutex) : _lock(mutex) {}

    ~Turn() {
        _lock.unlock();
        for (const auto& action : _deferred)
            action();
    }

    void defer(Task action) { _deferred.push_back(std::move(action)); }

private:
    std::unique_lock<std::mutex> _lock;
    std::vector<Task> _deferred;
};

Backchannel::Backchannel(Engine& engine, EventLoop& timers, std::string id)
    : _engine(engine), _timers(timers), _self(engine.self()), _id(std::move(id)),
      _lastNumber(std::uint64_t{std::random_device()()} << 30) {}

void Backchannel::setTimeout(Millis timeout) {
    const std::lock_guard lock(_mutex);
    _timeout = timeout;
}

Task Backchannel::later(std::function<void(Backchannel&, Turn&)> action) {
    return [weak = weak_from_this(), action = std::move(action)] {
        if (const auto self = weak.lock()) {
            Turn turn(self->_mutex);
            if (!self->_closed)
                action(*self, turn);
        }
    };
}

std::string Backchannel::causeOfAbsence() const {
    if (_loss.empty() && _engine.now() - _fetchedAt > _timeout)
        return "it has stopped calling";
    return _loss;
}

bool Backchannel::isThere() const {
    const std::lock_guard lock(_mutex);
    return causeOfAbsence().empty();
}

void Backchannel::addTo(Standing& standing) const {
    const std::lock_guard lock(_mutex);
    LinkStatus& status = standing.status;
    status.address = _address;
    status.retryTime = 0;
    status.lastSuccessTime = std::max(status.lastSuccessTime, _fetchedAt);
    if (const std::string absence = causeOfAbsence(); !absence.empty()) {
        status.error = absence;
        if (const Millis since = _loss.empty() ? _fetchedAt + _timeout : _lostAt;
            since > status.lastErrorTime)
            standing.noteError(absence, since);
    }
}

void Backchannel::ask(const Request& request, Millis patience, Answered answered) {
    std::unique_lock lock(_mutex);
    const bool compresses = _compresses;
    lock.unlock();
    std::string frame = compresses ? compress(encode(request)) : encode(request);

    Turn turn(_mutex);
    const auto number = ++_lastNumber;
    Call& call = _calls[number] = {std::move(answered), {}, frame.size(), std::move(frame)};
    if (std::string absence = causeOfAbsence(); !absence.empty())
        return end(turn, number, {{}, std::move(absence)});
    call.deadline = _timers.after(milliseconds(patience), later([number](Backchannel& self, Turn& then) {
                                      self.end(then, number, {{}, "it has not answered in time"});
                                  }));
    flush(turn);
}

void Backchannel::end(Turn& turn, std::uint64_t call, Result result) {
    auto ended = _calls.extract(call);
    if (!ended)
        return;
    if (!_closed)
        _timers.cancel(ended.mapped().deadline);
    if (result.response)
        result.response->wireBytes = ended.mapped().wireBytes;
    turn.defer([answered = std::move(ended.mapped().answered), result = std::move(result)]() mutable {
        answered(std::move(result));
    });
}

void Backchannel::endAll(Turn& turn, const std::string& cause) {
    while (!_calls.empty())
        end(turn, _calls.begin()->first, {{}, cause});
}

bool Backchannel::onFetch(const Fetch& fetch, std::uint64_t session, const std::string& address,
                          const Responder& responder) {
    Turn turn(_mutex);
    if (_closed) {
        turn.defer([responder] { responder.abort(); });
        return false;
    }
    takeReturns(turn, fetch);
    if (!fetch.wait) {
        turn.defer([responder, self = _self] { respondTo(responder, Response{self}); });
        return false;
    }

    const bool restarted = std::exchange(_session, session) != session;
    const bool arrives = restarted || !causeOfAbsence().empty();
    if (restarted)
        endAll(turn, "it has restarted");
    for (const auto call : std::exchange(_handedOver, {}))
        if (std::find(fetch.underWay.begin(), fetch.underWay.end(), call) == fetch.underWay.end())
            end(turn, call, {{}, "its connection broke"});
    _address = address;
    _compresses = fetch.compresses;
    _fetchedAt = _engine.now();
    _loss.clear();
    hold(turn, std::min(*fetch.wait, _timeout / 3), responder);
    return arrives;
}

void Backchannel::takeReturns(Turn& turn, const Fetch& fetch) {
    for (const Errand& done : fetch.done) {
        try {
            Response response = decodeResponse(done.frame);
            if (response.from.server != _id)
                throw FormatError("it answers as " + quote(response.from.server));
            // Nothing proves a store's number, and another's would get it what is bound to that server.
            response.from.store = checksumOf(_id);
            end(turn, done.number, {std::move(response)});
        } catch (const FormatError& error) {
            end(turn, done.number, {{}, error.what()});
        }
    }
}

// A fetch that still waits is on a connection that the branch has given up.
void Backchannel::hold(Turn& turn, Millis wait, const Responder& responder) {
    if (const auto stale = std::exchange(_waiting, std::nullopt)) {
        _timers.cancel(stale->heartbeat);
        turn.defer([given = stale->responder] { given.abort(); });
    }
    const auto number = _lastFetch = ++_lastNumber;
    const auto heartbeat = later([number](Backchannel& self, Turn& then) {
        if (self._lastFetch == number)
            self.flush(then);
    });
    _waiting = {responder, number, _timers.after(milliseconds(wait), heartbeat)};
    if (std::any_of(_calls.begin(), _calls.end(),
                    [](const auto& call) { return !call.second.frame.empty(); }))
        return flush(turn);
    turn.defer([responder, gone = later([number](Backchannel& self, Turn& then) {
                               if (self._lastFetch == number)
                                   self.lose(then, "its connection has closed");
                           })] { responder.onGone(gone); });
}

void Backchannel::flush(Turn& turn) {
    const auto waiting = std::exchange(_waiting, std::nullopt);
    if (!waiting)
        return;
    _timers.cancel(waiting->heartbeat);
    Response response{_self};
    for (auto& [number, call] : _calls) {
        if (call.frame.empty())
            continue;
        response.errands.push_back({number, std::exchange(call.frame, {})});
        _handedOver.push_back(number);
    }
    const auto lost = later([number = waiting->number](Backchannel& self, Turn& then) {
        if (self._lastFetch == number)
            self.lose(then, "its connection broke");
    });
    turn.defer([responder = waiting->responder, response = std::move(response), lost] {
        respondTo(responder, response, [lost](bool written) {
            if (!written)
                lost();
        });
    });
}

void Backchannel::lose(Turn& turn, const std::string& cause) {
    if (const auto waiting = std::exchange(_waiting, std::nullopt)) {
        _timers.cancel(waiting->heartbeat);
        turn.defer([responder = waiting->responder] { responder.abort(); });
    }
    _loss = cause;
    _lostAt = _engine.now();
    endAll(turn, cause);
}

void Backchannel::noteRefusal(const std::string& cause) {
    Turn turn(_mutex);
    if (!_closed && !causeOfAbsence().empty())
        lose(turn, "its calls are refused: " + cause);
}

void Backchannel::prompt() {
    Turn turn(_mutex);
    flush(turn);
}

void Backchannel::close() {
    Turn turn(_mutex);
    if (!_closed)
        lose(turn, "the link has stopped");
    _closed = true;
}

} // namespace waybill::link
