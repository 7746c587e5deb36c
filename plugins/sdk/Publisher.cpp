#include "plugins/sdk/Publisher.h"

#include "container/Text.h"
#include "plugins/sdk/Outlet.h"

#include <Poco/MemoryStream.h>

#include <algorithm>

namespace waybill::sdk {

Outlet::~Outlet() = default;

void RequiredQueues::require(Plan& plan, const std::string& name, const Location& where) {
    if (!_offered)
        _unchecked.emplace_back(name, where);
    else if (std::find(_offered->begin(), _offered->end(), name) == _offered->end())
        plan.error(where, "wanted a queue or topic that takes puts, and " + quote(name) + " is none" +
                              suggestion(name, *_offered));
}

void RequiredQueues::offer(Plan& plan, std::vector<std::string> names) {
    _offered = std::move(names);
    for (const auto& [name, where] : _unchecked)
        require(plan, name, where);
}

void requireQueue(Plan& plan, const std::string& name, const Location& where) {
    plan.slot<RequiredQueues>().require(plan, name, where);
}

Publisher::Publisher(const Runtime& runtime, std::string_view service)
    : _outlet(runtime.parts.find<Outlet>()), _caller("service " + std::string(service)) {
    if (!_outlet)
        throw std::logic_error("a service that publishes must name sdk::messageService in needs()");
}

Receipt Publisher::put(const Outgoing& message, std::string_view body,
                       const std::string& idempotencyKey) const {
    Poco::MemoryInputStream stream(body.data(), static_cast<std::streamsize>(body.size()));
    return put(message, stream, idempotencyKey);
}

Receipt Publisher::put(const Outgoing& message, std::istream& body, const std::string& idempotencyKey) const {
    return _outlet->put(message, body, _caller, idempotencyKey);
}

std::size_t Publisher::putInOrder(const std::vector<Publication>& publications) const {
    return _outlet->putInOrder(publications, _caller);
}

} // namespace waybill::sdk
