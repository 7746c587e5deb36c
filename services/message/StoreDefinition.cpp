#include "services/message/StoreDefinition.h"

#include "container/Text.h"
#include "container/TypeRegistry.h"
#include "services/message/Checks.h"
#include "services/store/SqliteStore.h"
#include "services/store/postgres/Migration.h"

namespace waybill {
namespace {

using Text = const std::string&;
using Path = const std::filesystem::path&;

constexpr std::size_t mostHosts = 8;

void addHost(PostgresSettings& settings, Text host, int port) {
    within(settings.hosts.size() + 1, 1, mostHosts);
    settings.hosts.push_back({checkHost(host), static_cast<std::uint16_t>(within(port, 1, 65535))});
}

Text checkName(Text name) {
    constexpr std::size_t longest = 63;
    if (name.empty() || name.size() > longest)
        throw std::invalid_argument("PostgreSQL's names have 1 to 63 bytes; found " + quote(name));
    return name;
}

Text checkSslMode(Text mode) {
    const std::vector<std::string> modes{"disable", "require", "verify-ca", "verify-full"};
    if (std::find(modes.begin(), modes.end(), mode) == modes.end())
        throw std::invalid_argument("there is no sslMode " + quote(mode) + suggestion(mode, modes));
    return mode;
}

} // namespace

void declareStore(Plan& plan, const PostgresSettings& settings) {
    PostgresSettings& declared = plan.slot<PostgresSettings>(settings);
    declared.serverId = plan.serverId();
    if (declared.sslMode.empty())
        declared.sslMode = std::all_of(settings.hosts.begin(), settings.hosts.end(),
                                       [](const auto& host) { return isLoopback(host.name); })
                               ? "disable"
                               : "verify-full";
    if (declared.authority.empty() && !plan.certificateAuthorities().empty() && declared.sslMode != "require")
        declared.authority = plan.certificateAuthorities().front();
}

void refuseUnmovedStore(const std::filesystem::path& dataDirectory) {
    if (hasSqliteStore(dataDirectory) && isInUse(*openSqliteStore(dataDirectory)))
        throw std::runtime_error(
            dataDirectory.string() +
            " holds a store on SQLite, which would be left behind; move it with 'waybill "
            "migrate FILE postgresql', or give this server another dataDirectory");
}

void registerStoreTypes(TypeRegistry& types) {
    using Self = PostgresSettings;
    types
        .add<Self>("PostgresStore",
                   "A store on PostgreSQL 14 or later. Of the servers with one id on it, one is active.")
        .factory(
            [](Text host, int port) {
                auto made = std::make_shared<Self>();
                addHost(*made, host, port);
                return made;
            },
            {"host", "port"})
        .call(
            "addHost", [](Self& self, Text host, int port) { addHost(self, host, port); }, {"host", "port"},
            "Adds a replica. The first host that takes writes is used.")
        .set(
            "database", [](Self& self, Text name) { self.database = checkName(name); },
            "The store is its schema waybill_ID, which is created if need be. Default: waybill.")
        .set(
            "user", [](Self& self, Text name) { self.user = checkName(name); },
            "The same for all servers with one id. Default: waybill.")
        .set(
            "password", [](Self& self, Text password) { self.password = password; }, "Default: none.")
        .set(
            "sslMode", [](Self& self, Text mode) { self.sslMode = checkSslMode(mode); },
            "disable, require, verify-ca or verify-full. Default: verify-full, but disable on loopback.")
        .set(
            "authority", [](Self& self, Path file) { self.authority = file; },
            "Vouches for the database's certificate, in PEM. Default: the first certificateAuthority.")
        .set(
            "certificate", [](Self& self, Path file) { self.certificate = file; },
            "A client certificate in PEM, for a database that asks for one.")
        .set(
            "key", [](Self& self, Path file) { self.key = file; }, "The file of that certificate's key.")
        .set(
            "leaseTime", [](Self& self, Millis time) { self.leaseTime = within(time, 500, 10 * minute); },
            "Milliseconds for which the active server may be silent before a standby takes over. Default: "
            "5000.");
}

void addStoreMembers(TypeBuilder<MessageService>& service) {
    service.set(
        "store",
        [](MessageService& self, const std::shared_ptr<PostgresSettings>& store) { self.database = *store; },
        "A change needs a restart. Default: SQLite, in the data directory.");
}

} // namespace waybill
