#include "tests/admin/AdminSite.h"
#include "tests/faults/FaultProxy.h"
#include "tests/support/TestAuthority.h"
#include "tests/system/Traffic.h"

#include <Poco/Net/ServerSocket.h>
#include <Poco/Net/SocketStream.h>

#include <future>

namespace waybill::test {

class CommandTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(CommandTest);
    CPPUNIT_TEST(bodiesComeBackAsTheyWent);
    CPPUNIT_TEST(getKeepsWhatItCouldNotWrite);
    CPPUNIT_TEST(namesStayInsideTheFolder);
    CPPUNIT_TEST(aPutWhoseAnswerIsLostStoresOnce);
    CPPUNIT_TEST(exitCodesTellTheCause);
    CPPUNIT_TEST(aUrlMayUseTls);
    CPPUNIT_TEST(operatorsMovePurgeAndTrace);
    CPPUNIT_TEST(aWrongFileReachesNoOtherServer);
    CPPUNIT_TEST(getRemovesNothingThatAProxyHasMangled);
    CPPUNIT_TEST(putDoubtsAProxysError);
    CPPUNIT_TEST_SUITE_END();

    AdminSite _site;
    const std::string _asAnn = "export WAYBILL_PASSWORD=" + AdminSite::passwordOf("ann") + "; ";

    std::string succeeding(const std::string& script) const {
        const CommandResult result = _site.shell("set -e; " + script);
        CPPUNIT_ASSERT_EQUAL_MESSAGE(result.output, 0, result.exitCode);
        return result.output;
    }

    void bodiesComeBackAsTheyWent() {
        _site.start();
        _site.folder.write("large.bin", patternedBytes(5 << 20));
        _site.folder.write("empty", "");
        for (const char* server : {"factory.xml", "data", "$URL/ --user ann"})
            succeeding(_asAnn + "S=\"" + server + R"("
                $W put $S Q large.bin; $W get $S Q | cmp - large.bin
                cat large.bin | $W put $S Q; $W get $S Q --output copy; cmp copy large.bin; rm copy
                $W put $S Q empty; $W get $S Q | cmp - empty)");
        ASSERT_IS(_site.command("get", {"Q", "--wait", "0.01"}).exitCode, 4);

        _site.command("put", {"Q", "--text", "hi", "--priority", "7", "--property", "a=1", "--property",
                              "b=2 &", "--correlation-id", "c", "--content-type", "text/plain"});
        const std::string message = succeeding("$W get data Q --output hi.txt --json");
        ASSERT_IS(each(message, "properties", "value"), "1,2 &");
        ASSERT_IS(at(message, "priority") + at(message, "correlationId") + at(message, "file"), "7chi.txt");
    }

    void getKeepsWhatItCouldNotWrite() {
        _site.start();
        _site.put("Q", "kept", patternedBytes(1 << 20));
        ASSERT_CONTAINS(_site.shell("$W get data Q >/dev/full").output, "No space left");
        ASSERT_CONTAINS(_site.shell("$W get data Q | true").output, "Broken pipe");
        ASSERT_CONTAINS(_site.shell("$W get data Q --output factory.xml").output, "exists already");
        ASSERT_IS(_site.shell("$W get data Q --output missing/file").exitCode, 1);
        ASSERT_IS(_site.names("Q"), "kept");
        ASSERT_IS(_site.count("Q", "leased"), 0);
    }

    void namesStayInsideTheFolder() {
        _site.start();
        for (const char* name : {"../up", "a.txt", "a.txt", "a.txt", ".hidden", "..", "-rf"})
            _site.put("Q", name, name);
        succeeding("mkdir out; $W get data Q --all --output out");
        ASSERT_IS(succeeding("LC_ALL=C ls -A out"), "_.\n_._up\n_hidden\n_rf\na-2.txt\na-3.txt\na.txt\n");
        ASSERT_IS(_site.depth("Q"), 0);
    }

    void aPutWhoseAnswerIsLostStoresOnce() {
        _site.start();
        FaultProxy line(_site.adminPort);
        const std::string put =
            _asAnn + "$W put http://ann@127.0.0.1:" + std::to_string(line.port()) + " Q --text hi ";
        line.loseReplyTo(100);
        auto patient = std::async(std::launch::async, [&] { return _site.shell(put + "--retry 120"); });
        ASSERT_EVENTUALLY(line.isDown());
        line.setDown(false);
        ASSERT_IS(patient.get().output, _site.must("GET", "queues/Q/messages")["messages[0].id"] + '\n');
        ASSERT_IS(_site.depth("Q"), 1);

        line.loseReplyTo(100);
        const CommandResult hasty = _site.shell(put + "--retry 0");
        ASSERT_IS(hasty.exitCode, 6);
        line.setDown(false);
        ASSERT_CONTAINS(succeeding(put + hasty.output.substr(hasty.output.find("--key"))), "an earlier put");
        ASSERT_IS(_site.depth("Q"), 2);
    }

    void exitCodesTellTheCause() {
        _site.start();
        _site.folder.write("rob.txt", "\xEF\xBB\xBF" + AdminSite::passwordOf("rob") + "\r\n");
        succeeding("$W pause data Other; $W status $URL --user rob --password-file rob.txt");
        for (const auto& [script, code] : std::vector<std::pair<std::string, int>>{
                 {"$W put data Nowhere --text a", 1},
                 {"$W put data Q missing.txt", 1},
                 {"$W purge data Q", 2},
                 {"$W status $URL", 2},
                 {"$W status http://ann:secret@127.0.0.1:" + std::to_string(_site.adminPort), 2},
                 {_asAnn + "$W status http://127.0.0.1:" + std::to_string(freePort()), 3},
                 {"$W trace data unknown", 4},
                 {"WAYBILL_PASSWORD=wrong $W status $URL --user ann", 5},
                 {"$W resume $URL Other --user rob --password-file rob.txt", 5},
                 {"$W put data Other --text a", 6}})
            CPPUNIT_ASSERT_EQUAL_MESSAGE(script, code, _site.shell(script).exitCode);
    }

