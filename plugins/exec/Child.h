#pragma once

#include "plugins/common/Descriptor.h"
#include "plugins/common/Time.h"

#include <vector>

namespace waybill::shipped {

struct Command {
    std::string program;
    std::vector<std::string> arguments;
    std::vector<std::string> environment; ///< All of it, as `NAME=value`.
    std::string directory = "/";
};

/// A process in a session of its own, with three descriptors and default signals. Poco::Process can neither
/// replace the environment, reset signals nor end a process group.
class Child {
public:
    /// Throws sdk::Unavailable if the program cannot be started.
    Child(const Command& command, int input, int output, int errors);

    /// Kills the process group, unless the process has been seen to end.
    ~Child();
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    /// Becomes readable at the end.
    int endDescriptor() const { return _end.get(); }

    bool hasEnded();

    /// As waitpid() gives it, after the end.
    int status() const { return _status; }

private:
    void kill() const;

    pid_t _pid = 0;
    Descriptor _end;
    bool _ended = false;
    int _status = 0;
};

} // namespace waybill::shipped
