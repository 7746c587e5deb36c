#pragma once

#include "services/store/MessageTable.h"

namespace waybill {

/// Frees segments that a few messages keep, by moving their bodies into their rows. A body moves once at
/// most.
class Compactor {
public:
    Compactor(Database& database, Segments& segments, MessageTable& messages)
        : _database(database), _segments(segments), _messages(messages) {}

    /// Whether it has a segment to work on, choosing one if need be. A busy store lets a few sparse ones be,
    /// since the head of a backlog soon goes by itself.
    bool hasWork(bool idle);
    /// One slice. The catalogue must have nothing pending.
    void work();

private:
    /// Reads on in the segment until some rows are known. False at its end.
    bool findRows();

    Database& _database;
    Segments& _segments;
    MessageTable& _messages;

    /// The next entry to read; segment 0 between segments.
    Place _next;
    std::vector<std::pair<LaneId, Sequence>> _rows;
};

} // namespace waybill
