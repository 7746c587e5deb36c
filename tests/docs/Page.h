#pragma once

#include <string>
#include <vector>

namespace waybill::test {

/// A fenced block of a Markdown page, or the prose between two.
struct Block {
    bool fenced = false;
    std::string language;
    std::string text;
};

std::vector<Block> blocksOf(const std::string& page);

/// The first group of each match of a Perl expression, in which ^ and $ stand for the ends of a line.
std::vector<std::string> findAll(const std::string& text, const std::string& expression);

} // namespace waybill::test
