#pragma once

#include "services/queue/core/Queue.h"

namespace waybill {

struct Core;

/// The queues of clients that subscribe to topics for as long as they are connected. Subscribers that
/// fall behind may together take a quarter of the memory and of the disk space for messages. Past that, the
/// one that holds most is ended: its messages are dropped, and reading its queue gives NoSuchQueue.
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
    /// Something is being published: backlogs are reviewed each second, until there is none.
    void watch();

private:
    /// Its subscriber has yet to finish the message with this count, which it had by that time.
    struct Milestone {
        std::uint64_t added = 0;
        Millis since = 0;
    };

    void withdraw(Queue& queue);
    void recycle(Queue& queue);
    void review(std::uint64_t room);
    void endLargest(std::vector<Queue*>& behind, std::uint64_t (*weightOf)(const Queue&),
                    std::uint64_t allowed, const char* what);

    Core& _core;
    Subscriptions _subscriptions;
    std::unordered_map<Queue*, Milestone> _inUse;
    /// They fell behind or are of an earlier term, and their subscribers still know their names.
    std::unordered_set<Queue*> _ended;
    bool _watching = false;
    /// Since the subscriptions were last built afresh.
    std::size_t _removals = 0;
    /// No queue is ever destroyed, so they are used again.
    std::vector<Queue*> _spare;
    std::size_t _lastNumber = 0;
};

} // namespace waybill
