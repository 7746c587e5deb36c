#pragma once

#include "tests/bench/Certificates.h"
#include "tests/bench/Report.h"
#include "tests/support/TestSite.h"

#include <array>
#include <functional>
#include <optional>

namespace waybill::bench::breadth {

enum class Front { Agmq, Rest, Stomp, Api };
inline constexpr std::array fronts{Front::Agmq, Front::Rest, Front::Stomp, Front::Api};
std::string nameOf(Front front);

/// How much was done, and the word for one of it.
struct Amount {
    double count;
    std::string unit;

    Amount(std::uint64_t number, std::string word = "message", double scale = 1)
        : count(static_cast<double>(number) * scale), unit(std::move(word)) {}
};

/// In seconds.
struct Timing {
    std::string work;
    std::string unit;
    double each = 0;
    double cpuEach = 0;
    /// The longest that a bystander's put took; unset if the server was starting.
    std::optional<double> stall;
};

/// One case at one size: a new server with every front end, and what has been timed on it.
class Trial {
public:
    static constexpr const char* user = "bench";
    static constexpr const char* password = "bench-password";

    explicit Trial(std::uint64_t caseSize) : size(caseSize) {}

    const std::uint64_t size;
    /// A case adds its statements before start().
    test::TestSite site{"BENCH"};
    /// What AGMQ reaches besides Q, Other and the bystander's queue, each after a `|`.
    std::string moreQueues;
    /// With these, all four front ends speak TLS.
    std::optional<Certificates> certificates;

    void start();
    /// Kills the server, and times it until it is ready again.
    void timeRestart(const std::string& work, const Amount& amount);
    /// Meanwhile a bystander puts a small message into a queue of its own every 5 ms.
    void time(const std::string& work, const Amount& amount, const std::function<void()>& action);
    const std::vector<Timing>& timings() const { return _timings; }

    std::uint16_t portOf(Front front) const;
    /// For a path below /api/v1/, or an absolute one. Throws unless it succeeds.
    std::string manage(std::string_view method, const std::string& path, std::string_view body = {}) const;
    /// `waybill NAME SERVER ARGUMENT...`, and its output. Throws unless it succeeds.
    std::string command(const std::string& name, std::vector<std::string> arguments = {}) const;
    /// Throws if the depth is another for a minute.
    void awaitDepth(const std::string& queue, std::uint64_t depth) const;
    void checkDepth(const std::string& queue, std::uint64_t depth) const;

private:
    const std::array<std::uint16_t, fronts.size()> _ports{test::freePort(), test::freePort(),
                                                          test::freePort(), test::freePort()};
    std::vector<Timing> _timings;
};

struct Case {
    std::string_view name;
    /// The smaller of its two sizes, and what that counts.
    std::uint64_t size;
    std::string_view counted;
    void (*run)(Trial&);
};

std::vector<Case> messageCases();
std::vector<Case> serverCases();

std::uint64_t occurrences(std::string_view text, std::string_view part);
/// The text of the first JSON member of that name; empty if there is none.
std::string memberOf(std::string_view json, const std::string& name);

} // namespace waybill::bench::breadth
