#pragma once

#include "container/Text.h"
#include "services/net/HttpError.h"

#include <Poco/JSON/Object.h>
#include <Poco/JSON/Parser.h>

namespace waybill {

/// The JSON that a caller has sent. Throws HttpError 400, without the parser's own words: they may show a
/// part of a password. Its user links Poco::JSON.
inline Poco::Dynamic::Var parseJsonBody(std::string_view body) {
    // POCO's parser recurses without a limit.
    constexpr int maxDepth = 16;
    int depth = 0;
    bool quoted = false;
    for (std::size_t at = 0; at < body.size(); ++at) {
        const char c = body[at];
        if (c == '\\')
            ++at;
        else if (c == '"')
            quoted = !quoted;
        else if (!quoted && (c == ']' || c == '}'))
            --depth;
        else if (!quoted && (c == '[' || c == '{') && ++depth > maxDepth)
            throw HttpError(400, "the JSON is nested more than " + std::to_string(maxDepth) + " deep");
    }
    try {
        return Poco::JSON::Parser().parse(std::string(withoutByteOrderMark(body)));
    } catch (const Poco::Exception&) {
        throw HttpError(400, "the request's body is not JSON in UTF-8");
    }
}

} // namespace waybill
