#include "services/store/Replacement.h"

#include "services/store/File.h"

namespace waybill {
namespace {

namespace fs = std::filesystem;

// The name of the new store's folder tells how far the replacement has come.
constexpr const char* whileOldOneLeaves = "restored-1";
constexpr const char* whileNewOneEnters = "restored-2";
constexpr std::string_view asidePrefix = "replaced-";

void moveDurably(const fs::path& from, const fs::path& to) {
    rename(from, to);
    File::syncDirectory(to.parent_path());
    // A rename does nothing if a power cut has left both names.
    remove(from);
    File::syncDirectory(from.parent_path());
}

/// Empty if there is none.
fs::path asideIn(const fs::path& folder) {
    for (const auto& entry : fs::directory_iterator(folder))
        if (entry.path().filename().native().starts_with(asidePrefix))
            return entry.path();
    return {};
}

} // namespace

std::vector<std::string> storeEntriesIn(const fs::path& directory) {
    std::vector<std::string> names{"messages.db", "messages.db-wal", "journal", "bodies",
                                   "incoming",    "consumer-calls",  damageNote};
    std::erase_if(names, [&](const std::string& name) { return !exists(directory / name); });
    return names;
}

fs::path replaceStore(const fs::path& directory, const fs::path& staging) {
    std::string aside = std::string(asidePrefix) + timeText(systemClock().wall());
    std::erase(aside, ':');
    while (exists(directory / aside))
        aside += '+';
    const bool hasStore = !storeEntriesIn(directory).empty();
    create_directory(staging / aside);
    File::syncDirectory(staging);
    rename(staging, directory / whileOldOneLeaves);
    finishReplacement(directory);
    return hasStore ? directory / aside : fs::path();
}

void finishReplacement(const fs::path& directory) {
    const fs::path waiting = directory / whileOldOneLeaves;
    const fs::path entering = directory / whileNewOneEnters;
    if (exists(waiting)) {
        const fs::path aside = asideIn(waiting);
        File::syncDirectory(directory);
        for (const auto& name : storeEntriesIn(directory))
            moveDurably(directory / name, aside / name);
        rename(waiting, entering);
    }
    if (!exists(entering))
        return;
    File::syncDirectory(directory);
    for (const auto& name : storeEntriesIn(entering))
        moveDurably(entering / name, directory / name);
    if (const fs::path aside = asideIn(entering); !aside.empty() && !is_empty(aside))
        moveDurably(aside, directory / aside.filename());
    File::syncDirectory(directory);
    remove_all(entering);
    File::syncDirectory(directory);
}

} // namespace waybill
