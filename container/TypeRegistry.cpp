#include "container/TypeRegistry.h"

#include "container/ConfigError.h"
#include "container/Service.h"
#include "container/Text.h"

namespace waybill {

TypeRegistry::TypeRegistry() {
    add<Service>("com.ebd.hub.services.Service", "Anything that ServiceFactory.addService takes.");
}

std::shared_ptr<const Type> TypeRegistry::find(std::string_view name) const {
    const auto found = _byName.find(name);
    return found == _byName.end() ? nullptr : found->second;
}

std::shared_ptr<const Type> TypeRegistry::find(const std::type_info& cppType) const {
    // Newest first: two plugins may use one C++ name, and the one now registering means its own class.
    for (auto type = _types.rbegin(); type != _types.rend(); ++type)
        if ((*type)->cppType() == cppType)
            return *type;
    return nullptr;
}

std::shared_ptr<const Type> TypeRegistry::get(std::string_view name, const Location& where) const {
    if (auto type = find(name))
        return type;
    for (const char* package : {"java.", "javax.", "org.eclipse.jetty.", "org.mortbay."})
        if (name.starts_with(package))
            throw ConfigError(where, "unknown class " + quote(name) + "; Java's classes do not exist here");
    std::vector<std::string> known;
    known.reserve(_types.size());
    for (const auto& type : _types)
        known.push_back(type->shortName());
    throw ConfigError(where, "unknown class " + quote(name) + suggestion(name, std::move(known)));
}

void TypeRegistry::markReachesHost(std::string_view className, std::string_view memberName) {
    std::const_pointer_cast<Type>(get(className, {}))->markReachesHost(memberName);
}

void TypeRegistry::addFrom(const std::string& library, void (*registerTypes)(TypeRegistry&)) {
    _library = library;
    try {
        registerTypes(*this);
    } catch (...) {
        _library.clear();
        throw;
    }
    _library.clear();
}

Type& TypeRegistry::addType(std::string_view name, std::string_view doc, const std::type_info& cppType) {
    const auto type = std::make_shared<Type>(std::string(name), std::string(doc), cppType, _library);
    for (const std::string* known : {&type->name(), &type->shortName()})
        if (const auto other = find(*known))
            throw std::logic_error("class " + quote(*known) + " is already registered by " +
                                   (other->library().empty() ? "the program" : other->library()));
    _byName[type->name()] = _byName[type->shortName()] = type;
    _types.push_back(type);
    return *type;
}

void TypeRegistry::addBase(Type& derived, const std::type_info& base, Type::Cast toBase) const {
    auto type = find(base);
    if (!type || type.get() == &derived)
        throw std::logic_error("register the base of " + derived.shortName() + " before it");
    if (!derived.isA(base))
        derived.addBase(std::move(type), toBase);
}

} // namespace waybill
