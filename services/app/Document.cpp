#include "services/app/Document.h"

#include "container/Text.h"

#include <Poco/JSON/Object.h>
#include <Poco/JSON/Parser.h>
#include <Poco/StringTokenizer.h>

namespace waybill {
namespace {

constexpr std::size_t longestText = 4096;

const Poco::JSON::Object& objectIn(const Poco::Dynamic::Var& value) {
    return *value.extract<Poco::JSON::Object::Ptr>();
}

} // namespace

Document::Document(const Poco::Dynamic::Var& value) : _value(std::make_shared<Poco::Dynamic::Var>(value)) {}

Document Document::parse(const std::string& json) try {
    return Document(Poco::JSON::Parser().parse(json));
} catch (const Poco::Exception&) {
    throw std::runtime_error("the answer is not that of Waybill's management API: " + quote(json));
}

bool Document::has(const char* key) const {
    return objectIn(*_value).has(key);
}

bool Document::is(const char* key) const {
    return objectIn(*_value).getValue<bool>(key);
}

std::uint64_t Document::number(const char* key) const {
    return objectIn(*_value).getValue<Poco::UInt64>(key);
}

std::string Document::raw(const char* key) const {
    return objectIn(*_value).optValue<std::string>(key, "");
}

std::string Document::text(const char* key) const {
    return escapeForLog(raw(key), longestText);
}

std::string Document::lines(const char* key) const {
    std::string all;
    for (const auto& line : Poco::StringTokenizer(raw(key), "\n"))
        all.append(all.empty() ? "" : "\n").append(escapeUnprintable(line, longestText));
    return all;
}

std::vector<std::string> Document::rawTexts(const char* key) const {
    std::vector<std::string> all;
    for (const auto& item : *objectIn(*_value).getArray(key))
        all.push_back(item.toString());
    return all;
}

std::vector<std::string> Document::texts(const char* key) const {
    auto all = rawTexts(key);
    for (auto& item : all)
        item = escapeForLog(item, longestText);
    return all;
}

Document Document::child(const char* key) const {
    return Document(objectIn(*_value).get(key));
}

std::vector<Document> Document::children(const char* key) const {
    std::vector<Document> all;
    for (const auto& item : *objectIn(*_value).getArray(key))
        all.push_back(Document(item));
    return all;
}

std::string Document::jsonWith(const char* key, const std::string& value) const {
    Poco::JSON::Object object = objectIn(*_value);
    object.set(key, value);
    std::ostringstream text;
    object.stringify(text);
    return text.str();
}

} // namespace waybill
