#include "tests/bench/Content.h"
#include "tests/bench/Descriptor.h"
#include "tests/bench/PutsComparison.h"
#include "tests/bench/comparison/Systems.h"

#include <csignal>
#include <thread>

namespace waybill::bench {

namespace {

using namespace std::chrono_literals;

constexpr std::string_view lineEnd = "\r\n";

/// Reads a line. If it starts with `withBody`, it ends in the length of a body that follows.
Answer parseLine(std::string_view bytes, std::string_view withBody) {
    const std::size_t end = bytes.find(lineEnd);
    if (end == std::string_view::npos)
        return {};
    Answer answer{bytes.substr(0, end), {}, end + lineEnd.size()};
    if (answer.head.starts_with(withBody)) {
        const std::size_t length = toSize(answer.head.substr(answer.head.find_last_of(" $") + 1));
        answer.body = bytes.substr(answer.size, length);
        answer.size += length + lineEnd.size();
    }
    return answer.size <= bytes.size() ? answer : Answer{};
}

/// Counted from 0.
std::string_view wordOf(std::string_view line, int place) {
    for (; place > 0; --place)
        line.remove_prefix(line.find(' ') + 1);
    return line.substr(0, line.find(' '));
}

std::string repeated(std::string_view text, std::size_t times) {
    std::string result;
    for (; times > 0; --times)
        result.append(text);
    return result;
}

/// A queue is a list. A consumer moves each message to a list of its own, and trims that to acknowledge.
class Redis : public Peer {
public:
    Redis() {
        launch({"redis-server", "--bind", "127.0.0.1", "--port", std::to_string(_port), "--dir", folder(),
                "--appendonly", "yes", "--appendfsync", "always", "--save", "",
                "--auto-aof-rewrite-percentage", "0"});
    }

    std::string syncMode() override {
        return textAfter(ask({_port, parse}, command({"INFO", "server"})).second, "redis_version:", "\r") +
               ", `appendfsync always`, no snapshots or rewrites; `RPUSH`, and `BLMOVE` with `LTRIM`";
    }

    Workload puts(const std::string& queue, std::size_t bodySize) const override {
        std::string head = command({"RPUSH", queue, std::string(bodySize, ' ')});
        head.resize(head.size() - bodySize - lineEnd.size());
        return {_port, parse, bodiesBetween(head, bodySize, "\r\n")};
    }

    std::vector<Subscription> subscriptions(const std::string& queue) const override {
        std::vector<Subscription> result;
        while (result.size() < consumerCount) {
            const std::string held = "held" + std::to_string(result.size());
            const std::string take = command({"BLMOVE", queue, held, "LEFT", "RIGHT", "0"});
            const std::string next = command({"LTRIM", held, "1", "-1"}).append(take);
            result.push_back({_port, parse, repeated(take, prefetch),
                              [next](std::string& out, const Answer&) { out += next; }});
        }
        return result;
    }

private:
    static Answer parse(std::string_view bytes) {
        Answer answer = parseLine(bytes, "$");
        answer.refused = answer.head.starts_with('-');
        return answer;
    }

    static std::string command(std::initializer_list<std::string_view> words) {
        std::string text = '*' + std::to_string(words.size()).append(lineEnd);
        for (const auto word : words)
            text.append("$").append(std::to_string(word.size())).append(lineEnd).append(word).append(lineEnd);
        return text;
    }
};

/// A queue is a JetStream work queue with one durable push consumer, which the readers share.
class Nats : public Peer {
public:
    explicit Nats(Keeping keeping) : _keeping(keeping) {
        const std::string settings =
            "listen: \"127.0.0.1:" + std::to_string(_port) +
            "\"\nmax_payload: 2MB\nping_interval: \"1h\"\njetstream { store_dir: \"" + folder() + "\" }\n";
        launch({"nats-server", "--config", _scratch.write("nats.conf", settings)});
        const std::string queue = Contender::queue;
        call("STREAM.CREATE." + queue, R"({"name":")" + queue + R"(","retention":"workqueue","storage":")" +
                                           (keeping == Keeping::OnDisk ? "file" : "memory") + "\"}");
    }

