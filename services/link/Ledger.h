#pragma once

#include "services/queue/Engine.h"

#include <mutex>
#include <set>

namespace waybill::link {

/// A set of names that lasts a restart. Any thread.
class Ledger {
public:
    /// Its records are those of the kind Server whose names start with the prefix.
    Ledger(Engine& engine, const std::vector<Record>& records, std::string prefix);

    /// Replaces the names with those of the records.
    void restore(const std::vector<Record>& records);

    bool contains(const std::string& name) const;
    std::set<std::string> names() const;
    /// Takes effect once it is on disk, and then calls the handler, if there is one.
    void set(const std::string& name, bool present, std::function<void(Status)> handler = {});

private:
    Engine& _engine;
    const std::string _prefix;
    mutable std::mutex _mutex;
    std::set<std::string> _names;
};

} // namespace waybill::link
