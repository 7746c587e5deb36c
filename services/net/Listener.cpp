#include "services/net/Listener.h"

#include "services/net/NetLog.h"

#include <Poco/Net/StreamSocket.h>
#include <Poco/Net/StreamSocketImpl.h>
#include <sys/resource.h>

#include <algorithm>
#include <system_error>

namespace waybill {

namespace {

constexpr int acceptsPerTurn = 64;
constexpr auto retryDelay = std::chrono::milliseconds(100);
constexpr auto warningInterval = std::chrono::minutes(1);

/// This many connections past the limit may be hearing why they are refused; more are just closed.
constexpr std::size_t maxSurplus = 64;

enum class Descriptors { Enough, Short, Reserved };

/// The last are kept for the store, the links and the operator. A new descriptor has the lowest free number,
/// so that tells how many are in use.
Descriptors descriptorsAt(int descriptor) {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    const rlim_t reserve = std::min<rlim_t>(limit.rlim_cur / 4, 512);
    const rlim_t left = limit.rlim_cur - descriptor;
    return left > reserve           ? Descriptors::Enough
           : left > reserve / 4 * 3 ? Descriptors::Short
                                    : Descriptors::Reserved;
}

/// Readies an accepted socket for a loop. None if the peer has already gone.
std::optional<ConnectionEnds> configure(Poco::Net::StreamSocket socket, const Endpoint& peer) {
    try {
        socket.setBlocking(false);
        const auto local = socket.address();
        if (local.af() == AF_UNIX)
            return ConnectionEnds{.unixSocket = true};
        socket.setNoDelay(true);
        // A waiting request has no timeout, so only the kernel can notice that its host has vanished.
        socket.setKeepAlive(true);
        return ConnectionEnds{peer, Endpoint::from(*local.addr())};
    } catch (const Poco::Exception&) {
        return std::nullopt;
    }
}

} // namespace

void Listener::Shard::forEach(void (Connection::*action)()) const {
    // A connection that closes leaves the set.
    for (const auto& connection : std::vector(connections.begin(), connections.end()))
        (*connection.*action)();
}

Listener::Listener(ListenSocket socket, const std::vector<EventLoop*>& loops, std::size_t maxConnections,
                   Factory factory)
    : _socket(std::move(socket)), _maxConnections(maxConnections), _factory(std::move(factory)) {
    if (loops.empty())
        throw std::invalid_argument("the listener on " + _socket.name() + " needs an event loop");
    for (EventLoop* loop : loops)
        _shards.push_back({loop});
}

Listener::~Listener() {
    stop({});
}

void Listener::start() {
    if (!_drainedAt)
        acceptingLoop().post([this] { setAccepting(true); });
}

void Listener::review() {
    for (const Shard& shard : _shards)
        shard.loop->call([&shard] { shard.forEach(&Connection::review); });
}

void Listener::drain() {
    if (_drainedAt)
        return;
    _drainedAt = EventLoop::Clock::now();
    acceptingLoop().call([this] {
        acceptingLoop().cancel(_retry);
        setAccepting(false);
    });
    _socket.close();
    for (const Shard& shard : _shards)
        shard.loop->call([&shard] { shard.forEach(&Connection::stop); });
}

void Listener::stop(EventLoop::Clock::duration grace) {
    if (_stopped)
        return;
    _stopped = true;
    drain();
    {
        std::unique_lock lock(_mutex);
        _allClosed.wait_until(lock, *_drainedAt + grace, [this] { return _connectionCount == 0; });
    }
    for (const Shard& shard : _shards)
        shard.loop->call([&shard] { shard.forEach(&Connection::close); });
}

std::size_t Listener::connectionCount() const {
    const std::lock_guard lock(_mutex);
    return _connectionCount;
}

void Listener::setAccepting(bool accepting) {
    acceptingLoop().watch(_socket.socket(), *this, accepting, false);
}

void Listener::onReady(bool /*readable*/, bool /*writable*/) {
    for (int count = 0; count < acceptsPerTurn && acceptOne(); ++count) {
    }
}

bool Listener::acceptOne() {
    // POCO's accept throws whenever the backlog is empty, and leaks descriptors to child processes.
    sockaddr_storage address{};
    socklen_t length = sizeof address;
    auto* native = reinterpret_cast<sockaddr*>(&address);
    const int descriptor = accept4(_socket.socket().impl()->sockfd(), native, &length, SOCK_CLOEXEC);
    if (descriptor < 0) {
        if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED)
            pauseAccepting(errno);
        return false;
    }

    const auto descriptors = address.ss_family == AF_UNIX ? Descriptors::Enough : descriptorsAt(descriptor);
    if (descriptors != Descriptors::Enough)
        warn("new connections to " + _socket.name() + " are refused: raise the limit of open files");

    std::unique_lock lock(_mutex);
    const bool surplus = _connectionCount >= _maxConnections || descriptors != Descriptors::Enough;
    if (descriptors == Descriptors::Reserved ||
        (surplus && _connectionCount >= _maxConnections + maxSurplus)) {
        close(descriptor);
        return true;
    }
    ++_connectionCount;
    lock.unlock();

    Shard& shard = _shards[_nextShard++ % _shards.size()];
    shard.loop->post([this, &shard, descriptor, peer = Endpoint::from(*native), surplus] {
        serve(shard, descriptor, peer, surplus);
    });
    return true;
}

/// Out of descriptors, the socket stays readable, and watching it would spin.
void Listener::pauseAccepting(int cause) {
    setAccepting(false);
    _retry = acceptingLoop().after(retryDelay, [this] { setAccepting(true); });
    warn("new connections to " + _socket.name() + " have to wait: " + std::generic_category().message(cause));
}

void Listener::warn(const std::string& text) {
    if (const auto now = acceptingLoop().now(); now >= _nextWarning) {
        _nextWarning = now + warningInterval;
        logNetWarning(text);
    }
}

void Listener::serve(Shard& shard, int descriptor, const Endpoint& peer, bool surplus) {
    const Poco::Net::StreamSocket socket(new Poco::Net::StreamSocketImpl(descriptor));
    std::shared_ptr<Connection> connection;
    if (const auto ends = configure(socket, peer))
        runLogged("opening a connection", [&] {
            connection = _factory({*shard.loop, socket, *ends, surplus, _warnings});
        });
    if (!connection)
        return countClosed();
    shard.connections.insert(connection);
    connection->open([this, &shard, opened = connection.get()] {
        shard.connections.erase(opened->shared_from_this());
        countClosed();
    });
}

void Listener::countClosed() {
    const std::lock_guard lock(_mutex);
    if (--_connectionCount == 0)
        _allClosed.notify_all();
}

} // namespace waybill
