#pragma once

#include "services/app/ControlClient.h"
#include "services/app/Document.h"

#include <chrono>

/// How the subcommands show answers and progress.
namespace waybill {

/// The first row has the headings.
using Rows = std::vector<std::vector<std::string>>;
void printTable(const Rows& rows);
std::string joined(const std::vector<std::string>& items, const char* separator = ", ");

/// Shows the answer or, with --json, prints it. Throws the server's refusal.
Document present(const CommandLine& line, const ControlReply& reply,
                 const std::function<void(const Document&)>& show);

/// Shows how a large transfer goes, if standard error is a terminal. Its end wipes the line.
class ProgressBar {
public:
    explicit ProgressBar(std::string label) : _label(std::move(label)) {}
    ~ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;

    void show(std::uint64_t done, std::uint64_t total);

private:
    using Clock = std::chrono::steady_clock;

    const std::string _label;
    Clock::time_point _start;
    Clock::time_point _drawn;
};

/// Hands the answer to `write` piece by piece, under a progress bar, and returns its size.
std::uint64_t download(const ControlClient& client, ControlRequest request, const char* label,
                       const std::function<void(std::string_view)>& write);

} // namespace waybill
