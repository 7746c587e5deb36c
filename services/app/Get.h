#pragma once

#include "services/app/CommandLine.h"

namespace waybill {

/// Leases a message, writes it out, and only then removes it.
int getCommand(const CommandLine& line);

} // namespace waybill
