#include "services/store/Database.h"
#include "tests/support/Expect.h"
#include "tests/system/Traffic.h"

#include <fstream>

namespace waybill::test {
namespace {

namespace fs = std::filesystem;

/// A server whose data directory is a disk of 128 MiB that only it sees. The disk outlasts its runs.
struct SmallDisk {
    explicit SmallDisk(const std::string& reserve) {
        holder.awaitOutput("mounted");
        site.wrapper = {"nsenter",  "--user",
                        "--mount",  "--preserve-credentials",
                        "--target", std::to_string(holder.pid())};
        site.messageService = xml::set("diskReserve", reserve);
    }

    fs::path path() const { return "/proc/" + std::to_string(holder.pid()) + "/root" + site.data().string(); }

    /// As another program would, to the last byte.
    void fill() const {
        std::ofstream filler(path() / "filler", std::ios::app);
        for (const std::string block(4096, 'x'); filler << block << std::flush;) {
        }
    }

    /// Returns how many were taken before the first 507.
    std::size_t postUntilFull(const std::string& body) const {
        HttpClient client = site.client();
        for (std::size_t taken = 0;; ++taken) {
            const int status = client.request("POST", "/Q/a", {}, std::to_string(taken) + body).status;
            if (status == 507)
                return taken;
            ASSERT_IS(status, 201);
        }
    }

    TestSite site;
    const Process holder{
        {"unshare", "--map-root-user", "--mount", "sh", "-c",
         R"(mkdir "$0" && mount -t tmpfs -o size=128m disk "$0" && echo mounted && exec sleep infinity)",
         site.data()},
        site.folder.path() / "holder"};
};

} // namespace

class DiskTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(DiskTest);
    CPPUNIT_TEST(belowTheReservePutsWaitWhileForwardingGoesOn);
    CPPUNIT_TEST(theReserveIsCheckedBeforeAndWhileABodyStreamsIn);
    CPPUNIT_TEST(aDiskThatSomethingElseFillsStillDrainsAndRecovers);
    CPPUNIT_TEST(aServerStartsOnAFullDiskAndDrainsAndRecovers);
    CPPUNIT_TEST(anOlderStoreIsUpgradedOnAFullDisk);
    CPPUNIT_TEST(aFirstStartOnAFullDiskSaysSoAndWorksOnceThereIsRoom);
    CPPUNIT_TEST_SUITE_END();

