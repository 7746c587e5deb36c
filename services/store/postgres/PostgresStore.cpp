#include "services/store/postgres/PostgresStore.h"

#include "services/store/postgres/Libpq.h"
#include "services/store/postgres/Messages.h"
#include "services/store/postgres/Notes.h"

namespace waybill::postgres {
namespace {

/// The store thread's view of the tables during one term.
struct Tables {
    Tables(std::shared_ptr<Term> held, std::shared_ptr<Bodies> large)
        : term(std::move(held)), bodies(std::move(large)) {}

    const std::shared_ptr<Term> term;
    const std::shared_ptr<Bodies> bodies;
    const std::unique_ptr<Connection> connection = term->connect();
    Messages messages{*connection, *term, *bodies};
    Records records{*connection, *term};
    History history{*connection, *term};
};

class PostgresStore : public SharedStore {
public:
    explicit PostgresStore(PostgresSettings settings) : _candidate(std::move(settings)) {}
    ~PostgresStore() override { PostgresStore::endTerm({}); }

    bool beginTerm(std::function<void()> onLost) override try {
        TermStatus seen;
        const auto term = _candidate.tryToBegin(seen, std::move(onLost));
        const auto bodies = term ? std::make_shared<Bodies>(term) : nullptr;
        const std::lock_guard lock(_mutex);
        _term = term;
        _bodies = bodies;
        _status = seen;
        return term != nullptr;
    } catch (const std::exception& error) {
        const std::lock_guard lock(_mutex);
        _status = {.error = error.what()};
        return false;
    }

    void endTerm(const std::string& cause) override {
        if (!_term)
            return;
        _term->end(cause);
        _bodies->close();
        _tables.reset();
        const std::lock_guard lock(_mutex);
        _status = _term->status();
        _bodies.reset();
        _term.reset();
    }

    void stopTrying() override { _candidate.stop(); }

    TermStatus status() const override {
        const std::lock_guard lock(_mutex);
        return _term ? _term->status() : _status;
    }

    bool isHeld() const override {
        const std::lock_guard lock(_mutex);
        return _term && _term->isHeld();
    }

    void erase() override {
        Connection& connection = *tables().connection;
        _term->beginCommit(connection);
        connection.add("TRUNCATE lanes, messages, labels, records, history, bodies, chunks");
        connection.commit();
        _tables.reset();
    }

    void commit(const Batch& batch) override {
        Tables& now = tables();
        now.term->beginCommit(*now.connection);
        now.messages.write(batch);
        now.records.write(batch.records);
        now.history.write(batch.history);
        Bodies::count(*now.connection, batch);
        now.connection->commit();
        now.messages.committed(batch);
        now.history.committed(batch.history);
    }

    Page scan(const Scan& scan) override {
        return scan.isGlance ? Page{{}, scan.after} : tables().messages.scan(scan);
    }

    std::vector<LaneState> lanes() override { return tables().messages.lanes(); }
    TimerPage timers(const TimerKey& after, Millis now) override {
        return tables().messages.timers(after, now);
    }
    std::string record(const RecordKey& key, Millis now) override { return valuesOf({key}, now).front(); }
    std::vector<Record> records(RecordKind kind) override { return tables().records.all(kind); }

    std::vector<std::string> valuesOf(const std::vector<RecordKey>& keys, Millis now) override {
        return tables().records.valuesOf(keys, now);
    }

    HistoryPlace history(HistoryPlace from, const std::function<void(std::string_view)>& visit) override {
        return tables().history.read(from, visit);
    }

    bool maintain(Millis time, bool idle) override try {
        Tables& now = tables();
        const std::array more{now.messages.maintain(idle), now.records.prune(time),
                              now.history.trim(_historyBytes, idle),
                              now.bodies->sweep(*now.connection, time)};
        return std::find(more.begin(), more.end(), true) != more.end();
    } catch (const StoreFull&) {
        return false;
    }

    /// The database's disk cannot be seen from here.
    std::uint64_t room() override { return std::numeric_limits<std::int64_t>::max(); }
    void setLimits(const StoreLimits& limits) override { _historyBytes = limits.historyBytes; }

    std::unique_ptr<BodyWriter> createBody() override {
        std::unique_lock lock(_mutex);
        const auto bodies = _bodies;
        lock.unlock();
        if (!bodies)
            throw StoreAway(noTerm);
        return bodies->create();
    }

private:
    static constexpr const char* noTerm = "this server does not hold the store";

    Tables& tables() {
        if (!_term)
            throw StoreAway(noTerm);
        _term->check();
        return _tables ? *_tables : _tables.emplace(_term, _bodies);
    }

    Candidate _candidate;
    std::optional<Tables> _tables;
    std::atomic<std::uint64_t> _historyBytes = std::numeric_limits<std::uint64_t>::max();

    /// Only the store thread changes what this guards.
    mutable std::mutex _mutex;
    std::shared_ptr<Term> _term;
    std::shared_ptr<Bodies> _bodies;
    TermStatus _status{.error = "it has not answered yet"};
};

} // namespace
} // namespace waybill::postgres

std::unique_ptr<waybill::SharedStore> waybill::makePostgresStore(PostgresSettings settings) {
    postgres::libpq();
    return std::make_unique<postgres::PostgresStore>(std::move(settings));
}
