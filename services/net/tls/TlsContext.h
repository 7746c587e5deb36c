#pragma once

#include "services/net/tls/TlsSettings.h"

#include <memory>

struct ssl_ctx_st;

namespace waybill {

/// TlsSettings with their files loaded. It never changes, and any thread may use it.
/// A listener resumes only the sessions that it began itself, so none outlasts the settings that admitted it.
class TlsContext {
public:
    enum class Role { Listener, Caller };

    /// Throws std::runtime_error, naming the file and the cause. Services use TlsPlan.h instead.
    TlsContext(Role role, TlsSettings settings, const TlsObserver& observer = {});

    Role role() const { return _role; }
    const TlsSettings& settings() const { return _settings; }

    /// Whether this end's certificate is valid for the host name or IP address.
    bool names(const std::string& host) const;

    /// Whether the settings allow a version, by its number on the wire.
    bool allowsVersion(int version) const;

    ssl_ctx_st* native() const { return _native.get(); }

private:
    void rememberSessions();
    void presentIdentity(const TlsObserver& observer);
    void trustAuthorities(const TlsObserver& observer);

    const Role _role;
    const TlsSettings _settings;
    const std::unique_ptr<ssl_ctx_st, void (*)(ssl_ctx_st*)> _native;
};

} // namespace waybill
