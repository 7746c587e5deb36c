#pragma once

#include "services/store/Changes.h"

#include <map>

namespace waybill {

/// Reads what is sound of a journal that may be damaged, and changes nothing.
class JournalRemains {
public:
    /// Without a salt, it takes that of an entry.
    JournalRemains(const std::filesystem::path& folder, std::optional<std::uint64_t> salt);

    bool has(std::uint64_t segment) const { return _sizes.contains(segment); }
    /// The first of the last segments that have no gap between them; 0 if there is none.
    std::uint64_t unbrokenFrom() const;

    /// Shows the commits from one place up to another, with their segments. Returns where commits are lost.
    std::vector<std::string> read(Place from, Place to,
                                  const std::function<void(const Changes&, std::uint64_t)>& visit) const;
    /// As much of it as can be read.
    std::string body(Place place, std::uint64_t size);

private:
    /// Returns whether it has come to the segment's last entry.
    bool readSegment(Place from, Place to, const std::function<void(const Changes&, std::uint64_t)>& visit,
                     std::vector<std::string>& faults) const;
    bool hasEntriesAfter(std::uint64_t segment) const;
    std::string nameOf(std::uint64_t segment) const;

    JournalName _name;
    std::map<std::uint64_t, std::uint64_t> _sizes;
    std::optional<File> _open;
    std::uint64_t _openSegment = 0;
};

} // namespace waybill
