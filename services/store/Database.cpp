#include "services/store/Database.h"

#include "services/store/File.h"
#include "services/store/PageChecksums.h"
#include "services/store/Schema.h"

#include <fcntl.h>
#include <sqlite3.h>

namespace waybill {
namespace {

/// A start checks a file of up to so many pages. In a larger one, damage is found when it is read.
constexpr std::int64_t pagesCheckedAtStart = 1024;

[[noreturn]] void damaged(sqlite3* handle, std::string_view how) {
    throw StoreDamaged("the store is damaged: " + std::string(sqlite3_db_filename(handle, "main")) + ": " +
                       std::string(how));
}

void check(sqlite3* handle, int code) {
    if (code == SQLITE_OK)
        return;
    if (sqlite3_extended_errcode(handle) == SQLITE_IOERR_DATA)
        damaged(handle, "a page cannot be read, or does not match its checksum");
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        damaged(handle, sqlite3_errmsg(handle));
    const std::string text = std::string(sqlite3_db_filename(handle, "main")) + ": " + sqlite3_errmsg(handle);
    const int cause = code % 256 == SQLITE_IOERR ? sqlite3_system_errno(handle) : 0;
    if (code % 256 == SQLITE_FULL ||
        (sqlite3_extended_errcode(handle) == SQLITE_IOERR_WRITE && cause == EDQUOT))
        throw StoreFull(text);
    throw StoreError(cause == 0 ? text : text + " (" + std::generic_category().message(cause) + ")");
}

void execute(sqlite3* handle, const std::string& script) {
    check(handle, sqlite3_exec(handle, script.c_str(), nullptr, nullptr, nullptr));
}

} // namespace

Query::~Query() {
    sqlite3_reset(_statement);
}

bool Query::next() {
    const int code = sqlite3_step(_statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        check(sqlite3_db_handle(_statement), code);
    return code == SQLITE_ROW;
}

std::int64_t Query::number(int column) const {
    return sqlite3_column_int64(_statement, column);
}

std::string_view Query::blob(int column) const {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(_statement, column));
    return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(_statement, column))};
}

void Query::bindNumber(int index, std::int64_t value) {
    check(sqlite3_db_handle(_statement), sqlite3_bind_int64(_statement, index, value));
}

void Query::bind(int index, std::string_view value) {
    // A null pointer would bind NULL instead of an empty blob.
    const char* bytes = value.empty() ? "" : value.data();
    check(sqlite3_db_handle(_statement),
          sqlite3_bind_blob64(_statement, index, bytes, value.size(), SQLITE_STATIC));
}

void Database::open(const std::filesystem::path& file) {
    if (const std::filesystem::path log = file.string() + "-wal"; exists(log))
        File(log, O_RDONLY).trustDiskOnly();
    const int opened =
        sqlite3_open_v2(absolute(file).c_str(), &_handle,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, checkedFiles());
    _connection = {_handle, sqlite3_close};
    if (opened != SQLITE_OK)
        throw StoreError("cannot open " + file.string() + ": " + sqlite3_errmsg(_handle));
    // A file that is refused stays untouched.
    keepLog();
    sqlite3_busy_timeout(_handle, 2000);
}

Database::Database(const std::filesystem::path& file, PageSalvage& salvage) {
    open(file);
    salvagePages(_handle, salvage);
    // With a writable schema, SQLite opens a file that is cut short.
    execute(_handle, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA writable_schema = ON; PRAGMA query_only = ON;"
                     "PRAGMA cell_size_check = ON");
    if (versionOf(file) == 0)
        damaged(_handle, "it is empty");
}

