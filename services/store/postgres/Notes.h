#pragma once

#include "services/store/postgres/Term.h"

/// What commits beside the messages, during one term. Store thread.
namespace waybill::postgres {

class Records {
public:
    Records(Connection& connection, const Term& term) : _connection(connection), _term(term) {}

    /// Adds them to the transaction.
    void write(const std::vector<Record>& records);
    std::vector<std::string> valuesOf(const std::vector<RecordKey>& keys, Millis now);
    std::vector<Record> all(RecordKind kind);
    /// Deletes a slice of those that have run out. Returns whether there are more.
    bool prune(Millis now);

private:
    Connection& _connection;
    const Term& _term;
    /// None runs out before this, so the search need not step over dead rows.
    Millis _earliest = 0;
    Millis _nextLook = 0;
};

class History {
public:
    History(Connection& connection, const Term& term);

    /// Adds it to the transaction.
    void write(std::string_view piece);
    void committed(std::string_view piece) { _end += piece.size(); }
    HistoryPlace read(HistoryPlace from, const std::function<void(std::string_view)>& visit);
    /// Deletes a slice of what is beyond the limit. Returns whether there is more.
    bool trim(std::uint64_t limit, bool idle);

private:
    Connection& _connection;
    const Term& _term;
    HistoryPlace _start = 0;
    HistoryPlace _end = 0;
};

} // namespace waybill::postgres
