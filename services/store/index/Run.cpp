#include "services/store/index/Run.h"

#include "services/queue/Damage.h"

#include <algorithm>

// A page is a row of groups. A group is its last term, its last sequence and a text of entries, so a reader
// can pass over it. An entry is written against the one before it in the page: with the same term, as twice
// the step of the sequence; otherwise as twice the step of the term plus one, and the XOR of the sequences.
namespace waybill {
namespace {

constexpr std::size_t groupBytes = 256;
/// With one more group, the row still fits in a page of the database.
constexpr std::size_t pageBytes = Database::pageSize - groupBytes - 128;

/// A page's key is that of its run and its last term, or the next one after those in use. So most pages are
/// found by their key, which takes half as long as the way through the table's index.
constexpr int keyBitsOfRun = 20;
constexpr int keyBitsOfTerm = 42;

std::int64_t keyOf(std::int64_t run, Term term) {
    // The spare bit leaves room for pages whose key is taken.
    return (run % (1 << keyBitsOfRun)) << (keyBitsOfTerm + 1) |
           static_cast<std::int64_t>(term >> (termBits - keyBitsOfTerm));
}

[[noreturn]] void damaged(const FormatError& error) {
    throw StoreDamaged(std::string("the store is damaged: in a page of the index, ") + error.what());
}

} // namespace

void RunWriter::add(const IndexEntry& entry) {
    if (entry.term == _last.term)
        Encoder(_group).number(2 * (entry.sequence - _last.sequence));
    else
        Encoder(_group).number(2 * (entry.term - _last.term) + 1).number(entry.sequence ^ _last.sequence);
    _last = entry;
    if (_group.size() < groupBytes)
        return;
    endGroup();
    if (_page.size() >= pageBytes)
        finish();
}

void RunWriter::endGroup() {
    if (!_group.empty())
        Encoder(_page).number(_last.term).number(_last.sequence).text(_group);
    _group.clear();
}

void RunWriter::finish() {
    endGroup();
    if (_page.empty())
        return;
    const auto lastKey = _database.number("SELECT max(key) FROM index_pages WHERE key <= ?",
                                          keyOf(_run, 0) | ((std::int64_t{2} << keyBitsOfTerm) - 1));
    _database.run("INSERT INTO index_pages VALUES (?, ?, ?, ?, ?)",
                  std::max(keyOf(_run, _last.term), lastKey + 1), _run, _last.term, _last.sequence, _page);
    _page.clear();
    _last = {};
}

RunReader::RunReader(Database& database, std::int64_t run, const IndexEntry& from)
    : _database(database), _run(run) {
    // All of the run's earlier pages end with lesser terms.
    if (auto page = _database.query("SELECT term, sequence, entries, run FROM index_pages WHERE key >= ?",
                                    keyOf(run, from.term));
        page.next() && page.number(3) == run && IndexEntry{page.count(0), page.count(1)} >= from)
        take(page);
    else
        loadPageWith(from);
    skipTo(from);
}

void RunReader::loadPageWith(const IndexEntry& wanted) {
    if (auto page = _database.query("SELECT term, sequence, entries FROM index_pages WHERE run = ? AND "
                                    "(term, sequence) >= (?, ?) ORDER BY term, sequence",
                                    _run, wanted.term, wanted.sequence);
        page.next())
        take(page);
    else
        _entry = _lastOfPage = end;
}

void RunReader::take(const Query& page) {
    ++_pagesRead;
    _lastOfPage = {page.count(0), page.count(1)};
    _groups = Decoder(_page = page.blob(2));
    _lastOfGroup = {};
    enterGroup();
    advance();
}

void RunReader::enterGroup() try {
    _entry = _lastOfGroup;
    _lastOfGroup = {_groups.number(), _groups.number()};
    _entries = Decoder(_groups.text());
} catch (const FormatError& error) {
    damaged(error);
}

void RunReader::advance() try {
    if (_entry == _lastOfPage)
        return loadPageWith({_entry.term, _entry.sequence + 1});
    if (_entries.atEnd())
        enterGroup();
    if (const auto step = _entries.number(); step % 2 == 0)
        _entry.sequence += step / 2;
    else
        _entry = {_entry.term + step / 2, _entry.sequence ^ _entries.number()};
} catch (const FormatError& error) {
    damaged(error);
}

void RunReader::skipTo(const IndexEntry& wanted) {
    if (_lastOfPage < wanted)
        loadPageWith(wanted);
    while (_entry < wanted && _lastOfGroup < wanted)
        enterGroup();
    while (_entry < wanted)
        advance();
}

} // namespace waybill
