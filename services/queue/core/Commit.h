#pragma once

#include "services/queue/Resolution.h"
#include "services/queue/core/Core.h"

namespace waybill {

/// One group commit: the changes that units stage, the batch that stores them, and their effect in
/// memory once it is on disk. Until publish(), only the queues' last sequences have moved.
/// Used under the engine's lock.
class Commit : public Transaction {
public:
    using Records = std::map<RecordKey, std::string>;

    /// `room` is what new persistent messages may take.
    Commit(Core& core, Records records, std::uint64_t room);

    Millis now() const override { return _now; }
    const std::string& record(const RecordKey& key) const override { return _records.at(key); }
    void keep(Record record) override;

    // What brings a message into a queue, in Intake.cpp.

    Status arrive(const Arrival& arrival) override;
    Receipt put(const Put& put, const std::shared_ptr<Call>& call);
    /// What put() would answer, with nothing staged.
    Status check(const Put& put);
    /// Stages all of them or, if one is refused, none.
    Status putAll(const std::vector<Put>& puts);
    /// The series' refusal, with what is staged so far.
    Status& refusalIn(const Series& series) {
        return _refusals.try_emplace(&series, series.refusal).first->second;
    }
    /// Sends a message to the address as if it were new there, but with its id.
    Status move(Hold& hold, const Address& to);
    /// Whether the queue can take a body of that size now. `memory` is 0 for a persistent message.
    Status admit(const Queue& queue, std::uint64_t size, std::size_t memory) const;

    // What becomes of a held message, in Outcomes.cpp.

    void settle(Hold& hold, const Outcome& outcome);
    void expire(Hold& hold);
    void erase(Hold& hold, const std::string& by);
    void deadLetter(Hold& hold, const std::string& reason);
    /// Moves it into the delayed lane or out of it, as its due time says.
    void reschedule(Hold& hold);

    /// Stores the lane's handovers, even if no message of it changes.
    void saveLane(Lane& lane);

    Batch batch();
    void publish();
    /// Call this instead of publish() if the batch was not committed.
    void discard();

private:
    struct Change {
        enum class Type { Add, Replace, Remove };
        Type type;
        Lane* lane;
        MessagePtr message;
        Hold* hold = nullptr;
        /// The counter of the lane's queue that it raises.
        std::uint64_t QueueCounters::*counter = nullptr;
    };

    /// Events that happen to many messages at once share a line in the log.
    struct Note {
        Severity severity;
        MessagePtr first;
        std::size_t count = 0;
    };

    struct Draft;

    Draft draftOf(const Put& put, const std::shared_ptr<Call>& call) const;
    /// For a put that check() has passed: its consumer has gone on, so it is too late to refuse it.
    void putChecked(const Put& put);
    /// Stages one copy for each queue that the address stands for, or none.
    Receipt distribute(const Address& to, const Draft& draft);
    /// Adds the queues of the resolution, and gives the message its whole topic.
    Status findQueues(const Resolution& resolution, const Draft& draft, std::vector<Queue*>& queues);
    /// Null if the transmission queues have no room for another address.
    Queue* queueFor(const QueueName& name, const Draft& draft);
    Status admitAll(const std::vector<Queue*>& queues, const Message& message);
    /// Stages it whatever the limits, or else its dead letter.
    void force(const Address& to, Draft draft);
    /// Tells the sender, at the reply address.
    void report(const QueueName& queue, const Message& message, std::string_view kind,
                std::string_view detail = {});
    /// Gives the message its place at the end of the queue.
    void append(Queue& queue, std::shared_ptr<Message> message, bool keepStamp = false);
    void remove(Hold& hold, std::uint64_t QueueCounters::*counter);
    void addDeadLetter(const Message& message, const QueueName& queue, const std::string& reason);
    /// Notes in the history how the message's stay in the queue has ended, and reports it if that is wanted.
    void conclude(const QueueName& queue, const Message& message, Fate fate, std::string_view detail);
    void note(Severity severity, const std::string& event, const MessagePtr& message);

    void publishAdded(const Change& change);
    void publishRemoved(const Change& change);

    Core& _core;
    const Millis _now;
    const Millis _wall;
    Records _records;
    std::uint64_t _room;
    std::uint64_t _stagedMemory = 0;

    std::vector<Change> _changes;
    std::vector<Record> _kept;
    std::map<Lane*, LaneState> _lanes;
    std::vector<std::pair<std::shared_ptr<Call>, Reply>> _answers;
    std::map<std::string, Note> _notes;
    std::map<const Series*, Status> _refusals;
    /// Unset if there is to be none, or no room for it.
    std::optional<HistoryWriter> _history;
};

/// Where the receipt of a put with an idempotency key is kept.
RecordKey receiptKey(const Put& put);

} // namespace waybill
