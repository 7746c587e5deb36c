#pragma once

#include "services/app/CommandLine.h"

#include <filesystem>
#include <functional>
#include <memory>
#include <span>

namespace waybill {

/// No server answers on that socket or at that URL. Nothing was sent.
class NotRunning : public CommandError {
public:
    explicit NotRunning(const std::string& cause) : CommandError(notRunning, cause) {}
};

/// The connection broke, so the request may or may not have been carried out.
class NoAnswer : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

struct ControlRequest {
    std::string method;
    /// Below /api/v1/.
    std::string path;
    std::map<std::string, std::string> headers;

    std::uint64_t bodySize = 0;
    /// Fills the buffer from that offset of the body.
    std::function<void(std::uint64_t offset, std::span<char> buffer)> readBody;
    /// If set, it takes the body of a 200 piece by piece, and hears the size of the whole.
    std::function<void(std::string_view piece, std::uint64_t size)> takeAnswer;
};

struct ControlReply {
    /// Throws a refusal, as a CommandError with the server's message and the exit code that fits.
    const ControlReply& check() const;
    /// Such as `queue-full`; empty unless it is a refusal.
    std::string errorCode() const;

    int status = 0;
    std::string json;
};

bool isUrl(const std::string& server);

/// Calls the management API of the server that the first argument names: through the socket in the data
/// directory of a configuration, or at a URL with a login. Of several URLs it takes the active server's. Any
/// thread may use it, and its calls block.
class ControlClient {
public:
    explicit ControlClient(const CommandLine& line);

    ControlReply ask(const std::string& method, const std::string& path, std::string_view body = {}) const;
    ControlReply ask(const ControlRequest& request) const;

private:
    struct Remote;

    /// The index is that of a URL.
    ControlReply askAt(std::size_t index, const ControlRequest& request) const;
    std::unique_ptr<std::streambuf> connect(std::size_t index) const;

    std::filesystem::path _dataDirectory;
    std::shared_ptr<const Remote> _remote;
};

} // namespace waybill
