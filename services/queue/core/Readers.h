#pragma once

#include "services/queue/core/Queue.h"

namespace waybill {

struct Core;

struct Reader {
    ReadId id = 0;
    Queue* queue = nullptr;
    Read read;
    std::function<void(const Delivery&)> handler;
    Millis deadline = 0;
    Alarms::Id alarm;
    std::list<Reader*>::iterator place;

    /// True while it is still looking through the queue. After that it only looks at what is new.
    bool searching = true;
    BrowseCursor cursor;
    /// Whether a match became available, perhaps behind the cursor, during the search.
    bool missed = false;
};

/// Serves reads: from the windows at once, else from the store, else when a match comes.
class Readers {
public:
    explicit Readers(Core& core) : _core(core) {}

    ReadId start(Read read, std::function<void(const Delivery&)> handler);
    void cancel(ReadId id);

    /// Shows a message that has become available to those who wait.
    void offer(Lane& lane, const MessagePtr& message);
    /// Has the queue's readers look again, after its pauses or its settings changed.
    void restart(Queue& queue);
    /// Those of one owner with Stopping, or everyone's, if that is null, with why the engine is closed.
    void endAll(const void* owner);

private:
    enum class Found { Served, Nothing, AskStore };

    void search(Reader& reader, bool mayGlance = false);
    Found searchWindows(Reader& reader);
    Found searchByStamp(Reader& reader);
    /// Without the lock: on the store thread, or as a glance while the store is lent.
    void searchStore(ReadId id, bool isGlance);
    /// What the store is to be asked, unless the windows can tell by now.
    std::optional<Scan> scanFor(ReadId id);
    void goOnAfter(const Scan& scan, const Page& page, Reader& reader);
    void foundNothing(Reader& reader);

    /// True if that ended the read.
    bool tryServe(Reader& reader, Lane& lane, const MessagePtr& message);
    void end(Reader& reader, Delivery delivery);
    void forget(Reader& reader);
    Reader* find(ReadId id);

    Core& _core;
    std::unordered_map<ReadId, Reader> _readers;
    /// Those who were not served at once, by queue, the correlation id that they want if any, and arrival.
    std::map<std::tuple<const Queue*, std::string_view, ReadId>, Reader*> _waiting;
    ReadId _lastId = 0;
};

} // namespace waybill
