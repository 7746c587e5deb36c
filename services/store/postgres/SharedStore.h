#pragma once

#include "services/queue/Damage.h"

namespace waybill {

/// Where this server stands with a store that it shares.
struct TermStatus {
    enum class Role { Active, Standby, Away };

    Role role = Role::Away;
    /// The running term, and the machine and process of its holder. Unset while away.
    std::uint64_t term = 0;
    std::string holder;
    /// The database server that last answered.
    std::string address;
    /// Whether a commit waits for a replica, and for the disk.
    bool replicated = false;
    bool synced = true;
    /// Why it is away.
    std::string error;
};

/// A store that servers with one id take turns at. Its calls throw StoreAway outside a term.
class SharedStore : public Store {
public:
    /// Tries once to begin a term, and blocks for a bounded time. If it fails, status() says why.
    /// `onLost` is called on any thread if the term ends by itself, but not after endTerm().
    virtual bool beginTerm(std::function<void()> onLost) = 0;
    /// Lets another server begin one at once. `cause` is for status(), unless the term had ended by itself.
    virtual void endTerm(const std::string& cause) = 0;
    /// Empties it, during a term.
    virtual void erase() = 0;
    /// Makes the beginTerm() that is under way, and every later one, fail soon. Any thread.
    virtual void stopTrying() = 0;
    /// Any thread.
    virtual TermStatus status() const = 0;

    /// For the broker that takes the store: ends the server, on a failure that no new term would mend.
    std::function<void(const std::string& reason)> fail;
};

} // namespace waybill
