#include "plugins/sdk/Logger.h"

#include "container/Secrets.h"
#include "container/Text.h"

#include <Poco/Logger.h>

namespace waybill::sdk {
namespace {

void write(Poco::Logger& logger, Poco::Message::Priority priority, std::string_view line) {
    if (!logger.is(priority))
        return;
    // Masked before the cut, which would leave the start of a secret.
    const std::string masked = maskSecrets(std::string(line));
    logger.log(Poco::Message(logger.name(), escapeForLog(masked, Logger::maxLineSize), priority));
}

} // namespace

Logger::Logger(const std::string& name) : _logger(&Poco::Logger::get(name)) {}

void Logger::debug(std::string_view line) const {
    write(*_logger, Poco::Message::PRIO_DEBUG, line);
}

void Logger::info(std::string_view line) const {
    write(*_logger, Poco::Message::PRIO_INFORMATION, line);
}

void Logger::warning(std::string_view line) const {
    write(*_logger, Poco::Message::PRIO_WARNING, line);
}

void Logger::error(std::string_view line) const {
    write(*_logger, Poco::Message::PRIO_ERROR, line);
}

} // namespace waybill::sdk
