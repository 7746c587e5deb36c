#include "services/store/postgres/Migration.h"

#include "services/queue/Codec.h"
#include "services/store/Replacement.h"
#include "services/store/RowFormat.h"
#include "services/store/Walks.h"
#include "services/store/postgres/SharedStore.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace waybill {
namespace {

constexpr std::size_t perCommit = 1024;
constexpr StoreLimits noLimits{0, std::uint64_t{1} << 60};

/// In a source whose copy is verified; the target's name.
const RecordKey movedTo{RecordKind::Server, "moved to"};
/// In a target that may not be started yet; the source's name.
const RecordKey movingFrom{RecordKind::Server, "moving from"};

std::vector<Record> recordsOf(Store& store, RecordKind kind) {
    auto records = store.records(kind);
    std::erase_if(records,
                  [](const Record& record) { return record.key == movedTo || record.key == movingFrom; });
    std::sort(records.begin(), records.end(),
              [](const Record& left, const Record& right) { return left.key < right.key; });
    return records;
}

std::vector<LaneState> lanesOf(Store& store) {
    auto lanes = store.lanes();
    std::sort(lanes.begin(), lanes.end(),
              [](const LaneState& left, const LaneState& right) { return left.id < right.id; });
    return lanes;
}

/// The pieces that one read gives, joined with the oldest first. Moves the place on to the next read.
std::string sliceOfHistory(Store& store, HistoryPlace& from) {
    std::vector<std::string> latestFirst;
    from = store.history(from, [&](std::string_view piece) { latestFirst.emplace_back(piece); });
    return std::accumulate(latestFirst.rbegin(), latestFirst.rend(), std::string());
}

/// 0 for a small body, also for a damaged one, which travels as it is.
std::uint64_t fileOf(const Message& message) {
    return message.body.file() ? message.body.file()->id() : 0;
}

class Mover {
public:
    Mover(const Migration& migration, Store& target, std::uint64_t bytes)
        : _migration(migration), _source(migration.source), _target(target), _total(2 * bytes) {}

    void copy() {
        for (const LaneState& lane : lanesOf(_source))
            copyLane(lane);
        _bodies.clear();
        for (const RecordKind kind : recordKinds) {
            const auto records = recordsOf(_source, kind);
            for (std::span rest(records); !rest.empty();
                 rest = rest.subspan(std::min(perCommit, rest.size()))) {
                const auto some = rest.first(std::min(perCommit, rest.size()));
                commit({.records = {some.begin(), some.end()}});
            }
        }
        copyHistory();
    }

    void verify() {
        const auto compare = [&](const char* what, const std::function<void(Store&, RunningChecksum&)>& add) {
            RunningChecksum wanted;
            RunningChecksum found;
            add(_source, wanted);
            add(_target, found);
            if (wanted.value() != found.value())
                throw StoreError(std::string("the copy differs from the store in its ") + what +
                                 "; the store stays where it is");
        };
        compare("queues and messages", [this](Store& store, auto& sum) { addMessages(store, sum); });
        compare("timers", addTimers);
        compare("records", addRecords);
        compare("history", addHistory);
    }

private:
    void commit(const Batch& batch) {
        _target.commit(batch);
        _target.maintain(0, false);
    }

    void copyLane(const LaneState& lane) {
        LaneState copied = lane;
        copied.usage = {};
        forEachPage(_source, lane.id, [&](const Page& page) {
            Batch batch;
            for (const MessagePtr& message : page.messages) {
                batch.added.push_back({lane.id, withBodyInTarget(message), timerOf(*message, lane.slot)});
                copied.usage.add(*message);
                _migration.progress(_done += message->body.size(), _total);
            }
            batch.lanes = {copied};
            commit(batch);
        });
    }

    /// It is read from its end, and written from its start.
    void copyHistory() {
        std::vector<HistoryPlace> places;
        for (HistoryPlace from = endOfHistory; from != 0; sliceOfHistory(_source, from))
            places.push_back(from);
        for (; !places.empty(); places.pop_back())
            commit({.history = sliceOfHistory(_source, places.back())});
    }

    /// Messages that share a large body go on sharing it.
    MessagePtr withBodyInTarget(const MessagePtr& message) {
        if (fileOf(*message) == 0)
            return message;
        const auto [body, isNew] = _bodies.try_emplace(fileOf(*message));
        if (isNew) {
            const auto writer = _target.createBody();
            forEachPiece(*message, [&](std::string_view piece) { writer->write(piece); });
            body->second = writer->finish();
        }
        const auto moved = std::make_shared<Message>(*message);
        moved->body = body->second;
        return moved;
    }

