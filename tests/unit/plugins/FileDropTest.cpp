#include "tests/support/Expect.h"
#include "tests/unit/plugins/DiskFaults.h"
#include "tests/unit/plugins/Host.h"

#include <Poco/Checksum.h>

#include <atomic>
#include <random>
#include <sys/wait.h>
#include <unistd.h>

namespace waybill::test {

namespace fs = std::filesystem;

class FileDropTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(FileDropTest);
    CPPUNIT_TEST(syncsEachStepBeforeTheNext);
    CPPUNIT_TEST(writesAReceiptAgainIfItsSyncFailed);
    CPPUNIT_TEST(keepsBothFilesOfAClash);
    CPPUNIT_TEST(writesNoSecondFileAfterAReaderTookTheFirst);
    CPPUNIT_TEST(makesNamesSafe);
    CPPUNIT_TEST(keepsEveryMessageInsideWhateverItsName);
    CPPUNIT_TEST(followsNoSymbolicLink);
    CPPUNIT_TEST(writesOneWholeFileWhereverItCrashes);
    CPPUNIT_TEST(removesWhatACrashLeftButNotWhatIsBeingWritten);
    CPPUNIT_TEST(waitsOutAFullDiskAtAnyStep);
    CPPUNIT_TEST(waitsForAMissingFolder);
    CPPUNIT_TEST(writesAgainIfItsPartWasTakenAway);
    CPPUNIT_TEST(chargesTheMessageForItsOwnFaults);
    CPPUNIT_TEST(forgetsOnlyTheOldestReceiptOfAFullBucket);
    CPPUNIT_TEST(sharesAFolderBetweenInstances);
    CPPUNIT_TEST_SUITE_END();

    Host _host;
    const fs::path _folder = _host.folder.path() / "out/in";
    const sdk::Binding _binding =
        _host.bind("<New class='waybill.FileDrop'><Set name='directory'>out/in</Set></New>", "onMessage");
    std::unique_ptr<sdk::Instance> _drop = _binding.instantiate();

    std::string deliver(unsigned number, const std::string& name, const std::string& body) {
        Letter letter(number, name, body);
        return describe(_drop->deliver(letter));
    }

    static std::string idOf(unsigned number) { return Letter(number, "", "").id(); }

    /// What a reader of the folder sees, by name.
    std::map<std::string, std::string> files() const {
        std::map<std::string, std::string> found;
        for (const auto& entry : fs::directory_iterator(_folder))
            if (entry.path().filename() != ".waybill")
                found[entry.path().filename()] = readFile(entry.path());
        return found;
    }

    int partCount() const {
        int count = 0;
        for (const auto& entry : fs::directory_iterator(_folder / ".waybill"))
            count += entry.path().filename() == "receipts" ? 0 : 1;
        return count;
    }

    void restart(bool emptied) {
        if (emptied)
            fs::remove_all(_folder);
        _drop = _binding.instantiate();
        _drop->start();
    }

