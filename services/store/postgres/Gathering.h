#pragma once

#include "services/store/RowFormat.h"
#include "services/store/postgres/Bodies.h"

#include <algorithm>

/// Reads rows of the table `messages`, whose columns are a key, a header and perhaps a body.
namespace waybill::postgres {

inline constexpr int sequenceBits = 44;
inline constexpr Sequence lastSequence = (Sequence{1} << sequenceBits) - 1;
inline constexpr std::uint64_t signBit = std::uint64_t{1} << 63;
static_assert(maxLanes == std::uint64_t{1} << (64 - sequenceBits));

/// A bigint is signed, and keys must have the order of their lanes.
inline std::int64_t keyOf(LaneId lane, Sequence sequence) {
    return static_cast<std::int64_t>(
        (std::uint64_t{lane} << sequenceBits | std::min(sequence, lastSequence)) ^ signBit);
}

inline LaneId laneIn(std::uint64_t key) {
    return static_cast<LaneId>((key ^ signBit) >> sequenceBits);
}

inline Sequence sequenceIn(std::uint64_t key) {
    return key & lastSequence;
}

/// Sets all of the message but its body. For a damaged header that is a stand-in, always the same one, whose
/// body counts as damaged so that the engine sets it aside.
BodyReference readRow(Connection& connection, const Rows& rows, std::size_t row, Message& message);

/// Makes messages of rows.
class Gathering {
public:
    Gathering(Connection& connection, Bodies& bodies) : _connection(connection), _bodies(bodies) {}

    void addIfItMatches(const Rows& rows, std::size_t row, const Selector& selector);
    /// Adds the matches until the page is full. Returns the last row's sequence then, and else `through`.
    Sequence fill(const Rows& rows, const Scan& scan, Sequence through);
    /// About the memory that they will take.
    std::size_t bytes() const { return _bytes; }
    /// Fetches the bodies that the rows have left out.
    std::vector<MessagePtr> finish();

private:
    Connection& _connection;
    Bodies& _bodies;
    std::vector<MessagePtr> _messages;
    std::size_t _bytes = 0;
    std::map<std::int64_t, std::pair<Message*, BodyReference>> _lacking;
};

} // namespace waybill::postgres
