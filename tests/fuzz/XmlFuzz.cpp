#include "container/ConfigError.h"
#include "container/Findings.h"
#include "container/HostAccess.h"
#include "container/Text.h"
#include "container/edit/EditableElement.h"
#include "tests/fuzz/Fuzz.h"
#include "tests/unit/container/Samples.h"

#include <dlfcn.h>

/// The input is an edit over the network: of the service's file if it starts with `<Configure>`, and else of
/// the main one. If it has no `<`, it is a properties file. It is loaded offline, which opens no plugin, with
/// classes that open nothing, and may reach the host only as the unedited files do.
namespace waybill::fuzz {
namespace {

/// While an input is loaded, the only folder whose files may be opened.
const std::filesystem::path* confinement = nullptr;

struct EditedSite : test::Site {
    EditedSite() {
        loader.setOffline(true);
        folder.write("table.csv", "a\n");
        folder.write("other.csv", "not for an edit to read\n");
        unedited = loader.attempt(mainFile, properties).hostAccess;
    }

    const Properties properties{{"id", "A"}, {"port", "7"}};
    const std::filesystem::path mainFile = folder.write(
        "factory.xml", "<Configure class='ServiceFactory'><Call name='addService'><Arg>Sample</Arg>"
                       "<Arg>sample.xml</Arg></Call></Configure>");
    const std::filesystem::path serviceFile =
        folder.write("sample.xml", "<Configure><Set name='table'>table.csv</Set><Set name='password'><Secret "
                                   "file='secret'/></Set><Call name='run'><Arg>x</Arg></Call></Configure>");
    std::shared_ptr<const HostAccess> unedited;
};

void checkEvaluation(std::string_view input) {
    static EditedSite site;
    site.events.clear();
    const auto& edited = input.starts_with("<Configure>") ? site.serviceFile : site.mainFile;
    confinement = &site.folder.path();
    const LoadAttempt attempt =
        site.loader.attempt(site.mainFile, site.properties,
                            {{std::filesystem::canonical(edited), std::string(input)}}, site.unedited);
    confinement = nullptr;

    require(attempt.errors.size() <= Findings::maxErrors, "the errors are bounded");
    for (const Diagnostic& error : attempt.errors) {
        requireOneLine(error.message, 8192);
        require(!error.where.file.empty(), "an error names its file", error.message);
    }
    for (const Diagnostic& warning : attempt.configuration.plan->warnings())
        requireOneLine(warning.message, 8192);
    for (const SourceFile& file : attempt.configuration.plan->files())
        require(file.path == site.mainFile || file.path == site.serviceFile ||
                    file.path == site.folder.path() / "table.csv",
                "an edit reads no new file", file.path.native());
}

std::string textIn(const XmlNode& element) {
    std::string text;
    for (const XmlNode& child : element.children)
        text += child.text;
    return text;
}

void checkEditing(const std::string& document) {
    std::unique_ptr<EditableElement> root;
    try {
        root = EditableElement::parse(document, "f.xml");
    } catch (const ConfigError&) {
        return;
    }
    requireSame(root->xml(), document, "an element keeps its bytes");

    const std::string value = 'x' + document.substr(0, 40) + 'x';
    const std::size_t before = root->children().size();
    EditableElement* added = nullptr;
    try {
        added = &root->append("<Set name='added'/>");
        added->setValue(value);
    } catch (const ConfigError& error) {
        const auto isPrintable = [](char letter) { return letter >= ' ' && letter <= '~'; };
        return require(!added || !std::all_of(value.begin(), value.end(), isPrintable),
                       "any printable value is taken", error.what());
    }
    const XmlNode again = parseDecodedXml(root->xml(), "f.xml");
    std::vector<const XmlNode*> elements;
    for (const XmlNode& child : again.children)
        if (!child.isText())
            elements.push_back(&child);
    require(elements.size() == before + 1, "a value adds no element", root->xml());
    requireSame(textIn(*elements.back()), value, "a value reads back");
}

std::string propertiesIn(std::string_view bytes) {
    std::string text;
    try {
        for (const auto& [name, value] : parseProperties(bytes, "f.properties"))
            text += field(name) + field(value);
    } catch (const ConfigError& error) {
        requireOneLine(error.errors().at(0).message);
        return "refused at " + error.errors().at(0).where.text();
    }
    return text;
}

} // namespace

void check(std::string_view input) {
    if (input.find('<') != std::string_view::npos) {
        checkEvaluation(input);
        if (isUtf8Text(input))
            checkEditing(std::string(input));
    } else if (const std::string properties = propertiesIn(input); isFromUnix(input) && isUtf8Text(input)) {
        requireSame(propertiesIn(asFromWindows(input)), properties, "a file from Windows reads the same");
    }
}

} // namespace waybill::fuzz

/// File streams open through this, so a fault in the guard ends the run before it leaves the folder.
extern "C" FILE* fopen64(const char* filename, const char* modes) {
    using waybill::fuzz::confinement;
    waybill::fuzz::require(!confinement || std::filesystem::path(filename).parent_path() == *confinement,
                           "an edit opens nothing outside its folder", filename);
    return reinterpret_cast<decltype(&fopen64)>(dlsym(RTLD_NEXT, "fopen64"))(filename, modes);
}
