#include "services/net/ListenSocket.h"
#include "tests/central/Fleet.h"

#include "services/admin/central/Switchboard.h"
#include "tests/support/Sanitizers.h"

#include <future>
#include <iostream>
#include <random>

namespace waybill::test {
namespace {

/// With as many problems, each as long, as the centre keeps.
central::SiteReport fullReport(const std::string& server) {
    central::SiteReport report{server, "1", "error", std::chrono::hours(1), true, 99};
    report.problems.assign(central::SiteReport::maxProblems,
                           {"link-down", "error", std::string(central::SiteReport::maxProblemBytes, 'x')});
    return report;
}

int report(HttpClient& site, const std::string& body) {
    return site.request("POST", central::reportPath, {}, body).status;
}

int reportAs(HttpClient& site, const std::string& server) {
    return report(site, fullReport(server).fields().format());
}

std::string takeCall(HttpClient& site) {
    return encodePathSegment(
        central::RemoteCall::parse(site.request("POST", "/central/v1/next?server=Shop").body).id);
}

} // namespace

class CentreTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(CentreTest);
    CPPUNIT_TEST(aSiteIsWhoItsCertificateSays);
    CPPUNIT_TEST(strangersAreNoSites);
    CPPUNIT_TEST(aRevokedSiteIsCutOff);
    CPPUNIT_TEST(aLostCallEndsSoon);
    CPPUNIT_TEST(aStoppedCentreAnswersLateCalls);
    CPPUNIT_TEST(answersStayData);
    CPPUNIT_TEST(reportsStayData);
    CPPUNIT_TEST(fiveHundredSitesCostNoThreads);
    CPPUNIT_TEST_SUITE_END();

    void aSiteIsWhoItsCertificateSays() {
        Fleet fleet;
        fleet.centre.launch();
        HttpClient site = fleet.dial(fleet.siteCertificate);
        HttpClient other = fleet.dial(fleet.authority.local("other", {"other@example.com"}));
        ASSERT_IS(reportAs(site, "Shop"), 200);
        ASSERT_IS(
            report(other, "name=shop@example.com&version=forged&" + fullReport("Shop").fields().format()),
            200);
        ASSERT_IS(fleet.seen("version"), "1");

        auto call = std::async([&fleet] { return fleet.call("GET", "overview"); });
        const std::string answer = "/central/v1/answer?status=200&size=4&id=" + takeCall(site);
        ASSERT_IS(other.request("POST", answer, {}, "fake").status, 410);
        ASSERT_IS(site.request("POST", answer, {}, "real").status, 204);
        ASSERT_IS(call.get().body, "real");

        HttpClient twin = fleet.dial(fleet.siteCertificate);
        ASSERT_IS(reportAs(twin, "Twin"), 409);
        ASSERT_IS(twin.request("POST", "/central/v1/next?server=Twin").status, 409);
    }

    void strangersAreNoSites() {
        Fleet fleet;
        fleet.centre.launch();
        const TestAuthority stranger;
        const auto refusalOf = [&fleet](const std::filesystem::path& certificate) {
            int status = 0;
            errorOf([&] {
                HttpClient client = fleet.dial(certificate);
                status = reportAs(client, "Shop");
            });
            return status;
        };
        ASSERT_IS(refusalOf({}), 0);
        ASSERT_IS(refusalOf(stranger.local("shop", {"shop@example.com"})), 0);
        ASSERT_IS(refusalOf(fleet.authority.local("elsewhere", {"shop@example.org"})), 403);
        ASSERT_IS(valueAt(fleet.centre.api("GET", "sites").body, "sites[0].name"), "");
        ASSERT_IS(fleet.dial(fleet.siteCertificate).request("GET", "/api/v1/sites").status, 404);
    }

    void aRevokedSiteIsCutOff() {
        Fleet fleet;
        fleet.start();
        ASSERT_IS(fleet.call("GET", "overview").status, 200);
        fleet.authority.revoke("shop");
        fleet.centre.apply();
        fleet.site.process().awaitOutput("cannot report to the centre");
        ASSERT_IS(fleet.call("GET", "overview").status, 503);
    }

    void aLostCallEndsSoon() {
        Fleet fleet;
        fleet.centre.launch();
        HttpClient site = fleet.dial(fleet.siteCertificate);
        const auto outcomeAfter = [&](const std::function<void()>& mishap) {
            ASSERT_IS(reportAs(site, "Shop"), 200);
            auto call = std::async([&fleet] { return fleet.call("GET", "overview"); });
            takeCall(site);
            mishap();
            return valueAt(call.get().body, "error");
        };
        ASSERT_IS(outcomeAfter([&] { site.request("POST", "/central/v1/leave?server=Shop"); }),
                  "site-timeout");

        auto hasty = fullReport("Shop");
        hasty.interval = central::SiteReport::shortestInterval;
        ASSERT_IS(outcomeAfter([&] { report(site, hasty.fields().format()); }), "site-timeout");

        HttpClient restarted = fleet.dial(fleet.siteCertificate);
        ASSERT_IS(outcomeAfter([&] { restarted.send("POST", "/central/v1/next?server=Shop"); }),
                  "site-timeout");
    }

