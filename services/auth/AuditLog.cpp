#include "services/auth/AuditLog.h"

#include "container/Folders.h"
#include "container/Secrets.h"
#include "container/SourceFiles.h"
#include "container/Text.h"
#include "services/net/Ascii.h"
#include "services/queue/Clock.h"
#include "services/store/File.h"

#include <Poco/JSON/Object.h>
#include <Poco/JSON/Parser.h>
#include <Poco/Logger.h>
#include <Poco/String.h>
#include <fcntl.h>

#include <sstream>
#include <utility>

namespace waybill {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t maxFieldBytes = 16 << 10;
constexpr std::size_t nameDigits = 16;

/// Readable on a terminal, but for the line ends and tabs of a patch.
std::string printable(const std::string& text, const AuditEntry& entry) {
    const std::string masked = entry.masksSecrets ? maskSecrets(text) : text;
    std::string result;
    for (std::size_t at = 0; at < masked.size() && result.size() < maxFieldBytes;) {
        const auto end = std::min(masked.find_first_of("\n\t", at), masked.size());
        result += escapeUnprintable(std::string_view(masked).substr(at, end - at), maxFieldBytes);
        result += masked.substr(end, 1);
        at = end + 1;
        if (at < masked.size() && result.size() >= maxFieldBytes)
            result += "...";
    }
    return result;
}

std::string lineOf(const AuditEntry& entry) {
    Poco::JSON::Object object(Poco::JSON_PRESERVE_KEY_ORDER);
    object.set("time", timeText(systemClock().wall()));
    object.set("who", printable(entry.who, entry));
    object.set("action", printable(entry.action, entry));
    object.set("subject", printable(entry.subject, entry));
    object.set("outcome", std::string(nameOf(entry.outcome)));
    object.set("detail", printable(entry.detail, entry));
    std::ostringstream line;
    object.stringify(line);
    return line.str();
}

/// None for a line that a crash has cut. One whose sync has failed can leave zeros before the next.
std::optional<AuditEntry> entryOf(const std::string& line) try {
    const auto object =
        Poco::JSON::Parser().parse(line.substr(line.rfind('\0') + 1)).extract<Poco::JSON::Object::Ptr>();
    const auto field = [&](const char* key) { return object->getValue<std::string>(key); };
    AuditEntry entry{field("who"), field("action"), field("subject"), {}, field("detail"), field("time")};
    for (const auto outcome : {AuditEntry::Outcome::Refused, AuditEntry::Outcome::Failed})
        if (field("outcome") == nameOf(outcome))
            entry.outcome = outcome;
    return entry;
} catch (const Poco::Exception&) {
    return std::nullopt;
}

} // namespace

std::string_view nameOf(AuditEntry::Outcome outcome) {
    using enum AuditEntry::Outcome;
    return outcome == Done ? "done" : outcome == Refused ? "refused" : "failed";
}

void AuditLog::record(const AuditEntry& entry) noexcept {
    const std::lock_guard lock(_mutex);
    const std::string line = lineOf(entry);
    if (entry.outcome == AuditEntry::Outcome::Refused && !hasRoomForRefusal(line.size()))
        return Poco::Logger::get("audit").warning("too many refusals for the audit log: " +
                                                  escapeUnprintable(line, 512));
    try {
        append(line + '\n');
    } catch (...) {
        Poco::Logger::get("audit").error("cannot write the audit log (" + currentErrorText() + "): " + line);
    }
}

bool AuditLog::hasRoomForRefusal(std::size_t bytes) {
    if (const auto now = std::chrono::steady_clock::now(); now >= _hourEnd) {
        _hourEnd = now + std::chrono::hours(1);
        _refusalBytes = 0;
    }
    return (_refusalBytes += bytes) <= _limits.refusalBytesPerHour;
}

void AuditLog::append(const std::string& line) {
    createFolder(_folder);
    auto known = starts();
    std::uint64_t start = known.empty() ? 0 : known.back();
    std::uint64_t size = known.empty() ? 0 : fs::file_size(fileAt(start));
    if (size >= _limits.fileBytes) {
        start += std::exchange(size, 0);
        for (; known.size() >= _limits.files; known.erase(known.begin()))
            fs::remove(fileAt(known.front()));
    }

    File file(fileAt(start), O_RDWR | O_CREAT | O_APPEND);
    char last = '\n';
    // The name is synced first, so that a file with lines in it is known to be on disk.
    if (size == 0)
        File::syncDirectory(_folder);
    else
        file.read(size - 1, {&last, 1});
    file.append(last == '\n' ? line : '\n' + line);
    file.sync();
}

AuditPage AuditLog::read(std::uint64_t from, std::size_t limit, const std::string& filter) const {
    std::unique_lock lock(_mutex);
    auto known = starts();
    std::erase_if(known, [&](std::uint64_t start) { return from != 0 && start >= from; });
    if (known.empty())
        return {};
    const std::string bytes = readWholeFile(fileAt(known.back()), {});
    lock.unlock();

    AuditPage page;
    const std::string wanted = Poco::toLower(filter);
    std::size_t end = from == 0 ? bytes.size() : std::min<std::uint64_t>(bytes.size(), from - known.back());
    while (end > 0 && page.entries.size() < limit) {
        const std::size_t begin = end == 1 ? 0 : bytes.rfind('\n', end - 2) + 1;
        const std::string line = bytes.substr(begin, end - begin);
        if (Poco::toLower(line).find(wanted) != std::string::npos)
            if (auto entry = entryOf(line))
                page.entries.push_back(std::move(*entry));
        end = begin;
    }
    if (end > 0 || known.size() > 1)
        page.next = known.back() + end;
    return page;
}

std::vector<std::uint64_t> AuditLog::starts() const {
    std::vector<std::uint64_t> all;
    std::error_code none;
    for (const auto& entry : fs::directory_iterator(_folder, none))
        if (const auto start = parseDigits(entry.path().stem().native());
            start && entry.path() == fileAt(*start))
            all.push_back(*start);
    std::sort(all.begin(), all.end());
    return all;
}

fs::path AuditLog::fileAt(std::uint64_t start) const {
    const std::string digits = std::to_string(start);
    return _folder / (std::string(nameDigits - std::min(nameDigits, digits.size()), '0') + digits + ".jsonl");
}

} // namespace waybill
