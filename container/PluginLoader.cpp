#include "container/PluginLoader.h"

#include "container/Findings.h"
#include "container/Plugin.h"
#include "container/SourceFiles.h"
#include "container/TypeRegistry.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <link.h>
#include <mutex>
#include <set>

namespace waybill {
namespace {

namespace fs = std::filesystem;

std::string describe(const PluginAbi& abi) {
    const auto pocoPart = [&](int shift) { return std::to_string((abi.poco >> shift) & 0xff); };
    return "Waybill ABI " + std::to_string(abi.waybill) + ", POCO " + pocoPart(24) + '.' + pocoPart(16) +
           '.' + pocoPart(8) + ", standard library ABI " + std::to_string(abi.standardLibrary);
}

/// dlopen maps a half-copied library and dies of SIGBUS. The section table is the last part of a whole one.
void checkComplete(const std::string& file) {
    if (!fs::is_regular_file(file))
        throw std::runtime_error("it is not a regular file");
    std::FILE* in = std::fopen(file.c_str(), "rbe");
    if (in == nullptr)
        throw std::system_error(errno, std::generic_category());
    ElfW(Ehdr) header{};
    const bool hasHeader = std::fread(&header, sizeof header, 1, in) == 1;
    std::fclose(in);
    if (!hasHeader || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        throw std::runtime_error("it is not a shared library");
    if (header.e_ehsize == sizeof header &&
        header.e_shoff + header.e_shnum * header.e_shentsize > fs::file_size(file))
        throw std::runtime_error("the file is cut short");
}

/// The version of a library that the process runs: the first that it loaded from its path.
struct Library {
    void* handle;
    std::string hash;
};

Library loadOnce(const std::string& file) {
    static std::mutex mutex;
    static std::map<std::string, Library> libraries;
    const std::lock_guard lock(mutex);
    if (const auto known = libraries.find(file); known != libraries.end())
        return known->second;
    checkComplete(file);
    const std::string hash = fileHash(file);
    // Poco::SharedLibrary binds lazily, which would turn a missing symbol into a crash at its first use.
    void* const handle = ::dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (handle == nullptr)
        throw std::runtime_error(::dlerror());
    return libraries[file] = {handle, hash};
}

template <typename Function>
Function* entryPoint(const Library& library, const std::string& name) {
    void* const symbol = ::dlsym(library.handle, name.c_str());
    if (symbol == nullptr)
        throw std::runtime_error("it has no " + name + "; a plugin defines that with WAYBILL_PLUGIN");
    return reinterpret_cast<Function*>(symbol);
}

void checkAbi(const PluginAbi* abi) {
    const bool readable = abi != nullptr && abi->size == sizeof(PluginAbi);
    if (!readable || std::memcmp(abi, &compiledAbi, sizeof(PluginAbi)) != 0)
        throw std::runtime_error("it was built for " + (readable ? describe(*abi) : "another Waybill") +
                                 ", but this program has " + describe(compiledAbi) + "; rebuild it");
}

} // namespace

fs::path PluginLoader::shippedDirectory() {
    std::error_code missing;
    const fs::path home = fs::read_symlink("/proc/self/exe", missing).parent_path();
    if (missing)
        return {};
    for (const fs::path& candidate : {home / "plugins", home.parent_path() / "lib/waybill/plugins"})
        if (fs::is_directory(candidate, missing))
            return candidate;
    return {};
}

void PluginLoader::loadDirectory(const fs::path& directory, const Location& where) {
    std::set<std::string> files;
    try {
        for (const auto& entry : fs::directory_iterator(directory))
            if (entry.path().extension() == ".so" && !entry.path().filename().native().starts_with('.'))
                files.insert(entry.path());
    } catch (const fs::filesystem_error& error) {
        throw ConfigError(where, "cannot read the plugin directory " + directory.string() + ": " +
                                     error.code().message());
    }
    Findings findings;
    for (const std::string& file : files) {
        try {
            loadLibrary(file, where);
        } catch (const ConfigError& error) {
            findings.add(error);
        }
    }
    if (!findings.errors().empty())
        throw ConfigError(findings.errors());
}

void PluginLoader::loadLibrary(const fs::path& file, const Location& where) {
    try {
        const std::string path = fs::canonical(file);
        if (std::find(_loaded.begin(), _loaded.end(), path) != _loaded.end())
            return;
        const Library library = loadOnce(path);
        if (_files != nullptr)
            _files->record(SourceFile::Kind::Library, file, library.hash);
        checkAbi(entryPoint<const PluginAbi*()>(library, "waybill_plugin_abi")());
        _types.addFrom(path, entryPoint<void(TypeRegistry&)>(library, "waybill_plugin_register"));
        _loaded.push_back(path);
    } catch (...) {
        throw ConfigError::fromCurrent(where, "cannot load the plugin " + file.string() + ": ");
    }
}

} // namespace waybill
