#include "container/Text.h"
#include "container/edit/Patch.h"
#include "services/admin/Editing.h"
#include "services/admin/Input.h"
#include "services/admin/Masking.h"
#include "services/admin/Reports.h"

#include <Poco/File.h>
#include <Poco/String.h>

namespace waybill::admin {
namespace {

namespace fs = std::filesystem;

/// Whether the caller would be shown less than the file now says.
bool hidesSecrets(const Operator& caller, ConfigEdit& files, const SourceFile& file) try {
    if (caller.may(Permission::Secrets))
        return false;
    std::string text(withoutByteOrderMark(files.text(file.path)));
    std::string masked = maskFile(text, file.kind, *files.before().types);
    // Masking evens out a table's line ends.
    for (std::string* each : {&text, &masked})
        std::erase_if(*each, [](char c) { return c == '\r' || c == '\n'; });
    return masked != text;
} catch (const ConfigError&) {
    return true;
}

/// The files as they are on disk, for one call.
class Files {
public:
    Files(const Call& call, RunningConfiguration& running)
        : edit(running.edit()), _call(call), _running(running.plan()) {}

    static SourceFile named(const ConfigEdit& files, const std::string& name) {
        std::vector<std::string> known;
        for (const SourceFile& file : files.files())
            if (known.emplace_back(nameOf(file.path, *files.before().configuration.plan)) == name)
                return file;
        throw HttpError(404, "the configuration has no file " + quote(name) + suggestion(name, known));
    }

    SourceFile wanted() const { return named(edit, _call.arguments.front()); }
    bool masks(const SourceFile& file) {
        return !mayChange(_call.caller, file) || hidesSecrets(_call.caller, edit, file);
    }

    std::string shownText(const SourceFile& file) {
        const std::string text(withoutByteOrderMark(edit.text(file.path)));
        return masks(file) ? maskFile(text, file.kind, *edit.before().types) : text;
    }

    void describe(Json& json, const SourceFile& file) {
        json.text("name", nameOf(file.path, *_running));
        json.text("kind", file.kind == SourceFile::Kind::Xml ? "xml" : "table");
        json.flag("editable", !masks(file));
        json.textIfAny("readOnly", edit.whyReadOnly(file.path));
        json.flag("changed", !runs(file, *_running));
    }

