#include "services/message/Broker.h"

#include "container/Text.h"
#include "services/message/Terms.h"
#include "services/net/ThreadName.h"
#include "services/store/postgres/Migration.h"
#include "services/store/repair/Repair.h"

#include <Poco/Logger.h>

namespace waybill {
namespace {

constexpr std::chrono::seconds consumerStopTime{10};

void log(Severity severity, const std::string& line) {
    static Poco::Logger& logger = Poco::Logger::get("MessageService");
    const auto text = escapeForLog(line, 4096);
    if (severity == Severity::Information)
        logger.information(text);
    else if (severity == Severity::Warning)
        logger.warning(text);
    else
        logger.error(text);
}

std::vector<std::unique_ptr<EventLoop>> makeLoops(std::size_t count) {
    std::vector<std::unique_ptr<EventLoop>> loops(count);
    for (auto& loop : loops)
        loop = std::make_unique<EventLoop>("network");
    return loops;
}

std::unique_ptr<Store> openLocalStore(const std::filesystem::path& dataDirectory) {
    auto store =
        openOrRepairStore(dataDirectory, [](const std::string& line) { log(Severity::Error, line); });
    refuseIfMigrating(*store);
    return store;
}

} // namespace

Broker::Broker(const std::filesystem::path& dataDirectory, std::size_t networkThreads, FailureHandler fail)
    : _fail(std::move(fail)), _store(openLocalStore(dataDirectory)), _engine(*_store, systemClock(), log),
      _loops(makeLoops(networkThreads)), _consumers(_engine, dataDirectory, log),
      _links(_engine, _store->records(RecordKind::Server), log), _remoteInterfaces(loops()) {}

Broker::Broker(const std::filesystem::path& dataDirectory, std::size_t networkThreads,
               std::unique_ptr<SharedStore> shared)
    : _fail(shared->fail), _store(std::move(shared)), _engine(*_store, systemClock(), log, Status::StoreAway),
      _loops(makeLoops(networkThreads)), _consumers(_engine, dataDirectory, log), _links(_engine, {}, log),
      _remoteInterfaces(loops()),
      _terms(std::make_unique<Terms>(static_cast<SharedStore&>(*_store), _engine, _links, log)) {}

Broker::~Broker() {
    stop();
}

const SharedStore* Broker::sharedStore() const {
    return _terms ? &_terms->store() : nullptr;
}

std::vector<EventLoop*> Broker::loops() const {
    std::vector<EventLoop*> all;
    all.reserve(_loops.size());
    for (const auto& loop : _loops)
        all.push_back(loop.get());
    return all;
}

void Broker::apply(const BrokerSettings& settings) {
    _engine.configure(settings.topology);
    if (!_storeThread.joinable())
        _storeThread = std::thread([this] { runEngine(); });
    _consumers.configure(settings.consumers);
    _remoteInterfaces.commit(_links.configure(settings.links));
    if (_terms)
        _terms->awaitFirstTry();

    for (const auto& queue : _engine.status())
        if (!queue.declared && !queue.name.starts_with(subscriberPrefix))
            log(Severity::Warning, queue.name + " is not in the configuration, and keeps its " +
                                       std::to_string(queue.usage.messages) + " messages until it returns");
}

void Broker::runEngine() {
    nameThisThread("store");
    try {
        _terms ? _terms->run() : _engine.run();
    } catch (...) {
        _fail("the store failed: " + currentErrorText());
    }
}

void Broker::stop() {
    if (!_storeThread.joinable())
        return;
    _remoteInterfaces.drain();
    _links.dismissCallers();
    _remoteInterfaces.stop();
    _links.stop();
    const bool consumersStopped = _consumers.stop(consumerStopTime);
    _engine.stop();
    if (_terms)
        _terms->stop();
    _storeThread.join();

    if (!consumersStopped) {
        // Its thread can be neither joined nor left to run among objects that are gone.
        log(Severity::Error,
            "a consumer has not returned; the server ends without it, and its message stays queued");
        std::_Exit(EXIT_FAILURE);
    }
}

} // namespace waybill
