#include "tests/postgres/Hub.h"
#include "tests/support/Expect.h"
#include "tests/system/Traffic.h"

#include <csignal>

namespace waybill::test {

class StandbyTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(StandbyTest);
    CPPUNIT_TEST(aStandbySaysSoOnEveryInterface);
    CPPUNIT_TEST(aStandbyDoesNotTakeItsQueuesForEmpty);
    CPPUNIT_TEST(theCommandLineFindsTheActiveServer);
    CPPUNIT_TEST(withoutItsDatabaseAServerRefusesAndHeals);
    CPPUNIT_TEST(aServerStopsWhileItsDatabaseHangs);
    CPPUNIT_TEST(thePasswordIsShownNowhere);
    CPPUNIT_TEST(mistakesInTheSettingsAreNamed);
    CPPUNIT_TEST_SUITE_END();

    static void startBoth(HubNode& active, HubNode& standby) {
        active.start();
        ASSERT_EVENTUALLY(active.isActive());
        standby.start();
        ASSERT_EVENTUALLY(standby.readiness().starts_with("503 this server is the standby"));
    }

    void aStandbySaysSoOnEveryInterface() {
        const Cluster cluster;
        HubNode active(cluster.store());
        HubNode standby(cluster.store());
        startBoth(active, standby);
        ASSERT_IS(active.request("POST", "/Q/a", "body").status, 201);

        for (const HttpReply& reply :
             {standby.request("POST", "/Q/b", "body"), standby.request("GET", "/Q?first"),
              standby.request("GET", "/Q"), standby.request("GET", "/")}) {
            ASSERT_IS(reply.status, 503);
            ASSERT_IS(reply.header("Waybill-Error"), "standby");
        }
        ASSERT_IS(standby.manage("GET", "queues/Q").status, 503);
        HttpClient stomp(standby.stompPort);
        stomp.sendRaw(std::string("CONNECT\naccept-version:1.2\nhost:hub\n\n") + '\0');
        ASSERT_CONTAINS(stomp.receiveUntilClosed(), "this server is the standby");

        ASSERT_CONTAINS(standby.command("status").output,
                        "(pid " + std::to_string(active.process().pid()) + ") is active");
        ASSERT_CONTAINS(active.command("status").output, "active in term 1 on PostgreSQL at 127.0.0.1:");
        ASSERT_CONTAINS(HttpClient(standby.data() / "waybill.sock").request("GET", "/metrics").body,
                        "\nwaybill_active 0\n");
        ASSERT_CONTAINS(active.command("backup", {active.folder.path() / "backup.tar"}).output, "pg_dump");

        standby.row = "AGMQ:Q|Back|Added, DELETE";
        ASSERT_IS(standby.reload().exitCode, 0);
        ASSERT_IS(active.stop(), 0);
        ASSERT_EVENTUALLY(standby.request("POST", "/Added/c", "body").status == 201);
        ASSERT_IS(standby.request("GET", "/Q?first").body, "body");

        active.start();
        ASSERT_IS(active.stop(), 0);
        standby.setStore({});
        ASSERT_CONTAINS(standby.reload().output, "a change of store needs a restart");
    }

    void aStandbyDoesNotTakeItsQueuesForEmpty() {
        const Cluster cluster;
        HubNode active(cluster.store());
        HubNode standby(cluster.store());
        const std::uint16_t restPort = freePort();
        standby.messageService += xml::queue("Spare");
        standby.moreServices +=
            xml::call("addService",
                      {xml::object("AuthenticationService",
                                   xml::call("addUser", {"app", "a-long-password", "MQWebUser"}) +
                                       xml::call("grant", {"app", "put,get,browse", "Q"}))}) +
            xml::call(
                "addService",
                {xml::object("MqRestService", xml::call("listen", {"127.0.0.1", std::to_string(restPort)}))});
        startBoth(active, standby);
        ASSERT_IS(active.request("POST", "/Q/a", "body").status, 201);

        const auto mqsc = [&](const std::string& script) {
            return HttpClient(standby.data() / "waybill.sock")
                .request("POST", "/api/v1/mqsc", {}, script)
                .body;
        };
        ASSERT_CONTAINS(mqsc("DEFINE QLOCAL(FAR) USAGE(XMITQ)\nDEFINE CHANNEL(OUT) CHLTYPE(SDR) XMITQ(FAR) "
                             "CONNAME('127.0.0.1(" +
                             std::to_string(freePort()) + ")')"),
                        "\"failed\":0");
        const std::string files = readFile(standby.file());
        for (const char* command :
             {"CLEAR QLOCAL(Q)", "DELETE QLOCAL(Q)", "ALTER QLOCAL('Spare') USAGE(XMITQ)",
              "DISPLAY QSTATUS(Q)", "DISPLAY CHSTATUS(OUT)", "START CHANNEL(OUT)", "STOP CHANNEL(OUT)",
              "PING CHANNEL(OUT)"}) {
            const std::string answer = mqsc(command);
            ASSERT_CONTAINS(answer, "\"failed\":1");
            ASSERT_CONTAINS(answer, "this server is the standby");
        }
        const HttpReply removal = standby.manage("DELETE", "definitions/queues/Q");
        ASSERT_IS(removal.status, 503);
        ASSERT_CONTAINS(removal.body, "\"standby\"");
        ASSERT_IS(readFile(standby.file()), files);

        const HttpHeaders headers{{"Authorization", "Basic YXBwOmEtbG9uZy1wYXNzd29yZA=="},
                                  {"ibm-mq-rest-csrf-token", "x"},
                                  {"Content-Type", "text/plain"}};
        for (const std::string method : {"POST", "GET", "DELETE"}) {
            const HttpReply reply =
                HttpClient(restPort).request(method, "/ibmmq/rest/v3/messaging/qmgr/hub/queue/Q/message",
                                             headers, method == "POST" ? "body" : "");
            ASSERT_CONTAINS(reply.body, "this server is the standby");
            ASSERT_IS(reply.status, 503);
        }

        // Its files can still follow those of the active server.
        ASSERT_CONTAINS(mqsc("DELETE CHANNEL(OUT)"), "\"failed\":0");
        ASSERT_CONTAINS(mqsc("DELETE QLOCAL(Q) PURGE"), "only the definition has gone");
        ASSERT_IS(standby.manage("DELETE", "definitions/queues/Spare?force=true").status, 200);
        ASSERT_IS(occurrences(readFile(standby.file()), "Spare"), 0);
        ASSERT_IS(active.depth("Q"), 1);
    }

