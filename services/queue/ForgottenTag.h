#pragma once

#include "services/queue/Store.h"

namespace waybill {

/// In place of the last tag that was acknowledged on a lane: the sender may have dropped the lane while it
/// was empty, so whatever the receiver remembers of it shows no gap.
inline constexpr Tag forgottenTag{1, 0};

} // namespace waybill
