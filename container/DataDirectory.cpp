#include "container/DataDirectory.h"

#include "container/Folders.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace waybill {
namespace {

std::string holderOf(int lockFile) {
    std::string pid(16, '\0');
    if (::pread(lockFile, pid.data(), pid.size() - 1, 0) <= 0)
        return {};
    return " (pid " + pid.substr(0, pid.find_first_not_of("0123456789")) + ')';
}

} // namespace

DataDirectory::DataDirectory(const std::filesystem::path& path) {
    createFolder(path, std::filesystem::perms::owner_all);
    const auto file = path / lockFileName;
    _lock.descriptor = ::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (_lock.descriptor < 0)
        failOnPath(errno, "open", file);
    if (::flock(_lock.descriptor, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK)
            failOnPath(errno, "lock", file);
        throw std::runtime_error("the data directory " + path.string() + " is in use by another server" +
                                 holderOf(_lock.descriptor));
    }
    // Overwritten before it is cut, so that a restart needs no new block on a full disk.
    const std::string pid = std::to_string(::getpid()) + '\n';
    if (::pwrite(_lock.descriptor, pid.data(), pid.size(), 0) < 0 ||
        ::ftruncate(_lock.descriptor, static_cast<off_t>(pid.size())) != 0)
        failOnPath(errno, "write", file);
}

DataDirectory::LockFile::~LockFile() {
    if (descriptor >= 0)
        ::close(descriptor);
}

} // namespace waybill
