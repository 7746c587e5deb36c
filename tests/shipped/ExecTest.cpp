#include "tests/shipped/Subject.h"
#include "tests/system/Traffic.h"

#include <csignal>
#include <fcntl.h>
#include <random>
#include <unistd.h>

namespace waybill::test {

class ExecTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(ExecTest);
    CPPUNIT_TEST(passesArgumentsWithoutAShell);
    CPPUNIT_TEST(givesTheFieldsAndNothingElseAsVariables);
    CPPUNIT_TEST(leaksNoDescriptor);
    CPPUNIT_TEST(givesEachEndItsOutcome);
    CPPUNIT_TEST(neverDeadlocksWhateverItReadsAndWrites);
    CPPUNIT_TEST(boundsTheReplyAndTheReason);
    CPPUNIT_TEST(aTimeoutKillsTheGroup);
    CPPUNIT_TEST(doesNotWaitForWhatTheProgramLeavesRunning);
    CPPUNIT_TEST(showsNoShortBodyAsAWholeOne);
    CPPUNIT_TEST(refusesWrongSettings);
    CPPUNIT_TEST(resetsTheServersSignals);
    CPPUNIT_TEST_SUITE_END();

    Subject _exec{"waybill.Exec"};
    const std::filesystem::path _folder = _exec.host.folder.path();

    static std::string command(const std::string& program, const std::vector<std::string>& arguments = {}) {
        std::string settings = xml::set("program", program) + xml::set("replyContentType", "out");
        for (const std::string& argument : arguments)
            settings += xml::call("addArgument", {"<![CDATA[" + argument + "]]>"});
        return settings;
    }

    void useScript(const std::string& script, const std::string& settings = {}) {
        _exec.configure(command("/bin/sh", {"-c", script}) + xml::set("directory", ".") + settings);
    }

    static bool isRunning(const std::string& pid) {
        const std::string status = readFile("/proc/" + std::to_string(std::stoi(pid)) + "/stat");
        return !status.empty() && status.find(") Z") == std::string::npos;
    }

    void passesArgumentsWithoutAShell() {
        _exec.configure(command("/usr/bin/printf", {"[%s]", "a b", "$WAYBILL_NAME", "*;x"}));
        ASSERT_IS(_exec.ask(), "out: [a b][$WAYBILL_NAME][*;x]");
    }

    void givesTheFieldsAndNothingElseAsVariables() {
        _exec.configure(command("/usr/bin/env") + xml::call("addVariable", {"MODE", "test"}));
        FullLetter letter;
        letter.title = std::string("$(x)\0y", 6);
        letter.extras = {{"a=b", "1"}, {"colour", "dark red"}};
        letter.replyWanted = true;
        ASSERT_IS(_exec.deliver(letter), "done");
        ASSERT_IS(letter.replied,
                  "out: LANG=C.UTF-8\nMODE=test\nPATH=/usr/local/bin:/usr/bin:/bin\n"
                  "WAYBILL_ATTEMPT=1\nWAYBILL_CONTENT_TYPE=text/csv\nWAYBILL_CORRELATION_ID=\n"
                  "WAYBILL_ID=" +
                      letter.id() +
                      "\nWAYBILL_NAME=$(x)\uFFFDy\nWAYBILL_ORIGIN=QM1\n"
                      "WAYBILL_PROPERTIES=a%3Db=1&colour=dark%20red\nWAYBILL_PROPERTY_A_B=1\n"
                      "WAYBILL_PROPERTY_COLOUR=dark red\nWAYBILL_PUT_TIME=1970-01-01T00:00:00.000Z\n"
                      "WAYBILL_QUEUE=Orders:In\nWAYBILL_SIZE=4\n");
    }

    void leaksNoDescriptor() {
        const int inheritable = ::open("/dev/null", O_RDONLY);
        _exec.configure(command("/bin/ls", {"/proc/self/fd"}));
        const std::size_t before = filesIn("/proc/self/fd");
        const std::string listing = _exec.ask();
        ASSERT_IS(filesIn("/proc/self/fd"), before);
        ::close(inheritable);
        // The fourth is the listing's own.
        ASSERT_IS(listing, "out: 0\n1\n2\n3\n");
    }

    void givesEachEndItsOutcome() {
        useScript("echo cause >&2; eval $(cat)", xml::call("onExit", {"3", "reject"}));
        ASSERT_IS(_exec.deliver("exit 0"), "done");
        ASSERT_IS(_exec.deliver("exit 1"), "retry: sh exited with 1: cause");
        ASSERT_IS(_exec.deliver("exit 3"), "reject: sh exited with 3: cause");
        ASSERT_IS(_exec.deliver("exit 65"), "reject: sh exited with 65: cause");
        ASSERT_IS(_exec.deliver("exit 69"), "unavailable: sh exited with 69: cause");
        ASSERT_IS(_exec.deliver("exit 75"), "unavailable: sh exited with 75: cause");
        ASSERT_IS(_exec.deliver("kill $$"), "retry: sh died of signal 15: cause");

        std::filesystem::copy_file("/bin/true", _folder / "program");
        _exec.configure(command("program"));
        ASSERT_IS(_exec.deliver(), "done");
        std::filesystem::remove(_folder / "program");
        ASSERT_CONTAINS(_exec.deliver(), "unavailable: cannot start");
    }

