#include "services/admin/central/Centre.h"

#include "container/Text.h"
#include "services/admin/Call.h"
#include "services/admin/central/Mandate.h"
#include "services/auth/User.h"
#include "services/message/Json.h"
#include "services/net/ThreadName.h"
#include "services/net/WebPageGuard.h"

#include <Poco/Logger.h>

namespace waybill::central {
namespace {

using admin::ApiError;
using admin::ApiReply;
using admin::Permission;

/// Of `api/v1/sites/SITE`.
constexpr std::size_t siteSegments = 4;
/// From a site's falling silent. One whose row a call has removed still answers that call.
constexpr std::chrono::seconds lastAnswerTime{10};

std::string siteNameOf(const HttpHead& head, const EmailList& admitted) {
    const PeerCertificate* certificate = head.peerCertificate();
    if (!certificate || !admitted.includesAnyOf(certificate->emails))
        throw HttpError(403, "the centre does not take sites with this certificate");
    const auto& emails = certificate->emails;
    const auto email = std::find_if(emails.begin(), emails.end(),
                                    [&](const std::string& each) { return admitted.includes(each); });
    std::string name = email != emails.end() ? *email : certificate->commonName;
    // A common name must not pass for another site's e-mail address.
    if (name.empty() || name != escapeUnprintable(name, maxUserNameBytes) ||
        (email == emails.end() && name.find('@') != std::string::npos))
        throw HttpError(403, "the certificate has no e-mail address or common name that can name a site");
    return name;
}

ApiReply silent(const std::string& site) {
    return ApiReply::error(503, "site-silent", "the site " + quote(site) + " is silent; nothing was done");
}

ApiReply statusOnly(const std::string& site) {
    return ApiReply::error(403, "forbidden", "the site " + quote(site) + " only reports its status");
}

/// The target for the site's own API, with its escapes and query as they came.
std::string targetAtSite(const std::string& target) {
    std::size_t slash = target.starts_with('/') ? 0 : std::string::npos;
    for (std::size_t segment = 0; segment < siteSegments && slash != std::string::npos; ++segment)
        slash = target.find('/', slash + 1);
    if (slash == std::string::npos)
        throw HttpError(400, "the request's target must start with /");
    return "/api/v1" + target.substr(slash);
}

} // namespace

class Centre::Handler : public HttpHandler {
public:
    Handler(std::shared_ptr<Centre> centre, SiteTerms terms)
        : _centre(std::move(centre)), _terms(std::make_shared<SiteTerms>(std::move(terms))) {}

    Admission admit(const HttpHead& head) override {
        refuseOtherSites(head);
        const std::string name = siteNameOf(head, _terms->sites);
        const std::string_view path = head.target().substr(0, head.target().find('?'));
        const Fields query(RequestTarget::parse(head.target()));
        if (head.method() == "POST") {
            if (path == reportPath)
                return planReport(name);
            if (path == leavePath || path == nextPath)
                return planWait(name, query, path == leavePath);
            if (path == answerPath || path == piecePath)
                return planAnswer(name, query, path == answerPath);
        }
        return HttpResponse::text(404, "this port takes the reports of Waybill's sites, and nothing else");
    }

private:
    RequestPlan planReport(const std::string& name) {
        return {.maxBody = maxReportBytes,
                .handle = [this, name](HttpRequest& request, const Responder& responder) {
                    SiteReport report = SiteReport::parse(Fields::parse(request.body));
                    const bool managed = _terms->manages && report.allowsManagement;
                    _centre->_sites.record(name, request.head.peer().address.toString(), std::move(report),
                                           managed ? _terms : nullptr);
                    if (!managed)
                        _centre->_switchboard.cancel(name, statusOnly(name));
                    responder.send(HttpResponse(200, Fields().add("managed", managed).format()));
                }};
    }

    RequestPlan planWait(const std::string& name, const Fields& query, bool leaves) {
        return {.handle = [this, name, query, leaves](HttpRequest& /*request*/, const Responder& responder) {
            const SitePtr site = _centre->_sites.find(name);
            // Other terms than those of its report mean that the centre has been reloaded since.
            if (!site || site->report.server != query.text("server") ||
                (!leaves && (site->isSilent() || site->managedOn != _terms)))
                throw HttpError(409, "report first");
            auto held = query.texts("working");
            held.push_back(query.text("returned"));
            _centre->_switchboard.giveUp(name, held);
            if (leaves) {
                _centre->lose(name);
                return responder.send(HttpResponse(204));
            }
            const std::uint64_t serial = _centre->_switchboard.wait(name, query.text("returned"), responder);
            responder.onGone([weak = std::weak_ptr(_centre), name, serial] {
                if (const auto centre = weak.lock(); centre && centre->_switchboard.hangUp(name, serial))
                    centre->lose(name);
            });
        }};
    }

    RequestPlan planAnswer(const std::string& name, const Fields& query, bool begins) {
        if (!_centre->_switchboard.expects(name, query.text("id")))
            throw HttpError(410, "nobody waits for this answer");
        return {.maxBody = pieceBytes,
                .handle = [this, name, query, begins](HttpRequest& request, const Responder& responder) {
                    if (begins)
                        _centre->_switchboard.answer(name, query, std::move(request.body), responder);
                    else
                        _centre->_switchboard.relay(name, query.text("id"), std::move(request.body),
                                                    responder);
                }};
    }

