#pragma once

#include "services/mqrest/RestRequest.h"
#include "services/queue/Engine.h"

namespace waybill {
class Authenticator;
class Options;
class WorkerPool;
} // namespace waybill

namespace waybill::mqrest {

class CorrelationIds;
class DigestLog;

/// What the messaging requests of one configuration work with.
struct Backend : std::enable_shared_from_this<Backend> {
    Backend(Engine& itsEngine, std::shared_ptr<const Authenticator> itsUsers,
            std::shared_ptr<CorrelationIds> itsIds, std::shared_ptr<DigestLog> itsDigests,
            std::shared_ptr<WorkerPool> itsWorkers, const void* itsService);

    Engine& engine;
    const std::shared_ptr<const Authenticator> users;
    const std::shared_ptr<CorrelationIds> correlationIds;
    const std::shared_ptr<DigestLog> digests;
    /// For work that would hold up a loop or the engine's thread.
    const std::shared_ptr<WorkerPool> workers;
    /// Owns the reads.
    const void* const service;
    const std::string server;
    const std::uint64_t maxMessageSize;
};

/// Everything under `/messaging`.
std::shared_ptr<Resources> makeMessaging(std::shared_ptr<const Backend> backend);

// The requests, each translated into calls of the engine. They throw RestError and HttpError.

/// POST to a queue or, if the address is empty, to the topic.
RequestPlan planPut(const Backend& backend, const RestRequest& request, Address to, std::string topic = {});
/// GET, HEAD and DELETE of a queue's `message`.
RequestPlan planGet(const Backend& backend, const RestRequest& request, const std::string& queue);
/// PATCH of it, which renews or releases a lease.
RequestPlan planPatch(const Backend& backend, const RestRequest& request, const std::string& queue);
/// GET of its `messagelist`.
RequestPlan planList(const Backend& backend, const RestRequest& request, const std::string& queue);

void requireMessagingRole(const User& user);
void requireRight(const User& user, Right right, const std::string& queue, const std::string& server = {});
/// Adds the header in which v3 names the queue manager that has answered.
void nameQueueManager(HttpResponse& response, int version, const Backend& backend);
/// From the options `messageId` and `correlationId`.
Selector selectorOf(const Options& options, int version, const Backend& backend);

} // namespace waybill::mqrest
