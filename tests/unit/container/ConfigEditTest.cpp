#include "container/edit/ConfigEdit.h"
#include "container/edit/FileReplacement.h"
#include "tests/support/Expect.h"
#include "tests/support/Sanitizers.h"
#include "tests/unit/container/Samples.h"

#include <dlfcn.h>

namespace waybill::test {
namespace {

namespace fs = std::filesystem;

constexpr auto network = ConfigEdit::Origin::Network;

/// "done", "conflict", "forbidden" or the error.
std::string outcomeOf(const std::function<void()>& action) {
    try {
        action();
        return "done";
    } catch (const EditError& error) {
        return error.kind() == EditError::Kind::Conflict ? "conflict" : "forbidden";
    } catch (const ConfigError& error) {
        return error.what();
    }
}

constexpr const char* siteWithHostAccess = R"(<Configure id='factory'>
<Set name='allowHostEdits'>true</Set><Set name='allowHostEdits'>false</Set>
<Property name='base' default='in' id='base'/><Property name='given' default='unused' id='given'/>
<Env name='PATH' id='env'/>
<Call name='addService'><Arg><New class='Sample'>
<Set name='label'>plain</Set><Set name='table'><Ref refid='given'/></Set>
<Set name='path'><Ref refid='base'/>/x</Set>
<Call name='put'><Arg>key</Arg><Arg><Secret file='key' id='key'/></Arg></Call>
<Call name='attach'><Arg><New class='Shell' id='shell'><Call name='addArgument' arg='rm'/><Call name='addArgument' arg='-i'/></New></Arg></Call>
<Call name='run' arg='true'/>
<!--sample--></New></Arg></Call>
<!--factory--></Configure>)";

struct Rewrite {
    const char* from;
    const char* to;
};

// clang-format off
constexpr Rewrite harmlessRewrites[] = {
    {">plain<", "><Property name='other' default='x'/><"},
    {"<!--sample-->", "<Call name='add'><Arg><New class='Address' arg='h,1'/></Arg></Call>"},
    {"<!--factory-->", "<Call name='addService' arg='A'/>"},
    {"<Set name='path'>", "<!-- moved -->\n\n  <Set name=\"path\">\n"},
    {"<Call name='run' arg='true'/>", ""},
    {"<Call name='attach'><Arg><New class='Shell' id='shell'><Call name='addArgument' arg='rm'/><Call name='addArgument' arg='-i'/></New></Arg></Call>", ""},
};

constexpr Rewrite hostRewrites[] = {
    {"<!--factory-->", "<Set name='allowHostEdits'>true</Set>"},
    {"<Set name='allowHostEdits'>false</Set>", ""},
    {"<!--factory-->", "<Set name='dataDirectory'>elsewhere</Set>"},
    {"<!--factory-->", "<Set name='dataDirectory' property='later'>elsewhere</Set>"},
    {"<!--factory-->", "<Call name='addService' arg='A,a.xml'/>"},
    {"<!--factory-->", "<Env name='HOME' default=''/>"},
    {"<!--factory-->", "<Secret file='a.xml'/>"},
    {"<!--factory-->", "<Property name='db.password'/>"},
    {"<!--factory-->", "<Property name='given'><Default><Env name='HOME'/></Default></Property>"},
    {"<!--factory-->", "<New><Class><Ref refid='key'/></Class></New>"},
    {"<!--factory-->", "<Ref refid='shell'><Call name='addArgument' arg='-f'/></Ref>"},
    {"/x<", "/y<"},
    {"default='in'", "default='out'"},
    {"default='unused'", "default='used.later'"},
    {"<Set name='label'>", "<Property name='p' default='out' id='base'/><Set name='label'>"},
    {"<Set name='path'><Ref refid='base'/>/x</Set>", ""},
    {">plain<", ">x<Ref refid='env'/><"},
    {"<Arg>key</Arg>", "<Arg>leak</Arg>"},
    {"<!--sample-->", "<Set name='headers'><Map><Entry><Item><Ref refid='key'/></Item><Item/></Entry></Map></Set>"},
    {"<!--sample-->", "<Call name='attach' arg='Shell'/>"},
    {"<!--sample-->", "<Call name='attach'><Arg><Ref refid='shell'/></Arg></Call>"},
    {"<!--sample-->", "<Call><Name>r<Property name='p' default='un'/></Name><Arg>false</Arg></Call>"},
    {"<Call name='addArgument' arg='-i'/>", ""},
    {"arg='rm'/><Call name='addArgument' arg='-i'/>", "arg='-i'/><Call name='addArgument' arg='rm'/>"},
};
// clang-format on

} // namespace

class ConfigEditTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(ConfigEditTest);
    CPPUNIT_TEST(editsTheFileThatHoldsTheStatement);
    CPPUNIT_TEST(writesNothingThatIsWrongOrDoesNotStart);
    CPPUNIT_TEST(refusesWhenAFileChangedMeanwhile);
    CPPUNIT_TEST(returnsAPatchForReadOnlyFiles);
    CPPUNIT_TEST(keepsAndRestoresEarlierVersions);
    CPPUNIT_TEST(keepsTheEncoding);
    CPPUNIT_TEST(mendsAMalformedFile);
    CPPUNIT_TEST(keepsTheNetworkFromTheHost);
    CPPUNIT_TEST(refusesAPluginBeforeItLoads);
    CPPUNIT_TEST(editsTablesButNoOtherFiles);
    CPPUNIT_TEST(makesThousandsOfChangesInOneStep);
    CPPUNIT_TEST_SUITE_END();

    Site _site;
    const fs::path _main = _site.folder.write(
        "factory.xml", "<Configure><Call name='addService' arg='Sample,sample.xml'/></Configure>");
    const std::string _original =
        "<Configure>\n  <Set name='number'>1</Set>\n  <Call name='mark'/>\n</Configure>\n";
    const fs::path _sample = _site.folder.write("sample.xml", _original);

    ConfigEdit begin() const {
        return {
            _site.loader, _main, {{"given", _site.folder.path() / "table"}, {"db.password", "a password"}}};
    }

    EditResult setInSample(const std::string& name, const std::string& value) const {
        ConfigEdit edit = begin();
        edit.root("sample.xml").set(name, value);
        return edit.apply(network);
    }

    void editsTheFileThatHoldsTheStatement() {
        const auto real = _site.folder.path() / "real.xml";
        const auto permissions = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
        fs::rename(_sample, real);
        fs::create_symlink(real, _sample);
        fs::permissions(real, permissions);

        ConfigEdit edit = begin();
        edit.at(edit.before().configuration.services.at(0).as<Sample>()->marked).remove();
        edit.root(_sample).set("number", "2");
        std::int64_t activated = 0;
        const auto result = edit.apply(network, [&](const Configuration& next) {
            activated = next.services.at(0).as<Sample>()->number;
        });
        ASSERT_IS(activated, 2);
        ASSERT_IS(readFile(real), "<Configure>\n  <Set name='number'>2</Set>\n</Configure>\n");
        CPPUNIT_ASSERT(fs::is_symlink(_sample) && fs::status(real).permissions() == permissions);
        CPPUNIT_ASSERT(changedFiles(result.configuration.plan->files()).needReload.empty());
    }

    void writesNothingThatIsWrongOrDoesNotStart() {
        ASSERT_CONTAINS(outcomeOf([&] { setInSample("flag", "yes"); }),
                        "sample.xml:4:3: flag wants true or false");
        ConfigEdit edit = begin();
        edit.root(_sample).set("number", "2");
        ASSERT_IS(errorOf([&] {
                      edit.apply(network,
                                 [](const Configuration&) { throw std::runtime_error("port taken"); });
                  }),
                  "port taken");
        ASSERT_IS(readFile(_sample), _original);
    }

    void refusesWhenAFileChangedMeanwhile() {
        ConfigEdit edit = begin();
        const std::string hash = edit.files().at(1).hash;
        edit.root(_sample).set("number", "2");
        setInSample("number", "3");
        ASSERT_IS(outcomeOf([&] { edit.apply(network); }), "conflict");
        ASSERT_IS(outcomeOf([&] { begin().expect(_sample, hash); }), "conflict");
        ASSERT_CONTAINS(readFile(_sample), ">3<");
    }

    void returnsAPatchForReadOnlyFiles() {
        fs::permissions(_sample, fs::perms::owner_read);
        const EditResult result = setInSample("number", "2");
        ASSERT_CONTAINS(result.readOnly, "sample.xml is read-only");
        ASSERT_IS(begin().whyReadOnly(_sample), result.readOnly);
        ASSERT_IS(result.patch, "--- a/sample.xml\n+++ b/sample.xml\n@@ -1,4 +1,4 @@\n <Configure>\n-  <Set "
                                "name='number'>1</Set>\n"
                                "+  <Set name='number'>2</Set>\n   <Call name='mark'/>\n </Configure>\n");
        ASSERT_IS(readFile(_sample), _original);
    }

    void keepsAndRestoresEarlierVersions() {
        for (std::size_t number = 2; number <= maxEarlierVersions + 2; ++number)
            setInSample("number", std::to_string(number));
        ConfigEdit edit = begin();
        const auto versions = edit.earlierVersions(_sample);
        ASSERT_IS(versions.size(), maxEarlierVersions);
        ASSERT_CONTAINS(outcomeOf([&] { edit.restore(_sample, _main); }), "no earlier version");
        edit.restore(_sample, versions.back().filename());
        edit.apply(network);
        ASSERT_CONTAINS(readFile(_sample), ">2<");
    }

    void keepsTheEncoding() {
        const auto document = [](const std::string& label) {
            return "<Configure><!--\xfc--><Set name='label'>" + label + "</Set></Configure>";
        };
        _site.folder.write("sample.xml", inUtf16(document("a")));
        setInSample("label", "\xc3\xa4");
        ASSERT_IS(readFile(_sample), inUtf16(document("\xe4")));

        const std::string latin = "<?xml version='1.0' encoding='iso-8859-1'?>";
        _site.folder.write("sample.xml", latin + document("a"));
        setInSample("label", "\xc3\xa4");
        ASSERT_IS(readFile(_sample), latin + document("\xe4"));
        ASSERT_CONTAINS(outcomeOf([&] { setInSample("label", "\xe2\x82\xac"); }), "write it as &#8364;");
    }

    void mendsAMalformedFile() {
        _site.folder.write("sample.xml", "<Configure>");
        ConfigEdit edit = begin();
        ASSERT_IS(edit.before().errors.size(), 1);
        edit.setText(_sample, edit.text(_sample) + "</Configure>");
        ASSERT_IS(edit.apply(network).configuration.services.size(), 1);
    }

    std::string outcomeOfRewrite(const Rewrite& rewrite, ConfigEdit::Origin origin) const {
        ConfigEdit edit = begin();
        std::string text = edit.text(_main);
        edit.setText(_main,
                     text.replace(text.find(rewrite.from), std::string(rewrite.from).size(), rewrite.to));
        return outcomeOf([&] { edit.preview(origin); });
    }

    void keepsTheNetworkFromTheHost() {
        _site.folder.write("factory.xml", siteWithHostAccess);
        _site.folder.write("key", "Address_");
        _site.folder.write("a.xml", "<Configure/>");
        _site.folder.write("table", "");

        for (const Rewrite& rewrite : harmlessRewrites)
            CPPUNIT_ASSERT_EQUAL_MESSAGE(rewrite.to, std::string("done"), outcomeOfRewrite(rewrite, network));
        for (const Rewrite& rewrite : hostRewrites) {
            const std::string title = std::string(rewrite.from) + " to " + rewrite.to;
            CPPUNIT_ASSERT_EQUAL_MESSAGE(title, std::string("forbidden"), outcomeOfRewrite(rewrite, network));
            CPPUNIT_ASSERT_MESSAGE(title,
                                   outcomeOfRewrite(rewrite, ConfigEdit::Origin::Local) != "forbidden");
        }
    }

    void refusesAPluginBeforeItLoads() {
        const auto library = _site.folder.write("lib/beacon.so", readFile(BEACON_LIBRARY));
        const auto addPlugin = [&] {
            ConfigEdit edit = begin();
            edit.root(_main).append("<Call name='addPluginDirectory' arg='lib'/>");
            edit.apply(network);
        };
        ASSERT_CONTAINS(errorOf(addPlugin),
                        "factory.xml:2:3: ServiceFactory.addPluginDirectory reaches the host");
        CPPUNIT_ASSERT(::dlopen(library.c_str(), RTLD_NOW | RTLD_NOLOAD) == nullptr);
        _site.folder.write("factory.xml", "<Configure>" + set("allowHostEdits", "true") + "</Configure>");
        addPlugin();
        CPPUNIT_ASSERT(::dlopen(library.c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr);
    }

    void editsTablesButNoOtherFiles() {
        _site.loader.setPropertiesFile(_site.folder.write("properties", ""));
        _site.folder.write("key", "some key");
        _site.folder.write("sample.xml",
                           "<Configure><Secret file='key'/>" + set("table", "rows") + "</Configure>");
        const auto table = _site.folder.write("rows", "/one\n");
        const auto write = [&](const std::string& file, const std::string& text) {
            ConfigEdit edit = begin();
            return outcomeOf([&] {
                edit.setText(file, text);
                edit.apply(network);
            });
        };
        ASSERT_IS(write("rows", "row\n/one\n"), "done");
        ASSERT_IS(write("rows", "row\n/two\n"), "forbidden");
        ASSERT_IS(readFile(table), "row\n/one\n");
        for (const char* file : {"key", "properties", "new.xml", "../factory.xml"})
            ASSERT_IS(write(file, "a=1"), "forbidden");
    }

    void makesThousandsOfChangesInOneStep() {
        const std::clock_t start = std::clock();
        ConfigEdit edit = begin();
        EditableElement& root = edit.root(_sample);
        for (int port = 0; port < 5000; ++port) {
            EditableElement& call = root.append("<Call name='add'><Arg><New class='Address' arg='h," +
                                                std::to_string(port) + "'/></Arg></Call>");
            call.children()[0]->children()[0]->set("protocol", "https");
        }
        const auto addresses = edit.apply(network).configuration.services.at(0).as<Sample>()->addresses;
        ASSERT_IS(addresses.at(4999)->port, 4999);
        ASSERT_IS(addresses.at(4999)->protocol, "https");
        ASSERT_COST_BELOW(std::clock() - start, 2 * CLOCKS_PER_SEC);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(ConfigEditTest);

} // namespace waybill::test
