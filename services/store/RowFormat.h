#pragma once

#include "services/queue/Store.h"

/// The bytes that every kind of store keeps for a message and for a lane.
namespace waybill {

/// What a header says about its body.
struct BodyReference {
    std::uint64_t size = 0;
    std::uint64_t checksum = 0;
    /// 0 unless the body is a BodyFile.
    std::uint64_t file = 0;
};

/// All of a message but its sequence and its body's bytes. It ends with a checksum that covers the sequence.
void appendHeader(std::string& out, const Message& message);
/// Sets all of the message but its body. Throws StoreDamaged if the checksum does not hold.
BodyReference readHeader(std::string_view header, LaneId lane, Sequence sequence, Message& message);

/// What to store of a body that is no file.
std::string_view storedBytesOf(const Body& body);
/// If the bytes are not what the header says, nobody can read the body, but its message can fail, move and be
/// removed.
Body bodyFrom(std::string bytes, const BodyReference& reference);

std::string bytesOf(const std::vector<Handover>& handovers);
std::vector<Handover> handoversFrom(std::string_view bytes);

} // namespace waybill
