#include "plugins/sdk/Harness.h"

#include "container/Invoker.h"
#include "container/PluginLoader.h"
#include "container/Text.h"
#include "container/TypeRegistry.h"
#include "services/harness/TestBodies.h"
#include "services/message/ConsumerCall.h"

#include <Poco/ConsoleChannel.h>
#include <Poco/Logger.h>

#include <random>

namespace waybill::sdk {
namespace {

std::vector<Argument> argumentsOf(const std::vector<std::string>& texts, const Location& where) {
    std::vector<Argument> arguments;
    arguments.reserve(texts.size());
    for (const auto& text : texts)
        arguments.push_back(
            {.value = {.text = text, .where = where, .folder = std::filesystem::current_path()}});
    return arguments;
}

MessageId idOf(const TestMessage& test) {
    if (test.id.empty()) {
        std::random_device random;
        return MessageId::of(random(), random(), random());
    }
    if (const auto id = MessageId::parse(test.id))
        return *id;
    throw std::runtime_error("a message's id has 48 hex digits; found " + quote(test.id));
}

waybill::Message messageOf(const TestMessage& test) {
    using std::chrono::milliseconds;
    waybill::Message message{{.id = idOf(test),
                              .name = test.name,
                              .kind = test.wantsReply ? Kind::Synchronous : Kind::Persistent,
                              .priority = test.priority,
                              .putTime = duration_cast<milliseconds>(test.putTime.time_since_epoch()).count(),
                              .origin = test.origin,
                              .contentType = test.contentType,
                              .correlationId = test.correlationId,
                              .replyTo = {test.replyTo.server, test.replyTo.queue},
                              .orderingKey = test.orderingKey,
                              .topic = test.topic},
                             test.bodyFile.empty() ? Body(test.body)
                                                   : bodyInFile(test.bodyFile, test.bodyOffset)};
    message.attempts = std::max(test.attempt, 1U) - 1;
    for (const auto& [name, value] : test.properties)
        message.properties.push_back({name, value});
    return message;
}

TestPublication publicationOf(const Put& put) {
    const Envelope& envelope = put.envelope;
    TestPublication publication{{.to = {put.to.queue, put.to.server},
                                 .name = envelope.name,
                                 .contentType = envelope.contentType,
                                 .correlationId = envelope.correlationId,
                                 .replyTo = {envelope.replyTo.queue, envelope.replyTo.server},
                                 .priority = envelope.priority,
                                 .orderingKey = envelope.orderingKey,
                                 .topic = envelope.topic,
                                 .lifetime = std::chrono::milliseconds(put.lifetime),
                                 .delay = std::chrono::milliseconds(put.delay)},
                                BodyStream(put.body).take(put.body.size())};
    for (const auto& property : envelope.properties)
        publication.message.properties[property.name] = property.value;
    return publication;
}

Outcome::Kind kindOf(waybill::Outcome::Verdict verdict) {
    using Kind = Outcome::Kind;
    for (const Kind kind : {Kind::Done, Kind::Reject, Kind::Unavailable})
        if (verdictOf(kind) == verdict)
            return kind;
    return Kind::Retry;
}

} // namespace

struct Harness::State {
    void run(Member::Kind kind, const std::string& name, const std::vector<std::string>& arguments) {
        instance.reset();
        invoker.call(consumer, overloadsOf(consumer.object.type(), kind, name, where),
                     argumentsOf(arguments, where), where);
    }

    Location where;
    std::string method;
    TypeRegistry types;
    HostAccess host{nullptr};
    Findings findings;
    Invoker invoker{types, host, findings, false};
    Value consumer;
    std::unique_ptr<Instance> instance;
};

Harness::Harness(const std::filesystem::path& library, const std::string& className, std::string method,
                 const std::vector<std::string>& arguments)
    : _state(std::make_unique<State>()) {
    if (!Poco::Logger::root().getChannel())
        Poco::Logger::setChannel("", new Poco::ConsoleChannel);
    _state->method = std::move(method);
    const Location& where = _state->where = {library};
    PluginLoader(_state->types).loadLibrary(library, {});
    _state->consumer = _state->invoker.construct(_state->types.get(className, where),
                                                 argumentsOf(arguments, where), {}, where);
}

Harness::~Harness() = default;

Harness& Harness::set(const std::string& name, const std::string& value) {
    _state->run(Member::Kind::Setter, name, {value});
    return *this;
}

Harness& Harness::call(const std::string& name, const std::vector<std::string>& arguments) {
    _state->run(Member::Kind::Method, name, arguments);
    return *this;
}

TestResult Harness::deliver(const TestMessage& message) {
    if (!_state->instance)
        _state->instance = Binding(_state->consumer.object, _state->method, _state->where).instantiate();
    auto outcome = callConsumer(*_state->instance, message.queue, messageOf(message), keepInMemory);

    TestResult result{{kindOf(outcome.verdict), std::move(outcome.error)},
                      std::move(outcome.reply.body),
                      std::move(outcome.reply.contentType)};
    for (const Put& put : outcome.published)
        result.published.push_back(publicationOf(put));
    return result;
}

} // namespace waybill::sdk
