#include "services/store/repair/Survey.h"

#include "services/queue/Topology.h"
#include "services/store/BodyBlocks.h"
#include "services/store/Replacement.h"
#include "services/store/RowFormat.h"
#include "services/store/repair/CatalogueRemains.h"
#include "services/store/repair/JournalRemains.h"
#include "services/store/repair/LooseRows.h"
#include "services/store/repair/Rebuilder.h"

#include <algorithm>
#include <fstream>

namespace waybill {
namespace {

namespace fs = std::filesystem;
using Key = MessageTable::Key;
using Type = RowChange::Type;

constexpr Place endOfJournal{std::numeric_limits<std::uint64_t>::max()};

class FoundFile : public BodyFile {
public:
    FoundFile(fs::path path, std::uint64_t id) : _path(std::move(path)), _id(id) {}

    std::uint64_t id() const override { return _id; }
    std::unique_ptr<Reader> open() const override { return openBodyFile(_path); }

private:
    const fs::path _path;
    const std::uint64_t _id;
};

/// What some changes of a row add up to.
struct FoundRow {
    Type type = Type::Replace;
    std::string header;
    Place place;
    std::uint64_t size = 0;
    std::string bytes;
    /// Whether its removal may have been in a segment that is gone.
    bool isBeforeGap = false;

    static FoundRow of(const StoredRow& row, bool isBeforeGap = false) {
        return {Type::Add, std::string(row.header), row.place, row.size, std::string(row.bytes), isBeforeGap};
    }
    StoredRow view() const { return {header, place, size, bytes}; }
};

using FoundRows = std::map<Key, FoundRow>;

void apply(const RowChange& change, FoundRows& rows, bool isBeforeGap = false) {
    FoundRow& row = rows[MessageTable::keyOf(change.lane, change.sequence)];
    if (change.type == Type::Replace)
        row.header = change.row.header;
    else
        row = change.type == Type::Add ? FoundRow::of(change.row, isBeforeGap) : FoundRow{Type::Remove};
}

/// Unset if the header is damaged.
std::optional<BodyReference> readHeaderOf(Key key, const StoredRow& row, Message& message) try {
    return readHeader(row.header, MessageTable::laneIn(key), MessageTable::sequenceIn(key), message);
} catch (const StoreDamaged&) {
    return std::nullopt;
}

class Survey {
public:
    Survey(const fs::path& directory, const SurveyOptions& options)
        : _directory(directory), _options(options), _rebuilder(options.rebuilder) {}

    StoreFindings run() {
        openFiles();
        if (std::string met; std::getline(std::ifstream(_directory / damageNote), met))
            note("the server stopped with: " + met);
        readTail();
        readLanes();
        readRecordsAndHistory();
        readMessages();
        _tally->conclude(_findings);
        return std::move(_findings);
    }

private:
    void note(std::string fault) {
        if (!fault.empty() &&
            std::find(_findings.faults.begin(), _findings.faults.end(), fault) == _findings.faults.end())
            _findings.faults.push_back(std::move(fault));
    }

    void noteMissing(const std::string& fault) {
        if (_options.needsAllFiles)
            throw StoreError(
                fault +
                "; put it back, restore a backup, or keep what is left with 'waybill verify --repair'");
        note(fault);
    }

    void openFiles() {
        if (!exists(_directory / "messages.db") && !exists(_directory / "journal"))
            throw StoreError("there is no store in " + _directory.string());
        try {
            _catalogue.emplace(_directory / "messages.db");
        } catch (const StoreDamaged&) {
            noteMissing("messages.db was missing or empty, or its first page is destroyed");
        }
        const auto position = _catalogue ? _catalogue->position() : std::nullopt;
        _journal.emplace(_directory / "journal", position ? std::optional(position->salt) : std::nullopt);
        // A commit that is applied twice changes nothing.
        _tailStart = position ? position->written : Place{_journal->unbrokenFrom()};
    }

    void readTail() {
        const auto visit = [&](const Changes& changes, std::uint64_t) {
            for (const RowChange& change : changes.rows)
                apply(change, _tailRows);
            for (const LaneState& lane : changes.lanes)
                _lanes[lane.id] = lane;
            _tailRecords.insert(_tailRecords.end(), changes.records.begin(), changes.records.end());
            if (!changes.history.empty())
                _tailHistory += changes.history;
        };
        for (const std::string& fault : _journal->read(_tailStart, endOfJournal, visit))
            fault.ends_with("is missing") ? noteMissing(fault) : note(fault);
    }

