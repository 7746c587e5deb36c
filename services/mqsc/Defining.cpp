#include "container/Text.h"
#include "services/message/Broker.h"
#include "services/message/Checks.h"
#include "services/mqsc/Execution.h"
#include "services/net/Ascii.h"

#include <Poco/String.h>

/// DEFINE, ALTER and DELETE. What a script is likely to get wrong is refused here, in MQSC's words; the check
/// of the whole configuration finds the rest.
namespace waybill::mqsc {
namespace {

using Kind = Entry::Kind;

/// Keywords that say how a command works, and are no attributes.
constexpr std::string_view ofDefine = "REPLACE NOREPLACE LIKE FORCE NOFORCE";
constexpr std::string_view ofAlter = "FORCE NOFORCE";
const std::string baseTopic = "SYSTEM.BASE.TOPIC";

/// The queue whose attributes a new one of that type gets, if someone has defined it.
std::string defaultsFor(const ObjectType& type) {
    return "SYSTEM.DEFAULT." + type.name.substr(1) + ".QUEUE";
}

bool isOfDefaults(const std::string& name) {
    return name.starts_with("SYSTEM.DEFAULT.") || name.starts_with("SYSTEM.DEF.") || name == baseTopic;
}

/// Null for an object that has no counterpart here; the command has been reported as ignored then.
const ObjectType* typeToWrite(const Execution& execution) {
    const Command& command = execution.command;
    if (const Family& family = *familyNamed(command.type);
        &family != &queues && &family != &manager && isOfDefaults(execution.name()) &&
        !execution.catalog.find(family, execution.name())) {
        refuseRestrictions(command, family, nullptr);
        execution.ignore("only queues take their defaults from an object here");
        return nullptr;
    }
    if (command.type != "CHANNEL")
        return typeNamed(command.type);
    const std::string kind = Poco::toUpper(command.valueOf("CHLTYPE"));
    if (kind.empty() && command.verb == "ALTER")
        return execution.object().type;
    if (isAmong(kind, "SDR RCVR"))
        return typeNamed(kind);
    if (!isAmong(kind, "SVR RQSTR SVRCONN CLNTCONN CLUSSDR CLUSRCVR AMQP MQTT"))
        throw Failure(faults::syntax,
                      "Syntax error: a channel needs a type, such as CHLTYPE(SDR) or CHLTYPE(RCVR)");
    refuseRestrictions(command, channels, nullptr);
    execution.ignore("there are no channels of the type " + kind + " here, only SDR and RCVR");
    return nullptr;
}

/// The attributes that the command gives and that are honoured. The others are reported.
Fields givenAttributes(const Execution& execution, const ObjectType& type, std::string_view modifiers) {
    refuseRestrictions(execution.command, type.family, &type);
    Fields given;
    std::vector<std::string> ignored;
    for (const Parameter& parameter : execution.command.parameters) {
        const std::string& key = parameter.key;
        const Mapping* mapping = type.find(key);
        if (isAmong(key, modifiers) || (key == "CHLTYPE" && &type.family == &channels) ||
            (key == "TARGTYPE" && type.name == "QALIAS") || (key == "TOPICOBJ" && type.name == "SUB"))
            continue;
        if (mapping == nullptr) {
            requireKnown(key, type.family);
            ignored.push_back(key);
        } else if (mapping->set) {
            given[key] = parameter.value();
        } else if (const std::string only = mapping->get(type.fresh);
                   !equalsIgnoringCase(parameter.value(), only)) {
            ignored.push_back(std::string(key).append(" (it is always ").append(only).append(")"));
        }
    }
    if (const std::string topic = execution.command.valueOf("TOPICOBJ");
        !topic.empty() && topic != baseTopic) {
        std::string& pattern = given["TOPICSTR"];
        pattern.insert(0, execution.catalog.get(topics, topic).entry.field("topic") +
                              (pattern.empty() ? "" : "/"));
    }
    execution.noteIgnored(ignored);
    return given;
}

/// What is not given comes from the model.
void assign(Entry& entry, const ObjectType& type, const Fields& given, const Entry& model) {
    for (const Mapping& mapping : type.attributes) {
        const auto found = given.find(mapping.key);
        const std::string value = found != given.end() ? found->second : mapping.get(model);
        try {
            if (mapping.set && value != mapping.get(entry))
                mapping.set(entry, value);
        } catch (const std::invalid_argument& error) {
            throw Failure(faults::badValue, mapping.key + ": " + error.what());
        }
    }
}

void require(bool isGiven, const char* key) {
    if (!isGiven)
        throw Failure(faults::badValue, std::string(key) + " must be given, and not be blank");
}

void checkSender(Catalog& catalog, const Entry& link) {
    require(!link.addresses.empty(), "CONNAME");
    require(!link.name().empty(), "XMITQ");
    const Item* queue = catalog.find(queues, link.name());
    if ((queue != nullptr && queue->entry.kind != Kind::TransmissionQueue) ||
        catalog.find(topics, link.name()))
        throw Failure(faults::wrongType,
                      "XMITQ: " + quote(link.name()) + " is no local queue with USAGE(XMITQ)");
    if (const std::string* other = catalog.channelOf(link.name());
        other != nullptr && *other != objectName(link))
        throw Failure(faults::inUse,
                      "XMITQ: " + quote(link.name()) + " is that of the channel " + quote(*other));
}

void checkQueue(const Execution& execution, const Item* existing, const Entry& queue) {
    if (queue.name() == deadLetterQueue)
        throw Failure(faults::inUse, "The dead-letter queue takes no settings");
    const bool transmits = queue.kind == Kind::TransmissionQueue;
    if (const std::string* channel = execution.catalog.channelOf(queue.name());
        channel != nullptr && !transmits)
        throw Failure(faults::inUse,
                      quote(queue.name()) + " needs USAGE(XMITQ) for the channel " + quote(*channel));
    if (existing != nullptr && transmits != (existing->entry.kind == Kind::TransmissionQueue) &&
        execution.depthOf(queue.name()) != 0)
        throw Failure(faults::notEmpty, "USAGE cannot change while the queue holds messages");
}

void check(const Execution& execution, const Item* existing, const Entry& entry, const Family& family) {
    Catalog& catalog = execution.catalog;
    if ((&family == &queues && catalog.find(topics, entry.name())) ||
        (&family == &topics && catalog.find(queues, entry.name())))
        throw Failure(faults::exists,
                      "Queues and topics share their names here, and " + quote(entry.name()) + " is taken");
    if (&family == &queues) {
        checkQueue(execution, existing, entry);
    } else if (&family == &topics) {
        require(!entry.field("topic").empty(), "TOPICSTR");
    } else if (&family == &subscriptions) {
        require(!entry.field("pattern").empty(), "TOPICSTR or TOPICOBJ");
        require(!entry.field("queue").empty(), "DEST");
        if (entry.field("server").empty() || entry.field("server") == catalog.queueManager().entry.name())
            catalog.get(queues, entry.field("queue"));
    } else if (&family == &channels && entry.kind == Kind::Link) {
        checkSender(catalog, entry);
    }
}

bool isStandby(const Execution& execution) {
    return execution.broker.engine().availability() == Status::Standby;
}

/// For the transmission queue that a sender leaves. One that came with the sender would go with it.
void keepMessages(const Execution& execution, const std::string& name) {
    // One with a definition of its own stays in any case, so a standby need not know what it holds.
    const Item* defined = execution.catalog.find(queues, name);
    if ((isStandby(execution) && defined != nullptr && defined->id) || execution.depthOf(name) == 0)
        return;
    if (const Item& queue = execution.catalog.get(queues, name); !queue.id)
        execution.catalog.put(&queue, Entry(queue.entry));
    execution.result.notes.push_back("The messages of " + quote(name) +
                                     " wait there until a channel has that XMITQ.");
}

/// Another XMITQ makes it another link, which must be stopped if this one is.
void moveSender(const Execution& execution, const Item& sender, const Entry& wanted) {
    const std::string from = sender.entry.name();
    const bool stopped = isStopped(execution.broker, from);
    if (stopped || execution.pendingLinks.contains(from))
        execution.requireLive();
    keepMessages(execution, from);
    execution.catalog.put(&sender, wanted);
    if (stopped)
        saveStopped(execution, wanted.name());
}

void write(const Execution& execution, const ObjectType& type, const Item* existing, const Fields& given,
           const Entry& model) {
    Entry entry = existing != nullptr ? existing->entry : type.fresh;
    if (existing == nullptr) {
        if (checkQueueName(execution.name()).find('*') != std::string::npos)
            throw Failure(faults::badValue, "The name of a new object cannot hold a *");
        entry.fields[entry.kind == Kind::Link ? "channel" : "name"] = execution.name();
    }
    assign(entry, type, given, model);
    // A link without a channel's name goes by its own, which XMITQ has changed.
    if (existing != nullptr && entry.kind == Kind::Link && objectName(entry) != execution.name())
        entry.fields["channel"] = execution.name();
    check(execution, existing, entry, type.family);
    if (existing != nullptr && entry.kind == Kind::Link && entry.name() != existing->entry.name())
        moveSender(execution, *existing, entry);
    else
        execution.catalog.put(existing, entry);
    if (entry.kind == Kind::Link)
        execution.pendingLinks.try_emplace(entry.name(), LinkChange::Defined);
    if (equalsIgnoringCase(fieldOf(given, "CONTROL"), "MANUAL") && entry.field("enabled") == "true")
        execution.result.notes.emplace_back("It listens, also after a restart, until STOP LISTENER.");
}

const Entry& modelFor(const Execution& execution, const ObjectType& type) {
    std::string like = execution.command.valueOf("LIKE");
    if (like.empty() && &type.family == &queues)
        like = defaultsFor(type);
    if (like.empty() || (isOfDefaults(like) && !execution.catalog.find(type.family, like)))
        return type.fresh;
    const Item& model = execution.catalog.get(type.family, like);
    if (model.type != &type)
        throw Failure(faults::wrongType, "LIKE: " + quote(like) + " is of the type " + model.type->name);
    return model.entry;
}

void removeQueue(Execution& execution, const Item& queue) {
    const std::string& name = execution.name();
    Catalog& catalog = execution.catalog;
    if (!queue.id)
        throw Failure(
            faults::inUse,
            quote(name) +
                " comes with the server, a channel, a route or another service, and goes only with that");
    for (const auto& [subscription, item] : catalog.all(subscriptions))
        if (item.entry.field("queue") == name && item.entry.field("server").empty())
            throw Failure(faults::inUse,
                          quote(name) + " is the DEST of the subscription " + quote(subscription));

    if (isLocalQueue(queue.entry) && isStandby(execution) && execution.command.find("PURGE"))
        execution.result.notes.emplace_back(
            "This server is the standby, so only the definition has gone, and no message.");
    else if (isLocalQueue(queue.entry))
        execution.requireStore(
            ". Delete the queue there first, then here with PURGE, which removes only the definition");
    const auto status = isLocalQueue(queue.entry) ? execution.broker.engine().status(name) : std::nullopt;
    const bool holdsMessages = status && status->usage.messages != 0;
    if (holdsMessages && !execution.command.find("PURGE"))
        throw Failure(faults::notEmpty, quote(name) + " holds messages; add PURGE to delete them with it");
    if (holdsMessages && (status->leased != 0 || !status->awaitedServers.empty()))
        throw Failure(faults::inUse, "Messages of " + quote(name) + " are being delivered");
    if (holdsMessages)
        execution.requireLive();
    catalog.remove(queue);
    if (holdsMessages) {
        catalog.save();
        purge(execution, name);
    }
    execution.onceLive = [&catalog, name](Result& result) {
        if (const Item* left = catalog.find(queues, name); left != nullptr && !left->id)
            result.notes.emplace_back("A channel, a route or another service still uses the queue, so it "
                                      "stays, with default settings.");
    };
}

} // namespace

void define(Execution& execution) {
    const std::string& name = execution.name();
    const ObjectType* type = typeToWrite(execution);
    if (type == nullptr)
        return;
    execution.catalog.open();
    const Fields given = givenAttributes(execution, *type, ofDefine);
    const Item* existing = execution.catalog.find(type->family, name) ? &execution.object() : nullptr;
    const Parameter* replace = execution.command.find("REPLACE");
    if (replace != nullptr && replace->values)
        throw Failure(faults::syntax, "Syntax error: REPLACE takes no value");
    if (existing != nullptr && existing->id && replace == nullptr)
        throw Failure(faults::exists, quote(name) + " exists already; add REPLACE to define it anew");
    write(execution, *type, existing, given, modelFor(execution, *type));
    execution.succeed(type->family.created, type->family.noun + " created.");
}

void alter(Execution& execution) {
    execution.catalog.open();
    const ObjectType* type = typeToWrite(execution);
    if (type == nullptr)
        return;
    const Fields given = givenAttributes(execution, *type, ofAlter);
    const bool definesDefaults = &type->family == &queues && execution.name() == defaultsFor(*type) &&
                                 !execution.catalog.find(queues, execution.name());
    const Item* existing = definesDefaults ? nullptr : &execution.object();
    if (given.empty() && !execution.result.notes.empty())
        return execution.ignore("nothing was changed");
    write(execution, *type, existing, given, existing != nullptr ? existing->entry : type->fresh);
    execution.succeed(type->family.changed, type->family.noun + " changed.");
}

void remove(Execution& execution) {
    const Family& family = *familyNamed(execution.command.type);
    execution.allowOnly("PURGE NOPURGE IGNSTATE CHLTYPE", "AUTHREC CHLTABLE");
    if (const Parameter* purges = execution.command.find("PURGE"); purges != nullptr && purges->values)
        throw Failure(faults::syntax, "Syntax error: PURGE takes no value");
    execution.catalog.open();
    if (equalsIgnoringCase(execution.command.valueOf("IGNSTATE"), "YES") &&
        !execution.catalog.find(family, execution.name()))
        return execution.ignore("there is no such object");
    const Item& item = execution.object();
    if (item.entry.kind == Kind::ReceiverChannel)
        execution.result.notes.emplace_back(
            "This keeps no sender out: links arrive without a receiver channel.");
    if (item.entry.kind == Kind::Link)
        keepMessages(execution, item.entry.name());
    &family == &queues ? removeQueue(execution, item) : execution.catalog.remove(item);
    execution.succeed(family.deleted, family.noun + " deleted.");
}

} // namespace waybill::mqsc
