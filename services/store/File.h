#pragma once

#include "services/queue/Damage.h"

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

namespace waybill {

/// A file is not there, ends too soon, or has a sector that cannot be read.
class BytesMissing : public StoreDamaged {
public:
    using StoreDamaged::StoreDamaged;
};

/// A file could not be opened, and may be later.
class OutOfDescriptors : public StoreError {
public:
    using StoreError::StoreError;
};

/// An open file or directory, with the calls that make writes durable. Failures throw StoreFull or
/// StoreError.
class File {
public:
    /// Takes the flags of open(2). A new file is for the owner only.
    File(std::filesystem::path path, int flags);
    ~File();
    File(const File&) = delete;
    File& operator=(const File&) = delete;

    void append(std::string_view bytes);
    /// Fills the whole buffer.
    void read(std::uint64_t offset, std::span<char> buffer) const;
    /// Fewer bytes only if the file ends.
    std::string readUpTo(std::uint64_t offset, std::size_t size) const;
    void allocate(std::uint64_t size);
    void write(std::uint64_t offset, std::string_view bytes);
    void truncate(std::uint64_t size);
    std::uint64_t size() const;
    void sync();
    /// Leaves the file's times out. After a failure it is unknown what the disk has, so that is never
    /// StoreFull.
    void syncData();
    /// Syncs the file and drops it from memory. After a crash, or a sync that failed, memory may show more
    /// than the disk has.
    void trustDiskOnly();

    static void syncDirectory(const std::filesystem::path& directory);

private:
    std::string textOf(const char* action, int error) const;
    [[noreturn]] void fail(const char* action, int error) const;
    std::size_t fill(std::uint64_t offset, std::span<char> buffer) const;
    template <typename Call>
    void writeAll(std::string_view bytes, const Call& call);
    void writeBehind();

    const std::filesystem::path _path;
    const int _descriptor;
    std::uint64_t _appended = 0;
    /// Up to where the appended bytes have been handed to the disk.
    std::uint64_t _flushing = 0;
};

} // namespace waybill
