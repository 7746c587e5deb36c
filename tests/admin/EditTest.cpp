#include "tests/admin/AdminSite.h"

#include <Poco/String.h>

namespace waybill::test {

class EditTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(EditTest);
    CPPUNIT_TEST(aQueueWithAConsumerLastsARestart);
    CPPUNIT_TEST(noConsumerGetsTheSettingsOfAnother);
    CPPUNIT_TEST(aConsumerThatStaysKeepsItsSettingsAndANewOneHasNone);
    CPPUNIT_TEST(routesAndLinksTakeEffectLive);
    CPPUNIT_TEST(settingsChangeOnlyWhatDiffers);
    CPPUNIT_TEST(aFileIsCheckedAppliedAndRolledBack);
    CPPUNIT_TEST(aTableKeepsItsMarkAndLineEnds);
    CPPUNIT_TEST(readOnlyFilesOfferThePatch);
    CPPUNIT_TEST(theNetworkCannotReachTheHost);
    CPPUNIT_TEST(anObserverSeesNoSecret);
    CPPUNIT_TEST_SUITE_END();

    AdminSite _site;

    Answered replace(const std::string& file, const std::string& from, const std::string& to,
                     const std::string& query = {}) const {
        const auto shown = _site.must("GET", "files/" + file);
        ASSERT_CONTAINS(shown["text"], from);
        return _site.as("ann", "PUT", "files/" + file + query,
                        "{\"text\": " + jsonText(Poco::replace(shown["text"], from, to)) +
                            ", \"hash\": " + jsonText(shown["hash"]) + '}');
    }

    static std::string target(std::uint16_t port) {
        return R"({"host": "127.0.0.1", "port": )" + std::to_string(port) + '}';
    }

    void aQueueWithAConsumerLastsARestart() {
        _site.start();
        ASSERT_CONTAINS(each(_site.must("GET", "definitions/consumer-classes").body, "classes", "class"),
                        "waybill.Echo");
        const std::string path = "definitions/queues/Shop:In";
        const std::string queue =
            R"({"maxDepth": 5, "description": "a <b> & c", "consumers": [{"class": "waybill.Echo", "method": "onMessage"}]})";
        const std::string before = readFile(_site.file());
        ASSERT_CONTAINS(_site.must("PUT", path + "?preview", queue)["patch"], "a &lt;b&gt; &amp; c");
        ASSERT_IS(readFile(_site.file()), before);
        ASSERT_IS(_site.must("PUT", path + "?create", queue)["applied"], "true");
        ASSERT_IS(_site.as("ann", "PUT", path + "?create", queue).status, 409);
        _site.put("Shop:In", "a");
        ASSERT_EVENTUALLY(_site.count("Shop:In", "completed") == 1);

        const auto server = _site.restartAsEdited();
        const auto shown = _site.must("GET", path);
        ASSERT_IS(shown["consumers[0].class"], "waybill.Echo");
        ASSERT_IS(shown["description"], "a <b> & c");
        ASSERT_IS(_site.must("PUT", path, shown.body)["patch"], "");
        _site.must("PUT", path, R"({"consumers": []})");
        ASSERT_IS(_site.count("Shop:In", "maxDepth"), 5);
        _site.put("Shop:In", "b");
        ASSERT_IS(_site.as("ann", "DELETE", path).status, 409);
        _site.must("DELETE", path + "?force");
        ASSERT_IS(readFile(_site.file()), before);
        ASSERT_IS(_site.names("Shop:In"), "b");
    }

    void noConsumerGetsTheSettingsOfAnother() {
        _site.start();
        const std::string path = "definitions/queues/Twins";
        const std::string echo = R"({"class": "waybill.Echo", "method": "onMessage"})";
        _site.must("PUT", path, "{\"consumers\": [" + echo + ',' + echo + "]}");
        const auto refused = _site.as("ann", "PUT", path, "{\"consumers\": [" + echo + "]}");
        ASSERT_IS(refused.status, 409);
        ASSERT_CONTAINS(refused["message"], "several consumers of the class 'waybill.Echo'");
        ASSERT_IS(_site.must("PUT", path, _site.must("GET", path).body)["patch"], "");
        _site.must("PUT", path, R"({"consumers": []})");
    }

