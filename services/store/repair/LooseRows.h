#pragma once

#include "services/store/Changes.h"

namespace waybill {

/// Shows what looks like a row of the table `messages`, with its key, on any page of the catalogue's main
/// file. It needs no page that leads there and checks nothing, so a row may be wrong, outdated or shown
/// twice.
void visitLooseRows(const std::filesystem::path& file,
                    const std::function<void(std::int64_t, const StoredRow&)>& visit);

} // namespace waybill
