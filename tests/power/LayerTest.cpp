#include "tests/power/Trial.h"
#include "tests/support/Expect.h"

#include <regex>

namespace waybill::test {
namespace {

/// A shell script that has run under the layer, in a folder with `a/old`, which holds "old", and `b/`.
struct Script {
    explicit Script(const std::string& text, const std::string& fault = {}) {
        disk.addFolder("a");
        disk.addFolder("b");
        disk.addFile("a/old", "old");
        disk.mount(root);
        const Trace trace;
        auto environment = layerOver(root);
        environment.insert(environment.end(), {trace.variable(), std::string(faultVariable) + '=' + fault});
        const Process shell({"sh", "-c", "cd \"$0\"; " + text, root}, scratch.path() / "output", environment);
        exitCode = shell.wait();
        const Events events = trace.read();
        disk.keep(events.bytes);
        for (const Event& event : events.list)
            disk.apply(event);
        escaped = disk.differenceFrom(root);
    }

    /// What the files can hold after a cut: their contents with commas between, and `-` for a missing one.
    std::set<std::string> outcomes(const std::vector<std::string>& files) const {
        ASSERT_IS(escaped, "");
        std::set<std::string> all;
        std::mt19937 random;
        for (int cut = 0; cut < 200; ++cut) {
            disk.afterCut(random).mount(root);
            std::string outcome;
            for (const auto& file : files)
                outcome += ',' + (exists(root / file) ? readFile(root / file) : "-");
            all.insert(outcome.substr(1));
        }
        return all;
    }

    const Scratch scratch;
    const std::filesystem::path root = scratch.path() / "disk";
    Disk disk;
    int exitCode = 0;
    std::string escaped;
};

using Texts = std::set<std::string>;

/// The end of the run, had the syncs of those paths done nothing from that event on.
Moment withoutSyncs(Recording run, const std::string& paths, std::size_t from = 0) {
    const std::regex pattern(paths);
    auto& events = run.events.list;
    const auto isIgnored = [&](const Event& event) {
        return event.call == Call::SyncEnd && std::regex_match(std::string(event.path), pattern);
    };
    events.erase(std::remove_if(events.begin() + static_cast<std::ptrdiff_t>(from), events.end(), isIgnored),
                 events.end());
    return run.end().afterWorstCut();
}

} // namespace

/// The layer and the disk are as harsh as they claim, and each checker can fail.
class LayerTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(LayerTest);
    CPPUNIT_TEST(bytesNeedASyncOfTheirFileAndNamesOneOfTheirFolder);
    CPPUNIT_TEST(sectorsSurviveOutOfOrderAndTheLastWriteIsTorn);
    CPPUNIT_TEST(aFailedSyncDropsItsBytesForGood);
    CPPUNIT_TEST(aWriteThatEscapesIsNoticed);
    CPPUNIT_TEST(eachSyncThatIsIgnoredIsNoticed);
    CPPUNIT_TEST(aFailedSyncThatIsTakenForDoneIsNoticed);
    CPPUNIT_TEST(theLedgerNoticesWhatNoMissingSyncCauses);
    CPPUNIT_TEST_SUITE_END();

public:
    void setUp() override { preferMemory(); }

private:
    void bytesNeedASyncOfTheirFileAndNamesOneOfTheirFolder() {
        CPPUNIT_ASSERT(Script("printf x >b/f; sync b/f b").outcomes({"b/f"}) == Texts{"x"});
        CPPUNIT_ASSERT((Script("printf x >b/f; sync b/f").outcomes({"b/f"}) == Texts{"x", "-"}));
        CPPUNIT_ASSERT((Script("printf x >b/f; sync b").outcomes({"b/f"}) == Texts{"x", "", {'\0'}}));
        CPPUNIT_ASSERT((Script("mkdir c; printf x >c/f; sync c/f c").outcomes({"c/f"}) == Texts{"x", "-"}));
        CPPUNIT_ASSERT((Script("truncate -s 1 a/old").outcomes({"a/old"}) == Texts{"old", "o"}));
        CPPUNIT_ASSERT((Script("rm a/old; sync b").outcomes({"a/old"}) == Texts{"old", "-"}));
        CPPUNIT_ASSERT((Script("mv a/old a/f").outcomes({"a/old", "a/f"}) == Texts{"old,-", "-,old"}));
        CPPUNIT_ASSERT(
            (Script("mv a/old b/f; sync b").outcomes({"a/old", "b/f"}) == Texts{"old,old", "-,old"}));
        CPPUNIT_ASSERT(Script("mv a/old b/f; sync a").outcomes({"a/old", "b/f"}) == Texts{"-,old"});
    }

