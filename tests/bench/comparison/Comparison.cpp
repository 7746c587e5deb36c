#include "tests/bench/comparison/Comparison.h"

#include <algorithm>
#include <fstream>
#include <thread>

namespace waybill::bench {

const Result* Results::find(const std::string& name) const {
    const auto found = std::find_if(all.begin(), all.end(),
                                    [&](const Result& result) { return result.system.name == name; });
    return found == all.end() ? nullptr : &*found;
}

Samples Results::ratio(Figure figure, const std::string& name, const std::string& other) const {
    const Result* above = find(name);
    const Result* below = find(other);
    return above && below ? (above->*figure).over(below->*figure) : Samples();
}

Comparison::Comparison(const Options& options) : _options(options) {
    for (const std::string& name : options.systems)
        if (std::find(systemNames.begin(), systemNames.end(), name) == systemNames.end())
            throw std::invalid_argument("there is no system " + name);
}

bool Comparison::run(const std::vector<Row>& rows) {
    for (const Row& row : rows)
        passes(std::string(row.name), [&] { row.run(*this); });
    if (_targets) {
        printHeading("Targets");
        _targets->print();
    }
    if (!_settings.empty()) {
        printHeading("Systems");
        Table table({"System", "Version and settings"});
        for (const auto& [name, settings] : _settings)
            table.add({name, settings});
        table.print();
    }
    if (!_options.chart.empty())
        passes("the chart", [this] { writeChart(); });
    return _passed;
}

Results Comparison::takeTurns(const std::vector<System>& systems, std::uint64_t rounds,
                              const std::function<void(Result&)>& measure) {
    Results results;
    std::vector<Result>& all = results.all;
    for (const System& system : systems)
        if (isChosen(system))
            all.emplace_back().system = system;
    for (std::uint64_t round = 0; round < rounds; ++round) {
        std::vector<std::string> failed;
        for (std::size_t turn = 0; turn < all.size(); ++turn) {
            Result& result = all[(round * all.size() / rounds + turn) % all.size()];
            if (!passes(result.system.name, [&] { measure(result); }))
                failed.push_back(result.system.name);
        }
        for (const std::string& name : failed)
            std::erase_if(all, [&](const Result& result) { return result.system.name == name; });
    }
    return results;
}

void Comparison::describe(const System& system, Broker& broker) {
    if (!_settings.contains(system.name))
        _settings.emplace(system.name, broker.syncMode());
}

void Comparison::print(const Results& results, const std::vector<Column>& columns) {
    if (results.all.empty()) {
        printParagraph("No system was measured.");
        return;
    }
    std::vector<Column> measured;
    std::vector<std::string> headings{"System"};
    for (const Column& column : columns) {
        if ((results.all.front().*column.figure).count() > 0) {
            measured.push_back(column);
            headings.push_back(column.heading);
        }
    }
    Table table(headings);
    for (const Result& result : results.all) {
        const std::string& name = result.system.name;
        std::vector<std::string> cells{result.system.standing == Standing::Ours ? "**" + name + "**" : name};
        for (const Column& column : measured) {
            const Samples& rounds = result.*column.figure;
            cells.push_back(column.showsSpread ? show(rounds, column.unit)
                                               : show(rounds.median(), column.unit));
        }
        table.add(cells);
    }
    table.print();
}

void Comparison::draw(const Results& results, Figure figure, Panel panel) {
    for (const Result& result : results.all)
        if (result.system.standing != Standing::Limit)
            panel.bars.push_back({result.system.name, result.system.standing, result.*figure});
    if (!panel.bars.empty())
        _panels.push_back(std::move(panel));
}

void Comparison::atLeast(const std::string& what, const Samples& rounds, double bound) {
    if (rounds.count() > 0)
        (_targets ? *_targets : _targets.emplace()).atLeast(what, rounds, bound, unit::ratio);
}

void Comparison::atMost(const std::string& what, const Samples& rounds, double bound, const Unit& unit) {
    if (rounds.count() > 0)
        (_targets ? *_targets : _targets.emplace()).atMost(what, rounds, bound, unit);
}

bool Comparison::isChosen(const System& system) const {
    const std::vector<std::string>& named = _options.systems;
    return named.empty() ? system.usual
                         : std::find_first_of(named.begin(), named.end(), system.keys.begin(),
                                              system.keys.end()) != named.end();
}

bool Comparison::passes(const std::string& what, const std::function<void()>& work) {
    const bool passed = reportingFailure(what, work);
    _passed = _passed && passed;
    return passed;
}

void Comparison::writeChart() const {
    const std::string subtitle = "Messages of " + show(_options.bodySize) + " bytes, on " +
                                 std::to_string(std::thread::hardware_concurrency()) +
                                 " cores shared with the load generator. Medians of interleaved rounds.";
    std::ofstream file(_options.chart);
    file << drawChart(subtitle, _panels) << std::flush;
    check(file.good(), "cannot write " + _options.chart);
}

} // namespace waybill::bench
