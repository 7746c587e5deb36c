#include "tests/bench/Clients.h"

#include "tests/bench/Content.h"
#include "tests/bench/WaybillSetup.h"

namespace waybill::bench {

namespace {

std::string stompConnect() {
    return "CONNECT\naccept-version:1.2\nhost:bench\n" + WaybillSetup::stompLogin() + '\n' + '\0';
}

/// Makes CONNECTED the greeting's answer, so that a login is over before the clock starts.
Answer parseEveryStompFrame(std::string_view bytes) {
    Answer frame = parseStomp(bytes);
    frame.aside = false;
    return frame;
}

} // namespace

std::function<void(std::string& out, std::uint64_t number)>
bodiesBetween(std::string head, std::size_t bodySize, std::string tail) {
    return
        [head = std::move(head), bodySize, tail = std::move(tail)](std::string& out, std::uint64_t number) {
            appendBody(out.append(head), number, bodySize);
            out.append(tail);
        };
}

std::string restHead(std::uint16_t port, const std::string& method, const std::string& queue,
                     std::size_t bodySize) {
    const std::string content =
        "Content-Type: text/plain; charset=utf-8\r\nContent-Length: " + std::to_string(bodySize) + "\r\n";
    return method + " /ibmmq/rest/v2/messaging/qmgr/BENCH/queue/" + queue +
           "/message HTTP/1.1\r\nHost: 127.0.0.1:" + std::to_string(port) + "\r\n" +
           WaybillSetup::basicLogin() + "ibm-mq-rest-csrf-token: x\r\n" + (bodySize ? content : "") + "\r\n";
}

Workload StompClient::puts(const std::string& queue, std::size_t bodySize) const {
    const std::string head = "SEND\ndestination:/queue/" + queue +
                             "\npersistent:" + (persistent ? "true" : "false") +
                             "\nreceipt:put\ncontent-length:" + std::to_string(bodySize) + "\n\n";
    return {.port = port,
            .parser = parseEveryStompFrame,
            .request = bodiesBetween(head, bodySize, {'\0'}),
            .greeting = stompConnect(),
            .greetingAnswers = 1};
}

std::vector<Subscription> StompClient::subscriptions(const std::string& queue,
                                                     const std::string& ackMode) const {
    const std::string subscribe = "SUBSCRIBE\nid:1\ndestination:/queue/" + queue + "\nack:" + ackMode +
                                  "\nactivemq.prefetchSize:" + std::to_string(prefetch) + "\n\n" + '\0';
    const auto acknowledge = [](std::string& out, const Answer& message) {
        if (const auto id = stompHeader(message.head, "\nack:"); !id.empty())
            out.append("ACK\nid:").append(id).append("\n\n") += '\0';
    };
    return {consumerCount, Subscription{port, parseStomp, stompConnect() + subscribe, acknowledge}};
}

} // namespace waybill::bench
