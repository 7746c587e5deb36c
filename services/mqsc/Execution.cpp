#include "services/mqsc/Execution.h"

#include "container/Text.h"
#include "services/message/Broker.h"

#include <Poco/String.h>

namespace waybill::mqsc {
namespace {

struct Handler {
    std::string_view verbs;
    std::string_view types;
    void (*run)(Execution&);
};

void pingQueueManager(Execution& execution) {
    execution.allowOnly({});
    execution.succeed("AMQ8415I", "The queue manager answers.");
}

void refuseAccessRule(Execution& execution) {
    const Command& command = execution.command;
    const char* instead = command.type == "CHLAUTH"   ? "peers are admitted in the XML of MessageService"
                          : command.type == "AUTHREC" ? "rights are given in the AuthenticationService"
                                                      : "messages are protected by TLS only";
    throw Failure(faults::notHonoured, command.verb + ' ' + command.type + " cannot be honoured: " + instead);
}

void refuseToStop(Execution& execution) {
    throw Failure(faults::notHonoured,
                  "STOP " + execution.command.type +
                      " cannot be honoured: stop a channel or a listener, or the server with SIGTERM");
}

const Handler handlers[] = {
    {"DEFINE", "QLOCAL QREMOTE QALIAS CHANNEL LISTENER TOPIC SUB", define},
    {"ALTER", "QLOCAL QREMOTE QALIAS CHANNEL LISTENER TOPIC SUB QMGR", alter},
    {"DELETE", "QLOCAL QREMOTE QALIAS QUEUE CHANNEL LISTENER TOPIC SUB", remove},
    {"DISPLAY", "QLOCAL QREMOTE QALIAS QUEUE CHANNEL LISTENER TOPIC SUB QMGR", display},
    {"DISPLAY", "QSTATUS CHSTATUS LSSTATUS QMSTATUS", displayStatus},
    {"CLEAR", "QLOCAL", clear},
    {"START", "CHANNEL", startChannel},
    {"STOP", "CHANNEL", stopChannel},
    {"PING", "CHANNEL", pingChannel},
    {"PING", "QMGR", pingQueueManager},
    {"START STOP", "LISTENER", switchListener},
    {"SET DEFINE ALTER DELETE", "CHLAUTH AUTHREC POLICY", refuseAccessRule},
    {"STOP", "QMGR CHINIT CMDSERV CONN", refuseToStop}};

} // namespace

void Execution::requireLive() const {
    if (followsPending)
        throw EarlierCommandsPending();
}

void Execution::requireStore(std::string_view advice) const {
    if (const Status status = broker.engine().availability(); isAbsence(status))
        throw Failure(faults::unexpected,
                      std::string(describe(status)).append(status == Status::Standby ? advice : ""));
}

std::uint64_t Execution::depthOf(const std::string& queue) const {
    requireStore(". Only that one knows what the queue holds: run the command there, and copy any change of "
                 "its files");
    const auto status = broker.engine().status(queue);
    return status ? status->usage.messages : 0;
}

const std::string& Execution::name() const {
    if (!command.name || command.name->empty())
        throw Failure(faults::syntax, "Syntax error: " + command.type + " needs a name in brackets");
    return *command.name;
}

const Item& Execution::object() const {
    const Family& family = *familyNamed(command.type);
    const Item& item = &family == &manager ? catalog.queueManager() : catalog.get(family, name());
    const std::string wanted =
        &family == &channels ? Poco::toUpper(command.valueOf("CHLTYPE")) : command.type;
    if (!wanted.empty() && wanted != "QUEUE" && wanted != item.type->name)
        throw Failure(faults::wrongType, quote(name()) + " is of the type " + item.type->name);
    return item;
}

void Execution::allowOnly(std::string_view takes, std::string_view ignores) const {
    std::vector<std::string> ignored;
    for (const Parameter& parameter : command.parameters) {
        if (isAmong(parameter.key, ignores) || isAmong(parameter.key, "CMDSCOPE QSGDISP"))
            ignored.push_back(parameter.key);
        else if (!isAmong(parameter.key, takes))
            throw Failure(faults::syntax,
                          "Syntax error: " + quote(parameter.key, 40) + " is no keyword of this command");
    }
    noteIgnored(ignored);
}

void Execution::succeed(const char* id, std::string text) const {
    result.responses.push_back({id, std::move(text)});
}

void Execution::ignore(const std::string& reason) const {
    result.verdict = Result::Verdict::Ignored;
    result.responses.push_back({{}, "Ignored: " + reason + '.'});
}

void Execution::noteIgnored(const std::vector<std::string>& keys) const {
    if (!keys.empty())
        result.notes.push_back(
            "Ignored, with no meaning here: " + Poco::cat(std::string(", "), keys.begin(), keys.end()) + '.');
}

void execute(Execution& execution) {
    const Command& command = execution.command;
    for (const Handler& handler : handlers)
        if (isAmong(command.verb, handler.verbs) && isAmong(command.type, handler.types))
            return handler.run(execution);
    requireKnown(command);
    if (isAmong(command.verb, "DEFINE ALTER CLEAR") && isAmong(command.type, "QUEUE QREMOTE QALIAS QMGR"))
        throw Failure(faults::syntax, "Syntax error: " + command.verb + " takes no " + command.type +
                                          "; did you mean QLOCAL");
    execution.ignore(command.verb + ' ' + command.type + " has no meaning here");
}

} // namespace waybill::mqsc
