#pragma once

#include "services/link/Budget.h"
#include "services/link/Receiver.h"
#include "services/net/HttpHandler.h"
#include "services/net/NetLog.h"
#include "services/net/WorkerPool.h"

namespace waybill::link {

/// Unpacks the frames that listeners have admitted, off the loops. Large frames wait, unread and in the
/// order in which they came, while others take the memory that there is for them. One peer gets a quarter
/// of that, so however slowly it sends, the others go on.
class Reception {
public:
    /// Gets a request, on a worker, and responds or has the Receiver do that. May throw HttpError.
    using Serve = std::function<void(Request, const HttpHead&, const Responder&, const Respond&)>;

    /// Told, on a worker, why a frame of a peer with a proven id could not be read.
    using Unreadable = std::function<void(const std::string& id, const std::string& cause)>;

    Reception(Engine& engine, Log log, Unreadable unreadable = {});

    /// For a POST whose body is a frame. A peer that has proven no id is known by its address.
    Admission planFrame(const HttpHead& head, Serve serve, const std::optional<std::string>& id = {});
    Receiver& receiver() { return *_receiver; }

    /// Waits for the frames that are being unpacked.
    void stop() { _workers.stop(); }

private:
    static constexpr std::size_t threads = 4;

    std::shared_ptr<Budget> allowanceOf(const std::string& peer);
    RequestPlan plan(std::size_t size, Budget::Share share, Serve serve,
                     const std::optional<std::string>& id);
    void answer(HttpRequest& post, std::size_t size, Budget::Share share, const Serve& serve,
                const std::optional<std::string>& id, const Responder& responder);

    const Engine& _engine;
    const Unreadable _unreadable;
    WarningThrottle _refusals;
    const std::shared_ptr<Receiver> _receiver;
    const std::shared_ptr<Budget> _budget;
    std::mutex _mutex;
    /// Of the peers that have large frames under way.
    std::map<std::string, std::weak_ptr<Budget>> _allowances;
    WorkerPool _workers{"receiver", threads};
};

/// Without a response, it closes the connection.
void respondTo(const Responder& responder, const std::optional<Response>& response,
               WrittenCallback written = {});

} // namespace waybill::link
