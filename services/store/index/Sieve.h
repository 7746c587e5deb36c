#pragma once

#include "services/store/index/Run.h"

#include <list>
#include <map>

namespace waybill {

/// The first sequences that have any of a range of terms. A run has them in the order of the terms, so a wide
/// range takes several scans, and later ones use the result.
struct Sifting {
    /// It has all that lie between these, in order once it is done.
    Sequence after = 0;
    Sequence through = 0;
    std::vector<Sequence> sequences;
    /// The entry to go on from; unset once it is done.
    std::optional<IndexEntry> next;
    /// False for a stretch where nearly every message has such a term. It then has no sequences.
    bool helps = true;
};

/// By run and range.
using Siftings = std::map<std::tuple<std::int64_t, Term, Term>, Sifting>;

/// Finds the sequences of a run that all clues allow, for one scan. One sieve at a time may use the siftings.
class Sieve {
public:
    Sieve(Database& database, Siftings& siftings, const Run& run, const std::vector<Clue>& clues,
          Sequence after);

    /// No match lies between that sequence and the result. The sequences that it is given must rise.
    Sequence nextAfter(Sequence sequence);
    /// A larger step with a range that is no help yet.
    void siftOn();
    /// What it has cost since the last call, in rows that could have been read instead.
    std::size_t takeWork();

private:
    struct CommonTerm {
        CommonTerm(Database& database, std::int64_t run, const IndexEntry& from)
            : term(from.term), reader(database, run, from) {}

        const Term term;
        RunReader reader;
    };

    /// False if the term has more than a few sequences.
    bool keepThoseWith(const IndexEntry& from);
    Sifting& siftingOf(const Clue& range, Sequence after);
    void sift(const Clue& range, Sifting& sifting, std::size_t entries);
    /// The candidate itself if every clue allows it.
    Sequence raised(Sequence candidate);

    Database& _database;
    Siftings& _siftings;
    const Run& _run;
    /// Those that have all the rare terms; unset if there is no such term.
    std::optional<std::vector<Sequence>> _few;
    std::list<CommonTerm> _common;
    std::vector<std::pair<Clue, Sifting*>> _ranges;
    std::size_t _work = 0;
};

} // namespace waybill