    void belowTheReservePutsWaitWhileForwardingGoesOn() {
        SmallDisk disk("48 MiB");
        TestSite other("B");
        disk.site.messageService += xml::set("queueInterval", "20") + xml::route("Q", other.remotePort);
        disk.site.start();
        const auto taken = disk.postUntilFull(std::string(100'000, ' '));
        CPPUNIT_ASSERT_GREATER(std::size_t{200}, taken);
        CPPUNIT_ASSERT_GREATER(std::uintmax_t{36} << 20, space(disk.path()).available);
        ASSERT_IS(disk.site.request("GET", "/Q?first").status, 200);

        disk.site.process().awaitOutput("puts are refused until there is more");
        other.start();
        ASSERT_EVENTUALLY(other.depth("Q") == taken);
        ASSERT_EVENTUALLY(space(disk.path()).available > std::uintmax_t{70} << 20);
        ASSERT_IS(disk.site.request("POST", "/Q/a").status, 201);
        ASSERT_CONTAINS(disk.site.log(), "there is disk space for puts again");
    }

    void theReserveIsCheckedBeforeAndWhileABodyStreamsIn() {
        SmallDisk disk("64 MiB");
        disk.site.start();
        HttpClient announced = disk.site.client();
        announced.send("POST", "/Q/a", {{"Content-Length", "50000000"}, {"Expect", "100-continue"}});
        ASSERT_IS(announced.receive().status, 507);

        HttpClient chunked = disk.site.client();
        chunked.send("POST", "/Q/a", {{"Transfer-Encoding", "chunked"}},
                     "2faf080\r\n" + patternedBytes(50'000'000) + "\r\n0\r\n\r\n");
        ASSERT_IS(chunked.receive().status, 507);
        ASSERT_EVENTUALLY(filesIn(disk.path() / "incoming") == 0);
        ASSERT_IS(disk.site.request("POST", "/Q/a", patternedBytes(10'000'000)).status, 201);
    }

    void aDiskThatSomethingElseFillsStillDrainsAndRecovers() {
        SmallDisk disk("1 MiB");
        disk.site.start();
        constexpr std::size_t count = 2000;
        Poster(disk.site, "Q", count, Poster::Unanswered::Skip, count).finish();
        disk.site.request("POST", "/Q/a", "0" + std::string(200'000, ' '));
        HttpClient client = disk.site.client();
        for (std::size_t removed = 0; removed <= count; ++removed) {
            // Like a runaway log, it also takes whatever the server gives up.
            disk.fill();
            ASSERT_IS(
                client.request("DELETE", client.request("GET", "/Q?first").header("ContentLocation")).status,
                204);
        }
        ASSERT_IS(client.request("GET", "/Q?first").status, 204);
        ASSERT_IS(disk.site.request("POST", "/Q/a").status, 507);

        remove(disk.path() / "filler");
        ASSERT_IS(disk.site.request("POST", "/Q/a").status, 201);
        ASSERT_EVENTUALLY(file_size(disk.path() / "ballast") == std::uintmax_t{32} << 20);
    }

    void aServerStartsOnAFullDiskAndDrainsAndRecovers() {
        for (const bool killed : {false, true}) {
            SmallDisk disk("1 MiB");
            disk.site.start();
            constexpr std::size_t count = 2000;
            Poster(disk.site, "Q", count, Poster::Unanswered::Skip, count).finish();
            // As under a supervisor, while something else takes all that a stop or a start gives up.
            for (int restart = 0; restart < 10; ++restart) {
                if (killed)
                    disk.site.kill();
                else
                    ASSERT_IS(disk.site.stop(), 0);
                disk.fill();
                disk.site.start();
                disk.fill();
            }
            ASSERT_IS(disk.site.request("POST", "/Q/a").status, 507);
            ASSERT_IS(drainNumbers(disk.site, "Q").size(), count);

            remove(disk.path() / "filler");
            ASSERT_IS(disk.site.request("POST", "/Q/a").status, 201);
            ASSERT_EVENTUALLY(file_size(disk.path() / "ballast") == std::uintmax_t{32} << 20);
        }
    }

    void anOlderStoreIsUpgradedOnAFullDisk() {
        SmallDisk disk("1 MiB");
        disk.site.start();
        Poster(disk.site, "Q", 100, Poster::Unanswered::Skip, 100).finish();
        ASSERT_IS(disk.site.stop(), 0);
        // SQLite would resolve the link that leads to the disk.
        const fs::path copy = disk.site.folder.path() / "messages.db";
        copy_file(disk.path() / "messages.db", copy);
        {
            Database older(copy);
            for (const char* sql :
                 {"DROP TABLE index_pages", "CREATE TABLE index_entries (run)", "PRAGMA user_version = 1"})
                older.run(sql);
        }
        copy_file(copy, disk.path() / "messages.db", fs::copy_options::overwrite_existing);

        disk.fill();
        disk.site.start();
        ASSERT_IS(drainNumbers(disk.site, "Q").size(), 100);
    }

    void aFirstStartOnAFullDiskSaysSoAndWorksOnceThereIsRoom() {
        SmallDisk disk("1 MiB");
        disk.fill();
        ASSERT_CONTAINS(errorOf([&] { disk.site.start(); }), "No space left on device");
        remove(disk.path() / "filler");
        disk.site.start();
        ASSERT_IS(disk.site.request("POST", "/Q/a").status, 201);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(DiskTest);

} // namespace waybill::test
