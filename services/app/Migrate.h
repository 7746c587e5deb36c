#pragma once

#include "services/app/CommandLine.h"

namespace waybill {

int migrateCommand(const CommandLine& line);

} // namespace waybill
