#pragma once

#include "services/app/CommandLine.h"

namespace waybill {

/// Serves until SIGTERM, SIGINT or SIGQUIT, and reloads on SIGHUP. Tells systemd when it is ready.
/// Call it while there is only one thread.
int runCommand(const CommandLine& line);

} // namespace waybill
