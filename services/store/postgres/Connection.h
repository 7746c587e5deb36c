#pragma once

#include "services/store/postgres/PostgresStore.h"

#include <unordered_map>

struct pg_conn;
struct pg_result;

namespace waybill::postgres {

/// A parameter of the type bigint[] or bytea[], in PostgreSQL's binary form.
class Array {
public:
    static Array ofNumbers();
    static Array ofBytes();

    void add(std::int64_t number);
    void add(std::string_view bytes);
    void addNull();

    bool empty() const { return _count == 0; }
    std::size_t bytes() const { return _bytes.size(); }

private:
    friend struct Parameter;

    Array(unsigned type, unsigned elementType);
    void startElement(std::int32_t length);

    unsigned _type;
    std::uint32_t _count = 0;
    std::string _bytes;
};

/// A bigint, a bytea or an array. It refers to its argument.
struct Parameter {
    Parameter(std::int64_t value);
    Parameter(std::uint64_t value) : Parameter(static_cast<std::int64_t>(value)) {}
    Parameter(std::string_view value);
    Parameter(const std::string& value) : Parameter(std::string_view(value)) {}
    Parameter(const Array& value) : type(value._type), bytes(value._bytes) {}

    unsigned type;
    std::string_view bytes;
    /// In network order.
    std::int64_t number = 0;
};

/// What a statement gave. Its columns are bigint, boolean, text or bytea.
class Rows {
public:
    explicit Rows(pg_result* result);

    std::size_t size() const { return _size; }
    bool empty() const { return _size == 0; }
    bool isNull(std::size_t row, int column) const;
    std::string_view bytes(std::size_t row, int column) const;
    /// 0 for null.
    std::int64_t number(std::size_t row, int column) const;
    std::uint64_t count(std::size_t row, int column) const { return number(row, column); }
    bool flag(std::size_t row, int column) const { return bytes(row, column) == "\1"; }

private:
    friend class Connection;

    std::unique_ptr<pg_result, void (*)(pg_result*)> _result;
    std::size_t _size;
};

/// Where a connection has led.
struct Endpoint {
    std::string host;
    std::string address;
    std::string port;

    std::string text() const { return host + ':' + port; }
};

/// One connection, on which each transaction is one round trip. For one thread at a time.
class Connection {
public:
    /// Asked now and then while the connection waits. What it throws ends the wait, and the connection.
    using Watch = std::function<void()>;

    /// To that endpoint, or else to the first host that takes writes. `name` shows in pg_stat_activity.
    /// Blocks for two seconds a host at most. Throws StoreAway.
    Connection(const PostgresSettings& settings, const std::string& name, const Endpoint* endpoint,
               Watch watch);
    ~Connection();
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    void setWatch(Watch watch) { _watch = std::move(watch); }
    const Endpoint& endpoint() const { return _endpoint; }
    bool isBroken() const;

    /// Adds a statement to the transaction. `sql` must be a literal. Throws StoreAway.
    void add(const char* sql, std::initializer_list<Parameter> parameters = {});
    /// Commits, and returns what each statement gave. Throws StoreFull, StoreDamaged or StoreAway if nothing
    /// was changed, and StoreError if that is unknown, as it is for a commit that stopped waiting for its
    /// replica.
    std::vector<Rows> commit();
    /// Runs a statement that changes nothing, after those that were added. Throws StoreDamaged or StoreAway.
    Rows query(const char* sql, std::initializer_list<Parameter> parameters = {});

private:
    struct Step {
        const char* sql;
        bool prepares;
    };

    void configure(const PostgresSettings& settings);
    std::vector<Rows> finish();
    Rows nextResult();
    void exchange();
    std::string lastError() const;

    std::unique_ptr<pg_conn, void (*)(pg_conn*)> _native;
    Endpoint _endpoint;
    Watch _watch;
    /// The names of the prepared statements.
    std::unordered_map<const char*, std::string> _prepared;
    std::size_t _lastName = 0;
    std::vector<Step> _steps;
    bool _broken = false;
    bool _leftUnreplicated = false;
};

} // namespace waybill::postgres
