#include "tests/support/Expect.h"
#include "tests/support/TestSite.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>
#include <sstream>

namespace waybill::test {

namespace fs = std::filesystem;

namespace {

/// Takes systemd's place at NOTIFY_SOCKET.
class NotifySocket {
public:
    explicit NotifySocket(const fs::path& path) {
        sockaddr_un address{AF_UNIX};
        path.native().copy(address.sun_path, sizeof address.sun_path - 1);
        ASSERT_IS(::bind(_socket, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    }
    ~NotifySocket() { ::close(_socket); }

    /// Empty if none has come.
    std::string next() const {
        std::string notice(256, '\0');
        notice.resize(std::max<ssize_t>(::recv(_socket, notice.data(), notice.size(), MSG_DONTWAIT), 0));
        return notice;
    }

private:
    const int _socket = ::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
};

} // namespace

/// What a first start and a service manager need of the program. tests/package/run tries it installed.
class SetupTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(SetupTest);
    CPPUNIT_TEST(initWritesAConfigurationThatRunsAnywhere);
    CPPUNIT_TEST(initTakesAnyTextAsText);
    CPPUNIT_TEST(initLeavesNothingBrokenAndReplacesNothing);
    CPPUNIT_TEST(tellsSystemdWhenItServesAndWhenItStops);
    CPPUNIT_TEST(aStartThatFailsIsNotAnnounced);
    CPPUNIT_TEST(theManualAndTheCompletionHaveEveryCommandAndOption);
    CPPUNIT_TEST_SUITE_END();

    Scratch _scratch;
    const fs::path _folder = _scratch.path() / "new site";

    void initWritesAConfigurationThatRunsAnywhere() {
        std::vector<std::string> command{"init", _folder, "-Did=SHOP7"};
        for (const std::string port : {"rest", "stomp", "admin", "remote"})
            command.push_back("-D" + port + "Port=" + std::to_string(freePort()));
        ASSERT_IS(runWaybill(command).exitCode, 0);
        const std::uint16_t port = freePort();
        std::string table = readFile(_folder / "routing.csv");
        _scratch.write(_folder / "routing.csv", table.replace(table.find("7770"), 4, std::to_string(port)));
        const fs::path moved = _scratch.path() / "moved";
        rename(_folder, moved);

        const Process server({WAYBILL_PROGRAM, "run", moved / "factory.xml"}, _scratch.path() / "log");
        server.awaitOutput("SHOP7 is ready");
        ASSERT_IS(HttpClient(port).request("POST", "/Demo:Files/a.txt", {}, "hello").status, 201);
        ASSERT_EVENTUALLY(readFile(moved / "data/received/a.txt") == "hello");
        CPPUNIT_ASSERT(exists(moved / "data/messages.db"));
    }

    void initTakesAnyTextAsText() {
        const fs::path data = _scratch.path() / "<Property name=\"R&D\"/>";
        ASSERT_IS(runWaybill({"init", _folder, "-Ddata=" + relative(data).string()}).exitCode, 0);
        ASSERT_CONTAINS(runWaybill({"status", _folder / "factory.xml"}).output,
                        "no server is running on the data directory " + data.string());
    }

    void initLeavesNothingBrokenAndReplacesNothing() {
        for (const auto& [option, cause] : {std::pair{"-DadminPrt=1", "did you mean 'adminPort'"},
                                            {"-DadminPort=eighty", "'eighty'"},
                                            {"-Did=a@b", "'a@b'"},
                                            {"--properties=site.properties", "from -D only"}}) {
            const auto result = runWaybill({"init", _folder, option});
            ASSERT_CONTAINS(result.output, cause);
            CPPUNIT_ASSERT(result.exitCode != 0 && (!exists(_folder) || is_empty(_folder)));
        }
        const fs::path mine = _scratch.write(_folder / "factory.xml", "mine");
        ASSERT_CONTAINS(runWaybill({"init", _folder}).output, "is not an empty folder");
        ASSERT_IS(readFile(mine), "mine");
    }

    void tellsSystemdWhenItServesAndWhenItStops() {
        const NotifySocket systemd(_scratch.path() / "notify");
        TestSite site;
        site.write();
        const Process server({WAYBILL_PROGRAM, "run", site.file()}, _scratch.path() / "log",
                             {"NOTIFY_SOCKET=" + (_scratch.path() / "notify").string()});
        ASSERT_EVENTUALLY(systemd.next() == "READY=1");
        ASSERT_IS(site.request("POST", "/Q/a", "hello").status, 201);
        ASSERT_IS(systemd.next(), "");
        server.signal(SIGTERM);
        ASSERT_IS(server.wait(), 0);
        ASSERT_IS(systemd.next(), "STOPPING=1");
    }

    void aStartThatFailsIsNotAnnounced() {
        const NotifySocket systemd(_scratch.path() / "notify");
        TestSite site;
        site.start();
        const Process second({WAYBILL_PROGRAM, "run", site.file()}, _scratch.path() / "log",
                             {"NOTIFY_SOCKET=" + (_scratch.path() / "notify").string()});
        ASSERT_IS(second.wait(), 1);
        ASSERT_IS(systemd.next(), "");
    }

    /// What Bash offers for the last word, each followed by a blank.
    std::string completions(const std::string& words) const {
        const Process bash(
            {"bash", "-ec",
             ". \"$0\"; COMP_WORDS=(waybill " + words +
                 "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _waybill; printf '%s ' \"${COMPREPLY[@]}\"",
             _scratch.path() / "completion"},
            _scratch.path() / "offered");
        ASSERT_IS(bash.wait(), 0);
        return bash.output();
    }

    /// The first words of the help's indented lines.
    static std::vector<std::string> termsIn(const std::string& help) {
        std::vector<std::string> terms;
        std::istringstream lines(help);
        for (std::string line; std::getline(lines, line);)
            if (line.starts_with("  "))
                terms.push_back(line.substr(2, line.find(' ', 2) - 2));
        return terms;
    }

    void theManualAndTheCompletionHaveEveryCommandAndOption() {
        _scratch.write("completion", runWaybill({"help", "--bash"}).output);
        ASSERT_IS(completions("resu"), "resume ");
        ASSERT_IS(completions("help ini"), "init ");
        ASSERT_IS(completions("get factory.xml --o"), "--output ");
        ASSERT_IS(completions("get fact"), " ");

        std::string manual = runWaybill({"help", "--man"}).output;
        std::erase(manual, '\\');
        const std::string offered = completions("''");
        const auto commands = termsIn(runWaybill({"help"}).output);
        CPPUNIT_ASSERT(commands.size() > 20);
        for (const auto& command : commands) {
            ASSERT_CONTAINS(offered, command + ' ');
            ASSERT_CONTAINS(manual, "\n.SS " + command);
            const std::string options = completions(command + " -");
            for (const auto& option : termsIn(runWaybill({"help", command}).output)) {
                ASSERT_CONTAINS(options, option + ' ');
                ASSERT_CONTAINS(manual, "\n.B " + option);
            }
        }
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(SetupTest);

} // namespace waybill::test
