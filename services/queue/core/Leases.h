#pragma once

#include "services/queue/core/Queue.h"

namespace waybill {

struct Core;

/// A message that is hidden from everyone but its holder. Every change to a message starts with one.
struct Hold {
    enum class Holder { Reader, Consumer, Link, Engine };
    enum class Phase {
        Leased,
        /// Its holder has ended the lease. The commit will return the message, changed.
        Returning,
        /// Its holder has ended the lease. The commit will take the message out of the lane.
        Leaving,
    };

    LeaseId id = 0;
    Lane* lane = nullptr;
    MessagePtr message;
    Holder holder = Holder::Engine;
    Phase phase = Phase::Leased;
    Alarms::Id alarm;
};

class Leases {
public:
    /// Ids count up from a random number, so that a lease from before a restart is stale.
    Leases(Core& core, LeaseId random) : _core(core), _lastId(random / 2) {}

    Hold& grant(Lane& lane, MessagePtr message, Hold::Holder holder);
    /// For the engine's own changes: the hold starts as Leaving.
    Hold& seize(Lane& lane, MessagePtr message);
    /// Null unless the lease is running.
    Hold* running(LeaseId id);
    Hold& at(LeaseId id) { return _holds.at(id); }

    /// Past the limits, a queue whose readers hold little is still served, so that stuck ones stop no others.
    bool readersAtLimit(const Queue& queue) const;
    /// Gives the message back by itself after that long, which may be `never`.
    void limit(Hold& hold, Millis duration);
    void enter(Hold& hold, Hold::Phase phase);

    /// These two end the hold.
    void giveBack(Hold& hold);
    void drop(Hold& hold);

    /// At the end of a term. A consumer's call stays at work in its queue until endStale().
    void endAll();
    /// For a lease that is not running. Returns what to tell its holder.
    Status endStale(LeaseId id);

private:
    /// Adds the hold to the counts of its holder's kind, or takes it out.
    void count(const Hold& hold, bool in);

    Core& _core;
    std::unordered_map<LeaseId, Hold> _holds;
    /// The queues and ordering keys of calls that began in an earlier term.
    std::unordered_map<LeaseId, std::pair<Queue*, std::string>> _outlasting;
    LeaseId _lastId;
    Usage _withReaders;
    /// The queues of subscribers count as one, since a client can make any number.
    Usage _withSubscribers;
};

} // namespace waybill
