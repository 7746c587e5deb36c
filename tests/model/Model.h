#pragma once

#include "services/queue/Requests.h"
#include "services/queue/Topology.h"

#include <list>
#include <map>

namespace waybill::test {

/// What docs/messages.md promises of local queues and their readers, as plain lists.
class Model {
public:
    struct Entry : Message {
        std::string queue;
        bool delayed = false;
        LeaseId lease = 0;
        Millis leaseEnd = 0;
    };

    struct Answer {
        Status status = Status::Ok;
        /// The message that was stored or found.
        Entry* entry = nullptr;
        /// Set for the repeat of a put.
        std::optional<MessageId> earlier;
    };

    Model(const Topology& topology, Millis now) : _topology(topology), _now(now) {}

    /// The engine draws ids, so the caller fills them in.
    Answer put(const Put& put);
    Answer read(const Read& read);
    void settle(Entry& entry, Outcome::Verdict verdict);
    /// Ends the lease as done if all of the puts are taken, and else gives the message back.
    Status commit(const std::vector<Put>& puts, Entry& done);
    SweepResult sweep(const Sweep& sweep);
    void restart();
    /// Ends leases, delays and lifetimes as they fall due.
    void advance(Millis time);

    /// In the order of delivery.
    std::vector<Entry*> listing(const std::string& queue);
    std::vector<Entry*> leased();
    Millis now() const { return _now; }
    void noteId(const Put& put, const MessageId& id);

    std::map<std::string, Pauses> pauses;

private:
    struct Key {
        std::string name;
        std::uint64_t checksum = 0;
        bool persistent = false;
        Millis until = 0;
        MessageId id;
    };

    Answer add(const std::string& queue, const Envelope& envelope, const Body& body, Millis delay,
               std::optional<Millis> lifetime);
    void moveToEnd(Entry& entry);
    void deadLetter(Entry& entry);
    void remove(const Entry& entry);

    const Topology& _topology;
    Millis _now;
    /// Of all queues, in the order in which they got their places.
    std::list<Entry> _entries;
    std::map<std::string, Key> _keys;
};

} // namespace waybill::test
