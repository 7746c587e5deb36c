#pragma once

#include <array>
#include <filesystem>

namespace waybill::test {

inline constexpr std::array storeFiles{"messages.db", "messages.db-wal", "journal"};

/// As if the disk had been replaced. Large bodies are left alone.
inline void removeStore(const std::filesystem::path& directory) {
    for (const char* name : storeFiles)
        remove_all(directory / name);
}

/// Replaces one store by another, without its large bodies. Of an open store, that is what a kill would
/// leave.
inline void copyStore(const std::filesystem::path& from, const std::filesystem::path& to) {
    removeStore(to);
    create_directories(to);
    for (const char* name : storeFiles) {
        // A segment may be deleted meanwhile.
        if (is_directory(from / name)) {
            create_directory(to / name);
            std::error_code gone;
            for (const auto& segment : std::filesystem::directory_iterator(from / name))
                copy_file(segment, to / name / segment.path().filename(), gone);
        } else if (exists(from / name)) {
            copy_file(from / name, to / name);
        }
    }
}

} // namespace waybill::test
