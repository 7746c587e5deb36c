#include "services/link/Protocol.h"
#include "services/queue/Codec.h"
#include "tests/fuzz/Fuzz.h"

/// The input is a frame if it starts like one. Else it is the content of one, as no mutation finds a
/// checksum.
namespace waybill::fuzz {
namespace {

using namespace link;

constexpr std::size_t largestInflated = 1 << 16;

std::string sealed(std::string_view content) {
    std::string frame = "WBL";
    Encoder(frame).number(protocolVersion);
    frame += content;
    const std::uint64_t checksum = checksumOf(frame);
    for (unsigned shift = 0; shift < 64; shift += 8)
        frame += static_cast<char>(checksum >> shift);
    return frame;
}

/// The frame as we would write what it says; empty if it is refused.
template <typename Decode>
std::string rewritten(const std::string& frame, const Decode& decode) {
    try {
        return encode(decode(frame));
    } catch (const FormatError& error) {
        requireOneLine(error.what());
        return {};
    }
}

template <typename Decode>
std::string checkFrame(const std::string& frame, const Decode& decode) {
    std::string ours = rewritten(frame, decode);
    if (ours.empty())
        return {};
    require(ours.size() <= std::max(frame.size(), largestInflated), "a frame says no more than it holds");
    requireSame(rewritten(ours, decode), ours, "a frame reads back");

    const std::size_t place = checksumOf(ours) % ours.size();
    require(rewritten(ours.substr(0, place), decode).empty(), "a cut frame is refused");
    std::string damaged = ours;
    damaged[place] = static_cast<char>(damaged[place] ^ 1 << ours.size() % 8);
    require(rewritten(damaged, decode).empty(), "a damaged frame is refused");
    return ours;
}

Request requestIn(const std::string& frame) {
    return decodeRequest(frame, largestInflated);
}

} // namespace

void check(std::string_view input) {
    const std::string frame = input.starts_with("WB") ? std::string(input) : sealed(input);
    checkFrame(frame, decodeResponse);
    if (const std::string ours = checkFrame(frame, requestIn);
        !ours.empty() && ours.size() <= largestInflated)
        requireSame(rewritten(compress(ours), requestIn), ours, "a compressed frame reads back");
}

} // namespace waybill::fuzz
