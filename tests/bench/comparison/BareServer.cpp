// The least that a server can do for an HTTP put: one epoll loop that answers 201 to every request. Given a
// file, it first writes what a turn of the loop has read over a part of that file, and syncs it.

#include "tests/bench/Descriptor.h"
#include "tests/bench/Protocol.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <array>
#include <iostream>
#include <map>
#include <optional>
#include <span>

namespace waybill::bench {

namespace {

/// Written once at the start, so that no sync has to grow it.
class Ring {
public:
    explicit Ring(const char* path)
        : _file(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600), "creating a file") {
        // A page at a time, as the page cache writes back in the units in which it was filled.
        const std::string page(4096, '\0');
        while (_offset < size)
            write(page);
        sync();
    }

    void write(std::string_view bytes) {
        if (_offset + bytes.size() > size)
            _offset = 0;
        if (pwrite(_file.get(), bytes.data(), bytes.size(), static_cast<off_t>(_offset)) !=
            static_cast<ssize_t>(bytes.size()))
            throwSystemError("writing");
        _offset += bytes.size();
    }

    void sync() const {
        if (fdatasync(_file.get()) != 0)
            throwSystemError("syncing");
    }

private:
    static constexpr std::size_t size = 32 << 20;

    Descriptor _file;
    std::size_t _offset = 0;
};

class BareServer {
public:
    BareServer(std::uint16_t port, const char* file) {
        if (file)
            _ring.emplace(file);
        const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
        const int on = 1;
        if (setsockopt(_listener.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
            bind(_listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
            listen(_listener.get(), SOMAXCONN) != 0)
            throwSystemError("listening");
        watch(_listener.get());
    }

    void turn() {
        const int count = epoll_wait(_poll.get(), _events.data(), static_cast<int>(_events.size()), -1);
        const auto ready = std::span(_events).first(std::max(count, 0));
        for (const epoll_event& event : ready)
            event.data.fd == _listener.get() ? admit() : receive(event.data.fd);
        if (_ring && !_bodies.empty()) {
            _ring->write(_bodies);
            _ring->sync();
            _bodies.clear();
        }
        for (const epoll_event& event : ready)
            if (const auto found = _callers.find(event.data.fd); found != _callers.end())
                answer(found->second);
    }

private:
    struct Caller {
        Descriptor socket;
        std::string unparsed;
        std::string answers;
    };

    void watch(int descriptor) {
        epoll_event event{EPOLLIN, {.fd = descriptor}};
        if (epoll_ctl(_poll.get(), EPOLL_CTL_ADD, descriptor, &event) != 0)
            throwSystemError("watching a socket");
    }

    void admit() {
        Descriptor socket(accept(_listener.get(), nullptr, nullptr), "accepting");
        const int descriptor = socket.get();
        watch(descriptor);
        _callers.emplace(descriptor, Caller{std::move(socket)});
    }

    void receive(int descriptor) {
        const ssize_t count = recv(descriptor, _buffer.data(), _buffer.size(), 0);
        if (count <= 0) {
            _callers.erase(descriptor);
            return;
        }
        Caller& caller = _callers.at(descriptor);
        std::string_view rest = caller.unparsed.append(_buffer.data(), count);
        for (Answer request = parseHttp(rest); request.size > 0; request = parseHttp(rest)) {
            if (_ring)
                _bodies.append(request.body);
            caller.answers.append("HTTP/1.1 201 Created\r\nContent-Length: 0\r\n\r\n");
            rest.remove_prefix(request.size);
        }
        caller.unparsed.erase(0, caller.unparsed.size() - rest.size());
    }

    static void answer(Caller& caller) {
        if (!caller.answers.empty())
            send(caller.socket.get(), caller.answers.data(), caller.answers.size(), MSG_NOSIGNAL);
        caller.answers.clear();
    }

    Descriptor _listener{socket(AF_INET, SOCK_STREAM, 0), "creating a socket"};
    Descriptor _poll{epoll_create1(0), "creating an epoll set"};
    std::optional<Ring> _ring;
    std::map<int, Caller> _callers;
    std::array<epoll_event, 256> _events{};
    std::array<char, 512 << 10> _buffer{};
    std::string _bodies;
};

} // namespace

} // namespace waybill::bench

int main(int count, char** arguments) {
    try {
        if (count < 2)
            throw std::invalid_argument("usage: waybill-bench-bare PORT [FILE]");
        waybill::bench::BareServer server(static_cast<std::uint16_t>(std::stoul(arguments[1])), arguments[2]);
        for (;;)
            server.turn();
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
