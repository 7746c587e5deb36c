#include "services/queue/Resolution.h"
#include "services/queue/Limits.h"
#include "tests/support/Expect.h"
#include "tests/unit/queue/Rig.h"

#include <random>

namespace waybill::test {
namespace {

/// The server QM1, with one of every kind of name.
Topology example() {
    Topology topology{"QM1"};
    topology.queues["Q"];
    topology.queues["SHUT"].gate.putEnabled = false;
    for (const char* name : {"QM2", "WAY"})
        topology.queues[name].transmits = true;
    topology.aliases = {{"TO.Q", {"Q"}},
                        {"TO.REMOTE", {"BY.NAME"}},
                        {"TO.NOTHING", {"NOTHING"}},
                        {"TO.ALIAS", {"TO.Q"}},
                        {"TO.BLANK", {}},
                        {"TO.SHUT", {"SHUT"}},
                        {"SHUT.ALIAS", {"Q", {false, false}}}};
    topology.remotes = {{"BY.NAME", {{"QM2", "IN"}}},           {"BY.ATTRIBUTE", {{"QM2", "IN"}, "WAY"}},
                        {"BY.DEFAULT", {{"QM9", "IN"}}},        {"BLANK.SERVER", {{"", "IN"}, "WAY"}},
                        {"OWN.SERVER", {{"QM1", "IN"}, "WAY"}}, {"MISSING.WAY", {{"QM2", "IN"}, "NOTHING"}},
                        {"ALIAS.WAY", {{"QM2", "IN"}, "TO.Q"}}, {"PLAIN.WAY", {{"QM2", "IN"}, "Q"}},
                        {"PLAIN.NAME", {{"Q", "IN"}}},          {"CHAINED", {{"QM5", "IN"}}},
                        {"QM5", {{"QM5", ""}, "WAY"}},          {"SECOND", {{"QM2", ""}}},
                        {"ME", {{"QM1", ""}, "WAY"}},           {"BLANK", {}}};
    return topology;
}

/// Where a put goes, or the reason code.
std::string outcomeOf(const Topology& topology, const std::string& address) {
    const Resolution resolution = resolve(topology, Address::parse(address));
    return resolution.status == Status::Ok ? resolution.queue.text()
                                           : std::to_string(reasonCodeOf(resolution.status));
}

Put putTo(const std::string& address) {
    return putOf("m", [&](Put& put) { put.to = Address::parse(address); });
}

} // namespace

class ResolutionTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(ResolutionTest);
    CPPUNIT_TEST(followsEveryRule);
    CPPUNIT_TEST(fallsBackOnTheDefaultTransmissionQueue);
    CPPUNIT_TEST(explainsItselfAndEndsInAQueueWhateverTheDefinitions);
    CPPUNIT_TEST(readersGetThroughAliasesOnly);
    CPPUNIT_TEST(aWaitingReaderLeavesWithItsAlias);
    CPPUNIT_TEST(theFirstQueueOnTheWayGivesThePriority);
    CPPUNIT_TEST(aReplyAddressGetsItsServer);
    CPPUNIT_TEST(aTransmissionQueueIsOneQueueToItsOperator);
    CPPUNIT_TEST(aGroupGetsOneMessageAndOneFileOrNone);
    CPPUNIT_TEST(aSubscriptionMayLeadToOtherServers);
    CPPUNIT_TEST(copiesShareTheLimitsOfTheirTransmissionQueue);
    CPPUNIT_TEST(aMessageThatComesBackIsNotCopiedAgain);
    CPPUNIT_TEST(refusesOneAddressTooMany);
    CPPUNIT_TEST(aReplayTakesTheTransmissionQueueThatADefinitionNamed);
    CPPUNIT_TEST_SUITE_END();

