#pragma once

#include "services/queue/core/Queue.h"

namespace waybill {

struct Core;

/// The queues of clients that subscribe to topics for as long as they are connected.
class Subscribers {
public:
    explicit Subscribers(Core& core) : _core(core) {}

    std::string add(const std::string& pattern);
    void remove(const std::string& name);
    /// Empties the queues that subscribers had before a restart or in an earlier term. The queue of one who
    /// is still there can no longer be read, and keeps its name until remove().
    void startAfresh();

    /// Of the configured subscriptions and of these.
    std::vector<Address> queuesFor(std::string_view topic) const;

private:
    void recycle(Queue& queue);

    Core& _core;
    Subscriptions _subscriptions;
    std::unordered_set<Queue*> _inUse;
    /// Since the subscriptions were last built afresh.
    std::size_t _removals = 0;
    /// No queue is ever destroyed, so they are used again.
    std::vector<Queue*> _spare;
    std::size_t _lastNumber = 0;
};

} // namespace waybill
