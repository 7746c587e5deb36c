#include "plugins/common/File.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

namespace waybill::shipped {

DiskError::DiskError(const char* action, const std::string& path) : DiskError(errno, action, path) {}

DiskError::DiskError(int cause, const char* action, const std::string& path)
    : std::system_error(cause, std::generic_category(), std::string("cannot ") + action + ' ' + path) {}

File::File(std::string folder)
    : _path(std::move(folder)), _descriptor(::open(_path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
    if (!_descriptor)
        throw DiskError("open", _path);
}

File::File(const File& folder, const std::string& name, int flags)
    : _path(folder._path + '/' + name),
      _descriptor(::openat(folder.descriptor(), name.c_str(), flags | O_NOFOLLOW | O_CLOEXEC, 0666)) {
    if (!_descriptor)
        throw DiskError("open", _path);
}

File File::subfolder(const std::string& name) const {
    if (::mkdirat(descriptor(), name.c_str(), 0777) != 0 && errno != EEXIST)
        throw DiskError("create a folder in", _path);
    File folder(*this, name, O_RDONLY | O_DIRECTORY);
    // An empty one is new, or may be what a crash or a failed sync has left.
    if (std::error_code unknown; std::filesystem::is_empty(folder.path(), unknown) || unknown)
        sync();
    return folder;
}

std::string File::read(std::uint64_t offset, std::size_t size) const {
    std::string bytes(size, '\0');
    for (std::size_t done = 0; done < size;) {
        const ssize_t count = TEMP_FAILURE_RETRY(
            ::pread(descriptor(), &bytes[done], size - done, static_cast<off_t>(offset + done)));
        if (count < 0)
            throw DiskError("read", _path);
        if (count == 0)
            break;
        done += static_cast<std::size_t>(count);
    }
    return bytes;
}

void File::write(std::uint64_t offset, std::string_view bytes) const {
    for (std::size_t done = 0; done < bytes.size();) {
        const ssize_t count = TEMP_FAILURE_RETRY(
            ::pwrite(descriptor(), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done)));
        if (count < 0)
            throw DiskError("write", _path);
        done += static_cast<std::size_t>(count);
    }
}

void File::sync() const {
    if (::fsync(descriptor()) != 0)
        throw DiskError("sync", _path);
}

bool File::lock(std::uint64_t offset, bool wait) const {
    struct flock range {};
    range.l_type = F_WRLCK;
    range.l_whence = SEEK_SET;
    range.l_start = static_cast<off_t>(offset);
    range.l_len = 1;
    if (TEMP_FAILURE_RETRY(::fcntl(descriptor(), wait ? F_OFD_SETLKW : F_OFD_SETLK, &range)) == 0)
        return true;
    if (wait || (errno != EAGAIN && errno != EACCES))
        throw DiskError("lock", _path);
    return false;
}

} // namespace waybill::shipped
