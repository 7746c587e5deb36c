#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace waybill::bench {

/// The command line. The defaults are the sizes for which the targets are stated.
struct Options {
    std::vector<std::string> scenarios;
    bool help = false;
    /// Empty for each row's usual ones.
    std::vector<std::string> systems;
    /// Waybill programs; empty for that of this build, and for none.
    std::string program;
    std::string baseline;
    /// The file to draw the comparison in; empty for none.
    std::string chart;

    std::uint64_t rounds = 3;
    double seconds = 2;
    std::uint64_t sustainSeconds = 60;
    std::uint64_t bodySize = 1024;
    std::uint64_t samples = 300;
    std::uint64_t backlog = 5'000'000;
    std::uint64_t drain = 200'000;
    std::uint64_t fileMebibytes = 4096;
    std::uint64_t waiters = 10'000;

    /// Later words override earlier ones. Throws std::invalid_argument.
    static Options parse(const std::vector<std::string>& words);
    /// A line for each option.
    static std::string describe();
};

} // namespace waybill::bench
