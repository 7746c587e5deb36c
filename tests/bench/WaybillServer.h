#pragma once

#include "tests/bench/Broker.h"
#include "tests/bench/WaybillSetup.h"
#include "tests/support/HttpClient.h"
#include "tests/support/Scratch.h"

#include <optional>

namespace waybill::bench {

/// The waybill program, spoken to over AGMQ and its management socket.
class WaybillServer : public Broker {
public:
    /// Returns once it is ready.
    explicit WaybillServer(const WaybillSetup& setup);

    /// Kills it with SIGKILL and starts it again on the same data.
    void crashAndRestart();
    /// The moment just before its latest exec.
    Clock::time_point startTime() const { return _startTime; }
    const std::filesystem::path& data() const { return _data; }
    /// The most that any of its runs has held.
    std::uint64_t peakResidentBytes() const;

    const test::Process& process() const override { return *_process; }
    std::string syncMode() override;
    /// They go to the TLS row, if there is one. All other requests are plain.
    Workload puts(const std::string& queue, std::size_t bodySize) const override;
    /// Checks the depth, and the bodies of the ledger's sample.
    void audit(const std::string& queue, Ledger& ledger) override;

    virtual std::uint64_t depth(const std::string& queue);
    /// The body of the message whose put was answered with that head. The message stays.
    virtual std::string fetch(const std::string& queue, std::string_view receipt);

    std::uint16_t port() const { return _port; }
    /// Where puts() go.
    std::uint16_t putPort() const { return _tls ? _tlsPort : _port; }
    /// Appends the head of a put. Each of the further headers ends in CRLF.
    void appendPutHead(std::string& out, std::string_view queue, std::string_view name,
                       std::uint64_t bodySize, std::string_view furtherHeaders = {}) const;

    /// One AGMQ request on a connection that is kept. Throws unless the reply has that status.
    test::HttpReply expect(int status, std::string_view method, const std::string& target,
                           std::string_view body = {}, const test::HttpHeaders& headers = {});

    void pauseDelivery(const std::string& queue);
    void resumeDelivery(const std::string& queue);
    /// Throws if the depth stands still for a minute.
    void awaitEmpty(const std::string& queue);
    /// Returns after a fifth of a second in which it used next to no CPU.
    void awaitIdle() const;

private:
    /// Opened when needed, and again after a rest that the server may have closed it for.
    struct KeptConnection {
        std::optional<test::HttpClient> client;
        Clock::time_point lastUse;

        template <typename Address>
        test::HttpClient& to(const Address& address);
    };

    void start();
    std::string manage(std::string_view method, const std::string& queuePath);

    test::Scratch _scratch;
    std::filesystem::path _data = _scratch.path() / "data";
    std::uint16_t _port = test::freePort();
    std::uint16_t _tlsPort = test::freePort();
    std::string _program;
    std::filesystem::path _configuration;
    std::shared_ptr<const TlsContext> _tls;
    std::string _loginHeader;
    std::string _host = "127.0.0.1:" + std::to_string(putPort());
    std::optional<test::Process> _process;
    Clock::time_point _startTime;
    std::uint64_t _earlierPeak = 0;
    KeptConnection _agmq;
    KeptConnection _management;
};

} // namespace waybill::bench
