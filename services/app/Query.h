#pragma once

#include "services/app/CommandLine.h"
#include "services/queue/Clock.h"

/// What a command line asks of the management API.
namespace waybill {

/// Builds a query from the options that are given.
class QueryText {
public:
    explicit QueryText(const CommandLine& line) : _line(line) {}

    /// `--correlation-id` becomes `correlationId`.
    QueryText& options(std::initializer_list<const char*> names);
    QueryText& add(const std::string& parameter, const std::string& value);
    /// With its `?`, unless it is empty.
    const std::string& text() const { return _text; }

private:
    const CommandLine& _line;
    std::string _text;
};

/// `queues/NAME`, for the second argument.
std::string queuePath(const CommandLine& line);

/// The time that an option gives in seconds. Throws UsageError.
Millis timeOption(const CommandLine& line, const std::string& option, Millis usual);

} // namespace waybill