    void aStoppedCentreAnswersLateCalls() {
        central::Switchboard switchboard;
        switchboard.close();
        int status = 0;
        switchboard.place("shop", {}, [&status](const admin::ApiReply& reply) { status = reply.status; });
        ASSERT_IS(status, 503);
    }

    void answersStayData() {
        Fleet fleet;
        fleet.centre.launch();
        HttpClient site = fleet.dial(fleet.siteCertificate);
        ASSERT_IS(reportAs(site, "Shop"), 200);
        const auto answered = [&](const std::string& head) {
            auto call = std::async([&fleet] { return fleet.call("GET", "overview"); });
            site.request("POST", "/central/v1/answer?id=" + takeCall(site) + '&' + head, {}, "<script>");
            return call.get();
        };
        const HttpReply page =
            answered("status=200&size=8&type=text/html&Set-Cookie=a&Content-Disposition=inline&"
                     "Allow=a%0D%0ASet-Cookie:%20b");
        ASSERT_IS(page.header("Content-Type"), "application/octet-stream");
        ASSERT_IS(page.header("Content-Disposition"), "attachment");
        ASSERT_IS(page.header("Set-Cookie"), "");
        ASSERT_IS(answered("status=200&size=8").header("Content-Type"), "application/octet-stream");
        for (const char* head : {"status=302&size=8", "status=401&size=8", "status=101&size=8",
                                 "status=1000&size=8", "status=200&size=7", "status=200&size=-1"})
            ASSERT_IS(valueAt(answered(head).body, "error"), "bad-site-answer");
    }

    void reportsStayData() {
        Fleet fleet;
        fleet.centre.launch();
        HttpClient site = fleet.dial(fleet.siteCertificate);
        const std::string sound = fullReport("Shop").fields().format();
        for (const char* wrong :
             {"health=fine&", "depth=nan&", "depth=-1&", "bytes=1e300&", "interval=3600001&", "a=%&"})
            ASSERT_IS(report(site, wrong + sound), 400);
        ASSERT_IS(report(site, "message=%22%0A%1B%FF" + std::string(9000, 'y') + '&' + sound), 200);
        CPPUNIT_ASSERT(fleet.seen("worstProblem").starts_with(R"("\n\x1b\xffyyy)"));
        CPPUNIT_ASSERT(fleet.seen("worstProblem").size() < 400);

        std::mt19937 random(8);
        auto brief = fullReport("Shop");
        brief.problems.assign(2, {"kind", "notice", "text"});
        for (int round = 0; round < 300; ++round) {
            std::string damaged = brief.fields().format();
            damaged[random() % damaged.size()] = static_cast<char>(random());
            const int status = report(site, damaged);
            CPPUNIT_ASSERT(status == 200 || status == 400 || status == 409);
            ASSERT_IS(fleet.seen("server"), "Shop");
        }
        ASSERT_IS(report(site, std::string(central::maxReportBytes + 1, '&')), 413);
    }

    void fiveHundredSitesCostNoThreads() {
        constexpr int count = 500;
        raiseDescriptorLimit();
        Fleet fleet;
        fleet.centre.launch();
        ASSERT_IS(fleet.centre.api("GET", "sites").status, 200);
        const Process& centre = fleet.centre.process();
        const std::uint64_t threads = centre.threadCount();
        const std::uint64_t memory = centre.residentBytes();
        const auto cpu = centre.cpuTime();

        // As a real site does, each keeps a connection for its reports and one that waits for a call.
        std::vector<HttpClient> connections;
        for (int number = 0; number < count; ++number) {
            const std::string name = 's' + std::to_string(1000 + number);
            const auto certificate = fleet.authority.issue({name, {}, {name + "@example.com"}});
            ASSERT_IS(reportAs(connections.emplace_back(fleet.dial(certificate)), "Shop"), 200);
            connections.emplace_back(fleet.dial(certificate)).send("POST", "/central/v1/next?server=Shop");
        }
        const std::string list = fleet.centre.api("GET", "sites").body;
        ASSERT_IS(valueAt(list, "sites[499].name"), "s1499@example.com");
        ASSERT_IS(list.find("\"silent\":true"), std::string::npos);

        const std::uint64_t grown = centre.residentBytes() - memory;
        std::cout << count << " sites: " << threads << " threads before, " << centre.threadCount()
                  << " after, " << (grown >> 10) << " KiB more memory, "
                  << (centre.cpuTime() - cpu) / std::chrono::milliseconds(1) << " ms of CPU\n";
        CPPUNIT_ASSERT(centre.threadCount() <= threads + 4);
        ASSERT_COST_BELOW(grown, 100 << 20);
        ASSERT_IS(fleet.centre.stop(), 0);
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(CentreTest);

} // namespace waybill::test