    void addMessages(Store& store, RunningChecksum& sum) {
        for (const LaneState& lane : lanesOf(store)) {
            std::string bytes;
            Encoder out(bytes);
            out.number(lane.id).text(lane.queue.link).address(lane.queue.address).number(lane.slot);
            out.number(lane.usage.messages).number(lane.usage.bytes).number(lane.lastSequence);
            sum.add(bytes + bytesOf(lane.handovers));
            forEachPage(store, lane.id, [&](const Page& page) {
                for (const MessagePtr& message : page.messages) {
                    addMessage(*message, sum);
                    if (&store == &_target)
                        checkBody(*message);
                }
            });
        }
    }

    static void addMessage(Message message, RunningChecksum& sum) {
        sum.add(storedBytesOf(message.body));
        // Each store has its own names for large bodies.
        message.body = {nullptr, message.body.size(), message.body.checksum()};
        std::string header;
        appendHeader(header, message);
        sum.add(header);
    }

    void checkBody(const Message& message) {
        // Reading it to its end compares its checksum.
        if (fileOf(message) != 0 && _bodies.try_emplace(fileOf(message)).second)
            forEachPiece(message, [](std::string_view /*piece*/) {});
        _migration.progress(_done += message.body.size(), _total);
    }

    static void addTimers(Store& store, RunningChecksum& sum) {
        for (TimerKey after;;) {
            const TimerPage page = store.timers(after, never - 1);
            if (page.rows.empty())
                return;
            std::string bytes;
            for (const Row& row : page.rows)
                Encoder(bytes).time(row.timer).number(row.lane).number(row.message->sequence);
            sum.add(bytes);
            after = TimerKey::of(page.rows.back());
        }
    }

    static void addRecords(Store& store, RunningChecksum& sum) {
        for (const RecordKind kind : recordKinds) {
            for (const auto& [key, value, keepUntil] : recordsOf(store, kind)) {
                std::string bytes;
                Encoder(bytes).number(static_cast<int>(kind)).text(key.name).text(value).time(keepUntil);
                sum.add(bytes);
            }
        }
    }

    /// Backwards, so that it does not matter where a store divides it.
    static void addHistory(Store& store, RunningChecksum& sum) {
        for (HistoryPlace from = endOfHistory; from != 0;)
            from = store.history(
                from, [&](std::string_view piece) { sum.add(std::string(piece.rbegin(), piece.rend())); });
    }

    const Migration& _migration;
    Store& _source;
    Store& _target;
    const std::uint64_t _total;
    std::uint64_t _done = 0;
    /// By their ids in the store that is being read.
    std::map<std::uint64_t, Body> _bodies;
};

/// It changes at each start, so two stores have the same only if neither has run since one was copied.
std::string epochsOf(Store& store) {
    return store.record({RecordKind::Server, "epochs"}, 0);
}

bool isUnfinished(Store& store) {
    return !store.record(movingFrom, 0).empty();
}

bool hasMoved(Store& store) {
    return !store.record(movedTo, 0).empty();
}

} // namespace

bool hasSqliteStore(const std::filesystem::path& directory) {
    finishReplacement(directory);
    return exists(directory / "messages.db");
}

bool isInUse(Store& store) {
    return !hasMoved(store) && !isUnfinished(store) && !store.lanes().empty();
}

void refuseIfMigrating(Store& store) {
    if (const auto target = store.record(movedTo, 0); !target.empty())
        throw StoreDamaged("this store has been migrated to " + target +
                           "; configure the server for that one, or migrate it back");
    if (const auto source = store.record(movingFrom, 0); !source.empty())
        throw StoreDamaged("a migration from " + source + " into this store has not finished; run it again");
}

Usage migrate(const Migration& migration) {
    Store& source = migration.source;
    source.setLimits(noLimits);
    Usage all;
    for (const LaneState& lane : source.lanes())
        all += lane.usage;

    const Batch release{.records = {{movingFrom}}};
    if (hasMoved(source) && isUnfinished(migration.target) &&
        epochsOf(source) == epochsOf(migration.target) && source.record(movedTo, 0) == migration.targetName) {
        migration.target.commit(release);
        return all;
    }
    refuseIfMigrating(source);
    if (epochsOf(source).empty())
        throw StoreError("no server has ever run on " + migration.sourceName +
                         ", so there is nothing to move");
    if (isInUse(migration.target))
        throw StoreError(migration.targetName + " holds a store already, which a migration does not replace");

    Store& target = migration.emptyTarget();
    target.setLimits(noLimits);
    target.commit({.records = {{movingFrom, migration.sourceName}}});
    Mover mover(migration, target, all.bytes);
    mover.copy();
    mover.verify();
    source.commit({.records = {{movedTo, migration.targetName}}});
    target.commit(release);
    return all;
}

} // namespace waybill
