#include "tests/bench/Load.h"

#include "tests/bench/Connection.h"

#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

namespace waybill::bench {

namespace {

constexpr double patienceSeconds = 90;

struct Client {
    std::uint64_t nextRequest = 0;
    std::uint64_t nextAnswer = 0;
    /// Set for a consumer, which makes no requests.
    const Subscription* subscription = nullptr;
    OwnWords words;
    std::unique_ptr<Connection> connection;
    std::string unsent;
    std::string unparsed;
    std::size_t greetingAnswersLeft = 0;
    std::uint64_t answers = 0;
    Clock::time_point lastSend;
    bool awaitsRoom = false;
};

class Generator {
public:
    Generator(const Workload& workload, const Pressure& pressure, const Extent& extent, const Intake& intake)
        : _workload(workload), _pressure(pressure), _extent(extent), _intake(intake) {
        for (std::uint64_t index = 0; index < pressure.clients; ++index)
            _clients.push_back({index, index, nullptr,
                                workload.ownWords ? workload.ownWords(index) : OwnWords{workload.greeting}});
        for (const Subscription& subscription : intake.subscriptions)
            _consumers.push_back({0, 0, &subscription, {subscription.greeting}});
        if (isPaced() && std::isfinite(extent.seconds))
            _limit = std::min(_limit, static_cast<std::uint64_t>(std::ceil(pressure.rate * extent.seconds)));
    }

    LoadResult run() {
        if (!_pressure.reconnects)
            establishAll();
        if (_extent.started)
            _extent.started();
        const double cpuAtStart = secondsOn(CLOCK_THREAD_CPUTIME_ID);
        _start = _lastHeard = Clock::now();
        for (auto& consumer : _consumers) {
            connect(consumer);
            flush(consumer);
        }
        sendAllRequests();
        while (hasWork()) {
            serveReadyClients(&Generator::sendRequests, isPaced() ? sendWhatIsDue() : patienceSeconds);
            _finished = _finished || (!isPaced() && secondsSince(_start) >= _extent.seconds) ||
                        (_extent.finished && _extent.finished());
            if (!_consumers.empty())
                sendAllRequests();
        }
        if (_intake.settle)
            _intake.settle();
        _result.seconds = secondsSince(_start);
        _result.cpuSeconds = secondsOn(CLOCK_THREAD_CPUTIME_ID) - cpuAtStart;
        return std::move(_result);
    }

private:
    bool isPaced() const { return _pressure.rate > 0; }

    double dueTimeOf(std::uint64_t request) const { return static_cast<double>(request) / _pressure.rate; }

    std::uint64_t messagesOnTheirWay() const {
        return _consumers.empty() ? 0 : _intake.backlog + _requests - _received;
    }

    bool hasWork() const {
        return _result.answers < _requests || messagesOnTheirWay() > 0 ||
               (!_finished && _requests < _limit) ||
               std::any_of(_consumers.begin(), _consumers.end(),
                           [](const Client& consumer) { return consumer.awaitsRoom; });
    }

    void establishAll() {
        for (auto& client : _clients) {
            connect(client);
            flush(client);
        }
        const auto isEstablished = [](const Client& client) {
            return client.connection->isEstablished() && client.greetingAnswersLeft == 0;
        };
        while (!std::all_of(_clients.begin(), _clients.end(), isEstablished))
            serveReadyClients(&Generator::flush, patienceSeconds);
    }

    void serveReadyClients(void (Generator::*respond)(Client&), double longestWait) {
        double whole = 0;
        const double fraction = std::modf(longestWait, &whole);
        const timespec timeout{static_cast<time_t>(whole), static_cast<long>(fraction * 1e9)};
        const int count =
            epoll_pwait2(_poll.get(), _events.data(), static_cast<int>(_events.size()), &timeout, nullptr);
        if (count < 0 && errno != EINTR)
            throwSystemError("waiting for answers");
        if (count > 0)
            _lastHeard = Clock::now();
        else if (secondsSince(_lastHeard) >= patienceSeconds)
            throw std::runtime_error("the server fell silent, owing " +
                                     std::to_string(_requests - _result.answers) + " answers and " +
                                     std::to_string(messagesOnTheirWay()) + " messages");
        for (int index = 0; index < count; ++index) {
            auto& client = *static_cast<Client*>(_events[index].data.ptr);
            if (_events[index].events != EPOLLOUT)
                receive(client);
            (this->*respond)(client);
        }
    }

    void connect(Client& client) {
        if (client.connection)
            client.connection->announceEnd();
        client.connection = client.subscription
                                ? std::make_unique<Connection>(client.subscription->port, nullptr)
                                : std::make_unique<Connection>(_workload.port, _workload.tls.get());
        client.unsent.insert(0, client.words.greeting);
        client.greetingAnswersLeft = _workload.greetingAnswers;
        client.answers = 0;
        watch(client, EPOLL_CTL_ADD);
    }

