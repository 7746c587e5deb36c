#include "services/admin/Input.h"
#include "services/auth/HttpLogin.h"
#include "services/message/HeaderText.h"
#include "services/message/Options.h"
#include "services/mqrest/Descriptor.h"
#include "services/mqrest/Properties.h"
#include "services/mqrest/RestError.h"
#include "services/mqrest/Text.h"
#include "services/net/AnswerParser.h"
#include "services/net/ByteRange.h"
#include "services/net/HttpError.h"
#include "services/net/RequestParser.h"
#include "services/net/RequestTarget.h"
#include "services/net/WebPageGuard.h"
#include "services/queue/Limits.h"
#include "tests/fuzz/Fuzz.h"

/// The input is what a client sends; if it starts with `HTTP/`, what a server answers; and if it starts with
/// a bracket, the body of a request to the management API.
namespace waybill::fuzz {
namespace {

using namespace mqrest;

/// Small, so that inputs reach it.
constexpr std::size_t headBytes = 1024;

/// For an action that may refuse its input.
void tryTo(const std::function<void()>& action) {
    try {
        action();
    } catch (const RestError& error) {
        requireOneLine(error.what());
    } catch (const HttpError& error) {
        require(error.status() >= 400 && error.status() < 500, "a refusal blames the client");
        requireOneLine(error.what());
    }
}

void checkOptions(const RequestTarget& target, const HttpHead& head) {
    constexpr std::array<std::string_view, 4> known{"correlationId", "lease", "property", "wait"};
    const Options options(target, head, known);
    require(options.properties().size() <= limits::properties + 1, "the properties are bounded");
    if (const auto wait = options.duration("wait"))
        require(*wait >= 0 && *wait <= limits::duration && parseSeconds(secondsText(*wait)) == wait,
                "a duration is within its limit, and reads back");
    require(options.positiveDuration("lease", second).value_or(1) > 0, "a lease has a length");
}

void checkTarget(const HttpHead& head) {
    RequestTarget target;
    tryTo([&] { target = RequestTarget::parse(head.target()); });
    tryTo([&] { checkOptions(target, head); });
    for (const std::string& segment : target.segments) {
        const std::string encoded = encodePathSegment(segment);
        const auto again = RequestTarget::parse(("/x/" + encoded).append("?q=").append(encoded));
        require(again.segments.at(1) == segment && again.parameter("q") == segment, "a segment reads back",
                encoded);
    }
}

void checkProperties(std::string_view list) {
    std::vector<Property> properties, again;
    tryTo([&] { parseProperties(list, properties); });
    require(properties.size() <= limits::properties + 1, "the properties are bounded");
    const std::string written = formatProperties(properties);
    requireSame(headerValue(written), written, "a list of properties is fit for a header");
    if (written.find('%') != std::string::npos)
        return;
    parseProperties(written, again);
    require(std::is_permutation(properties.begin(), properties.end(), again.begin(), again.end()),
            "properties read back", written);
}

void checkCorrelationId(std::string_view written, int version) {
    CorrelationIds ids(8);
    Envelope envelope;
    tryTo([&] { ids.set(envelope, written, version); });
    for (const int reader : {1, 3}) {
        const std::string shown = ids.format(envelope, reader);
        requireSame(headerValue(shown), shown, "a correlation id is fit for a header");
        requireSame(ids.parse(shown, reader), envelope.correlationId, "a correlation id selects its message");
    }
}

void checkDescriptor(const HttpHead& head, int version) {
    CorrelationIds ids(8);
    Put put{{"", "Q"}};
    readDescriptor(head, version, ids, put);
    const Envelope& envelope = put.envelope;
    require(put.lifetime >= 0 && put.lifetime <= limits::duration, "a lifetime is within its limit");
    require(envelope.priority >= priorityOfQueue && envelope.priority <= highestPriority,
            "a priority is within its limits");
    require(envelope.replyTo.queue.empty() == head.header("ibm-mq-md-replyTo").value_or("").empty(),
            "a reply address that is taken has a queue");
    try {
        validate(put);
    } catch (const std::invalid_argument& error) {
        return requireOneLine(error.what());
    }

    Message message;
    static_cast<Envelope&>(message) = envelope;
    message.ownLifetime = put.lifetime != 0;
    message.expiresAt = put.lifetime;
    for (const int reader : {1, 3}) {
        HttpResponse response;
        writeDescriptor(response, message, reader, ids, 0);
    }
}

void checkLogin(const HttpHead& head) {
    if (const auto credentials = basicCredentials(head.header("Authorization").value_or("")))
        require(credentials->name.find(':') == std::string::npos, "a user's name ends at the first colon");
    require(cookieOf(head, "LtpaToken2").value_or("").find(';') == std::string_view::npos,
            "a cookie ends before the next");
}

void checkJson(std::string_view body) {
    const admin::Input::Known known{"text", "number", "flag", "texts", "object", "objects"};
    const std::function<void(const admin::Input&)> read = [&](const admin::Input& input) {
        tryTo([&] {
            require(input.requiredText("text").size() < body.size(), "a text is no longer than its JSON");
        });
        tryTo([&] { require(input.number("number").value_or(0) <= INT64_MAX, "a number is not negative"); });
        tryTo([&] { input.flag("flag"); });
        tryTo([&] { input.texts("texts"); });
        if (const auto inner = input.object("object", known))
            read(*inner);
        for (const auto& item : input.objects("objects", known).value_or(std::vector<admin::Input>()))
            read(item);
    };
    read(admin::Input::parse(body, known));
}

void checkRange(std::string_view header, std::uint64_t size) {
    const ByteRange range = ByteRange::parse(header, size);
    require(range.status == 416 || (range.offset <= size && range.length <= size - range.offset),
            "a range lies within the body", header);
}

void interpret(const HttpHead& head) {
    checkTarget(head);
    checkLogin(head);
    tryTo([&] { refuseWebPages(head); });
    if (const auto list = head.header("ibm-mq-usr"))
        checkProperties(*list);
    if (const auto type = head.header("Content-Type"))
        tryTo([&] { requireTextType(*type); });
    if (const auto range = head.header("Range"))
        for (const std::uint64_t size : {std::uint64_t{0}, std::uint64_t{100}, UINT64_MAX})
            checkRange(*range, size);
    for (const int version : {1, 3}) {
        tryTo([&] { checkDescriptor(head, version); });
        if (const auto id = head.header("ibm-mq-md-correlationId"))
            checkCorrelationId(*id, version);
        if (const auto id = head.header("ibm-mq-md-messageId"))
            tryTo([&] {
                const MessageId parsed = parseMessageId(*id, version);
                require(parseMessageId(formatMessageId(parsed, version), version) == parsed,
                        "an id reads back");
            });
    }
}

std::string transcriptOf(const HttpHead& head) {
    std::string text = field(head.method()) + field(head.target());
    for (const HttpHeader& header : head.headers())
        text += field(header.name) + field(header.value);
    require(text.find_first_of(std::string_view("\r\n\0", 3)) == std::string::npos,
            "no part of a head can end a line", text);
    return text + '\n';
}

std::string requestsIn(const Pieces& pieces) {
    RequestParser parser(headBytes,
                         {{*IpAddress::parse("127.0.0.1"), 50000}, {*IpAddress::parse("127.0.0.1"), 80}});
    HttpHead head;
    std::string transcript, unread, body;
    bool inBody = false;
    try {
        for (const std::string_view piece : pieces) {
            unread += piece;
            std::string_view rest = unread;
            while (inBody || parser.readHead(rest, head)) {
                if (!inBody && pieces.size() == 1)
                    interpret(head);
                if (!inBody)
                    transcript += transcriptOf(head);
                for (auto part = parser.readBody(rest); !part.empty(); part = parser.readBody(rest))
                    body += part;
                inBody = !parser.bodyIsComplete();
                if (inBody)
                    break;
                require(head.bodySize().value_or(body.size()) == body.size(), "a body has its stated size");
                transcript += field(body);
                body.clear();
            }
            require(rest.size() < headBytes, "what waits for more is bounded");
            unread = std::string(rest);
        }
    } catch (const HttpError& error) {
        requireOneLine(error.what());
        return transcript + "refused with " + std::to_string(error.status());
    }
    return transcript + body;
}

std::string answerIn(const Pieces& pieces) {
    HttpCall call;
    call.maxAnswerBytes = 256;
    AnswerParser parser(call);
    std::string unread;
    try {
        for (const std::string_view piece : pieces)
            parser.take(unread += piece);
    } catch (const std::runtime_error& error) {
        requireOneLine(error.what());
        return "refused";
    }
    const HttpAnswer& answer = parser.answer();
    require(answer.body.size() <= call.maxAnswerBytes, "an answer is bounded");
    return std::to_string(answer.status) + field(answer.body) + (parser.isComplete() ? "whole" : "cut");
}

} // namespace

void check(std::string_view input) {
    if (input.starts_with('{') || input.starts_with('['))
        return tryTo([&] { checkJson(input); });
    const auto read = input.starts_with("HTTP/") ? answerIn : requestsIn;
    requireSame(read({input}), read(inPieces(input)), "the cuts do not matter");
}

} // namespace waybill::fuzz
