#include "services/net/HttpConnection.h"

#include "services/net/BodyRefusals.h"

#include <utility>

namespace waybill {

namespace {

/// A longer body of a refused request is not worth reading to keep the connection.
constexpr std::uint64_t longestSkippedBody = 64 << 10;

/// Reading goes on this far behind a request that waits, which is how its client is seen to go.
constexpr std::size_t readAhead = 64 << 10;

Connection::Limits streamLimits(const HttpLimits& limits) {
    return {std::max(readAhead, limits.headBytes), limits.stallTime, limits.lingerTime, limits.handshakeTime};
}

HttpResponse tooLarge(const HttpHandler* handler, const HttpHead& head, const RequestPlan& plan) {
    const std::string cause = plan.maxBody == 0
                                  ? "this request takes no body"
                                  : "the body exceeds " + std::to_string(plan.maxBody) + " bytes";
    const auto* own = dynamic_cast<const BodyRefusals*>(handler);
    return own ? own->refuseBody(head, 413, cause) : HttpResponse::text(413, cause);
}

HttpResponse notStored(const HttpHandler* handler, const HttpHead& head, const HttpResponse& plain) {
    const auto* own = dynamic_cast<const BodyRefusals*>(handler);
    return own ? own->refuseBody(head, plain.status(), "the body could not be stored") : plain;
}

template <typename Judge>
Admission askSafely(const Judge& judge) {
    try {
        return judge();
    } catch (...) {
        return HttpResponse::forCurrentException();
    }
}

} // namespace

HttpConnection::HttpConnection(const Accepted& accepted, HttpContext& context)
    : Connection(accepted, streamLimits(context.limits()), context.site()->tlsFor(accepted.ends)),
      _context(context), _parser(context.limits().headBytes, accepted.ends),
      _replies(accepted.loop, context.workers(), [this] { resume(); }) {
    if (accepted.surplus)
        fail(HttpResponse::text(503, "the server has reached its limit of " +
                                         std::to_string(context.limits().connections) +
                                         " connections, or is short of file descriptors")
                 .header("Retry-After", "1"));
}

void HttpConnection::onOpen() {
    _parser.setEnds(ends());
    _context.site()->handler->connected(ends());
}

std::shared_ptr<const TlsContext> HttpConnection::currentTls() const {
    return _context.site()->tlsFor(ends());
}

std::string HttpConnection::plainTextRefusal() const {
    const std::string line = "this port speaks TLS; call it with https://\n";
    return "HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\nConnection: close\r\nContent-Length: " +
           std::to_string(line.size()) + "\r\n\r\n" + line;
}

void HttpConnection::answer(ReplyQueue::Id id, HttpResponse response, WrittenCallback written) {
    _replies.answer(id, std::move(response), std::move(written));
    resume();
}

void HttpConnection::abort(ReplyQueue::Id id) {
    _replies.watchClient(id, [] {}); // The client has not gone, so the handler's callback is not due.
    _replies.cut(id);
    resume();
}

void HttpConnection::watchClient(ReplyQueue::Id id, Task onGone) {
    _replies.watchClient(id, std::move(onGone));
    catchUp();
    resume();
}

std::size_t HttpConnection::advance(std::string_view input) {
    std::string_view rest = input;
    do {
        try {
            while (step(rest)) {
            }
        } catch (const HttpError& error) {
            fail(HttpResponse::text(error.status(), error.what()));
        }
        if (inputEnded())
            onInputEnded();
    } while (_replies.write(output()));

    updateDeadline();
    if (!_replies.isSealed())
        return input.size() - rest.size();
    dropIncoming();
    if (_replies.empty())
        finish();
    return input.size();
}

bool HttpConnection::step(std::string_view& input) {
    _need = Need::Nothing;
    if (_replies.isSealed())
        return false;
    if (_incoming.upload && _incoming.upload->failure()) {
        fail(notStored(_incoming.handler.get(), _incoming.request.head, *_incoming.upload->failure()));
        return false;
    }
    if (_phase == Phase::Head)
        return readHead(input);
    if (_phase == Phase::Postponed)
        return judgeAgain();
    return _phase == Phase::Whole ? dispatch() : readBody(input);
}

bool HttpConnection::mayReadRequest() const {
    const HttpLimits& limits = _context.limits();
    return (!_exclusive || _replies.empty()) && _replies.size() < limits.pipelinedRequests &&
           _replies.requestBytes() < limits.pipelinedBytes && output().size() < limits.unwrittenBytes;
}

bool HttpConnection::readHead(std::string_view& input) {
    if (!mayReadRequest())
        return false;
    const std::size_t available = input.size();
    if (!_parser.readHead(input, _incoming.request.head)) {
        const bool begun = input.find_first_not_of("\r\n") != std::string_view::npos;
        _need = begun ? Need::RestOfHead : Need::NextRequest;
        return false;
    }
    _incoming.headBytes = available - input.size();
    _incoming.framing = _parser.framing();
    _isFirstRequest = false;
    _exclusive = false;
    _timed = Need::Nothing;
    admit();
    return true;
}

void HttpConnection::admit() {
    const auto site = _context.site();
    if (!meets(site->tlsFor(ends())))
        return fail(HttpResponse::text(503, "the listener's TLS settings have changed; connect again"));
    _incoming.handler = site->handler;
    follow(askSafely([this] { return _incoming.handler->admit(_incoming.request.head); }));
}

void HttpConnection::postpone(Postponement later) {
    _phase = Phase::Postponed;
    const std::weak_ptr self = std::static_pointer_cast<HttpConnection>(shared_from_this());
    later.start([self, home = loop().handle(), judge = std::move(later.judge)] {
        home.post([self, judge] {
            if (const auto open = self.lock(); open && !open->isClosed()) {
                open->_incoming.judge = judge;
                open->resume();
            }
        });
    });
}

bool HttpConnection::judgeAgain() {
    if (!_incoming.judge)
        return false;
    follow(askSafely(std::exchange(_incoming.judge, {})));
    return true;
}

void HttpConnection::follow(Admission admission) {
    if (auto* later = std::get_if<Postponement>(&admission))
        return postpone(std::move(*later));
    if (auto* refusal = std::get_if<HttpResponse>(&admission))
        return refuse(std::move(*refusal));

    RequestPlan& plan = _incoming.plan = std::get<RequestPlan>(std::move(admission));
    const std::uint64_t announced = _incoming.request.head.bodySize().value_or(0);
    if (announced > plan.maxBody)
        return refuse(tooLarge(_incoming.handler.get(), _incoming.request.head, plan));
    if (announced <= plan.gatherLimit)
        _incoming.request.body.reserve(announced);
    if (_incoming.framing.expectsContinue)
        _replies.addContinue();
    _phase = Phase::Body;
}

bool HttpConnection::readBody(std::string_view& input) {
    if (_parser.bodyIsComplete()) {
        if (_incoming.upload)
            _incoming.upload->end();
        if (_phase == Phase::Skip)
            nextRequest();
        else
            _phase = Phase::Whole;
        return true;
    }
    if (_incoming.upload && !_incoming.upload->hasRoom())
        return false;
    const std::string_view piece = _parser.readBody(input);
    if (piece.empty()) {
        _need = Need::RestOfBody;
        return _parser.bodyIsComplete();
    }
    _timed = Need::Nothing;
    if (_phase == Phase::Body)
        store(piece);
    return true;
}

void HttpConnection::store(std::string_view piece) {
    HttpRequest& request = _incoming.request;
    RequestPlan& plan = _incoming.plan;
    request.bodySize += piece.size();
    if (request.bodySize > plan.maxBody)
        return fail(tooLarge(_incoming.handler.get(), _incoming.request.head, plan));

    if (!_incoming.upload && plan.makeSink &&
        request.head.bodySize().value_or(request.bodySize) > plan.gatherLimit) {
        _incoming.upload = std::make_unique<Upload>(
            loop(), _context.workers(),
            [handler = _incoming.handler, makeSink = plan.makeSink] { return makeSink(); },
            [this] { resume(); });
        _incoming.upload->append(std::exchange(request.body, {}));
    }
    if (_incoming.upload)
        _incoming.upload->append(piece);
    else
        request.body.append(piece);
}

bool HttpConnection::dispatch() {
    if (_incoming.upload && !_incoming.upload->isFinished())
        return false;
    _exclusive = !_incoming.plan.overlaps;
    if (_exclusive && !_replies.empty())
        return false;

    HttpRequest& request = _incoming.request;
    if (_incoming.upload)
        request.sink = _incoming.upload->takeSink();
    const Responder responder(loop(), std::static_pointer_cast<HttpConnection>(shared_from_this()),
                              _replies.reserve(_incoming.framing, _incoming.headBytes + request.body.size()));
    try {
        _incoming.plan.handle(request, responder);
    } catch (...) {
        responder.send(HttpResponse::forCurrentException());
    }
    if (request.sink)
        _context.workers().post([sink = std::shared_ptr(std::move(request.sink))] {});
    nextRequest();
    return true;
}

void HttpConnection::nextRequest() {
    if (!_incoming.framing.keepAlive)
        _replies.seal();
    dropIncoming();
    _phase = Phase::Head;
}

void HttpConnection::dropIncoming() {
    _incoming = {};
    _incoming.request.body.shrink_to_fit(); // Assigning an empty string keeps the old one's memory.
}

/// Answers a request whose body is still unread.
void HttpConnection::refuse(HttpResponse response) {
    // A client that asked for `100 Continue` may or may not send the body now.
    const auto size = _incoming.request.head.bodySize();
    if (!size || *size > longestSkippedBody || _incoming.framing.expectsContinue ||
        !_incoming.framing.keepAlive)
        return fail(std::move(response));
    _replies.answer(_replies.reserve(_incoming.framing, 0), std::move(response));
    _phase = Phase::Skip;
}

/// Makes this the last reply, unless the request being read has had one.
void HttpConnection::fail(HttpResponse response) {
    if (_phase != Phase::Skip && !_replies.isSealed())
        _replies.answer(_replies.reserve(_incoming.framing, 0), std::move(response));
    _replies.seal();
}

void HttpConnection::onInputEnded() {
    if (_need == Need::NextRequest)
        _replies.seal();
    else if (_need != Need::Nothing)
        fail(HttpResponse::text(400, "the request was cut short"));
    _replies.cutWatchers();
}

void HttpConnection::updateDeadline() {
    const bool clientMayWait = _need == Need::NextRequest || _incoming.framing.expectsContinue;
    const bool repliesAreDue = !_replies.empty() || !output().empty();
    const Need timed = _replies.isSealed() || (clientMayWait && repliesAreDue) ? Need::Nothing : _need;
    if (timed == Need::Nothing) {
        expectInputBy(Clock::time_point::max());
    } else if (timed != _timed) {
        const HttpLimits& limits = _context.limits();
        const bool awaitsHead = timed == Need::RestOfHead || _isFirstRequest;
        expectInputBy(loop().now() + (awaitsHead                  ? limits.headTime
                                      : timed == Need::RestOfBody ? limits.stallTime
                                                                  : limits.idleTime));
    }
    _timed = timed;
}

void HttpConnection::onSilence() {
    if (_timed == Need::NextRequest)
        _replies.seal();
    else
        fail(HttpResponse::text(408, _timed == Need::RestOfHead ? "the request's headers took too long"
                                                                : "the request's body stopped arriving"));
}

bool HttpConnection::onStop() {
    _replies.seal();
    return !_replies.empty();
}

void HttpConnection::onClosed() {
    dropIncoming();
    _replies.cutAll();
}

std::size_t HttpConnection::heldBytes() const {
    const HttpRequest& request = _incoming.request;
    return _incoming.headBytes + request.head.headers().capacity() * sizeof(HttpHeader) +
           request.body.capacity() + (_incoming.upload ? _incoming.upload->heldBytes() : 0);
}

void HttpConnection::onCrowdedOut(const std::string& cause) {
    fail(HttpResponse::text(503, cause).header("Retry-After", "1"));
}

} // namespace waybill
