// Preloaded into a program, it records each change below one folder, and makes calls fail. Event.h has its
// settings. A change by a call that is not here is found when Disk compares the folder with the record.

#include "tests/power/Event.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <sstream>

/// The function that this library hides.
#define REAL(name)                                                                                           \
    ([] {                                                                                                    \
        static const auto real = reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name));               \
        return real;                                                                                         \
    }())

namespace waybill::test {
namespace {

using Path = std::optional<std::string>;

/// No sync is really made. It takes this long, so that an answer that comes too early can overtake it.
constexpr useconds_t syncTime = 500;

struct Layer {
    Layer() {
        if (const char* folder = std::getenv(rootVariable))
            root = std::string(folder) + '/';
        if (const char* file = std::getenv(traceVariable))
            trace = REAL(openat)(AT_FDCWD, file, O_WRONLY | O_APPEND | O_CLOEXEC);
        if (const char* fault = std::getenv(faultVariable))
            std::istringstream(fault) >> error >> skip >> failures >> sort;
    }

    /// Sets errno if this call is to fail.
    bool fails(Call call, const std::string& path) {
        if (failures == 0 || static_cast<char>(call) != sort.front())
            return false;
        if (!failing && (sortOf(call, path) != sort || skip-- > 0))
            return false;
        if (!failing)
            syscall(SYS_write, STDERR_FILENO, faultNotice.data(), faultNotice.size());
        failing = true;
        --failures;
        errno = error;
        return true;
    }

    /// One append, so that the events of several processes do not mix.
    void record(Call call, std::string_view path, std::uint64_t inode = 0, std::uint64_t number = 0,
                std::string_view data = {}) const {
        EventHead head{call, inode, number, path.size(), data.size()};
        const std::array<iovec, 3> parts{{{&head, sizeof head},
                                          {const_cast<char*>(path.data()), path.size()},
                                          {const_cast<char*>(data.data()), data.size()}}};
        if (trace >= 0 && syscall(SYS_writev, trace, parts.data(), parts.size()) < 0)
            std::abort();
    }

