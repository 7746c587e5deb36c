#pragma once

#include "plugins/common/File.h"
#include "plugins/filedrop/NamePattern.h"

namespace waybill::shipped {

/// A folder that gets each message once, whole, even if a reader takes the files away. Throws DiskError.
///
/// The body goes to a part file in the hidden work folder, then its id to the receipts, then the part is
/// renamed into the folder; each step is synced before the next. So after a crash:
///
///     no receipt            the part, if any, is incomplete: write it again
///     receipt and part      the part is whole: rename it
///     receipt, no part      the message was delivered
class DropFolder {
public:
    /// The folder must exist.
    explicit DropFolder(const std::string& path);

    /// With `replace`, the message takes the place of a file of its name. False if that holds a newer
    /// message, and so stays.
    bool deliver(sdk::Message& message, const Place& place, bool replace) const;

    /// Removes the incomplete parts that nobody is writing. Whole ones wait for their message to return.
    void removeAbandonedParts() const;

private:
    void writePart(const std::string& part, sdk::Message& message) const;
    File folderOf(const Place& place) const;
    void publish(const std::string& id, const File& folder, const std::string& name) const;
    bool moveUnlessTaken(const std::string& part, const File& folder, const std::string& name) const;
    bool replaceUnlessNewer(const sdk::Message& message, bool returned, const File& folder,
                            const std::string& name) const;
    void removePart(const std::string& part) const;

    /// How many names the part has; 0 if there is no such part.
    std::uint64_t linksOf(const std::string& part) const;

    File _folder;
    File _work;
};

} // namespace waybill::shipped
