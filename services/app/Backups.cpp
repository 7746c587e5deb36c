#include "services/app/Backups.h"

#include "container/DataDirectory.h"
#include "container/Text.h"
#include "services/admin/Wording.h"
#include "services/app/Loading.h"
#include "services/app/NewFile.h"
#include "services/app/Output.h"
#include "services/message/Json.h"
#include "services/store/Archive.h"

#include <iostream>

namespace waybill {
namespace {

namespace fs = std::filesystem;

/// Draws a bar for as long as it lives.
ArchiveProgress progressOf(const char* label, const fs::path& archive) {
    return [bar = std::make_shared<ProgressBar>(label), size = fs::file_size(archive)](std::uint64_t done) {
        bar->show(done, size);
    };
}

int report(const CommandLine& line, const fs::path& archive, const ArchiveFacts& facts) {
    const auto size = fs::file_size(archive);
    if (line.has("json"))
        std::cout << Json()
                         .text("file", archive.native())
                         .text("of", facts.note)
                         .number("bytes", size)
                         .number("bodyFiles", facts.bodyFiles)
                         .finish();
    else
        std::cout << archive.string() << " is a sound backup of " << escapeForLog(facts.note) << ": "
                  << admin::sizeText(size) << ", with " << admin::counted(facts.bodyFiles, "body file")
                  << '\n';
    return success;
}

} // namespace

int backupCommand(const CommandLine& line) {
    const fs::path archive = line.arguments.at(1);
    refuseExisting(archive);
    const ControlClient client(line);
    NewFile file(archive.parent_path());
    download(client, {"POST", "backup"}, "backup", [&](std::string_view piece) { file.append(piece); });
    const ArchiveFacts facts = verifyArchive(file.draft(), progressOf("verify", file.draft()));
    if (!file.keepAs(archive.filename()))
        throw std::runtime_error(archive.string() + " exists already");
    return report(line, archive, facts);
}

int restoreCommand(const CommandLine& line) {
    const fs::path archive = line.arguments.at(1);
    if (!fs::is_regular_file(archive))
        throw std::runtime_error("there is no file " + archive.string());
    if (line.has("verify-only")) {
        const ArchiveFacts facts = verifyArchive(archive, progressOf("verify", archive));
        return report(line, archive, facts);
    }
    if (isUrl(line.arguments.front()))
        throw UsageError("a restore needs the stopped server's configuration or data directory, not a URL");

    const fs::path directory = findDataDirectory(line);
    const DataDirectory held(directory);
    const ArchiveFacts facts =
        restoreArchive(archive, directory, line.has("replace"), progressOf("restore", archive));
    if (line.has("json")) {
        std::cout << Json()
                         .text("of", facts.note)
                         .number("messages", facts.messages)
                         .textIfAny("setAside", facts.setAside.native())
                         .finish();
        return success;
    }
    std::cout << "restored " << admin::counted(facts.messages, "message") << " of "
              << escapeForLog(facts.note) << " into " << directory.string() << '\n';
    if (!facts.setAside.empty())
        std::cout << "the store that was there is in " << facts.setAside.string() << '\n';
    return success;
}

} // namespace waybill
