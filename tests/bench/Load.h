#pragma once

#include "services/net/tls/TlsContext.h"
#include "tests/bench/Protocol.h"
#include "tests/bench/Samples.h"

#include <cstdint>
#include <functional>
#include <limits>

namespace waybill::bench {

/// What sets one client apart from the others.
struct OwnWords {
    std::string greeting;
    /// Precedes each of its requests.
    std::string requestStart;
};

/// What to say to a server on loopback.
struct Workload {
    std::uint16_t port = 0;
    Parser parser = nullptr;
    /// Appends the request of that number.
    std::function<void(std::string& out, std::uint64_t number)> request;
    /// Optional. Sees every answer.
    std::function<void(std::uint64_t number, const Answer&)> answered;
    /// Optional. With it the clients speak TLS.
    std::shared_ptr<const TlsContext> tls;
    /// Optional. Said first on each connection.
    std::string greeting;
    /// How many answers the greeting gets, asides apart. They are awaited before the clock starts.
    std::size_t greetingAnswers = 0;
    /// Optional. Its greeting replaces the common one.
    std::function<OwnWords(std::size_t client)> ownWords;
};

/// How hard to say it. Client k sends the requests k, k + clients, and so on.
struct Pressure {
    std::size_t clients = 1;
    /// The unanswered requests that each client keeps up.
    std::size_t inFlight = 1;
    /// Gives every request a new connection, whose handshake counts towards its latency. Not for pipelining.
    bool reconnects = false;
    /// Unless 0, request n is due at n / rate seconds, and its latency counts from then even if its client
    /// is still busy. Every request that falls due within the extent's seconds is sent.
    double rate = 0;
};

/// When to stop sending. What has been sent by then is still awaited.
struct Extent {
    std::uint64_t requests = UINT64_MAX;
    double seconds = std::numeric_limits<double>::infinity();
    /// Optional. Called when the clock starts.
    std::function<void()> started;
    /// Optional. Asked between rounds of the event loop.
    std::function<bool()> finished;
};

/// One consumer's connection. Whatever arrives on it with a body is a message.
struct Subscription {
    std::uint16_t port = 0;
    Parser parser = nullptr;
    std::string greeting;
    /// Appends what acknowledges that message.
    std::function<void(std::string& out, const Answer&)> acknowledge;
};

/// Consumers that take a backlog, and a message for each request. The load lasts until they have them all.
struct Intake {
    std::vector<Subscription> subscriptions;
    std::function<void(std::string_view body)> received;
    std::uint64_t backlog = 0;
    /// Requests are held back while this many messages are on their way.
    std::uint64_t lead = UINT64_MAX;
    /// Optional. Called once all acknowledgements are sent, before the clock stops.
    std::function<void()> settle;
};

struct LoadResult {
    std::uint64_t answers = 0;
    /// From the first request to the last answer. The handshakes of kept connections come before it.
    double seconds = 0;
    /// In seconds; taken only without pipelining.
    Samples latencies;
    /// What the generator itself used.
    double cpuSeconds = 0;

    double rate() const { return static_cast<double>(answers) / seconds; }
};

/// Drives all the clients from one epoll loop on the calling thread. Throws if a request is refused, a
/// connection breaks, or the server is silent for 90 seconds.
LoadResult runLoad(const Workload& workload, const Pressure& pressure, const Extent& extent,
                   const Intake& intake = {});

/// Takes the backlog, and returns the seconds that it took.
double drain(const Intake& intake);

/// Sends one request on a connection of that workload, and returns the answer's head and body.
std::pair<std::string, std::string> ask(Workload workload, const std::string& request);

} // namespace waybill::bench
