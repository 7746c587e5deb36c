#include "services/store/NoWaiting.h"

#include "services/store/PageChecksums.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sqlite3.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

namespace waybill {
namespace {

thread_local bool mayWait = true;

} // namespace

bool NoWaiting::applies() {
    return !mayWait;
}

int NoWaiting::open(const char* path, int flags) {
    if (mayWait)
        return ::open(path, flags, 0600);
    const open_how how{.flags = static_cast<unsigned>(flags), .resolve = RESOLVE_CACHED};
    return static_cast<int>(::syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how));
}

ssize_t NoWaiting::read(int file, void* buffer, size_t size, off_t offset) {
    if (mayWait)
        return ::pread(file, buffer, size, offset);
    const iovec piece{buffer, size};
    if (const auto count = ::preadv2(file, &piece, 1, offset, RWF_NOWAIT); std::cmp_equal(count, size))
        return count;
    // Some kernels give 0 for a page that is not in memory, which SQLite would take for a page of zeros.
    errno = EAGAIN;
    return -1;
}

bool NoWaiting::prepare() {
    static const bool replaced = [] {
        sqlite3_vfs* vfs = sqlite3_vfs_find(checkedFiles());
        bool any = false;
        // A build of SQLite uses one of the two, and has a null pointer for the other.
        for (const char* name : {"pread", "pread64"})
            if (vfs->xGetSystemCall(vfs, name))
                any = vfs->xSetSystemCall(
                          vfs, name, reinterpret_cast<sqlite3_syscall_ptr>(&NoWaiting::read)) == SQLITE_OK;
        return any;
    }();
    return replaced;
}

NoWaiting::NoWaiting() {
    mayWait = false;
}

NoWaiting::~NoWaiting() {
    mayWait = true;
}

} // namespace waybill
