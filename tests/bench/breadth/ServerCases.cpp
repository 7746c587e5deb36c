#include "tests/bench/Content.h"
#include "tests/bench/breadth/Fronts.h"
#include "tests/faults/FaultProxy.h"

#include <thread>

/// What operators, plugins and links do.
namespace waybill::bench::breadth {

using namespace std::chrono_literals;
using namespace std::string_literals;
using namespace test::xml;
using enum Front;
using std::to_string;

namespace {

void checkCount(std::string_view text, std::string_view part, std::uint64_t count) {
    const std::uint64_t found = occurrences(text, part);
    check(found == count, std::string(part) + " occurs " + show(found) + " times instead of " + show(count) +
                              " in " + std::string(text.substr(0, 500)));
}

/// Throws unless every command succeeds.
std::string mqsc(const Trial& trial, const std::string& script) {
    std::string report = trial.manage("POST", "mqsc", script);
    checkCount(report, "\"ok\":false", 0);
    return report;
}

/// The text once for each number below the count, which takes the place of every `%`.
std::string repeated(std::uint64_t count, std::string_view text) {
    std::string all;
    for (std::uint64_t number = 0; number < count; ++number)
        for (const char c : text)
            all += c == '%' ? to_string(number) : std::string(1, c);
    return all;
}

void spread(Trial& trial, Front front) {
    const std::uint64_t count = front == Api ? 500 : 10'000;
    const std::uint64_t before = trial.site.depth("N0");
    trial.time("Put to each in turn, " + nameOf(front), count, [&] {
        put(trial, front, count, pipelined,
            [&](std::uint64_t number) { return Put{.queue = 'N' + to_string(number % trial.size)}; });
    });
    trial.checkDepth("N0", before + (count + trial.size - 1) / trial.size);
}

void fewQueues(Trial& trial) {
    trial.site.messageService += repeated(trial.size, queue("N%"));
    trial.moreQueues = repeated(trial.size, "|N%");
    trial.start();
    for (const Front front : fronts)
        spread(trial, front);
}

void manyQueues(Trial& trial) {
    fewQueues(trial);
    const Amount queues{trial.size, "queue"};
    trial.timeRestart("Start with messages in each", queues);
    const auto lists = [&](const std::string& work, std::string_view part, const auto& action) {
        std::string text;
        trial.time(work, queues, [&] { text = action(); });
        checkCount(text, part, trial.size);
    };
    lists("List, API", "\"name\":\"N", [&] { return trial.manage("GET", "queues"); });
    lists("List, AGMQ", "\"name\":\"N", [&] { return get(trial, Agmq, "/?format=json"); });
    lists("`waybill status`", "\nN", [&] { return trial.command("status"); });
    lists("`DISPLAY QLOCAL`", "QUEUE(N", [&] { return mqsc(trial, "DISPLAY QLOCAL(N*) ALL"); });
    lists("Metrics", "queue_messages{queue=\"N", [&] { return trial.manage("GET", "/metrics"); });
    trial.time("The console's pages", queues, [&] {
        for (const auto& page : {"overview"s, "series"s, "links"s, "files"s, "definitions/queues/N0"s})
            get(trial, Api, "/api/v1/" + page);
        checkCount(get(trial, Api, "/api/v1/queues?sort=depth&order=desc&limit=50"), "\"name\":", 50);
    });
    trial.time("Trace a message, API", queues, [&] {
        check(occurrences(trial.manage("GET", "trace?name=" + bench::nameOf(0)), "N0") != 0, "no trace");
    });
    trial.time("`waybill reload`", queues, [&] { trial.command("reload"); });
    trial.time("Edit one, API", queues,
               [&] { trial.manage("PUT", "definitions/queues/N0", R"({"maxDepth": 4321})"); });
    checkCount(mqsc(trial, "DISPLAY QLOCAL(N0) MAXDEPTH"), "4321", 1);
    trial.time("`ALTER` each", queues,
               [&] { mqsc(trial, repeated(trial.size, "ALTER QL(N%) DEFPRTY(5)\n")); });
    trial.time("`DEFINE` as many", queues, [&] { mqsc(trial, repeated(trial.size, "DEFINE QL(M%)\n")); });
    trial.checkDepth('M' + to_string(trial.size - 1), 0);
    trial.time("`DELETE` those", queues, [&] { mqsc(trial, repeated(trial.size, "DELETE QL(M%)\n")); });
    checkCount(trial.manage("GET", "queues"), "\"name\":\"M", 0);
}

void consumerQueues(Trial& trial) {
    trial.site.messageService += repeated(trial.size, consumerQueue("N%", "waybill.Echo"));
    trial.start();
    const Amount queues{trial.size, "queue"};
    trial.timeRestart("Start", queues);
    trial.time("Put to each and consume, STOMP", queues, [&] {
        put(trial, Stomp, trial.size, {1, 256}, [](auto number) { return Put{'N' + to_string(number)}; });
        trial.awaitDepth('N' + to_string(trial.size - 1), 0);
    });
    trial.time("Reload, API", queues, [&] { trial.manage("POST", "reload"); });
}

void links(Trial& trial) {
    trial.site.messageService += repeated(10 * trial.size, queue("N%"));
    trial.start();
    const Amount each{trial.size, "link"};
    const std::string own = "CONNAME('127.0.0.1(" + to_string(trial.site.remotePort) + ")')";
    trial.time("`DEFINE CHANNEL`", each, [&] {
        mqsc(trial, repeated(trial.size, "DEFINE CHANNEL(C%) CHLTYPE(SDR) XMITQ(L%) " + own + '\n'));
    });
    trial.time("`DISPLAY CHSTATUS`", each,
               [&] { checkCount(mqsc(trial, "DISPLAY CHSTATUS(*) ALL"), "CHANNEL(C", trial.size); });
    trial.time("List, API", each,
               [&] { checkCount(trial.manage("GET", "links"), "\"name\":\"L", trial.size); });
    trial.time("`START CHANNEL`", each, [&] { mqsc(trial, repeated(trial.size, "START CHANNEL(C%)\n")); });
    trial.time("Reload, API", each, [&] { trial.manage("POST", "reload"); });
    trial.timeRestart("Start", each);
}

void browsing(Trial& trial) {
    trial.start();
    fill(trial, trial.size);
    const auto pages = [&](Front front, const std::string& target, std::string_view entry) {
        std::uint64_t listed = 0;
        trial.time("Browse, " + nameOf(front), trial.size, [&] {
            std::string next;
            do {
                const std::string page = get(trial, front, target + (next.empty() ? "" : "&from=" + next));
                listed += occurrences(page, entry);
                next = memberOf(page, "next");
            } while (!next.empty());
        });
        check(listed == trial.size, show(listed) + " messages were listed");
    };
    pages(Agmq, "/Q?format=json&limit=1000", "\"id\"");
    pages(Rest, "queue/Q/messagelist?limit=1000000", "\"messageId\"");
    pages(Api, "/api/v1/queues/Q/messages?limit=1000", "\"id\"");
    trial.time("`waybill browse`", {1, "page"}, [&] {
        check(occurrences(trial.command("browse", {"Q", "--limit", "1000"}), "\n") > 1000,
              "the list is short");
    });
}

void backlog(Trial& trial) {
    trial.start();
    fill(trial, trial.size);
    const auto archive = trial.site.folder.path() / "backup.tar";
    trial.time("`waybill backup`", trial.size, [&] { trial.command("backup", {archive}); });
    check(std::filesystem::file_size(archive) > 1024 * trial.size, "the backup is too small");
    trial.time("`waybill move`", trial.size, [&] { trial.command("move", {"Q", "Other", "--all"}); });
    trial.checkDepth("Other", trial.size);
    trial.time("`waybill trace`", trial.size, [&] { trial.command("trace", {bench::nameOf(0)}); });
    trial.time("Purge, API", trial.size, [&] { trial.manage("POST", "queues/Other/purge"); });
    trial.checkDepth("Other", 0);
    fill(trial, trial.size);
    trial.time("`CLEAR QLOCAL`", trial.size, [&] { mqsc(trial, "CLEAR QLOCAL(Q)"); });
    trial.checkDepth("Q", 0);
}

void expiry(Trial& trial) {
    const std::string held = consumerQueue("Held", "waybill.Echo");
    trial.site.messageService = set("defaultWaitTime", "1") + held;
    trial.start();

    // All end at one moment, for which the time of another filling leaves room.
    const auto start = Clock::now();
    fill(trial, trial.size, {.queue = "Other", .lifetime = 3'600'000});
    const auto end = Clock::now() + 2 * (Clock::now() - start) + 100ms;
    put(trial, Stomp, trial.size, pipelined, [&](std::uint64_t) {
        return Put{.lifetime =
                       static_cast<std::uint64_t>(std::max<std::int64_t>((end - Clock::now()) / 1ms, 1))};
    });
    std::this_thread::sleep_until(end);
    trial.time("Expire at once", trial.size, [&] { trial.awaitDepth("Q", 0); });
    check(trial.site.count("Q", "expired") == trial.size, "not all have expired");

    trial.manage("POST", "queues/Held/pause?what=delivery");
    trial.time("Put and expire as dead letters, STOMP", trial.size, [&] {
        fill(trial, trial.size, {.queue = "Held"});
        trial.awaitDepth("DeadLetters", trial.size);
    });
    trial.site.messageService = held;
    check(trial.site.reload().exitCode == 0, "the reload failed");
    trial.time("`waybill replay`", trial.size, [&] { trial.command("replay", {"--all"}); });
    trial.checkDepth("Held", trial.size);
}

void plugins(Trial& trial) {
    const auto& folder = trial.site.folder;
    const auto dropping = object("waybill.FileDrop", set("directory", "dropped"));
    const auto hook =
        set("url", "http://127.0.0.1:" + to_string(trial.portOf(Api)) + "/api/v1/queues/Other/messages") +
        call("addHeader", {"Authorization", basicLogin()});
    const std::vector<std::array<std::string, 3>> consumers{
        {"Echo", "Echo", consumerQueue("Echo", "waybill.Echo")},
        {"Drop", "FileDrop", consumerQueue("Drop", dropping)},
        {"Drops", "FileDrop, 16 at once", consumerQueue("Drops", dropping, set("concurrency", "16"))},
        {"Hook", "Webhook, with a put through the API",
         consumerQueue("Hook", object("waybill.Webhook", hook))},
        {"Exec", "Exec", consumerQueue("Exec", object("waybill.Exec", set("program", "/bin/cat")))}};
    for (const auto& consumer : consumers)
        trial.site.messageService += consumer[2];
    trial.site.moreServices +=
        call("addService", {object("waybill.FolderWatch", set("directory", "watched") + set("queue", "Q") +
                                                              set("quietTime", "1") + set("interval", "1"))});
    trial.start();

    for (const auto& consumer : consumers) {
        const std::string& name = consumer[0];
        trial.manage("POST", "queues/" + name + "/pause?what=delivery");
        fill(trial, trial.size, {.queue = name});
        trial.time(consumer[1], trial.size, [&] {
            trial.manage("POST", "queues/" + name + "/resume");
            trial.awaitDepth(name, 0);
        });
    }
    const std::string dead = memberOf(trial.manage("GET", "queues/DeadLetters/messages"), "reason");
    check(dead.empty(), "there is a dead letter: " + dead);
    take(trial, Stomp, trial.size, {.queue = "Other"});
    std::uint64_t dropped = 0;
    for (const auto& entry : std::filesystem::directory_iterator(folder.path() / "dropped"))
        dropped += entry.is_regular_file() && verified(test::readFile(entry), 1024) < trial.size ? 1 : 0;
    check(dropped == 2 * trial.size, show(dropped) + " files were dropped");

    for (std::uint64_t number = 0; number < trial.size; ++number)
        folder.write("written/" + to_string(number), textOf(number, 1024));
    std::filesystem::rename(folder.path() / "written", folder.path() / "watched");
    while (trial.site.depth("Q") == 0 && !std::filesystem::is_empty(folder.path() / "watched"))
        std::this_thread::sleep_for(1ms);
    trial.time("FolderWatch", trial.size, [&] {
        trial.awaitDepth("Q", trial.size);
        while (!std::filesystem::is_empty(folder.path() / "watched"))
            std::this_thread::sleep_for(1ms);
    });
    take(trial, Stomp, trial.size);
}

void farLink(Trial& trial) {
    Trial far(0);
    far.site.rename("FAR");
    far.start();
    test::FaultProxy line(far.site.remotePort);
    line.setDelay(50ms);
    trial.site.messageService += route("Q", line.port());
    trial.start();
    trial.manage("POST", "queues/Q/pause?what=delivery");
    fill(trial, trial.size);
    trial.time("Forward with a round trip of 100 ms", trial.size, [&] {
        trial.manage("POST", "queues/Q/resume");
        trial.awaitDepth("Q", 0);
    });
    take(far, Stomp, trial.size);
}

} // namespace

std::vector<Case> serverCases() {
    return {{"few-queues", 10, "queues", fewQueues},
            {"many-queues", 1000, "queues", manyQueues},
            {"consumer-queues", 1000, "queues", consumerQueues},
            {"links", 100, "links, with ten queues each", links},
            {"browsing", 10'000, "messages", browsing},
            {"backlog", 20'000, "messages", backlog},
            {"expiry", 10'000, "messages", expiry},
            {"plugins", 200, "messages", plugins},
            {"far-link", 10'000, "messages", farLink}};
}

} // namespace waybill::bench::breadth
