#pragma once

#include <filesystem>
#include <string>
#include <vector>

/// Puts one store in the place of another, so that a crash leaves the old one or the new.
namespace waybill {

/// A file that says that the store beside it has been found damaged.
inline constexpr const char* damageNote = "damaged";

/// The names in a data directory that are its store.
std::vector<std::string> storeEntriesIn(const std::filesystem::path& directory);

/// `staging` is a folder in the directory, with a store that is synced. The directory's own store moves into
/// a new folder, `replaced-` and the time. Returns that, or an empty path if there was no store.
std::filesystem::path replaceStore(const std::filesystem::path& directory,
                                   const std::filesystem::path& staging);

/// Carries on where a crash has cut replaceStore() short. To be called before the store is looked at.
void finishReplacement(const std::filesystem::path& directory);

} // namespace waybill
