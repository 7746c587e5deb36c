#include "services/mqsc/Script.h"

#include "container/Plan.h"
#include "services/mqsc/Execution.h"

#include <latch>
#include <set>
#include <utility>

namespace waybill::mqsc {
namespace {

/// Gathers the changes of many commands into one edit and one reload. If that is refused, each half of those
/// commands is run again by itself, until the one to blame stands alone.
class Run {
public:
    Run(const std::vector<Statement>& statements, RunningConfiguration& running, Broker& broker,
        const Caller& caller)
        : _statements(statements), _catalog(running, caller.origin), _broker(broker),
          _caller(caller), _report{std::vector<Result>(statements.size())} {}

    Report all() {
        run(0, _statements.size());
        return std::move(_report);
    }

private:
    bool hasPending() const { return _catalog.hasChanges() || !_onceLive.empty(); }

    void run(std::size_t begin, std::size_t end) {
        for (std::size_t next = begin; next < end;) {
            if (!hasPending())
                begin = next;
            if (tryCommand(next))
                ++next;
            else
                settle(begin, next);
        }
        settle(begin, end);
    }

    /// False if the commands before it must be settled first.
    bool tryCommand(std::size_t index) {
        const Statement& statement = _statements[index];
        Result& result = _report.results[index];
        _displayed -= result.responses.size();
        result = {statement.line, withoutPasswords(statement.text.substr(0, maxCommandBytes))};
        try {
            const Command command = parseCommand(statement);
            result.changes = !isAmong(command.verb, "DISPLAY PING");
            if (result.changes && _caller.readOnly)
                throw Failure(faults::notAllowed, "This user can only DISPLAY and PING");
            if (command.verb == "DISPLAY" && _displayed > maxDisplayed + index)
                throw Failure(faults::unexpected,
                              "A script displays at most " + std::to_string(maxDisplayed) + " objects");
            if (command.verb == "DISPLAY" && _examined > maxExamined)
                throw Failure(faults::unexpected,
                              "A script looks at " + std::to_string(maxExamined) + " objects at most");
            if (result.changes)
                awaitPings();
            Execution execution{command,   _catalog, _broker,      _pendingLinks,
                                _examined, result,   _caller.name, hasPending()};
            execute(execution);
            if (!execution.linkToPing.empty())
                _report.pings[execution.linkToPing].push_back(index);
            if (execution.onceLive)
                _onceLive.emplace_back(index, std::move(execution.onceLive));
        } catch (const EarlierCommandsPending&) {
            return false;
        } catch (...) {
            result.failWithCurrentError();
        }
        _displayed += result.responses.size();
        return true;
    }

    /// A change may take away what they are to try.
    void awaitPings() {
        const auto answered = std::make_shared<std::latch>(1);
        finishPings(_report, _broker, [answered] { answered->count_down(); });
        answered->wait();
    }

    /// Makes these commands, which have been tried, take effect.
    void settle(std::size_t begin, std::size_t end) {
        const auto actions = std::exchange(_onceLive, {});
        _pendingLinks.clear();
        try {
            _catalog.save();
        } catch (...) {
            if (end - begin == 1)
                return _report.results[begin].failWithCurrentError();
            run(begin, (begin + end) / 2);
            return run((begin + end) / 2, end);
        }
        for (const auto& [index, action] : actions) {
            try {
                action(_report.results[index]);
            } catch (...) {
                _report.results[index].failWithCurrentError();
            }
        }
    }

    const std::vector<Statement>& _statements;
    Catalog _catalog;
    Broker& _broker;
    const Caller& _caller;
    Report _report;
    std::vector<std::pair<std::size_t, std::function<void(Result&)>>> _onceLive;
    PendingLinks _pendingLinks;
    std::size_t _displayed = 0;
    std::size_t _examined = 0;
};

} // namespace

Report runScript(std::string_view script, RunningConfiguration& running, Broker& broker,
                 const Caller& caller) {
    if (script.size() > maxScriptBytes)
        throw std::invalid_argument("a script has at most " + std::to_string(maxScriptBytes >> 20) + " MiB");
    const std::vector<Statement> statements = splitScript(decodeScript(std::string(script))).statements;
    if (statements.size() > maxCommands)
        throw std::invalid_argument("a script has at most " + std::to_string(maxCommands) + " commands");

    const auto before = running.plan();
    Report report = Run(statements, running, broker, caller).all();
    if (const auto after = running.plan(); after != before) {
        std::set<std::string_view> known;
        for (const Diagnostic& warning : before->warnings())
            known.insert(warning.message);
        for (const Diagnostic& warning : after->warnings())
            if (!known.contains(warning.message))
                report.warnings.push_back(warning.text());
    }
    return report;
}

} // namespace waybill::mqsc
