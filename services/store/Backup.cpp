#include "services/store/Backup.h"

#include "services/store/Catalogue.h"
#include "services/store/PageChecksums.h"

#include <fcntl.h>
#include <sqlite3.h>

#include <algorithm>
#include <future>
#include <utility>

namespace waybill {
namespace {

using Steady = std::chrono::steady_clock;

constexpr const char* copyName = "backup.db";
/// A busy store copies a page for each such stretch since the last step, within the bounds.
constexpr std::chrono::microseconds timePerPage{80};
constexpr std::int64_t fewestPages = 4;
constexpr std::int64_t mostPages = 128;
/// Above the reserve, so that the copy never takes the room of a put.
constexpr std::uint64_t spareBytes = 32 << 20;

void check(int code) {
    if (code == SQLITE_OK || code == SQLITE_DONE)
        return;
    const auto text = std::string("cannot copy the store: ") + sqlite3_errstr(code);
    if (code == SQLITE_FULL)
        throw StoreFull(text);
    if (code == SQLITE_IOERR_DATA)
        throw StoreDamaged("the store is damaged: a page of messages.db does not match its checksum; stop "
                           "the server and run 'waybill verify'");
    throw StoreError(text);
}

} // namespace

StoreCopy::~StoreCopy() {
    std::error_code gone;
    remove(database, gone);
}

struct Backup::Job {
    std::shared_ptr<StoreCopy> copy = std::make_shared<StoreCopy>();
    std::promise<void> done;

    // The store's thread opens and closes these.
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> target{nullptr, sqlite3_close};
    std::unique_ptr<sqlite3_backup, int (*)(sqlite3_backup*)> copying{nullptr, sqlite3_backup_finish};
    Steady::time_point lastStep = Steady::now();
    std::int64_t pages = 0;
};

Backup::Backup(const std::filesystem::path& directory, Catalogue& catalogue, const Journal& journal,
               const DiskSpace& space)
    : _directory(directory), _catalogue(catalogue), _journal(journal), _space(space) {
    remove(directory / copyName);
}

Backup::~Backup() = default;

std::shared_ptr<const StoreCopy> Backup::take(const std::function<void()>& wake) {
    const auto job = std::make_shared<Job>();
    std::unique_lock lock(_mutex);
    if (!_latest.expired() || exists(_directory / copyName))
        return nullptr;
    job->copy->database = _directory / copyName;
    job->copy->directory = _directory;
    File file(job->copy->database, O_WRONLY | O_CREAT | O_EXCL);
    _latest = job->copy;
    _job = job;
    auto done = job->done.get_future();
    lock.unlock();

    do {
        wake();
        // Gigabytes of dirty pages would hold up the syncs of messages.
        file.sync();
    } while (done.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready);
    done.get();
    return std::move(job->copy);
}

bool Backup::isCopying() {
    const std::lock_guard lock(_mutex);
    return _job != nullptr;
}

bool Backup::step(bool idle) {
    std::unique_lock lock(_mutex);
    const auto job = _job;
    lock.unlock();
    if (!job)
        return false;

    std::exception_ptr failure;
    try {
        if (advance(*job, idle))
            return true;
    } catch (const StoreError&) {
        failure = std::current_exception();
    }
    job->copying.reset();
    job->target.reset();
    lock.lock();
    _job.reset();
    if (failure)
        job->done.set_exception(failure);
    else
        job->done.set_value();
    return false;
}

bool Backup::advance(Job& job, bool idle) {
    Database& database = _catalogue.database;
    // The table must name every large body that the journal does.
    if (_catalogue.files.isPending())
        _catalogue.flush();
    const std::int64_t pages = database.number("PRAGMA page_count");
    const auto remaining = job.copying ? sqlite3_backup_remaining(job.copying.get()) : pages;
    if (const auto needed = remaining * Database::pageSize + spareBytes; _space.room() < needed)
        throw StoreFull("a backup needs " + std::to_string(needed >> 20) +
                        " MiB above diskReserve in the data directory, for a copy of messages.db");
    if (!job.copying) {
        sqlite3* target = nullptr;
        const int opened =
            sqlite3_open_v2(job.copy->database.c_str(), &target, SQLITE_OPEN_READWRITE, checkedFiles());
        job.target.reset(target);
        check(opened);
        check(sqlite3_exec(target, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", nullptr, nullptr,
                           nullptr));
        job.copying.reset(sqlite3_backup_init(target, "main", database.native(), "main"));
        check(sqlite3_errcode(target));
        job.pages = pages;
    }

    // On top of what the store has grown by, so that the copy ends under any load.
    const std::int64_t grown = std::max<std::int64_t>(0, pages - std::exchange(job.pages, pages));
    const std::int64_t share = idle ? mostPages : (Steady::now() - job.lastStep) / timePerPage;
    const int code = sqlite3_backup_step(job.copying.get(),
                                         static_cast<int>(grown + std::clamp(share, fewestPages, mostPages)));
    check(code);
    job.lastStep = Steady::now();
    if (code != SQLITE_DONE)
        return true;
    listFiles(*job.copy);
    return false;
}

void Backup::listFiles(StoreCopy& copy) {
    const auto add = [&](const std::filesystem::path& file, std::uint64_t size) {
        copy.files.emplace_back(file.parent_path().filename() / file.filename(), size);
    };
    for (auto rows = _catalogue.database.query("SELECT id FROM files WHERE uses > 0"); rows.next();) {
        copy.bodies.push_back(_catalogue.files.handle(rows.count(0)));
        add("bodies/" + std::to_string(rows.count(0)), StoreCopy::whole);
    }
    const Segments& segments = _catalogue.segments;
    for (auto rows = _catalogue.database.query("SELECT id FROM segments WHERE used > 0 AND id < ?",
                                               segments.written().segment);
         rows.next();)
        add(segments.journal().pathOf(rows.count(0)), StoreCopy::whole);
    const Place end = _journal.end();
    for (auto segment = segments.written().segment; segment <= end.segment; ++segment)
        add(segments.journal().pathOf(segment), segment == end.segment ? end.offset : StoreCopy::whole);
    _lastSegment = end.segment;
}

std::uint64_t Backup::lastHeldSegment() {
    const std::lock_guard lock(_mutex);
    return _latest.expired() || _job ? 0 : _lastSegment;
}

} // namespace waybill
