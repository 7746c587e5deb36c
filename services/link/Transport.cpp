#include "services/link/Transport.h"

#include "container/Text.h"
#include "services/net/ThreadName.h"

#include <algorithm>
#include <condition_variable>
#include <thread>

namespace waybill::link {
namespace {

/// How long an answer may be overdue before the other addresses are greeted, and how long a greeting may
/// take.
constexpr std::chrono::milliseconds overdueTime{1500};
constexpr std::chrono::milliseconds greetingTime{2000};

} // namespace

void Addresses::set(std::vector<HttpDestination> all) {
    const std::lock_guard lock(_mutex);
    if (all != _configured)
        _inTurn = _configured = std::move(all);
}

std::vector<HttpDestination> Addresses::inTurn() const {
    const std::lock_guard lock(_mutex);
    return _inTurn;
}

void Addresses::prefer(const HttpDestination& address) {
    const std::lock_guard lock(_mutex);
    std::rotate(_inTurn.begin(), std::find(_inTurn.begin(), _inTurn.end(), address), _inTurn.end());
}

class Transport::State {
public:
    State(Addresses& addresses, const CarrierFactory& carrier, const Engine& engine)
        : _addresses(addresses), _engine(engine), _factory(carrier), _carrier(carrier.make(_caller)) {
        _caller.watchSilence([this](std::chrono::milliseconds silence) { onSilence(silence); });
        _carrier->maySend = [&engine] { return !isAbsence(engine.availability()); };
    }

    void start(Dialogue& dialogue) {
        std::unique_lock lock(_mutex);
        // Each reload comes here again, while the thread reads the pointer without the lock.
        if (_dialogue)
            return;
        _dialogue = &dialogue;
        const bool woken = _woken;
        lock.unlock();
        if (woken)
            wake();
    }

    void wake() {
        const std::lock_guard lock(_mutex);
        _woken = true;
        if (_dialogue && !_stopped && !_thread.joinable())
            _thread = std::thread([this] { run(); });
        _changed.notify_one();
    }

    void stop() {
        {
            const std::lock_guard lock(_mutex);
            _stopped = true;
        }
        _changed.notify_one();
        _caller.cut();
        if (_thread.joinable())
            _thread.join();
    }

private:
    void run() {
        nameThisThread("link");
        for (Millis next = 0; waitUntil(next);) {
            _caller.setDestination(_addresses.inTurn().front());
            if (!_caller.isConnected())
                _dialogue->onDisconnected();
            const auto request = _dialogue->nextRequest();
            next = request ? 0 : _dialogue->nextTime();
            if (!request)
                continue;
            try {
                _dialogue->onResponse(carry(*request));
            } catch (...) {
                if (waitUntil(0))
                    _dialogue->onFailure(currentErrorText());
            }
        }
    }

    /// A server that wakes after its term must not deliver, nor pass for the one that has taken its place.
    void requireTerm() const {
        if (const Status status = _engine.availability(); isAbsence(status))
            throw std::runtime_error(std::string(describe(status)));
    }

    // Any request may be repeated, and a batch is taken only by the server that it names.
    Response carry(const Request& request) {
        const auto addresses = _addresses.inTurn();
        std::set<std::string> causes;
        for (const HttpDestination& address : addresses) {
            requireTerm();
            try {
                _caller.setDestination(address);
                _underWay = {&request, &address};
                Response response = _carrier->carry(request);
                _addresses.prefer(address);
                return response;
            } catch (...) {
                if (addresses.size() == 1)
                    throw;
                causes.insert(address.authority() + ": " + currentErrorText());
            }
        }
        std::string all;
        for (const auto& cause : causes)
            all.append(all.empty() ? "" : "; ").append(cause);
        throw std::runtime_error(all);
    }

    /// A server that is only slow keeps its request, for the whole of linkTimeout.
    void onSilence(std::chrono::milliseconds silence) {
        const Request& request = *_underWay.first;
        const HttpDestination& current = *_underWay.second;
        const Millis wait = request.type == Request::Type::Fetch ? request.fetch.wait.value_or(0) : 0;
        if (silence < overdueTime + std::chrono::milliseconds(wait))
            return;
        for (const HttpDestination& other : _addresses.inTurn()) {
            if (other == current || !answersGreeting(other, request))
                continue;
            if (answersGreeting(current, request))
                return;
            _addresses.prefer(other);
            throw std::runtime_error("it has fallen silent, and " + other.authority() + " answers");
        }
    }

    bool answersGreeting(HttpDestination address, const Request& request) try {
        const auto checkStopped = [this](std::chrono::milliseconds /*silence*/) {
            if (const std::lock_guard lock(_mutex); _stopped)
                throw std::runtime_error("the link has stopped");
        };
        checkStopped({});
        requireTerm();
        address.connectTime = address.silenceTime = greetingTime;
        HttpCaller caller(std::move(address));
        caller.watchSilence(checkStopped);
        _factory.make(caller)->carry({Request::Type::Greeting, request.from, request.link});
        return true;
    } catch (const std::exception&) {
        return false;
    }

    /// Until then or until woken. False once stopped.
    bool waitUntil(Millis time) {
        const Millis delay = std::min(time - _engine.now(), hour);
        std::unique_lock lock(_mutex);
        if (delay > 0)
            _changed.wait_for(lock, std::chrono::milliseconds(delay), [&] { return _woken || _stopped; });
        _woken = false;
        return !_stopped;
    }

    Addresses& _addresses;
    const Engine& _engine;
    HttpCaller _caller{HttpDestination()};
    const CarrierFactory _factory;
    const std::shared_ptr<Carrier> _carrier;
    /// While the caller is at work.
    std::pair<const Request*, const HttpDestination*> _underWay;

    std::mutex _mutex;
    std::condition_variable _changed;
    Dialogue* _dialogue = nullptr;
    bool _woken = false;
    bool _stopped = false;
    std::thread _thread;
};

Transport::Transport(Addresses& addresses, const CarrierFactory& carrier, const Engine& engine)
    : _state(std::make_shared<State>(addresses, carrier, engine)) {}

Transport::~Transport() {
    stop();
}

Wake Transport::wake() const {
    return [state = _state] { state->wake(); };
}

void Transport::start(Dialogue& dialogue) {
    _state->start(dialogue);
}

void Transport::stop() {
    _state->stop();
}

} // namespace waybill::link
