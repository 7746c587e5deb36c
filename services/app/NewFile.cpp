#include "services/app/NewFile.h"

#include <Poco/UUIDGenerator.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

namespace waybill {

NewFile::NewFile(std::filesystem::path folder)
    : _folder(folder.empty() ? "." : std::move(folder)),
      _draft(_folder / (".waybill-" + Poco::UUIDGenerator().createRandom().toString())),
      _file(_draft, O_WRONLY | O_CREAT | O_EXCL) {}

NewFile::~NewFile() {
    std::error_code gone;
    remove(_draft, gone);
}

bool NewFile::keepAs(const std::string& name) {
    _file.sync();
    const auto target = _folder / name;
    // Network file systems have only the second way, and FAT only the first.
    if (::renameat2(AT_FDCWD, _draft.c_str(), AT_FDCWD, target.c_str(), RENAME_NOREPLACE) != 0 &&
        (errno != EINVAL || ::link(_draft.c_str(), target.c_str()) != 0)) {
        if (errno == EEXIST)
            return false;
        throw std::system_error(errno, std::generic_category(), "cannot create " + target.string());
    }
    File::syncDirectory(_folder);
    return true;
}

void refuseExisting(const std::filesystem::path& path) {
    if (exists(symlink_status(path)))
        throw std::runtime_error(path.string() + " exists already");
}

} // namespace waybill
