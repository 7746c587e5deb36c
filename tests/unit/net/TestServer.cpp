#include "tests/unit/net/TestServer.h"

#include <malloc.h>

#include <ctime>

/// A sanitizer has an allocator of its own, which mallinfo2() knows nothing of.
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace waybill::test {

namespace {

class FunctionHandler : public HttpHandler {
public:
    explicit FunctionHandler(Admit admit) : _admit(std::move(admit)) {}

    Admission admit(const HttpHead& head) override { return _admit(head); }

private:
    Admit _admit;
};

} // namespace

std::shared_ptr<HttpHandler> handlerOf(Admit admit) {
    return std::make_shared<FunctionHandler>(std::move(admit));
}

TestServer::TestServer(const HttpLimits& limits, const Admit& admit, ListenSocket socket)
    : _http(std::move(socket), {&_firstLoop, &_secondLoop}, limits) {
    _handler = handlerOf(admit ? admit : [this](const HttpHead& head) { return admitByDefault(head); });
    _http.start(_handler);
}

Admission TestServer::admitByDefault(const HttpHead& head) {
    if (head.target() == "/refuse")
        return HttpResponse::text(403, "no entry");
    RequestPlan plan{.maxBody = maxBody, .overlaps = head.method() == "POST"};
    plan.handle = [this](HttpRequest& request, const Responder& responder) {
        const std::string summary = std::string(request.head.method()) + ' ' +
                                    std::string(request.head.target()) + ' ' + request.body;
        const std::lock_guard lock(_mutex);
        _requests.push_back(summary);
        if (request.head.target().starts_with("/hold"))
            _held.push_back(responder);
        else
            responder.send(HttpResponse(200, summary));
    };
    return plan;
}

std::vector<std::string> TestServer::requests() const {
    const std::lock_guard lock(_mutex);
    return _requests;
}

Responder TestServer::held(std::size_t index) const {
    Responder responder;
    const auto arrived = [&] {
        const std::lock_guard lock(_mutex);
        if (index < _held.size())
            responder = _held[index];
        return index < _held.size();
    };
    ASSERT_EVENTUALLY(arrived());
    return responder;
}

void TestServer::settle() {
    // Accepting, opening, reading, answering and writing each take a turn.
    for (int turn = 0; turn < 8; ++turn) {
        _firstLoop.call([] {});
        _secondLoop.call([] {});
    }
}

std::chrono::milliseconds cpuWhileIdle() {
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    return std::chrono::milliseconds((std::clock() - before) * 1000 / CLOCKS_PER_SEC);
}

std::size_t allocatedBytes() {
    if (__sanitizer_get_current_allocated_bytes != nullptr)
        return __sanitizer_get_current_allocated_bytes();
    const auto usage = mallinfo2();
    return usage.uordblks + usage.hblkhd;
}

} // namespace waybill::test
