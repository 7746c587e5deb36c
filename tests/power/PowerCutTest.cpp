#include "services/store/Database.h"
#include "tests/power/Audit.h"
#include "tests/power/Trial.h"
#include "tests/support/Expect.h"

#include <iostream>

namespace waybill::test {
namespace {

/// Enough for the journal's segments to fill, and to be absorbed and deleted in the lull.
constexpr unsigned longRun = 66;
/// So many are sparse that this happens under load too.
constexpr unsigned veryLongRun = 190;
/// Every client has had a turn, but for the one that backs up.
constexpr unsigned shortRun = 8;

} // namespace

class PowerCutTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(PowerCutTest);
    CPPUNIT_TEST(aCutUnderLoadBreaksNoPromise);
    CPPUNIT_TEST(norDoesACutDuringTheRecoveryFromOne);
    CPPUNIT_TEST(whatARestartFindsInThePageCacheIsSyncedBeforeItIsReliedOn);
    CPPUNIT_TEST(aFirstStartCanBeCutOrKilledAnywhere);
    CPPUNIT_TEST(aNewDatabaseOpensHoweverItsFirstWritesAreTorn);
    CPPUNIT_TEST(aFolderThatAKillLeftUnsyncedIsSyncedBeforeItsUse);
    CPPUNIT_TEST(aRestoreLeavesTheOldStoreOrTheNew);
    CPPUNIT_TEST(aRepairLosesNothingWhereverItIsCut);
    CPPUNIT_TEST_SUITE_END();

public:
    void setUp() override { preferMemory(); }
    void tearDown() override { std::cout << ", " << _cuts << " cuts"; }

private:
    void cutAtSome(Trial& trial, const Recording& run, std::size_t count) {
        run.replay(run.choosePoints(count, trial.random), [&](const Moment& moment) {
            trial.assertKept(moment.afterCut(trial.random));
            ++_cuts;
        });
    }

    void aCutUnderLoadBreaksNoPromise() {
        for (const unsigned seed : seeds()) {
            Trial trial(seed);
            const Recording run = trial.record(trial.blank(), seed % 2 == 0 ? veryLongRun : longRun);
            CPPUNIT_ASSERT_GREATER(std::size_t{1}, run.sorts()["u:office/data/journal/*"].size());
            const Ledger told = run.end().ledger;
            CPPUNIT_ASSERT_GREATER(std::size_t{500}, told.count(Note::Fact::Removed));
            CPPUNIT_ASSERT(told.count(Note::Fact::Edited) > 0 && !told.backups().empty());
            cutAtSome(trial, run, 50);
        }
    }

    void norDoesACutDuringTheRecoveryFromOne() {
        for (const unsigned seed : seeds()) {
            Trial trial(seed);
            const Recording run = trial.record(trial.blank(), seed % 2 == 0 ? longRun : 3 * shortRun);
            run.replay(run.choosePoints(4, trial.random), [&](const Moment& moment) {
                const unsigned ticks = trial.random() % 2 * 2;
                cutAtSome(trial, trial.record(moment.afterCut(trial.random), ticks), 4);
            });
        }
    }

    void whatARestartFindsInThePageCacheIsSyncedBeforeItIsReliedOn() {
        for (const unsigned seed : seeds()) {
            Trial trial(seed);
            const Recording run = trial.record(trial.blank(), seed % 2 == 0 ? longRun : 3 * shortRun);
            run.replay(run.choosePoints(6, trial.random),
                       [&](const Moment& killed) { cutAtSome(trial, trial.record(killed, 2), 3); });
        }
    }

    void aFirstStartCanBeCutOrKilledAnywhere() {
        for (const unsigned seed : seeds()) {
            Trial trial(seed);
            const Recording first = trial.record(trial.blank(), 0);
            cutAtSome(trial, first, 12);
            first.replay(first.choosePoints(4, trial.random), [&](const Moment& killed) {
                trial.assertKept(trial.record(killed, 2).end().afterWorstCut());
                ++_cuts;
            });
        }
    }

