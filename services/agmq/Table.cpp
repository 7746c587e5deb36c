#include "services/agmq/Table.h"

#include "container/ConfigError.h"
#include "container/Text.h"
#include "services/net/Ascii.h"

#include <Poco/String.h>

namespace waybill {

namespace {

using Cell = Table::Cell;
using Record = std::vector<Cell>;
using Columns = std::vector<Table::Column>;

constexpr auto npos = std::string_view::npos;
constexpr std::string_view noBreakSpace = "\xC2\xA0";

/// Where the first space or control character is; the size if there is none.
std::size_t firstBlank(std::string_view text) {
    const auto isBlankOrControl = [](unsigned char c) { return c <= ' ' || c == 0x7F; };
    return std::min<std::size_t>(std::find_if(text.begin(), text.end(), isBlankOrControl) - text.begin(),
                                 text.find(noBreakSpace));
}

/// Cuts a text whose lines all end in LF into records.
class Scanner {
public:
    Scanner(std::string_view text, Location start) : _rest(text), _where(std::move(start)) {}

    bool atEnd() const { return _rest.empty(); }
    const Location& where() const { return _where; }

    /// With its line end.
    std::string_view line() const { return _rest.substr(0, _rest.find('\n') + 1); }
    void skipLine() { advance(line().size()); }

    /// The next record; empty if it is blank or a comment.
    Record next(char separator) {
        Record record;
        if (withoutPadding(line()).starts_with('#')) {
            skipLine();
            return record;
        }
        for (bool more = true; more; advance(1)) {
            record.push_back(nextCell(separator));
            more = _rest.front() == separator;
        }
        while (!record.empty() && record.back().text.empty())
            record.pop_back();
        if (!record.empty() && record.front().text.starts_with('#'))
            record.clear();
        return record;
    }

private:
    static std::string_view upToCellEnd(std::string_view text, char separator) {
        return text.substr(0, text.find_first_of(std::string{separator, '\n'}));
    }

    Cell nextCell(char separator) {
        const std::string_view padded = upToCellEnd(_rest, separator);
        advance(withoutPadding(padded).data() - padded.data());
        const std::string_view plain = upToCellEnd(_rest, separator);
        Cell cell{std::string(withoutPadding(plain)), _where};
        std::size_t length = plain.size();

        if (plain.starts_with('"')) {
            std::string_view after = _rest;
            const std::string content = takeQuoted(after, _where);
            const std::string_view tail = upToCellEnd(after, separator);
            // Where text follows, as in `"A:1,2", B`, the quotes belong to the cell's own syntax.
            if (withoutPadding(tail).empty()) {
                cell.text = withoutPadding(content);
                length = _rest.size() - after.size() + tail.size();
            } else if (content.find('\n') != npos) {
                throw ConfigError(_where, "a quote is not closed in this row");
            }
        }
        advance(length);
        return cell;
    }

    void advance(std::size_t count) {
        for (const char c : _rest.substr(0, count)) {
            const bool continuesCharacter = (c & 0xC0) == 0x80;
            if (c == '\n')
                _where = {_where.file, _where.line + 1, 1};
            else if (!continuesCharacter)
                ++_where.column;
        }
        _rest.remove_prefix(count);
    }

