#include "services/store/repair/JournalRemains.h"

#include <Poco/NumberParser.h>
#include <fcntl.h>

#include <algorithm>

namespace waybill {

JournalRemains::JournalRemains(const std::filesystem::path& folder, std::optional<std::uint64_t> salt)
    : _name{folder} {
    if (exists(folder))
        for (const auto& file : std::filesystem::directory_iterator(folder))
            if (Poco::UInt64 segment = 0;
                Poco::NumberParser::tryParseUnsigned64(file.path().filename(), segment) &&
                file.path() == _name.pathOf(segment))
                _sizes[segment] = file.file_size();
    for (auto segment = _sizes.begin(); !salt && segment != _sizes.end(); ++segment)
        salt = SegmentReader::saltOf(folder, segment->first);
    _name.salt = salt.value_or(1);
}

std::uint64_t JournalRemains::unbrokenFrom() const {
    std::uint64_t first = _sizes.empty() ? 0 : _sizes.rbegin()->first;
    while (first > 1 && has(first - 1))
        --first;
    return first;
}

std::vector<std::string>
JournalRemains::read(Place from, Place to,
                     const std::function<void(const Changes&, std::uint64_t)>& visit) const {
    std::vector<std::string> faults;
    std::uint64_t expected = from.segment;
    for (auto entry = _sizes.lower_bound(from.segment); entry != _sizes.end() && entry->first <= to.segment;
         ++entry) {
        const auto [segment, size] = *entry;
        if (expected != 0 && segment != expected)
            faults.push_back(nameOf(expected) + " is missing");
        const Place start{segment, segment == from.segment ? from.offset : 0};
        const bool hasEnded = readSegment(start, to, visit, faults);
        if (size < start.offset || (!hasEnded && hasEntriesAfter(segment)))
            faults.push_back(nameOf(segment) + " is cut short");
        expected = hasEnded ? segment + 1 : 0;
    }
    if (expected != 0)
        faults.push_back(nameOf(expected) + " is missing");
    return faults;
}

bool JournalRemains::readSegment(Place from, Place to,
                                 const std::function<void(const Changes&, std::uint64_t)>& visit,
                                 std::vector<std::string>& faults) const try {
    const SegmentReader reader(_name, from.segment);
    const bool isLast = !hasEntriesAfter(from.segment);
    for (std::optional offset = from.offset; offset && (from.segment < to.segment || *offset < to.offset);) {
        const auto entry = reader.entryAt(*offset);
        if (!entry) {
            const auto damaged = *offset;
            offset = reader.firstEntryFrom(damaged + sizeof damaged);
            if (offset)
                faults.push_back(nameOf(from.segment) + " has lost a commit at byte " +
                                 std::to_string(damaged));
            continue;
        }
        if (isLast && from.segment < to.segment && reader.wasCutShort(*offset, *entry))
            break;
        visit(changesOf(*entry), from.segment);
        if (entry->endsSegment)
            return true;
        offset = entry->end;
    }
    return false;
} catch (const BytesMissing& error) {
    faults.emplace_back(error.what());
    return false;
}

std::string JournalRemains::body(Place place, std::uint64_t size) try {
    if (!_open || _openSegment != place.segment) {
        _openSegment = place.segment;
        _open.emplace(_name.pathOf(place.segment), O_RDONLY);
    }
    return _open->readUpTo(std::min(place.offset, _sizes.at(place.segment)),
                           std::min(size, Journal::segmentBytes));
} catch (const BytesMissing&) {
    return {};
}

bool JournalRemains::hasEntriesAfter(std::uint64_t segment) const {
    return std::any_of(_sizes.upper_bound(segment), _sizes.end(),
                       [](const auto& later) { return later.second != 0; });
}

std::string JournalRemains::nameOf(std::uint64_t segment) const {
    return JournalName{_name.folder.filename()}.pathOf(segment);
}

} // namespace waybill
