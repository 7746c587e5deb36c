#include "services/store/index/Sieve.h"

#include <algorithm>
#include <utility>

namespace waybill {
namespace {

/// A term with up to so many sequences is rare.
constexpr std::size_t fewSequences = 128;
/// So many candidates are quicker to look at than one more clue.
constexpr std::size_t fewCandidates = 2;
/// After so many rounds without agreement, the scan gets its turn to stop.
constexpr int mostRounds = 64;

constexpr std::size_t entriesSiftedAtOnce = 2048;
constexpr std::size_t entriesSiftedOn = 128 * 1024;
constexpr std::size_t siftedSequences = 4096;
constexpr std::size_t rememberedSiftings = 64;
/// Where reading rows was quicker than a sifting, the next one begins so many times as far ahead.
constexpr Sequence siftingPause = 32;

constexpr std::size_t rowsPerLookUp = 8;
constexpr std::size_t entriesPerRow = 32;

Sequence firstFrom(const std::vector<Sequence>& sequences, Sequence from, Sequence otherwise) {
    const auto found = std::lower_bound(sequences.begin(), sequences.end(), from);
    return found == sequences.end() ? otherwise : *found;
}

void keepTheFirst(Sifting& sifting) {
    auto& sequences = sifting.sequences;
    std::sort(sequences.begin(), sequences.end());
    sequences.erase(std::unique(sequences.begin(), sequences.end()), sequences.end());
    if (sequences.size() > siftedSequences) {
        sequences.resize(siftedSequences);
        sifting.through = sequences.back();
    }
}

/// Those that are quick to make again go first.
void forgetSome(Siftings& siftings) {
    std::erase_if(siftings, [](const auto& each) {
        const Sifting& sifting = each.second;
        return sifting.helps && !sifting.next && sifting.sequences.size() < entriesSiftedAtOnce;
    });
    if (siftings.size() > rememberedSiftings / 2)
        siftings.clear();
}

} // namespace

Sieve::Sieve(Database& database, Siftings& siftings, const Run& run, const std::vector<Clue>& clues,
             Sequence after)
    : _database(database), _siftings(siftings), _run(run) {
    if (siftings.size() > rememberedSiftings)
        forgetSome(siftings);
    std::vector<Term> common;
    for (const Clue& clue : clues) {
        if (clue.isRange()) {
            Sifting& sifting = siftingOf(clue, after);
            if (!sifting.helps)
                continue;
            sift(clue, sifting, entriesSiftedAtOnce);
            _ranges.emplace_back(clue, &sifting);
            if (!sifting.next && sifting.sequences.size() <= fewCandidates)
                return;
        } else if (clues.size() == 1 || !keepThoseWith({clue.first, after + 1})) {
            common.push_back(clue.first);
        } else if (_few && _few->size() <= fewCandidates) {
            return;
        }
    }
    for (const Term term : common)
        _common.emplace_back(database, run.id, IndexEntry{term, after + 1});
    _work += rowsPerLookUp * common.size();
}

bool Sieve::keepThoseWith(const IndexEntry& from) {
    _work += rowsPerLookUp;
    std::vector<Sequence> kept;
    RunReader reader(_database, _run.id, from);
    for (std::size_t seen = 0; reader.entry().term == from.term; reader.advance()) {
        if (++seen > fewSequences)
            return false;
        if (!_few || std::binary_search(_few->begin(), _few->end(), reader.entry().sequence))
            kept.push_back(reader.entry().sequence);
    }
    _few = std::move(kept);
    return true;
}

Sifting& Sieve::siftingOf(const Clue& range, Sequence after) {
    Sifting& sifting = _siftings[{_run.id, range.first, range.last}];
    if (sifting.next && after >= sifting.through) {
        const Sequence end = after + siftingPause * (sifting.through - sifting.after);
        sifting = {.after = sifting.after, .through = std::min(end, _run.through), .helps = false};
    } else if (after < sifting.after || after >= sifting.through) {
        sifting = {after, _run.through, {}, IndexEntry{range.first}};
    }
    return sifting;
}

// If a read throws, the slice is done again, which only adds sequences that it has.
void Sieve::sift(const Clue& range, Sifting& sifting, std::size_t entries) {
    if (!sifting.next)
        return;
    RunReader reader(_database, _run.id, *sifting.next);
    std::size_t seen = 0;
    const auto cost = [&] { return seen + entriesPerRow * rowsPerLookUp * reader.pagesRead(); };
    for (; cost() < entries && reader.entry().term <= range.last; ++seen) {
        const auto [term, sequence] = reader.entry();
        if (sequence <= sifting.after) {
            reader.skipTo({term, sifting.after + 1});
        } else if (sequence > sifting.through) {
            reader.skipTo({term + 1});
        } else {
            sifting.sequences.push_back(sequence);
            if (sifting.sequences.size() == 2 * siftedSequences)
                keepTheFirst(sifting);
            reader.advance();
        }
    }
    _work += cost() / entriesPerRow;
    sifting.next = reader.entry();
    if (reader.entry().term > range.last) {
        keepTheFirst(sifting);
        sifting.next.reset();
    }
}

void Sieve::siftOn() {
    for (const auto& [range, sifting] : _ranges)
        if (sifting->next)
            return sift(range, *sifting, entriesSiftedOn);
}

Sequence Sieve::raised(Sequence candidate) {
    const Sequence none = _run.through + 1;
    if (_few)
        candidate = firstFrom(*_few, candidate, none);
    for (const auto& range : _ranges)
        if (const Sifting& sifting = *range.second; !sifting.next && candidate <= sifting.through)
            candidate = firstFrom(sifting.sequences, candidate, sifting.through + 1);
    for (auto& [term, reader] : _common) {
        if (candidate == none)
            break;
        const std::size_t pages = reader.pagesRead();
        reader.skipTo({term, candidate});
        _work += rowsPerLookUp * (reader.pagesRead() - pages);
        candidate = reader.entry().term == term ? reader.entry().sequence : none;
    }
    return candidate;
}

Sequence Sieve::nextAfter(Sequence sequence) {
    Sequence candidate = sequence + 1;
    for (int round = 0; round < mostRounds; ++round) {
        if (const Sequence before = std::exchange(candidate, raised(candidate)); candidate == before)
            break;
        _work += _common.size() / 2;
    }
    return candidate;
}

std::size_t Sieve::takeWork() {
    return std::exchange(_work, 0);
}

} // namespace waybill
