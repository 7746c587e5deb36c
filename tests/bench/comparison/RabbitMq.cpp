#include "tests/bench/Content.h"
#include "tests/bench/PutsComparison.h"
#include "tests/bench/comparison/Systems.h"

namespace waybill::bench {

namespace {

/// AMQP 0-9-1, on one channel of each connection.
namespace amqp {

enum FrameType : std::uint8_t { MethodFrame = 1, HeaderFrame, BodyFrame };

/// The class in the upper half, the method in the lower.
enum Method : std::uint32_t {
    StartOk = 10 << 16 | 11,
    TuneOk = 10 << 16 | 31,
    ConnectionOpen = 10 << 16 | 40,
    ConnectionClose = 10 << 16 | 50,
    ChannelOpen = 20 << 16 | 10,
    ChannelClose = 20 << 16 | 40,
    QueueDeclare = 50 << 16 | 10,
    Qos = 60 << 16 | 10,
    Consume = 60 << 16 | 20,
    Publish = 60 << 16 | 40,
    Deliver = 60 << 16 | 60,
    Ack = 60 << 16 | 80,
    Nack = 60 << 16 | 120,
    ConfirmSelect = 85 << 16 | 10,
};

constexpr std::size_t frameHeadSize = 7;
/// Where a method's arguments start in its frame.
constexpr std::size_t arguments = frameHeadSize + 4;
/// Lets every body travel in one frame.
constexpr std::size_t largestFrame = 2 * largestBody;
constexpr char frameEnd = '\xce';

std::string number(std::uint64_t value, std::size_t size) {
    std::string bytes(size, '\0');
    for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte, value >>= 8)
        *byte = static_cast<char>(value);
    return bytes;
}

std::uint64_t numberAt(std::string_view bytes, std::size_t place, std::size_t size) {
    std::uint64_t value = 0;
    for (const char byte : bytes.substr(place, size))
        value = value << 8 | static_cast<unsigned char>(byte);
    return value;
}

std::string shortText(const std::string& text) {
    return number(text.size(), 1) + text;
}

/// Also the form of a table.
std::string longText(const std::string& text) {
    return number(text.size(), 4) + text;
}

std::string frameHead(FrameType type, std::size_t size, int channel = 1) {
    return number(type, 1) + number(channel, 2) + number(size, 4);
}

std::string frame(FrameType type, const std::string& payload, int channel = 1) {
    return frameHead(type, payload.size(), channel) + payload + frameEnd;
}

std::string call(Method method, const std::string& values) {
    return frame(MethodFrame, number(method, 4) + values, method < ChannelOpen ? 0 : 1);
}

/// 0 if the frame at that place has not all arrived.
std::size_t endOfFrame(std::string_view bytes, std::size_t start) {
    if (bytes.size() < start + frameHeadSize)
        return 0;
    const std::size_t end = start + frameHeadSize + numberAt(bytes, start + 3, 4) + 1;
    return end <= bytes.size() ? end : 0;
}

/// The head is a method's frame. That of a delivery is followed by one frame of headers and one of body.
Answer parse(std::string_view bytes) {
    const std::size_t end = endOfFrame(bytes, 0);
    if (end == 0)
        return {};
    const auto method = numberAt(bytes, frameHeadSize, 4);
    Answer answer{
        bytes.substr(0, end), {}, end, method == ConnectionClose || method == ChannelClose || method == Nack};
    if (method == Ack)
        answer.through = numberAt(bytes, arguments, 8);
    if (method == Deliver) {
        const std::size_t headersEnd = endOfFrame(bytes, end);
        answer.size = headersEnd == 0 ? 0 : endOfFrame(bytes, headersEnd);
        if (answer.size > 0)
            answer.body =
                bytes.substr(headersEnd + frameHeadSize, answer.size - headersEnd - frameHeadSize - 1);
    }
    return answer;
}

/// Logs in, opens the channel, and asks for publisher confirms.
Workload session(std::uint16_t port) {
    using namespace std::string_literals;
    const std::string greeting =
        "AMQP\0\0\x09\x01"s +
        call(StartOk, longText("") + shortText("PLAIN") + longText("\0guest\0guest"s) + shortText("en_US")) +
        call(TuneOk, number(1, 2) + number(largestFrame, 4) + number(0, 2)) +
        call(ConnectionOpen, shortText("/") + shortText("") + '\0') + call(ChannelOpen, shortText("")) +
        call(ConfirmSelect, {'\0'});
    return {.port = port, .parser = parse, .greeting = greeting, .greetingAnswers = 5};
}

} // namespace amqp

/// Where RabbitMQ's scripts and Erlang's programs are: as install-peers left them, or else Debian's.
struct Installation {
    std::filesystem::path scripts = "/usr/lib/rabbitmq/bin";
    std::filesystem::path erlang = "/usr/bin";

