#pragma once

#include "tests/bench/Load.h"
#include "tests/bench/Machine.h"
#include "tests/support/Process.h"

namespace waybill::bench {

/// Remembers what was put into one queue, to check what comes out of it.
class Ledger {
public:
    explicit Ledger(std::size_t bodySize) : _bodySize(bodySize) {}

    /// The same puts, but recorded, and with numbers above all earlier ones.
    Workload record(Workload puts);
    /// Throws unless it is the body of a put, unchanged and not taken before.
    void take(std::string_view body);
    /// Consumers whose messages are taken, starting with those that are outstanding.
    Intake intake(std::vector<Subscription> subscriptions);

    std::size_t bodySize() const { return _bodySize; }
    /// Put and not yet taken.
    std::uint64_t outstanding() const { return _outstanding; }
    /// A sample of the puts: the number of each, and the head of its answer.
    const std::vector<std::pair<std::uint64_t, std::string>>& receipts() const { return _receipts; }

private:
    std::size_t _bodySize;
    /// By the message's number.
    std::vector<bool> _isOutstanding;
    std::uint64_t _outstanding = 0;
    std::vector<std::pair<std::uint64_t, std::string>> _receipts;
    std::string _expected;
};

/// A server of the benchmark's own, on loopback and in a scratch folder, as the comparisons see it.
class Broker {
public:
    virtual ~Broker() = default;

    virtual const test::Process& process() const = 0;
    /// Of its process and all below it.
    virtual Usage usage() const { return usageOf(process().pid()); }
    /// Its version, where it tells, and when it syncs.
    virtual std::string syncMode() = 0;
    /// The load that its runtime needs before it is up to speed, in rounds.
    virtual double warmUpRounds() const { return 0; }

    /// Puts of the bodies of Content.h.
    virtual Workload puts(const std::string& queue, std::size_t bodySize) const = 0;
    /// Throws unless the queue holds what is outstanding. It may take the messages to find out.
    virtual void audit(const std::string& queue, Ledger& ledger) = 0;
};

/// Loads one queue, which starts empty, and remembers enough to check it afterwards.
class AuditedPuts {
public:
    AuditedPuts(Broker& broker, std::string queue, std::size_t bodySize);

    LoadResult run(const Pressure& pressure, const Extent& extent);
    void audit() { _broker.audit(_queue, _ledger); }

private:
    Broker& _broker;
    std::string _queue;
    Ledger _ledger;
};

} // namespace waybill::bench
