#pragma once

#include <cstdint>
#include <map>
#include <optional>

struct sqlite3;

/// SQLite takes a changed byte in its file for data. So each page ends with a checksum, which a layer below
/// SQLite writes and checks. Pages in the log have SQLite's own.
namespace waybill {

inline constexpr int pageChecksumBytes = 8;

/// The name of that layer's VFS. The read of a damaged page fails with SQLITE_IOERR_DATA.
const char* checkedFiles();

/// How the pages of a store that may be damaged are read. A single wrong bit is put right.
struct PageSalvage {
    /// Whether other damaged pages are handed to SQLite as they are.
    bool takesDamaged = false;
    /// By their offsets, the damaged pages that have been met, with the wrong bit if that was all.
    std::map<std::int64_t, std::optional<std::size_t>> damaged;
    /// The offset of the page that was last refused.
    std::int64_t refused = -1;
};

/// For a connection on checkedFiles(), which must end before the salvage does.
void salvagePages(sqlite3* connection, PageSalvage& salvage);
/// Reads each page of the main file, free ones too, so that the salvage hears of them.
void readAllPages(sqlite3* connection);

} // namespace waybill