    Installation() {
        const char* cache = std::getenv("XDG_CACHE_HOME");
        const char* home = std::getenv("HOME");
        const auto prefix = (cache && *cache ? cache : std::filesystem::path(home ? home : "") / ".cache") /
                            "waybill/rabbitmq";
        if (exists(prefix / "lib/rabbitmq/sbin")) {
            scripts = prefix / "lib/rabbitmq/sbin";
            erlang = prefix / "bin";
        }
    }
};

/// One node, with an epmd of its own that ends with it.
class RabbitMq : public Peer {
public:
    explicit RabbitMq(Keeping keeping, const std::string& plugins = {}) : _keeping(keeping) {
        _scratch.write("plugins", '[' + plugins + "].\n");
        _scratch.write("rabbitmq.conf", "listeners.tcp.1 = 127.0.0.1:" + std::to_string(_port) +
                                            "\nframe_max = " + std::to_string(amqp::largestFrame) +
                                            "\nlog.console = true\nlog.file = false\n");
        launch(command("rabbitmq-server", {"-noinput", "-sname", node}));
        process().awaitOutput("Server startup complete");
        depth();
    }

    std::string syncMode() override {
        return textAfter(process().output(), "Starting RabbitMQ ", "[\x1b\n") + "with a " +
               (_keeping == Keeping::OnDisk ? "quorum queue of one member, which syncs before it confirms"
                                            : "transient classic queue") +
               "; AMQP 0-9-1 with publisher confirms";
    }

    double warmUpRounds() const override { return 0.25; }

    Workload puts(const std::string& queue, std::size_t bodySize) const override {
        using namespace amqp;
        constexpr std::uint64_t hasDeliveryMode = 0x1000;
        const std::string headers = number(Publish >> 16, 2) + number(0, 2) + number(bodySize, 8) +
                                    number(hasDeliveryMode, 2) +
                                    number(_keeping == Keeping::OnDisk ? 2 : 1, 1);
        const std::string head = call(Publish, number(0, 2) + shortText("") + shortText(queue) + '\0') +
                                 frame(HeaderFrame, headers) + frameHead(BodyFrame, bodySize);
        Workload workload = session(_port);
        workload.request = bodiesBetween(head, bodySize, {frameEnd});
        return workload;
    }

    std::vector<Subscription> subscriptions(const std::string& queue) const override {
        using namespace amqp;
        const std::string tag = shortText("reader");
        const std::string greeting =
            session(_port).greeting + call(Qos, number(0, 4) + number(prefetch, 2) + '\0') +
            call(Consume, number(0, 2) + shortText(queue) + tag + '\0' + longText(""));
        const auto acknowledge = [ack = call(Ack, number(0, 8) + '\0'),
                                  place = arguments + tag.size()](std::string& out, const Answer& delivery) {
            out.append(ack, 0, arguments).append(delivery.head.substr(place, 8)).append(ack, arguments + 8);
        };
        return {consumerCount, Subscription{_port, parse, greeting, acknowledge}};
    }

