#pragma once

#include "tests/power/Pair.h"

#include <atomic>
#include <condition_variable>
#include <thread>

namespace waybill::test {

/// Clients of every kind, each on its own thread, that work on a Pair and put their notes in the trace. They
/// keep in step by ticks, so the mix is the same on a slow machine. A client whose request fails goes on.
class Load {
public:
    /// The ledger is that of the earlier runs. A load that is to last for more than 8 ticks has a backup in
    /// it, and one of 66 or more has a lull near its end.
    Load(const Pair& pair, const Trace& trace, const Ledger& ledger, unsigned seed, unsigned ticks);
    ~Load();

    /// That every client has reached.
    unsigned tick() const;
    /// The first request that failed or was refused; empty if none has.
    std::string trouble() const;
    /// Lets no client begin another round.
    void halt();

private:
    class Client;

    void run(Client& client, std::size_t index, unsigned period, void (Client::*round)());

    const Pair& _pair;
    const Trace& _trace;
    std::vector<Parcel> _unanswered;
    std::atomic<std::uint64_t> _nextNumber;
    mutable std::mutex _mutex;
    std::condition_variable _moved;
    /// For each client, the tick of its next round.
    std::vector<unsigned> _due;
    std::string _trouble;
    bool _halted = false;
    std::vector<std::jthread> _threads;
};

} // namespace waybill::test
