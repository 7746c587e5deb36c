#include "services/store/Scanner.h"

#include <algorithm>
#include <utility>

namespace waybill {
namespace {

/// Rows that one scan looks at, so that commits get their turn.
constexpr std::size_t rowsPerScan = 4096;
constexpr std::size_t rowsPerGlance = 256;
/// A pattern that may match more entries of a run than this probably matches one of the next rows too.
constexpr std::size_t fewEntries = 256;
constexpr std::size_t entriesPerScan = 16 * 1024;
constexpr std::size_t rememberedPatterns = 4096;
constexpr std::size_t rememberedSiftings = 64;
constexpr std::size_t siftedMatches = 4096;
constexpr std::size_t fewRuns = 4;

/// The index keys that a selector's matches must have.
struct KeyRange {
    std::string first;
    /// Exclusive; empty if `first` is the only key.
    std::string end;
};

KeyRange startingWith(const std::string& prefix) {
    KeyRange keys{prefix, prefix.substr(0, prefix.find_last_not_of('\xFF') + 1)};
    keys.end.back() = static_cast<char>(static_cast<unsigned char>(keys.end.back()) + 1);
    return keys;
}

std::optional<KeyRange> keysOf(const Selector& selector) {
    if (selector.id)
        return KeyRange{SelectorIndex::idKey(*selector.id)};
    if (selector.correlationId && !selector.correlationId->empty())
        return KeyRange{SelectorIndex::correlationKey(*selector.correlationId)};
    if (selector.name && !selector.name->empty())
        return KeyRange{SelectorIndex::nameKey(*selector.name)};
    // An empty name has no entry.
    if (!selector.namePattern || matchesPattern(*selector.namePattern, ""))
        return std::nullopt;

    const std::string& pattern = *selector.namePattern;
    const auto star = pattern.find('*');
    const auto key = SelectorIndex::nameKey(std::string_view(pattern).substr(0, star));
    return star == std::string::npos ? KeyRange{key} : startingWith(key);
}

/// In the index of endings.
std::optional<KeyRange> endingsOf(const Selector& selector, const std::optional<KeyRange>& keys) {
    if (!keys || keys->end.empty() || selector.namePattern->ends_with('*'))
        return std::nullopt;
    const std::string_view pattern = *selector.namePattern;
    return startingWith(SelectorIndex::endingKey(pattern.substr(pattern.rfind('*') + 1)));
}

} // namespace

/// One scan. Its steps return false when the page is full or the scan has done its share of work.
class Scanner::Search {
public:
    Search(Scanner& scanner, const Scan& scan, const Barren& barren)
        : _scanner(scanner), _scan(scan), _keys(keysOf(scan.selector)),
          _endings(endingsOf(scan.selector, _keys)), _barren(barren),
          _share(scan.isGlance ? rowsPerGlance : rowsPerScan), _position(scan.after),
          _startIsCommon(_endings && scan.selector.namePattern->starts_with('*')) {}

    Page run() {
        Page page;
        if (!toEnd())
            page.scannedThrough = _position;
        page.messages = _found;
        return page;
    }

    /// Up to where the scan met no match.
    Sequence barrenThrough() const { return _found.empty() ? _position : _found.front()->sequence - 1; }

private:
    using Run = SelectorIndex::Run;

    bool toEnd() {
        for (;;) {
            if (_position < _barren.after && !readUpToBarren())
                return false;
            if (_position >= _barren.after)
                _position = std::max(_position, _barren.through);

            if (const auto read = readByEnding()) {
                if (!*read)
                    return false;
                continue;
            }
            const Run* run = _keys ? _scanner._index.runAfter(_scan.lane, _position) : nullptr;
            if (!run)
                return readTail();
            if (!(_position < run->after ? readRows(run->after) : readRun(*run)))
                return false;
        }
    }

    /// Even a glance closes a short gap, so that the next one need not.
    bool readUpToBarren() {
        const auto gap = _scanner._messages.count(_scan.lane, _position, _barren.after, 4 * fewEntries);
        if (gap == 4 * fewEntries)
            return true;
        _share += gap;
        return readRows(_barren.after);
    }

