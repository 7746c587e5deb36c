#include "tests/faults/FaultProxy.h"

#include "tests/support/HttpClient.h"

#include <Poco/String.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

namespace waybill::test {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t largestPiece = 256 * 1024;
/// What one direction holds. A line with a rate holds little, so that the sender feels it.
constexpr std::size_t largestBacklog = 32 * 1024 * 1024;
constexpr std::uint64_t unset = std::numeric_limits<std::uint64_t>::max();

class Socket {
public:
    explicit Socket(int opened = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) : descriptor(opened) {
        if (descriptor < 0)
            throw std::system_error(errno, std::generic_category(), "the fault proxy has no socket");
        setOption(IPPROTO_TCP, TCP_NODELAY, 1);
    }
    ~Socket() { ::close(descriptor); }
    Socket(const Socket&) = delete;
    Socket& operator=(const Socket&) = delete;

    template <typename Value>
    void setOption(int level, int name, const Value& value) const {
        ::setsockopt(descriptor, level, name, &value, sizeof value);
    }

    /// `call` is bind or connect.
    bool onLoopback(int (*call)(int, const sockaddr*, socklen_t), std::uint16_t port) const {
        const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
        return call(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
    }

    const int descriptor;
};

struct Direction {
    struct Piece {
        Clock::time_point due;
        std::string bytes;
    };

    std::deque<Piece> pieces;
    std::size_t backlog = 0;
    bool ended = false;
    bool endPassed = false;

    bool isDue() const { return !pieces.empty() && pieces.front().due <= Clock::now(); }
};

struct Connection {
    explicit Connection(int accepted) : client(accepted) {}

    Socket client;
    Socket server;
    Direction up;
    Direction down;
    /// Until its CONNECT is whole.
    bool inHead = false;
    std::string head;
    /// Since the last reply.
    std::uint64_t requestBytes = 0;
    bool swallows = false;
    bool broken = false;
};

} // namespace

class FaultProxy::Line {
public:
    Line(std::uint16_t target, Kind kind) : _target(target), _kind(kind) {
        _listener.setOption(SOL_SOCKET, SO_REUSEADDR, 1);
        if (!_listener.onLoopback(::bind, port) || ::listen(_listener.descriptor, SOMAXCONN) != 0)
            throw std::system_error(errno, std::generic_category(), "the fault proxy cannot listen");
        _thread = std::thread([this] {
            while (!_stopping)
                turn();
        });
    }

    ~Line() {
        _stopping = true;
        _thread.join();
    }

    void cut() {
        for (Connection& connection : open)
            connection.broken = true;
    }

    void goDown() {
        down = true;
        failAt = losesReplyTo = unset;
        cut();
    }

    const std::uint16_t port = freePort();

    /// Guards the rest.
    std::mutex mutex;
    std::list<Connection> open;
    std::chrono::milliseconds delay{0};
    std::uint64_t rate = 0;
    bool down = false;
    std::uint64_t failAt = unset;
    std::uint64_t losesReplyTo = unset;
    std::uint64_t accepted = 0;
    std::uint64_t bytesUp = 0;
    std::vector<std::string> heads;
    std::map<Side, std::pair<std::string, std::string>> rewrites;

private:
    void turn() {
        std::unique_lock lock(mutex);
        std::vector<pollfd> watched{{_listener.descriptor, POLLIN}};
        bool waitsForTime = false;
        const auto watch = [&](const Socket& socket, const Direction& from, const Direction& to) {
            const int events = (hasRoom(from) ? POLLIN : 0) | (to.isDue() ? POLLOUT : 0);
            watched.push_back({events == 0 ? -1 : socket.descriptor, static_cast<short>(events)});
            waitsForTime = waitsForTime || !to.pieces.empty();
        };
        for (const Connection& connection : open) {
            watch(connection.client, connection.up, connection.down);
            watch(connection.server, connection.down, connection.up);
        }
        lock.unlock();
        ::poll(watched.data(), watched.size(), waitsForTime ? 1 : 20);
        lock.lock();

        for (Connection& connection : open)
            serve(connection);
        open.remove_if([](const Connection& connection) {
            if (connection.broken)
                for (const Socket* socket : {&connection.client, &connection.server})
                    socket->setOption(SOL_SOCKET, SO_LINGER, linger{1, 0});
            return connection.broken || (connection.up.endPassed && connection.down.endPassed);
        });
        if (watched.front().revents != 0)
            accept();
    }

    bool hasRoom(const Direction& direction) const {
        return !direction.ended && direction.backlog < (rate == 0 ? largestBacklog : rate / 10);
    }

    void accept() {
        Connection& connection =
            open.emplace_back(::accept4(_listener.descriptor, nullptr, nullptr, SOCK_CLOEXEC));
        connection.broken = down || !connection.server.onLoopback(::connect, _target);
        connection.inHead = _kind == Kind::HttpConnect;
        ++accepted;
    }

    void serve(Connection& connection) {
        if (connection.broken)
            return;
        std::string request = receive(connection, connection.client, connection.up);
        std::string reply = receive(connection, connection.server, connection.down);
        if (connection.swallows)
            return;
        if (connection.inHead)
            reply = readHead(connection, request);
        else if (!reply.empty() && std::exchange(connection.requestBytes, 0) >= losesReplyTo)
            return goDown();

        for (const auto& [side, change] : rewrites)
            if (!change.first.empty())
                Poco::replaceInPlace(side == Side::Server ? request : reply, change.first, change.second);
        add(connection.up, std::move(request), rate);
        add(connection.down, std::move(reply), 0);
        const auto sent = pass(connection, connection.up, connection.server, failAt - bytesUp);
        connection.requestBytes += sent;
        bytesUp += sent;
        pass(connection, connection.down, connection.client, unset);
        if (bytesUp == failAt)
            goDown();
    }

