#include "container/Text.h"
#include "services/stomp/FrameParser.h"
#include "services/stomp/Handshake.h"
#include "services/stomp/Limits.h"
#include "services/stomp/Translation.h"
#include "tests/fuzz/Fuzz.h"

/// The input is what a client sends.
namespace waybill::fuzz {
namespace {

using namespace stomp;
using Event = FrameParser::Event;

/// Reads a head that the server wrote, as a client would.
class WrittenHead {
public:
    WrittenHead(const std::string& written, Version version) {
        const std::string asSend = "SEND" + written.substr(written.find('\n'));
        std::string_view rest = asSend;
        _parser.setVersion(version);
        require(_parser.next(rest) == Event::Head, "what the server writes is a head", written);
        body = rest;
    }

    const Frame& frame() const { return _parser.frame(); }

    std::string body;

private:
    FrameParser _parser;
};

bool hasEscapes(std::string_view text, Version version) {
    return isUtf8Text(text) && (version == Version::V12 || text.find('\r') == std::string_view::npos);
}

void checkDelivery(const Put& put, Version version) {
    Message message;
    static_cast<Envelope&>(message) = put.envelope;
    message.priority = defaultPriority;
    const SubscriptionSettings subscription{"s", "/queue/Q", "Q", "", AckMode::Client};
    std::string written;
    appendMessageHead(written, version, message, {subscription, "A", "token", false, 0});
    const WrittenHead head(written, version);
    const Frame& frame = head.frame();
    require(head.body.empty(), "no header ends the head", written);
    for (const char* name : {"destination", "subscription", "message-id", "content-length"})
        require(std::count_if(frame.headers.begin(), frame.headers.end(),
                              [&](const Header& header) { return trimmed(header.name) == name; }) == 1,
                "a sender cannot forge a header of the server's", written);
    if (hasEscapes(message.correlationId, version))
        require(frame.find("correlation-id").value_or("") == message.correlationId,
                "a correlation id arrives as it was sent", written);
    for (const Property& property : message.properties) {
        const auto isIt = [&](const Header& header) {
            return header.name.ends_with(property.name) && header.value == property.value;
        };
        if (hasEscapes(property.name, version) && hasEscapes(property.value, version))
            require(std::any_of(frame.headers.begin(), frame.headers.end(), isIt),
                    "a property arrives as it was sent", written);
    }
}

void checkRefusal(const std::exception& error, Version version) {
    requireOneLine(error.what());
    const WrittenHead head(errorFrame(version, error.what()), version);
    requireSame(head.body, std::string(error.what()) + '\0', "an ERROR frame holds its cause");
}

/// Returns the version from now on.
Version interpret(const Frame& frame, Version version) {
    std::optional<Put> put;
    try {
        if (frame.command == Command::Connect)
            return Handshake::of(frame).version;
        if (frame.command == Command::Send)
            put = putOf(frame, "A");
        if (frame.command == Command::Subscribe) {
            const auto settings = SubscriptionSettings::of(frame, "A");
            require(settings.queue.empty() != settings.topicPattern.empty(), "it is a queue or a topic");
            require(settings.prefetch >= 1 && settings.prefetch <= limit::prefetch, "a prefetch is bounded");
        }
    } catch (const SessionError& error) {
        checkRefusal(error, version);
    } catch (const std::invalid_argument& error) {
        checkRefusal(error, version);
    }
    if (put)
        checkDelivery(*put, version);
    return version;
}

std::string transcriptOf(const Pieces& pieces) {
    FrameParser parser;
    Version version = Version::V12;
    std::string transcript;
    for (std::string_view piece : pieces) {
        for (Event event = Event::Head; event != Event::NeedMore;) {
            try {
                event = parser.next(piece);
            } catch (const SessionError& error) {
                checkRefusal(error, version);
                return transcript + error.what();
            }
            if (event == Event::Head) {
                const Frame& frame = parser.frame();
                require(frame.headers.size() <= limit::headers, "the headers are bounded");
                transcript += '\n' + std::to_string(static_cast<int>(frame.command)) + ' ';
                for (const Header& header : frame.headers)
                    transcript += field(header.name) + field(header.value);
                parser.setVersion(version = interpret(frame, version));
            } else if (event != Event::NeedMore) {
                transcript += event == Event::Data ? parser.data() : "<end>";
            }
        }
        require(piece.empty(), "the parser wants more only when it has used all");
    }
    return transcript;
}

} // namespace

void check(std::string_view input) {
    requireSame(transcriptOf({input}), transcriptOf(inPieces(input)), "the cuts do not matter");
}

} // namespace waybill::fuzz
