#pragma once

#include "tests/power/Content.h"
#include "tests/power/Trace.h"

#include <functional>
#include <optional>
#include <random>
#include <tuple>

namespace waybill::test {

/// A file system that promises no more than POSIX does. It knows what programs see, and what a power cut
/// would leave:
///
/// - A file's bytes and size are durable after a sync of that file that began after the change.
/// - A name is durable after a sync of its folder. A rename never loses both names, but between two
///   folders it can leave both.
/// - A sync of a file that fails leaves the bytes readable, until the next run drops them from memory, and
/// they never reach the disk.
class Disk {
public:
    /// The events must outlive it, unless it keeps their bytes.
    void apply(const Event& event);
    void keep(std::shared_ptr<const std::string> bytes) { _kept.push_back(std::move(bytes)); }
    /// Durably.
    void addFolder(const std::string& path);
    void addFile(const std::string& path, std::string bytes);

    /// Each change that is not durable is kept or dropped, sector by sector and in any order, and a file's
    /// last write may be torn within a sector.
    Disk afterCut(std::mt19937& random) const;
    /// All that is not durable is dropped.
    Disk afterWorstCut() const;

    /// Makes the folder hold what programs see. Events from now on must be of that folder.
    void mount(const std::filesystem::path& root);
    /// The first path at which the folder is not what programs should see; empty if there is none.
    std::string differenceFrom(const std::filesystem::path& root) const;

private:
    using NodeId = std::size_t;
    using Names = std::map<std::string, NodeId, std::less<>>;

    struct Change {
        enum class Kind { Write, Grow, Shrink };
        std::uint64_t serial;
        Kind kind;
        /// Or the new size.
        std::uint64_t offset;
        std::string_view bytes;

        void applyTo(Content& content) const;
    };

    struct Node {
        std::filesystem::file_type type;
        Content cached;
        Content stored;
        std::vector<Change> unsynced;
        Names cachedNames;
        Names storedNames;
        /// In nanoseconds; 0 if it does not matter.
        std::uint64_t modified = 0;
        bool syncHasFailed = false;

        /// What programs see once memory has lost the bytes that a failed sync has dropped.
        Content evicted() const;
    };

    struct Place {
        NodeId folder;
        std::string name;
        bool operator<(const Place& other) const {
            return std::tie(folder, name) < std::tie(other.folder, other.name);
        }
    };

    struct NameChange {
        std::uint64_t serial;
        Place place;
        /// None removes the name.
        std::optional<NodeId> node;
        /// The halves of a rename are neighbours.
        bool needsPrevious = false;
        bool needsNext = false;
    };

    NodeId add(std::filesystem::file_type type, std::uint64_t inode);
    Place placeOf(std::string_view path) const;
    std::optional<NodeId> find(const Place& place) const;
    void name(NameChange change);
    void nameDurably(std::string_view path, NodeId node);
    void rename(const Place& from, const Place& to);
    void change(NodeId file, Change::Kind kind, std::uint64_t offset, std::string_view bytes = {});
    void endSync(NodeId id, std::uint64_t began, bool worked);
    /// Which of the unsynced names are wanted, or are needed by one that is.
    std::vector<bool> chooseNames(const std::function<bool(const NameChange&)>& wanted) const;
    Disk survivor(const std::vector<bool>& keptNames,
                  const std::function<Content(const Node&)>& contentOf) const;
    void save(NodeId id, const std::filesystem::path& path, std::map<NodeId, std::filesystem::path>& saved);
    std::string compare(NodeId id, const std::filesystem::path& path) const;

    /// The first is the root.
    std::vector<Node> _nodes{{std::filesystem::file_type::directory}};
    std::vector<NameChange> _unsyncedNames;
    std::map<std::uint64_t, NodeId> _byInode;
    /// For each thread, when its sync began.
    std::map<std::uint64_t, std::uint64_t> _syncs;
    std::uint64_t _serial = 0;
    std::vector<std::shared_ptr<const std::string>> _kept;
};

} // namespace waybill::test
