#pragma once

#include "services/store/postgres/Connection.h"

/// The entries by which a selector finds messages without a look at the others. An entry is a lane, a letter
/// for its kind, a text and a sequence. A long text is cut, so an entry only names a candidate.
namespace waybill::postgres::labels {

/// That of a message whose stamp is not its sequence. It commits with the message.
void addStamp(Array& entries, LaneId lane, const Message& message);
/// Those of its name, its name spelled backwards, its correlation id, and an id that does not hold its stamp.
/// They are written behind the commits, and only for deep lanes.
void addOthers(Array& entries, LaneId lane, const Message& message);

std::vector<Sequence> withStamp(Connection& connection, LaneId lane, Sequence stamp);

struct Candidates {
    /// In order.
    std::vector<Sequence> sequences;
    /// False if more follow.
    bool areAll = true;
};

/// Those after the sequence. Unset if the entries are no help, as for a pattern that very many names fit.
std::optional<Candidates> find(Connection& connection, const Scan& scan, Sequence after);

} // namespace waybill::postgres::labels
