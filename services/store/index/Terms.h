#pragma once

#include "services/queue/Selector.h"

namespace waybill {

/// What the index finds a message by: seven letters from any place in its name, or a hash of its name, of a
/// start of that, of its correlation id or of its id. Messages that have a selector's terms are only
/// candidates. Terms are stored, so another way to make them needs a migration.
using Term = std::uint64_t;
inline constexpr int termBits = 49;

/// Appends them. An id is left out if it leads to the message by its stamp.
void addTerms(const Message& message, std::vector<Term>& terms);

/// Each match of a selector has one of the terms from `first` to `last`.
struct Clue {
    Term first = 0;
    Term last = 0;

    /// As for a piece of a pattern that is shorter than a term.
    bool isRange() const { return first != last; }
    bool operator==(const Clue&) const = default;
};

/// Single terms come first, and then the narrowest ranges. Empty if the index is no help.
std::vector<Clue> cluesOf(const Selector& selector);

} // namespace waybill
