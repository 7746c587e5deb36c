#include "services/queue/core/Timeline.h"

#include "services/queue/Codec.h"

#include <algorithm>
#include <cstdlib>

namespace waybill {
namespace {

/// The wall clock may differ from the timeline by this much without a step being noted.
constexpr Millis tolerance = 2 * second;

RecordKey noteKey() {
    return {RecordKind::Server, "timeline"};
}

} // namespace

void Timeline::restore(Store& store) {
    if (const auto stored = store.record(noteKey(), 0); !stored.empty()) {
        Decoder in(stored);
        _notedSkew = in.time();
        _notedAt = in.time();
        _lowestSkew = in.time();
    }
    // The wall clock may have been set while the server was stopped. Of the ways to read it, the one
    // that lets the least time pass expires nothing early. If it is far behind, no time has passed.
    Millis start = never;
    for (const Millis skew : {_notedSkew, _lowestSkew, Millis{0}})
        if (const Millis time = _clock.wall() + skew; time >= _notedAt - tolerance)
            start = std::min(start, time);
    _origin = std::max({start == never ? 0 : start, _notedAt, Millis{1}}) - _clock.steady();
}

bool Timeline::stepped() const {
    return std::abs(skew() - _notedSkew) > tolerance;
}

Record Timeline::note() {
    if (stepped())
        _notedSkew = skew();
    _lowestSkew = std::min(_lowestSkew, _notedSkew);
    _notedAt = now();
    Record record{noteKey()};
    Encoder(record.value).time(_notedSkew).time(_notedAt).time(_lowestSkew);
    return record;
}

} // namespace waybill
