#include "tests/support/Expect.h"
#include "tests/support/Sanitizers.h"
#include "tests/unit/container/Samples.h"

#include <ctime>

namespace waybill::test {

class DialectTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(DialectTest);
    CPPUNIT_TEST(passesArraysAsLists);
    CPPUNIT_TEST(passesMapsAndPutsIntoThem);
    CPPUNIT_TEST(computesAttributes);
    CPPUNIT_TEST(readsDeprecatedNamesWithAWarning);
    CPPUNIT_TEST(makesTheObjectsOfAListAfresh);
    CPPUNIT_TEST(reportsEveryKindOfMistakeInOnePass);
    CPPUNIT_TEST(reportsNoConsequences);
    CPPUNIT_TEST(blamesOnlyTheClassesOfAFileForJava);
    CPPUNIT_TEST(loadsTenThousandObjectsWithinASecond);
    CPPUNIT_TEST_SUITE_END();

    Site _site;

    std::shared_ptr<Sample> sample(const std::string& statements, const Properties& properties = {}) const {
        return _site.loadSample(statements, properties).as<Sample>();
    }

    std::string linesOfErrors(const std::string& document) const {
        Events lines;
        for (const auto& error : _site.loader.attempt(_site.folder.write("factory.xml", document), {}).errors)
            lines.push_back(std::to_string(error.where.line));
        return joined(lines);
    }

    void passesArraysAsLists() {
        using Ports = std::vector<int>;
        CPPUNIT_ASSERT(sample(set("ports", "<Array item='1, 2'><Item> 3 </Item></Array>"))->ports ==
                       Ports({1, 2, 3}));
        CPPUNIT_ASSERT(sample(set("ports", "<Array><Type>int</Type><Item>1</Item><Item/></Array>"))->ports ==
                       Ports({1, 0}));
        CPPUNIT_ASSERT(sample("<Set name='ports' type='Set'><Array item='2,1,2'/></Set>")->ports ==
                       Ports({2, 1}));
    }

    void passesMapsAndPutsIntoThem() {
        const auto result =
            sample("<Map id='m'><Entry><Item>a</Item><Item id='one'>1</Item></Entry></Map>"
                   "<Ref refid='m'><Put name='b'><Ref refid='one'/>2</Put></Ref>" +
                   set("headers", "<Ref refid='m'/>") + "<Put name='c' type='String'> 3</Put>");
        CPPUNIT_ASSERT(result->headers == Properties({{"a", "1"}, {"b", "12"}, {"c", " 3"}}));
    }

    void computesAttributes() {
        const auto result = sample(
            "<New arg='h, 80'><Id>to</Id><Class><Property name='class'/></Class></New>"
            "<Call><Name>add</Name><Arg><Ref refid='to'/></Arg></Call>" +
                set("label",
                    "<Property><Name>unset</Name><Default><Property name='class'/>!</Default></Property>"),
            {{"class", "Address"}});
        ASSERT_IS(result->addresses.at(0)->port, 80);
        ASSERT_IS(result->label, "Address!");
    }

    void readsDeprecatedNamesWithAWarning() {
        const std::string statements = set("id", "<Property name='new' deprecated='older,old' default='x'/>");
        const auto plan = _site.load(statements, {{"old", "A"}}).plan;
        ASSERT_IS(plan->serverId(), "A");
        ASSERT_CONTAINS(plan->warnings().at(0).text(), ":2:16: property 'old' is deprecated; use 'new'");
        ASSERT_IS(_site.load(statements, {{"old", "A"}, {"new", "B"}}).plan->serverId(), "B");
    }

    void makesTheObjectsOfAListAfresh() {
        const Object original = _site.loadSample(
            set("peers", "<Array type='Address'><Item><New class='Address' arg='h,1'/></Item></Array>"));
        const auto other = original.another().as<Sample>()->addresses.at(0);
        CPPUNIT_ASSERT(other != original.as<Sample>()->addresses.at(0));
        ASSERT_IS(other->host, "h");
    }

    void reportsEveryKindOfMistakeInOnePass() {
        ASSERT_IS(
            linesOfErrors("<Configure>\n<Sit/>\n" +
                          service("A", set("nunber", "1") + set("claim", "Q") + '\n' + set("claim", "Q")) +
                          '\n' + service("B", set("failing", "declare")) + '\n' +
                          service("C", set("failing", "validate")) +
                          "\n<New class='Address'><Arg><Property name='a'/></Arg>\n<Arg><Property "
                          "name='b'/></Arg></New>"
                          "</Configure>"),
            "2 3 4 5 6 7 8");
    }

    void reportsNoConsequences() {
        ASSERT_IS(linesOfErrors("<Configure>\n<New class='Bee' id='b'/>\n"
                                "<Call name='addService'><Arg><Ref refid='b'/></Arg></Call>\n" +
                                service("A", set("needs", "B")) +
                                "\n<New class='Address'><Arg/>\n<Agr>1</Agr></New></Configure>"),
                  "2 6");
        _site.events.clear();
        ASSERT_IS(linesOfErrors("<Configure>" + service("A", set("needs", "B")) +
                                service("B", set("failing", "declare")) + "</Configure>"),
                  "1");
        ASSERT_IS(joined(_site.events), "B.declare");
    }

    void blamesOnlyTheClassesOfAFileForJava() {
        ASSERT_IS(linesOfErrors("<Configure class='org.eclipse.jetty.Thing'>\n"
                                "<Put name='a'><Property name='unset'/><Ref refid='elsewhere'/></Put>\n"
                                "<Call name='b'><Arg type='URL'>x</Arg>\n"
                                "<Arg><Array type='java.io.File'><Item>\n<New "
                                "class='java.io.File'/></Item></Array></Arg></Call>\n"
                                "<Get class='java.lang.System' name='out'/></Configure>"),
                  "1 4 5 6");
    }

    void loadsTenThousandObjectsWithinASecond() {
        std::string statements;
        for (int number = 0; number < 10'000; ++number)
            statements += "<Call name='add'>\n <Arg>\n  <New class='Address'>\n   <Arg>h" +
                          std::to_string(number) + "</Arg>\n   <Arg>1</Arg>\n   " + set("protocol", "http") +
                          "\n  </New>\n </Arg>\n</Call>\n";
        const std::clock_t start = std::clock();
        ASSERT_IS(sample(statements)->addresses.size(), 10'000);
        ASSERT_COST_BELOW(std::clock() - start, CLOCKS_PER_SEC);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(DialectTest);

} // namespace waybill::test
