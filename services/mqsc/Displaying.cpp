#include "container/Text.h"
#include "services/message/Broker.h"
#include "services/mqsc/Execution.h"
#include "services/net/Ascii.h"

#include <Poco/String.h>

#include <set>

/// DISPLAY.
namespace waybill::mqsc {
namespace {

using Attributes = std::vector<Attribute>;

/// What is displayed of one kind of object.
struct View {
    const Family& family;
    const char* id;
    std::string heading;
    /// Shown always, after the name.
    std::string_view summary;
    /// Keywords that only this view has.
    std::string_view own;
    /// Those after the name. None if the object is not of this view.
    std::function<std::optional<Attributes>(const Item&)> describe;
    Fault missing = faults::notFound;
};

Attribute number(const char* key, std::uint64_t value) {
    return {key, std::to_string(value), true};
}

/// A pattern may end in `*`.
bool matches(std::string_view text, std::string_view pattern) {
    return pattern.ends_with('*') ? text.starts_with(pattern.substr(0, pattern.size() - 1)) : text == pattern;
}

/// WHERE(KEY OPERATOR VALUE).
class Filter {
public:
    explicit Filter(const Parameter* where) {
        if (where == nullptr)
            return;
        if (where->values && where->values->size() == 3)
            _words = *where->values;
        if (_words.empty() || !isAmong(_words[1], "EQ NE LT GT LE GE LK NL"))
            throw Failure(faults::syntax, "Syntax error: a filter is an attribute, one of EQ NE LT GT LE GE "
                                          "LK NL, and a value, as in WHERE(CURDEPTH GT 0)");
    }

    std::string key() const { return _words.empty() ? "" : _words[0]; }

    bool passes(const Response& object) const {
        const Attribute* attribute = object.find(key());
        if (attribute == nullptr)
            return _words.empty();
        const std::string& relation = _words[1];
        if (relation == "LK" || relation == "NL")
            return matches(attribute->value, _words[2]) == (relation == "LK");
        if (attribute->isNumber && !parseDigits(_words[2]))
            throw Failure(faults::badValue,
                          "WHERE: " + key() + " is a number, and " + quote(_words[2]) + " is none");
        const auto order = attribute->isNumber ? parseDigits(attribute->value) <=> parseDigits(_words[2])
                                               : attribute->value <=> _words[2];
        return isAmong(relation, std::is_lt(order)   ? "NE LT LE"
                                 : std::is_gt(order) ? "NE GT GE"
                                                     : "EQ LE GE");
    }

private:
    std::vector<std::string> _words;
};

/// The attributes that a command asks for, or selects by.
struct Selection {
    std::set<std::string> keys;
    bool all = false;
    /// Such as TYPE(QLOCAL).
    Attributes conditions;

    Selection(const Command& command, const View& view, bool isGeneric) {
        for (const Parameter& parameter : command.parameters) {
            const std::string& key = parameter.key;
            if (key == "ALL") {
                all = true;
                continue;
            }
            if (key == "WHERE" || (key == "CURRENT" && &view.family == &channels))
                continue;
            check(key, view);
            const std::string value = parameter.values ? parameter.value() : "";
            const bool isType = key == "TYPE" || key == "CHLTYPE";
            if (!value.empty() && !equalsIgnoringCase(value, "ALL"))
                conditions.push_back(isType ? Attribute{view.family.typeKey, Poco::toUpper(value)}
                                            : Attribute{key, value});
            keys.insert(isType && !view.family.typeKey.empty() ? view.family.typeKey : key);
        }
        all = all || (keys.empty() && !isGeneric);
    }

    static void check(const std::string& key, const View& view) {
        if (key != view.family.nameKey && key != view.family.typeKey && key != "TYPE" &&
            !isAmong(key, view.own))
            requireKnown(key, view.family);
    }

