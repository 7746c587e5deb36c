#include "services/app/Put.h"

#include "services/app/Output.h"
#include "services/app/Query.h"
#include "services/net/RequestTarget.h"
#include "services/queue/Body.h"
#include "services/store/File.h"

#include <Poco/UUIDGenerator.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <thread>

namespace waybill {
namespace {

namespace fs = std::filesystem;

constexpr Millis defaultRetryTime = 30 * second;
constexpr Millis longestRetryPause = 2 * second;

/// The body of a put, which a retry reads again.
class Source {
public:
    explicit Source(const CommandLine& line) {
        const std::string path = line.arguments.size() > 2 ? line.arguments[2] : "-";
        if (line.has("text")) {
            if (line.arguments.size() > 2)
                throw UsageError("give either a PATH or --text");
            _text = line.value("text");
            size = _text.size();
        } else if (path == "-") {
            spool(STDIN_FILENO, "standard input");
        } else if (fs::is_regular_file(path) && fs::file_size(path) != 0) {
            name = fs::path(path).filename();
            _file.emplace(path, O_RDONLY);
            size = fs::file_size(path);
            _watched = path;
            _modified = fs::last_write_time(path);
        } else {
            name = fs::is_regular_file(path) ? fs::path(path).filename() : "";
            spool(::open(path.c_str(), O_RDONLY | O_CLOEXEC), path);
        }
    }

    void read(std::uint64_t offset, std::span<char> buffer) const {
        if (!_file)
            _text.copy(buffer.data(), buffer.size(), offset);
        else
            _file->read(offset, buffer);
        // Without its last piece, the server drops the rest.
        if (!_watched.empty() && offset + buffer.size() == size &&
            (fs::file_size(_watched) != size || fs::last_write_time(_watched) != _modified))
            throw std::runtime_error(_watched.string() + " has changed while it was being sent");
    }

    std::string name;
    std::uint64_t size = 0;

private:
    /// A pipe can be read only once, and does not tell its size.
    void spool(int input, const std::string& title) {
        std::string piece(Body::inlineLimit, '\0');
        for (ssize_t count = 1; count != 0; size += count) {
            if (input < 0 || (count = ::read(input, piece.data(), piece.size())) < 0)
                throw std::system_error(errno, std::generic_category(), "cannot read " + title);
            _text.append(piece, 0, count);
            if (!_file && _text.size() > Body::inlineLimit) {
                const auto path = fs::temp_directory_path() / Poco::UUIDGenerator().createRandom().toString();
                _file.emplace(path, O_RDWR | O_CREAT | O_EXCL);
                fs::remove(path);
            }
            if (_file) {
                _file->append(_text);
                _text.clear();
            }
        }
    }

    std::string _text;
    std::optional<File> _file;
    fs::path _watched;
    fs::file_time_type _modified;
};

/// Repeats the put while its outcome is unknown and, with --retry, while the server is away or busy.
ControlReply putPatiently(const CommandLine& line, const ControlClient& client,
                          const ControlRequest& request) {
    const Millis patience = timeOption(line, "retry", defaultRetryTime);
    Millis deadline = never;
    bool inDoubt = false;
    for (Millis pause = 50;; pause = std::min(2 * pause, longestRetryPause)) {
        const auto hasTime = [&] {
            deadline = std::min(deadline, systemClock().steady() + patience);
            return (inDoubt || line.has("retry")) && systemClock().steady() < deadline;
        };
        try {
            ControlReply reply = client.ask(request);
            // A proxy's own error says nothing of what the server did.
            inDoubt = inDoubt || reply.status == 502 || reply.status == 504 ||
                      (reply.status >= 500 && reply.errorCode().empty());
            if (inDoubt || reply.status == 429 || reply.status > 500)
                reply.check();
            return reply;
        } catch (const NoAnswer&) {
            inDoubt = true;
        } catch (const CommandError&) {
            if (!inDoubt && !hasTime())
                throw;
        }
        if (inDoubt && !hasTime())
            throw CommandError(tryLater,
                               "no answer came, so the message may or may not be stored; repeat the "
                               "command with --key " +
                                   request.headers.at("Idempotency-Key"));
        std::this_thread::sleep_for(std::chrono::milliseconds(pause));
    }
}

} // namespace

int putCommand(const CommandLine& line) {
    const ControlClient client(line);
    const Source source(line);
    if (source.size > Body::inlineLimit && !line.has("retry")) {
        // Better than to hear it after the whole body is sent.
        const auto way = client.ask("GET", "resolve?address=" + encodePathSegment(line.arguments.at(1)));
        if (const Document answer = Document::parse(way.check().json); answer.has("refusal"))
            if (const Document refusal = answer.child("refusal"); refusal.raw("error").starts_with("no-such"))
                throw std::runtime_error(refusal.text("message"));
    }

    QueryText query(line);
    query.add("name", line.value("name", source.name));
    query.options(
        {"priority", "correlation-id", "ordering-key", "reply-to", "lifetime", "delay", "property"});
    ControlRequest request{"POST", queuePath(line) + "/messages" + query.text(), {}, source.size};
    request.headers["Idempotency-Key"] = line.value("key", Poco::UUIDGenerator().createRandom().toString());
    if (request.headers["Idempotency-Key"].empty())
        throw UsageError("--key is empty");
    if (line.has("content-type"))
        request.headers["Content-Type"] = line.value("content-type");

    std::optional<ProgressBar> progress(std::in_place, "put");
    request.readBody = [&](std::uint64_t offset, std::span<char> buffer) {
        source.read(offset, buffer);
        progress->show(offset + buffer.size(), source.size);
    };
    const ControlReply reply = putPatiently(line, client, request);
    progress.reset();
    present(line, reply, [&](const Document& receipt) {
        std::cout << receipt.text("id") << '\n';
        if (receipt.is("repeated") && line.has("key"))
            std::cerr << "an earlier put with this key has stored it\n";
    });
    return success;
}

} // namespace waybill
