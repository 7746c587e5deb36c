#include "services/queue/core/Report.h"

#include <algorithm>

namespace waybill {
namespace {

/// The first messages of the lane that are in memory, leased or not.
std::vector<MessagePtr> headOf(Core& core, const Lane& lane) {
    constexpr std::size_t depth = 32;
    std::vector<MessagePtr> head;
    for (auto held = lane.held.begin(); held != lane.held.end() && head.size() < depth; ++held)
        head.push_back(core.leases.at(held->second).message);
    const auto& loaded = lane.window.messages();
    for (auto entry = loaded.begin(); entry != loaded.end() && head.size() < 2 * depth; ++entry)
        head.push_back(entry->second);
    std::sort(head.begin(), head.end(),
              [](const auto& left, const auto& right) { return left->sequence < right->sequence; });
    return head;
}

void noteOldest(Lane& lane, const Message& message, Millis skew) {
    lane.oldest.sequence = message.sequence;
    lane.oldest.since = std::max(message.storedTime(), message.dueAt == 0 ? 0 : message.dueAt - skew);
}

void addLane(Core& core, Lane& lane, QueueStatus& status) {
    status.leased += lane.held.size();
    if (lane.usage.messages == 0)
        return;
    const auto head = headOf(core, lane);
    for (const auto& message : head) {
        if (!status.failing && message->failures != 0)
            status.failing = message;
        auto& servers = status.awaitedServers;
        const Handover* owner = lane.owner(message->sequence);
        if (owner && std::find(servers.begin(), servers.end(), owner->peer.server) == servers.end())
            servers.push_back(owner->peer.server);
    }
    if (lane.slot == delayedSlot) {
        status.delayed += lane.usage.messages;
        return;
    }
    if (!head.empty() && head.front()->sequence <= lane.window.loadedThrough())
        noteOldest(lane, *head.front(), core.time.skew());
    else if (lane.oldest.sequence == 0)
        findOldest(core, lane);
    if (lane.oldest.since != 0)
        status.oldestAge = std::max(status.oldestAge, core.time.wall() - lane.oldest.since);
}

void addQueue(Core& core, const Queue& queue, QueueStatus& status) {
    status.counters += queue.counters;
    for (const auto& lane : queue.lanes)
        addLane(core, *lane, status);
}

} // namespace

QueueStatus reportOn(Core& core, const Queue& queue) {
    QueueStatus status{queue.name.address.queue, queue.declared, queue.settings.consumed,
                       queue.settings.routes,    queue.pauses,   queue.usage()};
    status.waitingReaders = queue.readers.size();
    status.transmits = queue.settings.transmits;
    status.subscription = queue.subscription;
    addQueue(core, queue, status);
    for (const Queue* part : queue.parts) {
        addQueue(core, *part, status);
        if (const Usage usage = part->usage(); usage.messages != 0)
            status.backlogs.push_back({part->name.address, usage});
    }
    return status;
}

void findOldest(Core& core, Lane& lane) {
    if (lane.slot == delayedSlot || lane.usage.messages == 0 || std::exchange(lane.oldest.wanted, true))
        return;
    core.schedule({[&core, &lane] {
        const Page page = core.rows.scan({lane.id});
        const Locked locked(core);
        lane.oldest.wanted = false;
        if (!page.messages.empty())
            noteOldest(lane, *page.messages.front(), core.time.skew());
    }});
}

} // namespace waybill
