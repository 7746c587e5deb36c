#include "services/store/Archive.h"

#include "services/store/Database.h"
#include "services/store/Journal.h"
#include "services/store/Replacement.h"
#include "services/store/SqliteStore.h"

#include <Poco/NumberFormatter.h>
#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <numeric>

namespace waybill {
namespace {

namespace fs = std::filesystem;

const std::string noteName = "waybill-backup";
const std::string databaseName = "messages.db";
const std::string bodiesPrefix = "bodies/";
const std::string journalPrefix = "journal/";
const std::string checksumsName = "checksums";
const std::string formatLine = "format 1\n";

constexpr std::size_t block = 512;
constexpr std::size_t pieceBytes = 1 << 20;
// Places in a header.
constexpr std::size_t sizeAt = 124;
constexpr std::size_t sizeBytes = 12;
constexpr std::size_t timeAt = 136;
constexpr std::size_t sumAt = 148;

std::uint64_t paddingAfter(std::uint64_t size) {
    return (block - size % block) % block;
}

std::string octal(std::uint64_t value, std::size_t digits) {
    std::string text(digits, '0');
    for (; value != 0; value /= 8)
        text.at(--digits) = static_cast<char>('0' + value % 8);
    return text;
}

/// The size is in GNU's binary form, as 11 octal digits end at 8 GiB.
std::string headerOf(const std::string& name, std::uint64_t size, std::string_view time) {
    std::string header(block, '\0');
    const auto put = [&](std::size_t at, std::string_view text) { header.replace(at, text.size(), text); };
    put(0, name);
    put(100, "0000600");
    put(108, "0000000");
    put(116, "0000000");
    header[sizeAt] = '\x80';
    for (std::size_t at = sizeAt + sizeBytes - 1; size != 0; size >>= 8)
        header[at--] = static_cast<char>(size & 0xFF);
    put(timeAt, time);
    put(sumAt, "        0");
    put(257, "ustar  ");
    const auto add = [](unsigned sum, char byte) { return sum + static_cast<unsigned char>(byte); };
    put(sumAt, octal(std::accumulate(header.begin(), header.end(), 0U, add), 6) + '\0');
    return header;
}

std::string checksumLine(const std::string& name, std::uint64_t checksum) {
    return Poco::NumberFormatter::formatHex(Poco::UInt64{checksum}, 16) + "  " + name + '\n';
}

/// Reads an archive's members in order, and writes them to a folder if one is given.
class Unpacker {
public:
    Unpacker(const fs::path& archive, fs::path folder, const ArchiveProgress& progress)
        : _archive(archive), _file(archive, O_RDONLY), _end(fs::file_size(archive)),
          _folder(std::move(folder)), _progress(progress) {}

    ArchiveFacts run() {
        std::string start(noteName.size() + 1, '\0');
        if (_end >= block)
            _file.read(0, start);
        if (start != noteName + '\0')
            refuse("is not a backup of Waybill");
        const std::string note = take(std::min<std::uint64_t>(nextMember(), block));
        if (!note.starts_with(formatLine))
            refuse("has a format that this program does not know; run a newer Waybill");
        ArchiveFacts facts{note.substr(formatLine.size(), note.size() - formatLine.size() - 1)};
        _checksums = checksumLine(noteName, checksumOf(note));

        std::uint64_t size = nextMember();
        expect(_name == databaseName);
        for (unpack(size), size = nextMember(); _name != checksumsName; size = nextMember()) {
            const std::string& prefix = _name.starts_with(bodiesPrefix) ? bodiesPrefix : journalPrefix;
            expect(_name.starts_with(prefix) && _name.size() > prefix.size() &&
                   _name.find_first_not_of("0123456789", prefix.size()) == std::string::npos);
            unpack(size);
            facts.bodyFiles += prefix == bodiesPrefix ? 1 : 0;
        }
        if (size != _checksums.size() || take(size) != _checksums)
            refuse("is damaged: its checksums do not hold");
        return facts;
    }

private:
    [[noreturn]] void refuse(const std::string& cause) const {
        throw StoreError(_archive.string() + ' ' + cause);
    }

    void expect(bool holds) const {
        if (!holds)
            refuse("is damaged, before byte " + std::to_string(_at));
    }

    std::string take(std::uint64_t size) {
        if (_at > _end || size > _end - _at)
            refuse("is cut short");
        std::string bytes(size, '\0');
        _file.read(_at, bytes);
        _progress(_at += size);
        return bytes;
    }

    /// Sets the name, and returns the size.
    std::uint64_t nextMember() {
        _at += paddingAfter(_at);
        const std::string header = take(block);
        _name = header.substr(0, std::min<std::size_t>(header.find('\0'), 100));
        std::uint64_t size = 0;
        for (std::size_t at = sizeAt + 1; at < sizeAt + sizeBytes; ++at)
            size = size << 8 | static_cast<unsigned char>(header[at]);
        expect(header == headerOf(_name, size, std::string_view(header).substr(timeAt, sizeBytes)));
        return size;
    }

