#include "tests/power/soak/Soak.h"

#include <csignal>
#include <iostream>

namespace {

using waybill::test::SoakOptions;

constexpr const char* usage =
    "usage: waybill-soak [--seconds 1800] [--rate 60] [--fault-ms 5000] [--seed 1] [--store sqlite|postgres]";

unsigned positive(const std::string& text) {
    if (text.size() > 9 || text.find_first_not_of("0123456789") != std::string::npos ||
        text.find_first_not_of('0') == std::string::npos)
        throw std::invalid_argument("'" + text + "' is no number above 0\n" + usage);
    return std::stoul(text);
}

SoakOptions parse(const std::vector<std::string>& words) {
    SoakOptions options;
    for (std::size_t index = 0; index < words.size(); index += 2) {
        const std::string& name = words[index];
        const std::string value = index + 1 < words.size() ? words[index + 1] : "";
        if (name == "--seconds")
            options.length = std::chrono::seconds(positive(value));
        else if (name == "--rate")
            options.rate = positive(value);
        else if (name == "--fault-ms")
            options.faultInterval = std::chrono::milliseconds(positive(value));
        else if (name == "--seed")
            options.seed = positive(value);
        else if (name == "--store" && (value == "sqlite" || value == "postgres"))
            options.hubOnPostgres = value == "postgres";
        else
            throw std::invalid_argument(usage);
    }
    return options;
}

} // namespace

int main(int argc, char** argv) try {
    std::signal(SIGPIPE, SIG_IGN);
    const auto result = waybill::test::soak(parse({argv + 1, argv + argc}), std::cout);
    const std::string findings = result.broken + result.growing;
    std::cout << (findings.empty() ? "Nothing is lost or doubled, and all levels off.\n" : findings);
    return findings.empty() ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
