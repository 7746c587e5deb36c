#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace waybill {

std::uint64_t checksumOf(std::string_view bytes);

/// The same checksum, of bytes that come in pieces.
class RunningChecksum {
public:
    RunningChecksum();
    ~RunningChecksum();
    void add(std::string_view bytes);
    std::uint64_t value() const;

private:
    struct State;
    std::unique_ptr<State> _state;
};

/// A large body that the store keeps. It stays readable while anyone holds this handle.
class BodyFile {
public:
    class Reader {
    public:
        virtual ~Reader() = default;
        /// Fills the whole buffer or throws StoreError: StoreDamaged rather than give wrong bytes. Blocks.
        virtual void read(std::uint64_t offset, std::span<char> buffer) = 0;
    };

    virtual ~BodyFile() = default;
    /// The store's name for it; 0 if it has no file of its own.
    virtual std::uint64_t id() const = 0;
    virtual std::unique_ptr<Reader> open() const = 0;
    /// Whether another server may have had the store since. It can then be neither read nor put.
    virtual bool isLost() const { return false; }

    /// BodyStream sets it, so that the engine can set the file's messages aside.
    std::atomic<bool> isDamaged = false;
};

/// The bytes of a message, which never change. Copies share them.
class Body {
public:
    /// Larger bodies are streamed to a BodyFile.
    static constexpr std::size_t inlineLimit = 256 * 1024;

    Body() : _checksum(checksumOf({})) {}
    explicit Body(std::string bytes);
    Body(std::shared_ptr<BodyFile> file, std::uint64_t size, std::uint64_t checksum)
        : _file(std::move(file)), _size(size), _checksum(checksum) {}

    std::uint64_t size() const { return _size; }
    std::uint64_t checksum() const { return _checksum; }
    /// A placeholder that takes no memory: it has the size and checksum only.
    Body withoutBytes() const { return {_file, _size, _checksum}; }
    bool isPlaceholder() const { return !_file && bytes().size() != _size; }
    bool isLost() const { return _file && _file->isLost(); }

    /// Null if the bytes are in memory.
    const std::shared_ptr<BodyFile>& file() const { return _file; }
    /// Empty if the bytes are in a file.
    std::string_view bytes() const { return _bytes ? std::string_view(*_bytes) : std::string_view(); }

private:
    std::shared_ptr<const std::string> _bytes;
    std::shared_ptr<BodyFile> _file;
    std::uint64_t _size = 0;
    std::uint64_t _checksum;
};

struct Message;

/// Reads a body from an offset onwards, wherever it is kept. Blocks if that is a file.
class BodyStream {
public:
    explicit BodyStream(Body body, std::uint64_t offset = 0) : _body(std::move(body)), _offset(offset) {}
    /// The same, and its errors name the message.
    explicit BodyStream(const Message& message, std::uint64_t offset = 0);

    /// Returns 0 at the end. If a file that is read from its start is damaged, this throws
    /// StoreError instead of returning the last piece.
    std::size_t read(std::span<char> buffer);
    /// The next bytes, up to the limit.
    std::string take(std::uint64_t limit);

    std::uint64_t offset() const { return _offset; }

private:
    void readFile(std::span<char> buffer);

    Body _body;
    std::string _owner;
    std::uint64_t _offset;
    std::unique_ptr<BodyFile::Reader> _reader;
    std::unique_ptr<RunningChecksum> _checksum;
};

/// Streams a large body into the store. Blocks. Leaves nothing behind unless a commit refers to the body.
class BodyWriter {
public:
    virtual ~BodyWriter() = default;
    /// Throws StoreFull if the bytes would eat into the disk reserve.
    virtual void write(std::string_view bytes) = 0;
    /// On return the bytes are on disk.
    virtual Body finish() = 0;

    /// Optional, and called first. Goes on with what earlier writers of that key wrote, and returns how much
    /// that is. Those bytes may be wrong after a power cut, which the body's checksum shows. They stay, also
    /// after finish() and a restart, until forget() or a week after the last write.
    virtual std::uint64_t resume(std::uint64_t key) = 0;
    /// Drops what is kept under the key, and does not throw. A finished body is not affected.
    virtual void forget() = 0;
};

} // namespace waybill
