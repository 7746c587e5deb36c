#include "tests/bench/PutsComparison.h"
#include "tests/bench/WaybillServer.h"
#include "tests/bench/comparison/Systems.h"

namespace waybill::bench {

namespace {

WaybillSetup setupOf(const std::string& program, const std::string& id = "BENCH") {
    WaybillSetup setup(id);
    setup.program = program;
    return setup.serve(Contender::queue);
}

class Waybill : public QueueServer {
public:
    Waybill(WaybillSetup setup, FrontEnd frontEnd, Keeping keeping)
        : _frontEnd(frontEnd), _stomp{test::freePort(), keeping == Keeping::OnDisk},
          _server(setup.serveStomp(_stomp.port).serveRest(_restPort)) {}

    const test::Process& process() const override { return _server.process(); }

    std::string syncMode() override {
        return _stomp.persistent ? _server.syncMode()
                                 : "`persistent:false`, and `memoryLimit` raised to hold a round";
    }

    Workload puts(const std::string& queue, std::size_t bodySize) const override {
        if (_frontEnd == FrontEnd::Rest)
            return {_restPort, parseHttp,
                    bodiesBetween(restHead(_restPort, "POST", queue, bodySize), bodySize)};
        return _frontEnd == FrontEnd::Stomp ? _stomp.puts(queue, bodySize) : _server.puts(queue, bodySize);
    }

    std::vector<Subscription> subscriptions(const std::string& queue) const override {
        return _stomp.subscriptions(queue);
    }

    WaybillServer& server() { return _server; }

private:
    FrontEnd _frontEnd;
    StompClient _stomp;
    std::uint16_t _restPort = test::freePort();
    WaybillServer _server;
};

class Route : public Hop {
public:
    explicit Route(const std::string& program)
        : _destination(setupOf(program, "DESTINATION").acceptLinks(_linkPort), FrontEnd::Stomp,
                       Keeping::OnDisk),
          _source(setupOf(program, "SOURCE").route(Contender::queue, _linkPort)) {
        _source.pauseDelivery(Contender::queue);
    }

    Broker& source() override { return _source; }
    Broker& destination() override { return _destination; }
    void open() override { _source.resumeDelivery(Contender::queue); }
    std::uint64_t arrived() override { return _destination.server().depth(Contender::queue); }

private:
    std::uint16_t _linkPort = test::freePort();
    Waybill _destination;
    WaybillServer _source;
};

} // namespace

std::unique_ptr<QueueServer> startWaybill(const std::string& program, FrontEnd frontEnd, Keeping keeping) {
    WaybillSetup setup = setupOf(program);
    if (keeping == Keeping::InMemory)
        setup.configure("memoryLimit", std::to_string(std::uint64_t{16} << 30));
    return std::make_unique<Waybill>(setup, frontEnd, keeping);
}

std::unique_ptr<Hop> startWaybillRoute(const std::string& program) {
    return std::make_unique<Route>(program);
}

} // namespace waybill::bench
