#include "services/app/NewFile.h"

#include <Poco/String.h>
#include <Poco/UUIDGenerator.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

namespace waybill {

NewFile::NewFile(std::filesystem::path folder)
    : _folder(folder.empty() ? "." : std::move(folder)),
      _nameless(::open(_folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR)),
      _draft(isNameless() ? std::filesystem::path("/proc/self/fd") / std::to_string(_nameless)
                          : _folder / (".waybill-" + Poco::UUIDGenerator().createRandom().toString())),
      _file(_draft, isNameless() ? O_WRONLY : O_WRONLY | O_CREAT | O_EXCL) {}

NewFile::~NewFile() {
    isNameless() ? ::close(_nameless) : ::unlink(_draft.c_str());
}

void NewFile::append(std::string_view bytes) {
    try {
        _file.append(bytes);
    } catch (const StoreError& error) {
        throw std::runtime_error(
            Poco::replace(std::string(error.what()), _draft.string(), "a file in " + _folder.string()));
    }
}

bool NewFile::giveName(const std::filesystem::path& target) const {
    // Network file systems can only link, and FAT can only rename.
    if (!isNameless()) {
        if (::renameat2(AT_FDCWD, _draft.c_str(), AT_FDCWD, target.c_str(), RENAME_NOREPLACE) == 0)
            return true;
        if (errno != EINVAL)
            return false;
    }
    return ::linkat(AT_FDCWD, _draft.c_str(), AT_FDCWD, target.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

bool NewFile::keepAs(const std::string& name) {
    _file.sync();
    const auto target = _folder / name;
    if (!giveName(target)) {
        if (errno == EEXIST)
            return false;
        throw std::system_error(errno, std::generic_category(), "cannot create " + target.string());
    }
    // That it has a name at all is recorded with the file, and not with its folder.
    if (isNameless())
        _file.sync();
    File::syncDirectory(_folder);
    return true;
}

void refuseExisting(const std::filesystem::path& path) {
    if (exists(symlink_status(path)))
        throw std::runtime_error(path.string() + " exists already");
}

} // namespace waybill
