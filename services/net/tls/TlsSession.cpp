#include "services/net/tls/TlsSession.h"

#include "services/net/Address.h"
#include "services/net/tls/OpenSsl.h"
#include "services/net/tls/TlsFailure.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>
#include <utility>

namespace waybill {
namespace {

using openssl::require;

/// An authority need not have a revocation list, and one that is out of date still revokes.
int tolerateRevocationGaps(int sound, X509_STORE_CTX* check) {
    const int code = X509_STORE_CTX_get_error(check);
    if (sound || (code != X509_V_ERR_UNABLE_TO_GET_CRL && code != X509_V_ERR_CRL_HAS_EXPIRED &&
                  code != X509_V_ERR_CRL_NOT_YET_VALID))
        return sound;
    X509_STORE_CTX_set_error(check, X509_V_OK);
    return 1;
}

/// Why the listener would not accept the client's certificate now; empty if it would, or if there is none.
std::string distrustOf(const SSL& session, const SSL_CTX& listener) {
    X509* peer = SSL_get0_peer_certificate(&session);
    if (!peer)
        return {};
    const openssl::Owned<X509_STORE_CTX, X509_STORE_CTX_free> check(X509_STORE_CTX_new());
    require(check &&
                X509_STORE_CTX_init(check.get(), SSL_CTX_get_cert_store(&listener), peer,
                                    SSL_get_peer_cert_chain(&session)) &&
                X509_STORE_CTX_set_default(check.get(), "ssl_client"),
            "check a certificate");
    X509_STORE_CTX_set_verify_cb(check.get(), tolerateRevocationGaps);
    const bool trusted = X509_verify_cert(check.get()) == 1;
    ERR_clear_error();
    return trusted ? std::string() : openssl::describeRefusal(*check, {});
}

} // namespace

struct TlsSession::Callbacks {
    static int read(BIO* wire, char* buffer, std::size_t size, std::size_t* count) noexcept {
        std::string_view& arrived = static_cast<TlsSession*>(BIO_get_data(wire))->_arrived;
        BIO_clear_retry_flags(wire);
        *count = arrived.copy(buffer, size);
        arrived.remove_prefix(*count);
        if (*count == 0)
            BIO_set_retry_read(wire);
        return *count > 0;
    }

    static int write(BIO* wire, const char* bytes, std::size_t size, std::size_t* count) noexcept try {
        static_cast<TlsSession*>(BIO_get_data(wire))->_unsent.append(bytes, size);
        *count = size;
        return 1;
    } catch (const std::bad_alloc&) {
        return 0;
    }

    static long control(BIO* /*wire*/, int command, long /*number*/, void* /*pointer*/) noexcept {
        return command == BIO_CTRL_FLUSH;
    }

    static const BIO_METHOD* wireMethod() {
        static const BIO_METHOD* const method = [] {
            BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "session");
            require(made && BIO_meth_set_read_ex(made, read) && BIO_meth_set_write_ex(made, write) &&
                        BIO_meth_set_ctrl(made, control),
                    "set up TLS");
            return made;
        }();
        return method;
    }

    static int judge(int sound, X509_STORE_CTX* check) noexcept try {
        if (tolerateRevocationGaps(sound, check))
            return 1;
        const auto* native =
            static_cast<SSL*>(X509_STORE_CTX_get_ex_data(check, SSL_get_ex_data_X509_STORE_CTX_idx()));
        auto& session = *static_cast<TlsSession*>(SSL_get_app_data(native));
        session._refusal = openssl::describeRefusal(*check, session._host);
        return 0;
    } catch (const std::bad_alloc&) {
        return 0;
    }
};

