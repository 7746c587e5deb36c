#include "tests/stomp/StompSite.h"

#include "tests/support/Sanitizers.h"

namespace waybill::test {

using namespace std::string_literals;

class SendingTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(SendingTest);
    CPPUNIT_TEST(receiptsComeInOrderAndMeanOnDisk);
    CPPUNIT_TEST(nothingCommitsBehindARefusal);
    CPPUNIT_TEST(aFullQueueOrDiskRefusesAnySizeWithItsCode);
    CPPUNIT_TEST(mistakesAreNamedAndStoreNothing);
    CPPUNIT_TEST(headersMapOntoTheMessage);
    CPPUNIT_TEST(noMetadataForgesAHeader);
    CPPUNIT_TEST(lifetimesEnd);
    CPPUNIT_TEST(aTransactionCommitsWholeOrNotAtAll);
    CPPUNIT_TEST(aTransactionHasALimit);
    CPPUNIT_TEST(subscriptionsAndOpenTransactionsHaveLimits);
    CPPUNIT_TEST(framesBeforeACloseCountAndACutOneDoesNot);
    CPPUNIT_TEST(aFastSenderAndLargeBodiesDoNotGrowMemory);
    CPPUNIT_TEST_SUITE_END();

    static std::string numberedSend(int number, const std::string& queue = "Q") {
        const auto text = std::to_string(number);
        return stompFrame("SEND", "destination:/queue/" + queue + "\nreceipt:" + text, text);
    }

    /// A message whose acknowledgement is refused returns, and may reach its subscriber before the error
    /// does.
    static StompFrame answerTo(StompClient& client) {
        StompFrame frame = client.receive();
        return frame.command == "MESSAGE" ? client.receive() : frame;
    }

    void receiptsComeInOrderAndMeanOnDisk() {
        constexpr int count = 6000;
        StompSite site;
        site.start();
        auto client = site.stomp();
        client.send("/queue/R", "gone after a crash", "persistent:false");
        std::string frames;
        for (int number = 0; number < count; ++number)
            frames += number % 3 != 0 ? numberedSend(number)
                                      : stompFrame(number % 2 == 0 ? "BEGIN" : "ABORT",
                                                   "transaction:t\nreceipt:" + std::to_string(number));
        client.socket.sendRaw(frames + stompFrame("SEND", "destination:/queue/Q") +
                              stompFrame("DISCONNECT", "receipt:" + std::to_string(count)));
        for (int number = 0; number <= count; ++number)
            ASSERT_IS(client.receive()["receipt-id"], std::to_string(number));
        site.kill();
        site.start();
        ASSERT_IS(site.depth("Q"), count / 3 * 2 + 1);
        ASSERT_IS(site.depth("R"), 0);
    }

