#include "services/message/Options.h"

#include "container/Text.h"
#include "services/message/WebhookPost.h"
#include "services/net/Ascii.h"
#include "services/net/HttpError.h"
#include "services/queue/Limits.h"

namespace waybill {
namespace {

constexpr std::string_view headerPrefix = "Waybill-";
constexpr std::string_view property = "property";

bool startsWith(std::string_view text, std::string_view prefix) {
    return equalsIgnoringCase(text.substr(0, prefix.size()), prefix);
}

} // namespace

Options::Options(const RequestTarget& target, const HttpHead& head, std::span<const std::string_view> known)
    : _known(known) {
    for (const auto& parameter : target.query)
        // Browser libraries add `_` to get past caches.
        if (parameter.name != "_")
            add(parameter.name, parameter.value, '.');
    for (const auto& header : head.headers())
        if (startsWith(header.name, headerPrefix) && !describesWebhookMessage(head, header.name))
            add(header.name.substr(headerPrefix.size()), header.value, '-');
}

void Options::add(std::string_view name, std::string_view value, char separator) {
    const bool isProperty =
        name.size() > property.size() + 1 && startsWith(name, property) && name[property.size()] == separator;
    std::string plain(isProperty ? property : name);
    std::erase(plain, '-');
    const auto known = std::find_if(_known.begin(), _known.end(),
                                    [&](auto option) { return equalsIgnoringCase(option, plain); });
    if (known == _known.end())
        throw HttpError(400, "this request has no option " + quote(name) +
                                 suggestion(plain, {_known.begin(), _known.end()}));
    if (*known == property && !isProperty)
        throw HttpError(400,
                        "a property needs a name: property.NAME=value, or the header Waybill-Property-NAME");

    std::optional<std::string_view> earlier = text(*known);
    if (isProperty) {
        name.remove_prefix(property.size() + 1);
        const auto same = std::find_if(_properties.begin(), _properties.end(),
                                       [&](const auto& other) { return other.name == name; });
        if (same != _properties.end())
            earlier = same->value;
        else if (_properties.size() <= limits::properties)
            _properties.push_back({std::string(name), std::string(value)});
    } else if (!earlier) {
        _values.emplace_back(*known, value);
    }
    if (earlier && *earlier != value)
        throw HttpError(400,
                        quote(name) + " is given twice, as " + quote(*earlier) + " and as " + quote(value));
}

std::optional<std::string_view> Options::text(std::string_view name) const {
    for (const auto& [option, value] : _values)
        if (option == name)
            return value;
    return std::nullopt;
}

std::optional<Millis> Options::duration(std::string_view name, std::optional<Millis> bare) const {
    const auto value = text(name);
    if (!value)
        return std::nullopt;
    if (value->empty() && bare)
        return bare;
    const auto millis = parseSeconds(*value);
    if (!millis)
        throw HttpError(400, quote(name) + " wants seconds, from 0 to 315360000, such as 30 or 0.5; found " +
                                 quote(*value));
    return millis;
}

std::optional<Millis> Options::positiveDuration(std::string_view name, std::optional<Millis> bare) const {
    const auto value = duration(name, bare);
    if (value == 0)
        throw HttpError(400, quote(name) + " must be at least 0.001 seconds");
    return value;
}

} // namespace waybill
