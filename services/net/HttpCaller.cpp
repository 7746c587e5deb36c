#include "services/net/HttpCaller.h"

#include "container/Text.h"
#include "services/net/AnswerParser.h"
#include "services/net/Ascii.h"
#include "services/net/ClientStream.h"

#include <mutex>

namespace waybill {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t largestPiece = 256 << 10;

/// A connection that has rested longer may have been forgotten by a firewall.
constexpr std::chrono::seconds longestRest{60};

/// Refuses control characters, and those listed, which would let the text change the request's shape.
const std::string& checked(const std::string& text, std::string_view forbidden, const std::string& what) {
    const auto breaksOut = [&](char letter) {
        return (Poco::Ascii::hasProperties(letter, Poco::Ascii::ACP_CONTROL) && letter != '\t') ||
               forbidden.find(letter) != std::string_view::npos;
    };
    if ((text.empty() && !forbidden.empty()) || std::any_of(text.begin(), text.end(), breaksOut))
        throw std::invalid_argument(what + " cannot be sent in an HTTP request as it is");
    return text;
}

/// All of the head but Host and the empty line.
std::string formatHead(const HttpCall& call, std::uint64_t bodySize) {
    std::string head = checked(call.method, " \t", "the method " + quote(call.method)) + ' ' +
                       checked(call.target, " \t", "the target " + quote(call.target)) + " HTTP/1.1\r\n";
    for (const auto& field : call.headers) {
        const std::string what = "the header " + quote(field.first);
        head += checked(field.first, " \t:", what) + ": " + checked(field.second, {}, what) + "\r\n";
    }
    if (bodySize > 0 || call.method == "POST" || call.method == "PUT")
        head += "Content-Length: " + std::to_string(bodySize) + "\r\n";
    return head;
}

std::string hostHeader(const HttpDestination& destination, const ClientStream& stream) {
    // A loopback listener keeps web pages out by refusing host names that its certificate does not bear.
    if (stream.peerIsLoopback() && !destination.proxy &&
        !(destination.tls && destination.tls->settings().verifiesServer))
        return "Host: localhost:" + std::to_string(destination.port) + "\r\n";
    return "Host: " + checked(destination.authority(), " \t", "the host " + quote(destination.host)) + "\r\n";
}

std::unique_ptr<ClientStream> tunnelTo(const HttpDestination& destination, const Cutter& cutter) try {
    const HttpProxy& proxy = *destination.proxy;
    auto stream = std::make_unique<ClientStream>(proxy.host, proxy.port, destination.connectTime, cutter);
    HttpCall call{"CONNECT", destination.authority()};
    if (!proxy.authorization.empty())
        call.headers.emplace_back("Proxy-Authorization", proxy.authorization);
    stream->queue(formatHead(call, 0) + hostHeader(destination, *stream) + "\r\n");

    // What follows the head of a success belongs to the tunnel, so only the head is read.
    AnswerParser parser(call);
    for (std::string received; parser.answer().status == 0; parser.take(received)) {
        if (stream->hasEnded())
            throw std::runtime_error(stream->howEnded() + " without an answer");
        stream->exchange(received, destination.connectTime);
    }
    if (!parser.answer().succeeded())
        throw std::runtime_error(parser.answer().summary());
    return stream;
} catch (const std::runtime_error& error) {
    throw std::runtime_error("the proxy " + destination.proxy->host + " gives no tunnel: " + error.what());
}

/// One request and its answer.
class Exchange {
public:
    explicit Exchange(const HttpCall& call)
        : _call(call), _unqueued(call.readBody ? call.streamedSize : call.body.size()),
          _piece(formatHead(call, _unqueued)), _parser(call) {}

    HttpAnswer run(ClientStream& stream, const HttpDestination& destination) {
        _piece += hostHeader(destination, stream) + "\r\n";
        queuePiece(stream);
        HttpAnswer& answer = _parser.answer();
        for (;;) {
            const bool refused = answer.status != 0 && !answer.succeeded();
            if (_parser.isComplete() && (refused || hasSentAll(stream)))
                break;
            if (!refused && _unqueued > 0 && !stream.hasUnsent())
                queuePiece(stream);
            try {
                listen(stream, destination.silenceTime);
            } catch (const std::runtime_error&) {
                if (answer.status == 0 ||
                    (answer.succeeded() && (_call.needsAnswerBody || !hasSentAll(stream))))
                    throw;
                break;
            }
        }
        answer.bodyIsWhole = _parser.isComplete();
        return std::move(answer);
    }

