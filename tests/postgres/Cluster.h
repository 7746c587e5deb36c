#pragma once

#include "tests/support/TestSite.h"

namespace waybill::test {

/// A PostgreSQL server of the test's own, on a free loopback port and in a scratch folder. It has the
/// database `waybill`, which belongs to the ordinary user `waybill`. Its calls block, and throw
/// std::runtime_error.
class Cluster {
public:
    static constexpr const char* password = "pass word's\\secret";

    /// Whether the build has found PostgreSQL's server programs.
    static bool isInstalled();

    /// Makes and starts one. `settings` are lines of postgresql.conf.
    explicit Cluster(const std::string& settings = {});
    /// Makes and starts a replica, and returns once the primary's commits wait for it.
    explicit Cluster(const Cluster* primary);
    ~Cluster();

    const std::uint16_t port = freePort();

    void start();
    /// SIGINT stops it in order, and SIGQUIT as a crash would.
    void stop(int signal);
    void promote() const;
    /// Stops all its processes in their tracks, or lets them go on.
    void freeze(bool frozen);
    pid_t pid() const { return _process->pid(); }

    /// Runs it as the superuser in the database `waybill`, and returns the bare result.
    std::string sql(const std::string& statement) const { return sqlIn("waybill", statement); }
    /// Its PostgresStore in XML, with further statements, and MessageService's statement that sets that.
    std::string storeObject(const std::string& statements = {}) const;
    std::string store(const std::string& statements = {}) const {
        return xml::set("store", storeObject(statements));
    }

private:
    std::filesystem::path data() const { return _folder.path() / "data"; }
    void configure(const std::string& settings) const;
    std::string sqlIn(const std::string& database, const std::string& statement) const;

    const Scratch _folder;
    std::unique_ptr<Process> _process;
    std::vector<pid_t> _frozen;
};

} // namespace waybill::test
