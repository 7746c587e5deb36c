#include "container/Overloads.h"

#include "container/ConfigError.h"
#include "container/Conversion.h"
#include "container/Text.h"

#include <Poco/Ascii.h>

#include <algorithm>

namespace waybill {
namespace {

/// One member held against the arguments of a statement.
struct Attempt {
    const Member* member;
    std::vector<const Argument*> values; ///< In the order of the parameters.
    int cost = 0;
    std::string objection; ///< Empty if the member fits.
    const Location* objectionAt = nullptr;
};

std::string signatureOf(const Member& member) {
    if (member.kind == Member::Kind::Setter)
        return member.name;
    std::string names;
    for (const Parameter& parameter : member.parameters)
        names += (names.empty() ? "" : ", ") + parameter.name;
    return member.name + '(' + names + ')';
}

/// Named arguments go to their parameters, and the others fill the gaps in order.
void placeArguments(Attempt& attempt, const std::vector<Argument>& arguments) {
    std::vector<std::string> names;
    for (const Parameter& parameter : attempt.member->parameters)
        names.push_back(parameter.name);
    auto& values = attempt.values;
    values.resize(names.size());
    for (const Argument& argument : arguments) {
        if (argument.name.empty())
            continue;
        const auto index =
            static_cast<std::size_t>(std::find(names.begin(), names.end(), argument.name) - names.begin());
        if (index == names.size() || values[index] != nullptr) {
            attempt.objection = index == names.size() ? "has no parameter " + quote(argument.name) +
                                                            suggestion(argument.name, names)
                                                      : "is given " + quote(argument.name) + " twice";
            attempt.objectionAt = &argument.value.where;
            return;
        }
        values[index] = &argument;
    }
    for (const Argument& argument : arguments)
        if (argument.name.empty())
            *std::find(values.begin(), values.end(), nullptr) = &argument;
}

/// The item that is to blame, or else the value itself.
const Value& misfitIn(const Value& value, const Parameter& parameter) {
    if (parameter.shape != Parameter::Shape::Single)
        for (const Value& item : value.items)
            if (conversionCost(item, parameter.element()) < 0)
                return item;
    return value;
}

Attempt tryMember(const Member& member, const std::vector<Argument>& arguments, const TypeRegistry& types) {
    Attempt attempt{&member};
    const std::size_t count = member.parameters.size();
    if (arguments.size() != count) {
        attempt.objection = "takes " + std::to_string(count) + (count == 1 ? " argument" : " arguments") +
                            ", found " + std::to_string(arguments.size());
        return attempt;
    }
    placeArguments(attempt, arguments);
    for (std::size_t i = 0; i < count && attempt.objection.empty(); ++i) {
        const Parameter& parameter = member.parameters[i];
        const Value& given = attempt.values[i]->value;
        const int cost = conversionCost(given, parameter);
        attempt.cost += cost;
        if (cost < 0) {
            const Value& value = misfitIn(given, parameter);
            const std::string role =
                member.kind == Member::Kind::Setter ? "" : " for " + quote(parameter.name);
            attempt.objection = "wants " + describe(parameter, types) + role + ", found " + describe(value);
            attempt.objectionAt = &value.where;
        }
    }
    return attempt;
}

bool answersTo(const Member& member, std::string_view name) {
    if (member.kind != Member::Kind::Setter || name.empty())
        return member.name == name;
    return Poco::Ascii::toLower(member.name[0]) == Poco::Ascii::toLower(name[0]) &&
           std::string_view(member.name).substr(1) == name.substr(1);
}

} // namespace

std::vector<const Member*> constructorsOf(const Type& type, const Location& where) {
    auto constructors = type.members(Member::Kind::Constructor);
    if (constructors.empty())
        throw ConfigError(where, "class " + type.shortName() + " cannot be constructed");
    return constructors;
}

std::vector<const Member*> overloadsOf(const Type& type, Member::Kind kind, const std::string& name,
                                       const Location& where) {
    auto overloads = type.members(kind);
    std::erase_if(overloads, [&](const Member* member) { return !answersTo(*member, name); });
    if (!overloads.empty())
        return overloads;

    const bool isSetter = kind == Member::Kind::Setter;
    const std::string problem =
        type.shortName() + (isSetter ? " has no setting " : " has no method ") + quote(name);
    for (const Member* member : type.members(isSetter ? Member::Kind::Method : Member::Kind::Setter))
        if (answersTo(*member, name))
            throw ConfigError(where, problem + (isSetter ? "; use <Call>" : "; use <Set>"));
    std::vector<std::string> known;
    for (const Member* member : type.members(kind))
        known.push_back(member->name);
    throw ConfigError(where, problem + suggestion(name, std::move(known)));
}

bool takesSoMany(const std::vector<const Member*>& overloads, std::size_t argumentCount) {
    return std::any_of(overloads.begin(), overloads.end(),
                       [&](const Member* member) { return member->parameters.size() == argumentCount; });
}

Match bestMatch(const std::vector<const Member*>& overloads, const std::vector<Argument>& arguments,
                const Location& where, const TypeRegistry& types) {
    Attempt best{nullptr};
    std::string objections;
    const Location* blamed = &where;
    int blamedCount = 0;
    for (const Member* member : overloads) {
        Attempt attempt = tryMember(*member, arguments, types);
        if (!attempt.objection.empty()) {
            objections += (objections.empty() ? "" : "; ") + signatureOf(*member) + ' ' + attempt.objection;
            if (attempt.objectionAt != nullptr)
                blamed = ++blamedCount == 1 ? attempt.objectionAt : &where;
        } else if (best.member == nullptr || attempt.cost < best.cost) {
            best = std::move(attempt);
        }
    }
    if (best.member == nullptr)
        throw ConfigError(*blamed, (overloads.size() > 1 ? "no form fits: " : "") + objections);
    return {best.member, std::move(best.values)};
}

} // namespace waybill
