#include "container/Text.h"
#include "services/admin/Editing.h"
#include "services/admin/Reports.h"
#include "services/mqsc/Script.h"

namespace waybill::admin {
namespace {

/// Lets a change through only if the caller may make it.
class Vetted : public RunningConfiguration {
public:
    Vetted(RunningConfiguration& running, const Operator& caller) : _running(running), _caller(caller) {}

    std::shared_ptr<const Plan> plan() const override { return _running.plan(); }
    ConfigEdit edit() override {
        ConfigEdit files = _running.edit();
        if (!_caller.may(Permission::Secrets))
            requireSoundFiles(_caller, files);
        return files;
    }
    void activate(const Configuration& next) override {
        for (const SourceFile& file : next.plan->files())
            if (file.kind == SourceFile::Kind::Xml && !mayChange(_caller, file) && !runs(file, *plan()))
                throw HttpError(403,
                                quote(_caller.name) + " may not change " + quote(nameOf(file.path, *plan())));
        if (_caller.vetChange)
            _caller.vetChange(*plan(), *next.plan);
        _running.activate(next);
    }

private:
    RunningConfiguration& _running;
    const Operator& _caller;
};

/// One entry for each outcome, as a script may have thousands of commands.
void record(const Call& call, const std::vector<mqsc::Result>& results) {
    for (const bool failed : {false, true}) {
        AuditEntry entry{
            call.audit.who, "mqsc", {}, failed ? AuditEntry::Outcome::Refused : AuditEntry::Outcome::Done};
        entry.masksSecrets = call.audit.masksSecrets;
        const auto flush = [&] {
            if (!entry.detail.empty())
                call.auditLog.record(entry);
            entry.detail.clear();
        };
        for (const mqsc::Result& result : results) {
            if (result.changes && result.failed() == failed)
                entry.detail.append(result.command) += '\n';
            if (entry.detail.size() > 8 << 10)
                flush();
        }
        flush();
    }
}

ApiReply runScript(Call& call) {
    using enum Permission;
    const Operator& caller = call.caller;
    const mqsc::Caller as{caller.name, originOf(caller),
                          !(caller.may(Configure) && caller.may(Operate) && caller.may(Delete))};
    mqsc::Report report;
    try {
        call.onConfiguration([&](RunningConfiguration& running) {
            Vetted vetted(running, caller);
            report = mqsc::runScript(call.request.body.bytes(), vetted, call.broker(), as);
            return ApiReply();
        });
    } catch (const std::invalid_argument& error) {
        throw HttpError(400, error.what());
    }
    call.monitor.forget();
    record(call, report.results);
    await<bool>([&](auto done) { mqsc::finishPings(report, call.broker(), done); });

    Json json;
    json.objects("results", report.results, [&](const mqsc::Result& result) {
        json.number("line", result.line).text("command", result.command).flag("ok", !result.failed());
        json.flag("ignored", result.verdict == mqsc::Result::Verdict::Ignored).texts("text", result.lines());
    });
    json.number("failed", std::count_if(report.results.begin(), report.results.end(),
                                        std::mem_fn(&mqsc::Result::failed)));
    return ApiReply::json(json.texts("warnings", report.warnings).finish());
}

} // namespace

void addMqscRoutes(std::vector<Route>& all) {
    all.push_back({"POST", "/api/v1/mqsc", Permission::Look, {}, runScript});
}

} // namespace waybill::admin
