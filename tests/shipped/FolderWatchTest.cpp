#include "tests/support/Expect.h"
#include "tests/system/Traffic.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <sys/stat.h>
#include <unistd.h>

namespace waybill::test {

namespace fs = std::filesystem;

class FolderWatchTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(FolderWatchTest);
    CPPUNIT_TEST(queuesRegularFilesOldestFirst);
    CPPUNIT_TEST(waitsForTheQuietTime);
    CPPUNIT_TEST(aLaterCopyIsANewMessage);
    CPPUNIT_TEST(queuesEachFileOnceThroughKills);
    CPPUNIT_TEST(queuesNoFileThatChangesWhileItIsRead);
    CPPUNIT_TEST(queuesWhatWasLeftAside);
    CPPUNIT_TEST(queuesAFileThatStaysOnlyOnce);
    CPPUNIT_TEST(waitsWhenTooManyFilesStay);
    CPPUNIT_TEST(passesOverFilesThatItCannotQueue);
    CPPUNIT_TEST(keepsTheOrderThroughAFullQueue);
    CPPUNIT_TEST(letsNoSmallFilePassOneThatMustWait);
    CPPUNIT_TEST(followsReloadsWithSeveralFolders);
    CPPUNIT_TEST(refusesWrongSettings);
    CPPUNIT_TEST_SUITE_END();

    TestSite _site;
    const fs::path _in = _site.folder.path() / "in";

public:
    void setUp() override {
        fs::create_directory(_in);
        _site.messageService = xml::queue("Q");
        _site.moreServices = watch("in");
        // Permissions must bind the server even if the tests run as root.
        if (::geteuid() == 0)
            _site.wrapper = {"setpriv", "--bounding-set=-dac_override,-dac_read_search"};
    }

    void tearDown() override { fs::permissions(_in, fs::perms::owner_all); }

private:
    static std::string watch(const std::string& directory, const std::string& settings = {}) {
        return xml::call("addService", {xml::object("waybill.FolderWatch",
                                                    xml::set("directory", directory) +
                                                        xml::set("queue", "Q") + xml::set("interval", "5") +
                                                        xml::set("quietTime", "10") + settings)});
    }

    /// The file appears whole, last changed at that second of a day long ago.
    void drop(const std::string& name, const std::string& content, std::size_t second = 0) const {
        static const auto longAgo = fs::file_time_type::clock::now() - std::chrono::hours(1000);
        const auto draft = _site.folder.write("draft", content);
        fs::last_write_time(draft, longAgo + std::chrono::seconds(second));
        fs::rename(draft, _in / name);
    }

    /// The listing's order is neither that of the names nor that of the times.
    std::vector<std::size_t> dropNumbers(std::size_t count) const {
        std::vector<std::size_t> numbers(count);
        std::iota(numbers.begin(), numbers.end(), 0);
        for (const std::size_t number : numbers)
            drop(std::to_string(count - number), std::to_string(number), number);
        return numbers;
    }

    void awaitGone(const std::string& name) const { ASSERT_EVENTUALLY(!fs::exists(_in / name)); }

    void awaitEmpty() const { ASSERT_EVENTUALLY(fs::is_empty(_in)); }

    HttpReply take() const {
        HttpReply reply = _site.request("GET", "/Q?first&wait=60");
        ASSERT_IS(reply.status, 200);
        ASSERT_IS(_site.request("DELETE", reply.header("Content-Location")).status, 204);
        return reply;
    }

    /// Passes files through the folder, which takes the watch several scans each.
    void letRoundsPass(int count) const {
        for (int round = 0; round < count; ++round) {
            drop("probe", "probe");
            awaitGone("probe");
            ASSERT_IS(take().body, "probe");
        }
    }

    void queuesRegularFilesOldestFirst() {
        _site.moreServices =
            watch("in", xml::set("contentType", "text/csv") + xml::call("addIgnore", {"*.bak"}));
        const std::vector<std::string> left{".hidden", "a.tmp", "a.TMP", "a.part", "~$a.doc", "a~", "a.bak"};
        for (const std::string& name : left)
            drop(name, "no");
        fs::create_symlink(_site.folder.write("outside", "no"), _in / "link");
        _site.folder.write("in/sub/file", "no");
        ASSERT_IS(::mkfifo((_in / "pipe").c_str(), 0600), 0);
        drop("a", "", 3);
        drop("b", patternedBytes(3'000'000), 1);
        drop("c d.csv", "second", 2);
        _site.start();

        CPPUNIT_ASSERT(take().body == patternedBytes(3'000'000));
        const HttpReply second = take();
        ASSERT_IS(second.body, "second");
        ASSERT_IS(second.header("Content-Type"), "text/csv");
        ASSERT_CONTAINS(second.header("Content-Location"), "/Q/c%20d.csv");
        ASSERT_IS(take().body, "");
        letRoundsPass(1);
        ASSERT_IS(_site.stop(), 0);
        ASSERT_IS(filesIn(_in), left.size() + 3);
    }

