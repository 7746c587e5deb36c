#pragma once

#include "tests/bench/Broker.h"
#include "tests/bench/Clients.h"
#include "tests/support/HttpClient.h"
#include "tests/support/Scratch.h"

#include <memory>
#include <optional>

/// The servers of the comparison. Each function returns a new one that is ready, with an empty
/// Contender::queue. It is killed on destruction.
namespace waybill::bench {

/// A broker from which consumers can take the messages.
class QueueServer : public Broker {
public:
    /// Those of `consumerCount` consumers that acknowledge each message.
    virtual std::vector<Subscription> subscriptions(const std::string& queue) const = 0;
    /// Takes every message.
    void audit(const std::string& queue, Ledger& ledger) override {
        drain(ledger.intake(subscriptions(queue)));
    }
};

/// A server that is one command with one port.
class Peer : public QueueServer {
public:
    const test::Process& process() const override { return *_process; }

protected:
    /// Returns once the port takes connections.
    void launch(const std::vector<std::string>& command);
    std::string folder() const { return _scratch.path(); }

    const test::Scratch _scratch;
    const std::uint16_t _port = test::freePort();

private:
    std::optional<test::Process> _process;
};

/// Two servers, of which the source keeps its messages until the link is opened.
class Hop {
public:
    virtual ~Hop() = default;

    virtual Broker& source() = 0;
    virtual Broker& destination() = 0;
    virtual void open() = 0;
    /// The depth of the destination's queue.
    virtual std::uint64_t arrived() = 0;
};

enum class Keeping { OnDisk, InMemory };
/// How puts reach Waybill. Its consumers always speak STOMP.
enum class FrontEnd { Agmq, Rest, Stomp };

std::unique_ptr<QueueServer> startWaybill(const std::string& program, FrontEnd frontEnd, Keeping keeping);
std::unique_ptr<Hop> startWaybillRoute(const std::string& program);

std::unique_ptr<QueueServer> startRedis();
std::unique_ptr<QueueServer> startNats(Keeping keeping);
std::unique_ptr<QueueServer> startActiveMq();
/// Unlike the others, it is the same server each time, whose code stays warm.
std::unique_ptr<QueueServer> resumeActiveMq();
std::unique_ptr<QueueServer> startBeanstalkd();
std::unique_ptr<QueueServer> startRabbitMq(Keeping keeping);
std::unique_ptr<Hop> startRabbitMqShovel();

/// The program of BareServer.cpp, from which nothing comes out again.
std::unique_ptr<QueueServer> startBareServer(bool syncs);

/// The text between the label and the next of those characters. Throws if there is no such label.
std::string textAfter(const std::string& text, std::string_view label, const char* ends);

} // namespace waybill::bench
