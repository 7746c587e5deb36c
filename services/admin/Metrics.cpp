#include "services/admin/Metrics.h"

#include "container/Text.h"
#include "services/admin/Reports.h"

namespace waybill::admin {
namespace {

/// Bytes that are not UTF-8 become escapes, so that different names stay different.
std::string label(std::string_view name, std::string_view value) {
    std::string text = std::string(name) + "=\"";
    for (const char c : isUtf8Text(value) ? std::string(value) : escapeForLog(value, value.size() * 4)) {
        if (c == '\\' || c == '"' || c == '\n')
            text += '\\';
        text += c == '\n' ? 'n' : c;
    }
    return text + '"';
}

class Exposition {
public:
    /// A name that ends in `_total` is a counter's, and any other a gauge's.
    void family(std::string_view name, std::string_view help) {
        _name = std::string("waybill_").append(name);
        text.append("# HELP ").append(_name).append(" ").append(help).append("\n# TYPE ").append(_name);
        text.append(name.ends_with("_total") ? " counter\n" : " gauge\n");
    }

    /// A family of seconds takes milliseconds.
    void sample(std::string_view labels, std::uint64_t value) {
        text.append(_name);
        if (!labels.empty())
            text.append("{").append(labels).append("}");
        text += ' ';
        text += _name.ends_with("_seconds") ? secondsText(static_cast<Millis>(value)) : std::to_string(value);
        text += '\n';
    }

    void single(std::string_view name, std::string_view help, std::uint64_t value) {
        family(name, help);
        sample({}, value);
    }

    std::string text;

private:
    std::string _name;
};

/// Adds families that have a sample for each of the items.
template <typename Item>
class PerItem {
public:
    PerItem(Exposition& out, const std::vector<const Item*>& items, std::string (*labelOf)(const Item&))
        : _out(out) {
        for (const Item* item : items)
            _items.emplace_back(item, labelOf(*item));
    }

    void add(std::string_view name, std::string_view help,
             const std::function<std::uint64_t(const Item&)>& value) {
        _out.family(name, help);
        for (const auto& [item, labels] : _items)
            _out.sample(labels, value(*item));
    }

private:
    Exposition& _out;
    std::vector<std::pair<const Item*, std::string>> _items;
};

void addQueues(Exposition& out, const Snapshot& now) {
    using Queue = const QueueStatus&;
    PerItem<QueueStatus> queues(out, allOf(now.queues), [](Queue q) { return label("queue", q.name); });
    queues.add("queue_messages", "Messages in the queue.", [](Queue q) { return q.usage.messages; });
    queues.add("queue_bytes", "The size of their bodies.", [](Queue q) { return q.usage.bytes; });
    queues.add("queue_delayed_messages", "Those that are not yet due.", &QueueStatus::delayed);
    queues.add("queue_leased_messages", "Those that are being worked on.", &QueueStatus::leased);
    queues.add("queue_oldest_age_seconds", "How long the oldest has waited.", &QueueStatus::oldestAge);
    queues.add("queue_paused", "1 if puts or delivery are paused.",
               [](Queue q) { return q.pauses.puts || q.pauses.delivery; });
    queues.add("queue_added_total", "Messages that entered.", [](Queue q) { return q.counters.added; });
    queues.add("queue_completed_total", "Messages that were consumed or forwarded.",
               [](Queue q) { return q.counters.completed; });
    queues.add("queue_retried_total", "Failed calls of consumers.",
               [](Queue q) { return q.counters.retried; });
    queues.add("queue_expired_total", "Messages that expired.", [](Queue q) { return q.counters.expired; });
    queues.add("queue_dead_lettered_total", "Messages that became dead letters.",
               [](Queue q) { return q.counters.deadLettered; });
}

void addLinks(Exposition& out, const Snapshot& now) {
    using Link = const LinkView&;
    PerItem<LinkView> links(out, allOf(now.links), [](Link l) { return label("link", l.name); });
    links.add("link_down", "1 if it fails or has stalled.", &LinkView::isDown);
    links.add("link_paused", "1 if it is paused.", &LinkView::isPaused);
    links.add("link_waiting_messages", "Messages that wait for it.",
              [](Link l) { return l.backlog.messages; });
    links.add("link_oldest_age_seconds", "How long the oldest has waited.", &LinkView::oldestAge);
    links.add("link_sent_total", "Messages that the other server confirmed.", [](Link l) { return l.sent; });
}

} // namespace

std::string metricsText(const Call& call) {
    const auto now = call.snapshot();
    Exposition out;
    out.family("info", "The server's id and version.");
    out.sample(label("server", call.running.serverId) + ',' + label("version", WAYBILL_VERSION), 1);
    out.single("start_time_seconds", "When the server started.", call.monitor.startTime());
    if (call.running.broker && call.broker().sharedStore())
        out.single("active", "1 if this server holds the store that it shares.",
                   call.engine().availability() == Status::Ok);
    out.single("disk_free_bytes", "Free space on the disk of the data directory.", now->disk.free);
    out.single("disk_size_bytes", "The size of that disk.", now->disk.total);
    out.single("disk_reserve_bytes", "The free space below which puts are refused.", now->disk.reserve);

    std::map<std::pair<std::string_view, Problem::Severity>, std::uint64_t> counts;
    for (const Problem& problem : now->problems)
        ++counts[{problem.kind, problem.severity}];
    out.family("problems", "What the overview lists.");
    for (const auto& [key, count] : counts)
        out.sample(label("kind", key.first) + ',' + label("severity", nameOf(key.second)), count);

    out.family("certificate_expiry_timestamp_seconds", "When a certificate or an authority expires.");
    for (const auto& [file, time] : call.running.certificates)
        out.sample(label("file", file.native()), time * second);
    addQueues(out, *now);
    addLinks(out, *now);
    return std::move(out.text);
}

} // namespace waybill::admin
