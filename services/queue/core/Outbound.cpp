#include "services/queue/core/Outbound.h"

#include "services/queue/Damage.h"
#include "services/queue/ForgottenTag.h"
#include "services/queue/core/Commit.h"
#include "services/queue/core/Units.h"

#include <algorithm>

namespace waybill {
namespace {

/// How long a server is waited for once another answers at its address.
constexpr Millis patience = hour;

bool hasRoute(const Queue& queue, const std::string& link) {
    const auto& routes = queue.settings.routes;
    return queue.settings.forwards() && std::find(routes.begin(), routes.end(), link) != routes.end();
}

bool hasReadyMessages(const Queue& queue) {
    return !queue.isHeldBack() && std::any_of(queue.lanes.begin(), queue.lanes.end(), [](const auto& lane) {
        return lane->slot != delayedSlot && lane->usage.messages != 0;
    });
}

/// Whether that server, or any if none is given, has yet to confirm messages of the queue, or to confirm
/// again those whose removal has failed.
bool awaits(const Queue& queue, const std::optional<Peer>& peer) {
    for (const auto& lane : queue.lanes) {
        const auto& messages = lane->window.messages();
        const Handover* ownerOfFirst = messages.empty() ? nullptr : lane->owner(messages.begin()->first);
        for (const auto& handover : lane->handovers)
            if ((handover.claimedThrough > handover.acknowledged.sequence || &handover == ownerOfFirst) &&
                (!peer || handover.peer.isSameAs(*peer)))
                return true;
    }
    return false;
}

/// Messages up to this may be passed while they are held, since the server has them.
Sequence confirmedBy(const Peer& peer, const Lane& lane) {
    for (const auto& handover : lane.handovers)
        if (handover.peer.isSameAs(peer))
            return handover.acknowledged.sequence;
    return 0;
}

} // namespace

void Outbound::watch(const std::string& name, std::function<void()> wake) {
    Link& link = _links[name];
    link.wake = std::move(wake);
    link.awake = !link.turns.empty();
    if (link.awake)
        _core.defer(link.wake);
}

void Outbound::activate(Queue& queue) {
    if (!hasReadyMessages(queue))
        return;
    for (const auto& name : queue.settings.routes) {
        Link& link = _links[name];
        if (link.active.insert(&queue).second)
            link.turns.push_back(&queue);
        if (link.wake && !std::exchange(link.awake, true))
            _core.defer(link.wake);
    }
}

bool Outbound::hasWorkFor(const std::string& name, const std::optional<Peer>& peer) {
    Link& link = _links[name];
    link.awake = false;
    return std::any_of(link.turns.begin(), link.turns.end(), [&](const Queue* queue) {
        return hasRoute(*queue, name) && hasReadyMessages(*queue) &&
               (isPreferred(*queue, name) || awaits(*queue, peer));
    });
}

void Outbound::setDown(const std::string& name, bool down) {
    Link& link = _links[name];
    if (std::exchange(link.down, down) == down)
        return;
    for (Queue* queue : std::deque(link.turns))
        activate(*queue);
}

bool Outbound::isPreferred(const Queue& queue, const std::string& link) {
    const auto& routes = queue.settings.routes;
    return std::all_of(routes.begin(), std::find(routes.begin(), routes.end(), link),
                       [&](const std::string& earlier) { return _links[earlier].down; });
}

std::vector<Parcel> Outbound::claim(const Claim& claim) {
    Link& link = _links[claim.link];
    link.awake = false;
    meet(claim.link, claim.peer);

    std::vector<Parcel> parcels;
    std::uint64_t bytesLeft = claim.maxBytes;
    for (auto turns = link.turns.size(); turns > 0 && bytesLeft > 0; --turns) {
        Queue& queue = *link.turns.front();
        link.turns.pop_front();
        if (!hasRoute(queue, claim.link) || !hasReadyMessages(queue)) {
            link.active.erase(&queue);
            continue;
        }
        link.turns.push_back(&queue);
        const bool preferred = isPreferred(queue, claim.link);
        for (const auto& lane : queue.lanes) {
            if (lane->slot == delayedSlot || bytesLeft == 0)
                break;
            giveUpOnCutOff(*lane);
            if (Parcel parcel = pack(*lane, claim, preferred, bytesLeft); !parcel.deliveries.empty())
                parcels.push_back(std::move(parcel));
        }
    }
    return parcels;
}

void Outbound::meet(const std::string& name, const Peer& peer) {
    Link& link = _links[name];
    if (const auto earlier = std::exchange(link.peer, peer); earlier && earlier->isSameAs(peer))
        return;
    link.peerSince = _core.time.now();
    for (Queue* queue : link.turns) {
        for (const auto& lane : queue->lanes) {
            for (const auto& handover : lane->handovers) {
                if (handover.link != name || handover.peer.isSameAs(peer) ||
                    handover.claimedThrough <= handover.acknowledged.sequence || lane->usage.messages == 0)
                    continue;
                _core.defer(
                    _core.log, Severity::Warning,
                    "link " + name + " now leads to " + peer.server + "; what " + queue->name.text() +
                        " has sent to " + handover.peer.server +
                        " without an answer becomes dead letters unless that server is back within an hour");
                _core.alarms.set(link.peerSince + patience, [this, queue] { _core.wakeTakers(*queue); });
            }
        }
    }
}

bool Outbound::isCutOff(const Queue& queue, const Handover& handover) {
    const auto& routes = queue.settings.routes;
    return std::all_of(routes.begin(), routes.end(), [&](const std::string& name) {
        const Link& link = _links[name];
        return link.peer && !link.peer->isSameAs(handover.peer) &&
               (name != handover.link || _core.time.now() - link.peerSince >= patience);
    });
}

// Sent to another server they might arrive twice, so that is left to an operator's replay.
void Outbound::giveUpOnCutOff(Lane& lane) {
    std::vector<std::pair<Hold*, std::string>> stranded;
    for (auto next = lane.window.messages().begin(); next != lane.window.messages().end();) {
        const MessagePtr message = (next++)->second;
        const Handover* owner = lane.owner(message->sequence);
        if (!owner || !isCutOff(lane.queue, *owner))
            break;
        stranded.emplace_back(&_core.leases.seize(lane, message), owner->peer.server);
    }
    if (stranded.empty())
        return;
    const auto stage = [stranded](Commit& commit) {
        for (const auto& [hold, server] : stranded)
            commit.deadLetter(*hold, "it may have reached " + server +
                                         ", which never confirmed that and to which no route leads any more");
    };
    _core.submit(unitOf(stage, [this, stranded](Status status) {
        if (status != Status::Ok)
            for (const auto& entry : stranded)
                _core.leases.giveBack(*entry.first);
    }));
}

// The receiver drops whatever is at or below its mark. So a server must never be sent a message
// while an earlier one, which it might be sent later, is passed over.
Parcel Outbound::pack(Lane& lane, const Claim& claim, bool preferred, std::uint64_t& bytesLeft) {
    Parcel parcel{lane.id};
    const auto allowance = claim.allowance(lane.id);
    const auto held = lane.held.upper_bound(confirmedBy(claim.peer, lane));
    const Sequence firstHeld = held == lane.held.end() ? endOfLane : held->first;
    const Millis now = _core.time.now();
    const auto& messages = lane.window.messages();

    bool resend = false;
    MessagePtr damaged;
    auto entry = messages.begin();
    while (entry != messages.end() && entry->first < firstHeld && parcel.deliveries.size() < allowance &&
           bytesLeft > 0) {
        const Message& message = *entry->second;
        const Handover* owner = lane.owner(message.sequence);
        const bool ours = owner && owner->peer.isSameAs(claim.peer);
        const bool large = message.body.size() > claim.largeBody;
        if ((resend && !ours) || (large && !parcel.deliveries.empty()) ||
            (!owner && (!preferred || message.expired(now))))
            break;
        if (owner && !ours) {
            ++entry;
            continue;
        }
        if (needsSettingAside(message)) {
            damaged = entry->second;
            break;
        }
        resend = ours;
        bytesLeft -= std::min(bytesLeft, message.footprint() +
                                             (message.body.file() && !large ? message.body.size() : 0));
        const Hold& hold = _core.leases.grant(lane, (entry++)->second, Hold::Holder::Link);
        parcel.deliveries.push_back({Status::Ok, hold.message, hold.id});
        if (large)
            break;
    }
    if (entry == messages.end() && allowance > parcel.deliveries.size() && firstHeld == endOfLane)
        _core.cache.loadMore(lane);
    if (damaged)
        _core.timers.withhold(lane, damaged);
    if (parcel.deliveries.empty())
        return parcel;

    _core.cache.keepAhead(lane);
    Handover& handover = lane.handoverTo(claim.peer);
    handover.link = claim.link;
    if (!resend)
        handover.claimedThrough = parcel.deliveries.back().message->sequence;
    parcel.laneName = keyOf(lane.queue.name) + static_cast<char>(lane.slot);
    parcel.to = lane.queue.name.address;
    const bool unknown =
        handover.acknowledged == Tag{} && lane.queue.whole && _core.queues.mayHaveForgotten();
    parcel.acknowledged = unknown ? forgottenTag : handover.acknowledged;
    return parcel;
}

} // namespace waybill
