#pragma once

#include "tests/bench/Certificates.h"

#include <cstdint>
#include <string>

namespace waybill::bench {

/// Whom a TLS row lets in.
enum class Admission { Everybody, Login, CertificateAndPassword };

/// The configuration of one Waybill server. Whatever is not named here keeps its default.
class WaybillSetup {
public:
    explicit WaybillSetup(std::string id = "BENCH") : _id(std::move(id)) {}

    /// Offers the queue over AGMQ, which creates it unless it has a consumer or a route.
    WaybillSetup& serve(const std::string& queue);
    /// Adds a TLS row that takes puts to the served queues. The certificates must outlive the server.
    WaybillSetup& secure(const Certificates& certificates, Admission admission);
    /// Adds the REST API, for the user of basicLogin().
    WaybillSetup& serveRest(std::uint16_t port);
    /// Adds the console, for the same user.
    WaybillSetup& serveConsole(std::uint16_t port);
    /// Adds STOMP, for the user of stompLogin().
    WaybillSetup& serveStomp(std::uint16_t port);

    /// Has that method of bench.Sink consume the queue.
    WaybillSetup& consume(const std::string& queue, const std::string& method, std::uint64_t expected,
                          std::size_t bodySize);
    WaybillSetup& route(const std::string& queue, std::uint16_t peerPort);
    WaybillSetup& acceptLinks(std::uint16_t port);
    WaybillSetup& keepNoHistory();
    /// Sets a property of the MessageService.
    WaybillSetup& configure(const std::string& property, const std::string& value);
    /// Offers the queue as a remote one, which goes to the peer's AGMQ port. With certificates it goes over
    /// TLS, and meets Admission::CertificateAndPassword.
    WaybillSetup& forward(const std::string& queue, std::uint16_t peerPort, const Certificates* certificates);

    /// Writes the configuration and its tables, and returns the former's file. It takes the data directory
    /// from the property `data`.
    std::filesystem::path write(const test::Scratch& folder, std::uint16_t plainPort,
                                std::uint16_t tlsPort) const;

    /// For a caller of the TLS row; null if there is none.
    std::shared_ptr<const TlsContext> callerContext() const;
    /// The header that logs a caller in, with its CRLF; empty unless the TLS row demands it.
    std::string loginHeader() const;
    /// That header in any case.
    static std::string basicLogin();
    /// The same user as the header lines of a CONNECT.
    static std::string stompLogin();

    /// The waybill program that later setups start with: at first that of this build.
    static inline std::string defaultProgram = WAYBILL_PROGRAM;
    std::string program = defaultProgram;

private:
    std::string factoryXml() const;
    std::string routingTable(std::uint16_t plainPort, std::uint16_t tlsPort) const;

    std::string _id;
    std::string _servedQueues;
    std::string _remoteQueues;
    std::string _destinations;
    std::string _messageServiceCalls;
    /// Those whose callers log in.
    std::string _loginServices;
    std::filesystem::path _trustedAuthority;
    /// Set if there is a TLS row.
    const Certificates* _certificates = nullptr;
    Admission _admission = Admission::Everybody;
};

} // namespace waybill::bench
