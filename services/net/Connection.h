#pragma once

#include "services/net/Address.h"
#include "services/net/EventLoop.h"
#include "services/net/MemoryClaim.h"
#include "services/net/OutputQueue.h"

namespace Poco::Net {
class StreamSocket;
}

namespace waybill {

class TlsSession;
class WarningThrottle;

/// A byte stream on one loop: TLS, buffers, back-pressure, timeouts and closing. A protocol derives from it.
/// All but a TLS handshake's computing runs on that loop. While idle it holds no buffer.
class Connection : public std::enable_shared_from_this<Connection>, private EventLoop::Watcher {
public:
    using Clock = EventLoop::Clock;

    struct Limits {
        /// Reading pauses while the protocol leaves this much unconsumed.
        std::size_t unconsumedBytes;
        /// The connection is cut if the peer takes none of its output for this long.
        Clock::duration stallTime;
        /// How long the peer has to read the last output and close its side.
        Clock::duration lingerTime;
        /// For the whole TLS handshake.
        Clock::duration handshakeTime = std::chrono::seconds(10);
    };

    /// What a Listener hands to a protocol. The socket does not block.
    struct Accepted {
        EventLoop& loop;
        const Poco::Net::StreamSocket& socket;
        ConnectionEnds ends;
        /// The listener is full: the protocol should say so and finish.
        bool surplus;
        WarningThrottle& warnings;
    };

    virtual ~Connection();

    /// Starts serving. `release` is called once, when the connection has closed.
    void open(Task release);

    /// Asks the protocol to take no more work and finish, as the server is stopping.
    void stop();

    /// Closes at once if the listener's settings have changed, and would not accept this connection now.
    void review();

    /// Closes at once, dropping what is unwritten. Not to be called from advance().
    void close();

    bool isClosed() const { return _state == State::Closed; }

protected:
    /// With a listener's TLS settings, the protocol sees the connection only after the handshake.
    Connection(const Accepted& accepted, const Limits& limits, std::shared_ptr<const TlsContext> tls = {});

    /// The stream is ready, and ends() is complete. advance() follows.
    virtual void onOpen() {}

    /// The TLS settings that the listener would give this connection now.
    virtual std::shared_ptr<const TlsContext> currentTls() const { return _ends.tls; }

    /// What to tell a peer that speaks plain text to a TLS listener.
    virtual std::string plainTextRefusal() const { return {}; }

    /// Whether a listener with these settings would accept this connection now. If not, it logs why.
    bool meets(const std::shared_ptr<const TlsContext>& tls);

    /// Does all that the protocol can do now, and returns how much of the input it consumed; the rest
    /// is offered again. Called on opening, after reads, writes and the end of input, and by resume().
    virtual std::size_t advance(std::string_view input) = 0;

    /// The time given to expectInputBy() has passed. advance() follows.
    virtual void onSilence() = 0;

    /// The server is stopping. Returns whether there is work to finish; if so, advance() follows.
    virtual bool onStop() = 0;

    virtual void onClosed() = 0;

    /// The memory that the protocol keeps for requests that are not yet whole. It counts against MemoryClaim.
    virtual std::size_t heldBytes() const { return 0; }

    /// Others need that memory: the protocol should refuse what it holds, with this cause, and end.
    /// advance() follows, and the connection is cut if it still holds much.
    virtual void onCrowdedOut(const std::string& /*cause*/) {}

    /// Calls advance(), because something other than the socket has changed.
    void resume();

    /// Reads what has arrived since the last poll, such as the end of input. Not to be called from advance().
    void catchUp() { onReady(true, false); }

    /// What advance() appends here goes out at the end of the loop's turn, in one write.
    OutputQueue& output() { return _output; }
    const OutputQueue& output() const { return _output; }

    /// Writes the remaining output, then closes in such a way that the peer can read it.
    void finish();

    /// Clock::time_point::max() waits for ever.
    void expectInputBy(Clock::time_point deadline) { _inputDeadline = deadline; }

    /// Whether the peer has closed its sending side.
    bool inputEnded() const { return _inputEnded; }

    EventLoop& loop() const { return _loop; }
    const ConnectionEnds& ends() const { return _ends; }

private:
    enum class State { Handshaking, Open, Finishing, Lingering, Closed };

    struct Written;
    struct HandshakeStep;

    template <typename Step>
    void perform(Step&& step);

    void onReady(bool readable, bool writable) override;
    void receive();
    void decrypt(std::string_view wire);
    void continueHandshake(std::string_view wire);
    void onHandshakeStep(HandshakeStep& step);
    void failHandshake(const std::string& cause);
    void begin();
    void offer(std::string_view fresh);
    void flush();
    Written writePlain();
    Written writeEncrypted();
    bool hasOutput() const;
    void linger();
    void onTimer();
    std::size_t memoryInUse() const;
    void makeRoom();
    void scheduleFlush();
    void updateWatch();
    void updateTimer();
    std::size_t unconsumed() const { return _input.size() - _inputOffset; }

    EventLoop& _loop;
    const std::unique_ptr<Poco::Net::StreamSocket> _socket;
    ConnectionEnds _ends;
    const Limits _limits;
    Task _release;
    State _state = State::Open;
    WarningThrottle& _warnings;

    /// Null too while a worker has it for a step of the handshake.
    std::unique_ptr<TlsSession> _tls;
    /// The newest settings that the connection is known to meet.
    std::shared_ptr<const TlsContext> _met;
    /// How much of the output is encrypted. It leaves the queue only when all of that is written.
    std::size_t _encrypted = 0;

    std::string _input;
    std::size_t _inputOffset = 0;
    bool _inputEnded = false;

    OutputQueue _output;
    bool _flushScheduled = false;
    bool _awaitingRoom = false;

    bool _watchingReads = false;
    bool _watchingWrites = false;
    Clock::time_point _inputDeadline = Clock::time_point::max();
    Clock::time_point _outputDeadline = Clock::time_point::max();
    EventLoop::Timer _timer;
    MemoryClaim _memory;
};

} // namespace waybill