    ConfigEdit edit;

private:
    const Call& _call;
    const std::shared_ptr<const Plan> _running;
};

ApiReply look(Call& call, const std::function<void(Json&, Files&)>& write) {
    return call.onConfiguration([&](RunningConfiguration& running) {
        Files files(call, running);
        Json json;
        write(json, files);
        return ApiReply::json(json.finish());
    });
}

ApiReply list(Call& call) {
    return look(call, [&](Json& json, Files& files) {
        json.objects("files", files.edit.files(),
                     [&](const SourceFile& file) { files.describe(json, file); });
        const LoadAttempt& attempt = files.edit.before();
        json.objects("errors",
                     named(shownTo(call.caller, attempt.errors, files.edit), *attempt.configuration.plan),
                     [&](const Diagnostic& error) { describe(json, error); });
    });
}

ApiReply one(Call& call) {
    return look(call, [](Json& json, Files& files) {
        const SourceFile file = files.wanted();
        files.describe(json, file);
        json.text("text", files.shownText(file)).flag("masked", files.masks(file));
        // It would let guesses at the secrets be tested.
        if (!files.masks(file))
            json.text("hash", file.hash);
    });
}

std::string numberOf(const fs::path& version) {
    return version.extension().string().substr(1);
}

ApiReply versions(Call& call) {
    return look(call, [&](Json& json, Files& files) {
        const SourceFile file = files.wanted();
        const bool showsSizes = call.caller.may(Permission::Secrets) && !files.masks(file);
        json.objects("versions", files.edit.earlierVersions(file.path), [&](const fs::path& version) {
            json.text("version", numberOf(version)).number("size", showsSizes ? fs::file_size(version) : 0);
            json.time("time", Poco::File(version.string()).getLastModified().epochMicroseconds() / 1000);
        });
    });
}

void restoreNamed(const Call& call, ConfigEdit& files, const SourceFile& file) {
    for (const fs::path& version : files.earlierVersions(file.path))
        if (numberOf(version) == call.arguments.at(1))
            return files.restore(file.path, version);
    throw HttpError(404, quote(call.arguments.front()) + " has no version " + quote(call.arguments.at(1)));
}

ApiReply version(Call& call) {
    return look(call, [&](Json& json, Files& files) {
        const SourceFile file = files.wanted();
        const std::string current = files.shownText(file);
        restoreNamed(call, files.edit, file);
        const std::string earlier = files.shownText(file);
        json.text("version", call.arguments.at(1)).text("text", earlier).flag("masked", files.masks(file));
        json.text("patch", unifiedDiff(call.arguments.front(), current, earlier));
    });
}

void requireEditor(const Call& call) {
    if (!call.caller.may(Permission::EditTables))
        call.require(Permission::Configure);
}

void refuseIfMasked(const Call& call, ConfigEdit& files, const SourceFile& file) {
    if (hidesSecrets(call.caller, files, file))
        throw HttpError(403, quote(call.arguments.front()) + " has parts that are masked for " +
                                 quote(call.caller.name) +
                                 ", so replacing it needs the permission 'secrets'");
}

SourceFile toReplace(const Call& call, ConfigEdit& files, const std::optional<std::string>& hash) {
    SourceFile file = Files::named(files, call.arguments.front());
    if (!mayChange(call.caller, file))
        throw HttpError(403, quote(call.caller.name) + " may not change " + quote(call.arguments.front()));
    refuseIfMasked(call, files, file);
    if (hash)
        files.expect(file.path, *hash);
    return file;
}

/// A browser's editor drops carriage returns and the byte order mark, which a spreadsheet wants back.
std::string inStyleOf(const std::string& old, const std::string& text) {
    std::string styled(withoutByteOrderMark(text));
    if (old.find("\r\n") != std::string::npos && styled.find('\r') == std::string::npos)
        styled = Poco::replace(styled, "\n", "\r\n");
    return old.substr(0, old.size() - withoutByteOrderMark(old).size()) + styled;
}

ApiReply replace(Call& call) {
    requireEditor(call);
    const Input input = Input::parse(call.request.body.bytes(), {"text", "hash"});
    return edit(call, [&](ConfigEdit& files) {
        const SourceFile file = toReplace(call, files, input.requiredText("hash"));
        const std::string old = files.text(file.path);
        const std::string text = input.requiredText("text");
        if (!isUtf8Text(old) && text.find("\xEF\xBF\xBD") != std::string::npos)
            throw ConfigError({file.path},
                              "the file is not in UTF-8, and this edit would lose the characters "
                              "that are shown as U+FFFD; type them again");
        files.setText(file.path, inStyleOf(old, text));
    });
}

ApiReply restore(Call& call) {
    requireEditor(call);
    call.audit.subject += " to version " + call.arguments.at(1);
    return edit(call, [&](ConfigEdit& files) {
        const SourceFile file = toReplace(call, files, call.text("hash"));
        restoreNamed(call, files, file);
        refuseIfMasked(call, files, file);
    });
}

} // namespace

void addFileRoutes(std::vector<Route>& all) {
    using enum Permission;
    all.push_back({"GET", "/api/v1/files", Look, {}, list});
    all.push_back({"GET", "/api/v1/files/{file}", Look, {}, one});
    all.push_back({"PUT", "/api/v1/files/{file}", Look, {"preview"}, replace, "edit file"});
    all.push_back({"GET", "/api/v1/files/{file}/versions", Look, {}, versions});
    all.push_back({"GET", "/api/v1/files/{file}/versions/{version}", Look, {}, version});
    all.push_back({"POST",
                   "/api/v1/files/{file}/versions/{version}/restore",
                   Look,
                   {"preview", "hash"},
                   restore,
                   "roll back"});
}

} // namespace waybill::admin
