#include "container/Text.h"
#include "services/auth/Authenticator.h"
#include "services/message/HttpLeases.h"
#include "services/message/HttpMessages.h"
#include "services/mqrest/Descriptor.h"
#include "services/mqrest/DigestLog.h"
#include "services/mqrest/Messaging.h"
#include "services/mqrest/Text.h"
#include "services/net/Ascii.h"
#include "services/net/WorkerPool.h"

#include <Poco/Logger.h>

namespace waybill::mqrest {
namespace {

constexpr std::uint64_t longestWait = 2'147'483'647;
/// `lease` is a time for GET. For DELETE and PATCH it is the token that such a GET returned.
constexpr std::array<std::string_view, 4> getOptions{"messageId", "correlationId", "wait", "lease"};
constexpr std::array<std::string_view, 4> patchOptions{"messageId", "lease", "renew", "release"};

constexpr Fault unreadable{500, "MQWB0303E", "The message stays queued.", "See the server's log."};

void requireReadRight(const User& user, const std::string& queue, bool takes) {
    if (takes || !user.may(Right::Get, queue))
        requireRight(user, takes ? Right::Get : Right::Browse, queue);
}

std::string removerOf(const RestRequest& request) {
    return "REST user " + request.user->name;
}

/// One GET or DELETE, from the engine's answer to the end of its lease.
class Getting : public std::enable_shared_from_this<Getting> {
public:
    Getting(const Backend& backend, const RestRequest& request, std::string queue)
        : _backend(backend.shared_from_this()), _version(request.version), _user(request.user),
          _queue(std::move(queue)), _remover(request.head.method() == "DELETE" ? removerOf(request) : "") {}

    /// On the connection's loop.
    void start(Read read, const Responder& responder) {
        // Before the read, so that no answer is written to a client that has gone already.
        responder.onGone([self = shared_from_this()] {
            self->_gone = true;
            self->_backend->engine.cancel(self->_read);
        });
        _read = _backend->engine.read(std::move(read),
                                      [self = shared_from_this(), responder](const Delivery& delivery) {
                                          self->judge(delivery, responder);
                                      });
    }

private:
    void judge(const Delivery& delivery, const Responder& responder) {
        if (delivery.status == Status::NoMessage)
            return responder.send(textReply(HttpResponse(204)));
        if (delivery.status != Status::Ok)
            return refuse(responder, delivery.status);
        try {
            requireSameAccess(delivery.lease != 0);
        } catch (const RestError& error) {
            return leave(delivery, error, responder);
        }
        const Textual textual = textuality(*delivery.message);
        if (textual != Textual::Unread && !showsDigest(*delivery.message))
            return answer(delivery, textual == Textual::Yes, responder);
        if (!_backend->workers->post([self = shared_from_this(), delivery, textual, responder] {
                self->answerLater(delivery, textual, responder);
            }))
            leave(delivery, RestError(Status::Stopping), responder);
    }

    bool showsDigest(const Message& message) const {
        return !message.correlationId.empty() && needsDigest(message.correlationId, _version);
    }

    /// A reload may have come while the request waited.
    void requireSameAccess(bool takes) const {
        const UserPtr user = _backend->users->find(_user->name);
        if (user == _user)
            return;
        if (!user || user->secret != _user->secret)
            throw RestError(faults::wrongCredentials, "the user has been removed, or has another password");
        requireMessagingRole(*user);
        requireReadRight(*user, _queue, takes);
    }

    /// On a worker, for an answer that needs the disk.
    void answerLater(const Delivery& delivery, Textual textual, const Responder& responder) {
        const Message& message = *delivery.message;
        try {
            if (showsDigest(message))
                _backend->digests->keep({message.correlationId});
            answer(delivery,
                   textual == Textual::Unread ? hasUtf8Body(message, _gone) : textual == Textual::Yes,
                   responder);
        } catch (const StoreAway&) {
            leave(delivery, RestError(Status::StoreAway), responder);
        } catch (...) {
            Poco::Logger::get("MqRestService").error(escapeForLog(currentErrorText(), 1024));
            leave(delivery, RestError(unreadable, "the message's body cannot be read"), responder);
        }
    }

    void leave(const Delivery& delivery, const RestError& error, const Responder& responder) const {
        _backend->engine.release(delivery.lease);
        responder.send(error.response());
    }

