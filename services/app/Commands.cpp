#include "services/app/Commands.h"

#include "container/Text.h"
#include "services/app/Backups.h"
#include "services/app/Cert.h"
#include "services/app/Get.h"
#include "services/app/Help.h"
#include "services/app/Loading.h"
#include "services/app/Migrate.h"
#include "services/app/Mqsc.h"
#include "services/app/Operate.h"
#include "services/app/Passwd.h"
#include "services/app/Put.h"
#include "services/app/Run.h"
#include "services/app/Templates.h"
#include "services/app/Verify.h"

#include <algorithm>

namespace waybill {
namespace {

constexpr CommandOption json{"json", nullptr, "Print the answer as JSON."};

/// Adds those of every command that asks a server.
std::vector<CommandOption> asking(std::vector<CommandOption> options) {
    options.insert(
        options.end(),
        {json,
         {"user", "NAME", "For a URL. Default: admin."},
         {"password-file", "FILE", "For a URL. Default: the variable WAYBILL_PASSWORD, or else ask."},
         {"authority", "FILE", "For https: who vouches for the server. Default: the system's."},
         {"certificate", "FILE", "For https: log in with this certificate."}});
    return options;
}

} // namespace

const std::vector<Command>& commands() {
    static constexpr CommandOption limit{"limit", "COUNT", "At most this many, up to 1000. Default: 100."};
    static constexpr CommandOption from{"from", "PLACE", "Go on where an earlier listing ended."};
    static constexpr CommandOption force{"force", nullptr, "Also what another server was sent and may have."};
    static constexpr CommandOption link{"link", nullptr, "NAME is a link, not a queue."};
    static constexpr CommandOption id{"id", "ID", "Only the message with this id."};
    static constexpr CommandOption name{"name", "PATTERN",
                                        "Only messages with such a name; * stands for any text."};
    static constexpr CommandOption correlation{"correlation-id", "TEXT",
                                               "Only messages with this correlation id."};
    static constexpr CommandOption puts{"puts", nullptr, "Only the taking of puts."};
    static constexpr CommandOption delivery{"delivery", nullptr,
                                            "Only delivery to consumers, readers and routes."};

    static const std::vector<Command> all{
        {"init",
         {"DIR"},
         "Write a working configuration. -D changes its id, data, and ports.",
         {},
         "init shop7 -D id=SHOP7",
         initCommand},
        {"run",
         {"FILE"},
         "Serve in the foreground until SIGTERM or SIGINT. SIGHUP reloads.",
         {},
         "run etc/factory.xml -D data=/var/lib/waybill",
         runCommand},
        {"check",
         {"FILE"},
         "Report the errors in a configuration, and open nothing.",
         {{"offline", nullptr, "Need no secrets, certificates or plugins."}},
         "check etc/factory.xml",
         checkCommand},
        {"describe",
         {"[CLASS]"},
         "Show the classes that a configuration can name, or one of them.",
         {{"config", "FILE", "Also the classes of that configuration's plugins."},
          {"markdown", nullptr, "As a Markdown page."},
          {"schema", nullptr, "As an XML Schema for editors."}},
         "describe MessageService",
         describeCommand},
        {"passwd",
         {},
         "Print the hash of a password from the terminal or standard input.",
         {},
         "passwd > secrets/ann",
         passwdCommand},
        {"cert",
         {"ACTION", "FOLDER", "[NAME]"},
         "Make an authority (init), or issue, renew or revoke a site's certificate.",
         {{"hosts", "LIST", "The names and IP addresses that others call the site by. Default: NAME."},
          {"email", "LIST", "The site's e-mail addresses."},
          {"days", "COUNT", "How long it is valid. Default: 825, and 7300 for an authority."}},
         "cert issue certs hub --hosts hub.example.com,192.0.2.1",
         certCommand},
        {"status",
         {"SERVER"},
         "Show what is wrong, and the server's queues and links.",
         asking({}),
         "status etc/factory.xml",
         statusCommand},
        {"queues",
         {"SERVER", "[QUEUE]"},
         "Show the depth and state of every queue, or of one.",
         asking({{"filter", "TEXT", "Only those whose names contain this."},
                 {"only", "KIND", "Only the waiting, paused or troubled ones."},
                 {"sort", "FIELD", "The highest first: depth, bytes, oldestAge, addedRate or completedRate."},
                 {"limit", "COUNT", "At most this many."}}),
         "queues etc/factory.xml --sort depth --limit 10",
         queuesCommand},
        {"links",
         {"SERVER"},
         "Show the state of every link, and what waits for it.",
         asking({}),
         "links https://hub.example.com:8161 --user ann",
         linksCommand},
        {"sites",
         {"SERVER"},
         "Show the sites that report to a centre.",
         asking({}),
         "sites etc/factory.xml",
         sitesCommand},
        {"put",
         {"SERVER", "QUEUE", "[PATH]"},
         "Store a file or standard input as a message, and print its id.",
         asking(
             {{"text", "TEXT", "The body, in place of a file."},
              {"name", "NAME", "The message's name. Default: that of the file."},
              {"content-type", "TYPE", "Such as application/xml."},
              {"priority", "NUMBER", "From 0 to 9, the most urgent."},
              {"correlation-id", "TEXT", "By which it can be selected and traced."},
              {"ordering-key", "TEXT", "Messages with one key are consumed in order."},
              {"reply-to", "QUEUE", "Where its consumer replies."},
              {"property", "NAME=VALUE", "May be repeated.", true},
              {"lifetime", "SECONDS", "After which it expires."},
              {"delay", "SECONDS", "Before it can be delivered."},
              {"key", "TEXT", "The idempotency key: a repeat with it stores nothing. Default: a new one."},
              {"retry", "SECONDS", "Keep trying while the server is away or busy. A lost answer gets 30."}}),
         "put etc/factory.xml Inbox@HUB invoice.xml --key invoice-4711",
         putCommand},
        {"get",
         {"SERVER", "QUEUE"},
         "Write the next message out, and only then remove it.",
         asking({{"output", "PATH", "A new file, or a folder. Default: standard output."},
                 {"wait", "SECONDS", "For a message to come."},
                 {"all", nullptr, "Go on until there is none. Needs a folder."},
                 id,
                 name,
                 correlation}),
         "get etc/factory.xml Inbox --all --output received",
         getCommand},
        {"browse",
         {"SERVER", "QUEUE"},
         "List a queue's messages without taking them.",
         asking({id, name, correlation, limit, from}),
         "browse etc/factory.xml DeadLetters",
         browseCommand},
        {"trace",
         {"SERVER", "TEXT"},
         "Follow the messages with that id, name or correlation id across servers.",
         asking({limit}),
         "trace etc/factory.xml 'invoice-47*'",
         traceCommand},
        {"resolve",
         {"SERVER", "QUEUE[@ID]"},
         "Explain, rule by rule, where a put would go.",
         asking({}),
         "resolve etc/factory.xml OUT@QM4",
         resolveCommand},
        {"pause",
         {"SERVER", "NAME"},
         "Stop a queue's puts and delivery, or a link, also across restarts.",
         asking({puts, delivery, link}),
         "pause etc/factory.xml Inbox --delivery",
         pauseCommand},
        {"resume",
         {"SERVER", "NAME"},
         "End a pause.",
         asking({puts, delivery, link}),
         "resume etc/factory.xml HUB --link",
         resumeCommand},
        {"retry",
         {"SERVER", "LINK"},
         "Have a link try again now.",
         asking({}),
         "retry etc/factory.xml HUB",
         retryCommand},
        {"delete",
         {"SERVER", "QUEUE"},
         "Remove one message for good.",
         asking({id, force}),
         "delete etc/factory.xml DeadLetters --id ID",
         deleteCommand},
        {"purge",
         {"SERVER", "QUEUE"},
         "Remove all of a queue's messages for good.",
         asking({{"yes", nullptr, "Do not ask first."}, force}),
         "purge etc/factory.xml Inbox --yes",
         purgeCommand},
        {"move",
         {"SERVER", "QUEUE", "TO"},
         "Move messages to another queue, here or on another server.",
         asking({id, name, correlation, {"all", nullptr, "Every message."}, force}),
         "move etc/factory.xml Inbox Held --name '*.pdf'",
         moveCommand},
        {"replay",
         {"SERVER"},
         "Send dead letters back to their queues.",
         asking({id,
                 name,
                 correlation,
                 {"queue", "QUEUE", "Only those that came from this queue."},
                 {"all", nullptr, "Every dead letter."}}),
         "replay etc/factory.xml --queue Orders:In",
         replayCommand},
        {"mqsc",
         {"SERVER"},
         "Run the MQSC script on standard input, or prompt for commands.",
         asking({}),
         "mqsc etc/factory.xml < setup.mqsc",
         mqscCommand},
        {"reload",
         {"SERVER"},
         "Have the server apply its changed files, or say why it cannot.",
         asking({}),
         "reload etc/factory.xml",
         reloadCommand},
        {"audit",
         {"SERVER"},
         "Show who changed what, the latest first.",
         asking({{"filter", "TEXT", "Only entries that contain this."}, limit, from}),
         "audit etc/factory.xml --filter purge",
         auditCommand},
        {"backup",
         {"SERVER", "ARCHIVE"},
         "Write a consistent copy of the running store to a new file, and verify it.",
         asking({}),
         "backup etc/factory.xml monday.tar",
         backupCommand},
        {"restore",
         {"FILE", "ARCHIVE"},
         "Verify a backup, and make it the store of a stopped server.",
         {{"replace", nullptr, "Move the store that is there aside, rather than refuse."},
          {"verify-only", nullptr, "Check the archive, and change nothing."},
          json},
         "restore etc/factory.xml monday.tar",
         restoreCommand},
        {"verify",
         {"FILE"},
         "Read all of a stopped server's store, and report what is damaged.",
         {{"repair", nullptr, "Make a new store of what can be saved, and keep the old one."}, json},
         "verify etc/factory.xml",
         verifyCommand},
        {"migrate",
         {"FILE", "TO"},
         "Move a stopped server's store to postgresql or to sqlite, and verify it.",
         {json},
         "migrate etc/factory.xml postgresql",
         migrateCommand},
        {"new-plugin",
         {"DIR"},
         "Write a plugin project, with a test and a server to try it in.",
         {},
         "new-plugin orders",
         newPluginCommand},
        {"help",
         {"[COMMAND]"},
         "List the commands, or explain one.",
         {{"man", nullptr, "As the manual page."}, {"bash", nullptr, "As a completion script for Bash."}},
         "help put",
         helpCommand},
    };
    return all;
}

const Command& commandNamed(const std::string& name) {
    std::vector<std::string> known;
    for (const auto& command : commands()) {
        if (command.name == name)
            return command;
        known.emplace_back(command.name);
    }
    throw UsageError("there is no command " + quote(name) + suggestion(name, known));
}

const std::vector<CommandOption>& commonOptions() {
    static const std::vector<CommandOption> all{
        {"properties", "FILE", "Take the values of properties from a file."},
        {"help", nullptr, "Show this help."}};
    return all;
}

std::string usageOf(const Command& command) {
    std::string usage(command.name);
    for (const auto argument : command.arguments)
        usage.append(" ").append(argument);
    return usage;
}

void checkUsage(const Command& command, const CommandLine& line) {
    const auto& wanted = command.arguments;
    const auto required =
        std::count_if(wanted.begin(), wanted.end(), [](auto argument) { return !argument.starts_with('['); });
    if (std::ssize(line.arguments) < required || line.arguments.size() > wanted.size())
        throw UsageError("usage: waybill " + usageOf(command));

    for (const auto& given : line.options) {
        const auto isGiven = [&](const CommandOption& option) { return given.first == option.name; };
        if (std::none_of(command.options.begin(), command.options.end(), isGiven) &&
            std::none_of(commonOptions().begin(), commonOptions().end(), isGiven))
            throw UsageError("'" + std::string(command.name) + "' has no option --" + given.first);
    }
}

} // namespace waybill
