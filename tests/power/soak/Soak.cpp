#include "tests/power/soak/Soak.h"

#include "tests/faults/FaultProxy.h"
#include "tests/postgres/Cluster.h"
#include "tests/power/soak/Stream.h"
#include "tests/support/Expect.h"
#include "tests/system/Traffic.h"

#include <sys/stat.h>

#include <array>
#include <deque>
#include <iomanip>
#include <map>
#include <optional>
#include <ostream>
#include <random>

namespace waybill::test {
namespace {

namespace fs = std::filesystem;
using Steady = std::chrono::steady_clock;

std::uint64_t kibibytesIn(const fs::path& folder) {
    std::uint64_t sum = 0;
    std::error_code gone;
    for (fs::recursive_directory_iterator entry(folder, gone); !gone && entry != end(entry);
         entry.increment(gone))
        if (struct stat status{}; lstat(entry->path().c_str(), &status) == 0)
            sum += status.st_blocks / 2;
    return sum;
}

/// One resource of one server, through the quarters of a run.
struct Gauge {
    std::string name;
    /// By how much the last quarter's median may pass the third's.
    std::uint64_t slack;
    std::function<std::uint64_t()> measure;
    std::array<std::vector<std::uint64_t>, 4> quarters;

    std::uint64_t median(std::size_t quarter) {
        auto& samples = quarters.at(quarter);
        std::sort(samples.begin(), samples.end());
        return samples.empty() ? 0 : samples[samples.size() / 2];
    }
};

class Soak {
public:
    explicit Soak(const SoakOptions& options) : _options(options), _random(options.seed) {
        for (TestSite* site : _sites) {
            site->row = "AGMQ:East|West|Local|DeadLetters, DELETE";
            // What is kept by design must reach its limit early.
            site->messageService = xml::set("idempotencyWindow", "120000") +
                                   xml::set("historySize", "1 MiB") + xml::set("queueInterval", "50") +
                                   xml::set("maxQueueInterval", "500") + xml::set("linkTimeout", "2000");
        }
        route(_west, "East", _hub);
        route(_hub, "East", _east);
        route(_east, "West", _hub);
        route(_hub, "West", _west);
        watch("west", _west);
        watch("hub", _hub);
        watch("east", _east);
        if (options.hubOnPostgres)
            putHubOnPostgres();
    }

    SoakResult run(std::ostream& report) {
        for (TestSite* site : _sites)
            site->start();
        const double rate = _options.rate / 3.0;
        _streams.emplace_back(_west, _east, "East", rate);
        _streams.emplace_back(_east, _west, "West", rate);
        _streams.emplace_back(_hub, _hub, "Local", rate);

        SoakResult result;
        result.broken = errorOf([&] {
            disturb();
            mendLines();
            for (Stream& stream : _streams)
                stream.finish();
            for (TestSite* site : _sites) {
                for (const char* queue : {"East", "West", "Local", "DeadLetters"})
                    if (findings().empty())
                        ASSERT_EVENTUALLY(site->depth(queue) == 0);
            }
        });
        result.broken += findings();
        result.growing = summarise(report);
        if (!result.broken.empty())
            for (const TestSite* site : _sites)
                report << site->log().substr(site->log().size() -
                                             std::min<std::size_t>(site->log().size(), 4000));
        return result;
    }

private:
    void putHubOnPostgres() {
        if (!Cluster::isInstalled())
            throw std::runtime_error(
                "there is no PostgreSQL server; 'cmake/install-packages postgres' installs one");
        _hub.messageService += _cluster.emplace().store();
        _gauges.push_back({"database, KiB", 16'384, [&] {
                               return std::stoull(_cluster->sql("SELECT pg_database_size('waybill')")) / 1024;
                           }});
    }

    void route(TestSite& from, const std::string& queue, const TestSite& to) {
        from.messageService += xml::route(queue, _lines.emplace_back(to.remotePort).port());
    }

