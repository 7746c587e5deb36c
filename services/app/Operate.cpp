#include "services/app/Operate.h"

#include "container/Text.h"
#include "services/admin/Wording.h"
#include "services/app/Output.h"
#include "services/app/Query.h"
#include "services/net/RequestTarget.h"

#include <unistd.h>

#include <iostream>

namespace waybill {
namespace {

Document ask(const CommandLine& line, const char* method, const std::string& path,
             const std::function<void(const Document&)>& show) {
    return present(line, ControlClient(line).ask(method, path), show);
}

QueryText selection(const CommandLine& line) {
    return QueryText(line).options({"id", "name", "correlation-id"});
}

std::string oldestOf(const Document& holder) {
    return holder.number("depth") == 0 ? "" : admin::ageText(static_cast<Millis>(holder.number("oldestAge")));
}

std::string hangOf(const Document& call) {
    const std::string text =
        call.text("consumer") + " has hung for " + std::to_string(call.number("millis") / 1000) + " s ";
    if (!call.has("message"))
        return text + "in its " + call.text("step");
    const Document message = call.child("message");
    return text + "on '" + message.text("name") + "' (" + message.text("id") + ')';
}

std::string stateOf(const Document& queue) {
    std::vector<std::string> states;
    if (!queue.is("declared"))
        states.emplace_back("not in the configuration");
    if (queue.is("putsPaused"))
        states.emplace_back("puts paused");
    if (queue.is("deliveryPaused"))
        states.emplace_back("delivery paused");
    if (const auto servers = queue.texts("awaitedServers"); !servers.empty())
        states.push_back("waits for " + joined(servers) + " to confirm");
    for (const auto& call : queue.children("hung"))
        states.push_back(hangOf(call));
    if (queue.has("failing")) {
        const Document message = queue.child("failing");
        states.push_back("'" + message.text("name") + "' is failing (attempts: " + message.text("attempts") +
                         "): " + message.text("lastError"));
    }
    return joined(states, "; ");
}

void showQueues(const std::vector<Document>& queues) {
    Rows table{{"QUEUE", "DEPTH", "BYTES", "OLDEST", "DELAYED", "LEASED", "EXPIRED", "CONSUMERS", "ROUTES",
                "STATE"}};
    for (const auto& queue : queues)
        table.push_back({queue.text("name"), queue.text("depth"), queue.text("bytes"), oldestOf(queue),
                         queue.text("delayed"), queue.text("leased"), queue.text("expired"),
                         joined(queue.texts("consumers")), joined(queue.texts("routes")), stateOf(queue)});
    printTable(table);
}

void showQueue(const Document& queue) {
    showQueues({queue});
}

std::string stateOfLink(const Document& link) {
    std::string state = link.text("state");
    const std::string cause = link.has("error") ? link.text("error") : joined(link.texts("obstacles"), "; ");
    if (!cause.empty())
        state += ": " + cause;
    if (link.has("lastError"))
        state += "; last error at " + link.text("lastErrorTime") +
                 (link.text("lastError") == cause ? "" : ": " + link.text("lastError"));
    if (link.has("retryTime"))
        state += "; next attempt at " + link.text("retryTime");
    return state;
}

void showLinks(const std::vector<Document>& links) {
    Rows table{
        {"LINK", "SERVER", "ADDRESS", "WAITING", "OLDEST", "SENT", "RECEIVED", "LAST SUCCESS", "STATE"}};
    for (const auto& link : links)
        table.push_back({link.text("name"), link.text("server"), link.text("address"), link.text("depth"),
                         oldestOf(link), link.text("sent"), link.text("received"),
                         link.text("lastSuccessTime"), stateOfLink(link)});
    printTable(table);
}

void showSites(const Document& all) {
    Rows table{{"SITE", "SERVER", "WAITING", "REPORTED", "STATE"}};
    for (const auto& site : all.children("sites")) {
        const std::string health =
            site.text("health") + (site.has("worstProblem") ? ": " + site.text("worstProblem") : "");
        table.push_back({site.text("name"), site.text("server"), site.child("totals").text("depth"),
                         admin::ageText(static_cast<Millis>(site.number("age"))) + " ago",
                         site.is("silent") ? "silent" : health});
    }
    printTable(table);
}

void showStatus(const Document& status) {
    std::cout << status.text("server") << " is running\n";
    if (status.has("database") && status.child("database").has("term")) {
        const Document database = status.child("database");
        std::cout << database.text("role") << " in term " << database.text("term") << " on PostgreSQL at "
                  << database.text("address") << ", where commits are "
                  << (database.is("replicated") ? "replicated\n" : "not replicated\n");
    }
    const auto problems = status.children("problems");
    for (const auto& problem : problems)
        std::cout << problem.text("severity") << ": " << problem.text("message") << '\n';
    if (const auto more = status.number("problemCount") - problems.size(); more != 0)
        std::cout << "and " << admin::counted(more, "more problem") << '\n';
    std::cout << '\n';
    showQueues(status.children("queues"));
    if (const auto links = status.children("links"); !links.empty()) {
        std::cout << '\n';
        showLinks(links);
    }
}

void showTrace(const Document& trace) {
    Rows table;
    std::string id;
    const auto flush = [&] {
        if (!table.empty())
            printTable(table);
    };
    for (const auto& passage : trace.children("passages")) {
        if (passage.raw("id") != id) {
            flush();
            std::cout << (id.empty() ? "'" : "\n'") << passage.text("name") << "' (" << passage.text("id")
                      << ", " << admin::sizeText(passage.number("size")) << "), put at "
                      << passage.text("origin") << '\n';
            table = {{"SERVER", "QUEUE", "SINCE", "UNTIL", "FATE"}};
            id = passage.raw("id");
        }
        table.push_back(
            {passage.text("server"), passage.text("queue"), passage.text("storedTime"),
             passage.text("endTime"),
             passage.text("fate") + (passage.has("detail") ? ": " + passage.text("detail") : "")});
    }
    flush();
    for (const auto& server : trace.children("unreached"))
        std::cout << server.text("server") << " could not be asked: " << server.text("error") << '\n';
    if (!trace.is("complete"))
        std::cout << "There is more: narrow the search, or raise --limit\n";
}

void showListing(const Document& listing) {
    Rows table{{"ID", "NAME", "BYTES", "PRIORITY", "PUT", "ORIGIN", "ATTEMPTS", "NOTE"}};
    for (const auto& message : listing.children("messages")) {
        std::string note =
            message.has("dueTime") ? "due " + message.text("dueTime") : message.text("lastError");
        if (message.has("deadLetter"))
            note = "from " + message.child("deadLetter").text("queue") + ": " +
                   message.child("deadLetter").text("reason");
        table.push_back({message.text("id"), message.text("name"), message.text("size"),
                         message.text("priority"), message.text("putTime"), message.text("origin"),
                         message.text("attempts"), note});
    }
    printTable(table);
    if (listing.has("next"))
        std::cout << "There may be more: add --from " << listing.text("next") << '\n';
}

int actOnLink(const CommandLine& line, const std::string& action) {
    ask(line, "POST", "links/" + encodePathSegment(line.arguments.at(1)) + '/' + action,
        [](const Document& link) { showLinks({link}); });
    return success;
}

/// `field` has the number that were done.
int sweep(const CommandLine& line, const ControlClient& client, const std::string& path, const char* field,
          const char* verb, bool mustMatch) {
    const Document result = present(line, client.ask("POST", path), [&](const Document& done) {
        std::cout << verb << ": " << done.text(field) << '\n';
        if (done.has("refusal"))
            std::cout << "left in the queue: " << done.text("refused") << ", the first because "
                      << done.text("refusal") << '\n';
    });
    if (mustMatch && result.number(field) + result.number("refused") == 0)
        throw std::runtime_error("no message matches");
    return result.number("refused") == 0 ? success : failure;
}

void confirmPurge(const CommandLine& line, const ControlClient& client) {
    if (!isatty(STDIN_FILENO))
        throw UsageError("a purge cannot be undone; add --yes");
    const Document queue = Document::parse(client.ask("GET", queuePath(line)).check().json);
    std::cerr << "Remove " << admin::counted(queue.number("depth"), "message") << " from "
              << queue.text("name") << " for good? [y/N] ";
    std::string answer;
    std::getline(std::cin, answer);
    if (answer != "y" && answer != "Y" && answer != "yes")
        throw std::runtime_error("nothing was removed");
}

int pauseOrResume(const CommandLine& line, const std::string& action) {
    if (line.has("link") && (line.has("puts") || line.has("delivery")))
        throw UsageError("--puts and --delivery are for queues");
    if (line.has("link"))
        return actOnLink(line, action);
    const char* what = line.has("puts") == line.has("delivery") ? "both"
                       : line.has("puts")                       ? "puts"
                                                                : "delivery";
    ask(line, "POST", queuePath(line) + '/' + action + "?what=" + what, showQueue);
    return success;
}

} // namespace

int statusCommand(const CommandLine& line) {
    ask(line, "GET", "status", showStatus);
    return success;
}

int linksCommand(const CommandLine& line) {
    ask(line, "GET", "links", [](const Document& all) { showLinks(all.children("links")); });
    return success;
}

int sitesCommand(const CommandLine& line) {
    ask(line, "GET", "sites", showSites);
    return success;
}

int retryCommand(const CommandLine& line) {
    return actOnLink(line, "retry");
}

int queuesCommand(const CommandLine& line) {
    QueryText query(line);
    query.options({"filter", "only", "sort", "limit"})
        .add("order", line.value("sort", "name") == "name" ? "asc" : "desc");
    if (line.arguments.size() > 1)
        ask(line, "GET", queuePath(line), showQueue);
    else
        ask(line, "GET", "queues" + query.text(),
            [](const Document& all) { showQueues(all.children("queues")); });
    return success;
}

int browseCommand(const CommandLine& line) {
    const auto query = selection(line).options({"limit", "from"}).text();
    ask(line, "GET", queuePath(line) + "/messages" + query, showListing);
    return success;
}

int pauseCommand(const CommandLine& line) {
    return pauseOrResume(line, "pause");
}

int resumeCommand(const CommandLine& line) {
    return pauseOrResume(line, "resume");
}

int deleteCommand(const CommandLine& line) {
    if (!line.has("id"))
        throw UsageError("say which message to delete, with --id; 'waybill browse' lists them");
    const auto query = selection(line).options({"force"}).text();
    return sweep(line, ControlClient(line), queuePath(line) + "/delete" + query, "done", "deleted", true);
}

int purgeCommand(const CommandLine& line) {
    const ControlClient client(line);
    if (!line.has("yes"))
        confirmPurge(line, client);
    const auto query = QueryText(line).options({"force"}).text();
    return sweep(line, client, queuePath(line) + "/purge" + query, "done", "purged", false);
}

int moveCommand(const CommandLine& line) {
    if (selection(line).text().empty() != line.has("all"))
        throw UsageError("say which messages to move: --id, --name or --correlation-id, or else --all");
    const auto query = selection(line).options({"all", "force"}).add("to", line.arguments.at(2)).text();
    return sweep(line, ControlClient(line), queuePath(line) + "/move" + query, "done", "moved",
                 !line.has("all"));
}

int traceCommand(const CommandLine& line) {
    const auto query = QueryText(line).add("text", line.arguments.at(1)).options({"limit"}).text();
    if (ask(line, "GET", "trace" + query, showTrace).children("passages").empty())
        throw CommandError(noMessage, "no message is known by that id, name or correlation id");
    return success;
}

int auditCommand(const CommandLine& line) {
    ask(line, "GET", "audit" + QueryText(line).options({"filter", "limit", "from"}).text(),
        [](const Document& page) {
            constexpr std::size_t longestDetail = 80;
            Rows table{{"TIME", "WHO", "ACTION", "SUBJECT", "OUTCOME", "DETAIL"}};
            for (const auto& entry : page.children("entries"))
                table.push_back({entry.text("time"), entry.text("who"), entry.text("action"),
                                 entry.text("subject"), entry.text("outcome"),
                                 escapeForLog(entry.raw("detail"), longestDetail)});
            printTable(table);
            if (page.has("next"))
                std::cout << "There may be more: add --from " << page.text("next") << '\n';
        });
    return success;
}

int resolveCommand(const CommandLine& line) {
    const auto show = [](const Document& answer) {
        for (const auto& step : answer.texts("steps"))
            std::cout << step << '\n';
        if (answer.has("refusal")) {
            const Document refusal = answer.child("refusal");
            std::cout << "Refused: " << refusal.text("message") << " (reason " << refusal.number("reasonCode")
                      << ")\n";
        } else if (answer.has("topic")) {
            const auto queues = answer.texts("subscribers");
            std::cout << "Goes to " << (queues.empty() ? "no subscriber" : joined(queues)) << '\n';
        } else {
            std::cout << "Goes to " << answer.text("destination");
            if (answer.has("servers"))
                std::cout << ", that is, on " << joined(answer.texts("servers"));
            if (answer.has("transmissionQueue"))
                std::cout << " through the transmission queue " << answer.text("transmissionQueue");
            std::cout << '\n';
        }
    };
    const auto path = "resolve?address=" + encodePathSegment(line.arguments.at(1));
    return ask(line, "GET", path, show).has("refusal") ? failure : success;
}

int replayCommand(const CommandLine& line) {
    const auto query = selection(line).options({"queue"}).text();
    if (query.empty() != line.has("all"))
        throw UsageError(
            "say which dead letters to replay: --id, --name, --correlation-id or --queue, or else --all");
    return sweep(line, ControlClient(line), "replay" + query, "replayed", "replayed", !line.has("all"));
}

int reloadCommand(const CommandLine& line) {
    ask(line, "POST", "reload", [](const Document& result) {
        for (const auto& warning : result.texts("warnings"))
            std::cerr << "warning: " << warning << '\n';
        std::cout << "reloaded\n";
    });
    return success;
}

} // namespace waybill
