#pragma once

#include "services/queue/Store.h"

#include <filesystem>

/// Moves all that one store holds into another, of any kind. Records in the two say how far that has got, so
/// that at no moment can both be started.
namespace waybill {

/// Whether a data directory, which the caller holds, has one.
bool hasSqliteStore(const std::filesystem::path& directory);
/// Throws StoreError for a store that a migration has left behind, or has not finished filling.
void refuseIfMigrating(Store& store);
/// Whether it has ever had a message, and a server could start on it.
bool isInUse(Store& store);

struct Migration {
    /// No engine may run on either.
    Store& source;
    Store& target;
    /// For messages, such as `SQLite in /var/lib/waybill`.
    std::string sourceName;
    std::string targetName;
    /// Gives an empty store in place of the target, which is then no longer used.
    std::function<Store&()> emptyTarget;
    /// Hears how many bytes of bodies have been copied or verified, so each counts twice.
    std::function<void(std::uint64_t done, std::uint64_t total)> progress;
};

/// Copies, reads everything back and compares, and only then retires the source. Running it again finishes
/// one that was cut. Returns what has moved. Throws StoreError, also for a target that is in use.
Usage migrate(const Migration& migration);

} // namespace waybill
