#pragma once

#include "services/queue/Engine.h"
#include "services/stomp/HeldMessages.h"
#include "services/stomp/Translation.h"
#include "services/stomp/Waker.h"

#include <deque>
#include <list>
#include <map>
#include <unordered_map>

namespace waybill::stomp {

class Caller;
struct Subscription;

/// A message that a session holds for its client.
struct Lease {
    std::shared_ptr<Subscription> subscription;
    LeaseId id = 0;
    std::size_t bytes = 0;
    /// By which the client names it.
    std::string token;
};

/// The subscriptions of one session, and the messages that they have leased. Used on the session's loop,
/// which it wakes when next() may have something. Mistakes of the client are SessionErrors.
class Deliveries {
public:
    struct Outgoing {
        /// The head has room for a body of up to this size, and its NUL.
        static constexpr std::size_t largestCopy = 16 << 10;

        MessagePtr message;
        /// The command, the headers and the empty line.
        std::string head;
        /// Set in the mode `auto`, where the session removes the message once it is written.
        std::optional<Lease> lease;
    };

    Deliveries(Engine& engine, EventLoop& loop, HeldMessages& held, std::shared_ptr<Waker> waker,
               std::string server);
    ~Deliveries();

    void subscribe(SubscriptionSettings settings);
    /// Returns its unacknowledged messages to their places.
    void unsubscribe(std::string_view id);
    /// Ends every subscription, and returns their messages together with these.
    void unsubscribeAll(const std::vector<Lease>& others);
    void checkRights(const Caller& caller) const;
    /// Lets subscriptions go on that stopped short of their prefetch because it was crowded.
    void reviewPrefetch();

    bool awaitsAcknowledgement() const { return !_tokens.empty(); }

    /// The next message, from each subscription in turn.
    std::optional<Outgoing> next(Version version);

    /// Takes out the leases that an ACK or a NACK of that message covers.
    std::vector<Lease> take(std::string_view token);
    /// Makes them unacknowledged again.
    void restore(std::vector<Lease> leases);

    /// Drops the queues of ended topic subscriptions. Call it when the engine has been told of every
    /// lease that has ended.
    void tidy();

private:
    struct Inbox;
    using Arrival = std::pair<std::shared_ptr<Subscription>, Delivery>;

    void want(const std::shared_ptr<Subscription>& subscription);
    void ask(const std::shared_ptr<Subscription>& subscription);
    void askLater(const std::shared_ptr<Subscription>& subscription);
    Outgoing accept(const std::shared_ptr<Subscription>& subscription, Delivery delivery, Version version);
    void hold(Lease lease);
    Lease letGo(Subscription& subscription, LeaseId id);
    void end(const std::shared_ptr<Subscription>& subscription, std::vector<LeaseId>& returned);

    Engine& _engine;
    EventLoop& _loop;
    HeldMessages& _held;
    const std::string _server;
    const std::shared_ptr<Inbox> _inbox;

    std::map<std::string, std::shared_ptr<Subscription>, std::less<>> _subscriptions;
    /// Those that have room for a message, and have not asked for it yet.
    std::deque<std::shared_ptr<Subscription>> _wanting;
    /// Ended, with a queue of their own that is still to be dropped.
    std::list<std::shared_ptr<Subscription>> _ended;
    /// The unacknowledged messages by their tokens.
    std::unordered_map<std::string, std::pair<Subscription*, LeaseId>> _tokens;
};

} // namespace waybill::stomp
