#include "container/ConfigError.h"
#include "container/Evaluator.h"
#include "tests/support/Expect.h"
#include "tests/unit/container/Samples.h"

namespace waybill::test {
namespace {

struct Mistake {
    const char* statements;
    const char* error; ///< After the name of the file.
};

// clang-format off
constexpr Mistake mistakesInAService[] = {
    {"<Set name='nunber'>1</Set>", "2:1: Sample has no setting 'nunber'; did you mean 'number'?"},
    {"<Set name='zzzzzz'>1</Set>", "2:1: Sample has no setting 'zzzzzz'; known: flag, headers, label, number, password"},
    {"<Set name=''>1</Set>", "2:1: Sample has no setting ''"},
    {"<Set name='mark'/>", "2:1: Sample has no setting 'mark'; use <Call>"},
    {"<Set name='nunber' property='unset'/>", "2:1: Sample has no setting 'nunber'"},
    {"<Call name='flag'/>", "2:1: Sample has no method 'flag'; use <Set>"},
    {"<Call name='tke'/>", "2:1: Sample has no method 'tke'; did you mean 'take'?"},
    {"<Get name='hone'/>", "2:1: Sample has no method 'getHone'; did you mean 'getHome'?"},
    {"<Set name='flag'>yes</Set>", "2:1: flag wants true or false, found 'yes'"},
    {"<Set name='flag'/>", "2:1: flag wants true or false, found nothing"},
    {"<Set name='number'>9223372036854775808</Set>", "2:1: number wants a whole number from -9223372036854775808"},
    {"<Set name='number'>12 ms</Set>", "2:1: number wants a whole number"},
    {"<Set name='number'>+-1</Set>", "2:1: number wants a whole number"},
    {"<Set name='ratio'>nan</Set>", "2:1: ratio wants a number, found 'nan'"},
    {"<Set name='path'> </Set>", "2:1: path wants a path, found nothing"},
    {"<Set name='label' type='int'>1</Set>", "2:1: label wants text, found the number '1'"},
    {"<Set name='number' type='itn'>1</Set>", "2:1: unknown type 'itn'; did you mean 'int'?"},
    {"<Set name='number' type='byte'>128</Set>", "2:1: type 'byte' wants a whole number from -128 to 127, found '128'"},
    {"<Set name='flag'><Property name='word'/></Set>", "2:1: flag wants true or false, found 'a\\nb' (from property 'word')"},
    {"<Set name='flag'>\n<Property name='p'/></Set>", "3:1: property 'p' is not set and has no default; pass -D p=VALUE"},
    {"<Set name='flag'>\n<Env name='WAYBILL_UNSET'/></Set>", "3:1: environment variable 'WAYBILL_UNSET' is not set"},
    {"<Set name='flag'><Env name='PATH'/></Set>", "2:1: flag wants true or false, found the value of environment variable 'PATH'"},
    {"<Set name='label'>a\n<Get name='home'/></Set>", "3:1: wanted one value, found an object of class Address beside"},
    {"<Call name='add'/>", "2:1: add(address) takes 1 argument, found 0"},
    {"<Call name='add'>\n<Arg>x</Arg></Call>", "3:1: add(address) wants a <New> of class Address for 'address', found 'x'"},
    {"<Call name='add'>\n<Arg><New class='A'/></Arg></Call>", "3:1: add(address) wants a <New> of class Address for 'address', found an object of class A"},
    {"<Call name='take'><Arg type='double'>1</Arg></Call>", "2:1: no form fits: take(value) wants a whole number"},
    {"<Call name='mark'>\n<Set name='a'/></Call>", "3:1: the enclosing <Call> yields no object for this <Set>"},
    {"<New class='Adress'/>", "2:1: unknown class 'Adress'; did you mean 'Address'?"},
    {"<New class='org.other.Address'/>", "2:1: unknown class 'org.other.Address'; did you mean 'Address'?"},
    {"<New class='Labelled'/>", "2:1: class Labelled cannot be constructed"},
    {"<New class='Address'><Arg>h</Arg></New>", "2:1: Address(host, port) takes 2 arguments, found 1"},
    {"<New class='Address'><Arg>h</Arg>\n<Arg name='prt'>1</Arg></New>", "3:1: Address(host, port) has no parameter 'prt'; did you mean 'port'?"},
    {"<New class='Address'><Arg name='port'>1</Arg>\n<Arg name='port'>1</Arg></New>", "3:1: Address(host, port) is given 'port' twice"},
    {"<Get name='home'>\n<Set name='protocol'>ftp</Set></Get>", "3:1: protocol: wanted http or https"},
    {"<Get name='home' id='home'/>\n<Ref refid='hom'/>", "3:1: no earlier element has the id 'hom'; did you mean 'home'?"},
    {"<Set name='ports'>1</Set>", "2:1: ports wants an <Array> whose items are each a whole number"},
    {"<Set name='ports'><Array>\n<Item>x</Item></Array></Set>", "3:1: ports wants an <Array> whose items are each a whole number from -2147483648 to 2147483647, found 'x'"},
    {"<Set name='label'><Map/></Set>", "2:1: label wants text, found a <Map>"},
    {"<Set name='label' type='List'>1</Set>", "2:1: type 'List' wants an <Array>, found '1'"},
    {"<Set name='label' type='char'>ab</Set>", "2:1: type 'char' wants one character, found 'ab'"},
    {"<Array type='Address'>\n<Item>x</Item></Array>", "3:1: wanted an item of class Address, found 'x'"},
    {"<Array>\n<Item><Array/></Item></Array>", "3:1: wanted text or an object as an item, found an <Array>"},
    {"<Map>\n<Entry><Item/></Entry></Map>", "3:1: <Entry> wants 2 items, a key and a value, found 1"},
    {"<Map class='java.util.TreeMap'/>", "2:1: there is one kind of <Map>; leave out the class 'java.util.TreeMap'"},
    {"<Get name='home'>\n<Put name='a'/></Get>", "3:1: <Put> wants a map, found an object of class Address"},
    {"<New class='java.io.File'/>", "2:1: unknown class 'java.io.File'; Java's classes do not exist here"},
    {"<Call name='mark'><Name>mark</Name></Call>", "2:1: <Call> is given 'name' twice"},
    {"<Call>\n<Name><Map/></Name></Call>", "3:1: <Name> wants text, found a <Map>"},
    {"<Property name='wort'/>", "2:1: property 'wort' is not set and has no default; pass -D wort=VALUE; did you mean 'word'?"},
    {"<Secret file='absent'/>", "2:1: cannot read /"},
    {"<Secret file=''/>", "2:1: <Secret> wants the path of a file, found nothing"},
    {"<Ref/>", "2:1: <Ref> needs the attribute 'refid'"},
    {"<Put name='a'>\n<Configure><Ref/><Put/><Set/></Configure></Put>", "3:1: <Configure> is not allowed inside <Put>"},
    {"<Set>1</Set>", "2:1: <Set> needs the attribute 'name'"},
    {"<Set nme='flag'/>", "2:1: <Set> has no attribute 'nme'; did you mean 'name'?"},
    {"<Call class='System' name='exit'/>", "2:1: 'class' on <Call> means a static member"},
    {"<set name='flag'/>", "2:1: unknown element <set>; did you mean 'Set'?"},
    {"<Set name='flag'>\n<Arg/></Set>", "3:1: <Arg> is not allowed inside <Set>"},
    {"<Call name='mark'/>\n<Arg/>", "3:1: <Arg> must come before the statements of <New>"},
    {"<Call name='take'>5</Call>", "2:19: <Call> takes no text, found '5'"},
    {"<Set name='flag'>\n</Call>", "3:3: malformed XML: "},
};

constexpr Mistake mistakesInTheFactory[] = {
    {"<Set name='id'>a b</Set>", "2:1: id: wanted 1 to 48 letters, digits and . _ - % /, found 'a b'"},
    {"<Set name='id'/>", "2:1: id: wanted 1 to 48"},
    {"<Set name='id'>0123456789012345678901234567890123456789012345678</Set>", "2:1: id: wanted 1 to 48"},
    {"<Arg>x</Arg>", "2:1: ServiceFactory takes no <Arg>"},
    {"<Arg><Get name='x'/></Arg>", "2:6: <Get> has no object to act on here"},
    {"<Call name='addService'/>", "2:1: no form fits: addService(service) takes 1 argument, found 0; addService(class, file) takes 2"},
    {"<Call name='addService'><Arg>Sampel</Arg><Arg>x.xml</Arg></Call>", "2:1: unknown class 'Sampel'; did you mean 'Sample'?"},
    {"<Call name='addService'><Arg>Sample</Arg><Arg>absent.xml</Arg></Call>", "2:1: cannot read /"},
    {"<Call name='addService'><Arg><New class='Address'><Arg/><Arg>1</Arg></New></Arg></Call>", "2:1: Address is not a service; known: A, B, C, Sample, Watch"},
    {"<Call name='addService'><Arg>A</Arg></Call>\n<Call name='addService'><Arg>A</Arg></Call>", "3:1: A is added twice; the first is at /"},
    {"<Call name='addService'><Arg>\n<New class='A'><Set name='needs'>B</Set></New></Arg></Call>", "3:1: A needs 'B'; add it with addService"},
    {"<Call name='addService'><Arg>\n<New class='A'><Set name='failing'>declare</Set></New></Arg></Call>", "3:1: A: I/O error: no luck in declare"},
    {"<Call name='addService'><Arg>\n<New class='A'><Set name='failing'>validate</Set></New></Arg></Call>", "3:1: A: I/O error: no luck in validate"},
    {"<Call name='addPluginDirectory'><Arg>absent</Arg></Call>", "2:1: cannot read the plugin directory /"},
};
// clang-format on

std::string repeated(const std::string& text, std::size_t count) {
    std::string result;
    while (count-- > 0)
        result += text;
    return result;
}

/// A statement, for any file, that adds a Sample from another file.
std::string including(const std::string& file) {
    return "<Ref refid='factory'><Call name='addService'><Arg>Sample</Arg><Arg>" + file +
           "</Arg></Call></Ref>";
}

} // namespace

class WrongConfigurationTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(WrongConfigurationTest);
    CPPUNIT_TEST(namesPlaceAndCause);
    CPPUNIT_TEST(reportsManyMistakesUpToALimit);
    CPPUNIT_TEST(refusesAFileForSomethingElse);
    CPPUNIT_TEST(limitsInclusion);
    CPPUNIT_TEST(limitsTheTextThatReferencesMultiply);
    CPPUNIT_TEST(refusesServicesThatNeedEachOther);
    CPPUNIT_TEST_SUITE_END();

