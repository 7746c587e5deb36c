#pragma once

#include <sys/types.h>

namespace waybill {

/// While one exists, the reads of SQLite and of File on this thread fail rather than wait for the disk.
class NoWaiting {
public:
    /// Before any database is opened. False if this SQLite cannot be made to do that.
    static bool prepare();

    static bool applies();
    /// As open(2), where a new file is for the owner only, and pread(2).
    static int open(const char* path, int flags);
    static ssize_t read(int file, void* buffer, size_t size, off_t offset);

    NoWaiting();
    ~NoWaiting();
    NoWaiting(const NoWaiting&) = delete;
    NoWaiting& operator=(const NoWaiting&) = delete;
};

} // namespace waybill
