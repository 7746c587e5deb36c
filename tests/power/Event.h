#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// What the disk layer inside a program and the tests outside it share.
namespace waybill::test {

/// The layer watches what is below this folder.
inline constexpr const char* rootVariable = "DISK_LAYER_ROOT";
/// The file to which it appends its events. Without one it records nothing.
inline constexpr const char* traceVariable = "DISK_LAYER_TRACE";
/// `ERRNO SKIP COUNT SORT`: after SKIP calls of that sort one fails, and so do the next COUNT - 1 calls of
/// its kind on any file. With an ERRNO of 0, a sync fails and says that it has worked.
inline constexpr const char* faultVariable = "DISK_LAYER_FAULT";
/// The layer prints this when a fault begins.
inline constexpr std::string_view faultNotice = "the disk layer fails a call\n";

enum class Call : char {
    Create = 'c',
    MakeFolder = 'd',
    /// The data is the link's target.
    Symlink = 'y',
    /// The data is the old path.
    Link = 'l',
    Rename = 'm',
    Remove = 'u',
    /// The number is the offset.
    Write = 'w',
    /// The number is the size.
    Resize = 'z',
    /// The number is the thread, which ties a sync's end to its beginning.
    SyncBegin = 'b',
    SyncEnd = 's',
    SyncFailed = 'f',
    /// The program has dropped the file from memory, and so reads what the disk has.
    Evict = 'e',
    /// From the test: another program has left a file, durably. The number is its time of modification.
    Arrive = 'a',
    /// From the test: the data is a Note.
    Note = 'n',
};

/// In a trace, the path below the root and then the data follow it.
struct EventHead {
    Call call;
    std::uint64_t inode;
    std::uint64_t number;
    std::uint64_t pathSize;
    std::uint64_t dataSize;
};

/// What the disk has of a file that reads otherwise, because a sync of it has failed.
inline std::string twinOf(const std::string& root, std::uint64_t inode) {
    return root + ".twin-" + std::to_string(inode);
}

/// The same for calls of one kind on files that differ only in a number or a random name.
inline std::string sortOf(Call call, std::string_view path) {
    const auto leaf = path.rfind('/') + 1;
    const std::string_view name = path.substr(leaf);
    const bool varies = name.find_first_of("0123456789") != name.npos || name.starts_with(".waybill-edit");
    std::string sort(1, static_cast<char>(call));
    sort.append(":").append(path.substr(0, leaf)).append(varies ? "*" : name);
    return sort;
}

} // namespace waybill::test
