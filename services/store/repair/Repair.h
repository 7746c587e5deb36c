#pragma once

#include "services/store/repair/Survey.h"

/// What becomes of a damaged store. The caller holds its directory. All of this blocks, and throws
/// std::runtime_error with the cause.
namespace waybill {

struct Repair {
    StoreFindings findings;
    /// The folder that has the old store.
    std::filesystem::path setAside;
};

/// Changes nothing.
StoreFindings verifyStore(const std::filesystem::path& directory, const CheckProgress& progress);

/// Replaces the store by one with all that can be saved, and a dead letter that tells of it.
Repair repairStore(const std::filesystem::path& directory, SurveyOptions options = {});

/// As openSqliteStore. If it meets damage or the last run did, it repairs the store first, unless files
/// are missing. `tell` hears of that, a line at a time.
std::unique_ptr<Store> openOrRepairStore(const std::filesystem::path& directory,
                                         const std::function<void(const std::string&)>& tell);

} // namespace waybill
