#pragma once

#include "services/store/File.h"

/// A body's file has the body, and then a checksum for each block of it. So a read from any offset is
/// checked.
namespace waybill {

/// Works out what follows the body.
class BlockChecksums {
public:
    void add(std::string_view bytes);
    /// For the bytes so far.
    std::string trailer() const;

private:
    std::string _ofWholeBlocks;
    std::unique_ptr<RunningChecksum> _ofBlock = std::make_unique<RunningChecksum>();
    std::uint64_t _size = 0;
};

/// How much of a file of that size is the body.
std::uint64_t bodyBytesIn(std::uint64_t fileSize);

/// It and its reads throw StoreDamaged for a file that is missing, cut short or changed.
std::unique_ptr<BodyFile::Reader> openBodyFile(const std::filesystem::path& path);

} // namespace waybill
