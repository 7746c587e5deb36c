#include "services/link/Mailboxes.h"
#include "services/queue/Codec.h"
#include "services/queue/Limits.h"
#include "tests/support/Expect.h"
#include "tests/support/StoreFiles.h"
#include "tests/unit/link/Network.h"

#include <fstream>
#include <random>
#include <set>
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

std::string numbered(std::size_t count) {
    std::string names;
    for (std::size_t index = 0; index < count; ++index)
        names.append(index == 0 ? "m" : " m").append(std::to_string(index));
    return names;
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

class LinkTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(LinkTest);
    CPPUNIT_TEST(forwardsABacklogInOrderInFewBatches);
    CPPUNIT_TEST(carriesTheMessageWholeAndItsTimesAsWhatIsLeft);
    CPPUNIT_TEST(aLostReplyDoublesNothingEvenAfterRestarts);
    CPPUNIT_TEST(aCrashBeforeARemovalKeepsTheOrderAndIsNoGap);
    CPPUNIT_TEST(aFailedRemovalIsNoGap);
    CPPUNIT_TEST(aLaterRouteReturnsForWhatItFailedToRemove);
    CPPUNIT_TEST(aPauseMayEndDuringAClaim);
    CPPUNIT_TEST(aServersUploadsDisplaceOnlyItsOwn);
    CPPUNIT_TEST(aFullQueueHoldsBackOnlyItsOwnMessages);
    CPPUNIT_TEST(neverPassesAMessageThatAReaderHolds);
    CPPUNIT_TEST(aLocalConsumerWinsOverARoute);
    CPPUNIT_TEST(triesRoutesInOrderAndKeepsADoubtfulBatchWithItsServer);
    CPPUNIT_TEST(aDoubtfulBatchIsDeadLetteredWhenItsRouteIsRemoved);
    CPPUNIT_TEST(aServerThatWasReplacedIsWaitedForAnHour);
    CPPUNIT_TEST(aDoubtfulMessageOutlastsItsQueuesAbsence);
    CPPUNIT_TEST(aMessageForATopicWithNoSubscriberIsDeadLettered);
    CPPUNIT_TEST(anAsynchronousMessageBeforeARestartIsNoGap);
    CPPUNIT_TEST(aRenamedServerStaysTheSame);
    CPPUNIT_TEST(whatCannotBeQueuedIsDeadLetteredAtTheReceiver);
    CPPUNIT_TEST(aLoopEndsInTheDeadLetterQueue);
    CPPUNIT_TEST(aTransmissionLaneCarriesItsDestination);
    CPPUNIT_TEST(aLargeBodyGoesAheadAndResumesWhereItWasCut);
    CPPUNIT_TEST(whatARestartKeepsOfABodyIsCheckedAndEndsInAWeek);
    CPPUNIT_TEST(anIdleHopTakesTwoSyncsAndARoundTrip);
    CPPUNIT_TEST(nobodyRaisesTheMarksOfAProvenSender);
    CPPUNIT_TEST(aReplyComesBackOverTwoHops);
    CPPUNIT_TEST(aRestoredServerIsReportedAndTheLinkCarriesOn);
    CPPUNIT_TEST(nothingIsLostOrDoubledUnderRandomFaults);
    CPPUNIT_TEST(refusesEveryDamagedFrame);
    CPPUNIT_TEST(inventedLinksCannotPileUpWaits);
    CPPUNIT_TEST_SUITE_END();

    void forwardsABacklogInOrderInFewBatches() {
        Node a("A");
        Node b("B");
        b.up = false;
        a.route(b);
        a.putMany(10'000, "m");
        settle({&a, &b}, 3);
        ASSERT_IS(a.depth(), 10'000);
        ASSERT_IS(a.linkStatus("B").error, "no answer");

        b.up = true;
        const auto commits = b.store.commits;
        settle({&a, &b}, 1);
        ASSERT_IS(b.names(), numbered(10'000));
        ASSERT_IS(a.depth(), 0);
        ASSERT_IS(a.linkStatus("B").error, "");
        CPPUNIT_ASSERT_LESS(std::size_t{15}, b.store.commits - commits);
    }

    void carriesTheMessageWholeAndItsTimesAsWhatIsLeft() {
        Node a("A");
        Node b("B");
        b.clock.wallTime += 3 * day;
        b.reboot();
        a.queue().waitTime = day;
        a.route(b);
        a.put("plain");
        a.put(putOf("timed", [](Put& put) {
            put.envelope = {.name = "timed",
                            .priority = 2,
                            .contentType = "t",
                            .correlationId = "c",
                            .properties = {{"p", "v"}}};
            put.lifetime = hour;
            put.delay = 10 * minute;
        }));
        Envelope expected = *a.messages().at(1);
        expected.hops = {{"B", b.clock.wallTime}};
        a.clock.advance(minute);
        settle({&a, &b});

        const MessagePtr timed = b.messages().at(1);
        CPPUNIT_ASSERT(static_cast<const Envelope&>(*timed) == expected);
        ASSERT_IS(timed->expiresAt - b.engine().now(), 59 * minute);
        ASSERT_IS(timed->dueAt - b.engine().now(), 9 * minute);
        ASSERT_IS(b.status().delayed, 1);
        ASSERT_IS(b.messages().at(0)->expiresAt, 0);
    }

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

    void aPauseMayEndDuringAClaim() {
        Rig rig;
        rig.queue().routes = {"B"};
        rig.configure();
        rig.put("m");
        link::Collector collector(rig.engine(), "B", [] {});
        link::Sender sender(rig.engine(), "B", collector, {}, [] {});
        const Peer peer{"B", 2};
        CPPUNIT_ASSERT(sender.nextRequest());
        sender.onResponse({peer});
        for (const bool paused : {false, true, false}) {
            sender.setPaused(paused);
            CPPUNIT_ASSERT(!sender.nextRequest());
        }
        rig.work();
        ASSERT_IS(sender.nextRequest().value().lanes.size(), 1);
        sender.onResponse({.from = peer, .lanes = {{1}}});
        rig.work();
        ASSERT_IS(rig.depth(), 0);
    }

    void aServersUploadsDisplaceOnlyItsOwn() {
        Rig rig;
        link::Uploads uploads(rig.engine());
        const auto send = [&](const Peer& sender, const std::string& lane, const std::string& bytes) {
            rig.clock.advance(1);
            ASSERT_IS(uploads.add(sender, {lane, {1, 1}, {{}, "Q"}, 3, 0, bytes}).obstacle, "");
        };
        const Peer modest{"modest", 1};
        const Peer greedy{"greedy", 1};
        send(modest, "first", "abc");
        send(greedy, "first", "abc");
        const link::Item item{.tag = {1, 1}, .size = 3, .checksum = checksumOf("abc")};
        for (std::uint64_t store = 2; store <= 65; ++store) {
            CPPUNIT_ASSERT(uploads.find(greedy, "first", item));
            send({"greedy", store}, "further", "");
        }
        CPPUNIT_ASSERT(uploads.find(modest, "first", item) && !uploads.find(greedy, "first", item));
    }

    void aFullQueueHoldsBackOnlyItsOwnMessages() {
        Node a("A");
        Node b("B");
        b.queue().maxDepth = 2;
        b.queue("R");
        b.configure();
        a.route(b);
        a.route(b, "R");
        a.putMany(5, "m");
        a.put("other", "R");
        settle({&a, &b}, 2);
        ASSERT_IS(b.names() + '/' + b.names("R"), "m0 m1/other");
        ASSERT_CONTAINS(a.linkStatus("B").obstacles.at(0), "Q must wait: the queue is at its maxDepth");

        b.queue().maxDepth = 0;
        b.configure();
        settle({&a, &b}, 1);
        ASSERT_IS(b.names(), numbered(5));
        CPPUNIT_ASSERT(a.linkStatus("B").obstacles.empty());
    }

    void neverPassesAMessageThatAReaderHolds() {
        Node a("A");
        Node b("B");
        a.route(b);
        a.putMany(3, "m");
        const Delivery held = a.read({"Q", {.name = "m1"}, never});
        settle({&a, &b});
        ASSERT_IS(b.names(), "m0");
        a.engine().release(held.lease);
        settle({&a, &b});
        ASSERT_IS(b.names(), numbered(3));
    }

    void aLocalConsumerWinsOverARoute() {
        Node a("A");
        Node b("B");
        a.queue().consumed = true;
        a.route(b);
        a.put("here");
        settle({&a, &b}, 1);
        ASSERT_IS(nameIn(a.takeInOrder()), "here");
        ASSERT_IS(a.bytesSent, 0);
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

    void aMessageForATopicWithNoSubscriberIsDeadLettered() {
        Node a("A");
        Node b("B");
        b.topology.topics["News"] = "news";
        b.configure();
        a.route(b, "News");
        a.put("unheard", "News");
        settle({&a, &b});
        ASSERT_IS(b.sweep().refusal, Status::NoSubscriber);
        b.topology.subscriptions.add("news", {{}, "Q"});
        b.configure();
        b.sweep();
        ASSERT_IS(b.names(), "unheard");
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

    void whatCannotBeQueuedIsDeadLetteredAtTheReceiver() {
        Node a("A");
        Node b("B");
        a.route(b, "Missing");
        a.put("lost", "Missing");
        settle({&a, &b});
        ASSERT_IS(b.messages(deadLetterQueue).at(0)->deadLetter->reason, "there is no such queue");
        b.queue("Missing");
        b.configure();
        ASSERT_IS(b.sweep().done, 1);
        CPPUNIT_ASSERT(b.messages("Missing").at(0)->hops.empty());
    }

    void aLoopEndsInTheDeadLetterQueue() {
        Node a("A");
        Node b("B");
        a.route(b);
        b.route(a);
        a.put("round");
        settle({&a, &b});
        const MessagePtr dead = a.messages(deadLetterQueue).at(0);
        ASSERT_CONTAINS(dead->deadLetter->reason, "hop limit");
        ASSERT_IS(dead->hops.size(), limits::hops);
        ASSERT_IS(a.depth() + b.depth(), 0);
    }

    void aTransmissionLaneCarriesItsDestination() {
        Node a("A");
        Node b("B");
        a.route(b, "Unused");
        a.queue("B").transmits = true;
        a.configure();
        a.put(putOf("addressed", [](Put& put) { put.to = {"B", "Q"}; }));
        a.reboot();
        ASSERT_IS(a.status("B").backlogs.at(0).to.text(), "Q@B");
        settle({&a, &b});
        ASSERT_IS(a.names() + '/' + b.names(), "/addressed");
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

    void anIdleHopTakesTwoSyncsAndARoundTrip() {
        Node a("A");
        Node b("B");
        a.route(b);
        a.put("first");
        settle({&a, &b});
        a.put("second");
        const auto commits = [&] { return a.store.commits + b.store.commits; };
        const auto before = commits();
        int requests = 0;
        std::size_t untilSent = 0;
        a.fate = [&](const link::Request&) {
            ++requests;
            untilSent = commits() - before;
            return Fate::Answered;
        };
        const auto received = b.store.commits;
        settle({&a, &b});
        ASSERT_IS(b.names(), "first second");
        ASSERT_IS(requests, 1);
        ASSERT_IS(untilSent + b.store.commits - received, 2);
    }

    void nobodyRaisesTheMarksOfAProvenSender() {
        Node b("B");
        const auto receiver =
            std::make_shared<link::Receiver>(b.engine(), [](Severity, const std::string&) {});
        const auto send = [&](const std::string& id, bool proven, Sequence sequence) {
            const link::Item item{.tag = {7, sequence}, .envelope = {.name = id}, .checksum = checksumOf("")};
            receiver->receive({.type = link::Request::Type::Batch,
                               .from = {id, 1},
                               .to = b.engine().self(),
                               .lanes = {{"lane", {{}, "Q"}, {}, {item}}},
                               .proven = proven},
                              "test", [](const auto&) {});
            b.work();
        };
        send("shop", false, 1);
        send("shop", true, 1);
        send("anonymous", false, 100);
        send("rival", true, 100);
        send("shop", true, 2);
        ASSERT_IS(b.names(), "shop anonymous rival shop");
    }

    void aReplyComesBackOverTwoHops() {
        Node a("A");
        Node b("B");
        Node c("C");
        c.queue().consumed = true;
        c.configure();
        a.route(b);
        a.route(b, "Missing");
        b.route(c);
        std::string answers;
        const auto call = [&](const std::string& queue, const std::optional<Outcome>& outcome) {
            Put put = putOf("ask", queue);
            put.lifetime = 2 * second;
            a.engine().call(put, [&](const Reply& reply) {
                answers += std::string(codeOf(reply.status)) + ':' + reply.body + reply.contentType + '|';
            });
            settle({&a, &b, &c});
            if (outcome)
                c.settle(c.takeInOrder().value().lease, *outcome);
            settle({&a, &b, &c}, 3);
        };
        call("Q", Outcome{.reply = {Status::Ok, "pong", "/text"}});
        call("Q", Outcome{Outcome::Verdict::Retry, "broken"});
        call("Missing", {});
        call("Q", {});
        ASSERT_IS(
            answers,
            "ok:pong/text|consumer-failed:broken|consumer-failed:B: there is no such queue|timed-out:|");
        ASSERT_IS(c.depth() + b.depth(deadLetterQueue), 0);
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

    /// A sends to B, or to C when B is down, and both pass on to D. Each message must reach D once.
    void nothingIsLostOrDoubledUnderRandomFaults() {
        for (unsigned seed = 1; seed <= 8; ++seed) {
            std::mt19937 random(seed);
            Node a("A");
            Node b("B");
            Node c("C");
            Node d("D");
            const std::vector<Node*> nodes{&a, &b, &c, &d};
            const bool oneWay = seed % 2 == 0;
            a.route(b);
            if (!oneWay)
                a.route(c);
            b.queue().maxDepth = 20;
            b.route(d);
            c.route(d);
            for (Node* node : nodes)
                node->fate = [&](const link::Request&) {
                    return random() % 3 != 0 ? Fate::Answered : static_cast<Fate>(random() % 4);
                };

            std::size_t count = 0;
            for (int step = 0; step < 400; ++step) {
                Node& node = *nodes[random() % nodes.size()];
                const auto action = random() % 40;
                if (action == 0)
                    node.reboot();
                else if (action < 3)
                    node.up = random() % 3 != 0;
                else if (action < 8)
                    a.putMany(random() % 15, "", [&](Put& put, std::size_t) {
                        put.envelope.name = "m" + std::to_string(count++);
                    });
                node.clock.advance(second / 2);
                node.step();
            }
            for (Node* node : nodes) {
                node->up = true;
                node->fate = nullptr;
            }
            settle(nodes, 60);

            std::set<std::string> arrived;
            for (const auto& message : d.messages())
                CPPUNIT_ASSERT_MESSAGE(message->name, arrived.insert(message->name).second);
            ASSERT_IS(arrived.size(), count);
            if (oneWay) {
                ASSERT_IS(d.names(), numbered(count));
                CPPUNIT_ASSERT_MESSAGE(b.log + d.log, (b.log + d.log).find("gap") == std::string::npos);
            }
        }
    }

    void inventedLinksCannotPileUpWaits() {
        link::Mailboxes mailboxes;
        mailboxes.post("real", {}, never, 0);
        std::size_t waiting = 0;
        for (int name = 0; name < 60'000; ++name) {
            ++waiting;
            mailboxes.collect(std::to_string(name), {}, [&](const auto&) { --waiting; });
        }
        CPPUNIT_ASSERT_LESS(std::size_t{50'000}, waiting);
        std::size_t answers = 0;
        mailboxes.collect("real", {}, [&](const auto& found) { answers = found.size(); });
        ASSERT_IS(answers, 1);
    }

    void refusesEveryDamagedFrame() {
        const link::Request request{link::Request::Type::Batch,
                                    {"A", 1},
                                    "link",
                                    {"B", 2},
                                    link::Slice{"lane", {1, 2}, {}, 9, 0, "abc"},
                                    {{"lane", {"", "Q"}, {}, {{{1, 3}, 5, 0, {.name = "n"}, 2, 7, "xy"}}}}};
        const std::string frame = encode(request);
        ASSERT_IS(encode(link::decodeRequest(frame)), frame);
        for (std::size_t at = 0; at < frame.size(); ++at) {
            std::string flipped = frame;
            flipped[at] ^= 4;
            CPPUNIT_ASSERT_THROW(link::decodeRequest(flipped), FormatError);
            CPPUNIT_ASSERT_THROW(link::decodeRequest(frame.substr(0, at)), FormatError);
        }
        ASSERT_CONTAINS(errorOf([&] { link::decodeRequest("WBL\x02" + frame.substr(4)); }), "version 2");

        link::Request wordy = request;
        wordy.slice->bytes.assign(10'000, 'x');
        const std::string packed = link::compress(encode(wordy));
        ASSERT_IS(encode(link::decodeRequest(packed)), encode(wordy));
        CPPUNIT_ASSERT_THROW(link::decodeRequest(packed, 10'000), FormatError);
        for (std::size_t at = 0; at < packed.size(); ++at) {
            std::string flipped = packed;
            flipped[at] ^= 4;
            CPPUNIT_ASSERT_THROW(link::decodeRequest(packed.substr(0, at)), FormatError);
            try {
                ASSERT_IS(encode(link::decodeRequest(flipped)), encode(wordy));
            } catch (const FormatError&) {
                continue;
            }
        }
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(LinkTest);

} // namespace waybill::test
