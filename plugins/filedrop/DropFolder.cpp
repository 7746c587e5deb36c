#include "plugins/filedrop/DropFolder.h"

#include "container/SourceFiles.h"
#include "plugins/common/BodyChunks.h"
#include "plugins/filedrop/FileName.h"
#include "plugins/filedrop/Record.h"
#include "plugins/sdk/Errors.h"

#include <algorithm>
#include <cstdio>
#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

namespace waybill::shipped {
namespace {

constexpr const char* workFolderName = ".waybill";
constexpr const char* partExtension = ".part";

bool isId(const std::string& text) {
    return text.size() == Record::keySize &&
           text.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos;
}

/// Sorts by time, and then by id, which rises within one run of a server.
std::string versionOf(std::chrono::system_clock::time_point time, const std::string& id) {
    const std::string digits = std::to_string(time.time_since_epoch() / std::chrono::milliseconds(1));
    return std::string(20 - digits.size(), '0') + digits + id;
}

/// Something else has the name that the message needs, which must not hold up the queue for ever.
[[noreturn]] void obstructed(const std::string& path, const char* obstacle) {
    throw std::runtime_error(path + " is " + obstacle);
}

} // namespace

DropFolder::DropFolder(const std::string& path) : _folder(path), _work(_folder.subfolder(workFolderName)) {}

bool DropFolder::deliver(sdk::Message& message, const Place& place, bool replace) const {
    const std::string id = message.id();
    if (!isId(id))
        throw sdk::Reject("the message id is not 48 hex digits");
    const std::string part = id + partExtension;
    const Record receipt(_work, Record::receipts, id);
    if (!receipt.claim())
        throw sdk::Unavailable("another consumer is writing the same message to " + _folder.path());

    const File folder = folderOf(place);
    const bool isNew = !receipt.exists();
    if (isNew) {
        // The part's syncs cover this table's name too.
        if (replace)
            const File versions(_work, Record::versions.fileName, O_RDWR | O_CREAT);
        writePart(part, message);
        receipt.put();
    }
    const std::uint64_t links = linksOf(part);
    bool written = true;
    if (!isNew && links > 1) {
        folder.sync();
        removePart(part);
    } else if (isNew || links == 1) {
        try {
            // After a sync that failed, the receipt can be read but will never reach the disk.
            if (!isNew)
                receipt.put();
            receipt.sync();
            if (replace)
                written = replaceUnlessNewer(message, !isNew, folder, safeFileName(place.name));
            else
                publish(id, folder, place.name);
        } catch (const DiskError& error) {
            // If someone took the part away, its receipt would pass the message off as delivered.
            if (error.code() == std::errc::no_such_file_or_directory) {
                receipt.remove();
                receipt.sync();
            }
            throw;
        }
    }
    folder.sync();
    return written;
}

File DropFolder::folderOf(const Place& place) const {
    File folder(_folder.path());
    for (const std::string& name : place.folders) {
        try {
            folder = folder.subfolder(name);
        } catch (const DiskError& error) {
            if (error.code() == std::errc::not_a_directory)
                obstructed(folder.path() + '/' + name, "not a folder");
            throw;
        }
    }
    return folder;
}

void DropFolder::removeAbandonedParts() const {
    for (const auto& entry : std::filesystem::directory_iterator(_work.path())) {
        const std::string id = entry.path().stem();
        if (entry.path().extension() != partExtension || !isId(id))
            continue;
        const Record receipt(_work, Record::receipts, id);
        if (receipt.claim() && !receipt.exists())
            removePart(id + partExtension);
    }
}

void DropFolder::writePart(const std::string& part, sdk::Message& message) const {
    removePart(part);
    const File file(_work, part, O_WRONLY | O_CREAT | O_EXCL);
    try {
        BodyChunks body(message);
        for (std::uint64_t offset = 0; !body.atEnd();) {
            const std::string_view chunk = body.next();
            file.write(offset, chunk);
            offset += chunk.size();
        }
        file.sync();
        _work.sync();
    } catch (...) {
        ::unlinkat(_work.descriptor(), part.c_str(), 0);
        throw;
    }
}

/// A clash is settled by the id, not by counting up, so the thousandth costs what the first did.
void DropFolder::publish(const std::string& id, const File& folder, const std::string& name) const {
    const auto moveWithTag = [&](const std::string& tag) {
        return moveUnlessTaken(id + partExtension, folder, safeFileName(name, tag));
    };
    const auto now = std::chrono::system_clock::now().time_since_epoch().count();
    if (!moveWithTag("") && !moveWithTag(id) && !moveWithTag(id + '-' + std::to_string(now)))
        throw std::runtime_error("every name for the message is taken in " + folder.path());
}

/// The version is noted before the rename. If that is then cut short, its message comes again.
bool DropFolder::replaceUnlessNewer(const sdk::Message& message, bool returned, const File& folder,
                                    const std::string& name) const {
    const std::string part = message.id() + partExtension;
    const std::string path = folder.path() + '/' + name;
    const Record record(_work, Record::versions,
                        contentHash(path.substr(_folder.path().size())).substr(0, Record::keySize));
    record.claim(true);

    struct stat status {};
    const bool exists = ::fstatat(folder.descriptor(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0;
    if (exists && S_ISDIR(status.st_mode))
        obstructed(path, "a folder");
    const std::string own = versionOf(message.putTime(), message.id());
    const std::string current = record.value().value_or("");
    // A file from a clock that ran ahead must not keep out the messages that follow it.
    const bool fromFuture = current > versionOf(std::chrono::system_clock::now(), "~");
    if (exists && current > own && (!fromFuture || returned || message.attempt() > 1)) {
        removePart(part);
        return false;
    }
    record.put(own);
    record.sync();
    if (::renameat2(_work.descriptor(), part.c_str(), folder.descriptor(), name.c_str(), 0) != 0)
        throw DiskError("move a file into", folder.path());
    return true;
}

bool DropFolder::moveUnlessTaken(const std::string& part, const File& folder, const std::string& name) const {
    const int from = _work.descriptor();
    const int to = folder.descriptor();
    if (::renameat2(from, part.c_str(), to, name.c_str(), RENAME_NOREPLACE) == 0)
        return true;
    // NFS cannot rename without replacing. A crash before the removal leaves a part with two links.
    if ((errno == EINVAL || errno == ENOSYS) && ::linkat(from, part.c_str(), to, name.c_str(), 0) == 0) {
        folder.sync();
        removePart(part);
        return true;
    }
    if (errno != EEXIST)
        throw DiskError("move a file into", folder.path());
    return false;
}

void DropFolder::removePart(const std::string& part) const {
    if (::unlinkat(_work.descriptor(), part.c_str(), 0) != 0 && errno != ENOENT)
        throw DiskError("remove a part file from", _work.path());
}

std::uint64_t DropFolder::linksOf(const std::string& part) const {
    struct stat status {};
    if (::fstatat(_work.descriptor(), part.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0)
        return status.st_nlink;
    if (errno != ENOENT)
        throw DiskError("examine a part file in", _work.path());
    return 0;
}

} // namespace waybill::shipped
