#include "services/app/ControlClient.h"

#include "container/SourceFiles.h"
#include "container/Text.h"
#include "services/admin/ControlService.h"
#include "services/app/Loading.h"
#include "services/app/Output.h"
#include "services/app/Passwd.h"
#include "services/net/ClientStream.h"
#include "services/net/HttpCaller.h"
#include "services/net/UnixAddress.h"
#include "services/net/tls/TlsContext.h"
#include "services/queue/Status.h"

#include <Poco/Environment.h>
#include <Poco/Net/HTTPBasicCredentials.h>
#include <Poco/Net/HTTPRequest.h>
#include <Poco/Net/HTTPResponse.h>
#include <Poco/Net/SocketStream.h>
#include <Poco/String.h>
#include <Poco/StringTokenizer.h>
#include <Poco/URI.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

namespace waybill {
namespace {

using Poco::Net::HTTPResponse;

constexpr std::size_t pieceBytes = 256 << 10;
constexpr std::chrono::seconds connectTime{10};
/// A purge or a backup of a large store is silent for long.
constexpr std::chrono::hours silenceTime{1};
/// For each of several servers to say whether it is the active one.
constexpr std::chrono::seconds probeTime{2};

/// A TCP connection, plain or TLS, as a stream.
class NetworkBuffer : public std::streambuf {
public:
    /// `isHopeless` is asked now and then while the server is silent.
    NetworkBuffer(const Poco::URI& url, const TlsContext* tls, std::function<bool()> isHopeless)
        : _stream(url.getHost(), url.getPort(), connectTime, _cutter) {
        _cutter.onSilence = [this, hopeless = std::move(isHopeless)](std::chrono::milliseconds silence) {
            if (silence >= probeTime && hopeless())
                _cutter.cut();
        };
        if (tls)
            _stream.startTls(*tls, url.getHost(), connectTime);
    }

private:
    std::streamsize xsputn(const char* bytes, std::streamsize count) override {
        _stream.queue({bytes, static_cast<std::size_t>(count)});
        return count;
    }

    int_type overflow(int_type c) override {
        const char byte = traits_type::to_char_type(c);
        xsputn(&byte, 1);
        return c;
    }

    int sync() override {
        while (_stream.hasUnsent() && !_stream.hasEnded() && _received.empty())
            _stream.exchange(_received, silenceTime);
        return _stream.hasUnsent() ? -1 : 0;
    }

    int_type underflow() override {
        while (_received.empty() && !_stream.hasEnded())
            _stream.exchange(_received, silenceTime);
        _reading.swap(_received);
        _received.clear();
        setg(_reading.data(), _reading.data(), _reading.data() + _reading.size());
        return _reading.empty() ? traits_type::eof() : traits_type::to_int_type(_reading.front());
    }

