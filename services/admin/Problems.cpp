#include "container/Secrets.h"
#include "container/Text.h"
#include "services/admin/Snapshot.h"
#include "services/admin/Wording.h"
#include "services/store/postgres/SharedStore.h"

namespace waybill::admin {
namespace {

using enum Problem::Severity;
using Problems = std::vector<Problem>;

/// For a queue that the server itself should empty, and for one that clients read when they like.
constexpr Millis oldBacklog = 15 * minute;
constexpr Millis oldUnread = day;
constexpr unsigned growingMinutes = 3;
constexpr std::uint64_t growingDepth = 100;
constexpr Millis certificateNotice = 30 * day;
constexpr Millis certificateAlarm = 7 * day;
/// Space above the reserve is low below a twentieth of the disk, if that is less than this.
constexpr std::uint64_t ampleSpace = 10ULL << 30;

void checkLink(const LinkView& link, Problems& found) {
    const std::string& name = link.name;
    const bool holds = link.backlog.messages != 0;
    const auto add = [&](std::string_view kind, Problem::Severity severity, const char* state,
                         const std::string& cause) {
        found.push_back(
            {kind,
             severity,
             "The link " + name + state +
                 (holds ? ", with " + counted(link.backlog.messages, "message") + " waiting" : "") +
                 (cause.empty() ? "" : ": " + maskSecrets(cause)),
             {},
             name});
    };
    if (link.isPaused())
        add("link-paused", holds ? Warning : Notice, " is paused", {});
    else if (link.isDown())
        add("link-down",
            holds           ? Error
            : link.isBranch ? Notice
                            : Warning,
            link.state == link::LinkState::Stalled ? " has stalled" : " is down", link.error);
    else if (!link.obstacles.empty())
        add("link-blocked", Warning, " is held up", link.obstacles.front());
}

void checkQueue(const QueueStatus& queue, const Trend& trend, Broker& broker, const Topology& topology,
                Problems& found) {
    const std::uint64_t depth = queue.usage.messages;
    const auto add = [&](std::string_view kind, Problem::Severity severity, const std::string& text) {
        found.push_back({kind, severity, queue.name + text, queue.name});
    };
    const auto [puts, delivery] = queue.pauses;
    if (puts || (delivery && !queue.transmits))
        add("queue-paused", Notice,
            puts == delivery ? " is paused"
            : puts           ? " has its puts paused"
                             : " has its delivery paused");
    if (depth == 0 || !queue.subscription.empty())
        return;

    const std::string messages = counted(depth, "message");
    if (queue.name == deadLetterQueue)
        return add("dead-letters", Warning, " holds " + messages + " that could not be delivered");
    const auto settings = topology.queues.find(queue.name);
    if (settings == topology.queues.end())
        return add("queue-undeclared", Warning, " is not in the configuration, and still holds " + messages);

    if (const auto hung = broker.consumers().hungIn(queue.name); !hung.empty())
        add("consumer-hung", Error,
            ": " + hung.front().consumer + " has hung for " + ageText(hung.front().duration));
    if (queue.failing)
        add("consumer-failing", Warning,
            ": its consumer fails on the next message: " + maskSecrets(queue.failing->lastError));
    if (const QueueSettings& limits = settings->second;
        (limits.maxDepth != 0 && depth >= limits.maxDepth) ||
        (limits.maxBytes != 0 && queue.usage.bytes >= limits.maxBytes))
        add("queue-full", Error, " is full, with " + messages + ", so puts are refused");
    checkBacklog(queue, trend, found);
}

void checkDatabase(const TermStatus& database, Problems& found) {
    if (database.role == TermStatus::Role::Away) {
        found.push_back(
            {"database-away", Error,
             "Requests are refused until the database can be used: " + maskSecrets(database.error)});
        return;
    }
    if (database.role == TermStatus::Role::Standby)
        found.push_back({"standby", Notice, "This server is the standby; " + database.holder + " is active"});
    if (!database.synced)
        found.push_back({"database-unsynced", Error,
                         "The database runs with fsync off, so a power cut can lose what was acknowledged"});
    if (!database.replicated)
        found.push_back({"database-unreplicated", Notice,
                         "Commits are not replicated: the database has no synchronous_standby_names"});
}

void checkCertificate(const CertificateEnd& certificate, Millis now, Problems& found) {
    const Millis end = certificate.time * second;
    if (end - now < certificateNotice)
        found.push_back({.kind = "certificate",
                         .severity = end - now < certificateAlarm ? Error : Warning,
                         .message = "The certificate in " + certificate.file.string() +
                                    (end <= now ? " expired on " : " expires on ") +
                                    timeText(end).substr(0, timeText(end).find('T')),
                         .file = certificate.file});
}

} // namespace

std::string_view nameOf(Problem::Severity severity) {
    return severity == Error ? "error" : severity == Warning ? "warning" : "notice";
}

void checkDisk(const Disk& disk, Problems& found) {
    if (disk.full)
        found.push_back({"disk-full", Error, "Free disk space is below diskReserve, so puts are refused"});
    else if (disk.free < disk.reserve + std::min(disk.total / 20, ampleSpace))
        found.push_back({"disk-low", Warning,
                         "Only " + sizeText(disk.free) + " of disk space are free; puts are refused at " +
                             sizeText(disk.reserve)});
}

void checkBacklog(const QueueStatus& queue, const Trend& trend, Problems& found) {
    const std::uint64_t depth = queue.usage.messages;
    const auto add = [&](std::string_view kind, const std::string& text) {
        found.push_back({kind, Warning, queue.name + text, queue.name});
    };
    const bool pushed = queue.consumed || queue.transmits || !queue.routes.empty();
    if (queue.oldestAge >= (pushed ? oldBacklog : oldUnread))
        add("backlog-old", " holds " + counted(depth, "message") + ", and the oldest has waited for " +
                               ageText(queue.oldestAge));
    if (trend.risingMinutes >= growingMinutes && depth >= std::max(growingDepth, trend.markedDepth / 2))
        add("backlog-growing",
            " has grown for " + counted(trend.risingMinutes, "minute") + ", to " + counted(depth, "message"));
}

std::vector<Problem> findProblems(const Snapshot& now, const Running& running, const Drift& drift) {
    Problems found;
    checkDisk(now.disk, found);
    for (const LinkView& link : now.links)
        checkLink(link, found);
    for (const auto& certificate : running.certificates)
        checkCertificate(certificate, now.time, found);
    if (Broker* broker = running.broker.get()) {
        if (const SharedStore* shared = broker->sharedStore())
            checkDatabase(shared->status(), found);
        const auto topology = broker->engine().topology();
        for (const QueueStatus& queue : now.queues)
            checkQueue(queue, now.trendOf(queue.name), *broker, *topology, found);
    }
    for (const auto& file : drift.changedFiles)
        found.push_back(
            {"files-changed", Notice, file + " differs from what runs; reload to apply it", {}, {}, file});
    for (const auto& file : drift.changedPlugins)
        found.push_back({"restart-needed", Notice, file + " has changed; restart to use it", {}, {}, file});
    std::stable_sort(found.begin(), found.end(), [](const Problem& left, const Problem& right) {
        return left.severity < right.severity;
    });
    return found;
}

} // namespace waybill::admin