    /// The commits that the catalogue had taken in, as far as their segments are still there.
    void readOlderCommits(const std::function<void(const Changes&, bool isBeforeGap)>& visit) {
        const std::uint64_t unbrokenFrom = _journal->unbrokenFrom();
        _journal->read({}, _tailStart, [&](const Changes& changes, std::uint64_t segment) {
            visit(changes, segment < unbrokenFrom);
        });
    }

    /// Whether the journal has every commit since the store was made.
    bool journalIsWhole() const { return _journal->unbrokenFrom() == 1; }

    void readLanes() {
        if (!_catalogue ||
            !_catalogue->lanes([&](const LaneState& lane) { _lanes.emplace(lane.id, lane); })) {
            std::map<LaneId, LaneState> older;
            readOlderCommits([&](const Changes& changes, bool isBeforeGap) {
                for (const LaneState& lane : changes.lanes) {
                    older[lane.id] = lane;
                    _isOutdated[lane.id] = isBeforeGap && !_lanes.contains(lane.id);
                }
            });
            _lanes.merge(older);
            if (!journalIsWhole())
                note("the list of queues is damaged, so messages may be lost without being counted");
        }
        std::vector<LaneState> lanes;
        lanes.reserve(_lanes.size());
        for (const auto& entry : _lanes)
            lanes.push_back(entry.second);
        _tally.emplace(lanes, _options.progress);
        if (_rebuilder)
            _rebuilder->setLanes(lanes);
    }

    void readRecordsAndHistory() {
        const auto keep = [&](const Record& record) {
            if (_rebuilder)
                _rebuilder->add(record);
        };
        if (!_catalogue || !_catalogue->records(keep)) {
            readOlderCommits([&](const Changes& changes, bool) {
                std::for_each(changes.records.begin(), changes.records.end(), keep);
            });
            // Again, since the catalogue's are the later ones.
            if (_catalogue)
                _catalogue->records(keep);
            if (!journalIsWhole())
                note("pauses, idempotency keys or marks of links may be lost, so a repeated message may be "
                     "stored twice");
        }
        std::for_each(_tailRecords.begin(), _tailRecords.end(), keep);

        const auto keepHistory = [&](std::string_view piece) {
            if (_rebuilder && !piece.empty())
                _rebuilder->addHistory(piece);
        };
        if (_catalogue && !_catalogue->history(keepHistory))
            note("a part of the history is lost");
        keepHistory(_tailHistory);
    }

    void readMessages() {
        CatalogueRemains::Holes holes{{std::numeric_limits<Key>::min(), std::numeric_limits<Key>::max()}};
        if (_catalogue) {
            holes = _catalogue->messages(
                [&](Key key, StoredRow row) { return !outlastsTail(key, row) || keep(key, row); });
            const std::string fault = _catalogue->fault();
            note(fault.empty() && !holes.empty() ? "messages.db has rows that cannot be read" : fault);
        }
        for (const auto& [key, row] : _tailRows)
            if (row.type == Type::Add)
                keep(key, row.view());
        if (!holes.empty())
            fill(holes);
    }

    /// False if the tail removes the row or adds it. Otherwise gives it its latest header.
    bool outlastsTail(Key key, StoredRow& row) const {
        const auto change = _tailRows.find(key);
        if (change != _tailRows.end() && change->second.type == Type::Replace)
            row.header = change->second.header;
        return change == _tailRows.end() || change->second.type == Type::Replace;
    }

