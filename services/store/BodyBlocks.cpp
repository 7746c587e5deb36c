#include "services/store/BodyBlocks.h"

#include <Poco/ByteOrder.h>
#include <fcntl.h>

#include <algorithm>

namespace waybill {
namespace {

constexpr std::uint64_t blockBytes = 64 * 1024;
constexpr std::uint64_t sumBytes = sizeof(Poco::UInt64);

std::string sumOf(std::uint64_t checksum, std::uint64_t block) {
    const auto sum = Poco::ByteOrder::toLittleEndian(Poco::UInt64{checksum ^ block});
    return {reinterpret_cast<const char*>(&sum), sumBytes};
}

class BlockReader : public BodyFile::Reader {
public:
    explicit BlockReader(const std::filesystem::path& path)
        : _path(path), _file(path, O_RDONLY), _size(bodyBytesIn(_file.size())) {}

    void read(std::uint64_t offset, std::span<char> buffer) override {
        if (offset + buffer.size() > _size)
            throw StoreDamaged(_path.string() + " is cut short");
        while (!buffer.empty()) {
            const std::size_t count = readWithinBlock(offset / blockBytes, offset % blockBytes, buffer);
            buffer = buffer.subspan(count);
            offset += count;
        }
    }

private:
    std::size_t readWithinBlock(std::uint64_t block, std::size_t skip, std::span<char> buffer) {
        const std::size_t size = std::min(blockBytes, _size - block * blockBytes);
        if (skip == 0 && buffer.size() >= size) {
            readBlock(block, buffer.first(size));
            return size;
        }
        if (_kept != block) {
            _kept.reset();
            _bytes.resize(size);
            readBlock(block, _bytes);
            _kept = block;
        }
        return _bytes.copy(buffer.data(), buffer.size(), skip);
    }

    void readBlock(std::uint64_t block, std::span<char> buffer) const {
        _file.read(block * blockBytes, buffer);
        if (_file.readUpTo(_size + block * sumBytes, sumBytes) !=
            sumOf(checksumOf({buffer.data(), buffer.size()}), block))
            throw StoreDamaged(_path.string() + " does not match its checksum");
    }

    const std::filesystem::path _path;
    const File _file;
    const std::uint64_t _size;
    /// A block of which only a part was wanted.
    std::optional<std::uint64_t> _kept;
    std::string _bytes;
};

} // namespace

void BlockChecksums::add(std::string_view bytes) {
    while (!bytes.empty()) {
        const auto piece = bytes.substr(0, blockBytes - _size % blockBytes);
        _ofBlock->add(piece);
        bytes.remove_prefix(piece.size());
        if ((_size += piece.size()) % blockBytes == 0) {
            _ofWholeBlocks += sumOf(_ofBlock->value(), _size / blockBytes - 1);
            _ofBlock = std::make_unique<RunningChecksum>();
        }
    }
}

std::string BlockChecksums::trailer() const {
    return _ofWholeBlocks + (_size % blockBytes == 0 ? "" : sumOf(_ofBlock->value(), _size / blockBytes));
}

std::uint64_t bodyBytesIn(std::uint64_t fileSize) {
    const std::uint64_t blocks = (fileSize + blockBytes + sumBytes - 1) / (blockBytes + sumBytes);
    return fileSize - std::min(fileSize, blocks * sumBytes);
}

std::unique_ptr<BodyFile::Reader> openBodyFile(const std::filesystem::path& path) {
    return std::make_unique<BlockReader>(path);
}

} // namespace waybill
