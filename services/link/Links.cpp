#include "services/link/Links.h"

#include "container/Text.h"
#include "services/link/BranchLine.h"
#include "services/link/DialledLine.h"
#include "services/link/Feeders.h"
#include "services/link/Ledger.h"
#include "services/link/Presence.h"
#include "services/link/RemoteInterface.h"
#include "services/link/Screening.h"
#include "services/link/Tracer.h"
#include "services/queue/Codec.h"

#include <utility>

namespace waybill::link {
namespace {

constexpr std::size_t branchThreads = 4;
constexpr Millis pingPatience = 10 * second;

std::uint64_t drawSession() {
    std::random_device device;
    return std::uniform_int_distribution<std::int64_t>(1)(device);
}

} // namespace

class Links::Parts {
public:
    using Lines = std::map<std::string, std::shared_ptr<Line>>;

    Parts(Engine& used, const std::vector<Record>& records, Log logger)
        : engine(used), log(std::move(logger)),
          reception(engine, log, std::bind_front(&Parts::noteUnreadable, this)),
          pauses(engine, records, "paused "),
          tracer(engine, [this](const auto&... arguments) { askAbout(arguments...); }),
          _entries(engine, records, "peer ") {}

    std::shared_ptr<HttpHandler> configure(const Settings& settings);
    void suspend();
    void resume(const std::vector<Record>& records);
    void stop();

    Lines lines() const {
        const std::lock_guard lock(_mutex);
        return _lines;
    }

    std::shared_ptr<Line> line(const std::string& name) const {
        const std::lock_guard lock(_mutex);
        const auto found = _lines.find(name);
        return found == _lines.end() ? nullptr : found->second;
    }

    std::shared_ptr<const GuestList> guests() const {
        const std::lock_guard lock(_mutex);
        return _guests;
    }

    std::vector<LinkStatus> statusOf(const Lines& lines) const;
    /// Line::ask, with an answer within that time.
    void ask(Line& line, Request request, Millis patience, Answered answered);

    Engine& engine;
    const Log log;
    Reception reception;
    Ledger pauses;
    const Tracer tracer;

private:
    void applySettings();
    std::shared_ptr<Line> makeLine(const std::string& name, const LinkSettings& settings);
    std::shared_ptr<const Feeders> feeders() const;
    void askAbout(const std::string& server, const std::vector<std::string>& links, const Enquiry& enquiry,
                  const Answered& answered);

    void welcome(Request request, const Visitor& visitor, const Responder& responder, const Respond& respond);
    void noteUnreadable(const std::string& id, const std::string& cause) const;
    void refuseTwins(const std::string& id, const Visitor& visitor, BranchLine* branch);
    void serveErrand(const std::string& link, Request request, const Respond& respond);
    /// What is received counts for the link, if one is named.
    void serve(Request request, const Visitor& visitor, const std::string& link, const Respond& respond);

    Ledger _entries;

    /// Held while lines start and stop, and guards the next three.
    std::mutex _configuring;
    Settings _settings;
    bool _suspended = false;
    std::uint64_t _session = drawSession();

    mutable std::mutex _mutex;
    Lines _lines;
    std::shared_ptr<const GuestList> _guests = std::make_shared<const GuestList>();
    Millis _timeout = defaultTimeout;
    std::map<std::string, Presence> _presences;
    std::map<std::string, std::uint64_t> _received;

    mutable std::mutex _feedersMutex;
    mutable std::shared_ptr<const Feeders> _feeders;