    void theCommandLineFindsTheActiveServer() {
        const Cluster cluster;
        HubNode active(cluster.store());
        HubNode standby(cluster.store());
        startBoth(active, standby);
        const std::string both =
            "http://127.0.0.1:" + std::to_string(freePort()) + ',' + standby.url() + ", " + active.url();
        ASSERT_IS(administer(active, {"put", standby.url(), "Q", "--text", "refused"}).exitCode, 6);
        ASSERT_IS(administer(active, {"put", both, "Q", "--text", "first"}).exitCode, 0);
        ASSERT_IS(administer(active, {"queues", active.url() + ",hub:8161"}).exitCode, 2);

        // It freezes with a request in hand.
        auto waiting = std::async(std::launch::async, [&] {
            return administer(active, {"get", both, "Q", "--name", "none", "--wait", "50"});
        });
        ASSERT_EVENTUALLY(active.count("Q", "waitingReaders") == 1);
        active.process().signal(SIGSTOP);
        ASSERT_IS(administer(active, {"put", both, "Q", "--text", "second", "--retry", "40"}).exitCode, 0);
        ASSERT_CONTAINS(waiting.get().output, "before the server had answered");
        ASSERT_IS(administer(active, {"get", both, "Q"}).output, "first");
        ASSERT_IS(standby.depth("Q"), 1);
        standby.kill();
        ASSERT_IS(administer(active, {"status", both}).exitCode, 3);
    }

    void withoutItsDatabaseAServerRefusesAndHeals() {
        Cluster cluster;
        HubNode node(cluster.store());
        cluster.stop(SIGINT);
        node.start();
        for (const std::string name : {"first", "second"}) {
            const HttpReply refusal = node.request("POST", "/Q/refused", "body");
            ASSERT_IS(refusal.status, 503);
            ASSERT_IS(refusal.header("Waybill-Error"), "database-away");
            ASSERT_EVENTUALLY(node.command("status").output.find("Connection refused") != std::string::npos);
            cluster.start();
            ASSERT_EVENTUALLY(node.isActive());
            ASSERT_IS(node.request("POST", "/Q/" + name, patternedBytes(1'000'000)).status, 201);
            ASSERT_IS(node.depth("Q"), name == "first" ? 1 : 2);
            cluster.stop(SIGINT);
        }
        ASSERT_IS(node.stop(), 0);
    }

    void aServerStopsWhileItsDatabaseHangs() {
        Cluster cluster;
        HubNode active(cluster.store());
        HubNode standby(cluster.store());
        startBoth(active, standby);
        HttpClient client = active.client();
        ASSERT_IS(client.request("POST", "/Q/a", {}, "body").status, 201);
        cluster.freeze(true);
        client.send("POST", "/Q/in-doubt", {}, "body");
        ASSERT_IS(standby.stop(), 0);
        // The outcome is unknown, so there is no answer.
        CPPUNIT_ASSERT_THROW(client.receive(), std::runtime_error);
        ASSERT_IS(active.stop(), 0);

        cluster.freeze(false);
        active.start();
        ASSERT_EVENTUALLY(active.isActive());
        cluster.freeze(true);
        active.client().send("POST", "/Q/in-doubt", {}, "body");
        active.process().signal(SIGTERM);
        ASSERT_IS(active.process().wait(std::chrono::seconds(20)), 0);
    }

    void thePasswordIsShownNowhere() {
        const Cluster cluster;
        // By mistake, it is also the user's name, which the database quotes.
        HubNode node(cluster.store(xml::set("user", Cluster::password)));
        node.start();
        ASSERT_EVENTUALLY(node.log().find("password authentication failed") != std::string::npos);
        const std::string status = node.command("status").output;
        ASSERT_CONTAINS(status, "password authentication failed for user \"***\"");
        ASSERT_IS(occurrences(node.log() + status + node.manage("GET", "overview").body, "word's"), 0);
    }

    void mistakesInTheSettingsAreNamed() {
        const auto check = [](const std::string& host, const std::string& statements) {
            HubNode node(
                xml::set("store", xml::object("PostgresStore",
                                              "<Arg>" + host + "</Arg><Arg>5432</Arg>" + statements)));
            node.write();
            return node.command("check").output;
        };
        ASSERT_CONTAINS(check("db.example", {}), "is valid");
        ASSERT_CONTAINS(check("postgresql://db.example", {}), "with no scheme or port");
        ASSERT_CONTAINS(check("db.example", xml::set("sslMode", "verify_full")),
                        "did you mean 'verify-full'");
        ASSERT_CONTAINS(check("db.example", xml::set("leaseTime", "5")), "from 500 to");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(StandbyTest);

} // namespace waybill::test
