#pragma once

#include "container/Location.h"

#include <map>
#include <optional>
#include <vector>

/// MessageService's definitions as plain text, in one form for all kinds.
namespace waybill {

class Plan;

/// Arguments and settings, by their names in the XML. One that is left out has its default.
using Fields = std::map<std::string, std::string>;

struct ConsumerEntry {
    std::string className;
    std::string method;
    /// The `<Set>`s to write; an empty value removes one. They are never read back, as they may be secret.
    Fields settings;
    /// Otherwise it stands for the queue's next consumer of its class, if there is one, and keeps its
    /// settings.
    bool isNew = false;
};

struct Entry {
    /// Each but Route is the class of that name.
    enum class Kind {
        Queue,
        ConsumerQueue,
        TransmissionQueue,
        AliasQueue,
        RemoteQueue,
        ServerAlias,
        Topic,
        Subscription,
        Route,
        Link,
        RemoteInterface,
        ReceiverChannel,
    };

    Kind kind = Kind::Queue;
    /// `name` is a queue's whole name, with its context; that of a route is its queue's. A route has a `link`
    /// or an address.
    Fields fields;
    /// Of a link, or the one of a route: `host`, `port` and the settings of a Target.
    std::vector<Fields> addresses;
    /// Of a ConsumerQueue.
    std::vector<ConsumerEntry> consumers;
    /// The `<Call>` that adds it. Empty until it is in a file.
    Location where;

    const std::string& field(const std::string& key) const;
    const std::string& name() const { return field("name"); }
};

/// The value, or else the default.
const std::string& fieldOf(const Fields& fields, const std::string& key);

std::string nameOf(Entry::Kind kind);
std::optional<Entry::Kind> entryKindNamed(std::string_view name);

/// What the XML of that plan defines, with every field. Each kind is in the order of the XML.
std::vector<Entry> entriesOf(const Plan& plan);

} // namespace waybill
