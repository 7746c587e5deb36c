#pragma once

#include "tests/support/TestSite.h"

#include <chrono>
#include <functional>
#include <iosfwd>

namespace waybill::test {

struct SoakOptions {
    std::chrono::seconds length{1800};
    /// Messages a second, of all senders together.
    unsigned rate = 60;
    /// Between two faults, on average.
    std::chrono::milliseconds faultInterval{5000};
    unsigned seed = 1;
    bool hubOnPostgres = false;
    /// Called with each fault, to show that the checks can fail. The hub has the queue Local.
    std::function<void(const TestSite& hub, bool killsAreOver)> meddle;
};

/// Each has a line for each finding.
struct SoakResult {
    /// Messages that are lost, doubled, out of order or wrong, and servers that have failed.
    std::string broken;
    /// Memory, descriptors or disk that do not level off.
    std::string growing;
};

/// Runs two sites and a hub between them, with messages both ways and at the hub, through reloads and link
/// faults. In the first half there are kills and stops too; the second has none, so that a leak adds up.
SoakResult soak(const SoakOptions& options, std::ostream& report);

} // namespace waybill::test
