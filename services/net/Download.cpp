#include "services/net/Download.h"

#include "services/net/NetLog.h"
#include "services/net/PieceShare.h"

#include <stdexcept>

namespace waybill {

/// The workers' half, which may outlive the Download.
struct Download::Job {
    void read() {
        const std::lock_guard lock(mutex);
        if (!source)
            return;
        try {
            piece = std::make_unique_for_overwrite<char[]>(size);
            for (std::size_t filled = 0; filled < size;) {
                const std::size_t count = source->read(piece.get() + filled, size - filled);
                if (count == 0)
                    throw std::runtime_error("it is shorter than announced");
                filled += count;
            }
        } catch (...) {
            logNetFailure("reading the body of a reply");
            failed = true;
        }
    }

    void abandon() {
        const std::lock_guard lock(mutex);
        source.reset();
    }

    /// Touched on the loop only; null once the Download has gone.
    Download* owner = nullptr;
    const PieceShare share;

    /// Keeps abandon() from overtaking read(). The loop touches the rest only while neither runs.
    std::mutex mutex;
    std::shared_ptr<BodySource> source;
    std::shared_ptr<char[]> piece;
    std::size_t size = 0;
    bool failed = false;
};

Download::Download(EventLoop& loop, WorkerPool& workers, std::shared_ptr<BodySource> source,
                   std::uint64_t size, Task onProgress)
    : _loop(loop.handle()), _workers(workers), _onProgress(std::move(onProgress)),
      _job(std::make_shared<Job>()), _remaining(size) {
    _job->owner = this;
    _job->source = std::move(source);
}

Download::~Download() {
    _job->owner = nullptr;
    runLogged("dropping a download", [this] { _workers.post([job = std::move(_job)] { job->abandon(); }); });
}

Download::Progress Download::feed(OutputQueue& output) {
    if (_reading)
        return Progress::Running;
    if (_job->failed)
        return Progress::Failed;
    if (_job->piece) {
        const std::string_view bytes(_job->piece.get(), _job->size);
        output.append(bytes, std::move(_job->piece));
        _remaining -= bytes.size();
    }
    if (_remaining == 0)
        return Progress::Complete;
    if (output.size() <= _job->share.size())
        startReading();
    return Progress::Running;
}

void Download::startReading() {
    _reading = true;
    _job->size = std::min<std::uint64_t>(_remaining, _job->share.size());
    _workers.post([job = _job, loop = _loop] {
        job->read();
        loop.post([job] {
            if (!job->owner)
                return;
            job->owner->_reading = false;
            const Task notify = job->owner->_onProgress;
            notify();
        });
    });
}

} // namespace waybill
