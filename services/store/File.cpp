#include "services/store/File.h"

#include "services/store/NoWaiting.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace waybill {

File::File(std::filesystem::path path, int flags)
    : _path(std::move(path)), _descriptor(NoWaiting::open(_path.c_str(), flags | O_CLOEXEC)) {
    if (_descriptor < 0)
        fail("open", errno);
}

File::~File() {
    ::close(_descriptor);
}

std::string File::textOf(const char* action, int error) const {
    return std::string("cannot ") + action + " " + _path.string() + ": " +
           std::generic_category().message(error);
}

void File::fail(const char* action, int error) const {
    const auto text = textOf(action, error);
    if (error == ENOSPC || error == EDQUOT)
        throw StoreFull(text);
    if (error == EMFILE || error == ENFILE)
        throw OutOfDescriptors(text);
    if (error == ENOENT || (error == EIO && std::string_view(action) == "read"))
        throw BytesMissing(text);
    throw StoreError(text);
}

template <typename Call>
void File::writeAll(std::string_view bytes, const Call& call) {
    for (std::size_t done = 0; done < bytes.size();) {
        if (const ssize_t written = call(bytes.substr(done), done); written >= 0)
            done += written;
        else if (errno != EINTR)
            fail("write", errno);
    }
}

void File::append(std::string_view bytes) {
    writeAll(bytes, [&](std::string_view rest, std::size_t) {
        return ::write(_descriptor, rest.data(), rest.size());
    });
    _appended += bytes.size();
    writeBehind();
}

// The sync of a small message waits for all that the disk has been handed. Less than this leaves the disk
// idle.
void File::writeBehind() {
    constexpr std::uint64_t step = 1024 * 1024;
    constexpr std::uint64_t inFlight = 2 * step;
    if (_appended - _flushing < step)
        return;
    const auto flush = [&](std::uint64_t from, std::uint64_t to, unsigned flags) {
        if (::sync_file_range(_descriptor, static_cast<off_t>(from), static_cast<off_t>(to - from), flags) !=
            0)
            fail("write", errno);
    };
    flush(_flushing, _appended, SYNC_FILE_RANGE_WRITE);
    if (_appended > inFlight)
        flush(_flushing - std::min(_flushing, inFlight), _appended - inFlight, SYNC_FILE_RANGE_WAIT_BEFORE);
    _flushing = _appended;
}

std::size_t File::fill(std::uint64_t offset, std::span<char> buffer) const {
    std::size_t filled = 0;
    while (filled < buffer.size()) {
        const auto got = NoWaiting::read(_descriptor, buffer.data() + filled, buffer.size() - filled,
                                         static_cast<off_t>(offset + filled));
        if (got == 0)
            break;
        if (got > 0)
            filled += got;
        else if (errno != EINTR)
            fail("read", errno);
    }
    return filled;
}

void File::read(std::uint64_t offset, std::span<char> buffer) const {
    if (fill(offset, buffer) != buffer.size())
        throw BytesMissing(_path.string() + " is cut short");
}

std::string File::readUpTo(std::uint64_t offset, std::size_t size) const {
    std::string bytes(size, '\0');
    bytes.resize(fill(offset, bytes));
    return bytes;
}

void File::allocate(std::uint64_t size) {
    if (const int error = ::posix_fallocate(_descriptor, 0, static_cast<off_t>(size)); error != 0)
        fail("allocate", error);
}

void File::write(std::uint64_t offset, std::string_view bytes) {
    writeAll(bytes, [&](std::string_view rest, std::size_t done) {
        return ::pwrite(_descriptor, rest.data(), rest.size(), static_cast<off_t>(offset + done));
    });
}

void File::truncate(std::uint64_t size) {
    if (::ftruncate(_descriptor, static_cast<off_t>(size)) != 0)
        throw StoreError(textOf("truncate", errno));
}

std::uint64_t File::size() const {
    struct stat facts {};
    if (::fstat(_descriptor, &facts) != 0)
        fail("measure", errno);
    return facts.st_size;
}

void File::syncData() {
    if (::fdatasync(_descriptor) != 0)
        throw StoreError(textOf("sync", errno));
}

void File::trustDiskOnly() {
    syncData();
    ::posix_fadvise(_descriptor, 0, 0, POSIX_FADV_DONTNEED);
}

void File::sync() {
    if (::fsync(_descriptor) != 0)
        fail("sync", errno);
}

void File::syncDirectory(const std::filesystem::path& directory) {
    File(directory, O_RDONLY | O_DIRECTORY).sync();
}

} // namespace waybill
