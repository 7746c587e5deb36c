#pragma once

#include "tests/power/Pair.h"

namespace waybill::test {

/// Leases what is queued, and so can be called once in a run.
Ledger::Holding holdingOf(const Pair& pair, Way way);

/// Puts more through the running servers, waits until they have passed everything on, and reads all that they
/// hold, as clients do. Returns a line for each promise in the ledger that is broken.
std::string auditPair(const Pair& pair, Ledger ledger, std::size_t divertedLines);

} // namespace waybill::test
