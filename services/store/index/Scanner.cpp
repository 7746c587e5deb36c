#include "services/store/index/Scanner.h"

#include <algorithm>

namespace waybill {
namespace {

/// Rows that one scan looks at, so that commits get their turn.
constexpr std::size_t rowsPerScan = 4096;
constexpr std::size_t rowsPerGlance = 256;
/// More rows than this are worth an index, or a jump.
constexpr std::size_t manyRows = 1024;
/// Going to a candidate costs as much as so many rows. Where candidates lie closer, all rows are read.
constexpr std::size_t rowsPerJump = 4;
constexpr std::size_t denseRows = 64;
constexpr std::size_t rememberedSelectors = 4096;
constexpr std::size_t rememberedStretches = 4;
constexpr std::size_t fewRuns = 4;

} // namespace

/// One scan. Its steps return false when the page is full or the scan has done its share of work.
class Scanner::Search {
public:
    Search(Scanner& scanner, const Scan& scan, const Barren& barren)
        : _scanner(scanner), _scan(scan), _clues(cluesOf(scan.selector)), _barren(barren),
          _share(scan.isGlance ? rowsPerGlance : rowsPerScan), _position(scan.after) {}

    Page run() {
        Page page;
        if (!toEnd())
            page.scannedThrough = _position;
        page.messages = _found;
        return page;
    }

    /// Up to where the scan met no match.
    Sequence barrenThrough() const { return _found.empty() ? _position : _found.front()->sequence - 1; }
    /// Then it is not worth remembering.
    bool wasQuick() const { return _work <= 8 * rowsPerJump; }

private:
    bool toEnd() {
        for (;;) {
            if (!passBarren())
                return false;
            const Run* run = _clues.empty() ? nullptr : _scanner._index.runAfter(_scan.lane, _position);
            if (!run)
                return readTail();
            if (!(_position < run->after ? readRows(run->after) : readRun(*run)))
                return false;
        }
    }

    /// Even a glance closes a short gap before a stretch, so that the next one need not.
    bool passBarren() {
        for (auto stretch = _barren.upper_bound(_position); stretch != _barren.end(); ++stretch) {
            if (const Sequence after = stretch->second; _position < after) {
                const auto gap = _scanner._messages.count(_scan.lane, _position, after, manyRows);
                if (gap == manyRows)
                    return true;
                _share += gap;
                if (!readRows(after))
                    return false;
            }
            _position = stretch->first;
        }
        return true;
    }

    bool readTail() {
        const auto before = _work;
        const bool atEnd = readRows(endOfLane);
        if (!_clues.empty() && _work - before > manyRows)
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
        Sieve sieve(_scanner._database, _scanner._siftings, run, _clues, _position);
        // Each scan reads some rows, so it gets on even if its sifting is dropped again and again.
        for (std::size_t rows = 0, misses = 0;;) {
            const Sequence next = sieve.nextAfter(_position);
            _work += sieve.takeWork();
            if (next > run.through)
                break;
            // Neighbours that were put far apart in time are far apart in their sequences.
            rows =
                std::clamp<std::size_t>(next - _position < rowsPerJump ? 2 * rows : misses / 4, 1, denseRows);
            _position = next - 1;
            _work += rowsPerJump;
            const std::size_t found = _found.size();
            const bool goesOn = readRows(run.through, rows);
            misses = _found.size() == found ? misses + 1 : 0;
            if (goesOn)
                continue;
            if (!isFull() && !_scan.isGlance)
                sieve.siftOn();
            return false;
        }
        if (++_runs == fewRuns)
            _scanner._index.noteSearch(_scan.lane);
        _position = run.through;
        return mayGoOn();
    }

    void add(MessagePtr message) {
        _bytes += message->footprint();
        _found.push_back(std::move(message));
    }

    bool isFull() const { return _found.size() >= _scan.maxMessages || _bytes > _scan.maxBytes; }
    bool mayGoOn() const { return _work < _share && !isFull(); }

    Scanner& _scanner;
    const Scan& _scan;
    const std::vector<Clue> _clues;
    const Barren& _barren;
    std::size_t _share;
    /// Everything up to here has been looked at.
    Sequence _position;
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
    const Barren none;
    if (selector.id || selector.selectsAll())
        return Search(*this, scan, none).run();

    Sought key(scan.lane, selector.correlationId, selector.name, selector.namePattern);
    const auto known = _barren.find(key);
    Search search(*this, scan, known == _barren.end() ? none : known->second);
    Page page = search.run();

    // A scan that got nowhere may have begun beyond the lane's end, where messages are yet to come.
    if (search.barrenThrough() <= scan.after || (known == _barren.end() && search.wasQuick()))
        return page;
    if (known == _barren.end() && _barren.size() == rememberedSelectors)
        _barren.clear();
    add(_barren[std::move(key)], scan.after, search.barrenThrough());
    return page;
}

void Scanner::add(Barren& barren, Sequence after, Sequence through) {
    for (auto touching = barren.lower_bound(after); touching != barren.end() && touching->second <= through;
         touching = barren.erase(touching)) {
        after = std::min(after, touching->second);
        through = std::max(through, touching->first);
    }
    if (barren.size() == rememberedStretches)
        barren.erase(std::min_element(barren.begin(), barren.end(), [](const auto& left, const auto& right) {
            return left.first - left.second < right.first - right.second;
        }));
    barren[through] = after;
}

} // namespace waybill
