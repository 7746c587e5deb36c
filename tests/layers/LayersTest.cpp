#include "tests/support/Expect.h"
#include "tests/support/Scratch.h"

#include <algorithm>
#include <map>
#include <set>
#include <sstream>
#include <vector>

namespace waybill::test {
namespace {

namespace fs = std::filesystem;
using Prefixes = std::vector<std::string_view>;

/// As in docs/architecture.md: each may include only those before it.
const Prefixes layers{"container/",
                      "plugins/sdk/",
                      "services/log/",
                      "services/net/",
                      "services/queue/",
                      "services/store/",
                      "services/store/postgres/",
                      "services/auth/",
                      "services/link/",
                      "services/message/",
                      "services/message/edit/",
                      "services/mqsc/",
                      "services/agmq/",
                      "services/mqrest/",
                      "services/mqrest/admin/",
                      "services/stomp/",
                      "services/harness/",
                      "services/admin/",
                      "services/admin/central/",
                      "services/app/"};

const Prefixes frontEnds{"services/agmq/", "services/mqrest/", "services/stomp/"};
const Prefixes databases{"sqlite3.h", "libpq-fe.h", "Poco/Data/"};

/// The files in `of` may include nothing in `banned`, but for what is in `spared` or in their own folder.
struct Ban {
    const char* reason;
    Prefixes of;
    Prefixes banned;
    Prefixes spared;
};

const std::vector<Ban> bans{
    {"a plugin sees only the SDK and the container",
     {"plugins/"},
     {"plugins/", "services/"},
     {"plugins/sdk/", "plugins/common/"}},
    {"the SDK and its template are installed without the shipped plugins",
     {"plugins/sdk/", "plugins/template/"},
     {"plugins/common/"}},
    {"this layer knows nothing of messages", {"services/log/", "services/net/"}, {"plugins/"}},
    {"the engine has no sockets",
     {"services/queue/"},
     {"services/net/", "Poco/Net/", "sys/socket.h", "netinet/", "netdb.h", "openssl/ssl.h", "boost/asio"},
     {"services/net/ShortWait.h", "services/net/ThreadName.h"}},
    {"SQL stays in the stores", {""}, databases},
    {"the engine's core is private", {""}, {"services/queue/core/"}},
    {"front ends do not include each other", frontEnds, frontEnds},
    {"front ends reach the store through the engine", frontEnds, {"services/store/"}},
    {"the product does not include its tests", {""}, {"tests/"}},
};

bool isIn(std::string_view path, const Prefixes& prefixes) {
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [&](std::string_view prefix) { return path.starts_with(prefix); });
}

/// The innermost one; the end if there is none.
Prefixes::const_iterator layerOf(std::string_view path) {
    auto found = layers.end();
    for (auto layer = layers.begin(); layer != layers.end(); ++layer)
        if (path.starts_with(*layer))
            found = layer;
    return found;
}

/// The folder that may always use the header: `services/queue/` for all that lies below that.
std::string_view homeOf(std::string_view path) {
    if (isIn(path, databases))
        return "services/store/";
    return path.substr(0, path.find('/', path.find('/') + 1) + 1);
}

/// Empty if the file may include the header.
std::string objectionTo(std::string_view file, std::string_view header) {
    if (header.find("..") != std::string_view::npos)
        return "a header is named by its path from the root";
    const bool isAtHome = !homeOf(header).empty() && file.starts_with(homeOf(header));
    for (const Ban& ban : bans)
        if (!isAtHome && isIn(file, ban.of) && isIn(header, ban.banned) && !isIn(header, ban.spared))
            return ban.reason;
    if (layerOf(file) == layers.end())
        return file.starts_with("plugins/") ? "" : "the folder is in no layer";
    if (isIn(header, {"plugins/", "services/"}) && layerOf(header) > layerOf(file))
        return "a layer uses only those before it";
    return {};
}

/// Empty for any other line.
std::string includedBy(std::string line) {
    std::erase_if(line, [](char letter) { return letter == ' ' || letter == '\t'; });
    constexpr std::string_view directive = "#include";
    if (!line.starts_with(directive) || line.size() == directive.size())
        return {};
    line.erase(0, directive.size() + 1);
    return line.substr(0, line.find_first_of("\">"));
}

/// The class or enum whose definition begins on that line, outside any other. Empty for any other line.
std::string typeDefinedBy(const std::string& line) {
    if (!isIn(line, {"class ", "struct ", "enum class "}) || line.find('{') == std::string::npos)
        return {};
    const std::size_t begin = line.find(' ', line.starts_with("enum") ? 5 : 0) + 1;
    const std::string name = line.substr(begin, line.find(' ', begin) - begin);
    return name.find('<') == std::string::npos ? name : "";
}

struct Survey {
    explicit Survey(const fs::path& root) {
        for (const char* folder : {"container", "plugins", "services"})
            for (const auto& entry : fs::recursive_directory_iterator(root / folder))
                if (entry.path().extension() == ".h" || entry.path().extension() == ".cpp")
                    read(entry.path().lexically_relative(root), readFile(entry.path()));
    }

    void read(const std::string& file, const std::string& text) {
        std::istringstream lines(text);
        int number = 0;
        std::vector<std::string> namespaces;
        for (std::string line; std::getline(lines, line);) {
            ++number;
            if (line.starts_with("namespace ") && line.ends_with('{'))
                namespaces.push_back(line.substr(10, line.find_first_of(" {", 10) - 10));
            else if (line.starts_with("} // namespace") && !namespaces.empty())
                namespaces.pop_back();
            else if (const std::string type = typeDefinedBy(line); !type.empty())
                noteType(file, namespaces, type);
            const std::string header = includedBy(line);
            if (header.empty())
                continue;
            layersSeen.insert(layerOf(file));
            if (const std::string objection = objectionTo(file, header); !objection.empty())
                report << file << ':' << number << ": " << header << ": " << objection << '\n';
        }
    }

