#include "services/store/repair/Repair.h"
#include "services/queue/Damage.h"
#include "services/store/Database.h"
#include "services/store/SqliteStore.h"
#include "tests/damage/Harm.h"
#include "tests/support/Expect.h"
#include "tests/system/Traffic.h"
#include "tests/unit/link/Network.h"

#include <iostream>
#include <random>

namespace waybill::test {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t page = Database::pageSize;
const std::vector<std::string> queues{"Q", "R", deadLetterQueue};

std::string faultsOf(const StoreFindings& findings) {
    std::string text;
    for (const std::string& fault : findings.faults)
        text += fault + '\n';
    return text + (findings.damagedDeadLetters == 0 ? "" : "damaged dead letters\n");
}

bool isForeign(const std::string& refusal) {
    return refusal.ends_with("is not a Waybill store") || refusal.ends_with("run a newer Waybill");
}

std::string faultsIn(const Rig& rig) try {
    return faultsOf(verifyStore(rig.folder.path(), [](std::uint64_t, std::uint64_t) {}));
} catch (const StoreError& error) {
    CPPUNIT_ASSERT_MESSAGE(error.what(), isForeign(error.what()));
    return error.what();
}

void copyInto(const Scratch& to, const Scratch& from) {
    for (const auto& entry : std::vector<fs::path>(fs::directory_iterator(to.path()), {}))
        if (entry.filename() != "ballast")
            remove_all(entry);
    for (const auto& entry : fs::directory_iterator(from.path()))
        if (entry.path().filename() != "ballast")
            fs::copy(entry, to.path() / entry.path().filename(), fs::copy_options::recursive);
}

/// A store with bodies of each kind, from which some messages have been removed.
struct Sample : Rig {
    Sample() {
        queue("R");
        configure();
        add("old", 400);
        tidy();
        restart();
        add("new", 60);
        restart();
        add("tail", 20);
        // What follows stands for commits that were cut short, or cannot be told from them.
        pause(true, {}, "R");
        pause(true, {}, "R");
        copyInto(killed, folder);
        close();
        copyInto(stopped, folder);
    }

    void add(const std::string& prefix, std::size_t count) {
        putMany(count, prefix, [&](Put& put, std::size_t index) {
            const std::size_t size = index == 7 ? 300'000 : index % 3 == 0 ? 1000 : 100;
            std::string& bytes = bodies[put.envelope.name] = '<' + put.envelope.name + std::string(size, '>');
            put.body = index == 7 ? fileBody(bytes) : Body(bytes);
            put.to.queue = index % 4 == 0 ? "R" : "Q";
            put.delay = index % 10 == 9 ? hour : 0;
        });
        for (int taken = 0; taken < 5; ++taken) {
            const Delivery delivery = read({"Q", {}, never});
            settle(delivery.lease, {taken == 0 ? Outcome::Verdict::Reject : Outcome::Verdict::Done});
            if (taken != 0)
                removed.insert(bodies.extract(delivery.message->name).key());
        }
    }

    /// Opens it as a server would, or else as its operator then would. Returns what they were told.
    std::string recover() {
        std::string told;
        const auto tell = [&](const std::string& line) { told += line + '\n'; };
        if (const auto refusal = errorOf([&] { openOrRepairStore(folder.path(), tell); }); !refusal.empty()) {
            // With its first bytes destroyed, it may as well be another program's file.
            if (isForeign(refusal))
                remove(file());
            else
                ASSERT_CONTAINS(refusal, "waybill verify --repair");
            tell(faultsOf(repairStore(folder.path()).findings));
        }
        open();
        return told;
    }

    struct Count {
        std::size_t sound = 0;
        std::size_t damaged = 0;
        std::size_t back = 0;
        std::string deadLetters;
    };

    /// Fails on a wrong body, and on a depth that is not that of its messages.
    Count count() {
        Count counted;
        std::set<std::string> seen;
        for (const std::string& name : queues) {
            const auto all = messages(name);
            ASSERT_IS(depth(name), all.size());
            for (const MessagePtr& message : all) {
                if (message->deadLetter)
                    counted.deadLetters += message->name + ": " + message->deadLetter->reason + '\n';
                if (removed.contains(message->name))
                    counted.back += message->deadLetter ? 0 : 1;
                if (!bodies.contains(message->name) || !seen.insert(message->name).second)
                    continue;
                std::string bytes;
                const bool isRead = errorOf([&] { bytes = bytesOf(message->body); }).empty();
                CPPUNIT_ASSERT_MESSAGE(message->name,
                                       isRead ? bytes == bodies.at(message->name) : isDamaged(message->body));
                ++(isRead ? counted.sound : counted.damaged);
            }
        }
        return counted;
    }

