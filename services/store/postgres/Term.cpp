#include "services/store/postgres/Term.h"

#include "services/net/ThreadName.h"
#include "services/store/postgres/Schema.h"

#include <Poco/Environment.h>
#include <Poco/NumberFormatter.h>
#include <unistd.h>

#include <algorithm>
#include <random>

namespace waybill::postgres {
namespace {

constexpr int renewalsPerLease = 5;
constexpr Millis lookTime = 3 * second;
constexpr Millis setUpTime = 30 * second;
constexpr Millis releaseTime = second;
constexpr const char* replicaRemark = "; the database may be waiting for its synchronous replica";

/// Unlike the steady clock, it goes on while the machine is suspended.
Millis bootTime() {
    timespec time{};
    clock_gettime(CLOCK_BOOTTIME, &time);
    return time.tv_sec * second + time.tv_nsec / 1'000'000;
}

/// By this machine's clock the lease ends a tenth earlier, as no two clocks run alike.
Millis endOfLease(Millis askedAt, Millis leaseTime) {
    return askedAt + leaseTime - leaseTime / 10;
}

void noteDurability(Connection& connection) {
    connection.add(
        "SELECT current_setting('synchronous_standby_names') <> '', current_setting('fsync') = 'on'");
}

void readDurability(const Rows& rows, TermStatus& status) {
    status.replicated = rows.flag(0, 0);
    status.synced = rows.flag(0, 1);
}

} // namespace

std::int64_t drawId() {
    std::random_device device;
    return std::uniform_int_distribution<std::int64_t>(1)(device);
}

Term::Term(PostgresSettings settings, std::string connectionName, std::unique_ptr<Connection> connection,
           Grant grant, std::function<void()> onLost)
    : _settings(std::move(settings)), _connectionName(std::move(connectionName)),
      _endpoint(connection->endpoint()), _ticket(grant.ticket), _backend(grant.backend),
      _connection(std::move(connection)), _heldUntil(endOfLease(grant.askedAt, _settings.leaseTime)),
      _status(std::move(grant.status)) {
    _connection->setWatch([this] { check(); });
    _keeper = std::thread([this, lost = std::move(onLost)] { keep(lost); });
}

Term::~Term() {
    end({});
}

bool Term::isHeld() const {
    return !_over && bootTime() < _heldUntil;
}

void Term::check() const {
    if (!isHeld())
        throw StoreAway(status().error);
}

TermStatus Term::status() const {
    const std::lock_guard lock(_mutex);
    if (isHeld())
        return _status;
    const std::string lapse = "the lease was not renewed within " + secondsText(_settings.leaseTime) + " s" +
                              (_status.replicated ? replicaRemark : "");
    return {.address = _status.address, .error = _over && !_status.error.empty() ? _status.error : lapse};
}

void Term::lose(const std::string& cause) {
    const std::lock_guard lock(_mutex);
    if (isHeld())
        _status.error = cause.empty() ? "the term has ended" : cause;
    _over = true;
    _ended.notify_all();
}

void Term::keep(const std::function<void()>& onLost) {
    nameThisThread("lease");
    const std::chrono::milliseconds interval(_settings.leaseTime / renewalsPerLease);
    try {
        for (std::unique_lock lock(_mutex); !_ended.wait_for(lock, interval, [this] { return _over.load(); });
             lock.lock()) {
            lock.unlock();
            renew();
        }
    } catch (const std::exception& error) {
        lose(error.what());
        onLost();
    }
}

// It waits for the replica like any commit, so a database that has been cut off from its own cannot go on
// confirming a lease that the promoted one has given away.
void Term::renew() {
    check();
    const Millis askedAt = bootTime();
    _connection->add("UPDATE lease SET expires = clock_timestamp() + $2 * interval '1 ms' WHERE ticket = $1 "
                     "RETURNING term",
                     {_ticket, _settings.leaseTime});
    noteDurability(*_connection);
    const auto results = _connection->commit();
    if (results.front().empty())
        throw StoreAway("another server has begun a term");
    check();
    _heldUntil = endOfLease(askedAt, _settings.leaseTime);
    const std::lock_guard lock(_mutex);
    readDurability(results.back(), _status);
}

void Term::end(const std::string& cause) {
    if (!_keeper.joinable())
        return;
    lose(cause);
    _keeper.join();
    const auto connection = std::move(_connection);
    connection->setWatch([until = bootTime() + releaseTime] {
        if (bootTime() > until)
            throw StoreAway("no answer");
    });
    try {
        connection->add("UPDATE lease SET expires = '-infinity' WHERE ticket = $1", {_ticket});
        connection->commit();
    } catch (const StoreError&) {
        // The lease runs out by itself.
    }
}

std::unique_ptr<Connection> Term::connect() const {
    check();
    auto connection =
        std::make_unique<Connection>(_settings, _connectionName, &_endpoint, [this] { check(); });
    // A crash loses lazy commits, and the next renewal may not have found it out yet.
    if (connection
            ->query("SELECT pid::bigint FROM pg_stat_activity WHERE pid = $1 AND pid <> pg_backend_pid() AND "
                    "application_name = current_setting('application_name')",
                    {_backend})
            .empty())
        throw StoreAway("the connection that holds the lease has ended");
    return connection;
}

void Term::beginCommit(Connection& connection) const {
    check();
    connection.add("SELECT hold_term($1)", {_ticket});
}

void Term::beginLazyCommit(Connection& connection) const {
    check();
    connection.add("SELECT hold_term($1), set_config('synchronous_commit', 'off', true)", {_ticket});
}

Candidate::Candidate(PostgresSettings settings)
    : _settings(std::move(settings)),
      _connectionName("waybill " + Poco::NumberFormatter::formatHex(drawId())) {}

void Candidate::limitWaits(Millis time, const char* remark) {
    _watch = [this, time, remark, until = bootTime() + time] {
        if (_stopped)
            throw StoreAway("the server is stopping");
        if (bootTime() > until)
            throw StoreAway("no answer within " + secondsText(time) + " s" + remark);
    };
}

void Candidate::connect() {
    limitWaits(setUpTime, "");
    _connection = std::make_unique<Connection>(_settings, _connectionName, nullptr, [this] { _watch(); });
    std::stable_partition(_settings.hosts.begin(), _settings.hosts.end(), [this](const auto& host) {
        return host.name + ':' + std::to_string(host.port) != _connection->endpoint().text();
    });
    if (_connection->query("SELECT to_regclass('lease') IS NULL").flag(0, 0)) {
        for (const char* statement : schemaStatements)
            _connection->add(statement);
        _connection->commit();
    }
}

// Another server's term counts once it has been renewed. One whose first commit never reached the replica is
// visible too, but has confirmed nothing, and the replica may be promoted without it.
void Candidate::refuseIfStale(std::int64_t term, std::string_view expiry) {
    if (term < _highestTerm)
        throw StoreError(_connection->endpoint().text() + " is at term " + std::to_string(term) +
                         ", but this server has seen term " + std::to_string(_highestTerm) +
                         ": it is a former primary or a restored copy, and may lack messages. If it is meant "
                         "to be used, restart this server");
    if (term == _lastSeen.first && expiry != _lastSeen.second)
        _highestTerm = term;
    _lastSeen = {term, std::string(expiry)};
}

std::shared_ptr<Term> Candidate::tryToBegin(TermStatus& status, std::function<void()> onLost) try {
    if (!_connection)
        connect();
    limitWaits(lookTime, "");
    noteDurability(*_connection);
    _connection->add("SELECT version, term, holder, expires < clock_timestamp() OR connections = "
                     "current_setting('application_name'), expires::text FROM lease");
    const auto results = _connection->commit();
    const Rows& lease = results.back();
    const std::int64_t version = lease.number(0, 0);
    if (version < 1 || version > schemaVersion)
        throw StoreError("the schema " + _settings.schema() + " has version " + std::to_string(version) +
                         ", and this program knows version " + std::to_string(schemaVersion));
    refuseIfStale(lease.number(0, 1), lease.bytes(0, 4));
    status = {TermStatus::Role::Standby, lease.count(0, 1), std::string(lease.bytes(0, 2)),
              _connection->endpoint().text()};
    readDurability(results.front(), status);
    return lease.flag(0, 3) ? take(version, lease.number(0, 1), std::move(onLost)) : nullptr;
} catch (...) {
    _connection.reset();
    throw;
}

// The commit waits for the replica, which then has all that went before it: also the last term's final
// commit, which may have become visible here without having reached the replica.
std::shared_ptr<Term> Candidate::take(std::int64_t version, std::int64_t lastTerm,
                                      std::function<void()> onLost) {
    Term::Grant grant{drawId(), bootTime()};
    grant.status = {TermStatus::Role::Active, static_cast<std::uint64_t>(lastTerm) + 1,
                    Poco::Environment::nodeName() + " (pid " + std::to_string(::getpid()) + ')',
                    _connection->endpoint().text()};
    limitWaits(_settings.leaseTime, replicaRemark);

    // A frozen holder may be in the middle of a transaction, and so may a connection that this one gave up.
    _connection->add("SELECT pg_terminate_backend(pid) FROM pg_stat_activity, lease WHERE "
                     "pid <> pg_backend_pid() AND usename = session_user AND "
                     "(application_name = current_setting('application_name') OR "
                     "(application_name = connections AND connections <> '' AND term = $1 AND "
                     "expires < clock_timestamp()))",
                     {lastTerm});
    _connection->add("SELECT set_config('lock_timeout', $1::text, true)", {_settings.leaseTime});
    _connection->add("UPDATE lease SET term = term + 1, ticket = $2, holder = convert_from($3, 'UTF8'), "
                     "expires = clock_timestamp() + $4 * interval '1 ms', "
                     "connections = current_setting('application_name') WHERE term = $1 AND "
                     "(expires < clock_timestamp() OR connections = current_setting('application_name')) "
                     "RETURNING pg_backend_pid()::bigint",
                     {lastTerm, grant.ticket, grant.status.holder, _settings.leaseTime});
    for (; version < schemaVersion; ++version) {
        _connection->add(upgradeStatements.at(version - 1));
        _connection->add("UPDATE lease SET version = $1 + 1 WHERE version = $1", {version});
    }
    noteDurability(*_connection);
    const auto results = _connection->commit();
    if (results.at(2).empty())
        return nullptr;
    _highestTerm = lastTerm + 1;
    grant.backend = results.at(2).number(0, 0);
    readDurability(results.back(), grant.status);
    return std::make_shared<Term>(_settings, _connectionName, std::move(_connection), std::move(grant),
                                  std::move(onLost));
}

} // namespace waybill::postgres
