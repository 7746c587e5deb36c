#pragma once

#include "container/Service.h"
#include "services/link/Links.h"
#include "services/message/Consumers.h"
#include "services/net/EventLoop.h"
#include "services/net/HttpListeners.h"

#include <filesystem>

namespace waybill {

class SharedStore;
class Terms;

struct BrokerSettings {
    std::shared_ptr<const Topology> topology;
    ConsumerSettings consumers;
    link::Settings links;
};

/// What MessageService runs: the store, the engine and its thread, the consumers, the links and the
/// RemoteInterface. It is the running part that outlasts reloads, and front ends keep hold of it.
class Broker {
public:
    /// Opens the store. Nothing is delivered before apply().
    Broker(const std::filesystem::path& dataDirectory, std::size_t networkThreads, FailureHandler fail);
    /// With a store that servers share. It is a standby until it gets a term, after apply().
    Broker(const std::filesystem::path& dataDirectory, std::size_t networkThreads,
           std::unique_ptr<SharedStore> shared);
    ~Broker();

    void apply(const BrokerSettings& settings);
    /// Finishes what is under way. The engine then answers every request with Stopping.
    void stop();

    Engine& engine() { return _engine; }
    /// For what a store allows from any thread.
    Store& store() { return *_store; }
    /// Null unless servers share the store.
    const SharedStore* sharedStore() const;
    const Consumers& consumers() const { return _consumers; }
    const link::Links& links() const { return _links; }
    link::Reception& reception() { return _links.reception(); }
    HttpListeners& remoteInterfaces() { return _remoteInterfaces; }
    /// The event loops that all listeners share.
    std::vector<EventLoop*> loops() const;

private:
    void runEngine();

    const FailureHandler _fail;
    const std::unique_ptr<Store> _store;
    Engine _engine;
    std::thread _storeThread;

    const std::vector<std::unique_ptr<EventLoop>> _loops;
    Consumers _consumers;
    link::Links _links;
    HttpListeners _remoteInterfaces;
    const std::unique_ptr<Terms> _terms;
};

} // namespace waybill
