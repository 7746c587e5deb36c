#include "services/link/Carrier.h"
#include "tests/bench/Content.h"
#include "tests/bench/PutsComparison.h"
#include "tests/bench/Scenarios.h"
#include "tests/bench/WaybillServer.h"
#include "tests/bench/comparison/Systems.h"
#include "tests/postgres/Cluster.h"

namespace waybill::bench {

namespace {

using test::Cluster;

void prepareForClusters() {
    check(Cluster::isInstalled(),
          "there is no PostgreSQL server; 'cmake/install-packages postgres' installs one");
    // Under root they run as another user, who must get through the benchmark's own folder.
    permissions(std::filesystem::temp_directory_path(), std::filesystem::perms::others_exec,
                std::filesystem::perm_options::add);
}

struct Database {
    explicit Database(bool replicated)
        : replica(replicated ? std::make_unique<Cluster>(&primary) : nullptr) {}

    Usage usage() const { return usageOf(primary.pid()) + (replica ? usageOf(replica->pid()) : Usage()); }

    const Cluster primary;
    const std::unique_ptr<Cluster> replica;
};

class OnPostgres : private Database, public WaybillServer {
public:
    explicit OnPostgres(bool replicated)
        : Database(replicated),
          WaybillServer(WaybillSetup().serve(Contender::queue).configure("store", primary.storeObject())) {}

    Usage usage() const override { return WaybillServer::usage() + Database::usage(); }
};

/// A hub with that many branches, each of which is one connection of the generator.
class Fleet {
public:
    explicit Fleet(std::size_t branches) : _branches(branches) {
        namespace xml = test::xml;
        std::string statements = database.store() + xml::queue("Q");
        for (std::size_t number = 0; number < branches; ++number)
            statements += xml::call("addBranch", {xml::object("Branch", "<Arg>" + idOf(number) + "</Arg>" +
                                                                            xml::set("secret", secret))});
        active.messageService = standby.messageService = statements;
        active.start();
        standby.start();
        // The commit behind those that note the branches.
        check(active.request("POST", "/Q/first", "x").status == 201, "the hub is not active");
    }

    /// Each waits at the hub as an idle branch does.
    Workload fetches() const {
        return workloadOf([](link::Request& request, std::uint64_t /*round*/) {
            request.type = link::Request::Type::Fetch;
            request.fetch.wait = 4 * second;
        });
    }

    /// Each sends one message at a time.
    Workload batches(std::size_t bodySize) const {
        return workloadOf([bodySize](link::Request& request, std::uint64_t round) {
            const Epoch epoch = request.from.store;
            link::Item item{.tag = {epoch, round + 1},
                            .envelope = {.id = MessageId::of(epoch, round, round + 1),
                                         .name = nameOf(round),
                                         .origin = request.from.server},
                            .size = bodySize,
                            .body = bodyOf(round, bodySize)};
            item.checksum = checksumOf(item.body);
            request.type = link::Request::Type::Batch;
            request.to = {"hub"};
            request.lanes = {{"lane", {{}, "Q"}, round == 0 ? Tag() : Tag{epoch, round}, {std::move(item)}}};
        });
    }

    const Cluster database;
    test::TestSite active{"hub"};
    test::TestSite standby{"hub"};

private:
    static constexpr const char* secret = "the secret of every branch";

    static std::string idOf(std::size_t number) { return "shop" + std::to_string(number); }

    Workload workloadOf(const std::function<void(link::Request&, std::uint64_t round)>& fill) const {
        const auto append = [branches = _branches, fill](std::string& out, std::uint64_t number) {
            link::Request request{.from = {idOf(number % branches), number % branches + 1}, .link = "hub"};
            fill(request, number / branches);
            const std::string frame = encode(request);
            out.append("POST ").append(link::httpPath).append(" HTTP/1.1\r\nHost: localhost\r\n");
            for (const auto& [name, value] : link::headersOf({request.from.server, secret, 1}))
                out.append(name).append(": ").append(value).append("\r\n");
            out.append("Content-Length: " + std::to_string(frame.size()) + "\r\n\r\n").append(frame);
        };
        return {active.remotePort, parseHttp, append};
    }

    const std::size_t _branches;
};

} // namespace

void runPostgres(const Options& options) {
    printHeading("Synced puts of " + show(options.bodySize) + " bytes on PostgreSQL");
    prepareForClusters();
    const bool withRabbit = options.systems.empty() ||
                            std::count(options.systems.begin(), options.systems.end(), "rabbitmq") != 0;
    std::vector<Contender> contenders{
        {"SQLite", [] { return std::make_unique<WaybillServer>(WaybillSetup().serve(Contender::queue)); }},
        {"PostgreSQL", [] { return std::make_unique<OnPostgres>(false); }},
        {"PostgreSQL with a synchronous replica", [] { return std::make_unique<OnPostgres>(true); }}};
    if (withRabbit)
        contenders.push_back({"RabbitMQ, quorum queue", [] { return startRabbitMq(Keeping::OnDisk); }});

    PutsComparison comparison(shape::manyClients, contenders);
    for (std::uint64_t round = 0; round < options.rounds; ++round)
        comparison.runRound(options);
    Table table(PutFigures::columns("SQLite"));
    comparison.addRowsTo(table);
    table.print();

    Targets targets;
    targets.atLeast("Puts a second on PostgreSQL against SQLite", comparison.ratioOf(1), 0.5, unit::ratio);
    if (withRabbit)
        targets.atLeast("The same against RabbitMQ", comparison.ratioOf(1).over(comparison.ratioOf(3)), 2,
                        unit::ratio);
    targets.print();
}

void runHub(const Options& options) {
    const std::size_t branches = options.waiters;
    printHeading("A hub on PostgreSQL with " + show(options.waiters) + " branches");
    prepareForClusters();
    Fleet fleet(branches);
    Table table({"Each branch", "Requests a second", "Hub's CPU a request", "Database's CPU a request",
                 "Log a request", "Hub's peak memory"});
    const auto logged = [&] { return std::stod(fleet.database.sql("SELECT pg_current_wal_lsn() - '0/0'")); };
    const auto measure = [&](const std::string& what, const Workload& workload, std::size_t rounds) {
        const double logBefore = logged();
        std::array<Usage, 2> before;
        const auto usage = [&] {
            return std::array{usageOf(fleet.active.process().pid()), usageOf(fleet.database.pid())};
        };
        const LoadResult result = runLoad(
            workload, {branches}, {.requests = rounds * branches, .started = [&] { before = usage(); }});
        const auto after = usage();
        const auto count = static_cast<double>(result.answers);
        table.add({what, show(result.rate(), unit::count),
                   show((after[0].cpuSeconds - before[0].cpuSeconds) / count, unit::microseconds),
                   show((after[1].cpuSeconds - before[1].cpuSeconds) / count, unit::microseconds),
                   show((logged() - logBefore) / count, unit::count) + " B",
                   show(fleet.active.process().peakResidentBytes(), unit::megabytes)});
    };
    constexpr std::size_t messagesEach = 6;
    measure("Waits for 4 s at a time", fleet.fetches(), 2);
    measure("Sends a message at a time", fleet.batches(options.bodySize), messagesEach);
    table.print();

    const auto stopped = Clock::now();
    fleet.active.kill();
    fleet.standby.process().awaitOutput(", with commits");
    printParagraph("After SIGKILL, the standby was active in " + show(secondsSince(stopped), unit::seconds) +
                   '.');
    check(fleet.standby.depth("Q") == 1 + messagesEach * branches,
          "the hub does not have every message once");
}

} // namespace waybill::bench
