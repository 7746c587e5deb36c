#include "services/mqsc/Syntax.h"

#include "container/Text.h"
#include "services/mqsc/Result.h"
#include "services/net/Ascii.h"

#include <Poco/String.h>
#include <Poco/TextConverter.h>
#include <Poco/UTF16Encoding.h>
#include <Poco/UTF8Encoding.h>

#include <map>
#include <set>
#include <utility>

namespace waybill::mqsc {
namespace {

using Synonyms = std::map<std::string, std::string>;

constexpr std::size_t npos = std::string::npos;
constexpr std::string_view separators = " \t,";
constexpr std::string_view replacementCharacter = "\xef\xbf\xbd";

const Synonyms verbs{
    {"DEF", "DEFINE"}, {"ALT", "ALTER"}, {"DIS", "DISPLAY"}, {"STA", "START"}, {"REF", "REFRESH"}};
const Synonyms types{{"QL", "QLOCAL"},     {"QR", "QREMOTE"},  {"QA", "QALIAS"},   {"QM", "QMODEL"},
                     {"Q", "QUEUE"},       {"QS", "QSTATUS"},  {"CHL", "CHANNEL"}, {"CHS", "CHSTATUS"},
                     {"LSTR", "LISTENER"}, {"NL", "NAMELIST"}, {"PRO", "PROCESS"}, {"SEC", "SECURITY"},
                     {"TPS", "TPSTATUS"},  {"QC", "QCLUSTER"}, {"CHI", "CHINIT"}};
const Synonyms keys{{"TARGQ", "TARGET"}};

std::string spelledOut(const Synonyms& synonyms, const std::string& word) {
    const auto found = synonyms.find(word);
    return found != synonyms.end() ? found->second : word;
}

[[noreturn]] void refuse(const std::string& cause) {
    throw Failure(faults::syntax, "Syntax error: " + cause);
}

bool isOfKeyword(char letter) {
    return Poco::Ascii::isAlphaNumeric(letter);
}

std::string_view takeLine(std::string_view& text) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    return line;
}

/// A `;` outside quotes ends a command.
void addCommands(Script& script, const Statement& joined) {
    bool isQuoted = false;
    for (std::size_t begin = 0, at = 0; at <= joined.text.size() && !script.hasEnd; ++at) {
        const bool isLast = at == joined.text.size();
        isQuoted = isQuoted != (joined.text[at] == '\'');
        if (!isLast && (isQuoted || joined.text[at] != ';'))
            continue;
        const std::string_view text = trimBlanks(std::string_view(joined.text).substr(begin, at - begin));
        if (text.starts_with('*'))
            return;
        script.hasEnd = equalsIgnoringCase(text, "END") || equalsIgnoringCase(text, "EXIT") ||
                        equalsIgnoringCase(text, "QUIT");
        if (!text.empty() && !script.hasEnd)
            script.statements.push_back({joined.line, std::string(text), isLast && joined.isCut});
        begin = at + 1;
    }
}

class Reader {
public:
    explicit Reader(std::string_view text) : _rest(text) {}

    bool atEnd() {
        _rest.remove_prefix(std::min(_rest.find_first_not_of(separators), _rest.size()));
        return _rest.empty();
    }

    Parameter parameter() {
        const std::string_view word =
            take(std::find_if_not(_rest.begin(), _rest.end(), isOfKeyword) - _rest.begin());
        if (word.empty())
            refuse("wanted a keyword at " + quote(withoutPasswords(std::string(_rest)), 40));
        Parameter read{Poco::toUpper(std::string(word))};
        if (atEnd() || !skip('('))
            return read;
        for (read.values.emplace(); !atEnd();) {
            if (skip(')'))
                return read;
            read.values->push_back(skip('\'') ? quoted() : unquoted(read.key));
        }
        refuse("the bracket after " + read.key + " is not closed");
    }

private:
    std::string_view take(std::size_t size) {
        return std::exchange(_rest, _rest.substr(size)).substr(0, size);
    }
    bool skip(char letter) { return _rest.starts_with(letter) && !take(1).empty(); }

    std::string quoted() {
        for (std::string text;; text += '\'') {
            if (_rest.find('\'') == npos)
                refuse("a quote is not closed");
            text += take(_rest.find('\''));
            skip('\'');
            if (!skip('\''))
                return text.substr(0, text.find_last_not_of(' ') + 1);
        }
    }

    /// It may hold brackets in pairs, as `host(1414)` does.
    std::string unquoted(const std::string& key) {
        std::size_t size = 0;
        for (int depth = 0; size < _rest.size() && separators.find(_rest[size]) == npos; ++size) {
            const char letter = _rest[size];
            if (letter == ')' && depth-- == 0)
                break;
            depth += letter == '(' ? 1 : 0;
            if (letter == '"' || letter == '\'' || !Poco::Ascii::isPrintable(letter))
                refuse("the value of " + key + " needs plain single quotes (') around it");
        }
        return Poco::toUpper(std::string(take(size)));
    }

    std::string_view _rest;
};

const std::string& keyword(const std::string& word) {
    if (word.empty() || !std::all_of(word.begin(), word.end(), isOfKeyword))
        refuse(quote(word) + " is no keyword");
    return word;
}

std::string bracketed(const std::vector<std::string>& values) {
    std::string text;
    for (const std::string& value : values) {
        if (value.find_first_of("\r\n") != npos)
            refuse("the value " + quote(value) + " has a line end");
        text.append(text.empty() ? "'" : " '").append(Poco::replace(value, "'", "''")).append("'");
    }
    return '(' + text + ')';
}

} // namespace

