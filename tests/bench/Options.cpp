#include "tests/bench/Options.h"

#include "tests/bench/Content.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <iomanip>
#include <sstream>

namespace waybill::bench {

namespace {

struct Size {
    std::string_view name;
    std::uint64_t Options::*field;
    std::uint64_t quick;
    std::string_view meaning;
    std::uint64_t lowest = 1;
    std::uint64_t highest = 1'000'000'000;
};

constexpr double quickSeconds = 0.3;
constexpr std::array sizes{
    Size{"--rounds", &Options::rounds, 2, "repeats of each measurement"},
    Size{"--sustain", &Options::sustainSeconds, 1,
         "seconds of sustained, in as many rounds as fit in a minute", 1, 3600},
    Size{"--bytes", &Options::bodySize, 1024, "size of a message", smallestBody, largestBody},
    Size{"--samples", &Options::samples, 30, "timings of each single request in backlog and waiting"},
    Size{"--backlog", &Options::backlog, 30'000, "messages queued in backlog", 100},
    Size{"--drain", &Options::drain, 20'000, "messages drained in hop, stomp, consumer and route"},
    Size{"--file-mib", &Options::fileMebibytes, 64, "size of the file, in MiB"},
    Size{"--waiters", &Options::waiters, 500, "waiting GETs, and idle queues"},
};

template <typename Number>
Number toNumber(const std::string& option, const std::string& text, Number lowest, Number highest) {
    Number value{};
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(text.data(), end, value);
    if (result.ec == std::errc() && result.ptr == end && value >= lowest && value <= highest)
        return value;
    std::ostringstream error;
    error << option << " takes a number from " << lowest << " to " << highest << ", not '" << text << "'";
    throw std::invalid_argument(error.str());
}

const std::string& required(const std::string& option, const std::string& value) {
    if (value.empty())
        throw std::invalid_argument(option + " takes a value");
    return value;
}

std::vector<std::string> splitAtCommas(const std::string& list) {
    std::vector<std::string> words;
    std::istringstream in(list);
    for (std::string word; std::getline(in, word, ',');)
        words.push_back(word);
    return words;
}

void assign(Options& options, const std::string& name, const std::string& value) {
    const auto size = std::find_if(sizes.begin(), sizes.end(), [&](const Size& s) { return s.name == name; });
    if (size != sizes.end())
        options.*size->field = toNumber(name, value, size->lowest, size->highest);
    else if (name == "--seconds")
        options.seconds = toNumber(name, value, 0.01, 300.0);
    else if (name == "--systems")
        options.systems = splitAtCommas(required(name, value));
    else if (name == "--program")
        options.program = required(name, value);
    else if (name == "--baseline")
        options.baseline = required(name, value);
    else if (name == "--chart")
        options.chart = required(name, value);
    else
        throw std::invalid_argument("there is no option " + name);
}

} // namespace

Options Options::parse(const std::vector<std::string>& words) {
    Options options;
    for (std::size_t index = 0; index < words.size(); ++index) {
        const std::string& word = words[index];
        if (word == "--help") {
            options.help = true;
        } else if (word == "--quick") {
            options.seconds = quickSeconds;
            for (const Size& size : sizes)
                options.*size.field = size.quick;
        } else if (word.starts_with('-')) {
            assign(options, word, ++index < words.size() ? words[index] : "");
        } else {
            options.scenarios.push_back(word);
        }
    }
    return options;
}

std::string Options::describe() {
    const Options defaults;
    std::ostringstream text;
    text << std::left << "  --quick       small sizes throughout; later options override them\n"
         << "  --systems A,B those that the comparison measures\n"
         << "  --program P   the waybill program to measure, instead of this build's\n"
         << "  --baseline P  another waybill program, which takes turns in the comparison\n"
         << "  --chart FILE  draws the comparison, as SVG\n"
         << "  --seconds N   length of a round of puts, and of an idle interval (" << defaults.seconds
         << ")\n";
    for (const Size& size : sizes)
        text << "  " << std::setw(14) << std::string(size.name) + " N" << size.meaning << " ("
             << defaults.*size.field << ")\n";
    return text.str();
}

} // namespace waybill::bench
