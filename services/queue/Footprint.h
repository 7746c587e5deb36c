#pragma once

#include "services/queue/Requests.h"

namespace waybill {

/// About how much memory it takes beyond its own size.
inline std::size_t heapBytesOf(const Envelope& envelope) {
    std::size_t total = envelope.name.size() + envelope.contentType.size() + envelope.correlationId.size() +
                        envelope.replyTo.queue.size() + envelope.orderingKey.size() + envelope.topic.size() +
                        envelope.hops.size() * sizeof(Hop);
    for (const Property& property : envelope.properties)
        total += sizeof(Property) + property.name.size() + property.value.size();
    return total;
}

/// About how much memory it takes.
inline std::size_t footprintOf(const Put& put) {
    return sizeof(Put) + heapBytesOf(put.envelope) + put.body.bytes().size() + put.to.queue.size();
}

} // namespace waybill
