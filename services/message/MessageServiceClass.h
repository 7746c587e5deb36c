#pragma once

#include "services/message/Broker.h"
#include "services/message/LinkDefinitions.h"
#include "services/store/postgres/PostgresStore.h"

namespace waybill {

template <typename T>
class TypeBuilder;

/// Private to this folder: the class whose members several files register.
class MessageService : public Service {
public:
    static void registerType(TypeRegistry& types);

    void declare(Plan& plan) override;
    void validate(Plan& plan) override;
    void prepare(Runtime& runtime) override;
    void abandon(Runtime& runtime) noexcept override;
    void commit(Runtime& runtime) noexcept override;
    void stop(Runtime& runtime) noexcept override;
    std::vector<std::string> endpoints() const override;

    QueueDefinitions queues;
    LinkDefinitions links;
    std::optional<PostgresSettings> database;

private:
    void openBroker(Runtime& runtime);

    /// Only its limits are used.
    Topology _limits;
    std::size_t _networkThreads = 1;

    std::vector<RemoteListener> _listeners;
    BrokerSettings _settings;
    std::shared_ptr<Broker> _broker;
};

void addQueueMembers(TypeBuilder<MessageService>& service);
void addLinkMembers(TypeBuilder<MessageService>& service);

} // namespace waybill