    void neverDeadlocksWhateverItReadsAndWrites() {
        std::mt19937 random(3);
        const std::size_t sizes[] = {0, 1, 65'536, 65'537, 700'000};
        const auto size = [&] { return sizes[random() % std::size(sizes)]; };
        for (int round = 0; round < 40; ++round) {
            const std::string body = patternedBytes(size());
            std::string script = "true";
            std::string expected = "out: ";
            bool inputLeft = true;
            for (int step = 0; step < 4; ++step) {
                const auto choice = random() % 4;
                if (choice < 2) {
                    const std::size_t count = size();
                    script +=
                        "; head -c " + std::to_string(count) + " /dev/zero" + (choice == 0 ? "" : " >&2");
                    expected.append(choice == 0 ? count : 0, '\0');
                } else if (std::exchange(inputLeft, false)) {
                    script += choice == 2 ? "; cat" : "; exec <&-";
                    expected += choice == 2 ? body : "";
                }
            }
            useScript(script);
            CPPUNIT_ASSERT_MESSAGE(script, _exec.ask(body) == expected);
        }
    }

    void boundsTheReplyAndTheReason() {
        useScript("head -c $(cat) /dev/zero");
        ASSERT_IS(_exec.ask("16777216").size(), 5 + (16 << 20));
        ASSERT_IS(_exec.ask("16777217").substr(0, 200),
                  "reject: /bin/sh took the message, but its reply is larger than 16 MiB");
        ASSERT_IS(_exec.deliver("16777217"), "done");

        useScript("seq 100000 >&2; echo $DB_PASSWORD >&2; exit 1",
                  xml::call("addVariable", {"DB_PASSWORD", "open-sesame"}));
        const std::string reason = _exec.deliver();
        CPPUNIT_ASSERT_MESSAGE(reason, reason.size() < 1100 && reason.ends_with("100000\n***"));

        useScript("printf '%s%01020d' $DB_PASSWORD 0 >&2; exit 1",
                  xml::call("addVariable", {"DB_PASSWORD", "open-sesame"}));
        ASSERT_IS(_exec.deliver(), "retry: sh exited with 1: ***" + std::string(1020, '0'));
    }

    void aTimeoutKillsTheGroup() {
        useScript("trap '' TERM; sleep 60 & echo $! >pid; exec >&- 2>&-; wait", xml::set("timeout", "200"));
        const auto timesOutOnceItRuns = [&] {
            ASSERT_IS(_exec.deliver(std::string(1'000'000, 'x')), "retry: sh was killed after 200 ms");
            return !readFile(_folder / "pid").empty();
        };
        ASSERT_EVENTUALLY(timesOutOnceItRuns());
        CPPUNIT_ASSERT(
            eventually([&] { return !isRunning(readFile(_folder / "pid")); }, std::chrono::seconds(20)));
        useScript("yes", xml::set("timeout", "50"));
        ASSERT_IS(_exec.deliver(), "retry: sh was killed after 50 ms");
    }

    void doesNotWaitForWhatTheProgramLeavesRunning() {
        useScript("sleep 60 & echo $!");
        const std::string pid = _exec.ask().substr(5);
        CPPUNIT_ASSERT(isRunning(pid));
        ::kill(std::stoi(pid), SIGKILL);
    }

    void showsNoShortBodyAsAWholeOne() {
        useScript("cat >/dev/null; touch finished");
        FullLetter letter(std::string(600'000, 'x'));
        ++letter.claimedSize;
        ASSERT_CONTAINS(_exec.deliver(letter), "retry: the body ended before");
        CPPUNIT_ASSERT(!std::filesystem::exists(_folder / "finished"));
    }

    void refusesWrongSettings() {
        const std::string cat = command("/bin/cat");
        const std::pair<std::string, std::string> table[] = {
            {"", "'program' is required"},
            {command("cat"), "PATH is not searched"},
            {command("factory.xml"), "is not executable"},
            {cat + xml::set("directory", "missing"), "there is no folder"},
            {cat + xml::call("addVariable", {"A=B", "c"}), "not a variable's name"},
            {cat + xml::call("addVariable", {"WAYBILL_ID", "c"}), "describe the message"},
            {cat + xml::call("addArgument", {std::string(70'000, 'a')}), "64 KiB"},
            {cat + xml::call("onExit", {"0", "retry"}), "from 1 to 255"}};
        for (const auto& [settings, cause] : table)
            ASSERT_CONTAINS(_exec.errorFor(settings), cause);

        TestSite site;
        site.messageService = xml::consumerQueue("Q", xml::object("waybill.Exec", command("missing")));
        site.write();
        const CommandResult checked = site.command("check");
        CPPUNIT_ASSERT(checked.exitCode != 0);
        ASSERT_CONTAINS(checked.output, "there is no program");
    }

    void resetsTheServersSignals() {
        TestSite site;
        site.messageService = xml::consumerQueue(
            "Q", xml::object("waybill.Exec", command("/bin/grep", {"^Sig[BI]", "/proc/self/status"})));
        site.start();
        ASSERT_IS(site.request("POST", "/Q/a?reply").body,
                  "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(ExecTest);

} // namespace waybill::test
