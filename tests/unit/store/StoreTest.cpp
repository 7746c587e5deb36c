#include "services/store/Database.h"
#include "services/store/Schema.h"
#include "services/store/SqliteStore.h"
#include "tests/support/Expect.h"
#include "tests/unit/queue/Rig.h"

#include <utility>

namespace waybill::test {
namespace {

namespace fs = std::filesystem;

std::size_t filesIn(const fs::path& folder) {
    return std::distance(fs::directory_iterator(folder), {});
}

std::size_t bodyFiles(const Rig& rig) {
    return filesIn(rig.folder.path() / "bodies") + filesIn(rig.folder.path() / "incoming");
}

Put withBody(const std::string& name, const Body& body) {
    return putOf(name, [&](Put& put) { put.body = body; });
}

} // namespace

class StoreTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(StoreTest);
    CPPUNIT_TEST(refusesAStoreOfANewerVersionOrAnotherProgram);
    CPPUNIT_TEST(keepsAFileUntilItsLastRowAndReaderHaveGone);
    CPPUNIT_TEST(leavesNoFileForAnUploadThatWasNotPut);
    CPPUNIT_TEST(finishesWhatACrashLeftOfFiles);
    CPPUNIT_TEST_SUITE_END();

    void refusesAStoreOfANewerVersionOrAnotherProgram() {
        const Scratch folder;
        const auto file = folder.path() / "messages.db";
        openSqliteStore(folder.path());
        ASSERT_IS(Database(file).number("PRAGMA user_version"), migrations.size());
        Database(file).run("PRAGMA user_version = 999");
        const auto before = readFile(file);
        ASSERT_CONTAINS(errorOf([&] { openSqliteStore(folder.path()); }), "has schema version 999");
        CPPUNIT_ASSERT(readFile(file) == before);

        fs::remove(file);
        Database(file).run("PRAGMA application_id = 7");
        ASSERT_CONTAINS(errorOf([&] { openSqliteStore(folder.path()); }), "is not a Waybill store");
        folder.write("messages.db", std::string(5000, 'x'));
        ASSERT_CONTAINS(errorOf([&] { openSqliteStore(folder.path()); }), "not a database");
    }

    void keepsAFileUntilItsLastRowAndReaderHaveGone() {
        Rig rig;
        Body body = rig.fileBody("large");
        rig.put(withBody("a", body));
        rig.put(withBody("b", std::exchange(body, {})));
        rig.restart();
        rig.settle(rig.read({"Q", {}, never}).lease);
        rig.restart();

        Delivery last = rig.read({"Q", {}, never});
        rig.settle(last.lease);
        ASSERT_IS(bytesOf(last.message->body), "large");
        ASSERT_IS(bodyFiles(rig), 1);
        last = {};
        ASSERT_EVENTUALLY(bodyFiles(rig) == 0);
    }

    void leavesNoFileForAnUploadThatWasNotPut() {
        Rig rig;
        rig.engine().createBody()->write("cut");
        ASSERT_IS(rig.put(putOf("a",
                                [&](Put& put) {
                                    put = {{{}, "Nowhere"}, {}, rig.fileBody("refused")};
                                }))
                      .status,
                  Status::NoSuchQueue);
        ASSERT_EVENTUALLY(bodyFiles(rig) == 0);
    }

    void finishesWhatACrashLeftOfFiles() {
        Rig rig;
        rig.put(withBody("kept", rig.fileBody("kept")));
        const auto kept = fs::directory_iterator(rig.folder.path() / "bodies")->path();
        rig.close();
        fs::rename(kept, rig.folder.path() / "incoming" / kept.filename());
        rig.folder.write("incoming/1", "never committed");
        rig.folder.write("bodies/2", "removed, and not yet deleted");
        Database(rig.folder.path() / "messages.db").run("INSERT INTO files VALUES (2, 0)");

        rig.open();
        ASSERT_IS(bytesOf(rig.read({"Q"}).message->body), "kept");
        ASSERT_EVENTUALLY(bodyFiles(rig) == 1);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(StoreTest);

} // namespace waybill::test
