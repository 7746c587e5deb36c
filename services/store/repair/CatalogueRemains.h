#pragma once

#include "services/store/MessageTable.h"
#include "services/store/PageChecksums.h"

namespace waybill {

/// Reads what is sound of a catalogue that may be damaged, and changes nothing.
class CatalogueRemains {
public:
    using Key = MessageTable::Key;
    /// Keys whose rows could not be read, from the first to the last.
    using Holes = std::map<Key, Key>;
    /// Returns whether the row is sound.
    using RowVisitor = std::function<bool(Key, const StoredRow&)>;

    /// Throws StoreDamaged if nothing can be read, and StoreError for another program's file or a newer one.
    explicit CatalogueRemains(const std::filesystem::path& file);

    struct Position {
        std::uint64_t salt = 0;
        Place written;
    };
    const std::optional<Position>& position() const { return _position; }

    // These three return whether they have read all.
    bool lanes(const std::function<void(LaneState)>& visit);
    bool records(const std::function<void(Record)>& visit);
    bool history(const std::function<void(std::string_view)>& visit);

    Holes messages(const RowVisitor& visit);
    /// What is wrong with the file; empty if nothing is.
    std::string fault();

private:
    /// Both statements select from a key onwards, the second only the next key.
    Holes walk(const char* rowsSql, const char* keySql, const std::function<bool(const Query&)>& visit);
    Key endOfHole(const char* keySql, Key first);

    const bool _hasLog;
    /// The first page has the schema, which may be readable although that page is damaged.
    PageSalvage _salvage{.takesDamaged = true};
    Database _database;
    std::optional<Position> _position;
};

} // namespace waybill
