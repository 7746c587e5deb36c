#pragma once

#include "services/queue/Store.h"

#include <map>

namespace waybill {

/// Lays the messages that are not persistent over a store, so that both kinds share one order.
/// A batch that changes only those never reaches the disk.
class MemoryOverlay {
public:
    explicit MemoryOverlay(Store& disk) : _disk(disk) {}

    void commit(Batch batch);
    Page scan(const Scan& scan);
    TimerPage timers(const TimerKey& after, Millis now);
    HistoryPlace history(HistoryPlace from, const std::function<void(std::string_view)>& visit);
    /// Returns how many messages there were.
    std::size_t clear();

private:
    Page scanMemory(const Scan& scan) const;

    Store& _disk;
    std::map<std::pair<LaneId, Sequence>, MessagePtr> _messages;
    std::map<TimerKey, MessagePtr> _timers;
    std::string _history;
};

} // namespace waybill
