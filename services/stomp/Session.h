#pragma once

#include "services/net/Connection.h"
#include "services/net/WorkerPool.h"
#include "services/stomp/Caller.h"
#include "services/stomp/Commits.h"
#include "services/stomp/FrameParser.h"
#include "services/stomp/Handshake.h"
#include "services/stomp/IncomingBody.h"
#include "services/stomp/Limits.h"
#include "services/stomp/Outbox.h"
#include "services/stomp/Transactions.h"

#include <future>

namespace waybill::stomp {

/// What the sessions of one listener share. It outlives them.
struct Site {
    Engine& engine;
    Authenticator& users;
    /// For large bodies.
    WorkerPool& workers;
    HeldMessages& held;
    /// The listener's TLS settings of the moment; null for none. Called on any loop.
    std::function<std::shared_ptr<const TlsContext>()> tls;
    limit::Timeouts timeouts;
};

/// One client's connection.
class Session : public Connection {
public:
    Session(const Accepted& accepted, const Site& site);

private:
    enum class Phase {
        Greeting,
        /// Its password is being checked.
        LoggingIn,
        Serving,
        /// It takes no more frames or messages, and finishes those that are under way.
        Ending,
    };

    void onOpen() override;
    std::shared_ptr<const TlsContext> currentTls() const override { return _site.tls(); }
    std::string plainTextRefusal() const override;
    std::size_t advance(std::string_view input) override;
    void onSilence() override;
    bool onStop() override;
    void onClosed() override;
    std::size_t heldBytes() const override;
    void onCrowdedOut(const std::string& cause) override;

    template <typename Step>
    void guarded(Step&& step);
    void refuse(const SessionError& error, std::optional<std::string_view> receipt);
    void followReload();
    void removeWritten();
    void collectCommits();
    void readFrames(std::string_view& input);
    void deliver();
    void watchInput(bool hasHeard);
    void tick();
    void refuseHoarding();
    /// `farewell` is the last frame, unless an earlier frame turns out to be refused.
    void end(std::string farewell);
    void letGo(std::vector<Lease> unwritten);

    // The client's frames, in Commands.cpp.

    void onHead(const Frame& frame);
    /// False if the frame's body is not yet stored.
    bool onFrame(const Frame& frame);
    void connect(const Frame& frame);
    void finishLogin();
    void admit(Caller caller);
    bool send(const Frame& frame);
    void acknowledge(const Frame& frame);
    void commit(const Frame& frame);
    void confirm(const Frame& frame, Changes&& changes = {});

    const Site& _site;
    const bool _surplus;
    const std::string _server;
    const std::shared_ptr<Waker> _waker;

    Phase _phase = Phase::Greeting;
    Handshake _handshake;
    std::future<Login> _login;
    std::optional<Caller> _caller;
    std::string _farewell;

    FrameParser _parser;
    /// The receipt of the frame that is being read, for its ERROR.
    std::optional<std::string_view> _receipt;
    /// Whether the parser's frame is whole, and not yet dealt with.
    bool _frameIsWhole = false;
    /// The SEND that is being read.
    std::optional<Put> _put;
    IncomingBody _body;

    Commits _commits;
    Deliveries _deliveries;
    Transactions _transactions;
    Outbox _outbox;

    /// Whether it is the server that holds up the input.
    bool _holdsInput = false;
    std::size_t _unconsumed = 0;
    Clock::time_point _heardAt;
    Clock::time_point _beatAt;
    /// When the client last acknowledged a message, or was seen to have none.
    Clock::time_point _acknowledgedAt;
    EventLoop::Timer _tick;
};

} // namespace waybill::stomp
