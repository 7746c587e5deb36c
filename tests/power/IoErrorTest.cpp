#include "tests/power/Trial.h"
#include "tests/support/Expect.h"

#include <cstring>
#include <iostream>

namespace waybill::test {
namespace {

constexpr unsigned longestRun = 40;
constexpr std::size_t faultsPerSeed = 7;

/// The calls of the office, with how often a run makes each.
std::vector<std::pair<std::string, std::size_t>> callsOfOffice(const Recording& run, std::string_view kinds) {
    std::vector<std::pair<std::string, std::size_t>> calls;
    for (const auto& [sort, places] : run.sorts()) {
        const std::string path = sort.substr(2);
        if (kinds.find(sort.front()) != kinds.npos && !path.starts_with("branch") &&
            !path.starts_with("backups") && !path.starts_with("fetched"))
            calls.emplace_back(sort, places.size());
    }
    return calls;
}

} // namespace

class IoErrorTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(IoErrorTest);
    CPPUNIT_TEST(aFailedSyncIsNeverTakenForDone);
    CPPUNIT_TEST(aFailedWriteOrChangeOfANameLosesNothing);
    CPPUNIT_TEST(aLineThatTheAuditLogLosesTakesNoOtherWithIt);
    CPPUNIT_TEST_SUITE_END();

public:
    void setUp() override { preferMemory(); }
    void tearDown() override {
        std::cout << ", " << _faults << " faults, of which " << _stops << " stopped the server";
    }

private:
    /// Seeds that follow each other go through all sorts of calls.
    void failCalls(std::string_view kinds) {
        for (const unsigned seed : seeds()) {
            Trial trial(seed);
            auto calls = callsOfOffice(trial.record(trial.blank(), longestRun), kinds);
            std::shuffle(calls.begin(), calls.end(), std::mt19937());
            const auto before = _faults;
            for (std::size_t turn = 0; turn < faultsPerSeed; ++turn) {
                const auto& [sort, count] = calls.at((seed * faultsPerSeed + turn) % calls.size());
                failOne(trial, sort, count);
            }
            CPPUNIT_ASSERT_GREATER(before, _faults);
        }
    }

    void failOne(Trial& trial, const std::string& sort, std::size_t count) {
        const int error = trial.random() % 2 == 0 ? EIO : ENOSPC;
        // Mostly early, as a run that is short is cheap.
        const auto skip = trial.random() % (count / (1 + trial.random() % 8) + 1);
        const auto failures = trial.random() % 3 == 0 ? 2 + trial.random() % 10 : 1;
        const Recording run = trial.record(trial.blank(), longestRun,
                                           std::to_string(error) + ' ' + std::to_string(skip) + ' ' +
                                               std::to_string(failures) + ' ' + sort);
        if (run.log.find(faultNotice) == std::string::npos)
            return;
        ++_faults;
        CPPUNIT_ASSERT_MESSAGE(run.start.story + '\n' + run.log,
                               run.trouble != "the load is stuck" && run.exitCode <= 1);
        if (run.exitCode == 1) {
            ++_stops;
            // SQLite has words of its own, and does not always keep the error's number.
            const std::array<const char*, 4> causes{std::strerror(error), "disk is full", "disk I/O error",
                                                    "unable to open database"};
            const bool namesCause = std::any_of(causes.begin(), causes.end(), [&](const char* cause) {
                return run.log.find(cause) != std::string::npos;
            });
            CPPUNIT_ASSERT_MESSAGE(run.start.story + ": the cause is not named in\n" + run.log, namesCause);
        }
        const Moment end = run.end();
        trial.assertKept(end.afterCut(trial.random));
        // With no reboot, a restart can read what will never be on the disk.
        const Recording next = trial.record(end, 2);
        next.replay({next.events.list.size() * (2 + trial.random() % 3) / 4},
                    [&](const Moment& moment) { trial.assertKept(moment.afterWorstCut()); });
    }

    void aFailedSyncIsNeverTakenForDone() { failCalls("s"); }
    void aFailedWriteOrChangeOfANameLosesNothing() { failCalls("wzcdlmu"); }

    void aLineThatTheAuditLogLosesTakesNoOtherWithIt() {
        Trial trial(1);
        const Moment started = trial.record(trial.blank(), 0).end();
        for (const char* sort : {"s:office/data/audit/*", "s:office/data/audit"}) {
            Moment moment = started;
            const Trace trace;
            trial.pair.launch(moment.disk, &trace, "5 0 1 " + std::string(sort));
            trial.pair.awaitReady();
            for (const char* command : {"pause", "resume"})
                ASSERT_IS(trial.pair.command(command, {"Kept"}).exitCode, 0);
            ASSERT_CONTAINS(trial.pair.logs(), "cannot write the audit log");
            ++_faults;
            trial.pair.stop();
            Moment cut = Recording{moment, trace.read()}.end().afterWorstCut();
            trial.pair.launch(cut.disk);
            trial.pair.awaitReady();
            ASSERT_CONTAINS(trial.pair.command("audit", {}).output, "resume");
        }
    }

    std::size_t _faults = 0;
    std::size_t _stops = 0;
};

CPPUNIT_TEST_SUITE_REGISTRATION(IoErrorTest);

} // namespace waybill::test