    void followsEveryRule() {
        const Topology topology = example();
        for (const auto& [address, outcome] :
             std::vector<std::pair<std::string, std::string>>{{"Q", "Q"},
                                                              {"Q@QM1", "Q"},
                                                              {"NOTHING", "2085"},
                                                              {"TO.Q", "Q"},
                                                              {"TO.REMOTE", "IN@QM2 via QM2"},
                                                              {"TO.NOTHING", "2082"},
                                                              {"TO.BLANK", "2082"},
                                                              {"TO.ALIAS", "2001"},
                                                              {"BY.NAME", "IN@QM2 via QM2"},
                                                              {"BY.NAME@QM1", "IN@QM2 via QM2"},
                                                              {"BY.ATTRIBUTE", "IN@QM2 via WAY"},
                                                              {"BY.DEFAULT", "2087"},
                                                              {"BLANK.SERVER", "2087"},
                                                              {"OWN.SERVER", "2087"},
                                                              {"QM5", "2184"},
                                                              {"MISSING.WAY", "2196"},
                                                              {"ALIAS.WAY", "2091"},
                                                              {"PLAIN.WAY", "2092"},
                                                              {"PLAIN.NAME", "2092"},
                                                              {"CHAINED", "2091"},
                                                              {"X@QM2", "X@QM2 via QM2"},
                                                              {"X@Q", "2092"},
                                                              {"Q@ME", "Q"},
                                                              {"TO.Q@BLANK", "Q"},
                                                              {"BY.NAME@ME", "2087"},
                                                              {"NOTHING@ME", "2085"},
                                                              {"X@QM5", "X@QM5 via WAY"},
                                                              {"X@SECOND", "X@QM2 via QM2"},
                                                              {"X@BY.NAME", "2087"},
                                                              {"X@QM9", "2087"},
                                                              {"SHUT", "2051"},
                                                              {"TO.SHUT", "2051"},
                                                              {"SHUT.ALIAS", "2051"},
                                                              {"WAY", "2051"}})
            CPPUNIT_ASSERT_EQUAL_MESSAGE(address, outcome, outcomeOf(topology, address));
    }

    void fallsBackOnTheDefaultTransmissionQueue() {
        Topology topology = example();
        for (const auto& [name, outcome] :
             {std::pair{"WAY", "IN@QM9 via WAY"}, {"NOTHING", "2197"}, {"TO.Q", "2198"}, {"Q", "2199"}}) {
            topology.defaultTransmissionQueue = name;
            ASSERT_IS(outcomeOf(topology, "BY.DEFAULT"), outcome);
            ASSERT_IS(outcomeOf(topology, "IN@QM9"), outcome);
            ASSERT_IS(outcomeOf(topology, "BY.NAME"), "IN@QM2 via QM2");
        }
    }

    void explainsItselfAndEndsInAQueueWhateverTheDefinitions() {
        std::mt19937 random(6);
        const auto anyName = [&] { return std::string("abcdefS").substr(random() % 8, 1); };
        std::size_t transmitted = 0;
        for (int round = 0; round < 3000; ++round) {
            Topology topology{"S"};
            topology.defaultTransmissionQueue = anyName();
            for (const char* name : {"a", "b", "c", "d", "e"}) {
                if (const auto kind = random() % 4; kind < 2)
                    topology.queues[name].transmits = kind == 0;
                else if (kind == 2)
                    topology.aliases[name] = {anyName()};
                else
                    topology.remotes[name] = {{anyName(), random() % 2 == 0 ? "" : "x"}, anyName()};
            }
            const Address address{anyName(), std::string(1, "abcdef"[random() % 6])};
            std::vector<std::string> steps;
            const Resolution resolution = resolve(topology, address, &steps);
            CPPUNIT_ASSERT(!steps.empty());
            ASSERT_IS(resolve(topology, address).status, resolution.status);
            if (resolution.status != Status::Ok) {
                CPPUNIT_ASSERT(reasonCodeOf(resolution.status) != 0);
                continue;
            }
            const auto& [link, to] = resolution.queue;
            ASSERT_IS(topology.queues.at(link.empty() ? to.queue : link).transmits, !link.empty());
            ASSERT_IS(to.server.empty() || to.server == "S", link.empty());
            transmitted += link.empty() ? 0 : 1;
        }
        CPPUNIT_ASSERT_GREATER(std::size_t{300}, transmitted);
    }

    static void adopt(Rig& rig) {
        rig.topology = example();
        rig.topology.diskReserve = 0;
        rig.configure();
    }

    void readersGetThroughAliasesOnly() {
        Rig rig;
        adopt(rig);
        rig.put("a", "TO.Q");
        std::string answers;
        for (const char* name :
             {"TO.Q", "SHUT.ALIAS", "BY.NAME", "TO.REMOTE", "WAY", "TO.NOTHING", "TO.ALIAS"})
            answers += nameIn(rig.read({name}));
        ASSERT_IS(answers, "a[delivery-paused][not-for-reads][not-for-reads][not-for-reads][no-alias-target]["
                           "alias-of-alias]");
        ASSERT_IS(rig.names("TO.Q"), "a");
        const Delivery leased = rig.read({"TO.Q", {}, minute});
        CPPUNIT_ASSERT(rig.engine().isLeaseOn(leased.lease, "TO.Q", leased.message->stamp));
        rig.engine().release(leased.lease);

        rig.queue().gate.getEnabled = false;
        rig.configure();
        ASSERT_IS(nameIn(rig.read({"TO.Q"})), "[delivery-paused]");
    }

