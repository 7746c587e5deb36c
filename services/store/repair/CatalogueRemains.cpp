#include "services/store/repair/CatalogueRemains.h"

#include "services/queue/Damage.h"
#include "services/store/Catalogue.h"

#include <numeric>

namespace waybill {
namespace {

using Key = CatalogueRemains::Key;
constexpr Key firstKey = std::numeric_limits<Key>::min();
constexpr Key lastKey = std::numeric_limits<Key>::max();

bool hasBytes(const std::filesystem::path& file) {
    return exists(file) && file_size(file) != 0;
}

/// SQLite would create a file that is missing, and delete the log of an empty one.
const std::filesystem::path& unlessEmpty(const std::filesystem::path& file) {
    if (!hasBytes(file))
        throw StoreDamaged(file.string() + " is missing or empty");
    return file;
}

/// Whether the action got through without meeting damage.
bool succeeds(const std::function<void()>& action) try {
    action();
    return true;
} catch (const StoreDamaged&) {
    return false;
}

} // namespace

CatalogueRemains::CatalogueRemains(const std::filesystem::path& file)
    : _hasLog(hasBytes(file.string() + "-wal")), _database(unlessEmpty(file), _salvage) {
    _salvage.takesDamaged = false;
    try {
        _database.run(
            "SELECT salt, journal.segment, journal.offset, lanes.id, handovers, key, messages.body, kind, "
            "name, "
            "value, keep_until, place, piece FROM journal, lanes, messages, records, history LIMIT 0");
    } catch (const StoreError& error) {
        throw StoreDamaged(error.what());
    }
    const bool isReadable = succeeds([&] {
        if (auto row = _database.query("SELECT salt, segment, offset FROM journal"); row.next())
            _position = {row.count(0), {row.count(1), row.count(2)}};
    });
    if (isReadable && !_position)
        throw StoreDamaged(file.string() + " has been made anew");
}

bool CatalogueRemains::lanes(const std::function<void(LaneState)>& visit) {
    return walk("SELECT * FROM lanes WHERE id >= ?", "SELECT id FROM lanes WHERE id >= ?",
                [&](const Query& row) {
                    visit(Catalogue::laneFrom(row));
                    return true;
                })
        .empty();
}

// Its keys are no numbers, so each kind is read from both ends.
bool CatalogueRemains::records(const std::function<void(Record)>& visit) {
    bool whole = true;
    for (const RecordKind kind : recordKinds) {
        const auto read = [&](const char* sql) {
            return succeeds([&] {
                for (auto rows = _database.query(sql, static_cast<int>(kind)); rows.next();)
                    visit({{kind, std::string(rows.blob(0))}, std::string(rows.blob(1)), rows.number(2)});
            });
        };
        if (!read("SELECT name, value, keep_until FROM records WHERE kind = ? ORDER BY name")) {
            whole = false;
            read("SELECT name, value, keep_until FROM records WHERE kind = ? ORDER BY name DESC");
        }
    }
    return whole;
}

bool CatalogueRemains::history(const std::function<void(std::string_view)>& visit) {
    return walk("SELECT * FROM history WHERE place >= ?", "SELECT place FROM history WHERE place >= ?",
                [&](const Query& row) {
                    visit(row.blob(1));
                    return true;
                })
        .empty();
}

CatalogueRemains::Holes CatalogueRemains::messages(const RowVisitor& visit) {
    return walk("SELECT * FROM messages WHERE key >= ?", "SELECT key FROM messages WHERE key >= ?",
                [&](const Query& row) {
                    return visit(row.number(0),
                                 {row.blob(4), {row.count(1), row.count(2)}, row.count(3), row.blob(5)});
                });
}

std::string CatalogueRemains::fault() {
    const bool fits = succeeds([&] { _database.checkPages(); });
    // After a crash, the log has the right version of a page that was being written.
    if (!_hasLog)
        readAllPages(_database.native());
    if (const auto count = _salvage.damaged.size(); count != 0)
        return "damaged pages in messages.db: " + std::to_string(count);
    return fits ? "" : "the pages of messages.db do not fit together";
}

CatalogueRemains::Holes CatalogueRemains::walk(const char* rowsSql, const char* keySql,
                                               const std::function<bool(const Query&)>& visit) {
    Holes holes;
    for (std::optional<Key> next = firstKey; next;) {
        const auto pass = [&](Key key) { next = key == lastKey ? std::nullopt : std::optional(key + 1); };
        const bool reachedEnd = succeeds([&] {
            for (auto rows = _database.query(rowsSql, *next); next && rows.next();) {
                const Key key = rows.number(0);
                if (key < *next)
                    throw StoreDamaged("rows are out of order");
                if (!visit(rows))
                    holes[key] = key;
                pass(key);
            }
        });
        if (reachedEnd)
            break;
        pass(holes[*next] = endOfHole(keySql, *next));
    }
    return holes;
}

// The keys that lead to one page are one range. All pages past the end of the file count as one.
Key CatalogueRemains::endOfHole(const char* keySql, Key first) {
    std::optional<Key> found;
    const auto refusedFor = [&](Key key) -> std::optional<std::int64_t> {
        _salvage.refused = -1;
        const bool isReadable = succeeds([&] {
            if (auto row = _database.query(keySql, key); row.next())
                found = row.number(0);
        });
        return isReadable ? std::nullopt : std::optional(_salvage.refused);
    };
    const auto page = refusedFor(first);
    // Then the damage is in the pages of one long row.
    if (!page)
        return found && *found >= first ? *found : lastKey;
    Key last = first;
    for (Key most = lastKey; last < most;) {
        const Key middle = std::midpoint(most, last);
        if (refusedFor(middle) == page)
            last = middle;
        else
            most = middle - 1;
    }
    return last;
}

} // namespace waybill
