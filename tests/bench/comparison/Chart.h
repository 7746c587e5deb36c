#pragma once

#include "tests/bench/Report.h"

namespace waybill::bench {

enum class Standing { Ours, Peer, PeerThatDoesNotSync, Limit };

struct Bar {
    std::string label;
    Standing standing;
    Samples rounds;
};

/// One quantity of one row of the comparison.
struct Panel {
    std::string title;
    std::string quantity;
    Unit unit;
    bool lessIsBetter = false;
    std::vector<Bar> bars;
};

/// An SVG picture with its own background, which is light or dark as the reader prefers.
std::string drawChart(const std::string& subtitle, std::vector<Panel> panels);

} // namespace waybill::bench
