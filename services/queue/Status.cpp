#include "services/queue/Status.h"

namespace waybill {
namespace {

struct Meaning {
    std::string_view code;
    std::string_view text;
    int reasonCode = 0;
    bool temporary = false;
};

Meaning meaningOf(Status status) {
    switch (status) {
    case Status::Ok:
        return {"ok", "done"};
    case Status::Unknown:
        break;
    case Status::Stopping:
        return {"stopping", "the server is stopping", 2162, true};
    case Status::NoSuchQueue:
        return {"no-such-queue", "there is no such queue", 2085};
    case Status::NoSuchServer:
        return {"no-such-server", "no transmission queue leads to that server", 2087};
    case Status::NoAliasTarget:
        return {"no-alias-target", "the alias queue's target does not exist", 2082};
    case Status::AliasOfAlias:
        return {"alias-of-alias", "the alias queue's target is another alias queue", 2001};
    case Status::IsServerAlias:
        return {"is-server-alias", "that name is a server alias, which names no queue", 2184};
    case Status::NoTransmissionQueue:
        return {"no-transmission-queue", "the transmission queue that the definition names does not exist",
                2196};
    case Status::TransmissionQueueNotLocal:
        return {"transmission-queue-not-local",
                "the transmission queue's name is that of an alias or a remote queue", 2091};
    case Status::NotForTransmission:
        return {"not-for-transmission", "the transmission queue's name is that of an ordinary queue", 2092};
    case Status::NoDefaultTransmissionQueue:
        return {"no-default-transmission-queue", "the default transmission queue does not exist", 2197};
    case Status::DefaultTransmissionQueueNotLocal:
        return {"default-transmission-queue-not-local",
                "the default transmission queue's name is that of an alias or a remote queue", 2198};
    case Status::DefaultNotForTransmission:
        return {"default-not-for-transmission",
                "the default transmission queue's name is that of an ordinary queue", 2199};
    case Status::NotForReads:
        return {"not-for-reads", "a remote queue, a transmission queue or a topic cannot be read", 2045};
    case Status::NoSubscriber:
        return {"no-subscriber", "no queue subscribes to its topic", 2550};
    case Status::NotForPuts:
        return {"not-for-puts",
                "only the server itself puts into the dead-letter queue or a transmission queue", 2051};
    case Status::NotForCalls:
        return {"not-for-calls", "a synchronous message needs one queue, not a topic or a group"};
    case Status::Forbidden:
        return {"forbidden", "the sender lacks a right that the message needs", 2035};
    case Status::TooManyHops:
        return {"too-many-hops", "the message passed the hop limit; the routes may form a loop"};
    case Status::TooManyAddresses:
        return {"too-many-addresses", "messages wait here for as many different addresses as there can be",
                2102, true};
    case Status::TooLarge:
        return {"too-large", "the message is larger than maxMessageSize, maxBytes or memoryLimit allows",
                2030};
    case Status::PutsPaused:
        return {"puts-paused", "puts to this queue are paused", 2051, true};
    case Status::DeliveryPaused:
        return {"delivery-paused", "delivery from this queue is paused", 2016, true};
    case Status::QueueFull:
        return {"queue-full", "the queue is at its maxDepth or maxBytes", 2053, true};
    case Status::DiskFull:
        return {"disk-full", "free disk space is below diskReserve", 2056, true};
    case Status::MemoryFull:
        return {"memory-full", "messages kept in memory have reached memoryLimit", 2071, true};
    case Status::KeyReused:
        return {"key-reused", "this idempotency key was used for another message"};
    case Status::NoMessage:
        return {"no-message", "there is no such message", 2033};
    case Status::Leased:
        return {"leased", "another reader holds a lease on the message", 0, true};
    case Status::InTransit:
        return {"in-transit", "the message is on its way to another server, which may have it", 0, true};
    case Status::StaleLease:
        return {"stale-lease", "the lease has ended, or is not on this message"};
    case Status::TooManyLeases:
        return {"too-many-leases", "too many messages are leased at once", 2024, true};
    case Status::ConsumerFailed:
        return {"consumer-failed", "the consumer failed"};
    case Status::TimedOut:
        return {"timed-out", "no reply came before the deadline"};
    case Status::Standby:
        return {"standby", "this server is the standby; another with its id is active", 2059, true};
    case Status::StoreAway:
        return {"database-away", "this server has no working connection to its database", 2059, true};
    }
    return {"unknown", "the store failed and the outcome is unknown"};
}

} // namespace

std::string_view codeOf(Status status) {
    return meaningOf(status).code;
}

std::string_view describe(Status status) {
    return meaningOf(status).text;
}

int reasonCodeOf(Status status) {
    return meaningOf(status).reasonCode;
}

bool isTemporary(Status status) {
    return meaningOf(status).temporary;
}

} // namespace waybill
