#include "services/store/index/RunBuilder.h"

#include "services/queue/Limits.h"

#include <algorithm>
#include <numeric>

namespace waybill {
namespace {

constexpr int placeBits = 64 - termBits;
constexpr std::size_t places = std::size_t{1} << placeBits;
static_assert(RunBuilder::mostMessages <= places);
constexpr std::size_t mostEntries = 256 * 1024;

} // namespace

RunBuilder::RunBuilder() {
    // Memory is taken only as it is filled, and never twice as a growing vector would.
    _entries.reserve(mostEntries + 2 * limits::field);
}

void RunBuilder::add(const Message& message) {
    const std::size_t first = _entries.size();
    addTerms(message, _entries);
    for (std::uint64_t& entry : std::span(_entries).subspan(first))
        entry = entry << placeBits | _sequences.size();
    _sequences.push_back(message.sequence);
}

bool RunBuilder::isFull() const {
    return _sequences.size() == mostMessages || _entries.size() >= mostEntries;
}

// Reads wait for this, and std::sort takes several times as long as a radix sort. The places are in order.
void RunBuilder::sort() {
    constexpr int digitBits = 13;
    constexpr std::size_t digits = std::size_t{1} << digitBits;
    std::vector<std::uint64_t> sorted(_entries.size());
    for (int shift = placeBits; shift < 64; shift += digitBits) {
        std::vector<std::uint32_t> next(digits);
        for (const auto entry : _entries)
            ++next[(entry >> shift) % digits];
        std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
        for (const auto entry : _entries)
            sorted[next[(entry >> shift) % digits]++] = entry;
        _entries.swap(sorted);
    }
    _entries.erase(std::unique(_entries.begin(), _entries.end()), _entries.end());
}

void RunBuilder::write(std::size_t first, std::size_t end, RunWriter writer) const {
    for (const auto entry : std::span(_entries).subspan(first, end - first))
        writer.add({entry >> placeBits, _sequences[entry % places]});
    writer.finish();
}

} // namespace waybill
