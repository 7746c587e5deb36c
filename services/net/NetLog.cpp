#include "services/net/NetLog.h"

#include "container/Text.h"

#include <Poco/Logger.h>

namespace waybill {

void logNetWarning(const std::string& text) {
    Poco::Logger::get("net").warning(text);
}

void WarningThrottle::warn(std::string text) {
    const auto now = std::chrono::steady_clock::now();
    const std::lock_guard lock(_mutex);
    if (now >= _minuteEnd) {
        if (_count > perMinute)
            text += " (" + std::to_string(_count - perMinute) + " earlier warnings were left out)";
        _minuteEnd = now + std::chrono::minutes(1);
        _count = 0;
    }
    if (++_count <= perMinute)
        logNetWarning(_count < perMinute ? text : text + " (more of these are left out for up to a minute)");
}

void logNetFailure(const char* what) {
    Poco::Logger::get("net").error(std::string(what) + " failed: " + currentErrorText());
}

} // namespace waybill
