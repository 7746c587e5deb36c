#pragma once

#include <chrono>
#include <filesystem>
#include <mutex>
#include <string>
#include <vector>

namespace waybill {

struct AuditEntry {
    enum class Outcome { Done, Refused, Failed };

    std::string who;
    /// Such as `purge`.
    std::string action;
    /// The queue, link, file or command.
    std::string subject;
    Outcome outcome = Outcome::Done;
    /// A count, a cause or a patch.
    std::string detail;
    /// Set by the log.
    std::string time;
    /// Clear it for a caller who may not see secrets. Were its words masked where they hold one, the log
    /// would confirm its guesses.
    bool masksSecrets = true;
};

std::string_view nameOf(AuditEntry::Outcome outcome);

struct AuditPage {
    /// The newest first.
    std::vector<AuditEntry> entries;
    /// Where older ones go on; 0 if there are none.
    std::uint64_t next = 0;
};

/// Who changed what, and when: a line of JSON for each entry, in the folder `audit` of the data directory.
/// Every server has this running part from the first Service::prepare on. Any thread may call it, and
/// every call blocks.
class AuditLog {
public:
    struct Limits {
        std::uint64_t fileBytes = 8 << 20;
        std::size_t files = 32;
        /// So that those who may change nothing cannot push the changes out of the log.
        std::uint64_t refusalBytesPerHour = 1 << 20;
    };

    explicit AuditLog(const std::filesystem::path& dataDirectory) : AuditLog(dataDirectory, Limits()) {}
    AuditLog(const std::filesystem::path& dataDirectory, const Limits& limits)
        : _folder(dataDirectory / "audit"), _limits(limits) {}

    /// Masks secrets, appends and syncs. An entry that cannot be written, or a refusal above the limit,
    /// goes to the server's log instead.
    void record(const AuditEntry& entry) noexcept;

    /// The entries whose lines contain the filter, in any letter case. `from` is a page's `next`, or 0 for
    /// the newest. One call reads one file at most, so a page may be short before the end.
    AuditPage read(std::uint64_t from, std::size_t limit, const std::string& filter) const;

private:
    /// Each file is named after the number of bytes that were written before it. In rising order.
    std::vector<std::uint64_t> starts() const;
    std::filesystem::path fileAt(std::uint64_t start) const;
    bool hasRoomForRefusal(std::size_t bytes);
    void append(const std::string& line);

    const std::filesystem::path _folder;
    const Limits _limits;
    mutable std::mutex _mutex;
    std::chrono::steady_clock::time_point _hourEnd;
    std::uint64_t _refusalBytes = 0;
};

} // namespace waybill