TlsSession::TlsSession(const TlsContext& context, std::string host)
    : _native(SSL_new(context.native()), SSL_free),
      _host(context.settings().serverName.empty() ? std::move(host)
                                                  : std::string(context.settings().serverName)) {
    BIO* wire = _native ? BIO_new(Callbacks::wireMethod()) : nullptr;
    require(wire != nullptr, "begin a TLS session");
    BIO_set_data(wire, this);
    BIO_set_init(wire, 1);
    SSL_set_bio(_native.get(), wire, wire);
    SSL_set_app_data(_native.get(), this);
    if (const int mode = SSL_get_verify_mode(_native.get()); mode != SSL_VERIFY_NONE)
        SSL_set_verify(_native.get(), mode, Callbacks::judge);

    if (context.role() == TlsContext::Role::Listener) {
        SSL_set_accept_state(_native.get());
    } else {
        SSL_set_connect_state(_native.get());
        expectName();
        std::string nothing;
        receive({}, nothing);
    }
}

void TlsSession::expectName() {
    X509_VERIFY_PARAM* checks = SSL_get0_param(_native.get());
    X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    const auto address = IpAddress::parse(_host);
    const std::string name = _host.substr(0, _host.find_last_not_of('.') + 1);
    // OpenSSL would not check an empty name at all, and takes a leading dot for any subdomain.
    if (name.empty() || name.front() == '.')
        throw TlsError("'" + _host + "' is not a host name");
    require(address ? X509_VERIFY_PARAM_set1_ip_asc(checks, address->toString().c_str())
                    : X509_VERIFY_PARAM_set1_host(checks, name.data(), name.size()) &&
                          SSL_set_tlsext_host_name(_native.get(), name.c_str()),
            "call " + _host);
}

void TlsSession::receive(std::string_view wire, std::string& plain) {
    _arrived = wire;
    _hasHeardPeer = _hasHeardPeer || !wire.empty();
    std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
    ERR_clear_error();
    int count = 0;
    while ((count = SSL_read(_native.get(), record.data(), record.size())) > 0) {
        plain.append(record.data(), count);
        if (_arrived.empty())
            break;
    }
    _arrived = {};
    const int outcome = SSL_get_error(_native.get(), count);
    if (outcome == SSL_ERROR_ZERO_RETURN)
        _peerHasClosed = true;
    else if (outcome != SSL_ERROR_NONE && outcome != SSL_ERROR_WANT_READ)
        fail();
    if (_established || !SSL_is_init_finished(_native.get()))
        return;
    // The certificate may have expired since the session began.
    if (SSL_session_reused(_native.get())) {
        _refusal = distrustOf(*_native, *SSL_get_SSL_CTX(_native.get()));
        if (!_refusal.empty())
            fail();
    }
    _established = true;
}

void TlsSession::send(std::string_view plain) {
    std::size_t count = 0;
    ERR_clear_error();
    if (!plain.empty() && !SSL_write_ex(_native.get(), plain.data(), plain.size(), &count))
        fail();
}

void TlsSession::close() {
    if (!_established || std::exchange(_closed, true))
        return;
    SSL_shutdown(_native.get());
    ERR_clear_error();
}

void TlsSession::fail() {
    _closed = true;
    const std::string cause = openssl::takeTlsFailure();
    throw TlsError(_refusal.empty() ? cause : _refusal);
}

void TlsSession::markSent(std::size_t count) {
    if (count == _unsent.size())
        std::string().swap(_unsent);
    else
        _unsent.erase(0, count);
}

std::shared_ptr<const PeerCertificate> TlsSession::peerCertificate() const {
    const X509* peer = SSL_get0_peer_certificate(_native.get());
    if (!peer)
        return nullptr;
    return std::make_shared<PeerCertificate>(PeerCertificate{
        openssl::emailsOf(*peer), openssl::commonNameOf(*peer), openssl::fingerprintOf(*peer)});
}

std::string TlsSession::objectionOf(const TlsContext& listener) const {
    if (!listener.allowsVersion(SSL_version(_native.get())))
        return "its TLS version is no longer allowed";
    const ClientCertificates asked = listener.settings().clientCertificates;
    if (!SSL_get0_peer_certificate(_native.get()))
        return asked == ClientCertificates::Required ? "a client certificate is now required" : "";
    if (asked == ClientCertificates::None)
        return "client certificates are no longer checked";
    return distrustOf(*_native, *listener.native());
}

} // namespace waybill
