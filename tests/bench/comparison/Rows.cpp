#include "tests/bench/comparison/Rows.h"

#include "tests/bench/WaybillSetup.h"
#include "tests/bench/comparison/Limits.h"

#include <algorithm>
#include <thread>

namespace waybill::bench {

namespace {

using namespace std::chrono_literals;

constexpr const char* queue = Contender::queue;
constexpr Unit shortMilliseconds{1e3, 2, " ms"};
constexpr Unit wholeMilliseconds{1e3, 0, " ms"};
constexpr Unit wholeMegabytes{1e-6, 0, " MB"};

System waybillOf(const std::string& program, const std::string& name, FrontEnd frontEnd, Keeping keeping) {
    const char* key = frontEnd == FrontEnd::Agmq ? "agmq" : frontEnd == FrontEnd::Rest ? "rest" : "stomp";
    return {name,
            {"waybill", key},
            Standing::Ours,
            [=] { return startWaybill(program, frontEnd, keeping); },
            [=] { return startWaybillRoute(program); }};
}

/// One way of using Waybill.
struct Use {
    std::string name;
    FrontEnd frontEnd;
    Keeping keeping = Keeping::OnDisk;
};

System rarely(System system) {
    system.usual = false;
    return system;
}

/// The systems of the rows.
struct Cast {
    Use agmq{"Waybill, AGMQ", FrontEnd::Agmq};
    Use rest{"Waybill, REST", FrontEnd::Rest};
    Use stomp{"Waybill, STOMP", FrontEnd::Stomp};
    Use route{"Waybill, route", FrontEnd::Agmq};
    Use inMemory{"Waybill, in memory", FrontEnd::Stomp, Keeping::InMemory};

    System redis{"Redis", {"redis"}, Standing::Peer, startRedis};
    System rabbitMq{"RabbitMQ", {"rabbitmq"}, Standing::Peer, [] { return startRabbitMq(Keeping::OnDisk); }};
    System shovel{"RabbitMQ, shovel", {"rabbitmq"}, Standing::Peer, {}, startRabbitMqShovel};
    System rabbitMqTransient{
        "RabbitMQ, transient", {"rabbitmq"}, Standing::Peer, [] { return startRabbitMq(Keeping::InMemory); }};
    System nats{
        "NATS JetStream", {"nats"}, Standing::PeerThatDoesNotSync, [] { return startNats(Keeping::OnDisk); }};
    System natsInMemory{
        "NATS, in memory", {"nats"}, Standing::Peer, [] { return startNats(Keeping::InMemory); }};
    System activeMq{"ActiveMQ", {"activemq"}, Standing::Peer, resumeActiveMq};
    System newActiveMq{"ActiveMQ", {"activemq"}, Standing::Peer, startActiveMq};
    System beanstalkd{"beanstalkd", {"beanstalkd"}, Standing::Peer, startBeanstalkd};
    System onlySyncs{"Limit: only syncs", {"bare"}, Standing::Limit, [] { return startBareServer(true); }};
    System onlyAnswers{
        "Limit: only answers", {"bare"}, Standing::Limit, [] { return startBareServer(false); }};

