#include "services/message/edit/Rewrite.h"

#include "container/Dialect.h"
#include "container/Text.h"

#include <Poco/StringTokenizer.h>

#include <algorithm>
#include <set>
#include <utility>

namespace waybill {
namespace {

using Kind = Entry::Kind;
using Elements = std::vector<EditableElement*>;

const std::string addressField = "target";

ConfigError tooIntricate(const EditableElement& element) {
    return {element.where(), "this is written in a way that only an edit of the file can change"};
}

void requirePlainValue(const EditableElement& element, const std::string& field) {
    const auto inner = element.children();
    if (!inner.empty() || element.attribute("property") != nullptr)
        throw ConfigError(element.where(),
                          quote(field) + " comes from " +
                              (inner.empty() ? "a property" : '<' + escapeForLog(inner[0]->name()) + '>') +
                              "; change it there, or edit the file");
}

/// The children of these elements that are `<tag name="name">`.
Elements statementsOf(const Holders& holders, std::string_view tag, const std::string& name) {
    Elements found;
    for (const EditableElement* holder : holders)
        for (EditableElement* child : holder->children())
            if (const std::string* named = child->attribute("name");
                child->name() == tag && named != nullptr && !named->empty() && !name.empty() &&
                elementForAttribute(*named) == elementForAttribute(name))
                found.push_back(child);
    return found;
}

std::string contentOf(const EditableElement& element) {
    const std::string xml = element.xml();
    const std::size_t begin = xml.find('>') + 1;
    return begin == xml.size() ? "" : xml.substr(begin, xml.rfind('<') - begin);
}

void prepend(EditableElement& parent, const Names& elements) {
    const auto children = parent.children();
    for (const std::string& xml : elements)
        children.empty() ? parent.append(xml) : children.front()->insertBefore(xml);
}

/// The text of an argument that is to move to where its parameter may have another name.
std::string takeOut(EditableElement& argument) {
    argument.setAttribute("name", std::nullopt);
    argument.remove();
    return argument.xml();
}

/// One that is placed by its name gets that of the parameter that it is now for.
void replaceArgument(EditableElement& argument, std::string xml, const std::string& parameter) {
    if (argument.attribute("name") != nullptr)
        xml.insert(std::string_view("<Arg").size(), " name=\"" + parameter + '"');
    argument.replace(xml);
}

/// Named arguments go to their fields, and the others fill the gaps.
std::map<std::string, EditableElement*> argumentsByField(EditableElement& element, const Names& fields) {
    std::map<std::string, EditableElement*> found;
    const Elements arguments = argumentsOf(element);
    if (arguments.size() != fields.size())
        throw tooIntricate(element);
    for (EditableElement* argument : arguments)
        if (const std::string* name = argument->attribute("name"))
            found[*name == "queue" && !contains(fields, "queue") ? "name" : *name] = argument;
    auto unnamed = arguments.begin();
    for (const std::string& field : fields) {
        if (found.contains(field))
            continue;
        unnamed =
            std::find_if(unnamed, arguments.end(), [](const auto* next) { return !next->attribute("name"); });
        if (unnamed == arguments.end())
            throw tooIntricate(element);
        found[field] = *unnamed++;
    }
    return found;
}

/// The same where a queue's name may come in two parts.
std::map<std::string, EditableElement*> argumentsWithName(EditableElement& element, Names fields) {
    if (argumentsOf(element).size() > fields.size())
        fields.insert(fields.begin(), "context");
    return argumentsByField(element, fields);
}

Names changedFields(const Fields& before, const Fields& after) {
    std::set<std::string> changed;
    for (const Fields* fields : {&before, &after})
        for (const auto& field : *fields)
            if (fieldOf(before, field.first) != fieldOf(after, field.first))
                changed.insert(field.first);
    return {changed.begin(), changed.end()};
}

std::string destinationOf(const Entry& route) {
    return route.addresses.empty() ? "link" : addressField;
}

bool isInTheNamespaceOfQueues(Kind kind) {
    return kind < Kind::Topic;
}

} // namespace

Holders ObjectFinder::holdersOf(EditableElement& element) {
    EditableElement* object = &element;
    if (element.name() == "Arg") {
        if (element.children().empty()) {
            const XmlNode argument = parseDecodedXml(element.xml(), {});
            const std::string className(argument.children.empty() ? "" : trimmed(argument.children[0].text));
            element.setAttribute("type", std::nullopt);
            element.setValue({});
            element.append("<New class=\"" + escapeXml(className) + "\"/>");
        }
        object = element.children().front();
    }
    const std::string* id = object->attribute("refid") ? object->attribute("refid") : object->attribute("id");
    if (id != nullptr && !_byId) {
        _byId.emplace();
        for (const SourceFile& file : _edit.files())
            if (file.kind == SourceFile::Kind::Xml)
                index(_edit.root(file.path));
    }
    Holders holders = id != nullptr ? (*_byId)[*id] : Holders{object};
    const auto makers = std::stable_partition(holders.begin(), holders.end(),
                                              [](const auto* holder) { return holder->name() != "Ref"; }) -
                        holders.begin();
    if (makers != 1 || (holders[0]->name() != "New" && holders[0]->name() != "Configure"))
        throw tooIntricate(*object);
    return holders;
}

void ObjectFinder::index(EditableElement& element) {
    if (const std::string* id =
            element.attribute("refid") ? element.attribute("refid") : element.attribute("id"))
        (*_byId)[*id].push_back(&element);
    for (EditableElement* child : element.children())
        index(*child);
}

Elements argumentsOf(EditableElement& element) {
    if (const std::string* list = element.attribute("arg")) {
        Names listed;
        for (const std::string& text : Poco::StringTokenizer(*list, ",", Poco::StringTokenizer::TOK_TRIM))
            listed.push_back(argumentXml(text));
        prepend(element, listed);
        element.setAttribute("arg", std::nullopt);
    }
    Elements arguments = element.children();
    std::erase_if(arguments, [](const EditableElement* child) { return child->name() != "Arg"; });
    return arguments;
}

void Rewrite::changeEntry(EditableElement& call, const Entry& before, const Entry& after) {
    const Shape& shape = shapeOf(before.kind);
    if (after.kind != before.kind &&
        !(isInTheNamespaceOfQueues(before.kind) && isInTheNamespaceOfQueues(after.kind)))
        throw ConfigError(call.where(), "a " + shape.className + " cannot become a " + nameOf(after.kind));
    if (before.kind == Kind::Route)
        return changeRoute(call, before, after);
    if (argumentsOf(call).size() > 1 && changeShortForm(call, before, after))
        return;

    const Holders object = _objects.holdersOf(*argumentsOf(call).at(0));
    Names given = shape.arguments;
    if (shape.hasAddress())
        given.push_back(addressField);
    const Arguments arguments = argumentsWithName(*object.front(), given);
    if (after.kind == before.kind) {
        changeArguments(arguments, before.fields, after.fields);
    } else {
        changeKind(call, *object.front(), arguments, before, after);
        given.insert(given.end(), shapeOf(after.kind).arguments.begin(), shapeOf(after.kind).arguments.end());
    }
    changeSettings(object, given, before.fields, after.fields);
    if (shape.hasAddress()) {
        changeAddress(*arguments.at(addressField), before.addresses.front(), after.addresses.front());
        changeFurtherAddresses(object, before, after);
    }
    changeConsumers(object, before, after);
}

void Rewrite::changeRoute(EditableElement& call, const Entry& before, const Entry& after) {
    const std::string destination = destinationOf(before);
    const Arguments arguments = argumentsWithName(call, {"name", destination});
    changeArguments(arguments, before.fields, after.fields);
    EditableElement& argument = *arguments.at(destination);
    if (before.addresses.size() != after.addresses.size())
        _steps.emplace_back([&argument, xml = destinationXml(after), parameter = destinationOf(after)] {
            replaceArgument(argument, xml, parameter);
        });
    else if (!after.addresses.empty())
        changeAddress(argument, before.addresses.front(), after.addresses.front());
}

/// If the short form has no room for the change, only turns it into the long one, and returns false.
bool Rewrite::changeShortForm(EditableElement& call, const Entry& before, const Entry& after) {
    const Shape& shape = shapeOf(before.kind);
    Names fields = shape.shortForm;
    fields.resize(std::min(fields.size(), argumentsOf(call).size()));
    const Arguments arguments = argumentsByField(call, fields);
    const Names changed = changedFields(before.fields, after.fields);
    if (std::all_of(changed.begin(), changed.end(), [&](const auto& field) {
            return contains(fields, field) && !after.field(field).empty();
        })) {
        changeArguments(arguments, before.fields, after.fields);
        return true;
    }
    Names content;
    for (const std::string& field : shape.arguments)
        content.push_back(arguments.contains(field) ? takeOut(*arguments.at(field)) : argumentXml({}));
    if (const std::string& last = fields.back(); !contains(shape.arguments, last)) {
        content.push_back("<Set name=\"" + last + "\">" + contentOf(*arguments.at(last)) + "</Set>");
        arguments.at(last)->remove();
    }
    call.setAttribute("name", shape.method);
    call.append(objectXml(shape.className, content));
    return false;
}

void Rewrite::changeKind(EditableElement& call, EditableElement& object, const Arguments& arguments,
                         const Entry& before, const Entry& after) {
    const Shape& shape = shapeOf(after.kind);
    if (!call.attribute("name") || !object.attribute("class"))
        throw tooIntricate(call);
    const bool keepsContext = arguments.contains("context") && before.name() == after.name() &&
                              (after.kind == Kind::Queue || after.kind == Kind::ConsumerQueue);
    Arguments kept;
    for (const auto& [field, argument] : arguments) {
        const bool isOfName = field == "context" || (field == "name" && arguments.contains("context"));
        if (isOfName ? keepsContext
                     : contains(shape.arguments, field) && before.field(field) == after.field(field))
            kept[field] = argument;
        else
            requirePlainValue(*argument, field);
    }
    _steps.emplace_back([&call, &object, &shape, arguments, kept, fields = after.fields] {
        call.setAttribute("name", shape.method);
        object.setAttribute("class", shape.className);
        for (EditableElement* argument : argumentsOf(call))
            argument->setAttribute("name", std::nullopt);
        const auto isUnnamed = [](const auto& argument) { return !argument.second->attribute("name"); };
        if (kept.size() == arguments.size() && shape.arguments.size() == 1 &&
            std::all_of(kept.begin(), kept.end(), isUnnamed))
            return;
        Names content;
        if (kept.contains("context"))
            content.push_back(takeOut(*kept.at("context")));
        for (const std::string& field : shape.arguments)
            content.push_back(kept.contains(field) ? takeOut(*kept.at(field))
                                                   : argumentXml(fieldOf(fields, field)));
        for (EditableElement* dropped : argumentsOf(object))
            dropped->remove();
        prepend(object, content);
    });
}

void Rewrite::changeArguments(const Arguments& arguments, const Fields& before, const Fields& after) {
    for (const std::string& field : changedFields(before, after)) {
        const auto argument = arguments.find(field);
        if (argument == arguments.end())
            continue;
        requirePlainValue(*argument->second, field);
        _steps.emplace_back(
            [element = argument->second, text = fieldOf(after, field)] { element->setValue(text); });
        if (const auto context = arguments.find("context"); field == "name" && context != arguments.end()) {
            requirePlainValue(*context->second, field);
            remove(*context->second);
        }
    }
}

void Rewrite::changeSettings(const Holders& object, const Names& arguments, const Fields& before,
                             const Fields& after) {
    for (const std::string& field : changedFields(before, after))
        if (const std::string& value = fieldOf(after, field); !contains(arguments, field))
            changeSetting(object, field, value == fieldOf({}, field) ? std::nullopt : std::optional(value));
    // What entries do not show can still be removed.
    for (const auto& [field, value] : after)
        if (value.empty() && !before.contains(field) && !contains(arguments, field))
            changeSetting(object, field, std::nullopt);
}

void Rewrite::changeSetting(const Holders& object, const std::string& name,
                            const std::optional<std::string>& value) {
    std::string xml = settingXml(name, value.value_or(""));
    const Elements settings = statementsOf(object, "Set", name);
    if (settings.empty() && value)
        append(*object.front(), std::move(xml));
    for (EditableElement* setting : settings) {
        requirePlainValue(*setting, name);
        if (value && setting == settings.back())
            _steps.emplace_back([setting, text = *value] { setting->setValue(text); });
        else
            remove(*setting);
    }
}

void Rewrite::changeAddress(EditableElement& argument, const Fields& before, const Fields& after) {
    if (changedFields(before, after).empty())
        return;
    const Holders target = _objects.holdersOf(argument);
    if (target.front()->parent() != &argument) {
        // Others may share that Target.
        _steps.emplace_back(
            [&argument, xml = addressXml(after)] { replaceArgument(argument, xml, addressField); });
    } else if (target.size() > 1) {
        throw ConfigError(target.front()->where(), "others refer to this Target; edit the file to change it");
    } else {
        changeArguments(argumentsByField(*target.front(), addressArguments), before, after);
        changeSettings(target, addressArguments, before, after);
    }
}

void Rewrite::changeFurtherAddresses(const Holders& link, const Entry& before, const Entry& after) {
    const Elements calls = statementsOf(link, "Call", addAddress);
    if (calls.size() + 1 != before.addresses.size())
        throw tooIntricate(*link.front());
    for (std::size_t at = 1; at < std::max(before.addresses.size(), after.addresses.size()); ++at) {
        if (at >= before.addresses.size())
            append(*link.front(), furtherAddressXml(after.addresses[at]));
        else if (at >= after.addresses.size())
            remove(*calls[at - 1]);
        else
            changeAddress(*argumentsOf(*calls[at - 1]).at(0), before.addresses[at], after.addresses[at]);
    }
}

void Rewrite::changeConsumers(const Holders& queue, const Entry& before, const Entry& after) {
    const Elements calls = statementsOf(queue, "Call", addConsumer);
    if (calls.size() != before.consumers.size())
        throw tooIntricate(*queue.front());
    // A consumer that stays keeps its place and its settings, and new ones are written around it.
    std::size_t passed = 0;
    std::set<std::string> removedWithSettings;
    std::vector<std::string> added;
    const auto removeUpTo = [&](std::size_t end) {
        for (; passed < end; ++passed) {
            const Elements arguments = calls[passed]->children();
            if (std::any_of(arguments.begin(), arguments.end(),
                            [](const auto* each) { return !each->children().empty(); }))
                removedWithSettings.insert(before.consumers[passed].className);
            remove(*calls[passed]);
        }
    };
    for (const ConsumerEntry& wanted : after.consumers) {
        std::size_t at = wanted.isNew ? calls.size() : passed;
        while (at < calls.size() && before.consumers[at].className != wanted.className)
            ++at;
        if (at == calls.size()) {
            if (!wanted.isNew && removedWithSettings.contains(wanted.className))
                throw ConfigError(queue.front()->where(), "only an edit of the file can move the consumer " +
                                                              quote(wanted.className) + " with its settings");
            added.push_back(consumerXml(wanted));
            continue;
        }
        removeUpTo(at);
        for (std::string& xml : std::exchange(added, {}))
            _steps.emplace_back([call = calls[at], text = std::move(xml)] { call->insertBefore(text); });
        changeConsumer(*calls[passed++], before.consumers[at], wanted);
    }
    removeUpTo(calls.size());
    for (std::string& xml : added)
        append(*queue.front(), std::move(xml));
}

void Rewrite::changeConsumer(EditableElement& call, const ConsumerEntry& before, const ConsumerEntry& after) {
    if (after.method == before.method && after.settings.empty())
        return;
    const Arguments arguments = argumentsByField(call, Names{"consumer", "method"});
    changeArguments(arguments, {{"method", before.method}}, {{"method", after.method}});
    for (const auto& [name, value] : after.settings)
        changeSetting(_objects.holdersOf(*arguments.at("consumer")), name,
                      value.empty() ? std::nullopt : std::optional(value));
}

void Rewrite::append(EditableElement& parent, std::string xml) {
    _steps.emplace_back([&parent, text = std::move(xml)] { parent.append(text); });
}

void Rewrite::remove(EditableElement& element) {
    _steps.emplace_back([&element] { element.remove(); });
}

void Rewrite::carryOut() {
    for (const auto& step : std::exchange(_steps, {}))
        step();
}

} // namespace waybill
