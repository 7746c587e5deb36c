#include "services/app/Query.h"

#include "container/Text.h"
#include "services/net/RequestTarget.h"

#include <Poco/Ascii.h>

namespace waybill {

QueryText& QueryText::options(std::initializer_list<const char*> names) {
    for (const char* name : names) {
        std::string parameter = name;
        if (const auto dash = parameter.find('-'); dash != std::string::npos)
            parameter.replace(dash, 2, 1, static_cast<char>(Poco::Ascii::toUpper(parameter[dash + 1])));
        for (auto [given, end] = _line.given.equal_range(name); given != end; ++given)
            add(parameter, given->second);
    }
    return *this;
}

QueryText& QueryText::add(const std::string& parameter, const std::string& value) {
    _text.append(_text.empty() ? "?" : "&").append(parameter).append("=").append(encodePathSegment(value));
    return *this;
}

std::string queuePath(const CommandLine& line) {
    return "queues/" + encodePathSegment(line.arguments.at(1));
}

Millis timeOption(const CommandLine& line, const std::string& option, Millis usual) {
    const auto time = line.has(option) ? parseSeconds(line.value(option)) : usual;
    if (!time)
        throw UsageError("--" + option + " wants seconds, such as 30 or 0.5; found " +
                         quote(line.value(option)));
    return *time;
}

} // namespace waybill
