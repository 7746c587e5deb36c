#include "services/app/Output.h"

#include "container/Text.h"
#include "services/admin/Wording.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>

namespace waybill {

void printTable(const Rows& rows) {
    std::vector<std::size_t> widths(rows.front().size());
    const auto widthOf = [](const std::string& cell) {
        return static_cast<std::size_t>(
            std::count_if(cell.begin(), cell.end(), [](char byte) { return (byte & 0xC0) != 0x80; }));
    };
    for (const auto& row : rows)
        for (std::size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], widthOf(row[column]));
    for (const auto& row : rows) {
        std::string line;
        for (std::size_t column = 0; column < row.size(); ++column)
            line.append(row[column]).append(widths[column] - widthOf(row[column]) + 2, ' ');
        std::cout << trimmed(line) << '\n';
    }
}

std::string joined(const std::vector<std::string>& items, const char* separator) {
    std::string text;
    for (const auto& item : items)
        text.append(text.empty() ? "" : separator).append(item);
    return text;
}

Document present(const CommandLine& line, const ControlReply& reply,
                 const std::function<void(const Document&)>& show) {
    if (line.has("json") && reply.json.starts_with('{'))
        std::cout << reply.json;
    Document answer = Document::parse(reply.check().json);
    if (!line.has("json"))
        show(answer);
    return answer;
}

ProgressBar::~ProgressBar() {
    if (_drawn != Clock::time_point())
        std::cerr << "\r\x1b[K";
}

void ProgressBar::show(std::uint64_t done, std::uint64_t total) {
    constexpr std::uint64_t leastTotal = 4 << 20;
    constexpr std::size_t width = 24;
    const auto now = Clock::now();
    if (total < leastTotal || now - _drawn < std::chrono::milliseconds(100) || !isatty(STDERR_FILENO))
        return;
    if (_drawn == Clock::time_point())
        _start = now;
    _drawn = now;

    const auto filled = static_cast<std::size_t>(std::min(done, total) * width / total);
    std::string line = '\r' + _label + " [" + std::string(filled, '#') + std::string(width - filled, '.') +
                       "] " + admin::sizeText(done) + " of " + admin::sizeText(total);
    if (const auto millis = (now - _start) / std::chrono::milliseconds(1); millis > 0)
        line += ", " + admin::sizeText(done * 1000 / millis) + "/s";
    std::cerr << line + "\x1b[K";
}

std::uint64_t download(const ControlClient& client, ControlRequest request, const char* label,
                       const std::function<void(std::string_view)>& write) {
    ProgressBar progress(label);
    std::uint64_t done = 0;
    request.takeAnswer = [&](std::string_view piece, std::uint64_t size) {
        write(piece);
        progress.show(done += piece.size(), size);
    };
    client.ask(request).check();
    return done;
}

} // namespace waybill
