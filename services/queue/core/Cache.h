#pragma once

#include "services/queue/core/Queue.h"

#include <deque>

namespace waybill {

struct Core;

/// Fills the lanes' windows from the store, and keeps them within one budget.
class Cache {
public:
    static constexpr std::size_t budget = 16 * 1024 * 1024;

    explicit Cache(Core& core) : _core(core) {}

    std::size_t& bytes() { return _bytes; }

    /// Takes a newly committed message into the window, if there is room.
    void append(Lane& lane, const MessagePtr& message);
    /// Someone has looked through the whole window and needs what follows.
    void loadMore(Lane& lane);
    /// Someone has taken from the window: load ahead of them.
    void keepAhead(Lane& lane);

    /// Reads again the body of a message that the window has as a placeholder.
    void loadBody(Lane& lane, Sequence sequence);

    /// Once the lanes have gone.
    void clear();

    bool hasWork() const { return !_loading.empty(); }
    /// Reads a bounded amount. Store thread, without the lock.
    void load();

private:
    void request(Lane& lane, std::size_t messages);
    /// Returns the bytes that were read.
    std::size_t install(Lane& lane, const Scan& scan, const Page& page);
    void remember(Lane& lane);
    void evict();

    Core& _core;
    std::size_t _bytes = 0;
    std::deque<Lane*> _loading;
    std::set<std::pair<LaneId, Sequence>> _bodiesWanted;
    /// Lanes that may have messages in their windows.
    std::vector<Lane*> _cached;
    std::uint64_t _uses = 0;
};

} // namespace waybill
