#pragma once

#include "tests/bench/Broker.h"
#include "tests/bench/Options.h"
#include "tests/bench/Report.h"

#include <memory>

namespace waybill::bench {

struct Shape {
    std::string_view name;
    Pressure pressure;
};

namespace shape {
inline constexpr Shape oneClient{"1 client", {1, 1}};
inline constexpr Shape manyClients{"64 clients", {64, 1}};
inline constexpr Shape pipelined{"4 clients, 256 in flight each", {4, 256}};
} // namespace shape

struct Contender {
    /// The queue that each one's server offers.
    static constexpr const char* queue = "Puts";

    std::string name;
    std::function<std::unique_ptr<Broker>()> start;
};

/// One value a round.
struct PutFigures {
    Samples rate;
    Samples cpuPerPut;
    Samples medianLatency;
    Samples tailLatency;
    Samples generatorCpuPerPut;
    /// Resident at the end of the load.
    Samples memory;

    /// Warms the new server up, loads it for a round, and audits it.
    void measure(Broker& broker, const Pressure& pressure, const Options& options);
    /// Adds what a load cost, given the server's usage at its start and end.
    void add(const LoadResult& result, const Usage& before, const Usage& after);
    void addLatencies(const Samples& latencies);
    /// The cells under columns(). A figure that was not taken is left blank.
    std::vector<std::string> row(std::string_view load, const std::string& server,
                                 const Samples& ratio = {}) const;
    static std::vector<std::string> columns(const std::string& reference);
};

/// Servers that take turns under one shape of load. The first is the reference for the others.
class PutsComparison {
public:
    PutsComparison(const Shape& shape, std::vector<Contender> contenders);

    /// Measures and audits each contender once. Every round starts with another one.
    void runRound(const Options& options);
    /// That contender's rates, each divided by the reference's of the same round.
    Samples ratioOf(std::size_t contender) const;
    void addRowsTo(Table& table) const;

private:
    Shape _shape;
    std::vector<Contender> _contenders;
    std::vector<PutFigures> _figures;
    std::size_t _rounds = 0;
};

} // namespace waybill::bench
