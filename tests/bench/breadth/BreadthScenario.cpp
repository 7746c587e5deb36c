#include "tests/bench/Scenarios.h"
#include "tests/bench/breadth/Trial.h"

#include <algorithm>

namespace waybill::bench {

namespace {

using namespace breadth;

constexpr std::string_view prefix = "breadth/";

/// Those whose names hold the text after a `breadth/` of the command line; or all.
std::vector<Case> chosenCases(const Options& options) {
    std::vector<Case> all = messageCases();
    for (const Case& more : serverCases())
        all.push_back(more);
    std::vector<Case> chosen;
    for (const std::string_view word : options.scenarios) {
        if (!word.starts_with(prefix))
            continue;
        const auto before = chosen.size();
        std::string names;
        for (const Case& each : all) {
            names.append(" ").append(each.name);
            if (each.name.find(word.substr(prefix.size())) != std::string_view::npos)
                chosen.push_back(each);
        }
        check(chosen.size() > before, std::string(word) + " names none of these cases:" + names);
    }
    return chosen.empty() ? all : chosen;
}

std::string showTime(double seconds) {
    return seconds < 1e-3 ? show(seconds, Unit{1e6, seconds < 1e-4 ? 1 : 0, " µs"})
                          : show(seconds, Unit{1e3, seconds < 1e-1 ? 1 : 0, " ms"});
}

void runCase(const Case& chosen, std::uint64_t size) {
    const auto timingsAt = [&](std::uint64_t each) {
        Trial trial(each);
        chosen.run(trial);
        return trial.timings();
    };
    const auto small = timingsAt(size);
    const auto large = timingsAt(10 * size);
    Table table({'`' + std::string(chosen.name) + "`: " + std::string(chosen.counted), "For each",
                 "At " + show(size), "At " + show(10 * size), "Ratio", "Server CPU", "Its ratio",
                 "Bystander"});
    for (std::size_t row = 0; row < small.size(); ++row) {
        const Timing& before = small[row];
        const Timing& after = large.at(row);
        table.add({after.work, after.unit, showTime(before.each), showTime(after.each),
                   show(after.each / before.each, unit::ratio), showTime(after.cpuEach),
                   show(after.cpuEach / before.cpuEach, unit::ratio),
                   after.stall ? showTime(std::max(*before.stall, *after.stall)) : ""});
    }
    table.print();
}

} // namespace

void runBreadth(const Options& options) {
    printHeading("Every feature at two sizes");
    printParagraph(
        "Each figure is from one run. Server CPU is that at the larger size. The last column has the "
        "longest wait of a client that put a small message into another queue every 5 ms.");
    const std::uint64_t divisor = options.drain < Options().drain ? 10 : 1;
    std::string failed;
    for (const Case& each : chosenCases(options)) {
        try {
            runCase(each, each.size >= 1000 ? each.size / divisor : each.size);
        } catch (const std::exception& error) {
            printParagraph("**" + std::string(each.name) + " failed:** " + error.what());
            failed.append(" ").append(each.name);
        }
    }
    check(failed.empty(), "in the cases" + failed);
}

} // namespace waybill::bench