    bool leavesStreamUsable(const ClientStream& stream) const {
        return _parser.isComplete() && _parser.allowsKeepAlive() && hasSentAll(stream) && _received.empty();
    }

private:
    bool hasSentAll(const ClientStream& stream) const { return _unqueued == 0 && !stream.hasUnsent(); }

    /// The first piece shares its write with the head.
    void queuePiece(ClientStream& stream) {
        std::size_t size = std::min<std::uint64_t>(_unqueued, largestPiece);
        if (!_call.readBody) {
            _piece.append(_call.body.substr(_call.body.size() - _unqueued, size));
        } else if (size > 0) {
            const std::size_t start = _piece.size();
            _piece.resize(start + size);
            size = std::min(size, _call.readBody(&_piece[start], size));
            if (size == 0)
                throw std::runtime_error("the request's body ended " + std::to_string(_unqueued) +
                                         " bytes early");
            _piece.resize(start + size);
        }
        _unqueued -= size;
        stream.queue(_piece);
        _piece.clear();
    }

    void listen(ClientStream& stream, ClientStream::Duration patience) {
        if (stream.hasEnded())
            throw std::runtime_error(stream.howEnded() +
                                     (!hasSentAll(stream)            ? " before it had the whole request"
                                      : _parser.answer().status == 0 ? " without an answer"
                                                                     : " in the middle of its answer"));
        stream.exchange(_received, patience);
        _parser.take(_received);
        if (_received.size() > AnswerParser::maxHeadBytes + largestPiece)
            throw std::runtime_error("the peer goes on sending after its answer");
        if (stream.hasEndedInOrder())
            _parser.endInOrder();
    }

    const HttpCall& _call;
    std::uint64_t _unqueued;
    std::string _piece;
    std::string _received;
    AnswerParser _parser;
};

} // namespace

std::string HttpDestination::authority() const {
    return (host.find(':') == std::string::npos ? host : '[' + host + ']') + ':' + std::to_string(port);
}

struct HttpCaller::State {
    HttpDestination destination() {
        const std::lock_guard lock(mutex);
        return wanted;
    }

    Cutter cutter;

    std::mutex mutex;
    HttpDestination wanted;

    // Touched by the calling thread only.
    HttpDestination connectedTo;
    std::unique_ptr<ClientStream> resting;
    Clock::time_point restingSince;
};

HttpCaller::HttpCaller(HttpDestination destination) : _state(std::make_unique<State>()) {
    _state->wanted = std::move(destination);
}

HttpCaller::~HttpCaller() = default;

bool HttpCaller::isConnected() const {
    return _state->resting && _state->destination() == _state->connectedTo &&
           Clock::now() - _state->restingSince <= longestRest && _state->resting->isQuiet();
}

void HttpCaller::connect() {
    if (isConnected())
        return;
    const HttpDestination& destination = _state->connectedTo;
    _state->resting.reset();
    _state->connectedTo = _state->destination();
    auto stream = destination.proxy ? tunnelTo(destination, _state->cutter)
                                    : std::make_unique<ClientStream>(destination.host, destination.port,
                                                                     destination.connectTime, _state->cutter);
    if (destination.tls)
        stream->startTls(*destination.tls, destination.host, destination.connectTime);
    _state->resting = std::move(stream);
    _state->restingSince = Clock::now();
}

HttpAnswer HttpCaller::call(const HttpCall& request) {
    Exchange exchange(request);
    connect();
    auto stream = std::move(_state->resting);
    HttpAnswer answer = exchange.run(*stream, _state->connectedTo);
    if (exchange.leavesStreamUsable(*stream)) {
        _state->resting = std::move(stream);
        _state->restingSince = Clock::now();
    }
    return answer;
}

void HttpCaller::setDestination(HttpDestination destination) {
    const std::lock_guard lock(_state->mutex);
    _state->wanted = std::move(destination);
}

void HttpCaller::watchSilence(std::function<void(std::chrono::milliseconds)> watch) {
    _state->cutter.onSilence = std::move(watch);
}

void HttpCaller::cut() {
    _state->cutter.cut();
}

} // namespace waybill
