#include "services/net/MemoryClaim.h"

#include <atomic>
#include <mutex>
#include <utility>

namespace waybill {

namespace {

constexpr std::size_t mostRevoked = 32 << 20;

std::mutex mutex;
/// The claims that count, from the one whose peer has been still for longest.
std::list<MemoryClaim*> line;
std::size_t total = 0;
std::atomic<std::size_t> revokedTotal = 0;

} // namespace

bool MemoryClaim::isBackedUp() {
    return revokedTotal > mostRevoked;
}

void MemoryClaim::set(std::size_t bytes) {
    const bool progressed = std::exchange(_progressed, false);
    if (bytes <= allowance && !_inUse)
        return;
    const std::lock_guard lock(mutex);
    if (_revoked > 0)
        return;
    _inUse = bytes > allowance;
    if (!_inUse)
        return leaveLine();

    if (_bytes == 0)
        _place = line.insert(line.end(), this);
    else if (progressed)
        line.splice(line.end(), line, _place);
    total += bytes - std::exchange(_bytes, bytes);

    while (total > limit) {
        MemoryClaim& stillest = *line.front();
        stillest._revoked = stillest._bytes;
        revokedTotal += stillest._revoked;
        stillest.leaveLine();
        stillest.onRevoked();
    }
}

void MemoryClaim::release() {
    if (!std::exchange(_inUse, false))
        return;
    const std::lock_guard lock(mutex);
    leaveLine();
    revokedTotal -= std::exchange(_revoked, 0);
}

void MemoryClaim::leaveLine() {
    if (_bytes > 0)
        line.erase(_place);
    total -= std::exchange(_bytes, 0);
}

} // namespace waybill