    /// Held from a change until its record.
    std::mutex mutex;
    std::string root;
    int trace = -1;
    int error = 0;
    long skip = 0;
    long failures = 0;
    std::string sort;
    bool failing = false;
};

/// Never destroyed: the program's destructors write too.
Layer& layer() {
    static auto& only = *new Layer;
    return only;
}

std::string linkTo(int descriptor) {
    return "/proc/self/fd/" + std::to_string(descriptor);
}

struct stat statusOf(int descriptor) {
    struct stat status {};
    fstat(descriptor, &status);
    return status;
}

/// Below the root, which itself is the empty path.
Path pathOf(int descriptor) {
    const mode_t mode = statusOf(descriptor).st_mode;
    if ((!S_ISREG(mode) && !S_ISDIR(mode)) || layer().root.empty())
        return {};
    std::string path(PATH_MAX, '\0');
    path.resize(std::max<ssize_t>(readlink(linkTo(descriptor).c_str(), path.data(), path.size()), 0));
    if (!(path + '/').starts_with(layer().root))
        return {};
    return path.erase(0, layer().root.size());
}

Path pathOf(int folder, std::string name) {
    while (name.size() > 1 && name.back() == '/')
        name.pop_back();
    const auto leaf = name.rfind('/') + 1;
    const int parent =
        REAL(openat)(folder, leaf == 0 ? "." : name.substr(0, leaf).c_str(), O_PATH | O_CLOEXEC);
    const Path path = pathOf(parent);
    close(parent);
    return path ? Path(*path + (path->empty() ? "" : "/") + name.substr(leaf)) : path;
}

/// The bytes are read back, which serves every way of writing alike.
void recordBytes(int descriptor, const std::string& path, off_t offset, std::size_t size) {
    if (layer().trace < 0)
        return;
    std::string bytes(size, '\0');
    const int reader = REAL(openat)(AT_FDCWD, linkTo(descriptor).c_str(), O_RDONLY | O_CLOEXEC);
    bytes.resize(std::max<ssize_t>(pread(reader, bytes.data(), size, offset), 0));
    close(reader);
    layer().record(Call::Write, path, statusOf(descriptor).st_ino, offset, bytes);
}

/// An offset of -1 is the descriptor's own.
template <typename Action>
ssize_t writing(int descriptor, off_t offset, const Action& action) {
    const Path path = pathOf(descriptor);
    if (!path)
        return action();
    const std::lock_guard lock(layer().mutex);
    if (layer().fails(Call::Write, *path))
        return -1;
    const ssize_t count = action();
    if (count > 0)
        recordBytes(descriptor, *path, offset < 0 ? lseek(descriptor, 0, SEEK_CUR) - count : offset, count);
    return count;
}

/// The write before one that fails is cut short, as on a disk that runs full.
std::size_t shortened(int descriptor, std::size_t size) {
    const Path path = layer().sort.empty() ? Path() : pathOf(descriptor);
    if (!path || (fcntl(descriptor, F_GETFL) & O_DIRECT) != 0)
        return size;
    const bool isLast = layer().skip == 0 && !layer().failing && sortOf(Call::Write, *path) == layer().sort;
    return isLast ? (size + 1) / 2 : size;
}

template <typename Action>
int resizing(int descriptor, const Action& action) {
    const Path path = pathOf(descriptor);
    if (!path)
        return action();
    const std::lock_guard lock(layer().mutex);
    if (layer().fails(Call::Resize, *path) || action() != 0)
        return -1;
    const auto status = statusOf(descriptor);
    layer().record(Call::Resize, *path, status.st_ino, status.st_size);
    return 0;
}

template <typename Action>
int naming(Call call, int folder, const char* name, const std::string& data, const Action& action) {
    const Path path = pathOf(folder, name);
    if (!path)
        return action();
    const std::lock_guard lock(layer().mutex);
    if (layer().fails(call, *path) || action() != 0)
        return -1;
    struct stat status {};
    fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW);
    layer().record(call, *path, status.st_ino, 0, data);
    return 0;
}

/// The action opens a file that it may create or empty, and returns its descriptor.
template <typename Action>
int opening(int folder, const char* name, const Action& action) {
    const Path wanted = pathOf(folder, name);
    if (!wanted)
        return action();
    const std::lock_guard lock(layer().mutex);
    struct stat before {};
    const bool isNew = fstatat(folder, name, &before, 0) != 0;
    if (isNew && layer().fails(Call::Create, *wanted))
        return -1;
    const int descriptor = action();
    if (descriptor < 0)
        return descriptor;
    const auto after = statusOf(descriptor);
    if (isNew || after.st_size != before.st_size)
        layer().record(isNew ? Call::Create : Call::Resize, pathOf(descriptor).value_or(""), after.st_ino);
    return descriptor;
}

int openWith(int folder, const char* name, int flags, va_list more) {
    const bool hasMode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
    const mode_t mode = hasMode ? va_arg(more, mode_t) : 0;
    const auto action = [&] { return REAL(openat)(folder, name, flags, mode); };
    return (flags & (O_CREAT | O_TRUNC)) != 0 ? opening(folder, name, action) : action();
}

} // namespace

