#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace Poco::Dynamic {
class Var;
}

namespace waybill {

/// A JSON object from the server. Apart from the raw ones, its texts come out safe for a terminal.
class Document {
public:
    static Document parse(const std::string& json);

    bool has(const char* key) const;
    bool is(const char* key) const;
    std::uint64_t number(const char* key) const;
    std::string raw(const char* key) const;
    std::vector<std::string> rawTexts(const char* key) const;
    std::string text(const char* key) const;
    /// The same, but line ends stay.
    std::string lines(const char* key) const;
    std::vector<std::string> texts(const char* key) const;
    Document child(const char* key) const;
    std::vector<Document> children(const char* key) const;
    /// With one more field.
    std::string jsonWith(const char* key, const std::string& value) const;

private:
    explicit Document(const Poco::Dynamic::Var& value);

    std::shared_ptr<const Poco::Dynamic::Var> _value;
};

} // namespace waybill
