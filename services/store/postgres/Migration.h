#pragma once

#include "services/queue/Store.h"

namespace waybill {

/// Throws StoreError for a store that a migration has left behind, or has not finished filling.
void refuseIfMigrating(Store& store);

} // namespace waybill
