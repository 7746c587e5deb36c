#pragma once

#include "tests/support/Process.h"
#include "tests/support/Scratch.h"

#include <list>
#include <map>

namespace waybill::test {

/// Follows a page of the manual as its reader would, in a scratch folder that looks like a built checkout.
/// docs/contributing.md has the conventions.
class Reader {
public:
    /// A command that only looks is repeated for up to `patience`.
    explicit Reader(std::chrono::seconds patience = std::chrono::seconds(60));

    /// Returns how many commands it ran. Throws std::runtime_error at the first that does not do as stated.
    int follow(const std::string& page);

private:
    struct Step {
        std::string command;
        std::string output;
        int exitCode = 0;
    };

    static std::vector<Step> stepsOf(const std::string& transcript);

    void reserveFreePortFor(const std::string& port);
    std::string withFreePorts(const std::string& text) const;
    void take(const Step& step);
    void startServer(const Step& step);
    /// What is wrong with the command's result; empty if nothing is.
    std::string attempt(const Step& step) const;
    std::vector<std::string> inShell(const std::string& command) const;

    const std::chrono::seconds _patience;
    const Scratch _scratch;
    const std::filesystem::path _checkout = _scratch.path() / "checkout";
    /// By the port that the page or the shipped configuration names.
    std::map<std::string, std::string> _freePorts;
    std::list<Process> _servers;
};

} // namespace waybill::test