    void nothingCommitsBehindARefusal() {
        StompSite site;
        site.messageService = xml::queue("Q", xml::set("maxDepth", "2"));
        site.start();
        site.request("POST", "/R/request", "request");
        auto client = site.stomp();
        client.subscribe("/queue/R", "client");
        const std::string ack = stompFrame("ACK", "id:" + client.receive()["ack"]);
        // Far more than one read and one commit take.
        std::string frames = numberedSend(1) + numberedSend(2) + numberedSend(3) + ack;
        for (int number = 4; number < 20'000; ++number)
            frames += numberedSend(number, "R");
        client.socket.sendRaw(frames);

        ASSERT_IS(answerTo(client)["receipt-id"], "1");
        ASSERT_IS(answerTo(client)["receipt-id"], "2");
        const StompFrame error = answerTo(client);
        ASSERT_IS(error.command + error["receipt-id"] + error["waybill-error"], "ERROR3queue-full");
        ASSERT_IS(error.body, "cannot send to '/queue/Q': the queue is at its maxDepth or maxBytes");
        ASSERT_IS(client.socket.receiveUntilClosed(), "");
        ASSERT_IS(site.depth("R"), 1);
        ASSERT_IS(site.request("GET", "/R?first").body, "request");
    }

    void aFullQueueOrDiskRefusesAnySizeWithItsCode() {
        StompSite site;
        site.messageService =
            xml::set("diskReserve", "1000000 GiB") + xml::queue("Q", xml::set("maxDepth", "1"));
        site.start();
        site.stomp().send("/queue/Q", "needs no disk", "persistent:false");
        for (const auto& [queue, code] : HttpHeaders{{"Q", "queue-full"}, {"R", "disk-full"}}) {
            for (const std::size_t size : {10, 300'000}) {
                auto client = site.stomp();
                client.write("SEND", "receipt:7\ndestination:/queue/" + queue, std::string(size, 'x'));
                const StompFrame error = client.receive();
                ASSERT_IS(error.command + error["receipt-id"] + error["waybill-error"], "ERROR7" + code);
            }
        }
        ASSERT_IS(site.depth("Q") * 10 + site.depth("R"), 10);
    }

    void mistakesAreNamedAndStoreNothing() {
        StompSite site;
        site.messageService = xml::set("maxMessageSize", "1MiB");
        site.start();
        const std::string toQ = "SEND\ndestination:/queue/Q\n";
        const std::string fromQ = "SUBSCRIBE\nid:1\ndestination:/queue/Q\n";
        const std::vector<std::pair<std::string, std::string>> cases{
            {"SEND\n", "needs the header 'destination'"},
            {"SEND\ndestination:Q\n", "a destination is /queue/NAME or /topic/NAME"},
            {"SEND\ndestination:/queue/None\n", "'/queue/None': there is no such queue"},
            {"SEND\ndestination:/queue/Q@Far\n", "no transmission queue"},
            {"SEND\ndestination:/queue/DeadLetters\n", "only the server itself"},
            {"SEND\ndestination:/topic/a/#\n", "wildcard"},
            {toQ + "priority:10\n", "between 0 and 9"},
            {toQ + "persistent:yes\n", "true or false"},
            {toQ + "expiration:9999999999999999999\n", "3650 days"},
            {toQ + "reply-to:/temp-queue/a\n", "'reply-to' is /queue/NAME"},
            {toQ + "transaction:t\n", "no open transaction 't'"},
            {toQ + "content-length:2000000\n", "larger than maxMessageSize"},
            {toQ + '\n' + std::string(2'000'000, 'x'), "larger than maxMessageSize"},
            {toQ + "big:" + std::string(40'000, 'x') + '\n', "the properties"},
            {"SUBSCRIBE\nid:1\ndestination:/queue/None\n", "there is no such queue"},
            {"SUBSCRIBE\nid:1\ndestination:/queue//subscriber/1\n", "there is no such queue"},
            {"SUBSCRIBE\nid:1\ndestination:/topic/a.*\n", "wildcards are + and #"},
            {"SUBSCRIBE\nid:1\ndestination:/topic/a\ndurable:true\n", "a durable subscription"},
            {fromQ + "ack:manual\n", "'ack' is auto"},
            {fromQ + "selector:colour = 'red'\n", "the only selector"},
            {fromQ + "browser:true\n", "cannot browse"},
            {fromQ + "\n\0"s + fromQ, "'1' already"},
            {"UNSUBSCRIBE\nid:1\n", "no subscription '1'"},
            {"ACK\nid:1\n", "no message '1'"},
            {"COMMIT\ntransaction:t\n", "no open transaction"},
            {"CONNECT\naccept-version:1.2\n", "connected already"}};
        for (const auto& [start, cause] : cases) {
            auto client = site.stomp();
            client.socket.sendRaw(start + "\n\0"s + numberedSend(1));
            ASSERT_CONTAINS(client.error(), cause);
        }
        ASSERT_IS(site.depth("Q"), 0);
    }

    void headersMapOntoTheMessage() {
        StompSite site;
        site.messageService =
            xml::call("addAliasQueue", {xml::object("AliasQueue", "<Arg>Other</Arg><Arg>Q</Arg>")});
        site.start();
        auto client = site.stomp();
        const HttpHeaders kept{
            {"priority", "7"},        {"content-type", "a/b"},  {"correlation-id", "c\\c1"},
            {"reply-to", "/queue/R"}, {"JMSXGroupID", "g"},     {"waybill-name", "a.txt"},
            {"colour", " red\\n"},    {"property-ack", "mine"}, {"timestamp", "5"}};
        std::string headers = "expiration:3600000\nmessage-id:old\nredelivered:true";
        for (const auto& [name, value] : kept)
            headers.append("\n").append(name).append(":").append(value);
        client.send("/queue/Other", "a\0b"s, headers + "\ncolour:second");
        const auto sent = std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);

        client.subscribe("/amq/queue/Other", "client");
        const StompFrame message = client.receive();
        ASSERT_IS(message.body, "a\0b"s);
        for (const auto& [name, value] : kept)
            ASSERT_IS(message[name], value);
        ASSERT_IS(message["destination"], "/amq/queue/Other");
        ASSERT_IS(message["persistent"] + message["redelivered"], "truefalse");
        ASSERT_IS(message["message-id"].size(), 48);
        CPPUNIT_ASSERT(std::abs(std::stoll(message["expires"]) - sent - 3'600'000) < 120'000);
    }

    void noMetadataForgesAHeader() {
        StompSite site;
        site.start();
        const std::string forgery = "x%0Aack:1%0D%0A%0Dack:2%0A%0A%00MESSAGE%FF";
        const std::string target = "/Q/" + forgery + "?correlationId=" + forgery + "&property." + forgery +
                                   '=' + forgery +
                                   "&property.content-length=0&property.reply-to=/queue/X&property.ACK%20=3";
        for (const std::string version : {"1.1", "1.2"}) {
            ASSERT_IS(site.request("POST", target, "body").status, 201);
            StompClient client(site.stompPort);
            ASSERT_IS(client.connect(appLogin, version)["version"], version);
            client.subscribe("/queue/Q", "auto");
            const StompFrame message = client.receive();
            const std::string safe = version == "1.2" ? R"(x\nack\c1\r\n\rack\c2\n\n%00MESSAGE%FF)"
                                                      : R"(x\nack\c1%0D\n%0Dack\c2\n\n%00MESSAGE%FF)";
            for (const std::string& name : {"waybill-name"s, "correlation-id"s, safe})
                ASSERT_IS(message[name], safe);
            ASSERT_IS(message.body + message["ack"] + message["reply-to"], "body(none)(none)");
            ASSERT_IS(message["property-content-length"] + message["property-ACK "], "03");
            client.confirm("DISCONNECT", {});
        }
    }

    void lifetimesEnd() {
        StompSite site;
        site.start();
        auto client = site.stomp();
        for (const char* header :
             {"expires:0", "expires:1", "expiration:0", "expiration:20", "expires:1\nexpiration:9999999"})
            client.send("/queue/Q", header, header);
        client.send("/queue/R", "later", "AMQ_SCHEDULED_DELAY:3600000");
        ASSERT_EVENTUALLY(site.depth("Q") == 1);
        ASSERT_IS(site.request("GET", "/Q?first").body, "expires:0");
        ASSERT_IS(site.count("R", "delayed"), 1);
    }

    void aTransactionCommitsWholeOrNotAtAll() {
        StompSite site;
        site.start();
        auto client = site.stomp();
        client.send("/queue/Q", "1");
        client.send("/queue/Q", "2");
        // With a prefetch of 1, since a transaction must be able to take more than that.
        client.subscribe("/queue/Q", "client-individual", "prefetch-count:1");
        const auto first = "transaction:t\nid:" + client.receive()["ack"];
        client.confirm("BEGIN", "transaction:t");
        client.send("/queue/R", "aborted", "transaction:t");
        client.write("ACK", first);
        const auto second = "transaction:t\nid:" + client.receive()["ack"];
        client.confirm("ABORT", "transaction:t");

        client.confirm("BEGIN", "transaction:t");
        client.send("/queue/R", "committed", "transaction:t");
        client.confirm("ACK", first);
        ASSERT_IS(site.depth("Q") * 10 + site.depth("R"), 20);
        client.confirm("COMMIT", "transaction:t");
        ASSERT_IS(site.depth("Q") * 10 + site.depth("R"), 11);

        client.confirm("BEGIN", "transaction:t");
        client.confirm("ACK", second);
        client.send("/queue/R", "refused", "transaction:t");
        client.send("/queue/None", "refused", "transaction:t");
        client.write("COMMIT", "transaction:t");
        ASSERT_IS(answerTo(client).body, "cannot commit the transaction: there is no such queue");
        ASSERT_IS(site.depth("R"), 1);
        ASSERT_IS(site.request("GET", "/Q?first").body + site.request("GET", "/R?first").body, "2committed");
    }

    void aTransactionHasALimit() {
        StompSite site;
        site.start();
        const std::string send = stompFrame("SEND", "destination:/queue/Q\ntransaction:t");
        std::string frames = stompFrame("BEGIN", "transaction:t");
        for (int count = 0; count < 10'000; ++count)
            frames += send;
        auto client = site.stomp();
        client.socket.sendRaw(frames);
        client.confirm("COMMIT", "transaction:t");
        client.socket.sendRaw(frames + send + stompFrame("COMMIT", "transaction:t"));
        ASSERT_CONTAINS(client.error(), "at most 10000 messages");
        ASSERT_IS(site.depth("Q"), 10'000);
    }

    void subscriptionsAndOpenTransactionsHaveLimits() {
        StompSite site;
        site.start();
        const auto errorBehind = [&](int allowed, std::string_view command, const std::string& headers,
                                     const std::string& body = {}) {
            auto client = site.stomp();
            if (!body.empty())
                client.write("BEGIN", "transaction:t");
            for (int number = 1; number < allowed; ++number)
                client.write(command, headers + std::to_string(number), body);
            client.confirm(command, headers + "last", body);
            client.write(command, headers + "surplus", body);
            return client.error();
        };
        ASSERT_CONTAINS(errorBehind(1000, "SUBSCRIBE", "destination:/queue/Q\nid:"),
                        "at most 1000 subscriptions");
        ASSERT_CONTAINS(errorBehind(100, "BEGIN", "transaction:"), "at most 100 open transactions");
        ASSERT_CONTAINS(errorBehind(255, "SEND", "destination:/queue/Q\ntransaction:t\nnumber:",
                                    std::string(256 << 10, 'x')),
                        "and 64 MiB");
        ASSERT_IS(site.depth("Q"), 0);
    }

    void framesBeforeACloseCountAndACutOneDoesNot() {
        StompSite site;
        site.start();
        for (const std::size_t size : {10, 3'000'000}) {
            auto client = site.stomp();
            client.socket.sendRaw(numberedSend(1) + "SEND\ndestination:/queue/Q\n\n" +
                                  std::string(size, 'x'));
            client.socket.finishSending();
            ASSERT_IS(client.receive()["receipt-id"], "1");
            ASSERT_IS(client.socket.receiveUntilClosed(), "");
        }
        ASSERT_IS(site.depth("Q"), 2);
        ASSERT_EVENTUALLY(std::filesystem::is_empty(site.data() / "incoming"));
    }

    void aFastSenderAndLargeBodiesDoNotGrowMemory() {
        constexpr std::size_t size = 160 << 20;
        StompSite site;
        site.start();
        auto client = site.stomp();
        const std::string small = stompFrame("SEND", "destination:/queue/R", std::string(64 << 10, 's'));
        for (std::size_t sent = 0; sent < size; sent += 64 << 10)
            client.socket.sendRaw(small);
        std::string large(size, 'a');
        for (std::size_t at = 0; at < size; at += 4099)
            large[at] = static_cast<char>(at % 251 + 1);
        client.confirm("SEND", "destination:/queue/Q", large);
        client.send("/queue/Q", "\0"s + large.substr(0, 300'000));

        // The receipt falls due while the large body goes out.
        client.subscribe("/queue/Q", "auto");
        client.write("BEGIN", "transaction:t\nreceipt:between");
        std::vector<std::string> bodies;
        for (int count = 0; count < 3; ++count)
            if (StompFrame frame = client.receive(); frame.command == "MESSAGE")
                bodies.push_back(std::move(frame.body));
        CPPUNIT_ASSERT(bodies.size() == 2 && bodies[0] == large &&
                       bodies[1] == "\0"s + large.substr(0, 300'000));
        ASSERT_EVENTUALLY(site.depth("Q") == 0);
        ASSERT_IS(site.depth("R"), size >> 16);
        ASSERT_COST_BELOW(site.process().peakResidentBytes(), 120 << 20);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(SendingTest);

} // namespace waybill::test
