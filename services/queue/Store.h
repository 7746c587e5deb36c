#pragma once

#include "services/queue/Selector.h"

#include <functional>
#include <stdexcept>

namespace waybill {

/// The store cannot be trusted any further. If a commit threw this, its outcome is unknown.
class StoreError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// There was no room. Nothing was changed, and the store can go on.
class StoreFull : public StoreError {
public:
    using StoreError::StoreError;
};

/// A store that servers share cannot be reached, or is another's now. Nothing was changed.
class StoreAway : public StoreError {
public:
    using StoreError::StoreError;
};

using LaneId = std::uint32_t;
inline constexpr LaneId maxLanes = 1U << 20;

/// A queue of this server, or one destination in the transmission queue of a link.
struct QueueName {
    /// Empty for a queue of this server.
    std::string link;
    Address address;

    std::string text() const { return link.empty() ? address.queue : address.text() + " via " + link; }
};

/// A queue has a lane for each priority, whose slot is that priority, and this one for what is not yet due.
inline constexpr int delayedSlot = highestPriority + 1;

struct Tag {
    Epoch epoch = 0;
    Sequence sequence = 0;

    bool operator==(const Tag&) const = default;
};

/// A server at the other end of a link.
struct Peer {
    std::string server;
    /// The random number that its store drew when it was created.
    std::uint64_t store = 0;

    /// A server stays the same if it is renamed, or reinstalled under its name.
    bool isSameAs(const Peer& other) const { return server == other.server || store == other.store; }
};

/// What a lane has sent to one server.
struct Handover {
    Peer peer;
    /// A message belongs to the server with the lowest such bound at or above its sequence.
    Sequence claimedThrough = 0;
    Tag acknowledged;
    /// The link over which the server was last reached.
    std::string link;
};

struct Usage {
    std::uint64_t messages = 0;
    std::uint64_t bytes = 0;

    void add(const Message& message) {
        ++messages;
        bytes += message.body.size();
    }
    void remove(const Message& message) {
        --messages;
        bytes -= message.body.size();
    }
    Usage& operator+=(const Usage& other) {
        messages += other.messages;
        bytes += other.bytes;
        return *this;
    }
};

struct LaneState {
    LaneId id = 0;
    QueueName queue;
    int slot = 0;
    /// Of persistent messages only.
    Usage usage;
    /// No sequence above this was ever given out in the lane.
    Sequence lastSequence = 0;
    std::vector<Handover> handovers;
};

struct Row {
    LaneId lane = 0;
    MessagePtr message;
    /// When the engine wants the row back from timers(); 0 for never. The same all through the row's life.
    Millis timer = 0;
};

/// The timer of a message's row in a lane of that slot.
inline Millis timerOf(const Message& message, int slot) {
    return slot == delayedSlot ? message.dueAt : message.expiresAt;
}

enum class RecordKind : std::uint8_t { Server = 1, Pause = 2, Mark = 3, LastTaken = 4, IdempotencyKey = 5 };
inline constexpr std::array recordKinds{RecordKind::Server, RecordKind::Pause, RecordKind::Mark,
                                        RecordKind::LastTaken, RecordKind::IdempotencyKey};

struct RecordKey {
    RecordKind kind = RecordKind::Server;
    std::string name;

    // NOLINTNEXTLINE(modernize-use-nullptr): the compiler writes the 0
    auto operator<=>(const RecordKey&) const = default;
};

/// A small keyed value that commits together with messages.
struct Record {
    RecordKey key;
    /// An empty value removes the record.
    std::string value;
    Millis keepUntil = never;
};

/// Changes that happen together or not at all. Within a lane, added rows have rising sequences.
struct Batch {
    std::vector<LaneState> lanes;
    std::vector<Row> added;
    /// Rows whose attempts or last error changed.
    std::vector<Row> replaced;
    std::vector<Row> removed;
    std::vector<Record> records;
    /// Appended to the history as one piece.
    std::string history;

