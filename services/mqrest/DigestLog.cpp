#include "services/mqrest/DigestLog.h"

#include "container/Folders.h"
#include "container/Text.h"
#include "services/auth/Base64.h"
#include "services/mqrest/Ids.h"

#include <Poco/Logger.h>

#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <utility>

namespace waybill::mqrest {
namespace {

constexpr const char* newer = "correlation-ids";
constexpr const char* older = "correlation-ids.old";

constexpr std::hash<std::string> hashOf{};

} // namespace

// A line is a text in Base64. One that was cut short has another digest, so it does no harm.
DigestLog::DigestLog(std::filesystem::path folder, CorrelationIds& ids, std::size_t capacity)
    : _folder(std::move(folder)), _capacity(capacity) {
    for (const char* name : {older, newer}) {
        _kept.clear();
        std::ifstream lines(_folder / name);
        for (std::string line; std::getline(lines, line);) {
            if (const std::string text = decodeBase64(line).value_or(""); !text.empty()) {
                ids.format({.correlationId = text}, 1);
                _kept.insert(hashOf(text));
            }
        }
    }
}

void DigestLog::keep(const std::vector<std::string>& texts) {
    const std::lock_guard lock(_mutex);
    std::unordered_set<std::size_t> added;
    try {
        if (_kept.size() >= _capacity) {
            _kept.clear();
            std::filesystem::rename(_folder / newer, _folder / older);
        }
        std::string lines;
        for (const std::string& text : texts)
            if (!_kept.contains(hashOf(text)) && added.insert(hashOf(text)).second)
                lines.append("\n").append(encodeBase64(text));
        if (lines.empty())
            return;
        append(lines);
        _kept.merge(added);
        _failing = false;
    } catch (const std::runtime_error& error) {
        if (!std::exchange(_failing, true))
            Poco::Logger::get("MqRestService")
                .warning("long correlation ids will not outlast a restart: " +
                         escapeForLog(error.what(), 4096));
    }
}

void DigestLog::append(const std::string& lines) const {
    const std::filesystem::path path = _folder / newer;
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "ae"), std::fclose);
    if (!file || std::fputs(lines.c_str(), file.get()) == EOF || std::fflush(file.get()) != 0 ||
        ::fdatasync(::fileno(file.get())) != 0)
        failOnPath(errno, "write", path);
    if (_kept.empty())
        syncFolder(_folder);
}

} // namespace waybill::mqrest
