#include "tests/support/Expect.h"
#include "tests/support/StoreFiles.h"
#include "tests/unit/link/Network.h"

#include <fstream>
#include <random>
#include <utility>

namespace waybill::test {
namespace {

namespace fs = std::filesystem;

/// Gives the next batch that fate, and answers all else.
void nextBatch(Node& node, Fate fate, const std::function<void()>& then = {}) {
    node.fate = [=, done = false](const link::Request& request) mutable {
        if (request.lanes.empty() || std::exchange(done, true))
            return Fate::Answered;
        if (then)
            then();
        return fate;
    };
}

std::string noisyBytes(std::size_t size) {
    std::mt19937 random(size);
    std::string bytes(size, '\0');
    for (std::size_t at = 0; at < size; at += 61)
        bytes[at] = static_cast<char>(random());
    return bytes;
}

/// Of what `a` holds, `b` has all and `a` has not yet removed it, while its claim of 200 more is on disk.
void overlapTwoBatches(Node& a, Node& b) {
    const auto first = a.depth();
    for (int step = 0; step < 10 && b.depth() == 0; ++step)
        a.step();
    a.putMany(200, "second");
    a.step();
    ASSERT_IS(b.depth(), first);
    ASSERT_IS(a.depth(), first + 200);
}

void expectAllOnceAndNoGap(Node& a, Node& b, std::size_t count) {
    settle({&a, &b}, 5);
    a.put("last");
    settle({&a, &b});
    ASSERT_IS(a.depth(), 0);
    ASSERT_IS(b.depth(), count + 1);
    CPPUNIT_ASSERT_MESSAGE(b.log, b.log.find("gap") == std::string::npos);
}

} // namespace

/// How a link goes on after a lost request or reply, a crash or a restore.
class RecoveryTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(RecoveryTest);
    CPPUNIT_TEST(aLostReplyDoublesNothingEvenAfterRestarts);
    CPPUNIT_TEST(aCrashBeforeARemovalKeepsTheOrderAndIsNoGap);
    CPPUNIT_TEST(aFailedRemovalIsNoGap);
    CPPUNIT_TEST(aLaterRouteReturnsForWhatItFailedToRemove);
    CPPUNIT_TEST(triesRoutesInOrderAndKeepsADoubtfulBatchWithItsServer);
    CPPUNIT_TEST(aDoubtfulBatchIsDeadLetteredWhenItsRouteIsRemoved);
    CPPUNIT_TEST(aServerThatWasReplacedIsWaitedForAnHour);
    CPPUNIT_TEST(aDoubtfulMessageOutlastsItsQueuesAbsence);
    CPPUNIT_TEST(anAsynchronousMessageBeforeARestartIsNoGap);
    CPPUNIT_TEST(aRenamedServerStaysTheSame);
    CPPUNIT_TEST(aLargeBodyGoesAheadAndResumesWhereItWasCut);
    CPPUNIT_TEST(whatARestartKeepsOfABodyIsCheckedAndEndsInAWeek);
    CPPUNIT_TEST(aRestoredServerIsReportedAndTheLinkCarriesOn);
    CPPUNIT_TEST_SUITE_END();

    void aLostReplyDoublesNothingEvenAfterRestarts() {
        Node a("A");
        Node b("B");
        a.queue().waitTime = minute;
        a.route(b);
        const Receipt receipt = a.put("once");
        nextBatch(a, Fate::ResponseLost, [&] { b.up = false; });
        settle({&a, &b});
        b.settle(b.read({"Q", {}, never}).lease);
        a.reboot();
        b.reboot();

        a.advance(hour);
        ASSERT_IS(a.names(), "once");
        ASSERT_IS(nameIn(a.read({"Q", {.stamp = receipt.stamp}, never})), "[in-transit]");
        const Delivery forced =
            a.read({.queue = "Q", .selector = {.stamp = receipt.stamp}, .lease = never, .force = true});
        CPPUNIT_ASSERT(a.engine().release(forced.lease));
        a.put("next");
        b.up = true;
        settle({&a, &b}, 2);
        ASSERT_IS(a.names() + '/' + a.names(deadLetterQueue) + '/' + b.names(), "//next");
        CPPUNIT_ASSERT((a.log + b.log).find("gap") == std::string::npos);
    }

