#include "container/Secrets.h"
#include "tests/support/Expect.h"
#include "tests/unit/plugins/Host.h"

namespace waybill::test {

class ConsumerTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(ConsumerTest);
    CPPUNIT_TEST(tellsOutcomesApartAcrossTheLibraryBoundary);
    CPPUNIT_TEST(makesSeparateEquallyConfiguredInstances);
    CPPUNIT_TEST(retriesAFailedStartAndStopsOnce);
    CPPUNIT_TEST(checksTheBindingWithTheConfiguration);
    CPPUNIT_TEST(readsAsTextOnlyAWholeBodyOfLimitedSize);
    CPPUNIT_TEST(echoLogsOneLineAndRepliesIfAsked);
    CPPUNIT_TEST(echoReadsOnlyTheStartOfALargeBody);
    CPPUNIT_TEST(aLineThatIsCutShowsNoPartOfASecret);
    CPPUNIT_TEST_SUITE_END();

    Host _host;

    static std::string outcomeOf(sdk::Instance& instance, const std::string& body) {
        Letter letter(1, "", body);
        return describe(instance.deliver(letter));
    }

    static std::string replyOf(sdk::Instance& instance) {
        Letter letter(1, "", "");
        instance.deliver(letter);
        return letter.replied;
    }

    std::string errorFor(const std::string& consumer, const std::string& method) const {
        return errorOf([&] { _host.bind(consumer, method); });
    }

    void tellsOutcomesApartAcrossTheLibraryBoundary() {
        const auto probe = _host.bind("test.Probe", "obey").instantiate();
        ASSERT_IS(outcomeOf(*probe, "fine"), "done");
        ASSERT_IS(outcomeOf(*probe, "reject"), "reject: rejected");
        ASSERT_IS(outcomeOf(*probe, "unavailable"), "unavailable: down");
        ASSERT_IS(outcomeOf(*probe, "poco"), "retry: I/O error: detail");
        ASSERT_IS(outcomeOf(*probe, "number"), "retry: an exception that is not a std::exception");
    }

    void makesSeparateEquallyConfiguredInstances() {
        const auto binding =
            _host.bind("<New class='test.Probe'><Set name='greeting'>No.</Set></New>", "count");
        ASSERT_IS(binding.name(), "test.Probe.count");
        const auto first = binding.instantiate();
        ASSERT_IS(replyOf(*first), "text/plain: No.1");
        ASSERT_IS(replyOf(*first), "text/plain: No.2");
        ASSERT_IS(replyOf(*binding.instantiate()), "text/plain: No.1");
    }

    void retriesAFailedStartAndStopsOnce() {
        const LogCapture log("test.Probe");
        const auto binding =
            _host.bind("<New class='test.Probe'><Set name='failingStarts'>2</Set></New>", "obey");
        binding.instantiate();
        auto probe = binding.instantiate();
        ASSERT_IS(errorOf([&] { probe->start(); }), "the consumer cannot start: not yet");
        ASSERT_IS(outcomeOf(*probe, ""), "unavailable: the consumer cannot start: not yet");
        ASSERT_IS(outcomeOf(*probe, ""), "done");
        ASSERT_IS(outcomeOf(*probe, ""), "done");
        probe->stop();
        probe.reset();
        ASSERT_IS(log.text(), "started\nthe consumer failed to stop: stopped badly\n");
    }

    void checksTheBindingWithTheConfiguration() {
        ASSERT_CONTAINS(errorFor("waybill.Eco", "onMessage"),
                        "factory.xml:3:1: unknown class 'waybill.Eco'; did you mean 'waybill.Echo'?");
        ASSERT_CONTAINS(errorFor("test.Probe", "onMessage"), "factory.xml:2:1: test.Probe (from /");
        ASSERT_CONTAINS(errorFor("test.Probe", "onMessage"),
                        "fixture-probe.so) has no consumer method 'onMessage'; known: count, obey");
        ASSERT_CONTAINS(errorFor("Bindings", "onMessage"),
                        "factory.xml:2:1: Bindings is not a consumer class");
        ASSERT_CONTAINS(errorFor("waybill.FileDrop", "onMessage"),
                        "factory.xml:2:1: waybill.FileDrop: the setting 'directory' is required");
    }

    void readsAsTextOnlyAWholeBodyOfLimitedSize() {
        const auto probe = _host.bind("test.Probe", "obey").instantiate();
        Letter letter(1, "", "short");
        letter.claimedSize = 6;
        ASSERT_IS(describe(probe->deliver(letter)), "retry: the body ended before its 6 bytes");
        letter.claimedSize = sdk::Message::maxTextSize + 1;
        ASSERT_CONTAINS(describe(probe->deliver(letter)), "reject: the body has 134217729 bytes");
    }

    void echoLogsOneLineAndRepliesIfAsked() {
        const LogCapture log("waybill.Echo");
        const auto echo = _host.bind("waybill.Echo", "onMessage").instantiate();
        Letter letter(1, "a\nb", "one\r\ntwo");
        ASSERT_IS(describe(echo->deliver(letter)), "done");
        ASSERT_IS(log.text(), "Orders:In: 'a\\nb', 8 bytes: one\\r\\ntwo\n");
        ASSERT_IS(letter.replied, "");
        letter.replyWanted = true;
        echo->deliver(letter);
        ASSERT_IS(letter.replied, "text/csv: one\r\ntwo");
    }

    void echoReadsOnlyTheStartOfALargeBody() {
        const LogCapture log("waybill.Echo");
        Letter letter(1, "big", std::string(300, 'x'));
        letter.claimedSize = 64ULL << 30;
        ASSERT_IS(describe(_host.bind("waybill.Echo", "onMessage").instantiate()->deliver(letter)), "done");
        ASSERT_IS(log.text(), "Orders:In: 'big', 68719476736 bytes: " + std::string(256, 'x') + "...\n");
    }

    void aLineThatIsCutShowsNoPartOfASecret() {
        rememberSecret("open-sesame");
        const LogCapture log("test.Cut");
        const std::string start(sdk::Logger::maxLineSize - 5, 'x');
        sdk::Logger("test.Cut").error(start + "open-sesame and more");
        ASSERT_IS(log.text(), start + "*** a...\n");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(ConsumerTest);

} // namespace waybill::test
