#pragma once

#include "tests/postgres/Cluster.h"

namespace waybill::test {

/// A server with the id `hub`, which keeps Q and sends Back on to its branch `shop`.
class HubNode : public TestSite {
public:
    /// `store` is MessageService's statement, if any.
    explicit HubNode(const std::string& store);

    const std::uint16_t adminPort = freePort();
    const std::uint16_t stompPort = freePort();

    void setStore(const std::string& store);
    /// The status and the text of /readyz.
    std::string readiness() const;
    bool isActive() const { return readiness() == "200 ready\n"; }
    std::string url() const { return "http://127.0.0.1:" + std::to_string(adminPort); }
};

/// The branch. What is put to its queue Out goes to the hub, and comes back into its queue Back.
class Shop : public TestSite {
public:
    explicit Shop(const std::vector<const HubNode*>& nodes);
};

/// A server that the nodes dial as its branch, and that gets their queue Far.
class Finance : public TestSite {
public:
    explicit Finance(const std::vector<HubNode*>& nodes);
};

/// Starts it, expects it to end by itself with the exit code 1, and returns its log.
std::string logOfFailedRun(HubNode& node);

/// Runs the program as the hub's administrator.
CommandResult administer(const HubNode& node, std::vector<std::string> arguments);

} // namespace waybill::test