    void watch(Client& client, int operation) {
        epoll_event event{client.awaitsRoom ? EPOLLIN | EPOLLOUT : EPOLLIN, {&client}};
        if (epoll_ctl(_poll.get(), operation, client.connection->descriptor(), &event) != 0)
            throwSystemError("watching a connection");
    }

    /// Returns the seconds until the next request is due.
    double sendWhatIsDue() {
        for (const double now = secondsSince(_start); _due < _limit && dueTimeOf(_due) <= now;)
            sendRequests(_clients[_due++ % _clients.size()]);
        return _due < _limit ? std::max(0.0, dueTimeOf(_due) - secondsSince(_start)) : patienceSeconds;
    }

    void sendAllRequests() {
        for (auto& client : _clients)
            if (!client.awaitsRoom)
                sendRequests(client);
    }

    void sendRequests(Client& client) {
        const std::uint64_t window = client.nextAnswer + _pressure.inFlight * _pressure.clients;
        const std::uint64_t end = client.subscription ? 0 : std::min(window, isPaced() ? _due : _limit);
        while (!_finished && client.nextRequest < end && messagesOnTheirWay() < _intake.lead) {
            _workload.request(client.unsent.append(client.words.requestStart), client.nextRequest);
            client.nextRequest += _pressure.clients;
            ++_requests;
            if (_pressure.inFlight == 1)
                client.lastSend = Clock::now();
            if (_pressure.reconnects)
                connect(client);
        }
        if (client.connection)
            flush(client);
    }

    void flush(Client& client) {
        if (client.connection->send(client.unsent) != client.awaitsRoom) {
            client.awaitsRoom = !client.awaitsRoom;
            watch(client, EPOLL_CTL_MOD);
        }
    }

    void receive(Client& client) {
        client.connection->receive(_buffer, client.unparsed);
        const Parser parse = client.subscription ? client.subscription->parser : _workload.parser;
        std::string_view rest = client.unparsed;
        for (Answer answer = parse(rest); answer.size > 0; answer = parse(rest)) {
            if (answer.refused)
                reject(answer);
            if (!answer.aside)
                client.subscription ? consume(client, answer) : accept(client, answer);
            rest.remove_prefix(answer.size);
        }
        client.unparsed.erase(0, client.unparsed.size() - rest.size());
    }

    [[noreturn]] static void reject(const Answer& answer) {
        std::string text = std::string(answer.head).append(" ").append(answer.body.substr(0, 500));
        std::replace_if(
            text.begin(), text.end(), [](char c) { return c < ' ' || c > '~'; }, ' ');
        throw std::runtime_error("an unexpected answer: " + text);
    }

    void consume(Client& consumer, const Answer& message) {
        if (message.body.empty())
            return;
        _intake.received(message.body);
        consumer.subscription->acknowledge(consumer.unsent, message);
        ++_received;
    }

    void accept(Client& client, const Answer& answer) {
        if (client.greetingAnswersLeft > 0) {
            --client.greetingAnswersLeft;
            return;
        }
        for (const auto last = answer.through ? answer.through : client.answers + 1; client.answers < last;) {
            if (client.nextAnswer == client.nextRequest)
                reject(answer);
            if (isPaced())
                _result.latencies.add(secondsSince(_start) - dueTimeOf(client.nextAnswer));
            else if (_pressure.inFlight == 1)
                _result.latencies.add(secondsSince(client.lastSend));
            if (_workload.answered)
                _workload.answered(client.nextAnswer, answer);
            client.nextAnswer += _pressure.clients;
            ++client.answers;
            ++_result.answers;
        }
    }

    const Workload& _workload;
    const Pressure& _pressure;
    const Extent& _extent;
    const Intake& _intake;
    Descriptor _poll{epoll_create1(EPOLL_CLOEXEC), "creating an epoll set"};
    std::vector<Client> _clients;
    std::vector<Client> _consumers;
    std::array<epoll_event, 256> _events{};
    std::vector<char> _buffer = std::vector<char>(256 << 10);
    Clock::time_point _start;
    Clock::time_point _lastHeard = Clock::now();
    std::uint64_t _limit = _extent.requests;
    /// Of a paced load, how many requests have fallen due.
    std::uint64_t _due = 0;
    std::uint64_t _requests = 0;
    std::uint64_t _received = 0;
    bool _finished = false;
    LoadResult _result;
};

} // namespace

LoadResult runLoad(const Workload& workload, const Pressure& pressure, const Extent& extent,
                   const Intake& intake) {
    return Generator(workload, pressure, extent, intake).run();
}

double drain(const Intake& intake) {
    return runLoad({}, {.clients = 0}, {.requests = 0}, intake).seconds;
}

std::pair<std::string, std::string> ask(Workload workload, const std::string& request) {
    std::pair<std::string, std::string> result;
    workload.request = [&](std::string& out, std::uint64_t) { out += request; };
    workload.answered = [&](std::uint64_t, const Answer& answer) {
        result = {std::string(answer.head), std::string(answer.body)};
    };
    runLoad(workload, {}, {.requests = 1});
    return result;
}

} // namespace waybill::bench
