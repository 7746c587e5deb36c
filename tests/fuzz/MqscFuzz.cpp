#include "services/mqsc/Result.h"
#include "services/mqsc/Syntax.h"
#include "tests/fuzz/Fuzz.h"

#include <Poco/String.h>

/// The input is a script's file.
namespace waybill::fuzz {
namespace {

using namespace mqsc;

std::optional<Command> commandIn(const Statement& statement) {
    try {
        return parseCommand(statement);
    } catch (const Failure& failure) {
        requireOneLine(failure.what());
        return std::nullopt;
    }
}

std::string transcriptOf(const Command& command) {
    std::string text = field(command.verb) + field(command.type) + (command.name ? field(*command.name) : "");
    for (const Parameter& parameter : command.parameters) {
        text += parameter.key + (parameter.values ? '(' : ' ');
        for (const std::string& value : parameter.values.value_or(std::vector<std::string>()))
            text += field(value);
    }
    return text;
}

std::string transcriptOf(const Script& script) {
    std::string text = script.hasEnd ? "ended " : "";
    for (const Statement& statement : script.statements)
        text += std::to_string(statement.line) + (statement.isCut ? '+' : ' ') + field(statement.text);
    return text;
}

void checkRoundTrip(const Command& command) {
    const std::string written = command.text();
    const Script script = splitScript(written);
    require(script.statements.size() == 1, "no value starts another command", written);
    if (written.size() <= maxCommandBytes)
        requireSame(transcriptOf(parseCommand(script.statements.front())), transcriptOf(command),
                    "a command reads back");
}

/// Whatever the parser takes for a password must be masked, however it is written.
void checkMasking(const Statement& statement, const Command& command) {
    const Parameter* password = command.find("PASSWORD");
    if (password == nullptr || !password->values)
        return;
    const std::string masked = Poco::toUpper(withoutPasswords(statement.text));
    const std::string plain = Poco::toUpper(statement.text);
    for (const std::string& value : *password->values) {
        // An end that occurs nowhere else can only have come from the password.
        const std::string end =
            Poco::toUpper(value.substr(value.size() - std::min<std::size_t>(value.size(), 3)));
        if (end.size() == 3 && end.find_first_of("'*()") == std::string::npos &&
            plain.find(end) == plain.rfind(end))
            require(masked.find(end) == std::string::npos, "a password is masked", masked);
    }
}

} // namespace

void check(std::string_view input) {
    const std::string text = decodeScript(std::string(input));
    require(text.size() <= 2 * input.size() + 3, "a decoded script is bounded");
    const Script script = splitScript(text);
    if (isFromUnix(text))
        requireSame(transcriptOf(splitScript(asFromWindows(text))), transcriptOf(script),
                    "a script from Windows reads the same");
    for (const Statement& statement : script.statements) {
        if (const auto command = commandIn(statement)) {
            checkRoundTrip(*command);
            checkMasking(statement, *command);
        }
    }
}

} // namespace waybill::fuzz