    void fill(const CatalogueRemains::Holes& holes) {
        const auto isInHole = [&](Key key) {
            const auto after = holes.upper_bound(key);
            return after != holes.begin() && key <= std::prev(after)->second;
        };
        FoundRows found;
        if (const fs::path file = _directory / "messages.db"; exists(file)) {
            visitLooseRows(file, [&](Key key, const StoredRow& row) {
                if (Message header; isInHole(key) && readHeaderOf(key, row, header))
                    found.emplace(key, FoundRow::of(row));
            });
        }
        readOlderCommits([&](const Changes& changes, bool isBeforeGap) {
            for (const RowChange& change : changes.rows)
                if (const Key key = MessageTable::keyOf(change.lane, change.sequence); isInHole(key))
                    apply(change, found, isBeforeGap && !found.contains(key));
        });

        std::map<LaneId, Usage> recovered;
        for (auto entry = found.begin(); entry != found.end();) {
            StoredRow row = entry->second.view();
            Message header;
            const bool isThere = entry->second.type == Type::Add && outlastsTail(entry->first, row);
            if (const auto body = isThere ? readHeaderOf(entry->first, row, header) : std::nullopt) {
                entry->second.header = std::string(row.header);
                recovered[MessageTable::laneIn((entry++)->first)] += {1, body->size};
            } else {
                entry = found.erase(entry);
            }
        }
        for (const auto& [lane, usage] : recovered)
            keepRecovered(lane, usage, found);
    }

    /// A message that was removed must not come back unnoticed, and the lane's depth tells whether one would.
    void keepRecovered(LaneId lane, Usage usage, const FoundRows& found) {
        const bool isKnown = _lanes.contains(lane) && !_isOutdated[lane];
        const Usage expected = isKnown ? _lanes.at(lane).usage : Usage{};
        const auto isExpected = [&](const Usage& some) {
            return isKnown && some.messages == expected.messages && some.bytes == expected.bytes;
        };
        if (isExpected(_tally->foundIn(lane)))
            return;
        usage += _tally->foundIn(lane);
        const auto end = found.upper_bound(MessageTable::keyOf(lane, endOfLane));
        for (auto row = found.lower_bound(MessageTable::keyOf(lane, 0)); row != end; ++row)
            keep(row->first, row->second.view(),
                 isExpected(usage) || (usage.messages < expected.messages && !row->second.isBeforeGap)
                     ? Trust::Recovered
                     : Trust::Doubtful);
    }

    enum class Trust { Sound, Recovered, Doubtful };

    /// False if its header is damaged.
    bool keep(Key key, const StoredRow& row, Trust trust = Trust::Sound) {
        const auto message = std::make_shared<Message>();
        const auto reference = readHeaderOf(key, row, *message);
        if (!reference)
            return false;
        if (trust == Trust::Sound && row.place.segment != 0 && !_journal->has(row.place.segment))
            noteMissing(JournalName{"journal"}.pathOf(row.place.segment).string() + " is missing");
        message->body = bodyOf(row, *reference);
        const LaneId lane = MessageTable::laneIn(key);
        _tally->add(lane, *message);
        if (!_rebuilder)
            return true;

        const auto state = _lanes.find(lane);
        if (state == _lanes.end())
            _rebuilder->addDeadLetter(*message, {{}, deadLetterQueue},
                                      "the name of its queue was lost to damage in the store");
        else if (needsSettingAside(*message))
            _rebuilder->addDeadLetter(*message, state->second.queue.address, damagedBodyReason);
        else if (trust == Trust::Doubtful)
            _rebuilder->addDeadLetter(
                *message, state->second.queue.address,
                "it was recovered from damage in the store, and may have been delivered before");
        else
            _rebuilder->add(lane, message);
        return true;
    }

    Body bodyOf(const StoredRow& row, const BodyReference& reference) {
        if (reference.file == 0)
            return bodyFrom(row.place.segment == 0 ? std::string(row.bytes)
                                                   : _journal->body(row.place, row.size),
                            reference);
        fs::path path = BodyFiles::pathIn(_directory, reference.file);
        if (path.empty())
            return bodyFrom({}, reference);
        return {std::make_shared<FoundFile>(std::move(path), reference.file), reference.size,
                reference.checksum};
    }

    const fs::path& _directory;
    const SurveyOptions& _options;
    Rebuilder* const _rebuilder;
    std::optional<CatalogueRemains> _catalogue;
    std::optional<JournalRemains> _journal;
    std::optional<Tally> _tally;
    StoreFindings _findings;
    std::map<LaneId, LaneState> _lanes;
    /// Whether a later state of the lane may have been in a segment that is gone.
    std::map<LaneId, bool> _isOutdated;

    /// The tail is the commits that the catalogue has yet to take in.
    Place _tailStart;
    FoundRows _tailRows;
    std::vector<Record> _tailRecords;
    std::string _tailHistory;
};

} // namespace

StoreFindings surveyStore(const fs::path& directory, const SurveyOptions& options) {
    return Survey(directory, options).run();
}

} // namespace waybill
