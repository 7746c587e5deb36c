#include "services/app/Get.h"

#include "container/Text.h"
#include "services/app/NewFile.h"
#include "services/app/Output.h"
#include "services/app/Query.h"
#include "services/net/RequestTarget.h"

#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <iostream>
#include <thread>

namespace waybill {
namespace {

namespace fs = std::filesystem;

/// The longest that the server lets one request wait.
constexpr Millis longestWait = 30 * second;
/// A lease lasts a minute.
constexpr std::chrono::seconds renewalInterval{15};

/// Renews a lease while its message is being written, and returns the message unless it is finished.
class Lease {
public:
    Lease(const ControlClient& client, const std::string& queuePath, const Document& granted)
        : path(queuePath + "/leases/" + encodePathSegment(granted.raw("lease"))),
          message(granted.child("message")), _client(client) {}

    ~Lease() {
        if (!_finished)
            tell("/release");
    }

    void finish() {
        _finished = true;
        try {
            _client.ask("POST", path + "/done").check();
        } catch (...) {
            throw std::runtime_error("the message is written out, but may still be in the queue: " +
                                     currentErrorText());
        }
    }

    const std::string path;
    const Document message;

private:
    void tell(const char* action) const noexcept {
        try {
            _client.ask("POST", path + action);
        } catch (...) {
            // The lease ends by itself, and finish() then says so.
        }
    }

    void keepRenewing(const std::stop_token& stop) const {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        while (!std::condition_variable_any().wait_for(lock, stop, renewalInterval,
                                                       [&] { return stop.stop_requested(); }))
            tell("/renew");
    }

    const ControlClient& _client;
    bool _finished = false;
    std::jthread _renewer{[this](const std::stop_token& stop) { keepRenewing(stop); }};
};

/// A message's name is its sender's text, and must lead to no other folder and no hidden file.
std::string fileNameOf(const Document& message) {
    constexpr std::size_t longest = 200;
    std::string name = escapeUnprintable(message.raw("name"), longest).substr(0, longest);
    std::replace(name.begin(), name.end(), '/', '_');
    std::replace(name.begin(), name.end(), '\\', '_');
    if (name.starts_with('.') || name.starts_with('-'))
        name.front() = '_';
    return name.empty() ? message.raw("id") : name;
}

void readBody(const ControlClient& client, const Lease& lease,
              const std::function<void(std::string_view)>& write) {
    const std::uint64_t done = download(client, {"GET", lease.path + "/body"}, "get", write);
    if (const auto size = lease.message.number("size"); done != size)
        throw std::runtime_error("the message has " + std::to_string(size) + " bytes, but " +
                                 std::to_string(done) + " came; it stays in the queue");
}

void writeToOutput(const ControlClient& client, const Lease& lease) {
    const auto check = [](bool written) {
        if (!written)
            throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    };
    readBody(client, lease,
             [&](std::string_view piece) { check(std::cout.write(piece.data(), std::ssize(piece)).good()); });
    check(std::cout.flush().good());
    // A pipe or a terminal cannot be synced.
    check(::fsync(STDOUT_FILENO) == 0 || errno == EINVAL || errno == EROFS);
}

/// For each name that was taken, the last number that was tried with it.
using Numbers = std::map<fs::path, int>;

/// Returns the file.
fs::path writeToFile(const ControlClient& client, const Lease& lease, const fs::path& output,
                     Numbers& numbers) {
    const bool intoFolder = fs::is_directory(output);
    const fs::path folder = intoFolder ? output : output.parent_path();
    NewFile file(folder);
    readBody(client, lease, [&](std::string_view piece) { file.append(piece); });

    const fs::path wanted = intoFolder ? fs::path(fileNameOf(lease.message)) : output.filename();
    fs::path name = wanted;
    while (!file.keepAs(name)) {
        if (!intoFolder)
            refuseExisting(output);
        const int number = ++numbers.try_emplace(wanted, 1).first->second;
        name = wanted.stem().string() + '-' + std::to_string(number) + wanted.extension().string();
    }
    return folder / name;
}

std::optional<Document> takeLease(const CommandLine& line, const ControlClient& client) {
    for (const Millis deadline = systemClock().steady() + timeOption(line, "wait", 0);;) {
        const Millis wait = std::clamp<Millis>(deadline - systemClock().steady(), 0, longestWait);
        const auto query =
            QueryText(line).options({"id", "name", "correlation-id"}).add("wait", secondsText(wait)).text();
        const ControlReply reply = client.ask("POST", queuePath(line) + "/leases" + query);
        if (reply.errorCode() != "no-message" &&
            (reply.errorCode() != "delivery-paused" || wait < longestWait))
            return Document::parse(reply.check().json);
        if (wait < longestWait)
            return std::nullopt;
    }
}

} // namespace

int getCommand(const CommandLine& line) {
    const fs::path output = line.value("output");
    if (output.empty() && line.has("json"))
        throw UsageError("--json needs --output, as the body would go to standard output too");
    if ((line.has("all") || output.native().ends_with('/')) && !fs::is_directory(output))
        throw UsageError("--output must name a folder that exists");
    if (!output.empty() && !fs::is_directory(output))
        refuseExisting(output);

    const ControlClient client(line);
    bool any = false;
    Numbers numbers;
    while (const auto leased = takeLease(line, client)) {
        Lease lease(client, queuePath(line), *leased);
        fs::path file;
        if (output.empty())
            writeToOutput(client, lease);
        else
            file = writeToFile(client, lease, output, numbers);
        lease.finish();
        if (!output.empty())
            std::cout << (line.has("json") ? lease.message.jsonWith("file", file) : file.string())
                      << std::endl;
        any = true;
        if (!line.has("all"))
            break;
    }
    if (!any)
        throw CommandError(noMessage, "there is no message");
    return success;
}

} // namespace waybill