    /// Until a database has its log, SQLite uses a rollback journal. Few cuts tear that badly.
    void aNewDatabaseOpensHoweverItsFirstWritesAreTorn() {
        for (const unsigned seed : seeds()) {
            Trial trial(seed);
            const Recording first = trial.record(trial.blank(), 0);
            const auto syncs = first.sorts().at(sortOf(Call::SyncEnd, "office/data/messages.db-journal"));
            first.replay({syncs.begin(), syncs.end()}, [&](const Moment& moment) {
                for (int round = 0; round < 2000; ++round, ++_cuts) {
                    moment.disk.afterCut(trial.random).mount(trial.pair.root);
                    const auto data = trial.pair.office.home / "data";
                    create_directories(data);
                    const std::string error = errorOf([&] { Database(data / "messages.db").checkpoint(); });
                    CPPUNIT_ASSERT_MESSAGE(moment.story + ": " + error, error.empty());
                }
            });
        }
    }

    void aFolderThatAKillLeftUnsyncedIsSyncedBeforeItsUse() {
        Trial trial(1);
        const Recording first = trial.record(trial.blank(), 2);
        std::multiset<std::size_t> points;
        for (const auto& [sort, places] : first.sorts())
            if (sort.front() == static_cast<char>(Call::MakeFolder) && !sort.starts_with("d:branch"))
                points.insert(places.front() + 1);
        CPPUNIT_ASSERT_GREATER(std::size_t{8}, points.size());
        first.replay(points, [&](const Moment& killed) {
            trial.assertKept(trial.record(killed, 2).end().afterWorstCut());
            ++_cuts;
        });
    }

    /// Of the queues that nobody takes from, once the servers have started on that disk.
    static auto contentAfter(Trial& trial, Moment moment) {
        trial.pair.launch(moment.disk);
        const std::string error = errorOf([&] { trial.pair.awaitReady(); });
        CPPUNIT_ASSERT_MESSAGE(moment.story + ": " + error, error.empty());
        return std::pair(holdingOf(trial.pair, Way::Shared).queued, holdingOf(trial.pair, Way::Kept).queued);
    }

    /// Cuts or kills a command that exchanges the store. The content must be that before it, or after it.
    void interrupt(Trial& trial, const Moment& before, const Recording& exchange, bool changesContent) {
        const auto old = contentAfter(trial, before);
        const auto exchanged = contentAfter(trial, exchange.end());
        ASSERT_IS(old != exchanged, changesContent);
        CPPUNIT_ASSERT(contentAfter(trial, exchange.end().afterWorstCut()) == exchanged);
        auto points = exchange.choosePoints(4, trial.random);
        for (std::size_t place = 0; place < exchange.events.list.size(); ++place)
            if (exchange.events.list[place].call == Call::Rename)
                points.insert(place + 1);
        exchange.replay(points, [&](const Moment& killed) {
            const Moment cut = killed.afterCut(trial.random);
            const auto found = contentAfter(trial, trial.random() % 4 == 0 ? killed : cut);
            CPPUNIT_ASSERT_MESSAGE(cut.story, found == old || found == exchanged);
            ++_cuts;
        });
    }

    void aRestoreLeavesTheOldStoreOrTheNew() {
        for (const unsigned seed : seeds()) {
            Trial trial(seed);
            const Recording backedUp = trial.record(trial.blank(), shortRun + 1);
            const Recording later = trial.record(backedUp.end(), 2);
            const Moment before = later.at(later.events.list.size() * 3 / 4).afterWorstCut();
            const auto archive =
                trial.pair.root / "backups" / (std::to_string(*before.ledger.backups().begin()) + ".tar");
            interrupt(trial, before, trial.recordCommand(before, "restore", {archive, "--replace"}), true);
        }
    }

    void aRepairLosesNothingWhereverItIsCut() {
        for (const unsigned seed : seeds()) {
            Trial trial(seed);
            const Recording run = trial.record(trial.blank(), shortRun);
            const Moment before = run.at(run.events.list.size() * 3 / 4).afterWorstCut();
            Moment noted = before;
            noted.disk.addFile(relative(trial.pair.office.home, trial.pair.root) / "data" / "damaged",
                               "on purpose");
            interrupt(trial, before, trial.recordCommand(noted, "verify", {"--repair"}), false);
        }
    }

    std::size_t _cuts = 0;
};

CPPUNIT_TEST_SUITE_REGISTRATION(PowerCutTest);

} // namespace waybill::test
