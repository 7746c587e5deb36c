#pragma once

#include "services/queue/Codec.h"
#include "services/store/Database.h"
#include "services/store/index/Terms.h"

namespace waybill {

/// A part of a lane's index: the entries of a range of sequences, sorted and packed into pages.
struct Run {
    std::int64_t id = 0;
    Sequence after = 0;
    Sequence through = 0;
    std::uint64_t entries = 0;
    /// Messages that have left since it was last counted.
    std::uint64_t removals = 0;
};

struct IndexEntry {
    Term term = 0;
    Sequence sequence = 0;

    // NOLINTNEXTLINE(modernize-use-nullptr): the compiler writes the 0
    auto operator<=>(const IndexEntry&) const = default;
};

/// Adds pages to the end of a run, inside one transaction.
class RunWriter {
public:
    RunWriter(Database& database, std::int64_t run) : _database(database), _run(run) {}

    /// In order.
    void add(const IndexEntry& entry);
    /// Writes the page that is not full.
    void finish();

private:
    void endGroup();

    Database& _database;
    const std::int64_t _run;
    std::string _page;
    std::string _group;
    IndexEntry _last;
};

/// Goes through a run's entries in order. It keeps a copy of its page, so the database may change meanwhile.
class RunReader {
public:
    /// What it stands at after the last entry. It is greater than all.
    static constexpr IndexEntry end{Term{1} << termBits};

    /// Stands at the first entry that is not less than that one.
    RunReader(Database& database, std::int64_t run, const IndexEntry& from);
    RunReader(const RunReader&) = delete;
    RunReader& operator=(const RunReader&) = delete;

    const IndexEntry& entry() const { return _entry; }
    void advance();
    /// Never goes back.
    void skipTo(const IndexEntry& wanted);
    std::size_t pagesRead() const { return _pagesRead; }

private:
    void loadPageWith(const IndexEntry& wanted);
    void take(const Query& page);
    void enterGroup();

    Database& _database;
    const std::int64_t _run;
    std::size_t _pagesRead = 0;
    std::string _page;
    /// What is left of the page and of its current group, and the last entry of each.
    Decoder _groups{{}};
    Decoder _entries{{}};
    IndexEntry _lastOfPage;
    IndexEntry _lastOfGroup;
    IndexEntry _entry;
};

} // namespace waybill
