#pragma once

#include "services/queue/Store.h"

#include <filesystem>

namespace waybill::test {

/// Opens the store that belongs to the folder. It is SQLite, unless the test program defines this itself.
std::unique_ptr<Store> openStoreUnderTest(const std::filesystem::path& folder);

} // namespace waybill::test
