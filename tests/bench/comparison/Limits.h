#pragma once

#include "tests/bench/Options.h"

namespace waybill::bench {

/// Prints what the disk and SQLite can do with no server in the way.
void measureStorageLimits(const Options& options);

} // namespace waybill::bench
