#pragma once

#include "services/app/CommandLine.h"

#include <string_view>

namespace waybill {

struct CommandOption {
    const char* name;
    /// What the help calls its value; null for a flag.
    const char* value;
    const char* help;
    bool repeats = false;
};

struct Command {
    std::string_view name;
    /// As the help shows them. Those in brackets may be left out.
    std::vector<std::string_view> arguments;
    const char* summary;
    std::vector<CommandOption> options;
    const char* example;
    int (*run)(const CommandLine&);
};

const std::vector<Command>& commands();
/// Throws UsageError if there is none.
const Command& commandNamed(const std::string& name);

/// Options that every subcommand has, apart from -D.
const std::vector<CommandOption>& commonOptions();

/// Its name and arguments.
std::string usageOf(const Command& command);

/// Throws UsageError if the arguments or options are not this command's.
void checkUsage(const Command& command, const CommandLine& line);

} // namespace waybill