    void waitsForTheQuietTime() {
        _site.moreServices = watch("in", xml::set("quietTime", "300"));
        _site.start();
        const auto start = std::chrono::steady_clock::now();
        drop("a", "second");
        awaitGone("a");
        CPPUNIT_ASSERT(std::chrono::steady_clock::now() - start >= std::chrono::milliseconds(300));
    }

    void aLaterCopyIsANewMessage() {
        _site.start();
        const auto original = _site.folder.write("original", "same");
        for (int copy = 0; copy < 3; ++copy) {
            drop("a", "same");
            awaitGone("a");
            fs::create_hard_link(original, _in / "a");
            awaitGone("a");
        }
        ASSERT_IS(_site.depth("Q"), 6);
    }

    void queuesEachFileOnceThroughKills() {
        std::mt19937 random(9);
        for (const bool ordered : {true, false}) {
            _site.moreServices = watch("in", xml::set("concurrency", ordered ? "1" : "16"));
            const auto numbers = dropNumbers(600);
            for (std::size_t depth = 0; depth < numbers.size();) {
                _site.start();
                // Every other kill aims at the removals, which follow the puts of a batch.
                const std::size_t files = filesIn(_in);
                depth = std::min(depth + 1 + random() % 150, numbers.size());
                if (random() % 2 == 0)
                    ASSERT_EVENTUALLY(_site.depth("Q") >= depth);
                else
                    ASSERT_EVENTUALLY(fs::is_empty(_in) || filesIn(_in) < files);
                _site.kill();
            }
            _site.start();
            awaitEmpty();
            auto queued = drainNumbers(_site, "Q");
            if (!ordered)
                std::sort(queued.begin(), queued.end());
            CPPUNIT_ASSERT(queued == numbers);
            _site.kill();
        }
    }

    bool serverHasOpen(const fs::path& file) const {
        std::error_code closed;
        for (const auto& entry :
             fs::directory_iterator("/proc/" + std::to_string(_site.process().pid()) + "/fd"))
            if (fs::read_symlink(entry, closed) == file)
                return true;
        return false;
    }