    /// Of two types with one name, the linker silently gives both the inline members of one.
    void noteType(const std::string& file, const std::vector<std::string>& namespaces,
                  const std::string& type) {
        std::string name;
        for (const auto& scope : namespaces) {
            if (scope.empty())
                return;
            name += scope + "::";
        }
        if (const auto [first, isNew] = filesOfTypes.emplace(name + type, file); !isNew)
            report << file << ": " << first->first << " is also defined in " << first->second << '\n';
    }

    std::map<std::string, std::string> filesOfTypes;
    std::set<Prefixes::const_iterator> layersSeen;
    std::ostringstream report;
};

} // namespace

class LayersTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(LayersTest);
    CPPUNIT_TEST(theSourcesKeepToTheirLayers);
    CPPUNIT_TEST(theDocsListTheSameLayers);
    CPPUNIT_TEST(aWrongIncludeIsFound);
    CPPUNIT_TEST(twoTypesWithOneNameAreFound);
    CPPUNIT_TEST_SUITE_END();

    void theSourcesKeepToTheirLayers() {
        const Survey survey(SOURCE_DIRECTORY);
        ASSERT_IS(survey.report.str(), "");
        for (auto layer = layers.begin(); layer != layers.end(); ++layer)
            CPPUNIT_ASSERT_MESSAGE("no source in " + std::string(*layer), survey.layersSeen.contains(layer));
    }

    void theDocsListTheSameLayers() {
        const std::string page = readFile(SOURCE_DIRECTORY "/docs/architecture.md");
        std::size_t at = 0;
        for (const std::string_view layer : layers) {
            at = page.find("| `" + std::string(layer) + '`', at);
            CPPUNIT_ASSERT_MESSAGE(std::string(layer) + " is missing or out of order",
                                   at != std::string::npos);
        }
    }

    void twoTypesWithOneNameAreFound() {
        const Scratch tree;
        tree.write("container/A.h", "namespace w {\nclass Twin : public Base {\n");
        tree.write("plugins/sdk/A.h", "namespace w::sdk {\nstruct Twin {\n");
        tree.write("services/app/A.cpp",
                   "namespace w {\nclass Twin;\nnamespace {\nstruct Twin {\n} // namespace\nstruct Twin {\n");
        ASSERT_IS(Survey(tree.path()).report.str(),
                  "services/app/A.cpp: w::Twin is also defined in container/A.h\n");
    }

    void aWrongIncludeIsFound() {
        const struct {
            std::string file;
            std::string include;
            std::string objection;
        } mistakes[] = {
            {"container/A.h", "\"plugins/sdk/Message.h\"", "only those before it"},
            {"container/edit/A.cpp", "\"services/net/Ascii.h\"", "only those before it"},
            {"plugins/echo/A.cpp", "\"services/net/HttpCaller.h\"", "only the SDK"},
            {"plugins/echo/A.cpp", "\"plugins/exec/Run.h\"", "only the SDK"},
            {"plugins/template/A.cpp", "\"plugins/common/File.h\"", "without the shipped plugins"},
            {"services/log/A.cpp", "\"plugins/sdk/Message.h\"", "nothing of messages"},
            {"services/net/tls/A.cpp", "<services/queue/Engine.h>", "only those before it"},
            {"services/queue/core/A.cpp", "\"services/net/EventLoop.h\"", "no sockets"},
            {"services/queue/A.h", "<Poco/Net/StreamSocket.h>", "no sockets"},
            {"services/queue/A.cpp", "<sqlite3.h>", "SQL stays"},
            {"services/queue/A.cpp", "\"services/store/File.h\"", "only those before it"},
            {"services/store/A.cpp", "\"services/store/postgres/Term.h\"", "only those before it"},
            {"services/link/A.cpp", "\"services/message/Broker.h\"", "only those before it"},
            {"services/stomp/A.cpp", "\"services/agmq/Table.h\"", "each other"},
            {"services/stomp/A.cpp", "\"../agmq/Table.h\"", "from the root"},
            {"services/mqrest/admin/A.cpp", "\"services/queue/core/Lane.h\"", "core is private"},
            {"services/agmq/A.cpp", "\"services/store/SqliteStore.h\"", "through the engine"},
            {"services/app/A.cpp", "\"plugins/common/File.h\"", "only those before it"},
            {"services/app/A.cpp", "\"tests/support/Scratch.h\"", "its tests"},
            {"services/amqp/A.cpp", "<string>", "in no layer"},
        };
        for (const auto& mistake : mistakes) {
            const Scratch tree;
            for (const std::string folder : {"container", "plugins/sdk", "services/app"})
                tree.write(folder + "/Right.h", "#include \"container/Text.h\"\n");
            tree.write(mistake.file,
                       "// #include \"tests/A.h\"\n  # include " + mistake.include + " // why\n");
            const std::string report = Survey(tree.path()).report.str();
            ASSERT_CONTAINS(report, mistake.file + ":2: ");
            ASSERT_CONTAINS(report, mistake.objection);
            ASSERT_IS(std::count(report.begin(), report.end(), '\n'), 1);
        }
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(LayersTest);

} // namespace waybill::test
