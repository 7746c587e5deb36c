#pragma once

#include "plugins/exec/Child.h"
#include "plugins/sdk/Message.h"

namespace waybill::shipped {

struct RunResult {
    bool timedOut = false;
    int status = 0;     ///< As waitpid() gives it.
    std::string output; ///< The start of standard output.
    bool outputFits = true;
    std::string errors; ///< The last 1024 bytes of standard error, with secrets masked.
};

/// Runs the command to its end or the timeout, with the body as its standard input. It may read and write
/// any amount in any order. If the body cannot be read, it is killed before it sees the end of its input.
RunResult run(const Command& command, sdk::Message& message, Milliseconds timeout, std::size_t outputLimit);

} // namespace waybill::shipped
