#pragma once

#include <filesystem>

/// Failures throw std::system_error.
namespace waybill {

/// Throws "cannot ACTION PATH" with that errno.
[[noreturn]] void failOnPath(int error, const char* action, const std::filesystem::path& path);

/// The caller closes the descriptor.
int openFolder(const std::filesystem::path& folder);

/// Makes the names in it survive a power cut.
void syncFolder(const std::filesystem::path& folder);

/// Creates the folder and its parents as far as they are missing. On return they survive a power cut, which
/// could otherwise take all that is synced inside.
///
/// Nothing is put into a folder before that, so only an empty one can be what a crash has left unsynced.
void createFolder(const std::filesystem::path& folder,
                  std::filesystem::perms mode = std::filesystem::perms::all);

} // namespace waybill
