#pragma once

#include "services/stomp/Frame.h"

namespace waybill::stomp {

/// Reads a client's frames from bytes that come in any pieces. It keeps a head, and passes a body through.
class FrameParser {
public:
    enum class Event {
        /// The input is used up.
        NeedMore,
        /// frame() is valid until the call after End.
        Head,
        Data,
        End,
    };

    /// Consumes the start of the input, up to the next event. Throws SessionError.
    Event next(std::string_view& input);

    const Frame& frame() const { return _frame; }
    /// After Data: the next piece of the body, within the input.
    std::string_view data() const { return _data; }
    /// After Head: what content-length says.
    std::optional<std::uint64_t> bodySize() const { return _bodySize; }
    bool isBetweenFrames() const { return _state == State::Between || _state == State::Ended; }
    std::size_t heldBytes() const { return _lines.capacity(); }

    /// Applies from the next frame.
    void setVersion(Version version) { _version = version; }

private:
    enum class State { Between, Command, Headers, Body, Ended };

    bool readLine(std::string_view& input);
    void readCommand();
    void splitHeaders();
    std::string_view unescape(std::size_t begin, std::size_t end);
    Event readBody(std::string_view& input);

    Version _version = Version::V12;
    State _state = State::Between;
    /// The lines so far, each ended by LF alone, and where the last one starts.
    std::string _lines;
    std::size_t _lineStart = 0;
    std::size_t _headBytes = 0;

    Frame _frame;
    std::optional<std::uint64_t> _bodySize;
    std::uint64_t _bodyRead = 0;
    std::string_view _data;
};

} // namespace waybill::stomp
