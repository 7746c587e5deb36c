#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace waybill::admin {

/// A JSON object that a caller has sent. Everything here throws HttpError 400, which names the field but
/// never shows a value. A field that is null counts as left out.
class Input {
public:
    using Known = std::vector<std::string>;

    /// A field that is not among the known ones is an error.
    static Input parse(std::string_view json, const Known& known);

    std::optional<std::string> text(const std::string& key) const;
    std::string requiredText(const std::string& key) const;
    std::optional<std::uint64_t> number(const std::string& key) const;
    std::optional<bool> flag(const std::string& key) const;
    std::optional<Input> object(const std::string& key, const Known& known) const;
    std::optional<std::vector<Input>> objects(const std::string& key, const Known& known) const;
    /// An object of texts; empty if it is left out.
    std::map<std::string, std::string> texts(const std::string& key) const;

private:
    struct Value;

    Input(const Value& value, const std::string& title, const Known& known);

    std::shared_ptr<const Value> _value;
};

} // namespace waybill::admin
