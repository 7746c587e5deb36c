#pragma once

#include "services/store/postgres/PostgresStore.h"
#include "tests/postgres/Cluster.h"

namespace waybill::test {

/// The one that the tests of this program share. Its defaults are the worst that a store can meet.
Cluster& sharedCluster();
/// With a lease that no test outlasts.
PostgresSettings settingsFor(const Cluster& cluster, const std::string& serverId);

} // namespace waybill::test
