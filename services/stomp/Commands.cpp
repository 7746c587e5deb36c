#include "services/stomp/Session.h"

namespace waybill::stomp {

void Session::onHead(const Frame& frame) {
    _receipt = frame.id("receipt");
    if ((frame.command == Command::Connect) != (_phase == Phase::Greeting))
        throw SessionError(_phase == Phase::Greeting ? "the first frame must be CONNECT or STOMP"
                                                     : "the session is connected already");
    if (frame.command != Command::Send)
        return;
    _put = putOf(frame, _server);
    _caller->checkSend(*_put);
    _body.begin(*_put, _parser.bodySize());
}

bool Session::onFrame(const Frame& frame) {
    switch (frame.command) {
    case Command::Connect:
        connect(frame);
        break;
    case Command::Send:
        return send(frame);
    case Command::Subscribe: {
        auto settings = SubscriptionSettings::of(frame, _server);
        _caller->checkSubscription(settings);
        _deliveries.subscribe(std::move(settings));
        confirm(frame);
        break;
    }
    case Command::Unsubscribe:
        _deliveries.unsubscribe(frame.requiredId("id"));
        confirm(frame);
        break;
    case Command::Ack:
    case Command::Nack:
        acknowledge(frame);
        break;
    case Command::Begin:
        _transactions.begin(frame.requiredId("transaction"));
        confirm(frame);
        break;
    case Command::Commit:
        commit(frame);
        break;
    case Command::Abort:
        _deliveries.restore(_transactions.close(frame.requiredId("transaction")).leases);
        confirm(frame);
        break;
    case Command::Disconnect: {
        std::string receipt;
        if (_receipt)
            appendReceipt(receipt, _handshake.version, *_receipt);
        end(std::move(receipt));
        break;
    }
    }
    return true;
}

void Session::connect(const Frame& frame) {
    _handshake = Handshake::of(frame);
    _parser.setVersion(_handshake.version);
    if (const Status status = _site.engine.availability(); isAbsence(status))
        throw refusalOf("connect", status);
    Credentials credentials{std::string(frame.find("login").value_or("")),
                            std::string(frame.find("passcode").value_or(""))};
    if (!_site.users.hasUsers())
        throw SessionError(
            "STOMP needs a login, and this server has no users; add one to AuthenticationService");
    if (credentials.name.empty())
        return admit(Caller::byCertificate(_site.users, ends().peerCertificate));
    if (UserPtr user = _site.users.recognise(ends().peer.address, credentials))
        return admit(Caller(std::move(user)));

    _phase = Phase::LoggingIn;
    const auto outcome = std::make_shared<std::promise<Login>>();
    _login = outcome->get_future();
    _site.users.verify(ends().peer.address, std::move(credentials),
                       [outcome, waker = _waker](const Login& login) {
                           outcome->set_value(login);
                           waker->wake();
                       });
}

void Session::finishLogin() {
    if (_login.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
        return;
    const Login login = _login.get();
    if (login.verdict != Verdict::Accepted)
        throw SessionError(login.verdict == Verdict::Busy ? "too many passwords are waiting to be checked"
                                                          : "the login or the passcode is wrong");
    admit(Caller(login.user));
}

void Session::admit(Caller caller) {
    caller.refresh(_site.users);
    _caller = std::move(caller);
    _phase = Phase::Serving;
    _heardAt = _acknowledgedAt = loop().now();
    _outbox.write(_handshake.connectedFrame());
    tick();
}

bool Session::send(const Frame& frame) {
    auto body = _body.take();
    if (!body)
        return false;
    _put->body = std::move(*body);
    Changes changes;
    if (const auto transaction = frame.id("transaction"))
        _transactions.add(*transaction, std::move(*_put));
    else
        changes.send(std::move(*_put));
    _put.reset();
    confirm(frame, std::move(changes));
    return true;
}

void Session::acknowledge(const Frame& frame) {
    using enum Outcome::Verdict;
    const auto verdict = frame.command == Command::Ack          ? Done
                         : frame.flag("requeue").value_or(true) ? Retry
                                                                : Reject;
    const auto transaction = frame.id("transaction");
    if (transaction)
        _transactions.get(*transaction);
    // Some clients send the headers of both versions, and some those of the other one.
    const bool byId = !frame.find("message-id") || (_handshake.version == Version::V12 && frame.find("id"));
    auto leases = _deliveries.take(frame.requiredId(byId ? "id" : "message-id"));
    _acknowledgedAt = loop().now();

    Changes changes;
    if (transaction)
        _transactions.add(*transaction, std::move(leases), verdict);
    else
        changes.end(std::move(leases), verdict);
    confirm(frame, std::move(changes));
}

void Session::commit(const Frame& frame) {
    const auto id = frame.requiredId("transaction");
    for (const Put& put : _transactions.get(id).work.puts)
        _caller->checkSend(put);
    confirm(frame, _transactions.close(id));
}

/// Commits the frame's changes, and gives its receipt after those of the frames before it.
void Session::confirm(const Frame& frame, Changes&& changes) {
    if (!changes.leases.empty())
        changes.work.by = _caller->title();
    if (_receipt || !changes.leases.empty() || !changes.work.puts.empty())
        _commits.add(frame.command, std::move(changes), _receipt);
}

} // namespace waybill::stomp
