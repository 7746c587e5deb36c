#include "services/admin/Call.h"

#include "container/Text.h"
#include "services/message/HttpMessages.h"
#include "services/net/Ascii.h"
#include "services/queue/Resolution.h"

namespace waybill::admin {
namespace {

constexpr std::size_t maxIds = 500;

} // namespace

void check(Status status) {
    if (status == Status::Ok)
        return;
    const int code = httpStatusOf(status);
    // What the engine refuses for good, with no status of its own, is the caller's mistake.
    throw ApiError(status == Status::Unknown ? 0
                   : code == 500             ? 422
                                             : code,
                   codeOf(status), std::string(describe(status)));
}

MessageId parseId(std::string_view text) {
    const auto id = MessageId::parse(text);
    if (!id)
        throw HttpError(400, "a message id has 48 hexadecimal digits; found " + quote(text));
    return *id;
}

void Call::require(Permission permission) const {
    caller.require(permission);
}

Broker& Call::broker() const {
    if (!running.broker)
        throw HttpError(404, "this server has no MessageService");
    return *running.broker;
}

std::string Call::queue() const {
    const std::string& name = arguments.front();
    const auto topology = engine().topology();
    std::string behind = queueBehind(*topology, name);
    if (const auto status = engine().status(behind);
        status &&
        (status->declared || status->usage.messages != 0 || status->pauses.puts || status->pauses.delivery))
        return behind;
    if (topology->remotes.contains(behind) || topology->topics.contains(behind))
        throw HttpError(404, quote(name) + " holds no messages itself; 'resolve' shows where they go");
    std::vector<std::string> known;
    known.reserve(topology->queues.size());
    for (const auto& other : topology->queues)
        known.push_back(other.first);
    std::sort(known.begin(), known.end());
    throw HttpError(404, "there is no queue " + quote(name) + suggestion(name, std::move(known)));
}

Status Call::visitStore() const {
    // An empty commit has the thread do a round, and syncs nothing.
    return await<Status>([&](auto done) { engine().commit({}, done); });
}

ApiReply Call::onConfiguration(const std::function<ApiReply(RunningConfiguration&)>& task) const {
    auto packaged = std::make_shared<std::packaged_task<ApiReply(RunningConfiguration&)>>(task);
    auto result = packaged->get_future();
    program.withConfiguration(
        [kept = std::move(packaged)](RunningConfiguration& configuration) { (*kept)(configuration); });
    return result.get();
}

std::vector<std::string> Call::texts(std::string_view parameter) const {
    std::vector<std::string> values;
    for (const auto& given : target.query)
        if (given.name == parameter)
            values.push_back(given.value);
    return values;
}

std::optional<std::string> Call::text(std::string_view parameter) const {
    auto values = texts(parameter);
    if (values.size() > 1)
        throw HttpError(400, quote(parameter) + " is given twice");
    return values.empty() ? std::nullopt : std::optional(std::move(values.front()));
}

bool Call::flag(std::string_view parameter) const {
    const auto value = text(parameter);
    return value && (value->empty() || choice(parameter, {"true", "false"}) == "true");
}

std::optional<std::uint64_t> Call::number(std::string_view parameter) const {
    const auto value = text(parameter);
    if (value && !parseDigits(*value))
        throw HttpError(400, quote(parameter) + " is a whole number; found " + quote(*value));
    return value ? parseDigits(*value) : std::nullopt;
}

std::optional<Millis> Call::duration(std::string_view parameter) const {
    const auto value = text(parameter);
    if (value && !parseSeconds(*value))
        throw HttpError(400, quote(parameter) + " wants seconds, such as 30 or 0.5; found " + quote(*value));
    return value ? parseSeconds(*value) : std::nullopt;
}

std::string_view Call::choice(std::string_view parameter,
                              std::initializer_list<std::string_view> choices) const {
    const auto value = text(parameter);
    for (const std::string_view known : choices)
        if (!value || *value == known)
            return known;
    throw HttpError(400, quote(parameter) + " cannot be " + quote(*value) +
                             suggestion(*value, {choices.begin(), choices.end()}));
}

std::vector<Selector> Call::selectors() const {
    const Selector common{.correlationId = text("correlationId"), .namePattern = text("name")};
    const auto ids = texts("id");
    if (ids.size() > maxIds)
        throw HttpError(400, "one request takes up to " + std::to_string(maxIds) + " ids");
    std::vector<Selector> all(std::max<std::size_t>(ids.size(), 1), common);
    for (std::size_t index = 0; index < ids.size(); ++index)
        all[index].id = parseId(ids[index]);
    return all;
}

Selector Call::selector() const {
    auto all = selectors();
    if (all.size() > 1)
        throw HttpError(400, "'id' is given twice");
    return std::move(all.front());
}

const std::vector<Route>& routes() {
    static const std::vector<Route> all = [] {
        std::vector<Route> gathered;
        for (const auto add : {addServerRoutes, addQueueRoutes, addMessageRoutes, addLinkRoutes,
                               addDefinitionRoutes, addFileRoutes, addMqscRoutes, addBackupRoutes})
            add(gathered);
        return gathered;
    }();
    return all;
}

} // namespace waybill::admin
