#include "services/admin/Snapshot.h"

namespace waybill::admin {
namespace {

std::vector<LinkView> viewLinks(const Broker& broker, const std::vector<QueueStatus>& queues) {
    std::vector<LinkView> views;
    for (auto& status : broker.links().status())
        views.push_back({std::move(status)});
    const auto serve = [&](const std::string& link, const QueueStatus& queue) {
        const auto found = std::partition_point(views.begin(), views.end(),
                                                [&](const LinkView& view) { return view.name < link; });
        if (found != views.end() && found->name == link)
            found->queues.push_back(queue.name);
    };
    for (const QueueStatus& queue : queues) {
        if (queue.transmits)
            serve(queue.name, queue);
        else
            for (const std::string& route : queue.routes)
                serve(route, queue);
    }
    return views;
}

} // namespace

Trend Trend::next(const QueueStatus& queue, Millis elapsed, bool fullMinute) const {
    // A queue of the same name may have come in place of the earlier one.
    const auto rate = [&](std::uint64_t now, std::uint64_t before) {
        return static_cast<double>(now - std::min(now, before)) * second / static_cast<double>(elapsed);
    };
    Trend later{queue.counters, rate(queue.counters.added, counters.added),
                rate(queue.counters.completed, counters.completed), markedDepth, risingMinutes};
    if (fullMinute) {
        later.markedDepth = queue.usage.messages;
        later.risingMinutes = later.markedDepth > markedDepth ? risingMinutes + 1 : 0;
    }
    return later;
}

void Totals::add(const QueueStatus& queue, const Trend& trend) {
    ++queues;
    usage += queue.usage;
    if (queue.name == deadLetterQueue)
        deadLetters = queue.usage.messages;
    else
        oldestAge = std::max(oldestAge, queue.oldestAge);
    addedRate += trend.addedRate;
    completedRate += trend.completedRate;
}

Snapshot::Snapshot(const Running& running, std::shared_ptr<const Trends> known, const Drift& drift,
                   std::vector<Problem> noted)
    : time(systemClock().wall()), trends(std::move(known)) {
    std::error_code unknown;
    if (const auto space = std::filesystem::space(running.dataDirectory, unknown); !unknown)
        disk = {space.available, space.capacity};
    if (Broker* broker = running.broker.get()) {
        if (!isAbsence(broker->engine().availability()))
            queues = broker->engine().status();
        links = viewLinks(*broker, queues);
        disk.reserve = broker->engine().topology()->diskReserve;
        disk.full = !broker->engine().hasRoom();
    }
    for (const QueueStatus& queue : queues)
        totals.add(queue, trendOf(queue.name));
    problems = findProblems(*this, running, drift);
    for (Problem& problem : noted) {
        const auto place = std::partition_point(problems.begin(), problems.end(), [&](const Problem& other) {
            return other.severity <= problem.severity;
        });
        problems.insert(place, std::move(problem));
    }
}

const Trend& Snapshot::trendOf(const std::string& queue) const {
    static const Trend none;
    const auto found = trends->find(queue);
    return found == trends->end() ? none : found->second;
}

} // namespace waybill::admin
