#include "container/Text.h"
#include "services/message/Json.h"
#include "services/mqrest/admin/Exchange.h"
#include "services/mqsc/Keywords.h"
#include "services/net/Ascii.h"

#include <Poco/JSON/Array.h>
#include <Poco/String.h>
#include <Poco/StringTokenizer.h>

namespace waybill::mqrest {
namespace {

constexpr int commandFailed = 3008;
constexpr int failedCode = 2;

/// Keywords that take no value in MQSC, and "yes" or "no" in JSON.
constexpr std::string_view flags = "FORCE HARDENBO NOREPLACE PURGE REPLACE SHARE TRIGGER";

std::vector<std::string> textsOf(const Poco::Dynamic::Var& value, const std::string& member) {
    if (value.type() != typeid(Poco::JSON::Array::Ptr))
        return {textOf(value, member)};
    std::vector<std::string> texts;
    for (const auto& item : *value.extract<Poco::JSON::Array::Ptr>())
        texts.push_back(textOf(item, member));
    return texts;
}

std::vector<std::string> filterOf(const std::string& text) {
    const Poco::StringTokenizer words(text, " ", Poco::StringTokenizer::TOK_IGNORE_EMPTY);
    if (words.count() < 3)
        return {text};
    const std::string value = Poco::cat(std::string(" "), words.begin() + 2, words.end());
    const bool isQuoted = value.size() > 1 && value.starts_with('\'') && value.ends_with('\'');
    return {Poco::toUpper(words[0]), Poco::toUpper(words[1]),
            isQuoted ? value.substr(1, value.size() - 2) : value};
}

void addParameter(mqsc::Command& command, const std::string& member, const Poco::Dynamic::Var& value) {
    const std::string key = Poco::toUpper(member);
    if (!mqsc::isAmong(key, flags)) {
        command.parameters.push_back(
            {key, key == "WHERE" ? filterOf(textOf(value, member)) : textsOf(value, member)});
        return;
    }
    const std::string answer = Poco::toUpper(textOf(value, member));
    if (!mqsc::isAmong(answer, "YES TRUE NO FALSE"))
        throw RestError(faults::badValue, quote(member) + R"( must be "yes" or "no")");
    if (mqsc::isAmong(answer, "YES TRUE"))
        command.parameters.push_back({key});
}

std::string commandOfJson(const Poco::JSON::Object& request) {
    mqsc::Command command{textOf(request.get("command"), "command"),
                          textOf(request.get("qualifier"), "qualifier")};
    if (!request.isNull("name"))
        command.name = textOf(request.get("name"), "name");
    const auto parameters = objectOf(request.get("parameters"), "'parameters'");
    for (const auto& [member, value] : *parameters)
        addParameter(command, member, value);
    if (!request.isNull("responseParameters"))
        for (const std::string& key : textsOf(request.get("responseParameters"), "responseParameters"))
            if (!command.find(Poco::toUpper(key)))
                command.parameters.push_back({Poco::toUpper(key)});
    return command.text();
}

void writeParameters(Json& json, const mqsc::Response& response) {
    for (const auto& [key, value, isNumber] : response.attributes) {
        const std::string name = Poco::toLower(key);
        isNumber ? json.number(name.c_str(), parseDigits(value).value_or(0)) : json.text(name.c_str(), value);
    }
}

HttpResponse answerOf(mqsc::Report& report, bool isPlain) {
    mqsc::Result& result = report.results.at(0);
    for (const std::string& warning : report.warnings)
        result.notes.push_back("Warning: " + warning);
    const int completionCode = result.failed() ? failedCode : 0;
    Json json;
    json.objects("commandResponse", result.responses, [&](const mqsc::Response& response) {
        json.number("completionCode", completionCode).number("reasonCode", result.reasonCode);
        const bool hasParameters = !isPlain && !response.attributes.empty();
        if (hasParameters)
            json.object("parameters", [&] { writeParameters(json, response); });
        auto lines = hasParameters ? std::vector<std::string>() : response.lines();
        if (&response == &result.responses.back())
            lines.insert(lines.end(), result.notes.begin(), result.notes.end());
        if (!lines.empty())
            json.texts(isPlain ? "text" : "message", lines);
    });
    json.number("overallCompletionCode", completionCode)
        .number("overallReasonCode", result.failed() ? commandFailed : 0);
    return jsonReply(200, json.finish());
}

} // namespace

void serveCommand(const Exchange& exchange) {
    const auto request = exchange.json();
    const std::string type = textOf(request->get("type"), "type");
    const bool isPlain = type == "runCommand";
    if (!isPlain && type != "runCommandJSON")
        throw RestError(faults::badValue, "'type' must be runCommand or runCommandJSON");
    const std::string command =
        isPlain ? textOf(objectOf(request->get("parameters"), "'parameters'")->get("command"),
                         "parameters.command")
                : commandOfJson(*request);
    if (mqsc::splitScript(command).statements.size() != 1)
        throw RestError(faults::badValue, "a request takes exactly one command");

    exchange.answerWith(exchange.run(command),
                        [isPlain](mqsc::Report& report) { return answerOf(report, isPlain); });
}

} // namespace waybill::mqrest
