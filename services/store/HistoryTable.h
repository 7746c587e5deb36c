#pragma once

#include "services/queue/Store.h"
#include "services/store/Database.h"

#include <atomic>

namespace waybill {

/// The history: a row for the pieces of a few commits, keyed by the place at which it ends.
class HistoryTable {
public:
    explicit HistoryTable(Database& database) : _database(database) {}

    /// Any thread.
    void setLimit(std::uint64_t bytes) { _limit = bytes; }

    void note(std::string_view piece);
    /// Inside a transaction. It also drops old pieces, whose pages it then uses again.
    void write();
    void forget() { _pending.clear(); }

    /// As Store::history.
    HistoryPlace read(HistoryPlace from, const std::function<void(std::string_view)>& visit);
    /// Drops a slice of what a lowered limit has left over. Returns whether there is more.
    bool trim();

private:
    /// Before each change, since the last one may have been rolled back.
    void measure();
    void append(std::string_view piece);
    std::uint64_t excess() const;
    void dropOldest(std::uint64_t bytes);

    Database& _database;
    std::atomic<std::uint64_t> _limit = endOfHistory;
    HistoryPlace _start = 0;
    HistoryPlace _end = 0;
    std::vector<std::string> _pending;
};

} // namespace waybill
