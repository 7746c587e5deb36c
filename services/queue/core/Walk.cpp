#include "services/queue/core/Walk.h"

namespace waybill {

void Walk::step(std::size_t maxMessages) {
    constexpr int ranks = delayedSlot + 1;
    if (!_core.open)
        return end(_core.closedBy);
    for (;;) {
        const int index = _cursor.lanesDone / ranks;
        if (std::cmp_greater_equal(index, _queues.size()))
            return end(Status::Ok);
        Lane* lane = _queues[index]->laneFrom(_cursor.lanesDone % ranks);
        const int place = index * ranks + (lane ? rankOf(lane->slot) : ranks);
        if (place != _cursor.lanesDone)
            _cursor = {place};
        if (!lane)
            continue;

        const auto self = shared_from_this();
        return _core.schedule({[self, lane, maxMessages] { self->read(*lane, maxMessages); },
                               [self] { self->end(self->_core.closedBy); }});
    }
}

void Walk::read(Lane& lane, std::size_t maxMessages) {
    const Page page = _core.rows.scan({lane.id, _cursor.after, _selector, maxMessages});
    const Locked locked(_core);
    _visited = _cursor.lanesDone;
    _cursor.after = page.scannedThrough;
    if (page.scannedThrough == endOfLane)
        _cursor = {_visited + 1};
    visit(lane, page.messages);
}

std::vector<Queue*> withParts(Queue& queue) {
    std::vector<Queue*> queues{&queue};
    queues.insert(queues.end(), queue.parts.begin(), queue.parts.end());
    return queues;
}

} // namespace waybill
