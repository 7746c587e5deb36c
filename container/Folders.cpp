#include "container/Folders.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace waybill {

namespace fs = std::filesystem;

void failOnPath(int error, const char* action, const fs::path& path) {
    throw std::system_error(error, std::generic_category(),
                            std::string("cannot ") + action + ' ' + path.string());
}

int openFolder(const fs::path& folder) {
    const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        failOnPath(errno, "open", folder);
    return descriptor;
}

void syncFolder(const fs::path& folder) {
    const int descriptor = openFolder(folder);
    const int error = ::fsync(descriptor) == 0 ? 0 : errno;
    ::close(descriptor);
    if (error != 0)
        failOnPath(error, "sync", folder);
}

void createFolder(const fs::path& folder, fs::perms mode) {
    const fs::path path = absolute(folder.has_filename() ? folder : folder.parent_path());
    const fs::path parent = path.parent_path();
    std::error_code unknown;
    if (is_directory(path, unknown)) {
        // Where this user could not have made it, someone else has.
        if (is_empty(path, unknown) && ::access(parent.c_str(), R_OK | W_OK) == 0)
            syncFolder(parent);
        return;
    }
    createFolder(parent);
    if (::mkdir(path.c_str(), static_cast<mode_t>(mode)) != 0)
        if (const int error = errno; error != EEXIST || !is_directory(path, unknown))
            failOnPath(error, "create the folder", path);
    syncFolder(parent);
}

} // namespace waybill
