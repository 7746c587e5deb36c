#pragma once

#include "services/store/SelectorIndex.h"

namespace waybill {

/// Answers Store::scan by the quickest way: a stamp's key, the index, or row by row.
class Scanner {
public:
    Scanner(Database& database, MessageTable& messages, SelectorIndex& index)
        : _database(database), _messages(messages), _index(index) {}

    Page scan(const Scan& scan);

private:
    class Search;

    /// Sequences of a lane between which no name matches a pattern. Messages are only ever added at
    /// the end, so this stays true, and a reader that repeats its pattern goes on where it was.
    struct Barren {
        Sequence after = 0;
        Sequence through = 0;
    };

    /// The search for a pattern's first matches among many entries of a run, which takes several scans.
    struct Sifting {
        std::int64_t run = 0;
        /// The matches between these.
        Sequence after = 0;
        Sequence through = 0;
        std::vector<Sequence> matches;
        /// The last entry that it has looked at; an empty key once it is done.
        std::string key;
        Sequence sequence = 0;
    };

    Database& _database;
    MessageTable& _messages;
    SelectorIndex& _index;
    std::map<std::pair<LaneId, std::string>, Barren> _barren;
    std::map<std::pair<LaneId, std::string>, Sifting> _siftings;
};

} // namespace waybill
