#include "services/link/Uploads.h"

#include "services/queue/Codec.h"

#include <utility>

namespace waybill::link {
namespace {

constexpr std::size_t maxUploads = 4096;
/// Far more than a sender has under way, so that only those that it has given up make way.
constexpr std::size_t maxUploadsOfOneServer = 64;

std::string keyOf(const Peer& sender, const std::string& lane) {
    std::string key;
    Encoder(key).text(sender.server).number(sender.store).text(lane);
    return key;
}

} // namespace

struct Uploads::Upload {
    Upload(std::string sender, const Slice& slice)
        : server(std::move(sender)), tag(slice.tag), size(slice.size) {}
    Upload(const Upload&) = delete;
    Upload& operator=(const Upload&) = delete;

    ~Upload() {
        if (unwanted)
            startAfresh();
    }

    void startAfresh() {
        if (writer)
            writer->forget();
        writer.reset();
        written = 0;
    }

    const std::string server;
    const Tag tag;
    const std::uint64_t size;
    /// Under the mutex of Uploads.
    Millis usedAt = 0;
    std::optional<Body> whole;
    /// Whether the store need not keep it for the next start.
    bool unwanted = false;

    /// Guards the rest. A slice on a new connection may overtake one that is still being written.
    std::mutex writing;
    std::unique_ptr<BodyWriter> writer;
    std::uint64_t written = 0;
    bool finished = false;
};

std::shared_ptr<Uploads::Upload> Uploads::uploadFor(const std::string& server, const Key& key,
                                                    const Slice& slice) {
    const Millis now = _engine.now();
    const std::lock_guard lock(_mutex);
    std::erase_if(_uploads, [&](const auto& entry) { return now - entry.second->usedAt > day; });
    if (!_uploads.contains(key) && !makeRoomFor(server))
        return nullptr;

    auto& upload = _uploads[key];
    if (upload && upload->whole && upload->whole->isLost())
        upload.reset();
    if (!upload || upload->tag != slice.tag || upload->size != slice.size) {
        if (upload)
            upload->unwanted = true;
        upload = std::make_shared<Upload>(server, slice);
    }
    upload->usedAt = now;
    return upload;
}

bool Uploads::makeRoomFor(const std::string& server) {
    std::size_t count = 0;
    auto stalest = _uploads.end();
    for (auto entry = _uploads.begin(); entry != _uploads.end(); ++entry)
        if (entry->second->server == server &&
            (++count == 1 || entry->second->usedAt < stalest->second->usedAt))
            stalest = entry;
    if (count >= maxUploadsOfOneServer)
        _uploads.erase(stalest);
    return _uploads.size() < maxUploads;
}

Progress Uploads::add(const Peer& sender, const Slice& slice) {
    if (slice.offset > slice.size || slice.bytes.size() > slice.size - slice.offset)
        throw FormatError("a slice lies beyond the end of its body");
    const Key key = keyOf(sender, slice.lane);
    const auto upload = uploadFor(sender.server, key, slice);
    if (!upload)
        return {0, "too many large bodies are arriving at once"};

    const std::lock_guard writing(upload->writing);
    try {
        return write(*upload, key, slice);
    } catch (const StoreAway& error) {
        // What has arrived stays, for a writer of the next term.
        upload->writer.reset();
        return {0, error.what()};
    } catch (const StoreError& error) {
        upload->startAfresh();
        return {0, error.what()};
    }
}

Progress Uploads::write(Upload& upload, const Key& key, const Slice& slice) {
    if (!upload.writer) {
        upload.writer = _engine.createBody();
        std::string name = key;
        Encoder(name).number(slice.tag.epoch).number(slice.tag.sequence).number(slice.size);
        upload.written = upload.writer->resume(checksumOf(name));
        if (upload.written > upload.size)
            throw StoreError("what was kept of a large body is damaged, and it is sent again");
    }
    if (upload.written == 0)
        if (const Status status = _engine.admits(slice.to, slice.size); isTemporary(status))
            return {0, std::string(describe(status))};

    if (!slice.bytes.empty() && slice.offset == upload.written) {
        upload.writer->write(slice.bytes);
        upload.written += slice.bytes.size();
    }
    if (upload.written == upload.size && !upload.finished) {
        Body body = upload.writer->finish();
        if (body.size() <= Body::inlineLimit)
            body = Body(BodyStream(body).take(body.size()));
        upload.finished = true;
        const std::lock_guard lock(_mutex);
        upload.whole = std::move(body);
    }
    return {upload.written};
}

std::optional<Body> Uploads::find(const Peer& sender, const std::string& lane, const Item& item) {
    std::unique_lock lock(_mutex);
    const auto upload = _uploads.find(keyOf(sender, lane));
    if (upload == _uploads.end() || upload->second->tag != item.tag || !upload->second->whole)
        return std::nullopt;
    Body body = *upload->second->whole;
    if (body.size() == item.size && body.checksum() == item.checksum)
        return body;
    lock.unlock();
    forget(sender, lane);
    return std::nullopt;
}

void Uploads::forget(const Peer& sender, const std::string& lane) {
    std::unique_lock lock(_mutex);
    const auto ended = _uploads.extract(keyOf(sender, lane));
    if (ended)
        ended.mapped()->unwanted = true;
    lock.unlock();
}

} // namespace waybill::link
