#include "plugins/webhook/Connection.h"

#include "container/Text.h"
#include "plugins/sdk/Errors.h"

#include <Poco/Net/DNS.h>
#include <Poco/Net/SecureStreamSocket.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <poll.h>

namespace waybill::shipped {
namespace {

using Poco::Net::Context;
using Poco::Net::IPAddress;
using Poco::Net::SecureStreamSocket;
using Poco::Net::StreamSocket;

/// Why this thread's last handshake refused a certificate. POCO reports only that it did.
thread_local int certificateError = X509_V_OK;

int noteCertificateError(int accepted, X509_STORE_CTX* store) {
    if (accepted == 0)
        certificateError = X509_STORE_CTX_get_error(store);
    return accepted;
}

bool isAddress(const std::string& host) {
    IPAddress address;
    return IPAddress::tryParse(host, address);
}

/// OpenSSL refuses the 1024 bits that older versions of POCO default to. Newer ones lack the setting.
template <typename Params>
void useLongDhKeys(Params& params) {
    if constexpr (requires { params.dhUse2048Bits; })
        params.dhUse2048Bits = true;
}

Context::Ptr makeContext(const std::string& host, const std::string& authorityFile) {
    Context::Params params;
    params.verificationMode = Context::VERIFY_STRICT;
    params.caLocation = authorityFile;
    params.loadDefaultCAs = authorityFile.empty();
    params.cipherList = "DEFAULT";
    useLongDhKeys(params);
    Context::Ptr context = new Context(Context::TLS_CLIENT_USE, params);
    context->requireMinimumProtocol(Context::PROTO_TLSV1_2);

    // OpenSSL checks the name: POCO skips that after an explicit handshake.
    context->enableExtendedCertificateVerification(false);
    SSL_CTX* const native = context->sslContext();
    SSL_CTX_set_verify(native, SSL_VERIFY_PEER, noteCertificateError);
    X509_VERIFY_PARAM* const wanted = SSL_CTX_get0_param(native);
    X509_VERIFY_PARAM_set_hostflags(wanted, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    if ((isAddress(host) ? X509_VERIFY_PARAM_set1_ip_asc(wanted, host.c_str())
                         : X509_VERIFY_PARAM_set1_host(wanted, host.data(), host.size())) != 1)
        throw std::invalid_argument("no certificate can name the host " + quote(host));
    return context;
}

class SocketConnection : public Connection {
public:
    SocketConnection(const Poco::Net::SocketAddress& address, Milliseconds timeout) {
        _socket.connect(address, Poco::Timespan(std::chrono::microseconds(timeout).count()));
        _socket.setNoDelay(true);
        // POCO cannot unblock a socket once it is secure.
        _socket.setBlocking(false);
    }

    void secure(const std::string& host, const Context::Ptr& context, Clock::time_point deadline) {
        SecureStreamSocket secured =
            SecureStreamSocket::attach(_socket, isAddress(host) ? "" : host, context);
        _socket = secured;
        for (;;) {
            ERR_clear_error();
            const int result = secured.completeHandshake();
            if (result > 0)
                return;
            if (result == 0)
                throw ConnectionLost("it closed the connection in the TLS handshake");
            if (Clock::now() >= deadline)
                throw std::runtime_error("the TLS handshake timed out");
            await(result == SecureStreamSocket::ERR_SSL_WANT_WRITE ? POLLOUT : POLLIN, deadline);
        }
    }

    std::size_t send(std::string_view bytes) override {
        try {
            ERR_clear_error();
            return std::max(0, _socket.sendBytes(bytes.data(), static_cast<int>(bytes.size()), MSG_NOSIGNAL));
        } catch (const Poco::Exception& error) {
            if (!_socket.secure() && error.code() == EAGAIN)
                return 0;
            throw ConnectionLost(error.displayText());
        }
    }

    bool receive(std::string& bytes) override {
        try {
            char buffer[16 << 10];
            ERR_clear_error();
            const int count = _socket.receiveBytes(buffer, sizeof buffer);
            _readWantsWrite = count == SecureStreamSocket::ERR_SSL_WANT_WRITE;
            bytes.append(buffer, std::max(0, count));
            return count != 0;
        } catch (const Poco::Exception& error) {
            throw ConnectionLost(error.displayText());
        }
    }

    void wait(bool sending, Clock::time_point deadline) override {
        await(sending || _readWantsWrite ? POLLIN | POLLOUT : POLLIN, deadline);
    }

private:
    void await(int events, Clock::time_point deadline) const {
        pollfd wanted{_socket.impl()->sockfd(), static_cast<short>(events), 0};
        ::poll(&wanted, 1, millisecondsUntil(deadline));
    }

    StreamSocket _socket;
    bool _readWantsWrite = false;
};

class SocketDialler : public Dialler {
public:
    SocketDialler(Endpoint endpoint, const std::string& authorityFile) : _endpoint(std::move(endpoint)) {
        try {
            if (_endpoint.secure)
                _context = makeContext(_endpoint.host, authorityFile);
        } catch (const Poco::Exception& error) {
            throw std::invalid_argument("cannot load the certificate authority: " + error.displayText());
        }
    }

    std::unique_ptr<Connection> dial(Milliseconds timeout) const override {
        certificateError = X509_V_OK;
        try {
            auto connection = connect(timeout);
            if (_context)
                connection->secure(_endpoint.host, _context, Clock::now() + timeout);
            return connection;
        } catch (...) {
            if (certificateError != X509_V_OK)
                throw sdk::Unavailable("the certificate of " + _endpoint.authority +
                                       " is refused: " + X509_verify_cert_error_string(certificateError));
            throw sdk::Unavailable("cannot reach " + _endpoint.authority + ": " + currentErrorText());
        }
    }

private:
    std::unique_ptr<SocketConnection> connect(Milliseconds timeout) const {
        const std::string& host = _endpoint.host;
        const auto addresses =
            isAddress(host) ? std::vector{IPAddress(host)} : Poco::Net::DNS::hostByName(host).addresses();
        std::string failure = "the name has no address";
        for (const IPAddress& address : addresses) {
            try {
                return std::make_unique<SocketConnection>(Poco::Net::SocketAddress(address, _endpoint.port),
                                                          timeout);
            } catch (const Poco::Exception& error) {
                failure = error.displayText();
            }
        }
        throw std::runtime_error(failure);
    }

    Endpoint _endpoint;
    Context::Ptr _context;
};

} // namespace

std::unique_ptr<Dialler> Dialler::create(const Endpoint& endpoint, const std::string& authorityFile) {
    return std::make_unique<SocketDialler>(endpoint, authorityFile);
}

} // namespace waybill::shipped
