#include "tests/bench/PutsComparison.h"

namespace waybill::bench {

void PutFigures::measure(Broker& broker, const Pressure& pressure, const Options& options) {
    AuditedPuts puts(broker, Contender::queue, options.bodySize);
    // A first login waits for its password's hash, which would use up the warm-up.
    puts.run({}, {.requests = 1});
    if (broker.warmUpRounds() > 0)
        puts.run(shape::manyClients.pressure, {.seconds = options.seconds * broker.warmUpRounds()});
    flushDisk();
    puts.run(pressure, {.seconds = options.seconds / 10});

    Usage before;
    const LoadResult result =
        puts.run(pressure, {.seconds = options.seconds, .started = [&] { before = broker.usage(); }});
    const Usage after = broker.usage();
    puts.audit();
    add(result, before, after);
}

void PutFigures::add(const LoadResult& result, const Usage& before, const Usage& after) {
    const auto count = static_cast<double>(result.answers);
    rate.add(result.rate());
    cpuPerPut.add((after.cpuSeconds - before.cpuSeconds) / count);
    generatorCpuPerPut.add(result.cpuSeconds / count);
    memory.add(after.residentBytes);
    if (result.latencies.count() > 0)
        addLatencies(result.latencies);
}

void PutFigures::addLatencies(const Samples& latencies) {
    medianLatency.add(latencies.median());
    tailLatency.add(latencies.quantile(0.99));
}

std::vector<std::string> PutFigures::row(std::string_view load, const std::string& server,
                                         const Samples& ratio) const {
    return {std::string(load),
            server,
            show(rate, unit::count),
            show(ratio, unit::ratio),
            show(cpuPerPut, unit::microseconds),
            show(medianLatency, unit::milliseconds),
            show(tailLatency, unit::milliseconds)};
}

std::vector<std::string> PutFigures::columns(const std::string& reference) {
    return {"Load",           "Server",     "Puts a second", "Against " + reference, "Server CPU a put",
            "Median latency", "p99 latency"};
}

PutsComparison::PutsComparison(const Shape& shape, std::vector<Contender> contenders)
    : _shape(shape), _contenders(std::move(contenders)), _figures(_contenders.size()) {}

void PutsComparison::runRound(const Options& options) {
    for (std::size_t turn = 0; turn < _contenders.size(); ++turn) {
        // Each measurement has a server of its own, so that nothing left over from one runs during another.
        const std::size_t index = (_rounds + turn) % _contenders.size();
        _figures[index].measure(*_contenders[index].start(), _shape.pressure, options);
    }
    ++_rounds;
}

Samples PutsComparison::ratioOf(std::size_t contender) const {
    return _figures[contender].rate.over(_figures.front().rate);
}

void PutsComparison::addRowsTo(Table& table) const {
    for (std::size_t index = 0; index < _contenders.size(); ++index)
        table.add(
            _figures[index].row(_shape.name, _contenders[index].name, index ? ratioOf(index) : Samples()));
}

} // namespace waybill::bench