    void answer(const Delivery& delivery, bool isText, const Responder& responder) {
        const Message& message = *delivery.message;
        Engine& engine = _backend->engine;
        if (!isText)
            return leave(delivery,
                         RestError(faults::notText, "the message " + formatMessageId(message.id, _version) +
                                                        " has a binary type, or is not UTF-8"),
                         responder);

        HttpResponse response =
            textReply(bodyResponse(delivery.message, ByteRange::parse({}, message.body.size())));
        writeDescriptor(response, message, _version, *_backend->correlationIds, engine.now());
        nameQueueManager(response, _version, *_backend);
        if (delivery.lease != 0 && _remover.empty())
            response.header("Content-Location", locationOf(message))
                .header("Waybill-Lease",
                        std::to_string(delivery.lease) + '-' + std::to_string(message.stamp));
        if (_remover.empty())
            return responder.send(std::move(response), releaseUnlessWritten(engine, delivery.lease));
        responder.send(std::move(response),
                       [self = shared_from_this(), lease = delivery.lease](bool written) {
                           if (written)
                               self->_backend->engine.settle(lease, {.by = self->_remover});
                           else
                               self->_backend->engine.release(lease);
                       });
    }

    std::string locationOf(const Message& message) const {
        return "/ibmmq/rest/v" + std::to_string(_version) + "/messaging/qmgr/" +
               encodePathSegment(_backend->server) + "/queue/" + encodePathSegment(_queue) +
               "/message?messageId=" + formatMessageId(message.id, _version);
    }

    const std::shared_ptr<const Backend> _backend;
    const int _version;
    const UserPtr _user;
    const std::string _queue;
    /// Of a DELETE: the message is removed in that name once the reply is written.
    const std::string _remover;
    ReadId _read = 0;
    std::atomic<bool> _gone = false;
};

/// The token has the message's stamp, as no path does here.
HeldMessage heldMessage(const Backend& backend, const Options& options, const RestRequest& request,
                        const std::string& queue) {
    const auto token = options.text("lease").value_or("");
    const auto dash = std::min(token.find('-'), token.size());
    const auto lease = parseDigits(token.substr(0, dash));
    const auto stamp = parseDigits(token.substr(std::min(dash + 1, token.size())));
    if (!lease || !stamp)
        throw RestError(faults::badValue,
                        "'lease' wants the Waybill-Lease header of a GET with ?lease; found " + quote(token));
    HeldMessage held{{queue, selectorOf(options, request.version, backend)}, *lease};
    held.read.selector.stamp = stamp;
    return held;
}

std::function<void(Status)> answerEmpty(const Responder& responder) {
    return [responder](Status status) {
        if (status == Status::Ok)
            responder.send(textReply(HttpResponse(204)));
        else
            refuse(responder, status);
    };
}

/// Goes on only if the ids in the request, if any, are those of the token's message.
template <typename Action>
RequestPlan planForHeld(Engine& engine, HeldMessage held, Action action) {
    return RequestPlan{
        .handle = [&engine, held = std::move(held), action](HttpRequest&, const Responder& responder) {
            engine.read(held.read, [held, action, responder](const Delivery& found) {
                if (found.status == Status::Ok)
                    action(held, answerEmpty(responder));
                else
                    refuse(responder, found.status);
            });
        }};
}

} // namespace

RequestPlan planGet(const Backend& backend, const RestRequest& request, const std::string& queue) {
    const bool removes = request.head.method() == "DELETE";
    const Options options(request.target, request.head, getOptions);
    // A lease hides a message, and any web page can have a browser send a GET with its stored login.
    if (options.has("lease") && !request.head.header("ibm-mq-rest-csrf-token"))
        throw RestError(faults::noCsrfHeader, "a lease needs the header ibm-mq-rest-csrf-token");
    requireReadRight(*request.user, queue, removes || options.has("lease"));

    if (removes && options.has("lease"))
        return planForHeld(
            backend.engine, heldMessage(backend, options, request, queue),
            [&engine = backend.engine, by = removerOf(request)](const HeldMessage& held, auto done) {
                removeHeld(engine, held, by, std::move(done));
            });

    Read read{queue, selectorOf(options, request.version, backend)};
    read.wait = static_cast<Millis>(numberOf("wait", options.text("wait").value_or("0"), 0, longestWait));
    read.lease = removes ? never : leaseTimeOf(options, request.head);
    read.owner = backend.service;
    return RequestPlan{.handle = [getting = std::make_shared<Getting>(backend, request, queue),
                                  read = std::move(read)](HttpRequest&, const Responder& responder) mutable {
        getting->start(std::move(read), responder);
    }};
}

RequestPlan planPatch(const Backend& backend, const RestRequest& request, const std::string& queue) {
    requireRight(*request.user, Right::Get, queue);
    const Options options(request.target, request.head, patchOptions);
    const auto renewal = renewalOf(options);
    return planForHeld(backend.engine, heldMessage(backend, options, request, queue),
                       [&engine = backend.engine, renewal](const HeldMessage& held, auto done) {
                           changeLease(engine, held, renewal, std::move(done));
                       });
}

} // namespace waybill::mqrest
