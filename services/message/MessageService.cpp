#include "services/message/MessageService.h"

#include "container/ConfigError.h"
#include "container/TypeRegistry.h"
#include "services/message/Checks.h"
#include "services/message/EngineOutlet.h"
#include "services/message/MessageServiceClass.h"
#include "services/message/StoreDefinition.h"
#include "services/message/TopologyPlan.h"
#include "services/queue/Limits.h"

namespace waybill {
namespace {

/// A running part.
using StoreInUse = std::optional<PostgresSettings>;

EngineOutlet& outletOf(const Runtime& runtime) {
    return static_cast<EngineOutlet&>(*runtime.parts.get<sdk::Outlet>());
}

} // namespace

void MessageService::declare(Plan& plan) {
    auto& declared = plan.slot<TopologyPlan>();
    Topology& topology = declared.topology();
    topology.maxMessageSize = _limits.maxMessageSize;
    topology.memoryLimit = _limits.memoryLimit;
    topology.diskReserve = _limits.diskReserve;
    topology.idempotencyWindow = _limits.idempotencyWindow;
    topology.historySize = _limits.historySize;
    topology.verbose = _settings.consumers.verbose;
    _settings.topology = declared.shared();

    queues.declare(plan);
    for (const auto& placed : queues.queues)
        if (const auto* queue = dynamic_cast<const ConsumerQueue*>(placed.value.get());
            queue && !queue->consumers.empty())
            _settings.consumers.queues[queue->name] = queue->consumers;
    links.declareLinks(plan, queues);
    _listeners = links.declareListeners(plan);
    _settings.links = links.settings();
    plan.slot<QueueDefinitions>(queues);
    plan.slot<LinkDefinitions>(links);
    plan.slot<ConsumerSettings>(_settings.consumers);
    if (database)
        declareStore(plan, *database);
}

void MessageService::validate(Plan& plan) {
    // A subscriber can fail on the message of any queue, also of one that another service has declared.
    for (auto& entry : plan.slot<TopologyPlan>().topology().queues) {
        RetryPolicy& retry = entry.second.retry;
        retry = {queues.retry.interval, queues.retry.longestInterval,
                 retry.maxAttempts != 0 ? retry.maxAttempts : queues.retry.maxAttempts};
    }
    _settings.links.links = plan.slot<TopologyPlan>().links();
}

void MessageService::openBroker(Runtime& runtime) {
    const auto& directory = runtime.plan.dataDirectory();
    if (const auto settings = runtime.plan.find<PostgresSettings>()) {
        refuseUnmovedStore(directory);
        auto store = makePostgresStore(*settings);
        store->fail = runtime.fail;
        _broker = std::make_shared<Broker>(directory, _networkThreads, std::move(store));
    } else {
        _broker = std::make_shared<Broker>(directory, _networkThreads, runtime.fail);
    }
    runtime.parts.put(_broker);
    runtime.parts.put(std::make_shared<StoreInUse>(database));
    runtime.parts.put<sdk::Outlet>(std::make_shared<EngineOutlet>());
}

void MessageService::prepare(Runtime& runtime) {
    _broker = runtime.parts.find<Broker>();
    if (!_broker)
        openBroker(runtime);
    else if (_broker->loops().size() != _networkThreads)
        throw std::runtime_error("a change of networkThreads needs a restart");
    else if (*runtime.parts.get<StoreInUse>() != database)
        throw std::runtime_error("a change of store needs a restart");
    for (const auto& [address, tls, where] : _listeners) {
        try {
            _broker->remoteInterfaces().prepare(address, tls);
        } catch (...) {
            throw ConfigError::fromCurrent(where);
        }
    }
}

void MessageService::abandon(Runtime& /*runtime*/) noexcept {
    if (_broker)
        _broker->remoteInterfaces().abandon();
}

void MessageService::commit(Runtime& runtime) noexcept {
    _broker->apply(_settings);
    outletOf(runtime).connect(std::shared_ptr<Engine>(_broker, &_broker->engine()));
}

void MessageService::stop(Runtime& runtime) noexcept {
    outletOf(runtime).connect({});
    runtime.parts.remove<sdk::Outlet>();
    _broker->stop();
    runtime.parts.remove<Broker>();
}

std::vector<std::string> MessageService::endpoints() const {
    return _broker->remoteInterfaces().names("RemoteInterface");
}

void MessageService::registerType(TypeRegistry& types) {
    using Self = MessageService;
    using Text = const std::string&;
    auto service =
        types.add<Self>(messageServiceClass, "Queues, their consumers, and routes to other servers.");
    service.constructor();
    addQueueMembers(service);
    addLinkMembers(service);
    addStoreMembers(service);
    service
        .set(
            "threads",
            [](Self& self, std::uint32_t count) {
                self._settings.consumers.threads = within(count, 1, 4096);
            },
            "How many consumer calls run at once, not counting those that hang. Default: 16.")
        .set(
            "hangTime",
            [](Self& self, Millis time) { self._settings.consumers.hangTime = within(time, 1, day); },
            "Milliseconds after which a consumer's call is reported as hung. Default: 30000.")
        .set(
            "networkThreads",
            [](Self& self, std::uint32_t count) { self._networkThreads = within(count, 1, 256); },
            "Event loops for all listeners. A change needs a restart. Default: 1.")
        .set(
            "queueInterval",
            [](Self& self, Millis time) { self.queues.retry.interval = within(time, 1, day); },
            "Milliseconds before a failed message or link is tried again; it doubles each time. Default: "
            "1000.")
        .set(
            "maxQueueInterval",
            [](Self& self, Millis time) { self.queues.retry.longestInterval = within(time, 1, day); },
            "Milliseconds at which the doubling stops. Default: 60000; for links at most 10000.")
        .set(
            "maxAttempts",
            [](Self& self, std::uint32_t count) {
                self.queues.retry.maxAttempts = within(count, 1, 1'000'000'000);
            },
            "Failed calls after which a message is dead-lettered. Default: as many as outlast an hour.")
        .set(
            "defaultWaitTime",
            [](Self& self, Millis time, const Location& where) {
                self.queues.waitTime = {within(time, 0, limits::duration), where};
            },
            "Milliseconds that ConsumerQueues and routes hold a message that has no lifetime of its own. "
            "Default: 0, no limit.")
        .set(
            "discardExpired", [](Self& self, bool discard) { self.queues.discardExpired = discard; },
            "Drops what defaultWaitTime expires, instead of dead-lettering it. Default: false.")
        .set(
            "idempotencyWindow",
            [](Self& self, Millis time) {
                self._limits.idempotencyWindow = within(time, 1, limits::duration);
            },
            "Milliseconds for which an idempotency key is remembered. Default: 86400000, a day.")
        .set(
            "maxMessageSize", [](Self& self, Text size) { self._limits.maxMessageSize = parseSize(size); },
            "The largest body. Default: 64 GiB.")
        .set(
            "memoryLimit", [](Self& self, Text size) { self._limits.memoryLimit = parseSize(size); },
            "What asynchronous and synchronous messages may take together. Default: 256 MiB.")
        .set(
            "diskReserve", [](Self& self, Text size) { self._limits.diskReserve = parseSize(size); },
            "The free disk space below which puts are refused. Default: 256 MiB.")
        .set(
            "historySize", [](Self& self, Text size) { self._limits.historySize = parseSize(size); },
            "The disk space for what became of messages, which 'trace' searches. 0 keeps none. Default: 64 "
            "MiB.")
        .set(
            "verbose", [](Self& self, bool verbose) { self._settings.consumers.verbose = verbose; },
            "Logs each message that is added, sent or received, and each connection to the RemoteInterface. "
            "Default: false.");
}

void registerMessageTypes(TypeRegistry& types) {
    registerQueueTypes(types);
    registerLinkTypes(types);
    registerStoreTypes(types);
    MessageService::registerType(types);
}

} // namespace waybill
