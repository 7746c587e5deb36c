#include "services/net/ClientStream.h"

#include "container/Text.h"

#include <Poco/Net/DNS.h>
#include <Poco/Net/StreamSocketImpl.h>

#include <linux/sockios.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <system_error>
#include <utility>

namespace waybill {
namespace {

using Poco::Net::IPAddress;

std::string describe(int error) {
    return std::generic_category().message(error);
}

std::string describe(ClientStream::Duration time) {
    return time.count() % 1000 == 0 ? std::to_string(time.count() / 1000) + " s"
                                    : std::to_string(time.count()) + " ms";
}

std::vector<IPAddress> addressesOf(const std::string& host) try {
    if (IPAddress address; IPAddress::tryParse(host, address))
        return {address};
    return Poco::Net::DNS::hostByName(host, 0).addresses();
} catch (const Poco::Exception& error) {
    throw std::runtime_error("cannot look up " + quote(host) + ": " + error.name());
}

} // namespace

Cutter::Cutter() : _descriptor(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    if (_descriptor < 0)
        throw std::system_error(errno, std::generic_category(), "cannot prepare a connection");
}

Cutter::~Cutter() {
    close(_descriptor);
}

void Cutter::cut() const {
    eventfd_write(_descriptor, 1);
}

ClientStream::ClientStream(const std::string& host, std::uint16_t port, Duration patience,
                           const Cutter& cutter)
    : _cutter(cutter) {
    poll(0, {});
    _failure = EADDRNOTAVAIL;
    for (const auto& address : addressesOf(host))
        if (_failure != 0)
            connect({address, port}, patience);
    if (_failure != 0)
        throw std::runtime_error("cannot connect: " + describe(_failure));
}

ClientStream::~ClientStream() {
    if (_tls && !hasUnsent()) {
        _tls->close();
        write();
    }
}

void ClientStream::connect(const Poco::Net::SocketAddress& address, Duration patience) {
    // POCO's own sockets leak to child processes.
    const int descriptor = socket(address.af(), SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (descriptor < 0) {
        _failure = errno;
        return;
    }
    _socket = Poco::Net::StreamSocket(new Poco::Net::StreamSocketImpl(descriptor));
    _socket.setNoDelay(true);
    _peerIsLoopback = address.host().isLoopback();
    _failure = ::connect(descriptor, address.addr(), address.length()) == 0 ? 0 : errno;
    if (_failure == EINPROGRESS)
        _failure = await(POLLOUT, patience) != 0 ? _socket.impl()->socketError() : ETIMEDOUT;
}

void ClientStream::startTls(const TlsContext& tls, const std::string& host, Duration patience) {
    _tls.emplace(tls, host);
    const auto deadline = Clock::now() + patience;
    std::string early;
    while (!_tls->isEstablished()) {
        if (_ended)
            throw std::runtime_error(howEnded() + " during the TLS handshake");
        write();
        const auto left = std::chrono::ceil<Duration>(deadline - Clock::now());
        if (left.count() <= 0 || await(POLLIN | (hasUnsent() ? POLLOUT : 0), left) == 0)
            throw std::runtime_error("the TLS handshake did not finish within " + describe(patience));
        read(early);
    }
}

void ClientStream::queue(std::string_view bytes) {
    if (_tls)
        _tls->send(bytes);
    else
        _unsent.append(bytes);
}

void ClientStream::exchange(std::string& received, Duration patience) {
    // The kernel reports room only once there is a lot, so a slow line shows in its send queue alone.
    constexpr int looks = 8;
    int waiting = -1;
    for (int idleLooks = 0; idleLooks < looks;) {
        const bool sending = hasUnsent() && _failure == 0;
        if (const int ready = await(POLLIN | (sending ? POLLOUT : 0), patience / looks + Duration(1))) {
            if (((ready & ~POLLOUT) != 0 && read(received)) || (sending && write()))
                return;
        } else {
            const int earlier = std::exchange(waiting, unacknowledgedBytes());
            idleLooks = waiting < earlier ? 0 : idleLooks + 1;
        }
    }
    throw std::runtime_error("timed out: the peer has neither answered nor taken data for " +
                             describe(patience));
}

/// A failure does not end the stream, as what the peer said before it may still be read.
bool ClientStream::write() {
    const std::string_view bytes = unsent();
    if (bytes.empty())
        return false;
    const ssize_t count = send(_socket.impl()->sockfd(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN && errno != EINTR)
        _failure = errno;
    if (count <= 0)
        return false;
    if (_tls)
        _tls->markSent(count);
    else
        _unsent.erase(0, count);
    return true;
}

bool ClientStream::read(std::string& received) {
    std::array<char, 64 << 10> buffer;
    const ssize_t count = recv(_socket.impl()->sockfd(), buffer.data(), buffer.size(), 0);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return false;
    if (count <= 0) {
        _failure = count < 0 ? errno : _failure;
        _ended = true;
    } else if (!_tls) {
        received.append(buffer.data(), count);
    } else {
        try {
            _tls->receive(std::string_view(buffer.data(), count), received);
        } catch (const TlsError&) {
            write();
            throw;
        }
        _ended = _tls->peerHasClosed();
    }
    return true;
}

/// The socket's events, or 0 at the limit. Throws once cut.
int ClientStream::await(int events, Duration limit) {
    const Duration turn = _cutter.onSilence ? std::chrono::seconds(1) : limit;
    for (const auto end = Clock::now() + limit;;) {
        const Duration left = std::max(std::chrono::ceil<Duration>(end - Clock::now()), Duration());
        if (const int ready = poll(events, std::min(left, turn))) {
            _movedAt = Clock::now();
            return ready;
        }
        if (_cutter.onSilence)
            _cutter.onSilence(std::chrono::floor<Duration>(Clock::now() - _movedAt));
        if (left <= turn)
            return 0;
    }
}

int ClientStream::poll(int events, Duration limit) const {
    std::array<pollfd, 2> watched{
        {{_cutter.descriptor(), POLLIN}, {_socket.impl()->sockfd(), static_cast<short>(events)}}};
    const auto time = static_cast<int>(std::min<Duration>(limit, std::chrono::days(1)).count());
    while (::poll(watched.data(), watched.size(), time) < 0)
        if (errno != EINTR)
            throw std::system_error(errno, std::generic_category(), "cannot wait for the peer");
    if (watched[0].revents != 0)
        throw std::runtime_error("the call was cut off");
    return watched[1].revents;
}

int ClientStream::unacknowledgedBytes() const {
    int count = 0;
    _socket.impl()->ioctl(SIOCOUTQ, count);
    return count;
}

std::string ClientStream::howEnded() const {
    return _failure == 0 ? "the peer closed the connection"
                         : "the connection broke (" + describe(_failure) + ')';
}

bool ClientStream::isQuiet() const {
    // Not await(), which throws after a cut: callers ask this between their calls.
    pollfd watched{_socket.impl()->sockfd(), POLLIN};
    // Unsent bytes do not count: the end of a TLS handshake leaves with the first request.
    return !_ended && _failure == 0 && ::poll(&watched, 1, 0) == 0;
}

} // namespace waybill
