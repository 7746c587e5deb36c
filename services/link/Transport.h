#pragma once

#include "services/link/Carrier.h"
#include "services/link/Dialogue.h"
#include "services/queue/Engine.h"

#include <mutex>

namespace waybill::link {

/// The addresses of one server, which the connections of a link share. Any thread.
class Addresses {
public:
    void set(std::vector<HttpDestination> all);
    /// All of them, from the one that last answered.
    std::vector<HttpDestination> inTurn() const;
    void prefer(const HttpDestination& address);

private:
    mutable std::mutex _mutex;
    std::vector<HttpDestination> _configured;
    std::vector<HttpDestination> _inTurn;
};

/// Drives a dialogue over one HTTP connection, on a thread that starts at the first wake. A request fails
/// once it has failed at every address. It leaves an address that has fallen silent as soon as another
/// answers.
class Transport {
public:
    /// The addresses must last until stop() has returned.
    Transport(Addresses& addresses, const CarrierFactory& carrier, const Engine& engine);
    ~Transport();

    /// For the dialogue's constructor.
    Wake wake() const;
    /// The dialogue must last until stop() has returned.
    void start(Dialogue& dialogue);
    /// Cuts the request that is under way, and waits for the thread.
    void stop();

private:
    class State;
    const std::shared_ptr<State> _state;
};

} // namespace waybill::link