    void watch(const std::string& name, const TestSite& site) {
        _gauges.push_back(
            {name + " memory, KiB", 4096, [&] { return site.process().residentBytes() / 1024; }});
        _gauges.push_back({name + " descriptors", 4,
                           [&] { return filesIn("/proc/" + std::to_string(site.process().pid()) + "/fd"); }});
        // The journal's segments come and go.
        _gauges.push_back({name + " disk, KiB", 16'384, [&] { return kibibytesIn(site.data()); }});
    }

    std::string findings() const {
        std::string all;
        for (const Stream& stream : _streams)
            all += stream.finding();
        return all;
    }

    void disturb() {
        const auto start = Steady::now();
        for (int quarter = 0; quarter < 4; ++quarter) {
            const auto end = start + Steady::duration(_options.length) * (quarter + 1) / 4;
            // A slow machine still has a few steps in each.
            for (int step = 0; (step < 3 || Steady::now() < end) && findings().empty(); ++step) {
                for (Gauge& gauge : _gauges)
                    gauge.quarters.at(quarter).push_back(gauge.measure());
                if (_options.meddle)
                    _options.meddle(_hub, quarter >= 2);
                mendLines();
                causeFault(quarter < 2);
                std::this_thread::sleep_for(_options.faultInterval * (1 + _random() % 199) / 100);
            }
        }
    }

    void mendLines() {
        for (FaultProxy& line : _lines) {
            line.loseReplyTo(std::numeric_limits<std::int64_t>::max());
            line.setDelay({});
            line.setDown(false);
        }
    }

    void causeFault(bool mayEndServer) {
        TestSite& site = *_sites.at(_random() % _sites.size());
        FaultProxy& line = _lines.at(_random() % _lines.size());
        const auto kill = [&] {
            site.kill();
            site.start();
        };
        const auto stop = [&] {
            ASSERT_IS(site.stop(), 0);
            site.start();
        };
        const auto reload = [&] {
            site.moreServices = "<!-- " + std::to_string(_random()) + " -->";
            const CommandResult result = site.reload();
            CPPUNIT_ASSERT_MESSAGE(result.output, result.exitCode == 0);
        };
        std::vector<std::pair<std::string, std::function<void()>>> faults{
            {"reloads", reload},
            {"reloads", reload},
            {"cut lines", [&] { line.cut(); }},
            {"outages", [&] { line.setDown(true); }},
            {"silent lines", [&] { line.swallow(); }},
            {"slow lines", [&] { line.setDelay(std::chrono::milliseconds(200)); }},
            {"lost replies", [&] { line.loseReplyTo(500); }}};
        if (mayEndServer)
            faults.insert(
                faults.end(),
                {{"kills", kill}, {"kills", kill}, {"kills", kill}, {"kills", kill}, {"stops", stop}});
        const auto& [name, cause] = faults.at(_random() % faults.size());
        cause();
        ++_faults[name];
    }

    /// Returns what grows.
    std::string summarise(std::ostream& report) {
        std::uint64_t delivered = 0;
        for (const Stream& stream : _streams)
            delivered += stream.delivered();
        report << delivered << " messages";
        for (const auto& [name, count] : _faults)
            report << ", " << count << ' ' << name;
        report << "\nThe median of each quarter:\n";
        std::string growing;
        for (Gauge& gauge : _gauges) {
            report << std::left << std::setw(20) << gauge.name << std::right;
            for (std::size_t quarter = 0; quarter < gauge.quarters.size(); ++quarter)
                report << std::setw(10) << gauge.median(quarter);
            report << '\n';
            if (gauge.median(3) > gauge.median(2) + gauge.slack)
                growing += gauge.name + ": does not level off\n";
        }
        return growing;
    }

    const SoakOptions& _options;
    std::mt19937 _random;
    std::optional<Cluster> _cluster;
    TestSite _west{"west"};
    TestSite _hub{"hub"};
    TestSite _east{"east"};
    const std::array<TestSite*, 3> _sites{&_west, &_hub, &_east};
    std::deque<FaultProxy> _lines;
    std::vector<Gauge> _gauges;
    std::map<std::string, std::size_t> _faults;
    std::deque<Stream> _streams;
};

} // namespace

SoakResult soak(const SoakOptions& options, std::ostream& report) {
    return Soak(options).run(report);
}

} // namespace waybill::test
