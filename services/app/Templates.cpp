#include "services/app/Templates.h"

#include "container/Folders.h"
#include "container/Text.h"
#include "container/Xml.h"
#include "services/app/Loading.h"

#include <Poco/String.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <set>

namespace waybill {
namespace {

namespace fs = std::filesystem;

/// The contents, by name.
using Files = std::map<std::string, std::string>;

/// The program is at the top of a build tree, or in bin/ of an installation.
fs::path packageDirectory(const fs::path& program) {
    const fs::path home = program.parent_path();
    const fs::path package = "lib/cmake/Waybill";
    for (const fs::path& prefix : {home, home.parent_path()})
        if (exists(prefix / package / "WaybillConfig.cmake"))
            return prefix / package;
    throw std::runtime_error("the SDK is not installed: there is no " +
                             (home.parent_path() / package).string());
}

void fillFolder(const fs::path& folder, const Files& files) {
    if (folder.empty())
        throw UsageError("the name of the folder is empty");
    std::error_code error;
    if (exists(folder, error) && !(is_directory(folder) && is_empty(folder)))
        throw std::runtime_error(folder.string() + " exists and is not an empty folder; nothing was written");
    create_directories(folder, error);
    if (error)
        throw std::system_error(error, "cannot create " + folder.string());
    for (const auto& [name, content] : files)
        if (std::ofstream out(folder / name, std::ios::binary); !(out << content << std::flush))
            failOnPath(errno, "write", folder / name);
}

/// Throws UsageError if the files have no such property.
void setDefault(Files& files, const std::string& property, const std::string& value) {
    constexpr std::string_view opening = "<Property name=\"";
    constexpr std::string_view middle = "\" default=\"";
    std::set<std::string> known;
    for (auto& [file, text] : files)
        for (auto at = text.find(opening); at != std::string::npos; at = text.find(opening, at)) {
            const auto nameBegin = at + opening.size();
            const auto nameEnd = text.find(middle, nameBegin);
            at = nameEnd + middle.size();
            if (*known.insert(text.substr(nameBegin, nameEnd - nameBegin)).first == property)
                text.replace(at, text.find('"', at) - at, escapeXml(value));
        }
    if (!known.contains(property))
        throw UsageError("the configuration has no property " + quote(property) +
                         suggestion(property, {known.begin(), known.end()}));
}

} // namespace

int initCommand(const CommandLine& line) {
    if (line.has("properties"))
        throw UsageError("'init' takes its values from -D only");
    Files files{
#include "ShippedConfiguration.inc"
    };
    setDefault(files, "data", "data");
    for (const auto& [name, value] : line.properties) {
        // In the file, it would no longer be relative to the working directory.
        const bool isRelative = name == "data" && !value.empty() && fs::path(value).is_relative();
        setDefault(files, name, isRelative ? fs::weakly_canonical(fs::absolute(value)).string() : value);
    }

    const fs::path folder = line.arguments.front();
    fillFolder(folder, files);
    try {
        loadConfiguration({{folder / "factory.xml"}, {{"offline", ""}}}, nullptr);
    } catch (...) {
        for (const auto& file : files)
            remove(folder / file.first);
        throw;
    }
    std::cout << "Wrote a configuration in " << folder.string() << ". There, run:\n\n"
              << "  waybill run factory.xml\n"
                 "  curl -d 'Hello' http://127.0.0.1:7770/Inbox/greeting.txt\n"
                 "  waybill get factory.xml Inbox\n";
    return success;
}

int newPluginCommand(const CommandLine& line) {
    const fs::path program = fs::read_symlink("/proc/self/exe");
    const fs::path package = packageDirectory(program);
    Files files{
#include "PluginTemplate.inc"
    };
    for (auto& [name, content] : files) {
        Poco::replaceInPlace(content, "@VERSION@", WAYBILL_VERSION);
        Poco::replaceInPlace(content, "@PACKAGE@", package.c_str());
    }
    const fs::path folder = line.arguments.front();
    fillFolder(folder, files);
    std::cout << "Wrote a plugin project in " << folder.string() << ". There, run:\n\n"
              << "  cmake -B build\n"
                 "  cmake --build build --target all test\n"
              << "  " << program.string() << " run factory.xml\n"
              << "  curl -d '3 widgets' http://127.0.0.1:7771/Orders/first.txt\n";
    return success;
}

} // namespace waybill
