#include "tests/bench/WaybillServer.h"

#include "tests/bench/Content.h"
#include "tests/bench/Report.h"

#include <thread>

namespace waybill::bench {

using namespace std::chrono_literals;

namespace {

void checkStatus(const test::HttpReply& reply, int status, std::string_view method,
                 const std::string& target) {
    if (reply.status != status)
        throw std::runtime_error(std::string(method) + ' ' + target + " got " + std::to_string(reply.status) +
                                 " instead of " + std::to_string(status) + ": " + reply.body.substr(0, 500));
}

} // namespace

template <typename Address>
test::HttpClient& WaybillServer::KeptConnection::to(const Address& address) {
    const auto now = Clock::now();
    if (!client || now - lastUse > 30s)
        client.emplace(address);
    lastUse = now;
    return *client;
}

WaybillServer::WaybillServer(const WaybillSetup& setup)
    : _program(setup.program), _configuration(setup.write(_scratch, _port, _tlsPort)),
      _tls(setup.callerContext()), _loginHeader(setup.loginHeader()) {
    start();
}

void WaybillServer::start() {
    const std::vector<std::string> command{_program, "run", _configuration, "-D", "data=" + _data.string()};
    _startTime = Clock::now();
    _process.emplace(command, _scratch.path() / "output");
    _process->awaitOutput(" is ready");
}

void WaybillServer::crashAndRestart() {
    _earlierPeak = peakResidentBytes();
    _process.reset();
    _agmq = {};
    _management = {};
    start();
}

std::uint64_t WaybillServer::peakResidentBytes() const {
    return std::max(_earlierPeak, _process->peakResidentBytes());
}

std::string WaybillServer::syncMode() {
    return "default settings, under which a put is synced before its answer";
}

void WaybillServer::appendPutHead(std::string& out, std::string_view queue, std::string_view name,
                                  std::uint64_t bodySize, std::string_view furtherHeaders) const {
    out.append("POST /").append(queue).append("/").append(name).append(" HTTP/1.1\r\nHost: ").append(_host);
    out.append("\r\nContent-Length: ").append(std::to_string(bodySize)).append("\r\n");
    out.append(furtherHeaders).append("\r\n");
}

Workload WaybillServer::puts(const std::string& queue, std::size_t bodySize) const {
    std::string head;
    appendPutHead(head, queue, "message", bodySize, _loginHeader);
    const auto request = [head, bodySize](std::string& out, std::uint64_t number) {
        appendBody(out.append(head), number, bodySize);
    };
    return {.port = putPort(), .parser = parseHttp, .request = request, .tls = _tls};
}

void WaybillServer::audit(const std::string& queue, Ledger& ledger) {
    const std::uint64_t held = depth(queue);
    check(held == ledger.outstanding(),
          show(ledger.outstanding()) + " puts were confirmed, but the queue holds " + show(held));
    for (const auto& [number, receipt] : ledger.receipts())
        check(fetch(queue, receipt) == bodyOf(number, ledger.bodySize()),
              "another body came back for the put answered with " + receipt);
}

std::uint64_t WaybillServer::depth(const std::string& queue) {
    const std::string json = manage("GET", queue);
    constexpr std::string_view label = "\"depth\":";
    const std::size_t place = json.find(label);
    if (place == std::string::npos)
        throw std::runtime_error("no depth in " + json);
    return std::stoull(json.substr(place + label.size()));
}

std::string WaybillServer::fetch(const std::string&, std::string_view receipt) {
    return expect(200, "GET", std::string(headerOf(receipt, "Content-Location"))).body;
}

test::HttpReply WaybillServer::expect(int status, std::string_view method, const std::string& target,
                                      std::string_view body, const test::HttpHeaders& headers) {
    auto reply = _agmq.to(_port).request(method, target, headers, body);
    checkStatus(reply, status, method, target);
    return reply;
}

std::string WaybillServer::manage(std::string_view method, const std::string& queuePath) {
    const std::string target = "/api/v1/queues/" + queuePath;
    auto reply = _management.to(_data / "waybill.sock").request(method, target);
    checkStatus(reply, 200, method, target);
    return std::move(reply.body);
}

void WaybillServer::pauseDelivery(const std::string& queue) {
    manage("POST", queue + "/pause?what=delivery");
}

void WaybillServer::resumeDelivery(const std::string& queue) {
    manage("POST", queue + "/resume?what=delivery");
}

void WaybillServer::awaitEmpty(const std::string& queue) {
    auto lastChange = Clock::now();
    for (std::uint64_t left = depth(queue); left > 0;) {
        std::this_thread::sleep_for(5ms);
        if (const std::uint64_t before = std::exchange(left, depth(queue)); left != before)
            lastChange = Clock::now();
        else if (Clock::now() - lastChange > 1min)
            throw std::runtime_error(queue + " is stuck at " + show(left) + "; the log:\n" +
                                     _process->output());
    }
}

void WaybillServer::awaitIdle() const {
    const auto deadline = Clock::now() + 15min;
    for (auto used = _process->cpuTime();;) {
        std::this_thread::sleep_for(200ms);
        if (const auto before = std::exchange(used, _process->cpuTime()); used - before < 4ms)
            return;
        check(Clock::now() < deadline, "the server stays busy with nothing to do");
    }
}

} // namespace waybill::bench
