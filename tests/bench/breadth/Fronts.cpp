#include "tests/bench/breadth/Fronts.h"

#include "services/auth/Base64.h"
#include "tests/bench/Content.h"

#include <openssl/ssl.h>

#include <algorithm>
#include <charconv>

namespace waybill::bench::breadth {

using namespace std::string_literals;
using std::to_string;

namespace {

constexpr std::size_t digits = 10;
constexpr std::uint64_t largeBody = 100'000;

/// What follows the digits, repeated as often as needed.
std::string_view fillerOf(std::uint64_t number) {
    static const std::string text = [] {
        std::string printable(noise().substr(0, largestBody));
        for (char& c : printable)
            c = static_cast<char>(' ' + (c & 63));
        return printable;
    }();
    return std::string_view(text).substr(number % 4093);
}

void appendText(std::string& out, std::uint64_t number, std::uint64_t size) {
    const std::size_t end = out.size() + size;
    out.reserve(end + 1);
    out += to_string(10'000'000'000 + number).substr(1);
    while (out.size() < end)
        out += fillerOf(number).substr(0, end - out.size());
}

Answer parseAnySuccess(std::string_view bytes) {
    Answer answer = parseHttp(bytes);
    answer.refused = !answer.head.starts_with("HTTP/1.1 2");
    return answer;
}

/// Each of the headers ends in CRLF.
std::string head(Front front, const std::string& request, const std::string& headers = {}) {
    static const std::string login = "Authorization: " + basicLogin() + "\r\nibm-mq-rest-csrf-token: x\r\n";
    return request + " HTTP/1.1\r\nHost: localhost\r\n" + (front == Front::Agmq ? "" : login) + headers +
           "\r\n";
}

std::string when(bool condition, const std::string& text) {
    return condition ? text : "";
}

std::string secondsOf(std::uint64_t millis) {
    return to_string(millis / 1000) + '.' + to_string(1000 + millis % 1000).substr(1);
}

std::string headOf(Front front, const Put& put, std::uint64_t number) {
    const std::string name = bench::nameOf(number);
    const std::string priority = to_string(put.priority);
    const bool publishes = !put.topic.empty();
    if (front == Front::Stomp)
        return "SEND\ndestination:" + (publishes ? "/topic/t/" + put.topic : "/queue/" + put.queue) +
               "\ncontent-type:text/plain\ncontent-length:" + to_string(put.size) + "\nreceipt:" + name +
               "\nwaybill-name:" + name + "\ncorrelation-id:" + name + "\npriority:" + priority +
               when(put.delay != 0, "\nAMQ_SCHEDULED_DELAY:" + to_string(put.delay)) +
               when(put.lifetime != 0, "\nexpiration:" + to_string(put.lifetime)) +
               when(put.inMemory, "\npersistent:false") + "\n\n";

    const std::string headers = "Content-Type: text/plain\r\nContent-Length: " + to_string(put.size) +
                                "\r\n" + when(put.keyed, "Idempotency-Key: " + name + "\r\n");
    if (front == Front::Rest)
        return head(front,
                    "POST "s + restRoot + (publishes ? "topic/t/" + put.topic : "queue/" + put.queue) +
                        "/message",
                    headers + "ibm-mq-md-correlationId: " + name + "\r\nibm-mq-md-priority: " + priority +
                        when(put.lifetime != 0, "\r\nibm-mq-md-expiry: " + to_string(put.lifetime)) +
                        when(put.inMemory, "\r\nibm-mq-md-persistence: nonPersistent") + "\r\n");

    const std::string path = front == Front::Agmq
                                 ? '/' + (publishes ? "T" : put.queue) + '/' + name + '?'
                                 : "/api/v1/queues/" + put.queue + "/messages?name=" + name + '&';
    return head(front,
                "POST " + path + "correlationId=" + name + "&priority=" + priority +
                    when(publishes, "&topic=" + put.topic) +
                    when(put.delay != 0, "&delay=" + secondsOf(put.delay)) +
                    when(put.lifetime != 0, "&lifetime=" + secondsOf(put.lifetime)) +
                    when(put.inMemory, "&kind=asynchronous") + when(put.awaitsReply, "&reply"),
                headers);
}

/// One client's way through the requests that take a message.
class Taker {
public:
    Taker(Front front, const Take& how) : _front(front), _how(how) {}

    static std::uint64_t steps(Front front) { return front == Front::Api ? 3 : front == Front::Agmq ? 2 : 1; }

    std::string request(std::uint64_t step, std::uint64_t turn) {
        const std::string id = _how.wanted ? bench::nameOf(_how.wanted(turn)) : "";
        const std::string selector = when(!id.empty(), "&correlationId=" + id);
        if (_front == Front::Stomp)
            return subscription(id);
        if (_front == Front::Rest)
            return head(_front,
                        "DELETE "s + restRoot + "queue/" + _how.queue + "/message?wait=30000" + selector);
        if (_front == Front::Agmq)
            return head(_front, step == 0 ? "GET /" + _how.queue + "?first&wait&lease" + selector
                                          : "DELETE " + _lease);
        const std::string leases = " /api/v1/queues/" + _how.queue + "/leases";
        return head(_front, step == 0   ? "POST" + leases + "?wait=30" + selector
                            : step == 1 ? "GET" + leases + '/' + _lease + "/body"
                                        : "POST" + leases + '/' + _lease + "/done");
    }

    /// Whether the answer has the body.
    bool hear(std::uint64_t step, const Answer& answer) {
        if (step == 0 && _front == Front::Api)
            _lease = memberOf(answer.body, "lease");
        if (step == 0 && _front == Front::Agmq)
            _lease.assign(headerOf(answer.head, "Content-Location"))
                .append("?lease=")
                .append(headerOf(answer.head, "Waybill-Lease"));
        return step == (_front == Front::Api ? 1 : 0);
    }

private:
    std::string subscription(const std::string& id) {
        const bool subscribed = std::exchange(_subscribed, true);
        if (subscribed && id.empty())
            return "";
        return when(subscribed, "UNSUBSCRIBE\nid:1\n\n\0"s) + "SUBSCRIBE\nid:1\ndestination:/queue/" +
               _how.queue + when(!id.empty(), "\nselector:JMSCorrelationID = '" + id + "'") + "\n\n\0"s;
    }

    Front _front;
    const Take& _how;
    std::string _lease;
    bool _subscribed = false;
};

std::vector<std::uint64_t> subscribe(const Trial& trial, std::uint64_t count, const Take& how) {
    const Workload stomp = workloadFor(trial, Front::Stomp);
    const Subscription each{
        stomp.port, parseStomp,
        stomp.greeting + "SUBSCRIBE\nid:1\ndestination:/queue/" + how.queue +
            "\nack:client-individual\n\n\0"s,
        [](std::string& out, const Answer& message) {
            out.append("ACK\nid:").append(stompHeader(message.head, "\nack:")).append("\n\n") += '\0';
        }};
    std::vector<std::uint64_t> taken;
    drain({.subscriptions = std::vector(how.clients, each),
           .received = [&](std::string_view body) { taken.push_back(verified(body, how.size)); },
           .backlog = count,
           .settle = [&] { trial.awaitDepth(how.queue, 0); }});
    return taken;
}

} // namespace

std::string textOf(std::uint64_t number, std::uint64_t size) {
    std::string text;
    appendText(text, number, size);
    return text;
}

std::uint64_t verified(std::string_view body, std::uint64_t size) {
    std::uint64_t number = 0;
    bool intact = body.size() == size &&
                  std::from_chars(body.data(), body.data() + digits, number).ptr == body.data() + digits;
    const std::string_view filler = fillerOf(number);
    for (std::size_t at = digits; intact && at < size; at += filler.size())
        intact = filler.starts_with(body.substr(at, filler.size()));
    if (!intact)
        throw std::runtime_error("a body is missing or damaged: " + std::string(body.substr(0, 100)));
    return number;
}

Workload workloadFor(const Trial& trial, Front front) {
    Workload workload{.port = trial.portOf(front), .parser = parseAnySuccess};
    if (trial.certificates)
        workload.tls = trial.certificates->authority.caller();
    if (front == Front::Stomp) {
        workload.parser = parseStomp;
        workload.greeting = "CONNECT\naccept-version:1.2\nhost:bench\nlogin:"s + Trial::user +
                            "\npasscode:" + Trial::password + "\n\n\0"s;
    }
    return workload;
}

Workload putting(const Trial& trial, Front front, const Puts& puts) {
    Workload workload = workloadFor(trial, front);
    workload.request = [front, puts](std::string& out, std::uint64_t number) {
        const Put put = puts(number);
        appendText(out += headOf(front, put, number), number, put.size);
        if (front == Front::Stomp)
            out += '\0';
    };
    return workload;
}

void put(const Trial& trial, Front front, std::uint64_t count, const Pressure& pressure, const Puts& puts) {
    if (puts(0).size >= largeBody)
        converse(trial, putting(trial, front, puts), count);
    else
        runLoad(putting(trial, front, puts), pressure, {.requests = count});
}

void fill(const Trial& trial, std::uint64_t count, const Put& each) {
    put(trial, Front::Stomp, count, pipelined, all(each));
}

std::vector<std::uint64_t> take(const Trial& trial, Front front, std::uint64_t count, const Take& how) {
    const std::size_t clients = how.size >= largeBody ? 1 : how.clients;
    const std::uint64_t steps = Taker::steps(front);
    const auto turnOf = [&](std::uint64_t number) {
        return number / clients / steps * clients + number % clients;
    };
    std::vector<Taker> takers(clients, {front, how});
    std::vector<std::uint64_t> taken;
    Workload workload = workloadFor(trial, front);
    workload.request = [&](std::string& out, std::uint64_t number) {
        out += takers[number % clients].request(number / clients % steps, turnOf(number));
    };
    workload.answered = [&](std::uint64_t number, const Answer& answer) {
        if (!takers[number % clients].hear(number / clients % steps, answer))
            return;
        taken.push_back(verified(answer.body, how.size));
        if (how.wanted && taken.back() != how.wanted(turnOf(number)))
            throw std::runtime_error("another message came than was selected");
    };
    if (how.size >= largeBody)
        converse(trial, workload, count * steps);
    else if (front == Front::Stomp && !how.wanted)
        taken = subscribe(trial, count, how);
    else
        runLoad(workload, {clients}, {.requests = count * steps});

    auto sorted = taken;
    std::sort(sorted.begin(), sorted.end());
    check(taken.size() == count && std::adjacent_find(sorted.begin(), sorted.end()) == sorted.end(),
          "a message is missing, or came twice");
    return taken;
}

std::string get(const Trial& trial, Front front, const std::string& target) {
    std::string body;
    Workload workload = workloadFor(trial, front);
    workload.request = [&](std::string& out, std::uint64_t) {
        out += head(front, "GET " + when(front == Front::Rest, restRoot) + target);
    };
    workload.answered = [&](std::uint64_t, const Answer& answer) { body = answer.body; };
    converse(trial, workload, 1);
    return body;
}

std::string basicLogin() {
    return "Basic " + encodeBase64(Trial::user + ":"s + Trial::password);
}

void logIn(const Trial& trial) {
    get(trial, Front::Api, "/api/v1/session");
}

TlsTicket converse(const Trial& trial, const Workload& workload, std::uint64_t requests,
                   const TlsTicket& ticket) {
    static const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> trusting(SSL_CTX_new(TLS_client_method()),
                                                                       SSL_CTX_free);
    const test::HttpClient socket(workload.port);
    BIO* const wire = BIO_new_socket(socket.descriptor(), BIO_NOCLOSE);
    const std::unique_ptr<BIO, void (*)(BIO*)> line(
        trial.certificates ? BIO_push(BIO_new_ssl(trusting.get(), 1), wire) : wire, BIO_free_all);
    SSL* tls = nullptr;
    // Most clients ask for X25519. The cost of a handshake depends on it, and systems' preferences differ.
    if (trial.certificates)
        check(BIO_get_ssl(line.get(), &tls) > 0 && SSL_set1_groups_list(tls, "X25519") == 1 &&
                  SSL_set_session(tls, ticket.get()) == 1,
              "cannot set up TLS");

    std::string unsent = workload.greeting;
    std::string unparsed;
    std::array<char, 64 << 10> buffer;
    for (std::uint64_t number = 0; number < requests; ++number, unsent.clear()) {
        workload.request(unsent, number);
        for (std::size_t at = 0, count = 0; at < unsent.size(); at += count)
            check(BIO_write_ex(line.get(), &unsent[at], unsent.size() - at, &count) == 1, "cannot send");
        Answer answer;
        while ((answer = workload.parser(unparsed)).size == 0 || answer.aside) {
            std::size_t count = 0;
            check(answer.size != 0 || BIO_read_ex(line.get(), buffer.data(), buffer.size(), &count) == 1,
                  "no answer came");
            unparsed.erase(0, answer.size).append(buffer.data(), count);
        }
        if (answer.refused)
            throw std::runtime_error("a refusal: " + std::string(answer.head).append(answer.body));
        if (workload.answered)
            workload.answered(number, answer);
        unparsed.erase(0, answer.size);
    }
    if (!tls)
        return nullptr;
    check(!ticket || SSL_session_reused(tls) == 1, "the TLS session was not resumed");
    return {SSL_get1_session(tls), SSL_SESSION_free};
}

} // namespace waybill::bench::breadth