    bool passes(const Response& object) const {
        return std::all_of(conditions.begin(), conditions.end(), [&](const Attribute& condition) {
            const Attribute* attribute = object.find(condition.key);
            return attribute == nullptr || matches(attribute->value, condition.value);
        });
    }
};

void show(const Execution& execution, const View& view) {
    const std::string pattern = &view.family == &manager ? "*" : execution.name();
    const bool isGeneric = pattern.ends_with('*');
    Selection selection(execution.command, view, isGeneric && &view.family != &manager);
    const Filter filter(execution.command.find("WHERE"));
    if (!filter.key().empty()) {
        Selection::check(filter.key(), view);
        selection.keys.insert(filter.key());
    }
    if (!isGeneric && view.missing.reasonCode == faults::notFound.reasonCode)
        execution.catalog.get(view.family, pattern);

    std::set<std::string> missed = selection.keys;
    const Catalog::Items& items = execution.catalog.all(view.family);
    for (auto item = items.lower_bound(pattern.substr(0, pattern.size() - (isGeneric ? 1 : 0)));
         item != items.end() && matches(item->first, pattern); ++item) {
        ++execution.examined;
        auto attributes = view.describe(item->second);
        if (!attributes)
            continue;
        Response object{view.id, view.heading, std::move(*attributes)};
        object.attributes.insert(object.attributes.begin(), {view.family.nameKey, item->first});
        for (const Attribute& attribute : object.attributes)
            missed.erase(attribute.key);
        if (!selection.passes(object) || !filter.passes(object))
            continue;
        std::erase_if(object.attributes, [&](const Attribute& attribute) {
            return !selection.all && attribute.key != view.family.nameKey &&
                   !isAmong(attribute.key, view.summary) && !selection.keys.contains(attribute.key);
        });
        execution.result.responses.push_back(std::move(object));
    }
    if (execution.result.responses.empty())
        throw Failure(view.missing, "No " + execution.command.type + " matches " + quote(pattern));
    execution.noteIgnored({missed.begin(), missed.end()});
}

QueueStatus statusOf(const Execution& execution, const Item& queue) {
    execution.requireStore();
    return execution.broker.engine().status(queue.entry.name()).value_or(QueueStatus());
}

Attributes definitionOf(const Execution& execution, const Item& item) {
    const ObjectType& type = *item.type;
    Attributes attributes;
    if (!type.family.typeKey.empty())
        attributes.push_back({type.family.typeKey, type.name});
    if (type.name == "QLOCAL") {
        const QueueStatus status = statusOf(execution, item);
        attributes.push_back(number("CURDEPTH", status.usage.messages));
        attributes.push_back(number("IPPROCS", status.waitingReaders));
    }
    for (const Mapping& mapping : type.attributes)
        attributes.push_back({mapping.key, mapping.get(item.entry), mapping.isNumber});
    if (type.name == "QALIAS")
        attributes.push_back(
            {"TARGTYPE", execution.catalog.find(topics, item.entry.field("target")) ? "TOPIC" : "QUEUE"});
    return attributes;
}

std::optional<Attributes> queueStatus(const Execution& execution, const Item& queue) {
    if (!isLocalQueue(queue.entry))
        return std::nullopt;
    const QueueStatus status = statusOf(execution, queue);
    return Attributes{{"TYPE", "QUEUE"},
                      number("CURDEPTH", status.usage.messages),
                      number("IPPROCS", status.waitingReaders),
                      number("MSGAGE", static_cast<std::uint64_t>(status.oldestAge / second)),
                      {"UNCOM", status.leased != 0 ? "YES" : "NO"}};
}

const char* wordFor(link::LinkState state) {
    using State = link::LinkState;
    return state == State::Paused     ? "STOPPED"
           : state == State::Retrying ? "RETRYING"
           : state == State::Stalled  ? "PAUSED"
                                      : "RUNNING";
}

std::optional<Attributes> channelStatus(const Execution& execution, const Item& channel) {
    const Entry& entry = channel.entry;
    if (entry.kind != Entry::Kind::Link)
        return std::nullopt;
    execution.requireStore();
    const auto live = execution.broker.links().status(entry.name());
    const auto pending = execution.pendingLinks.find(entry.name());
    const bool isPending = pending != execution.pendingLinks.end();
    if (!live && !isPending)
        return std::nullopt;
    const link::LinkStatus status = live.value_or(link::LinkStatus());
    const bool isStarting = !live || (isPending && pending->second == LinkChange::Started &&
                                      status.state == link::LinkState::Paused);
    if (!status.error.empty())
        execution.result.notes.push_back(quote(objectName(entry)) + ": " + status.error);
    return Attributes{{"CHLTYPE", "SDR"},
                      {"CONNAME", channel.type->find("CONNAME")->get(entry)},
                      number("MSGS", status.sent),
                      {"RQMNAME", status.server},
                      {"STATUS", isStarting ? "STARTING" : wordFor(status.state)},
                      {"XMITQ", entry.name()},
                      number("XQMSGSA", execution.depthOf(entry.name()))};
}

std::optional<Attributes> listenerStatus(const Execution& execution, const Item& listener) {
    if (listener.entry.field("enabled") != "true")
        return std::nullopt;
    Attributes attributes = definitionOf(execution, listener);
    attributes.insert(attributes.begin(), {"STATUS", "RUNNING"});
    return attributes;
}

} // namespace

void display(Execution& execution) {
    const Family& family = *familyNamed(execution.command.type);
    const ObjectType* only = typeNamed(execution.command.type);
    show(execution,
         {family, family.displayed, family.noun + " details.", family.typeKey, {}, [&](const Item& item) {
              return only == nullptr || only == item.type ? std::optional(definitionOf(execution, item))
                                                          : std::nullopt;
          }});
}

void displayStatus(Execution& execution) {
    const auto by = [&execution](auto describe) {
        return [&execution, describe](const Item& item) { return describe(execution, item); };
    };
    const std::string& type = execution.command.type;
    if (type == "QSTATUS") {
        show(execution,
             {queues, "AMQ8450I", "Queue status.", "TYPE CURDEPTH", "MSGAGE UNCOM", by(queueStatus)});
    } else if (type == "CHSTATUS") {
        show(execution, {channels, "AMQ8417I", "Channel status.", "CHLTYPE CONNAME RQMNAME STATUS XMITQ",
                         "MSGS RQMNAME STATUS XQMSGSA", by(channelStatus), faults::noChannelStatus});
    } else if (type == "LSSTATUS") {
        show(execution, {listeners, "AMQ8631I", "Listener status.", "STATUS", "STATUS", by(listenerStatus)});
    } else {
        show(execution, {manager, "AMQ8705I", "Queue manager status.", "STATUS", "STATUS", [](const Item&) {
                             return Attributes{{"STATUS", "RUNNING"}};
                         }});
    }
}

} // namespace waybill::mqsc
