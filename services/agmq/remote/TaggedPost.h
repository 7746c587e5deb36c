#pragma once

#include "services/link/Protocol.h"
#include "services/net/HttpCall.h"
#include "services/net/HttpRequest.h"

/// One message of a link as a plain AGMQ POST. Any AGMQ server takes it. Its `Waybill-*` headers carry
/// the rest of what a batch would, so that a Waybill server can drop a repeat. docs/remote-queues.md lists
/// them.
namespace waybill::agmq {

/// Where batches go, followed by the queue's name. Other AGMQ servers find no queue there.
inline constexpr std::string_view batchPath = "/waybill/link?queue=";
static_assert(batchPath.starts_with(link::httpPath));

/// In the answer of a server that has understood the headers.
inline constexpr const char* serverHeader = "Waybill-Server";
inline constexpr const char* gapHeader = "Waybill-Gap";

/// `acknowledged` is the last tag of the lane that is known to have been taken.
HttpFields headersOf(const link::Request& request, const link::LaneBatch& lane, const link::Item& item,
                     const Tag& acknowledged);

bool isTagged(const HttpHead& head);

/// A batch of that one message, with no destination, name or body. Throws HttpError 400.
link::Request batchOf(const HttpHead& head);

} // namespace waybill::agmq
