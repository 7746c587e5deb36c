#include "services/link/Fetcher.h"

#include "services/queue/Codec.h"

#include <utility>

namespace waybill::link {

struct Fetcher::Returns {
    std::mutex mutex;
    std::size_t awaited = 0;
    std::vector<Errand> done;
    std::vector<std::uint64_t> underWay;
};

Fetcher::Fetcher(Engine& engine, std::string link, Serve serve, SendAside sendAside, Log log, Wake wake)
    : _engine(engine), _link(std::move(link)), _serve(std::move(serve)), _sendAside(std::move(sendAside)),
      _log(std::move(log)), _wake(std::move(wake)), _backoff(engine.self().server + " fetches " + _link),
      _returns(std::make_shared<Returns>()) {}

void Fetcher::configure(const LinkSettings& settings, Millis timeout) {
    const std::lock_guard lock(_mutex);
    // Only a wait that has run out shows that the server has frozen, and that another address may be better.
    const Millis longestWait = settings.addresses.size() > 1 ? 4 * second : never;
    _template = {std::min(timeout / 3, longestWait), settings.compresses, settings.sender.bandwidth};
    _retry = settings.sender.retry;
    _refusal.clear();
}

void Fetcher::setPaused(bool paused) {
    {
        const std::lock_guard lock(_mutex);
        _standing.paused = paused;
    }
    retryNow();
}

void Fetcher::retryNow() {
    {
        const std::lock_guard lock(_mutex);
        _standing.status.retryTime = 0;
    }
    _wake();
}

void Fetcher::addTo(Standing& standing) const {
    const std::lock_guard lock(_mutex);
    const LinkStatus& own = _standing.status;
    LinkStatus& status = standing.status;
    if (status.server.empty())
        status.server = own.server;
    if (status.error.empty()) {
        status.error = own.error.empty() ? _refusal : own.error;
        status.retryTime = own.retryTime;
    }
    if (own.lastErrorTime > status.lastErrorTime)
        standing.noteError(own.lastError, own.lastErrorTime);
    status.lastSuccessTime = std::max(status.lastSuccessTime, own.lastSuccessTime);
    if (standing.askingSince == 0)
        standing.askingSince = _standing.askingSince;
}

std::optional<Request> Fetcher::nextRequest() {
    Request request{Request::Type::Fetch, _engine.self(), _link};
    const Millis now = _engine.now();
    const std::scoped_lock lock(_mutex, _returns->mutex);
    if (_standing.paused || _standing.status.retryTime > now || _returns->awaited != 0)
        return std::nullopt;
    request.fetch = _template;
    request.fetch.done = _returns->done;
    request.fetch.underWay = _returns->underWay;
    // An answer at once shows that the link is up.
    if (_failures != 0 || _standing.status.lastSuccessTime == 0)
        request.fetch.wait = 0;
    if (_standing.askingSince == 0)
        _standing.askingSince = now + *request.fetch.wait;
    return request;
}

Millis Fetcher::nextTime() const {
    const std::lock_guard lock(_mutex);
    return _standing.paused || _standing.status.retryTime == 0 ? never : _standing.status.retryTime;
}

void Fetcher::onResponse(Response response) {
    _returns = std::make_shared<Returns>();
    std::unique_lock lock(_mutex);
    const bool paused = _standing.paused;
    lock.unlock();
    if (!paused && !response.errands.empty())
        runAll(response);

    _failures = 0;
    lock.lock();
    _standing.askingSince = _standing.status.retryTime = 0;
    _standing.status.server = response.from.server;
    _standing.status.lastSuccessTime = _engine.now();
    const bool wasDown = !std::exchange(_standing.status.error, {}).empty();
    lock.unlock();
    if (wasDown)
        _log(Severity::Information, "link " + _link + " collects again, from " + response.from.server);
}

void Fetcher::runAll(const Response& response) try {
    for (const Errand& errand : response.errands)
        run(errand, response.from);
    const std::lock_guard lock(_mutex);
    _refusal.clear();
} catch (const FormatError& error) {
    std::unique_lock lock(_mutex);
    if (std::exchange(_refusal, error.what()) != error.what()) {
        lock.unlock();
        _log(Severity::Warning, "link " + _link + " refuses what it collects: " + error.what());
    }
    throw;
}

void Fetcher::run(const Errand& errand, const Peer& hub) {
    Request request = decodeRequest(errand.frame);
    if (request.from.server != hub.server || request.type == Request::Type::Fetch)
        throw FormatError("an errand is not a request of the server that answered");

    if (request.type == Request::Type::Collect || request.type == Request::Type::Trace) {
        _returns->underWay.push_back(errand.number);
        return _serve(std::move(request), [send = _sendAside, number = errand.number,
                                           link = _link](const std::optional<Response>& response) {
            if (response)
                send({.type = Request::Type::Fetch,
                      .from = response->from,
                      .link = link,
                      .fetch = {.done = {{number, encode(*response)}}}});
        });
    }
    {
        const std::lock_guard lock(_returns->mutex);
        ++_returns->awaited;
    }
    _serve(std::move(request), [returns = _returns, wake = _wake,
                                number = errand.number](const std::optional<Response>& response) {
        {
            const std::lock_guard lock(returns->mutex);
            --returns->awaited;
            if (response)
                returns->done.push_back({number, encode(*response)});
        }
        wake();
    });
}

// The hub takes an errand that is not mentioned again for lost, and its sender repeats it.
void Fetcher::onFailure(const std::string& cause) {
    _returns = std::make_shared<Returns>();
    const Millis now = _engine.now();
    std::unique_lock lock(_mutex);
    _standing.noteError(cause, now);
    if (++_failures == 1)
        return;
    _standing.status.retryTime = now + _backoff.after(_retry, _failures - 1);
    if (std::exchange(_standing.status.error, cause) != cause) {
        lock.unlock();
        _log(Severity::Warning, "link " + _link + " cannot collect: " + cause);
    }
}

} // namespace waybill::link
