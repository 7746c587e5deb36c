#include "plugins/folderwatch/Journal.h"

#include "container/SourceFiles.h"

#include <Poco/UUIDGenerator.h>

#include <cstdio>
#include <fcntl.h>
#include <sstream>

namespace waybill::shipped {
namespace {

constexpr const char* firstLine = "waybill-folderwatch 1";
constexpr std::uint64_t maxLineSize = 256;

std::string identityOf(const Sighting& file) {
    return contentHash(file.name + '/' + std::to_string(file.state.inode) + '/' +
                       std::to_string(file.state.size) + '/' + std::to_string(file.state.modified));
}

} // namespace

Journal::Journal(const std::filesystem::path& dataDirectory, const std::string& folder)
    : _home(File(dataDirectory).subfolder("folderwatch")), _name(contentHash(folder)) {
    const auto state = FileState::of(_home, _name, false);
    if (!state)
        return;
    // A crash may have come between its rename and that sync.
    _home.sync();
    const File file(_home, _name, O_RDONLY);
    std::istringstream lines(file.read(0, std::min(state->size, maxEntries * maxLineSize)));
    std::string identity;
    bool intact = std::getline(lines, identity) && identity == firstLine;
    while (intact && lines >> identity) {
        Entry& entry = _entries[identity];
        intact = static_cast<bool>(lines >> entry.key >> entry.born >> entry.queued);
    }
    if (!intact)
        throw std::runtime_error(file.path() +
                                 " is damaged; remove it to go on, which may queue some files again");
}

const Journal::Entry* Journal::find(const Sighting& file) const {
    const auto found = _entries.find(identityOf(file));
    // Moving a file aside can change `born`.
    const bool matches = found != _entries.end() && (file.aside || found->second.born == file.state.born);
    return matches ? &found->second : nullptr;
}

const Journal::Entry& Journal::add(const Sighting& file) {
    _changed = true;
    const std::string key = Poco::UUIDGenerator::defaultGenerator().createRandom().toString();
    return _entries[identityOf(file)] = {key, file.state.born};
}

void Journal::markQueued(const Sighting& file) {
    _changed |= !std::exchange(_entries.at(identityOf(file)).queued, true);
}

void Journal::erase(const Sighting& file) {
    _changed |= _entries.erase(identityOf(file)) > 0;
}

void Journal::keepOnly(const std::vector<const Sighting*>& present) {
    std::map<std::string, Entry> kept;
    for (const Sighting* file : present)
        kept.insert(_entries.extract(identityOf(*file)));
    _changed |= !_entries.empty();
    _entries = std::move(kept);
}

void Journal::save() {
    if (!_changed)
        return;
    std::ostringstream lines;
    lines << firstLine << '\n';
    for (const auto& [identity, entry] : _entries)
        lines << identity << ' ' << entry.key << ' ' << entry.born << ' ' << entry.queued << '\n';

    const std::string draft = _name + ".new";
    const File file(_home, draft, O_WRONLY | O_CREAT | O_TRUNC);
    file.write(0, lines.str());
    file.sync();
    if (::renameat(_home.descriptor(), draft.c_str(), _home.descriptor(), _name.c_str()) != 0)
        throw DiskError("rename", file.path());
    _home.sync();
    _changed = false;
}

} // namespace waybill::shipped
