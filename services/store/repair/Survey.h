#pragma once

#include "services/store/repair/Findings.h"

#include <filesystem>

namespace waybill {

class Rebuilder;

struct SurveyOptions {
    /// Is given all that can be saved.
    Rebuilder* rebuilder = nullptr;
    /// Throws StoreError rather than do without a file that somebody may still bring back.
    bool needsAllFiles = false;
    CheckProgress progress = [](std::uint64_t, std::uint64_t) {};
};

/// Reads all of the store in a directory that the caller holds, and changes nothing. Where the catalogue is
/// damaged, it takes what the journal still has. Throws StoreError for a newer store, or if there is none.
StoreFindings surveyStore(const std::filesystem::path& directory, const SurveyOptions& options);

} // namespace waybill
