#include "container/edit/FileReplacement.h"

#include "container/Folders.h"

#include <charconv>
#include <fcntl.h>
#include <map>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace waybill {
namespace {

namespace fs = std::filesystem;

/// Returns 0 or an errno.
int fill(int descriptor, const fs::path& model, std::string_view bytes) {
    struct stat status {};
    if (::stat(model.c_str(), &status) != 0)
        return errno;
    // The permissions of a group that cannot be kept must not pass to another.
    const bool keepsGroup = ::fchown(descriptor, status.st_uid, status.st_gid) == 0 ||
                            ::fchown(descriptor, static_cast<uid_t>(-1), status.st_gid) == 0;
    if (::fchmod(descriptor, status.st_mode & (keepsGroup ? 0777 : 0707)) != 0)
        return errno;
    while (!bytes.empty()) {
        const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR)
            return errno;
        bytes.remove_prefix(written < 0 ? 0 : static_cast<std::size_t>(written));
    }
    return ::fsync(descriptor) == 0 ? 0 : errno;
}

fs::path historyOf(const fs::path& file) {
    return file.parent_path() / ".waybill-history";
}

std::map<std::uint64_t, fs::path, std::greater<>> versionsByNumber(const fs::path& file) {
    std::map<std::uint64_t, fs::path, std::greater<>> versions;
    std::error_code none;
    for (const auto& entry : fs::directory_iterator(historyOf(file), none)) {
        const std::string suffix = entry.path().extension();
        const char* end = suffix.data() + suffix.size();
        std::uint64_t number = 0;
        if (entry.path().stem() == file.filename() && suffix.size() > 1 &&
            std::from_chars(&suffix[1], end, number).ptr == end)
            versions[number] = entry.path();
    }
    return versions;
}

} // namespace

StagedFile::StagedFile(const fs::path& model, std::string_view bytes)
    : _path(model.parent_path() / ".waybill-edit-XXXXXX") {
    const int descriptor = ::mkostemp(_path.data(), O_CLOEXEC);
    if (descriptor < 0)
        failOnPath(errno, "create a file beside", model);
    const int error = fill(descriptor, model, bytes);
    ::close(descriptor);
    if (error != 0) {
        ::unlink(_path.c_str());
        failOnPath(error, "write a new version of", model);
    }
}

StagedFile::~StagedFile() {
    if (!_path.empty())
        ::unlink(_path.c_str());
}

void StagedFile::moveTo(const fs::path& target) {
    if (::rename(_path.c_str(), target.c_str()) != 0)
        failOnPath(errno, "replace", target);
    _path.clear();
    syncFolder(target.parent_path());
}

FolderLock::FolderLock(const fs::path& folder) : _descriptor(openFolder(folder)) {
    while (::flock(_descriptor, LOCK_EX) != 0) {
        if (const int error = errno; error != EINTR) {
            ::close(_descriptor);
            failOnPath(error, "lock", folder);
        }
    }
}

FolderLock::~FolderLock() {
    ::close(_descriptor);
}

void keepEarlierVersion(const fs::path& file, std::string_view bytes) {
    createFolder(historyOf(file), fs::perms::owner_all);
    auto versions = versionsByNumber(file);
    const std::uint64_t number = versions.empty() ? 1 : versions.begin()->first + 1;
    StagedFile(file, bytes)
        .moveTo(historyOf(file) / (file.filename().string() + '.' + std::to_string(number)));
    for (; versions.size() >= maxEarlierVersions; versions.erase(std::prev(versions.end())))
        fs::remove(versions.rbegin()->second);
}

std::vector<fs::path> earlierVersionsOf(const fs::path& file) {
    std::vector<fs::path> paths;
    for (const auto& version : versionsByNumber(file))
        paths.push_back(version.second);
    return paths;
}

std::string whyReadOnly(const fs::path& file) {
    constexpr auto anyWrite = fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
    // The permissions count for root too, whom access() lets write anything.
    for (const fs::path& path : {file, file.parent_path()})
        if (::access(path.c_str(), W_OK) != 0 ||
            (fs::status(path).permissions() & anyWrite) == fs::perms::none)
            return path.string() + " is read-only";
    return {};
}

} // namespace waybill