    std::string_view _rest;
    Location _where;
};

/// Lets `Source IP` and `source_ip` stand for `SourceIP`.
bool isHeading(std::string heading, std::string_view name) {
    std::erase_if(heading, [](char c) { return c == ' ' || c == '_' || c == '-'; });
    return equalsIgnoringCase(heading, name);
}

/// One line, read as if it were the header.
struct Header {
    Record headings;
    char separator = ';';
    std::vector<std::string> missing;
};

Header readAsHeader(const Scanner& at, char separator, const Columns& columns) {
    Header header{{}, separator};
    try {
        header.headings = Scanner(at.line(), at.where()).next(separator);
    } catch (const ConfigError&) {
        header.headings.clear(); // A title may have a stray quote.
    }
    for (const Table::Column& column : columns) {
        const auto names = [&column](const Cell& cell) { return isHeading(cell.text, column.name); };
        if (column.required && std::none_of(header.headings.begin(), header.headings.end(), names))
            header.missing.push_back(column.name);
    }
    return header;
}

/// The separator that a `sep=` line announces, or else the usual ones.
std::string separatorsOf(const Scanner& start) {
    std::string_view line = start.line();
    if (line.starts_with('"'))
        line.remove_prefix(1);
    constexpr std::string_view key = "sep=";
    if (equalsIgnoringCase(line.substr(0, key.size()), key) && line[key.size()] != '\n')
        return {line[key.size()]};
    return ";,\t";
}

/// Leaves the scanner below the header.
Header findHeader(Scanner& scanner, const Columns& columns) {
    const std::string separators = separatorsOf(scanner);
    Header nearest = readAsHeader(Scanner("\n", {}), ';', columns);
    for (; !scanner.atEnd() && !nearest.missing.empty(); scanner.skipLine())
        for (const char separator : separators)
            if (Header header = readAsHeader(scanner, separator, columns);
                header.missing.size() < nearest.missing.size())
                nearest = std::move(header);
    if (nearest.missing.empty())
        return nearest;

    const std::string names = Poco::cat(std::string(", "), nearest.missing.begin(), nearest.missing.end());
    if (nearest.headings.empty())
        throw ConfigError({scanner.where().file, 1, 1},
                          "the table has no header row with the columns " + names);
    throw ConfigError(nearest.headings.front().where, "the header has no column " + names);
}

void warnOfRowsAbove(Scanner scanner, const Header& header, const Columns& columns,
                     std::vector<Diagnostic>& warnings) {
    for (; scanner.where().line < header.headings.front().where.line; scanner.skipLine())
        if (readAsHeader(scanner, header.separator, columns).headings.size() * 2 > header.headings.size())
            warnings.push_back({scanner.where(), "this row is ignored, as it stands above the header"});
}

/// Notes in each heading the column that it names.
void assignColumns(Record& headings, const Columns& columns, std::vector<Diagnostic>& warnings) {
    std::vector<std::string> known;
    for (const Table::Column& column : columns) {
        known.push_back(column.name);
        bool seen = false;
        for (Cell& heading : headings) {
            if (!isHeading(heading.text, column.name))
                continue;
            if (seen)
                throw ConfigError(heading.where, "the header has the column " + column.name + " twice");
            seen = true;
            heading.column = column.name;
        }
    }
    for (const Cell& heading : headings)
        if (heading.column.empty() && !heading.text.empty())
            warnings.push_back({heading.where, "the column " + quote(heading.text) + " is ignored" +
                                                   suggestion(heading.text, known)});
}

Table::Row makeRow(const Record& record, const Header& header, const Columns& columns) {
    Table::Row row{record.front().where};
    for (const Table::Column& column : columns)
        row.cells[column.name] = {{}, row.where, column.name};
    for (std::size_t index = 0; index < record.size(); ++index) {
        const Cell& cell = record[index];
        if (index < header.headings.size() && !header.headings[index].text.empty()) {
            if (const std::string& column = header.headings[index].column; !column.empty())
                row.cells[column] = {cell.text, cell.where, column};
        } else if (!cell.text.empty()) {
            throw ConfigError(cell.where, "this cell has no heading; a value that contains " +
                                              quote(std::string{header.separator}) + " needs double quotes");
        }
    }
    return row;
}

} // namespace

void Table::Cell::fail(const std::string& cause) const {
    throw ConfigError(where, column + ": " + cause);
}

Table Table::read(const std::filesystem::path& file, const std::string& bytes, const Columns& columns) {
    const std::string text = tableText(file, bytes);
    const Scanner start(text, {file, 1, 1});
    Scanner scanner = start;
    Header header = findHeader(scanner, columns);

    Table table;
    warnOfRowsAbove(start, header, columns, table.warnings);
    assignColumns(header.headings, columns, table.warnings);
    while (!scanner.atEnd())
        if (const Record record = scanner.next(header.separator); !record.empty())
            table.rows.push_back(makeRow(record, header, columns));
    return table;
}

std::string tableText(const std::filesystem::path& file, const std::string& bytes) {
    std::string text = Poco::replace(std::string(withoutByteOrderMark(bytes)), "\r\n", "\n");
    std::replace(text.begin(), text.end(), '\r', '\n');
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
        throw ConfigError({file, 1, 1}, "the table is in UTF-16; save it as CSV in UTF-8");
    return text + '\n';
}

bool hasBlank(std::string_view text) {
    return firstBlank(text) < text.size();
}

std::string_view withoutPadding(std::string_view text) {
    for (std::size_t before = npos; text.size() != before;) {
        before = text.size();
        for (const std::string_view padding : {{" "}, {"\t"}, {"\n"}, noBreakSpace}) {
            if (text.starts_with(padding))
                text.remove_prefix(padding.size());
            if (text.ends_with(padding))
                text.remove_suffix(padding.size());
        }
    }
    return text;
}

std::vector<std::string_view> splitList(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (std::size_t start = 0, end = 0; end != npos; start = end + 1) {
        end = text.find(separator, start);
        parts.push_back(withoutPadding(text.substr(start, end - start)));
    }
    return parts;
}

std::string takeQuoted(std::string_view& text, const Location& where) {
    std::string content;
    for (;;) {
        const std::size_t closing = text.find('"', 1);
        if (closing == npos)
            throw ConfigError(where, "a quote is not closed");
        content += text.substr(1, closing - 1);
        text.remove_prefix(closing + 1);
        if (!text.starts_with('"'))
            return content;
        content += '"';
    }
}

std::string checkedQueueName(std::string_view name, const Table::Cell& cell) {
    if (name.empty())
        cell.fail("a queue name is missing");
    // What follows the blank is not shown: after a forgotten comma it may be a password.
    if (const std::size_t blank = firstBlank(name); blank < name.size())
        cell.fail("a queue name has a space or control character after " + quote(name.substr(0, blank)) +
                  "; is a separator missing?");
    return std::string(name);
}

} // namespace waybill
