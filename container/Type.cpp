#include "container/Type.h"

#include "container/Text.h"

#include <algorithm>
#include <stdexcept>

namespace waybill {
namespace {

bool sameParameter(const Parameter& one, const Parameter& other) {
    return one.kind == other.kind && one.shape == other.shape && one.least == other.least &&
           one.most == other.most && (one.type == nullptr || *one.type == *other.type);
}

} // namespace

Type::Type(std::string name, std::string doc, const std::type_info& cppType, std::string library)
    : _name(std::move(name)),
      _shortName(_name.starts_with("com.ebd.hub.services.") ? _name.substr(_name.rfind('.') + 1) : _name),
      _doc(std::move(doc)), _library(std::move(library)), _cppType(cppType) {}

std::vector<const Member*> Type::members(Member::Kind kind) const {
    std::vector<const Member*> found;
    for (const auto& member : _members)
        if (member->kind == kind)
            found.push_back(member.get());
    if (kind != Member::Kind::Constructor)
        for (const Base& base : _bases)
            for (const Member* member : base.type->members(kind))
                found.push_back(member);
    return found;
}

std::vector<const Handler*> Type::handlers() const {
    std::vector<const Handler*> found;
    found.reserve(_handlers.size());
    for (const Handler& handler : _handlers)
        found.push_back(&handler);
    for (const Base& base : _bases)
        for (const Handler* handler : base.type->handlers())
            found.push_back(handler);
    return found;
}

bool Type::reachesHost() const {
    return _reachesHost || std::any_of(_bases.begin(), _bases.end(),
                                       [](const Base& base) { return base.type->reachesHost(); });
}

void Type::markReachesHost(std::string_view memberName) {
    bool found = memberName.empty();
    _reachesHost = _reachesHost || found;
    for (const auto& member : _members)
        if (member->name == memberName)
            found = member->reachesHost = true;
    if (!found)
        throw std::logic_error(_shortName + " has no member " + quote(memberName) + " of its own yet");
}

bool Type::isA(const std::type_info& wanted) const {
    return _cppType == wanted || std::any_of(_bases.begin(), _bases.end(),
                                             [&](const Base& base) { return base.type->isA(wanted); });
}

void* Type::cast(void* instance, const std::type_info& wanted) const {
    if (_cppType == wanted)
        return instance;
    for (const Base& base : _bases)
        if (void* part = base.type->cast(base.cast(instance), wanted))
            return part;
    return nullptr;
}

void Type::addMember(Member::Kind kind, std::string_view name, std::string_view doc,
                     std::initializer_list<Parameter> parameters, std::initializer_list<const char*> names,
                     Member::Function invoke) {
    Member member{kind, std::string(name), std::string(doc), parameters, &_cppType, std::move(invoke)};
    const std::string title = _shortName + '.' + member.name;
    auto& supplied = member.parameters;
    if (!supplied.empty() && supplied.back().kind == Parameter::Kind::Location)
        supplied.pop_back();
    if (supplied.size() != names.size())
        throw std::logic_error(title + " has " + std::to_string(supplied.size()) + " parameters but " +
                               std::to_string(names.size()) + " names for them");
    for (std::size_t i = 0; i < supplied.size(); ++i) {
        if (supplied[i].kind == Parameter::Kind::Location)
            throw std::logic_error(title + " must take its Location last");
        supplied[i].name = names.begin()[i];
        member.reachesHost = member.reachesHost || supplied[i].kind == Parameter::Kind::Path;
    }
    for (const auto& other : _members)
        if (other->kind == kind && other->name == name &&
            std::equal(supplied.begin(), supplied.end(), other->parameters.begin(), other->parameters.end(),
                       sameParameter))
            throw std::logic_error(title + " is registered twice with the same parameters");
    _members.push_back(std::make_unique<Member>(std::move(member)));
}

void Type::addHandler(Handler handler) {
    for (const Handler& other : _handlers)
        if (other.name == handler.name)
            throw std::logic_error(_shortName + '.' + handler.name + " is registered twice");
    _handlers.push_back(std::move(handler));
}

void Type::addBase(std::shared_ptr<const Type> base, Cast toBase) {
    _bases.push_back({std::move(base), toBase});
}

} // namespace waybill
