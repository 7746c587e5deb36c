#include "tests/bench/Descriptor.h"
#include "tests/bench/KnownQueue.h"
#include "tests/bench/Report.h"
#include "tests/bench/Scenarios.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace waybill::bench {

namespace {

using Selection = KnownQueue::Selection;

constexpr std::uint64_t shallowDepth = 100;
/// A pattern with `*` at both ends has the server look through all names.
constexpr std::uint64_t scanSamples = 3;

enum Side : std::size_t { Shallow, Deep };
using Queues = std::array<KnownQueue*, 2>;

struct Comparison {
    std::string request;
    std::array<Samples, 2> latencies;

    double ratio() const { return latencies[Deep].median() / latencies[Shallow].median(); }
};

/// Alternates between the two servers, and between which of them goes first.
void interleave(std::uint64_t samples, const std::function<void(std::size_t side)>& measure) {
    for (std::uint64_t sample = 0; sample < samples; ++sample) {
        measure(sample % 2);
        measure(1 - sample % 2);
    }
}

enum class Cache { Warm, Cold };

/// The kernel may have dropped any part of a large store, which would make the figures a matter of luck.
void setPageCache(const WaybillServer& server, Cache state) {
    std::vector<char> buffer(1 << 20);
    for (const auto& entry : std::filesystem::recursive_directory_iterator(server.data())) {
        if (!entry.is_regular_file())
            continue;
        const Descriptor file(::open(entry.path().c_str(), O_RDONLY | O_CLOEXEC), "opening the store");
        if (state == Cache::Cold)
            ::posix_fadvise(file.get(), 0, 0, POSIX_FADV_DONTNEED);
        else
            while (::read(file.get(), buffer.data(), buffer.size()) > 0) {
            }
    }
}

std::vector<Comparison> compareLatencies(const Queues& queues, std::uint64_t samples) {
    Comparison put{"put"};
    Comparison depth{"depth"};
    interleave(samples, [&](std::size_t side) { depth.latencies[side].add(queues[side]->timeDepth()); });

    std::vector<Comparison> comparisons;
    const auto compareGets = [&](const std::string& request, Selection selection, std::uint64_t count) {
        Comparison get{request};
        Comparison getAndDelete{request + ", with its DELETE"};
        interleave(count, [&](std::size_t side) {
            const auto timings = queues[side]->replace(selection);
            get.latencies[side].add(timings.get);
            getAndDelete.latencies[side].add(timings.getAndDelete);
            put.latencies[side].add(timings.put);
        });
        comparisons.insert(comparisons.end(), {get, getAndDelete});
    };
    setPageCache(queues[Deep]->server(), Cache::Warm);
    compareGets("get", Selection::First, samples);
    compareGets("get by `s=name*`", Selection::NamePrefix, samples);
    compareGets("get by `s=rare-*`", Selection::RareNamePrefix, samples);
    compareGets("get by correlation id", Selection::CorrelationId, samples);
    compareGets("get by id", Selection::Id, samples);
    compareGets("the first get by `s=*name`", Selection::NameSuffix, 1);
    queues[Deep]->server().awaitIdle();
    setPageCache(queues[Deep]->server(), Cache::Warm);
    compareGets("get by `s=*name`", Selection::NameSuffix, samples);
    compareGets("get by `s=*name*`", Selection::NameInfix, std::min(samples, scanSamples));
    setPageCache(queues[Deep]->server(), Cache::Cold);
    compareGets("get by correlation id, from the disk", Selection::CorrelationId, samples);
    comparisons.insert(comparisons.begin(), {put, depth});

    // Asking also checks that each queue has kept its count.
    for (KnownQueue* queue : queues)
        queue->timeDepth();
    return comparisons;
}

} // namespace

void runBacklog(const Options& options) {
    printHeading("A backlog of " + show(options.backlog) + " messages of " + show(options.bodySize) +
                 " bytes");
    KnownQueue shallow(shallowDepth, options.bodySize, options.samples);
    KnownQueue deep(options.backlog, options.bodySize, options.samples);
    const Queues queues{&shallow, &deep};
    const WaybillServer& server = deep.server();

    shallow.warmUp();
    shallow.fill();
    const double fillRate = deep.fill().rate();
    const std::uint64_t residentWhenFull = server.process().residentBytes();

    std::array<Samples, 2> restarts;
    for (std::uint64_t round = 0; round < options.rounds; ++round)
        for (const Side side : {Deep, Shallow})
            restarts[side].add(queues[side]->timeRestart());

    const auto lastRestart = Clock::now();
    server.awaitIdle();
    const double busySeconds = secondsSince(lastRestart);
    const auto comparisons = compareLatencies(queues, options.samples);

    Table costs({"Figure", "Value"});
    costs.add({"Puts a second while filling", show(fillRate, unit::count)});
    costs.add({"Resident memory when full", show(residentWhenFull, unit::megabytes)});
    costs.add({"Resident memory after the gets", show(server.process().residentBytes(), unit::megabytes)});
    costs.add({"Peak resident memory", show(server.peakResidentBytes(), unit::megabytes)});
    costs.add({"From exec to a confirmed put, after SIGKILL", show(restarts[Deep], unit::milliseconds)});
    costs.add(
        {"The same on the queue of " + show(shallowDepth), show(restarts[Shallow], unit::milliseconds)});
    costs.add({"Background work awaited before timing requests", show(busySeconds, unit::seconds)});
    costs.print();

    Targets targets;
    targets.atMost("Peak resident memory", static_cast<double>(server.peakResidentBytes()), 64e6,
                   unit::megabytes);
    targets.atMost("Slowest restart", restarts[Deep].highest(), 0.5, unit::milliseconds);
    Table latencies(
        {"Request", "Queue of " + show(shallowDepth), "Queue of " + show(options.backlog), "Ratio"});
    for (const Comparison& comparison : comparisons) {
        latencies.add({comparison.request, showLatency(comparison.latencies[Shallow]),
                       showLatency(comparison.latencies[Deep]), show(comparison.ratio(), unit::ratio)});
        targets.atMost("Slowdown of " + comparison.request, comparison.ratio(), 2, unit::ratio);
    }
    latencies.print();
    targets.print();
}

} // namespace waybill::bench
