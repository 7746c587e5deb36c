#include "plugins/exec/Run.h"

#include "container/Secrets.h"
#include "plugins/common/BodyChunks.h"
#include "plugins/sdk/Errors.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <system_error>

namespace waybill::shipped {
namespace {

constexpr std::size_t shownErrorSize = 1024;
/// More is kept than shown, so that the longest secret is masked whole.
constexpr std::size_t keptErrorSize = shownErrorSize + (64 << 10);

void keepLast(std::string& text, std::size_t size) {
    text.erase(0, std::max(text.size(), size) - size);
}

/// Both ends stay open here, so that a write cannot raise SIGPIPE and the process's end alone ends the run.
struct Pipe {
    Pipe() {
        int ends[2];
        if (::pipe2(ends, O_CLOEXEC) != 0)
            throw sdk::Unavailable("cannot make a pipe: " + std::generic_category().message(errno));
        reading.reset(ends[0]);
        writing.reset(ends[1]);
    }

    /// What it holds now.
    std::string drain() const {
        int size = 0;
        if (::ioctl(reading.get(), FIONREAD, &size) != 0 || size == 0)
            return {};
        std::string bytes(size, '\0');
        bytes.resize(std::max<ssize_t>(0, TEMP_FAILURE_RETRY(::read(reading.get(), bytes.data(), size))));
        return bytes;
    }

    Descriptor reading;
    Descriptor writing;
};

class Input {
public:
    explicit Input(sdk::Message& message) : _body(message) {
        ::fcntl(pipe.writing.get(), F_SETFL, O_NONBLOCK);
    }

    /// Writes as much as the pipe takes at once, and closes it after the last byte.
    void feed() {
        if (!pipe.writing)
            return;
        if (_unwritten.empty())
            _unwritten = _body.next();
        const ssize_t written = ::write(pipe.writing.get(), _unwritten.data(), _unwritten.size());
        if (written < 0 && errno != EAGAIN && errno != EINTR)
            throw std::system_error(errno, std::generic_category(), "cannot write to the program");
        _unwritten.remove_prefix(std::max<ssize_t>(0, written));
        if (_unwritten.empty() && _body.atEnd())
            pipe.writing.reset();
    }

    Pipe pipe;

private:
    BodyChunks _body;
    std::string_view _unwritten;
};

} // namespace

RunResult run(const Command& command, sdk::Message& message, Milliseconds timeout, std::size_t outputLimit) {
    Input input(message);
    const Pipe output;
    const Pipe errors;
    for (const Pipe* pipe : {&output, &errors})
        ::fcntl(pipe->reading.get(), F_SETFL, O_NONBLOCK);
    // A body that fits the pipe reaches the program whole even if the server is killed.
    input.feed();
    Child child(command, input.pipe.reading.get(), output.writing.get(), errors.writing.get());

    RunResult result;
    for (const auto deadline = Clock::now() + timeout;;) {
        pollfd awaited[] = {{input.pipe.writing.get(), POLLOUT, 0},
                            {output.reading.get(), POLLIN, 0},
                            {errors.reading.get(), POLLIN, 0},
                            {child.endDescriptor(), POLLIN, 0}};
        ::poll(awaited, std::size(awaited), millisecondsUntil(deadline));
        const bool ended = child.hasEnded();

        const std::string written = output.drain();
        const std::size_t room = outputLimit - result.output.size();
        result.outputFits = result.outputFits && written.size() <= room;
        result.output.append(written, 0, room);
        result.errors += errors.drain();
        keepLast(result.errors, keptErrorSize);

        result.timedOut = !ended && Clock::now() >= deadline;
        if (ended || result.timedOut)
            break;
        input.feed();
    }
    result.status = child.status();
    result.errors = maskSecrets(std::move(result.errors));
    keepLast(result.errors, shownErrorSize);
    return result;
}

} // namespace waybill::shipped