    bool empty() const {
        return lanes.empty() && added.empty() && replaced.empty() && removed.empty() && records.empty() &&
               history.empty();
    }
};

struct Scan {
    LaneId lane = 0;
    Sequence after = 0;
    Selector selector;
    std::size_t maxMessages = 1;
    /// The page ends with the message that takes its footprint past this.
    std::size_t maxBytes = 1024 * 1024;
    /// A glance does little work and never waits for a disk or a network, so it may get nowhere.
    /// It comes from any thread, while the store thread sleeps.
    bool isGlance = false;
};

struct Page {
    /// In order. May be empty before the end, since one scan does a bounded amount of work.
    std::vector<MessagePtr> messages;
    /// Where the next scan goes on, or endOfLane.
    Sequence scannedThrough = endOfLane;
};

/// A place in the order of timers.
struct TimerKey {
    Millis at = 0;
    LaneId lane = 0;
    Sequence sequence = 0;

    static TimerKey of(const Row& row) { return {row.timer, row.lane, row.message->sequence}; }
    // NOLINTNEXTLINE(modernize-use-nullptr): the compiler writes the 0
    auto operator<=>(const TimerKey&) const = default;
};

struct TimerPage {
    /// In the order of their keys.
    std::vector<Row> rows;
    /// The first timer after those.
    TimerKey next{never};
};

struct StoreLimits {
    /// Free disk space that messages must leave.
    std::uint64_t reserve = 0;
    /// The history's oldest pieces go as it passes this.
    std::uint64_t historyBytes = 0;
};

/// Counts the bytes that were ever appended to the history.
using HistoryPlace = std::uint64_t;
inline constexpr HistoryPlace endOfHistory = std::numeric_limits<std::int64_t>::max();

/// Keeps messages across restarts. Called from the engine's store thread only, except where noted.
/// Any call may throw StoreError.
class Store {
public:
    virtual ~Store() = default;

    /// Every lane ever committed. Its cost does not depend on the number of messages.
    virtual std::vector<LaneState> lanes() = 0;

    /// On return every change in the batch survives a power cut. Throws StoreFull, having applied nothing.
    virtual void commit(const Batch& batch) = 0;

    virtual Page scan(const Scan& scan) = 0;
    /// Rows whose timers lie after the key and are not later than `now`; at most a bounded number.
    virtual TimerPage timers(const TimerKey& after, Millis now) = 0;

    /// Empty if there is none, or it is past its keepUntil.
    virtual std::string record(const RecordKey& key, Millis now) = 0;
    /// The same for each key, in order. A store that is far away does it in one request.
    virtual std::vector<std::string> valuesOf(const std::vector<RecordKey>& keys, Millis now) {
        std::vector<std::string> values;
        values.reserve(keys.size());
        for (const RecordKey& key : keys)
            values.push_back(record(key, now));
        return values;
    }
    virtual std::vector<Record> records(RecordKind kind) = 0;

    /// Shows a bounded number of the history's pieces that end at or before that place, the latest first.
    /// Returns where to go on, or 0 after the oldest.
    virtual HistoryPlace history(HistoryPlace from, const std::function<void(std::string_view)>& visit) = 0;

    /// Does a short slice of housekeeping: what is urgent, or anything if the engine is idle.
    /// Returns whether there is more to do when idle.
    virtual bool maintain(Millis now, bool idle) = 0;

    /// False once another server may have taken the store over. Any thread, and it does not block.
    virtual bool isHeld() const { return true; }
    /// The bytes that new messages may take before the disk reserve is reached. Any thread.
    virtual std::uint64_t room() = 0;
    /// Any thread.
    virtual void setLimits(const StoreLimits& limits) = 0;
    /// Any thread. Blocks.
    virtual std::unique_ptr<BodyWriter> createBody() = 0;
};

} // namespace waybill
