#pragma once

#include "services/store/index/SelectorIndex.h"
#include "services/store/index/Sieve.h"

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

    Database& _database;
    MessageTable& _messages;
    SelectorIndex& _index;
    std::map<std::pair<LaneId, std::string>, Barren> _barren;
    Siftings _siftings;
};

} // namespace waybill
