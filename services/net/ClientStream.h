#pragma once

#include "services/net/tls/TlsSession.h"

#include <Poco/Net/StreamSocket.h>

#include <chrono>
#include <functional>
#include <optional>

namespace waybill {

/// Lets any thread end the waiting of ClientStreams, now and for good.
class Cutter {
public:
    Cutter();
    ~Cutter();
    Cutter(const Cutter&) = delete;
    Cutter& operator=(const Cutter&) = delete;

    void cut() const;
    /// Readable once cut.
    int descriptor() const { return _descriptor; }

    /// If set, a waiting stream tells it about once a second for how long nothing has moved. It may throw.
    std::function<void(std::chrono::milliseconds)> onSilence;

private:
    const int _descriptor;
};

/// An outbound connection, plain or TLS, that listens while it sends. Its calls block, and throw
/// std::runtime_error with the cause. The cutter must outlive it.
class ClientStream {
public:
    using Duration = std::chrono::milliseconds;

    /// Tries each address of the host. `patience` is for one of them.
    ClientStream(const std::string& host, std::uint16_t port, Duration patience, const Cutter& cutter);
    ~ClientStream();

    /// Speaks TLS with that host from now on. `patience` is for the whole handshake.
    void startTls(const TlsContext& tls, const std::string& host, Duration patience);

    /// Adds to what exchange() sends.
    void queue(std::string_view bytes);
    bool hasUnsent() const { return !unsent().empty(); }

    /// Waits until some bytes have moved either way or the peer has ended, and appends those that came.
    /// It gives up once the peer has neither sent nor taken anything for that long.
    void exchange(std::string& received, Duration patience);

    /// Whether nothing more can come.
    bool hasEnded() const { return _ended; }
    /// Whether that was the peer's intention, as far as the protocol can tell.
    bool hasEndedInOrder() const { return _tls ? _tls->peerHasClosed() : _ended && _failure == 0; }
    /// How it has ended, for an error's text.
    std::string howEnded() const;

    /// False if the peer has closed or spoken unasked.
    bool isQuiet() const;
    bool peerIsLoopback() const { return _peerIsLoopback; }

private:
    using Clock = std::chrono::steady_clock;

    void connect(const Poco::Net::SocketAddress& address, Duration patience);
    std::string_view unsent() const { return _tls ? _tls->unsent() : std::string_view(_unsent); }
    bool write();
    bool read(std::string& received);
    int await(int events, Duration limit);
    int poll(int events, Duration limit) const;
    int unacknowledgedBytes() const;

    const Cutter& _cutter;
    Poco::Net::StreamSocket _socket;
    std::optional<TlsSession> _tls;
    std::string _unsent;
    bool _peerIsLoopback = false;
    bool _ended = false;
    /// The errno of a failed read or write.
    int _failure = 0;
    Clock::time_point _movedAt = Clock::now();
};

} // namespace waybill
