#include "plugins/exec/Child.h"

#include "plugins/sdk/Errors.h"

#include <csignal>
#include <cstring>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <system_error>

namespace waybill::shipped {
namespace {

std::vector<char*> pointersTo(const std::vector<std::string>& texts) {
    std::vector<char*> pointers;
    pointers.reserve(texts.size() + 2);
    for (const std::string& text : texts)
        pointers.push_back(const_cast<char*>(text.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

struct SpawnSettings {
    SpawnSettings() {
        ::posix_spawn_file_actions_init(&actions);
        ::posix_spawnattr_init(&attributes);
    }

    ~SpawnSettings() {
        ::posix_spawnattr_destroy(&attributes);
        ::posix_spawn_file_actions_destroy(&actions);
    }

    posix_spawn_file_actions_t actions{};
    posix_spawnattr_t attributes{};
};

} // namespace

Child::Child(const Command& command, int input, int output, int errors) {
    const auto check = [&](int error) {
        if (error != 0)
            throw sdk::Unavailable("cannot start " + command.program + " in " + command.directory + ": " +
                                   std::generic_category().message(error));
    };
    SpawnSettings settings;
    check(::posix_spawn_file_actions_adddup2(&settings.actions, input, STDIN_FILENO));
    check(::posix_spawn_file_actions_adddup2(&settings.actions, output, STDOUT_FILENO));
    check(::posix_spawn_file_actions_adddup2(&settings.actions, errors, STDERR_FILENO));
    check(::posix_spawn_file_actions_addclosefrom_np(&settings.actions, STDERR_FILENO + 1));
    check(::posix_spawn_file_actions_addchdir_np(&settings.actions, command.directory.c_str()));

    sigset_t signals;
    sigemptyset(&signals);
    check(::posix_spawnattr_setsigmask(&settings.attributes, &signals));
    // sigfillset() leaves out the C library's own signals, which the child would then ignore.
    std::memset(&signals, 0xff, sizeof signals);
    check(::posix_spawnattr_setsigdefault(&settings.attributes, &signals));
    check(::posix_spawnattr_setflags(&settings.attributes,
                                     POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID));

    std::vector<char*> arguments = pointersTo(command.arguments);
    arguments.insert(arguments.begin(), const_cast<char*>(command.program.c_str()));
    check(::posix_spawn(&_pid, command.program.c_str(), &settings.actions, &settings.attributes,
                        arguments.data(), pointersTo(command.environment).data()));
    _end.reset(static_cast<int>(::syscall(SYS_pidfd_open, _pid, 0)));
    if (const int error = errno; !_end) {
        kill();
        check(error);
    }
}

Child::~Child() {
    if (!_ended)
        kill();
}

void Child::kill() const {
    ::kill(-_pid, SIGKILL);
    TEMP_FAILURE_RETRY(::waitpid(_pid, nullptr, 0));
}

bool Child::hasEnded() {
    if (_ended)
        return true;
    const pid_t result = ::waitpid(_pid, &_status, WNOHANG);
    _ended = result != 0;
    if (result < 0)
        throw std::system_error(errno, std::generic_category(), "cannot learn how the program ended");
    return _ended;
}

} // namespace waybill::shipped
