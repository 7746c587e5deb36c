#pragma once

#include "tests/support/Scratch.h"

#include <fstream>

namespace waybill::test {

/// Writes the bytes over those at that offset.
inline void overwrite(const std::filesystem::path& file, std::size_t offset, const std::string& bytes) {
    std::fstream(file).seekp(static_cast<std::streamoff>(offset)) << bytes;
}

/// Changes the bytes at the first place where the file has that text.
inline void spoil(const std::filesystem::path& file, const std::string& text) {
    const std::string bytes = readFile(file);
    const auto offset = bytes.find(text);
    overwrite(file, offset, std::string(3, static_cast<char>(~bytes.at(offset))));
}

} // namespace waybill::test
