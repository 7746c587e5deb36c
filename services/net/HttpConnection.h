#pragma once

#include "services/net/Connection.h"
#include "services/net/HttpContext.h"
#include "services/net/ReplyQueue.h"
#include "services/net/RequestParser.h"
#include "services/net/Upload.h"

namespace waybill {

/// The server's side of HTTP/1.1 on one connection: reads one request at a time, and dispatches it when
/// its turn has come. The context must live until the connection has closed.
class HttpConnection final : public Connection {
public:
    HttpConnection(const Accepted& accepted, HttpContext& context);

    // What a Responder asks for.
    void answer(ReplyQueue::Id id, HttpResponse response, WrittenCallback written);
    void abort(ReplyQueue::Id id);
    void watchClient(ReplyQueue::Id id, Task onGone);

private:
    enum class Phase {
        Head,
        /// The handler has postponed its judgement.
        Postponed,
        Body,
        /// Passing over the short body of a refused request, to keep the connection.
        Skip,
        /// The body has arrived; the request waits for its sink or for earlier replies.
        Whole
    };

    /// Why reading has stopped: for want of these bytes, or for something other than the client.
    enum class Need { Nothing, NextRequest, RestOfHead, RestOfBody };

    /// The request being read.
    struct Incoming {
        std::shared_ptr<HttpHandler> handler;
        RequestFraming framing;
        std::size_t headBytes = 0;
        HttpRequest request;
        /// Set once a postponement is over.
        std::function<Admission()> judge;
        RequestPlan plan;
        std::unique_ptr<Upload> upload;
    };

    void onOpen() override;
    std::shared_ptr<const TlsContext> currentTls() const override;
    std::string plainTextRefusal() const override;
    std::size_t advance(std::string_view input) override;
    void onSilence() override;
    bool onStop() override;
    void onClosed() override;
    std::size_t heldBytes() const override;
    void onCrowdedOut(const std::string& cause) override;

    // Each step returns whether another may follow at once.
    bool step(std::string_view& input);
    bool readHead(std::string_view& input);
    bool judgeAgain();
    bool readBody(std::string_view& input);
    bool dispatch();

    bool mayReadRequest() const;
    void admit();
    void follow(Admission admission);
    void postpone(Postponement later);
    void store(std::string_view piece);
    void refuse(HttpResponse response);
    void fail(HttpResponse response);
    void nextRequest();
    void dropIncoming();
    void onInputEnded();
    void updateDeadline();

    HttpContext& _context;
    RequestParser _parser;
    ReplyQueue _replies;
    Incoming _incoming;
    Phase _phase = Phase::Head;
    Need _need = Need::Nothing;
    /// The need whose time is running.
    Need _timed = Need::Nothing;
    bool _isFirstRequest = true;
    /// The last request dispatched does not overlap with others.
    bool _exclusive = false;
};

} // namespace waybill
