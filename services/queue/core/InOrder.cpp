#include "services/queue/core/InOrder.h"

#include "services/queue/Damage.h"
#include "services/queue/Limits.h"
#include "services/queue/core/Core.h"

#include <algorithm>

namespace waybill {
namespace {

/// What a look through one lane's window gave.
struct Look {
    MessagePtr next;
    /// Messages that wait for a retry, and the earliest time of one.
    std::vector<MessagePtr> failed;
    Millis retryAt = never;
    /// Messages that a route had before they were due, and damaged ones.
    std::vector<MessagePtr> withheld;
    /// The next message has a placeholder, and its body is being read.
    bool loading = false;
};

Look lookThrough(Core& core, Lane& lane, Millis now) {
    const Queue& queue = lane.queue;
    std::set<std::string_view> heldBack;
    Look look;
    for (const auto& entry : lane.window.messages()) {
        const Message& message = *entry.second;
        const std::string& key = message.orderingKey;
        if (message.expired(now) || queue.keysAtWork.contains(key) || heldBack.contains(key))
            continue;
        if (message.dueAt > now || needsSettingAside(message)) {
            look.withheld.push_back(entry.second);
            continue;
        }
        if (message.retryAt <= now && !message.body.isPlaceholder()) {
            look.next = entry.second;
            break;
        }
        if (message.retryAt <= now) {
            core.cache.loadBody(lane, message.sequence);
            look.loading = true;
            break;
        }
        look.failed.push_back(entry.second);
        look.retryAt = std::min(look.retryAt, message.retryAt);
        if (queue.settings.concurrency == 1)
            break;
        if (!key.empty())
            heldBack.insert(key);
    }
    return look;
}

} // namespace

std::optional<Delivery> takeInOrder(Core& core, Queue& queue) {
    queue.consumersAsleep = true;
    if (core.availability() != Status::Ok || !queue.settings.consumed || queue.isHeldBack() ||
        queue.atWork >= queue.settings.concurrency ||
        queue.unsynced + queue.atWork >= limits::unsyncedCompletions)
        return std::nullopt;

    const Millis now = core.time.now();
    Millis retryAt = never;
    for (const auto& lane : queue.lanes) {
        if (lane->slot == delayedSlot)
            break;
        const Look look = lookThrough(core, *lane, now);
        for (const auto& message : look.withheld)
            core.timers.withhold(*lane, message);
        if (look.next) {
            const Hold& hold = core.leases.grant(*lane, look.next, Hold::Holder::Consumer);
            core.cache.keepAhead(*lane);
            // With room for more, others must hear of the next message while this one is at work.
            queue.consumersAsleep = queue.atWork < queue.settings.concurrency;
            core.wakeTakers(queue);
            return Delivery{Status::Ok, hold.message, hold.id};
        }
        retryAt = std::min(retryAt, look.retryAt);
        if (look.loading || (retryAt != never && queue.settings.concurrency == 1))
            break;
        if (lane->window.complete())
            continue;

        if (lane->window.full())
            for (const auto& failed : look.failed)
                lane->window.park(failed);
        if (!lane->window.full()) {
            core.cache.loadMore(*lane);
            break;
        }
    }

    core.alarms.cancel(queue.retryAlarm);
    if (retryAt != never)
        queue.retryAlarm = core.alarms.set(retryAt, [&core, &queue] { core.wakeTakers(queue); });
    return std::nullopt;
}

} // namespace waybill
