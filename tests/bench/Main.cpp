#include "services/net/ListenSocket.h"
#include "tests/bench/Machine.h"
#include "tests/bench/Report.h"
#include "tests/bench/Scenarios.h"
#include "tests/bench/WaybillSetup.h"
#include "tests/bench/comparison/Rows.h"
#include "tests/support/Scratch.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <iomanip>
#include <iostream>
#include <thread>

namespace waybill::bench {

namespace {

struct Scenario {
    std::string_view name;
    void (*run)(const Options&);
    std::string_view summary;
};

constexpr std::array scenarios{
    Scenario{"tls", runTls, "synced puts over TLS, beside plain ones"},
    Scenario{"rest", runRest, "puts and destructive gets over the REST API"},
    Scenario{"stomp", runStomp, "STOMP subscribers draining a backlog"},
    Scenario{"console", runConsole, "synced puts with a console open, beside none"},
    Scenario{"backlog", runBacklog, "memory, restart and latency with a deep queue"},
    Scenario{"file", runFile, "a large file in and out, beside dd"},
    Scenario{"waiting", runWaiting, "many waiting GETs, and many idle queues"},
    Scenario{"consumer", runConsumer, "an empty consumer draining a backlog"},
    Scenario{"route", runRoute, "a backlog draining to a second server, by a route and by AGMQ forwarding"},
    Scenario{"breadth", runBreadth,
             "every feature at two sizes; breadth/TEXT runs the cases named with that text"},
    Scenario{"postgres", runPostgres, "synced puts on PostgreSQL, beside SQLite and RabbitMQ"},
    Scenario{"hub", runHub, "what each of many branches costs a hub on PostgreSQL"},
};

void printUsage() {
    std::cout << "usage: waybill-bench [ROW | SCENARIO | all]... [OPTION]...\n\n"
                 "Rows of the comparison with other brokers, which is the default:\n"
              << std::left;
    for (const Row& row : comparisonRows())
        std::cout << "  " << std::setw(14) << row.name << row.summary << '\n';
    std::cout << "\nSystems:";
    for (const std::string_view name : systemNames)
        std::cout << ' ' << name;
    std::cout << "\n\nScenarios of Waybill alone:\n";
    for (const Scenario& scenario : scenarios)
        std::cout << "  " << std::setw(14) << scenario.name << scenario.summary << '\n';
    std::cout << "\nOptions:\n"
              << Options::describe()
              << "\nThe servers keep their data under TMPDIR. The exit code is 1 if a check fails;\n"
                 "a missed target is only printed.\n";
}

std::vector<Scenario> choose(const std::vector<std::string>& names) {
    if (std::find(names.begin(), names.end(), "all") != names.end())
        return {scenarios.begin(), scenarios.end()};
    std::vector<Scenario> chosen;
    for (const auto& name : names) {
        if (!chooseRows({name}).empty())
            continue;
        const auto found = std::find_if(scenarios.begin(), scenarios.end(), [&](const Scenario& scenario) {
            return scenario.name == name.substr(0, name.find('/'));
        });
        if (found == scenarios.end())
            throw std::invalid_argument("there is no scenario " + name);
        if (chosen.empty() || chosen.back().name != found->name)
            chosen.push_back(*found);
    }
    return chosen;
}

/// Keeps an interrupted run from leaving gigabytes behind. Must precede every other thread.
void removeOnInterrupt(const std::filesystem::path& folder) {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGHUP, SIGINT, SIGTERM})
        sigaddset(&signals, signal);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    std::thread([folder, signals] {
        int received = 0;
        sigwait(&signals, &received);
        // Frozen, the servers write nothing more, and the run does not go on to start the next.
        const std::vector<pid_t> servers = processesBelow(getpid());
        for (const pid_t server : servers)
            kill(server, SIGSTOP);
        std::error_code ignored;
        std::filesystem::remove_all(folder, ignored);
        // Each ends with this program, by a signal of its own choice: PostgreSQL must run to act on it.
        for (const pid_t server : servers)
            kill(server, SIGCONT);
        std::_Exit(128 + received);
    }).detach();
}

int run(const std::vector<std::string>& words) {
    const Options options = Options::parse(words);
    if (options.help) {
        printUsage();
        return 0;
    }
    const auto chosen = choose(options.scenarios);
    Comparison comparison(options);
    if (!options.program.empty())
        WaybillSetup::defaultProgram = options.program;

    const test::Scratch everything;
    setenv("TMPDIR", everything.path().c_str(), 1);
    removeOnInterrupt(everything.path());
    raiseDescriptorLimit();

    std::string command = "waybill-bench";
    for (const auto& word : words)
        command.append(" ").append(word);
    printParagraph("# Waybill benchmark");
    printParagraph('`' + command + "` on " + describeMachine());
    printParagraph(
        "Figures are medians. Brackets hold the lowest and highest round, or the 99th percentile.");

    bool passed = comparison.run(chooseRows(options.scenarios));
    for (const Scenario& scenario : chosen)
        passed = reportingFailure(std::string(scenario.name), [&] { scenario.run(options); }) && passed;
    return passed ? 0 : 1;
}

} // namespace

} // namespace waybill::bench

int main(int count, char** arguments) {
    try {
        return waybill::bench::run({arguments + 1, arguments + count});
    } catch (const std::exception& error) {
        std::cerr << "waybill-bench: " << error.what() << "; see --help\n";
        return 2;
    }
}
