#pragma once

#include "services/queue/Store.h"
#include "services/store/Journal.h"

/// A batch as the journal keeps it.
namespace waybill {

/// A message as the catalogue keeps it.
struct StoredRow {
    std::string_view header;
    /// Of a body in the journal; segment 0 for any other.
    Place place;
    std::uint64_t size = 0;
    /// A body that is neither in the journal nor in a file.
    std::string_view bytes;
};

struct RowChange {
    enum class Type : std::uint8_t { Remove, Replace, Add };

    Type type = Type::Remove;
    LaneId lane = 0;
    Sequence sequence = 0;
    Sequence stamp = 0;
    Millis timer = 0;
    /// 0 unless the body is a file.
    std::uint64_t file = 0;
    /// A removal has none of it, and a replacement only the header.
    StoredRow row;
};

struct Changes {
    std::vector<RowChange> rows;
    std::vector<LaneState> lanes;
    std::vector<Record> records;
    std::string_view history;
};

struct EncodedBatch {
    std::string changes;
    /// Views into the batch. Copies of a message share one.
    std::vector<std::string_view> bodies;
};

/// Bodies up to that length go into the changes, and so into their rows. A longer one stays in the journal,
/// so that it is written once.
EncodedBatch encode(const Batch& batch, std::size_t longestInRow = 256);
/// The result points into the entry.
Changes changesOf(const JournalEntry& entry);

} // namespace waybill
