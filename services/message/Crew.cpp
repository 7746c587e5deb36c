#include "services/message/Crew.h"

#include "container/Text.h"
#include "services/message/ConsumerCall.h"
#include "services/message/EngineOutlet.h"
#include "services/queue/Await.h"
#include "services/queue/Footprint.h"

namespace waybill {
namespace {

using Admission = Supervisor::Call::Admission;
using Step = Errand::Step;
using Verdict = Outcome::Verdict;

/// A consumer runs ahead of its commits. After publishing more than this it waits, to bound the memory.
constexpr std::size_t publishedAhead = 64 * 1024;

/// Returns once all that was submitted before has committed, or failed to.
void awaitCommits(Engine& engine) {
    await<Status>([&](const auto& handler) { engine.commit(UnitOfWork(), handler); });
}

std::string crashText(const sdk::Binding& binding, std::string_view doing) {
    return "the server died " + std::to_string(Supervisor::fatalDeaths) + " times while only " +
           binding.name() + " ran, " + std::string(doing);
}

} // namespace

Crew::Crew(Engine& engine, Supervisor& supervisor, std::string queue, std::vector<sdk::Binding> bindings,
           Log logCall)
    : _engine(engine), _supervisor(supervisor), _queue(std::move(queue)), _bindings(std::move(bindings)),
      _logCall(std::move(logCall)), _largeBodies(largeBodyStoreOf(engine)), _idle(_bindings.size()) {}

Crew::~Crew() {
    for (std::size_t turn = 0; turn < _idle.size(); ++turn) {
        for (InstancePtr& instance : _idle[turn]) {
            const Supervisor::Call call(_supervisor, {Step::Stop, _queue, _bindings[turn].name()});
            instance.reset();
        }
    }
}

void Crew::handle(const Delivery& delivery) {
    Job job = assign(delivery);
    if ((job.instance && job.instance->started()) || start(job))
        deliver(job);
}

Crew::Job Crew::assign(const Delivery& delivery) {
    const std::lock_guard lock(_mutex);
    Job job{delivery, _turns++ % _bindings.size()};
    if (auto& idle = _idle[job.turn]; !idle.empty()) {
        job.instance = std::move(idle.back());
        idle.pop_back();
    }
    return job;
}

bool Crew::start(Job& job) {
    const sdk::Binding& binding = _bindings[job.turn];
    Supervisor::Call call(_supervisor, {Step::Start, _queue, binding.name(), nullptr, job.turn});
    if (call.admission() == Admission::Closed) {
        end(job, std::nullopt);
        return false;
    }
    try {
        if (call.admission() == Admission::Condemned)
            throw std::runtime_error(crashText(binding, "in its start; a reload tries it once more"));
        if (call.beganAlone())
            awaitCommits(_engine);
        if (!job.instance)
            job.instance = binding.instantiate();
        job.instance->start();
        // It may be only the second instance that crashes.
        call.leaveUncleared();
        return true;
    } catch (...) {
        end(job, Outcome{Verdict::Unavailable, currentErrorText()});
        return false;
    }
}

void Crew::deliver(Job& job) {
    const std::string& consumer = _bindings[job.turn].name();
    const MessagePtr& message = job.delivery.message;
    std::size_t published = 0;
    {
        const Supervisor::Call call(_supervisor, {Step::Message, _queue, consumer, message});
        if (call.admission() == Admission::Condemned)
            return condemn(job);
        if (call.admission() == Admission::Closed)
            return end(job, std::nullopt);
        // What others have finished must not be repeated by the crash that may follow.
        if (call.beganAlone())
            awaitCommits(_engine);
        // The term may have ended during any of the waits until here, and another server has the message
        // then.
        if (_engine.availability() != Status::Ok || !_engine.renew(job.delivery.lease, never))
            return end(job, std::nullopt);
        if (_logCall)
            _logCall(Severity::Information,
                     "sent " + summaryOf(*message) + " from " + _queue + " to " + consumer);

        Outcome outcome = callConsumer(*job.instance, _queue, *message, _largeBodies);
        outcome.by = consumer;
        for (const Put& put : outcome.published)
            published += footprintOf(put);
        end(job, std::move(outcome));
    }
    if (published > publishedAhead)
        awaitCommits(_engine);
}

void Crew::condemn(Job& job) {
    end(job, Outcome{Verdict::Reject, crashText(_bindings[job.turn], "on this message")},
        [&supervisor = _supervisor, id = job.delivery.message->id](Status status) {
            if (status == Status::Ok)
                supervisor.forget(id);
        });
}

// The instance is free before the lease ends, or the next message would have another one made.
void Crew::end(Job& job, std::optional<Outcome> outcome, std::function<void(Status)> handler) {
    if (job.instance) {
        const std::lock_guard lock(_mutex);
        _idle[job.turn].push_back(std::move(job.instance));
    }
    if (outcome)
        _engine.settle(job.delivery.lease, std::move(*outcome), std::move(handler));
    else
        _engine.release(job.delivery.lease);
}

} // namespace waybill
