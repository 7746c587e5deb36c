#pragma once

#include "services/link/Links.h"
#include "services/store/postgres/SharedStore.h"

#include <condition_variable>
#include <mutex>

namespace waybill {

/// Runs the engine and the links for as long as this server holds a shared store, and stands by in between.
class Terms {
public:
    Terms(SharedStore& store, Engine& engine, link::Links& links, Log log);

    const SharedStore& store() const { return _store; }

    /// On the store thread, until stop(). Throws if the store is damaged.
    void run();
    /// So that a server that calls itself ready is active, if it can be. Waits for a few seconds at most.
    void awaitFirstTry();
    /// After the engine's stop().
    void stop();

private:
    void serveTerm();
    void announce(const std::vector<Record>& records);
    void standBy();
    void noteTried();
    /// False once stopped.
    bool rest(Millis time);

    SharedStore& _store;
    Engine& _engine;
    link::Links& _links;
    const Log _log;
    /// What the log last said.
    std::string _told;

    std::mutex _mutex;
    std::condition_variable _changed;
    bool _tried = false;
    bool _stopped = false;
};

} // namespace waybill
