#pragma once

#include "services/link/Line.h"
#include "services/net/EventLoop.h"
#include "services/net/Responder.h"

namespace waybill::link {

/// Takes the hub's requests to a branch, as errands in the answers to the branch's fetches. Any thread.
class Backchannel : public std::enable_shared_from_this<Backchannel> {
public:
    /// `id` is the branch's. The timers must last until close() has returned.
    Backchannel(Engine& engine, EventLoop& timers, std::string id);

    void setTimeout(Millis timeout);
    /// Fails at once unless the branch is there.
    void ask(const Request& request, Millis patience, Answered answered);

    /// Takes a fetch that has been admitted. True if the branch was not there before. Blocks for a moment.
    bool onFetch(const Fetch& fetch, std::uint64_t session, const std::string& address,
                 const Responder& responder);
    /// Takes the cause of a call's refusal as that of the branch's absence, unless it is there.
    void noteRefusal(const std::string& cause);
    /// Answers the fetch that waits, so that the branch calls again.
    void prompt();
    /// Cuts the fetch that waits, and fails every request from now on.
    void close();

    bool isThere() const;
    /// Adds to what the link's sender knows.
    void addTo(Standing& standing) const;

private:
    struct Call {
        Answered answered;
        EventLoop::Timer deadline;
        std::size_t wireBytes = 0;
        /// Empty once it has gone out.
        std::string frame;
    };

    struct Waiting {
        Responder responder;
        std::uint64_t number = 0;
        EventLoop::Timer heartbeat;
    };

    /// Holds the lock, and afterwards runs what must not run under it.
    class Turn;

    /// Runs the action in a turn of its own, if the channel is still there then.
    Task later(std::function<void(Backchannel&, Turn&)> action);
    std::string causeOfAbsence() const;
    void end(Turn& turn, std::uint64_t call, Result result);
    void endAll(Turn& turn, const std::string& cause);
    void takeReturns(Turn& turn, const Fetch& fetch);
    void hold(Turn& turn, Millis wait, const Responder& responder);
    /// Answers the fetch that waits with the errands that have not gone out.
    void flush(Turn& turn);
    void lose(Turn& turn, const std::string& cause);

    Engine& _engine;
    EventLoop& _timers;
    const Peer _self;
    const std::string _id;

    mutable std::mutex _mutex;
    Millis _timeout = defaultTimeout;
    /// Of calls and of fetches. It starts at random, so that no late response fits a call of another start.
    std::uint64_t _lastNumber;
    std::map<std::uint64_t, Call> _calls;
    /// The calls that went out last, which the next fetch must mention.
    std::vector<std::uint64_t> _handedOver;
    std::optional<Waiting> _waiting;
    std::uint64_t _lastFetch = 0;

    std::uint64_t _session = 0;
    std::string _address;
    bool _compresses = false;
    Millis _fetchedAt = 0;
    /// Empty from a fetch until its connection is seen to end.
    std::string _loss = "it has not dialled in";
    Millis _lostAt = 0;
    bool _closed = false;
};

} // namespace waybill::link
