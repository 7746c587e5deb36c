#include "services/stomp/Deliveries.h"

#include "container/Text.h"
#include "services/queue/Resolution.h"
#include "services/stomp/Caller.h"
#include "services/stomp/Limits.h"

namespace waybill::stomp {
namespace {

/// For a queue that takes no readers just now.
constexpr std::chrono::milliseconds retryTime{200};

} // namespace

struct Subscription {
    SubscriptionSettings settings;
    /// The queue that it reads: for a topic, one of its own.
    std::string queue;
    /// Shared with the engine's handlers, and changed under the inbox's mutex.
    std::shared_ptr<bool> ended = std::make_shared<bool>(false);
    /// Whether its next message is on the way: it waits for its turn, for the engine or for the timer.
    bool awaits = false;
    ReadId read = 0;
    EventLoop::Timer retry;

    /// In the order of delivery.
    std::map<LeaseId, Lease> unacknowledged;
    std::size_t bytes = 0;
};

/// Where the engine's answers arrive, from any thread.
struct Deliveries::Inbox {
    explicit Inbox(std::shared_ptr<Waker> session) : waker(std::move(session)) {}

    std::optional<Arrival> take() {
        const std::lock_guard lock(mutex);
        if (arrivals.empty())
            return std::nullopt;
        Arrival first = std::move(arrivals.front());
        arrivals.pop_front();
        return first;
    }