    void unpack(std::uint64_t size) {
        std::optional<File> target;
        if (!_folder.empty())
            target.emplace(_folder / _name, O_WRONLY | O_CREAT | O_EXCL);
        RunningChecksum checksum;
        while (size != 0) {
            const std::string piece = take(std::min<std::uint64_t>(size, pieceBytes));
            checksum.add(piece);
            if (target)
                target->append(piece);
            size -= piece.size();
        }
        if (target)
            target->sync();
        _checksums += checksumLine(_name, checksum.value());
    }

    const fs::path _archive;
    const File _file;
    const std::uint64_t _end;
    const fs::path _folder;
    const ArchiveProgress& _progress;
    std::uint64_t _at = 0;
    std::string _name;
    std::string _checksums;
};

void checkFiles(const fs::path& folder) {
    Database database(folder / databaseName);
    database.checkPages();
    for (auto rows = database.query("SELECT id FROM files WHERE uses > 0"); rows.next();)
        if (const auto name = bodiesPrefix + std::to_string(rows.count(0)); !exists(folder / name))
            throw StoreError("the backup lacks " + name);
    for (auto rows = database.query("SELECT id FROM segments WHERE used > 0"); rows.next();)
        if (const auto name = JournalName{journalPrefix}.pathOf(rows.count(0)); !exists(folder / name))
            throw StoreError("the backup lacks " + name.string());
}

/// Opening the store also takes the end of its journal into its database.
std::uint64_t countMessages(const fs::path& folder) {
    std::uint64_t messages = 0;
    for (const auto& lane : openSqliteStore(folder)->lanes())
        messages += lane.usage.messages;
    return messages;
}

} // namespace

struct ArchiveStream::State {
    struct Member {
        std::string name;
        std::uint64_t size = 0;
        /// Empty for a text.
        fs::path file;
        std::string text;
    };

    /// Appends the next bytes to `pending`.
    void produce() {
        Member& member = members.front();
        if (!checksum) {
            checksum.emplace();
            pending += headerOf(member.name, member.size, time);
            if (!member.file.empty())
                file.emplace(member.file, O_RDONLY);
        }
        std::string piece = member.name == checksumsName ? checksums : member.text;
        if (file) {
            piece.resize(std::min<std::uint64_t>(member.size - offset, pieceBytes));
            file->read(offset, piece);
        }
        checksum->add(piece);
        pending += piece;
        if ((offset += piece.size()) < member.size)
            return;

        pending.append(paddingAfter(member.size) + (members.size() == 1 ? 2 * block : 0), '\0');
        checksums += checksumLine(member.name, checksum->value());
        checksum.reset();
        file.reset();
        offset = 0;
        members.pop_front();
    }

    std::shared_ptr<const StoreCopy> copy;
    const std::string time = octal(systemClock().wall() / second, sizeBytes - 1);
    std::deque<Member> members;
    std::string checksums;
    std::string pending;

    // Of the first member.
    std::optional<File> file;
    std::optional<RunningChecksum> checksum;
    std::uint64_t offset = 0;
};

ArchiveStream::ArchiveStream(std::shared_ptr<const StoreCopy> copy, const std::string& note)
    : _state(std::make_unique<State>()) {
    auto& members = _state->members;
    const std::string text = formatLine + note + '\n';
    members.push_back({noteName, text.size(), {}, text});
    members.push_back({databaseName, fs::file_size(copy->database), copy->database});
    for (const auto& [name, size] : copy->files)
        members.push_back(
            {name, std::min(size, fs::file_size(copy->directory / name)), copy->directory / name});
    std::uint64_t listed = 0;
    for (const auto& member : members)
        listed += checksumLine(member.name, 0).size();
    members.push_back({checksumsName, listed});

    _size = 2 * block;
    for (const auto& member : members)
        _size += block + member.size + paddingAfter(member.size);
    _state->copy = std::move(copy);
}

ArchiveStream::~ArchiveStream() = default;

std::size_t ArchiveStream::read(std::span<char> buffer) {
    std::string& pending = _state->pending;
    while (pending.size() < buffer.size() && !_state->members.empty())
        _state->produce();
    // So that whoever has the last byte can ask for the next backup.
    if (_state->members.empty())
        _state->copy.reset();
    const std::size_t count = pending.copy(buffer.data(), buffer.size());
    pending.erase(0, count);
    return count;
}

ArchiveFacts verifyArchive(const fs::path& archive, const ArchiveProgress& progress) {
    return Unpacker(archive, {}, progress).run();
}

ArchiveFacts restoreArchive(const fs::path& archive, const fs::path& directory, bool replace,
                            const ArchiveProgress& progress) {
    finishReplacement(directory);
    if (!storeEntriesIn(directory).empty() && !replace)
        throw StoreError(directory.string() +
                         " holds a store already; with --replace it is moved aside and kept");

    const fs::path staging = directory / "restoring";
    remove_all(staging);
    create_directories(staging / "bodies");
    create_directories(staging / "journal");
    ArchiveFacts facts;
    try {
        facts = Unpacker(archive, staging, progress).run();
        checkFiles(staging);
        facts.messages = countMessages(staging);
        File::syncDirectory(staging / "bodies");
        File::syncDirectory(staging / "journal");
    } catch (...) {
        remove_all(staging);
        throw;
    }

    facts.setAside = replaceStore(directory, staging);
    return facts;
}

} // namespace waybill
