#pragma once

#include "services/message/MessageServiceClass.h"

/// The XML of the store, which is SQLite in the data directory unless `store` is set.
namespace waybill {

/// Puts the PostgresSettings into a slot of the plan.
void declareStore(Plan& plan, const PostgresSettings& settings);
/// Throws if the data directory has a store that the server would leave behind by starting on PostgreSQL.
void refuseUnmovedStore(const std::filesystem::path& dataDirectory);

void registerStoreTypes(TypeRegistry& types);
void addStoreMembers(TypeBuilder<MessageService>& service);

} // namespace waybill
