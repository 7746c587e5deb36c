#include "services/mqrest/MqRestService.h"

#include "services/auth/Authenticator.h"
#include "services/message/Broker.h"
#include "services/message/LoginListeners.h"
#include "services/message/MessageService.h"
#include "services/mqrest/DigestLog.h"
#include "services/mqrest/Ids.h"
#include "services/mqrest/Messaging.h"
#include "services/mqrest/RestHandler.h"
#include "services/net/WorkerPool.h"

namespace waybill {
namespace {

/// The running part.
struct RestListeners {
    explicit RestListeners(Runtime& runtime)
        : broker(runtime.parts.get<Broker>()), authenticator(Authenticator::of(runtime.parts)),
          digests(std::make_shared<mqrest::DigestLog>(runtime.plan.dataDirectory(), *correlationIds)),
          listeners(broker->loops()) {}

    const std::shared_ptr<Broker> broker;
    const std::shared_ptr<Authenticator> authenticator;
    const std::shared_ptr<WorkerPool> workers = std::make_shared<WorkerPool>("rest", 4);
    const std::shared_ptr<mqrest::CorrelationIds> correlationIds = std::make_shared<mqrest::CorrelationIds>();
    const std::shared_ptr<mqrest::DigestLog> digests;
    HttpListeners listeners;
};

class MqRestService : public Service, public LoginListeners {
public:
    MqRestService(ConfigAccess* configuration, mqrest::MakeAdmin makeAdmin)
        : _configuration(configuration), _makeAdmin(std::move(makeAdmin)) {}

    std::vector<std::string> needs() const override { return {messageServiceClass}; }

    void validate(Plan& plan) override { validateListeners(plan); }

    void prepare(Runtime& runtime) override {
        _running = runtime.parts.find<RestListeners>();
        if (!_running)
            runtime.parts.put(_running = std::make_shared<RestListeners>(runtime));
        if (_makeAdmin)
            _admin = _makeAdmin(runtime, *_configuration);
        prepareListeners(_running->listeners);
    }

    void abandon(Runtime& /*runtime*/) noexcept override {
        if (_running)
            _running->listeners.abandon();
    }

    void commit(Runtime& /*runtime*/) noexcept override {
        const auto backend = std::make_shared<mqrest::Backend>(
            _running->broker->engine(), _running->authenticator, _running->correlationIds, _running->digests,
            _running->workers, _running.get());
        _running->listeners.commit(std::make_shared<mqrest::RestHandler>(
            *_running->authenticator, messagingEnabled ? mqrest::makeMessaging(backend) : nullptr, _admin));
        if (!messagingEnabled)
            _running->broker->engine().endReads(_running.get());
    }

    void stop(Runtime& runtime) noexcept override {
        _running->listeners.drain();
        _running->broker->engine().endReads(_running.get());
        _running->listeners.stop();
        _running->workers->stop();
        runtime.parts.remove<RestListeners>();
    }

    std::vector<std::string> endpoints() const override { return _running->listeners.names("REST"); }

    bool messagingEnabled = true;

private:
    ConfigAccess* const _configuration;
    const mqrest::MakeAdmin _makeAdmin;
    std::shared_ptr<RestListeners> _running;
    std::shared_ptr<mqrest::Resources> _admin;
};

} // namespace

void registerMqRestTypes(TypeRegistry& types, ConfigAccess* configuration,
                         const mqrest::MakeAdmin& makeAdmin) {
    using Self = MqRestService;
    auto type =
        types.add<Self>("MqRestService", "Serves IBM MQ's REST API for messaging and administration.");
    LoginListeners::addMembers(type)
        .factory([configuration, makeAdmin] { return std::make_shared<Self>(configuration, makeAdmin); })
        .set(
            "mqRestMessagingEnabled", [](Self& self, bool enabled) { self.messagingEnabled = enabled; },
            "If false, only logins and the administrative API are served. Default: true.");
}

} // namespace waybill