    void aCrashBeforeARemovalKeepsTheOrderAndIsNoGap() {
        Node a("A");
        Node b("B");
        a.route(b);
        a.put(putOf("large", [](Put& put) { put.body = Body(noisyBytes(60'000)); }));
        a.putMany(149, "first");
        overlapTwoBatches(a, b);
        a.reboot();

        // The batches shrink until the first message has to go in slices.
        int losses = 0;
        std::size_t slices = 0;
        std::size_t passings = 0;
        a.fate = [&](const link::Request& request) {
            slices += request.slice ? 1 : 0;
            passings += request.slice ? request.lanes.size() : 0;
            return !request.lanes.empty() && ++losses <= 2 ? Fate::RequestLost : Fate::Answered;
        };
        expectAllOnceAndNoGap(a, b, 350);
        CPPUNIT_ASSERT(slices > 0);
        ASSERT_IS(passings, 0);
    }

    void aFailedRemovalIsNoGap() {
        Node a("A");
        Node b("B");
        a.route(b);
        a.putMany(200, "first");
        overlapTwoBatches(a, b);
        a.store.full = true;
        a.step();
        a.store.full = false;
        expectAllOnceAndNoGap(a, b, 400);
    }

    void aLaterRouteReturnsForWhatItFailedToRemove() {
        Node a("A");
        Node b("B");
        Node c("C");
        a.route(b);
        a.route(c);
        b.up = false;
        a.put("early");
        nextBatch(a, Fate::Answered, [&] { a.store.full = true; });
        settle({&a, &b, &c});
        ASSERT_IS(a.names() + ' ' + c.names(), "early early");

        a.store.full = false;
        b.up = true;
        a.put("late");
        a.reboot();
        settle({&a, &b, &c}, 3);
        ASSERT_IS(a.depth(), 0);
        ASSERT_IS(b.names() + ' ' + c.names(), "late early");
    }

    void triesRoutesInOrderAndKeepsADoubtfulBatchWithItsServer() {
        Node a("A");
        Node b("B");
        Node c("C");
        a.route(b);
        a.route(c);
        const auto send = [&](const char* name) {
            a.put(name);
            settle({&a, &b, &c}, 2);
        };
        send("1");
        b.up = false;
        send("2");
        b.up = true;
        settle({&a, &b, &c}, 2);
        nextBatch(a, Fate::RequestLost, [&] { b.up = false; });
        send("3");
        a.reboot();
        send("4");
        ASSERT_IS(a.names(), "3");
        ASSERT_IS(a.status().awaitedServers.at(0), "B");
        b.up = true;
        settle({&a, &b, &c}, 2);
        send("5");
        ASSERT_IS(b.names() + '/' + c.names(), "1 3 5/2 4");
    }

    void aDoubtfulBatchIsDeadLetteredWhenItsRouteIsRemoved() {
        Node a("A");
        Node b("B");
        Node c("C");
        a.route(b);
        a.put("doubtful");
        nextBatch(a, Fate::ResponseLost, [&] { b.up = false; });
        settle({&a, &b});
        a.put("later");
        a.queue().routes.clear();
        a.route(c);
        settle({&a, &b, &c}, 2);
        ASSERT_IS(a.names() + '/' + c.names(), "/later");
        ASSERT_CONTAINS(a.messages(deadLetterQueue).at(0)->deadLetter->reason, "it may have reached B");
        a.sweep();
        settle({&a, &b, &c});
        ASSERT_IS(c.names(), "later doubtful");
    }

    void aServerThatWasReplacedIsWaitedForAnHour() {
        Node a("A");
        Node b("B");
        a.route(b);
        a.put("doubtful");
        nextBatch(a, Fate::RequestLost, [&] { b.up = false; });
        settle({&a, &b});
        b.reboot([&] {
            removeStore(b.folder.path());
            b.topology.server = "Other";
        });
        b.up = true;
        settle({&a, &b}, 2);
        ASSERT_CONTAINS(a.log, "link B now leads to Other");
        ASSERT_IS(a.names(), "doubtful");
        a.clock.advance(hour);
        settle({&a, &b});
        ASSERT_IS(a.names() + '/' + a.names(deadLetterQueue) + '/' + b.names(), "/doubtful/");
    }

    void aDoubtfulMessageOutlastsItsQueuesAbsence() {
        Node a("A");
        Node b("B");
        a.queue().waitTime = minute;
        a.route(b);
        a.put("once");
        nextBatch(a, Fate::ResponseLost, [&] { b.up = false; });
        settle({&a, &b});
        a.topology.queues.erase("Q");
        a.configure();
        a.advance(hour);
        ASSERT_IS(a.names() + '/' + a.names(deadLetterQueue), "once/");
    }

    void anAsynchronousMessageBeforeARestartIsNoGap() {
        Node a("A");
        Node b("B");
        a.route(b);
        a.put(putOf("1", [](Put& put) { put.envelope.kind = Kind::Asynchronous; }));
        settle({&a, &b});
        a.reboot();
        a.put("2");
        settle({&a, &b});
        ASSERT_IS(b.names() + b.log, "1 2");
    }

    void aRenamedServerStaysTheSame() {
        Node a("A");
        Node b("B");
        a.route(b);
        a.put("once");
        nextBatch(a, Fate::ResponseLost, [&] { b.up = false; });
        settle({&a, &b});
        a.reboot([&] { a.topology.server = "A2"; });
        b.reboot([&] { b.topology.server = "B2"; });
        b.up = true;
        settle({&a, &b}, 2);
        ASSERT_IS(a.names() + '/' + b.names(), "/once");
    }

    void aLargeBodyGoesAheadAndResumesWhereItWasCut() {
        Node a("A");
        Node b("B");
        b.queue("R");
        b.configure();
        a.route(b);
        a.route(b, "R");
        const std::vector<std::string> bodies{"small", noisyBytes(5 * link::sliceBytes + 1),
                                              noisyBytes(link::sliceBytes), ""};
        for (const auto& bytes : bodies)
            a.put(putOf("m", [&](Put& put) {
                put.body = bytes.size() > Body::inlineLimit ? a.fileBody(bytes) : Body(bytes);
            }));

        int slices = 0;
        std::size_t sliced = 0;
        std::string passed;
        a.fate = [&](const link::Request& request) {
            if (!request.slice || request.slice->bytes.empty() || request.slice->size != bodies[1].size())
                return Fate::Answered;
            sliced += request.slice->bytes.size();
            if (++slices == 1)
                a.put("urgent", "R");
            if (slices == 4)
                passed = b.names("R") + std::to_string(b.depth());
            return slices == 3 ? Fate::ResponseLost : Fate::Answered;
        };
        settle({&a, &b}, 2);
        ASSERT_IS(sliced, bodies[1].size());
        CPPUNIT_ASSERT(fs::is_empty(b.folder.path() / "partial"));
        ASSERT_IS(passed, "urgent1");
        ASSERT_IS(b.depth(), bodies.size());
        for (std::size_t index = 0; index < bodies.size(); ++index)
            CPPUNIT_ASSERT(bytesOf(b.messages().at(index)->body) == bodies[index]);
    }

    void whatARestartKeepsOfABodyIsCheckedAndEndsInAWeek() {
        for (const std::string fault : {"none", "damaged", "old"}) {
            Node a("A");
            Node b("B");
            a.route(b);
            const std::string bytes = noisyBytes(4 * link::sliceBytes);
            a.put(putOf("m", [&](Put& put) { put.body = a.fileBody(bytes); }));
            a.fate = [&](const link::Request& request) {
                return request.slice && request.slice->offset > bytes.size() / 2 ? Fate::RequestLost
                                                                                 : Fate::Answered;
            };
            settle({&a, &b});
            b.reboot([&] {
                const fs::path kept = fs::directory_iterator(b.folder.path() / "partial")->path();
                if (fault == "damaged")
                    std::fstream(kept).seekp(1) << "damage";
                if (fault == "old")
                    last_write_time(kept, last_write_time(kept) - std::chrono::days(8));
            });
            ASSERT_IS(fs::is_empty(b.folder.path() / "partial"), fault == "old");
            a.fate = nullptr;
            a.bytesSent = 0;
            settle({&a, &b}, 3);
            ASSERT_IS(a.bytesSent < bytes.size() / 2, fault == "none");
            CPPUNIT_ASSERT(bytesOf(b.messages().at(0)->body) == bytes);
            CPPUNIT_ASSERT(fs::is_empty(b.folder.path() / "partial"));
        }
    }

    void aRestoredServerIsReportedAndTheLinkCarriesOn() {
        for (const bool senderIsRestored : {true, false}) {
            Node a("A");
            Node b("B");
            Node& restored = senderIsRestored ? a : b;
            const Scratch backup;
            a.route(b);
            a.put("1");
            restored.reboot([&] { copyStore(restored.folder.path(), backup.path()); });
            a.put("2");
            settle({&a, &b});
            restored.reboot([&] { copyStore(backup.path(), restored.folder.path()); });
            a.put("3");
            settle({&a, &b}, 2);
            ASSERT_IS(b.names(), senderIsRestored ? "1 2 3" : "3");
            ASSERT_CONTAINS(a.log, "gap in Q from A to B: " + restored.topology.server + " has no record");
            ASSERT_CONTAINS(b.log, "gap in Q");
        }
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(RecoveryTest);

} // namespace waybill::test
