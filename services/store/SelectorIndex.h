#pragma once

#include "services/store/MessageTable.h"
#include "services/store/RunMerger.h"

#include <map>
#include <set>

namespace waybill {

/// Finds messages of a deep lane by name, correlation id or id. It is built behind the commits, so a
/// put does not wait for it and a message that leaves soon never enters it.
///
/// The index of a lane is a row of runs, each covering a range of sequences. A run is written once and in
/// order, so the cost of an entry does not depend on the backlog. When the store is idle, or readers search
/// the lane, runs are merged until each is twice as large as all after it. Entries stay when their messages
/// go; a run is dropped whole when few of its messages are left.
///
/// A lane gets a second index, of its names spelled backwards, once a reader has missed that.
class SelectorIndex {
public:
    struct Run {
        std::int64_t id = 0;
        Sequence after = 0;
        Sequence through = 0;
        std::uint64_t entries = 0;
        /// Messages that have left since it was last counted.
        std::uint64_t removals = 0;
    };

    SelectorIndex(Database& database, MessageTable& messages, const std::vector<LaneState>& lanes);

    /// An entry's key is one of these letters and then the value.
    static std::string nameKey(std::string_view name) { return 'n' + std::string(name); }
    static std::string correlationKey(std::string_view id) { return 'c' + std::string(id); }
    /// Only for ids that do not lead to the message by their stamp.
    static std::string idKey(const MessageId& id) { return 'i' + std::string(id.view()); }

    /// A lane's id names its main index.
    using Id = std::uint32_t;
    static Id endingsOf(LaneId lane) { return lane + maxLanes; }
    static std::string endingKey(std::string_view name) {
        return 'e' + std::string(name.rbegin(), name.rend());
    }

    /// The first run that ends after the sequence, or null.
    const Run* runAfter(Id id, Sequence sequence) const;
    /// A reader had to look through many names for their ending.
    void wantEndings(LaneId lane);
    /// A reader had to look through many messages that no run covers.
    void hurry(LaneId lane);
    /// A reader had to look into several runs.
    void noteSearch(LaneId lane);

    /// Whether a reader would gain from work that is under way or due.
    bool isAwaited() const;

    void committed(const std::vector<RowChange>& rows);
    /// One slice of work, as Store::maintain.
    bool maintain(Millis now, bool idle);

private:
    struct LaneIndex {
        /// By their last sequence.
        std::map<Sequence, Run> runs;
        /// About how many messages lie after the last run.
        std::uint64_t tail = 0;

        Sequence end() const { return runs.empty() ? 0 : runs.rbegin()->first; }
    };

    /// Messages on their way into the index: they are read in slices, sorted, and written in slices.
    struct Extension {
        Id id = 0;
        Run run;
        Sequence through = 0;
        std::uint64_t messages = 0;
        /// Reserved whole, since the entries point into it.
        std::string keys;
        std::vector<std::pair<std::string_view, Sequence>> entries;
        bool sorted = false;
        std::size_t written = 0;
    };

    struct Merge {
        Id id = 0;
        Run run;
        RunMerger merger;
    };

    /// Calls the action for each index that the lane has.
    template <typename Action>
    void forIndexesOf(LaneId lane, const Action& action);
    void count(const RowChange& row, Id id, LaneIndex& index);
    void noteTail(Id id);
    /// The first urgent index that does not wait for a burst of puts to end.
    std::optional<Id> nextUrgent(Millis now, bool idle);
    void begin(Id id);
    void collect();
    void write();
    /// The first index with runs to merge that does not wait for the store to be idle.
    std::optional<Id> nextToMerge(bool idle) const;
    void beginMerge(Id id);
    void merge();
    void abandonMerge();
    void review(Id id);
    void erase();
    void save(Id id, const Run& run, bool dropped);

    Database& _database;
    MessageTable& _messages;
    std::map<Id, LaneIndex> _indexes;
    std::int64_t _lastRun = 0;

    std::optional<Extension> _extension;
    std::optional<Merge> _merge;
    /// Indexes that have got a run since they were last merged.
    std::set<Id> _unmerged;
    /// Those that a reader has found wanting since they were last merged.
    std::set<Id> _searched;
    /// Indexes to extend now, and when idle.
    std::set<Id> _urgent;
    std::set<Id> _behind;
    /// Those whose runs may be nearly empty.
    std::set<Id> _thinned;
    std::set<Id> _toReview;
    std::uint64_t _removalsSinceReview = 0;
    std::vector<std::int64_t> _dropped;

    std::uint64_t _changedLately = 0;
    Millis _latelySince = 0;
    bool _inBurst = false;
};

} // namespace waybill