    const std::shared_ptr<Budget> _budget = std::make_shared<Budget>(sharedBytes);
    WorkerPool _workers{"branches", branchThreads};
    EventLoop _timers{"link-timers"};
};

std::shared_ptr<HttpHandler> Links::Parts::configure(const Settings& settings) {
    const std::lock_guard lock(_configuring);
    _settings = settings;
    applySettings();
    return std::make_shared<RemoteInterface>(
        reception, [this] { return guests(); }, std::bind_front(&Parts::welcome, this),
        engine.topology()->verbose ? log : Log());
}

void Links::Parts::suspend() {
    const std::lock_guard lock(_configuring);
    _suspended = true;
    applySettings();
}

void Links::Parts::resume(const std::vector<Record>& records) {
    const std::lock_guard lock(_configuring);
    pauses.restore(records);
    _entries.restore(records);
    _session = drawSession();
    _suspended = false;
    applySettings();
}

void Links::Parts::applySettings() {
    const Settings& settings = _settings;
    GuestList admitted{settings.peers, _entries.names(), settings.trustedNetworks};
    for (const auto& peer : settings.peers)
        if (admitted.known.insert(peer.first).second && !_suspended)
            _entries.set(peer.first, true);
    {
        const std::lock_guard lock(_mutex);
        // The ledger lacks those that are not on disk yet.
        admitted.known.insert(_guests->known.begin(), _guests->known.end());
        _guests = std::make_shared<const GuestList>(std::move(admitted));
        _timeout = settings.timeout;
    }

    for (const auto& [name, running] : lines()) {
        const auto wanted = settings.links.find(name);
        if (!_suspended && wanted != settings.links.end() &&
            running->configure(wanted->second, settings.timeout))
            continue;
        running->stop();
        const std::lock_guard lock(_mutex);
        _lines.erase(name);
    }
    for (const auto& [name, wanted] : settings.links) {
        if (_suspended || line(name))
            continue;
        const auto added = makeLine(name, wanted);
        added->setPaused(pauses.contains(name));
        added->configure(wanted, settings.timeout);
        const std::lock_guard lock(_mutex);
        _lines[name] = added;
    }
}

std::shared_ptr<Line> Links::Parts::makeLine(const std::string& name, const LinkSettings& settings) {
    if (settings.addresses.empty())
        return std::make_shared<BranchLine>(BranchMeans{engine, _timers, _workers, _budget, log}, name);
    return dial(engine, name, settings, _session, std::bind_front(&Parts::serveErrand, this, name), log);
}

// The server that this one has chosen to call is who it says, unless that gains or evades an entry's rights.
void Links::Parts::serveErrand(const std::string& link, Request request, const Respond& respond) {
    const Visitor hub{true, 0, "link " + link, guests()};
    const std::string& id = request.from.server;
    if (id != link && (hub.guests->peers.contains(id) || hub.guests->peers.contains(link)))
        throw FormatError("the server that answers has the id " + quote(id) +
                          "; an entry for it, and the link, must both have that name");
    serve(std::move(request), hub, link, respond);
}

void Links::Parts::stop() {
    const std::lock_guard lock(_configuring);
    _settings.links.clear();
    reception.stop();
    for (const auto& running : lines())
        running.second->stop();
    _workers.stop();
}

void Links::Parts::welcome(Request request, const Visitor& visitor, const Responder& responder,
                           const Respond& respond) {
    const std::string id = request.from.server;
    const auto branch = visitor.proven ? std::dynamic_pointer_cast<BranchLine>(line(id)) : nullptr;
    if (visitor.proven)
        refuseTwins(id, visitor, branch.get());
    if (request.type != Request::Type::Fetch)
        return serve(std::move(request), visitor, branch ? id : std::string(), respond);
    if (!branch)
        throw HttpError(403,
                        "this server has no addBranch for " + quote(id) + ", so it has nothing to collect");
    branch->onFetch(request.fetch, visitor.session, visitor.address, responder);
}

void Links::Parts::noteUnreadable(const std::string& id, const std::string& cause) const {
    if (const auto branch = std::dynamic_pointer_cast<BranchLine>(line(id)))
        branch->channel().noteRefusal(cause);
}

void Links::Parts::refuseTwins(const std::string& id, const Visitor& visitor, BranchLine* branch) {
    const bool canProbe = branch && branch->channel().isThere();
    std::unique_lock lock(_mutex);
    const auto verdict = _presences[id].see(visitor.session, canProbe, engine.now(), _timeout);
    lock.unlock();
    if (verdict == Presence::Verdict::Admitted)
        return;
    if (branch)
        branch->channel().prompt();
    if (verdict == Presence::Verdict::Undecided)
        throw HttpError(503,
                        "a server with the id " + quote(id) +
                            " was here a moment ago; this one is admitted once that one is known to be gone");
    if (verdict == Presence::Verdict::FoundOut) {
        const std::string report = "a second server with the id " + quote(id) + " calls from " +
                                   visitor.address + ", and is refused";
        log(Severity::Error, report);
        if (branch)
            branch->noteError(report);
    }
    throw HttpError(409, "another running server has the id " + quote(id) + "; give each its own");
}

void Links::Parts::serve(Request request, const Visitor& visitor, const std::string& link,
                         const Respond& respond) {
    const Peer self = engine.self();
    if (request.type == Request::Type::Trace) {
        request.enquiry.path.push_back(request.from.server);
        return tracer.follow(std::move(request.enquiry), [self, respond](std::vector<ServerTrace> traces) {
            respond(Response{.from = self, .traces = std::move(traces)});
        });
    }
    if (visitor.proven) {
        const auto& peers = visitor.guests->peers;
        const auto entry = peers.find(request.from.server);
        screen(request, entry == peers.end() ? nullptr : &entry->second, self.server,
               engine.wallTimeOf(engine.now()));
    }
    reception.receiver().receive(std::move(request), visitor.address,
                                 [this, link, respond](std::optional<Response> response) {
                                     if (response && !link.empty()) {
                                         const std::lock_guard lock(_mutex);
                                         _received[link] += response->stored;
                                     }
                                     respond(std::move(response));
                                 });
}

void Links::Parts::ask(Line& line, Request request, Millis patience, Answered answered) {
    const auto open = std::make_shared<std::pair<std::once_flag, Answered>>();
    open->second = std::move(answered);
    const Answered once = [open](Result result) {
        std::call_once(open->first, [&] { std::exchange(open->second, {})(std::move(result)); });
    };
    _timers.after(std::chrono::milliseconds(patience), [once, patience] {
        once({{}, "no answer within " + secondsText(patience) + " s"});
    });
    line.ask(std::move(request), once);
}

void Links::Parts::askAbout(const std::string& server, const std::vector<std::string>& links,
                            const Enquiry& enquiry, const Answered& answered) {
    const auto askOver = [&](const std::string& name, Line& found) {
        Request request{
            .type = Request::Type::Trace, .from = engine.self(), .link = name, .enquiry = enquiry};
        // The receiver adds the asker, whose id it has checked.
        request.enquiry.path.pop_back();
        ask(found, std::move(request), enquiry.patience, answered);
    };
    if (const auto named = line(server))
        return askOver(server, *named);
    for (const auto& [name, candidate] : lines())
        if (candidate->standing().status.server == server)
            return askOver(name, *candidate);
    // A link that has been idle since the start does not know its server.
    for (const auto& name : links)
        if (const auto candidate = line(name); candidate && candidate->standing().status.server.empty())
            return askOver(name, *candidate);
    answered({{}, "no link of " + engine.self().server + " leads there"});
}

std::shared_ptr<const Feeders> Links::Parts::feeders() const {
    auto topology = engine.topology();
    const std::lock_guard lock(_feedersMutex);
    if (!_feeders || !_feeders->isOf(*topology))
        _feeders = std::make_shared<const Feeders>(engine, std::move(topology));
    return _feeders;
}

std::vector<LinkStatus> Links::Parts::statusOf(const Lines& lines) const {
    const auto all = feeders();
    std::vector<LinkStatus> statuses;
    statuses.reserve(lines.size());
    for (const auto& [name, running] : lines) {
        Standing standing = running->standing();
        const Load load = all->loadOf(name, standing);
        const Millis now = engine.now();

        const std::lock_guard lock(_mutex);
        LinkStatus& status = statuses.emplace_back(judge(standing, load, now, _timeout));
        if (const auto received = _received.find(name); received != _received.end())
            status.received = received->second;
        for (Millis* time : {&status.lastSuccessTime, &status.lastErrorTime, &status.retryTime})
            if (*time != 0)
                *time = engine.wallTimeOf(*time);
    }
    return statuses;
}

Links::Links(Engine& engine, const std::vector<Record>& records, Log log)
    : _parts(std::make_shared<Parts>(engine, records, std::move(log))) {}

Links::~Links() {
    stop();
}

std::shared_ptr<HttpHandler> Links::configure(const Settings& settings) {
    return _parts->configure(settings);
}

void Links::suspend() {
    _parts->suspend();
}

void Links::resume(const std::vector<Record>& records) {
    _parts->resume(records);
}

void Links::dismissCallers() {
    _parts->reception.receiver().close();
    for (const auto& line : _parts->lines())
        if (dynamic_cast<BranchLine*>(line.second.get()))
            line.second->stop();
}

void Links::stop() {
    _parts->stop();
}

Reception& Links::reception() const {
    return _parts->reception;
}

std::vector<LinkStatus> Links::status() const {
    return _parts->statusOf(_parts->lines());
}

std::optional<LinkStatus> Links::status(const std::string& name) const {
    const auto line = _parts->line(name);
    return line ? std::optional(_parts->statusOf({{name, line}}).front()) : std::nullopt;
}

bool Links::retryNow(const std::string& name) const {
    const auto line = _parts->line(name);
    if (line)
        line->retryNow();
    return line != nullptr;
}

bool Links::pause(const std::string& name, bool paused, std::function<void(Status)> handler) const {
    if (!_parts->line(name))
        return false;
    _parts->pauses.set(name, paused, [&parts = *_parts, name, handler = std::move(handler)](Status status) {
        if (const auto line = parts.line(name))
            line->setPaused(parts.pauses.contains(name));
        handler(status);
    });
    return true;
}

bool Links::ping(const std::string& name, std::function<void(PingResult)> handler) const {
    const auto line = _parts->line(name);
    if (!line)
        return false;
    Engine& engine = _parts->engine;
    _parts->ask(*line, {Request::Type::Greeting, engine.self(), name}, pingPatience,
                [&engine, start = engine.now(), handler = std::move(handler)](const Result& result) {
                    handler({result.error, result.response ? result.response->from.server : "",
                             engine.now() - start});
                });
    return true;
}

void Links::follow(Selector selector, std::size_t limit,
                   std::function<void(std::vector<ServerTrace>)> handler) const {
    _parts->tracer.follow({std::move(selector), std::max<std::size_t>(limit, 1)}, std::move(handler));
}

} // namespace waybill::link
