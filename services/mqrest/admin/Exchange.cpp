#include "services/mqrest/admin/Exchange.h"

#include "container/Text.h"
#include "services/message/JsonInput.h"

namespace waybill::mqrest {

Poco::JSON::Object::Ptr Exchange::json() const try {
    return objectOf(parseJsonBody(body), "the body");
} catch (const HttpError& error) {
    throw RestError(faults::badValue, error.what());
}

void Exchange::allowParameters(std::initializer_list<std::string_view> names) const {
    for (const auto& parameter : target.query)
        if (std::find(names.begin(), names.end(), parameter.name) == names.end())
            throw RestError(faults::badValue,
                            "the query parameter " + quote(parameter.name) + " is not supported here");
}

std::string textOf(const Poco::Dynamic::Var& value, const std::string& member) {
    if (!value.isString() && !value.isNumeric() && !value.isBoolean())
        throw RestError(faults::badValue, quote(member) + " must be given, as a string or a number");
    return value.toString();
}

Poco::JSON::Object::Ptr objectOf(const Poco::Dynamic::Var& value, const std::string& member) {
    if (value.isEmpty())
        return new Poco::JSON::Object();
    if (value.type() != typeid(Poco::JSON::Object::Ptr))
        throw RestError(faults::badValue, member + " must be a JSON object");
    return value.extract<Poco::JSON::Object::Ptr>();
}

} // namespace waybill::mqrest
