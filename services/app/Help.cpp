#include "services/app/Help.h"

#include <Poco/String.h>

#include <iostream>

namespace waybill {
namespace {

constexpr const char* argumentsNote =
    "FILE is a server's factory.xml. SERVER is that file, its data directory, or the URL of its "
    "AdminService.\n"
    "Of several URLs, joined by commas, the active server's is used.\n";
constexpr const char* exitCodesNote =
    "1 failed, 2 wrong usage, 3 no server, 4 no message, 5 not allowed, 6 try again later.\n";
constexpr const char* defineTerm = "-D NAME=VALUE";
constexpr const char* defineHelp = "Give a <Property> its value.";

using Entry = std::string (*)(const std::string& term, const char* meaning);

std::string helpEntry(const std::string& term, const char* meaning) {
    constexpr std::size_t width = 26;
    return "  " + term + std::string(term.size() < width ? width - term.size() : 1, ' ') + meaning + '\n';
}

/// Keeps dashes and quotes as they are typed.
std::string roff(std::string text) {
    Poco::replaceInPlace(text, "\\", "\\e");
    Poco::replaceInPlace(text, "-", "\\-");
    return Poco::replaceInPlace(text, "'", "\\(aq");
}

std::string manualEntry(const std::string& term, const char* meaning) {
    return ".TP\n.B " + roff(term) + '\n' + roff(meaning) + '\n';
}

std::string entries(const std::vector<CommandOption>& options, Entry entry) {
    std::string text;
    for (const auto& option : options)
        text += entry(std::string("--") + option.name + (option.value ? std::string(" ") + option.value : ""),
                      option.help);
    return text;
}

std::string commonEntries(Entry entry) {
    return entry(defineTerm, defineHelp) + entries(commonOptions(), entry);
}

/// A file of packaging/, with the values in place of their names.
std::string filled(const std::string& file, const std::map<std::string, std::string>& values) {
    const std::map<std::string, std::string> frames{
#include "HelpFrames.inc"
    };
    std::string text = frames.at(file);
    for (const auto& [name, value] : values)
        Poco::replaceInPlace(text, name, value);
    return text;
}

std::string manualPage() {
    std::string sections;
    for (const auto& command : commands())
        sections += ".SS " + roff(usageOf(command)) + '\n' + roff(command.summary) + '\n' +
                    entries(command.options, manualEntry) + ".PP\n.EX\nwaybill " + roff(command.example) +
                    "\n.EE\n";
    return filled("waybill.1.in", {{"@VERSION@", WAYBILL_VERSION},
                                   {"@ARGUMENTS@\n", roff(argumentsNote)},
                                   {"@OPTIONS@\n", commonEntries(manualEntry)},
                                   {"@COMMANDS@\n", sections},
                                   {"@EXIT_CODES@\n", exitCodesNote}});
}

std::string optionWords(const std::vector<CommandOption>& options) {
    std::string words;
    for (const auto& option : options)
        words.append(" --").append(option.name);
    return words;
}

std::string bashCompletion() {
    std::string names;
    std::string cases;
    for (const auto& command : commands()) {
        names.append(" ").append(command.name);
        cases.append("    ").append(command.name).append(") options+='");
        cases.append(optionWords(command.options)).append("' ;;\n");
    }
    return filled("completion.bash.in",
                  {{"@COMMANDS@", names}, {"@OPTIONS@", optionWords(commonOptions())}, {"@CASES@\n", cases}});
}

} // namespace

std::string generalHelp() {
    std::string text = "Usage: waybill COMMAND [ARGUMENT]... [OPTION]...\n\n";
    for (const auto& command : commands())
        text += helpEntry(usageOf(command), command.summary);
    return text + '\n' + argumentsNote + "Exit codes: " + exitCodesNote +
           "'waybill COMMAND --help' shows a command's options, and 'waybill --version' the version.\n";
}

std::string helpFor(const Command& command) {
    return "Usage: waybill " + usageOf(command) + " [OPTION]...\n" + command.summary + "\n\n" +
           entries(command.options, helpEntry) + commonEntries(helpEntry) + "\nExample: waybill " +
           command.example + '\n';
}

int helpCommand(const CommandLine& line) {
    if (line.arguments.size() + line.has("man") + line.has("bash") > 1)
        throw UsageError("give only one of COMMAND, --man and --bash");
    if (line.has("man"))
        std::cout << manualPage();
    else if (line.has("bash"))
        std::cout << bashCompletion();
    else
        std::cout << (line.arguments.empty() ? generalHelp() : helpFor(commandNamed(line.arguments.front())));
    return success;
}

} // namespace waybill
