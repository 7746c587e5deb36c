#include "services/log/LogService.h"
#include "container/ConfigLoader.h"
#include "container/Server.h"
#include "tests/support/Expect.h"
#include "tests/support/Lines.h"
#include "tests/support/Scratch.h"
#include "tests/unit/log/SyslogMock.h"

#include <Poco/JSON/Object.h>
#include <Poco/JSON/Parser.h>
#include <Poco/Logger.h>

#include <atomic>
#include <iostream>
#include <random>

namespace waybill::test {
namespace {

std::string set(const std::string& name, const std::string& content) {
    return "<Set name='" + name + "'>" + content + "</Set>";
}

/// Holds what is written to std::cout for its lifetime.
struct Console {
    ~Console() { std::cout.rdbuf(original); }

    std::stringbuf buffer;
    std::streambuf* original = std::cout.rdbuf(&buffer);
};

} // namespace

class LogServiceTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(LogServiceTest);
    CPPUNIT_TEST(writesTextToTheConsoleByDefault);
    CPPUNIT_TEST(filtersAllButTheMessageService);
    CPPUNIT_TEST(keepsAnyTextInsideItsLine);
    CPPUNIT_TEST(masksSecrets);
    CPPUNIT_TEST(rotatesAndKeepsTheNewestFiles);
    CPPUNIT_TEST(survivesTheLossOfItsFolder);
    CPPUNIT_TEST(writesToSyslog);
    CPPUNIT_TEST(losesNoLineToAReload);
    CPPUNIT_TEST(keepsItsOutputsAfterAFailedReload);
    CPPUNIT_TEST_SUITE_END();

    Scratch _folder;
    Server _server{[](const std::string&) {}};
    Poco::Logger& _log = Poco::Logger::get("test");

    void start(const std::string& settings, const Properties& properties = {}) {
        const std::string document = "<Configure><Call name='addService'><Arg><New class='LogService'>" +
                                     set("console", "false") + set("file", "logs/log") + settings +
                                     "</New></Arg></Call></Configure>";
        _server.start(
            ConfigLoader(registerLogTypes).load(_folder.write("factory.xml", document), properties));
    }

    std::string logged(const std::string& name = "log") const {
        return readFile(_folder.path() / "logs" / name);
    }

    void writesTextToTheConsoleByDefault() {
        const Console console;
        startLogging();
        _log.information("early");
        ConfigLoader loader(registerLogTypes);
        loader.addBuiltIn(logServiceClass);
        _server.start(loader.load(_folder.write("factory.xml", "<Configure/>"), {}));
        _log.debug("hidden");
        _log.warning("late");
        const auto lines = linesOf(console.buffer.str());
        ASSERT_IS(lines.size(), 2);
        ASSERT_IS(lines[0].substr(23), "Z info test: early");
        ASSERT_IS(lines[1].substr(23), "Z warning test: late");
    }

    void filtersAllButTheMessageService() {
        start(set("level", "error"));
        _log.warning("hidden");
        Poco::Logger::get("MessageService").debug("always");
        start(set("debugLevel", "1"));
        _log.debug("now");
        _log.trace("hidden");
        ASSERT_IS(linesOf(logged()).size(), 2);
        ASSERT_CONTAINS(logged(), "debug MessageService: always\n");
        ASSERT_CONTAINS(logged(), "debug test: now\n");
    }

    void keepsAnyTextInsideItsLine() {
        const char* pieces[] = {
            "\n", "\r", "\"", "\\", "\x1b[2K", "\xe2\x80\xa8", "\xff", "\xc3\xa4", "\",\"level\":\"x"};
        std::mt19937 random(3);
        for (const std::string format : {"text", "json"}) {
            start(set("format", format) + set("file", "logs/" + format));
            for (int round = 0; round < 200; ++round) {
                std::string text;
                while (random() % 8 != 0)
                    text += pieces[random() % std::size(pieces)];
                _log.error(text);
            }
            ASSERT_IS(linesOf(logged(format)).size(), 200);
            ASSERT_IS(logged(format).find_first_of("\r\x1b\xff\xe2"), std::string::npos);
        }
        for (const std::string& line : linesOf(logged("json"))) {
            const auto object = Poco::JSON::Parser().parse(line).extract<Poco::JSON::Object::Ptr>();
            ASSERT_IS(object->size(), 4);
            ASSERT_IS(object->getValue<std::string>("level"), "error");
        }
    }

    void masksSecrets() {
        start("<Property name='db.password'/>", {{"db.password", "open\\sesame"}});
        _log.error("open\\sesame, 'open\\\\sesame' and https://user:p@ss@example.org:1/a@b");
        ASSERT_CONTAINS(logged(), "test: ***, '***' and https://user:***@example.org:1/a@b\n");
    }

    void rotatesAndKeepsTheNewestFiles() {
        start(set("maxFileSize", "1024") + set("keptFiles", "2"));
        for (int number = 0; number < 200; ++number)
            _log.information(std::to_string(number));
        const auto lines = linesOf(logged("log.2") + logged("log.1") + logged());
        for (std::size_t i = 0; i < lines.size(); ++i)
            CPPUNIT_ASSERT(lines[i].ends_with(": " + std::to_string(200 - lines.size() + i)));
        CPPUNIT_ASSERT(logged("log.2").size() > 900 && logged("log.2").size() <= 1024);
        ASSERT_IS(logged("log.3"), "");
    }

    void survivesTheLossOfItsFolder() {
        start("");
        std::filesystem::remove_all(_folder.path() / "logs");
        _log.error("lost");
        std::filesystem::create_directory(_folder.path() / "logs");
        _log.error("back");
        ASSERT_IS(logged().substr(25), "error test: back\n");
    }

    void writesToSyslog() {
        start(set("syslog", "true"));
        _log.error("a\nb %s");
        start(set("syslog", "true") + set("syslogFacility", "local0"));
        _log.warning("c");
        ASSERT_IS(takeSyslogLines(), "<27>waybill: test: a\\nb %s\n<132>waybill: test: c\n");
    }

    void losesNoLineToAReload() {
        start("");
        std::atomic<bool> done = false;
        std::atomic<std::size_t> written = 0;
        const auto write = [&] {
            for (; !done && written < 50'000; ++written)
                _log.error("line");
        };
        std::thread one(write), other(write);
        for (int round = 0; round < 40; ++round)
            start(round % 2 == 0 ? set("file", "logs/other") + set("level", "error") : "");
        done = true;
        one.join();
        other.join();
        ASSERT_IS(linesOf(logged() + logged("other")).size(), written.load());
    }

    void keepsItsOutputsAfterAFailedReload() {
        start("");
        ASSERT_CONTAINS(errorOf([&] { start(set("file", "logs")); }), "is not a regular file");
        ASSERT_CONTAINS(errorOf([&] { start(set("level", "loud")); }), "level: wanted one of error, warning");
        ASSERT_CONTAINS(errorOf([&] { start(set("keptFiles", "0")); }), "wanted 1 to 1000, found 0");
        _log.error("still");
        ASSERT_CONTAINS(logged(), "still");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(LogServiceTest);

} // namespace waybill::test
