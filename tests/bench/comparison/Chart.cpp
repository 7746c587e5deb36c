#include "tests/bench/comparison/Chart.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

namespace waybill::bench {

namespace {

constexpr int margin = 28;
constexpr int panelWidth = 404;
constexpr int gutter = 36;
constexpr int width = 2 * margin + 2 * panelWidth + gutter;
constexpr int labelWidth = 142;
constexpr int longestBar = 194;
constexpr int barHeight = 14;
constexpr int lineHeight = 22;

constexpr std::string_view style = R"(<style>
text { font: 12px system-ui, -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif; fill: #1f2933 }
.title { font-size: 20px; font-weight: 700 }
.heading { font-size: 14px; font-weight: 700 }
.strong { font-weight: 700 }
.note { fill: #5f6b7a }
.card { fill: #ffffff; stroke: #d9dee5 }
.rule { stroke: #d9dee5 }
.spread { stroke: #1f2933; stroke-opacity: .7 }
.ours { fill: #2f7de1 }
.peer { fill: #aab4c0 }
.unsynced { fill: #f2c078 }
@media (prefers-color-scheme: dark) {
text { fill: #e6edf3 }
.note { fill: #9aa5b1 }
.card { fill: #12171e; stroke: #30363d }
.rule { stroke: #30363d }
.spread { stroke: #e6edf3 }
.ours { fill: #3d8bf2 }
.peer { fill: #566170 }
.unsynced { fill: #a8742c }
}
</style>
)";

const char* classOf(Standing standing) {
    return standing == Standing::Ours ? "ours" : standing == Standing::Peer ? "peer" : "unsynced";
}

class Drawing {
public:
    void text(int x, int y, const char* kind, const std::string& words, const char* anchor = "start") {
        _out << "<text x='" << x << "' y='" << y << "' class='" << kind << "' text-anchor='" << anchor << "'>"
             << words << "</text>\n";
    }

    void bar(int x, int y, int length, Standing standing) {
        _out << "<rect x='" << x << "' y='" << y << "' width='" << length << "' height='" << barHeight
             << "' rx='2' class='" << classOf(standing) << "'/>\n";
    }

    void line(int from, int to, int y, const char* kind) {
        _out << "<path d='M" << from << ' ' << y << ".5H" << to << "' class='" << kind << "'/>\n";
    }

    void legend(int y) {
        const std::array entries{std::pair{Standing::Ours, "Waybill"},
                                 std::pair{Standing::Peer, "Other brokers"},
                                 std::pair{Standing::PeerThatDoesNotSync, "Answers before it syncs"}};
        int x = margin;
        for (const auto& [standing, meaning] : entries) {
            bar(x, y - 11, barHeight, standing);
            text(x + 20, y, "note", meaning);
            x += 44 + static_cast<int>(6.4 * static_cast<double>(std::string_view(meaning).size()));
        }
        line(x, x + 20, y - 5, "spread");
        text(x + 26, y, "note", "Lowest to highest round");
    }

    /// Returns where it ends.
    int panel(int x, int y, Panel& panel) {
        line(x, x + panelWidth, y, "rule");
        text(x, y + 24, "heading", panel.title);
        text(x, y + 41, "note", panel.quantity + (panel.lessIsBetter ? "; less" : "; more") + " is better");
        y += 54;

        std::sort(panel.bars.begin(), panel.bars.end(), [&](const Bar& a, const Bar& b) {
            return panel.lessIsBetter ? a.rounds.median() < b.rounds.median()
                                      : a.rounds.median() > b.rounds.median();
        });
        double top = 0;
        for (const Bar& each : panel.bars)
            top = std::max(top, each.rounds.highest());
        const int left = x + labelWidth;
        const auto place = [&](double value) {
            return left + std::max(2, static_cast<int>(std::lround(value / top * longestBar)));
        };
        for (const auto& [label, standing, rounds] : panel.bars) {
            const char* weight = standing == Standing::Ours ? "strong" : "plain";
            text(left - 8, y + 11, weight, label, "end");
            bar(left, y, place(rounds.median()) - left, standing);
            line(place(rounds.lowest()), place(rounds.highest()), y + barHeight / 2 - 1, "spread");
            text(place(rounds.highest()) + 6, y + 11, weight, show(rounds.median(), panel.unit));
            y += lineHeight;
        }
        return y + 12;
    }

    std::string finish(int height) const {
        std::ostringstream svg;
        svg << "<svg xmlns='http://www.w3.org/2000/svg' role='img' width='" << width << "' height='" << height
            << "' viewBox='0 0 " << width << ' ' << height
            << "'>\n<title>Waybill beside other brokers</title>\n"
            << style << "<rect x='.5' y='.5' width='" << width - 1 << "' height='" << height - 1
            << "' rx='10' class='card'/>\n"
            << _out.str() << "</svg>\n";
        return svg.str();
    }

private:
    std::ostringstream _out;
};

} // namespace

std::string drawChart(const std::string& subtitle, std::vector<Panel> panels) {
    Drawing drawing;
    drawing.text(margin, 44, "title", "Waybill beside other brokers");
    drawing.text(margin, 66, "note", subtitle);
    drawing.legend(92);
    int top = 110;
    int bottom = top;
    for (std::size_t index = 0; index < panels.size(); ++index) {
        const int column = static_cast<int>(index % 2);
        top = column == 0 ? bottom : top;
        bottom = std::max(bottom, drawing.panel(margin + column * (panelWidth + gutter), top, panels[index]));
    }
    return drawing.finish(bottom + 8);
}

} // namespace waybill::bench
