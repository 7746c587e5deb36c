#include "services/store/RowFormat.h"

#include "services/queue/Codec.h"
#include "services/queue/Damage.h"

#include <Poco/ByteOrder.h>

#include <cstring>

namespace waybill {
namespace {

Poco::UInt64 sealOf(std::string_view fields, Sequence sequence) {
    return Poco::ByteOrder::toLittleEndian(Poco::UInt64{checksumOf(fields) ^ sequence});
}

class DamagedBody : public BodyFile {
public:
    explicit DamagedBody(Body found) : stored(std::move(found)) { isDamaged = true; }

    std::uint64_t id() const override { return 0; }
    std::unique_ptr<Reader> open() const override {
        throw StoreDamaged("the stored body does not match its checksum");
    }

    const Body stored;
};

} // namespace

void appendHeader(std::string& out, const Message& message) {
    const auto start = out.size();
    Encoder fields(out);
    const Body& body = message.body;
    fields.envelope(message)
        .number(body.size())
        .number(body.checksum())
        .number(body.file() ? body.file()->id() : 0);
    fields.number(message.sequence - message.stamp).number(message.epoch);
    fields.time(message.dueAt).time(message.expiresAt).number(message.ownLifetime);
    fields.number(message.attempts).number(message.failures).time(message.retryAt).text(message.lastError);
    fields.number(message.deadLetter != nullptr);
    if (const auto& dead = message.deadLetter)
        fields.text(dead->reason).address(dead->address).time(dead->time);

    const auto seal = sealOf(std::string_view(out).substr(start), message.sequence);
    out.append(reinterpret_cast<const char*>(&seal), sizeof seal);
}

BodyReference readHeader(std::string_view header, LaneId lane, Sequence sequence, Message& message) {
    Poco::UInt64 seal = 0;
    const auto fields = header.substr(0, header.size() - std::min(header.size(), sizeof seal));
    if (!fields.empty())
        std::memcpy(&seal, header.data() + fields.size(), sizeof seal);
    if (seal != sealOf(fields, sequence))
        throw StoreDamaged("the store is damaged: the header of message " + std::to_string(sequence) +
                           " in lane " + std::to_string(lane) + " does not match its checksum");

    Decoder in(fields);
    in.envelope(message);
    const BodyReference body{in.number(), in.number(), in.number()};
    message.sequence = sequence;
    message.stamp = sequence - in.number();
    message.epoch = in.number();
    message.dueAt = in.time();
    message.expiresAt = in.time();
    message.ownLifetime = in.number() != 0;
    message.attempts = static_cast<std::uint32_t>(in.number());
    message.failures = static_cast<std::uint32_t>(in.number());
    message.retryAt = in.time();
    message.lastError = in.text();
    message.deadLetter = nullptr;
    if (in.number() != 0)
        message.deadLetter =
            std::make_shared<DeadLetter>(DeadLetter{std::string(in.text()), in.address(), in.time()});
    return body;
}

std::string_view storedBytesOf(const Body& body) {
    const auto* damaged = dynamic_cast<const DamagedBody*>(body.file().get());
    return (damaged ? damaged->stored : body).bytes();
}

Body bodyFrom(std::string bytes, const BodyReference& reference) {
    Body body(std::move(bytes));
    if (body.checksum() == reference.checksum)
        return body;
    return {std::make_shared<DamagedBody>(std::move(body)), reference.size, reference.checksum};
}

std::string bytesOf(const std::vector<Handover>& handovers) {
    std::string bytes;
    Encoder out(bytes);
    for (const auto& handover : handovers) {
        out.text(handover.peer.server).number(handover.peer.store).number(handover.claimedThrough);
        out.number(handover.acknowledged.epoch).number(handover.acknowledged.sequence).text(handover.link);
    }
    return bytes;
}

std::vector<Handover> handoversFrom(std::string_view bytes) {
    std::vector<Handover> handovers;
    for (Decoder in(bytes); !in.atEnd();)
        handovers.push_back({{std::string(in.text()), in.number()},
                             in.number(),
                             {in.number(), in.number()},
                             std::string(in.text())});
    return handovers;
}

} // namespace waybill
