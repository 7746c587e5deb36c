#include "tests/mqsc/MqscSite.h"

#include <Poco/String.h>

namespace waybill::test {
namespace {

/// A command, and what its answer must hold.
using Dialogue = std::vector<std::pair<std::string, std::vector<std::string>>>;

/// Runs the commands as one script.
void expect(const MqscSite& site, const Dialogue& dialogue) {
    std::string script;
    for (const auto& step : dialogue)
        script += step.first + '\n';
    const std::string output = site.run(script).output;
    const auto startOf = [&](std::size_t line) { return output.find(' ' + std::to_string(line) + " : "); };
    for (std::size_t line = 1; line <= dialogue.size(); ++line) {
        CPPUNIT_ASSERT_MESSAGE(output, startOf(line) != std::string::npos);
        const std::size_t answer = output.find('\n', startOf(line));
        const std::string text = output.substr(answer, startOf(line + 1) - answer);
        for (const std::string& part : dialogue[line - 1].second)
            CPPUNIT_ASSERT_MESSAGE((dialogue[line - 1].first + ": ").append(part).append(text),
                                   part.starts_with('!') ==
                                       (text.find(part.substr(part.starts_with('!'))) == std::string::npos));
    }
}

std::ptrdiff_t editsOf(const MqscSite& site) {
    const std::filesystem::directory_iterator versions(site.folder.path() / ".waybill-history");
    return std::distance(begin(versions), end(versions));
}

/// The attributes of a sender that nobody answers.
std::string senderOf(const MqscSite& site, const std::string& queue) {
    return " CHLTYPE(SDR) CONNAME('127.0.0.1(" + std::to_string(site.port) + ")') XMITQ(" + queue + ") ";
}

} // namespace

class CommandTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(CommandTest);
    CPPUNIT_TEST(definesAltersAndDeletesQueues);
    CPPUNIT_TEST(definesChannels);
    CPPUNIT_TEST(subscriptionsGetWhatIsPublished);
    CPPUNIT_TEST(ignoresWhatHasNoMeaningAndRefusesRestrictions);
    CPPUNIT_TEST(messagesGoOnlyWhenThatIsAskedFor);
    CPPUNIT_TEST(aCommandThatTheServerRefusesFailsAlone);
    CPPUNIT_TEST(keepsWhatTheOperatorWrote);
    CPPUNIT_TEST(brokenFilesStopChangesButNotLooking);
    CPPUNIT_TEST(aLongScriptIsOneEditThatLasts);
    CPPUNIT_TEST(operatingCommandsShareTheEdit);
    CPPUNIT_TEST(aRepeatedDefinitionMakesTheFilesLive);
    CPPUNIT_TEST(takesWhatDumpsAndMonitorsWrite);
    CPPUNIT_TEST(saysWhatHasNoEffectYet);
    CPPUNIT_TEST(searchesThatShowNothingHaveALimitToo);
    CPPUNIT_TEST(echoesNoPassword);
    CPPUNIT_TEST(exitsAsRunmqscDoes);
    CPPUNIT_TEST_SUITE_END();

    void definesAltersAndDeletesQueues() {
        expect(MqscSite(),
               {{"DEF QL(A) MAXDEPTH(5) DESCR('<it''s> & é') DEFPRTY(7) PUT(DISABLED)", {"AMQ8006I"}},
                {"DEF QL(A)", {"AMQ8150E"}},
                {"DEF QA(A) REPLACE", {"AMQ8151E"}},
                {"DEF QL(B) LIKE(A) DEFPRTY(1)", {"AMQ8006I"}},
                {"ALT QL(B) PUT(ENABLED)", {"AMQ8008I"}},
                {"DIS QL(B)", {"MAXDEPTH(5)", "DESCR(<it's> & é)", "DEFPRTY(1)", "PUT(ENABLED)"}},
                {"DEF QL(A) REPLACE", {"AMQ8006I"}},
                {"DIS Q(A) MAXDEPTH DESCR", {"MAXDEPTH(999999999)", "DESCR( )", "!PUT("}},
                {"DIS Q(*) WHERE(MAXDEPTH LT 10)", {"QUEUE(B)", "!QUEUE(A)"}},
                {"DEF QR(R) RQMNAME(QM2)", {"AMQ8006I"}},
                {"ALT QR(R) RNAME('x') XMITQ(T)", {"AMQ8008I"}},
                {"DEF QA('small') TARGQ(A)", {"AMQ8006I"}},
                {"DIS Q(*) TYPE(QREMOTE) RNAME RQMNAME", {"RNAME(x)", "RQMNAME(QM2)", "!QUEUE(A)"}},
                {"DIS QA(small)", {"AMQ8147E", "only quotes keep small letters"}},
                {"DIS QL(R)", {"AMQ8147E"}},
                {"ALT QL(A) MAXDEPHT(1)", {"AMQ8405I", "did you mean 'MAXDEPTH'"}},
                {"ALT QL(A) MAXDEPTH(0)", {"AMQ8425E: MAXDEPTH"}},
                {"ALT QL(A) DEFPRTY(10)", {"AMQ8425E: DEFPRTY"}},
                {"DEF QL(C*)", {"AMQ8425E"}},
                {"DELETE QL(R)", {"AMQ8151E"}},
                {"DELETE QL('DeadLetters')", {"AMQ8148E"}},
                {"DELETE QR(R)", {"AMQ8007I"}},
                {"DIS Q(R*)", {"AMQ8147E"}},
                {"ALT QL(SYSTEM.DEFAULT.LOCAL.QUEUE) MAXMSGL(100)", {"AMQ8008I"}},
                {"DEF QL(D)", {}},
                {"DIS QL(D) MAXMSGL", {"MAXMSGL(100)"}}});
    }

