#include "tests/links/HostedServer.h"

#include "services/store/DiskSpace.h"
#include "tests/support/Expect.h"
#include "tests/support/StoreFiles.h"

namespace waybill::test {

HostedServer::HostedServer(std::string id, const std::filesystem::path& data)
    : _data(data.empty() ? _folder.path() : data) {
    topology.server = std::move(id);
    topology.diskReserve = 0;
    topology.queues["Q"];
    // A sparse ballast, so that hundreds of servers fit on any disk.
    resize_file(_folder.write("ballast", ""), DiskSpace::ballastSize);
}

link::LinkSettings& HostedServer::dial(const std::string& name, std::uint16_t to) {
    topology.queues[name].transmits = true;
    HttpDestination address{"127.0.0.1", to};
    address.silenceTime = std::chrono::milliseconds(settings.timeout);
    return settings.links[name] = {{address}, {{50, 200}}};
}

link::LinkSettings& HostedServer::dialAsBranch(const std::string& name, std::uint16_t to) {
    link::LinkSettings& link = dial(name, to);
    link.secret = secretOf(topology.server);
    link.collects = true;
    return link;
}

link::PeerSettings& HostedServer::addPeer(const std::string& id) {
    return settings.peers[id] = {Fingerprint({secretOf(id)}), {id}};
}

link::PeerSettings& HostedServer::addBranch(const std::string& id) {
    dial(id, 0).addresses.clear();
    return addPeer(id);
}

void HostedServer::apply() {
    if (!_broker)
        _broker = std::make_unique<Broker>(_data, 1, [](const std::string&) { std::abort(); });
    if (port != 0)
        _broker->remoteInterfaces().prepare({"127.0.0.1", port});
    _broker->apply({std::make_shared<Topology>(topology), {}, settings});
}

void HostedServer::wipe() {
    stop();
    removeStore(_data);
}

link::PingResult HostedServer::ping(const std::string& name) const {
    return answerTo<link::PingResult>(
        [&](const auto& handler) { CPPUNIT_ASSERT(links().ping(name, handler)); });
}

void HostedServer::pause(const std::string& name, bool paused) const {
    CPPUNIT_ASSERT(answerTo<Status>([&](const auto& handler) { links().pause(name, paused, handler); }) ==
                   Status::Ok);
}

std::string HostedServer::follow(const Selector& selector) const {
    auto traces = answerTo<std::vector<link::ServerTrace>>(
        [&](const auto& handler) { links().follow(selector, 100, handler); });
    std::sort(traces.begin() + 1, traces.end(),
              [](const auto& left, const auto& right) { return left.server < right.server; });
    std::string text;
    for (const auto& [server, error, trace] : traces) {
        text.append(text.empty() ? "" : " ").append(server).append(error.empty() ? "" : ":?");
        for (const Passage& passage : trace.passages)
            text.append(":").append(nameOf(passage.fate));
    }
    return text;
}

void HostedServer::put(const Address& to, std::size_t first, std::size_t count, std::size_t size) const {
    for (auto number = first; number < first + count; ++number) {
        Put next{to, {.name = std::to_string(number)}, Body(bodyOf(number, size))};
        if (size > Body::inlineLimit) {
            const auto writer = engine().createBody();
            writer->write(next.body.bytes());
            next.body = writer->finish();
        }
        if (number + 1 < first + count)
            engine().put(std::move(next), {});
        else
            CPPUNIT_ASSERT(put(std::move(next)).status == Status::Ok);
    }
}

Receipt HostedServer::put(Put put) const {
    return answerTo<Receipt>([&](const auto& handler) { engine().put(std::move(put), handler); });
}

std::uint64_t HostedServer::depth(const std::string& queue) const {
    return engine().status(queue).value().usage.messages;
}

std::vector<MessagePtr> HostedServer::messages(const std::string& queue) const {
    std::vector<MessagePtr> all;
    for (std::optional<BrowseCursor> from = BrowseCursor{}; from;) {
        const auto page =
            answerTo<Listing>([&](const auto& handler) { engine().browse(queue, {}, *from, 1000, handler); });
        all.insert(all.end(), page.messages.begin(), page.messages.end());
        from = page.next;
    }
    return all;
}

void HostedServer::expect(std::size_t count, const std::string& queue) const {
    ASSERT_EVENTUALLY(depth(queue) >= count);
    const auto all = messages(queue);
    ASSERT_IS(all.size(), count);
    for (std::size_t number = 0; number < count; ++number)
        checkNumbered(*all[number], number);
}

std::string secretOf(const std::string& id) {
    return "the long secret of " + id;
}

std::string bodyOf(std::size_t number, std::size_t size) {
    std::string body;
    for (std::size_t line = 0; body.size() < size; ++line)
        body.append("invoice " + std::to_string(number) + ", line " + std::to_string(line)).append(200, ' ');
    body.resize(size);
    return body;
}

void checkNumbered(const Message& message, std::size_t number) {
    ASSERT_IS(message.name, std::to_string(number));
    const auto size = message.body.size();
    ASSERT_IS(checksumOf(BodyStream(message).take(size)), checksumOf(bodyOf(number, size)));
}

} // namespace waybill::test