    void aUrlMayUseTls() {
        const TestAuthority authority;
        _site.moreServices = _site.adminService(xml::set("certificate", authority.local("console")));
        _site.start();
        const std::string status = "$W status https://localhost:" + std::to_string(_site.adminPort) +
                                   " --password-file data/admin-password";
        ASSERT_CONTAINS(succeeding(status + " --authority " + authority.certificateFile().string()),
                        "A is running");
        ASSERT_IS(_site.shell(status).exitCode, 3);
    }

    void operatorsMovePurgeAndTrace() {
        const std::uint16_t closed = freePort();
        _site.messageService += xml::route("Away", closed);
        _site.start();
        for (const char* name : {"a1", "a2", "b"})
            _site.put("Q", name);
        ASSERT_IS(succeeding("$W move data Q Other --name 'a*'"), "moved: 2\n");
        ASSERT_CONTAINS(succeeding("$W queues data --sort depth --limit 1"), "\nOther ");
        ASSERT_IS(succeeding("$W purge data Other --yes"), "purged: 2\n");
        ASSERT_CONTAINS(succeeding("$W trace data a1"), "deleted: the server's owner");
        ASSERT_CONTAINS(succeeding("$W audit data --limit 1"), "purge");

        const std::string link = " data 127.0.0.1:" + std::to_string(closed);
        succeeding("$W pause --link" + link);
        ASSERT_IS(at(succeeding("$W links data --json"), "links[0].state"), "paused");
        CPPUNIT_ASSERT(at(succeeding("$W resume --link" + link + " >resumed; $W retry --json" + link),
                          "state") != "paused");
    }

    void aWrongFileReachesNoOtherServer() {
        _site.start();
        _site.put("Q", "stays");
        _site.folder.write("broken.xml", "<Configure");
        _site.folder.write("unset.xml",
                           "<Configure class='ServiceFactory'>" + xml::set("id", "B") +
                               "<Set name='dataDirectory'><Property name='data'/></Set></Configure>");
        for (const char* file : {"misspelt.xml", "broken.xml", "unset.xml"}) {
            const CommandResult result = _site.shell("$W purge " + std::string(file) + " Q --yes");
            ASSERT_IS(result.exitCode, 1);
            ASSERT_CONTAINS(result.output, file);
        }
        ASSERT_IS(_site.names("Q"), "stays");
        ASSERT_CONTAINS(succeeding("cp broken.xml factory.xml; $W browse factory.xml Q"), "stays");
    }

    static std::string answerOf(int status, const std::string& body = {}) {
        return "HTTP/1.1 " + std::to_string(status) + " X\r\nContent-Length: " + std::to_string(body.size()) +
               "\r\n\r\n" + body;
    }

    struct Proxied {
        CommandResult result;
        std::vector<std::string> heads;
    };

    /// Runs the command against a stand-in for a proxy, which gives these answers in turn.
    Proxied proxied(const std::string& command, const std::string& arguments,
                    const std::vector<std::string>& answers) const {
        Poco::Net::ServerSocket listener(Poco::Net::SocketAddress("127.0.0.1", 0));
        const auto url = " http://127.0.0.1:" + std::to_string(listener.address().port()) + ' ';
        auto running = std::async(std::launch::async,
                                  [&] { return _site.shell(_asAnn + "$W " + command + url + arguments); });
        std::vector<std::string> heads;
        while (running.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
            if (!listener.poll(Poco::Timespan(0, 10'000), Poco::Net::Socket::SELECT_READ))
                continue;
            Poco::Net::SocketStream stream(listener.acceptConnection());
            std::string& head = heads.emplace_back();
            for (std::string line; std::getline(stream, line) && line != "\r";)
                head += line;
            stream << answers.at(std::min(heads.size(), answers.size()) - 1) << std::flush;
        }
        return {running.get(), heads};
    }

    void getRemovesNothingThatAProxyHasMangled() {
        const std::string lease = answerOf(200, R"({"lease": "1-1", "message": {"name": "a", "size": 4}})");
        for (const std::string& body :
             {std::string("HTTP/1.1 200 X\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nbody\r\n0\r\n\r\n"),
              answerOf(200, "<html>Please log in</html>"), answerOf(204)}) {
            const Proxied got = proxied("get", "Q --output copy", {lease, body, answerOf(204)});
            ASSERT_IS(got.result.exitCode, 1);
            ASSERT_CONTAINS(got.heads.back(), "/leases/1-1/release");
            CPPUNIT_ASSERT(!exists(_site.folder.path() / "copy"));
        }
    }

    void putDoubtsAProxysError() {
        const std::string receipt = answerOf(201, R"({"id": "42", "repeated": true})");
        for (const int status : {500, 502, 504})
            ASSERT_IS(proxied("put", "Q /dev/null", {answerOf(status), receipt}).result.output, "42\n");
        const CommandResult hasty = proxied("put", "Q /dev/null --retry 0", {answerOf(504)}).result;
        ASSERT_IS(hasty.exitCode, 6);
        ASSERT_CONTAINS(hasty.output, "may or may not be stored");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(CommandTest);

} // namespace waybill::test
