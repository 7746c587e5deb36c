#include "tests/bench/breadth/Trial.h"

#include "tests/bench/breadth/Fronts.h"

#include <future>
#include <thread>

namespace waybill::bench::breadth {

using namespace std::chrono_literals;
using namespace test::xml;

namespace {

/// Returns the longest wait for an answer.
double standBy(test::HttpClient client, std::future<void> ended) {
    double longest = 0;
    do {
        const auto start = Clock::now();
        const auto reply = client.request("POST", "/Bystander/b", {}, "a small message");
        longest = std::max(longest, secondsSince(start));
        check(reply.status == 201, "the bystander got " + reply.body);
    } while (ended.wait_for(5ms) == std::future_status::timeout);
    return longest;
}

} // namespace

std::string nameOf(Front front) {
    return std::array{"AGMQ", "REST", "STOMP", "API"}.at(static_cast<std::size_t>(front));
}

void Trial::start() {
    const auto service = [](const std::string& name, const std::string& content) {
        return call("addService", {object(name, content)});
    };
    const auto listening = [&](const std::string& name, Front front) {
        return service(name, (certificates ? set("certificate", certificates->listener) : "") +
                                 call("listen", {"127.0.0.1", std::to_string(portOf(front))}));
    };
    site.prelude +=
        service("AuthenticationService", call("addUser", {user, password, "MQWebUser,MQWebAdmin"}) +
                                             call("grant", {user, "put,get,browse", "*"}) +
                                             call("grant", {user, "put,get", "/topic/*"}));
    site.moreServices += listening("MqRestService", Front::Rest) + listening("StompService", Front::Stomp) +
                         listening("AdminService", Front::Api);
    site.row = "AGMQ:Q|Other|Bystander" + moreQueues + ", DELETE, DIRLIST";
    if (certificates)
        site.row += "\n*;127.0.0.1;" + std::to_string(portOf(Front::Agmq)) + ";web;" + site.row +
                    ", SSL:" + certificates->listener.string();
    site.start();
    logIn(*this);
}

void Trial::timeRestart(const std::string& work, const Amount& amount) {
    site.kill();
    const auto start = Clock::now();
    site.start();
    check(site.request("POST", "/Bystander/b").status == 201, "the first put failed");
    _timings.push_back({work, amount.unit, secondsSince(start) / amount.count,
                        inSeconds(site.process().cpuTime()) / amount.count});
    logIn(*this);
}

void Trial::time(const std::string& work, const Amount& amount, const std::function<void()>& action) {
    std::future<double> stall;
    // Destroyed first, so that an exception ends the bystander too.
    std::promise<void> ending;
    stall = std::async(std::launch::async, standBy, site.client(), ending.get_future());
    const auto cpuBefore = site.process().cpuTime();
    const auto start = Clock::now();
    action();
    const double seconds = secondsSince(start);
    const double cpu = inSeconds(site.process().cpuTime() - cpuBefore);
    ending.set_value();
    _timings.push_back({work, amount.unit, seconds / amount.count, cpu / amount.count, stall.get()});
}

std::uint16_t Trial::portOf(Front front) const {
    return front == Front::Agmq && !certificates ? site.agmqPort : _ports.at(static_cast<std::size_t>(front));
}

std::string Trial::manage(std::string_view method, const std::string& path, std::string_view body) const {
    auto reply = test::HttpClient(site.data() / "waybill.sock")
                     .request(method, path.starts_with('/') ? path : "/api/v1/" + path, {}, body);
    if (reply.status / 100 != 2)
        throw std::runtime_error(path + " got " + reply.body.substr(0, 500));
    return std::move(reply.body);
}

std::string Trial::command(const std::string& name, std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {name, site.file()});
    auto result = test::runWaybill(arguments);
    check(result.exitCode == 0, "waybill " + name + " failed: " + result.output.substr(0, 500));
    return std::move(result.output);
}

void Trial::awaitDepth(const std::string& queue, std::uint64_t depth) const {
    for (const auto deadline = Clock::now() + 1min; site.depth(queue) != depth && Clock::now() < deadline;)
        std::this_thread::sleep_for(5ms);
    checkDepth(queue, depth);
}

void Trial::checkDepth(const std::string& queue, std::uint64_t depth) const {
    const std::uint64_t found = site.depth(queue);
    check(found == depth, queue + " holds " + show(found) + " messages instead of " + show(depth));
}

std::uint64_t occurrences(std::string_view text, std::string_view part) {
    std::uint64_t count = 0;
    for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
        ++count;
    return count;
}

std::string memberOf(std::string_view json, const std::string& name) {
    const std::string label = '"' + name + "\":\"";
    const auto at = json.find(label);
    json.remove_prefix(at == std::string_view::npos ? json.size() : at + label.size());
    return std::string(json.substr(0, json.find('"')));
}

} // namespace waybill::bench::breadth
