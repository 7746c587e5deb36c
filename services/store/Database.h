#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>
#include <unordered_map>

struct sqlite3;
struct sqlite3_stmt;

namespace waybill {

struct PageSalvage;

/// One use of a cached statement. Text is bound and read as blobs, which are not copied: the
/// arguments must outlive this object, and a blob that was read lasts until the next step.
class Query {
public:
    template <typename... Arguments>
    explicit Query(sqlite3_stmt* statement, const Arguments&... arguments) : _statement(statement) {
        add(arguments...);
    }
    ~Query();
    Query(const Query&) = delete;
    Query& operator=(const Query&) = delete;

    /// Binds the statement's next parameters.
    template <typename... Arguments>
    void add(const Arguments&... arguments) {
        (bind(++_bound, arguments), ...);
    }

    /// False after the last row.
    bool next();
    std::int64_t number(int column) const;
    std::uint64_t count(int column) const { return static_cast<std::uint64_t>(number(column)); }
    std::string_view blob(int column) const;

private:
    void bindNumber(int index, std::int64_t value);
    void bind(int index, std::string_view value);
    void bind(int index, std::integral auto value) { bindNumber(index, static_cast<std::int64_t>(value)); }

    sqlite3_stmt* _statement;
    int _bound = 0;
};

/// The store's only connection to its SQLite file: it reads, writes and checkpoints.
/// Failures throw StoreFull, StoreDamaged or StoreError. For one thread at a time.
class Database {
public:
    /// Creates the file or brings its schema up to date. A file from a newer Waybill is refused.
    explicit Database(const std::filesystem::path& file);
    /// Only to read what is left of a file, which stays as it is.
    Database(const std::filesystem::path& file, PageSalvage& salvage);
    ~Database();

    /// `sql` must stay as it is for good: its address is the key of the cache.
    template <typename... Arguments>
    Query query(const char* sql, const Arguments&... arguments) {
        return Query(statement(sql), arguments...);
    }

    template <typename... Arguments>
    void run(const char* sql, const Arguments&... arguments) {
        for (auto rows = query(sql, arguments...); rows.next();) {
        }
    }

    /// The first column of the first row, or 0.
    template <typename... Arguments>
    std::int64_t number(const char* sql, const Arguments&... arguments) {
        auto rows = query(sql, arguments...);
        return rows.next() ? rows.number(0) : 0;
    }

    /// If anything throws, the changes are rolled back. Until a checkpoint, a power cut may undo the latest
    /// transactions, each as a whole.
    void transact(const std::function<void()>& changes);
    /// The same, and on return it is synced with all before it.
    void transactDurably(const std::function<void()>& changes);

    /// What the log holds that the main file does not.
    std::uint64_t logBytes() const { return _logPages * pageSize; }
    void checkpoint();

    /// Reads every page that is in use. Throws StoreDamaged.
    void checkPages();

    /// Closing then leaves the log as it is.
    void keepLog();

    sqlite3* native() const { return _handle; }

    static constexpr std::uint64_t pageSize = 8192;
    /// A log that has grown past this is cut back to it.
    static constexpr std::uint64_t keptLogBytes = 8 * 1024 * 1024;

private:
    void open(const std::filesystem::path& file);
    /// 0 if it is empty. Throws StoreError if it is another program's, or a newer Waybill's.
    std::size_t versionOf(const std::filesystem::path& file);
    void migrate(std::size_t version);
    sqlite3_stmt* statement(const char* sql);
    /// After any failure but a full disk, nothing more is written, since the files may not be as they seem.
    void writeUnlessFailed(const std::function<void()>& write);

    std::unique_ptr<sqlite3, int (*)(sqlite3*)> _connection{nullptr, nullptr};
    sqlite3* _handle = nullptr;
    std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> _statements;
    std::uint64_t _logPages = 0;
    std::exception_ptr _failure;
};

} // namespace waybill