std::string decodeScript(const std::string& bytes) {
    Poco::UTF16Encoding utf16;
    if (bytes.starts_with("\xff\xfe"))
        utf16.setByteOrder(Poco::UTF16Encoding::LITTLE_ENDIAN_BYTE_ORDER);
    else if (bytes.starts_with("\xfe\xff"))
        utf16.setByteOrder(Poco::UTF16Encoding::BIG_ENDIAN_BYTE_ORDER);
    else
        return bytes;
    const Poco::UTF8Encoding utf8;
    std::string text;
    Poco::TextConverter(utf16, utf8, 0xFFFD).convert(bytes, text);
    return text;
}

Script splitScript(std::string_view text) {
    Script script;
    Statement joined;
    char continuation = 0;
    for (int number = 1; !text.empty() && !script.hasEnd; ++number) {
        // Files that were joined have a byte order mark each.
        std::string_view line = withoutByteOrderMark(takeLine(text));
        const std::string_view content = trimBlanks(line);
        if (content.empty() || content == "\x1a" || (continuation != 0 ? line : content).starts_with('*'))
            continue;
        if (continuation == 0)
            joined = {number};
        line = continuation == '-' ? line.substr(0, line.find_last_not_of(" \t") + 1) : content;
        continuation = line.ends_with('+') || line.ends_with('-') ? line.back() : '\0';
        joined.text += line.substr(0, line.size() - (continuation != 0 ? 1 : 0));
        if (continuation == 0)
            addCommands(script, joined);
    }
    joined.isCut = true;
    if (continuation != 0)
        addCommands(script, joined);
    return script;
}

std::string Parameter::value() const {
    if (!values)
        refuse(key + " needs a value in brackets");
    if (values->size() > 1)
        refuse(key + " takes one value; one with blanks or commas needs quotes");
    return values->empty() ? "" : values->front();
}

const Parameter* Command::find(std::string_view key) const {
    const auto found = std::find_if(parameters.begin(), parameters.end(),
                                    [&](const Parameter& each) { return each.key == key; });
    return found != parameters.end() ? &*found : nullptr;
}

std::string Command::valueOf(std::string_view key) const {
    const Parameter* parameter = find(key);
    return parameter != nullptr ? parameter->value() : "";
}

std::string Command::text() const {
    std::string written = keyword(verb) + ' ' + keyword(type) + (name ? bracketed({*name}) : "");
    for (const auto& [key, values] : parameters)
        written.append(" ").append(keyword(key)).append(values ? bracketed(*values) : "");
    return written;
}

Command parseCommand(const Statement& statement) {
    if (statement.isCut)
        refuse("the script ends in the middle of this command");
    if (statement.text.size() > maxCommandBytes)
        refuse("a command has at most " + std::to_string(maxCommandBytes) + " bytes");
    if (!isUtf8Text(statement.text) || statement.text.find(replacementCharacter) != npos)
        refuse("the command is not UTF-8; save the script as UTF-8, or as UTF-16 with a byte order mark");

    Reader reader(statement.text);
    reader.atEnd();
    const Parameter verb = reader.parameter();
    if (verb.values || reader.atEnd())
        refuse("a command is a verb and an object, as in DISPLAY QLOCAL(*)");
    const Parameter object = reader.parameter();
    Command command{spelledOut(verbs, verb.key), spelledOut(types, object.key)};
    if (object.values)
        command.name = object.value();

    std::set<std::string> seen;
    while (!reader.atEnd()) {
        Parameter& parameter = command.parameters.emplace_back(reader.parameter());
        parameter.key = spelledOut(keys, parameter.key);
        const bool isNegation = !parameter.values && parameter.key.starts_with("NO");
        if (const std::string plain = parameter.key.substr(isNegation ? 2 : 0); !seen.insert(plain).second)
            refuse(plain + " is given twice");
    }
    return command;
}

std::string withoutPasswords(const std::string& text) {
    const std::string upper = Poco::toUpper(text);
    std::string masked;
    std::size_t copied = 0;
    for (std::size_t open = upper.find('('); open != npos;
         open = upper.find('(', std::max(open + 1, copied))) {
        const std::string_view before = std::string_view(upper).substr(
            0, open == 0 ? 0 : upper.find_last_not_of(separators, open - 1) + 1);
        if (!before.ends_with("PASSWORD") && !before.ends_with("PWD") && !before.ends_with("SSLCRYP") &&
            !before.ends_with("INITKEY") && !before.ends_with("SSLKEYP"))
            continue;
        masked.append(text, copied, open + 1 - copied).append("***");
        bool isQuoted = false;
        int depth = 0;
        for (copied = open + 1; copied < text.size(); ++copied) {
            const char letter = text[copied];
            isQuoted = isQuoted != (letter == '\'');
            if (!isQuoted && letter == ')' && depth-- == 0)
                break;
            depth += !isQuoted && letter == '(' ? 1 : 0;
        }
    }
    return masked.append(text, copied);
}

} // namespace waybill::mqsc
