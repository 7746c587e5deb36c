#include "services/store/Journal.h"

#include "services/queue/Prefetch.h"

#include <Poco/ByteOrder.h>
#include <Poco/NumberFormatter.h>
#include <fcntl.h>

#include <algorithm>
#include <cstring>

namespace waybill {
namespace {

/// An entry starts with these numbers, each of 64 bits and little-endian. Its changes and its bodies follow.
enum Field : std::size_t { Mark, Seal, ChangesSize, BodiesSize, BodiesChecksum, EndsSegment, FieldCount };
constexpr std::size_t word = sizeof(Poco::UInt64);
constexpr std::size_t headBytes = FieldCount * word;
/// The seal is the checksum from here to the end of the changes.
constexpr std::size_t sealedFrom = ChangesSize * word;

/// A sync that also grows the file takes half as long again, so zeros are written ahead of small entries.
constexpr std::size_t smallEntry = 16 * 1024;
constexpr std::size_t zerosAhead = 256 * 1024;
constexpr std::size_t keptBuffer = 2 * 1024 * 1024;

std::uint64_t wordAt(std::string_view bytes, std::size_t index) {
    Poco::UInt64 number = 0;
    std::memcpy(&number, bytes.data() + index * word, word);
    return Poco::ByteOrder::fromLittleEndian(number);
}

void setWord(std::string& bytes, std::size_t index, Poco::UInt64 number) {
    number = Poco::ByteOrder::toLittleEndian(number);
    std::memcpy(bytes.data() + index * word, &number, word);
}

std::uint64_t aligned(std::uint64_t size) {
    return (size + word - 1) / word * word;
}

std::uint64_t markOf(std::uint64_t salt, Place place) {
    return salt + (place.segment << 32) + place.offset;
}

std::string bytesAt(const File& file, std::uint64_t offset, std::uint64_t size) {
    std::string bytes(size, '\0');
    file.read(offset, bytes);
    return bytes;
}

[[noreturn]] void damaged(const std::filesystem::path& file, const std::string& how) {
    throw StoreDamaged("the store is damaged: " + file.string() + ' ' + how);
}

} // namespace

std::filesystem::path JournalName::pathOf(std::uint64_t segment) const {
    return folder / Poco::NumberFormatter::format0(Poco::UInt64{segment}, 10);
}

SegmentReader::SegmentReader(const JournalName& journal, std::uint64_t segment)
    : _file(journal.pathOf(segment), O_RDONLY), _segment(segment), _salt(journal.salt), _size(_file.size()) {}

std::optional<JournalEntry> SegmentReader::entryAt(std::uint64_t offset) const {
    if (offset + headBytes > _size)
        return std::nullopt;
    const std::string head = bytesAt(_file, offset, headBytes);
    const auto changesSize = wordAt(head, ChangesSize);
    if (wordAt(head, Mark) != markOf(_salt, {_segment, offset}) || changesSize > _size - offset - headBytes)
        return std::nullopt;
    std::string sealed = bytesAt(_file, offset + sealedFrom, headBytes - sealedFrom + changesSize);
    if (checksumOf(sealed) != wordAt(head, Seal))
        return std::nullopt;
    const auto bodies = offset + headBytes + changesSize;
    return JournalEntry{std::move(sealed.erase(0, headBytes - sealedFrom)),
                        {_segment, bodies},
                        aligned(bodies + wordAt(head, BodiesSize)),
                        wordAt(head, EndsSegment) != 0};
}

bool SegmentReader::wasCutShort(std::uint64_t offset, const JournalEntry& entry) const {
    if (firstEntryFrom(entry.end))
        return false;
    const std::string head = bytesAt(_file, offset, headBytes);
    return entry.end > _size || checksumOf(bytesAt(_file, entry.bodies.offset, wordAt(head, BodiesSize))) !=
                                    wordAt(head, BodiesChecksum);
}

std::optional<std::uint64_t> SegmentReader::firstEntryFrom(std::uint64_t offset) const {
    constexpr std::uint64_t pieceBytes = 4096;
    while (offset + word <= _size) {
        const std::string piece = bytesAt(_file, offset, std::min(pieceBytes, _size - offset));
        for (std::size_t index = 0; index < piece.size() / word; ++index, offset += word)
            if (wordAt(piece, index) == markOf(_salt, {_segment, offset}))
                return offset;
    }
    return std::nullopt;
}

std::optional<std::uint64_t> SegmentReader::saltOf(const std::filesystem::path& folder,
                                                   std::uint64_t segment) {
    JournalName journal{folder};
    const std::string mark = File(journal.pathOf(segment), O_RDONLY).readUpTo(0, word);
    if (mark.size() != word)
        return std::nullopt;
    journal.salt = wordAt(mark, Mark) - markOf(0, {segment, 0});
    return SegmentReader(journal, segment).entryAt(0) ? std::optional(journal.salt) : std::nullopt;
}

void Journal::expectUnused(const JournalName& name) {
    if (!exists(name.folder))
        return;
    for (const auto& segment : std::filesystem::directory_iterator(name.folder))
        if (segment.file_size() != 0 || segment.path() != name.pathOf(1))
            damaged(name.folder, "has entries, but messages.db beside it was missing or empty");
}

void Journal::create(const JournalName& name) {
    expectUnused(name);
    create_directory(name.folder);
    File(name.pathOf(1), O_WRONLY | O_CREAT).sync();
    File::syncDirectory(name.folder);
    File::syncDirectory(name.folder.parent_path());
}

Journal::Journal(JournalName name, Place from, const std::function<void(JournalEntry)>& replay)
    : _name(std::move(name)), _end(from) {
    while (replaySegment(replay)) {
    }
    _file->truncate(_fileSize = _end.offset);
    _file->sync();
}

bool Journal::replaySegment(const std::function<void(JournalEntry)>& replay) {
    const auto path = _name.pathOf(_end.segment);
    if (!exists(path))
        damaged(path, "is missing");
    _file = std::make_unique<File>(path, O_RDWR);
    if (_file->size() < _end.offset)
        damaged(path, "is cut short");
    _file->trustDiskOnly();

    const SegmentReader reader(_name, _end.segment);
    const auto successor = _name.pathOf(_end.segment + 1);
    const bool hasSuccessor = exists(successor) && file_size(successor) != 0;
    while (auto entry = reader.entryAt(_end.offset)) {
        if (!hasSuccessor && reader.wasCutShort(_end.offset, *entry))
            break;
        _end = entry->next();
        replay(std::move(*entry));
        if (_end.offset == 0)
            return true;
    }
    if (hasSuccessor || reader.firstEntryFrom(_end.offset + word))
        damaged(path, "does not match its checksum at byte " + std::to_string(_end.offset));
    return false;
}

JournalEntry Journal::append(std::string changes, std::span<const std::string_view> bodies, bool endSegment) {
    _buffer.assign(headBytes, '\0').append(changes);
    const std::size_t bodiesAt = _buffer.size();
    for (std::size_t index = 0; index < bodies.size(); ++index) {
        if (index + 2 < bodies.size())
            prefetch(bodies[index + 2].data(), bodies[index + 2].size());
        _buffer += bodies[index];
    }
    auto next = endSegment || _end.offset + _buffer.size() >= segmentBytes ? createNextSegment() : nullptr;

    setWord(_buffer, Mark, markOf(_name.salt, _end));
    setWord(_buffer, ChangesSize, changes.size());
    setWord(_buffer, BodiesSize, _buffer.size() - bodiesAt);
    setWord(_buffer, BodiesChecksum, checksumOf(std::string_view(_buffer).substr(bodiesAt)));
    setWord(_buffer, EndsSegment, next ? 1 : 0);
    setWord(_buffer, Seal, checksumOf(std::string_view(_buffer).substr(sealedFrom, bodiesAt - sealedFrom)));
    _buffer.resize(aligned(_buffer.size()));
    JournalEntry entry{std::move(changes),
                       {_end.segment, _end.offset + bodiesAt},
                       _end.offset + _buffer.size(),
                       next != nullptr};
    write(entry.endsSegment);

    _end = entry.next();
    if (next) {
        _file = std::move(next);
        _fileSize = 0;
    }
    if (_buffer.capacity() > keptBuffer)
        std::string().swap(_buffer);
    return entry;
}

// It is on disk before an entry points to it, so that a segment that is missing always means damage.
std::unique_ptr<File> Journal::createNextSegment() try {
    auto file = std::make_unique<File>(_name.pathOf(_end.segment + 1), O_RDWR | O_CREAT);
    file->sync();
    File::syncDirectory(_name.folder);
    return file;
} catch (const OutOfDescriptors&) {
    return nullptr;
}

void Journal::write(bool endsSegment) {
    const std::uint64_t end = _end.offset + _buffer.size();
    if (end > _fileSize && _buffer.size() <= smallEntry && !endsSegment)
        _buffer.resize((end + zerosAhead) / zerosAhead * zerosAhead - _end.offset);
    try {
        _file->write(_end.offset, _buffer);
    } catch (const StoreFull&) {
        // The entry itself may be whole, and must not come back after a crash.
        _file->truncate(_fileSize = _end.offset);
        _file->syncData();
        throw;
    }
    _fileSize = std::max(_fileSize, _end.offset + _buffer.size());
    _file->syncData();
}

} // namespace waybill
