#pragma once

#include "services/mqsc/Catalog.h"
#include "services/mqsc/Keywords.h"

namespace waybill {
class Broker;
}

/// Private to this folder: how one command is carried out.
namespace waybill::mqsc {

/// Thrown by Execution::requireLive.
struct EarlierCommandsPending {};

/// What the commands that have not taken effect yet do to a link.
enum class LinkChange { Defined, Started };
using PendingLinks = std::map<std::string, LinkChange>;

/// A command may be carried out again, from the start, until the changes so far have been saved. So what
/// depends on those, or must not be repeated, is done only after requireLive(), or in `onceLive`.
struct Execution {
    const Command& command;
    Catalog& catalog;
    Broker& broker;
    PendingLinks& pendingLinks;
    /// How many objects the script's DISPLAY commands have looked at.
    std::size_t& examined;
    Result& result;
    /// Who asks, for the history of the messages that it removes.
    const std::string& by;
    /// Whether earlier commands have not taken effect yet.
    bool followsPending = false;
    /// Runs when this command's changes are live. It may add to the result, or throw.
    std::function<void(Result&)> onceLive;
    /// The link whose answer to a ping is to be the result.
    std::string linkToPing;

    /// Call it before changing anything. If it throws, the command is run again once those are live.
    void requireLive() const;

    /// Throws Failure on a server that does not hold its store, and so knows nothing of messages and links.
    void requireStore(std::string_view advice = {}) const;
    /// How many messages that queue holds now. Throws Failure if that is not known.
    std::uint64_t depthOf(const std::string& queue) const;

    /// These throw Failure.
    const std::string& name() const;
    /// The object that the command names, which must be of the type that it names.
    const Item& object() const;
    /// Passes the keywords that the command `takes`, and reports those that it `ignores`.
    void allowOnly(std::string_view takes, std::string_view ignores = {}) const;

    void succeed(const char* id, std::string text) const;
    void ignore(const std::string& reason) const;
    void noteIgnored(const std::vector<std::string>& keys) const;
};

/// Throws Failure or ConfigError, having changed nothing.
void execute(Execution& execution);

void define(Execution& execution);
void alter(Execution& execution);
void remove(Execution& execution);
void display(Execution& execution);
void displayStatus(Execution& execution);
void clear(Execution& execution);
void startChannel(Execution& execution);
void stopChannel(Execution& execution);
void pingChannel(Execution& execution);
void switchListener(Execution& execution);

/// Removes the messages of a queue, which need not be declared. Throws Failure if some stay.
void purge(const Execution& execution, const std::string& queue);

bool isStopped(const Broker& broker, const std::string& link);
/// Saves the changes, which bring that link, and stops it before it can send.
void saveStopped(const Execution& execution, const std::string& link);

} // namespace waybill::mqsc
