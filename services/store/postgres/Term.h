#pragma once

#include "services/store/postgres/Connection.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace waybill::postgres {

/// One server's hold on the lease row, which a thread renews. Once it has lapsed by this machine's clock, it
/// is over for good. Any thread.
class Term {
public:
    /// What the statement that took the lease has settled.
    struct Grant {
        std::int64_t ticket = 0;
        /// When that statement was sent.
        Millis askedAt = 0;
        TermStatus status;
        /// The database's process that serves the lease's connection.
        std::int64_t backend = 0;
    };

    Term(PostgresSettings settings, std::string connectionName, std::unique_ptr<Connection> connection,
         Grant grant, std::function<void()> onLost);
    ~Term();

    bool isHeld() const;
    /// Throws StoreAway, with the cause, unless it is held.
    void check() const;
    TermStatus status() const;
    /// Gives the lease up, if the database answers soon. From one thread.
    void end(const std::string& cause);

    /// To the server that granted the term, unless that has restarted since. Its waits end with the term.
    std::unique_ptr<Connection> connect() const;
    /// Begins a transaction that fails if another term has begun, and that the next term waits for.
    void beginCommit(Connection& connection) const;
    /// The same for one that waits for neither disk nor replica. The next beginCommit() covers it.
    void beginLazyCommit(Connection& connection) const;

private:
    void keep(const std::function<void()>& onLost);
    void renew();
    void lose(const std::string& cause);

    const PostgresSettings _settings;
    const std::string _connectionName;
    const Endpoint _endpoint;
    const std::int64_t _ticket;
    const std::int64_t _backend;
    std::unique_ptr<Connection> _connection;
    std::atomic<Millis> _heldUntil;
    std::atomic<bool> _over = false;

    mutable std::mutex _mutex;
    std::condition_variable _ended;
    TermStatus _status;
    std::thread _keeper;
};

/// Watches the lease row, and takes it when it is free. For one thread, except where noted.
class Candidate {
public:
    explicit Candidate(PostgresSettings settings);

    /// Null, with the status set, if another server holds the lease. Throws StoreError.
    std::shared_ptr<Term> tryToBegin(TermStatus& status, std::function<void()> onLost);
    /// Any thread.
    void stop() { _stopped = true; }

private:
    void limitWaits(Millis time, const char* remark);
    void connect();
    void refuseIfStale(std::int64_t term, std::string_view expiry);
    std::shared_ptr<Term> take(std::int64_t version, std::int64_t lastTerm, std::function<void()> onLost);

    /// The host that was last used comes last, since a new connection is needed only once that has failed.
    PostgresSettings _settings;
    /// Of all the connections of this process, and of no other's.
    const std::string _connectionName;
    std::unique_ptr<Connection> _connection;
    Connection::Watch _watch;
    std::atomic<bool> _stopped = false;
    /// The highest term that is known to have begun, and the term and its expiry at the last look.
    std::int64_t _highestTerm = 0;
    std::pair<std::int64_t, std::string> _lastSeen;
};

/// From 1 to the largest bigint.
std::int64_t drawId();

} // namespace waybill::postgres
