#include "services/store/repair/Repair.h"

#include "services/queue/Limits.h"
#include "services/queue/Topology.h"
#include "services/store/Replacement.h"
#include "services/store/SqliteStore.h"
#include "services/store/repair/Rebuilder.h"

#include <random>

namespace waybill {
namespace {

namespace fs = std::filesystem;

std::string summaryOf(const StoreFindings& findings) {
    std::string text;
    for (const std::string& fault : findings.faults)
        text += (text.empty() ? "" : "; ") + fault;
    return "the store was repaired: " + (text.empty() ? "the fault was not found again" : text);
}

/// It is addressed to the dead letters themselves, so that no replay sends it to a consumer.
void addNotice(Rebuilder& rebuilder, const StoreFindings& findings) {
    Message notice;
    notice.putTime = systemClock().wall();
    notice.id = MessageId::of(std::random_device()(), 0, static_cast<Sequence>(notice.putTime));
    notice.name = "store-repair.txt";
    notice.contentType = "text/plain";
    notice.body = Body((summaryOf(findings) + '\n').substr(0, Body::inlineLimit));
    rebuilder.addDeadLetter(notice, {{}, deadLetterQueue}, summaryOf(findings).substr(0, limits::errorText));
}

} // namespace

StoreFindings verifyStore(const fs::path& directory, const CheckProgress& progress) {
    finishReplacement(directory);
    return surveyStore(directory, {.progress = progress});
}

Repair repairStore(const fs::path& directory, SurveyOptions options) {
    finishReplacement(directory);
    const fs::path staging = directory / "repairing";
    remove_all(staging);
    Repair repair;
    try {
        try {
            create_directory(staging);
            Rebuilder rebuilder(directory, staging);
            options.rebuilder = &rebuilder;
            repair.findings = surveyStore(directory, options);
            addNotice(rebuilder, repair.findings);
            rebuilder.finish();
        } catch (const StoreFull& error) {
            throw StoreError(std::string("a repair needs room for a copy of messages.db and the journal: ") +
                             error.what());
        }
    } catch (...) {
        remove_all(staging);
        throw;
    }
    repair.setAside = replaceStore(directory, staging);
    return repair;
}

std::unique_ptr<Store> openOrRepairStore(const fs::path& directory,
                                         const std::function<void(const std::string&)>& tell) {
    finishReplacement(directory);
    try {
        if (!exists(directory / damageNote))
            return openSqliteStore(directory);
    } catch (const StoreDamaged& error) {
        tell(error.what());
    }
    tell("repairing the store in " + directory.string());
    const Repair repair = repairStore(directory, {.needsAllFiles = true});
    tell(summaryOf(repair.findings));
    tell("the damaged store is in " + repair.setAside.string());
    return openSqliteStore(directory);
}

} // namespace waybill
