#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <future>
#include <string>
#include <vector>

namespace waybill::test {

/// A child process. It is killed on destruction, and when this program ends in any way.
class Process {
public:
    /// Runs the command, whose first word is looked up in PATH, with no input. Its output and errors
    /// replace the content of the file. `environment` holds further `NAME=value` entries.
    /// Throws std::system_error if it cannot be started.
    Process(const std::vector<std::string>& command, std::filesystem::path outputFile,
            const std::vector<std::string>& environment = {});
    ~Process();
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;

    pid_t pid() const { return _pid; }
    bool running() const;

    /// Does nothing to a process that has ended.
    void signal(int number) const;

    /// The exit code, or 128 plus the signal that ended it. Throws if it still runs after the limit.
    int wait(std::chrono::seconds limit = std::chrono::seconds(60)) const;

    /// Sends SIGKILL and waits for the end.
    void kill() const;

    /// All that it has written so far.
    std::string output() const;

    /// Returns once the output holds the text. Throws, quoting the output, if the process ends first
    /// or the limit passes.
    void awaitOutput(std::string_view text, std::chrono::seconds limit = std::chrono::seconds(60)) const;

    // These throw once the process has ended.

    std::uint64_t residentBytes() const;
    std::uint64_t peakResidentBytes() const;
    std::uint64_t threadCount() const;
    /// What the page cache served does not count.
    std::uint64_t bytesReadFromDisk() const;
    /// In user and kernel mode, of all its threads.
    std::chrono::nanoseconds cpuTime() const;

private:
    std::uint64_t procField(const std::string& file, const std::string& name) const;

    std::string _program;
    std::filesystem::path _outputFile;
    pid_t _pid = 0;
    std::shared_future<int> _exitCode;
};

} // namespace waybill::test
