#include "services/queue/Body.h"

#include "services/queue/Damage.h"

#define XXH_STATIC_LINKING_ONLY // for the size of XXH3_state_t
#include <xxhash.h>

#include <algorithm>

namespace waybill {

struct RunningChecksum::State {
    XXH3_state_t hash;
};

std::uint64_t checksumOf(std::string_view bytes) {
    return XXH3_64bits(bytes.data(), bytes.size());
}

RunningChecksum::RunningChecksum() : _state(std::make_unique<State>()) {
    XXH3_64bits_reset(&_state->hash);
}

RunningChecksum::~RunningChecksum() = default;

void RunningChecksum::add(std::string_view bytes) {
    XXH3_64bits_update(&_state->hash, bytes.data(), bytes.size());
}

std::uint64_t RunningChecksum::value() const {
    return XXH3_64bits_digest(&_state->hash);
}

Body::Body(std::string bytes)
    : _bytes(std::make_shared<const std::string>(std::move(bytes))), _size(_bytes->size()),
      _checksum(checksumOf(*_bytes)) {}

BodyStream::BodyStream(const Message& message, std::uint64_t offset) : BodyStream(message.body, offset) {
    if (_body.file())
        _owner = summaryOf(message) + ": ";
}

std::size_t BodyStream::read(std::span<char> buffer) {
    buffer = buffer.first(std::min<std::uint64_t>(buffer.size(), _body.size() - _offset));
    if (buffer.empty())
        return 0;
    if (_body.file())
        readFile(buffer);
    else
        _body.bytes().copy(buffer.data(), buffer.size(), _offset);
    _offset += buffer.size();
    return buffer.size();
}

void BodyStream::readFile(std::span<char> buffer) try {
    if (!_reader)
        _reader = _body.file()->open();
    if (_offset == 0)
        _checksum = std::make_unique<RunningChecksum>();
    _reader->read(_offset, buffer);
    if (!_checksum)
        return;
    _checksum->add({buffer.data(), buffer.size()});
    if (_offset + buffer.size() == _body.size() && _checksum->value() != _body.checksum())
        throw StoreDamaged("the body's file does not match its checksum");
} catch (const StoreDamaged& error) {
    _body.file()->isDamaged = true;
    throw StoreError(_owner + error.what());
} catch (const StoreAway& error) {
    throw StoreAway(_owner + error.what());
} catch (const StoreError& error) {
    throw StoreError(_owner + error.what());
}

std::string BodyStream::take(std::uint64_t limit) {
    std::string bytes(std::min(limit, _body.size() - _offset), '\0');
    read(bytes);
    return bytes;
}

} // namespace waybill
