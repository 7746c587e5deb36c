#pragma once

#include "services/store/MessageTable.h"
#include "services/store/index/RunBuilder.h"
#include "services/store/index/RunMerger.h"

#include <map>
#include <set>

namespace waybill {

/// Keeps the index that finds messages of a deep lane by their terms. It is built behind the commits, so a
/// put does not wait for it and a message that leaves soon never enters it.
///
/// The index of a lane is a row of runs, each covering a range of sequences. A run is written once and in
/// order, so the cost of an entry does not depend on the backlog. When the store is idle, or readers search
/// the lane, runs are merged until each is twice as large as all after it. Entries stay when their messages
/// go; a run is dropped whole when few of its messages are left.
class SelectorIndex {
public:
    SelectorIndex(Database& database, MessageTable& messages, const std::vector<LaneState>& lanes);

    /// The first run that ends after the sequence, or null.
    const Run* runAfter(LaneId lane, Sequence sequence) const;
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
        LaneId lane = 0;
        Run run;
        Sequence through = 0;
        RunBuilder builder;
        bool sorted = false;
        std::size_t written = 0;
    };

    struct Merge {
        LaneId lane = 0;
        Run run;
        RunMerger merger;
    };

    void count(const RowChange& row, LaneIndex& index);
    void noteTail(LaneId lane);
    /// The first urgent lane that does not wait for a burst of puts to end.
    std::optional<LaneId> nextUrgent(Millis now, bool idle);
    void begin(LaneId lane);
    void collect();
    void write();
    /// The first lane with runs to merge that does not wait for the store to be idle.
    std::optional<LaneId> nextToMerge(bool idle) const;
    void beginMerge(LaneId lane);
    void merge();
    void abandonMerge();
    void review(LaneId lane);
    void erase();
    void save(LaneId lane, const Run& run, bool dropped);

    Database& _database;
    MessageTable& _messages;
    std::map<LaneId, LaneIndex> _indexes;
    std::int64_t _lastRun = 0;

    std::optional<Extension> _extension;
    std::optional<Merge> _merge;
    /// Lanes that have got a run since they were last merged.
    std::set<LaneId> _unmerged;
    /// Those that a reader has found wanting since they were last merged.
    std::set<LaneId> _searched;
    /// Lanes to extend now, and when idle.
    std::set<LaneId> _urgent;
    std::set<LaneId> _behind;
    /// Those whose runs may be nearly empty.
    std::set<LaneId> _thinned;
    std::set<LaneId> _toReview;
    std::uint64_t _removalsSinceReview = 0;
    std::vector<std::int64_t> _dropped;

    std::uint64_t _changedLately = 0;
    Millis _latelySince = 0;
    bool _inBurst = false;
};

} // namespace waybill
