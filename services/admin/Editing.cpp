#include "services/admin/Editing.h"

#include "container/Secrets.h"
#include "container/Text.h"
#include "container/edit/Patch.h"
#include "services/admin/Masking.h"
#include "services/admin/Reports.h"

namespace waybill::admin {
namespace {

/// The edit may be the one that mends a file which cannot be decoded.
std::string textIfAny(ConfigEdit& files, const SourceFile& file) try {
    return files.text(file.path);
} catch (const ConfigError&) {
    return {};
}

ApiReply carryOut(Call& call, RunningConfiguration& running, ConfigEdit& files,
                  const std::function<void(ConfigEdit&)>& change) {
    const LoadAttempt& attempt = files.before();
    std::vector<std::pair<SourceFile, std::string>> before;
    for (const SourceFile& file : files.files())
        before.emplace_back(file, textIfAny(files, file));
    change(files);

    std::string maskedPatch;
    for (const auto& [file, text] : before) {
        const std::string after = textIfAny(files, file);
        if (after == text)
            continue;
        const std::string name = nameOf(file.path, *running.plan());
        if (!mayChange(call.caller, file))
            throw HttpError(403, quote(call.caller.name) + " may not change " + quote(name));
        const std::string patch = unifiedDiff(name, maskFile(text, file.kind, *attempt.types),
                                              maskFile(after, file.kind, *attempt.types));
        maskedPatch += patch.empty() ? "Only what is masked has changed in " + name + '\n' : patch;
    }

    const bool previews = call.flag("preview");
    EditResult result;
    if (previews || call.caller.vetChange)
        result = files.preview(originOf(call.caller));
    // Before anything is written, so that no crash can leave it in the files.
    if (call.caller.vetChange)
        call.caller.vetChange(*running.plan(), *result.configuration.plan);
    if (!previews)
        result =
            files.apply(originOf(call.caller), [&](const Configuration& next) { running.activate(next); });

    call.audit.detail = result.readOnly.empty() ? maskedPatch : result.readOnly;
    if (!result.readOnly.empty())
        call.audit.outcome = AuditEntry::Outcome::Refused;
    Json json;
    json.flag("applied", !previews && result.readOnly.empty()).textIfAny("readOnly", result.readOnly);
    json.text("patch", call.caller.may(Permission::Secrets) ? result.patch : maskedPatch);
    json.objects("warnings", named(result.configuration.plan->warnings(), *running.plan()),
                 [&](const Diagnostic& warning) { describe(json, warning); });
    return ApiReply::json(json.finish());
}

} // namespace

ApiReply edit(Call& call, const std::function<void(ConfigEdit& files)>& change) {
    if (call.flag("preview"))
        call.audit.action.clear();
    return call.onConfiguration([&](RunningConfiguration& running) {
        ConfigEdit files = running.edit();
        const auto shown = [&](const ConfigError& error) {
            return named(shownTo(call.caller, error.errors(), files), *running.plan());
        };
        try {
            return carryOut(call, running, files, change);
        } catch (const EditError& error) {
            throw EditError(error.kind(), shown(error));
        } catch (const ConfigError& error) {
            throw ConfigError(shown(error));
        }
    });
}

ConfigEdit::Origin originOf(const Operator& caller) {
    return caller.local ? ConfigEdit::Origin::Local : ConfigEdit::Origin::Network;
}

bool mayChange(const Operator& caller, const SourceFile& file) {
    return caller.may(file.kind == SourceFile::Kind::Xml ? Permission::Configure : Permission::EditTables);
}

bool runs(const SourceFile& file, const Plan& plan) {
    return std::any_of(plan.files().begin(), plan.files().end(), [&](const SourceFile& each) {
        return each.path == file.path && each.hash == file.hash;
    });
}

std::filesystem::path mainFileOf(const Plan& plan) {
    const auto main = std::find_if(plan.files().begin(), plan.files().end(),
                                   [](const SourceFile& each) { return each.kind == SourceFile::Kind::Xml; });
    return main == plan.files().end() ? std::filesystem::path() : main->path;
}

std::string nameOf(const std::filesystem::path& file, const Plan& plan) {
    const auto main = mainFileOf(plan);
    if (file.empty() || main.empty())
        return file;
    return absolute(file).lexically_normal().lexically_relative(main.lexically_normal().parent_path());
}

std::vector<Diagnostic> named(std::vector<Diagnostic> diagnostics, const Plan& plan) {
    for (Diagnostic& each : diagnostics)
        each.where.file = nameOf(each.where.file, plan);
    return diagnostics;
}

std::vector<Diagnostic> shownTo(const Operator& caller, std::vector<Diagnostic> errors,
                                const ConfigEdit& files) {
    if (caller.may(Permission::Secrets))
        return errors;
    std::set<std::string> hidden;
    for (const Diagnostic& known : files.before().errors)
        hidden.insert(maskSecrets(known.message));
    for (Diagnostic& error : errors)
        if (hidden.contains(maskSecrets(error.message)))
            error.message = "there is a mistake here";
    return errors;
}

void requireSoundFiles(const Operator& caller, const ConfigEdit& files) {
    if (const LoadAttempt& attempt = files.before(); !attempt.errors.empty())
        throw ConfigError(named(shownTo(caller, attempt.errors, files), *attempt.configuration.plan));
}

} // namespace waybill::admin
