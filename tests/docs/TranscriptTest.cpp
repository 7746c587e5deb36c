#include "tests/docs/Reader.h"
#include "tests/support/Expect.h"

namespace waybill::test {

/// Runs the commands of the README and the tutorials, and compares what they print with what the page says.
class TranscriptTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(TranscriptTest);
    CPPUNIT_TEST(readme);
    CPPUNIT_TEST(gettingStarted);
    CPPUNIT_TEST(agmq);
    CPPUNIT_TEST(rest);
    CPPUNIT_TEST(mqsc);
    CPPUNIT_TEST(api);
    CPPUNIT_TEST(plugins);
    CPPUNIT_TEST(aBrokenPageFails);
    CPPUNIT_TEST_SUITE_END();

    static void follow(const std::string& page) {
        CPPUNIT_ASSERT(Reader().follow(readFile(SOURCE_DIRECTORY "/" + page)) > 2);
    }

    void readme() { follow("README.md"); }
    void gettingStarted() { follow("docs/getting-started.md"); }
    void agmq() { follow("docs/agmq.md"); }
    void rest() { follow("docs/rest.md"); }
    void mqsc() { follow("docs/mqsc.md"); }
    void api() { follow("docs/api.md"); }
    void plugins() { follow("docs/plugins.md"); }

    static std::string faultOf(const std::string& transcript) {
        return errorOf(
            [&] { Reader(std::chrono::seconds(0)).follow("```console\n" + transcript + "\n```\n"); });
    }

    void aBrokenPageFails() {
        ASSERT_IS(faultOf("$ word=two\n$ echo one $word \\\n  three\none ... three\n$ false\n$ echo $?\n1"),
                  "");
        for (const char* stated : {"", "one", "two", "one. two", "... one", "one ... three"})
            ASSERT_CONTAINS(faultOf(std::string("$ echo one two\n") + stated), "but prints:\none two");
        ASSERT_CONTAINS(faultOf("$ true\n$ echo $?\n1"), "exits with 0");
        ASSERT_CONTAINS(faultOf("$ cat missing\n..."), "exits with 1");
        ASSERT_CONTAINS(faultOf("$ build/waybill chekc etc/factory.xml | cat\n..."), "no command 'chekc'");
        ASSERT_CONTAINS(faultOf("$ make tset\n..."), "tset");
        ASSERT_CONTAINS(faultOf("$ build/waybill run missing.xml\n..."), "ended without");
        ASSERT_CONTAINS(faultOf("$ make run\n... QM2 is ready..."), "QM1 is ready");
        ASSERT_CONTAINS(faultOf("$ make run\n...\n$ curl -d x http://127.0.0.1:7770/Missing/a\n..."), "404");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(TranscriptTest);

} // namespace waybill::test
