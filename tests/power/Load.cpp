#include "tests/power/Load.h"

#include "tests/rest/RestSite.h"
#include "tests/stomp/StompSite.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <utility>

namespace waybill::test {
namespace {

using enum Note::Fact;
using Parcels = std::vector<Parcel>;

/// Ticks by which a client may be ahead of the last one.
constexpr unsigned lead = 3;

const HttpReply& expect(int status, const HttpReply& reply) {
    if (reply.status != status)
        throw std::runtime_error(std::to_string(reply.status) + ' ' + reply.body.substr(0, 300));
    return reply;
}

std::string textIn(const std::string& json, const std::string& field) {
    const auto start = json.find('"' + field + "\":\"") + field.size() + 4;
    return json.substr(start, json.find('"', start) - start);
}

} // namespace

/// Each public member is the round of one client.
class Load::Client {
public:
    Client(Load& load, std::size_t sender, unsigned seed)
        : _load(load), _pair(load._pair), _sender(sender), _random(seed) {}

    void agmq() {
        // A repeat is confirmed from what the start has found, with no write of its own.
        for (const Parcel& parcel : std::exchange(_load._unanswered, {})) {
            note(Repeating, parcel);
            HttpClient client = _pair.sourceOf(parcel.way).client();
            client.sendRaw(postOf(client, parcel));
            expect(201, client.receive());
            note(Stored, parcel);
        }
        post({next(Way::Shared), next(Way::Out), next(Way::Shared), next(Way::Out)});
        take(Way::Shared, 1);
        take(Way::In, 2);
    }

    void branch() {
        post({next(Way::In), next(Way::In)});
        take(Way::Out, 2);
    }

    void bulk() {
        post({next(Way::Bulk, 250'000), next(Way::Bulk, 200'000), next(Way::Kept, 300 + _random() % 3000),
              next(Way::Bulk, 100'000 + _random() % 150'000)});
        take(Way::Bulk, 4);
    }

    /// Too large for a link's batch.
    void slices() { post({next(_random() % 2 == 0 ? Way::Out : Way::In, 2'200'000)}); }

    void fileDrop() { post({next(Way::Dropped), next(Way::Dropped)}); }

    void rest() {
        HttpClient client(_pair.restPort);
        const std::string target = RestSite::target("queue/Shared/message");
        const Parcel parcel = next(Way::Shared);
        note(Sending, parcel);
        answered(parcel, client.request("POST", target, RestSite::as("app"), parcel.body()));
        const HttpReply got = client.request("GET", target + "?lease", RestSite::as("app"));
        if (got.status != 204)
            remove(expect(200, got).body, [&] {
                return client.request("DELETE", target,
                                      RestSite::as("app", {{"Waybill-Lease", got.header("Waybill-Lease")}}));
            });
    }

    void stomp() {
        StompClient client(_pair.stompPort);
        client.connect("login:app\npasscode:app-secret");
        client.subscribe("/queue/Shared", "client-individual", "prefetch-count:4");
        const auto send = [&](const Parcel& parcel, const std::string& header) {
            note(Sending, parcel);
            client.write("SEND", "destination:/queue/Shared\n" + header, parcel.body());
        };
        std::vector<StompFrame> received;
        const auto awaitReceipt = [&] {
            StompFrame frame;
            while ((frame = client.receive()).command == "MESSAGE")
                received.push_back(frame);
            if (frame.command != "RECEIPT")
                throw std::runtime_error(frame.command + ' ' + frame.body);
        };

        const Parcel single = next(Way::Shared);
        send(single, "receipt:1");
        awaitReceipt();
        note(Stored, single);

        Parcels together{next(Way::Shared), next(Way::Shared), next(Way::Shared)};
        client.write("BEGIN", "transaction:t");
        for (Parcel& parcel : together) {
            parcel.transaction = together.front().number;
            send(parcel, "transaction:t");
        }
        client.write("COMMIT", "transaction:t\nreceipt:2");
        awaitReceipt();
        for (const Parcel& parcel : together)
            note(Stored, parcel);

        for (const StompFrame& message : std::exchange(received, {})) {
            note(Removing, {numberIn(message.body)});
            client.write("ACK", "receipt:3\nid:" + message["ack"]);
            awaitReceipt();
            note(Removed, {numberIn(message.body)});
        }
    }

    void api() {
        HttpClient client = manager();
        const std::string queue = "/api/v1/queues/Shared/";
        const Parcel parcel = next(Way::Shared);
        note(Sending, parcel);
        answered(parcel, client.request("POST", queue + "messages", {}, parcel.body()));
        const HttpReply leased = client.request("POST", queue + "leases");
        if (leased.status == 404)
            return;
        const std::string lease = queue + "leases/" + textIn(expect(200, leased).body, "lease");
        remove(expect(200, client.request("GET", lease + "/body")).body,
               [&] { return client.request("POST", lease + "/done"); });
    }

