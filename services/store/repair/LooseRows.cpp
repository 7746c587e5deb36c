#include "services/store/repair/LooseRows.h"

#include "services/store/Database.h"
#include "services/store/PageChecksums.h"

#include <fcntl.h>

// The names and numbers are those of SQLite's "Database File Format".
namespace waybill {
namespace {

constexpr std::size_t usableSize = Database::pageSize - pageChecksumBytes;
constexpr char tableLeaf = 0x0D;
constexpr std::size_t mostPayload = Journal::segmentBytes;

/// Throws std::out_of_range past the end.
class Bytes {
public:
    explicit Bytes(std::string_view bytes) : _rest(bytes) {}

    std::string_view take(std::uint64_t size) {
        const std::string_view taken = _rest.substr(0, size);
        _rest = _rest.substr(size);
        return taken;
    }

    std::uint64_t integer(std::size_t size) {
        std::uint64_t value = 0;
        for (const unsigned char byte : take(size))
            value = value << 8 | byte;
        return value;
    }

    std::uint64_t varint() {
        std::uint64_t value = 0;
        for (int count = 0; count < 8; ++count) {
            const auto byte = integer(1);
            value = value << 7 | (byte & 0x7F);
            if (byte < 0x80)
                return value;
        }
        return value << 8 | integer(1);
    }

    /// The value of a column that has that serial type.
    std::uint64_t number(std::uint64_t type) {
        constexpr std::array<std::size_t, 10> sizes{0, 1, 2, 3, 4, 6, 8, 0, 0, 0};
        return type == 9 ? 1 : integer(sizes.at(type));
    }
    std::string_view blob(std::uint64_t type) { return take((type - 12) / 2); }

private:
    std::string_view _rest;
};

class Pages {
public:
    explicit Pages(const std::filesystem::path& path) : _file(path, O_RDONLY) {}

    std::uint64_t count() const { return (_file.size() + Database::pageSize - 1) / Database::pageSize; }

    /// What cannot be read is zeros.
    std::string at(std::uint64_t number) const {
        std::string page;
        try {
            if (number != 0)
                page = _file.readUpTo((number - 1) * Database::pageSize, usableSize);
        } catch (const BytesMissing&) {
        }
        page.resize(usableSize);
        return page;
    }

    /// A free page still has the rows that were deleted with it.
    bool isFree(std::uint64_t number) const {
        constexpr std::uint64_t entryBytes = 5;
        constexpr std::uint64_t perMap = usableSize / entryBytes + 1;
        constexpr char freePage = 2;
        const std::uint64_t map = (number - 2) / perMap * perMap + 2;
        return number != map && at(map)[(number - map - 1) * entryBytes] == freePage;
    }

    std::string payload(Bytes& cell, std::uint64_t size) const {
        constexpr std::uint64_t mostLocal = usableSize - 35;
        constexpr std::uint64_t leastLocal = (usableSize - 12) * 32 / 255 - 23;
        const std::uint64_t local =
            size <= mostLocal ? size : leastLocal + (size - leastLocal) % (usableSize - 4);
        std::string bytes(cell.take(local <= mostLocal ? local : leastLocal));
        for (auto next = bytes.size() < size ? cell.integer(4) : 0; bytes.size() < size;) {
            const std::string overflow = at(next);
            next = Bytes(overflow).integer(4);
            bytes.append(overflow, 4, size - bytes.size());
        }
        return bytes;
    }

private:
    const File _file;
};

/// It points into the payload.
StoredRow rowIn(std::string_view payload) {
    Bytes types(payload);
    Bytes values(payload.substr(types.varint()));
    // The key is not among the values.
    types.varint();
    StoredRow row;
    row.place = {values.number(types.varint()), values.number(types.varint())};
    row.size = values.number(types.varint());
    row.header = values.blob(types.varint());
    row.bytes = values.blob(types.varint());
    return row;
}

} // namespace

void visitLooseRows(const std::filesystem::path& file,
                    const std::function<void(std::int64_t, const StoredRow&)>& visit) {
    const Pages pages(file);
    for (std::uint64_t number = 2, last = pages.count(); number <= last; ++number) {
        const std::string page = pages.at(number);
        if (page[0] != tableLeaf || pages.isFree(number))
            continue;
        const std::string_view bytes = page;
        const auto cells = std::min<std::uint64_t>(Bytes(bytes.substr(3)).integer(2), usableSize / 2 - 4);
        Bytes pointers(bytes.substr(8));
        for (std::uint64_t index = 0; index < cells; ++index) {
            try {
                Bytes cell(bytes.substr(pointers.integer(2)));
                const std::uint64_t size = cell.varint();
                const auto key = static_cast<std::int64_t>(cell.varint());
                if (size <= mostPayload)
                    visit(key, rowIn(pages.payload(cell, size)));
            } catch (const std::out_of_range&) {
                // It is damaged, or a row of another table.
            }
        }
    }
}

} // namespace waybill
