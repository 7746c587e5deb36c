#include "services/store/PageChecksums.h"

#include "services/queue/Body.h"
#include "services/store/Database.h"

#include <Poco/ByteOrder.h>
#include <sqlite3.h>

#include <cstring>
#include <mutex>

namespace waybill {
namespace {

constexpr int pageBytes = Database::pageSize;
constexpr int checkedBytes = pageBytes - pageChecksumBytes;
/// The search for a wrong bit takes some 30 ms a page. Where more pages are damaged, it was no stray bit.
constexpr std::size_t mostSearches = 64;

sqlite3_vfs* plain = nullptr;
const sqlite3_io_methods* plainMethods = nullptr;

/// It lies behind what the plain VFS keeps of the file.
PageSalvage*& salvageOf(sqlite3_file* file) {
    return *reinterpret_cast<PageSalvage**>(reinterpret_cast<char*>(file) + plain->szOsFile);
}

sqlite3_file* mainFileOf(sqlite3* connection) {
    sqlite3_file* file = nullptr;
    sqlite3_file_control(connection, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    return file;
}

/// It covers the offset, since a disk may write a page to the wrong place.
Poco::UInt64 checksumAt(std::int64_t offset, const char* page) {
    return Poco::ByteOrder::toLittleEndian(Poco::UInt64{checksumOf({page, checkedBytes}) ^ offset});
}

bool isSound(std::int64_t offset, const char* page) {
    const auto checksum = checksumAt(offset, page);
    return std::memcmp(page + checkedBytes, &checksum, pageChecksumBytes) == 0;
}

void flip(char* page, std::size_t bit) {
    page[bit / 8] = static_cast<char>(page[bit / 8] ^ 1 << bit % 8);
}

std::optional<std::size_t> wrongBit(std::int64_t offset, char* page) {
    for (std::size_t bit = 0; bit < std::size_t{8} * pageBytes; ++bit) {
        flip(page, bit);
        const bool wasWrong = isSound(offset, page);
        flip(page, bit);
        if (wasWrong)
            return bit;
    }
    return std::nullopt;
}

int salvagePage(PageSalvage& salvage, std::int64_t offset, char* page) {
    const auto [entry, isNew] = salvage.damaged.try_emplace(offset);
    if (isNew && salvage.damaged.size() <= mostSearches)
        entry->second = wrongBit(offset, page);
    if (entry->second)
        flip(page, *entry->second);
    if (entry->second || salvage.takesDamaged)
        return SQLITE_OK;
    salvage.refused = offset;
    return SQLITE_IOERR_DATA;
}

int readPage(sqlite3_file* file, char* page, sqlite3_int64 offset) {
    const int code = plainMethods->xRead(file, page, pageBytes, offset);
    if (code == SQLITE_OK && isSound(offset, page))
        return code;
    if (code == SQLITE_IOERR_CORRUPTFS)
        std::memset(page, 0, pageBytes);
    else if (code != SQLITE_OK && code != SQLITE_IOERR_SHORT_READ)
        return code;
    return salvageOf(file) ? salvagePage(*salvageOf(file), offset, page) : SQLITE_IOERR_DATA;
}

int read(sqlite3_file* file, void* buffer, int size, sqlite3_int64 offset) {
    if (size == pageBytes)
        return readPage(file, static_cast<char*>(buffer), offset);
    // The file's header, which is read again with its page, or a file with pages of another size.
    if (offset == 0 || offset % pageBytes != 0 || size > pageBytes)
        return plainMethods->xRead(file, buffer, size, offset);
    // Since 3.45, SQLite reads only the part that it needs of a long value's page.
    std::string page(pageBytes, '\0');
    const int code = readPage(file, page.data(), offset);
    page.copy(static_cast<char*>(buffer), size);
    return code;
}

// SQLite leaves the reserved end of a page to its VFS, and its own checksum shim writes there in this way.
int write(sqlite3_file* file, const void* buffer, int size, sqlite3_int64 offset) {
    if (auto* page = static_cast<char*>(const_cast<void*>(buffer)); size == pageBytes) {
        const auto checksum = checksumAt(offset, page);
        std::memcpy(page + checkedBytes, &checksum, pageChecksumBytes);
    }
    return plainMethods->xWrite(file, buffer, size, offset);
}

int open(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags, int* flagsUsed) {
    const int code = plain->xOpen(plain, name, file, flags, flagsUsed);
    if (code != SQLITE_OK || (flags & SQLITE_OPEN_MAIN_DB) == 0)
        return code;
    static const sqlite3_io_methods checked = [&] {
        sqlite3_io_methods methods = *(plainMethods = file->pMethods);
        // Version 3 would let SQLite map the file.
        methods.iVersion = 2;
        methods.xRead = read;
        methods.xWrite = write;
        return methods;
    }();
    file->pMethods = &checked;
    salvageOf(file) = nullptr;
    return code;
}

} // namespace

const char* checkedFiles() {
    static sqlite3_vfs checked;
    static std::once_flag registered;
    std::call_once(registered, [] {
        // Counting memory takes a lock for each allocation. This is the last moment to turn that off.
        sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
        checked = *(plain = sqlite3_vfs_find("unix"));
        checked.zName = "waybill";
        checked.szOsFile += sizeof(void*);
        checked.xOpen = open;
        sqlite3_vfs_register(&checked, 0);
    });
    return checked.zName;
}

void salvagePages(sqlite3* connection, PageSalvage& salvage) {
    salvageOf(mainFileOf(connection)) = &salvage;
}

void readAllPages(sqlite3* connection) {
    // SQLite never writes the page that has its locks.
    constexpr sqlite3_int64 lockPage = 1 << 30;
    sqlite3_file* file = mainFileOf(connection);
    sqlite3_int64 size = 0;
    file->pMethods->xFileSize(file, &size);
    std::string page(pageBytes, '\0');
    for (sqlite3_int64 offset = 0; offset < size; offset += pageBytes)
        if (offset != lockPage)
            readPage(file, page.data(), offset);
}

} // namespace waybill