    Cutter _cutter;
    ClientStream _stream;
    std::string _received;
    std::string _reading;
};

std::vector<Poco::URI> urlsIn(const std::string& list) {
    std::vector<Poco::URI> urls;
    for (const auto& text : Poco::StringTokenizer(
             list, ",", Poco::StringTokenizer::TOK_TRIM | Poco::StringTokenizer::TOK_IGNORE_EMPTY)) {
        if (!isUrl(text))
            throw UsageError("each server of a list needs its whole URL, with http:// or https://");
        if (urls.emplace_back(text).getUserInfo().find(':') != std::string::npos)
            throw UsageError(
                "other users can see a password in a URL; give --password-file, or set WAYBILL_PASSWORD");
    }
    return urls;
}

std::string prefixOf(const Poco::URI& url) {
    return url.getPath().substr(0, url.getPath().find_last_not_of('/') + 1);
}

std::string passwordFor(const CommandLine& line, const std::string& user) {
    if (line.has("password-file"))
        return passwordIn(readWholeFile(line.options.at("password-file"), {}));
    if (Poco::Environment::has("WAYBILL_PASSWORD"))
        return Poco::Environment::get("WAYBILL_PASSWORD");
    if (!isatty(STDIN_FILENO))
        throw UsageError("a URL needs a password: give --password-file, or set WAYBILL_PASSWORD");
    return askForPassword("Password for " + user + ": ", false);
}

void readHead(std::iostream& stream, HTTPResponse& response) try {
    stream.clear();
    response.clear();
    response.read(stream);
} catch (const Poco::Exception&) {
    throw NoAnswer("the connection ended before the server had answered");
}

/// The server may refuse a large body before it is sent, or part way.
void exchange(std::iostream& stream, Poco::Net::HTTPRequest& head, const ControlRequest& request,
              HTTPResponse& response) {
    const bool asksFirst = request.bodySize > pieceBytes;
    head.setExpectContinue(asksFirst);
    head.write(stream);
    if (asksFirst) {
        stream.flush();
        readHead(stream, response);
        if (response.getStatus() != HTTPResponse::HTTP_CONTINUE)
            return;
    }
    std::string piece;
    for (std::uint64_t sent = 0; sent < request.bodySize && stream; sent += piece.size()) {
        piece.resize(std::min<std::uint64_t>(pieceBytes, request.bodySize - sent));
        request.readBody(sent, piece);
        stream.write(piece.data(), std::ssize(piece)).flush();
    }
    stream.flush();
    readHead(stream, response);
}

} // namespace

bool isUrl(const std::string& server) {
    const std::string lower = Poco::toLower(server);
    return lower.starts_with("http://") || lower.starts_with("https://");
}

std::string ControlReply::errorCode() const {
    return status >= 300 && json.starts_with('{') ? Document::parse(json).raw("error") : "";
}

const ControlReply& ControlReply::check() const {
    if (status < 300)
        return *this;
    const ExitCode code = status == 401 || errorCode() == "forbidden"       ? denied
                          : status == 429 || status == 503 || status == 507 ? tryLater
                                                                            : failure;
    throw CommandError(code, errorCode().empty()
                                 ? "HTTP " + std::to_string(status) + ": " + escapeForLog(trimmed(json))
                                 : Document::parse(json).lines("message"));
}

struct ControlClient::Remote {
    /// The better, the later.
    enum class Readiness { Silent, Standby, Unready, Ready };

    Readiness readinessOf(std::size_t index, std::vector<std::string>& causes) const try {
        const Poco::URI& url = urls[index];
        const HttpAnswer answer =
            HttpCaller({url.getHost(), url.getPort(), tlsFor(url), probeTime, probeTime})
                .call({"GET", prefixOf(url) + "/readyz"});
        if (answer.succeeded())
            return Readiness::Ready;
        return answer.body.starts_with(describe(Status::Standby)) ? Readiness::Standby : Readiness::Unready;
    } catch (const std::runtime_error& error) {
        causes.push_back(urls[index].getAuthority() + ": " + error.what());
        return Readiness::Silent;
    }

    /// The active server or, if there is none, one that can say why.
    std::size_t choose() const {
        std::vector<std::string> causes;
        std::pair best{Readiness::Silent, std::size_t{0}};
        for (std::size_t index = 0; index < urls.size() && best.first != Readiness::Ready; ++index)
            if (const Readiness readiness = readinessOf(index, causes); readiness > best.first)
                best = {readiness, index};
        if (best.first == Readiness::Silent)
            throw NotRunning(joined(causes, "; "));
        return best.second;
    }

    /// Whether another server has taken over from this one.
    bool isReplaced(std::size_t index) const {
        std::vector<std::string> causes;
        for (std::size_t other = 0; other < urls.size(); ++other)
            if (other != index && readinessOf(other, causes) == Readiness::Ready)
                return readinessOf(index, causes) == Readiness::Silent;
        return false;
    }

    std::shared_ptr<const TlsContext> tlsFor(const Poco::URI& url) const {
        return url.getScheme() == "https" ? tls : nullptr;
    }

