#include "tests/power/Audit.h"

#include "tests/support/Expect.h"
#include "tests/system/Traffic.h"

namespace waybill::test {
namespace {

namespace fs = std::filesystem;

/// Without the hidden ones, which readers leave alone.
std::vector<fs::path> filesOf(const fs::path& folder) {
    std::vector<fs::path> files;
    std::error_code none;
    for (const auto& entry : fs::directory_iterator(folder, none))
        if (!entry.path().filename().native().starts_with('.'))
            files.push_back(entry.path());
    return files;
}

/// A mark that is too high would drop these.
void sendProbes(const Pair& pair, Ledger& ledger) {
    for (const Way way : {Way::Out, Way::In, Way::Dropped}) {
        const Parcel probe{ledger.nextNumber(), 100, way};
        const std::string target = '/' + queueOf(way) + '/' + std::to_string(probe.number);
        ASSERT_IS(pair.sourceOf(way).request("POST", target, probe.body()).status, 201);
        ledger.add({Note::Fact::Stored, probe});
    }
}

void awaitRest(const Pair& pair) {
    ASSERT_EVENTUALLY(pair.office.depth("Out") == 0);
    ASSERT_EVENTUALLY(pair.branch.depth("In") == 0);
    ASSERT_EVENTUALLY(pair.office.depth("Dropped") == 0);
    ASSERT_EVENTUALLY(filesOf(pair.root / "watched").empty() &&
                      filesOf(pair.root / "watched/.waybill-watch").empty());
}

std::string auditBackups(const Pair& pair, const Ledger& ledger) {
    std::string findings;
    std::set<std::uint64_t> missing = ledger.backups();
    for (const auto& file : filesOf(pair.root / "backups")) {
        missing.erase(std::stoull(file.stem()));
        if (const auto result = pair.command("restore", {file, "--verify-only"}); result.exitCode != 0)
            findings += "a backup is partial: " + result.output;
    }
    return missing.empty() ? findings : findings + "a backup is lost\n";
}

std::string auditEdits(const Pair& pair, const Ledger& ledger, std::size_t divertedLines) {
    const std::string definition = pair.office.manage("GET", "definitions/queues/Edited").body;
    const std::string field = "\"maxDepth\":";
    const auto at = definition.find(field);
    const std::string log = pair.office.manage("GET", "audit?filter=maxDepth&limit=1000").body;
    return ledger.judgeEdits(at == std::string::npos ? 0 : numberIn(definition.substr(at + field.size())),
                             occurrences(log, "\"outcome\":\"done\"") + divertedLines);
}

} // namespace

Ledger::Holding holdingOf(const Pair& pair, Way way) {
    Ledger::Holding holding;
    if (way == Way::Dropped || way == Way::Fetched)
        for (const auto& file : filesOf(pair.root / (way == Way::Dropped ? "dropped/files" : "fetched")))
            holding.filed.push_back(readFile(file));
    if (way == Way::Dropped)
        return holding;
    HttpClient client = pair.targetOf(way).client();
    HttpReply got;
    while ((got = client.request("GET", '/' + queueOf(way) + "?first&lease=600")).status == 200)
        holding.queued.push_back(std::move(got.body));
    ASSERT_IS(got.status, 204);
    ASSERT_IS(pair.targetOf(way).depth(queueOf(way)), holding.queued.size());
    return holding;
}

std::string auditPair(const Pair& pair, Ledger ledger, std::size_t divertedLines) {
    std::string findings;
    const std::string error = errorOf([&] {
        sendProbes(pair, ledger);
        awaitRest(pair);
        for (std::size_t index = 0; index < queueNames.size(); ++index)
            findings += ledger.judge(static_cast<Way>(index), holdingOf(pair, static_cast<Way>(index)));
        if (pair.office.depth("DeadLetters") + pair.branch.depth("DeadLetters") != 0)
            findings += "there are dead letters\n";
        findings += auditBackups(pair, ledger) + auditEdits(pair, ledger, divertedLines);
    });
    return error.empty() ? findings : findings + "a server cannot be read: " + error + '\n';
}

} // namespace waybill::test
