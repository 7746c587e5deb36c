#pragma once

#include "container/edit/ConfigEdit.h"
#include "services/mqsc/Result.h"

namespace waybill {
class Broker;
class RunningConfiguration;
} // namespace waybill

namespace waybill::mqsc {

inline constexpr std::size_t maxScriptBytes = 16 << 20;
inline constexpr std::size_t maxCommands = 50'000;
/// Once a script has displayed this many objects, its further DISPLAY commands fail.
inline constexpr std::size_t maxDisplayed = 100'000;
/// The same for the objects that they look at, which a filter may keep from being displayed.
inline constexpr std::size_t maxExamined = 1'000'000;

struct Caller {
    /// For the history of the messages that it removes, such as "MQSC user ann".
    std::string name;
    ConfigEdit::Origin origin = ConfigEdit::Origin::Network;
    /// Every command but DISPLAY and PING then fails.
    bool readOnly = true;
};

struct Report {
    /// One for each command, in order.
    std::vector<Result> results;
    /// Those of the configuration that it did not have before.
    std::vector<std::string> warnings;
    /// The links that are yet to be pinged, with the places of the results that wait for each.
    std::map<std::string, std::vector<std::size_t>> pings;
};

/// Runs a script as it was saved. Each command succeeds or fails by itself, and what is reported as done is
/// in the files and live. Call it in a task of ConfigAccess::withConfiguration: it blocks. For a script past
/// the limits it throws std::invalid_argument, having run nothing. Pings that no change follows are left to
/// finishPings.
Report runScript(std::string_view script, RunningConfiguration& running, Broker& broker,
                 const Caller& caller);

/// Pings the report's links all at once, and fills in their results. It does not block, and needs no
/// configuration. `done` is called once, on any thread; until then the report must stay where it is.
void finishPings(Report& report, const Broker& broker, const std::function<void()>& done);

} // namespace waybill::mqsc