    /// The peers that targets are stated against come first, so that their turns are next to ours.
    std::vector<System> everyOther() const {
        return {redis, onlySyncs, onlyAnswers, nats, rabbitMq, activeMq, beanstalkd};
    }
};

/// Waybill in those uses, each followed by its baseline if there is one, and then the others.
std::vector<System> lineUp(const Options& options, const std::vector<Use>& uses,
                           const std::vector<System>& others) {
    std::vector<System> systems;
    for (const Use& use : uses) {
        systems.push_back(waybillOf(WaybillSetup::defaultProgram, use.name, use.frontEnd, use.keeping));
        if (!options.baseline.empty())
            systems.push_back(
                waybillOf(options.baseline, use.name + ", baseline", use.frontEnd, use.keeping));
    }
    systems.insert(systems.end(), others.begin(), others.end());
    return systems;
}

void printLoad(const Results& results, const std::string& rateHeading, bool isAboutLatency = false) {
    Comparison::print(results,
                      {{rateHeading, &Result::rate, unit::count, !isAboutLatency},
                       {"Median latency", &Result::medianLatency, unit::milliseconds, isAboutLatency},
                       {"p99", &Result::tailLatency, unit::milliseconds, isAboutLatency},
                       {"Server CPU each", &Result::cpuPerPut, unit::microseconds},
                       {"Generator CPU each", &Result::generatorCpuPerPut, unit::microseconds},
                       {"Memory at the end", &Result::memory, wholeMegabytes}});
}

Results comparePuts(Comparison& comparison, const std::vector<Use>& uses, const std::vector<System>& others,
                    const Pressure& pressure) {
    const Options& options = comparison.options();
    return comparison.takeTurns(lineUp(options, uses, others), options.rounds, [&](Result& result) {
        const auto server = result.system.start();
        comparison.describe(result.system, *server);
        result.measure(*server, pressure, options);
    });
}

/// States a row's targets, as ratios of one figure of one use of Waybill.
struct Judge {
    Comparison& comparison;
    const Results& results;
    std::string work;
    const Use& ours;
    Figure figure = &Result::rate;

    void must(double bound, const System& other) const { state("Must", bound, other); }
    void aim(double bound, const System& other) const { state("Aim", bound, other); }