    bool readTail() {
        const auto before = _work;
        const bool atEnd = readRows(endOfLane);
        if (_keys && _work - before > 4 * fewEntries)
            _scanner._index.hurry(_scan.lane);
        return atEnd;
    }

    bool readRows(Sequence through, std::size_t atMost = rowsPerScan) {
        const auto limit = std::min(_share, _work + atMost);
        const bool whole = _scanner._messages.visit(_scan.lane, _position, through,
                                                    [&](const Message& header, const auto& load) {
                                                        _position = header.sequence;
                                                        if (_scan.selector.matches(header))
                                                            add(load());
                                                        return ++_work < limit && !isFull();
                                                    });
        if (whole && through != endOfLane)
            _position = through;
        return mayGoOn();
    }

    bool readRun(const Run& run) {
        if (_keys->end.empty())
            return readKey(run) && leave(run);
        if (const auto known = _scanner._siftings.find({_scan.lane, *_scan.selector.namePattern});
            known != _scanner._siftings.end() && known->second.key.empty() && applies(known->second, run))
            return readMatches(known->second);
        if (const auto sequences = inRange(run, *_keys)) {
            // A reader that repeats its pattern takes them one by one.
            if (sequences->size() > 1)
                siftingOfPattern() = {run.id, _position, run.through, *sequences};
            return readEntries(*sequences) && leave(run);
        }
        // The ending may be rarer.
        if (_endings && !std::exchange(_startIsCommon, true))
            return true;
        if (!readRows(run.through, 4 * fewEntries))
            return false;
        if (_position == run.through)
            return true;
        if (_endings)
            _scanner._index.wantEndings(_scan.lane);
        if (_scan.isGlance)
            return false;
        const Sifting& sifting = sift(run);
        return sifting.key.empty() && readMatches(sifting);
    }

    bool readMatches(const Sifting& sifting) {
        if (!readEntries(sifting.matches))
            return false;
        _position = std::max(_position, sifting.through);
        return mayGoOn();
    }

    bool applies(const Sifting& sifting, const Run& run) const {
        return sifting.run == run.id && _position >= sifting.after && _position < sifting.through;
    }

    Sifting& siftingOfPattern() {
        if (_scanner._siftings.size() > rememberedSiftings)
            _scanner._siftings.clear();
        return _scanner._siftings[{_scan.lane, *_scan.selector.namePattern}];
    }

    /// The rows that each scan reads first keep it going, even if its sifting is dropped again and again.
    const Sifting& sift(const Run& run) {
        const std::string& pattern = *_scan.selector.namePattern;
        Sifting& sifting = siftingOfPattern();
        if (!applies(sifting, run))
            sifting = {run.id, _position, run.through, {}, _keys->first};
        if (sifting.key.empty())
            return sifting;

        const std::string from = std::exchange(sifting.key, {});
        auto entries =
            _scanner._database.query("SELECT key, sequence FROM index_entries WHERE run = ? AND (key, "
                                     "sequence) > (?, ?) AND key < ? ORDER BY key, sequence",
                                     run.id, from, sifting.sequence, _keys->end);
        auto& matches = sifting.matches;
        for (std::size_t seen = 1; sifting.key.empty() && entries.next(); ++seen) {
            sifting.sequence = entries.count(1);
            if (sifting.sequence > sifting.after && sifting.sequence <= sifting.through &&
                matchesPattern(pattern, entries.blob(0).substr(1)))
                matches.push_back(sifting.sequence);
            if (seen == entriesPerScan)
                sifting.key = entries.blob(0);
        }
        std::sort(matches.begin(), matches.end());
        if (matches.size() > siftedMatches) {
            matches.resize(siftedMatches);
            sifting.through = matches.back();
        }
        return sifting;
    }

    /// Unset if the index of endings is no help here.
    std::optional<bool> readByEnding() {
        const Run* run = _startIsCommon
                             ? _scanner._index.runAfter(SelectorIndex::endingsOf(_scan.lane), _position)
                             : nullptr;
        const auto sequences = run && run->after <= _position ? inRange(*run, *_endings) : std::nullopt;
        return sequences ? std::optional(readEntries(*sequences) && leave(*run)) : std::nullopt;
    }

