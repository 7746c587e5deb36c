#include "services/store/postgres/Labels.h"

#include <algorithm>

namespace waybill::postgres::labels {
namespace {

constexpr std::size_t longestText = 200;
constexpr std::size_t mostCandidates = 256;
constexpr int laneBytes = 3;
constexpr int sequenceBytes = 6;
constexpr Sequence lastSequence = (Sequence{1} << 8 * sequenceBytes) - 1;

enum Kind : char { Stamp = 's', Name = 'n', Ending = 'e', Correlation = 'c', Id = 'i' };

void appendBigEndian(std::string& out, std::uint64_t number, int bytes) {
    while (bytes-- > 0)
        out += static_cast<char>(number >> 8 * bytes);
}

/// A zero ends the text in an entry, and the highest byte is kept free as a bound.
std::string startOf(LaneId lane, Kind kind, std::string_view text) {
    std::string start;
    appendBigEndian(start, lane, laneBytes);
    start += static_cast<char>(kind);
    for (const char letter : text.substr(0, longestText))
        start += static_cast<char>(std::clamp<unsigned char>(letter, 0x01, 0xFE));
    return start;
}

std::string entryOf(LaneId lane, Kind kind, std::string_view text, Sequence sequence) {
    std::string entry = startOf(lane, kind, text) + '\0';
    appendBigEndian(entry, std::min(sequence, lastSequence), sequenceBytes);
    return entry;
}

std::string backwards(std::string_view text) {
    return {text.rbegin(), text.rend()};
}

Candidates between(Connection& connection, const std::string& after, const std::string& through,
                   std::size_t limit) {
    const Rows rows =
        connection.query("SELECT entry FROM labels WHERE entry > $1 AND entry <= $2 ORDER BY entry LIMIT $3",
                         {after, through, limit});
    Candidates found{.areAll = rows.size() < limit};
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const std::string_view entry = rows.bytes(row, 0);
        Sequence& sequence = found.sequences.emplace_back();
        for (const unsigned char byte : entry.substr(entry.size() - sequenceBytes))
            sequence = sequence << 8 | byte;
    }
    return found;
}

Candidates withText(Connection& connection, LaneId lane, Kind kind, std::string_view text, Sequence after,
                    std::size_t limit) {
    return between(connection, entryOf(lane, kind, text, after), entryOf(lane, kind, text, endOfLane), limit);
}

std::optional<Candidates> startingWith(Connection& connection, LaneId lane, Kind kind, std::string_view text,
                                       Sequence after) {
    if (text.empty())
        return std::nullopt;
    const std::string start = startOf(lane, kind, text);
    Candidates found = between(connection, start, start + '\xFF', mostCandidates);
    if (!found.areAll)
        return std::nullopt;
    std::erase_if(found.sequences, [&](Sequence sequence) { return sequence <= after; });
    std::sort(found.sequences.begin(), found.sequences.end());
    return found;
}

} // namespace

void addStamp(Array& entries, LaneId lane, const Message& message) {
    if (message.stamp != message.sequence)
        entries.add(entryOf(lane, Stamp, std::to_string(message.stamp), message.sequence));
}

void addOthers(Array& entries, LaneId lane, const Message& message) {
    const auto add = [&](Kind kind, std::string_view text) {
        if (!text.empty())
            entries.add(entryOf(lane, kind, text, message.sequence));
    };
    add(Name, message.name);
    add(Ending, backwards(message.name));
    add(Correlation, message.correlationId);
    if (message.id.firstStamp() != message.stamp)
        add(Id, message.id.hex());
}

std::vector<Sequence> withStamp(Connection& connection, LaneId lane, Sequence stamp) {
    return withText(connection, lane, Stamp, std::to_string(stamp), 0, 1).sequences;
}

std::optional<Candidates> find(Connection& connection, const Scan& scan, Sequence after) {
    const auto exactly = [&](Kind kind, std::string_view text) {
        const auto limit = std::clamp<std::size_t>(scan.maxMessages, 16, mostCandidates);
        return withText(connection, scan.lane, kind, text, after, limit);
    };
    const Selector& selector = scan.selector;
    if (selector.id)
        return exactly(Id, selector.id->hex());
    if (selector.correlationId && !selector.correlationId->empty())
        return exactly(Correlation, *selector.correlationId);
    if (selector.name && !selector.name->empty())
        return exactly(Name, *selector.name);
    if (!selector.namePattern || selector.namePattern->empty())
        return std::nullopt;

    const std::string_view pattern = *selector.namePattern;
    const auto star = pattern.find('*');
    if (star == std::string_view::npos)
        return exactly(Name, pattern);
    if (auto found = startingWith(connection, scan.lane, Name, pattern.substr(0, star), after))
        return found;
    return startingWith(connection, scan.lane, Ending, backwards(pattern.substr(pattern.rfind('*') + 1)),
                        after);
}

} // namespace waybill::postgres::labels