    Site _site;

    std::string errorFor(const std::string& statements) const {
        return errorOf([&] { _site.load(statements); });
    }

    void namesPlaceAndCause() {
        const std::string file = _site.folder.path() / "factory.xml:";
        for (const Mistake& mistake : mistakesInAService)
            ASSERT_CONTAINS(errorOf([&] {
                                _site.loadSample(mistake.statements, {{"word", "a\nb"}});
                            }),
                            file + mistake.error);
        for (const Mistake& mistake : mistakesInTheFactory)
            ASSERT_CONTAINS(errorFor(mistake.statements), file + mistake.error);
    }

    void reportsManyMistakesUpToALimit() {
        const auto linesOfErrors = [&](const std::string& statements) {
            std::vector<int> lines;
            try {
                _site.load(statements);
            } catch (const ConfigError& failure) {
                for (const Diagnostic& error : failure.errors())
                    lines.push_back(error.where.line);
            }
            return lines;
        };
        CPPUNIT_ASSERT(linesOfErrors(service("Sample", "<Set name='x'/>\n<Set name='y'/>") +
                                     "\n<Set name='z'/>") == std::vector<int>({2, 3, 4}));
        ASSERT_IS(linesOfErrors(repeated("<Set name='x'/>", 500)).size(), Evaluator::maxErrors);
        ASSERT_IS(linesOfErrors(repeated("<Sit/>", 500)).size(), Evaluator::maxErrors);
    }