Database::Database(const std::filesystem::path& file) {
    open(file);
    // An exclusive lock spares each commit its locking calls. Debian's build would write zeros over freed
    // pages. Until the file has its log, anything below FULL lets a torn rollback journal be played back.
    execute(_handle, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF;"
                     "PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = " +
                         std::to_string(keptLogBytes));
    // This hook replaces the automatic checkpoint, which runs inside a commit and hides its errors.
    sqlite3_wal_hook(
        _handle,
        [](void* self, sqlite3*, const char*, int pages) {
            static_cast<Database*>(self)->_logPages = static_cast<std::uint64_t>(pages);
            return SQLITE_OK;
        },
        this);
    const std::size_t version = versionOf(file);
    if (number("PRAGMA page_count") <= pagesCheckedAtStart)
        checkPages();
    migrate(version);
    // Set any earlier, a new store would count these KiB in pages of the default size.
    execute(_handle, "PRAGMA cache_size = -4096");
    sqlite3_db_config(_handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
}

Database::~Database() = default;

std::size_t Database::versionOf(const std::filesystem::path& file) {
    if (number("SELECT count(*) FROM sqlite_schema") == 0)
        return 0;
    const auto version = static_cast<std::size_t>(number("PRAGMA user_version"));
    int reserved = -1;
    sqlite3_file_control(_handle, "main", SQLITE_FCNTL_RESERVE_BYTES, &reserved);
    const bool isOurs = number("PRAGMA application_id") == applicationId;
    if (isOurs && version > migrations.size())
        throw StoreError(file.string() + " has schema version " + std::to_string(version) +
                         ", and this program knows versions up to " + std::to_string(migrations.size()) +
                         "; run a newer Waybill");
    if (!isOurs || number("PRAGMA page_size") != pageSize || reserved != pageChecksumBytes)
        throw StoreError(file.string() + " is not a Waybill store");
    return version;
}

void Database::checkPages() {
    if (auto verdict = query("PRAGMA quick_check(1)"); !verdict.next() || verdict.blob(0) != "ok")
        damaged(_handle, "a page does not match its checksum, or the other pages");
    sqlite3_db_release_memory(_handle);
}

void Database::migrate(std::size_t version) {
    if (version == 0) {
        execute(_handle, "PRAGMA page_size = " + std::to_string(pageSize));
        int reserved = pageChecksumBytes;
        sqlite3_file_control(_handle, "main", SQLITE_FCNTL_RESERVE_BYTES, &reserved);
        execute(_handle, "PRAGMA auto_vacuum = INCREMENTAL");
    }
    execute(_handle, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");

    for (auto step = version; step < migrations.size(); ++step) {
        transactDurably([&] {
            execute(_handle, migrations.at(step));
            execute(_handle, "PRAGMA application_id = " + std::to_string(applicationId) +
                                 "; PRAGMA user_version = " + std::to_string(step + 1));
        });
    }
}

sqlite3_stmt* Database::statement(const char* sql) {
    if (const auto found = _statements.find(sql); found != _statements.end())
        return found->second.get();
    sqlite3_stmt* prepared = nullptr;
    check(_handle, sqlite3_prepare_v3(_handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &prepared, nullptr));
    _statements.try_emplace(sql, prepared, sqlite3_finalize);
    return prepared;
}

void Database::keepLog() {
    sqlite3_db_config(_handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

void Database::writeUnlessFailed(const std::function<void()>& write) {
    if (_failure)
        std::rethrow_exception(_failure);
    try {
        write();
    } catch (const StoreFull&) {
        throw;
    } catch (...) {
        _failure = std::current_exception();
        keepLog();
        throw;
    }
}

void Database::transact(const std::function<void()>& changes) {
    writeUnlessFailed([&] {
        run("BEGIN IMMEDIATE");
        try {
            changes();
            run("COMMIT");
        } catch (...) {
            // Some errors roll back by themselves.
            if (sqlite3_get_autocommit(_handle) == 0)
                run("ROLLBACK");
            throw;
        }
    });
}

void Database::transactDurably(const std::function<void()>& changes) {
    const auto relax = [&] { execute(_handle, "PRAGMA synchronous = NORMAL"); };
    execute(_handle, "PRAGMA synchronous = FULL");
    try {
        transact(changes);
    } catch (...) {
        relax();
        throw;
    }
    relax();
}

void Database::checkpoint() {
    writeUnlessFailed([&] {
        check(_handle,
              sqlite3_wal_checkpoint_v2(_handle, nullptr, SQLITE_CHECKPOINT_RESTART, nullptr, nullptr));
    });
    _logPages = 0;
    // Until the next write a recovery would still apply the old log. If damage ended that half way, old
    // pages would mix with new ones.
    transact([&] { execute(_handle, "PRAGMA application_id = " + std::to_string(applicationId)); });
}

} // namespace waybill