    void definesChannels() {
        const MqscSite site;
        const std::string first = "127.0.0.1(" + std::to_string(freePort()) + ')';
        const std::string second = "127.0.0.1(" + std::to_string(freePort()) + ')';
        const std::string sender = " CHLTYPE(SDR) CONNAME('" + first + "') ";
        expect(site, {{"DEF CHL(A.B)" + sender + "XMITQ(B) SSLCIPH(ANY_TLS12_OR_HIGHER)", {"AMQ8014I"}},
                      {"DEF QL(B)", {"AMQ8148E"}},
                      {"DEF QL(B) USAGE(XMITQ)", {"AMQ8006I"}},
                      {"DEF CHL(A.C)" + sender + "XMITQ(B)", {"AMQ8148E", "'A.B'"}},
                      {"DEF CHL(A.C)" + sender, {"XMITQ must be given"}},
                      {"DEF CHL(A.C) CHLTYPE(SDR) XMITQ(C) CONNAME('<host>(1)')", {"AMQ8425E: CONNAME"}},
                      {"DEF CHL(A.B) CHLTYPE(RCVR) REPLACE", {"AMQ8151E"}},
                      {"DEF CHL(B.A) CHLTYPE(RCVR) DESCR('in')", {"AMQ8014I"}},
                      {"ALT CHL(A.B) CHLTYPE(SDR) CONNAME('" + second + ", " + first + "')", {"AMQ8016I"}}});
        expect(site,
               {{"DIS CHL(A.B)", {"CONNAME(" + second + ',' + first + ')', "SSLCIPH(ANY_TLS12_OR_HIGHER)"}},
                {"DIS CHL(*) CHLTYPE(RCVR) DESCR", {"DESCR(in)", "!A.B"}},
                {"DIS CHS(B.A)", {"AMQ8420I"}},
                {"DELETE QL(B)", {"AMQ8007I", "so it stays"}},
                {"DIS CHS(A.B)", {"XMITQ(B)"}}});
        expect(site, {{"DELETE CHL(A.B)", {"AMQ8015I"}}, {"DIS QL(B)", {"AMQ8147E"}}});
    }

    void subscriptionsGetWhatIsPublished() {
        const MqscSite site;
        expect(site, {{"DEF TOPIC(EUR) TOPICSTR('prices/eur')", {"AMQ8690I"}},
                      {"DEF SUB(S) TOPICOBJ(EUR) TOPICSTR('#') DEST(Q)", {"AMQ8147E"}},
                      {"DEF QL(Q)", {}},
                      {"DEF SUB(S) TOPICOBJ(EUR) TOPICSTR('#') DEST(Q)", {"AMQ8094I"}},
                      {"DEF QA(PRICES) TARGET(EUR) TARGTYPE(TOPIC)", {"AMQ8006I", "!Ignored"}},
                      {"DEF QL(EUR)", {"AMQ8150E"}},
                      {"DELETE QL(Q)", {"AMQ8148E"}},
                      {"DIS SUB(S)", {"TOPICSTR(prices/eur/#)", "DEST(Q)"}}});
        ASSERT_IS(site.put("PRICES", "1.08"), 201);
        ASSERT_IS(site.take("Q"), "1.08");
    }

