#include "services/queue/core/Queue.h"

namespace waybill {

const Handover* Lane::owner(Sequence sequence) const {
    // An operator who gives the queue local readers or consumers wants those messages too.
    if (queue.declared && !queue.settings.forwards())
        return nullptr;
    const Handover* nearest = nullptr;
    for (const auto& handover : handovers)
        if (handover.claimedThrough >= sequence &&
            (!nearest || handover.claimedThrough < nearest->claimedThrough))
            nearest = &handover;
    return nearest;
}

Handover& Lane::handoverTo(const Peer& peer) {
    for (auto& handover : handovers) {
        if (handover.peer.isSameAs(peer)) {
            handover.peer = peer;
            return handover;
        }
    }
    return handovers.emplace_back(Handover{peer});
}

Row Lane::row(MessagePtr message) const {
    const Millis timer = timerOf(*message, slot);
    return {id, std::move(message), timer};
}

Usage Queue::usage() const {
    Usage total = inParts;
    for (const auto& lane : lanes)
        total += lane->usage;
    return total;
}

bool Queue::isHeldBack() const {
    return limiting().pauses.delivery || !limiting().settings.gate.getEnabled;
}

QueueCounters& operator+=(QueueCounters& sum, const QueueCounters& more) {
    for (const auto counter : {&QueueCounters::added, &QueueCounters::completed, &QueueCounters::retried,
                               &QueueCounters::expired, &QueueCounters::deadLettered})
        sum.*counter += more.*counter;
    return sum;
}

Lane* Queue::laneFrom(int rank) const {
    for (const auto& lane : lanes)
        if (rankOf(lane->slot) >= rank)
            return lane.get();
    return nullptr;
}

} // namespace waybill
