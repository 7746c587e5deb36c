#include "tests/bench/PutsComparison.h"
#include "tests/bench/Scenarios.h"
#include "tests/bench/WaybillServer.h"

#include <array>

namespace waybill::bench {

namespace {

Contender waybillWith(const std::string& name, WaybillSetup setup) {
    setup.serve(Contender::queue);
    return {name, [setup] { return std::make_unique<WaybillServer>(setup); }};
}

} // namespace

void runTls(const Options& options) {
    printHeading("Synced puts of " + show(options.bodySize) + " bytes over TLS");
    const Certificates certificates;
    const Contender plain = waybillWith("plain", WaybillSetup());
    const Contender tls = waybillWith("TLS", WaybillSetup().secure(certificates, Admission::Everybody));
    const Contender login =
        waybillWith("TLS with a login", WaybillSetup().secure(certificates, Admission::Login));

    PutsComparison oneClient(shape::oneClient, {plain, tls});
    PutsComparison manyClients(shape::manyClients, {plain, tls, login});
    PutsComparison pipelined(shape::pipelined, {plain, tls});
    PutsComparison connecting({"16 clients, a new connection for each put", {16, 1, true}}, {tls});
    const std::array comparisons{&oneClient, &manyClients, &pipelined, &connecting};
    for (std::uint64_t round = 0; round < options.rounds; ++round)
        for (PutsComparison* comparison : comparisons)
            comparison->runRound(options);

    Table table(PutFigures::columns("plain"));
    for (const PutsComparison* comparison : comparisons)
        comparison->addRowsTo(table);
    table.print();

    Targets targets;
    targets.atLeast("TLS puts a second against plain ones, 64 clients", manyClients.ratioOf(1).median(), 0.5,
                    unit::ratio);
    targets.print();
}

} // namespace waybill::bench
