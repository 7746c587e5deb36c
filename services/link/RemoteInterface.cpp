#include "services/link/RemoteInterface.h"

#include "container/Text.h"
#include "services/link/Carrier.h"
#include "services/net/WebPageGuard.h"
#include "services/net/tls/TlsContext.h"

#include <algorithm>

namespace waybill::link {
namespace {

[[noreturn]] void refuse(const std::string& cause) {
    throw HttpError(403, cause);
}

void admitAnonymous(const GuestList& guests, const HttpHead& head) {
    const IpAddress& peer = head.peer().address;
    if (std::any_of(guests.trustedNetworks.begin(), guests.trustedNetworks.end(),
                    [&](const AddressRange& network) { return network.contains(peer); }))
        return;
    if (head.tls() && head.tls()->settings().clientCertificates != ClientCertificates::None)
        refuse("this RemoteInterface wants a client certificate from its authority, or a secret; set "
               "'certificate' in the caller's MessageService, or 'secret' on its Link");
    if (!guests.peers.empty())
        refuse("this RemoteInterface wants a credential; set 'secret' on the caller's Link and on its entry "
               "here (addPeer or addBranch), or name " +
               peer.toString() + " in a trustNetwork call here");
    if (!head.peerIsLoopback())
        refuse(
            "this RemoteInterface admits peers on loopback and in the networks that its trustNetwork calls "
            "name; " +
            peer.toString() +
            " is not among them. With 'certificate' and 'certificateAuthority' set, it admits peers by "
            "their certificates, and with addPeer or addBranch by a secret");
}

/// The id that the caller proves; none for one that is admitted by its address. Throws for the others.
std::optional<std::string> identify(const GuestList& guests, const HttpHead& head) {
    if (const Introduction given = introductionIn(head); !given.secret.empty()) {
        const Fingerprint offered({given.secret});
        const auto entry = guests.peers.find(given.id);
        if (entry == guests.peers.end() || entry->second.secret != offered)
            refuse("the secret is wrong, or this server has no entry (addPeer or addBranch) for " +
                   quote(given.id));
        return given.id;
    }
    if (const PeerCertificate* certificate = head.peerCertificate()) {
        const std::string& id = certificate->commonName;
        if (!guests.peers.contains(id) && (!guests.peers.empty() || guests.known.contains(id)))
            refuse("this server has no entry (addPeer or addBranch) for the certificate of " + quote(id));
        return id;
    }
    admitAnonymous(guests, head);
    return std::nullopt;
}

void checkSender(const GuestList& guests, const Request& request, const std::optional<std::string>& id) {
    const std::string& claimed = request.from.server;
    if (id && *id != claimed)
        refuse("the credential is that of " + quote(*id) + ", but the caller's id is " + quote(claimed) +
               "; a certificate must be issued in the name of the id");
    if (!id && guests.peers.contains(claimed))
        refuse(quote(claimed) + " has an entry here, so it must show its certificate or secret");
    if (!id && request.type == Request::Type::Fetch)
        refuse("collecting needs a certificate or a secret, and an entry (addBranch) here");
}

HttpResponse answerWith(const HttpError& refusal, const HttpHead& head, WarningThrottle& log) {
    if (refusal.status() == 403)
        log.warn("the RemoteInterface has refused " + head.peer().toString() + ": " +
                 escapeForLog(refusal.what(), 1024));
    return HttpResponse::text(refusal.status(), refusal.what());
}

} // namespace

void RemoteInterface::connected(const ConnectionEnds& ends) {
    if (_verbose)
        _verbose(Severity::Information,
                 "connection to the RemoteInterface from " + ends.peer.toString() +
                     (ends.peerCertificate
                          ? " with the certificate of " + quote(ends.peerCertificate->commonName)
                          : ""));
}

Admission RemoteInterface::admit(const HttpHead& head) try {
    const auto caller = identify(*_guests(), head);
    if (caller)
        refuseOtherSites(head);
    else
        refuseWebPages(head);
    if (head.method() != "POST" || head.target() != httpPath)
        return HttpResponse::text(
            404, "this is a Waybill RemoteInterface, which only other servers talk to; clients use AGMQ");

    // A reload may take away the caller's entry while its frame is on the way, so it is judged again.
    const auto judgeAndServe = [guestsNow = _guests, serve = _serve,
                                refusals = _refusals](Request request, const HttpHead& whole,
                                                      const Responder& responder, const Respond& respond) {
        try {
            const auto guests = guestsNow();
            const auto id = identify(*guests, whole);
            checkSender(*guests, request, id);
            serve(std::move(request),
                  {id.has_value(), introductionIn(whole).session, whole.peer().toString(), guests}, responder,
                  respond);
        } catch (const HttpError& refusal) {
            responder.send(answerWith(refusal, whole, *refusals));
        }
    };
    return _reception.planFrame(head, judgeAndServe, caller);
} catch (const HttpError& refusal) {
    return answerWith(refusal, head, *_refusals);
}

} // namespace waybill::link