    std::string syncMode() override {
        return textAfter(process().output(), "Version:  ", "\n") + ", a work queue in " +
               (_keeping == Keeping::OnDisk ? "files, which **answers before it syncs**" : "memory") +
               "; publishing with acknowledgements";
    }

    Workload puts(const std::string& queue, std::size_t bodySize) const override {
        const auto ownWords = [queue](std::size_t client) {
            const std::string inbox = "_INBOX." + std::to_string(client);
            return OwnWords{greeting(inbox), "PUB " + queue + ' ' + inbox};
        };
        return {.port = _port,
                .parser = parse,
                .request = bodiesBetween(' ' + std::to_string(bodySize) + "\r\n", bodySize, "\r\n"),
                .greetingAnswers = 1,
                .ownWords = ownWords};
    }

    std::vector<Subscription> subscriptions(const std::string& queue) const override {
        call("CONSUMER.DURABLE.CREATE." + queue + ".readers",
             R"({"stream_name":")" + queue +
                 R"(","config":{"durable_name":"readers","deliver_subject":"out","deliver_group":"readers",)"
                 R"("ack_policy":"explicit","ack_wait":3600000000000,"max_ack_pending":)" +
                 std::to_string(consumerCount * prefetch) + "}}");
        const auto acknowledge = [](std::string& out, const Answer& message) {
            out.append("PUB ").append(wordOf(message.head, 3)).append(" 0\r\n\r\n");
        };
        return {consumerCount, Subscription{_port, parse, greeting("out readers"), acknowledge}};
    }

private:
    static Answer parse(std::string_view bytes) {
        Answer answer = parseLine(bytes, "MSG");
        answer.refused =
            answer.head.starts_with("-ERR") || (answer.head.starts_with("MSG _INBOX") &&
                                                answer.body.find("\"error\"") != std::string_view::npos);
        answer.aside = answer.head.starts_with("INFO") || answer.head == "PING";
        return answer;
    }

    static std::string greeting(const std::string& subject) {
        return "CONNECT {\"verbose\":false,\"pedantic\":false}\r\nSUB " + subject + " 1\r\nPING\r\n";
    }

    void call(const std::string& api, const std::string& json) const {
        ask({.port = _port, .parser = parse, .greeting = greeting("_INBOX.api"), .greetingAnswers = 1},
            "PUB $JS.API." + api + " _INBOX.api " + std::to_string(json.size()) + "\r\n" + json + "\r\n");
    }

    Keeping _keeping;
};

/// The queue is the default tube.
class Beanstalkd : public Peer {
public:
    Beanstalkd() {
        launch({"beanstalkd", "-l", "127.0.0.1", "-p", std::to_string(_port), "-b", folder(), "-f", "0", "-z",
                std::to_string(largestBody)});
    }

    std::string syncMode() override {
        const Parser parseStats = [](std::string_view bytes) { return parseLine(bytes, "OK"); };
        return textAfter(ask({_port, parseStats}, "stats\r\n").second, "version: \"", "\"") +
               ", `-f 0`, which syncs each job by itself";
    }

    Workload puts(const std::string&, std::size_t bodySize) const override {
        return {_port, parse,
                bodiesBetween("put 0 0 3600 " + std::to_string(bodySize) + "\r\n", bodySize, "\r\n")};
    }

    std::vector<Subscription> subscriptions(const std::string&) const override {
        const auto acknowledge = [](std::string& out, const Answer& job) {
            out.append("delete ").append(wordOf(job.head, 1)).append("\r\nreserve\r\n");
        };
        return {consumerCount, Subscription{_port, parse, repeated("reserve\r\n", prefetch), acknowledge}};
    }

private:
    static Answer parse(std::string_view bytes) {
        Answer answer = parseLine(bytes, "RESERVED");
        answer.refused =
            answer.body.empty() && !answer.head.starts_with("INSERTED") && answer.head != "DELETED";
        return answer;
    }
};

