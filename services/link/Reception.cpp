#include "services/link/Reception.h"

#include "services/link/Carrier.h"
#include "services/queue/Codec.h"

namespace waybill::link {
namespace {

/// A frame up to this size never waits, so that a crowd of slow senders holds back no greeting.
constexpr std::size_t smallFrame = 64 * 1024;

void answer(HttpRequest& post, std::size_t size, Budget::Share share, const Reception::Serve& serve,
            const Responder& responder) try {
    Request request = decodeRequest(std::string(std::move(post.body)), size);
    // The others may wait long, and take no memory meanwhile.
    if (request.type != Request::Type::Batch)
        share.reset();
    serve(std::move(request), post.head, responder,
          [responder, share](const std::optional<Response>& response) { respondTo(responder, response); });
} catch (const FormatError& error) {
    responder.send(HttpResponse::text(400, error.what()));
} catch (...) {
    responder.send(HttpResponse::forCurrentException());
}

} // namespace

void respondTo(const Responder& responder, const std::optional<Response>& response, WrittenCallback written) {
    if (response)
        responder.send(HttpResponse(200, encode(*response)).header("Content-Type", mediaType),
                       std::move(written));
    else
        responder.abort();
}

Reception::Reception(Engine& engine, Log log)
    : _engine(engine), _receiver(std::make_shared<Receiver>(engine, std::move(log))),
      _budget(std::make_shared<Budget>(sharedBytes)) {}

Admission Reception::planFrame(const HttpHead& head, Serve serve) {
    // The caller goes on to the next address of this server.
    if (const Status status = _engine.availability(); isAbsence(status))
        return HttpResponse::text(503, describe(status));
    const std::size_t size = frameSizeIn(head);
    if (size <= smallFrame)
        return plan(size, {}, std::move(serve));
    if (auto share = _budget->tryTake(size))
        return plan(size, std::move(share), std::move(serve));

    const auto granted = std::make_shared<Budget::Share>();
    Postponement later;
    later.start = [this, size, granted](Task ready) {
        _budget->take(size, [granted, ready = std::move(ready)](Budget::Share share) {
            *granted = std::move(share);
            ready();
        });
    };
    later.judge = [this, size, granted, serve = std::move(serve)]() -> Admission {
        return plan(size, std::move(*granted), serve);
    };
    return later;
}

RequestPlan Reception::plan(std::size_t size, Budget::Share share, Serve serve) {
    return {.maxBody = size,
            .gatherLimit = size,
            .handle = [this, size, share = std::move(share),
                       serve = std::move(serve)](HttpRequest& whole, const Responder& responder) mutable {
                _workers.post([size, share = std::move(share), serve, responder,
                               post = std::make_shared<HttpRequest>(std::move(whole))]() mutable {
                    answer(*post, size, std::move(share), serve, responder);
                });
            }};
}

} // namespace waybill::link
