#pragma once

#include "services/app/CommandLine.h"

#include <memory>

namespace waybill {

class SharedStore;
struct PostgresSettings;

/// Begins a term on the database. Throws if a server is running on it.
std::unique_ptr<SharedStore> holdDatabase(const PostgresSettings& settings);

int migrateCommand(const CommandLine& line);

} // namespace waybill
