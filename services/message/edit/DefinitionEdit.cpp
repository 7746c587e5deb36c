#include "services/message/edit/DefinitionEdit.h"

#include "container/Type.h"
#include "services/message/MessageService.h"
#include "services/message/edit/Rewrite.h"

namespace waybill {
namespace {

/// An entry as it is once written: a consumer's settings are not read back.
Entry written(Entry entry, const Location& where) {
    for (ConsumerEntry& consumer : entry.consumers)
        consumer = {consumer.className, consumer.method};
    entry.where = where;
    return entry;
}

} // namespace

DefinitionEdit::DefinitionEdit(ConfigEdit& files)
    : _files(files), _objects(std::make_unique<ObjectFinder>(files)) {
    const LoadAttempt& before = files.before();
    if (!before.errors.empty())
        throw ConfigError(before.errors);
    for (const Object& candidate : before.configuration.services)
        if (candidate.type().name() == messageServiceClass)
            _serviceAt = candidate.where();
    if (_serviceAt.file.empty())
        throw ConfigError({}, "the configuration has no MessageService");
    for (Entry& entry : entriesOf(*before.configuration.plan))
        _entries.emplace_back(std::move(entry));
}

DefinitionEdit::~DefinitionEdit() = default;

std::optional<DefinitionEdit::Id> DefinitionEdit::find(Entry::Kind kind, const std::string& name) const {
    for (Id id = 0; id < _entries.size(); ++id)
        if (_entries[id] && _entries[id]->kind == kind && _entries[id]->name() == name)
            return id;
    return std::nullopt;
}

DefinitionEdit::Id DefinitionEdit::add(Entry entry) {
    const std::string xml = statementXml(entry);
    _addedCalls[_entries.size()] = &service().front()->append(xml);
    _entries.emplace_back(written(std::move(entry), {}));
    return _entries.size() - 1;
}

void DefinitionEdit::change(Id id, Entry wanted) {
    statementXml(wanted);
    Entry& entry = _entries.at(id).value();
    Rewrite rewrite(*_objects);
    rewrite.changeEntry(callOf(id), entry, wanted);
    rewrite.carryOut();
    entry = written(std::move(wanted), entry.where);
}

void DefinitionEdit::remove(Id id) {
    callOf(id).remove();
    _entries.at(id).reset();
}

void DefinitionEdit::setService(const std::string& setting, const std::optional<std::string>& value) {
    Rewrite rewrite(*_objects);
    rewrite.changeSetting(service(), setting, value);
    rewrite.carryOut();
}

EditableElement& DefinitionEdit::callOf(Id id) {
    const auto added = _addedCalls.find(id);
    return added != _addedCalls.end() ? *added->second : _files.at(_entries.at(id).value().where);
}

Holders DefinitionEdit::service() {
    EditableElement& element = _files.at(_serviceAt);
    return _objects->holdersOf(element.name() == "Call" ? *argumentsOf(element).at(0) : element);
}

} // namespace waybill
