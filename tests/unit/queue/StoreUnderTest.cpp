#include "tests/unit/queue/StoreUnderTest.h"

#include "services/store/SqliteStore.h"

std::unique_ptr<waybill::Store> waybill::test::openStoreUnderTest(const std::filesystem::path& folder) {
    return openSqliteStore(folder);
}
