#include "tests/docs/Reader.h"

#include "tests/docs/Page.h"
#include "tests/support/Expect.h"
#include "tests/support/HttpClient.h"
#include "tests/support/Lines.h"

#include <algorithm>
#include <sstream>

namespace waybill::test {

namespace {

namespace fs = std::filesystem;

/// Starts each shell, whose $0 is the file that carries the variables from one command to the next.
/// The program is built already, so `make run` only runs its own recipe, and other targets are only looked
/// up.
constexpr const char* prelude = R"sh(
set -a -o pipefail
. "$0" && cd "$PWD" || exit
trap 'export -p >"$0"' EXIT
unset MAKEFLAGS MAKELEVEL
curl() { command curl --disable --noproxy '*' --no-progress-meter --fail-with-body "$@"; }
make() {
    local recipe
    recipe=$(command make --dry-run --old-file=program "$@") || return
    [[ $1 != run ]] || eval "exec ${recipe#exec }"
}
)sh";

bool holds(const std::string& text, const std::string& expression) {
    return !findAll(text, '(' + expression + ')').empty();
}

std::string withSingleSpaces(const std::string& text) {
    std::string result;
    std::istringstream words(text);
    for (std::string word; words >> word;)
        result += (result.empty() ? "" : " ") + word;
    return result;
}

bool matches(const std::string& output, const std::string& stated) {
    std::string expression;
    for (const auto& part : findAll(stated + "...", R"((?s)(.*?)\.\.\.)"))
        expression += (expression.empty() ? "\\Q" : ".*\\Q") + withSingleSpaces(part) + "\\E";
    return holds('<' + withSingleSpaces(output) + '>', "^<" + expression + ">$");
}

std::string complaint(const std::string& command, const std::string& stated, const std::string& output) {
    return "$ " + command + "\nshould print:\n" + stated + "\nbut prints:\n" + output;
}

} // namespace

Reader::Reader(std::chrono::seconds patience) : _patience(patience) {
    create_directory(_checkout);
    fs::copy(SOURCE_DIRECTORY "/etc", _checkout / "etc", fs::copy_options::recursive);
    fs::copy(SOURCE_DIRECTORY "/Makefile", _checkout);
    fs::create_directory_symlink(BUILD_DIRECTORY, _checkout / "build");
    _scratch.write("variables", "PWD='" + _checkout.string() + "' CXX='" COMPILER "'\n");
    for (const char* shipped : {"7770", "8020", "8161", "9080", "61613"})
        reserveFreePortFor(shipped);
}

int Reader::follow(const std::string& page) {
    for (const auto& port : findAll(page, R"((?:127\.0\.0\.1|localhost):(\d+))"))
        reserveFreePortFor(port);

    std::vector<Step> steps;
    std::vector<std::string> filesToSave;
    for (const auto& block : blocksOf(withFreePorts(page))) {
        if (!block.fenced) {
            const std::string prose = withSingleSpaces(block.text);
            filesToSave = findAll(prose, "Save this as `([^`]+)`:$");
            for (const auto& command : findAll(prose, "While `([^`]+)` serves"))
                steps.push_back({command, "..."});
        } else if (!filesToSave.empty()) {
            steps.push_back({"cat >" + filesToSave.front() + " <<'END'\n" + block.text + "END"});
        } else if (block.language == "console") {
            const auto more = stepsOf(block.text);
            steps.insert(steps.end(), more.begin(), more.end());
        }
    }
    for (const auto& step : steps)
        take(step);
    return static_cast<int>(steps.size());
}

std::vector<Reader::Step> Reader::stepsOf(const std::string& transcript) {
    std::vector<Step> steps;
    const auto lines = linesOf(transcript);
    for (std::size_t at = 0; at < lines.size(); ++at) {
        const std::string& line = lines[at];
        if (steps.empty() && !line.starts_with("$ "))
            throw std::runtime_error("a console block must start with a command: " + line);
        if (!steps.empty() && line == "$ echo $?")
            steps.back().exitCode = std::stoi(lines.at(++at));
        else if (line.starts_with("$ "))
            steps.push_back({line.substr(2)});
        else if (steps.back().command.ends_with('\\'))
            steps.back().command += '\n' + line;
        else
            steps.back().output += line + '\n';
    }
    return steps;
}

void Reader::reserveFreePortFor(const std::string& port) {
    // 61613 is among those that freePort() gives, and a file may have its ports replaced twice.
    for (std::string& free = _freePorts[port]; free.empty() || free == "61613";)
        free = std::to_string(freePort());
}

std::string Reader::withFreePorts(const std::string& text) const {
    std::string result;
    for (const auto& run : findAll(text, R"((\d+|\D+))")) {
        const auto port = _freePorts.find(run);
        result += port == _freePorts.end() ? run : port->second;
    }
    return result;
}

void Reader::take(const Step& step) {
    if (holds(step.command, R"(\b(?:make|waybill) run\b)"))
        return startServer(step);
    const bool onlyLooks = holds(step.command, R"(\A(?:cat [^>]|ls |\S*waybill (?:status|browse|trace) ))");
    std::string fault;
    eventually([&] { return (fault = attempt(step)).empty() || !onlyLooks; }, _patience);
    if (!fault.empty())
        throw std::runtime_error(fault);
}

void Reader::startServer(const Step& step) {
    for (const fs::path& file : fs::recursive_directory_iterator(_checkout))
        if (file.extension() == ".xml" || file.extension() == ".csv")
            if (const std::string text = readFile(file); withFreePorts(text) != text)
                _scratch.write(file, withFreePorts(text));

    // With exec, the server is the process that ends with this object.
    const std::string command = holds(step.command, "make run") ? step.command : "exec " + step.command;
    const Process& server =
        _servers.emplace_back(inShell(command), _scratch.path() / ("log" + std::to_string(_servers.size())));
    server.awaitOutput(" is ready");
    std::string log = server.output();
    log = log.substr(0, log.find('\n', log.find(" is ready")));
    if (!matches(log, step.output))
        throw std::runtime_error(complaint(step.command, step.output, log));

    for (const auto& port : findAll(log.substr(log.find(" is ready")), R"(:(\d+)(?:,|$))"))
        if (std::none_of(_freePorts.begin(), _freePorts.end(),
                         [&](auto& pair) { return pair.second == port; }))
            throw std::runtime_error("$ " + step.command + "\ndepends on the fixed port " + port);
}

std::string Reader::attempt(const Step& step) const {
    const Process shell(inShell(step.command), _scratch.path() / "output");
    const int exitCode = shell.wait(std::chrono::minutes(5));
    if (exitCode != step.exitCode)
        return "$ " + step.command + "\nexits with " + std::to_string(exitCode) + ":\n" + shell.output();
    return matches(shell.output(), step.output) ? "" : complaint(step.command, step.output, shell.output());
}

std::vector<std::string> Reader::inShell(const std::string& command) const {
    return {"bash", "-c", prelude + command, _scratch.path() / "variables"};
}

} // namespace waybill::test
