#include "services/net/AnswerParser.h"

#include "container/Text.h"
#include "services/net/Ascii.h"

#include <Poco/Exception.h>
#include <Poco/Net/HTTPResponse.h>

#include <sstream>

namespace waybill {
namespace {

[[noreturn]] void malformed(const std::string& cause) {
    throw std::runtime_error("the answer is not valid HTTP: " + cause);
}

/// Removes and returns the text up to and with the end mark, if that has arrived.
std::optional<std::string_view> takeThrough(std::string_view& input, std::string_view mark,
                                            std::size_t used) {
    const std::size_t end = input.find(mark);
    if (used + std::min(end, input.size()) > AnswerParser::maxHeadBytes)
        malformed("its headers exceed " + std::to_string(AnswerParser::maxHeadBytes) + " bytes");
    if (end == std::string_view::npos)
        return std::nullopt;
    const std::string_view text = input.substr(0, end + mark.size());
    input.remove_prefix(text.size());
    return text;
}

} // namespace

std::optional<std::string_view> HttpAnswer::header(std::string_view name) const {
    for (const auto& field : headers)
        if (equalsIgnoringCase(field.first, name))
            return field.second;
    return std::nullopt;
}

std::string HttpAnswer::summary() const {
    return "HTTP " + std::to_string(status) + (body.empty() ? "" : ": " + escapeForLog(trimmed(body), 512));
}

void AnswerParser::take(std::string& input) {
    std::string_view rest = input;
    while (!rest.empty() && !isComplete() && step(rest)) {
    }
    input.erase(0, input.size() - rest.size());
}

void AnswerParser::endInOrder() {
    if (_phase == Phase::OpenBody)
        _phase = Phase::Complete;
}

bool AnswerParser::step(std::string_view& input) {
    if (_phase == Phase::Head)
        return readHead(input);
    if (_phase == Phase::SizedBody || _phase == Phase::OpenBody || _phase == Phase::Chunk)
        return readBody(input);
    const auto line = takeThrough(input, "\r\n", _headBytes);
    if (line)
        readChunkLine(line->substr(0, line->size() - 2));
    return line.has_value();
}

bool AnswerParser::readHead(std::string_view& input) {
    constexpr std::string_view start = "HTTP/1.";
    if (!start.starts_with(input.substr(0, start.size())))
        malformed(input.front() == '\x15' ? "the port wants TLS" : "it begins with " + quote(input, 32));
    const auto text = takeThrough(input, "\r\n\r\n", _headBytes);
    if (!text)
        return false;
    _headBytes += text->size();

    Poco::Net::HTTPResponse head;
    try {
        std::istringstream in{std::string(*text)};
        head.read(in);
    } catch (const Poco::Exception& error) {
        malformed(escapeForLog(error.message()));
    }
    // POCO keeps it in an enum that not every number fits.
    std::string version;
    int status = 0;
    std::istringstream(std::string(*text)) >> version >> status;
    if (status < 100 || status > 599)
        malformed("its status is " + std::to_string(status));
    if (status >= 200) {
        _answer.status = status;
        _answer.headers.assign(head.begin(), head.end());
        _keepAlive = head.getKeepAlive();
        chooseFraming();
    }
    return true;
}

void AnswerParser::chooseFraming() {
    const auto coding = _answer.header("Transfer-Encoding");
    const auto length = _answer.header("Content-Length");
    if (_asksForHead || _answer.status == 204 || _answer.status == 304) {
        _phase = Phase::Complete;
    } else if (coding) {
        if (!equalsIgnoringCase(*coding, "chunked"))
            malformed("its Transfer-Encoding is " + quote(*coding));
        _phase = Phase::ChunkSize;
    } else if (length) {
        for (const auto& field : _answer.headers)
            if (equalsIgnoringCase(field.first, "Content-Length") &&
                (field.second != *length || !parseDigits(*length)))
                malformed("its Content-Length is " + quote(field.second));
        _remaining = parseDigits(*length).value();
        _phase = _remaining == 0 ? Phase::Complete : Phase::SizedBody;
    } else {
        _remaining = UINT64_MAX;
        _keepAlive = false;
        _phase = Phase::OpenBody;
    }
}

bool AnswerParser::readBody(std::string_view& input) {
    const std::size_t room = _maxBodyBytes - _answer.body.size();
    const std::string_view piece = input.substr(0, _remaining);
    _answer.body.append(piece.substr(0, room));
    if (piece.size() > room)
        throw std::runtime_error("the answer exceeds " + std::to_string(_maxBodyBytes) + " bytes");
    input.remove_prefix(piece.size());
    _remaining -= piece.size();
    if (_remaining == 0)
        _phase = _phase == Phase::Chunk ? Phase::ChunkEnd : Phase::Complete;
    return true;
}

void AnswerParser::readChunkLine(std::string_view line) {
    if (_phase == Phase::Trailer) {
        _headBytes += line.size();
        if (line.empty())
            _phase = Phase::Complete;
    } else if (_phase == Phase::ChunkEnd) {
        if (!line.empty())
            malformed("a chunk is longer than it says");
        _phase = Phase::ChunkSize;
    } else {
        const std::string_view digits = trimBlanks(line.substr(0, line.find(';')));
        const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), _remaining, 16);
        if (result.ec != std::errc() || result.ptr != digits.data() + digits.size())
            malformed("a chunk's size is " + quote(line, 32));
        _phase = _remaining == 0 ? Phase::Trailer : Phase::Chunk;
    }
}

} // namespace waybill
