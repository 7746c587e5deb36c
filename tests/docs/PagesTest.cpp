#include "tests/docs/Page.h"
#include "tests/support/Expect.h"
#include "tests/support/TestSite.h"

#include <set>

namespace waybill::test {

namespace {

namespace fs = std::filesystem;

std::set<fs::path> manual() {
    std::set<fs::path> pages;
    for (const fs::path& file : fs::directory_iterator(SOURCE_DIRECTORY "/docs"))
        if (file.extension() == ".md")
            pages.insert(file);
    return pages;
}

std::vector<std::string> findInProse(const fs::path& page, const std::string& expression) {
    std::string prose;
    for (const auto& block : blocksOf(readFile(page)))
        if (!block.fenced)
            prose += block.text;
    return findAll(prose, expression);
}

/// As GitHub derives them from the headings.
std::set<std::string> anchorsOf(const fs::path& page) {
    std::set<std::string> anchors;
    for (const auto& heading : findInProse(page, "^#+ (.+)$")) {
        std::string anchor;
        for (const unsigned char letter : heading)
            if (std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == ' ')
                anchor += static_cast<char>(letter == ' ' ? '-' : std::tolower(letter));
        std::string unique = anchor;
        for (int repeat = 1; !anchors.insert(unique).second; ++repeat)
            unique = anchor + '-' + std::to_string(repeat);
    }
    return anchors;
}

std::string brokenLinksOf(const fs::path& page) {
    std::string broken;
    for (const auto& link : findInProse(page, R"(\]\((?!https?:)([^)]+)\))")) {
        const auto hash = link.find('#');
        const fs::path target = hash == 0 ? page : page.parent_path() / link.substr(0, hash);
        if (!exists(target) ||
            (hash != std::string::npos && !anchorsOf(target).contains(link.substr(hash + 1))))
            broken += page.filename().string() + ": " + link + '\n';
    }
    return broken;
}

/// An example is a whole file, or statements for one of a few objects. Empty if it passes as one of those.
std::string mistakesIn(const std::string& example) {
    const Scratch folder;
    fs::copy(SOURCE_DIRECTORY "/etc", folder.path(), fs::copy_options::recursive);
    const auto inMessageService = [](const std::string& statements) {
        return xml::call("addService", {xml::object("MessageService", statements)});
    };
    const auto file = [](const std::string& statements) {
        return "<Configure class='ServiceFactory'>" + xml::set("certificateAuthority", "authority.pem") +
               statements + "</Configure>";
    };
    std::string mistakes;
    for (const auto& text : {file(inMessageService(example)), file(inMessageService("") + example), example,
                             file(xml::object("Peer", "<Arg>peer</Arg>" + example))}) {
        const CommandResult result =
            runWaybill({"check", "--offline", folder.write("factory.xml", text), "-D", "site=shop7"});
        if (result.exitCode == 0)
            return {};
        mistakes += result.output;
    }
    return example + mistakes;
}

} // namespace

class PagesTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(PagesTest);
    CPPUNIT_TEST(linksAndAnchorsResolve);
    CPPUNIT_TEST(theReadmeListsEveryPage);
    CPPUNIT_TEST(xmlExamplesPassTheCheck);
    CPPUNIT_TEST(examplePluginsLoad);
    CPPUNIT_TEST(mistakesAreFound);
    CPPUNIT_TEST_SUITE_END();

    void linksAndAnchorsResolve() {
        std::string broken;
        auto pages = manual();
        pages.insert({SOURCE_DIRECTORY "/README.md", SOURCE_DIRECTORY "/CHANGELOG.md"});
        for (const auto& page : pages)
            broken += brokenLinksOf(page);
        ASSERT_IS(broken, "");
    }

    void theReadmeListsEveryPage() {
        const std::string readme = readFile(SOURCE_DIRECTORY "/README.md");
        for (const auto& page : manual())
            ASSERT_CONTAINS(readme, "](docs/" + page.filename().string() + ") |");
    }

    void xmlExamplesPassTheCheck() {
        std::string mistakes;
        int examples = 0;
        for (const auto& page : manual())
            for (const auto& block : blocksOf(readFile(page)))
                if (block.language == "xml" && !block.text.starts_with("<Arg>")) {
                    mistakes += mistakesIn(block.text);
                    ++examples;
                }
        ASSERT_IS(mistakes, "");
        CPPUNIT_ASSERT(examples > 30);
    }

    void examplePluginsLoad() {
        const Scratch folder;
        const fs::path file = folder.write(
            "factory.xml", "<Configure class='ServiceFactory'>" +
                               xml::call("addPluginDirectory", {EXAMPLE_PLUGINS}) + "</Configure>");
        const std::string classes = runWaybill({"describe", "--config", file}).output;
        const auto named = findAll(readFile(SOURCE_DIRECTORY "/docs/plugins.md"), R"re("(acme\.\w+)")re");
        CPPUNIT_ASSERT(!named.empty());
        for (const auto& name : named)
            ASSERT_CONTAINS(classes, name);
    }

    void mistakesAreFound() {
        const Scratch folder;
        folder.write("b.md", "# What's `new`?\n```sh\n# Comment\n```\n## Twin\n## Twin\n");
        ASSERT_IS(brokenLinksOf(folder.write("a.md", "# Top\n[1](#top) [2](b.md#whats-new) [3](b.md#twin-1)\n"
                                                     "[4](c.md) [5](b.md#comment) [6](#twin)")),
                  "a.md: c.md\na.md: b.md#comment\na.md: #twin\n");
        ASSERT_CONTAINS(mistakesIn(xml::set("queueIntervall", "1")), "no setting 'queueIntervall'");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(PagesTest);

} // namespace waybill::test
