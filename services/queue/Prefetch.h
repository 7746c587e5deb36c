#pragma once

#include <algorithm>
#include <cstddef>

namespace waybill {

/// Asks for memory that another core has just written, so that it arrives while this one does something else.
inline void prefetch(const void* start, std::size_t bytes) {
    constexpr std::size_t cacheLine = 64;
    // The processor sees for itself where a longer read is going.
    constexpr std::size_t most = 1024;
    for (std::size_t at = 0; at < std::min(bytes, most); at += cacheLine)
        __builtin_prefetch(static_cast<const char*>(start) + at);
}

} // namespace waybill
