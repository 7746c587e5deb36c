#pragma once

#include "services/queue/Store.h"

#include <filesystem>
#include <mutex>

namespace waybill {

class Catalogue;
class DiskSpace;
class Journal;

/// The store as it was after one commit. While it exists, its files stay and no other copy begins.
struct StoreCopy {
    StoreCopy() = default;
    StoreCopy(const StoreCopy&) = delete;
    StoreCopy& operator=(const StoreCopy&) = delete;
    ~StoreCopy();

    static constexpr std::uint64_t whole = std::numeric_limits<std::uint64_t>::max();

    std::filesystem::path directory;
    std::filesystem::path database;
    /// The other files, relative to the directory, and how much of each belongs to the copy.
    std::vector<std::pair<std::string, std::uint64_t>> files;
    std::vector<std::shared_ptr<BodyFile>> bodies;
};

/// Copies the running store a few pages at a time, between its commits. SQLite carries the changes that are
/// made meanwhile into the copy, since they come through the same connection.
class Backup {
public:
    /// Removes what a crash has left.
    Backup(const std::filesystem::path& directory, Catalogue& catalogue, const Journal& journal,
           const DiskSpace& space);
    ~Backup();

    /// Blocks, on any thread but the store's. `wake` must make the store do its housekeeping, or throw if
    /// it has stopped. Null if another copy exists. Throws StoreFull or StoreError.
    std::shared_ptr<const StoreCopy> take(const std::function<void()>& wake);

    bool isCopying();
    /// For the store's housekeeping. Returns whether there is more to do.
    bool step(bool idle);
    /// Segments up to this one must stay; 0 if no copy needs any.
    std::uint64_t lastHeldSegment();

private:
    struct Job;

    bool advance(Job& job, bool idle);
    void listFiles(StoreCopy& copy);

    const std::filesystem::path _directory;
    Catalogue& _catalogue;
    const Journal& _journal;
    const DiskSpace& _space;

    std::mutex _mutex;
    std::weak_ptr<StoreCopy> _latest;
    std::shared_ptr<Job> _job;
    std::uint64_t _lastSegment = 0;
};

/// That of a store from openSqliteStore.
Backup& backupOf(Store& store);

} // namespace waybill