    void aWaitingReaderLeavesWithItsAlias() {
        Rig rig;
        adopt(rig);
        std::string answer;
        rig.engine().read({"TO.Q", {}, never, hour},
                          [&](const Delivery& delivery) { answer = nameIn(delivery); });
        rig.topology.aliases["TO.Q"].target = "SHUT";
        rig.configure();
        rig.put("private");
        ASSERT_IS(answer, "[no-such-queue]");
    }

    void theFirstQueueOnTheWayGivesThePriority() {
        Rig rig;
        rig.queue().gate.priority = 2;
        rig.topology.aliases["URGENT"] = {"Q", {.priority = 8}};
        rig.configure();
        for (const auto& [queue, priority] :
             {std::pair{"Q", priorityOfQueue}, {"URGENT", priorityOfQueue}, {"URGENT", 0}}) {
            Put put = putOf("m", queue);
            put.envelope.priority = priority;
            rig.put(put);
        }
        std::string priorities;
        for (const auto& message : rig.messages())
            priorities += std::to_string(message->priority);
        ASSERT_IS(priorities, "820");
    }

    void aReplyAddressGetsItsServer() {
        const Topology topology = example();
        for (const auto& [given, travels] : {std::pair{"Q", "Q@QM1"},
                                             {"BY.ATTRIBUTE", "IN@QM2"},
                                             {"BY.NAME@QM7", "BY.NAME@QM7"},
                                             {"BLANK.SERVER", "IN@QM1"},
                                             {"", ""}})
            ASSERT_IS(resolveReply(topology, Address::parse(given)).text(), travels);
        Rig rig;
        adopt(rig);
        rig.put(putOf("m", [](Put& put) { put.envelope.replyTo.queue = "BY.NAME"; }));
        ASSERT_IS(rig.messages().at(0)->replyTo.text(), "IN@QM2");
    }

    void aTransmissionQueueIsOneQueueToItsOperator() {
        Rig rig;
        adopt(rig);
        rig.queue("WAY").maxDepth = 3;
        rig.configure();
        for (const char* address : {"X@QM5", "Y@QM5", "BY.ATTRIBUTE"})
            rig.engine().put(putTo(address), {});
        ASSERT_IS(rig.put(putTo("Z@QM5")).status, Status::QueueFull);
        rig.pause(true, true, "WAY");
        rig.restart();

        ASSERT_IS(rig.depth("WAY"), 3);
        ASSERT_IS(rig.status("WAY").backlogs.at(2).to.text(), "IN@QM2");
        ASSERT_IS(rig.names("WAY"), "m m m");
        CPPUNIT_ASSERT(!rig.engine().hasWorkFor("WAY", {}));
        rig.pause({}, false, "WAY");
        CPPUNIT_ASSERT(rig.engine().hasWorkFor("WAY", {}));
        ASSERT_IS(rig.sweep({Sweep::Action::Delete, "WAY"}).done, 3);
        ASSERT_IS(rig.put(putTo("X@QM5")).status, Status::PutsPaused);
    }

    void aGroupGetsOneMessageAndOneFileOrNone() {
        Rig rig;
        adopt(rig);
        rig.topology.groups["ALL"] = {"QM2", "QM5", "QM1", "SECOND"};
        rig.topology.remotes["EVERYWHERE"] = {{"ALL", "Q"}};
        rig.configure();
        Put put = putTo("EVERYWHERE");
        put.body = rig.fileBody("prices");
        const Receipt receipt = rig.put(std::move(put));
        ASSERT_IS(receipt.copies, 3);
        ASSERT_IS(rig.messages("WAY").at(0)->body.file()->id(), rig.messages().at(0)->body.file()->id());
        std::string places;
        for (const Passage& passage : rig.trace({.id = receipt.id}))
            places += passage.queue.text() + ", ";
        ASSERT_IS(places, "Q, Q@QM2 via QM2, Q@QM5 via WAY, ");

        rig.pause(true, {}, "WAY");
        ASSERT_IS(rig.put(putTo("Q@ALL")).status, Status::PutsPaused);
        ASSERT_IS(rig.depth() + rig.depth("QM2"), 2);
    }

