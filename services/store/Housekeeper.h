#pragma once

#include "services/store/Catalogue.h"
#include "services/store/Compactor.h"
#include "services/store/index/SelectorIndex.h"

namespace waybill {

/// All that follows a commit and need not come before its answer: it keeps the catalogue and the index up
/// with the journal, and gives space back. A busy store does as much of that as its commits have made
/// necessary.
class Housekeeper {
public:
    Housekeeper(Catalogue& catalogue, SelectorIndex& index, DiskSpace& space)
        : _catalogue(catalogue), _database(catalogue.database), _index(index), _space(space) {}

    void take(JournalEntry entry);
    /// As Catalogue::commitDirectly.
    void commitDirectly(std::string changes);

    /// Whether round() has work that does not wait for the store to be idle.
    bool isDue() const;
    /// As Store::maintain. Segments up to the one that is given stay.
    bool round(Millis now, bool idle, std::uint64_t lastHeldSegment);

    /// Whether rounds have not come, or have found the disk full.
    bool isOverdue() const;
    /// Flushes and checkpoints, if that is due. Throws StoreFull.
    void catchUp();
    /// Call it after StoreFull.
    void makeRoom();

private:
    void count(const Changes& changes);
    std::size_t slicesDue() const;
    /// One slice. Returns whether there is more space to give back.
    bool tidy(Millis now, bool idle, std::uint64_t lastHeldSegment);
    bool compact(bool eager);
    bool shrink(bool eager);

    Catalogue& _catalogue;
    Database& _database;
    SelectorIndex& _index;
    DiskSpace& _space;
    Compactor _compactor{_database, _catalogue.segments, _catalogue.messages};

    /// What the next slices make up for.
    std::size_t _changes = 0;
    std::uint64_t _bytes = 0;
    std::size_t _headerBytes = 0;
    bool _shrunk = false;
};

} // namespace waybill
