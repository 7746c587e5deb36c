#include "container/edit/ConfigEdit.h"

#include "container/Folders.h"
#include "container/HostAccess.h"
#include "container/Text.h"
#include "container/edit/Encoding.h"
#include "container/edit/FileReplacement.h"
#include "container/edit/Patch.h"

#include <list>

namespace waybill {
namespace {

namespace fs = std::filesystem;

bool isEditable(const SourceFile& file) {
    return file.kind == SourceFile::Kind::Xml || file.kind == SourceFile::Kind::Table;
}

EditError conflictIn(const fs::path& file) {
    return {EditError::Kind::Conflict,
            {{{file}, "the file has changed meanwhile; read it again and repeat the edit"}}};
}

} // namespace

ConfigEdit::ConfigEdit(ConfigLoader loader, const fs::path& mainFile, Properties properties)
    : _loader(std::move(loader)), _mainFile(fs::absolute(mainFile)), _folder(_mainFile.parent_path()),
      _properties(std::move(properties)), _before(_loader.attempt(_mainFile, _properties)) {}

std::vector<SourceFile> ConfigEdit::files() const {
    std::vector<SourceFile> editable = _before.configuration.plan->files();
    std::erase_if(editable, [](const SourceFile& file) { return !isEditable(file); });
    return editable;
}

void ConfigEdit::expect(const fs::path& file, const std::string& hash) const {
    if (const SourceFile& source = sourceOf(file); source.hash != hash)
        throw conflictIn(source.path);
}

std::string ConfigEdit::whyReadOnly(const fs::path& file) const {
    return waybill::whyReadOnly(fs::canonical(sourceOf(file).path));
}

EditableElement& ConfigEdit::root(const fs::path& file) {
    OpenFile& opened = open(file);
    const Location where{opened.source.path};
    if (opened.source.kind != SourceFile::Kind::Xml)
        throw ConfigError(where, "the file is a table and has no statements");
    if (!opened.root)
        opened.root = EditableElement::parse(decodeXml(opened.bytes, where), where.file);
    return *opened.root;
}

EditableElement& ConfigEdit::at(const Location& where) {
    EditableElement* element = root(where.file).find(where.line, where.column);
    if (element == nullptr)
        throw ConfigError(where, "no element begins here");
    return *element;
}

std::string ConfigEdit::text(const fs::path& file) {
    const OpenFile& opened = open(file);
    if (opened.root)
        return opened.root->xml();
    return opened.source.kind == SourceFile::Kind::Xml ? decodeXml(opened.bytes, {opened.source.path})
                                                       : opened.bytes;
}

void ConfigEdit::setText(const fs::path& file, std::string text) {
    OpenFile& opened = open(file);
    const bool isXml = opened.source.kind == SourceFile::Kind::Xml;
    opened.bytes = isXml ? encodeXml(text, opened.original, {opened.source.path}) : std::move(text);
    opened.root.reset();
}

std::vector<fs::path> ConfigEdit::earlierVersions(const fs::path& file) const {
    return earlierVersionsOf(fs::canonical(sourceOf(file).path));
}

void ConfigEdit::restore(const fs::path& file, const fs::path& version) {
    OpenFile& opened = open(file);
    for (const fs::path& kept : earlierVersions(file)) {
        if (kept.filename() == version.filename()) {
            opened.bytes = readWholeFile(kept, {});
            opened.root.reset();
            return;
        }
    }
    throw ConfigError({opened.source.path}, "there is no earlier version " + quote(version.native()));
}

EditResult ConfigEdit::preview(Origin origin) {
    return check(changedBytes(), origin);
}

EditResult ConfigEdit::apply(Origin origin, const std::function<void(const Configuration&)>& activate) {
    const SourceFiles::Drafts drafts = changedBytes();
    EditResult result = check(drafts, origin);
    if (!result.readOnly.empty())
        return result;

    const FolderLock lock(_folder);
    // This may be the repeat of an edit that a crash has left in the file, but not yet on the disk.
    for (const auto& opened : _open)
        if (!drafts.contains(opened.first) && waybill::whyReadOnly(opened.first).empty())
            syncFolder(opened.first.parent_path());
    std::list<StagedFile> staged;
    for (const auto& [path, bytes] : drafts)
        staged.emplace_back(path, bytes);
    refuseIfChanged();
    for (const auto& draft : drafts)
        keepEarlierVersion(draft.first, _open.at(draft.first).original);
    try {
        auto next = staged.begin();
        for (const auto& draft : drafts)
            (next++)->moveTo(draft.first);
        if (activate)
            activate(result.configuration);
    } catch (...) {
        putBack(drafts);
        throw;
    }
    return result;
}

const SourceFile& ConfigEdit::sourceOf(const fs::path& file) const {
    const fs::path wanted = (_folder / file).lexically_normal();
    for (const SourceFile& source : _before.configuration.plan->files())
        if (isEditable(source) && source.path.lexically_normal() == wanted)
            return source;
    throw EditError(EditError::Kind::Forbidden,
                    {{{}, quote(file.native()) + " is no XML file or table of this configuration"}});
}

ConfigEdit::OpenFile& ConfigEdit::open(const fs::path& file) {
    const SourceFile& source = sourceOf(file);
    std::error_code gone;
    const fs::path path = fs::canonical(source.path, gone);
    if (const auto found = _open.find(path); found != _open.end())
        return found->second;
    const std::string bytes = gone ? "" : readWholeFile(path, {});
    if (gone || contentHash(bytes) != source.hash)
        throw conflictIn(source.path);
    return _open[path] = {source, bytes, bytes};
}

SourceFiles::Drafts ConfigEdit::changedBytes() const {
    SourceFiles::Drafts drafts;
    for (const auto& [path, file] : _open) {
        std::string bytes =
            file.root ? encodeXml(file.root->xml(), file.bytes, {file.source.path}) : file.bytes;
        if (bytes.size() > SourceFiles::maxFileSize)
            throw ConfigError({file.source.path}, "the file would be larger than " +
                                                      std::to_string(SourceFiles::maxFileSize >> 20) +
                                                      " MiB");
        if (bytes != file.original)
            drafts[path] = std::move(bytes);
    }
    return drafts;
}

EditResult ConfigEdit::check(const SourceFiles::Drafts& drafts, Origin origin) const {
    refuseIfChanged();
    const bool guarded = origin == Origin::Network && !_before.allowsHostEdits;
    LoadAttempt after =
        _loader.attempt(_mainFile, _properties, drafts, guarded ? _before.hostAccess : nullptr);
    if (!after.hostAccess->refusals().empty())
        throw EditError(EditError::Kind::Forbidden, after.hostAccess->refusals());
    if (!after.errors.empty())
        throw ConfigError(std::move(after.errors));

    EditResult result{std::move(after.configuration)};
    for (const auto& [path, bytes] : drafts) {
        const OpenFile& file = _open.at(path);
        const fs::path name =
            file.source.path.lexically_normal().lexically_relative(_folder.lexically_normal());
        result.patch += unifiedDiff(name, file.original, bytes);
        if (result.readOnly.empty())
            result.readOnly = waybill::whyReadOnly(path);
    }
    return result;
}

void ConfigEdit::refuseIfChanged() const {
    if (const auto changed = changedFiles(_before.configuration.plan->files()).needReload; !changed.empty())
        throw conflictIn(changed.front());
}

/// Leaves alone a file that was not replaced, or that someone has changed since.
void ConfigEdit::putBack(const SourceFiles::Drafts& drafts) const {
    for (const auto& [path, bytes] : drafts)
        if (fileHash(path) == contentHash(bytes))
            StagedFile(path, _open.at(path).original).moveTo(path);
}

} // namespace waybill