    void ignoresWhatHasNoMeaningAndRefusesRestrictions() {
        const MqscSite site;
        const std::string before = site.definitions();
        const std::string sender = "DEF CHL(S)" + senderOf(site, "X");
        expect(
            site,
            {{"SET CHLAUTH('*') TYPE(ADDRESSMAP) ADDRESS('*') USERSRC(NOACCESS)", {"AMQ8135E: SET CHLAUTH"}},
             {"SET AUTHREC OBJTYPE(QMGR) GROUP('g') AUTHRMV(ALL)", {"AMQ8135E: SET AUTHREC"}},
             {"ALTER QMGR CONNAUTH(X) CHLAUTH(ENABLED) DEFXMITQ(X)", {"AMQ8135E", "CONNAUTH", "CHLAUTH"}},
             {"DEF CHL(R) CHLTYPE(RCVR) MCAUSER('app') SSLCIPH(ANY)", {"AMQ8135E", "MCAUSER", "SSLCIPH"}},
             {"DEF CHL(R) CHLTYPE(SVRCONN) SCYEXIT('a(b)')", {"AMQ8135E", "SCYEXIT"}},
             {sender + "SSLPEER('CN=hub')", {"AMQ8135E", "SSLPEER"}},
             {sender + "SSLCIPH(TLS_AES_256_GCM_SHA384)", {"AMQ8135E: SSLCIPH"}},
             {"DEF TOPIC(T) TOPICSTR('t') SUB(DISABLED)", {"AMQ8135E", "SUB ("}},
             {"STOP CHINIT", {"AMQ8135E: STOP CHINIT"}},
             {"ALT CHL(SYSTEM.DEF.SENDER) CHLTYPE(SDR) SSLCIPH(ANY)", {"AMQ8135E", "SSLCIPH"}},
             {"ALT TOPIC(SYSTEM.BASE.TOPIC) PUB(DISABLED)", {"AMQ8135E", "PUB ("}},
             {"DEF CHL(C) CHLTYPE(SVRCONN) MCAUSER(' ')", {"Ignored"}},
             {"ALTER QMGR CHLAUTH(DISABLED) CONNAUTH(' ') DEADQ(D)", {"Ignored", "CHLAUTH, CONNAUTH, DEADQ"}},
             {"REFRESH SECURITY(*) TYPE(CONNAUTH)", {"Ignored"}},
             {"STOP LISTENER('SYSTEM.DEFAULT.LISTENER.TCP') IGNSTATE(YES)", {"Ignored"}},
             {"DEFINE QMODEL(M)", {"Ignored"}},
             {"DEFINE QLOKAL(M)", {"AMQ8405I", "'QLOCAL'"}}});
        ASSERT_IS(site.definitions(), before);
        expect(site, {{"DEF QL(A) BOTHRESH(3) NOTRIGGER DEFPSIST(NO)",
                       {"AMQ8006I", "BOTHRESH, NOTRIGGER, DEFPSIST"}},
                      {"DEF CHL(R) CHLTYPE(RCVR)", {}},
                      {"STOP CHL(R)", {"AMQ8135E"}}});
    }

    void messagesGoOnlyWhenThatIsAskedFor() {
        const MqscSite site;
        site.apply("DEF QL(A) MAXDEPTH(2)\nDEF QL(B)");
        for (const char* queue : {"A", "A", "B"})
            ASSERT_IS(site.put(queue, "x"), 201);
        ASSERT_IS(site.put("A", "too many"), 500);
        expect(site, {{"DEF QL(A) REPLACE", {"AMQ8006I"}},
                      {"DELETE QL(A)", {"AMQ8143E"}},
                      {"DELETE QL(A) PURGE(NO)", {"AMQ8405I"}},
                      {"ALT QL(A) USAGE(XMITQ)", {"AMQ8143E"}},
                      {"DIS QS(A)", {"CURDEPTH(2)"}},
                      {"CLEAR QL(A)", {"AMQ8022I"}},
                      {"DIS QS(*) WHERE(CURDEPTH GT 0)", {"QUEUE(B)", "!QUEUE(A)"}},
                      {"DELETE QL(B) PURGE", {"AMQ8007I"}},
                      {"DEF QL(B)", {"AMQ8006I"}},
                      {"DIS QL(B) CURDEPTH", {"CURDEPTH(0)"}}});
    }

