#include "tests/support/Process.h"

#include "tests/support/Scratch.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

namespace waybill::test {

namespace {

using Words = std::vector<std::string>;

std::vector<char*> pointersTo(const Words& words) {
    std::vector<char*> pointers;
    pointers.reserve(words.size());
    for (const auto& word : words)
        pointers.push_back(const_cast<char*>(word.c_str()));
    return pointers;
}

bool redirect(int descriptor, const char* file, int flags) {
    const int opened = open(file, flags | O_CLOEXEC, 0600);
    return opened >= 0 && dup2(opened, descriptor) >= 0;
}

/// Runs between fork and exec, so it must not allocate. Returns only on failure, with errno set.
void becomeChild(pid_t parent, char** command, char** environment, const char* outputFile) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    std::signal(SIGPIPE, SIG_DFL);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
        redirect(STDIN_FILENO, "/dev/null", O_RDONLY) &&
        redirect(STDOUT_FILENO, outputFile, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND) &&
        dup2(STDOUT_FILENO, STDERR_FILENO) >= 0)
        execvpe(command[0], command, environment);
}

pid_t spawn(const Words& command, const Words& furtherEnvironment, const std::filesystem::path& outputFile) {
    auto arguments = pointersTo(command);
    arguments.push_back(nullptr);
    auto environment = pointersTo(furtherEnvironment);
    for (char** entry = environ; *entry != nullptr; ++entry)
        environment.push_back(*entry);
    environment.push_back(nullptr);

    // A successful exec closes the pipe; a failed one sends its errno through it.
    std::array<int, 2> failure{};
    if (pipe2(failure.data(), O_CLOEXEC) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot create a pipe");
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child == 0) {
        becomeChild(parent, arguments.data(), environment.data(), outputFile.c_str());
        const int cause = errno;
        _exit(write(failure[1], &cause, sizeof cause) < 0 ? 126 : 127);
    }
    int cause = child < 0 ? errno : 0;
    close(failure[1]);
    while (read(failure[0], &cause, sizeof cause) < 0 && errno == EINTR) {
    }
    close(failure[0]);
    if (cause == 0)
        return child;
    if (child > 0)
        waitpid(child, nullptr, 0);
    throw std::system_error(cause, std::generic_category(), "cannot start " + command.front());
}

/// Leaves the child unreaped, so that its id cannot pass to another process.
int awaitExit(pid_t child) {
    siginfo_t end{};
    while (waitid(P_PID, child, &end, WEXITED | WNOWAIT) != 0)
        if (errno != EINTR)
            throw std::system_error(errno, std::generic_category(), "cannot wait for a child");
    return end.si_code == CLD_EXITED ? end.si_status : 128 + end.si_status;
}

} // namespace

Process::Process(const Words& command, std::filesystem::path outputFile, const Words& environment)
    : _program(command.at(0)), _outputFile(std::move(outputFile)) {
    // The kernel kills the child when the thread that forked it ends, so that thread is one of its own.
    std::packaged_task<pid_t()> start([&] { return spawn(command, environment, _outputFile); });
    const auto started = start.get_future().share();
    _exitCode = std::async(std::launch::async, [task = std::move(start), started]() mutable {
        task();
        return awaitExit(started.get());
    });
    _pid = started.get();
}

Process::~Process() {
    kill();
    waitpid(_pid, nullptr, 0);
}

bool Process::running() const {
    return _exitCode.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

void Process::signal(int number) const {
    ::kill(_pid, number);
}

int Process::wait(std::chrono::seconds limit) const {
    if (_exitCode.wait_for(limit) != std::future_status::ready)
        throw std::runtime_error(_program + " does not end; its output:\n" + output());
    return _exitCode.get();
}

void Process::kill() const {
    signal(SIGKILL);
    _exitCode.wait();
}

std::string Process::output() const {
    return readFile(_outputFile);
}

void Process::awaitOutput(std::string_view text, std::chrono::seconds limit) const {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    for (;;) {
        const bool ended = !running();
        const std::string written = output();
        if (written.find(text) != std::string::npos)
            return;
        if (ended || std::chrono::steady_clock::now() > deadline)
            throw std::runtime_error(_program + (ended ? " ended without" : " is late in") + " writing '" +
                                     std::string(text) + "'; its output:\n" + written);
        _exitCode.wait_for(std::chrono::milliseconds(1));
    }
}

std::uint64_t Process::residentBytes() const {
    return procField("status", "VmRSS") * 1024;
}

std::uint64_t Process::peakResidentBytes() const {
    return procField("status", "VmHWM") * 1024;
}

std::uint64_t Process::threadCount() const {
    return procField("status", "Threads");
}

std::uint64_t Process::bytesReadFromDisk() const {
    return procField("io", "read_bytes");
}

std::chrono::nanoseconds Process::cpuTime() const {
    // The same count as in /proc, where it is rounded to ticks of 10 ms.
    clockid_t clock{};
    timespec time{};
    if (!running() || clock_getcpuclockid(_pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
        throw std::runtime_error(_program + " has ended; its output:\n" + output());
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

std::uint64_t Process::procField(const std::string& file, const std::string& name) const {
    const std::string fields = readFile("/proc/" + std::to_string(_pid) + '/' + file);
    const auto line = fields.find('\n' + name + ':');
    if (!running() || line == std::string::npos)
        throw std::runtime_error(_program + " has ended; its output:\n" + output());
    return std::stoull(fields.substr(line + name.size() + 2));
}

} // namespace waybill::test
