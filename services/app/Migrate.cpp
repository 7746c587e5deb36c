#include "services/app/Migrate.h"

#include "container/Configuration.h"
#include "container/DataDirectory.h"
#include "container/Text.h"
#include "services/admin/Wording.h"
#include "services/app/Loading.h"
#include "services/app/Output.h"
#include "services/message/Json.h"
#include "services/store/Replacement.h"
#include "services/store/SqliteStore.h"
#include "services/store/postgres/Migration.h"
#include "services/store/postgres/PostgresStore.h"

#include <Poco/String.h>

#include <csignal>
#include <iostream>
#include <thread>

namespace waybill {
namespace {

bool goesToPostgres(const std::string& given) {
    const std::string kind = Poco::toLower(given);
    if (kind != "sqlite" && kind != "postgresql" && kind != "postgres")
        throw UsageError("a store can move to postgresql or to sqlite; found " + quote(given));
    return kind != "sqlite";
}

std::filesystem::path setStoreAside(const std::filesystem::path& directory) {
    const std::filesystem::path nothing = directory / "migrating";
    remove_all(nothing);
    create_directory(nothing);
    return replaceStore(directory, nothing);
}

} // namespace

std::unique_ptr<SharedStore> holdDatabase(const PostgresSettings& settings) {
    std::signal(SIGPIPE, SIG_IGN);
    auto store = makePostgresStore(settings);
    const Millis end = systemClock().steady() + settings.leaseTime + second;
    // The lease of a server that has died runs out, and that of one that runs does not.
    while (!store->beginTerm([] {})) {
        const TermStatus status = store->status();
        if (status.role != TermStatus::Role::Standby)
            throw std::runtime_error("the database cannot be used: " + status.error);
        if (systemClock().steady() > end)
            throw std::runtime_error(escapeForLog(status.holder) +
                                     " is running on the database; stop every server with the id " +
                                     settings.serverId + " first");
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    return store;
}

int migrateCommand(const CommandLine& line) {
    const bool toPostgres = goesToPostgres(line.arguments.at(1));
    const auto plan = loadConfiguration(line, nullptr).plan;
    const auto settings = plan->find<PostgresSettings>();
    if (!settings)
        throw std::runtime_error("set MessageService's 'store' in " + line.arguments.front() +
                                 " first; in either direction, it says where the database is");

    const std::filesystem::path& directory = plan->dataDirectory();
    const DataDirectory held(directory);
    const bool hadLocal = hasSqliteStore(directory);
    if (toPostgres && !hadLocal)
        throw std::runtime_error("there is no store on SQLite in " + directory.string());
    const auto shared = holdDatabase(*settings);
    auto local = openSqliteStore(directory);

    const std::string sqlite = "SQLite in " + directory.string();
    const std::string postgres = "PostgreSQL in " + settings->database + '.' + settings->schema();
    ProgressBar bar("migrate");
    const auto show = [&](std::uint64_t done, std::uint64_t total) { bar.show(done, total); };
    const auto emptyShared = [&]() -> Store& {
        shared->erase();
        return *shared;
    };
    std::filesystem::path setAside;
    const auto emptyLocal = [&]() -> Store& {
        if (hadLocal) {
            local.reset();
            setAside = setStoreAside(directory);
            local = openSqliteStore(directory);
        }
        return *local;
    };
    const Migration migration = toPostgres ? Migration{*local, *shared, sqlite, postgres, emptyShared, show}
                                           : Migration{*shared, *local, postgres, sqlite, emptyLocal, show};
    const Usage moved = migrate(migration);

    if (line.has("json")) {
        std::cout << Json()
                         .text("to", migration.targetName)
                         .number("messages", moved.messages)
                         .number("bytes", moved.bytes)
                         .textIfAny("setAside", setAside.native())
                         .finish();
        return success;
    }
    std::cout << "moved " << admin::counted(moved.messages, "message") << " (" << admin::sizeText(moved.bytes)
              << ") to " << migration.targetName << ", and verified the copy\n";
    if (!setAside.empty())
        std::cout << "the store that was there is in " << setAside.string() << '\n';
    if (!toPostgres)
        std::cout << "remove 'store' from the configuration before you start the server\n";
    return success;
}

} // namespace waybill