    void sectorsSurviveOutOfOrderAndTheLastWriteIsTorn() {
        const std::string sector(512, 'x');
        const Texts found = Script("printf " + sector + sector + " >b/f; sync b").outcomes({"b/f"});
        CPPUNIT_ASSERT(found.contains(std::string(512, '\0') + sector));
        CPPUNIT_ASSERT(found.contains(sector + std::string(512, '\0')));
        CPPUNIT_ASSERT(std::any_of(found.begin(), found.end(), [](const std::string& bytes) {
            return std::count(bytes.begin(), bytes.end(), 'x') % 512 != 0;
        }));
    }

    void aFailedSyncDropsItsBytesForGood() {
        const Script script("printf x >>a/old; sync a/old && exit 9; printf y >>a/old;"
                            "DISK_LAYER_FAULT= sync a/old; grep -q oldxy a/old",
                            "5 0 1 s:a/old");
        ASSERT_IS(script.exitCode, 0);
        CPPUNIT_ASSERT(script.outcomes({"a/old"}) == Texts{std::string("old\0y", 5)});
    }

    void aWriteThatEscapesIsNoticed() {
        ASSERT_CONTAINS(Script("LD_PRELOAD= sh -c 'printf new >a/old'").escaped, "a/old");
        ASSERT_CONTAINS(Script("LD_PRELOAD= mkdir b/c").escaped, "b/c");
        ASSERT_CONTAINS(Script("LD_PRELOAD= rm a/old").escaped, "a/old");
    }

    void eachSyncThatIsIgnoredIsNoticed() {
        Trial trial(1);
        const Recording run = trial.record(trial.blank(), 12);
        const auto findings = [&](const std::string& paths, std::size_t from = 0) {
            return trial.audit(withoutSyncs(run, paths, from));
        };
        ASSERT_IS(findings("none"), "");

        const std::string sinceHalfway = findings(".*", run.events.list.size() / 2);
        ASSERT_CONTAINS(sinceHalfway, "is lost");
        ASSERT_CONTAINS(sinceHalfway, "is back after its removal");
        ASSERT_CONTAINS(findings("office"), "Kept: ");
        ASSERT_CONTAINS(findings("branch"), "Out: ");
        ASSERT_CONTAINS(findings("dropped/files/.waybill/.*part"), "is partial");
        ASSERT_CONTAINS(findings("dropped"), "Dropped: ");
        ASSERT_CONTAINS(findings("watched.*"), "is doubled");
        ASSERT_CONTAINS(findings("fetched"), "Fetched: ");
        ASSERT_CONTAINS(findings("backups"), "a backup is lost");
        ASSERT_CONTAINS(findings("backups/.*"), "a backup is partial");
        ASSERT_CONTAINS(findings("office/.waybill-edit.*"), "does not start");
        ASSERT_CONTAINS(findings("office/data/audit"), "the audit log lacks an edit");
    }

    void aFailedSyncThatIsTakenForDoneIsNoticed() {
        Trial trial(1);
        const Recording run = trial.record(trial.blank(), 2, "0 0 1 s:dropped/files/.waybill/*");
        ASSERT_CONTAINS(trial.audit(run.end().afterWorstCut()), "is partial");
    }

    void theLedgerNoticesWhatNoMissingSyncCauses() {
        using enum Note::Fact;
        const std::array<Parcel, 5> parcels{
            {{1, 9}, {2, 9}, {3, 9}, {.number = 4, .transaction = 4}, {.number = 5, .transaction = 4}}};
        const auto& [one, two, refused, first, second] = parcels;
        Ledger ledger;
        for (const Note& note :
             {Note{Stored, one}, Note{Stored, two}, Note{Refused, refused}, Note{Sending, first},
              Note{Sending, second}, Note{Editing, {6}}, Note{Edited, {6}}})
            ledger.add(note);
        const auto judged = [&](const std::vector<std::size_t>& queued) {
            Ledger::Holding holding;
            for (const std::size_t number : queued)
                holding.queued.push_back(parcels.at(number - 1).body());
            return ledger.judge(Way::Shared, holding);
        };
        ASSERT_IS(judged({1, 2}) + judged({1, 2, 4, 5}) + ledger.judgeEdits(6, 1), "");
        ASSERT_IS(judged({2, 1}), "Shared: 1 is out of order\n");
        ASSERT_IS(judged({1, 2, 3}), "Shared: 3 was refused, but stored\n");
        ASSERT_IS(judged({1, 2, 5}), "Shared: 4 begins half a transaction\n");
        ASSERT_IS(ledger.judgeEdits(0, 1), "edit 6 is lost\n");
        for (const auto fact : {Removing, Removed, Removing, Removed})
            ledger.add({fact, one});
        ASSERT_IS(judged({2}), "Shared: 1 was delivered after its removal\n");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(LayerTest);

} // namespace waybill::test
