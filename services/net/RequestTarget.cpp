#include "services/net/RequestTarget.h"

#include "container/Text.h"
#include "services/net/Ascii.h"
#include "services/net/HttpError.h"

#include <Poco/Exception.h>
#include <Poco/URI.h>

#include <algorithm>

namespace waybill {

namespace {

constexpr auto npos = std::string_view::npos;

std::string decode(std::string_view raw, bool plusIsSpace) {
    std::string text(raw);
    if (plusIsSpace)
        std::replace(text.begin(), text.end(), '+', ' ');
    if (raw.find('%') == npos)
        return text;
    try {
        std::string decoded;
        Poco::URI::decode(text, decoded);
        return decoded;
    } catch (const Poco::SyntaxException&) {
        throw HttpError(400, "bad percent escape in " + quote(raw) + "; write % itself as %25");
    }
}

/// Removes the text up to the separator, and the separator, and returns that text.
std::string_view takeUntil(std::string_view& text, char separator) {
    const std::string_view taken = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(taken.size() + 1, text.size()));
    return taken;
}

/// The path without its first slash, and without the scheme and host of an absolute target.
std::string_view relativePath(std::string_view path) {
    if (path.starts_with('/'))
        return path.substr(1);
    const std::string_view scheme = takeUntil(path, ':');
    if (!path.starts_with("//") ||
        !(equalsIgnoringCase(scheme, "http") || equalsIgnoringCase(scheme, "https")))
        throw HttpError(400, "the request's target must start with /");
    path.remove_prefix(2);
    takeUntil(path, '/');
    return path;
}

} // namespace

RequestTarget RequestTarget::parse(std::string_view raw) {
    RequestTarget target;
    std::string_view path = relativePath(takeUntil(raw, '?'));
    const std::size_t count = path.empty() ? 0 : std::count(path.begin(), path.end(), '/') + 1;
    target.segments.reserve(count);
    while (target.segments.size() < count)
        target.segments.push_back(decode(takeUntil(path, '/'), false));

    while (!raw.empty()) {
        std::string_view pair = takeUntil(raw, '&');
        if (pair.empty())
            continue;
        const std::string_view name = takeUntil(pair, '=');
        target.query.push_back({decode(name, true), decode(pair, true)});
    }
    return target;
}

std::optional<std::string_view> RequestTarget::parameter(std::string_view name) const {
    for (const Parameter& candidate : query)
        if (candidate.name == name)
            return candidate.value;
    return std::nullopt;
}

std::string encodePathSegment(std::string_view text) {
    // Poco::URI::encode always escapes `$` and `!`, which are common in message names.
    constexpr std::string_view kept = "-._~!$*:@";
    constexpr std::string_view digits = "0123456789ABCDEF";
    const auto isKept = [&](char c) { return Poco::Ascii::isAlphaNumeric(c) || kept.find(c) != npos; };
    std::string encoded;
    for (const char* from = text.begin(); from != text.end();) {
        const char* const end = std::find_if_not(from, text.end(), isKept);
        encoded.append(from, end);
        if (end == text.end())
            break;
        const auto byte = static_cast<unsigned char>(*end);
        encoded.append({'%', digits[byte >> 4], digits[byte & 15]});
        from = end + 1;
    }
    return encoded;
}

} // namespace waybill
