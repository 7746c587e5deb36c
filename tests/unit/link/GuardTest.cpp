#include "services/link/Budget.h"
#include "services/link/Mailboxes.h"
#include "services/link/Pace.h"
#include "services/link/Presence.h"
#include "services/link/Screening.h"
#include "services/queue/Codec.h"
#include "tests/support/Expect.h"
#include "tests/unit/link/Network.h"

namespace waybill::test {

using Verdict = link::Presence::Verdict;

/// The rules that keep one peer from harming another.
class GuardTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(GuardTest);
    CPPUNIT_TEST(aPeerSpeaksOnlyForTheServersThatItMay);
    CPPUNIT_TEST(aTopicNeedsTheRightOnItsName);
    CPPUNIT_TEST(aSilentHolderLosesItsId);
    CPPUNIT_TEST(aHolderThatWasTakenForDeadGetsItsIdBack);
    CPPUNIT_TEST(theBudgetServesInOrderAndGetsEverythingBack);
    CPPUNIT_TEST(serversDoNotRetryInStep);
    CPPUNIT_TEST(aServersUploadsDisplaceOnlyItsOwn);
    CPPUNIT_TEST(nobodyRaisesTheMarksOfAProvenSender);
    CPPUNIT_TEST(inventedLinksCannotPileUpWaits);
    CPPUNIT_TEST(refusesEveryDamagedFrame);
    CPPUNIT_TEST_SUITE_END();

    static link::Item screened(const link::PeerSettings* entry, const Address& to, const Envelope& envelope) {
        link::Request request{.from = {"shop"}, .lanes = {{"lane", to, {}, {{.envelope = envelope}}}}};
        screen(request, entry, "hub", 5);
        return request.lanes.at(0).items.at(0);
    }

    void aPeerSpeaksOnlyForTheServersThatItMay() {
        link::PeerSettings entry{.rights = {"shop"}};
        const Address to{{}, "Q"};
        ASSERT_IS(screened(&entry, to, {.origin = "shop"}).fault, "");
        ASSERT_CONTAINS(screened(&entry, to, {.origin = "till1"}).fault, "messages from till1");
        ASSERT_CONTAINS(screened(&entry, to, {.origin = "shop", .hops = {{"bank"}}}).fault, "through bank");

        entry.origins = {"till*"};
        ASSERT_IS(
            screened(&entry, to, {.origin = "till1", .replyTo = {"till1", "R"}, .hops = {{"shop"}}}).fault,
            "");
        ASSERT_CONTAINS(screened(&entry, to, {.origin = "till1", .replyTo = {"bank", "R"}}).fault, "R@bank");
        ASSERT_IS(screened(nullptr, to, {.origin = "bank"}).envelope.hops.at(0).server, "shop");
    }

    void aTopicNeedsTheRightOnItsName() {
        const link::PeerSettings entry{.rights = {"shop", {}, {Grant::parse("put", "/topic/sales/*")}}};
        ASSERT_IS(screened(&entry, {"hub", ""}, {.origin = "shop", .topic = "sales/7"}).fault, "");
        ASSERT_CONTAINS(screened(&entry, {}, {.origin = "shop", .topic = "prices"}).fault, "/topic/prices");
        ASSERT_CONTAINS(screened(&entry, {"bank", ""}, {.origin = "shop", .topic = "sales/7"}).fault,
                        "@bank");
    }

    void aSilentHolderLosesItsId() {
        link::Presence presence;
        const auto see = [&](int session, int seconds) {
            return presence.see(session, true, seconds * second, 30 * second);
        };
        CPPUNIT_ASSERT(see(1, 0) == Verdict::Admitted);
        CPPUNIT_ASSERT(see(2, 1) == Verdict::Undecided);
        // Its last request was still on its way.
        CPPUNIT_ASSERT(see(1, 2) == Verdict::Admitted);
        CPPUNIT_ASSERT(see(2, 3) == Verdict::Undecided && see(2, 7) == Verdict::Undecided);
        CPPUNIT_ASSERT(see(2, 8) == Verdict::Admitted);
    }

    void aHolderThatWasTakenForDeadGetsItsIdBack() {
        link::Presence presence;
        const auto see = [&](int session, int seconds) {
            return presence.see(session, false, seconds * second, 30 * second);
        };
        CPPUNIT_ASSERT(see(1, 0) == Verdict::Admitted && see(2, 1) == Verdict::Admitted);
        CPPUNIT_ASSERT(see(1, 2) == Verdict::Undecided && see(1, 7) == Verdict::Admitted);
        CPPUNIT_ASSERT(see(2, 8) == Verdict::FoundOut && see(2, 20) == Verdict::Twin);
        CPPUNIT_ASSERT(see(2, 40) == Verdict::Admitted);
    }

    void theBudgetServesInOrderAndGetsEverythingBack() {
        const auto budget = std::make_shared<link::Budget>(100);
        auto first = budget->tryTake(80);
        std::string order;
        for (const std::size_t bytes : {50, 10, 500})
            budget->take(bytes,
                         [&](const link::Budget::Share& share) { order += std::to_string(*share) + ' '; });
        CPPUNIT_ASSERT(order.empty() && !budget->tryTake(1));
        ASSERT_IS(*budget->takeSome(50, 5), 5);
        first.reset();
        ASSERT_IS(order, "50 10 500 ");
        CPPUNIT_ASSERT(budget->tryTake(100));
    }

    void serversDoNotRetryInStep() {
        std::set<Millis> waits;
        for (int shop = 0; shop < 300; ++shop)
            waits.insert(link::Backoff("shop" + std::to_string(shop)).after({second, 10 * second}, 4));
        CPPUNIT_ASSERT(waits.size() > 250 && *waits.begin() >= 6 * second && *waits.rbegin() <= 8 * second);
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

CPPUNIT_TEST_SUITE_REGISTRATION(GuardTest);

} // namespace waybill::test
