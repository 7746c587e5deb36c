#pragma once

#include "services/queue/Engine.h"
#include "services/stomp/Waker.h"

namespace waybill {
class Upload;
class WorkerPool;
} // namespace waybill

namespace waybill::stomp {

/// Gathers the bodies of one session's SENDs in turn, and streams the large ones into the store.
/// Used on the session's loop, which it wakes when the disk has caught up. Refusals are SessionErrors.
class IncomingBody {
public:
    IncomingBody(Engine& engine, EventLoop& loop, WorkerPool& workers, std::shared_ptr<Waker> waker);
    ~IncomingBody();

    /// A large body that the queue would not take is refused before it is read. The put must stay until
    /// take().
    void begin(const Put& put, std::optional<std::uint64_t> size);
    /// False while the disk lags behind.
    bool hasRoom() const;
    void append(std::string_view bytes);
    /// Call it once the body is whole, and again while it gives nothing.
    std::optional<Body> take();
    /// Leaves nothing behind.
    void drop();
    std::size_t heldBytes() const;

private:
    void checkAdmission(std::uint64_t size) const;

    Engine& _engine;
    EventLoop& _loop;
    WorkerPool& _workers;
    const std::shared_ptr<Waker> _waker;

    const Put* _put = nullptr;
    std::uint64_t _size = 0;
    /// Up to where the size is known to be admitted.
    std::uint64_t _admitted = 0;
    std::string _bytes;
    std::unique_ptr<Upload> _upload;
};

} // namespace waybill::stomp
