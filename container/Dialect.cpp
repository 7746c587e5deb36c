#include "container/Dialect.h"

#include "container/Text.h"

#include <Poco/Ascii.h>

#include <algorithm>

namespace waybill {
namespace {

using Names = ElementRule::Names;

bool contains(const Names& names, const std::string& name) {
    return std::find(names.begin(), names.end(), name) != names.end();
}

std::string tag(const std::string& element) {
    return '<' + escapeForLog(element) + '>';
}

std::string mistakeInAttributes(const XmlNode& element, const ElementRule& rule) {
    const bool isMember = element.name == "Set" || element.name == "Get" || element.name == "Call";
    if (isMember && (element.attribute("class") != nullptr || element.child("Class") != nullptr))
        return "'class' on " + tag(element.name) + " means a static member; there are none";
    for (const auto& attribute : element.attributes) {
        const std::string& name = attribute.first;
        if (!contains(rule.attributes, name) && !name.starts_with("xmlns") && !name.starts_with("xsi:"))
            return tag(element.name) + " has no attribute " + quote(name) + suggestion(name, rule.attributes);
    }
    for (const std::string& name : rule.attributes) {
        const std::string computed = elementForAttribute(name);
        const auto count =
            (element.attribute(name) != nullptr ? 1 : 0) +
            std::count_if(element.children.begin(), element.children.end(), [&](const XmlNode& child) {
                return child.name == computed && contains(rule.leading, computed);
            });
        if (count > 1 && name != "arg" && name != "item" && name != "deprecated")
            return tag(element.name) + " is given " + quote(name) + " twice";
        if (count == 0 && name == rule.required)
            return tag(element.name) + " needs the attribute " + quote(name);
    }
    if (element.name == "Ref" && !element.attribute("refid") && !element.attribute("id"))
        return "<Ref> needs the attribute 'refid'";
    return {};
}

std::string mistakeInPlace(const XmlNode& child, const ElementRule& parent, bool statementSeen) {
    if (contains(parent.children, child.name))
        return {};
    if (contains(parent.leading, child.name))
        return statementSeen ? tag(child.name) + " must come before the statements of " + tag(parent.element)
                             : "";
    if (ruleFor(child.name) != nullptr)
        return tag(child.name) + " is not allowed inside " + tag(parent.element);
    Names known = parent.children;
    known.insert(known.end(), parent.leading.begin(), parent.leading.end());
    return "unknown element " + tag(child.name) + suggestion(child.name, known);
}

void refuse(XmlNode& node, const std::string& mistake, Findings& findings) {
    node.broken = true;
    findings.add(Diagnostic{node.where, mistake});
}

/// What has not been checked must not run.
void skipContent(XmlNode& element) {
    for (XmlNode& child : element.children) {
        child.broken = true;
        skipContent(child);
    }
}

void check(XmlNode& element, Findings& findings) {
    const ElementRule& rule = *ruleFor(element.name);
    if (const std::string mistake = mistakeInAttributes(element, rule); !mistake.empty())
        refuse(element, mistake, findings);
    bool statementSeen = false;
    for (XmlNode& child : element.children) {
        if (findings.full())
            return;
        if (child.isText()) {
            if (!rule.takesText && !trimmed(child.text).empty())
                refuse(child, tag(element.name) + " takes no text, found " + quote(trimmed(child.text), 40),
                       findings);
        } else if (const std::string mistake = mistakeInPlace(child, rule, statementSeen); !mistake.empty()) {
            refuse(child, mistake, findings);
            skipContent(child);
        } else {
            check(child, findings);
            statementSeen = statementSeen || contains(rule.children, child.name);
        }
    }
}

} // namespace

const std::vector<ElementRule>& dialectRules() {
    static const Names statements{"Set",   "Put", "Get",      "Call",           "New", "Ref",
                                  "Array", "Map", "Property", "SystemProperty", "Env", "Secret"};
    static const Names values(statements.begin() + 2, statements.end());
    static const Names variable{"name", "default", "deprecated", "id"};
    static const Names variableParts{"Id", "Name", "Deprecated", "Default"};
    // clang-format off
    static const std::vector<ElementRule> all{
        {"Configure", "Configures one object.", {"class", "id"}, "", {"Arg"}, statements},
        {"Set", "Gives a setting its value.", {"name", "type", "property", "id"}, "name", {}, values, true},
        {"Put", "Adds an entry to a map.", {"name", "type"}, "name", {}, values, true},
        {"Get", "Reads a value or a part of the object.", {"name", "id"}, "name", {"Id", "Name"}, statements},
        {"Call", "Calls a method.", {"name", "id", "arg"}, "name", {"Id", "Name", "Arg"}, statements},
        {"New", "Makes an object.", {"class", "id", "arg"}, "class", {"Id", "Class", "Arg"}, statements},
        {"Arg", "One argument, by position or by name.", {"name", "type"}, "", {}, values, true},
        {"Ref", "The result of an earlier element with that id.", {"refid", "id"}, "", {}, statements},
        {"Array", "A list.", {"type", "id", "item"}, "", {"Id", "Type"}, {"Item"}},
        {"Item", "One value of a list or an entry.", {"type", "id"}, "", {}, values, true},
        {"Map", "Values by key.", {"class", "id"}, "", {"Id", "Class"}, {"Entry"}},
        {"Entry", "Two items: a key and its value.", {}, "", {}, {"Item"}},
        {"Property", "A value from -D or the properties file.", variable, "name", variableParts},
        {"SystemProperty", "The same as Property.", variable, "name", variableParts},
        {"Env", "An environment variable.", variable, "name", variableParts},
        {"Secret", "The text of a file, kept out of logs and errors.", {"file", "id"}, "file", {"Id", "File"}},
        {"Id", "Computes the attribute 'id'.", {}, "", {}, values, true},
        {"Name", "Computes the attribute 'name'.", {}, "", {}, values, true},
        {"Class", "Computes the attribute 'class'.", {}, "", {}, values, true},
        {"Type", "Computes the attribute 'type'.", {}, "", {}, values, true},
        {"File", "Computes the attribute 'file'.", {}, "", {}, values, true},
        {"Default", "Computes the attribute 'default'.", {}, "", {}, values, true},
        {"Deprecated", "An earlier name, which is still read.", {}, "", {}, values, true},
    };
    // clang-format on
    return all;
}

const ElementRule* ruleFor(std::string_view element) {
    for (const ElementRule& rule : dialectRules())
        if (rule.element == element)
            return &rule;
    return nullptr;
}

std::string elementForAttribute(std::string attribute) {
    attribute[0] = static_cast<char>(Poco::Ascii::toUpper(attribute[0]));
    return attribute;
}

void checkDialect(XmlNode& root, Findings& findings) {
    if (root.name == "Configure")
        check(root, findings);
    else
        refuse(root, "the root element must be <Configure>, found " + tag(root.name), findings);
}

} // namespace waybill
