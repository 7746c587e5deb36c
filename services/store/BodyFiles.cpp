#include "services/store/BodyFiles.h"

#include "services/store/BodyBlocks.h"
#include "services/store/Janitor.h"

#include <fcntl.h>

#include <algorithm>
#include <charconv>
#include <mutex>
#include <random>
#include <utility>

namespace waybill {

/// The folders and the handles that are out. It lasts as long as any of those.
class BodyFiles::Shelf {
public:
    explicit Shelf(const std::filesystem::path& directory)
        : incoming(directory / "incoming"), bodies(directory / "bodies"), partial(directory / "partial") {}

    std::filesystem::path pathOf(std::uint64_t id, bool committed) const {
        return (committed ? bodies : incoming) / std::to_string(id);
    }

    void discard(std::uint64_t id, bool committed) {
        janitor.discard(pathOf(id, committed), committed ? id : 0);
    }

    const std::filesystem::path incoming;
    const std::filesystem::path bodies;
    const std::filesystem::path partial;
    std::mutex mutex;
    std::map<std::uint64_t, std::weak_ptr<BodyFile>> handles;
    /// Files that have been found damaged, and have no handle now.
    std::set<std::uint64_t> damaged;
    Janitor janitor{bodies};
};

namespace {

using Shelf = BodyFiles::Shelf;

class Handle : public BodyFile {
public:
    Handle(std::shared_ptr<Shelf> shelf, std::uint64_t id, bool stored)
        : _shelf(std::move(shelf)), _id(id), _committed(stored), _used(stored) {
        isDamaged = _shelf->damaged.erase(id) != 0;
    }

    ~Handle() override {
        const std::lock_guard lock(_shelf->mutex);
        if (const auto entry = _shelf->handles.find(_id);
            entry != _shelf->handles.end() && entry->second.expired())
            _shelf->handles.erase(entry);
        if (!_used)
            _shelf->discard(_id, _committed);
        else if (isDamaged)
            _shelf->damaged.insert(_id);
    }

    std::uint64_t id() const override { return _id; }

    std::unique_ptr<Reader> open() const override {
        const std::lock_guard lock(_moving);
        return openBodyFile(_shelf->pathOf(_id, _committed));
    }

    void setUsed(bool used) {
        const std::lock_guard lock(_moving);
        _used = used;
        if (_committed || !used)
            return;
        std::error_code error;
        rename(_shelf->pathOf(_id, false), _shelf->pathOf(_id, true), error);
        if (error)
            throw StoreError("cannot move " + _shelf->pathOf(_id, false).string() + ": " + error.message());
        _committed = true;
    }

private:
    const std::shared_ptr<Shelf> _shelf;
    const std::uint64_t _id;
    mutable std::mutex _moving;
    bool _committed;
    bool _used;
};

std::shared_ptr<BodyFile> handleOf(const std::shared_ptr<Shelf>& shelf, std::uint64_t id, bool stored) {
    const std::lock_guard lock(shelf->mutex);
    auto handle = shelf->handles[id].lock();
    if (!handle)
        shelf->handles[id] = handle = std::make_shared<Handle>(shelf, id, stored);
    return handle;
}

/// Keeps the latest of the unfinished bodies, for a week.
void prunePartial(const std::filesystem::path& folder) {
    constexpr std::size_t most = 4096;
    const auto oldest = std::filesystem::file_time_type::clock::now() - std::chrono::weeks(1);
    std::error_code gone;
    std::vector<std::pair<std::filesystem::file_time_type, std::filesystem::path>> files;
    for (const auto& entry : std::filesystem::directory_iterator(folder, gone))
        files.emplace_back(entry.last_write_time(gone), entry.path());
    std::sort(files.rbegin(), files.rend());
    for (std::size_t index = 0; index < files.size(); ++index)
        if (index >= most || files[index].first < oldest)
            remove(files[index].second, gone);
}

class Writer : public BodyWriter {
public:
    Writer(const std::shared_ptr<Shelf>& shelf, std::uint64_t id, const DiskSpace& space)
        : _shelf(shelf), _handle(handleOf(shelf, id, false)),
          _file(std::in_place, shelf->pathOf(id, false), O_WRONLY | O_CREAT | O_EXCL), _space(space) {}

    std::uint64_t resume(std::uint64_t key) override try {
        prunePartial(_shelf->partial);
        const auto own = _shelf->pathOf(_handle->id(), false);
        _kept = _shelf->partial / std::to_string(key);
        if (exists(_kept)) {
            // A file that a message uses is whole, so it is only read.
            remove(own);
            create_hard_link(_kept, own);
            _file.emplace(own, O_RDWR | O_APPEND);
            _file->trustDiskOnly();
            readBack();
        } else {
            // On a file system without hard links, the body starts afresh after a restart.
            std::error_code unsupported;
            create_hard_link(own, _kept, unsupported);
        }
        return _size;
    } catch (const std::filesystem::filesystem_error& error) {
        throw StoreError(error.what());
    }

