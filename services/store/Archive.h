#pragma once

#include "services/store/Backup.h"

/// A backup as a file: a tar archive of `waybill-backup` (a note on it), `messages.db`, `bodies/`, `journal/`
/// and last `checksums`. All of this blocks, and throws std::runtime_error with the cause.
namespace waybill {

/// Gives the archive of a copy, piece by piece.
class ArchiveStream {
public:
    /// The note is one line, such as the server's id and the time.
    ArchiveStream(std::shared_ptr<const StoreCopy> copy, const std::string& note);
    ~ArchiveStream();

    std::uint64_t size() const { return _size; }
    /// Returns 0 at the end.
    std::size_t read(std::span<char> buffer);

private:
    struct State;

    const std::unique_ptr<State> _state;
    std::uint64_t _size = 0;
};

struct ArchiveFacts {
    std::string note;
    std::uint64_t bodyFiles = 0;
    /// Only a restore counts them.
    std::uint64_t messages = 0;
    /// Where the store that was there has gone; empty if there was none.
    std::filesystem::path setAside;
};

/// Hears how many bytes of the archive have been read.
using ArchiveProgress = std::function<void(std::uint64_t)>;

/// Checks that the archive is whole and that every checksum holds.
ArchiveFacts verifyArchive(const std::filesystem::path& archive, const ArchiveProgress& progress);

/// Unpacks and checks the archive, and only then makes it the store of the directory, which the caller must
/// hold. A store that is there is refused or, with `replace`, moved into a folder beside it.
ArchiveFacts restoreArchive(const std::filesystem::path& archive, const std::filesystem::path& directory,
                            bool replace, const ArchiveProgress& progress);

} // namespace waybill
