#pragma once

#include "tests/bench/comparison/Comparison.h"

namespace waybill::bench {

const std::vector<Row>& comparisonRows();

/// Those that are named. No name, and the name `all`, choose every one.
std::vector<Row> chooseRows(const std::vector<std::string>& names);

} // namespace waybill::bench
