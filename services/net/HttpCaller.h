#pragma once

#include "services/net/HttpCall.h"

#include <chrono>
#include <memory>

namespace waybill {

class TlsContext;

/// An HTTP proxy that is asked for a tunnel with CONNECT.
struct HttpProxy {
    std::string host;
    std::uint16_t port = 0;
    /// The value of Proxy-Authorization, if it wants one.
    std::string authorization;

    bool operator==(const HttpProxy&) const = default;
};

/// The server that an HttpCaller calls, and how.
struct HttpDestination {
    /// A name, or an IP address without brackets.
    std::string host;
    std::uint16_t port = 0;
    /// A caller's context, or null for plain HTTP.
    std::shared_ptr<const TlsContext> tls;

    /// To connect to one address, and then for the handshake.
    std::chrono::milliseconds connectTime = std::chrono::seconds(10);
    /// While the server neither takes nor sends a byte. A slow line that makes progress never times out.
    std::chrono::milliseconds silenceTime = std::chrono::seconds(60);
    std::optional<HttpProxy> proxy;

    /// `host:port`, with an IPv6 address in brackets.
    std::string authority() const;
    bool operator==(const HttpDestination&) const = default;
};

/// Sends HTTP or HTTPS requests to one server, one at a time, over a connection that it keeps.
/// It connects when it needs to, never repeats a request, and follows no redirect.
class HttpCaller {
public:
    explicit HttpCaller(HttpDestination destination);
    ~HttpCaller();

    /// Blocks until the answer has arrived. A refusal is returned even if it comes before the whole body is
    /// sent; a 2xx answer only once it is. Throws std::runtime_error with the cause, std::invalid_argument
    /// for a request that cannot be written, and what HttpCall::readBody throws.
    HttpAnswer call(const HttpCall& request);

    /// Whether the next call has a connection that seems sound.
    bool isConnected() const;
    /// Makes one if not. Throws as call() does.
    void connect();

    /// From any thread. If it differs, the next call makes a new connection.
    void setDestination(HttpDestination destination);

    /// Before the first call. While nothing moves, `watch` hears about once a second, on the call's thread,
    /// for how long that has been so. What it throws ends the call.
    void watchSilence(std::function<void(std::chrono::milliseconds)> watch);

    /// From any thread. Makes the call under way, and every later one, throw. Only a name look-up is not
    /// interrupted.
    void cut();

private:
    struct State;

    const std::unique_ptr<State> _state;
};

} // namespace waybill
