#include "services/message/HttpMessages.h"

#include "services/net/HttpError.h"
#include "services/store/File.h"

namespace waybill {
namespace {

/// Streams a large body into the store.
class Spool : public BodySink {
public:
    explicit Spool(Engine& engine) {
        withRoom([&] { _writer = engine.createBody(); });
    }

    void write(std::string_view piece) override {
        withRoom([&] { _writer->write(piece); });
    }

    void finish() override {
        withRoom([&] { body = _writer->finish(); });
        _writer.reset();
    }

    Body body;

private:
    template <typename Action>
    static void withRoom(const Action& action) {
        try {
            action();
        } catch (const StoreFull&) {
            throw HttpError(507, std::string(describe(Status::DiskFull)));
        } catch (const StoreAway&) {
            throw HttpError(503, std::string(describe(Status::StoreAway)));
        } catch (const OutOfDescriptors&) {
            throw HttpError(503, "the server is short of file descriptors");
        }
    }

    std::unique_ptr<BodyWriter> _writer;
};

class FileSource : public BodySource {
public:
    FileSource(const Message& message, std::uint64_t offset) : _stream(message, offset) {}
    std::size_t read(char* buffer, std::size_t size) override { return _stream.read({buffer, size}); }

private:
    BodyStream _stream;
};

} // namespace

std::unique_ptr<BodySink> makeSpool(Engine& engine) {
    return std::make_unique<Spool>(engine);
}

Body spooledBody(const BodySink& spool) {
    return static_cast<const Spool&>(spool).body;
}

std::shared_ptr<BodySource> sourceOf(const Message& message, std::uint64_t offset) {
    return std::make_shared<FileSource>(message, offset);
}

RequestPlan planBody(Engine& engine, std::uint64_t maxMessageSize,
                     std::function<void(Body, const Responder&)> handler) {
    RequestPlan plan{.maxBody = maxMessageSize, .gatherLimit = Body::inlineLimit, .overlaps = true};
    plan.makeSink = [&engine] { return makeSpool(engine); };
    plan.handle = [handler = std::move(handler)](HttpRequest& whole, const Responder& responder) {
        handler(whole.sink ? spooledBody(*whole.sink) : Body(std::move(whole.body)), responder);
    };
    return plan;
}

HttpResponse bodyResponse(const MessagePtr& message, const ByteRange& range) {
    if (range.status == 416)
        return HttpResponse(416);
    if (message->body.file())
        return {range.status, sourceOf(*message, range.offset), range.length};
    return {range.status, message->body.bytes().substr(range.offset, range.length), message};
}

int httpStatusOf(Status status) {
    switch (status) {
    case Status::NotForCalls:
        return 400;
    case Status::NoSuchQueue:
    case Status::NoSuchServer:
    case Status::NoAliasTarget:
    case Status::IsServerAlias:
    case Status::NoMessage:
        return 404;
    case Status::NotForPuts:
    case Status::NotForReads:
    case Status::Forbidden:
        return 403;
    case Status::Leased:
    case Status::InTransit:
    case Status::StaleLease:
        return 409;
    case Status::TooLarge:
        return 413;
    case Status::KeyReused:
        return 422;
    case Status::ConsumerFailed:
        return 502;
    case Status::TimedOut:
        return 504;
    case Status::DiskFull:
    case Status::MemoryFull:
        return 507;
    default:
        return isTemporary(status) ? 503 : 500;
    }
}

} // namespace waybill
