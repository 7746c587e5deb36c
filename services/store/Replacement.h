#pragma once

#include <filesystem>
#include <string>
#include <vector>

/// Puts one store in the place of another, so that a crash leaves the old one or the new.
namespace waybill {

/// The names in a data directory that are its store.
std::vector<std::string> storeEntriesIn(const std::filesystem::path& directory);

/// `staging` is a folder in the directory, with a store that is synced. The directory's own store moves into
/// a new folder, `replaced-` and the suffix. Returns that, or an empty path if there was no store.
std::filesystem::path replaceStore(const std::filesystem::path& directory,
                                   const std::filesystem::path& staging, const std::string& suffix);

/// Carries on where a crash has cut replaceStore() short. To be called before the store is looked at.
void finishReplacement(const std::filesystem::path& directory);

} // namespace waybill
