#include "container/Text.h"
#include "container/TypeRegistry.h"
#include "container/edit/FileReplacement.h"
#include "plugins/sdk/Binding.h"
#include "services/admin/Editing.h"
#include "services/admin/Input.h"
#include "services/admin/Reports.h"
#include "services/admin/Wording.h"
#include "services/message/MessageService.h"
#include "services/message/QueueDefinitions.h"
#include "services/message/edit/DefinitionEdit.h"
#include "services/net/Ascii.h"

namespace waybill::admin {
namespace {

using Kind = Entry::Kind;
using Id = DefinitionEdit::Id;
using Entries = std::vector<Entry>;

const std::map<Kind, std::string_view> queueTypes{
    {Kind::Queue, "queue"},      {Kind::ConsumerQueue, "consumer"}, {Kind::TransmissionQueue, "transmission"},
    {Kind::AliasQueue, "alias"}, {Kind::RemoteQueue, "remote"},     {Kind::ServerAlias, "server-alias"}};
constexpr std::array queueNumbers{"maxDepth", "maxBytes", "maxMessageSize", "concurrency", "maxAttempts"};

std::uint64_t numberIn(const Fields& fields, const std::string& key) {
    return parseDigits(fieldOf(fields, key)).value_or(0);
}

std::string whyReadOnly(const Location& where) {
    return waybill::whyReadOnly(std::filesystem::weakly_canonical(where.file));
}

void describeAddress(Json& json, const Fields& address) {
    json.text("protocol", fieldOf(address, "protocol") == "https" ? "https" : "http");
    json.text("host", fieldOf(address, "host")).number("port", numberIn(address, "port"));
}

/// `address` with what the input gives.
Fields changedAddress(Fields address, const Input& input) {
    address["host"] = input.requiredText("host");
    if (!input.number("port"))
        throw HttpError(400, "'port' is missing");
    address["port"] = std::to_string(*input.number("port"));
    if (const auto protocol = input.text("protocol"))
        address["protocol"] = *protocol == "http" ? "" : *protocol;
    return address;
}

/// The name of the link that a route uses.
std::string linkOf(const Entry& route) {
    if (route.addresses.empty())
        return route.field("link");
    const std::string& host = fieldOf(route.addresses.front(), "host");
    return (host.find(':') == std::string::npos ? host : '[' + host + ']') + ':' +
           fieldOf(route.addresses.front(), "port");
}

std::vector<Id> idsWhere(const DefinitionEdit& definitions, const std::function<bool(const Entry&)>& test) {
    std::vector<Id> ids;
    for (Id id = 0; id < definitions.entries().size(); ++id)
        if (const auto& entry = definitions.entries()[id]; entry && test(*entry))
            ids.push_back(id);
    return ids;
}

std::vector<Id> routesOf(const DefinitionEdit& definitions, const std::string& queue) {
    return idsWhere(definitions,
                    [&](const Entry& each) { return each.kind == Kind::Route && each.name() == queue; });
}

std::optional<Id> queueNamed(const DefinitionEdit& definitions, const std::string& name) {
    const auto ids = idsWhere(definitions, [&](const Entry& each) {
        return queueTypes.contains(each.kind) && each.name() == name;
    });
    return ids.empty() ? std::nullopt : std::optional(ids.front());
}

ApiReply look(Call& call, const std::function<void(Json&, const Plan&, const Entries&)>& write) {
    std::shared_ptr<const Plan> plan;
    call.onConfiguration([&](RunningConfiguration& running) {
        plan = running.plan();
        return ApiReply();
    });
    Json json;
    write(json, *plan, entriesOf(*plan));
    return ApiReply::json(json.finish());
}

ApiReply define(Call& call, const std::function<void(DefinitionEdit&)>& change) {
    return edit(call, [&](ConfigEdit& files) {
        DefinitionEdit definitions(files);
        change(definitions);
    });
}

void refuseIfTaken(const Call& call, bool taken) {
    if (taken && call.flag("create"))
        throw HttpError(409, quote(call.arguments.front()) + " exists already");
}

void refuseIfHolding(const Call& call, std::uint64_t messages) {
    if (call.flag("force"))
        return;
    if (const Status status = call.engine().availability(); isAbsence(status))
        throw ApiError(503, codeOf(status),
                       "whether " + quote(call.arguments.front()) + " has messages is not known, as " +
                           std::string(describe(status)) +
                           "; 'force' removes it from this server's files and leaves any messages");
    if (messages != 0)
        throw HttpError(409, quote(call.arguments.front()) + " still has " + counted(messages, "message") +
                                 "; with 'force' they stay on disk until it returns or they are purged");
}

ApiReply getQueue(Call& call) {
    const std::string& name = call.arguments.front();
    return look(call, [&](Json& json, const Plan& plan, const Entries& all) {
        const auto own = selected(
            all, [&](const Entry& each) { return queueTypes.contains(each.kind) && each.name() == name; });
        const auto routes =
            selected(all, [&](const Entry& each) { return each.kind == Kind::Route && each.name() == name; });
        if (own.empty())
            call.queue();
        const Entry entry = own.empty() ? Entry() : *own.front();
        json.text("name", name).text("description", entry.field("description"));
        json.text("type", !own.empty() ? queueTypes.at(entry.kind) : routes.empty() ? "implied" : "route");
        if (const Location& where = own.empty() && !routes.empty() ? routes.front()->where : entry.where;
            where.line != 0)
            json.text("file", nameOf(where.file, plan))
                .number("line", where.line)
                .textIfAny("readOnly", whyReadOnly(where));
        for (const char* key : queueNumbers)
            json.number(key, numberIn(entry.fields, key));
        json.objects("consumers", entry.consumers, [&](const ConsumerEntry& each) {
            json.text("class", each.className).text("method", each.method);
        });
        json.objects("routes", routes, [&](const Entry* route) {
            if (route->addresses.empty())
                json.text("link", linkOf(*route));
            else
                describeAddress(json, route->addresses.front());
        });
    });
}

/// Consumers of one class are matched by their order. With fewer of them, one might get another's settings.
void refuseAmbiguity(const std::vector<ConsumerEntry>& before, const std::vector<ConsumerEntry>& after) {
    for (const ConsumerEntry& consumer : before) {
        const auto isAlike = [&](const ConsumerEntry& other) {
            return other.className == consumer.className && !other.isNew;
        };
        const auto kept = std::count_if(after.begin(), after.end(), isAlike);
        if (kept != 0 && kept < std::count_if(before.begin(), before.end(), isAlike))
            throw HttpError(409,
                            "the queue has several consumers of the class " + quote(consumer.className) +
                                ", each with its own settings; edit the file to remove only some of them");
    }
}

Entry changedQueue(Entry entry, const Input& input) {
    if (const auto description = input.text("description"))
        entry.fields["description"] = *description;
    if (const auto consumers = input.objects("consumers", {"class", "method", "settings", "new"})) {
        entry.consumers.clear();
        for (const Input& each : *consumers)
            entry.consumers.push_back({each.requiredText("class"), each.requiredText("method"),
                                       each.texts("settings"), each.flag("new").value_or(false)});
    }
    for (const char* key : queueNumbers)
        if (const auto value = input.number(key); value && *value != numberIn(entry.fields, key))
            entry.fields[key] = *value == 0 ? "" : std::to_string(*value);
    if (entry.kind == Kind::Queue && !entry.consumers.empty())
        entry.kind = Kind::ConsumerQueue;
    if (entry.kind == Kind::Queue) {
        entry.fields.erase("concurrency");
        entry.fields.erase("maxAttempts");
    }
    return entry;
}

/// Routes are tried in the order of the files, so each keeps its place and takes the new target.
void replaceRoutes(DefinitionEdit& definitions, const std::string& queue, const std::vector<Input>& wanted) {
    const auto old = routesOf(definitions, queue);
    bool inPlace = true;
    for (std::size_t index = 0; index < std::max(old.size(), wanted.size()); ++index) {
        const auto link = index < wanted.size() ? wanted[index].text("link") : std::nullopt;
        inPlace = inPlace && index < std::min(old.size(), wanted.size()) &&
                  definitions.entries()[old[index]]->addresses.empty() == link.has_value();
        if (!inPlace && index < old.size())
            definitions.remove(old[index]);
        if (index >= wanted.size())
            continue;

        Entry route = inPlace ? *definitions.entries()[old[index]] : Entry{Kind::Route, {{"name", queue}}};
        if (link)
            route.fields["link"] = *link;
        else
            route.addresses = {changedAddress(inPlace ? route.addresses.front() : Fields(), wanted[index])};
        if (inPlace)
            definitions.change(old[index], route);
        else
            definitions.add(route);
    }
}

ApiReply putQueue(Call& call) {
    const std::string& name = call.arguments.front();
    Input::Known known{"name", "type", "file", "line", "readOnly", "description", "consumers", "routes"};
    known.insert(known.end(), queueNumbers.begin(), queueNumbers.end());
    const Input input = Input::parse(call.request.body.bytes(), known);
    const auto routes = input.objects("routes", {"protocol", "host", "port", "link"});

    return define(call, [&](DefinitionEdit& definitions) {
        const auto id = queueNamed(definitions, name);
        const bool implied = call.engine().topology()->queues.contains(name);
        refuseIfTaken(call, id || implied);
        const Entry before = id ? *definitions.entries()[*id] : Entry{Kind::Queue, {{"name", name}}};
        const Entry after = changedQueue(before, input);
        refuseAmbiguity(before.consumers, after.consumers);
        const bool hasSettings =
            !after.consumers.empty() ||
            std::any_of(after.fields.begin(), after.fields.end(), [&](const auto& field) {
                return after.field(field.first) != before.field(field.first);
            });
        if (id)
            definitions.change(*id, after);
        else if (!implied || hasSettings ||
                 (routes && routes->empty() && !routesOf(definitions, name).empty()))
            definitions.add(after);
        if (routes)
            replaceRoutes(definitions, name, *routes);
    });
}

ApiReply removeQueue(Call& call) {
    const std::string& name = call.arguments.front();
    return define(call, [&](DefinitionEdit& definitions) {
        auto ids = routesOf(definitions, name);
        if (const auto id = queueNamed(definitions, name))
            ids.push_back(*id);
        if (ids.empty())
            throw HttpError(409, quote(call.queue()) +
                                     " is not defined in MessageService's XML; a table's row, a "
                                     "link or the server itself makes it");
        refuseIfHolding(call, call.engine().status(name).value_or(QueueStatus()).usage.messages);
        for (const Id id : ids)
            definitions.remove(id);
    });
}

ApiReply getLinks(Call& call) {
    return look(call, [&](Json& json, const Plan& /*plan*/, const Entries& all) {
        struct Shown {
            const Entry* first = nullptr;
            std::vector<std::string> routes;
        };
        std::map<std::string, Shown> links;
        std::string readOnly;
        for (const Entry& entry : all) {
            if (entry.addresses.empty())
                continue;
            Shown& link = links[entry.kind == Kind::Route ? linkOf(entry) : entry.name()];
            if (!link.first && readOnly.empty())
                readOnly = whyReadOnly(entry.where);
            link.first = link.first ? link.first : &entry;
            if (entry.kind == Kind::Route)
                link.routes.push_back(entry.name());
        }
        json.textIfAny("readOnly", readOnly).objects("links", links, [&](const auto& link) {
            json.text("name", link.first).text("description", link.second.first->field("description"));
            describeAddress(json, link.second.first->addresses.front());
            if (!link.second.routes.empty())
                json.texts("routes", link.second.routes);
        });
    });
}

/// The Link of that name, or else the routes that make one.
std::vector<Id> partsOfLink(const Call& call, const DefinitionEdit& definitions) {
    const std::string& name = call.arguments.front();
    return idsWhere(definitions, [&](const Entry& each) {
        return !each.addresses.empty() && (each.kind == Kind::Route ? linkOf(each) : each.name()) == name;
    });
}

ApiReply putLink(Call& call) {
    const Input input = Input::parse(call.request.body.bytes(),
                                     {"name", "routes", "protocol", "host", "port", "description"});
    return define(call, [&](DefinitionEdit& definitions) {
        const auto changed = [&](Entry entry) {
            entry.addresses.front() = changedAddress(entry.addresses.front(), input);
            if (const auto description = input.text("description"); description && entry.kind == Kind::Link)
                entry.fields["description"] = *description;
            return entry;
        };
        const auto ids = partsOfLink(call, definitions);
        refuseIfTaken(call, !ids.empty());
        for (const Id id : ids)
            definitions.change(id, changed(*definitions.entries()[id]));
        if (ids.empty())
            definitions.add(changed({Kind::Link, {{"name", call.arguments.front()}}, {Fields()}}));
    });
}

ApiReply removeLink(Call& call) {
    return define(call, [&](DefinitionEdit& definitions) {
        const auto ids = partsOfLink(call, definitions);
        if (ids.empty())
            throw HttpError(404, "MessageService's XML defines no link " + quote(call.arguments.front()));
        std::uint64_t waiting = 0;
        for (const Id id : ids) {
            waiting += call.engine()
                           .status(definitions.entries()[id]->name())
                           .value_or(QueueStatus())
                           .usage.messages;
            definitions.remove(id);
        }
        refuseIfHolding(call, waiting);
    });
}

void describeClass(Json& json, const Type& type) {
    const auto named = [&](const auto* each) {
        json.text("name", each->name).text("description", each->doc);
    };
    const auto settings = type.members(Member::Kind::Setter);
    std::vector<std::string> localOnly;
    for (const Member* setting : settings)
        if (setting->reachesHost)
            localOnly.push_back(setting->name);
    json.text("class", type.shortName())
        .text("description", type.doc())
        .flag("reachesHost", type.reachesHost());
    json.objects("methods", type.handlers(), named)
        .objects("settings", settings, named)
        .texts("localOnly", localOnly);
}

ApiReply getClasses(Call& call) {
    return call.onConfiguration([](RunningConfiguration& running) {
        auto types = running.edit().before().types;
        const auto consumers = selected(types->all(), [](const auto& type) {
            return type->isA(typeid(sdk::Consumer)) && !type->handlers().empty();
        });
        Json json;
        json.objects("classes", consumers, [&](const auto* type) { describeClass(json, **type); });
        return ApiReply::json(json.finish());
    });
}

/// Those that are numbers, as they run.
std::map<std::string, std::uint64_t> numberSettings(const Call& call, const Plan& plan) {
    call.broker();
    const auto queues = plan.find<QueueDefinitions>();
    return {{"threads", plan.find<ConsumerSettings>()->threads},
            {"defaultWaitTime", queues->waitTime.value},
            {"queueInterval", queues->retry.interval}};
}

ApiReply getSettings(Call& call) {
    return call.onConfiguration([&](RunningConfiguration& running) {
        Json json;
        for (const auto& [name, value] : numberSettings(call, *running.plan()))
            json.number(name.c_str(), value);
        json.flag("verbose", call.engine().topology()->verbose);
        const Entries all = entriesOf(*running.plan());
        const auto remotes =
            selected(all, [](const Entry& each) { return each.kind == Kind::RemoteInterface; });
        json.object("remoteInterface", [&] {
            json.flag("enabled", !remotes.empty() && remotes.front()->field("enabled") == "true");
            if (remotes.empty())
                return;
            const Entry& remote = *remotes.front();
            json.text("address", remote.field("address")).number("port", numberIn(remote.fields, "port"));
            json.textIfAny("protocol", remote.field("protocol"));
        });
        const ConfigEdit files = running.edit();
        for (const Object& service : files.before().configuration.services)
            if (service.type().name() == messageServiceClass)
                json.textIfAny("readOnly", whyReadOnly(service.where()));
        return ApiReply::json(json.finish());
    });
}

void changeRemoteInterface(DefinitionEdit& definitions, const Input& input) {
    const auto ids =
        idsWhere(definitions, [](const Entry& each) { return each.kind == Kind::RemoteInterface; });
    Entry remote = ids.empty() ? Entry{Kind::RemoteInterface, {{"address", "127.0.0.1"}}}
                               : *definitions.entries()[ids.front()];
    for (const char* key : {"address", "protocol"})
        if (const auto value = input.text(key))
            remote.fields[key] = *value;
    if (const auto port = input.number("port"))
        remote.fields["port"] = std::to_string(*port);
    if (const auto enabled = input.flag("enabled"))
        remote.fields["enabled"] = *enabled ? "true" : "false";

    if (!ids.empty())
        return definitions.change(ids.front(), remote);
    if (remote.field("enabled") != "true")
        return;
    if (remote.field("port").empty())
        throw HttpError(400, "the remote interface needs a 'port'");
    definitions.add(remote);
}

ApiReply putSettings(Call& call) {
    const Input input =
        Input::parse(call.request.body.bytes(), {"threads", "defaultWaitTime", "queueInterval", "verbose",
                                                 "remoteInterface", "readOnly"});
    return edit(call, [&](ConfigEdit& files) {
        DefinitionEdit definitions(files);
        // One that stays may come from a <Property>, which must not be touched.
        const Plan& plan = *files.before().configuration.plan;
        for (const auto& [name, value] : numberSettings(call, plan))
            if (const auto wanted = input.number(name); wanted && *wanted != value)
                definitions.setService(name, std::to_string(*wanted));
        if (const auto verbose = input.flag("verbose");
            verbose && *verbose != plan.find<ConsumerSettings>()->verbose)
            definitions.setService("verbose", *verbose ? "true" : "false");
        if (const auto remote = input.object("remoteInterface", {"enabled", "address", "port", "protocol"}))
            changeRemoteInterface(definitions, *remote);
    });
}

} // namespace

void addDefinitionRoutes(std::vector<Route>& all) {
    using enum Permission;
    constexpr std::string_view queue = "/api/v1/definitions/queues/{queue}";
    constexpr std::string_view link = "/api/v1/definitions/links/{link}";
    constexpr std::string_view settings = "/api/v1/definitions/settings";
    all.push_back({"GET", queue, Look, {}, getQueue});
    all.push_back({"PUT", queue, Configure, {"preview", "create"}, putQueue, "define queue"});
    all.push_back({"DELETE", queue, Configure, {"preview", "force"}, removeQueue, "remove queue"});
    all.push_back({"GET", "/api/v1/definitions/consumer-classes", Look, {}, getClasses});
    all.push_back({"GET", "/api/v1/definitions/links", Look, {}, getLinks});
    all.push_back({"PUT", link, Configure, {"preview", "create"}, putLink, "define link"});
    all.push_back({"DELETE", link, Configure, {"preview", "force"}, removeLink, "remove link"});
    all.push_back({"GET", settings, Look, {}, getSettings});
    all.push_back({"PUT", settings, Configure, {"preview"}, putSettings, "change settings"});
}

} // namespace waybill::admin
