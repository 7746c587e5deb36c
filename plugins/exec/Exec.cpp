#include "container/Secrets.h"
#include "container/Text.h"
#include "plugins/common/Handover.h"
#include "plugins/exec/Run.h"
#include "plugins/sdk/Plugin.h"

#include <Poco/Ascii.h>

#include <fcntl.h>
#include <sys/wait.h>
#include <sysexits.h>

namespace waybill::shipped {
namespace {

constexpr const char* variablePrefix = "WAYBILL_";

bool fitsVariableName(char letter) {
    return Poco::Ascii::isAlphaNumeric(letter) || letter == '_';
}

std::string variableFor(const std::string& field) {
    std::string name = variablePrefix;
    for (const char letter : field)
        name += fitsVariableName(letter) ? static_cast<char>(Poco::Ascii::toUpper(letter)) : '_';
    return name;
}

/// A variable cannot hold NUL, so that becomes U+FFFD.
std::string assignment(const std::string& name, const std::string& value) {
    std::string text = name + '=';
    for (const char& byte : value)
        text += byte == '\0' ? std::string_view("\xef\xbf\xbd") : std::string_view(&byte, 1);
    return text;
}

} // namespace

class Exec : public sdk::Consumer {
public:
    void setProgram(const std::filesystem::path& program) { _command.program = program; }
    void setDirectory(const std::filesystem::path& directory) { _command.directory = directory; }
    void setTimeout(std::int64_t milliseconds) { _timeout = durationSetting(milliseconds); }
    void setReplyContentType(const std::string& contentType) { _replyContentType = contentType; }

    void addArgument(const std::string& argument) {
        count(argument);
        _command.arguments.push_back(argument);
    }

    void addVariable(const std::string& name, const std::string& value) {
        if (name.empty() || Poco::Ascii::isDigit(name[0]) ||
            !std::all_of(name.begin(), name.end(), fitsVariableName))
            throw std::invalid_argument("the first argument is not a variable's name: letters, digits and _");
        if (name.starts_with(variablePrefix))
            throw std::invalid_argument("names that begin with WAYBILL_ describe the message");
        if (namesASecret(name))
            rememberSecret(value);
        count(name + value);
        _variables[name] = value;
    }

    void onExit(int code, const std::string& outcome) {
        if (code < 1 || code > 255)
            throw std::invalid_argument("wanted an exit code from 1 to 255, found " + std::to_string(code));
        _verdicts[code] = parseVerdict(outcome);
    }

    void validate() const override {
        const std::string& program = _command.program;
        if (program.empty())
            throw std::invalid_argument(
                "the setting 'program' is required; give addConsumer a <New> that sets it");
        if (!std::filesystem::is_regular_file(program))
            throw std::invalid_argument("there is no program " + quote(program) + "; PATH is not searched");
        if (::faccessat(AT_FDCWD, program.c_str(), X_OK, AT_EACCESS) != 0)
            throw std::invalid_argument("the program " + quote(program) + " is not executable");
        if (!std::filesystem::is_directory(_command.directory))
            throw std::invalid_argument("there is no folder " + quote(_command.directory));
    }

    void onMessage(sdk::Message& message) {
        _command.environment = environmentFor(message);
        const RunResult result = run(_command, message, _timeout, message.wantsReply() ? maxReplySize : 0);
        if (const Verdict verdict = verdictFor(result); verdict != Verdict::Done)
            conclude(verdict, describe(result));
        if (!result.errors.empty())
            log().debug(describe(result));
        if (!message.wantsReply())
            return;
        if (!result.outputFits)
            throw sdk::Reject(_command.program + " took the message, but its reply is larger than 16 MiB");
        message.reply(result.output, _replyContentType);
    }

private:
    static constexpr std::size_t maxConfiguredSize = 64 << 10;

    void count(const std::string& text) {
        _configuredSize += text.size() + 1;
        if (_configuredSize > maxConfiguredSize)
            throw std::invalid_argument("the arguments and variables may have 64 KiB together");
    }

    std::vector<std::string> environmentFor(const sdk::Message& message) const {
        const auto properties = message.properties();
        std::vector<Field> fields = fieldsOf(message);
        fields.push_back({"Content-Type", message.contentType()});
        fields.push_back({"Size", std::to_string(message.size())});
        fields.push_back({"Properties", formEncoded(properties)});
        for (const auto& [name, value] : properties)
            fields.push_back({"Property-" + name, value});

        auto variables = _variables;
        for (const Field& field : fields)
            variables.emplace(variableFor(field.name), field.value);
        std::vector<std::string> environment;
        environment.reserve(variables.size());
        for (const auto& [name, value] : variables)
            environment.push_back(assignment(name, value));
        return environment;
    }

    Verdict verdictFor(const RunResult& result) const {
        if (result.timedOut || !WIFEXITED(result.status))
            return Verdict::Retry;
        const auto known = _verdicts.find(WEXITSTATUS(result.status));
        return known == _verdicts.end() ? Verdict::Retry : known->second;
    }

    std::string describe(const RunResult& result) const {
        std::string reason = std::filesystem::path(_command.program).filename();
        if (result.timedOut)
            reason += " was killed after " + std::to_string(_timeout.count()) + " ms";
        else if (WIFEXITED(result.status))
            reason += " exited with " + std::to_string(WEXITSTATUS(result.status));
        else
            reason += " died of signal " + std::to_string(WTERMSIG(result.status));
        const std::string errors(trimmed(result.errors));
        return errors.empty() ? reason : reason + ": " + errors;
    }

    Command _command;
    std::map<std::string, std::string> _variables{{"PATH", "/usr/local/bin:/usr/bin:/bin"},
                                                  {"LANG", "C.UTF-8"}};
    std::size_t _configuredSize = 0;
    Milliseconds _timeout{60'000};
    std::string _replyContentType = "application/octet-stream";
    std::map<int, Verdict> _verdicts{{EX_OK, Verdict::Done},
                                     {EX_DATAERR, Verdict::Reject},
                                     {EX_UNAVAILABLE, Verdict::Unavailable},
                                     {EX_TEMPFAIL, Verdict::Unavailable}};
};

WAYBILL_PLUGIN(types) {
    sdk::addConsumer<Exec>(types, "waybill.Exec", "Runs a program for each message.")
        .set("program", &Exec::setProgram, "The path of the program; required. No shell is involved.")
        .set("directory", &Exec::setDirectory, "The program's working directory. Default: /.")
        .set("timeout", &Exec::setTimeout, "Milliseconds until its process group is killed. Default: 60000.")
        .set("replyContentType", &Exec::setReplyContentType,
             "The content type of its output. Default: application/octet-stream.")
        .call("addArgument", &Exec::addArgument, {"argument"}, "Adds an argument, exactly as written.")
        .call("addVariable", &Exec::addVariable, {"name", "value"}, "Sets an environment variable.")
        .call("onExit", &Exec::onExit, {"code", "outcome"},
              "Makes an exit code mean done, retry, reject or unavailable.")
        .method("onMessage", &Exec::onMessage,
                "Runs the program with the body as its standard input. Its standard output is the reply.");
    types.markReachesHost("waybill.Exec");
}

} // namespace waybill::shipped
