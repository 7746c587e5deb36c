#pragma once

#include "container/Location.h"
#include "services/admin/Call.h"
#include "services/message/Json.h"

/// The objects that several answers of the management API hold, as openapi.json describes them.
namespace waybill::admin {

void describe(Json& json, const Call& call, const Message& message);
void describe(Json& json, const Call& call, const QueueStatus& queue, const Trend& trend);
void describe(Json& json, const LinkView& link);
void describe(Json& json, const Diagnostic& diagnostic);

/// The addresses of the items that pass.
template <typename Item, typename Test>
std::vector<const Item*> selected(const std::vector<Item>& items, const Test& passes) {
    std::vector<const Item*> found;
    for (const Item& item : items)
        if (passes(item))
            found.push_back(&item);
    return found;
}

template <typename Item>
std::vector<const Item*> allOf(const std::vector<Item>& items) {
    return selected(items, [](const Item&) { return true; });
}

/// Add `queues` and `links`.
void describeQueues(Json& json, const Call& call, const Snapshot& now,
                    const std::vector<const QueueStatus*>& queues);
void describeLinks(Json& json, const Snapshot& now);

} // namespace waybill::admin
