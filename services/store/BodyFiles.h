#pragma once

#include "services/queue/Store.h"
#include "services/store/Database.h"
#include "services/store/DiskSpace.h"

#include <map>
#include <set>

namespace waybill {

/// Large bodies, as files. A file is written and synced in `incoming/`, and moves to `bodies/` after
/// the commit that first uses it. The table `files` counts the rows that use each. So a start
/// finds what a crash left behind without listing the backlog. A body that is to be resumed has a second name
/// in `partial/`, which a start leaves alone.
class BodyFiles {
public:
    BodyFiles(const std::filesystem::path& directory, Database& database, const DiskSpace& space);
    /// Finishes what a crash interrupted. Call it once the journal is replayed.
    void recover();

    /// Where a stopped store has that file; empty if it has none.
    static std::filesystem::path pathIn(const std::filesystem::path& directory, std::uint64_t id);

    /// Any thread.
    std::unique_ptr<BodyWriter> create() const;
    /// The file of a stored row.
    std::shared_ptr<BodyFile> handle(std::uint64_t id) const;

    /// Keeps the files of the rows that the batch has added.
    static void committed(const Batch& batch);

    /// That many more rows use the file.
    void note(std::uint64_t id, int rows) { _pending[id] += rows; }
    bool isPending() const { return !_pending.empty(); }
    /// Inside a transaction.
    void write();
    void forget() { _pending.clear(); }

    /// A file that no row uses any more is deleted once nobody holds it.
    void releaseUnused();
    /// Drops the rows of deleted files.
    void forgetDeleted();

    class Shelf;

private:
    bool isUsed(std::uint64_t id);

    Database& _database;
    const DiskSpace& _space;
    std::shared_ptr<Shelf> _shelf;
    std::map<std::uint64_t, std::int64_t> _pending;
    std::set<std::uint64_t> _perhapsUnused;
};

} // namespace waybill
