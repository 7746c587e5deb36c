#include "tests/plugins/PluginSite.h"

namespace waybill::test {

class PublishingTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(PublishingTest);
    CPPUNIT_TEST(publishesEveryFieldAndBodiesOfAnySize);
    CPPUNIT_TEST(publishesNothingUnlessTheCallIsDone);
    CPPUNIT_TEST(waitsAtNoCostWhileTheDestinationRefuses);
    CPPUNIT_TEST(waitsAtNoCostWhileTheStoreCannotOpenAFile);
    CPPUNIT_TEST(namesTheLimitThatAPublicationPasses);
    CPPUNIT_TEST(aServicePutsOnceAndTellsRefusalsApart);
    CPPUNIT_TEST(aServiceHasItsQueueChecked);
    CPPUNIT_TEST(publishesToARemoteQueue);
    CPPUNIT_TEST_SUITE_END();

    PluginSite _site;

    void start(const std::string& settingsOfOut = {}) {
        _site.messageService += xml::consumerQueue("A", "test.Relay", xml::set("maxAttempts", "1")) +
                                xml::queue("Out", settingsOfOut);
        _site.start();
    }

    HttpReply take(const std::string& queue) const {
        ASSERT_EVENTUALLY(_site.depth(queue) != 0);
        HttpReply reply = _site.request("GET", '/' + queue + "?first");
        ASSERT_IS(reply.status, 200);
        _site.request("DELETE", reply.header("Content-Location"));
        return reply;
    }

    std::string reasonFor(const std::string& target, std::string_view body) const {
        _site.put(target, body);
        return take("DeadLetters").header("Waybill-Dead-Reason");
    }

    void addFeeder(const std::string& queue) {
        _site.moreServices = xml::call(
            "addService", {xml::object("test.Feeder", xml::set("queue", queue) + xml::set("file", "feed"))});
    }

    void publishesEveryFieldAndBodiesOfAnySize() {
        _site.messageService +=
            xml::call("addTopic", {"News", "news"}) + xml::call("addSubscription", {"news/#", "Out"});
        start();
        _site.request("POST", "/A/Out?priority=6&correlationId=c&orderingKey=k&replyTo=B&property.x=y",
                      "text", {{"Content-Type", "text/csv"}});
        const HttpReply copy = take("Out");
        ASSERT_IS(copy.body, "text");
        ASSERT_CONTAINS(copy.header("Content-Location"), "from%20A");
        for (const auto& [name, value] : HttpHeaders{{"Content-Type", "text/csv"},
                                                     {"Waybill-Priority", "7"},
                                                     {"Waybill-Correlation-Id", "c"},
                                                     {"Waybill-Ordering-Key", "k"},
                                                     {"Waybill-Reply-To", "B@A"},
                                                     {"Waybill-Property-x", "y"}})
            ASSERT_IS(copy.header(name), value);
        CPPUNIT_ASSERT(std::stod(copy.header("Waybill-Lifetime")) > 3000);

        for (const std::size_t size : {0, 4096, 256 * 1024, 256 * 1024 + 1, 512 * 1024 + 2, 20 << 20}) {
            std::string body(size, 'x');
            for (std::size_t at = 0; at < size; at += 1000)
                body[at] = static_cast<char>(at / 1000);
            _site.put("/A/News", body);
            const HttpReply published = take("Out");
            CPPUNIT_ASSERT(published.body == body);
            ASSERT_IS(published.header("Waybill-Topic"), "news");
        }
        _site.put("/A/Out?property.late=1", "");
        ASSERT_EVENTUALLY(_site.count("Out", "delayed") == 1);
    }

