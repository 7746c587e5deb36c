#pragma once

#include "container/edit/ConfigEdit.h"
#include "services/admin/Call.h"

namespace waybill::admin {

/// Makes the change and, unless the call has `preview`, writes the files and reloads. Answers with an Edit.
ApiReply edit(Call& call, const std::function<void(ConfigEdit& files)>& change);

ConfigEdit::Origin originOf(const Operator& caller);
bool mayChange(const Operator& caller, const SourceFile& file);
/// Whether the plan was made from the file as it is.
bool runs(const SourceFile& file, const Plan& plan);

/// Empty if none could be read.
std::filesystem::path mainFileOf(const Plan& plan);
/// As the API names a file: relative to the main file's folder.
std::string nameOf(const std::filesystem::path& file, const Plan& plan);
/// With their files named so.
std::vector<Diagnostic> named(std::vector<Diagnostic> diagnostics, const Plan& plan);

/// Without the causes of those that the files had before the edit, unless the caller may see secrets: they
/// may quote one that stands in the wrong place.
std::vector<Diagnostic> shownTo(const Operator& caller, std::vector<Diagnostic> errors,
                                const ConfigEdit& files);
/// Throws the mistakes that the files had before the edit, as the caller may see them.
void requireSoundFiles(const Operator& caller, const ConfigEdit& files);

} // namespace waybill::admin
