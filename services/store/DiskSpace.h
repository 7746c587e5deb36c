#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>

namespace waybill {

/// The free space of the store's disk, its reserve, and the ballast: a file that is given up when
/// something else fills the disk, because even removing a message needs room in SQLite's log.
class DiskSpace {
public:
    static constexpr std::uint64_t ballastSize = 32 * 1024 * 1024;

    explicit DiskSpace(const std::filesystem::path& directory);

    std::uint64_t available() const;
    /// The free bytes above the reserve. Any thread.
    std::uint64_t room() const;
    void setReserve(std::uint64_t bytes) { _reserve = bytes; }

    /// Gives up a part of it, and keeps the rest from whatever is filling the disk. False if none is left.
    bool shedBallast();
    /// Does nothing if it is whole, or would not leave its own size free.
    void restoreBallast();
    bool lacksBallast() const { return _ballastLeft != ballastSize; }

private:
    const std::filesystem::path _directory;
    const std::filesystem::path _ballast;
    std::atomic<std::uint64_t> _reserve = 0;
    std::atomic<std::uint64_t> _ballastLeft;
};

} // namespace waybill
