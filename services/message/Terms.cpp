#include "services/message/Terms.h"

#include "container/Text.h"
#include "services/queue/Codec.h"
#include "services/store/postgres/Migration.h"

#include <utility>

namespace waybill {
namespace {

constexpr Millis tryInterval = 250;
/// Longer than that, so that a standby gets its turn if the fault lies with this server.
constexpr Millis restAfterTerm = 500;
constexpr std::chrono::seconds firstTryTime{3};

} // namespace

Terms::Terms(SharedStore& store, Engine& engine, link::Links& links, Log log)
    : _store(store), _engine(engine), _links(links), _log(std::move(log)) {
    _links.suspend();
}

void Terms::run() {
    for (Millis pause = 0; rest(pause);) {
        pause = tryInterval;
        if (_store.beginTerm([this] { _engine.suspend(); })) {
            serveTerm();
            pause = restAfterTerm;
        }
        if (rest(0))
            standBy();
    }
}

void Terms::serveTerm() {
    std::string cause;
    std::exception_ptr damage;
    try {
        refuseIfMigrating(_store);
        const auto records = _store.records(RecordKind::Server);
        _engine.open();
        announce(records);
        _engine.run();
    } catch (const std::exception& error) {
        cause = currentErrorText();
        if (dynamic_cast<const StoreDamaged*>(&error) || dynamic_cast<const FormatError*>(&error))
            damage = std::current_exception();
    }
    _engine.suspend();
    _store.endTerm(cause);
    _links.suspend();
    if (damage)
        std::rethrow_exception(damage);
}

/// Starts the links, and says that this server is active.
void Terms::announce(const std::vector<Record>& records) try {
    _links.resume(records);
    const TermStatus status = _store.status();
    _told = "active in term " + std::to_string(status.term) + " on " + status.address +
            (status.replicated ? ", with commits replicated" : ", with commits not replicated");
    _log(Severity::Information, _told);
    noteTried();
} catch (...) {
    // What the engine has taken on since it opened refers to lanes that end with the term.
    _engine.suspend();
    _engine.run();
    throw;
}

void Terms::standBy() {
    const TermStatus status = _store.status();
    const bool isStandby = status.role == TermStatus::Role::Standby;
    _engine.standBy(isStandby ? Status::Standby : Status::StoreAway);
    const std::string line =
        isStandby ? "standby: " + status.holder + " is active in term " + std::to_string(status.term)
                  : "requests are refused until the database can be used: " + status.error;
    if (std::exchange(_told, line) != line)
        _log(isStandby ? Severity::Information : Severity::Error, line);
    noteTried();
}

void Terms::noteTried() {
    const std::lock_guard lock(_mutex);
    _tried = true;
    _changed.notify_all();
}

void Terms::awaitFirstTry() {
    std::unique_lock lock(_mutex);
    _changed.wait_for(lock, firstTryTime, [this] { return _tried; });
    _tried = true;
}

void Terms::stop() {
    _store.stopTrying();
    const std::lock_guard lock(_mutex);
    _stopped = true;
    _changed.notify_all();
}

bool Terms::rest(Millis time) {
    std::unique_lock lock(_mutex);
    return !_changed.wait_for(lock, std::chrono::milliseconds(time), [this] { return _stopped; });
}

} // namespace waybill