    /// Leaves in `request` what follows the head, and returns the answer once there is one.
    std::string readHead(Connection& connection, std::string& request) {
        connection.head += std::exchange(request, {});
        const auto end = connection.head.find("\r\n\r\n");
        if (end == std::string::npos)
            return {};
        connection.inHead = false;
        request = connection.head.substr(end + 4);
        return heads.emplace_back(connection.head, 0, end).starts_with("CONNECT ")
                   ? "HTTP/1.1 200 Connection established\r\n\r\n"
                   : "HTTP/1.1 405 Only CONNECT\r\nContent-Length: 0\r\n\r\n";
    }

    std::string receive(Connection& connection, const Socket& from, Direction& direction) {
        if (!hasRoom(direction))
            return {};
        const auto wanted = rate == 0 ? _buffer.size() : std::min<std::size_t>(rate / 20 + 1, _buffer.size());
        const auto count = ::recv(from.descriptor, _buffer.data(), wanted, MSG_DONTWAIT);
        if (count > 0)
            return {_buffer.data(), static_cast<std::size_t>(count)};
        const bool failed = count < 0 && errno != EAGAIN;
        direction.ended = count == 0 || failed;
        connection.broken = connection.broken || (failed && !connection.swallows);
        return {};
    }

    void add(Direction& direction, std::string bytes, std::uint64_t bytesPerSecond) const {
        if (bytes.empty())
            return;
        auto due = Clock::now() + delay;
        if (!direction.pieces.empty())
            due = std::max(due, direction.pieces.back().due);
        if (bytesPerSecond != 0)
            due += std::chrono::microseconds(bytes.size() * 1'000'000 / bytesPerSecond);
        direction.backlog += bytes.size();
        direction.pieces.push_back({due, std::move(bytes)});
    }

    static std::uint64_t pass(Connection& connection, Direction& direction, const Socket& to,
                              std::uint64_t most) {
        std::uint64_t passed = 0;
        while (direction.isDue() && passed < most) {
            std::string& bytes = direction.pieces.front().bytes;
            const auto count =
                ::send(to.descriptor, bytes.data(), std::min<std::uint64_t>(bytes.size(), most - passed),
                       MSG_DONTWAIT | MSG_NOSIGNAL);
            if (count < 0) {
                connection.broken = connection.broken || errno != EAGAIN;
                break;
            }
            passed += count;
            direction.backlog -= count;
            if (bytes.erase(0, count).empty())
                direction.pieces.pop_front();
        }
        if (direction.ended && direction.pieces.empty() && !std::exchange(direction.endPassed, true))
            ::shutdown(to.descriptor, SHUT_WR);
        return passed;
    }

    const std::uint16_t _target;
    const Kind _kind;
    const Socket _listener;
    std::array<char, largestPiece> _buffer{};
    std::atomic<bool> _stopping = false;
    std::thread _thread;
};

FaultProxy::FaultProxy(std::uint16_t target, Kind kind) : _line(std::make_unique<Line>(target, kind)) {}
FaultProxy::~FaultProxy() = default;

std::uint16_t FaultProxy::port() const {
    return _line->port;
}

void FaultProxy::setDelay(std::chrono::milliseconds delay) {
    const std::lock_guard lock(_line->mutex);
    _line->delay = delay;
}

void FaultProxy::setRate(std::uint64_t bytesPerSecond) {
    const std::lock_guard lock(_line->mutex);
    _line->rate = bytesPerSecond;
}

void FaultProxy::setDown(bool down) {
    const std::lock_guard lock(_line->mutex);
    if (down)
        _line->goDown();
    _line->down = down;
}

void FaultProxy::cut() {
    const std::lock_guard lock(_line->mutex);
    _line->cut();
}

void FaultProxy::swallow() {
    const std::lock_guard lock(_line->mutex);
    for (Connection& connection : _line->open) {
        connection.swallows = true;
        connection.up = connection.down = {};
    }
}

void FaultProxy::failAfter(std::uint64_t bytes) {
    const std::lock_guard lock(_line->mutex);
    _line->failAt = _line->bytesUp + bytes;
}

void FaultProxy::loseReplyTo(std::uint64_t requestBytes) {
    const std::lock_guard lock(_line->mutex);
    _line->losesReplyTo = requestBytes;
}

void FaultProxy::rewrite(Side towards, std::string bytes, std::string others) {
    const std::lock_guard lock(_line->mutex);
    _line->rewrites[towards] = {std::move(bytes), std::move(others)};
}

bool FaultProxy::isDown() const {
    const std::lock_guard lock(_line->mutex);
    return _line->down;
}

std::uint64_t FaultProxy::connections() const {
    const std::lock_guard lock(_line->mutex);
    return _line->accepted;
}

std::uint64_t FaultProxy::bytesToServer() const {
    const std::lock_guard lock(_line->mutex);
    return _line->bytesUp;
}

std::vector<std::string> FaultProxy::tunnelRequests() const {
    const std::lock_guard lock(_line->mutex);
    return _line->heads;
}

} // namespace waybill::test
