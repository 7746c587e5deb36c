#include "tests/docs/Page.h"

#include "tests/support/Lines.h"

#include <Poco/RegularExpression.h>

namespace waybill::test {

std::vector<Block> blocksOf(const std::string& page) {
    std::vector<Block> blocks(1);
    for (const auto& line : linesOf(page)) {
        if (line.starts_with("```"))
            blocks.push_back({!blocks.back().fenced, line.substr(3), {}});
        else
            blocks.back().text += line + '\n';
    }
    return blocks;
}

std::vector<std::string> findAll(const std::string& text, const std::string& expression) {
    const Poco::RegularExpression pattern(expression, Poco::RegularExpression::RE_MULTILINE);
    std::vector<std::string> found;
    Poco::RegularExpression::MatchVec groups;
    for (std::size_t from = 0; pattern.match(text, from, groups) > 1;
         from = groups[0].offset + groups[0].length)
        found.push_back(text.substr(groups[1].offset, groups[1].length));
    return found;
}

} // namespace waybill::test
