#pragma once

#include "services/queue/Store.h"

#include <map>

namespace waybill {

/// What a check of a whole store has found.
struct StoreFindings {
    /// The messages that can be delivered, and the dead letters that can be read.
    Usage sound;
    /// Dead letters with a damaged body. They are no fault, since they have been set aside.
    std::uint64_t damagedDeadLetters = 0;
    /// A line each, which may have names from users in it.
    std::vector<std::string> faults;
};

/// Hears how many bytes of bodies have been read, and of how many.
using CheckProgress = std::function<void(std::uint64_t done, std::uint64_t total)>;

/// Reads the bodies of a store's messages, and compares them with what their lanes say.
class Tally {
public:
    Tally(const std::vector<LaneState>& lanes, CheckProgress progress);

    /// Afterwards isDamaged() holds for a body that is.
    void add(LaneId lane, const Message& message);
    Usage foundIn(LaneId lane) { return _lanes[lane].found; }
    /// Adds to the findings.
    void conclude(StoreFindings& findings) const;

private:
    struct Count {
        std::string name = "a queue whose name is lost";
        std::optional<Usage> expected;
        Usage found;
        std::uint64_t damaged = 0;
    };

    bool isSound(const Message& message);

    const CheckProgress _progress;
    std::map<LaneId, Count> _lanes;
    /// Whether each large body is sound, since many messages may share one.
    std::map<std::uint64_t, bool> _files;
    Usage _sound;
    std::uint64_t _damagedDeadLetters = 0;
    std::uint64_t _done = 0;
    std::uint64_t _total = 0;
};

/// Reads every message of an open store on which no engine runs.
StoreFindings checkStore(Store& store, const CheckProgress& progress);

} // namespace waybill
