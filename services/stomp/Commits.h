#pragma once

#include "services/stomp/Transactions.h"

#include <deque>

namespace waybill::stomp {

/// The frames of one session that wait for their sync, in order. Nothing commits behind one that is refused.
/// Used on the session's loop, which it wakes when there is something to collect.
class Commits {
public:
    struct Refusal {
        Status status;
        /// What could not be done, such as "send to '/queue/A'".
        std::string action;
        std::optional<std::string> receipt;
    };

    Commits(Engine& engine, std::shared_ptr<Waker> waker) : _engine(engine), _waker(std::move(waker)) {}

    /// The changes may be empty, for a frame that only wants its receipt in turn.
    void add(Command command, Changes&& changes, std::optional<std::string_view> receipt);
    /// Removes messages that went out in the mode `auto`. That is no frame: it commits behind a refused one
    /// too, and its own refusal stops none.
    void addRemoval(Changes&& changes);
    /// Hands what was added to the engine.
    void submit();
    /// Appends the receipts that are due. After a refused frame there are no more.
    std::optional<Refusal> collect(std::string& out, Version version);

    bool isFull() const;
    bool isEmpty() const { return _frames == 0; }

private:
    struct Entry {
        Command command;
        std::optional<std::string> receipt;
        /// Of a SEND.
        Address to;
        std::string topic;
    };

    struct Batch {
        std::vector<Entry> entries;
        std::size_t bytes = 0;
        bool isRemoval = false;
        /// The engine's answer, which is there once `done` is set.
        std::size_t committed = 0;
        Status status = Status::Ok;
        std::atomic<bool> done = false;
    };

    Engine& _engine;
    const std::shared_ptr<Waker> _waker;
    const std::shared_ptr<Series> _series = std::make_shared<Series>();
    /// The work of the last batch, until it is submitted.
    std::vector<UnitOfWork> _unsubmitted;
    std::size_t _lastBatchSize = 0;
    std::deque<std::shared_ptr<Batch>> _batches;
    std::size_t _frames = 0;
    std::size_t _bytes = 0;
    bool _refused = false;
};

} // namespace waybill::stomp
