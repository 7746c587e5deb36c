#include "container/Text.h"
#include "services/admin/Reports.h"
#include "services/message/Paging.h"
#include "services/net/Ascii.h"
#include "services/net/ByteRange.h"

#include <atomic>

namespace waybill::admin {
namespace {

constexpr Millis defaultLease = minute;
constexpr Millis longestWait = 30 * second;
/// Each takes one of the API's workers.
constexpr int maxWaitingGets = 16;

Listing listed(const Call& call, const Selector& selector, BrowseCursor from, std::size_t limit) {
    const std::string queue = call.queue();
    auto listing =
        await<Listing>([&](auto done) { call.engine().browse(queue, selector, from, limit, done); });
    check(listing.status);
    return listing;
}

ApiReply browse(Call& call) {
    const Listing listing =
        listed(call, call.selector(), parseCursor(call.text("from")), parsePageSize(call.text("limit")));
    Json json;
    json.objects("messages", listing.messages,
                 [&](const MessagePtr& message) { describe(json, call, *message); });
    if (listing.next)
        json.text("next", cursorText(*listing.next));
    return ApiReply::json(json.finish());
}

MessagePtr namedMessage(const Call& call) {
    const Listing listing = listed(call, {.id = parseId(call.arguments.at(1))}, {}, 1);
    check(listing.messages.empty() ? Status::NoMessage : Status::Ok);
    return listing.messages.front();
}

ApiReply one(Call& call) {
    Json json;
    describe(json, call, *namedMessage(call));
    return ApiReply::json(json.finish());
}

/// It holds the broker, whose store has the file.
class BodyReader : public BodySource {
public:
    BodyReader(std::shared_ptr<Broker> broker, const Message& message, std::uint64_t offset)
        : _broker(std::move(broker)), _stream(message, offset) {}
    std::size_t read(char* buffer, std::size_t size) override { return _stream.read({buffer, size}); }

private:
    std::shared_ptr<Broker> _broker;
    BodyStream _stream;
};

/// RFC 8187 leaves fewer characters unescaped than a path does.
std::string attachment(const Message& message) {
    std::string name;
    for (const char c : encodePathSegment(message.name.empty() ? message.id.hex() : message.name))
        name += c == '*' ? "%2A" : c == ':' ? "%3A" : c == '@' ? "%40" : std::string(1, c);
    return "attachment; filename*=UTF-8''" + name;
}

ApiReply bodyOf(const Call& call, const Message& message) {
    const ByteRange range =
        ByteRange::parse(message.body.size() == 0 ? "" : call.request.range, message.body.size());
    ApiReply reply{range.status, "application/octet-stream"};
    reply.headers = {{"Content-Disposition", attachment(message)}, {"Accept-Ranges", "bytes"}};
    if (range.status != 200)
        reply.headers.emplace_back("Content-Range", range.contentRange());
    if (range.status == 416)
        return reply;
    if (message.body.file()) {
        reply.source = std::make_shared<BodyReader>(call.running.broker, message, range.offset);
        reply.sourceSize = range.length;
    } else {
        reply.body = message.body.bytes().substr(range.offset, range.length);
    }
    return reply;
}

ApiReply body(Call& call) {
    return bodyOf(call, *namedMessage(call));
}

Envelope envelopeOf(const Call& call) {
    Envelope envelope{.name = call.text("name").value_or(""), .priority = priorityOfQueue};
    envelope.kind = kindNamed(call.choice("kind", {"persistent", "asynchronous"})).value();
    envelope.contentType = call.request.contentType;
    envelope.correlationId = call.text("correlationId").value_or("");
    envelope.orderingKey = call.text("orderingKey").value_or("");
    if (const auto priority = call.number("priority")) {
        if (*priority > highestPriority)
            throw HttpError(400, "'priority' is a number from 0 to 9");
        envelope.priority = static_cast<int>(*priority);
    }
    if (const auto replyTo = call.text("replyTo"); replyTo && !replyTo->empty())
        envelope.replyTo = Address::parse(*replyTo);
    for (const std::string& property : call.texts("property")) {
        const auto equals = property.find('=');
        if (equals == 0 || equals == std::string::npos)
            throw HttpError(400, "a property is NAME=VALUE; found " + quote(property));
        envelope.properties.push_back({property.substr(0, equals), property.substr(equals + 1)});
    }
    return envelope;
}

/// A large body that did not come over HTTP is still in memory.
Body stored(const Call& call) try {
    const Body& given = call.request.body;
    if (given.bytes().size() <= Body::inlineLimit)
        return given;
    const auto writer = call.engine().createBody();
    writer->write(given.bytes());
    return writer->finish();
} catch (const StoreFull&) {
    check(Status::DiskFull);
    throw;
}

ApiReply put(Call& call) {
    Put put{Address::parse(call.arguments.front()), envelopeOf(call), stored(call)};
    if (put.to.queue.empty())
        throw HttpError(400, "a message goes to QUEUE or QUEUE@SERVER");
    put.lifetime = call.duration("lifetime").value_or(0);
    put.delay = call.duration("delay").value_or(0);
    put.idempotencyKey = call.request.idempotencyKey;
    put.caller = put.idempotencyKey.empty() ? "" : "operator " + call.caller.name;
    try {
        validate(put);
    } catch (const std::invalid_argument& error) {
        throw HttpError(400, error.what());
    }

    const auto receipt = await<Receipt>([&](auto done) { call.engine().put(std::move(put), done); });
    if (receipt.status == Status::NoSuchQueue && call.arguments.front().find('@') == std::string::npos)
        call.queue(); // For the nearest name.
    check(receipt.status);
    call.audit.detail = receipt.id.hex() + ' ' + receipt.name + (receipt.repeated ? " (a repeat)" : "");
    Json json;
    json.text("id", receipt.id.hex()).text("name", receipt.name).flag("repeated", receipt.repeated);
    return ApiReply::json(json.finish(), 201);
}

Millis leaseTime(const Call& call) {
    const Millis time = call.duration("lease").value_or(defaultLease);
    if (time == 0)
        throw HttpError(400, "'lease' must be at least 0.001 seconds");
    return time;
}

/// Counts for as long as it lives.
class WaitingGet {
public:
    WaitingGet() {
        if (++_count <= maxWaitingGets)
            return;
        --_count;
        throw HttpError(429, "too many gets are waiting");
    }
    ~WaitingGet() { --_count; }
    WaitingGet(const WaitingGet&) = delete;
    WaitingGet& operator=(const WaitingGet&) = delete;

private:
    static inline std::atomic<int> _count = 0;
};

ApiReply lease(Call& call) {
    call.queue();
    const Read read{call.arguments.front(), call.selector(), leaseTime(call),
                    call.duration("wait").value_or(0)};
    if (read.wait > longestWait)
        throw HttpError(400, "'wait' is at most " + std::to_string(longestWait / second) + " seconds");
    std::optional<WaitingGet> waiting;
    if (read.wait != 0)
        waiting.emplace();
    const auto delivery = await<Delivery>([&](auto done) {
        const ReadId id = call.engine().read(read, done);
        // Else the next message would be leased to nobody, and later ones would pass it.
        if (waiting && call.request.onGone)
            call.request.onGone([weak = std::weak_ptr(call.running.broker), id] {
                if (const auto broker = weak.lock())
                    broker->engine().cancel(id);
            });
    });
    check(delivery.status);

    Json json;
    json.text("lease", std::to_string(delivery.lease) + '-' + std::to_string(delivery.message->stamp));
    json.object("message", [&] { describe(json, call, *delivery.message); });
    return ApiReply::json(json.finish());
}

struct NamedLease {
    LeaseId id = 0;
    MessagePtr message;
};

NamedLease namedLease(const Call& call) {
    const std::string queue = call.queue();
    const std::string_view text = call.arguments.at(1);
    const auto dash = text.find('-');
    const auto id = parseDigits(text.substr(0, dash));
    const auto stamp = parseDigits(text.substr(dash + 1));
    if (!id || !stamp || !call.engine().isLeaseOn(*id, queue, *stamp))
        throw ApiError(409, codeOf(Status::StaleLease), std::string(describe(Status::StaleLease)));
    const auto look = await<Delivery>([&](auto done) {
        call.engine().read({queue, {.stamp = stamp}}, done);
    });
    check(look.status);
    return {*id, look.message};
}

ApiReply leasedBody(Call& call) {
    return bodyOf(call, *namedLease(call).message);
}

ApiReply renew(Call& call) {
    check(call.engine().renew(namedLease(call).id, leaseTime(call)) ? Status::Ok : Status::StaleLease);
    return {204};
}

ApiReply release(Call& call) {
    check(call.engine().release(namedLease(call).id) ? Status::Ok : Status::StaleLease);
    return {204};
}

ApiReply finish(Call& call) {
    const NamedLease held = namedLease(call);
    check(await<Status>([&](auto done) { call.engine().settle(held.id, {.by = call.caller.name}, done); }));
    call.audit.detail = held.message->id.hex() + ' ' + held.message->name;
    return {204};
}

} // namespace

void addMessageRoutes(std::vector<Route>& all) {
    using P = Permission;
    all.push_back({"GET",
                   "/api/v1/queues/{queue}/messages",
                   P::List,
                   {"id", "name", "correlationId", "limit", "from"},
                   browse});
    all.push_back({"POST",
                   putPath,
                   P::Put,
                   {"name", "priority", "correlationId", "orderingKey", "replyTo", "kind", "lifetime",
                    "delay", "property"},
                   put,
                   "put"});
    all.push_back({"GET", "/api/v1/queues/{queue}/messages/{id}", P::List, {}, one});
    all.push_back({"GET", "/api/v1/queues/{queue}/messages/{id}/body", P::Read, {}, body});
    all.push_back({"POST",
                   "/api/v1/queues/{queue}/leases",
                   P::Get,
                   {"id", "name", "correlationId", "lease", "wait"},
                   lease});
    all.push_back({"GET", "/api/v1/queues/{queue}/leases/{lease}/body", P::Get, {}, leasedBody});
    all.push_back({"POST", "/api/v1/queues/{queue}/leases/{lease}/renew", P::Get, {"lease"}, renew});
    all.push_back({"POST", "/api/v1/queues/{queue}/leases/{lease}/done", P::Get, {}, finish, "get"});
    all.push_back({"POST", "/api/v1/queues/{queue}/leases/{lease}/release", P::Get, {}, release});
}

} // namespace waybill::admin
