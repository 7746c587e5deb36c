#include "services/admin/Input.h"

#include "container/Text.h"
#include "services/message/JsonInput.h"

namespace waybill::admin {
namespace {

using Poco::Dynamic::Var;
using ObjectPtr = Poco::JSON::Object::Ptr;

template <typename Type>
std::optional<Type> field(const Var& object, const std::string& key, const char* wanted) {
    const Var value = object.extract<ObjectPtr>()->get(key);
    if (value.isEmpty())
        return std::nullopt;
    if (value.type() != typeid(Type))
        throw HttpError(400, quote(key) + " must be " + wanted);
    return value.extract<Type>();
}

} // namespace

struct Input::Value {
    Var json;
};

Input::Input(const Value& value, const std::string& title, const Known& known)
    : _value(std::make_shared<Value>(value)) {
    if (value.json.type() != typeid(ObjectPtr))
        throw HttpError(400, title + " must be a JSON object");
    for (const auto& entry : *value.json.extract<ObjectPtr>())
        if (std::find(known.begin(), known.end(), entry.first) == known.end())
            throw HttpError(400,
                            title + " has no field " + quote(entry.first) + suggestion(entry.first, known));
}

Input Input::parse(std::string_view json, const Known& known) {
    return {{parseJsonBody(json)}, "the request's body", known};
}

std::optional<std::string> Input::text(const std::string& key) const {
    return field<std::string>(_value->json, key, "a text");
}

std::string Input::requiredText(const std::string& key) const {
    auto value = text(key);
    if (!value)
        throw HttpError(400, quote(key) + " is missing");
    return std::move(*value);
}

std::optional<std::uint64_t> Input::number(const std::string& key) const {
    constexpr const char* wanted = "a whole number, 0 or more";
    const auto value = field<Poco::Int64>(_value->json, key, wanted);
    if (value && *value < 0)
        throw HttpError(400, quote(key) + " must be " + wanted);
    return value;
}

std::optional<bool> Input::flag(const std::string& key) const {
    return field<bool>(_value->json, key, "true or false");
}

std::optional<Input> Input::object(const std::string& key, const Known& known) const {
    const auto value = field<ObjectPtr>(_value->json, key, "an object");
    return value ? std::optional(Input({*value}, quote(key), known)) : std::nullopt;
}

std::optional<std::vector<Input>> Input::objects(const std::string& key, const Known& known) const {
    const auto items = field<Poco::JSON::Array::Ptr>(_value->json, key, "a list");
    if (!items)
        return std::nullopt;
    std::vector<Input> all;
    for (const Var& item : **items)
        all.push_back({{item}, "each of " + quote(key), known});
    return all;
}

std::map<std::string, std::string> Input::texts(const std::string& key) const {
    std::map<std::string, std::string> all;
    if (const auto value = field<ObjectPtr>(_value->json, key, "an object"))
        for (const auto& entry : **value)
            all[entry.first] = field<std::string>(*value, entry.first, "a text").value_or("");
    return all;
}

} // namespace waybill::admin
