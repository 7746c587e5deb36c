#include "tests/bench/Content.h"
#include "tests/bench/Report.h"
#include "tests/bench/Scenarios.h"
#include "tests/bench/Sink.h"
#include "tests/bench/WaybillServer.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <thread>

namespace waybill::bench {

namespace {

constexpr const char* plainQueue = "Plain";
/// What still counts as no CPU, as a share of one core.
constexpr double idleCpuBound = 0.001;

enum class Layout { OwnQueues, OneQueue };

/// A server with many waiting GETs, each of which only the message of its own number can end.
class WaitingRoom {
public:
    WaitingRoom(Layout layout, const Options& options)
        : _layout(layout), _bodySize(options.bodySize), _server(setup(options.waiters)),
          _stillWaiting(options.waiters) {
        std::iota(_stillWaiting.begin(), _stillWaiting.end(), 0);
        std::shuffle(_stillWaiting.begin(), _stillWaiting.end(), std::mt19937_64());
    }

    const WaybillServer& server() const { return _server; }

    void startWaiting() {
        _waiters.reserve(_stillWaiting.size());
        for (std::uint64_t number = 0; number < _stillWaiting.size(); ++number) {
            const std::string selector = _layout == Layout::OneQueue ? "&s=" + nameOf(number) + '*' : "";
            _waiters.emplace_back(_server.port())
                .send("GET", '/' + queueOf(number) + "?first&wait=600" + selector);
        }
        _server.awaitIdle();
    }

    /// The seconds that a put takes on a queue where nobody waits.
    double timePlainPut() {
        const std::string body = bodyOf(0, _bodySize);
        const auto start = Clock::now();
        _server.expect(201, "POST", std::string("/") + plainQueue + "/message", body);
        return secondsSince(start);
    }

    /// The seconds from sending a put until its waiter has the message.
    double timeWaking(test::HttpClient& sender) {
        const std::uint64_t number = _stillWaiting.back();
        _stillWaiting.pop_back();
        std::string put;
        appendPut(put, number);
        const auto start = Clock::now();
        sender.sendRaw(put);
        const auto delivery = _waiters[number].receive();
        const double seconds = secondsSince(start);
        checkDelivery(number, delivery);
        check(sender.receive().status == 201, "a put that woke a waiter was not confirmed");
        return seconds;
    }

    /// Shows that all the others were waiting too.
    void wakeTheRest() {
        const auto request = [this](std::string& out, std::uint64_t index) {
            appendPut(out, _stillWaiting[index]);
        };
        runLoad({_server.port(), parseHttp, request}, {1, 256}, {.requests = _stillWaiting.size()});
        for (const std::uint64_t number : _stillWaiting)
            checkDelivery(number, _waiters[number].receive());
    }

private:
    std::string queueOf(std::uint64_t number) const {
        return _layout == Layout::OneQueue ? "Shared" : "Own" + std::to_string(number);
    }

    WaybillSetup setup(std::uint64_t waiters) const {
        WaybillSetup result;
        result.serve(plainQueue);
        for (std::uint64_t number = 0; number < (_layout == Layout::OneQueue ? 1 : waiters); ++number)
            result.serve(queueOf(number));
        return result;
    }

    void appendPut(std::string& out, std::uint64_t number) const {
        _server.appendPutHead(out, queueOf(number), nameOf(number) + "-message", _bodySize);
        appendBody(out, number, _bodySize);
    }

    void checkDelivery(std::uint64_t number, const test::HttpReply& reply) const {
        check(reply.status == 200 && reply.body == bodyOf(number, _bodySize),
              "waiter " + show(number) + " got status " + std::to_string(reply.status) +
                  " without its message");
    }

    Layout _layout;
    std::size_t _bodySize;
    WaybillServer _server;
    std::vector<std::uint64_t> _stillWaiting;
    std::vector<test::HttpClient> _waiters;
};

/// The share of one core that the process uses while nothing is asked of it.
double measureIdleCpu(const test::Process& process, double seconds) {
    const auto start = Clock::now();
    const auto before = process.cpuTime();
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
    return inSeconds(process.cpuTime() - before) / secondsSince(start);
}

void measureWaiters(const std::string& name, Layout layout, const Options& options, Table& table,
                    Targets& targets) {
    WaitingRoom room(layout, options);
    const test::Process& process = room.server().process();
    const std::uint64_t residentBefore = process.residentBytes();
    room.startWaiting();
    const std::uint64_t resident = process.residentBytes();
    // By default that spans several rounds of the monitor, which wakes every 5 s.
    const double idleCpu = measureIdleCpu(process, 10 * options.seconds);

    Samples plain;
    Samples waking;
    test::HttpClient sender(room.server().port());
    for (std::uint64_t sample = 0; sample < std::min(options.samples, options.waiters); ++sample) {
        plain.add(room.timePlainPut());
        waking.add(room.timeWaking(sender));
    }
    room.wakeTheRest();

    table.add({name, show(residentBefore, unit::megabytes), show(resident, unit::megabytes),
               show(idleCpu, unit::percent), showLatency(plain), showLatency(waking)});
    targets.atMost(name + ": resident memory", static_cast<double>(resident), 100e6, unit::megabytes);
    targets.atMost(name + ": idle CPU", idleCpu, idleCpuBound, unit::percent);
    targets.atMost(name + ": waking, beyond a plain put", waking.median() - plain.median(), 1e-3,
                   unit::milliseconds);
}

/// Returns the most threads that a server with that many idle consumer queues had.
double measureIdleQueues(std::uint64_t queues, const Options& options, Table& table) {
    WaybillSetup setup;
    std::string queue;
    for (std::uint64_t number = 0; number < queues; ++number) {
        queue = "Idle:Queue" + std::to_string(number);
        setup.consume(queue, "count", 1, options.bodySize);
    }
    setup.serve(queue);

    Samples readySeconds;
    Samples threads;
    Samples resident;
    for (std::uint64_t round = 0; round < options.rounds; ++round) {
        WaybillServer server(setup);
        readySeconds.add(secondsSince(server.startTime()));
        server.awaitIdle();
        threads.add(static_cast<double>(server.process().threadCount()));
        resident.add(static_cast<double>(server.process().residentBytes()));
        server.expect(201, "POST", '/' + queue + "/message", bodyOf(0, options.bodySize));
        server.process().awaitOutput(sink::complete);
    }
    table.add({show(queues), show(threads, unit::count), show(readySeconds, unit::milliseconds),
               show(resident, unit::megabytes)});
    return threads.highest();
}

} // namespace

void runWaiting(const Options& options) {
    printHeading(show(options.waiters) + " waiting GETs, and as many idle queues");
    Targets targets;
    Table waiters({"Waiters", "Memory before", "Memory while waiting", "Idle CPU", "Plain put",
                   "From put to woken waiter"});
    measureWaiters("A queue each", Layout::OwnQueues, options, waiters, targets);
    measureWaiters("One queue, a pattern each", Layout::OneQueue, options, waiters, targets);
    waiters.print();

    Table idle({"Idle consumer queues", "Threads", "From exec to ready", "Resident memory"});
    const double threadsOfOne = measureIdleQueues(1, options, idle);
    const double threadsOfMany = measureIdleQueues(options.waiters, options, idle);
    idle.print();
    targets.atMost("Threads beyond those of one queue", threadsOfMany - threadsOfOne, 0, unit::count);
    targets.print();
}

} // namespace waybill::bench
