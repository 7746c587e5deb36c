#include "services/link/Reception.h"

#include "container/Text.h"
#include "services/link/Carrier.h"
#include "services/queue/Codec.h"

namespace waybill::link {
namespace {

/// A frame up to this size never waits, so that a crowd of slow senders holds back no greeting.
constexpr std::size_t smallFrame = 64 * 1024;
/// A larger frame counts as this.
constexpr std::size_t peerBytes = sharedBytes / 4;
constexpr long framesOfAPeer = 4096;

/// Both return when the last copy goes.
Budget::Share joined(Budget::Share one, Budget::Share other) {
    const auto both =
        std::make_shared<std::array<Budget::Share, 2>>(std::array{std::move(one), std::move(other)});
    return {both, both->front().get()};
}

} // namespace

void respondTo(const Responder& responder, const std::optional<Response>& response, WrittenCallback written) {
    if (response)
        responder.send(HttpResponse(200, encode(*response)).header("Content-Type", mediaType),
                       std::move(written));
    else
        responder.abort();
}

Reception::Reception(Engine& engine, Log log, Unreadable unreadable)
    : _engine(engine), _unreadable(std::move(unreadable)),
      _receiver(std::make_shared<Receiver>(engine, std::move(log))),
      _budget(std::make_shared<Budget>(sharedBytes)) {}

std::shared_ptr<Budget> Reception::allowanceOf(const std::string& peer) {
    const std::lock_guard lock(_mutex);
    std::erase_if(_allowances, [](const auto& entry) { return entry.second.expired(); });
    auto allowance = _allowances[peer].lock();
    if (!allowance)
        _allowances[peer] = allowance = std::make_shared<Budget>(peerBytes);
    return allowance;
}

Admission Reception::planFrame(const HttpHead& head, Serve serve, const std::optional<std::string>& id) {
    // The caller goes on to the next address of this server.
    if (const Status status = _engine.availability(); isAbsence(status))
        return HttpResponse::text(503, describe(status));
    const std::size_t size = frameSizeIn(head);
    if (size <= smallFrame)
        return plan(size, {}, std::move(serve), id);
    const std::size_t counted = std::min(size, peerBytes);
    const auto allowance = allowanceOf(id ? "id " + *id : head.peer().address.toString());
    // Each of its frames owns it.
    if (allowance.use_count() > framesOfAPeer)
        return HttpResponse::text(503, "too many frames of this peer are waiting");
    if (auto own = allowance->tryTake(counted))
        if (auto share = _budget->tryTake(counted))
            return plan(size, joined(std::move(own), std::move(share)), std::move(serve), id);

    const auto granted = std::make_shared<Budget::Share>();
    Postponement later;
    later.start = [budget = _budget, allowance, counted, granted](const Task& ready) {
        allowance->take(counted, [budget, allowance, counted, granted, ready](const Budget::Share& own) {
            budget->take(counted, [own, granted, ready](Budget::Share share) {
                *granted = joined(own, std::move(share));
                ready();
            });
        });
    };
    later.judge = [this, size, granted, id, serve = std::move(serve)]() -> Admission {
        return plan(size, std::move(*granted), serve, id);
    };
    return later;
}

RequestPlan Reception::plan(std::size_t size, Budget::Share share, Serve serve,
                            const std::optional<std::string>& id) {
    return {.maxBody = size,
            .gatherLimit = size,
            .handle = [this, size, id, share = std::move(share),
                       serve = std::move(serve)](HttpRequest& whole, const Responder& responder) mutable {
                _workers.post([this, size, id, share = std::move(share), serve, responder,
                               post = std::make_shared<HttpRequest>(std::move(whole))]() mutable {
                    answer(*post, size, std::move(share), serve, id, responder);
                });
            }};
}

void Reception::answer(HttpRequest& post, std::size_t size, Budget::Share share, const Serve& serve,
                       const std::optional<std::string>& id, const Responder& responder) try {
    Request request = decodeRequest(std::string(std::move(post.body)), size);
    // The others may wait long, and take no memory meanwhile.
    if (request.type != Request::Type::Batch)
        share.reset();
    serve(std::move(request), post.head, responder,
          [responder, share](const std::optional<Response>& response) { respondTo(responder, response); });
} catch (const FormatError& error) {
    _refusals.warn("a frame from " + (id ? quote(*id) + " at " : "") + post.head.peer().toString() +
                   " is refused: " + error.what());
    if (id && _unreadable)
        _unreadable(*id, error.what());
    responder.send(HttpResponse::text(400, error.what()));
} catch (...) {
    responder.send(HttpResponse::forCurrentException());
}

} // namespace waybill::link
