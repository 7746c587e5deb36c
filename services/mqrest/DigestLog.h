#pragma once

#include <filesystem>
#include <mutex>
#include <string>
#include <unordered_set>
#include <vector>

namespace waybill::mqrest {

class CorrelationIds;

/// Keeps on disk the correlation ids that clients have been shown as digests, so that a reply which comes
/// after a restart still gets its text. It has two files, and the full one replaces the older. Any thread may
/// call it.
class DigestLog {
public:
    /// Tells `ids` the texts that the folder has. Each file holds `capacity` of them.
    DigestLog(std::filesystem::path folder, CorrelationIds& ids, std::size_t capacity = 50'000);

    /// Call it before the digests are shown. It blocks until the texts are synced. A failure is only logged,
    /// since a full disk must not keep readers from emptying it.
    void keep(const std::vector<std::string>& texts);

private:
    void append(const std::string& lines) const;

    const std::filesystem::path _folder;
    const std::size_t _capacity;
    std::mutex _mutex;
    /// The hashes of the texts in the newer file.
    std::unordered_set<std::size_t> _kept;
    bool _failing = false;
};

} // namespace waybill::mqrest