class ActiveMq : public Peer {
public:
    ActiveMq() {
        // With concurrent store and dispatch, one thread would sync each message by itself.
        const std::string broker = R"(<beans xmlns="http://www.springframework.org/schema/beans"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="
    http://www.springframework.org/schema/beans http://www.springframework.org/schema/beans/spring-beans-2.0.xsd
    http://activemq.apache.org/schema/core http://activemq.apache.org/schema/core/activemq-core.xsd">
  <bean class="org.springframework.beans.factory.config.PropertyPlaceholderConfigurer"/>
  <broker xmlns="http://activemq.apache.org/schema/core" useJmx="false" advisorySupport="false"
      dataDirectory="${activemq.base}/data">
    <persistenceAdapter>
      <kahaDB directory="${activemq.base}/data" journalDiskSyncStrategy="always" preallocationStrategy="zeros"
          concurrentStoreAndDispatchQueues="false"/>
    </persistenceAdapter>
    <transportConnectors>
      <transportConnector uri="stomp://127.0.0.1:${port}?transport.tcpNoDelay=true"/>
    </transportConnectors>
  </broker>
</beans>)";
        _scratch.write("conf/activemq.xml", broker);
        launch({"java", "-Xmx1g", "-XX:+UseParallelGC", "-XX:-UsePerfData", "-Dport=" + std::to_string(_port),
                "-Dactivemq.home=/usr/share/activemq", "-Dactivemq.base=" + folder(), "-jar",
                "/usr/share/activemq/bin/activemq.jar", "start", "xbean:activemq.xml"});
    }

    std::string syncMode() override {
        const Workload stomp = puts(Contender::queue, smallestBody);
        return textAfter(ask({_port, stomp.parser}, stomp.greeting).first, "server:ActiveMQ/", "\n") +
               ", KahaDB with `journalDiskSyncStrategy=always` and shared syncs; STOMP with receipts";
    }

    Workload puts(const std::string& queue, std::size_t bodySize) const override {
        return StompClient{_port}.puts(queue, bodySize);
    }

    std::vector<Subscription> subscriptions(const std::string& queue) const override {
        return StompClient{_port}.subscriptions(queue);
    }
};

/// A JVM needs far more than a round to compile its hot code, so one ActiveMQ serves all turns, with a new
/// queue for each. Between turns it is frozen, to take no CPU.
class ActiveMqTurn : public QueueServer {
public:
    ActiveMqTurn() { _server.process().signal(SIGCONT); }
    ~ActiveMqTurn() override { _server.process().signal(SIGSTOP); }

    const test::Process& process() const override { return _server.process(); }
    std::string syncMode() override { return _server.syncMode(); }
    double warmUpRounds() const override { return _turn == 0 ? 10 : 0.25; }

    Workload puts(const std::string& queue, std::size_t bodySize) const override {
        return _server.puts(queue + std::to_string(_turn), bodySize);
    }

    std::vector<Subscription> subscriptions(const std::string& queue) const override {
        return _server.subscriptions(queue + std::to_string(_turn));
    }

private:
    static ActiveMq& shared() {
        static ActiveMq server;
        return server;
    }

    static inline int turns = 0;

    ActiveMq& _server = shared();
    int _turn = turns++;
};

} // namespace

void Peer::launch(const std::vector<std::string>& command) {
    _process.emplace(command, _scratch.path() / "output");
    for (const auto start = Clock::now();; std::this_thread::sleep_for(1ms)) {
        try {
            connectTo(_port);
            return;
        } catch (const std::system_error&) {
            if (!_process->running() || Clock::now() - start > 2min)
                throw std::runtime_error("it does not listen; its output:\n" + _process->output());
        }
    }
}

std::string textAfter(const std::string& text, std::string_view label, const char* ends) {
    const std::size_t place = text.find(label);
    check(place != std::string::npos, "there is no " + std::string(label) + " in " + text);
    const std::size_t start = place + label.size();
    return text.substr(start, text.find_first_of(ends, start) - start);
}

std::unique_ptr<QueueServer> startRedis() {
    return std::make_unique<Redis>();
}

std::unique_ptr<QueueServer> startNats(Keeping keeping) {
    return std::make_unique<Nats>(keeping);
}

std::unique_ptr<QueueServer> startActiveMq() {
    return std::make_unique<ActiveMq>();
}

std::unique_ptr<QueueServer> resumeActiveMq() {
    return std::make_unique<ActiveMqTurn>();
}

std::unique_ptr<QueueServer> startBeanstalkd() {
    return std::make_unique<Beanstalkd>();
}

} // namespace waybill::bench
