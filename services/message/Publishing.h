#pragma once

#include "plugins/sdk/Errors.h"
#include "plugins/sdk/Outgoing.h"
#include "services/queue/Requests.h"

#include <iosfwd>

/// Turns what plugins publish into the engine's puts.
namespace waybill {

/// Gives the next piece of a body; an empty one at its end.
using NextPiece = std::function<std::string()>;

/// Takes a body that is larger than Body::inlineLimit. Blocks. Throws sdk::PublishError.
using LargeBodyStore = std::function<Body(const Address& to, const NextPiece& next)>;

/// The result has passed validate(). Throws sdk::PublishError, or what reading the stream throws.
Put putOf(const sdk::Outgoing& message, std::istream& body, const LargeBodyStore& store,
          const std::string& idempotencyKey = {});

sdk::PublishError publishError(const Address& to, Status status);

} // namespace waybill
