#pragma once

#include "services/queue/Work.h"

namespace waybill {

struct Core;
struct Topology;

enum class Severity { Information, Warning, Error };
/// Takes a line that may hold users' text. Called without the engine's lock.
using Log = std::function<void(Severity, const std::string&)>;

/// The queues of one server. Callable from any thread; no call blocks, except where noted.
///
/// A handler is called once, without the engine's lock, either before the call returns or later on
/// any thread. It must not block or throw. An answer that confirms a change comes after its sync.
class Engine {
public:
    /// Reads the store's lanes and commits a new epoch. Blocks. Both references must outlive the engine.
    Engine(Store& store, const Clock& clock, Log log);
    /// For a store that servers share. It reads nothing before open(), and requests get that status.
    Engine(Store& store, const Clock& clock, Log log, Status absence);
    ~Engine();

    /// Queues that are left out keep their messages.
    void configure(std::shared_ptr<const Topology> topology);
    std::shared_ptr<const Topology> topology() const;
    /// Ok, or the status that every request gets now.
    Status availability() const;
    /// How this server introduces itself to others.
    Peer self() const;
    /// The time on the engine's timeline, which starts at the wall clock's and never steps.
    Millis now() const;
    /// What the wall clock will show, or showed, at that time.
    Millis wallTimeOf(Millis time) const;

    // Putting. A put must have passed validate().

    void put(Put put, std::function<void(const Receipt&)> handler);
    /// Puts a synchronous message. The handler gets the reply, the put's refusal or TimedOut.
    void call(Put put, ReplyHandler handler);
    /// Passes on the reply to a synchronous message that a link has forwarded. A late one is dropped.
    void answer(const std::shared_ptr<Call>& call, Reply reply);
    /// Whether such a put would be taken now, to refuse a large body before it is sent.
    Status admits(const Address& to, std::uint64_t size) const;
    /// Whether free disk space is above the reserve.
    bool hasRoom() const;
    /// Blocks.
    std::unique_ptr<BodyWriter> createBody();
    void submit(std::unique_ptr<Work> work);
    /// With any status but Ok and Unknown, nothing is put and the leased messages return to their places.
    void commit(UnitOfWork work, std::function<void(Status)> handler);
    /// The same for each unit in turn. The handler hears how many committed, and why the next did not.
    void commit(std::vector<UnitOfWork> units, std::shared_ptr<Series> series,
                std::function<void(std::size_t committed, Status)> handler);

    // Receiving.

    /// With no match after the wait, the status is NoMessage or DeliveryPaused.
    ReadId read(Read read, std::function<void(const Delivery&)> handler);
    /// Ends a read that is still waiting; its handler is not called.
    void cancel(ReadId read);
    /// Ends the reads of that owner with Stopping.
    void endReads(const void* owner);

    /// `wake` is called once after each takeInOrder that gave nothing, when it is worth asking again.
    void watchQueue(const std::string& name, std::function<void()> wake);
    /// Leases the next message for a consumer, keeping to the queue's concurrency and ordering keys.
    std::optional<Delivery> takeInOrder(const std::string& name);

    /// Ends a lease. The next message may be taken before the handler, which is optional, is called.
    void settle(LeaseId lease, Outcome outcome, std::function<void(Status)> handler = {});
    /// Leases the first match and ends the lease as done. The read's own `lease` is ignored.
    void remove(Read read, std::string by, std::function<void(Status)> handler);
    /// Returns the message to its place, at no cost. False if the lease has ended.
    bool release(LeaseId lease);
    /// Returns them all at once, so that no later message passes one of them.
    void releaseAll(std::vector<LeaseId> leases);
    /// Makes a reader's lease last that long from now. False if it has ended.
    bool renew(LeaseId lease, Millis duration);
    /// Whether that is a reader's running lease on that message. Check a lease that a client names.
    bool isLeaseOn(LeaseId lease, const std::string& queue, Sequence stamp) const;

    /// Returns the name of a new queue that gets what is published to matching topics, until
    /// unsubscribe() or a restart. Throws std::invalid_argument for a bad pattern.
    std::string subscribe(const std::string& pattern);
    /// Drops that queue with its messages. End its leases first.
    void unsubscribe(const std::string& name);

    // Forwarding.

    /// `wake` is called when the link may have something to send.
    void watchLink(const std::string& link, std::function<void()> wake);
    /// Whether the link should greet its server, which is given if the link has met it before.
    bool hasWorkFor(const std::string& link, const std::optional<Peer>& peer) const;
    /// While a link is down, the later routes of its queues take over.
    void setLinkDown(const std::string& link, bool down);
    /// Leases messages and binds them to the server for good. The handler runs once that is on disk.
    void claim(const Claim& claim, std::function<void(Status, std::vector<Parcel>)> handler);
    /// Removes the first `taken` and releases the rest. An empty parcel lets claims pass its `acknowledged`.
    void acknowledge(const Parcel& parcel, const Peer& peer, std::size_t taken);

    // Operating.

    /// Changes the pauses that are given.
    void pause(const std::string& name, std::optional<bool> puts, std::optional<bool> delivery,
               std::function<void(Status)> handler);
    /// Lists matching messages in the order of delivery, the delayed ones last, without taking them.
    /// The name may be an alias queue's or a transmission queue's.
    void browse(const std::string& name, Selector selector, BrowseCursor from, std::size_t limit,
                std::function<void(Listing)> handler);
    void sweep(Sweep sweep, std::function<void(Status, SweepResult)> handler);
    /// Finds matching messages in every queue and in the history.
    void trace(Selector selector, std::size_t limit, std::function<void(Trace)> handler);
    /// Of every queue and transmission queue, sorted by name.
    std::vector<QueueStatus> status() const;
    std::optional<QueueStatus> status(const std::string& name) const;
    /// Rises with every commit.
    std::uint64_t commits() const;

    // Driving, from one thread: the store thread. These block, and throw StoreError after ending
    // every request, if the store fails.

    /// Does one round of timers, commit and reads. False if there was nothing to do.
    bool work();
    /// Works, and sleeps between, until stop() is called and all that was submitted has committed.
    void run();
    /// From any thread. Later requests get Stopping.
    void stop();

    // Terms on a store that servers share. The end of one is like a restart: leases, subscriptions and
    // messages in memory end with it. A consumer's call counts against its queue's concurrency to its end.

    /// Begins a term: reads the store's lanes and commits a new epoch. Store thread, after standBy().
    void open();
    /// Like stop(), but only for this term. From any thread.
    void suspend();
    /// Forgets what the store holds; requests get that status. Store thread, once run() has ended and the
    /// links have returned their parcels.
    void standBy(Status absence);

private:
    std::unique_ptr<Core> _core;
};

} // namespace waybill
