#include "services/net/tls/TlsContext.h"

#include "services/net/Address.h"
#include "services/net/tls/Credentials.h"

#include <openssl/ssl.h>

#include <array>

namespace waybill {
namespace {

using openssl::require;

/// For TLS 1.2: forward secrecy and authenticated encryption only.
constexpr const char* ciphers = "ECDHE+AESGCM:ECDHE+CHACHA20";

/// Keys of at least 112 bits' strength, such as RSA 2048, and no SHA-1.
constexpr int securityLevel = 2;

constexpr long rememberedSessions = 4096;
constexpr long sessionSeconds = 3600;

int numberOf(TlsVersion version) {
    return version == TlsVersion::Tls12 ? TLS1_2_VERSION : TLS1_3_VERSION;
}

} // namespace

TlsContext::TlsContext(Role role, TlsSettings settings, const TlsObserver& observer)
    : _role(role), _settings(std::move(settings)), _native(SSL_CTX_new(TLS_method()), SSL_CTX_free) {
    require(native() && SSL_CTX_set_min_proto_version(native(), numberOf(_settings.oldest)) &&
                SSL_CTX_set_max_proto_version(native(), numberOf(_settings.newest)) &&
                SSL_CTX_set_cipher_list(native(), ciphers),
            "set up TLS");
    SSL_CTX_set_security_level(native(), std::max(securityLevel, SSL_CTX_get_security_level(native())));
    SSL_CTX_set_options(native(), SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
    if (role == Role::Listener)
        rememberSessions();
    SSL_CTX_set_mode(native(), SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);

    if (!_settings.certificate.empty())
        presentIdentity(observer);
    else if (role == Role::Listener)
        throw std::runtime_error("a TLS listener needs a certificate");

    const ClientCertificates asked = _settings.clientCertificates;
    if (role == Role::Caller ? _settings.verifiesServer : asked != ClientCertificates::None) {
        trustAuthorities(observer);
        const int demand = asked == ClientCertificates::Required ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0;
        SSL_CTX_set_verify(native(), SSL_VERIFY_PEER | demand, nullptr);
    }
}

// With SSL_OP_NO_TICKET, a ticket of TLS 1.3 only names an entry of the cache. So there is no lasting key
// that would open past sessions, and the caller's whole chain is at hand to be checked again.
void TlsContext::rememberSessions() {
    constexpr std::array<unsigned char, 1> application{'W'};
    require(SSL_CTX_set_num_tickets(native(), 1) &&
                SSL_CTX_set_session_id_context(native(), application.data(), application.size()),
            "set up TLS");
    SSL_CTX_sess_set_cache_size(native(), rememberedSessions);
    SSL_CTX_set_timeout(native(), sessionSeconds);
}

void TlsContext::presentIdentity(const TlsObserver& observer) {
    const auto identity = openssl::readIdentity(_settings.certificate, _settings.password, observer);
    const std::string doing = "use " + _settings.certificate.string();
    require(SSL_CTX_use_certificate(native(), identity.chain.front().get()) &&
                SSL_CTX_use_PrivateKey(native(), identity.key.get()),
            doing);
    for (std::size_t index = 1; index < identity.chain.size(); ++index)
        require(SSL_CTX_add1_chain_cert(native(), identity.chain[index].get()), doing);
}

void TlsContext::trustAuthorities(const TlsObserver& observer) {
    if (_settings.authorities.empty()) {
        if (_role == Role::Listener)
            throw std::runtime_error("client certificates cannot be checked without an authority");
        return require(SSL_CTX_set_default_verify_paths(native()), "load the system's authorities");
    }
    X509_STORE* store = SSL_CTX_get_cert_store(native());
    // A partial chain lets an intermediate authority be trusted without its root's other children.
    X509_STORE_set_flags(store,
                         X509_V_FLAG_PARTIAL_CHAIN | X509_V_FLAG_CRL_CHECK | X509_V_FLAG_CRL_CHECK_ALL);
    for (const auto& file : _settings.authorities) {
        const auto authority = openssl::readAuthority(file, observer);
        const std::string doing = "trust " + file.string();
        for (const auto& certificate : authority.certificates)
            require(X509_STORE_add_cert(store, certificate.get()) &&
                        (_role == Role::Caller || SSL_CTX_add_client_CA(native(), certificate.get())),
                    doing);
        for (const auto& list : authority.revocations)
            require(X509_STORE_add_crl(store, list.get()), doing);
    }
}

bool TlsContext::names(const std::string& host) const {
    X509* own = SSL_CTX_get0_certificate(native());
    // To OpenSSL a leading dot stands for any subdomain.
    if (!own || host.empty() || host.front() == '.')
        return false;
    if (const auto address = IpAddress::parse(host))
        return X509_check_ip_asc(own, address->toString().c_str(), 0) == 1;
    return X509_check_host(own, host.data(), host.size(), X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS, nullptr) == 1;
}

bool TlsContext::allowsVersion(int version) const {
    return version >= numberOf(_settings.oldest) && version <= numberOf(_settings.newest);
}

} // namespace waybill
