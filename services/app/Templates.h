#pragma once

#include "services/app/CommandLine.h"

/// The subcommands that fill a new or empty folder.
namespace waybill {

/// Writes the configuration of etc/, with its data beside it and the values of -D as its defaults.
int initCommand(const CommandLine& line);

/// Writes the project of plugins/template, pointed at this program's SDK.
int newPluginCommand(const CommandLine& line);

} // namespace waybill
