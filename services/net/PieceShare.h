#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>

namespace waybill {

/// Counts a large body that is on its way in or out. The more there are, the smaller their pieces, so that a
/// crowd of slow clients holds little memory. Any thread.
class PieceShare {
public:
    PieceShare() { ++_count; }
    ~PieceShare() { --_count; }
    PieceShare(const PieceShare&) = delete;
    PieceShare& operator=(const PieceShare&) = delete;

    std::size_t size() const { return std::clamp<std::size_t>((16 << 20) / _count, 32 << 10, 1 << 20); }

private:
    static inline std::atomic<std::size_t> _count = 0;
};

} // namespace waybill