    void aCommandThatTheServerRefusesFailsAlone() {
        const MqscSite site;
        const auto listener = [](const char* name, std::uint16_t port) {
            return std::string("DEF LISTENER(") + name + ") TRPTYPE(TCP) IPADDR('127.0.0.1') PORT(" +
                   std::to_string(port) + ')';
        };
        expect(site, {{"DEF QL(A)", {"AMQ8006I"}},
                      {listener("TAKEN", site.restPort), {"AMQ8626I"}},
                      {"START LISTENER(TAKEN)", {"!AMQ8021I", std::to_string(site.restPort)}},
                      {"DIS LSSTATUS(*)", {"AMQ8147E"}},
                      {listener("FREE", site.port) + " CONTROL(QMGR)", {"AMQ8626I"}},
                      {"DEF TOPIC(T) TOPICSTR('" + std::string(501, 'x') + "')", {"AMQ8425E"}},
                      {"DIS TOPIC(T)", {"AMQ8147E"}},
                      {"DIS LSSTATUS(*)", {"LISTENER(FREE)", "!TAKEN"}},
                      {"DEF QL(B)", {"AMQ8006I"}}});
        ASSERT_IS(site.put("A", "x"), 201);
        ASSERT_IS(site.put("B", "x"), 201);
        ASSERT_CONTAINS(HttpClient(site.port).request("GET", "/").body, "RemoteInterface");
    }

    void keepsWhatTheOperatorWrote() {
        const std::string written =
            "<!-- Ours -->\n" +
            xml::consumerQueue("Shop:Orders", "waybill.Echo",
                               xml::set("maxDepth", "<Property name='depth' default='9'/>"));
        const MqscSite site("QM1", written);
        const std::string before = site.definitions();
        expect(site, {{"ALT QL('Shop:Orders') MAXDEPTH(1) DESCR('x')", {"AMQ8425E", "<Property>"}},
                      {"ALT QL('Shop:Orders') MAXDEPTH(9)", {"AMQ8008I"}}});
        ASSERT_IS(site.definitions(), before);
        site.apply("DEF QL('Shop:Orders') MAXDEPTH(9) DESCR('new') REPLACE");
        for (const char* part : {"<!-- Ours -->", "waybill.Echo", "<Property name='depth'", ">new<"})
            ASSERT_CONTAINS(site.definitions(), part);
    }

    void brokenFilesStopChangesButNotLooking() {
        const MqscSite site("QM1", xml::queue("A"));
        site.folder.write("message.xml", "<Configure>");
        expect(site,
               {{"DEF QL(B)", {"AMQ8425E", "message.xml:1"}}, {"DIS QL(*)", {"QUEUE(A)", "!QUEUE(B)"}}});
        ASSERT_IS(site.definitions(), "<Configure>");
    }

    void aLongScriptIsOneEditThatLasts() {
        MqscSite site;
        std::string script;
        for (int number = 0; number < 250; ++number)
            for (const char* verb : {"DEFINE", "ALTER", "DISPLAY", "DEFINE"})
                script += verb + (" QLOCAL(Q" + std::to_string(number) + ") ") +
                          (*verb == 'A' ? "MAXDEPTH(7)\n" : "\n");
        ASSERT_CONTAINS(site.run(script).output, "1000 MQSC commands read: 750 done, 0 ignored, 250 failed.");
        ASSERT_IS(editsOf(site), 1);
        site.kill();
        site.start();
        ASSERT_CONTAINS(site.apply("DISPLAY QLOCAL(Q249)"), "MAXDEPTH(7)");
    }

    void operatingCommandsShareTheEdit() {
        const MqscSite site;
        const auto forEach = [&](const std::string& commands) {
            std::string script;
            for (int number = 0; number < 20; ++number)
                script += Poco::replace(commands, std::string("#"), std::to_string(number));
            return site.apply(script);
        };
        ASSERT_CONTAINS(forEach("DEF QL(Q#)\nCLEAR QL(Q#)\nDEF CHL(A#)" + senderOf(site, "A#") +
                                "\nSTART CHL(A#)\nDIS CHS(A#)\n"),
                        "STATUS(STARTING)");
        ASSERT_IS(editsOf(site), 1);
        forEach("DIS CHS(A#) WHERE(STATUS EQ RUNNING)\n");
        forEach("STOP CHL(A#)\nALT CHL(A#) CHLTYPE(SDR) DESCR(NEW)\nSTART CHL(A#)\nDIS CHS(A#) WHERE(STATUS "
                "EQ STARTING)\n");
        ASSERT_IS(editsOf(site), 2);
        forEach("DIS CHS(A#) WHERE(STATUS EQ RUNNING)\nSTART CHL(A#)\nSTOP CHL(A#)\n");
        forEach("DIS CHS(A#) WHERE(STATUS EQ STOPPED)\n");
    }

