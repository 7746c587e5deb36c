#include "services/store/Catalogue.h"

#include "tests/support/Expect.h"
#include "tests/support/Scratch.h"

#include <sqlite3.h>

namespace waybill::test {

class CatalogueTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(CatalogueTest);
    CPPUNIT_TEST(pruningCostsNoMoreAmongManyRecords);
    CPPUNIT_TEST_SUITE_END();

    /// How many steps SQLite takes to prune 2,000 records from among that many which last.
    static std::size_t stepsToPruneAmong(int lasting) {
        std::size_t steps = 0;
        const Scratch folder;
        DiskSpace space(folder.path());
        Catalogue catalogue(folder.path(), space);
        Database& database = catalogue.database;
        database.transact([&] {
            for (int number = 0; number < 2000 + lasting; ++number)
                database.run("INSERT INTO records VALUES (?, ?, 'value', ?)",
                             static_cast<int>(RecordKind::IdempotencyKey), std::to_string(number),
                             number < 2000 ? second : hour);
        });

        const auto count = [](void* counter) {
            ++*static_cast<std::size_t*>(counter);
            return 0;
        };
        sqlite3_progress_handler(database.native(), 1, count, &steps);
        while (catalogue.pruneRecords(minute)) {
        }
        sqlite3_progress_handler(database.native(), 0, nullptr, nullptr);
        ASSERT_IS(database.number("SELECT count(*) FROM records"), lasting);
        return steps;
    }

    void pruningCostsNoMoreAmongManyRecords() {
        CPPUNIT_ASSERT_LESS(2 * stepsToPruneAmong(0), stepsToPruneAmong(30'000));
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(CatalogueTest);

} // namespace waybill::test
