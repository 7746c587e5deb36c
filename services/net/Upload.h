#pragma once

#include "services/net/EventLoop.h"
#include "services/net/HttpHandler.h"
#include "services/net/WorkerPool.h"

namespace waybill {

/// Carries a request body from a loop to a BodySink on the workers, filling one piece while the other
/// is written. Used on the loop only. Destroying it has a sink that was not taken destroyed on a worker.
class Upload {
public:
    using SinkFactory = std::function<std::unique_ptr<BodySink>()>;

    /// `onProgress` is called on the loop whenever a worker has done something, and may destroy this.
    Upload(EventLoop& loop, WorkerPool& workers, SinkFactory makeSink, Task onProgress);
    ~Upload();
    Upload(const Upload&) = delete;
    Upload& operator=(const Upload&) = delete;

    /// False while both pieces are full.
    bool hasRoom() const;

    void append(std::string_view bytes);

    /// The memory of both pieces.
    std::size_t heldBytes() const;

    /// The body is whole.
    void end();

    /// The reply that the sink's failure calls for.
    const std::optional<HttpResponse>& failure() const { return _failure; }

    bool isFinished() const { return _finished; }

    /// Once finished.
    std::unique_ptr<BodySink> takeSink();

private:
    struct Job;

    void startWriting();
    void onWritten(bool wasLast);

    const EventLoop::Handle _loop;
    WorkerPool& _workers;
    const Task _onProgress;
    std::shared_ptr<Job> _job;
    std::string _filling;
    bool _writing = false;
    bool _ended = false;
    bool _finished = false;
    std::optional<HttpResponse> _failure;
};

} // namespace waybill