    void aConsumerThatStaysKeepsItsSettingsAndANewOneHasNone() {
        _site.moreServices += xml::set("allowHostEdits", "true");
        _site.start();
        const std::string path = "definitions/queues/Hooks";
        const std::string echo = R"({"class": "waybill.Echo", "method": "onMessage"})";
        const auto hook = [](const std::string& more) {
            return R"({"class": "waybill.Webhook", "method": "onMessage")" + more + '}';
        };
        const auto consumers = [](const std::string& list) { return "{\"consumers\": [" + list + "]}"; };
        _site.must("PUT", path,
                   consumers(hook(R"(, "settings": {"url": "http://127.0.0.1:1/old", "timeout": "4711"})")));

        _site.must("PUT", path, consumers(echo + ',' + hook("")));
        ASSERT_IS(_site.must("GET", path)["consumers[0].class"], "waybill.Echo");
        ASSERT_CONTAINS(readFile(_site.file()), "4711");
        _site.must("PUT", path, consumers(hook("") + ',' + echo));
        ASSERT_IS(_site.must("GET", path)["consumers[1].class"], "waybill.Echo");
        ASSERT_CONTAINS(_site.as("ann", "PUT", path, consumers(echo + ',' + hook(""))).body,
                        "only an edit of the file can move the consumer 'waybill.Webhook'");
        ASSERT_CONTAINS(readFile(_site.file()), "4711");

        _site.must("PUT", path,
                   consumers(hook(R"(, "new": true, "settings": {"url": "http://127.0.0.1:1/new"})")));
        ASSERT_CONTAINS(readFile(_site.file()), ":1/new");
        ASSERT_IS(readFile(_site.file()).find("4711"), std::string::npos);
    }

    void routesAndLinksTakeEffectLive() {
        AdminSite hub("HUB");
        hub.start();
        _site.start();
        const std::uint16_t closed = freePort();
        const std::string before = readFile(_site.file());
        _site.must("PUT", "definitions/queues/Q", "{\"routes\": [" + target(closed) + "]}");
        _site.put("Q", "by route");
        _site.must("PUT", "definitions/links/127.0.0.1:" + std::to_string(closed), target(hub.remotePort));
        ASSERT_EVENTUALLY(hub.depth("Q") == 1);

        _site.must("PUT", "definitions/links/HUB?create", target(hub.remotePort));
        _site.put("Other@HUB", "by link");
        ASSERT_EVENTUALLY(hub.depth("Other") == 1);
        ASSERT_IS(each(_site.must("GET", "definitions/links").body, "links", "name"),
                  "127.0.0.1:" + std::to_string(hub.remotePort) + ",HUB");
        ASSERT_IS(_site.must("PUT", "definitions/queues/Q",
                             _site.must("GET", "definitions/queues/Q").body)["patch"],
                  "");
        _site.must("PUT", "definitions/queues/Q", R"({"routes": [{"link": "HUB"}]})");
        ASSERT_IS(_site.must("GET", "queues/Q")["routes[0]"], "HUB");
        _site.must("PUT", "definitions/queues/Q", R"({"routes": []})");
        _site.must("DELETE", "definitions/links/HUB?force");
        ASSERT_IS(readFile(_site.file()), before);
    }

    void settingsChangeOnlyWhatDiffers() {
        _site.messageService += xml::set("threads", "<Property name='threads' default='7'/>");
        _site.start();
        const auto shown = _site.must("GET", "definitions/settings");
        ASSERT_IS(shown["threads"], "7");
        ASSERT_IS(_site.must("PUT", "definitions/settings", shown.body)["patch"], "");
        ASSERT_IS(_site.as("ann", "PUT", "definitions/settings", R"({"threads": 8})").status, 422);

        _site.must("PUT", "definitions/settings",
                   R"({"queueInterval": 50, "verbose": true, "remoteInterface": {"enabled": false}})");
        const auto changed = _site.must("GET", "definitions/settings");
        ASSERT_IS(changed["queueInterval"] + changed["verbose"] + changed["remoteInterface.enabled"],
                  "50truefalse");
        CPPUNIT_ASSERT_THROW(HttpClient(_site.remotePort), std::runtime_error);
    }

    void aFileIsCheckedAppliedAndRolledBack() {
        _site.start();
        const std::string before = readFile(_site.file());
        const auto wrong = replace("factory.xml", "<Set name='id'>", "<Set name='idd'>");
        ASSERT_IS(wrong.status, 422);
        ASSERT_IS(wrong["errors[0].file"] + ':' + wrong["errors[0].line"], "factory.xml:2");
        // Only the reload finds this one, after the file has been written.
        ASSERT_IS(replace("factory.xml", ">A<", ">B<").status, 422);
        ASSERT_IS(readFile(_site.file()), before);

        const std::string stale = _site.must("GET", "files/factory.xml")["hash"];
        ASSERT_CONTAINS(replace("factory.xml", "Other", "Renamed")["patch"], "\n+<Call name='addQueue'>");
        _site.must("GET", "queues/Renamed");
        const std::string version = "files/factory.xml/versions/" +
                                    _site.must("GET", "files/factory.xml/versions")["versions[0].version"];
        ASSERT_IS(_site.must("GET", version)["text"], before);
        ASSERT_IS(_site.as("ann", "POST", version + "/restore?hash=" + stale).status, 409);
        _site.must("POST", version + "/restore");
        ASSERT_IS(readFile(_site.file()), before);
        ASSERT_IS(_site.as("ann", "GET", "queues/Renamed").status, 404);
    }

    void aTableKeepsItsMarkAndLineEnds() {
        _site.start();
        const auto table = _site.folder.path() / "routing.csv";
        const std::string plain = readFile(table);
        const auto saved = [](const std::string& text) {
            return "\xEF\xBB\xBF" + Poco::replace(text, "\n", "\r\n");
        };
        _site.folder.write("routing.csv", saved(plain));
        ASSERT_IS(each(_site.must("GET", "files").body, "files", "changed"), "false,true");

        const std::string edited = Poco::replace(plain, "AGMQ:Q", "AGMQ:New|Q");
        _site.must("PUT", "files/routing.csv",
                   "{\"text\": " + jsonText(edited) +
                       ", \"hash\": " + jsonText(_site.must("GET", "files/routing.csv")["hash"]) + '}');
        ASSERT_IS(readFile(table), saved(edited));
        _site.put("New", "a");
    }

    void readOnlyFilesOfferThePatch() {
        _site.start();
        std::filesystem::permissions(_site.file(), std::filesystem::perms::owner_read);
        ASSERT_CONTAINS(_site.must("GET", "files")["files[0].readOnly"], "is read-only");
        ASSERT_CONTAINS(_site.must("GET", "definitions/settings")["readOnly"], "is read-only");
        const auto offered = _site.must("PUT", "definitions/queues/New", "{}");
        ASSERT_IS(offered["applied"], "false");
        _site.must("POST", "queues/Q/pause");

        std::filesystem::permissions(_site.file(), std::filesystem::perms::owner_all);
        _site.folder.write("offer.patch", offered["patch"]);
        ASSERT_IS(_site.shell("git apply offer.patch").exitCode, 0);
        _site.must("POST", "reload");
        _site.must("GET", "queues/New");
    }

    void theNetworkCannotReachTheHost() {
        _site.start();
        const std::string drop =
            R"({"consumers": [{"class": "waybill.FileDrop", "method": "onMessage", "settings": {"directory": "out"}}]})";
        ASSERT_IS(_site.as("ann", "PUT", "definitions/queues/Q", drop).status, 403);
        ASSERT_IS(
            replace("factory.xml", "<Set name='id'>", xml::set("allowHostEdits", "true") + "<Set name='id'>")
                .status,
            403);
        _site.folder.write("private.txt", "not a part of it");
        for (const char* name : {"private.txt", "data%2Fmessages.db", ".%2Fprivate.txt",
                                 "factory.xml/versions/..%2Fprivate.txt"})
            ASSERT_IS(_site.as("ann", "GET", std::string("files/") + name).status, 404);
        ASSERT_IS(HttpClient(_site.data() / "waybill.sock")
                      .request("PUT", "/api/v1/definitions/queues/Q", {}, drop)
                      .status,
                  200);
    }

    void anObserverSeesNoSecret() {
        _site.row += ", PASSW:sesame-of-the-row";
        _site.moreServices += "<!-- " + xml::call("addUser", {"gone", "sesame-in-a-comment"}) + " -->";
        _site.start();
        ASSERT_IS(replace("factory.xml", "sesame-of-app", "sesame-changed").status, 200);
        ASSERT_IS(replace("routing.csv", "sesame-of-the-row", "sesame-again").status, 200);
        ASSERT_CONTAINS(replace("factory.xml", "<Set name='id'>", "<Set name='sesame-slipped'>").body,
                        "sesame");
        // The next process has never read the old passwords.
        const auto server = _site.restartAsEdited();
        _site.folder.write("factory.xml",
                           Poco::replace(readFile(_site.file()), "<Set name='id'>",
                                         "<Set name='pasword'>sesame-misplaced</Set><Set name='id'>"));

        for (const char* path : {"files", "files/factory.xml", "files/factory.xml/versions/1",
                                 "files/routing.csv", "files/routing.csv/versions/1", "audit", "status"}) {
            const auto reply = _site.as("rob", "GET", path);
            ASSERT_IS(reply.status, 200);
            CPPUNIT_ASSERT_MESSAGE(reply.body, reply.body.find("sesame") == std::string::npos);
            ASSERT_IS(reply["hash"], "");
        }
        ASSERT_CONTAINS(_site.as("rob", "GET", "files/factory.xml")["text"],
                        "<Arg>app</Arg><Arg>***</Arg><Arg>MQWebUser</Arg>");
        ASSERT_CONTAINS(_site.must("GET", "files/factory.xml/versions/1")["text"], "sesame-of-app");
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(EditTest);

} // namespace waybill::test