    /// Declares the queue, which is answered with its depth.
    std::uint64_t depth() const {
        using namespace amqp;
        const bool durable = _keeping == Keeping::OnDisk;
        const std::string name = shortText(Contender::queue);
        const std::string type = shortText("x-queue-type") + 'S' + longText(durable ? "quorum" : "classic");
        const auto answer =
            ask(session(_port),
                call(QueueDeclare, number(0, 2) + name + number(durable ? 2 : 0, 1) + longText(type)));
        return numberAt(answer.first, arguments + name.size(), 4);
    }

    /// Each message is removed here once the other node has confirmed it.
    void shovelTo(const RabbitMq& other) const {
        const std::string queue = Contender::queue;
        const std::string shovel = R"({"ack-mode":"on-confirm","src-uri":"amqp://","src-queue":")" + queue +
                                   R"(","dest-uri":"amqp://127.0.0.1:)" + std::to_string(other._port) +
                                   R"(","dest-queue":")" + queue + "\"}";
        const test::Process control(
            command("rabbitmqctl", {"-n", node, "set_parameter", "shovel", "hop", shovel}),
            _scratch.path() / "control");
        const int exitCode = control.wait();
        check(exitCode == 0, "rabbitmqctl failed: " + control.output());
    }

private:
    static constexpr const char* node = "bench@localhost";

    /// Keeps the script from every file and port but this node's. With input allowed, it becomes the server
    /// instead of being its parent, so that it can be killed.
    std::vector<std::string> command(const std::string& script,
                                     const std::vector<std::string>& arguments) const {
        std::vector<std::string> words{
            "env", "--ignore-environment", "LANG=C.UTF-8", "HOME=" + folder(),
            "PATH=" + _installation.erlang.string() + ":/usr/bin:/bin", "ERL_EPMD_PORT=" + _epmdPort,
            "ERL_EPMD_ADDRESS=127.0.0.1",
            "ERL_AFLAGS=-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
            // Its syslog library holds a UDP port during the boot.
            "ERL_ZFLAGS=-syslog protocol {rfc3164,udp,[{ip,{127,0,0,1}}]}", "ERL_CRASH_DUMP_SECONDS=0",
            "RABBITMQ_ALLOW_INPUT=1", std::string("RABBITMQ_NODENAME=") + node,
            "RABBITMQ_CONF_ENV_FILE=" + folder() + "/none",
            "RABBITMQ_CONFIG_FILE=" + folder() + "/rabbitmq.conf",
            "RABBITMQ_ADVANCED_CONFIG_FILE=" + folder() + "/none.config",
            "RABBITMQ_ENABLED_PLUGINS_FILE=" + folder() + "/plugins",
            "RABBITMQ_MNESIA_BASE=" + folder() + "/data", "RABBITMQ_LOG_BASE=" + folder() + "/log",
            _installation.scripts / script};
        words.insert(words.end(), arguments.begin(), arguments.end());
        return words;
    }

    Keeping _keeping;
    Installation _installation;
    std::string _epmdPort = std::to_string(test::freePort());
    test::Process _epmd{{_installation.erlang / "epmd", "-address", "127.0.0.1", "-port", _epmdPort},
                        _scratch.path() / "epmd"};
};

class Shovel : public Hop {
public:
    Broker& source() override { return _source; }
    Broker& destination() override { return _destination; }
    void open() override { _source.shovelTo(_destination); }
    std::uint64_t arrived() override { return _destination.depth(); }

private:
    RabbitMq _source{Keeping::OnDisk, "rabbitmq_shovel"};
    RabbitMq _destination{Keeping::OnDisk};
};

} // namespace

std::unique_ptr<QueueServer> startRabbitMq(Keeping keeping) {
    return std::make_unique<RabbitMq>(keeping);
}

std::unique_ptr<Hop> startRabbitMqShovel() {
    return std::make_unique<Shovel>();
}

} // namespace waybill::bench
