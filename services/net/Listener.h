#pragma once

#include "services/net/Connection.h"
#include "services/net/ListenSocket.h"
#include "services/net/NetLog.h"

#include <condition_variable>
#include <mutex>
#include <unordered_set>

namespace waybill {

/// Accepts connections for any protocol, deals them out to the loops in turn, and owns them.
/// The loops must outlive it. Control it from one thread that is none of theirs.
class Listener : private EventLoop::Watcher {
public:
    /// Called on the connection's loop.
    using Factory = std::function<std::shared_ptr<Connection>(const Connection::Accepted&)>;

    Listener(ListenSocket socket, const std::vector<EventLoop*>& loops, std::size_t maxConnections,
             Factory factory);
    virtual ~Listener();

    void start();

    /// Returns once every connection has been through Connection::review().
    void review();

    /// Frees the address and asks every connection to finish, without waiting for them.
    void drain();

    /// Drains, waits until the connections have finished or `grace` has passed since drain(), and
    /// closes the rest.
    void stop(EventLoop::Clock::duration grace);

    const ListenSocket& socket() const { return _socket; }
    std::size_t connectionCount() const;

private:
    /// The connections of one loop, which alone touches them.
    struct Shard {
        EventLoop* loop;
        std::unordered_set<std::shared_ptr<Connection>> connections;

        void forEach(void (Connection::*action)()) const;
    };

    EventLoop& acceptingLoop() const { return *_shards.front().loop; }
    void setAccepting(bool accepting);
    void onReady(bool readable, bool writable) override;
    bool acceptOne();
    void pauseAccepting(int cause);
    /// At most once a minute.
    void warn(const std::string& text);
    void serve(Shard& shard, int descriptor, const Endpoint& peer, bool surplus);
    void countClosed();

    ListenSocket _socket;
    const std::size_t _maxConnections;
    const Factory _factory;
    WarningThrottle _warnings;
    std::vector<Shard> _shards;
    std::optional<EventLoop::Clock::time_point> _drainedAt;
    bool _stopped = false;

    // Touched by the accepting loop only.
    std::size_t _nextShard = 0;
    EventLoop::Timer _retry;
    EventLoop::Clock::time_point _nextWarning;

    mutable std::mutex _mutex;
    std::condition_variable _allClosed;
    std::size_t _connectionCount = 0;
};

} // namespace waybill