    void forget() override {
        std::error_code gone;
        remove(_kept, gone);
    }

    void write(std::string_view bytes) override {
        if (_space.room() < bytes.size())
            throw StoreFull("free disk space is below the reserve");
        if (_hasTrailer)
            throw StoreError("what was kept of a large body ends too soon");
        _file->append(bytes);
        count(bytes);
    }

    Body finish() override {
        if (!std::exchange(_hasTrailer, true))
            _file->append(_blocks.trailer());
        _file->sync();
        File::syncDirectory(_shelf->incoming);
        return {_handle, _size, _checksum.value()};
    }

private:
    void count(std::string_view bytes) {
        _checksum.add(bytes);
        _blocks.add(bytes);
        _size += bytes.size();
    }

    /// A trailer that is not whole counts as part of the body, which is then too long to be taken.
    void readBack() {
        const auto countUpTo = [&](std::uint64_t end) {
            for (std::string piece; _size < end; count(piece)) {
                piece.resize(std::min<std::uint64_t>(end - _size, 1 << 20));
                _file->read(_size, piece);
            }
        };
        const std::uint64_t end = _file->size();
        countUpTo(bodyBytesIn(end));
        _hasTrailer = _size != 0 && _file->readUpTo(_size, end - _size) == _blocks.trailer();
        if (!_hasTrailer)
            countUpTo(end);
    }

    const std::shared_ptr<Shelf> _shelf;
    const std::shared_ptr<BodyFile> _handle;
    std::optional<File> _file;
    std::filesystem::path _kept;
    const DiskSpace& _space;
    RunningChecksum _checksum;
    BlockChecksums _blocks;
    std::uint64_t _size = 0;
    bool _hasTrailer = false;
};

} // namespace

BodyFiles::BodyFiles(const std::filesystem::path& directory, Database& database, const DiskSpace& space)
    : _database(database), _space(space), _shelf(std::make_shared<Shelf>(directory)) {
    create_directory(_shelf->incoming);
    create_directory(_shelf->bodies);
    create_directory(_shelf->partial);
    prunePartial(_shelf->partial);
    File::syncDirectory(directory);
}

std::filesystem::path BodyFiles::pathIn(const std::filesystem::path& directory, std::uint64_t id) {
    const Shelf shelf(directory);
    for (const bool committed : {true, false})
        if (exists(shelf.pathOf(id, committed)))
            return shelf.pathOf(id, committed);
    return {};
}

void BodyFiles::recover() {
    for (const auto& entry : std::filesystem::directory_iterator(_shelf->incoming)) {
        const std::string name = entry.path().filename();
        std::uint64_t id = 0;
        std::from_chars(name.data(), name.data() + name.size(), id);
        if (isUsed(id))
            rename(entry.path(), _shelf->pathOf(id, true));
        else
            _shelf->discard(id, false);
    }
    for (auto unused = _database.query("SELECT id FROM files WHERE uses = 0"); unused.next();)
        _perhapsUnused.insert(unused.count(0));
    releaseUnused();
}

bool BodyFiles::isUsed(std::uint64_t id) {
    const auto pending = _pending.find(id);
    return _database.number("SELECT uses FROM files WHERE id = ?", id) +
               (pending == _pending.end() ? 0 : pending->second) >
           0;
}

std::unique_ptr<BodyWriter> BodyFiles::create() const {
    std::random_device device;
    const auto id = std::uniform_int_distribution<std::int64_t>(1)(device);
    return std::make_unique<Writer>(_shelf, id, _space);
}

std::shared_ptr<BodyFile> BodyFiles::handle(std::uint64_t id) const {
    return handleOf(_shelf, id, true);
}

void BodyFiles::committed(const Batch& batch) {
    for (const auto& row : batch.added)
        if (const auto& file = row.message->body.file(); file && file->id() != 0)
            static_cast<Handle&>(*file).setUsed(true);
}

void BodyFiles::write() {
    for (const auto& [id, rows] : _pending) {
        _database.run("INSERT INTO files VALUES (?1, ?2) ON CONFLICT DO UPDATE SET uses = uses + ?2", id,
                      rows);
        if (rows <= 0)
            _perhapsUnused.insert(id);
    }
}

void BodyFiles::releaseUnused() {
    for (const auto id : std::exchange(_perhapsUnused, {}))
        if (!isUsed(id))
            static_cast<Handle&>(*handle(id)).setUsed(false);
}

void BodyFiles::forgetDeleted() {
    const auto deleted = _shelf->janitor.takeDeleted();
    if (deleted.empty())
        return;
    _database.transact([&] {
        for (const auto id : deleted)
            _database.run("DELETE FROM files WHERE id = ?", id);
    });
}

} // namespace waybill
