#include "tests/postgres/Hub.h"

#include "tests/support/Expect.h"

namespace waybill::test {
namespace {

const std::string secret = xml::set("secret", "the secret of the shop");
const std::string adminPassword = "the administrator's";

std::string targetOf(const TestSite& node) {
    return xml::object("Target",
                       "<Arg>127.0.0.1</Arg><Arg type='int'>" + std::to_string(node.remotePort) + "</Arg>");
}

std::string listening(const std::string& service, std::uint16_t port) {
    return xml::call("addService",
                     {xml::object(service, xml::call("listen", {"127.0.0.1", std::to_string(port)}))});
}

} // namespace

HubNode::HubNode(const std::string& store) : TestSite("hub") {
    setStore(store);
    row = "AGMQ:Q|Back|DeadLetters, DELETE, DIRLIST";
    moreServices = listening("AdminService", adminPort) + listening("StompService", stompPort);
    folder.write("data/admin-password", adminPassword);
}

void HubNode::setStore(const std::string& store) {
    messageService = store + xml::queue("Q") + xml::queue("Back") + xml::call("addRoute", {"Back", "shop"}) +
                     xml::call("addBranch", {xml::object("Branch", "<Arg>shop</Arg>" + secret)});
}

std::string HubNode::readiness() const {
    const HttpReply reply = HttpClient(adminPort).request("GET", "/readyz");
    return std::to_string(reply.status) + ' ' + reply.body;
}

Shop::Shop(const std::vector<const HubNode*>& nodes) : TestSite("shop") {
    std::string link =
        "<Arg>hub</Arg><Arg>" + targetOf(*nodes.front()) + "</Arg>" + secret + xml::set("collects", "true");
    for (const HubNode* node : nodes)
        if (node != nodes.front())
            link += xml::call("addAddress", {targetOf(*node)});
    row = "AGMQ:Out|Back, DELETE";
    messageService = xml::call("addLink", {xml::object("Link", link)}) +
                     xml::call("addRemoteQueue",
                               {xml::object("RemoteQueue", "<Arg>Out</Arg><Arg>Back</Arg><Arg>hub</Arg>")});
}

Finance::Finance(const std::vector<HubNode*>& nodes) : TestSite("finance") {
    row = "AGMQ:Far, DELETE";
    messageService = xml::call("addBranch", {xml::object("Branch", "<Arg>hub</Arg>" + secret)});
    const std::string link =
        "<Arg>finance</Arg><Arg>" + targetOf(*this) + "</Arg>" + secret + xml::set("collects", "true");
    for (HubNode* node : nodes) {
        node->row.insert(node->row.find(','), "|Far");
        node->messageService +=
            xml::call("addLink", {xml::object("Link", link)}) + xml::call("addRoute", {"Far", "finance"});
    }
}

std::string logOfFailedRun(HubNode& node) {
    errorOf([&] { node.start(); });
    ASSERT_IS(node.process().wait(), 1);
    return node.log();
}

CommandResult administer(const HubNode& node, std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--password-file", node.data() / "admin-password"});
    return runWaybill(arguments);
}

} // namespace waybill::test
