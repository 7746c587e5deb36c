#pragma once

#include "services/admin/central/SiteReport.h"
#include "services/agmq/EmailList.h"
#include "services/queue/Clock.h"

#include <filesystem>
#include <map>
#include <mutex>

namespace waybill::central {

using Time = std::chrono::steady_clock::time_point;

/// The terms on which a listener of the centre takes sites.
struct SiteTerms {
    /// Whose certificates.
    EmailList sites;
    bool manages = true;
    /// The centre's users who may remove messages on those sites.
    EmailList deleters;
};

/// A site as the centre last heard of it.
struct Site {
    bool isSilent() const { return std::chrono::steady_clock::now() >= silentAt; }
    bool isManaged() const { return managedOn && !isSilent(); }
    void describe(Json& json, bool withProblems) const;

    /// From its certificate.
    std::string name;
    std::string address;
    Millis reportTime = 0;
    SiteReport report;
    /// Null unless both ends allow management.
    std::shared_ptr<const SiteTerms> managedOn;
    Time silentAt = Time::min();
};

using SitePtr = std::shared_ptr<const Site>;

/// Every site that has reported, kept in a file across restarts. Any thread may call it.
class SiteList {
public:
    static constexpr std::size_t maxSites = 2000;
    /// A site is silent once it has missed this many reports.
    static constexpr int missedReports = 3;

    /// Reads the file if there is one. Its sites are silent until they report.
    explicit SiteList(std::filesystem::path file);

    /// Throws HttpError if the list is full, or another server is reporting under that name.
    void record(const std::string& name, const std::string& address, SiteReport report,
                std::shared_ptr<const SiteTerms> managedOn);
    void markSilent(const std::string& name);
    void forget(const std::string& name);

    /// Null if there is none.
    SitePtr find(const std::string& name) const;
    /// By name.
    std::vector<SitePtr> all() const;

    /// Writes the file: soon after a site or its health has changed, seldom for new figures, or else `now`.
    /// It blocks, and only logs a failure.
    void save(bool now);

private:
    const std::filesystem::path _file;
    std::mutex _fileMutex;

    mutable std::mutex _mutex;
    std::map<std::string, SitePtr> _sites;
    Time _saveAt = Time::max();
};

} // namespace waybill::central
