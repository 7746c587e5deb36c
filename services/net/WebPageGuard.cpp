#include "services/net/WebPageGuard.h"

#include "container/Text.h"
#include "services/net/Ascii.h"
#include "services/net/HttpError.h"
#include "services/net/tls/TlsContext.h"

namespace waybill {

namespace {

/// The name or address in a Host header, without brackets or port; empty if it is malformed.
std::string_view hostName(std::string_view host) {
    const std::size_t colon = host.rfind(':');
    if (colon != std::string_view::npos && parseDigits(host.substr(colon + 1)))
        host = host.substr(0, colon);
    if (host.starts_with('[') && host.ends_with(']'))
        return host.substr(1, host.size() - 2);
    return host.find(':') == std::string_view::npos ? host : std::string_view();
}

bool namesThisMachine(std::string_view host, const HttpHead& head) {
    const std::string_view name = hostName(host);
    if (equalsIgnoringCase(name, "localhost"))
        return true;
    const auto address = IpAddress::parse(name);
    if (address && (address->isLoopback() || *address == head.local().address))
        return true;
    return head.tls() && head.tls()->names(std::string(name));
}

/// An https origin may reach a plain listener through a proxy, but a plain page is never a TLS listener's
/// own.
bool isOwnOrigin(std::string_view origin, const HttpHead& head) {
    const std::string_view host = head.header("Host").value_or("");
    for (const std::string_view scheme : {head.tls() ? "https://" : "http://", "https://"})
        if (origin.starts_with(scheme))
            return !host.empty() && equalsIgnoringCase(origin.substr(scheme.size()), host);
    return false;
}

[[noreturn]] void refuse(const HttpHeader& header, const char* remedy = "") {
    throw HttpError(403, "refused, as another site's web page may have sent it: " + std::string(header.name) +
                             " is " + quote(header.value) + remedy);
}

} // namespace

void refuseOtherSites(const HttpHead& head) {
    for (const HttpHeader& header : head.headers()) {
        if (equalsIgnoringCase(header.name, "Origin")) {
            if (!isOwnOrigin(header.value, head))
                refuse(header);
        } else if (equalsIgnoringCase(header.name, "Sec-Fetch-Site")) {
            if (header.value != "same-origin" && header.value != "none")
                refuse(header);
        }
    }
}

void refuseWebPages(const HttpHead& head) {
    if (head.viaUnixSocket())
        return;
    refuseOtherSites(head);
    for (const HttpHeader& header : head.headers())
        if (equalsIgnoringCase(header.name, "Host") && head.peerIsLoopback() &&
            !namesThisMachine(header.value, head))
            refuse(header, "; call localhost or a loopback address");
}

} // namespace waybill
