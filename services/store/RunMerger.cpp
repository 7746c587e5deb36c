#include "services/store/RunMerger.h"

#include <algorithm>

namespace waybill {
namespace {

constexpr std::size_t bytesAhead = 8 * 1024;

constexpr auto comesLater = [](const auto* left, const auto* right) {
    return left->ahead.front() > right->ahead.front();
};

} // namespace

RunMerger::RunMerger(Database& database, const std::vector<std::int64_t>& sources, std::int64_t target,
                     Sequence first)
    : _database(database), _target(target), _first(first) {
    for (const auto run : sources) {
        Source& source = _sources.emplace_back(Source{run});
        readAhead(source, {});
        if (!source.ahead.empty())
            _heap.push_back(&source);
    }
    std::make_heap(_heap.begin(), _heap.end(), comesLater);
}

void RunMerger::readAhead(Source& source, const Entry& after) {
    auto entries =
        _database.query("SELECT key, sequence FROM index_entries WHERE run = ? AND (key, sequence) > "
                        "(?, ?) ORDER BY key, sequence",
                        source.run, after.first, after.second);
    for (std::size_t bytes = 0; bytes < bytesAhead && entries.next();)
        bytes += sizeof(Entry) + source.ahead.emplace_back(entries.blob(0), entries.count(1)).first.size();
}

bool RunMerger::copy(std::size_t entries) {
    for (; entries > 0 && !_heap.empty(); --entries) {
        std::pop_heap(_heap.begin(), _heap.end(), comesLater);
        Source& source = *_heap.back();
        const Entry entry = std::move(source.ahead.front());
        source.ahead.pop_front();
        if (entry.second >= _first) {
            _database.run("INSERT INTO index_entries VALUES (?, ?, ?)", _target, entry.first, entry.second);
            ++_copied;
        }
        if (source.ahead.empty())
            readAhead(source, entry);
        if (source.ahead.empty())
            _heap.pop_back();
        else
            std::push_heap(_heap.begin(), _heap.end(), comesLater);
    }
    return !_heap.empty();
}

} // namespace waybill