    void aRepeatedDefinitionMakesTheFilesLive() {
        const MqscSite site;
        site.folder.write("message.xml", "<Configure>" + xml::queue("A") + "</Configure>");
        site.apply("DEF QL(A) REPLACE");
        ASSERT_IS(site.put("A", "x"), 201);
        site.folder.write("message.xml",
                          "<Configure>" + xml::queue("A") + xml::set("maxMessageSize", "2") + "</Configure>");
        site.apply("ALTER QMGR MAXMSGL(2)");
        ASSERT_IS(site.put("A", "long"), 500);
    }

    void takesWhatDumpsAndMonitorsWrite() {
        const MqscSite site;
        const std::string output =
            site.apply("DEFINE CHANNEL('SYSTEM.DEF.SENDER') CHLTYPE(SDR) +\n* ALTDATE(2024-01-01) +\n "
                       "CONNAME(' ') XMITQ(' ') REPLACE\n"
                       "DEFINE TOPIC('SYSTEM.BASE.TOPIC') TOPICSTR('') PUB(ENABLED) REPLACE\n"
                       "DEFINE SUB('SYSTEM.DEFAULT.SUB') TOPICSTR('') DEST(' ') REPLACE\n"
                       "ALTER QMGR TCPSTACK(SINGLE) OPORTMIN(0) FORCE\n"
                       "DISPLAY QMGR EVENT\nDISPLAY QMSTATUS HOSTNAME INSTNAME\nDISPLAY QSTATUS(*) MONITOR\n"
                       "DEFINE CHANNEL(C)" +
                       senderOf(site, "X") + "\nDISPLAY CHSTATUS(C) MONITOR SSLKEYDA");
        ASSERT_CONTAINS(output, "5 done, 4 ignored, 0 failed");
    }

    void saysWhatHasNoEffectYet() {
        const MqscSite site;
        expect(site,
               {{"DEF QL(X) USAGE(XMITQ) GET(DISABLED)", {}},
                {"DEF CHL(C)" + senderOf(site, "X"), {}},
                {"START CHL(C)", {"It sends nothing while 'X' has GET(DISABLED)"}},
                {"DEF LISTENER(L) IPADDR('127.0.0.1') CONTROL(QMGR) PORT(" + std::to_string(freePort()) + ')',
                 {"!until STOP"}},
                {"ALT LISTENER(L) CONTROL(MANUAL)", {"until STOP LISTENER"}}});
    }

    void searchesThatShowNothingHaveALimitToo() {
        const MqscSite site;
        std::string definitions;
        std::string searches;
        for (int count = 0; count < 1000; ++count) {
            definitions += "DEF QL(Q" + std::to_string(count) + ")\n";
            searches += "DIS QREMOTE(Q*)\n";
        }
        site.apply(definitions);
        const std::string refusal = "looks at 1000000 objects at most";
        ASSERT_IS(site.run(searches).output.find(refusal), std::string::npos);
        const std::string output = site.run(searches + searches + "DEF QL(LAST)").output;
        ASSERT_CONTAINS(output, refusal);
        ASSERT_CONTAINS(site.definitions(), "LAST");
    }

    void echoesNoPassword() {
        const std::string output = MqscSite()
                                       .run("ALTER QMGR INITKEY('hunter2')\nALTER QMGR KEYRPWD(\"hunter2\")\n"
                                            "ALTER QMGR ) KEYRPWD('hunter2')")
                                       .output;
        ASSERT_CONTAINS(output, "3 MQSC commands read");
        CPPUNIT_ASSERT_MESSAGE(output, output.find("hunter2") == std::string::npos);
    }

    void exitsAsRunmqscDoes() {
        const MqscSite site;
        ASSERT_IS(site.run("PING QMGR\nREFRESH SECURITY").exitCode, 0);
        ASSERT_IS(site.run("PING QMGR\nNONSENSE").exitCode, 10);
        std::string tooLong;
        for (int count = 0; count <= 50'000; ++count)
            tooLong += "DEF QL(A)\n";
        const CommandResult refused = site.run(tooLong);
        ASSERT_CONTAINS(refused.output, "at most 50000 commands");
        ASSERT_IS(refused.exitCode, 20);
        site.kill();
        ASSERT_IS(site.run("PING QMGR").exitCode, 20);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(CommandTest);

} // namespace waybill::test