    /// Delivers in a child process that dies before its nth call to the disk. False if there are fewer calls.
    bool crashesAt(int fatalCall, bool canRename, const std::string& body) {
        const pid_t child = ::fork();
        CPPUNIT_ASSERT(child >= 0);
        if (child == 0) {
            const DiskFaults faults([&](std::string_view call) {
                if (--fatalCall == 0)
                    ::_exit(1);
                return call == "renameat2" && !canRename ? EINVAL : 0;
            });
            ::_exit(deliver(1, "a.txt", body) == "done" ? 0 : 2);
        }
        int status = 0;
        CPPUNIT_ASSERT(::waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) < 2);
        return WEXITSTATUS(status) == 1;
    }

    void syncsEachStepBeforeTheNext() {
        _drop->start();
        std::string calls;
        const DiskFaults faults([&](std::string_view call) {
            calls.append(call).append(" ");
            return 0;
        });
        ASSERT_IS(deliver(1, "a.txt", "body"), "done");
        ASSERT_IS(calls, "fsync unlinkat pwrite fsync fsync pwrite fsync renameat2 fsync ");
        ASSERT_IS(files().at("a.txt"), "body");
    }

    void writesAReceiptAgainIfItsSyncFailed() {
        ASSERT_IS(deliver(1, "a.txt", "body"), "done");
        std::string calls;
        const DiskFaults faults([&](std::string_view call) {
            calls.append(call).append(" ");
            return calls == "unlinkat pwrite fsync fsync pwrite fsync " ? EIO : 0;
        });
        ASSERT_CONTAINS(deliver(2, "b.txt", "body"), "unavailable");
        calls.clear();
        ASSERT_IS(deliver(2, "b.txt", "body"), "done");
        ASSERT_IS(calls, "pwrite fsync renameat2 fsync ");
    }

    void keepsBothFilesOfAClash() {
        for (const unsigned number : {1, 2, 1, 2})
            ASSERT_IS(deliver(number, "a.txt", "same"), "done");
        ASSERT_IS(files().size(), 2);
        ASSERT_IS(files().at("a~" + idOf(2) + ".txt"), "same");

        ASSERT_IS(deliver(3, "a~" + idOf(4) + ".txt", "squatter"), "done");
        ASSERT_IS(deliver(4, "a.txt", "fourth"), "done");
        ASSERT_IS(files().size(), 4);
        ASSERT_IS(files().at("a~" + idOf(4) + ".txt"), "squatter");
    }

    void writesNoSecondFileAfterAReaderTookTheFirst() {
        deliver(1, "a.txt", "");
        CPPUNIT_ASSERT(fs::remove(_folder / "a.txt"));
        restart(false);
        ASSERT_IS(deliver(1, "a.txt", ""), "done");
        CPPUNIT_ASSERT(files().empty());
    }

    void makesNamesSafe() {
        std::string umlauts;
        while (umlauts.size() < 400)
            umlauts += "ä";
        const std::pair<std::string, std::string> names[] = {
            {"", idOf(0)},
            {"..", "_."},
            {"../../up", "_._.._up"},
            {"/x\\y", "_x_y"},
            {".waybill", "_waybill"},
            {std::string("a\0b\n", 4), "a_b_"},
            {umlauts + ".txt", umlauts.substr(0, 250) + ".txt"}};
        unsigned number = 0;
        for (const auto& [name, expected] : names) {
            ASSERT_IS(deliver(number++, name, "body"), "done");
            CPPUNIT_ASSERT_MESSAGE(expected, files().contains(expected));
        }
        Letter letter(9, "a", "");
        letter.identity = "../up";
        ASSERT_IS(describe(_drop->deliver(letter)), "reject: the message id is not 48 hex digits");
    }

    void keepsEveryMessageInsideWhateverItsName() {
        const std::string pieces[] = {".",  "..", "/",    "\\", {'\0'},
                                      "\n", "a",  "\x80", "€",  std::string(130, 'x')};
        constexpr unsigned count = 300;
        std::mt19937 random(5);
        for (unsigned number = 0; number < count; ++number) {
            std::string name;
            for (auto length = random() % 6; length > 0; --length)
                name += pieces[random() % std::size(pieces)];
            ASSERT_IS(deliver(number, name, std::to_string(number)), "done");
            ASSERT_IS(deliver(random() % (number + 1), name, "a redelivery"), "done");
        }
        std::vector<int> copies(count);
        for (const auto& [name, body] : files()) {
            CPPUNIT_ASSERT(!name.starts_with('.'));
            ++copies.at(std::stoul(body));
        }
        CPPUNIT_ASSERT(copies == std::vector<int>(count, 1));
    }

    void followsNoSymbolicLink() {
        const auto outside = _host.folder.write("outside/file", "untouched");
        _drop->start();
        fs::create_symlink(outside, _folder / "a.txt");
        fs::create_symlink(outside, _folder / ".waybill" / (idOf(1) + ".part"));
        ASSERT_IS(deliver(1, "a.txt", "body"), "done");
        ASSERT_IS(readFile(outside), "untouched");
        ASSERT_IS(files().at("a~" + idOf(1) + ".txt"), "body");

        fs::remove_all(_folder / ".waybill");
        fs::create_symlink(outside.parent_path(), _folder / ".waybill");
        ASSERT_CONTAINS(deliver(2, "b.txt", "body"), "unavailable: cannot open");
    }

    void writesOneWholeFileWhereverItCrashes() {
        const std::string body(600'000, 'x');
        for (const bool canRename : {true, false}) {
            int fatalCall = 1;
            for (restart(true); crashesAt(fatalCall, canRename, body); ++fatalCall, restart(true)) {
                for (const auto& file : files())
                    CPPUNIT_ASSERT(file.second == body);
                restart(false);
                ASSERT_IS(deliver(1, "a.txt", body), "done");
                CPPUNIT_ASSERT(files().size() == 1 && files().at("a.txt") == body);
                ASSERT_IS(partCount(), 0);
            }
            CPPUNIT_ASSERT(fatalCall > 10);
        }
    }

    void removesWhatACrashLeftButNotWhatIsBeingWritten() {
        _drop->start();
        CPPUNIT_ASSERT(crashesAt(3, true, "body"));
        ASSERT_IS(partCount(), 1);
        restart(false);
        ASSERT_IS(partCount(), 0);

        const DiskFaults faults([&](std::string_view) {
            Letter same(1, "a.txt", "body");
            ASSERT_CONTAINS(describe(_binding.instantiate()->deliver(same)), "unavailable: another consumer");
            return 0;
        });
        ASSERT_IS(deliver(1, "a.txt", "body"), "done");
        ASSERT_IS(files().size(), 1);
    }

    void waitsOutAFullDiskAtAnyStep() {
        for (int failingCall = 1; failingCall <= 8; ++failingCall) {
            restart(true);
            int calls = 0;
            const DiskFaults faults([&](std::string_view) { return ++calls == failingCall ? ENOSPC : 0; });
            const std::string outcome = deliver(1, "a.txt", "body");
            ASSERT_CONTAINS(outcome, "unavailable: ");
            ASSERT_CONTAINS(outcome, "No space left on device");
            ASSERT_IS(deliver(1, "a.txt", "body"), "done");
            CPPUNIT_ASSERT(files().size() == 1 && files().at("a.txt") == "body");
        }
    }

    void waitsForAMissingFolder() {
        _drop->start();
        fs::remove_all(_folder);
        ASSERT_CONTAINS(deliver(1, "a.txt", "body"), "unavailable: cannot open " + _folder.string());
        fs::create_directory(_folder);
        ASSERT_IS(deliver(1, "a.txt", "body"), "done");
    }

    void writesAgainIfItsPartWasTakenAway() {
        _drop->start();
        {
            const DiskFaults faults([&](std::string_view call) {
                if (call == "renameat2")
                    fs::remove(_folder / ".waybill" / (idOf(1) + ".part"));
                return 0;
            });
            ASSERT_CONTAINS(deliver(1, "a.txt", "body"), "unavailable: ");
        }
        ASSERT_IS(deliver(1, "a.txt", "body"), "done");
        ASSERT_IS(files().at("a.txt"), "body");
    }

    void chargesTheMessageForItsOwnFaults() {
        Letter letter(1, "a.txt", "short");
        letter.claimedSize = 6;
        ASSERT_IS(describe(_drop->deliver(letter)), "retry: the body ended before its 6 bytes");
        const DiskFaults faults([](std::string_view call) { return call == "pwrite" ? EFBIG : 0; });
        ASSERT_CONTAINS(deliver(2, "a.txt", "body"), "retry: cannot write");
        CPPUNIT_ASSERT(files().empty());
        ASSERT_IS(partCount(), 0);
    }

    void forgetsOnlyTheOldestReceiptOfAFullBucket() {
        std::vector<unsigned> neighbours;
        for (unsigned number = 0; neighbours.size() < 65; ++number) {
            Poco::Checksum hash(Poco::Checksum::TYPE_CRC32);
            const std::string digits = std::to_string(number);
            hash.update(std::string(48 - digits.size(), '0') + digits);
            if (hash.checksum() % 4096 == 0)
                neighbours.push_back(number);
        }
        for (const unsigned number : neighbours)
            deliver(number, "a", "");
        for (std::size_t i = 1; i < neighbours.size(); ++i)
            deliver(neighbours[i], "a", "");
        ASSERT_IS(files().size(), 65);
        deliver(neighbours.front(), "a", "");
        ASSERT_IS(files().size(), 66);
    }

    void sharesAFolderBetweenInstances() {
        std::atomic<unsigned> next = 0;
        std::atomic<int> done = 0;
        const auto work = [&] {
            const auto instance = _binding.instantiate();
            for (unsigned number = next++; number < 200; number = next++) {
                Letter letter(number, "a.txt", "body");
                done += describe(instance->deliver(letter)) == "done" ? 1 : 0;
            }
        };
        std::thread threads[] = {std::thread(work), std::thread(work), std::thread(work)};
        for (std::thread& thread : threads)
            thread.join();
        ASSERT_IS(done.load(), 200);
        ASSERT_IS(files().size(), 200);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(FileDropTest);

} // namespace waybill::test
