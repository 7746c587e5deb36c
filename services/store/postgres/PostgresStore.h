#pragma once

#include "services/store/postgres/SharedStore.h"

namespace waybill {

struct PostgresSettings {
    struct Host {
        std::string name;
        std::uint16_t port = 5432;

        bool operator==(const Host&) const = default;
    };

    /// Tried in turn, for the one that takes writes.
    std::vector<Host> hosts;
    std::string database = "waybill";
    std::string user = "waybill";
    /// Never show it.
    std::string password;
    /// As libpq has them, whose defaults hold for those that are empty. The last three are files.
    std::string sslMode;
    std::string authority;
    std::string certificate;
    std::string key;
    Millis leaseTime = 5 * second;
    /// Servers with one id share a schema.
    std::string serverId;

    std::string schema() const { return "waybill_" + serverId; }
    bool operator==(const PostgresSettings&) const = default;
};

/// Connects to nothing yet. Throws StoreError if libpq is not installed.
std::unique_ptr<SharedStore> makePostgresStore(PostgresSettings settings);

} // namespace waybill