    const std::shared_ptr<Waker> waker;
    std::mutex mutex;
    std::deque<Arrival> arrivals;
};

Deliveries::Deliveries(Engine& engine, EventLoop& loop, HeldMessages& held, std::shared_ptr<Waker> waker,
                       std::string server)
    : _engine(engine), _loop(loop), _held(held), _server(std::move(server)),
      _inbox(std::make_shared<Inbox>(std::move(waker))) {}

Deliveries::~Deliveries() = default;

void Deliveries::subscribe(SubscriptionSettings settings) {
    if (_subscriptions.contains(settings.id))
        throw SessionError("there is a subscription " + quote(settings.id) + " already");
    if (_subscriptions.size() + _ended.size() >= limit::subscriptions)
        throw SessionError("a connection has at most " + std::to_string(limit::subscriptions) +
                           " subscriptions");
    const auto subscription = std::make_shared<Subscription>(Subscription{std::move(settings)});
    const SubscriptionSettings& wanted = subscription->settings;
    if (wanted.topicPattern.empty()) {
        const Status status = readability(*_engine.topology(), wanted.queue);
        if (status != Status::Ok && !isTemporary(status))
            throw refusalOf("read " + quote(wanted.destination), status);
        subscription->queue = wanted.queue;
    } else {
        subscription->queue = _engine.subscribe(wanted.topicPattern);
    }
    _subscriptions.emplace(wanted.id, subscription);
    want(subscription);
}

void Deliveries::unsubscribe(std::string_view id) {
    const auto found = _subscriptions.find(id);
    if (found == _subscriptions.end())
        throw SessionError("there is no subscription " + quote(id));
    std::vector<LeaseId> returned;
    end(found->second, returned);
    _subscriptions.erase(found);
    _engine.releaseAll(std::move(returned));
}

void Deliveries::unsubscribeAll(const std::vector<Lease>& others) {
    std::vector<LeaseId> returned;
    returned.reserve(others.size());
    for (const Lease& lease : others)
        returned.push_back(lease.id);
    for (const auto& entry : _subscriptions)
        end(entry.second, returned);
    _subscriptions.clear();
    _engine.releaseAll(std::move(returned));
}

void Deliveries::end(const std::shared_ptr<Subscription>& subscription, std::vector<LeaseId>& returned) {
    _engine.cancel(subscription->read);
    _loop.cancel(subscription->retry);
    std::erase(_wanting, subscription);
    {
        const std::lock_guard lock(_inbox->mutex);
        *subscription->ended = true;
        std::erase_if(_inbox->arrivals, [&](const Arrival& arrival) {
            if (arrival.first == subscription)
                returned.push_back(arrival.second.lease);
            return arrival.first == subscription;
        });
    }
    while (!subscription->unacknowledged.empty())
        returned.push_back(letGo(*subscription, subscription->unacknowledged.begin()->first).id);
    if (!subscription->settings.topicPattern.empty())
        _ended.push_back(subscription);
}

void Deliveries::tidy() {
    _ended.remove_if([this](const std::shared_ptr<Subscription>& subscription) {
        // Its leases own it too, wherever they are.
        if (subscription.use_count() > 1)
            return false;
        // Behind the commits that end its leases.
        _engine.commit(
            {}, [&engine = _engine, queue = subscription->queue](Status) { engine.unsubscribe(queue); });
        return true;
    });
}

void Deliveries::checkRights(const Caller& caller) const {
    for (const auto& entry : _subscriptions)
        caller.checkSubscription(entry.second->settings);
}

void Deliveries::reviewPrefetch() {
    for (const auto& entry : _subscriptions)
        want(entry.second);
}

std::optional<Deliveries::Outgoing> Deliveries::next(Version version) {
    while (!_subscriptions.empty()) {
        if (auto arrival = _inbox->take()) {
            const auto& subscription = arrival->first;
            const Status status = arrival->second.status;
            if (status == Status::Ok)
                return accept(subscription, std::move(arrival->second), version);
            if (status == Status::NoSuchQueue && !subscription->settings.topicPattern.empty())
                throw SessionError("the subscription to " + quote(subscription->settings.destination) +
                                   " has lost its messages: it fell too far behind, or the store was away");
            if (isAbsence(status) || (status != Status::NoMessage && !isTemporary(status)))
                throw refusalOf("read " + quote(subscription->settings.destination), status);
            askLater(subscription);
        } else if (_wanting.empty()) {
            break;
        } else {
            ask(_wanting.front());
            _wanting.pop_front();
        }
    }
    return std::nullopt;
}

void Deliveries::want(const std::shared_ptr<Subscription>& subscription) {
    const auto holds = [&](std::size_t count, std::size_t bytes) {
        return subscription->unacknowledged.size() >= count || subscription->bytes >= bytes;
    };
    if (subscription->awaits || *subscription->ended ||
        holds(subscription->settings.prefetch, limit::prefetchBytes) ||
        (holds(limit::crowdedPrefetch, limit::crowdedPrefetchBytes) && _held.isCrowded()))
        return;
    subscription->awaits = true;
    _wanting.push_back(subscription);
}

void Deliveries::ask(const std::shared_ptr<Subscription>& subscription) {
    subscription->read =
        _engine.read({subscription->queue, subscription->settings.selector, never, limits::duration},
                     [&engine = _engine, inbox = _inbox, ended = subscription->ended,
                      asker = std::weak_ptr(subscription)](const Delivery& delivery) {
                         std::unique_lock lock(inbox->mutex);
                         if (*ended) {
                             lock.unlock();
                             engine.release(delivery.lease);
                             return;
                         }
                         inbox->arrivals.emplace_back(asker.lock(), delivery);
                         lock.unlock();
                         inbox->waker->wake();
                     });
}

void Deliveries::askLater(const std::shared_ptr<Subscription>& subscription) {
    subscription->retry = _loop.after(retryTime, [this, subscription] {
        _wanting.push_back(subscription);
        _inbox->waker->wake();
    });
}

Deliveries::Outgoing Deliveries::accept(const std::shared_ptr<Subscription>& subscription, Delivery delivery,
                                        Version version) {
    const Message& message = *delivery.message;
    Lease lease{subscription, delivery.lease, message.footprint(), message.id.hex()};
    // The copies for a group share their id.
    if (_tokens.contains(lease.token))
        lease.token += '-' + std::to_string(lease.id);

    Outgoing outgoing{std::move(delivery.message)};
    outgoing.head.reserve(512 + std::min<std::size_t>(message.body.size(), Outgoing::largestCopy));
    appendMessageHead(outgoing.head, version, message,
                      {subscription->settings, _server, lease.token, delivery.redelivered,
                       message.ownLifetime ? _engine.wallTimeOf(message.expiresAt) : 0});
    if (subscription->settings.mode == AckMode::Auto)
        outgoing.lease = std::move(lease);
    else
        hold(std::move(lease));
    subscription->awaits = false;
    want(subscription);
    return outgoing;
}

void Deliveries::hold(Lease lease) {
    Subscription& subscription = *lease.subscription;
    _tokens.try_emplace(lease.token, &subscription, lease.id);
    subscription.bytes += lease.bytes;
    _held.add(lease.bytes);
    const LeaseId id = lease.id;
    subscription.unacknowledged.try_emplace(subscription.unacknowledged.end(), id, std::move(lease));
}

Lease Deliveries::letGo(Subscription& subscription, LeaseId id) {
    Lease lease = std::move(subscription.unacknowledged.extract(id).mapped());
    subscription.bytes -= lease.bytes;
    _held.remove(lease.bytes);
    _tokens.erase(lease.token);
    return lease;
}

std::vector<Lease> Deliveries::take(std::string_view token) {
    const auto found = _tokens.find(std::string(token));
    if (found == _tokens.end())
        throw SessionError("no message " + quote(token) + " awaits an acknowledgement on this connection");
    const auto [subscription, id] = found->second;
    std::vector<Lease> leases;
    if (subscription->settings.mode == AckMode::Client)
        while (subscription->unacknowledged.begin()->first != id)
            leases.push_back(letGo(*subscription, subscription->unacknowledged.begin()->first));
    leases.push_back(letGo(*subscription, id));
    want(leases.back().subscription);
    return leases;
}

void Deliveries::restore(std::vector<Lease> leases) {
    std::vector<LeaseId> returned;
    for (Lease& lease : leases) {
        // If a copy with the same id has come meanwhile, the client could not name this one.
        if (*lease.subscription->ended || _tokens.contains(lease.token))
            returned.push_back(lease.id);
        else
            hold(std::move(lease));
    }
    _engine.releaseAll(std::move(returned));
}

} // namespace waybill::stomp
