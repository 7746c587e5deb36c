#pragma once

#include "services/store/BodyFiles.h"
#include "services/store/Changes.h"
#include "services/store/Segments.h"

namespace waybill {

/// The rows of messages, with their timers and moved stamps. A row's key is its lane and its sequence,
/// so each lane is one range of the table. Reads see the pending changes too, and throw StoreDamaged on a
/// header that is damaged.
class MessageTable {
public:
    MessageTable(Database& database, const BodyFiles& files, Segments& segments)
        : _database(database), _files(files), _segments(segments) {}

    using Key = std::int64_t;
    static Key keyOf(LaneId lane, Sequence sequence);
    static LaneId laneIn(Key key);
    static Sequence sequenceIn(Key key);
    /// Throws StoreError for a row that has no key.
    static void check(const Row& row);

    /// What the change points to must last until forget(). A row that goes while it is pending is never
    /// written.
    void note(const RowChange& change);
    std::size_t pending() const { return _pending.size(); }
    /// Inside a transaction.
    void write();
    void forget();

    /// Inside a transaction, with nothing pending. Returns the bytes that the row used of that segment.
    std::uint64_t moveBodyIntoRow(LaneId lane, Sequence sequence, std::uint64_t segment);

    /// Null if there is none.
    MessagePtr at(LaneId lane, Sequence sequence);
    MessagePtr withStamp(LaneId lane, Sequence stamp);

    /// Shown a message without its body. Returns whether to go on.
    using Visitor = std::function<bool(const Message& header, const std::function<MessagePtr()>& load)>;
    /// Visits the rows after one sequence and up to another, in order. False if the visitor stopped it.
    bool visit(LaneId lane, Sequence after, Sequence through, const Visitor& visitor);
    /// The rows in such a range, counted no further than the limit.
    std::uint64_t count(LaneId lane, Sequence after, Sequence through, std::uint64_t limit);

    TimerPage timers(const TimerKey& after, Millis now);

private:
    using Pending = std::map<Key, RowChange>;

    /// The same as visit(), with the rows as they are stored.
    template <typename Action>
    bool forRows(LaneId lane, Sequence after, Sequence through, const Action& action);
    /// Deletes that row and the removed ones that follow it in the table. Returns the next change.
    Pending::const_iterator deleteRun(Pending::const_iterator first, Segments::Uses& uses);
    void writeTimerAndStamp(const RowChange& change);

    Database& _database;
    const BodyFiles& _files;
    Segments& _segments;

    Pending _pending;
    /// Of the rows that are pending as added.
    std::set<TimerKey> _timers;
    std::map<Key, Sequence> _stamps;
};

} // namespace waybill