    void refusesAFileForSomethingElse() {
        _site.folder.write("other.xml", "<Configure class='Address'/>");
        ASSERT_CONTAINS(errorFor(including("other.xml")),
                        "other.xml:1:1: wanted a file that configures Sample, found one for Address");
        _site.folder.write("other.xml", "<project/>");
        ASSERT_CONTAINS(errorFor(including("other.xml")),
                        "the root element must be <Configure>, found <project>");
    }

    void limitsInclusion() {
        _site.folder.write("loop.xml", "<Configure>" + including("./loop.xml") + "</Configure>");
        ASSERT_CONTAINS(errorFor(including("loop.xml")), "loop.xml includes itself");

        for (int level = 0; level < 10; ++level)
            _site.folder.write(std::to_string(level),
                               "<Configure>" + including(std::to_string(level + 1)) + "</Configure>");
        ASSERT_CONTAINS(errorFor(including("0")), "files include each other more than 8 deep");
    }

    void limitsTheTextThatReferencesMultiply() {
        const std::string statements =
            "<Property name='big' id='big'/>" + set("label", repeated("<Ref refid='big'/>", 100));
        ASSERT_CONTAINS(errorOf([&] {
                            _site.loadSample(statements, {{"big", std::string(1 << 20, 'x')}});
                        }),
                        "add up to more than 64 MiB");
    }

    void refusesServicesThatNeedEachOther() {
        ASSERT_CONTAINS(errorFor(service("A", set("needs", "B")) + service("B", set("needs", "C")) +
                                 service("C", set("needs", "B"))),
                        "services need each other: B needs C needs B");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(WrongConfigurationTest);

} // namespace waybill::test
