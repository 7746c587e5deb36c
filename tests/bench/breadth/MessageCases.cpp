#include "tests/bench/Content.h"
#include "tests/bench/breadth/Fronts.h"

#include <algorithm>
#include <future>
#include <thread>

/// What senders and readers do.
namespace waybill::bench::breadth {

using namespace std::chrono_literals;
using namespace std::string_literals;
using namespace test::xml;
using enum Front;
using std::to_string;

namespace {

/// The management API is for operators, and writes each message to the audit log.
std::uint64_t shareOf(Front front, std::uint64_t count) {
    return front == Api ? std::max<std::uint64_t>(count / 100, 1) * 10 : count;
}

/// Times the puts, and the taking of them all.
std::vector<std::uint64_t> passThrough(Trial& trial, Front front, const std::string& what,
                                       const Amount& amount, std::uint64_t count, const Puts& puts,
                                       std::size_t readers = 10) {
    std::vector<std::uint64_t> taken;
    trial.time("Put" + what + ", " + nameOf(front), amount,
               [&] { put(trial, front, count, someClients, puts); });
    trial.checkDepth("Q", count);
    trial.time("Take" + what + ", " + nameOf(front), amount, [&] {
        taken = take(trial, front, count, {.size = puts(0).size, .clients = readers});
        trial.awaitDepth("Q", 0);
    });
    return taken;
}

void smallBodies(Trial& trial) {
    trial.start();
    const Puts puts = all({.size = std::max<std::uint64_t>(trial.size, 10)});
    for (const Front front : fronts)
        passThrough(trial, front, "", shareOf(front, 3000), shareOf(front, 3000), puts);
}

void largeBodies(Trial& trial) {
    trial.start();
    const std::uint64_t count = trial.size < 2'000'000 ? 30 : 1;
    for (const Front front : fronts)
        passThrough(trial, front, "", {count * trial.size, "MB", 1e-6}, count, all({.size = trial.size}), 1);
    const Amount amount{trial.size, "MB", 1e-6};
    const auto file = trial.site.folder.write("in", textOf(7, trial.size));
    const auto copy = trial.site.folder.path() / "out";
    trial.time("`waybill put`", amount, [&] { trial.command("put", {"Q", file}); });
    trial.time("`waybill get`", amount, [&] { trial.command("get", {"Q", "--output", copy}); });
    check(verified(test::readFile(copy), trial.size) == 7, "another file came out");
}

void clients(Trial& trial) {
    trial.start();
    const std::uint64_t count = std::max<std::uint64_t>(4 * trial.size, 2000);
    for (const Front front : {Agmq, Rest, Stomp}) {
        trial.time("Connect and put, " + nameOf(front), count,
                   [&] { put(trial, front, count, {trial.size}, all({})); });
        trial.checkDepth("Q", count);
        trial.time("Connect and take, " + nameOf(front), count, [&] {
            take(trial, front, count, {.clients = trial.size});
            trial.awaitDepth("Q", 0);
        });
    }
}

void priorities(Trial& trial) {
    trial.start();
    for (const Front front : fronts) {
        const std::uint64_t count = shareOf(front, trial.size);
        const auto taken = passThrough(
            trial, front, " at ten priorities", count, count,
            [](std::uint64_t number) { return Put{.priority = number % 10}; }, 1);
        check(std::is_sorted(taken.begin(), taken.end(), [](auto a, auto b) { return a % 10 > b % 10; }),
              "a message has passed one of higher priority");
    }
}

void memory(Trial& trial) {
    trial.start();
    for (const Front front : fronts)
        passThrough(trial, front, " in memory", shareOf(front, trial.size), shareOf(front, trial.size),
                    all({.inMemory = true}));
}

void delays(Trial& trial) {
    trial.start();
    for (const Front front : {Agmq, Stomp, Api}) {
        const std::uint64_t count = shareOf(front, trial.size);
        trial.time("Put with delays up to 20 ms and take, " + nameOf(front), count, [&] {
            put(trial, front, count, pipelined,
                [](auto number) { return Put{.delay = 1 + number * 7 % 20}; });
            take(trial, front, count);
            trial.awaitDepth("Q", 0);
        });
    }
}

void keys(Trial& trial) {
    trial.start();
    for (const Front front : {Agmq, Rest, Api}) {
        const std::uint64_t count = shareOf(front, trial.size);
        for (const auto& work : {"Put with a key, "s, "Repeat it, "s}) {
            trial.time(work + nameOf(front), count,
                       [&] { put(trial, front, count, pipelined, all({.keyed = true})); });
            trial.checkDepth("Q", count);
        }
        trial.manage("POST", "queues/Q/purge");
    }
}

void selectors(Trial& trial) {
    trial.start();
    fill(trial, trial.size);
    const std::uint64_t count = std::min<std::uint64_t>(trial.size / 100, 20) * 10;
    const std::uint64_t stride = trial.size / count;
    for (const Front front : fronts) {
        const auto wanted = [&](std::uint64_t turn) {
            return turn * 7 % count * stride + static_cast<std::uint64_t>(front);
        };
        trial.time("Take by correlation id, " + nameOf(front), count,
                   [&] { take(trial, front, count, {.wanted = wanted}); });
    }
    trial.awaitDepth("Q", trial.size - fronts.size() * count);
    trial.time("Get by the start of a name, AGMQ", count, [&] {
        for (std::uint64_t number = fronts.size(); number < count * stride; number += stride) {
            const auto body = get(trial, Agmq, "/Q?first&s=" + bench::nameOf(number).substr(0, 12) + '*');
            check(verified(body, 1024) == number, "another message came than was selected");
        }
    });
}

void replies(Trial& trial) {
    trial.site.messageService += consumerQueue("Echo", "waybill.Echo");
    trial.moreQueues = "|Echo";
    trial.start();
    Workload calls = putting(trial, Agmq, all({.queue = "Echo", .awaitsReply = true}));
    calls.answered = [](std::uint64_t number, const Answer& answer) {
        check(verified(answer.body, 1024) == number, "a caller got another's reply");
    };
    trial.time("Call a consumer, AGMQ", {2 * trial.size, "call"},
               [&] { runLoad(calls, {trial.size}, {.requests = 2 * trial.size}); });

    for (const Front front : {Agmq, Rest, Stomp}) {
        trial.time("Await a reply by correlation id, " + nameOf(front), {trial.size, "call"}, [&] {
            const auto wanted = [&](std::uint64_t turn) { return trial.size - 1 - turn; };
            auto callers = std::async(std::launch::async, [&] {
                take(trial, front, trial.size, {.clients = trial.size, .wanted = wanted});
            });
            while (trial.site.count("Q", "waitingReaders") < trial.size &&
                   callers.wait_for(5ms) == std::future_status::timeout) {
            }
            fill(trial, trial.size);
            callers.get();
            trial.awaitDepth("Q", 0);
        });
    }
}

/// Subscribes as many queues as the size says, and returns the last.
std::string subscribe(Trial& trial, const std::function<std::string(std::uint64_t)>& patternOf) {
    trial.site.messageService += call("addTopic", {"T", "t"});
    for (std::uint64_t number = 0; number < trial.size; ++number)
        trial.site.messageService += queue('S' + to_string(number)) +
                                     call("addSubscription", {patternOf(number), 'S' + to_string(number)});
    trial.moreQueues = "|T";
    trial.start();
    return 'S' + to_string(trial.size - 1);
}

void fanOut(Trial& trial) {
    const std::string last = subscribe(trial, [](std::uint64_t) { return "t/all"; });
    constexpr std::uint64_t count = 30;
    std::uint64_t published = 0;
    for (const Front front : {Agmq, Rest, Stomp}) {
        trial.time("Publish to queues, " + nameOf(front), {count * trial.size, "copy"},
                   [&] { put(trial, front, count, someClients, all({.topic = "all"})); });
        trial.checkDepth(last, published += count);
    }

    Workload listening = workloadFor(trial, Stomp);
    listening.greeting += "SUBSCRIBE\nid:1\ndestination:/topic/t/live\n\n\0"s;
    listening.request = [](std::string&, std::uint64_t) {};
    listening.answered = [](std::uint64_t, const Answer& answer) { verified(answer.body, 1024); };
    auto subscribers = std::async(std::launch::async, [&] {
        runLoad(listening, {trial.size, count}, {.requests = count * trial.size});
    });
    while (occurrences(trial.manage("GET", "queues"), "\"subscriber\"") < trial.size &&
           subscribers.wait_for(20ms) == std::future_status::timeout) {
    }
    trial.time("Publish to subscribers, STOMP", {count * trial.size, "copy"}, [&] {
        put(trial, Stomp, count, someClients, all({.topic = "live"}));
        subscribers.get();
    });
}

void matching(Trial& trial) {
    const std::string last = subscribe(trial, [](std::uint64_t number) {
        return "t/" + to_string(number) + std::array{"/#", "/+/eur", "/tea/eur"}.at(number % 3);
    });
    constexpr std::uint64_t count = 5000;
    const std::string topic = last.substr(1) + "/tea/eur";
    std::uint64_t published = 0;
    for (const Front front : {Agmq, Rest, Stomp}) {
        trial.time("Publish with one match, " + nameOf(front), count,
                   [&] { put(trial, front, count, pipelined, all({.topic = topic})); });
        trial.checkDepth(last, published += count);
    }
}

void handshakes(Trial& trial) {
    trial.certificates.emplace();
    trial.start();
    constexpr std::size_t callers = 10;
    for (const Front front : fronts) {
        const Workload puts = putting(trial, front, all({}));
        const auto connectOften = [&](bool resumes) {
            TlsTicket ticket;
            for (std::uint64_t turn = 0; turn < trial.size / callers; ++turn)
                ticket = converse(trial, puts, 1, resumes ? ticket : nullptr);
        };
        for (const bool resumes : {false, true}) {
            trial.time((resumes ? "Resume and put, " : "Shake hands and put, ") + nameOf(front),
                       {trial.size, "connection"}, [&] {
                           std::array<std::future<void>, callers> running;
                           for (auto& caller : running)
                               caller = std::async(std::launch::async, connectOften, resumes);
                           for (auto& caller : running)
                               caller.get();
                       });
        }
    }
    trial.checkDepth("Q", 2 * fronts.size() * (trial.size / callers * callers));
}

void secureBodies(Trial& trial) {
    trial.certificates.emplace();
    trial.start();
    for (const Front front : fronts)
        passThrough(trial, front, " over TLS", {trial.size, "MB", 1e-6}, 1, all({.size = trial.size}), 1);
}

} // namespace

std::vector<Case> messageCases() {
    return {{"tiny-bodies", 10, "bytes", smallBodies},
            {"small-bodies", 1000, "bytes", smallBodies},
            {"medium-bodies", 100'000, "bytes", largeBodies},
            {"large-bodies", 10'000'000, "bytes", largeBodies},
            {"few-clients", 1, "clients", clients},
            {"many-clients", 500, "clients", clients},
            {"priorities", 500, "messages", priorities},
            {"memory", 2000, "messages", memory},
            {"delays", 2000, "messages", delays},
            {"keys", 5000, "messages", keys},
            {"selectors", 20'000, "queued", selectors},
            {"replies", 500, "callers", replies},
            {"fan-out", 100, "subscriptions", fanOut},
            {"matching", 1000, "subscriptions", matching},
            {"tls-handshakes", 50, "connections", handshakes},
            {"tls-bodies", 10'000'000, "bytes", secureBodies}};
}

} // namespace waybill::bench::breadth