    fs::path file(const char* name = "messages.db") const { return folder.path() / name; }

    std::map<std::string, std::string> bodies;
    std::set<std::string> removed;
    const Scratch killed;
    const Scratch stopped;
};

/// Returns what it has done.
std::string harm(const fs::path& file, std::mt19937& random, bool oneBit) {
    const std::string bytes = readFile(file);
    const std::size_t at = random() % (bytes.find_last_not_of('\0') + 1);
    const std::size_t kind = oneBit ? 0 : random() % 6;
    const std::size_t size = std::array<std::size_t, 6>{1, 2, 512, page, 512, 1}.at(kind);
    std::string wrong = bytes.substr(at / size * size, size);
    for (char& byte : wrong)
        byte = static_cast<char>(kind == 0                ? byte ^ 1 << random() % 8
                                 : kind == 2 || kind == 3 ? 0
                                                          : byte ^ (1 + random() % 255));
    if (kind == 5)
        resize_file(file, at);
    else
        overwrite(file, at / size * size, wrong);
    return file.filename().string() + ", kind " + std::to_string(kind) + " at " + std::to_string(at);
}

} // namespace

class RepairTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(RepairTest);
    CPPUNIT_TEST(aSoundStoreIsFoundSoundAndLeftAsItIs);
    CPPUNIT_TEST(theJournalMakesUpForEachPageOfTheCatalogue);
    CPPUNIT_TEST(withoutTheJournalOnlyTheDamagedRowsAreLostAndCounted);
    CPPUNIT_TEST(aMessageThatMayHaveBeenRemovedComesBackOnlyAsADeadLetter);
    CPPUNIT_TEST(soundPagesAreFoundWithoutThoseThatLeadToThem);
    CPPUNIT_TEST(aRefusedSettingAsideIsTriedAgain);
    CPPUNIT_TEST(missingFilesAndNewerStoresWaitForTheOperator);
    CPPUNIT_TEST(aDamagedLogThatWasCheckpointedChangesNothing);
    CPPUNIT_TEST(noRandomHarmGivesAWrongBodyOrASilentLoss);
    CPPUNIT_TEST_SUITE_END();

    void aSoundStoreIsFoundSoundAndLeftAsItIs() {
        Sample rig;
        for (const Scratch* state : {&rig.killed, &rig.stopped}) {
            copyInto(rig.folder, *state);
            const StoreFindings findings =
                verifyStore(rig.folder.path(), [](std::uint64_t, std::uint64_t) {});
            ASSERT_IS(faultsOf(findings), "");
            ASSERT_IS(findings.sound.messages, rig.bodies.size());
            for (const char* name : {"messages.db", "messages.db-wal", "journal/0000000001"})
                CPPUNIT_ASSERT(readFile(rig.file(name)) == readFile(state->path() / name));
        }
    }

    void theJournalMakesUpForEachPageOfTheCatalogue() {
        Sample rig;
        for (std::size_t at = 0; at < file_size(rig.stopped.path() / "messages.db"); at += page) {
            copyInto(rig.folder, rig.stopped);
            overwrite(rig.file(), at, std::string(page, '\0'));
            CPPUNIT_ASSERT(!faultsIn(rig).empty());
            repairStore(rig.folder.path());
            ASSERT_IS(faultsIn(rig), "");
            rig.open();
            const auto counted = rig.count();
            ASSERT_IS(counted.sound, rig.bodies.size());
            ASSERT_IS(counted.back, 0);
            ASSERT_IS(rig.depth(deadLetterQueue), 4);
            ASSERT_IS(rig.put("refused", "R").status, Status::PutsPaused);
            const auto delayed = rig.status().delayed;
            rig.advance(hour);
            CPPUNIT_ASSERT(delayed != 0 && rig.status().delayed == 0);
            rig.close();
            rig.clock.advance(-hour);
        }
    }

    /// Has all that the journal holds now leave it.
    static void outliveSegment(Rig& rig) {
        rig.queue("Other");
        rig.configure();
        rig.putMany(90, "other", [](Put& put, std::size_t) {
            put.to.queue = "Other";
            put.body = Body(put.envelope.name + std::string(200'000, 'x'));
        });
        rig.sweep({.action = Sweep::Action::Delete, .queue = "Other"});
        rig.tidy();
    }

    void withoutTheJournalOnlyTheDamagedRowsAreLostAndCounted() {
        Rig rig;
        rig.putMany(1000, "m", [](Put& put, std::size_t index) {
            put.envelope.contentType = "type" + std::to_string(index) + '.';
            put.body = Body("body" + std::to_string(index) + '.');
        });
        outliveSegment(rig);
        rig.close();
        CPPUNIT_ASSERT(!exists(rig.folder.path() / "journal/0000000001"));
        spoil(rig.folder.path() / "messages.db", "type500.");
        spoil(rig.folder.path() / "messages.db", "body700.");
        ASSERT_CONTAINS(faultsIn(rig), "damaged bodies in Q: 1\nmessages lost from Q: 1\n");

        openOrRepairStore(rig.folder.path(), [](const std::string&) {});
        rig.open();
        ASSERT_IS(rig.depth(), 998);
        ASSERT_IS(rig.names(deadLetterQueue), "m700 store-repair.txt");
        ASSERT_CONTAINS(bytesOf(rig.read({deadLetterQueue}).message->body), "messages lost from Q: 1");
        ASSERT_IS(rig.sweep().refused, 1);
        ASSERT_IS(rig.names(deadLetterQueue), "store-repair.txt");
    }

    void aMessageThatMayHaveBeenRemovedComesBackOnlyAsADeadLetter() {
        Rig rig;
        rig.queue("Keeper");
        rig.configure();
        for (const char* name : {"removed", "waiting"})
            rig.put(putOf(name, [](Put& put) { put.envelope.contentType = "the-type"; }));
        rig.putMany(84, "keeper", [](Put& put, std::size_t) {
            put.to.queue = "Keeper";
            put.body = Body(put.envelope.name + std::string(200'000, 'x'));
        });
        rig.settle(rig.read({"Q", {}, never}).lease);
        outliveSegment(rig);
        rig.close();
        const Scratch sound;
        copyInto(sound, rig.folder);
        const fs::path database = rig.folder.path() / "messages.db";
        for (const bool isDepthLost : {false, true}) {
            copyInto(rig.folder, sound);
            overwrite(database, readFile(database).find("the-type") / page * page, std::string(page, '\0'));
            if (isDepthLost)
                remove(database);
            repairStore(rig.folder.path());
            rig.open();
            ASSERT_IS(rig.names(), "");
            ASSERT_IS(rig.depth("Keeper") + rig.depth(deadLetterQueue), 87);
            CPPUNIT_ASSERT(rig.names(deadLetterQueue).starts_with("removed waiting "));
            ASSERT_CONTAINS(rig.messages(deadLetterQueue).front()->deadLetter->reason,
                            "may have been delivered before");
            rig.close();
        }
    }

    void soundPagesAreFoundWithoutThoseThatLeadToThem() {
        Rig rig;
        rig.queue("R");
        rig.configure();
        const std::string longBody = "long" + std::string(30'000, '.');
        rig.put(putOf("long", [&](Put& put) { put.body = Body(longBody); }));
        for (int round = 0; round < 6; ++round) {
            rig.putMany(600, "m", [](Put& put, std::size_t index) {
                put.to.queue = index % 2 == 0 ? "Q" : "R";
                put.envelope.contentType = "the-type";
            });
            rig.tidy();
        }
        rig.sweep({.action = Sweep::Action::Delete, .queue = "R", .selector = {.namePattern = "m1*"}});
        outliveSegment(rig);
        const auto depth = rig.depth() + rig.depth("R");
        rig.close();
        CPPUNIT_ASSERT(!exists(rig.folder.path() / "journal/0000000001"));
        const Scratch sound;
        copyInto(sound, rig.folder);
        const fs::path file = rig.folder.path() / "messages.db";
        const auto depthAfterRepair = [&] {
            repairStore(rig.folder.path());
            rig.open();
            return rig.depth() + rig.depth("R");
        };

        const auto root = Database(file).number("SELECT rootpage FROM sqlite_schema WHERE name = 'messages'");
        overwrite(file, (root - 1) * page, std::string(512, '\0'));
        ASSERT_IS(depthAfterRepair(), depth);
        CPPUNIT_ASSERT(bytesOf(rig.messages().front()->body) == longBody);
        rig.close();

        copyInto(rig.folder, sound);
        const std::string bytes = readFile(file);
        const std::size_t end = bytes.rfind("the-type") / page * page - 3 * page;
        resize_file(file, end);
        CPPUNIT_ASSERT_GREATEREQUAL(depth - occurrences(bytes.substr(end), "the-type") - 1,
                                    depthAfterRepair());
    }

    void aRefusedSettingAsideIsTriedAgain() {
        Node a("A");
        Node b("B");
        b.up = false;
        a.route(b);
        a.put(putOf("bad", [](Put& put) { put.body = Body("<bad>" + std::string(1000, '.')); }));
        a.put("good");
        a.reboot([&] { spoil(a.folder.path() / "journal/0000000001", "<bad>"); });
        b.up = a.store.fullForPuts = true;
        settle({&a, &b});
        ASSERT_IS(b.names(), "");
        a.store.fullForPuts = false;
        settle({&a, &b}, 2);
        ASSERT_IS(b.names() + ' ' + a.names(deadLetterQueue), "good bad");
    }

    void missingFilesAndNewerStoresWaitForTheOperator() {
        Sample rig;
        const auto refusal = [&] {
            return errorOf([&] { openOrRepairStore(rig.folder.path(), [](const std::string&) {}); });
        };
        for (const char* name : {"messages.db", "journal"}) {
            copyInto(rig.folder, rig.killed);
            remove_all(rig.file(name));
            ASSERT_CONTAINS(refusal(), "put it back");
            ASSERT_CONTAINS(refusal(), "put it back");
            CPPUNIT_ASSERT(!exists(rig.file(name)));
            fs::copy(rig.killed.path() / name, rig.file(name));
            ASSERT_IS(rig.recover(), "");
            ASSERT_IS(rig.count().sound, rig.bodies.size());
            rig.close();
        }
        Database(rig.file()).run("PRAGMA user_version = 999");
        overwrite(rig.file(), page - 8, "newer...");
        const std::string before = readFile(rig.file());
        ASSERT_CONTAINS(refusal(), "has schema version 999");
        ASSERT_CONTAINS(errorOf([&] { repairStore(rig.folder.path()); }), "has schema version 999");
        CPPUNIT_ASSERT(readFile(rig.file()) == before && !exists(rig.file("repairing")));
    }

    void aDamagedLogThatWasCheckpointedChangesNothing() {
        const Scratch folder;
        const Scratch crashed;
        Database database(folder.path() / "messages.db");
        for (int id = 1; id <= 9; ++id)
            database.transact([&] { database.run("INSERT INTO files VALUES (?, 1)", id); });
        const auto logBytes = database.logBytes();
        database.checkpoint();
        copyInto(crashed, folder);
        overwrite(crashed.path() / "messages.db-wal", logBytes - 4 * page, "wrong");
        ASSERT_IS(Database(crashed.path() / "messages.db").number("SELECT count(*) FROM files"), 9);
    }

    /// DAMAGE_ROUNDS sets how many.
    void noRandomHarmGivesAWrongBodyOrASilentLoss() {
        const char* wanted = std::getenv("DAMAGE_ROUNDS");
        Sample rig;
        std::map<std::string, int> outcomes;
        for (int round = 0; round < (wanted ? std::stoi(wanted) : 48); ++round) {
            std::mt19937 random(round);
            const bool wasKilled = round % 3 == 0;
            copyInto(rig.folder, wasKilled ? rig.killed : rig.stopped);
            const std::vector<fs::path> files{
                rig.file(), rig.file(wasKilled ? "messages.db-wal" : "messages.db"),
                rig.file("journal/0000000001"), fs::directory_iterator(rig.file("bodies"))->path()};
            const fs::path& file = files.at(random() % files.size());
            const std::string before = readFile(file);
            const bool oneBit = random() % 4 == 0;
            const std::string what = "round " + std::to_string(round) + ", " + harm(file, random, oneBit);
            const bool isChanged = readFile(file) != before;
            const bool isTailCut = wasKilled && file == files[2] && isChanged &&
                                   readFile(file).find_last_not_of('\0') != before.find_last_not_of('\0');

            const std::string found = faultsIn(rig);
            const std::string told = rig.recover();
            const auto counted = rig.count();
            rig.close();
            const auto expect = [&](bool holds) {
                CPPUNIT_ASSERT_MESSAGE(
                    std::string(what).append("\n").append(found).append(told).append(counted.deadLetters),
                    holds);
            };
            const bool isWhole = counted.sound == rig.bodies.size() && counted.back == 0;
            const bool isCounted = counted.sound + counted.damaged == rig.bodies.size() && counted.back == 0;
            expect(isWhole || !found.empty() || isTailCut);
            expect(isCounted || counted.deadLetters.find("store-repair.txt") != std::string::npos ||
                   isTailCut);
            expect(isWhole || file == files[2] || file == files[3]);
            expect(!isChanged || !found.empty() || wasKilled || file == files[2]);
            ++outcomes[isWhole                     ? "nothing lost"
                       : isCounted                 ? "bodies set aside"
                       : isTailCut && told.empty() ? "taken for a cut"
                                                   : "loss reported"];
        }
        CPPUNIT_ASSERT(outcomes.contains("nothing lost") && outcomes.contains("bodies set aside"));
        for (const auto& [outcome, count] : outcomes)
            if (wanted)
                std::cout << outcome << ": " << count << '\n';
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(RepairTest);

} // namespace waybill::test
