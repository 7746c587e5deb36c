#include "services/message/Json.h"
#include "services/message/Options.h"
#include "services/message/Paging.h"
#include "services/mqrest/Descriptor.h"
#include "services/mqrest/DigestLog.h"
#include "services/mqrest/Messaging.h"
#include "services/mqrest/Text.h"
#include "services/net/WorkerPool.h"
#include "services/queue/Resolution.h"

namespace waybill::mqrest {
namespace {

constexpr std::array<std::string_view, 4> listOptions{"messageId", "correlationId", "limit", "from"};
constexpr std::uint64_t highestLimit = 2'147'483'647;
/// A list that is cut here says where it goes on.
constexpr std::uint64_t longestList = 100'000;
constexpr std::uint64_t pageSize = 1000;

/// As readability(), with the queue's own pauses.
Status listability(const Engine& engine, const std::string& name) {
    const auto topology = engine.topology();
    if (const Status status = readability(*topology, name); status != Status::Ok)
        return status;
    const std::string& queue = queueBehind(*topology, name);
    const auto status = engine.status(queue);
    return !topology->queues.at(queue).gate.getEnabled || (status && status->pauses.delivery)
               ? Status::DeliveryPaused
               : Status::Ok;
}

/// One request, which gathers the engine's pages on a worker.
class MessageList : public std::enable_shared_from_this<MessageList> {
public:
    MessageList(const Backend& backend, const RestRequest& request, std::string queue, const Options& options)
        : _backend(backend.shared_from_this()), _version(request.version), _queue(std::move(queue)),
          _selector(selectorOf(options, request.version, backend)),
          _limit(numberOf("limit", options.text("limit").value_or("10"), 1, highestLimit)),
          _next(parseCursor(options.text("from"))) {}

    void start(const Responder& responder) {
        _responder = responder;
        const Status status = listability(_backend->engine, _queue);
        if (status == Status::DeliveryPaused)
            return finish();
        if (status != Status::Ok)
            return refuse(responder, status);
        // What a DELETE has handed out is removed after its reply, and must be gone from the list.
        _backend->engine.commit(UnitOfWork{}, [self = shared_from_this()](Status) { self->askForPage(); });
    }

private:
    struct Entry {
        MessageId id;
        std::string correlationId;
        bool isText;
    };

    std::uint64_t room() const { return std::min(_limit, longestList) - _entries.size(); }

    void askForPage() {
        _backend->engine.browse(
            _queue, _selector, *_next, std::min(room(), pageSize), [self = shared_from_this()](Listing page) {
                self->_backend->workers->post([self, found = std::move(page)] { self->add(found); });
            });
    }

    void add(const Listing& page) {
        if (page.status != Status::Ok)
            return refuse(_responder, page.status);
        const Millis now = _backend->engine.now();
        std::vector<std::string> digested;
        for (const MessagePtr& message : page.messages) {
            if (message->dueAt > now || message->expired(now))
                continue;
            _entries.push_back({message->id, _backend->correlationIds->format(*message, _version),
                                textuality(*message) != Textual::No});
            if (needsDigest(message->correlationId, _version))
                digested.push_back(message->correlationId);
        }
        _backend->digests->keep(digested);
        _next = page.next;
        if (_next && room() != 0)
            askForPage();
        else
            finish();
    }

    void finish() const {
        Json json;
        json.objects("messages", _entries, [&](const Entry& entry) {
            json.textIfAny("correlationId", entry.correlationId).text("format", entry.isText ? "MQSTR" : "");
            json.text("messageId", formatMessageId(entry.id, _version));
        });
        if (_next && _entries.size() == longestList)
            json.text("next", cursorText(*_next));
        HttpResponse response = jsonReply(200, json.finish());
        nameQueueManager(response, _version, *_backend);
        _responder.send(std::move(response));
    }

    const std::shared_ptr<const Backend> _backend;
    const int _version;
    const std::string _queue;
    const Selector _selector;
    const std::uint64_t _limit;
    std::optional<BrowseCursor> _next;
    std::vector<Entry> _entries;
    Responder _responder;
};

} // namespace

RequestPlan planList(const Backend& backend, const RestRequest& request, const std::string& queue) {
    requireRight(*request.user, Right::Browse, queue);
    const Options options(request.target, request.head, listOptions);
    return RequestPlan{.handle = [list = std::make_shared<MessageList>(backend, request, queue, options)](
                                     HttpRequest&, const Responder& responder) { list->start(responder); }};
}

} // namespace waybill::mqrest
