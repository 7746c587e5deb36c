#pragma once

#include "plugins/sdk/Publisher.h"

#include <optional>

/// The host's side of Publisher.h.
namespace waybill::sdk {

/// The running part that takes the puts of every Publisher.
class Outlet {
public:
    virtual ~Outlet();

    /// As Publisher::put.
    virtual Receipt put(const Outgoing& message, std::istream& body, const std::string& caller,
                        const std::string& idempotencyKey) = 0;
    /// As Publisher::putInOrder.
    virtual std::size_t putInOrder(const std::vector<Publication>& publications,
                                   const std::string& caller) = 0;
};

/// The slot of the plan behind requireQueue().
class RequiredQueues {
public:
    void require(Plan& plan, const std::string& name, const Location& where);

    /// Gives all the names that take puts, against which earlier and later requirements are checked.
    void offer(Plan& plan, std::vector<std::string> names);

private:
    std::optional<std::vector<std::string>> _offered;
    std::vector<std::pair<std::string, Location>> _unchecked;
};

} // namespace waybill::sdk
