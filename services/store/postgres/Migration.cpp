#include "services/store/postgres/Migration.h"

namespace waybill {

void refuseIfMigrating(Store& store) {
    if (const auto target = store.record({RecordKind::Server, "moved to"}, 0); !target.empty())
        throw StoreError("this store has moved to " + target);
}

} // namespace waybill
