#include "tests/bench/Machine.h"

#include "tests/bench/Descriptor.h"
#include "tests/bench/Report.h"
#include "tests/support/Process.h"
#include "tests/support/Scratch.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <thread>

namespace waybill::bench {

namespace {

std::string processorName() {
    std::ifstream info("/proc/cpuinfo");
    for (std::string line; std::getline(info, line);)
        if (line.starts_with("model name"))
            return line.substr(line.find(": ") + 2);
    return "an unnamed processor";
}

std::string fileSystemOf(const std::filesystem::path& folder) {
    const std::string path = std::filesystem::canonical(folder) / "";
    std::string found = "an unknown file system";
    std::size_t longest = 0;
    std::ifstream mounts("/proc/self/mounts");
    for (std::string device, point, type, rest; std::getline(mounts >> device >> point >> type, rest);) {
        if (point.size() >= longest && path.starts_with((std::filesystem::path(point) / "").string())) {
            longest = point.size();
            found = type;
        }
    }
    return found == "tmpfs" ? "tmpfs, **where a sync does nothing**" : found;
}

} // namespace

std::string describeMachine() {
    utsname system{};
    uname(&system);
    std::string load;
    std::ifstream("/proc/loadavg") >> load;
    const auto memory = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    return std::to_string(std::thread::hardware_concurrency()) + " cores of " + processorName() + ", " +
           show(memory, {1e-9, 0, " GB"}) + " of memory, " + system.sysname + ' ' + system.release +
           ", data on " + fileSystemOf(std::filesystem::temp_directory_path()) +
           ". Load average at the start: " + load + '.';
}

std::vector<pid_t> processesBelow(pid_t root) {
    std::multimap<pid_t, pid_t> children;
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
        const std::string name = entry.path().filename();
        const std::string stat = std::isdigit(name.front()) ? test::readFile(entry.path() / "stat") : "";
        // The parent follows the program's name and a letter for the state.
        if (const std::size_t nameEnd = stat.rfind(") "); nameEnd != std::string::npos)
            children.emplace(std::stoi(stat.substr(nameEnd + 4)), std::stoi(name));
    }
    std::vector<pid_t> tree{root};
    for (std::size_t index = 0; index < tree.size(); ++index)
        for (auto [child, end] = children.equal_range(tree[index]); child != end; ++child)
            tree.push_back(child->second);
    return {tree.begin() + 1, tree.end()};
}

Usage usageOf(pid_t root) {
    std::vector<pid_t> processes = processesBelow(root);
    processes.push_back(root);
    Usage usage;
    for (const pid_t process : processes) {
        clockid_t clock{};
        if (clock_getcpuclockid(process, &clock) == 0)
            usage.cpuSeconds += secondsOn(clock);
        double pages = 0;
        std::ifstream("/proc/" + std::to_string(process) + "/statm") >> pages >> pages;
        usage.residentBytes += pages * static_cast<double>(sysconf(_SC_PAGESIZE));
    }
    return usage;
}

void flushDisk() {
    const Descriptor folder(open(std::filesystem::temp_directory_path().c_str(), O_RDONLY | O_CLOEXEC),
                            "opening the temporary folder");
    if (syncfs(folder.get()) != 0)
        throwSystemError("flushing the disk");
}

double timeDd(std::uint64_t mebibytes) {
    const test::Scratch scratch;
    const auto start = Clock::now();
    const test::Process dd({"dd", "if=/dev/zero", "of=" + (scratch.path() / "file").string(), "bs=1M",
                            "count=" + std::to_string(mebibytes), "conv=fsync"},
                           scratch.path() / "output");
    const int exitCode = dd.wait(std::chrono::hours(1));
    const double seconds = secondsSince(start);
    check(exitCode == 0, "dd failed: " + dd.output());
    return seconds;
}

} // namespace waybill::bench
