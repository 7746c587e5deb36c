#pragma once

#include "plugins/sdk/Binding.h"

#include <filesystem>

/// Tests a consumer without a server. Link `Waybill::harness`.
///
///     sdk::Harness orders("plugins/orders.so", "acme.Orders", "onOrder");
///     orders.set("database", "test.db");
///     const sdk::TestResult result = orders.deliver({.name = "1.csv", .body = "widget;3"});
namespace waybill::sdk {

/// What a consumer is given. Message describes the members.
struct TestMessage {
    /// Empty for one that no other delivery has.
    std::string id{};
    std::string name{};
    std::string queue = "Test";
    std::string origin = "TEST";
    std::string contentType{};
    std::string correlationId{};
    std::chrono::system_clock::time_point putTime = std::chrono::system_clock::now();
    int priority = 4;
    std::string orderingKey{};
    std::string topic{};
    Address replyTo{};
    unsigned attempt = 1;
    std::map<std::string, std::string> properties{};
    bool wantsReply = false;

    std::string body{};
    /// If it is set, the body is streamed from this file instead, from the offset on.
    std::filesystem::path bodyFile{};
    std::uint64_t bodyOffset = 0;
};

/// A message that `curl -i` fetched over AGMQ. A dead letter is given the queue that it came from.
/// Throws std::runtime_error if the file holds no whole message. The headers may take 1 MiB.
TestMessage readDownload(const std::filesystem::path& response);

/// The same for `curl -D headers -o body`.
TestMessage readDownload(const std::filesystem::path& headers, const std::filesystem::path& body);

struct TestPublication {
    Outgoing message;
    std::string body;
};

/// The reply and the publications are empty unless the kind is Done, as a server would drop them.
struct TestResult : Outcome {
    std::string reply;
    std::string replyContentType;
    std::vector<TestPublication> published;
};

/// Runs one instance of a consumer from its real library, on the calling thread, through the code and with
/// the limits that a server uses. It knows no queues, so any takes a publication. The log goes to stderr.
/// Mistakes in the names and settings throw std::runtime_error.
class Harness {
public:
    /// `arguments` are for the class's constructor.
    Harness(const std::filesystem::path& library, const std::string& className, std::string method,
            const std::vector<std::string>& arguments = {});
    /// Runs the stop hook.
    ~Harness();

    /// As `<Set>` and `<Call>` do, with paths relative to the working directory. A consumer that has started
    /// is stopped, and the next delivery starts a new one.
    Harness& set(const std::string& name, const std::string& value);
    Harness& call(const std::string& name, const std::vector<std::string>& arguments);

    /// Runs the start hook first, until that has succeeded once.
    TestResult deliver(const TestMessage& message);

private:
    struct State;
    std::unique_ptr<State> _state;
};

} // namespace waybill::sdk
