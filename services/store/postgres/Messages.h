#pragma once

#include "services/store/postgres/Bodies.h"

#include <set>

namespace waybill::postgres {

/// The lanes and their messages during one term. Store thread.
class Messages {
public:
    Messages(Connection& connection, const Term& term, Bodies& bodies);

    std::vector<LaneState> lanes();
    /// Adds the batch's lanes and rows to the transaction.
    void write(const Batch& batch);
    void committed(const Batch& batch);

    Page scan(const Scan& scan);
    TimerPage timers(const TimerKey& after, Millis now);
    /// As Store::maintain.
    bool maintain(bool idle);

private:
    struct Lane {
        /// No row lies at or below this. Reads begin here, so that they need not step over dead rows.
        Sequence head = endOfLane;
        /// The rows up to here have their labels.
        Sequence labelled = 0;
        /// At most how many rows lie after that.
        std::uint64_t unlabelled = 0;
        std::uint64_t removedSinceHead = 0;
    };

    /// A stretch of a lane in which no name fits a pattern.
    struct Barren {
        Sequence after = 0;
        Sequence through = 0;
    };

    /// By lane, once the batch has committed.
    std::map<LaneId, Sequence> headsAfter(const Batch& batch);
    void writeLanes(const Batch& batch);
    void insert(std::span<const Row> rows);

    Rows rowsAfter(LaneId id, Sequence after, std::size_t limit, std::int64_t largestBody);
    Page walk(const Scan& scan, Sequence after, std::size_t limit);
    Page among(const Scan& scan, const std::vector<Sequence>& sequences, Sequence through);
    std::optional<Page> byStamp(const Scan& scan);
    Page search(const Scan& scan, Sequence after);
    void label(LaneId id);

    Connection& _connection;
    const Term& _term;
    Bodies& _bodies;
    std::unordered_map<LaneId, Lane> _lanes;
    std::map<std::pair<LaneId, std::string>, Barren> _barren;
    /// Lanes to label when idle, and now; and those whose heads are to be looked for.
    std::set<LaneId> _behind;
    std::set<LaneId> _searched;
    std::set<LaneId> _thinned;
};

} // namespace waybill::postgres
