#pragma once

#include "services/queue/Store.h"

/// For work that reads a whole store without the engine, in bounded memory.
namespace waybill {

/// A page is small enough for one commit.
void forEachPage(Store& store, LaneId lane, const std::function<void(const Page&)>& visit);
/// Throws StoreError if the body is damaged.
void forEachPiece(const Message& message, const std::function<void(std::string_view)>& visit);

} // namespace waybill
