#pragma once

#include "services/store/File.h"

namespace waybill {

/// A file that gets its name only once it is whole and on disk, and never replaces another.
class NewFile {
public:
    /// Its draft is in that folder, for the owner only.
    explicit NewFile(std::filesystem::path folder);
    ~NewFile();

    void append(std::string_view bytes) { _file.append(bytes); }
    const std::filesystem::path& draft() const { return _draft; }
    /// False if the name is taken.
    bool keepAs(const std::string& name);

private:
    const std::filesystem::path _folder;
    const std::filesystem::path _draft;
    File _file;
};

/// Throws if there is something at that path.
void refuseExisting(const std::filesystem::path& path);

} // namespace waybill
