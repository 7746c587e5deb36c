#include "services/net/Upload.h"

#include "services/net/NetLog.h"
#include "services/net/PieceShare.h"

namespace waybill {

/// The workers' half, which may outlive the Upload.
struct Upload::Job {
    void write(bool isLast) {
        const std::lock_guard lock(mutex);
        if (!makeSink)
            return;
        try {
            if (!sink)
                sink = makeSink();
            if (!sink)
                throw std::logic_error("the sink factory made no sink");
            if (!piece.empty())
                sink->write(piece);
            if (isLast)
                sink->finish();
        } catch (...) {
            failure = HttpResponse::forCurrentException();
        }
    }

    void abandon() {
        const std::lock_guard lock(mutex);
        sink.reset();
        makeSink = nullptr;
    }

    /// Touched on the loop only; null once the Upload has gone.
    Upload* owner = nullptr;
    const PieceShare share;
    /// On the loop only. It changes between pieces, as no write would follow a change within one.
    std::size_t pieceSize = share.size();

    /// Keeps abandon() from overtaking write(). The loop touches the rest only while neither runs.
    std::mutex mutex;
    SinkFactory makeSink;
    std::unique_ptr<BodySink> sink;
    std::string piece;
    std::optional<HttpResponse> failure;
};

Upload::Upload(EventLoop& loop, WorkerPool& workers, SinkFactory makeSink, Task onProgress)
    : _loop(loop.handle()), _workers(workers), _onProgress(std::move(onProgress)),
      _job(std::make_shared<Job>()) {
    _job->owner = this;
    _job->makeSink = std::move(makeSink);
}

Upload::~Upload() {
    _job->owner = nullptr;
    if (_writing || _job->sink)
        runLogged("dropping an upload",
                  [this] { _workers.post([job = std::move(_job)] { job->abandon(); }); });
}

bool Upload::hasRoom() const {
    return _filling.size() < _job->pieceSize;
}

std::size_t Upload::heldBytes() const {
    return _filling.capacity() + _job->piece.capacity();
}

void Upload::append(std::string_view bytes) {
    _filling.append(bytes);
    startWriting();
}

void Upload::end() {
    _ended = true;
    startWriting();
}

std::unique_ptr<BodySink> Upload::takeSink() {
    return std::move(_job->sink);
}

void Upload::startWriting() {
    if (_writing || _finished || _failure || (hasRoom() && !_ended))
        return;
    _writing = true;
    _job->piece.swap(_filling);
    _filling.clear();
    _job->pieceSize = _job->share.size();
    if (_filling.capacity() > 4 * _job->pieceSize)
        _filling.shrink_to_fit();
    _workers.post([job = _job, loop = _loop, isLast = _ended] {
        job->write(isLast);
        loop.post([job, isLast] {
            if (job->owner)
                job->owner->onWritten(isLast);
        });
    });
}

void Upload::onWritten(bool wasLast) {
    _writing = false;
    _failure = std::move(_job->failure);
    _finished = wasLast && !_failure;
    startWriting();
    const Task notify = _onProgress;
    notify();
}

} // namespace waybill
