#pragma once

#include "services/queue/History.h"
#include "services/queue/Status.h"

#include <functional>

/// What callers hand to the engine, and what they get back.
namespace waybill {

struct Put {
    Address to;
    /// The engine fills in the id, the put time, the origin and the hops. If the address names a
    /// topic, the envelope's topic is added to it as further levels; with no queue, it is the whole topic.
    Envelope envelope;
    Body body;
    /// Counted from the put; 0 for none. For a synchronous message, how long its sender waits.
    Millis lifetime = 0;
    Millis delay = 0;
    /// A repeat with the same key, caller and address stores nothing and gets the first receipt.
    std::string idempotencyKey;
    std::string caller;
};

/// Throws std::invalid_argument, naming the field, if the put passes one of the fixed limits.
void validate(const Put& put);

struct Receipt {
    Status status = Status::Ok;
    /// For a topic, that of the first copy. The copies for a group share one.
    MessageId id;
    /// 0 for a topic or a group.
    Sequence stamp = 0;
    std::string name;
    /// How many queues took the message.
    std::size_t copies = 0;
    /// Whether an earlier put with the same idempotency key stored it.
    bool repeated = false;
};

/// The answer to a synchronous message.
struct Reply {
    Status status = Status::Ok;
    /// The consumer's reply or, with ConsumerFailed, its error.
    std::string body;
    std::string contentType;
};

using ReplyHandler = std::function<void(Reply)>;

using LeaseId = std::uint64_t;
using ReadId = std::uint64_t;

/// Asks a queue, or an alias of one, for the first message that matches: the oldest of the highest priority.
/// With a stamp in the selector it also finds a message that is leased or delayed, or whose queue is paused
/// or has left the configuration.
struct Read {
    std::string queue;
    Selector selector;
    /// How long the message is hidden from others: 0 to only look, `never` until the lease is ended.
    Millis lease = 0;
    /// How long to wait for a match.
    Millis wait = 0;
    /// With a stamp: also takes a message that another server may have been sent.
    bool force = false;
    /// Lets a front end that stops end all its reads.
    const void* owner = nullptr;
};

struct Delivery {
    Status status = Status::Ok;
    MessagePtr message;
    /// 0 if the reader only looked.
    LeaseId lease = 0;
    /// For a reader: false only if nobody has taken the message from this queue before.
    bool redelivered = false;
};

/// How a lease ends.
struct Outcome {
    enum class Verdict {
        Done,
        /// Offer it again later, and count an attempt. A reader's message waits among the delayed ones.
        Retry,
        /// Offer it again later, at no cost.
        Unavailable,
        /// To the dead-letter queue.
        Reject,
    };

    Verdict verdict = Verdict::Done;
    std::string error;
    /// For the sender of a synchronous message that is done.
    Reply reply;
    /// With Done: persistent or asynchronous puts, without idempotency keys, that commit together with
    /// the removal. If one would be refused, none is put, and the lease ends as Unavailable or Retry.
    std::vector<Put> published;
    /// Who is done with it, for the history.
    std::string by;
};

/// Puts and removals that commit together or not at all.
struct UnitOfWork {
    /// Persistent or asynchronous. An idempotency key counts only for a put that is alone here.
    std::vector<Put> puts;
    /// Readers' leases that end as done.
    std::vector<LeaseId> done;
    /// For the history.
    std::string by;
    /// Readers' leases that end as Retry, and as Reject.
    std::vector<LeaseId> failed;
    std::vector<LeaseId> rejected;
};

/// Ties one sender's units of work together: once one is refused, so are all later ones, with its status.
struct Series {
    /// Private to the engine.
    Status refusal = Status::Ok;
};

/// Asks for messages that a link may send to the server that answered its greeting.
struct Claim {
    std::string link;
    Peer peer;
    /// For the footprints and bodies of the messages together. The first message may pass it.
    std::uint64_t maxBytes = 0;
    /// A message with a larger body is alone in its parcel, and its body does not count.
    std::uint64_t largeBody = 0;
    /// How many messages a lane may give now. Runs under the engine's lock.
    std::function<std::size_t(LaneId)> allowance;
};

/// Leased messages from the head of one lane, in order.
struct Parcel {
    LaneId lane = 0;
    /// The same for the lane's whole life, and different from every other lane's of this server.
    std::string laneName;
    Address to;
    /// The last message of this lane that the server has confirmed.
    Tag acknowledged;
    std::vector<Delivery> deliveries;
};

struct Pauses {
    bool puts = false;
    bool delivery = false;
};

/// Where a listing goes on.
struct BrowseCursor {
    /// How many of the queue's lanes are behind it.
    int lanesDone = 0;
    Sequence after = 0;
};

struct Listing {
    Status status = Status::Ok;
    std::vector<MessagePtr> messages;
    /// Unset at the end.
    std::optional<BrowseCursor> next;
};

/// One change to every matching message that a queue holds now, also to the delayed ones.
struct Sweep {
    enum class Action {
        /// Sends dead letters back to where they were going.
        Replay,
        /// Puts the messages to `to`, with their ids.
        Move,
        Delete,
    };

    Action action = Action::Replay;
    /// It may be a transmission queue. A replay needs none.
    std::string queue;
    Selector selector;
    /// Of the dead letters, only those from this address, unless it is empty.
    std::string from;
    Address to;
    /// Also takes messages that another server may have been sent.
    bool force = false;
    /// For the history.
    std::string by;
};

struct SweepResult {
    std::uint64_t done = 0;
    /// These stay where they are.
    std::uint64_t refused = 0;
    /// The reason for the first of those.
    Status refusal = Status::Ok;
};

struct Trace {
    Status status = Status::Ok;
    /// The messages that wait, and then the stays that have ended, the latest first.
    std::vector<Passage> passages;
    /// False if the limit cut it short.
    bool complete = true;
};

/// Counted since the server started.
struct QueueCounters {
    std::uint64_t added = 0;
    std::uint64_t completed = 0;
    std::uint64_t retried = 0;
    std::uint64_t expired = 0;
    std::uint64_t deadLettered = 0;
};

/// What a transmission queue holds for one address.
struct Backlog {
    Address to;
    Usage usage;
};

struct QueueStatus {
    std::string name;
    /// False for a queue that has left the configuration and still holds messages.
    bool declared = true;
    bool consumed = false;
    std::vector<std::string> routes;
    Pauses pauses;
    /// Everything in the queue, including the delayed and the leased.
    Usage usage;
    std::uint64_t delayed = 0;
    std::uint64_t leased = 0;
    std::uint64_t waitingReaders = 0;
    QueueCounters counters;
    /// The first message that a consumer has failed on, if any.
    MessagePtr failing;
    /// The servers that were sent messages from it and have not confirmed them.
    std::vector<std::string> awaitedServers;
    /// How long the oldest message that is due has been on this server; 0 if there is none.
    Millis oldestAge = 0;
    /// Whether it is a transmission queue, and what that holds.
    bool transmits = false;
    std::vector<Backlog> backlogs;
    /// Set for the queue of a subscriber: its pattern.
    std::string subscription;
};

} // namespace waybill
