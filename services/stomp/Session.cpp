#include "services/stomp/Session.h"

#include "services/queue/Topology.h"

#include <utility>

namespace waybill::stomp {

Session::Session(const Accepted& accepted, const Site& site)
    : Connection(accepted,
                 {.unconsumedBytes = 256 << 10,
                  .stallTime = site.timeouts.outputStall,
                  .lingerTime = std::chrono::seconds(5)},
                 site.tls()),
      _site(site), _surplus(accepted.surplus), _server(site.engine.topology()->server),
      _waker(std::make_shared<Waker>(accepted.loop)), _body(site.engine, accepted.loop, site.workers, _waker),
      _commits(site.engine, _waker), _deliveries(site.engine, accepted.loop, site.held, _waker, _server),
      _transactions(site.held), _outbox(output(), accepted.loop, site.workers, _waker) {}

void Session::onOpen() {
    _waker->setTask([this] { resume(); });
    expectInputBy(loop().now() + _site.timeouts.connect);
    if (_surplus)
        end(errorFrame(_handshake.version,
                       "this listener has " + std::to_string(limit::connections) +
                           " connections or is short of file descriptors, and takes no more"));
}

std::string Session::plainTextRefusal() const {
    return errorFrame(_handshake.version, "this port needs TLS");
}

/// What the step refuses ends the session.
template <typename Step>
void Session::guarded(Step&& step) {
    try {
        if (_phase != Phase::Ending)
            step();
    } catch (const SessionError& error) {
        refuse(error, _receipt);
    } catch (const std::invalid_argument& error) {
        refuse(SessionError(error.what()), _receipt);
    }
}

void Session::refuse(const SessionError& error, std::optional<std::string_view> receipt) {
    end(errorFrame(_handshake.version, error.what(), receipt, error.code));
}

std::size_t Session::advance(std::string_view input) {
    std::string_view rest = input;
    _outbox.feed();
    removeWritten();
    collectCommits();
    guarded([&] {
        followReload();
        readFrames(rest);
    });
    _commits.submit();
    guarded([this] { deliver(); });
    _deliveries.tidy();

    if (_phase != Phase::Ending) {
        watchInput(input.size() > _unconsumed);
        _unconsumed = rest.size();
        return input.size() - rest.size();
    }
    if (_commits.isEmpty() && _outbox.isIdle()) {
        output().append(std::move(_farewell));
        finish();
    }
    return input.size();
}

void Session::followReload() {
    if (!_caller || !_caller->refresh(_site.users))
        return;
    _deliveries.checkRights(*_caller);
    if (_put)
        _caller->checkSend(*_put);
}

void Session::removeWritten() {
    Changes changes;
    changes.end(_outbox.takeWritten(), Outcome::Verdict::Done);
    if (changes.leases.empty())
        return;
    changes.work.by = _caller->title();
    _commits.addRemoval(std::move(changes));
}

void Session::collectCommits() {
    std::string receipts;
    const auto refusal = _commits.collect(receipts, _handshake.version);
    _outbox.write(std::move(receipts));
    if (!refusal)
        return;
    if (refusal->status == Status::Unknown)
        return end({});
    refuse(refusalOf(refusal->action, refusal->status), refusal->receipt);
}

void Session::readFrames(std::string_view& input) {
    if (_phase == Phase::LoggingIn)
        finishLogin();
    _holdsInput = true;
    while (_phase == Phase::Greeting || _phase == Phase::Serving) {
        if (!_body.hasRoom() && !_frameIsWhole)
            return;
        if (_frameIsWhole) {
            if (!onFrame(_parser.frame()))
                return;
            _frameIsWhole = false;
            _receipt.reset();
            continue;
        }
        if (_commits.isFull() || !_outbox.hasRoomForReceipts())
            return;
        switch (_parser.next(input)) {
        case FrameParser::Event::Head:
            onHead(_parser.frame());
            break;
        case FrameParser::Event::Data:
            _body.append(_parser.data());
            break;
        case FrameParser::Event::End:
            _frameIsWhole = true;
            break;
        case FrameParser::Event::NeedMore:
            _holdsInput = false;
            if (inputEnded())
                end({});
            return;
        }
    }
}

void Session::deliver() {
    while (_outbox.hasRoomForMessage() && !_commits.isFull() && !inputEnded()) {
        auto outgoing = _deliveries.next(_handshake.version);
        if (!outgoing)
            break;
        _outbox.write(std::move(*outgoing));
    }
}

void Session::watchInput(bool hasHeard) {
    if (_phase == Phase::Greeting)
        return;
    if (hasHeard || _holdsInput)
        _heardAt = loop().now();
    // A client's timer is late now and then, and so is the network.
    const Clock::duration beat = _handshake.clientBeat * 2 + std::chrono::seconds(1);
    if (_holdsInput || (_handshake.clientBeat.count() == 0 && _parser.isBetweenFrames()))
        expectInputBy(Clock::time_point::max());
    else
        expectInputBy(_heardAt + (_handshake.clientBeat.count() != 0 ? beat : _site.timeouts.frameStall));
}

/// Sends the heart-beats, and lets an idle session notice a reload, or that it is no longer crowded.
void Session::tick() {
    Clock::duration pause = limit::reviewTime;
    if (_handshake.serverBeat.count() != 0)
        pause = std::min<Clock::duration>(pause, _handshake.serverBeat / 2);
    _tick = loop().after(pause, [this] {
        if (_handshake.serverBeat.count() != 0 && _outbox.isIdle() &&
            loop().now() - _beatAt >= _handshake.serverBeat / 2) {
            _outbox.write("\n");
            _beatAt = loop().now();
        }
        _deliveries.reviewPrefetch();
        tick();
        refuseHoarding();
        resume();
    });
}

void Session::refuseHoarding() {
    if (!_deliveries.awaitsAcknowledgement())
        _acknowledgedAt = loop().now();
    else if (_site.held.isFull() && loop().now() - _acknowledgedAt >= _site.timeouts.hoarding)
        end(errorFrame(_handshake.version, "the server needs the memory of the messages that this client has "
                                           "long left unacknowledged; they are back in their queues"));
}

void Session::onSilence() {
    // A peer that has gone would never read what is waiting for it.
    if (_phase == Phase::Ending || !_outbox.isIdle())
        return close();
    const char* cause = _phase == Phase::Greeting            ? "no CONNECT frame came in time"
                        : _handshake.clientBeat.count() != 0 ? "the client's heart-beats have stopped"
                                                             : "the rest of a frame did not come in time";
    end(errorFrame(_handshake.version, cause));
}

std::size_t Session::heldBytes() const {
    return _parser.heldBytes() + _body.heldBytes() + _transactions.bytes();
}

void Session::onCrowdedOut(const std::string& cause) {
    if (_phase != Phase::Ending)
        refuse(SessionError(cause), _receipt);
    _receipt.reset();
    std::exchange(_parser, {}); // An assignment would keep its memory.
}

bool Session::onStop() {
    if (_phase != Phase::Ending)
        end(errorFrame(_handshake.version, describe(Status::Stopping), {}, codeOf(Status::Stopping)));
    return true;
}

void Session::end(std::string farewell) {
    _farewell = std::move(farewell);
    _phase = Phase::Ending;
    expectInputBy(loop().now() + _site.timeouts.end);
    letGo({});
}

void Session::letGo(std::vector<Lease> unwritten) {
    loop().cancel(_tick);
    _body.drop();
    for (Lease& lease : _transactions.abortAll())
        unwritten.push_back(std::move(lease));
    _deliveries.unsubscribeAll(unwritten);
}

void Session::onClosed() {
    _waker->setTask({});
    removeWritten();
    _commits.submit();
    letGo(_outbox.abandon());
    _deliveries.tidy();
}

} // namespace waybill::stomp
