#include "container/Text.h"
#include "services/agmq/Requests.h"
#include "services/agmq/Responses.h"
#include "services/agmq/StampedName.h"
#include "services/agmq/TablePage.h"
#include "services/message/Json.h"
#include "services/message/Options.h"
#include "services/message/Paging.h"
#include "services/net/Ascii.h"
#include "services/queue/Resolution.h"

namespace waybill {
namespace {

constexpr std::array<std::string_view, 6> listingOptions{"s",    "id",    "correlationId",
                                                         "from", "limit", "format"};
constexpr std::array<std::string_view, 1> indexOptions{"format"};

bool wantsJson(const Options& options, const HttpHead& head) {
    const auto format = options.text("format");
    if (!format)
        return head.header("Accept").value_or("").find("application/json") != std::string_view::npos;
    if (!equalsIgnoringCase(*format, "json") && !equalsIgnoringCase(*format, "html"))
        throw HttpError(400, "'format' is html or json; found " + quote(*format));
    return equalsIgnoringCase(*format, "json");
}

HttpResponse document(bool isJson, std::string text) {
    return HttpResponse(200, std::move(text))
        .header("Content-Type", isJson ? "application/json" : "text/html; charset=utf-8")
        .header("Content-Security-Policy", TablePage::policy)
        .header("X-Content-Type-Options", "nosniff")
        .header("Cache-Control", "no-store");
}

/// How one request wants its page of messages.
struct ListingView {
    std::string queue;
    bool isJson;
    /// The request's own path and options, to which the next page's cursor is added.
    std::string nextPath;
    std::shared_ptr<const MediaTypes> mediaTypes;

    std::string json(const Listing& listing) const {
        Json json;
        json.objects("messages", listing.messages, [&](const MessagePtr& message) {
            json.text("name", message->name).text("path", pathOf(queue, message->name, message->stamp));
            json.text("id", message->id.hex()).number("size", message->body.size());
            json.number("priority", message->priority).time("putTime", message->putTime);
            json.textIfAny("contentType", mediaTypes->typeOf(message->name, message->contentType));
            json.textIfAny("correlationId", message->correlationId);
        });
        if (listing.next)
            json.text("next", cursorText(*listing.next));
        return json.finish();
    }

    std::string html(const Listing& listing) const {
        TablePage page(queue, {"Name", "Bytes", "Priority", "Put at", "Type"});
        for (const MessagePtr& message : listing.messages)
            page.addRow(pathOf(queue, message->name, message->stamp),
                        {StampedName{message->name, message->stamp}.text(),
                         std::to_string(message->body.size()), std::to_string(message->priority),
                         timeText(message->putTime),
                         mediaTypes->typeOf(message->name, message->contentType)});
        return page.finish(listing.next ? nextPath + cursorText(*listing.next) : "");
    }

    void answer(const Responder& responder, const Listing& listing) const {
        if (listing.status == Status::Ok)
            responder.send(document(isJson, isJson ? json(listing) : html(listing)));
        else
            refuse(responder, listing.status);
    }
};

std::string nextPathOf(const std::string& queue, const Options& options) {
    std::string path = '/' + encodePathSegment(queue) + '?';
    for (const std::string_view name : listingOptions)
        if (const auto value = options.text(name); value && name != "from")
            path.append(name).append("=").append(encodePathSegment(*value)).append("&");
    return path + "from=";
}

/// Each queue by its name in paths.
using Depths = std::vector<std::pair<std::string, Usage>>;

std::string indexAsJson(const Depths& queues) {
    Json json;
    json.objects("queues", queues, [&json](const auto& queue) {
        json.text("name", queue.first).text("path", '/' + encodePathSegment(queue.first));
        json.number("depth", queue.second.messages).number("bytes", queue.second.bytes);
    });
    return json.finish();
}

std::string indexAsHtml(const Depths& queues) {
    TablePage page("Queues", {"Name", "Messages", "Bytes"});
    for (const auto& [name, usage] : queues)
        page.addRow('/' + encodePathSegment(name),
                    {name, std::to_string(usage.messages), std::to_string(usage.bytes)});
    return page.finish();
}

} // namespace

Admission planListing(const QueueRequest& request) {
    request.caller.require(Action::List, request.queue);
    const Options options(request.target, request.head, listingOptions);
    const ListingView view{request.queueInPath(), wantsJson(options, request.head),
                           nextPathOf(request.queueInPath(), options), request.mediaTypes};
    return RequestPlan{
        .handle = [&engine = request.engine, loop = request.loop, queue = request.queue, view,
                   selector = selectorOf(options), from = parseCursor(options.text("from")),
                   size = parsePageSize(options.text("limit"))](HttpRequest&, const Responder& responder) {
            engine.browse(queue, selector, from, size, [loop, view, responder](Listing listing) {
                loop.post([view, responder, found = std::move(listing)] { view.answer(responder, found); });
            });
        }};
}

Admission planIndex(Engine& engine, const HttpHead& head, const RequestTarget& target, const Caller& caller) {
    const bool isJson = wantsJson(Options(target, head, indexOptions), head);
    return RequestPlan{.handle = [&engine, caller, isJson](HttpRequest&, const Responder& responder) {
        if (const Status status = engine.availability(); isAbsence(status))
            return refuse(responder, status);
        Depths queues;
        for (const auto& [name, queue] : caller.row().queues)
            if (const auto status = engine.status(queueBehind(*engine.topology(), queue));
                status && caller.may(Action::List, queue))
                queues.emplace_back(name, status->usage);
        responder.send(document(isJson, isJson ? indexAsJson(queues) : indexAsHtml(queues)));
    }};
}

} // namespace waybill
