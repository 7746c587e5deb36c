#include "services/mqsc/Syntax.h"
#include "services/mqsc/Result.h"
#include "tests/support/Expect.h"

#include <random>

namespace waybill::test {
namespace {

using namespace mqsc;
using namespace std::string_literals;

/// Each command in its one spelling, or its error, and a `|` after it.
std::string read(const std::string& bytes) {
    std::string all;
    for (const Statement& statement : splitScript(decodeScript(bytes)).statements) {
        const std::string error = errorOf([&] { all += parseCommand(statement).text(); });
        all.append(error).append("|");
    }
    return all;
}

std::string inUtf16(const std::u16string& text, bool isBigEndian) {
    std::string bytes;
    for (const char16_t unit : u'\xfeff' + text)
        for (const int shift : {isBigEndian ? 8 : 0, isBigEndian ? 0 : 8})
            bytes += static_cast<char>(unit >> shift);
    return bytes;
}

} // namespace

class SyntaxTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(SyntaxTest);
    CPPUNIT_TEST(readsCommands);
    CPPUNIT_TEST(namesMistakes);
    CPPUNIT_TEST(readsScriptsAsTheyAreSaved);
    CPPUNIT_TEST(knowsWhereCommandsBegin);
    CPPUNIT_TEST(masksPasswords);
    CPPUNIT_TEST(anyLayoutReadsTheSame);
    CPPUNIT_TEST_SUITE_END();

    void readsCommands() {
        const std::pair<const char*, const char*> table[] = {
            {"DEF QR(QM5) RQMname(QM5) XMITQ(QM3)", "DEFINE QREMOTE('QM5') RQMNAME('QM5') XMITQ('QM3')|"},
            {"def ql (a.b) , usage ( xmitq ),replace", "DEFINE QLOCAL('A.B') USAGE('XMITQ') REPLACE|"},
            {"ALT QA('a b') TARGQ('it''s')", "ALTER QALIAS('a b') TARGET('it''s')|"},
            {"DEF QR(A) RNAME() XMITQ(' ') DESCR('')", "DEFINE QREMOTE('A') RNAME() XMITQ('') DESCR('')|"},
            {"STA CHL(A);DIS CHS(*) ALL;", "START CHANNEL('A')|DISPLAY CHSTATUS('*') ALL|"},
            {"ALT CHL(A) CONNAME(h(1))DESCR('a;b)')", "ALTER CHANNEL('A') CONNAME('H(1)') DESCR('a;b)')|"},
            {"DIS Q(*) WHERE(CURDEPTH GT 0)", "DISPLAY QUEUE('*') WHERE('CURDEPTH' 'GT' '0')|"},
            {"DEF QL(A) DES+\n   CR('a +\n* note\n\n  b')", "DEFINE QLOCAL('A') DESCR('a b')|"},
            {"DEF QL(A) DESCR('a-  \n  b')", "DEFINE QLOCAL('A') DESCR('a  b')|"},
            {"DEF CHL(A.+QMNAME+) X", "DEFINE CHANNEL('A.+QMNAME+') X|"},
            {"* a +\n  * b\nDIS QMGR; * c\nend\nDIS QMGR", "DISPLAY QMGR|"},
            {"DEL QL(A)", "DEL QLOCAL('A')|"}};
        for (const auto& [script, expected] : table)
            ASSERT_IS(read(script), expected);
    }

    void namesMistakes() {
        const std::pair<std::string, const char*> table[] = {
            {"DEFINE", "a verb and an object"},
            {",", "wanted a keyword"},
            {"DEF QL(A", "bracket after QL is not closed"},
            {"DEF QL('A)", "quote is not closed"},
            {"DEF QL(A B)", "takes one value"},
            {"DEF QL(A))", "wanted a keyword at ')'"},
            {"DEF QL(A) PUT(ENABLED) put(disabled)", "PUT is given twice"},
            {"DEF QL(A) REPLACE NOREPLACE", "REPLACE is given twice"},
            {"DEF QA(A) TARGET(B) TARGQ(C)", "TARGET is given twice"},
            {"DEF QL(A) +\n", "ends in the middle"},
            {"DEF QL(\"a\")", "plain single quotes"},
            {"DEF QL(\u2018a\u2019)", "plain single quotes"},
            {"DEF QL(A) DESCR('caf\xe9')", "not UTF-8"},
            {"D\0E\0F\0"s, "byte order mark"},
            {"DEF QL(A) DESCR('" + std::string(maxCommandBytes, 'x') + "')", "at most 32768 bytes"}};
        for (const auto& [script, cause] : table)
            ASSERT_CONTAINS(read(script), cause);
    }

    void readsScriptsAsTheyAreSaved() {
        const std::u16string wide = u"* \u00a9\r\nDEF QL(A) +\r\n DESCR('\u00e9')\r\n";
        for (const std::string& bytes :
             {"\ufeff* \u00a9\r\nDEF QL(A) + \r\n DESCR('\u00e9')\r\n\x1a"s,
              "* \xa9\rDEF\tQL(A)\t+\t\r\tDESCR('\u00e9')"s, inUtf16(wide, false), inUtf16(wide, true)})
            ASSERT_IS(read(bytes), "DEFINE QLOCAL('A') DESCR('\u00e9')|");
    }

    void knowsWhereCommandsBegin() {
        const Script script = splitScript("* a\r\n\r\nDIS +\r\nQMGR\r\nPING QMGR\r\nQUIT");
        ASSERT_IS(script.statements.at(0).line, 3);
        ASSERT_IS(script.statements.at(1).line, 5);
        CPPUNIT_ASSERT(script.hasEnd);
    }

    void masksPasswords() {
        ASSERT_IS(withoutPasswords("ALT CHL(A) password ('a)''b') LDAPPWD(c) DESCR(d) KEYRPWD('e"),
                  "ALT CHL(A) password (***) LDAPPWD(***) DESCR(d) KEYRPWD(***");
        ASSERT_IS(withoutPasswords("ALT CHL(A) PASSWORD(a(b)c) DESCR(d)"),
                  "ALT CHL(A) PASSWORD(***) DESCR(d)");
        ASSERT_IS(withoutPasswords("ALT CHL(A) PASSWORD, ('a')"), "ALT CHL(A) PASSWORD, (***)");
    }

    void anyLayoutReadsTheSame() {
        std::mt19937 random(1414);
        const auto anyText = [&](std::string_view letters) {
            std::string text;
            for (auto size = random() % 8; size > 0; --size)
                text += letters[random() % letters.size()];
            return text;
        };
        for (int round = 0; round < 2000; ++round) {
            Command command{"DEFINE", "QLOCAL", anyText("aB'();,+- *") + 'x'};
            for (auto count = random() % 4; count > 0; --count)
                command.parameters.push_back({'K' + std::to_string(count), {{anyText("aB'();,+- *") + 'x'}}});
            std::string script;
            for (const char letter : command.text()) {
                if (letter != '*' && random() % 6 == 0)
                    script += letter != ' ' && random() % 2 == 0 ? "+ \r\n* note\n\t " : "-\n";
                script += letter;
            }
            ASSERT_IS(read(script), command.text() + '|');

            // Noise is either read or refused as a syntax error.
            for (const Statement& noise :
                 splitScript("A B" + anyText("aB'();,+-\n *") + anyText("() '")).statements)
                if (const std::string error = errorOf([&] { parseCommand(noise); }); !error.empty())
                    ASSERT_CONTAINS(error, "Syntax error");
        }
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(SyntaxTest);

} // namespace waybill::test
