#pragma once

#include "services/store/File.h"

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace waybill {

/// A byte of the journal. Segments count from 1.
struct Place {
    std::uint64_t segment = 0;
    std::uint64_t offset = 0;

    bool operator==(const Place&) const = default;
};

/// One commit.
struct JournalEntry {
    std::string changes;
    /// Where its bodies lie, one after the other.
    Place bodies;
    /// The offset after it.
    std::uint64_t end = 0;
    bool endsSegment = false;

    Place next() const { return endsSegment ? Place{bodies.segment + 1, 0} : Place{bodies.segment, end}; }
};

/// The journal's folder, and the random number by which its entries are told from bytes that look like them.
struct JournalName {
    std::filesystem::path folder;
    std::uint64_t salt = 0;

    std::filesystem::path pathOf(std::uint64_t segment) const;
};

/// Reads the entries of one segment.
class SegmentReader {
public:
    SegmentReader(const JournalName& journal, std::uint64_t segment);

    /// Unset unless an entry starts there whose changes are whole.
    std::optional<JournalEntry> entryAt(std::uint64_t offset) const;
    /// For the last segment that has entries. An entry that has another after it was synced, so if a body of
    /// it is wrong, only that message is damaged.
    bool wasCutShort(std::uint64_t offset, const JournalEntry& entry) const;
    /// The first offset, from that one on, at which the writing of an entry has begun.
    std::optional<std::uint64_t> firstEntryFrom(std::uint64_t offset) const;
    /// The salt that the first entry has, if that is whole.
    static std::optional<std::uint64_t> saltOf(const std::filesystem::path& folder, std::uint64_t segment);

private:
    const File _file;
    const std::uint64_t _segment;
    const std::uint64_t _salt;
    const std::uint64_t _size;
};

/// Makes a commit durable with one write and one sync, at the end of a row of segment files.
/// docs/architecture.md has the format.
class Journal {
public:
    /// A segment ends with the entry that takes it past this.
    static constexpr std::uint64_t segmentBytes = 16 * 1024 * 1024;

    /// For a store without a catalogue. Throws StoreDamaged if the folder has ever held entries.
    static void expectUnused(const JournalName& name);
    /// The same, and makes an empty first segment.
    static void create(const JournalName& name);

    /// Replays the entries from that place on, and drops a last one that was cut short.
    /// Throws StoreDamaged if an earlier one is damaged or missing.
    Journal(JournalName name, Place from, const std::function<void(JournalEntry)>& replay);

    /// On return the entry is synced. Throws StoreFull, having added nothing.
    JournalEntry append(std::string changes, std::span<const std::string_view> bodies,
                        bool endSegment = false);

    Place end() const { return _end; }

private:
    /// Returns whether the journal goes on in the next segment.
    bool replaySegment(const std::function<void(JournalEntry)>& replay);
    std::unique_ptr<File> createNextSegment();
    void write(bool endsSegment);

    const JournalName _name;
    Place _end;
    std::unique_ptr<File> _file;
    /// After the last entry, the file has zeros up to here.
    std::uint64_t _fileSize = 0;
    std::string _buffer;
};

} // namespace waybill
