#include "tests/power/Trial.h"

#include "tests/power/Audit.h"
#include "tests/power/Load.h"
#include "tests/support/Expect.h"
#include "tests/system/Traffic.h"

#include <cstring>

namespace waybill::test {
namespace {

constexpr unsigned ticksAfterFault = 8;
constexpr std::chrono::minutes longestRun{5};

} // namespace

void Moment::apply(const Event& event) {
    disk.apply(event);
    if (event.call == Call::Note) {
        Note note{};
        std::memcpy(&note, event.data.data(), sizeof note);
        ledger.add(note);
    }
}

Moment Moment::afterCut(std::mt19937& random) const {
    if (random() % 4 == 0)
        return afterWorstCut();
    return {disk.afterCut(random), ledger, story + ", a cut", divertedLines};
}

Moment Moment::afterWorstCut() const {
    return {disk.afterWorstCut(), ledger, story + ", a cut that keeps nothing", divertedLines};
}

void Recording::replay(const std::multiset<std::size_t>& points,
                       const std::function<void(const Moment&)>& visit) const {
    Moment moment = start;
    moment.disk.keep(events.bytes);
    std::size_t next = 0;
    std::string last = "its start";
    for (const std::size_t point : points) {
        for (; next < point; ++next) {
            const Event& event = events.list[next];
            moment.apply(event);
            if (event.call != Call::Note)
                last = static_cast<char>(event.call) + (':' + std::string(event.path));
        }
        moment.story = start.story + ", a run up to event " + std::to_string(point) + " of " +
                       std::to_string(events.list.size()) + " (" + last + ')';
        visit(moment);
    }
}

Moment Recording::at(std::size_t point) const {
    Moment found;
    replay({point}, [&](const Moment& moment) { found = moment; });
    return found;
}

std::map<std::string, std::vector<std::size_t>> Recording::sorts() const {
    std::map<std::string, std::vector<std::size_t>> places;
    for (std::size_t place = 0; place < events.list.size(); ++place)
        if (const Event& event = events.list[place];
            event.call != Call::Note && event.call != Call::SyncBegin && event.call != Call::Arrive)
            places[sortOf(event.call, event.path)].push_back(place);
    return places;
}

std::multiset<std::size_t> Recording::choosePoints(std::size_t count, std::mt19937& random) const {
    std::vector<std::vector<std::size_t>> groups;
    for (auto& sort : sorts())
        groups.push_back(std::move(sort.second));
    std::shuffle(groups.begin(), groups.end(), random);

    std::multiset<std::size_t> points;
    for (std::size_t turn = 0; points.size() < count; ++turn) {
        const auto& group = groups.at(turn % groups.size());
        // Many sorts occur only at a start, so every third point is anywhere.
        std::size_t point =
            random() % 3 == 0 ? random() % events.list.size() : group[random() % group.size()];
        // Just before a sync ends, the most has been answered for the least that is durable.
        for (auto passed = std::geometric_distribution<int>(0.3)(random); point < events.list.size(); ++point)
            if (events.list[point].call == Call::SyncEnd && passed-- == 0)
                break;
        points.insert(point);
    }
    return points;
}

Moment Trial::blank() const {
    return {.disk = pair.blankDisk(), .story = "seed " + std::to_string(_seed)};
}

Recording Trial::record(Moment start, unsigned ticks, const std::string& fault) {
    Recording recording{std::move(start)};
    if (!fault.empty())
        recording.start.story += ", the fault '" + fault + '\'';
    const Trace trace;
    pair.launch(recording.start.disk, &trace, fault);
    recording.trouble = errorOf([&] { pair.awaitReady(); });
    std::optional<Load> load;
    if (recording.trouble.empty() && ticks > 0) {
        load.emplace(pair, trace, recording.start.ledger, random(), ticks);
        const auto isOver = [&] {
            if (!fault.empty() && pair.office.run->output().find(faultNotice) != std::string::npos)
                ticks = std::min(ticks, load->tick() + ticksAfterFault);
            return load->tick() >= ticks || !pair.bothRun();
        };
        recording.trouble = eventually(isOver, longestRun) ? load->trouble() : "the load is stuck";
        load->halt();
    }
    stop(recording);
    load.reset();
    conclude(recording, trace);
    if (fault.empty() && (!recording.trouble.empty() || recording.exitCode != 0))
        CPPUNIT_FAIL("after " + recording.start.story + ": " + recording.trouble + '\n' + pair.logs());
    return recording;
}

Recording Trial::recordStart(Moment start, std::uint64_t traceBytes) {
    Recording recording{std::move(start)};
    const Trace trace;
    pair.launch(recording.start.disk, &trace);
    while (trace.size() < traceBytes && pair.bothRun() &&
           pair.office.run->output().find(" is ready") == std::string::npos)
        std::this_thread::sleep_for(std::chrono::microseconds(100));
    stop(recording);
    conclude(recording, trace);
    return recording;
}

Recording Trial::recordCommand(Moment start, const std::string& name,
                               const std::vector<std::string>& arguments) {
    Recording recording{std::move(start)};
    const Trace trace;
    pair.mount(recording.start.disk, &trace);
    const CommandResult result = pair.command(name, arguments);
    CPPUNIT_ASSERT_MESSAGE(result.output, result.exitCode == 0);
    conclude(recording, trace);
    return recording;
}

void Trial::stop(Recording& recording) const {
    const auto began = std::chrono::steady_clock::now();
    pair.stop();
    recording.stopTime = std::chrono::steady_clock::now() - began;
    recording.exitCode = pair.office.run->wait();
    recording.log = pair.office.run->output();
    recording.start.divertedLines += occurrences(recording.log, "cannot write the audit log");
}

void Trial::conclude(Recording& recording, const Trace& trace) const {
    recording.events = trace.read();
    recording.replay({recording.events.list.size()}, [&](const Moment& end) {
        if (const auto path = end.disk.differenceFrom(pair.root); !path.empty())
            CPPUNIT_FAIL("after " + end.story + ": a change of " + path + " has escaped the disk layer\n" +
                         recording.log);
    });
}

std::string Trial::audit(Moment moment) {
    pair.launch(moment.disk);
    if (const auto error = errorOf([&] { pair.awaitReady(); }); !error.empty())
        return "a server does not start: " + error;
    std::string findings = auditPair(pair, std::move(moment.ledger), moment.divertedLines);
    pair.kill();
    return findings;
}

void Trial::assertKept(const Moment& moment) {
    if (const auto findings = audit(moment); !findings.empty())
        CPPUNIT_FAIL("after " + moment.story + ":\n" + findings.substr(0, 1000) + '\n' + pair.logs());
}

std::vector<unsigned> seeds() {
    const char* setting = std::getenv("POWER_SEEDS");
    const std::string wanted = setting ? setting : "1";
    const auto dash = wanted.find('-');
    std::vector<unsigned> all;
    for (unsigned seed = dash == std::string::npos ? 1 : std::stoul(wanted);
         seed <= std::stoul(wanted.substr(dash + 1)); ++seed)
        all.push_back(seed);
    return all;
}

} // namespace waybill::test
