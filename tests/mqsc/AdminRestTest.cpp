#include "tests/mqsc/MqscSite.h"

namespace waybill::test {
namespace {

const std::string queues = "admin/qmgr/QM1/queue";
const std::string mqsc = "admin/action/qmgr/QM1/mqsc";

std::string plain(const std::string& command) {
    return R"({"type":"runCommand","parameters":{"command":")" + command + "\"}}";
}

/// The status and the body.
std::string ask(const MqscSite& site, std::string_view method, const std::string& path,
                std::string_view body = {}, const std::string& user = "admin") {
    const HttpReply reply = site.rest(user, method, path, body);
    return std::to_string(reply.status) + ' ' + reply.body.substr(0, reply.body.find_last_not_of('\n') + 1);
}

} // namespace

class AdminRestTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(AdminRestTest);
    CPPUNIT_TEST(namesTheQueueManager);
    CPPUNIT_TEST(managesQueues);
    CPPUNIT_TEST(refusesWhatItCannotUse);
    CPPUNIT_TEST(runsCommandsInBothForms);
    CPPUNIT_TEST(onlyAdministratorsChangeThingsAndAllIsAudited);
    CPPUNIT_TEST_SUITE_END();

    void namesTheQueueManager() {
        const MqscSite site;
        ASSERT_IS(ask(site, "GET", "admin/qmgr/"), R"(200 {"qmgr":[{"name":"QM1","state":"running"}]})");
        ASSERT_CONTAINS(ask(site, "GET", "admin/qmgr/QM1?status=*"), R"("channelInitiatorState":"running")");
        ASSERT_CONTAINS(ask(site, "GET", "admin/qmgr/qm1/queue"), "MQWB0009E");
    }

    void managesQueues() {
        const MqscSite site;
        const HttpReply created =
            site.rest("admin", "POST", queues,
                      R"({"name":"a/b'c","storage":{"maximumDepth":3},"trigger":{"enabled":true}})");
        ASSERT_IS(created.status, 201);
        ASSERT_IS(created.header("Location"), "/ibmmq/rest/v1/admin/qmgr/QM1/queue/a%2Fb%27c");
        ASSERT_IS(created.header("Waybill-Ignored"), "trigger");
        const std::string one = queues + "/a%2Fb%27c";
        ASSERT_IS(site.put("a%2Fb%27c", "x"), 201);
        ASSERT_IS(ask(site, "PATCH", one, R"({"general":{"inhibitPut":true}})"), "204 ");
        ASSERT_IS(ask(site, "GET",
                      one + "?attributes=general.inhibitPut,storage.maximumDepth&status=status.currentDepth"),
                  R"(200 {"queue":[{"name":"a/b'c","type":"local","general":{"inhibitPut":true},)"
                  R"("storage":{"maximumDepth":3},"status":{"currentDepth":1}}]})");
        ASSERT_CONTAINS(ask(site, "GET", queues + "?name=a*&status=*"), R"("oldestMessageAge":)");

        ASSERT_IS(ask(site, "POST", queues,
                      R"({"name":"R","type":"remote","remote":{"qmgrName":"B","queueName":"Q"}})"),
                  "201 ");
        ASSERT_IS(
            ask(site, "GET", queues + "?type=remote"),
            R"(200 {"queue":[{"name":"R","type":"remote","remote":{"qmgrName":"B","queueName":"Q"}}]})");
        ASSERT_CONTAINS(ask(site, "POST", queues + "?noReplace", R"({"name":"R","type":"remote"})"),
                        "AMQ8150E");
        ASSERT_IS(ask(site, "GET", queues + "?name=Z*"), R"(200 {"queue":[]})");

        ASSERT_CONTAINS(ask(site, "DELETE", one), R"("reasonCode":2055)");
        ASSERT_CONTAINS(ask(site, "DELETE", one + "?purge=false"), R"("reasonCode":2055)");
        ASSERT_IS(ask(site, "DELETE", one + "?purge"), "204 ");
        ASSERT_CONTAINS(ask(site, "GET", one), "MQWB0037E");
    }

    void refusesWhatItCannotUse() {
        const MqscSite site;
        const std::string before = site.definitions();
        const std::tuple<std::string, std::string, const char*> table[] = {
            {queues, "{", "not JSON"},
            {queues, std::string(5000, '['), "nested more than 16 deep"},
            {queues, "[]", "must be a JSON object"},
            {queues, "{}", "'name' must be given"},
            {queues, R"({"name":"A\nDELETE QL(B) "})", "line end"},
            {queues, R"({"name":"A","type":"model"})", "local, alias or remote"},
            {queues, R"({"name":"A","general":{"inhibitPutt":true}})", "general.inhibitPutt"},
            {queues, R"({"name":"A","alias":{"targetName":"B"}})", "has no alias.targetName"},
            {queues + "?likes=A", R"({"name":"A"})", "'likes'"},
            {mqsc, plain("DEF QL(A);DEF QL(B)"), "exactly one command"},
            {mqsc, R"({"type":"runCommandJSON","command":"def ql(a);","qualifier":"x"})", "no keyword"}};
        for (const auto& [path, body, cause] : table) {
            const std::string answer = ask(site, "POST", path, body);
            ASSERT_CONTAINS(answer, cause);
            ASSERT_IS(answer.substr(0, 3), "400");
        }
        ASSERT_IS(site.definitions(), before);
        ASSERT_CONTAINS(ask(site, "POST", mqsc, plain("DEF QL(A) DESCR('" + std::string(600, '[') + "')")),
                        "AMQ8006I");
    }

    void runsCommandsInBothForms() {
        const MqscSite site;
        ASSERT_IS(
            ask(site, "POST", mqsc, plain("DEF QL(A)")),
            R"(200 {"commandResponse":[{"completionCode":0,"reasonCode":0,"text":["AMQ8006I: Queue created."]}],)"
            R"("overallCompletionCode":0,"overallReasonCode":0})");
        const std::string failed = ask(site, "POST", mqsc, plain("DIS QL(B)"));
        ASSERT_CONTAINS(failed,
                        R"(200 {"commandResponse":[{"completionCode":2,"reasonCode":2085,"text":["AMQ8147E)");
        ASSERT_CONTAINS(failed, R"("overallCompletionCode":2,"overallReasonCode":3008)");

        ASSERT_CONTAINS(
            ask(site, "POST", mqsc,
                R"({"type":"runCommandJSON","command":"define","qualifier":"qlocal","name":"A",)"
                R"("parameters":{"replace":"yes","MAXDEPTH":9,"descr":"it's","put":"disabled"}})"),
            R"("message":["AMQ8006I)");
        ASSERT_CONTAINS(
            ask(site, "POST", mqsc,
                R"({"type":"runCommandJSON","command":"DISPLAY","qualifier":"QLOCAL","name":"*",)"
                R"("parameters":{"where":"maxdepth eq 9"},"responseParameters":["CURDEPTH","descr","put"]})"),
            R"([{"completionCode":0,"reasonCode":0,"parameters":{"queue":"A","type":"QLOCAL","curdepth":0,)"
            R"("descr":"it's","maxdepth":9,"put":"DISABLED"}}])");
    }

    void onlyAdministratorsChangeThingsAndAllIsAudited() {
        const MqscSite site("QM1", xml::queue("A"));
        ASSERT_IS(site.put("A", "x"), 201);
        const std::string before = site.definitions();
        ASSERT_CONTAINS(ask(site, "GET", queues, {}, "app"), "MQWB0108E");
        ASSERT_CONTAINS(ask(site, "POST", mqsc, plain("DIS QMGR"), "app"), "MQWB0108E");
        for (const char* command : {"CLEAR QL(A)", "DEF QL(B)", "DELETE QL(A) PURGE"})
            ASSERT_CONTAINS(ask(site, "POST", mqsc, plain(command), "viewer"), "MQWB0113E");
        ASSERT_CONTAINS(ask(site, "PATCH", queues + "/A", R"({"general":{"inhibitGet":true}})", "viewer"),
                        "MQWB0113E");
        ASSERT_CONTAINS(ask(site, "POST", mqsc, plain("DIS QS(A)"), "viewer"), "CURDEPTH(1)");
        ASSERT_IS(site.definitions(), before);

        ask(site, "POST", mqsc, plain("DEF CHL(C) CHLTYPE(RCVR) PASSWORD('hunter2')"));
        std::string audit;
        for (const auto& file : std::filesystem::directory_iterator(site.folder.path() / "data/audit"))
            audit += readFile(file);
        for (const char* part : {"viewer (REST, 127.0.0.1)", "CLEAR QL(A)", "admin (REST", "PASSWORD(***)"})
            ASSERT_CONTAINS(audit, part);
        ASSERT_IS(audit.find("DIS QS"), std::string::npos);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(AdminRestTest);

} // namespace waybill::test
