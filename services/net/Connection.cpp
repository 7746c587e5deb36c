#include "services/net/Connection.h"

#include "services/net/NetLog.h"
#include "services/net/WorkerPool.h"
#include "services/net/tls/TlsSession.h"

#include <Poco/Ascii.h>
#include <Poco/Net/StreamSocket.h>

#include <optional>
#include <utility>

namespace waybill {

namespace {

constexpr int largestRead = 256 << 10;
constexpr std::size_t largestEncryption = 256 << 10;
constexpr auto never = Connection::Clock::time_point::max();

/// What one read or write did.
struct Transfer {
    enum Outcome { Moved, WouldBlock, Ended, Broken } outcome;
    std::size_t count = 0;
};

/// POCO reports a socket that would block by a negative result or by an exception, depending on the
/// call and the version.
template <typename Call>
Transfer transfer(Call&& call) {
    try {
        const int count = call();
        if (count > 0)
            return {Transfer::Moved, static_cast<std::size_t>(count)};
        return {count == 0 ? Transfer::Ended : Transfer::WouldBlock};
    } catch (const Poco::Exception& error) {
        return {error.code() == EAGAIN || error.code() == EINTR ? Transfer::WouldBlock : Transfer::Broken};
    }
}

/// A handshake takes as long as fifty puts, so a crowd of callers gets half of the cores and none of a loop.
WorkerPool& handshakeWorkers() {
    static WorkerPool workers("handshake", std::max(std::thread::hardware_concurrency() / 2, 1U));
    return workers;
}

} // namespace

/// What the peer has sent, on its way to a worker and back.
struct Connection::HandshakeStep {
    std::unique_ptr<TlsSession> session;
    std::string wire;
    std::string plain;
    std::optional<std::string> failure;
};

struct Connection::Written {
    Transfer transfer;
    std::size_t offered;
};

Connection::Connection(const Accepted& accepted, const Limits& limits, std::shared_ptr<const TlsContext> tls)
    : _loop(accepted.loop), _socket(std::make_unique<Poco::Net::StreamSocket>(accepted.socket)),
      _ends(accepted.ends), _limits(limits), _warnings(accepted.warnings), _met(tls) {
    if (!tls)
        return;
    _tls = std::make_unique<TlsSession>(*tls);
    _ends.tls = std::move(tls);
    _state = State::Handshaking;
    _inputDeadline = _loop.now() + _limits.handshakeTime;
}

Connection::~Connection() = default;

/// Every event passes through here, so that the loop's view is brought up to date in one place, and
/// an unexpected failure costs this connection only.
template <typename Step>
void Connection::perform(Step&& step) {
    if (isClosed())
        return;
    try {
        step();
        if (isClosed())
            return;
        scheduleFlush();
        updateWatch();
        updateTimer();
        _memory.set(memoryInUse());
    } catch (...) {
        logNetFailure("serving a connection");
        close();
    }
}

void Connection::open(Task release) {
    _release = std::move(release);
    _memory.onRevoked = [weak = weak_from_this(), loop = _loop.handle()] {
        loop.post([weak] {
            if (const auto self = weak.lock())
                self->perform([&] { self->makeRoom(); });
        });
    };
    perform([this] {
        if (_state == State::Open)
            begin();
        offer({});
    });
}

void Connection::begin() {
    _state = State::Open;
    _inputDeadline = never;
    if (_tls)
        _ends.peerCertificate = _tls->peerCertificate();
    if (meets(currentTls()))
        onOpen();
    else
        close();
}

void Connection::review() {
    perform([this] {
        // A handshake is reviewed when it ends, and one that has failed has no protocol behind it.
        const bool served = _ends.tls ? _tls && _tls->isEstablished() : true;
        if (served && !meets(currentTls()))
            close();
    });
}

bool Connection::meets(const std::shared_ptr<const TlsContext>& tls) {
    if (tls == _met)
        return true;
    const std::string objection = !tls    ? "the listener no longer uses TLS"
                                  : !_tls ? "the listener now uses TLS"
                                          : _tls->objectionOf(*tls);
    if (objection.empty())
        _met = tls;
    else
        _warnings.warn("closing the connection from " + _ends.peer.toString() + ": " + objection);
    return objection.empty();
}

void Connection::resume() {
    perform([this] { offer({}); });
}

void Connection::stop() {
    perform([this] {
        if ((_state == State::Open && onStop()) || !_output.empty())
            offer({});
        else
            close();
    });
}

void Connection::finish() {
    _state = State::Finishing;
    _inputDeadline = never;
}

void Connection::close() {
    if (isClosed())
        return;
    _state = State::Closed;
    // Callers up the stack, and a flush already scheduled, still refer to this object.
    _loop.atEndOfTurn([self = shared_from_this()] {});
    _loop.cancel(_timer);
    _loop.watch(*_socket, *this, false, false);
    _socket->close();
    _output.discard();
    _memory.release();
    runLogged("closing a connection", [this] { onClosed(); });
    _release();
}

void Connection::onReady(bool readable, bool writable) {
    perform([&] {
        if (writable && _awaitingRoom)
            flush();
        if (readable && _watchingReads && !isClosed() && !MemoryClaim::isBackedUp())
            receive();
    });
}

void Connection::receive() {
    thread_local const auto buffer = std::make_unique_for_overwrite<char[]>(largestRead);
    const Transfer read = transfer([this] { return _socket->receiveBytes(buffer.get(), largestRead); });
    if (read.outcome == Transfer::WouldBlock)
        return;
    _memory.noteProgress();
    _inputEnded = read.outcome != Transfer::Moved;
    if (read.outcome == Transfer::Broken || (_inputEnded && _state == State::Lingering))
        close();
    else if (_tls)
        decrypt({buffer.get(), read.count});
    else
        offer({buffer.get(), read.count});
}

void Connection::decrypt(std::string_view wire) {
    if (_state == State::Handshaking)
        return continueHandshake(wire);
    if (_state != State::Open)
        return;
    thread_local std::string plain;
    plain.clear();
    try {
        _tls->receive(wire, plain);
    } catch (const TlsError&) {
        return close();
    }
    _inputEnded = _inputEnded || _tls->peerHasClosed();
    offer(plain);
}

void Connection::continueHandshake(std::string_view wire) {
    if (wire.empty())
        return failHandshake("the peer closed the connection");
    if (!_tls->hasHeardPeer() && Poco::Ascii::isAlpha(wire.front())) {
        _tls.reset();
        _output.append(plainTextRefusal());
        return failHandshake("the peer sent plain text");
    }
    // What is unsent leaves with the session, and is offered to the socket again when that returns.
    _awaitingRoom = false;
    const auto step = std::make_shared<HandshakeStep>(HandshakeStep{std::move(_tls), std::string(wire)});
    handshakeWorkers().post(
        [step, weak = weak_from_this(), loop = _loop.handle(), deadline = _inputDeadline] {
            if (weak.expired() || Clock::now() > deadline)
                return;
            try {
                step->session->receive(step->wire, step->plain);
            } catch (const std::exception& error) {
                step->failure = error.what();
            }
            loop.post([step, weak] {
                if (const auto self = weak.lock())
                    self->perform([&] { self->onHandshakeStep(*step); });
            });
        });
}

void Connection::onHandshakeStep(HandshakeStep& step) {
    if (_state != State::Handshaking)
        return;
    _tls = std::move(step.session);
    if (step.failure)
        return failHandshake(*step.failure);
    _inputEnded = _tls->peerHasClosed();
    if (_tls->isEstablished())
        begin();
    else if (_inputEnded)
        failHandshake("the peer closed the connection");
    offer(step.plain);
}

/// A peer that has said nothing, as a port check does, is not worth a warning.
void Connection::failHandshake(const std::string& cause) {
    if (!_tls || _tls->hasHeardPeer())
        _warnings.warn("the TLS handshake with " + _ends.peer.toString() + " on " + _ends.local.toString() +
                       " failed: " + cause);
    finish();
}

/// Input is parsed where it was read; only what the protocol leaves is copied.
void Connection::offer(std::string_view fresh) {
    if (_state != State::Open)
        return;
    if (_input.empty()) {
        _input = fresh.substr(advance(fresh));
    } else {
        if (!fresh.empty())
            _input.erase(0, std::exchange(_inputOffset, 0)).append(fresh);
        _inputOffset += advance(std::string_view(_input).substr(_inputOffset));
    }
    if (unconsumed() == 0 || _state != State::Open) {
        std::string().swap(_input);
        _inputOffset = 0;
    }
}

void Connection::scheduleFlush() {
    if (_flushScheduled || _awaitingRoom || (!hasOutput() && _state != State::Finishing))
        return;
    _flushScheduled = true;
    _loop.atEndOfTurn([this] {
        _flushScheduled = false;
        perform([this] { flush(); });
    });
}

void Connection::flush() {
    if (hasOutput()) {
        const auto [written, offered] = _tls ? writeEncrypted() : writePlain();
        if (written.outcome == Transfer::Broken)
            return close();
        if (written.count > 0)
            _memory.noteProgress();
        _awaitingRoom = written.count < offered;
        if (!_awaitingRoom)
            _outputDeadline = never;
        else if (written.count > 0 || _outputDeadline == never)
            _outputDeadline = _loop.now() + _limits.stallTime;
        offer({});
    }
    if (_state == State::Finishing && _output.empty() && _tls)
        _tls->close();
    if (_state == State::Finishing && !hasOutput())
        linger();
}

Connection::Written Connection::writePlain() {
    thread_local Poco::Net::SocketBufVec buffers;
    const std::size_t offered = _output.gather(buffers);
    // The gathering write takes a longer way through the kernel.
    const Transfer written = transfer([&] {
        return buffers.size() == 1 && offered <= largestRead
                   ? _socket->sendBytes(buffers[0].iov_base, static_cast<int>(offered))
                   : _socket->sendBytes(buffers);
    });
    _output.consume(written.count);
    return {written, offered};
}

Connection::Written Connection::writeEncrypted() {
    if (_encrypted == 0) {
        // Joined first, so that small replies share a record.
        thread_local std::vector<iovec> buffers;
        thread_local std::string plain;
        plain.clear();
        _encrypted = _output.gather(buffers, largestEncryption);
        for (const iovec& buffer : buffers)
            plain.append(static_cast<const char*>(buffer.iov_base), buffer.iov_len);
        _tls->send(plain);
    }
    const std::string_view wire = _tls->unsent();
    const Transfer written =
        transfer([&] { return _socket->sendBytes(wire.data(), static_cast<int>(wire.size())); });
    _tls->markSent(written.count);
    if (written.count == wire.size())
        _output.consume(std::exchange(_encrypted, 0));
    return {written, wire.size()};
}

bool Connection::hasOutput() const {
    return !_output.empty() || (_tls && !_tls->unsent().empty());
}

/// Closing with input unread would reset the connection, and could take the last output with it.
void Connection::linger() {
    if (_inputEnded)
        return close();
    _state = State::Lingering;
    _inputDeadline = _loop.now() + _limits.lingerTime;
    try {
        _socket->shutdownSend();
    } catch (const Poco::Exception&) {
        close();
    }
}

/// Output counts only once the peer has left it waiting.
std::size_t Connection::memoryInUse() const {
    const std::size_t unwritten = _awaitingRoom ? _output.size() + (_tls ? _tls->unsent().size() : 0) : 0;
    return _input.capacity() + heldBytes() + unwritten;
}

void Connection::makeRoom() {
    _memory.release();
    if (memoryInUse() <= MemoryClaim::allowance)
        return;
    const std::string cause = "connections hold " + std::to_string(MemoryClaim::limit >> 20) +
                              " MiB of memory together, and this one has been still for longest";
    _warnings.warn("closing the connection from " + _ends.peer.toString() + ": " + cause);
    if (_state == State::Open) {
        onCrowdedOut(cause);
        offer({});
    }
    if (memoryInUse() > MemoryClaim::allowance)
        close();
}

void Connection::updateWatch() {
    // TLS answers some records by itself, which a peer that never reads could pile up.
    const bool backedUp = _tls && _tls->unsent().size() > 2 * largestEncryption;
    const bool withWorker = _state == State::Handshaking && !_tls;
    const bool reads = !_inputEnded && unconsumed() < _limits.unconsumedBytes && !backedUp && !withWorker;
    if (reads == _watchingReads && _awaitingRoom == _watchingWrites)
        return;
    _watchingReads = reads;
    _watchingWrites = _awaitingRoom;
    _loop.watch(*_socket, *this, _watchingReads, _watchingWrites);
}

/// A deadline that moves later leaves the timer as it is, so a busy connection seldom touches it.
void Connection::updateTimer() {
    const auto due = std::min(_inputDeadline, _outputDeadline);
    if (due >= _timer.due)
        return;
    _loop.cancel(_timer);
    _timer = _loop.at(due, [this] {
        _timer = {};
        perform([this] { onTimer(); });
    });
}

void Connection::onTimer() {
    // The kernel reports room only once there is a lot, so a slow reader shows in a write alone.
    if (_outputDeadline <= _loop.now())
        flush();
    if (isClosed())
        return;
    const bool silent = _inputDeadline <= _loop.now();
    if (_outputDeadline <= _loop.now() || (silent && _state == State::Lingering)) {
        close();
    } else if (silent && _state == State::Handshaking) {
        failHandshake("it took too long");
    } else if (silent) {
        _inputDeadline = never;
        onSilence();
        offer({});
    }
}

} // namespace waybill
