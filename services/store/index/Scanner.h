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

    /// A lane, and a selector's correlation id, name and pattern.
    using Sought = std::tuple<LaneId, std::optional<std::string>, std::optional<std::string>,
                              std::optional<std::string>>;

    /// Stretches in which no message is what was sought, from the last sequence of each to the one before its
    /// first. Messages are only ever added at the end, so this stays true, and a reader that repeats its
    /// selector goes on where it was.
    using Barren = std::map<Sequence, Sequence>;
    static void add(Barren& barren, Sequence after, Sequence through);

    Database& _database;
    MessageTable& _messages;
    SelectorIndex& _index;
    std::map<Sought, Barren> _barren;
    Siftings _siftings;
};

} // namespace waybill
