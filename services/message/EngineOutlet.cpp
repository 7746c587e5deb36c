#include "services/message/EngineOutlet.h"

#include "services/queue/Await.h"
#include "services/queue/Engine.h"
#include "services/queue/Topology.h"

#include <Poco/MemoryStream.h>

namespace waybill {
namespace {

Body storeLargeBody(Engine& engine, const Address& to, const NextPiece& next) {
    if (const Status status = engine.admits(to, Body::inlineLimit); status != Status::Ok)
        throw publishError(to, status);
    const std::uint64_t limit = engine.topology()->maxMessageSize;
    try {
        const auto writer = engine.createBody();
        std::uint64_t size = 0;
        for (std::string piece = next(); !piece.empty(); piece = next()) {
            size += piece.size();
            if (size > limit)
                throw publishError(to, Status::TooLarge);
            writer->write(piece);
        }
        return writer->finish();
    } catch (const StoreFull&) {
        throw publishError(to, Status::DiskFull);
    } catch (const StoreAway&) {
        throw publishError(to, Status::StoreAway);
    } catch (const StoreError& error) {
        // Such as a lack of file descriptors. No commit was under way, so nothing is stored.
        throw sdk::PublishError(sdk::PublishError::Kind::Temporary, "store-error",
                                std::string("cannot publish a large body: ") + error.what());
    }
}

} // namespace

LargeBodyStore largeBodyStoreOf(Engine& engine) {
    return [&engine](const Address& to, const NextPiece& next) { return storeLargeBody(engine, to, next); };
}

void EngineOutlet::connect(std::weak_ptr<Engine> engine) {
    const std::lock_guard lock(_mutex);
    _engine = std::move(engine);
}

std::shared_ptr<Engine> EngineOutlet::running() {
    const std::lock_guard lock(_mutex);
    return _engine.lock();
}

sdk::Receipt EngineOutlet::put(const sdk::Outgoing& message, std::istream& body, const std::string& caller,
                               const std::string& idempotencyKey) {
    const Address to{message.to.server, message.to.queue};
    const auto engine = running();
    if (!engine)
        throw sdk::PublishError(sdk::PublishError::Kind::Temporary, std::string(codeOf(Status::Stopping)),
                                "cannot publish: the server is not running");

    Put put = putOf(message, body, largeBodyStoreOf(*engine), idempotencyKey);
    put.caller = caller;
    const auto receipt = await<Receipt>([&](const auto& handler) { engine->put(std::move(put), handler); });
    if (receipt.status != Status::Ok)
        throw publishError(to, receipt.status);
    return {receipt.id.hex(), receipt.copies, receipt.repeated};
}

std::size_t EngineOutlet::putInOrder(const std::vector<sdk::Publication>& publications,
                                     const std::string& caller) {
    const auto engine = running();
    if (!engine)
        return 0;
    std::vector<UnitOfWork> units;
    for (const auto& [message, bytes, key] : publications) {
        Poco::MemoryInputStream body(bytes.data(), static_cast<std::streamsize>(bytes.size()));
        try {
            units.push_back({.puts = {putOf(message, body, largeBodyStoreOf(*engine), key)}});
        } catch (const sdk::PublishError&) {
            break;
        }
        units.back().puts.front().caller = caller;
    }
    if (units.empty())
        return 0;

    const Address first = units.front().puts.front().to;
    const auto [committed, status] = await<std::pair<std::size_t, Status>>(
        [&](const auto& handler) { engine->commit(std::move(units), std::make_shared<Series>(), handler); });
    if (status == Status::Unknown)
        throw publishError(first, status);
    return committed;
}

} // namespace waybill
