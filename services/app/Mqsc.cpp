#include "services/app/Mqsc.h"

#include "container/Text.h"
#include "services/app/ControlClient.h"
#include "services/app/Document.h"
#include "services/mqsc/Script.h"
#include "services/mqsc/Syntax.h"

#include <unistd.h>

#include <iomanip>
#include <iostream>
#include <utility>

namespace waybill {
namespace {

constexpr int someFailed = 10;
constexpr int notRun = 20;

class Session {
public:
    explicit Session(const CommandLine& line) : _client(line), _printsJson(line.has("json")) {}

    void run(const std::string& script, bool echoes) {
        const ControlReply reply = _client.ask("POST", "mqsc", script);
        const Document answer = Document::parse(reply.check().json);
        if (_printsJson) {
            std::cout << reply.json;
            _failed += answer.number("failed");
            return;
        }
        for (const auto& result : answer.children("results")) {
            if (echoes)
                std::cout << std::setw(6) << result.number("line") << " : "
                          << escapeUnprintable(result.raw("command"), mqsc::maxCommandBytes) << '\n';
            print(result.rawTexts("text"), "");
            ++(!result.is("ok") ? _failed : result.is("ignored") ? _ignored : _done);
        }
        print(answer.rawTexts("warnings"), "Warning: ");
    }

    int finish() const {
        const std::size_t read = _done + _ignored + _failed;
        if (!_printsJson)
            std::cout << read << (read == 1 ? " MQSC command read: " : " MQSC commands read: ") << _done
                      << " done, " << _ignored << " ignored, " << _failed << " failed.\n";
        return _failed == 0 ? success : someFailed;
    }

private:
    static void print(const std::vector<std::string>& lines, const char* prefix) {
        for (const auto& text : lines)
            std::cout << prefix << escapeUnprintable(text, mqsc::maxCommandBytes) << '\n';
    }

    ControlClient _client;
    const bool _printsJson;
    std::size_t _done = 0;
    std::size_t _ignored = 0;
    std::size_t _failed = 0;
};

std::string readInput() {
    std::string bytes(mqsc::maxScriptBytes + 1, '\0');
    std::cin.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    bytes.resize(static_cast<std::size_t>(std::cin.gcount()));
    if (bytes.size() > mqsc::maxScriptBytes)
        throw std::runtime_error("a script has at most " + std::to_string(mqsc::maxScriptBytes >> 20) +
                                 " MiB");
    return bytes;
}

void prompt(Session& session) {
    // Finds out that there is no server before anything is typed.
    session.run({}, false);
    std::cout << "Type MQSC commands, and END to leave.\n";
    std::string typed;
    for (std::string line;
         std::cout << (typed.empty() ? "mqsc> " : "    > ") << std::flush, std::getline(std::cin, line);) {
        const mqsc::Script script = mqsc::splitScript(typed.append(line).append("\n"));
        if (!script.statements.empty() && script.statements.back().isCut)
            continue;
        session.run(std::exchange(typed, {}), false);
        if (script.hasEnd)
            return;
    }
    std::cout << '\n';
    session.run(typed, false);
}

} // namespace

int mqscCommand(const CommandLine& line) {
    try {
        Session session(line);
        isatty(STDIN_FILENO) ? prompt(session) : session.run(readInput(), true);
        return session.finish();
    } catch (const UsageError&) {
        throw;
    } catch (...) {
        std::cerr << "waybill: " << currentErrorText() << '\n';
        return notRun;
    }
}

} // namespace waybill
