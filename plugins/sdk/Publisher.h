#pragma once

#include "container/Service.h"
#include "plugins/sdk/Errors.h"
#include "plugins/sdk/Outgoing.h"

#include <iosfwd>
#include <string_view>

/// What a plugin's own service needs to put messages.
namespace waybill::sdk {

class Outlet;

/// What such a service names in Service::needs.
inline constexpr const char* messageService = "com.ebd.hub.services.message.MessageService";

/// Makes it a mistake in the configuration, at `where`, if no queue or topic of that name takes puts.
/// Call it from Service::declare or Service::validate.
void requireQueue(Plan& plan, const std::string& name, const Location& where);

struct Receipt {
    /// 48 hex digits. For a topic, that of the first copy.
    std::string id;
    /// How many queues took the message; a topic may have no subscriber.
    std::size_t copies = 0;
    /// Whether an earlier put with the same idempotency key stored it.
    bool repeated = false;
};

/// One of the messages of Publisher::putInOrder.
struct Publication {
    Outgoing message;
    std::string body;
    std::string idempotencyKey{};
};

/// Puts messages for a service. Cheap to copy, usable from any thread, and safe to keep: before
/// Service::commit and after the server has stopped, a put is refused as Temporary.
class Publisher {
public:
    /// Make it in Service::prepare. `service` is a lasting name, such as the class's, that keeps its
    /// idempotency keys apart from those of others. Throws if the service does not need messageService.
    Publisher(const Runtime& runtime, std::string_view service);

    /// Returns once the message is on disk. Within idempotencyWindow, a repeat with the same key and address
    /// stores nothing; with another name or body it is refused as `key-reused`. Throws PublishError.
    Receipt put(const Outgoing& message, std::string_view body, const std::string& idempotencyKey = {}) const;

    /// Reads the stream to its end, in pieces. If it cannot be read, nothing is put, and this throws
    /// the stream's exception or std::runtime_error.
    Receipt put(const Outgoing& message, std::istream& body, const std::string& idempotencyKey = {}) const;

    /// Puts them with one sync, up to the first that is refused, and returns how many are on disk. A put() of
    /// the next tells the cause. Throws PublishError only if the outcome is Unknown.
    std::size_t putInOrder(const std::vector<Publication>& publications) const;

private:
    std::shared_ptr<Outlet> _outlet;
    std::string _caller;
};

} // namespace waybill::sdk
