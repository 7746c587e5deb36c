#include "tests/bench/Clients.h"
#include "tests/bench/PutsComparison.h"
#include "tests/bench/Scenarios.h"
#include "tests/bench/WaybillServer.h"

#include <array>

namespace waybill::bench {

namespace {

struct DrainFigures {
    std::string mode;
    Samples rate;
    Samples cpu;

    /// The time runs until all removals are on disk.
    void measure(const Options& options) {
        const StompClient client{test::freePort()};
        WaybillServer server(WaybillSetup().serve(Contender::queue).serveStomp(client.port));
        Ledger ledger(options.bodySize);
        runLoad(ledger.record(client.puts(Contender::queue, options.bodySize)), shape::pipelined.pressure,
                {.requests = options.drain});
        server.awaitIdle();

        Intake intake = ledger.intake(client.subscriptions(Contender::queue, mode));
        intake.settle = [&] { server.awaitEmpty(Contender::queue); };
        const auto cpuBefore = server.process().cpuTime();
        const auto count = static_cast<double>(options.drain);
        rate.add(count / drain(intake));
        cpu.add(inSeconds(server.process().cpuTime() - cpuBefore) / count);
    }
};

} // namespace

void runStomp(const Options& options) {
    printHeading("STOMP with messages of " + show(options.bodySize) + " bytes");
    std::array drains{DrainFigures{"client-individual"}, DrainFigures{"auto"}};
    for (std::uint64_t round = 0; round < options.rounds; ++round)
        for (DrainFigures& figures : drains)
            figures.measure(options);

    Table table({show(consumerCount) + " subscribers drain " + show(options.drain) + " messages",
                 "Messages a second", "Server CPU a message"});
    for (const DrainFigures& figures : drains)
        table.add({"`ack:" + figures.mode + '`', show(figures.rate, unit::count),
                   show(figures.cpu, unit::microseconds)});
    table.print();
}

} // namespace waybill::bench
