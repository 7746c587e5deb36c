#pragma once

#include "services/app/CommandLine.h"

namespace waybill {

int verifyCommand(const CommandLine& line);

} // namespace waybill
