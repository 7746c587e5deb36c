#pragma once

#include "services/store/File.h"

namespace waybill {

/// A file that gets its name only once it is whole and on disk, and never replaces another.
class NewFile {
public:
    /// Its draft is in that folder, for the owner only. It has no name there, so a kill leaves nothing,
    /// unless the file system has no such files, as NFS and FAT.
    explicit NewFile(std::filesystem::path folder);
    ~NewFile();

    void append(std::string_view bytes);
    const std::filesystem::path& draft() const { return _draft; }
    /// False if the name is taken.
    bool keepAs(const std::string& name);

private:
    bool isNameless() const { return _nameless >= 0; }
    /// False if that fails, with the cause in errno.
    bool giveName(const std::filesystem::path& target) const;

    const std::filesystem::path _folder;
    /// The descriptor of a draft without a name, or -1.
    const int _nameless;
    const std::filesystem::path _draft;
    File _file;
};

/// Throws if there is something at that path.
void refuseExisting(const std::filesystem::path& path);

} // namespace waybill
