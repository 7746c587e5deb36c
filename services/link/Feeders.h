#pragma once

#include "services/link/Standing.h"
#include "services/queue/Engine.h"
#include "services/queue/Topology.h"

#include <map>

namespace waybill::link {

/// The queues whose messages each link carries, in one topology. Any thread.
class Feeders {
public:
    Feeders(const Engine& engine, std::shared_ptr<const Topology> topology);

    bool isOf(const Topology& topology) const { return _topology.get() == &topology; }
    /// What they hold for the link. It counts as paused while its transmission queue delivers nothing.
    Load loadOf(const std::string& link, Standing& standing) const;

private:
    const Engine& _engine;
    const std::shared_ptr<const Topology> _topology;
    std::multimap<std::string_view, const std::pair<const std::string, QueueSettings>*> _queues;
};

} // namespace waybill::link