    bool leave(const Run& run) {
        if (++_runs == fewRuns)
            _scanner._index.noteSearch(_scan.lane);
        _position = run.through;
        return mayGoOn();
    }

    bool readEntries(const std::vector<Sequence>& sequences) {
        return std::all_of(std::upper_bound(sequences.begin(), sequences.end(), _position), sequences.end(),
                           [&](Sequence sequence) { return readEntry(sequence); });
    }

    /// Looks at the message of an index entry, if it is still there.
    bool readEntry(Sequence sequence) {
        _position = sequence - 1;
        ++_work;
        return readRows(sequence);
    }

    bool readKey(const Run& run) {
        auto entries = _scanner._database.query("SELECT sequence FROM index_entries WHERE run = ? AND key = "
                                                "? AND sequence > ? AND sequence <= ? ORDER BY sequence",
                                                run.id, _keys->first, _position, run.through);
        while (entries.next())
            if (!readEntry(entries.count(0)))
                return false;
        return true;
    }

    /// Unset if the range has more than a few entries.
    std::optional<std::vector<Sequence>> inRange(const Run& run, const KeyRange& keys) {
        auto entries = _scanner._database.query(
            "SELECT key, sequence FROM index_entries WHERE run = ? AND key >= ? AND key < ?", run.id,
            keys.first, keys.end);
        std::string pattern = *_scan.selector.namePattern;
        if (&keys != &*_keys)
            std::reverse(pattern.begin(), pattern.end());
        std::vector<Sequence> sequences;
        std::size_t seen = 0;
        for (; entries.next(); ++seen) {
            if (seen == fewEntries)
                return std::nullopt;
            const Sequence sequence = entries.count(1);
            if (sequence > _position && sequence <= run.through &&
                matchesPattern(pattern, entries.blob(0).substr(1)))
                sequences.push_back(sequence);
        }
        // Entries are several times cheaper than rows, and the sequences found must get their turn.
        _work = std::min(_work + seen / 8, std::max(_work, sequences.empty() ? _share : _share / 2));
        std::sort(sequences.begin(), sequences.end());
        return sequences;
    }

    void add(MessagePtr message) {
        _bytes += message->footprint();
        _found.push_back(std::move(message));
    }

    bool isFull() const { return _found.size() >= _scan.maxMessages || _bytes > _scan.maxBytes; }
    bool mayGoOn() const { return _work < _share && !isFull(); }

    Scanner& _scanner;
    const Scan& _scan;
    const std::optional<KeyRange> _keys;
    const std::optional<KeyRange> _endings;
    const Barren _barren;
    std::size_t _share;
    /// Everything up to here has been looked at.
    Sequence _position;
    bool _startIsCommon;
    std::vector<MessagePtr> _found;
    std::size_t _bytes = 0;
    std::size_t _work = 0;
    std::size_t _runs = 0;
};

Page Scanner::scan(const Scan& scan) {
    const Selector& selector = scan.selector;
    if (selector.stamp || selector.id) {
        const auto message =
            _messages.withStamp(scan.lane, selector.stamp ? *selector.stamp : selector.id->firstStamp());
        if (message && message->sequence > scan.after && selector.matches(*message))
            return {{message}};
        if (selector.stamp)
            return {};
    }
    if (!selector.namePattern || selector.id || selector.correlationId || selector.name)
        return Search(*this, scan, {}).run();

    if (_barren.size() >= rememberedPatterns)
        _barren.clear();
    Barren& barren = _barren[{scan.lane, *selector.namePattern}];
    Search search(*this, scan, barren);
    Page page = search.run();

    // A scan that got nowhere may have begun beyond the lane's end, where messages are yet to come.
    if (search.barrenThrough() <= scan.after)
        return page;
    const bool joins = scan.after <= barren.through && search.barrenThrough() >= barren.after;
    if (joins)
        barren = {std::min(scan.after, barren.after), std::max(search.barrenThrough(), barren.through)};
    else if (search.barrenThrough() > barren.through)
        barren = {scan.after, search.barrenThrough()};
    return page;
}

} // namespace waybill
