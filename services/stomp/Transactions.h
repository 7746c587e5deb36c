#pragma once

#include "services/stomp/Deliveries.h"

namespace waybill::stomp {

/// Sends and acknowledgements that are to commit as one.
struct Changes {
    UnitOfWork work;
    /// The leases that the work ends.
    std::vector<Lease> leases;
    /// The memory that its messages take.
    std::size_t bytes = 0;

    void send(Put&& put);
    void end(std::vector<Lease> ended, Outcome::Verdict verdict);
};

/// The open transactions of one session. Mistakes of the client are SessionErrors.
class Transactions {
public:
    explicit Transactions(HeldMessages& held) : _held(held) {}

    void begin(std::string_view id);
    /// Throws unless the transaction is open.
    const Changes& get(std::string_view id) { return find(id)->second; }
    void add(std::string_view id, Put&& put);
    /// Throws after adding them, so that the leases are not lost.
    void add(std::string_view id, std::vector<Lease> leases, Outcome::Verdict verdict);

    Changes close(std::string_view id);
    /// Closes them all, and gives their leases.
    std::vector<Lease> abortAll();

    std::size_t bytes() const { return _bytes; }

private:
    using Open = std::map<std::string, Changes, std::less<>>;

    Open::iterator find(std::string_view id);
    void checkSize() const;

    HeldMessages& _held;
    Open _open;
    std::size_t _messages = 0;
    std::size_t _bytes = 0;
};

} // namespace waybill::stomp
