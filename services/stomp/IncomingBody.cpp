#include "services/stomp/IncomingBody.h"

#include "container/Text.h"
#include "services/message/HttpMessages.h"
#include "services/net/Upload.h"
#include "services/stomp/Translation.h"

#include <utility>

namespace waybill::stomp {
namespace {

std::string sendingOf(const Put& put) {
    return "send to " + quote(destinationOf(put));
}

} // namespace

IncomingBody::IncomingBody(Engine& engine, EventLoop& loop, WorkerPool& workers, std::shared_ptr<Waker> waker)
    : _engine(engine), _loop(loop), _workers(workers), _waker(std::move(waker)) {}

IncomingBody::~IncomingBody() = default;

void IncomingBody::begin(const Put& put, std::optional<std::uint64_t> size) {
    _put = &put;
    _size = 0;
    _admitted = std::max<std::uint64_t>(size.value_or(0), Body::inlineLimit);
    if (_admitted > Body::inlineLimit)
        checkAdmission(_admitted);
}

void IncomingBody::checkAdmission(std::uint64_t size) const {
    if (const Status status = _engine.admits(_put->to, size); status != Status::Ok)
        throw refusalOf(sendingOf(*_put), status);
}

bool IncomingBody::hasRoom() const {
    if (!_upload || !_upload->failure())
        return !_upload || _upload->hasRoom();
    if (_upload->failure()->status() == httpStatusOf(Status::DiskFull))
        throw refusalOf(sendingOf(*_put), Status::DiskFull);
    throw SessionError("cannot " + sendingOf(*_put) + ": the body could not be stored");
}

void IncomingBody::append(std::string_view bytes) {
    _size += bytes.size();
    // A body without content-length is judged again whenever it has grown by an eighth.
    if (_size > _admitted) {
        checkAdmission(_size);
        _admitted = _size + _size / 8;
    }
    if (_size <= Body::inlineLimit) {
        _bytes += bytes;
        return;
    }
    if (!_upload) {
        _upload = std::make_unique<Upload>(
            _loop, _workers, [&engine = _engine] { return makeSpool(engine); },
            [waker = _waker] { waker->wake(); });
        _upload->append(std::exchange(_bytes, {}));
    }
    _upload->append(bytes);
}

std::optional<Body> IncomingBody::take() {
    if (!_upload)
        return Body(std::exchange(_bytes, {}));
    _upload->end();
    if (!_upload->isFinished())
        return std::nullopt;
    return spooledBody(*std::exchange(_upload, nullptr)->takeSink());
}

void IncomingBody::drop() {
    _upload.reset();
    std::string().swap(_bytes);
}

std::size_t IncomingBody::heldBytes() const {
    return _bytes.capacity() + (_upload ? _upload->heldBytes() : 0);
}

} // namespace waybill::stomp