    void aSubscriptionMayLeadToOtherServers() {
        Rig rig;
        adopt(rig);
        for (const char* address : {"TO.Q", "Q", "BY.NAME", "X@QM5"})
            rig.topology.subscriptions.add("news/#", Address::parse(address));
        rig.configure();
        Put put = putTo("");
        put.envelope.topic = "news/today";
        ASSERT_IS(rig.put(put).copies, 3);
        ASSERT_IS(rig.messages("WAY").at(0)->topic, "news/today");
    }

    void copiesShareTheLimitsOfTheirTransmissionQueue() {
        Rig rig;
        adopt(rig);
        rig.topology.defaultTransmissionQueue = "WAY";
        rig.topology.groups["ALL"] = {"S1", "S2", "S3"};
        rig.queue("WAY").maxDepth = 5;
        rig.configure();
        ASSERT_IS(rig.put(putTo("Q@ALL")).copies, 3);
        ASSERT_IS(rig.put(putTo("Q@ALL")).status, Status::QueueFull);
        ASSERT_IS(rig.put(putTo("Q@S1")).status, Status::Ok);
    }

    void aMessageThatComesBackIsNotCopiedAgain() {
        Rig rig;
        adopt(rig);
        rig.topology.groups["ALL"] = {"QM2", "QM5"};
        rig.configure();
        for (const auto& [origin, hop] : {std::pair{"QM7", "QM2"}, {"QM1", "QM2"}, {"QM7", "QM1"}})
            rig.arrive(
                {{"ALL", "Q"}, {.name = std::string(origin) + hop, .origin = origin, .hops = {{hop}}}});
        ASSERT_IS(rig.names("WAY") + '/' + rig.names(deadLetterQueue), "QM7QM2/QM1QM2 QM7QM1");
    }

    void refusesOneAddressTooMany() {
        Rig rig;
        adopt(rig);
        rig.putMany(limits::addresses, "m", [](Put& put, std::size_t index) {
            put.to = {"QM2", std::to_string(index)};
        });
        ASSERT_IS(rig.depth("QM2"), limits::addresses);
        ASSERT_IS(rig.put(putTo("more@QM2")).status, Status::TooManyAddresses);
        ASSERT_IS(rig.put(putTo("7@QM2")).status, Status::Ok);
        ASSERT_IS(rig.put(putTo("Q")).status, Status::Ok);
    }

    void aReplayTakesTheTransmissionQueueThatADefinitionNamed() {
        Rig rig;
        adopt(rig);
        rig.topology.remotes["ROUND"] = {{"QM2", ""}, "WAY"};
        rig.topology.remotes["FAR"] = {{"QM9", "OUT"}, "WAY"};
        rig.configure();
        for (const char* address : {"BY.ATTRIBUTE", "X@ROUND", "FAR", "X@QM5", "BY.NAME"})
            rig.put(putOf(address, [&](Put& put) { put.to = Address::parse(address); }));
        const auto sendTo = [&rig](const Peer& peer) {
            // The first claim may only have the messages read in.
            for (const char* link : {"WAY", "WAY", "QM2", "QM2"}) {
                rig.engine().claim({link, peer, 1 << 20, 1 << 20, [](LaneId) { return 10; }},
                                   [](Status, const std::vector<Parcel>&) {});
                rig.work();
            }
        };
        // What a server has not confirmed becomes dead letters, an hour after another has taken its place.
        const auto replayAll = [&] {
            sendTo({"OLD", 1});
            rig.restart();
            sendTo({"NEW", 2});
            rig.advance(hour);
            sendTo({"NEW", 2});
            ASSERT_IS(rig.depth(deadLetterQueue), 5);
            ASSERT_IS(rig.sweep().done, 5);
        };
        replayAll();
        ASSERT_IS(rig.names("QM2"), "BY.NAME");
        std::string destinations;
        for (const auto& backlog : rig.status("WAY").backlogs)
            destinations += backlog.to.text() + ' ';
        ASSERT_IS(destinations, "IN@QM2 X@QM2 OUT@QM9 X@QM5 ");

        rig.topology.remotes["FAR"].transmissionQueue = "QM2";
        rig.configure();
        replayAll();
        ASSERT_IS(rig.depth("WAY"), 3);
        ASSERT_CONTAINS(rig.names("QM2"), "FAR");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(ResolutionTest);

} // namespace waybill::test
