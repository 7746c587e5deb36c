#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace waybill::test {

/// A bad line on loopback: it passes TCP connections on to one port, until it is told to misbehave.
/// Every call may come from any thread.
class FaultProxy {
public:
    enum class Kind {
        Transparent,
        /// Takes an HTTP CONNECT first, and goes to its own target whatever that names.
        HttpConnect,
    };

    enum class Side { Server, Client };

    explicit FaultProxy(std::uint16_t target, Kind kind = Kind::Transparent);
    ~FaultProxy();

    std::uint16_t port() const;

    /// Each way, so a round trip takes twice that.
    void setDelay(std::chrono::milliseconds delay);
    /// For each connection, towards the server; 0 for no limit.
    void setRate(std::uint64_t bytesPerSecond);
    /// While the line is down, new connections are reset. Taking it down cuts the others.
    void setDown(bool down);

    /// Resets the connections that are open now.
    void cut();
    /// The connections that are open now take every byte and pass nothing on, not even a close.
    void swallow();
    /// Once that many more bytes have gone to the server, the line goes down.
    void failAfter(std::uint64_t bytes);
    /// Once a request of at least that size has reached the server, the line goes down instead of
    /// passing the reply.
    void loseReplyTo(std::uint64_t requestBytes);
    /// From now on these bytes reach that side as the others, unless a read cuts them in two. Empty for none.
    void rewrite(Side towards, std::string bytes, std::string others);

    bool isDown() const;
    std::uint64_t connections() const;
    std::uint64_t bytesToServer() const;
    /// The heads of the CONNECT requests so far.
    std::vector<std::string> tunnelRequests() const;

private:
    class Line;
    const std::unique_ptr<Line> _line;
};

} // namespace waybill::test
