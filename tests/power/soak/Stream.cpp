#include "tests/power/soak/Stream.h"

#include "tests/power/Ledger.h"
#include "tests/support/Expect.h"

#include <optional>

namespace waybill::test {
namespace {

using namespace std::chrono_literals;

/// Mostly small; now and then a body file, or one that crosses a link in slices.
std::string bodyOf(std::uint64_t number) {
    const std::uint64_t size = number % 2003 == 0  ? 2'500'000
                               : number % 211 == 0 ? 300'000
                               : number % 7 == 0   ? 20'000
                                                   : 20 + number * 37 % 2000;
    return Parcel{number, size}.body();
}

/// Keeps a connection to a server that comes and goes.
class Persistent {
public:
    explicit Persistent(const TestSite& site) : _site(site) {}

    /// Throws once the server has been away, or has been stopping, for a minute.
    HttpReply request(std::string_view method, const std::string& target, std::string_view body = {}) {
        for (const auto deadline = std::chrono::steady_clock::now() + 1min;;) {
            try {
                if (!_client)
                    _client = _site.client();
                HttpReply reply = _client->request(method, target, {}, body);
                if (reply.status == 503)
                    throw std::runtime_error(reply.body);
                return reply;
            } catch (const std::runtime_error&) {
                _client.reset();
                if (std::chrono::steady_clock::now() > deadline)
                    throw;
                std::this_thread::sleep_for(20ms);
            }
        }
    }

private:
    const TestSite& _site;
    std::optional<HttpClient> _client;
};

} // namespace

Stream::Stream(const TestSite& source, const TestSite& target, std::string queue, double rate)
    : _source(source), _target(target), _queue(std::move(queue)),
      _sender([this, rate](const std::stop_token& stop) { report(errorOf([&] { send(stop, rate); })); }),
      _reader([this](const std::stop_token& stop) { report(errorOf([&] { read(stop); })); }) {}

void Stream::send(const std::stop_token& stop, double rate) {
    Persistent server(_source);
    for (const auto start = std::chrono::steady_clock::now(); !stop.stop_requested(); ++_sent) {
        std::this_thread::sleep_until(start +
                                      std::chrono::duration<double>(static_cast<double>(_sent) / rate));
        const std::uint64_t number = _sent + 1;
        const HttpReply reply = server.request(
            "POST", '/' + _queue + "/m?idempotencyKey=" + std::to_string(number), bodyOf(number));
        if (reply.status != 201)
            throw std::runtime_error("a put is refused: " + reply.body);
    }
}

void Stream::read(const std::stop_token& stop) {
    Persistent server(_target);
    while (!stop.stop_requested()) {
        const HttpReply got = server.request("GET", '/' + _queue + "?first&wait=0.2");
        if (got.status == 204)
            continue;
        const std::uint64_t number = numberIn(got.body);
        if (got.status != 200 || got.body != bodyOf(number))
            throw std::runtime_error("an answer is wrong: " + got.body.substr(0, 200));
        if (number != _read + 1)
            throw std::runtime_error(number <= _read ? std::to_string(number) + " is doubled"
                                                     : std::to_string(_read + 1) + " is lost or late");
        // 404 answers the repeat of a removal whose first answer was lost.
        const HttpReply removed = server.request("DELETE", got.header("Content-Location"));
        if (removed.status != 204 && removed.status != 404)
            throw std::runtime_error("a removal is refused: " + removed.body);
        ++_read;
    }
}

void Stream::finish() {
    _sender.request_stop();
    _sender.join();
    if (!eventually([&] { return _read == _sent || !finding().empty(); }, 2min))
        report(std::to_string(_read + 1) + " is lost");
    _reader.request_stop();
    _reader.join();
}

void Stream::report(const std::string& text) {
    const std::lock_guard lock(_mutex);
    if (_finding.empty() && !text.empty())
        _finding = _queue + ": " + text + '\n';
}

std::string Stream::finding() const {
    const std::lock_guard lock(_mutex);
    return _finding;
}

} // namespace waybill::test
