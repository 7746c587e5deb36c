#include "tests/bench/Descriptor.h"
#include "tests/bench/KnownQueue.h"
#include "tests/bench/Report.h"
#include "tests/bench/Scenarios.h"

#include <Poco/File.h>
#include <Poco/SharedMemory.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <array>
#include <optional>
#include <span>

namespace waybill::bench {

namespace {

using Selection = KnownQueue::Selection;

constexpr std::uint64_t shallowDepth = 100;

enum Side : std::size_t { Shallow, Deep };
using Queues = std::array<KnownQueue*, 2>;

enum class Cache { Warm, Cold };

struct Comparison {
    std::string request;
    Cache cache = Cache::Warm;
    std::array<Samples, 2> latencies;
    /// Of the gets from the deep queue; empty for other requests.
    std::optional<double> shareFromDisk;

    double ratio() const { return latencies[Deep].median() / latencies[Shallow].median(); }
};

/// Alternates between the two servers, and between which of them goes first.
void interleave(std::uint64_t samples, const std::function<void(std::size_t side)>& measure) {
    for (std::uint64_t sample = 0; sample < samples; ++sample) {
        measure(sample % 2);
        measure(1 - sample % 2);
    }
}

/// Some hosts drop clean pages within seconds, so a warm store stays locked in memory while the result lives.
/// A user who may not lock that much sees the effect in the share of gets that read the disk.
std::vector<Poco::SharedMemory> setPageCache(const WaybillServer& server, Cache state) {
    std::vector<Poco::SharedMemory> mappings;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(server.data())) {
        if (!entry.is_regular_file() || entry.file_size() == 0)
            continue;
        if (state == Cache::Cold) {
            const Descriptor file(::open(entry.path().c_str(), O_RDONLY | O_CLOEXEC), "opening the store");
            ::posix_fadvise(file.get(), 0, 0, POSIX_FADV_DONTNEED);
        } else {
            const auto& file =
                mappings.emplace_back(Poco::File(entry.path().string()), Poco::SharedMemory::AM_READ);
            ::madvise(file.begin(), file.end() - file.begin(), MADV_POPULATE_READ);
            ::mlock(file.begin(), file.end() - file.begin());
        }
    }
    return mappings;
}

struct Get {
    const char* request;
    Selection selection;
};

constexpr std::array gets{Get{"get", Selection::First},
                          Get{"get by id", Selection::Id},
                          Get{"get by correlation id", Selection::CorrelationId},
                          Get{"get by `s=name*`", Selection::NamePrefix},
                          Get{"get by `s=rare-*`", Selection::RareNamePrefix},
                          Get{"get by `s=*name`", Selection::NameSuffix},
                          Get{"get by `s=*name*`", Selection::NameInfix}};
constexpr std::array getsFromDisk{Get{"get by correlation id, from the disk", Selection::CorrelationId}};

/// The kinds take turns, so that a slow second of the machine falls on all alike.
void compareGets(const Queues& queues, std::span<const Get> kinds, Cache cache, std::uint64_t samples,
                 Comparison& put, std::vector<Comparison>& comparisons) {
    const std::size_t first = comparisons.size();
    for (const Get& get : kinds)
        comparisons.insert(comparisons.end(),
                           {{get.request, cache}, {get.request + std::string(", with its DELETE"), cache}});
    const auto lockedStore = setPageCache(queues[Deep]->server(), cache);
    std::vector<double> diskReads(kinds.size());
    for (std::uint64_t sample = 0; sample < samples; sample += 2) {
        for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
            interleave(2, [&](std::size_t side) {
                const auto timings = queues[side]->replace(kinds[kind].selection);
                comparisons[first + 2 * kind].latencies[side].add(timings.get);
                comparisons[first + 2 * kind + 1].latencies[side].add(timings.getAndDelete);
                put.latencies[side].add(timings.put);
                if (side == Deep && timings.readDisk)
                    ++diskReads[kind];
            });
        }
    }
    for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
        Comparison& get = comparisons[first + 2 * kind];
        get.shareFromDisk = diskReads[kind] / static_cast<double>(get.latencies[Deep].count());
    }
}

std::vector<Comparison> compareLatencies(const Queues& queues, std::uint64_t samples) {
    Comparison put{"put"};
    Comparison depth{"depth"};
    interleave(samples, [&](std::size_t side) { depth.latencies[side].add(queues[side]->timeDepth()); });

    std::vector<Comparison> comparisons;
    compareGets(queues, gets, Cache::Warm, samples, put, comparisons);
    compareGets(queues, getsFromDisk, Cache::Cold, samples, put, comparisons);
    comparisons.insert(comparisons.begin(), {put, depth});

    // Asking also checks that each queue has kept its count.
    for (KnownQueue* queue : queues)
        queue->timeDepth();
    return comparisons;
}

void runWith(KnownQueue::Names names, const Options& options) {
    printHeading("A backlog of " + show(options.backlog) + " messages of " + show(options.bodySize) +
                 " bytes, with " + (names == KnownQueue::Names::Random ? "random" : "numbered") + " names");
    KnownQueue shallow(shallowDepth, names, options.bodySize, options.samples);
    KnownQueue deep(options.backlog, names, options.bodySize, options.samples);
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
    Table latencies({"Request", "Queue of " + show(shallowDepth), "Queue of " + show(options.backlog),
                     "Ratio", "Read the disk"});
    for (const Comparison& comparison : comparisons) {
        latencies.add({comparison.request, showLatency(comparison.latencies[Shallow]),
                       showLatency(comparison.latencies[Deep]), show(comparison.ratio(), unit::ratio),
                       comparison.shareFromDisk ? show(*comparison.shareFromDisk, unit::percent) : ""});
        // One read from the disk takes longer than a whole get from the short queue, which is in memory.
        if (comparison.cache == Cache::Warm)
            targets.atMost("Slowdown of " + comparison.request, comparison.ratio(), 2, unit::ratio);
    }
    latencies.print();
    targets.print();
}

} // namespace

void runBacklog(const Options& options) {
    for (const auto names : {KnownQueue::Names::Random, KnownQueue::Names::Numbered})
        runWith(names, options);
}

} // namespace waybill::bench
