#pragma once

#include "container/edit/ConfigEdit.h"
#include "services/message/edit/Statements.h"

namespace waybill {

/// Private to this folder: the elements whose statements act on one object. The first makes it, and the
/// others are the `<Ref>`s to it.
using Holders = std::vector<EditableElement*>;

/// Private to this folder: finds objects in the files of an edit.
class ObjectFinder {
public:
    explicit ObjectFinder(ConfigEdit& edit) : _edit(edit) {}

    /// For a `<Configure>` or `<New>`, or an `<Arg>` with one, a `<Ref>` or a class name. Throws ConfigError.
    Holders holdersOf(EditableElement& element);

private:
    void index(EditableElement& element);

    ConfigEdit& _edit;
    std::optional<std::map<std::string, Holders>> _byId;
};

/// The `<Arg>`s of a `<Call>` or `<New>`. Those of an `arg` attribute become elements.
std::vector<EditableElement*> argumentsOf(EditableElement& element);

/// Private to this folder: one change to the XML. It looks at everything first, and throws ConfigError before
/// the meaning of anything has changed; carryOut() cannot fail.
class Rewrite {
public:
    explicit Rewrite(ObjectFinder& objects) : _objects(objects) {}

    void changeEntry(EditableElement& call, const Entry& before, const Entry& after);
    /// With no value, removes the `<Set>`.
    void changeSetting(const Holders& object, const std::string& name,
                       const std::optional<std::string>& value);
    void carryOut();

private:
    /// By the fields that they give.
    using Arguments = std::map<std::string, EditableElement*>;

    void changeRoute(EditableElement& call, const Entry& before, const Entry& after);
    bool changeShortForm(EditableElement& call, const Entry& before, const Entry& after);
    void changeKind(EditableElement& call, EditableElement& object, const Arguments& arguments,
                    const Entry& before, const Entry& after);
    void changeArguments(const Arguments& arguments, const Fields& before, const Fields& after);
    void changeSettings(const Holders& object, const Names& arguments, const Fields& before,
                        const Fields& after);
    void changeAddress(EditableElement& argument, const Fields& before, const Fields& after);
    void changeFurtherAddresses(const Holders& link, const Entry& before, const Entry& after);
    void changeConsumers(const Holders& queue, const Entry& before, const Entry& after);
    void changeConsumer(EditableElement& call, const ConsumerEntry& before, const ConsumerEntry& after);
    void append(EditableElement& parent, std::string xml);
    void remove(EditableElement& element);

    ObjectFinder& _objects;
    std::vector<std::function<void()>> _steps;
};

} // namespace waybill