extern "C" {

int onOpenAt(int folder, const char* name, int flags, ...) {
    va_list more;
    va_start(more, flags);
    const int descriptor = openWith(folder, name, flags, more);
    va_end(more);
    return descriptor;
}

int onOpen(const char* name, int flags, ...) {
    va_list more;
    va_start(more, flags);
    const int descriptor = openWith(AT_FDCWD, name, flags, more);
    va_end(more);
    return descriptor;
}

FILE* onOpenStream(const char* name, const char* mode) {
    if (*mode == 'r')
        return REAL(fopen)(name, mode);
    FILE* stream = nullptr;
    opening(AT_FDCWD, name, [&] {
        stream = REAL(fopen)(name, mode);
        return stream ? fileno(stream) : -1;
    });
    return stream;
}

int onMakeTemporary(char* pattern, int flags) {
    return opening(AT_FDCWD, pattern, [&] { return REAL(mkostemp)(pattern, flags); });
}

ssize_t onWrite(int file, const void* bytes, std::size_t size) {
    return writing(file, -1, [&] { return REAL(write)(file, bytes, shortened(file, size)); });
}

ssize_t onWriteAt(int file, const void* bytes, std::size_t size, off_t offset) {
    return writing(file, offset, [&] { return REAL(pwrite)(file, bytes, shortened(file, size), offset); });
}

ssize_t onWriteParts(int file, const iovec* parts, int count) {
    return writing(file, -1, [&] { return REAL(writev)(file, parts, count); });
}

ssize_t onWritePartsAt(int file, const iovec* parts, int count, off_t offset) {
    return writing(file, offset, [&] { return REAL(pwritev)(file, parts, count, offset); });
}

ssize_t onSendFile(int file, int source, off_t* from, std::size_t size) {
    return writing(file, -1, [&] { return REAL(sendfile)(file, source, from, size); });
}

ssize_t onCopyRange(int source, off_t* from, int file, off_t* to, std::size_t size, unsigned flags) {
    return writing(file, to ? *to : -1,
                   [&] { return REAL(copy_file_range)(source, from, file, to, size, flags); });
}

int onResize(int file, off_t size) {
    return resizing(file, [&] { return REAL(ftruncate)(file, size); });
}

int onResizeNamed(const char* name, off_t size) {
    const int file = REAL(openat)(AT_FDCWD, name, O_WRONLY | O_CLOEXEC);
    const int result = file < 0 ? file : onResize(file, size);
    const int error = errno;
    close(file);
    errno = error;
    return result;
}

int onAllocate(int file, int mode, off_t offset, off_t size) {
    return resizing(file, [&] {
        const int result = REAL(fallocate)(file, mode, offset, size);
        const bool zeroes = (mode & (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_ZERO_RANGE)) != 0;
        if (const Path path = result == 0 && zeroes ? pathOf(file) : Path())
            recordBytes(file, *path, offset, size);
        return result;
    });
}

int onPosixAllocate(int file, off_t offset, off_t size) {
    return resizing(file, [&] { return errno = REAL(posix_fallocate)(file, offset, size); }) == 0 ? 0 : errno;
}

int onSync(int file) {
    const Path path = pathOf(file);
    if (!path)
        return REAL(fsync)(file);
    const auto inode = statusOf(file).st_ino;
    layer().record(Call::SyncBegin, *path, inode, gettid());
    usleep(syncTime);
    const std::lock_guard lock(layer().mutex);
    const bool failed = layer().fails(Call::SyncEnd, *path);
    layer().record(failed ? Call::SyncFailed : Call::SyncEnd, *path, inode, gettid());
    return failed && layer().error != 0 ? -1 : 0;
}

int onAdvise(int file, off_t offset, off_t size, int advice) {
    if (const Path path = advice == POSIX_FADV_DONTNEED && offset == 0 && size == 0 ? pathOf(file) : Path()) {
        const auto status = statusOf(file);
        const std::string twin = twinOf(layer().root.substr(0, layer().root.size() - 1), status.st_ino);
        const std::lock_guard lock(layer().mutex);
        if (const int source = REAL(openat)(AT_FDCWD, twin.c_str(), O_RDONLY | O_CLOEXEC); source >= 0) {
            const int target = REAL(openat)(AT_FDCWD, linkTo(file).c_str(), O_WRONLY | O_CLOEXEC);
            REAL(sendfile)(target, source, nullptr, status.st_size);
            close(target);
            close(source);
            REAL(unlinkat)(AT_FDCWD, twin.c_str(), 0);
            layer().record(Call::Evict, *path, status.st_ino);
        }
    }
    return REAL(posix_fadvise)(file, offset, size, advice);
}

int onMakeFolderAt(int folder, const char* name, mode_t mode) {
    return naming(Call::MakeFolder, folder, name, {}, [&] { return REAL(mkdirat)(folder, name, mode); });
}

int onMakeFolder(const char* name, mode_t mode) {
    // A sanitizer asks for the folder of its reports as it starts, when nothing may be allocated yet.
    if (syscall(SYS_faccessat, AT_FDCWD, name, F_OK) == 0) {
        errno = EEXIST;
        return -1;
    }
    return onMakeFolderAt(AT_FDCWD, name, mode);
}

int onSymlink(const char* target, const char* name) {
    return naming(Call::Symlink, AT_FDCWD, name, target, [&] { return REAL(symlink)(target, name); });
}

int onLinkAt(int oldFolder, const char* oldName, int folder, const char* name, int flags) {
    return naming(Call::Link, folder, name, pathOf(oldFolder, oldName).value_or(""),
                  [&] { return REAL(linkat)(oldFolder, oldName, folder, name, flags); });
}

int onLink(const char* oldName, const char* name) {
    return onLinkAt(AT_FDCWD, oldName, AT_FDCWD, name, 0);
}

int onRenameWith(int oldFolder, const char* oldName, int folder, const char* name, unsigned flags) {
    return naming(Call::Rename, folder, name, pathOf(oldFolder, oldName).value_or(""),
                  [&] { return REAL(renameat2)(oldFolder, oldName, folder, name, flags); });
}

int onRenameAt(int oldFolder, const char* oldName, int folder, const char* name) {
    return onRenameWith(oldFolder, oldName, folder, name, 0);
}

int onRename(const char* oldName, const char* name) {
    return onRenameWith(AT_FDCWD, oldName, AT_FDCWD, name, 0);
}

int onUnlinkAt(int folder, const char* name, int flags) {
    return naming(Call::Remove, folder, name, {}, [&] { return REAL(unlinkat)(folder, name, flags); });
}

int onUnlink(const char* name) {
    return onUnlinkAt(AT_FDCWD, name, 0);
}

int onRemoveFolder(const char* name) {
    return onUnlinkAt(AT_FDCWD, name, AT_REMOVEDIR);
}

int onRemove(const char* name) {
    return naming(Call::Remove, AT_FDCWD, name, {}, [&] { return REAL(remove)(name); });
}

/// A real file keeps its inode and its birth through a power cut. Disk makes it anew, and can only keep its
/// time of modification, so that stands in for both.
int onExamine(int folder, const char* name, int flags, unsigned mask, struct statx* status) {
    const int result = REAL(statx)(folder, name, flags, mask, status);
    if (result == 0 && S_ISREG(status->stx_mode) && pathOf(folder)) {
        status->stx_btime = status->stx_ctime = status->stx_mtime;
        status->stx_ino = status->stx_mtime.tv_sec * 1'000'000'000 + status->stx_mtime.tv_nsec;
    }
    return result;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): these are names
#define STANDS_FOR(own, name) decltype(own) own##_##name __asm__(#name) __attribute__((alias(#own)))

STANDS_FOR(onOpen, open);
STANDS_FOR(onOpen, open64);
STANDS_FOR(onOpenAt, openat);
STANDS_FOR(onOpenAt, openat64);
STANDS_FOR(onOpenStream, fopen);
STANDS_FOR(onOpenStream, fopen64);
STANDS_FOR(onMakeTemporary, mkostemp);
STANDS_FOR(onMakeTemporary, mkostemp64);
STANDS_FOR(onWrite, write);
STANDS_FOR(onWriteAt, pwrite);
STANDS_FOR(onWriteAt, pwrite64);
STANDS_FOR(onWriteParts, writev);
STANDS_FOR(onWritePartsAt, pwritev);
STANDS_FOR(onWritePartsAt, pwritev64);
STANDS_FOR(onSendFile, sendfile);
STANDS_FOR(onSendFile, sendfile64);
STANDS_FOR(onCopyRange, copy_file_range);
STANDS_FOR(onResize, ftruncate);
STANDS_FOR(onResize, ftruncate64);
STANDS_FOR(onResizeNamed, truncate);
STANDS_FOR(onResizeNamed, truncate64);
STANDS_FOR(onAllocate, fallocate);
STANDS_FOR(onAllocate, fallocate64);
STANDS_FOR(onPosixAllocate, posix_fallocate);
STANDS_FOR(onPosixAllocate, posix_fallocate64);
STANDS_FOR(onSync, fsync);
STANDS_FOR(onSync, fdatasync);
STANDS_FOR(onAdvise, posix_fadvise);
STANDS_FOR(onAdvise, posix_fadvise64);
STANDS_FOR(onMakeFolder, mkdir);
STANDS_FOR(onMakeFolderAt, mkdirat);
STANDS_FOR(onSymlink, symlink);
STANDS_FOR(onLink, link);
STANDS_FOR(onLinkAt, linkat);
STANDS_FOR(onRename, rename);
STANDS_FOR(onRenameAt, renameat);
STANDS_FOR(onRenameWith, renameat2);
STANDS_FOR(onUnlink, unlink);
STANDS_FOR(onUnlinkAt, unlinkat);
STANDS_FOR(onRemoveFolder, rmdir);
STANDS_FOR(onRemove, remove);
STANDS_FOR(onExamine, statx);

} // extern "C"
} // namespace waybill::test
