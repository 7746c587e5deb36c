#include "tests/power/Content.h"

#include <fstream>

namespace waybill::test {

void Content::write(std::uint64_t offset, std::string_view bytes) {
    clear(offset, offset + bytes.size());
    if (bytes.find_first_not_of('\0') != bytes.npos)
        _pieces[offset] = bytes;
    _size = std::max(_size, offset + bytes.size());
}

void Content::resize(std::uint64_t size) {
    clear(size, std::max(size, _size));
    _size = size;
}

void Content::clear(std::uint64_t from, std::uint64_t to) {
    splitAt(from);
    splitAt(to);
    _pieces.erase(_pieces.lower_bound(from), _pieces.lower_bound(to));
}

void Content::splitAt(std::uint64_t offset) {
    const auto next = _pieces.lower_bound(offset);
    if (next == _pieces.begin())
        return;
    auto& [start, piece] = *std::prev(next);
    if (start + piece.size() > offset) {
        _pieces[offset] = piece.substr(offset - start);
        piece = piece.substr(0, offset - start);
    }
}

std::string Content::bytes() const {
    std::string all(_size, '\0');
    for (const auto& [offset, piece] : _pieces)
        piece.copy(&all[offset], piece.size());
    return all;
}

void Content::save(const std::filesystem::path& file) const {
    std::ofstream out(file, std::ios::binary);
    out.exceptions(std::ios::failbit | std::ios::badbit);
    std::uint64_t end = 0;
    for (const auto& [offset, piece] : _pieces) {
        if (offset != end)
            out.seekp(static_cast<std::streamoff>(offset));
        out << piece;
        end = offset + piece.size();
    }
    out.close();
    resize_file(file, _size);
}

} // namespace waybill::test
