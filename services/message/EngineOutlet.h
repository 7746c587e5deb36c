#pragma once

#include "plugins/sdk/Outlet.h"
#include "services/message/Publishing.h"

#include <mutex>

namespace waybill {

class Engine;

/// Streams large bodies into the engine's store. The engine must outlive the result.
LargeBodyStore largeBodyStoreOf(Engine& engine);

/// Takes the puts of plugins' services, which may keep it for longer than the engine lives.
class EngineOutlet : public sdk::Outlet {
public:
    /// Puts are refused while there is no running engine.
    void connect(std::weak_ptr<Engine> engine);

    sdk::Receipt put(const sdk::Outgoing& message, std::istream& body, const std::string& caller,
                     const std::string& idempotencyKey) override;
    std::size_t putInOrder(const std::vector<sdk::Publication>& publications,
                           const std::string& caller) override;

private:
    /// Null if none runs.
    std::shared_ptr<Engine> running();

    std::mutex _mutex;
    std::weak_ptr<Engine> _engine;
};

} // namespace waybill
