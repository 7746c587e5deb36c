#include "tests/bench/WaybillSetup.h"

#include "services/auth/Base64.h"
#include "tests/support/TestSite.h"

namespace waybill::bench {

using namespace test::xml;

namespace {

constexpr const char* user = "bench";
constexpr const char* password = "bench-password";

void addToList(std::string& list, const std::string& queue) {
    list.append(list.empty() ? "" : "|").append(queue);
}

std::string verbatim(const std::filesystem::path& path) {
    return "<![CDATA[" + path.string() + "]]>";
}

std::string row(std::uint16_t port, const std::string& keywords) {
    return "*;127.0.0.1;" + std::to_string(port) + ";web;" + keywords + '\n';
}

std::string keywordsOf(Admission admission) {
    if (admission == Admission::CertificateAndPassword)
        return std::string(", CCR:") + Certificates::senderEmail + ", PASSW:" + password;
    return admission == Admission::Login ? ", LOGIN" : "";
}

std::string service(const std::string& className, const std::string& content) {
    return call("addService", {object(className, content)});
}

} // namespace

WaybillSetup& WaybillSetup::serve(const std::string& queue) {
    addToList(_servedQueues, queue);
    return *this;
}

WaybillSetup& WaybillSetup::secure(const Certificates& certificates, Admission admission) {
    _certificates = &certificates;
    _admission = admission;
    _trustedAuthority = certificates.authority.certificateFile();
    return *this;
}

WaybillSetup& WaybillSetup::serveRest(std::uint16_t port) {
    _loginServices += service("MqRestService", call("listen", {"127.0.0.1", std::to_string(port)}));
    return *this;
}

WaybillSetup& WaybillSetup::serveStomp(std::uint16_t port) {
    _loginServices += service("StompService", call("listen", {"127.0.0.1", std::to_string(port)}));
    return *this;
}

WaybillSetup& WaybillSetup::serveConsole(std::uint16_t port) {
    _loginServices += service("AdminService", call("listen", {"127.0.0.1", std::to_string(port)}));
    return *this;
}

WaybillSetup& WaybillSetup::consume(const std::string& queue, const std::string& method,
                                    std::uint64_t expected, std::size_t bodySize) {
    const std::string sink = object("bench.Sink", "<Arg>" + std::to_string(expected) + "</Arg><Arg>" +
                                                      std::to_string(bodySize) + "</Arg>");
    _messageServiceCalls +=
        call("addConsumerQueue",
             {object("ConsumerQueue", "<Arg>" + queue + "</Arg>" + call("addConsumer", {sink, method}))});
    return *this;
}

WaybillSetup& WaybillSetup::route(const std::string& queue, std::uint16_t peerPort) {
    _messageServiceCalls += test::xml::route(queue, peerPort);
    return *this;
}

WaybillSetup& WaybillSetup::acceptLinks(std::uint16_t port) {
    _messageServiceCalls += call("enableRemoteInterface", {"127.0.0.1", std::to_string(port)});
    return *this;
}

WaybillSetup& WaybillSetup::keepNoHistory() {
    return configure("historySize", "0");
}

WaybillSetup& WaybillSetup::configure(const std::string& property, const std::string& value) {
    _messageServiceCalls += set(property, value);
    return *this;
}

WaybillSetup& WaybillSetup::forward(const std::string& queue, std::uint16_t peerPort,
                                    const Certificates* certificates) {
    addToList(_remoteQueues, queue);
    const std::string peer = "127.0.0.1:" + std::to_string(peerPort);
    if (certificates) {
        _trustedAuthority = certificates->authority.certificateFile();
        _destinations +=
            queue + ";https://" + peer + ';' + certificates->sender.string() + ';' + password + '\n';
    } else {
        _destinations += queue + ";http://" + peer + ";;\n";
    }
    return *this;
}

std::filesystem::path WaybillSetup::write(const test::Scratch& folder, std::uint16_t plainPort,
                                          std::uint16_t tlsPort) const {
    folder.write("routing.csv", routingTable(plainPort, tlsPort));
    if (!_destinations.empty())
        folder.write("AGMQdest.csv", "Queue;Address;Certificate;Password\n" + _destinations);
    return folder.write("factory.xml", factoryXml());
}

std::shared_ptr<const TlsContext> WaybillSetup::callerContext() const {
    return _certificates ? _certificates->authority.caller() : nullptr;
}

std::string WaybillSetup::loginHeader() const {
    return _admission == Admission::Login ? basicLogin() : "";
}

std::string WaybillSetup::stompLogin() {
    return "login:" + std::string(user) + "\npasscode:" + password + '\n';
}

std::string WaybillSetup::basicLogin() {
    return "Authorization: Basic " + encodeBase64(std::string(user) + ':' + password) + "\r\n";
}

std::string WaybillSetup::factoryXml() const {
    std::string statements = set("id", _id) + set("dataDirectory", "<Property name='data'/>") +
                             call("addPluginDirectory", {verbatim(SINK_DIRECTORY)});
    if (!_trustedAuthority.empty())
        statements += set("certificateAuthority", verbatim(_trustedAuthority));
    if (_admission == Admission::Login || !_loginServices.empty())
        statements +=
            service("AuthenticationService", call("addUser", {user, password, "MQWebUser,MQWebAdminRO"}) +
                                                 call("grant", {user, "put,get", "*"}));
    return "<Configure class='ServiceFactory'>\n" + statements +
           service("MessageService", _messageServiceCalls) +
           service("AgmqService", set("routingTable", "routing.csv")) + _loginServices + "</Configure>\n";
}

std::string WaybillSetup::routingTable(std::uint16_t plainPort, std::uint16_t tlsPort) const {
    const std::string queues = "AGMQ:" + _servedQueues + (_remoteQueues.empty() ? "" : '~' + _remoteQueues);
    std::string table =
        "SourceIP;GatewayIP;GatewayPort;GatewayIP2;Type\n" + row(plainPort, queues + ", DELETE");
    if (_certificates)
        table += row(tlsPort, queues + ", SSL:" + _certificates->listener.string() + keywordsOf(_admission));
    return table;
}

} // namespace waybill::bench
