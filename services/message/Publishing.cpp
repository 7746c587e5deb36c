#include "services/message/Publishing.h"

#include "container/Text.h"

#include <istream>
#include <utility>

namespace waybill {
namespace {

using Failure = sdk::PublishError::Kind;

std::string cannotPublish(const Address& to, std::string_view cause) {
    return "cannot publish to " + quote(to.text()) + ": " + std::string(cause);
}

/// One byte more than Body::inlineLimit, unless the stream ends first.
std::string readPiece(std::istream& stream) {
    constexpr std::size_t wanted = Body::inlineLimit + 1;
    std::string piece;
    // The buffer is read directly, so that the end throws nothing, whatever the stream's exception mask.
    for (std::size_t size = 0; size == piece.size() && size < wanted;) {
        piece.resize(std::min(wanted, std::max<std::size_t>(4096, 4 * size)));
        size += stream.rdbuf()->sgetn(piece.data() + size, static_cast<std::streamsize>(piece.size() - size));
        if (size < piece.size())
            return piece.substr(0, size);
    }
    return piece;
}

Body readBody(std::istream& stream, const Address& to, const LargeBodyStore& store) {
    if (!stream)
        throw std::runtime_error(cannotPublish(to, "the body's stream is not open, or has failed"));
    std::string first = readPiece(stream);
    if (first.size() <= Body::inlineLimit)
        return Body(std::move(first));
    return store(to, [&] { return first.empty() ? readPiece(stream) : std::exchange(first, {}); });
}

} // namespace

Put putOf(const sdk::Outgoing& message, std::istream& body, const LargeBodyStore& store,
          const std::string& idempotencyKey) {
    Put put{.to = {message.to.server, message.to.queue},
            .envelope = {.name = message.name,
                         .priority = message.priority,
                         .contentType = message.contentType,
                         .correlationId = message.correlationId,
                         .replyTo = {message.replyTo.server, message.replyTo.queue},
                         .orderingKey = message.orderingKey,
                         .topic = message.topic},
            .lifetime = message.lifetime.count(),
            .delay = message.delay.count(),
            .idempotencyKey = idempotencyKey};
    for (const auto& [name, value] : message.properties)
        put.envelope.properties.push_back({name, value});
    try {
        validate(put);
    } catch (const std::invalid_argument& error) {
        throw sdk::PublishError(Failure::Permanent, "invalid", cannotPublish(put.to, error.what()));
    }
    put.body = readBody(body, put.to, store);
    return put;
}

sdk::PublishError publishError(const Address& to, Status status) {
    const Failure refusal = isTemporary(status) ? Failure::Temporary : Failure::Permanent;
    return {status == Status::Unknown ? Failure::Unknown : refusal, std::string(codeOf(status)),
            cannotPublish(to, describe(status))};
}

} // namespace waybill
