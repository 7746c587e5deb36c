#pragma once

#include "services/link/LinkSettings.h"
#include "services/link/LinkStatus.h"
#include "services/queue/Engine.h"

namespace waybill {
class HttpHandler;
}

namespace waybill::link {

class Reception;

/// All that joins this server to others: the links that it dials, its branches, and what arrives.
/// Callable from any thread, and blocks only where noted. A handler is called once, before the call
/// returns or later on any thread, and must not block or throw.
class Links {
public:
    /// `records` are the store's of the kind Server, among which the links keep theirs.
    Links(Engine& engine, const std::vector<Record>& records, Log log);
    ~Links();

    /// Starts the new links and stops those that are left out; the others keep their connections.
    /// Returns the handler for the RemoteInterfaces, which must not outlive this. Blocks. From one thread.
    std::shared_ptr<HttpHandler> configure(const Settings& settings);
    /// For a standby: stops every link, and configure() starts none until resume(). Blocks.
    void suspend();
    /// Takes the records anew, and starts the links that are configured.
    void resume(const std::vector<Record>& records);
    /// Answers the requests of other servers that wait here, so that the listeners can stop.
    void dismissCallers();
    /// After the listeners have stopped. Blocks.
    void stop();
    Reception& reception() const;

    /// Sorted by name.
    std::vector<LinkStatus> status() const;
    std::optional<LinkStatus> status(const std::string& name) const;

    // These three return false, and call no handler, if there is no such link.

    /// Ends its waits after errors.
    bool retryNow(const std::string& name) const;
    /// A paused link neither sends nor collects, also after a restart, and later routes take over from it.
    /// The handler is called once that is on disk.
    bool pause(const std::string& name, bool paused, std::function<void(Status)> handler) const;
    /// Greets the other server, also over a paused link. Answers within ten seconds.
    bool ping(const std::string& name, std::function<void(PingResult)> handler) const;

    /// Engine::trace here, which comes first, and on the servers that the matching messages came from or
    /// went to, and so on. `limit` is for each server. Answers within ten seconds.
    void follow(Selector selector, std::size_t limit,
                std::function<void(std::vector<ServerTrace>)> handler) const;

private:
    class Parts;
    const std::shared_ptr<Parts> _parts;
};

} // namespace waybill::link
