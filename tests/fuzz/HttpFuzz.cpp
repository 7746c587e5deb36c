#include "services/message/HeaderText.h"
#include "services/mqrest/Ids.h"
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

/// The input is what a client sends or, if it starts with `HTTP/`, what a server answers.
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

void checkTarget(std::string_view raw) {
    RequestTarget target;
    tryTo([&] { target = RequestTarget::parse(raw); });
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

void checkRange(std::string_view header, std::uint64_t size) {
    const ByteRange range = ByteRange::parse(header, size);
    require(range.status == 416 || (range.offset <= size && range.length <= size - range.offset),
            "a range lies within the body", header);
}

void interpret(const HttpHead& head) {
    checkTarget(head.target());
    tryTo([&] { refuseWebPages(head); });
    if (const auto list = head.header("ibm-mq-usr"))
        checkProperties(*list);
    if (const auto type = head.header("Content-Type"))
        tryTo([&] { requireTextType(*type); });
    if (const auto range = head.header("Range"))
        for (const std::uint64_t size : {std::uint64_t{0}, std::uint64_t{100}, UINT64_MAX})
            checkRange(*range, size);
    for (const int version : {1, 3}) {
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
    const auto read = input.starts_with("HTTP/") ? answerIn : requestsIn;
    requireSame(read({input}), read(inPieces(input)), "the cuts do not matter");
}

} // namespace waybill::fuzz