    void queuesNoFileThatChangesWhileItIsRead() {
        _site.start();
        // Sparse, and too large to be read before the test has seen it open.
        const auto draft = _site.folder.write("draft", "start");
        fs::resize_file(draft, 1'000'000'000);
        fs::rename(draft, _in / "a");
        ASSERT_EVENTUALLY(serverHasOpen(_in / "a"));
        fs::resize_file(_in / "a", 5);
        ASSERT_IS(take().body.substr(0, 10), "start");
        awaitEmpty();
        ASSERT_IS(_site.depth("Q"), 0);
    }

    void queuesWhatWasLeftAside() {
        fs::create_directory(_in / ".waybill-watch");
        drop(".waybill-watch/a", "1", 1);
        drop("a", "2", 2);
        _site.start();
        awaitEmpty();
        CPPUNIT_ASSERT(drainNumbers(_site, "Q") == std::vector<std::size_t>({1, 2}));
    }

    void queuesAFileThatStaysOnlyOnce() {
        _site.messageService += xml::set("idempotencyWindow", "1");
        _site.moreServices += watch("other");
        fs::create_directory(_site.folder.path() / "other");
        drop("a", "stays");
        fs::permissions(_in, fs::perms::owner_read | fs::perms::owner_exec);
        _site.start();
        _site.process().awaitOutput("'a' is queued, but stays");
        ASSERT_IS(take().body, "stays");
        for (int round = 0; round < 5; ++round) {
            fs::rename(_site.folder.write("draft", "probe"), _site.folder.path() / "other/probe");
            ASSERT_IS(take().body, "probe");
        }
        ASSERT_IS(occurrences(_site.log(), "but stays"), 1);

        ASSERT_IS(_site.stop(), 0);
        fs::permissions(_in, fs::perms::owner_all);
        _site.start();
        awaitEmpty();
        ASSERT_IS(_site.depth("Q"), 0);
    }

    void waitsWhenTooManyFilesStay() {
        _site.moreServices = watch("in", xml::set("concurrency", "32"));
        dropNumbers(2010);
        fs::permissions(_in, fs::perms::owner_read | fs::perms::owner_exec);
        _site.start();
        _site.process().awaitOutput("2000 queued files cannot be removed");
        ASSERT_IS(_site.depth("Q"), 2000);
        fs::permissions(_in, fs::perms::owner_all);
        awaitEmpty();
        ASSERT_IS(_site.depth("Q"), 2010);
    }

    void passesOverFilesThatItCannotQueue() {
        _site.messageService = xml::queue("Q", xml::set("maxBytes", "100"));
        drop("large", std::string(101, 'x'));
        drop("locked", "opened");
        fs::permissions(_in / "locked", fs::perms::none);
        _site.start();
        letRoundsPass(5);
        ASSERT_IS(occurrences(_site.log(), "'large' is not queued"), 1);
        ASSERT_IS(occurrences(_site.log(), "'locked' is not queued"), 1);
        ASSERT_CONTAINS(_site.log(), "Permission denied");

        fs::permissions(_in / "locked", fs::perms::owner_read);
        ASSERT_IS(take().body, "opened");
        CPPUNIT_ASSERT(fs::exists(_in / "large"));
    }

    void keepsTheOrderThroughAFullQueue() {
        _site.messageService = xml::queue("Q", xml::set("maxDepth", "3"));
        const auto numbers = dropNumbers(20);
        _site.start();
        _site.process().awaitOutput("cannot publish");
        ASSERT_IS(_site.depth("Q"), 3);
        for (const std::size_t number : numbers)
            ASSERT_IS(take().body, std::to_string(number));
        awaitEmpty();
        ASSERT_IS(_site.depth("Q"), 0);
        ASSERT_IS(occurrences(_site.log(), "cannot publish"), 1);
    }

    void letsNoSmallFilePassOneThatMustWait() {
        _site.messageService = xml::queue("Q", xml::set("maxBytes", "100"));
        const std::vector<std::string> bodies{std::string(60, 'a'), std::string(60, 'b'), "c", "d"};
        for (std::size_t index = 0; index < bodies.size(); ++index)
            drop(std::to_string(index), bodies[index], index);
        _site.start();
        _site.process().awaitOutput("cannot publish");
        ASSERT_IS(_site.depth("Q"), 1);
        for (const std::string& body : bodies)
            ASSERT_IS(take().body, body);
    }

    void followsReloadsWithSeveralFolders() {
        const auto numbers = dropNumbers(400);
        _site.start();
        for (const char* quietTime : {"10", "11", "11", "12"}) {
            _site.moreServices =
                watch("late", xml::set("include", "*.csv")) + watch("in", xml::set("quietTime", quietTime));
            ASSERT_IS(_site.reload().exitCode, 0);
        }
        awaitEmpty();
        CPPUNIT_ASSERT(drainNumbers(_site, "Q") == numbers);
        ASSERT_IS(occurrences(_site.log(), "late: cannot open"), 1);

        _site.moreServices = watch("late", xml::set("include", "*.csv"));
        ASSERT_IS(_site.reload().exitCode, 0);
        drop("unwatched", "no");
        _site.folder.write("made/a.txt", "no");
        _site.folder.write("made/b.CSV", "late");
        fs::rename(_site.folder.path() / "made", _site.folder.path() / "late");
        ASSERT_IS(take().body, "late");
        ASSERT_IS(_site.depth("Q"), 0);
        CPPUNIT_ASSERT(fs::exists(_in / "unwatched"));
    }

    void refusesWrongSettings() {
        const std::pair<std::string, std::string> table[] = {
            {xml::call("addService", {xml::object("waybill.FolderWatch")}),
             "'directory' and 'queue' are required"},
            {watch("in", xml::set("queue", "Unknown")), "'Unknown' is none"},
            {watch("in") + watch("./in/"), "is watched twice"},
            {watch("routing.csv"), "is not a folder"},
            {watch("in", xml::set("include", "a/*")), "a pattern for file names"},
            {watch("in", xml::set("concurrency", "0")), "1 to 64"}};
        for (const auto& [services, cause] : table) {
            _site.moreServices = services;
            _site.write();
            const CommandResult checked = _site.command("check");
            ASSERT_CONTAINS(checked.output, cause);
            CPPUNIT_ASSERT(checked.exitCode != 0);
        }
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(FolderWatchTest);

} // namespace waybill::test
