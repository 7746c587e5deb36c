#pragma once

#include "services/app/Commands.h"

/// The table of commands, as people and shells read it.
namespace waybill {

std::string generalHelp();
std::string helpFor(const Command& command);

int helpCommand(const CommandLine& line);

} // namespace waybill
