#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string_view>

namespace waybill::test {

/// The bytes of a file, as views of the writes that made it. What lies between them is zeros.
class Content {
public:
    std::uint64_t size() const { return _size; }
    void write(std::uint64_t offset, std::string_view bytes);
    void resize(std::uint64_t size);

    std::string bytes() const;
    void save(const std::filesystem::path& file) const;

private:
    void clear(std::uint64_t from, std::uint64_t to);
    void splitAt(std::uint64_t offset);

    std::uint64_t _size = 0;
    std::map<std::uint64_t, std::string_view> _pieces;
};

} // namespace waybill::test
