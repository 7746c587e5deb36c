#include "container/Server.h"
#include "tests/support/Expect.h"
#include "tests/unit/container/Samples.h"

#include <Poco/Environment.h>

#include <unistd.h>
#include <utility>

namespace waybill::test {

class ServerTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(ServerTest);
    CPPUNIT_TEST(checksWithoutOpeningAnything);
    CPPUNIT_TEST(validatesThePlanWhole);
    CPPUNIT_TEST(startsInDependencyOrderAndStopsInReverse);
    CPPUNIT_TEST(undoesAFailedStart);
    CPPUNIT_TEST(handsRunningPartsToTheNextSettings);
    CPPUNIT_TEST(keepsRunningAfterAFailedReload);
    CPPUNIT_TEST(addsABuiltInServiceUnlessTheFileDoes);
    CPPUNIT_TEST(passesOnTheFirstFailure);
    CPPUNIT_TEST(holdsAPrivateDataDirectory);
    CPPUNIT_TEST(namesADataDirectoryThatItCannotCreate);
    CPPUNIT_TEST_SUITE_END();

    Site _site;
    Events _failures;
    Server _server{[this](const std::string& reason) { _failures.push_back(reason); }};

    std::string takeEvents() { return joined(std::exchange(_site.events, {})); }

    /// Starts or reloads, leaving only the events that follow the check.
    void start(const std::string& statements) {
        auto configuration = _site.load(statements);
        _site.events.clear();
        _server.start(std::move(configuration));
    }

    void checksWithoutOpeningAnything() {
        const auto plan = _site.load(service("A", '\n' + set("warn", "careful")) + service("B")).plan;
        ASSERT_IS(takeEvents(), "A.declare B.declare A.validate B.validate");
        ASSERT_CONTAINS(plan->warnings().at(0).text(), "factory.xml:3:1: careful");
        ASSERT_IS(plan->serverId(), Poco::Environment::nodeName());
        ASSERT_IS(plan->dataDirectory(), _site.folder.path() / "data");
        CPPUNIT_ASSERT(!std::filesystem::exists(plan->dataDirectory()));
    }

    void validatesThePlanWhole() {
        ASSERT_CONTAINS(errorOf([&] {
                            _site.load(service("A", set("claim", "Q")) +
                                       service("B", '\n' + set("claim", "Q")));
                        }),
                        "factory.xml:3:1: Q is claimed twice");
    }

    void startsInDependencyOrderAndStopsInReverse() {
        start(set("id", "QM/1") + service("A", set("needs", "B") + set("listen", "a:1")) +
              service("B", set("listen", "b:2")));
        ASSERT_IS(takeEvents(), "B.prepare B.open A.prepare A.open B.commit A.commit");
        ASSERT_IS(_server.readyLine(), "QM/1 is ready, listening on b:2, a:1");
        _server.stop();
        _server.stop();
        ASSERT_IS(takeEvents(), "A.stop A.close B.stop B.close");
    }

    void undoesAFailedStart() {
        ASSERT_CONTAINS(
            errorOf([&] { start(service("A") + service("B", set("failing", "prepare")) + service("C")); }),
            "B cannot start: I/O error: no luck in prepare");
        ASSERT_IS(takeEvents(), "A.prepare A.open B.prepare B.abandon A.abandon A.close");
        start(service("A"));
        ASSERT_IS(takeEvents(), "A.prepare A.open A.commit");
    }

    void handsRunningPartsToTheNextSettings() {
        start(service("A") + service("B"));
        start(service("A") + service("C"));
        ASSERT_IS(takeEvents(), "A.prepare C.prepare C.open B.stop A.commit C.commit B.close");
        _server.stop();
        ASSERT_IS(takeEvents(), "C.stop C.close A.stop A.close");
    }

    void keepsRunningAfterAFailedReload() {
        start(service("A"));
        ASSERT_CONTAINS(
            errorOf([&] { start(service("A") + service("B") + service("C", set("failing", "prepare"))); }),
            "C cannot start");
        ASSERT_IS(takeEvents(), "A.prepare B.prepare B.open C.prepare C.abandon B.abandon A.abandon B.close");
        ASSERT_CONTAINS(errorOf([&] { start(set("id", "another.id")); }), "'id' needs a restart");
        ASSERT_CONTAINS(errorOf([&] { start(set("dataDirectory", "other")); }),
                        "'dataDirectory' needs a restart");
        _server.stop();
        ASSERT_IS(takeEvents(), "A.stop A.close");
    }

    void addsABuiltInServiceUnlessTheFileDoes() {
        _site.loader.addBuiltIn("C");
        _site.load(service("A"));
        ASSERT_IS(takeEvents(), "C.declare A.declare C.validate A.validate");
        _site.load(service("A") + service("C"));
        ASSERT_IS(takeEvents(), "A.declare C.declare A.validate C.validate");
    }

    void passesOnTheFirstFailure() {
        start(service("A", set("failing", "run")) + service("B", set("failing", "run")));
        ASSERT_IS(joined(_failures), "A broke");
    }

    void holdsAPrivateDataDirectory() {
        const std::string statements = set("dataDirectory", "new/store/") + service("A");
        const auto directory = _site.folder.path() / "new/store/";
        start(statements);
        CPPUNIT_ASSERT(std::filesystem::status(directory).permissions() == std::filesystem::perms::owner_all);

        Server second([](const std::string&) {});
        const Configuration configuration = _site.load(statements);
        _site.events.clear();
        ASSERT_IS(errorOf([&] { second.start(configuration); }), "the data directory " + directory.string() +
                                                                     " is in use by another server (pid " +
                                                                     std::to_string(::getpid()) + ')');
        ASSERT_IS(takeEvents(), "");
        _server.stop();
        ASSERT_IS(errorOf([&] { second.start(configuration); }), "");
    }

    void namesADataDirectoryThatItCannotCreate() {
        const auto file = _site.folder.write("data", "a file");
        ASSERT_CONTAINS(errorOf([&] { start(""); }), "cannot create the folder " + file.string());
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(ServerTest);

} // namespace waybill::test
