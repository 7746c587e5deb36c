#include "services/app/Verify.h"

#include "container/DataDirectory.h"
#include "container/Text.h"
#include "services/admin/Wording.h"
#include "services/app/Loading.h"
#include "services/app/Migrate.h"
#include "services/app/Output.h"
#include "services/message/Json.h"
#include "services/store/postgres/PostgresStore.h"
#include "services/store/repair/Repair.h"

#include <iostream>

namespace waybill {
namespace {

Repair examine(const CommandLine& line) {
    if (isUrl(line.arguments.front()))
        throw UsageError("'verify' needs the stopped server's configuration or data directory, not a URL");
    ProgressBar bar("verify");
    const auto show = [&](std::uint64_t done, std::uint64_t total) { bar.show(done, total); };

    std::filesystem::path directory = line.arguments.front();
    if (!is_directory(directory)) {
        const auto plan = loadConfiguration(line, nullptr).plan;
        if (const auto settings = plan->find<PostgresSettings>()) {
            if (line.has("repair"))
                throw UsageError("a store on PostgreSQL is repaired with PostgreSQL's own tools");
            return {checkStore(*holdDatabase(*settings), show)};
        }
        directory = plan->dataDirectory();
    }
    if (!is_directory(directory))
        throw std::runtime_error("there is no store in " + directory.string());
    const DataDirectory held(directory);
    StoreFindings findings = verifyStore(directory, show);
    return line.has("repair") && !findings.faults.empty() ? repairStore(directory, {.progress = show})
                                                          : Repair{std::move(findings)};
}

} // namespace

int verifyCommand(const CommandLine& line) {
    const auto [findings, setAside] = examine(line);
    const bool isSound = findings.faults.empty() || !setAside.empty();
    if (line.has("json")) {
        std::cout << Json()
                         .flag("sound", isSound)
                         .number("messages", findings.sound.messages)
                         .number("bytes", findings.sound.bytes)
                         .number("damagedDeadLetters", findings.damagedDeadLetters)
                         .texts("faults", findings.faults)
                         .textIfAny("setAside", setAside.native())
                         .finish();
        return isSound ? success : failure;
    }
    for (const std::string& fault : findings.faults)
        std::cout << escapeForLog(fault, 4096) << '\n';
    std::cout << "the store "
              << (!isSound           ? "is damaged"
                  : setAside.empty() ? "is sound"
                                     : "has been repaired")
              << ": " << admin::counted(findings.sound.messages, "message") << " ("
              << admin::sizeText(findings.sound.bytes) << ") can be read";
    if (findings.damagedDeadLetters != 0)
        std::cout << ", and " << admin::counted(findings.damagedDeadLetters, "dead letter") << " cannot";
    std::cout << '\n';
    if (!setAside.empty())
        std::cout << "the damaged store is in " << setAside.string() << '\n';
    return isSound ? success : failure;
}

} // namespace waybill
