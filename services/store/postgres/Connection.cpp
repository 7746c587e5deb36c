#include "services/store/postgres/Connection.h"

#include "services/store/postgres/Libpq.h"

#include <Poco/ByteOrder.h>
#include <Poco/Exception.h>
#include <Poco/SharedLibrary.h>
#include <poll.h>

#include <cstring>
#include <sstream>
#include <utility>

namespace waybill::postgres {
namespace {

constexpr Oid byteaType = 17;
constexpr Oid bigintType = 20;
constexpr Oid byteaArrayType = 1001;
constexpr Oid bigintArrayType = 1016;
/// Where an array's head has the number of its elements.
constexpr std::size_t countOffset = 12;
constexpr int binary = 1;

constexpr int oldestServer = 140000;
constexpr Millis watchInterval = 100;
/// Longer than the server's own limit for a statement, whose error says more.
constexpr Millis longestSilence = 35 * second;
constexpr std::string_view diskFull = "53100";
constexpr std::string_view dataCorrupted = "XX001";
constexpr std::string_view indexCorrupted = "XX002";

/// Whatever the database's defaults. The planner is left no choice but the index, since a queue's tables go
/// from empty to huge faster than their statistics follow.
constexpr std::array<std::pair<const char*, const char*>, 13> sessionSettings{{
    {"synchronous_commit", "on"},
    {"default_transaction_isolation", "read committed"},
    {"client_min_messages", "warning"},
    {"statement_timeout", "30s"},
    {"lock_timeout", "0"},
    {"idle_session_timeout", "0"},
    {"tcp_keepalives_idle", "30"},
    {"plan_cache_mode", "force_generic_plan"},
    {"enable_seqscan", "off"},
    {"enable_bitmapscan", "off"},
    {"enable_sort", "off"},
    {"max_parallel_workers_per_gather", "0"},
    {"jit", "off"},
}};

template <typename Number>
void appendNumber(std::string& out, Number number) {
    number = Poco::ByteOrder::toNetwork(number);
    out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

std::string onOneLine(const char* text) {
    std::string line;
    std::istringstream words(text ? text : "");
    for (std::string word; words >> word;)
        line.append(line.empty() ? "" : " ").append(word);
    return line;
}

std::string quotedIdentifier(std::string_view name) {
    std::string quoted = "\"";
    for (const char letter : name)
        quoted.append(letter == '"' ? 2 : 1, letter);
    return quoted + '"';
}

// Not POCO's SessionHandle, which leaks what libpq has allocated whenever connecting fails.
PGconn* connect(const PostgresSettings& settings, const std::string& name, const Endpoint* endpoint) {
    Endpoint all;
    for (const auto& host : settings.hosts) {
        all.host.append(all.host.empty() ? "" : ",").append(host.name);
        all.port.append(all.port.empty() ? "" : ",").append(std::to_string(host.port));
    }
    const Endpoint& to = endpoint ? *endpoint : all;
    std::vector<const char*> keywords;
    std::vector<const char*> values;
    for (const auto& [keyword, value] : {std::pair{"host", to.host.c_str()},
                                         {"hostaddr", to.address.c_str()},
                                         {"port", to.port.c_str()},
                                         {"dbname", settings.database.c_str()},
                                         {"user", settings.user.c_str()},
                                         {"password", settings.password.c_str()},
                                         {"sslmode", settings.sslMode.c_str()},
                                         {"sslrootcert", settings.authority.c_str()},
                                         {"sslcert", settings.certificate.c_str()},
                                         {"sslkey", settings.key.c_str()},
                                         {"gssencmode", "disable"},
                                         {"application_name", name.c_str()},
                                         {"client_encoding", "UTF8"},
                                         {"target_session_attrs", "read-write"},
                                         {"connect_timeout", "2"},
                                         {"keepalives_idle", "30"},
                                         {nullptr, nullptr}}) {
        keywords.push_back(keyword);
        values.push_back(value);
    }
    return libpq().PQconnectdbParams(keywords.data(), values.data(), 0);
}

} // namespace

const Libpq& libpq() try {
    static const Libpq loaded = [] {
        // Destroying the object leaves the library loaded.
        Poco::SharedLibrary library("libpq.so.5", Poco::SharedLibrary::SHLIB_LOCAL);
        Libpq functions;
#define WAYBILL_LOAD(name) functions.name = reinterpret_cast<decltype(&::name)>(library.getSymbol(#name));
        WAYBILL_LIBPQ_FUNCTIONS(WAYBILL_LOAD)
#undef WAYBILL_LOAD
        return functions;
    }();
    return loaded;
} catch (const Poco::Exception& error) {
    throw StoreError("a PostgresStore needs libpq 14 or later (Debian's libpq5): " + error.displayText());
}

Array Array::ofNumbers() {
    return {bigintArrayType, bigintType};
}

Array Array::ofBytes() {
    return {byteaArrayType, byteaType};
}

Array::Array(unsigned type, unsigned elementType) : _type(type) {
    // One dimension, which may hold nulls, of no elements, counted from 1.
    for (const Poco::UInt32 field : {1U, 1U, elementType, 0U, 1U})
        appendNumber(_bytes, field);
}

void Array::startElement(std::int32_t length) {
    const Poco::UInt32 count = Poco::ByteOrder::toNetwork(++_count);
    std::memcpy(&_bytes[countOffset], &count, sizeof count);
    appendNumber(_bytes, length);
}

void Array::add(std::int64_t number) {
    startElement(sizeof number);
    appendNumber(_bytes, Poco::Int64{number});
}

void Array::add(std::string_view bytes) {
    startElement(static_cast<std::int32_t>(bytes.size()));
    _bytes += bytes;
}

void Array::addNull() {
    startElement(-1);
}

Parameter::Parameter(std::int64_t value)
    : type(bigintType), number(Poco::ByteOrder::toNetwork(Poco::Int64{value})) {}

// To libpq, a null pointer means SQL's null.
Parameter::Parameter(std::string_view value) : type(byteaType), bytes(value.empty() ? "" : value) {}

Rows::Rows(pg_result* result) : _result(result, libpq().PQclear), _size(libpq().PQntuples(result)) {}

bool Rows::isNull(std::size_t row, int column) const {
    return libpq().PQgetisnull(_result.get(), static_cast<int>(row), column) != 0;
}

std::string_view Rows::bytes(std::size_t row, int column) const {
    const auto index = static_cast<int>(row);
    return {libpq().PQgetvalue(_result.get(), index, column),
            static_cast<std::size_t>(libpq().PQgetlength(_result.get(), index, column))};
}

std::int64_t Rows::number(std::size_t row, int column) const {
    Poco::Int64 value = 0;
    bytes(row, column).copy(reinterpret_cast<char*>(&value), sizeof value);
    return Poco::ByteOrder::fromNetwork(value);
}

Connection::Connection(const PostgresSettings& settings, const std::string& name, const Endpoint* endpoint,
                       Watch watch)
    : _native(connect(settings, name, endpoint), libpq().PQfinish), _watch(std::move(watch)) {
    const Libpq& pq = libpq();
    PGconn* native = _native.get();
    if (pq.PQstatus(native) != CONNECTION_OK || pq.PQsetnonblocking(native, 1) != 0 ||
        pq.PQenterPipelineMode(native) == 0)
        throw StoreAway(lastError());
    if (pq.PQserverVersion(native) < oldestServer)
        throw StoreAway("a PostgresStore needs PostgreSQL 14 or later");
    _endpoint = {pq.PQhost(native), pq.PQhostaddr(native), pq.PQport(native)};

    // A commit that is cancelled while it waits for its replica succeeds, with only a warning. That has no
    // code of its own, and its words depend on the server's language.
    const auto onNotice = [](void* self, const PGresult* notice) {
        const char* source = libpq().PQresultErrorField(notice, PG_DIAG_SOURCE_FUNCTION);
        if (source && std::string_view(source).starts_with("SyncRep"))
            static_cast<Connection*>(self)->_leftUnreplicated = true;
    };
    pq.PQsetNoticeReceiver(native, onNotice, this);
    configure(settings);
}

Connection::~Connection() = default;

void Connection::configure(const PostgresSettings& settings) {
    auto names = Array::ofBytes();
    auto values = Array::ofBytes();
    for (const auto& [name, value] : sessionSettings) {
        names.add(name);
        values.add(value);
    }
    names.add("search_path");
    values.add(quotedIdentifier(settings.schema()));
    query("SELECT set_config(convert_from(unnest($1), 'UTF8'), convert_from(unnest($2), 'UTF8'), false)",
          {names, values});
}

bool Connection::isBroken() const {
    pollfd closed{libpq().PQsocket(_native.get()), POLLRDHUP};
    return _broken || ::poll(&closed, 1, 0) > 0;
}

void Connection::add(const char* sql, std::initializer_list<Parameter> parameters) {
    // So that a database that went away earlier leaves no doubt about this transaction.
    if (_steps.empty() && isBroken())
        throw StoreAway("the connection to " + _endpoint.text() + " has ended");

    std::vector<Oid> types;
    std::vector<const char*> values;
    std::vector<int> lengths;
    for (const Parameter& parameter : parameters) {
        const bool isNumber = parameter.type == bigintType;
        types.push_back(parameter.type);
        values.push_back(isNumber ? reinterpret_cast<const char*>(&parameter.number)
                                  : parameter.bytes.data());
        lengths.push_back(static_cast<int>(isNumber ? sizeof parameter.number : parameter.bytes.size()));
    }
    const std::vector formats(parameters.size(), binary);
    const auto count = static_cast<int>(parameters.size());

    const auto [entry, isNew] = _prepared.try_emplace(sql);
    std::string& name = entry->second;
    if (isNew) {
        name = std::to_string(++_lastName);
        _steps.push_back({sql, true});
    }
    _steps.push_back({sql, false});
    if ((isNew && libpq().PQsendPrepare(_native.get(), name.c_str(), sql, count, types.data()) == 0) ||
        libpq().PQsendQueryPrepared(_native.get(), name.c_str(), count, values.data(), lengths.data(),
                                    formats.data(), binary) == 0) {
        _broken = true;
        _steps.clear();
        throw StoreAway(lastError());
    }
}

std::vector<Rows> Connection::commit() {
    _broken = true;
    if (libpq().PQpipelineSync(_native.get()) == 0) {
        _steps.clear();
        throw StoreError(lastError());
    }
    return finish();
}

Rows Connection::query(const char* sql, std::initializer_list<Parameter> parameters) try {
    add(sql, parameters);
    return std::move(commit().back());
} catch (const StoreDamaged&) {
    throw;
} catch (const StoreError& error) {
    throw StoreAway(error.what());
}

std::vector<Rows> Connection::finish() {
    const Libpq& pq = libpq();
    std::vector<Rows> results;
    std::string code;
    std::string cause;
    for (const Step& step : std::exchange(_steps, {})) {
        Rows rows = nextResult();
        const PGresult* result = rows._result.get();
        const auto status = pq.PQresultStatus(result);
        if (status == PGRES_FATAL_ERROR) {
            // Only the server's own word shows that the transaction went no further.
            code = onOneLine(pq.PQresultErrorField(result, PG_DIAG_SQLSTATE));
            if (code.empty())
                throw StoreError(lastError());
            cause =
                _endpoint.text() + ": " + onOneLine(pq.PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY));
            if (onOneLine(pq.PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED)) != "ERROR")
                throw StoreAway(cause);
        }
        if (!step.prepares)
            results.push_back(std::move(rows));
        else if (!code.empty())
            _prepared.erase(step.sql);
        // A null ends each statement's results.
        nextResult();
    }
    if (pq.PQresultStatus(nextResult()._result.get()) != PGRES_PIPELINE_SYNC)
        throw StoreError("the commit failed: " + lastError());
    if (_leftUnreplicated)
        throw StoreError("a commit was cancelled while it waited for the replica");
    _broken = false;
    if (code == diskFull)
        throw StoreFull(cause);
    if (code == dataCorrupted || code == indexCorrupted)
        throw StoreDamaged("the store is damaged: " + cause);
    if (!code.empty())
        throw StoreAway(cause);
    return results;
}

Rows Connection::nextResult() {
    while (libpq().PQisBusy(_native.get()) != 0)
        exchange();
    return Rows(libpq().PQgetResult(_native.get()));
}

/// Waits until some bytes have moved either way.
void Connection::exchange() {
    const Libpq& pq = libpq();
    const int unsent = pq.PQflush(_native.get());
    if (unsent < 0)
        throw StoreError(lastError());
    // Sending may have read the answer.
    if (pq.PQisBusy(_native.get()) == 0)
        return;
    pollfd socket{pq.PQsocket(_native.get()), static_cast<short>(POLLIN | (unsent != 0 ? POLLOUT : 0))};
    for (Millis waited = 0; ::poll(&socket, 1, watchInterval) <= 0; waited += watchInterval) {
        try {
            _watch();
        } catch (const StoreAway& error) {
            throw StoreError(error.what());
        }
        if (waited > longestSilence)
            throw StoreError(_endpoint.text() + " has not answered for " + secondsText(longestSilence) +
                             " s");
    }
    if (pq.PQconsumeInput(_native.get()) == 0)
        throw StoreError(lastError());
}

std::string Connection::lastError() const {
    return onOneLine(libpq().PQerrorMessage(_native.get()));
}

} // namespace waybill::postgres
