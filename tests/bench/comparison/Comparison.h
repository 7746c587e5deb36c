#pragma once

#include "tests/bench/PutsComparison.h"
#include "tests/bench/comparison/Chart.h"
#include "tests/bench/comparison/Systems.h"

#include <array>
#include <map>

namespace waybill::bench {

/// The words of --systems. The three after `waybill` are its front ends.
inline constexpr std::array<std::string_view, 10> systemNames{
    "waybill", "agmq", "rest", "stomp", "redis", "rabbitmq", "nats", "activemq", "beanstalkd", "bare"};

struct System {
    std::string name;
    /// The words of --systems that choose it.
    std::vector<std::string> keys;
    Standing standing = Standing::Peer;
    std::function<std::unique_ptr<QueueServer>()> start;
    std::function<std::unique_ptr<Hop>()> startHop;
    /// Without it, a row takes the system only if --systems names it.
    bool usual = true;
};

/// What one system did in one row, a value a round.
struct Result : PutFigures {
    System system;
    Samples startUp;
};

using Figure = Samples Result::*;

/// A row's results.
class Results {
public:
    std::vector<Result> all;

    /// Null if that system was not measured.
    const Result* find(const std::string& name) const;
    /// Each of its rounds divided by the other's; none unless both were measured.
    Samples ratio(Figure figure, const std::string& name, const std::string& other) const;
};

struct Column {
    std::string heading;
    Figure figure;
    Unit unit;
    bool showsSpread = false;
};

class Comparison;

struct Row {
    std::string_view name;
    void (*run)(Comparison&);
    std::string_view summary;
};

/// Runs rows, and gathers their targets, their chart and the systems' settings.
class Comparison {
public:
    /// Throws std::invalid_argument if a system is unknown.
    explicit Comparison(const Options& options);

    /// Returns whether every system passed its checks.
    bool run(const std::vector<Row>& rows);

    const Options& options() const { return _options; }

    /// Measures each chosen system once a round, starting each round with another. One that fails is
    /// reported and left out.
    Results takeTurns(const std::vector<System>& systems, std::uint64_t rounds,
                      const std::function<void(Result&)>& measure);
    /// Notes the settings of a system that is running.
    void describe(const System& system, Broker& broker);

    /// Prints the columns that were measured.
    static void print(const Results& results, const std::vector<Column>& columns);
    /// The limits are left out.
    void draw(const Results& results, Figure figure, Panel panel);
    /// These pass over a target that was not measured.
    void atLeast(const std::string& what, const Samples& rounds, double bound);
    void atMost(const std::string& what, const Samples& rounds, double bound, const Unit& unit = unit::ratio);

private:
    bool isChosen(const System& system) const;
    bool passes(const std::string& what, const std::function<void()>& work);
    void writeChart() const;

    const Options& _options;
    std::map<std::string, std::string> _settings;
    std::optional<Targets> _targets;
    std::vector<Panel> _panels;
    bool _passed = true;
};

} // namespace waybill::bench
