#include "tests/power/Disk.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <fstream>
#include <set>

namespace waybill::test {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t sectorSize = 512;
/// The one file that a server writes through a mapping, which the layer cannot see. It holds no message.
constexpr std::string_view mappedFile = "consumer-calls";

/// Whole files or folders often survive, or do not, together.
std::bernoulli_distribution chanceToSurvive(std::mt19937& random) {
    constexpr std::array chances{0.0, 0.0, 0.2, 0.5, 0.9, 0.99, 1.0};
    return std::bernoulli_distribution(chances.at(random() % chances.size()));
}

template <typename Names, typename NameChange>
void rewrite(Names& names, const NameChange& change) {
    if (change.node)
        names[change.place.name] = *change.node;
    else
        names.erase(change.place.name);
}

bool holds(const fs::path& file, const Content& content) {
    std::string bytes(file_size(file), '\0');
    std::ifstream(file, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    return bytes == content.bytes();
}

} // namespace

void Disk::Change::applyTo(Content& content) const {
    if (kind == Kind::Write)
        content.write(offset, bytes);
    else
        content.resize(kind == Kind::Grow ? std::max(offset, content.size()) : offset);
}

Content Disk::Node::evicted() const {
    Content content = stored;
    for (const Change& change : unsynced)
        change.applyTo(content);
    return content;
}

void Disk::apply(const Event& event) try {
    const auto file = [&] { return _byInode.at(event.inode); };
    switch (event.call) {
    case Call::Create:
        return name({++_serial, placeOf(event.path), add(fs::file_type::regular, event.inode)});
    case Call::MakeFolder:
        return name({++_serial, placeOf(event.path), add(fs::file_type::directory, event.inode)});
    case Call::Symlink:
    case Call::Arrive: {
        const bool isLink = event.call == Call::Symlink;
        const NodeId id = add(isLink ? fs::file_type::symlink : fs::file_type::regular, event.inode);
        _nodes[id].cached.write(0, event.data);
        _nodes[id].stored = _nodes[id].cached;
        _nodes[id].modified = event.number;
        return isLink ? name({++_serial, placeOf(event.path), id}) : nameDurably(event.path, id);
    }
    case Call::Link:
        return name({++_serial, placeOf(event.path), file()});
    case Call::Rename:
        return rename(placeOf(event.data), placeOf(event.path));
    case Call::Remove:
        return name({++_serial, placeOf(event.path)});
    case Call::Write:
        if (const auto end = event.number + event.data.size(); end > _nodes[file()].cached.size())
            change(file(), Change::Kind::Grow, end);
        return change(file(), Change::Kind::Write, event.number, event.data);
    case Call::Resize:
        return change(file(),
                      event.number < _nodes[file()].cached.size() ? Change::Kind::Shrink : Change::Kind::Grow,
                      event.number);
    case Call::SyncBegin:
        _syncs[event.number] = ++_serial;
        return;
    case Call::SyncEnd:
    case Call::SyncFailed:
        return endSync(file(), _syncs.at(event.number), event.call == Call::SyncEnd);
    case Call::Evict:
        _nodes[file()].cached = _nodes[file()].evicted();
        return;
    case Call::Note:
        return;
    }
} catch (const std::out_of_range&) {
    throw std::runtime_error("a call has escaped the disk layer: it does not know " +
                             std::string(event.path));
}

void Disk::addFolder(const std::string& path) {
    nameDurably(path, add(fs::file_type::directory, 0));
}

void Disk::addFile(const std::string& path, std::string bytes) {
    keep(std::make_shared<std::string>(std::move(bytes)));
    apply({.call = Call::Arrive, .path = path, .data = *_kept.back()});
}

Disk::NodeId Disk::add(fs::file_type type, std::uint64_t inode) {
    _nodes.push_back({type});
    return _byInode[inode] = _nodes.size() - 1;
}

Disk::Place Disk::placeOf(std::string_view path) const {
    NodeId folder = 0;
    for (auto slash = path.find('/'); slash != path.npos; slash = path.find('/')) {
        folder = _nodes[folder].cachedNames.at(std::string(path.substr(0, slash)));
        path.remove_prefix(slash + 1);
    }
    return {folder, std::string(path)};
}

std::optional<Disk::NodeId> Disk::find(const Place& place) const {
    const Names& names = _nodes[place.folder].cachedNames;
    const auto found = names.find(place.name);
    return found == names.end() ? std::nullopt : std::optional(found->second);
}

void Disk::name(NameChange change) {
    rewrite(_nodes[change.place.folder].cachedNames, change);
    _unsyncedNames.push_back(std::move(change));
}

void Disk::nameDurably(std::string_view path, NodeId node) {
    const Place place = placeOf(path);
    _nodes[place.folder].cachedNames[place.name] = _nodes[place.folder].storedNames[place.name] = node;
}

void Disk::rename(const Place& from, const Place& to) {
    const auto node = find(from);
    // A socket is not known, and a rename between two names of one file does nothing.
    if (!node || node == find(to))
        return;
    const bool atomic = from.folder == to.folder || _nodes[*node].type == fs::file_type::directory;
    name({.serial = ++_serial, .place = to, .node = node, .needsNext = atomic});
    name({.serial = _serial, .place = from, .needsPrevious = true});
}

void Disk::change(NodeId file, Change::Kind kind, std::uint64_t offset, std::string_view bytes) {
    Node& node = _nodes[file];
    node.unsynced.push_back({++_serial, kind, offset, bytes});
    node.unsynced.back().applyTo(node.cached);
}

void Disk::endSync(NodeId id, std::uint64_t began, bool worked) {
    Node& node = _nodes[id];
    std::vector<Change> left;
    for (const Change& change : node.unsynced) {
        if (change.serial > began || (!worked && change.kind != Change::Kind::Write))
            left.push_back(change);
        else if (worked)
            change.applyTo(node.stored);
    }
    node.unsynced = std::move(left);
    node.syncHasFailed |= !worked && node.type == fs::file_type::regular;
    if (!worked || node.type != fs::file_type::directory)
        return;

    const auto synced = chooseNames(
        [&](const NameChange& change) { return change.place.folder == id && change.serial < began; });
    std::vector<NameChange> namesLeft;
    for (std::size_t index = 0; index < synced.size(); ++index) {
        NameChange& change = _unsyncedNames[index];
        if (synced[index]) {
            rewrite(_nodes[change.place.folder].storedNames, change);
        } else {
            change.needsPrevious = change.needsPrevious && !synced[index - 1];
            namesLeft.push_back(std::move(change));
        }
    }
    _unsyncedNames = std::move(namesLeft);
}

std::vector<bool> Disk::chooseNames(const std::function<bool(const NameChange&)>& wanted) const {
    std::vector<bool> chosen(_unsyncedNames.size());
    // The changes of one name reach the disk in their order.
    std::set<Place> later;
    for (std::size_t index = chosen.size(); index-- > 0;) {
        const NameChange& change = _unsyncedNames[index];
        if (!chosen[index] && !later.contains(change.place) && !wanted(change))
            continue;
        for (std::size_t half = index - change.needsPrevious; half <= index + change.needsNext; ++half) {
            chosen[half] = true;
            later.insert(_unsyncedNames[half].place);
        }
    }
    return chosen;
}

Disk Disk::afterCut(std::mt19937& random) const {
    std::map<NodeId, std::bernoulli_distribution> folders;
    const auto names = chooseNames([&](const NameChange& change) {
        return folders.try_emplace(change.place.folder, chanceToSurvive(random)).first->second(random);
    });
    return survivor(names, [&](const Node& node) {
        Content content = node.stored;
        auto survives = chanceToSurvive(random);
        for (const Change& change : node.unsynced) {
            if (change.kind != Change::Kind::Write) {
                if (survives(random))
                    change.applyTo(content);
                continue;
            }
            std::string_view rest = change.bytes;
            if (&change == &node.unsynced.back() && random() % 2 == 0)
                rest = rest.substr(0, random() % (rest.size() + 1));
            for (std::uint64_t offset = change.offset; !rest.empty();) {
                const std::string_view sector = rest.substr(0, sectorSize - offset % sectorSize);
                if (survives(random))
                    content.write(offset, sector);
                offset += sector.size();
                rest.remove_prefix(sector.size());
            }
        }
        return content;
    });
}

Disk Disk::afterWorstCut() const {
    return survivor(std::vector<bool>(_unsyncedNames.size()), [](const Node& node) { return node.stored; });
}

Disk Disk::survivor(const std::vector<bool>& keptNames,
                    const std::function<Content(const Node&)>& contentOf) const {
    Disk disk;
    disk._kept = _kept;
    std::map<NodeId, NodeId> copies{{0, 0}};
    for (std::vector<NodeId> folders{0}; !folders.empty();) {
        const NodeId folder = folders.back();
        folders.pop_back();
        Names names = _nodes[folder].storedNames;
        for (std::size_t index = 0; index < keptNames.size(); ++index)
            if (keptNames[index] && _unsyncedNames[index].place.folder == folder)
                rewrite(names, _unsyncedNames[index]);
        for (auto& entry : names) {
            const Node& node = _nodes[entry.second];
            const auto [copy, isNew] = copies.try_emplace(entry.second, disk._nodes.size());
            if (isNew) {
                const Content content = contentOf(node);
                disk._nodes.push_back(
                    {.type = node.type, .cached = content, .stored = content, .modified = node.modified});
                if (node.type == fs::file_type::directory)
                    folders.push_back(entry.second);
            }
            entry.second = copy->second;
        }
        Node& copy = disk._nodes[copies[folder]];
        copy.cachedNames = copy.storedNames = names;
    }
    return disk;
}

void Disk::mount(const fs::path& root) {
    remove_all(root);
    for (const auto& entry : fs::directory_iterator(root.parent_path()))
        if (entry.path().stem() == root.filename())
            remove(entry);
    _byInode.clear();
    std::map<NodeId, fs::path> saved;
    save(0, root, saved);
    for (const auto& [inode, id] : _byInode)
        if (_nodes[id].syncHasFailed)
            _nodes[id].evicted().save(twinOf(root, inode));
}

void Disk::save(NodeId id, const fs::path& path, std::map<NodeId, fs::path>& saved) {
    const Node& node = _nodes[id];
    if (const auto [first, isNew] = saved.try_emplace(id, path); !isNew)
        return create_hard_link(first->second, path);
    if (node.type == fs::file_type::directory)
        create_directory(path);
    else if (node.type == fs::file_type::symlink)
        fs::create_symlink(node.cached.bytes(), path);
    else
        node.cached.save(path);
    if (node.modified != 0) {
        const timespec time{static_cast<time_t>(node.modified / 1'000'000'000),
                            static_cast<long>(node.modified % 1'000'000'000)};
        utimensat(AT_FDCWD, path.c_str(), std::array{time, time}.data(), 0);
    }
    struct stat status {};
    lstat(path.c_str(), &status);
    _byInode[status.st_ino] = id;
    for (const auto& [name, child] : node.cachedNames)
        save(child, path / name, saved);
}

std::string Disk::differenceFrom(const fs::path& root) const {
    return compare(0, root);
}

std::string Disk::compare(NodeId id, const fs::path& path) const {
    const Node& node = _nodes[id];
    if (symlink_status(path).type() != node.type)
        return path;
    if (node.type == fs::file_type::regular && path.filename() != mappedFile && !holds(path, node.cached))
        return path;
    if (node.type != fs::file_type::directory)
        return {};
    for (const auto& entry : fs::directory_iterator(path))
        if (!entry.is_socket() && !node.cachedNames.contains(entry.path().filename().native()))
            return entry.path();
    for (const auto& [name, child] : node.cachedNames)
        if (auto difference = compare(child, path / name); !difference.empty())
            return difference;
    return {};
}

} // namespace waybill::test
