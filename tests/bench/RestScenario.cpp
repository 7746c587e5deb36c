#include "tests/bench/Clients.h"
#include "tests/bench/Content.h"
#include "tests/bench/PutsComparison.h"
#include "tests/bench/Scenarios.h"
#include "tests/bench/WaybillServer.h"

#include <span>

namespace waybill::bench {

namespace {

const std::string queue = Contender::queue;
const Pressure& pressure = shape::manyClients.pressure;

/// As appendBody(), in printable ASCII.
void appendText(std::string& out, std::uint64_t number, std::size_t size) {
    appendBody(out, number, size);
    for (char& c : std::span(out).last(size - smallestBody))
        c = static_cast<char>(' ' + (c & 63));
}

/// A new server, which is filled and emptied through REST.
class Trial {
public:
    explicit Trial(const Options& options) : _options(options) {}

    void put(PutFigures& figures) {
        const std::string head = restHead(_restPort, "POST", queue, _options.bodySize);
        std::uint64_t first = 0;
        Workload puts{_restPort, parseHttp, [&](std::string& out, std::uint64_t number) {
                          appendText(out.append(head), first + number, _options.bodySize);
                      }};
        puts.answered = [&](std::uint64_t number, const Answer&) {
            _queued.resize(std::max(_queued.size(), first + number + 1));
            _queued[first + number] = true;
            ++_confirmed;
        };
        runLoad(puts, pressure, {.seconds = _options.seconds / 10});
        first = _queued.size();
        measure(puts, {.seconds = _options.seconds}, figures, [] {});
        check(_server.depth(queue) == _confirmed,
              "the queue does not hold the " + show(_confirmed) + " confirmed puts");
    }

    /// Throws unless each confirmed message comes out once and unchanged.
    void takeAll(PutFigures& figures) {
        const std::string head = restHead(_restPort, "DELETE", queue, 0);
        Workload gets{_restPort, parseHttp, [&head](std::string& out, std::uint64_t) { out += head; }};
        gets.answered = [this, expected = std::string()](std::uint64_t, const Answer& answer) mutable {
            const auto number = numberOf(answer.body).value_or(UINT64_MAX);
            expected.clear();
            appendText(expected, number, _options.bodySize);
            if (number >= _queued.size() || !_queued[number] || answer.body != expected)
                throw std::runtime_error("a repeated or changed message came with " +
                                         std::string(answer.head));
            _queued[number] = false;
        };
        measure(gets, {.requests = _confirmed}, figures, [this] { _server.awaitEmpty(queue); });
    }

private:
    /// The time runs until `finish` returns.
    void measure(const Workload& workload, Extent extent, PutFigures& figures,
                 const std::function<void()>& finish) {
        std::chrono::nanoseconds cpuBefore{};
        Clock::time_point start;
        extent.started = [&] {
            cpuBefore = _server.process().cpuTime();
            start = Clock::now();
        };
        const LoadResult result = runLoad(workload, pressure, extent);
        finish();
        const auto count = static_cast<double>(result.answers);
        figures.rate.add(count / secondsSince(start));
        figures.cpuPerPut.add(inSeconds(_server.process().cpuTime() - cpuBefore) / count);
        figures.addLatencies(result.latencies);
    }

    const Options& _options;
    const std::uint16_t _restPort = test::freePort();
    WaybillServer _server{WaybillSetup().serve(queue).serveRest(_restPort)};
    /// By the message's number.
    std::vector<bool> _queued;
    std::uint64_t _confirmed = 0;
};

} // namespace

void runRest(const Options& options) {
    printHeading("REST with a Basic login, " + show(options.bodySize) + " bytes of text");
    PutFigures puts;
    PutFigures gets;
    for (std::uint64_t round = 0; round < options.rounds; ++round) {
        Trial trial(options);
        trial.put(puts);
        trial.takeAll(gets);
    }

    const Samples ratio = gets.rate.over(puts.rate);
    Table table({"Load", "Request", "A second", "Against the puts", "Server CPU each", "Median latency",
                 "p99 latency"});
    table.add(puts.row(shape::manyClients.name, "REST put"));
    table.add(gets.row(shape::manyClients.name, "REST destructive get", ratio));
    table.print();

    Targets targets;
    targets.atLeast("Destructive gets a second against REST puts", ratio, 0.8, unit::ratio);
    targets.print();
}

} // namespace waybill::bench