    void publishesNothingUnlessTheCallIsDone() {
        start();
        ASSERT_IS(reasonFor("/A/Out?property.reject=1", std::string(300'000, 'x')), "rejected: told to");
        ASSERT_IS(_site.count("Out", "added"), 0);
        ASSERT_EVENTUALLY(is_empty(_site.data() / "incoming"));
    }

    void waitsAtNoCostWhileTheDestinationRefuses() {
        start(xml::set("maxDepth", "1"));
        _site.put("/Out/blocker", "");
        for (const std::size_t size : {10, 300'000}) {
            const auto retried = _site.count("A", "retried");
            _site.put("/A/Out", std::string(size, 'x'));
            ASSERT_EVENTUALLY(_site.count("A", "retried") >= retried + 2);
            take("Out");
            ASSERT_EVENTUALLY(_site.depth("A") == 0);
            ASSERT_IS(_site.count("Out", "bytes"), size);
        }
        ASSERT_IS(_site.depth("DeadLetters"), 0);
    }

    void waitsAtNoCostWhileTheStoreCannotOpenAFile() {
        start();
        ASSERT_IS(_site.command("pause", {"A", "--delivery"}).exitCode, 0);
        _site.put("/A/Out", std::string(300'000, 'x'));
        // The body has left that folder by the next start.
        _site.stop();
        _site.start();
        rename(_site.data() / "incoming", _site.data() / "aside");
        ASSERT_IS(_site.command("resume", {"A"}).exitCode, 0);
        ASSERT_EVENTUALLY(_site.count("A", "retried") >= 2);
        ASSERT_CONTAINS(_site.log(), "cannot publish a large body");
        rename(_site.data() / "aside", _site.data() / "incoming");
        ASSERT_IS(take("Out").body.size(), 300'000);
        ASSERT_IS(_site.depth("DeadLetters"), 0);
    }

    void namesTheLimitThatAPublicationPasses() {
        start();
        ASSERT_CONTAINS(reasonFor("/A/Nowhere", ""), "there is no such queue");
        ASSERT_CONTAINS(reasonFor("/A/Out?priority=9", ""), "the priority must be between 0 and 9");
        ASSERT_CONTAINS(reasonFor("/A/Out?property.copies=1001", ""), "one call may publish 1000 messages");
        ASSERT_CONTAINS(reasonFor("/A/Out?property.copies=65", std::string(256 * 1024, 'x')), "16 MiB");
        ASSERT_IS(_site.depth("Out"), 0);
        _site.put("/A/Out?property.copies=1000", "");
        ASSERT_EVENTUALLY(_site.depth("A") == 0);
        ASSERT_IS(_site.depth("Out"), 1000);
    }

    void aServicePutsOnceAndTellsRefusalsApart() {
        const std::string body(400'000, 'f');
        _site.folder.write("feed", "small");
        addFeeder("Out");
        start(xml::set("maxDepth", "1"));
        const std::string id = _site.request("GET", "/Out?first").header("Waybill-Id");
        ASSERT_IS(_site.stop(), 0);
        for (const std::string& line :
             std::vector<std::string>{"prepare: temporary stopping", "first: stored " + id,
                                      "again: repeated " + id, "other: temporary queue-full",
                                      "astray: permanent no-such-queue", "late: temporary stopping"})
            ASSERT_CONTAINS(_site.log(), line);

        _site.folder.write("feed", body);
        _site.messageService = xml::queue("Out");
        _site.start();
        ASSERT_CONTAINS(_site.log(), "first: permanent key-reused");
        ASSERT_IS(_site.count("Out", "bytes"), body.size() + 5);

        remove(_site.folder.path() / "feed");
        ASSERT_IS(_site.reload().exitCode, 0);
        ASSERT_CONTAINS(_site.log(), "first: cannot publish to 'Out': the body's stream is not open");
    }

    void aServiceHasItsQueueChecked() {
        _site.messageService += xml::queue("Orders");
        addFeeder("Order");
        _site.write();
        const CommandResult result = _site.command("check");
        ASSERT_IS(result.exitCode, 1);
        ASSERT_CONTAINS(result.output, "factory.xml:");
        ASSERT_CONTAINS(result.output, "'Order' is none; did you mean 'Orders'?");
    }

    void publishesToARemoteQueue() {
        _site.messageService +=
            xml::call("addTransmissionQueue", {xml::object("TransmissionQueue", "<Arg>QM4</Arg>")}) +
            xml::call("addRemoteQueue",
                      {xml::object("RemoteQueue", "<Arg>Far</Arg><Arg>OUT</Arg><Arg>QM4</Arg>")});
        start();
        _site.put("/A/Far", "invoice");
        ASSERT_EVENTUALLY(_site.depth("QM4") == 1);
        ASSERT_CONTAINS(_site.manage("GET", "queues/QM4").body, R"("to":"OUT@QM4")");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(PublishingTest);

} // namespace waybill::test