    const std::shared_ptr<Centre> _centre;
    const std::shared_ptr<const SiteTerms> _terms;
};

Centre::Centre(std::shared_ptr<admin::Api> api, const std::filesystem::path& dataDirectory)
    : _api(std::move(api)), _sites(dataDirectory / "sites") {}

void Centre::start() {
    if (!_watcher.joinable())
        _watcher = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

void Centre::stop() {
    _watcher = {};
    _api->setProblems(this, {});
    _switchboard.close();
    _sites.save(true);
}

std::shared_ptr<HttpHandler> Centre::handlerFor(SiteTerms terms) {
    return std::make_shared<Handler>(shared_from_this(), std::move(terms));
}

void Centre::serve(const admin::Operator& caller, admin::ApiRequest request, const admin::Answer& answer) {
    caller.require(Permission::Look);
    const auto path = RequestTarget::parse(request.target).segments;
    const SitePtr site = path.size() < siteSegments ? nullptr : _sites.find(path[siteSegments - 1]);
    if (path.size() >= siteSegments && !site)
        throw ApiError(404, "no-such-site", "no site has reported as " + quote(path[siteSegments - 1]));
    if (path.size() > siteSegments)
        return forward(caller, *site, std::move(request), answer);
    if (site && request.method == "DELETE")
        return answer(forget(caller, *site));
    if (request.method != "GET" && request.method != "HEAD")
        throw HttpError(405, site ? "this path wants GET or DELETE" : "this path wants GET");

    Json json;
    if (site)
        site->describe(json, true);
    else
        json.objects("sites", _sites.all(), [&](const SitePtr& each) { each->describe(json, false); });
    answer(ApiReply::json(json.finish()));
}

ApiReply Centre::forget(const admin::Operator& caller, const Site& site) {
    caller.require(Permission::Configure);
    if (!site.isSilent())
        throw HttpError(409, "the site " + quote(site.name) + " is reporting, and would be back at once");
    _sites.forget(site.name);
    _api->record({caller.title(), "forget-site", site.name});
    return {204};
}

void Centre::forward(const admin::Operator& caller, const Site& site, admin::ApiRequest request,
                     const admin::Answer& answer) {
    if (site.isSilent())
        return answer(silent(site.name));
    if (!site.managedOn)
        return answer(statusOnly(site.name));
    if (request.method == "HEAD")
        request.method = "GET";
    request.target = targetAtSite(request.target);
    admin::Answer passOn = answer;
    if (request.method != "GET")
        passOn = [api = _api, answer,
                  entry = AuditEntry{caller.title(),
                                     "site",
                                     site.name,
                                     {},
                                     request.method + ' ' + request.target,
                                     {},
                                     caller.may(admin::Permission::Secrets)}](ApiReply reply) mutable {
            using Outcome = AuditEntry::Outcome;
            entry.outcome = reply.status / 100 == 2   ? Outcome::Done
                            : reply.status / 100 == 4 ? Outcome::Refused
                                                      : Outcome::Failed;
            api->record(entry);
            answer(std::move(reply));
        };
    RemoteCall call{.user = caller.name, .permissions = caller.permissions, .request = std::move(request)};
    if (!site.managedOn->deleters.includesUser(caller.name))
        forbidRemoving(call.permissions);
    _switchboard.place(site.name, std::move(call), std::move(passOn));
}

void Centre::lose(const std::string& site) {
    _sites.markSilent(site);
    _switchboard.cancel(site, silent(site));
}

void Centre::watch(const std::stop_token& stop) {
    nameThisThread("centre");
    std::mutex unshared;
    std::unique_lock lock(unshared);
    std::condition_variable_any sleep;
    while (!sleep.wait_for(lock, stop, std::chrono::seconds(1), [&stop] { return stop.stop_requested(); })) {
        _switchboard.expire();
        checkSites();
        _sites.save(false);
    }
}

void Centre::checkSites() {
    auto& log = Poco::Logger::get("central");
    const Time longAgo = std::chrono::steady_clock::now() - lastAnswerTime;
    std::set<std::string> silentNow;
    for (const SitePtr& site : _sites.all()) {
        if (!site->isSilent()) {
            if (_reporting.insert(site->name).second)
                log.information("the site " + quote(site->name) + " reports from " + site->address);
            continue;
        }
        silentNow.insert(site->name);
        if (_reporting.erase(site->name) > 0)
            log.warning("the site " + quote(site->name) + " is silent");
        if (site->silentAt <= longAgo)
            _switchboard.giveUp(site->name);
    }
    if (silentNow == _silent)
        return;
    _silent = std::move(silentNow);
    std::vector<admin::Problem> problems;
    problems.reserve(_silent.size());
    for (const std::string& name : _silent)
        problems.push_back(
            {"site-silent", admin::Problem::Severity::Warning, "The site " + name + " is silent"});
    _api->setProblems(this, std::move(problems));
}

} // namespace waybill::central