    void state(const std::string& level, double bound, const System& other) const {
        const std::string what = level + ": " + work + ", against " + other.name;
        const Samples ratio = results.ratio(figure, ours.name, other.name);
        if (figure == &Result::rate)
            comparison.atLeast(what, ratio, bound);
        else
            comparison.atMost(what, ratio, bound);
    }
};

void compareClients(Comparison& comparison) {
    const Cast cast;
    const std::string title = "64 clients, a put in flight each";
    printHeading(title);
    const Results results =
        comparePuts(comparison, {cast.agmq, cast.rest}, cast.everyOther(), shape::manyClients.pressure);
    printLoad(results, "Puts a second");
    comparison.draw(results, &Result::rate, {title, "Confirmed puts a second", unit::count});
    for (const Judge& judge : {Judge{comparison, results, "64 clients, AGMQ", cast.agmq},
                               Judge{comparison, results, "64 clients, REST", cast.rest}}) {
        judge.must(4, cast.rabbitMq);
        judge.must(1.2, cast.redis);
        judge.aim(2, cast.redis);
    }
}

void comparePipelined(Comparison& comparison) {
    const Cast cast;
    const std::string title = "4 clients, 256 puts in flight each";
    printHeading(title);
    const Results results =
        comparePuts(comparison, {cast.stomp}, cast.everyOther(), shape::pipelined.pressure);
    printLoad(results, "Puts a second");
    comparison.draw(results, &Result::rate, {title, "Confirmed puts a second", unit::count});
    const Judge judge{comparison, results, "pipelined", cast.stomp};
    judge.must(2, cast.redis);
    judge.must(1, cast.nats);
    judge.aim(2, cast.nats);
}

void compareSustained(Comparison& comparison) {
    constexpr std::uint64_t lead = 10'000;
    const Cast cast;
    const Options& options = comparison.options();
    const std::string title = "Producers and consumers together, for " + show(options.sustainSeconds) + " s";
    printHeading(title);
    printParagraph("4 producers with 256 puts in flight each stay at most " + show(lead) +
                   " messages ahead of " + show(consumerCount) + " consumers, which hold up to " +
                   show(prefetch) + " each and acknowledge every one.");
    const auto systems = lineUp(
        options, {cast.stomp},
        {cast.redis, cast.rabbitMq, rarely(cast.nats), rarely(cast.activeMq), rarely(cast.beanstalkd)});
    const auto rounds = std::clamp<std::uint64_t>(60 / options.sustainSeconds, 1, options.rounds);
    const Results results = comparison.takeTurns(systems, rounds, [&](Result& result) {
        const auto server = result.system.start();
        comparison.describe(result.system, *server);
        Ledger ledger(options.bodySize);
        Intake intake = ledger.intake(server->subscriptions(queue));
        intake.lead = lead;
        flushDisk();
        Usage before;
        const LoadResult load =
            runLoad(ledger.record(server->puts(queue, options.bodySize)), shape::pipelined.pressure,
                    {.seconds = static_cast<double>(options.sustainSeconds),
                     .started = [&] { before = server->usage(); }},
                    intake);
        result.add(load, before, server->usage());
    });
    printLoad(results, "Messages a second");
    comparison.draw(results, &Result::rate, {title, "Messages put and acknowledged a second", unit::count});

    const Judge judge{comparison, results, "sustained", cast.stomp};
    judge.must(4, cast.rabbitMq);
    const Result* best = nullptr;
    for (const Result& result : results.all)
        if (result.system.standing == Standing::Peer && (!best || result.rate.median() > best->rate.median()))
            best = &result;
    if (best)
        judge.aim(2, best->system);
}

void measureHop(Hop& hop, const Options& options, Result& result) {
    Ledger ledger(options.bodySize);
    runLoad(ledger.record(hop.source().puts(queue, options.bodySize)), shape::pipelined.pressure,
            {.requests = options.drain});
    flushDisk();
    const auto usage = [&] { return hop.source().usage() + hop.destination().usage(); };

    hop.open();
    const std::uint64_t early = hop.arrived();
    check(early < options.drain, "the backlog was gone before the clock started; raise --drain");
    const auto start = Clock::now();
    const Usage before = usage();
    auto lastArrival = start;
    for (std::uint64_t arrived = early; arrived < options.drain;) {
        // Asking costs the server, so it is done the more rarely the longer the hop takes.
        std::this_thread::sleep_for(std::max<Clock::duration>(2ms, (Clock::now() - start) / 50));
        if (const std::uint64_t known = std::exchange(arrived, hop.arrived()); arrived > known)
            lastArrival = Clock::now();
        check(Clock::now() - lastArrival < 1min, "the hop is stuck after " + show(arrived) + " messages");
    }
    const LoadResult load{options.drain - early, secondsSince(start)};
    const Usage after = usage();
    hop.destination().audit(queue, ledger);
    result.add(load, before, after);
}

void compareHop(Comparison& comparison) {
    const Cast cast;
    const Options& options = comparison.options();
    const std::string title = "One hop, draining " + show(options.drain) + " messages";
    printHeading(title);
    const Results results = comparison.takeTurns(lineUp(options, {cast.route}, {cast.shovel}), options.rounds,
                                                 [&](Result& result) {
                                                     const auto hop = result.system.startHop();
                                                     comparison.describe(result.system, hop->source());
                                                     measureHop(*hop, options, result);
                                                 });
    Comparison::print(results, {{"Messages a second", &Result::rate, unit::count, true},
                                {"Both servers' CPU each", &Result::cpuPerPut, unit::microseconds},
                                {"Their memory at the end", &Result::memory, wholeMegabytes}});
    comparison.draw(results, &Result::rate, {title, "Messages a second", unit::count});
    const Judge judge{comparison, results, "one hop", cast.route};
    judge.must(5, cast.shovel);
    judge.aim(10, cast.shovel);
}

void compareLatency(Comparison& comparison) {
    const Cast cast;
    const std::string title = "One client";
    printHeading(title);
    const Results results =
        comparePuts(comparison, {cast.agmq}, cast.everyOther(), shape::oneClient.pressure);
    printLoad(results, "Puts a second", true);
    comparison.draw(results, &Result::medianLatency,
                    {title, "Median latency of a put", shortMilliseconds, true});
    const Judge judge{comparison, results, "one client's median latency", cast.agmq, &Result::medianLatency};
    judge.must(1, cast.redis);
    judge.aim(1.2, cast.onlySyncs);
}

void compareTail(Comparison& comparison) {
    const Cast cast;
    const Options& options = comparison.options();
    Pressure pressure = shape::manyClients.pressure;
    PutFigures top;
    for (std::uint64_t round = 0; round < options.rounds; ++round)
        top.measure(*lineUp(options, {cast.agmq}, {}).front().start(), pressure, options);
    pressure.rate = top.rate.median() / 2;

    const std::string title = "64 clients at a steady " + show(pressure.rate, unit::count) + " puts a second";
    printHeading(title);
    printParagraph(
        "That is half of Waybill's top rate with these clients. A latency counts from when its put was due.");
    const Results results =
        comparePuts(comparison, {cast.agmq},
                    {cast.redis, cast.onlySyncs, rarely(cast.nats), rarely(cast.rabbitMq)}, pressure);
    printLoad(results, "Puts a second", true);
    comparison.draw(results, &Result::tailLatency,
                    {title, "99th percentile of latency", shortMilliseconds, true});
    const Judge judge{comparison, results, "p99 at half our top rate", cast.agmq, &Result::tailLatency};
    judge.must(1, cast.redis);
    judge.aim(0.5, cast.redis);
}

void compareTransient(Comparison& comparison) {
    const Cast cast;
    const std::string title = "Non-persistent, 4 clients, 256 in flight each";
    printHeading(title);
    const Results results = comparePuts(
        comparison, {cast.inMemory}, {cast.natsInMemory, cast.rabbitMqTransient}, shape::pipelined.pressure);
    printLoad(results, "Puts a second");
    comparison.draw(results, &Result::rate, {title, "Confirmed puts a second", unit::count});
    const Judge judge{comparison, results, "non-persistent", cast.inMemory};
    judge.must(2, cast.rabbitMqTransient);
    judge.aim(2, cast.natsInMemory);
}

void compareStart(Comparison& comparison) {
    const Cast cast;
    const Options& options = comparison.options();
    printHeading("Start and idle memory");
    printParagraph(
        "From the start in an empty folder to the first confirmed put, and the memory half a second later.");
    const auto systems = lineUp(options, {cast.agmq},
                                {cast.redis, cast.nats, cast.rabbitMq, cast.newActiveMq, cast.beanstalkd});
    const Results results = comparison.takeTurns(systems, options.rounds, [&](Result& result) {
        flushDisk();
        const auto start = Clock::now();
        const auto server = result.system.start();
        AuditedPuts puts(*server, queue, options.bodySize);
        puts.run({}, {.requests = 1});
        result.startUp.add(secondsSince(start));
        std::this_thread::sleep_for(500ms);
        result.memory.add(server->usage().residentBytes);
        puts.audit();
        comparison.describe(result.system, *server);
    });
    Comparison::print(results, {{"Start to ready", &Result::startUp, wholeMilliseconds, true},
                                {"Idle memory", &Result::memory, unit::megabytes, true}});
    comparison.draw(results, &Result::startUp,
                    {"Start", "Time to the first confirmed put", wholeMilliseconds, true});
    if (const Result* ours = results.find(cast.agmq.name)) {
        comparison.atMost("Must: start to ready", ours->startUp, 0.1, wholeMilliseconds);
        comparison.atMost("Must: idle memory", ours->memory, 25e6, unit::megabytes);
    }
}

void showLimits(Comparison& comparison) {
    printHeading("The disk and SQLite alone");
    measureStorageLimits(comparison.options());
}

} // namespace

const std::vector<Row>& comparisonRows() {
    static const std::vector<Row> rows{
        {"clients", compareClients, "64 clients, a put in flight each"},
        {"pipelined", comparePipelined, "4 clients, 256 puts in flight each"},
        {"sustained", compareSustained, "producers and acknowledging consumers together"},
        {"transient", compareTransient, "non-persistent puts, pipelined"},
        {"hop", compareHop, "a backlog draining to a second server"},
        {"tail", compareTail, "p99 at half of Waybill's top rate, in an open loop"},
        {"latency", compareLatency, "one client"},
        {"start", compareStart, "start to ready, and idle memory"},
        {"limits", showLimits, "bare writes and syncs, and bare SQLite inserts"},
    };
    return rows;
}

std::vector<Row> chooseRows(const std::vector<std::string>& names) {
    std::vector<Row> chosen = comparisonRows();
    const auto isNamed = [&](std::string_view name) {
        return std::find(names.begin(), names.end(), name) != names.end();
    };
    if (!names.empty() && !isNamed("all"))
        std::erase_if(chosen, [&](const Row& row) { return !isNamed(row.name); });
    return chosen;
}

} // namespace waybill::bench
