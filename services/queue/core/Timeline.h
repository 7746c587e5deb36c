#pragma once

#include "services/queue/Store.h"

#include <atomic>

namespace waybill {

/// The time by which messages expire and fall due. It follows the steady clock while the server runs,
/// and the wall clock across a restart. Steps of the wall clock are noted in the store, so that
/// they take no effect after a restart either.
class Timeline {
public:
    /// It is the wall clock's time until restore().
    explicit Timeline(const Clock& clock) : _clock(clock), _origin(clock.wall() - clock.steady()) {}

    void restore(Store& store);

    Millis now() const { return _origin + _clock.steady(); }
    Millis wall() const { return _clock.wall(); }
    /// How far the timeline is ahead of the wall clock.
    Millis skew() const { return now() - wall(); }

    /// Whether the wall clock has stepped since the last note.
    bool stepped() const;
    /// Whether a commit that happens anyway should carry a new note.
    bool noteIsOld() const { return now() - _notedAt > minute; }
    /// The caller commits it.
    Record note();

private:
    const Clock& _clock;
    std::atomic<Millis> _origin;
    Millis _notedSkew = 0;
    Millis _notedAt = 0;
    Millis _lowestSkew = 0;
};

} // namespace waybill
