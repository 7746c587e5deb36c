#include "services/net/HttpResponse.h"

#include "services/net/Ascii.h"
#include "services/net/HttpError.h"
#include "services/net/NetLog.h"

#include <Poco/DateTimeFormat.h>
#include <Poco/DateTimeFormatter.h>
#include <Poco/Net/HTTPResponse.h>

#include <ctime>

namespace waybill {

namespace {

/// Room for a few headers, or for those that the server adds, in one allocation.
constexpr std::size_t usualHeaderBytes = 256;

bool isFinalStatus(int status) {
    return status >= 200 && status <= 599;
}

bool isToken(std::string_view text) {
    return !text.empty() && std::all_of(text.begin(), text.end(), [](char c) {
        return Poco::Ascii::isAlphaNumeric(c) || c == '-' ||
               std::string_view("!#$%&'*+.^_`|~").find(c) != std::string_view::npos;
    });
}

bool framesReply(std::string_view name) {
    return equalsIgnoringCase(name, "Content-Length") || equalsIgnoringCase(name, "Transfer-Encoding") ||
           equalsIgnoringCase(name, "Connection");
}

bool isControl(char c) {
    return (static_cast<unsigned char>(c) < ' ' && c != '\t') || c == '\x7f';
}

const std::string& currentDate() {
    thread_local std::time_t second = -1;
    thread_local std::string text;
    if (const std::time_t now = std::time(nullptr); now != second) {
        second = now;
        text = Poco::DateTimeFormatter::format(Poco::Timestamp::fromEpochTime(now),
                                               Poco::DateTimeFormat::HTTP_FORMAT);
    }
    return text;
}

} // namespace

HttpResponse::HttpResponse(int status, std::string body)
    : _status(status), _bodySize(body.size()), _ownedBody(std::move(body)) {
    if (!isFinalStatus(status))
        throw std::invalid_argument(std::to_string(status) + " is not a final HTTP status");
}

HttpResponse::HttpResponse(int status, std::string_view body, std::shared_ptr<const void> owner)
    : HttpResponse(status) {
    _bodySize = body.size();
    _borrowedBody = body;
    _bodyOwner = std::move(owner);
}

HttpResponse::HttpResponse(int status, std::shared_ptr<BodySource> source, std::uint64_t size)
    : HttpResponse(status) {
    if (!source)
        throw std::invalid_argument("a streamed response needs a source");
    _bodySize = size;
    _source = std::move(source);
}

HttpResponse HttpResponse::text(int status, std::string_view line) {
    return HttpResponse(status, std::string(line) + '\n')
        .header("Content-Type", "text/plain; charset=utf-8")
        .header("X-Content-Type-Options", "nosniff");
}

HttpResponse HttpResponse::forCurrentException() {
    try {
        throw;
    } catch (const HttpError& error) {
        return text(isFinalStatus(error.status()) ? error.status() : 500, error.what());
    } catch (...) {
        logNetFailure("handling a request");
        return text(500, "the request failed; the server's log has the cause");
    }
}

HttpResponse& HttpResponse::header(std::string_view name, std::string_view value) & {
    if (!isToken(name) || framesReply(name))
        throw std::invalid_argument("a response cannot be given the header '" + std::string(name) + "'");
    if (_headerLines.empty())
        _headerLines.reserve(usualHeaderBytes);
    _headerLines.append(name).append(": ").append(value);
    std::replace_if(
        _headerLines.end() - std::ssize(value), _headerLines.end(), [](char c) { return isControl(c); }, ' ');
    _headerLines.append("\r\n");
    return *this;
}

std::string HttpResponse::formatHead(std::string_view connection) const {
    using Known = Poco::Net::HTTPResponse;
    std::string head;
    head.reserve(_headerLines.size() + usualHeaderBytes);
    head.append("HTTP/1.1 ").append(std::to_string(_status)).append(" ");
    head.append(Known::getReasonForStatus(static_cast<Known::HTTPStatus>(_status)));
    head.append("\r\nDate: ").append(currentDate()).append("\r\n").append(_headerLines);
    if (allowsBody())
        head.append("Content-Length: ").append(std::to_string(_bodySize)).append("\r\n");
    if (!connection.empty())
        head.append("Connection: ").append(connection).append("\r\n");
    head.append("\r\n");
    return head;
}

} // namespace waybill