    std::vector<Poco::URI> urls;
    std::shared_ptr<const TlsContext> tls;
    /// Empty for a login by certificate.
    std::string user;
    std::string password;
    /// The one that answered the last request, or -1.
    mutable std::atomic<std::ptrdiff_t> chosen = -1;
};

ControlClient::ControlClient(const CommandLine& line) {
    std::signal(SIGPIPE, SIG_IGN);
    if (!isUrl(line.arguments.front())) {
        _dataDirectory = findDataDirectory(line);
        return;
    }
    const auto remote = std::make_shared<Remote>();
    remote->urls = urlsIn(line.arguments.front());
    if (std::any_of(remote->urls.begin(), remote->urls.end(),
                    [](const Poco::URI& url) { return url.getScheme() == "https"; })) {
        TlsSettings settings{.certificate = line.value("certificate")};
        if (line.has("authority"))
            settings.authorities = {line.value("authority")};
        remote->tls = std::make_shared<TlsContext>(TlsContext::Role::Caller, settings);
    } else if (line.has("authority") || line.has("certificate")) {
        throw UsageError("--authority and --certificate need an https URL");
    }
    const std::string& userInfo = remote->urls.front().getUserInfo();
    remote->user = line.value("user", userInfo.empty() && !line.has("certificate") ? "admin" : userInfo);
    if (!remote->user.empty())
        remote->password = passwordFor(line, remote->user);
    _remote = remote;
}

std::unique_ptr<std::streambuf> ControlClient::connect(std::size_t index) const try {
    if (_remote)
        return std::make_unique<NetworkBuffer>(_remote->urls[index],
                                               _remote->tlsFor(_remote->urls[index]).get(),
                                               [this, index] { return _remote->isReplaced(index); });
    return std::make_unique<Poco::Net::SocketStreamBuf>(
        Poco::Net::StreamSocket(UnixAddress(controlSocketIn(_dataDirectory)).get()));
} catch (...) {
    if (_remote)
        throw NotRunning(_remote->urls[index].getAuthority() + ": " + currentErrorText());
    if (errno == EACCES)
        throw CommandError(denied,
                           "only the server's own user may use " + controlSocketIn(_dataDirectory).string());
    throw NotRunning("no server is running on the data directory " + _dataDirectory.string());
}

ControlReply ControlClient::ask(const std::string& method, const std::string& path,
                                std::string_view body) const {
    return ask({method, path, {}, body.size(), [body](std::uint64_t offset, std::span<char> buffer) {
                    body.copy(buffer.data(), buffer.size(), offset);
                }});
}

ControlReply ControlClient::ask(const ControlRequest& request) const {
    if (!_remote || _remote->urls.size() == 1)
        return askAt(0, request);
    const auto askAndRemember = [&](std::size_t index) {
        ControlReply reply = askAt(index, request);
        if (reply.status != 503)
            _remote->chosen = static_cast<std::ptrdiff_t>(index);
        return reply;
    };
    // A request that was refused, or never sent, has changed nothing.
    try {
        if (const auto last = _remote->chosen.exchange(-1); last >= 0)
            if (ControlReply reply = askAndRemember(last); reply.errorCode() != codeOf(Status::Standby) &&
                                                           reply.errorCode() != codeOf(Status::StoreAway))
                return reply;
    } catch (const NotRunning&) {
        // The others are tried now.
    }
    return askAndRemember(_remote->choose());
}

ControlReply ControlClient::askAt(std::size_t index, const ControlRequest& request) const {
    Poco::Net::HTTPRequest head(request.method, "/api/v1/" + request.path, Poco::Net::HTTPMessage::HTTP_1_1);
    head.setHost("localhost");
    head.setKeepAlive(false);
    head.setContentLength64(static_cast<Poco::Int64>(request.bodySize));
    for (const auto& [name, value] : request.headers) {
        if (escapeUnprintable(value, value.size()) != value)
            throw UsageError(name + " cannot hold control characters; found " + quote(value));
        head.set(name, value);
    }
    if (_remote) {
        const Poco::URI& url = _remote->urls[index];
        head.setURI(prefixOf(url) + head.getURI());
        head.setHost(url.getHost(), url.getPort());
        if (!_remote->user.empty())
            Poco::Net::HTTPBasicCredentials(_remote->user, _remote->password).authenticate(head);
    }

    const auto connection = connect(index);
    std::iostream stream(connection.get());
    HTTPResponse response;
    exchange(stream, head, request, response);

    ControlReply reply{response.getStatus()};
    if (reply.status < 300 && reply.status != 204 && !response.hasContentLength())
        throw NoAnswer("the answer has no Content-Length, which a proxy must pass on");
    const auto size = static_cast<std::uint64_t>(std::max<Poco::Int64>(response.getContentLength64(), 0));
    std::string piece;
    for (std::uint64_t left = size; left != 0; left -= piece.size()) {
        piece.resize(std::min<std::uint64_t>(pieceBytes, left));
        if (!stream.read(piece.data(), std::ssize(piece)))
            throw NoAnswer("the server's answer was cut short; its log may have the cause");
        if (reply.status == 200 && request.takeAnswer)
            request.takeAnswer(piece, size);
        else
            reply.json += piece;
    }
    return reply;
}

} // namespace waybill
