#include "services/store/index/RunMerger.h"

namespace waybill {

RunMerger::RunMerger(Database& database, const std::vector<std::int64_t>& sources, Sequence first)
    : _first(first) {
    for (const auto run : sources) {
        _sources.emplace_back(database, run, IndexEntry());
        enqueue(_sources.size() - 1);
    }
}

void RunMerger::enqueue(std::size_t source) {
    if (const IndexEntry& entry = _sources[source].entry(); entry != RunReader::end)
        _next.push(entry.term * mostSources + source);
}

bool RunMerger::copy(std::size_t entries, RunWriter target) {
    while (entries > 0 && !_next.empty()) {
        const Term term = _next.top() / mostSources;
        const std::size_t place = _next.top() % mostSources;
        _next.pop();
        for (RunReader& source = _sources[place]; entries > 0 && source.entry().term == term; --entries) {
            if (source.entry().sequence >= _first) {
                target.add(source.entry());
                ++_copied;
            }
            source.advance();
        }
        enqueue(place);
    }
    target.finish();
    return !_next.empty();
}

} // namespace waybill