    /// The trace has the file before FolderWatch can see it.
    void folderWatch() {
        for (const Parcel& parcel : {next(Way::Watched), next(Way::Watched)}) {
            const std::string body = parcel.body();
            const auto draft = _pair.beside.write("arriving", body);
            const timespec time{static_cast<time_t>(parcel.number)};
            struct stat status {};
            utimensat(AT_FDCWD, draft.c_str(), std::array{time, time}.data(), 0);
            stat(draft.c_str(), &status);
            const std::string path = "watched/" + std::to_string(parcel.number);
            note(Sending, parcel);
            _load._trace.append({Call::Arrive, path, status.st_ino, parcel.number * 1'000'000'000, body});
            note(Stored, parcel);
            rename(draft, _pair.root / path);
        }
    }

    void fetch() {
        post({next(Way::Fetched), next(Way::Fetched)});
        run("get", {"Fetched", "--all", "--output", _pair.root / "fetched"});
    }

    void edit() {
        const Parcel change{_load._nextNumber++};
        note(Editing, change);
        expect(200, manager().request("PUT", "/api/v1/definitions/queues/Edited", {},
                                      "{\"maxDepth\": " + std::to_string(change.number) + '}'));
        note(Edited, change);
    }

    void backUp() {
        const Parcel backup{_load._nextNumber++};
        run("backup", {_pair.root / "backups" / (std::to_string(backup.number) + ".tar")});
        note(BackedUp, backup);
    }

    /// Holds the others up until the servers have done the housekeeping of an idle time.
    void lull() {
        for (std::uint64_t size = 0; std::exchange(size, _load._trace.size()) != _load._trace.size();)
            std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }

private:
    void note(Note::Fact fact, const Parcel& parcel) const {
        const Note entry{fact, parcel};
        _load._trace.append(
            {.call = Call::Note, .data = {reinterpret_cast<const char*>(&entry), sizeof entry}});
    }

    /// One in sixteen is a body file.
    Parcel next(Way way, std::uint64_t size = 0) {
        constexpr std::array<std::uint64_t, 5> mostBytes{100, 100, 1000, 5000, 40'000};
        if (size == 0)
            size = _random() % 16 == 0 ? 270'000 + _random() % 100'000
                                       : 20 + _random() % mostBytes.at(_random() % mostBytes.size());
        return {_load._nextNumber++, size, way, _sender};
    }

    HttpClient manager() const { return HttpClient(_pair.office.data() / "waybill.sock"); }

    void run(const std::string& command, const std::vector<std::string>& arguments) const {
        if (const CommandResult result = _pair.command(command, arguments); result.exitCode != 0)
            throw std::runtime_error(command + ": " + result.output);
    }

    static std::string postOf(const HttpClient& client, const Parcel& parcel) {
        const std::string name = std::to_string(parcel.number);
        return client.format("POST", '/' + queueOf(parcel.way) + '/' + name, {{"Idempotency-Key", name}},
                             parcel.body());
    }

    void answered(const Parcel& parcel, const HttpReply& reply) const {
        note(reply.status == 201 ? Stored : Refused, parcel);
        expect(201, reply);
    }

    /// Pipelined.
    void post(Parcels parcels) const {
        HttpClient client = _pair.sourceOf(parcels.front().way).client();
        for (Parcel& parcel : parcels) {
            parcel.hasKey = true;
            note(Sending, parcel);
            client.sendRaw(postOf(client, parcel));
        }
        for (const Parcel& parcel : parcels)
            answered(parcel, client.receive());
    }

    void remove(const std::string& body, const std::function<HttpReply()>& request) const {
        note(Removing, {numberIn(body)});
        expect(204, request());
        note(Removed, {numberIn(body)});
    }

    void take(Way way, int most) const {
        HttpClient client = _pair.targetOf(way).client();
        while (most-- > 0) {
            const HttpReply got = client.request("GET", '/' + queueOf(way) + "?first&lease");
            if (got.status == 204)
                return;
            remove(expect(200, got).body, [&] {
                return client.request("DELETE", got.header("Content-Location"),
                                      {{"Waybill-Lease", got.header("Waybill-Lease")}});
            });
        }
    }

    Load& _load;
    const Pair& _pair;
    const std::size_t _sender;
    std::mt19937 _random;
};

Load::Load(const Pair& pair, const Trace& trace, const Ledger& ledger, unsigned seed, unsigned ticks)
    : _pair(pair), _trace(trace), _unanswered(ledger.unanswered()), _nextNumber(ledger.nextNumber()) {
    struct Role {
        void (Client::*round)();
        unsigned first;
        unsigned period;
    };
    const std::vector<Role> roles{
        {&Client::agmq, 0, 1},
        {&Client::branch, 0, 1},
        {&Client::bulk, 0, 1},
        {&Client::rest, 0, 2},
        {&Client::stomp, 1, 2},
        {&Client::api, 0, 3},
        {&Client::fileDrop, 0, 3},
        {&Client::slices, 4, 16},
        {&Client::fetch, 6, 20},
        {&Client::folderWatch, 0, 4},
        {&Client::edit, 1, 12},
        {&Client::backUp, ticks > 8 ? 3 + seed % (ticks - 3) : 100, 1000},
        {&Client::lull, std::max(ticks, 66U) - 11, 20},
    };
    for (const Role& role : roles)
        _due.push_back(role.first);
    for (const Role& role : roles)
        _threads.emplace_back([this, role, seed, index = _threads.size()] {
            Client client(*this, index, seed * 100 + index);
            run(client, index, role.period, role.round);
        });
}

Load::~Load() {
    halt();
}

void Load::run(Client& client, std::size_t index, unsigned period, void (Client::*round)()) {
    for (std::unique_lock lock(_mutex);;) {
        _moved.wait(lock, [&] {
            return _halted || _due[index] <= *std::min_element(_due.begin(), _due.end()) + lead;
        });
        if (_halted)
            return;
        lock.unlock();
        const std::string error = errorOf([&] { (client.*round)(); });
        lock.lock();
        if (_trouble.empty())
            _trouble = error;
        _due[index] += period;
        _moved.notify_all();
    }
}

unsigned Load::tick() const {
    const std::lock_guard lock(_mutex);
    return *std::min_element(_due.begin(), _due.end());
}

std::string Load::trouble() const {
    const std::lock_guard lock(_mutex);
    return _trouble;
}

void Load::halt() {
    const std::lock_guard lock(_mutex);
    _halted = true;
    _moved.notify_all();
}

} // namespace waybill::test
