#include "tests/postgres/StoreUnderTest.h"

#include "tests/unit/queue/StoreUnderTest.h"

namespace waybill::test {

Cluster& sharedCluster() {
    static Cluster cluster(
        "fsync = off\nsynchronous_commit = off\ndefault_transaction_isolation = serializable\n"
        "client_min_messages = error\nsearch_path = 'nowhere'");
    return cluster;
}

PostgresSettings settingsFor(const Cluster& cluster, const std::string& serverId) {
    return {.hosts = {{"127.0.0.1", cluster.port}},
            .password = Cluster::password,
            .leaseTime = 10 * minute,
            .serverId = serverId};
}

std::unique_ptr<Store> openStoreUnderTest(const std::filesystem::path& folder) {
    auto store = makePostgresStore(settingsFor(sharedCluster(), folder.filename()));
    if (!store->beginTerm([] {}))
        throw StoreError("no term: " + store->status().error);
    return store;
}

} // namespace waybill::test
