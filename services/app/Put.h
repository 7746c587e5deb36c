#pragma once

#include "services/app/CommandLine.h"

namespace waybill {

/// Stores a file or standard input, and repeats the request while its outcome is unknown.
int putCommand(const CommandLine& line);

} // namespace waybill
