#include "tests/damage/Harm.h"
#include "tests/support/Expect.h"
#include "tests/system/Traffic.h"

namespace waybill::test {
namespace {

namespace fs = std::filesystem;

const std::string large = patternedBytes(700'000);

/// Stops the server with `small`, `large` and `sound` in Q, of which the first two are damaged.
void fillAndSpoil(TestSite& site) {
    site.start();
    site.command("pause", {"Q", "--delivery"});
    site.request("POST", "/Q/small", "<small>" + std::string(1000, '.'));
    site.request("POST", "/Q/large", large);
    site.request("POST", "/Q/sound", "the sound one");
    site.stop();
    spoil(site.data() / "journal/0000000001", "<small>");
    overwrite(fs::directory_iterator(site.data() / "bodies")->path(), 500'000, "wrong");
}

void expectSetAside(const TestSite& site) {
    ASSERT_EVENTUALLY(site.depth("DeadLetters") == 2);
    ASSERT_IS(occurrences(site.manage("GET", "queues/DeadLetters/messages").body,
                          "its body was damaged in the store"),
              2);
}

/// `cut` if the connection ends before the body does.
std::string bodyAt(const TestSite& site, const std::string& target, const HttpHeaders& headers = {}) {
    std::string body = "cut";
    errorOf([&] { body = site.request("GET", target, {}, headers).body; });
    return body;
}

} // namespace

class ServerDamageTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(ServerDamageTest);
    CPPUNIT_TEST(aReaderGetsNoWrongByteAndThenTheRest);
    CPPUNIT_TEST(aConsumerAndARouteGoOnPastDamagedBodies);
    CPPUNIT_TEST(verifyReportsAndRepairs);
    CPPUNIT_TEST(aLargeStoreStopsAtADamagedPageAndTheNextStartRepairsIt);
    CPPUNIT_TEST_SUITE_END();

    void aReaderGetsNoWrongByteAndThenTheRest() {
        TestSite site;
        site.messageService = xml::queue("Q");
        fillAndSpoil(site);
        site.start();
        site.command("resume", {"Q"});
        CPPUNIT_ASSERT(bodyAt(site, "/Q?first", {{"Range", "bytes=600000-600099"}}) ==
                       large.substr(600'000, 100));
        ASSERT_IS(bodyAt(site, "/Q?first", {{"Range", "bytes=499990-500089"}}), "cut");
        ASSERT_IS(bodyAt(site, "/Q?first"), "the sound one");
        expectSetAside(site);
        ASSERT_CONTAINS(site.log(), "moved from Q to DeadLetters: its body was damaged in the store");
        ASSERT_IS(site.command("backup", {site.folder.path() / "backup.tar"}).exitCode, 0);
        ASSERT_IS(site.command("purge", {"DeadLetters", "--yes"}).exitCode, 0);
        ASSERT_EVENTUALLY(fs::is_empty(site.data() / "bodies"));
    }

    void aConsumerAndARouteGoOnPastDamagedBodies() {
        TestSite receiver("B");
        receiver.start();
        TestSite consuming;
        TestSite sending;
        const fs::path dropped = consuming.folder.path() / "dropped";
        consuming.messageService =
            xml::consumerQueue("Q", xml::object("waybill.FileDrop", xml::set("directory", dropped)));
        sending.messageService = xml::route("Q", receiver.remotePort);
        for (TestSite* site : {&consuming, &sending}) {
            site->messageService.insert(0, xml::set("queueInterval", "20"));
            fillAndSpoil(*site);
            site->start();
            site->command("resume", {"Q"});
            expectSetAside(*site);
            ASSERT_EVENTUALLY(site->depth("Q") == 0);
        }
        CPPUNIT_ASSERT(exists(dropped / "sound") && !exists(dropped / "large") && !exists(dropped / "small"));
        ASSERT_IS(bodyAt(receiver, "/Q?first"), "the sound one");
        ASSERT_IS(receiver.depth("Q"), 1);
    }

    void verifyReportsAndRepairs() {
        TestSite site;
        site.messageService = xml::queue("Q");
        site.write();
        ASSERT_CONTAINS(site.command("verify").output, "there is no store in");
        fillAndSpoil(site);
        const CommandResult found = site.command("verify");
        ASSERT_IS(found.output,
                  "damaged bodies in Q: 2\nthe store is damaged: 1 message (13 B) can be read\n");
        ASSERT_IS(found.exitCode, 1);
        ASSERT_CONTAINS(runWaybill({"verify", site.data(), "--json"}).output,
                        R"("faults":["damaged bodies in Q: 2"])");

        const CommandResult repaired = site.command("verify", {"--repair"});
        ASSERT_CONTAINS(repaired.output, "the damaged store is in " + (site.data() / "replaced-").string());
        ASSERT_IS(repaired.exitCode, 0);
        const CommandResult after = site.command("verify");
        ASSERT_CONTAINS(after.output, "the store is sound: 2 messages");
        ASSERT_CONTAINS(after.output, "and 2 dead letters cannot");
        ASSERT_IS(after.exitCode, 0);

        site.start();
        ASSERT_IS(site.depth("Q") * 10 + site.depth("DeadLetters"), 13);
        ASSERT_CONTAINS(site.command("verify").output, "in use");
    }

    void aLargeStoreStopsAtADamagedPageAndTheNextStartRepairsIt() {
        constexpr int count = 1300;
        TestSite site;
        site.messageService = xml::queue("Q");
        site.start();
        HttpClient client = site.client();
        HttpHeaders padding;
        for (const char* name : {"a", "b", "c", "d", "e", "f", "g"})
            padding.emplace_back(std::string("Waybill-Property-") + name, std::string(1000, 'p'));
        for (int index = 0; index < count; ++index)
            client.send("POST", "/Q/m" + std::to_string(index) + '.', padding, "body");
        for (int index = 0; index < count; ++index)
            ASSERT_IS(client.receive().status, 201);
        site.stop();
        spoil(site.data() / "messages.db", "m1200.");

        site.start();
        site.command("purge", {"Q", "--yes"});
        ASSERT_IS(site.process().wait(), 1);
        ASSERT_CONTAINS(site.log(), "does not match its checksum; the next start repairs it");
        site.start();
        ASSERT_CONTAINS(site.log(), "its checksum; damaged pages in messages.db: 1");
        ASSERT_IS(site.request("GET", "/Q?first&s=m1200.").body, "body");
        ASSERT_CONTAINS(site.request("GET", "/DeadLetters?first").body, "the store was repaired");
        site.stop();
        site.start();
        ASSERT_IS(occurrences(site.log(), "repairing the store"), 1);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(ServerDamageTest);

} // namespace waybill::test
