#include "container/ConfigError.h"
#include "services/agmq/DestinationTable.h"
#include "services/agmq/RoutingTable.h"
#include "services/agmq/StampedName.h"
#include "services/agmq/Table.h"
#include "tests/fuzz/Fuzz.h"

#include <Poco/String.h>

/// The input is the file of a routing table or a destination table, and also a stamped name.
namespace waybill::fuzz {
namespace {

const std::vector<Table::Column> columns{{"Type"}, {"Queue"}, {"Address"}, {"Comment", true}};

/// What the reader makes of the bytes, or where it refuses them.
std::string outcomeOf(const std::string& bytes, std::string (*read)(const std::string&)) {
    try {
        return read(bytes);
    } catch (const ConfigError& failure) {
        const Diagnostic& error = failure.errors().at(0);
        requireOneLine(error.message);
        const auto lineEnds =
            std::count_if(bytes.begin(), bytes.end(), [](char c) { return c == '\n' || c == '\r'; });
        require(error.where.line >= 1 && error.where.line <= lineEnds + 1, "an error names its line",
                error.text());
        return "refused";
    }
}

std::string warningsOf(const std::vector<Diagnostic>& warnings) {
    std::string text;
    for (const Diagnostic& warning : warnings) {
        requireOneLine(warning.message);
        text += field(warning.where.text());
    }
    return text;
}

/// As a spreadsheet would save the rows, with every cell in quotes.
std::string saved(const Table& table) {
    std::string text = "Number,Type,Queue,Address,Comment\n";
    for (const Table::Row& row : table.rows) {
        text += '1';
        for (const Table::Column& column : columns)
            text += ",\"" + Poco::replace(row[column.name].text, "\"", "\"\"") + '"';
        text += '\n';
    }
    return text;
}

std::string cellsIn(const std::string& bytes) {
    const Table table = Table::read("t.csv", bytes, columns);
    const std::string text = saved(table);
    require(text.size() <= 16 * bytes.size() + 64, "a table is no larger than its file");
    std::string again;
    try {
        again = saved(Table::read("t.csv", text, columns));
    } catch (const ConfigError& error) {
        again = error.what();
    }
    requireSame(again, text, "a table reads back");
    return text + warningsOf(table.warnings);
}

std::string routesIn(const std::string& bytes) {
    const RoutingTable table = RoutingTable::read("t.csv", bytes);
    std::string text = warningsOf(table.warnings());
    for (const RoutingRow& row : table.rows()) {
        require(row.gateways.size() <= 1024, "a row's sockets are bounded");
        for (const auto& queue : row.queues)
            require(!queue.first.empty() && !hasBlank(queue.first), "a queue has a plain name", queue.first);
        text += field(row.where.text()) + field(row.terms);
    }
    return text;
}

std::string destinationsIn(const std::string& bytes) {
    const DestinationTable table = DestinationTable::read("t.csv", bytes);
    std::string text = warningsOf(table.warnings());
    for (const DestinationRow& row : table.rows()) {
        require(table.find(row.queue) == &row, "a queue has one row", row.queue);
        require(!row.host.empty() && !hasBlank(row.host) && row.port != 0, "a row has an address", row.host);
        text += field(row.queue) + field(row.host) + field(row.password) + std::to_string(row.port);
    }
    return text;
}

} // namespace

void check(std::string_view input) {
    const std::string bytes(input);
    for (const auto read : {cellsIn, routesIn, destinationsIn}) {
        const std::string outcome = outcomeOf(bytes, read);
        if (outcome != "refused" && isFromUnix(input))
            requireSame(outcomeOf(asFromWindows(input), read), outcome,
                        "a table from Windows reads the same");
    }
    if (const auto stamped = StampedName::parse(input)) {
        requireSame(stamped->text(), bytes, "a stamped name reads back");
        requireSame(withoutStamp(bytes), stamped->name, "a name loses only its stamp");
    }
}

} // namespace waybill::fuzz
