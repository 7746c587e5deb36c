#include "services/message/ConsumerCall.h"

#include "container/Secrets.h"
#include "services/queue/Footprint.h"
#include "services/queue/Limits.h"
#include "services/queue/Store.h"

#include <istream>

namespace waybill {
namespace {

class BodyBuffer : public std::streambuf {
public:
    explicit BodyBuffer(const Body& body)
        : _stream(body), _buffer(std::min<std::uint64_t>(body.size(), 256 * 1024)) {}

protected:
    int_type underflow() override try {
        const auto size = _stream.read(_buffer);
        setg(_buffer.data(), _buffer.data(), _buffer.data() + size);
        return size == 0 ? traits_type::eof() : traits_type::to_int_type(_buffer.front());
    } catch (const StoreError& error) {
        // No fault of the consumer's. The engine sets a damaged message aside before it offers it again.
        throw sdk::Unavailable(error.what());
    }

private:
    BodyStream _stream;
    std::vector<char> _buffer;
};

class ConsumedMessage : public sdk::Message {
public:
    ConsumedMessage(const std::string& queue, const waybill::Message& message, const LargeBodyStore& store)
        : _queue(queue), _message(message), _store(store) {}

    std::string id() const override { return _message.id.hex(); }
    std::string name() const override { return _message.name; }
    std::string queue() const override { return _queue; }
    std::string origin() const override { return _message.origin; }
    std::string contentType() const override { return _message.contentType; }
    std::string correlationId() const override { return _message.correlationId; }
    int priority() const override { return _message.priority; }
    std::string orderingKey() const override { return _message.orderingKey; }
    std::string topic() const override { return _message.topic; }
    sdk::Address replyTo() const override { return {_message.replyTo.queue, _message.replyTo.server}; }
    unsigned attempt() const override { return _message.attempts + 1; }
    std::uint64_t size() const override { return _message.body.size(); }
    bool wantsReply() const override { return _message.kind == Kind::Synchronous; }

    std::chrono::system_clock::time_point putTime() const override {
        return std::chrono::system_clock::time_point(std::chrono::milliseconds(_message.putTime));
    }

    std::map<std::string, std::string> properties() const override {
        std::map<std::string, std::string> all;
        for (const auto& property : _message.properties)
            all[property.name] = property.value;
        return all;
    }

    std::istream& stream() override {
        _buffer.emplace(_message.body);
        _stream.emplace(&*_buffer).exceptions(std::ios::badbit);
        return *_stream;
    }

    void reply(std::string_view body, std::string_view contentType) override {
        if (!wantsReply())
            return;
        if (body.size() > limits::replyBytes || contentType.size() > limits::field)
            throw std::length_error("a reply may have 16 MiB, and its content type 1024 bytes");
        _reply = {Status::Ok, std::string(body), std::string(contentType)};
    }

    Reply takeReply() { return std::move(_reply); }
    std::vector<Put> takePublished() { return std::move(_published); }

private:
    void addPublication(const sdk::Outgoing& message, std::istream& body) override {
        Put put = putOf(message, body, _store);
        const std::size_t memory = _publishedMemory + footprintOf(put);
        if (_published.size() == maxPublications || memory > maxPublishedMemory)
            throw sdk::PublishError(sdk::PublishError::Kind::Permanent, "too-many",
                                    "one call may publish " + std::to_string(maxPublications) +
                                        " messages, which may take " +
                                        std::to_string(maxPublishedMemory >> 20) + " MiB of memory");
        _publishedMemory = memory;
        _published.push_back(std::move(put));
    }

    const std::string& _queue;
    const waybill::Message& _message;
    const LargeBodyStore& _store;
    std::optional<BodyBuffer> _buffer;
    std::optional<std::istream> _stream;
    Reply _reply;
    std::vector<Put> _published;
    std::size_t _publishedMemory = 0;
};

} // namespace

Outcome::Verdict verdictOf(sdk::Outcome::Kind kind) {
    switch (kind) {
    case sdk::Outcome::Kind::Done:
        return Outcome::Verdict::Done;
    case sdk::Outcome::Kind::Reject:
        return Outcome::Verdict::Reject;
    case sdk::Outcome::Kind::Unavailable:
        return Outcome::Verdict::Unavailable;
    case sdk::Outcome::Kind::Retry:
        break;
    }
    return Outcome::Verdict::Retry;
}

Outcome callConsumer(sdk::Instance& consumer, const std::string& queue, const Message& message,
                     const LargeBodyStore& store) {
    ConsumedMessage consumed(queue, message, store);
    sdk::Outcome outcome = consumer.deliver(consumed);
    // The reason reaches senders and readers of dead letters, and is cut on its way.
    if (outcome.kind != sdk::Outcome::Kind::Done)
        return {verdictOf(outcome.kind), maskSecrets(std::move(outcome.reason))};
    return {.reply = consumed.takeReply(), .published = consumed.takePublished()};
}

} // namespace waybill
