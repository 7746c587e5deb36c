#include "services/store/index/Terms.h"

#include <Poco/Ascii.h>

#include <algorithm>

namespace waybill {
namespace {

/// A letter is a byte without its highest bit.
constexpr int letterBits = 7;
constexpr std::size_t termLetters = termBits / letterBits;
constexpr char firstLetter = '\0';
constexpr char lastLetter = '\x7F';
/// A name is read between these. One that has them inside only makes more candidates.
constexpr char beforeName = '\x01';
constexpr char afterName = firstLetter;

/// The start of a name is hashed where it is too short for a term. A long one may be rare although each part
/// of it is common, as in a path, so it is hashed too, every so many letters.
constexpr std::size_t longestShortStart = termLetters - 2;
constexpr std::size_t shortestLongStart = 16;
constexpr std::size_t startStep = 8;

/// More of them would cost more than the candidates that they rule out.
constexpr std::size_t mostTerms = 16;
constexpr std::size_t mostRanges = 4;

enum class Field : std::uint8_t { Name, StartOfName, CorrelationId, Id };

Term shiftedIn(Term term, char byte) {
    return (term << letterBits | static_cast<Term>(byte & lastLetter)) % (Term{1} << termBits);
}

/// Of the text's first letters, filled up with that one.
Term termOf(std::string_view text, char filler = firstLetter) {
    Term term = 0;
    for (std::size_t at = 0; at < termLetters; ++at)
        term = shiftedIn(term, at < text.size() ? text[at] : filler);
    return term;
}

/// It starts with the last letter, which keeps it out of the patterns' ranges.
Term hashOf(Field field, std::string_view value) {
    constexpr int hashBits = termBits - letterBits;
    return Term{lastLetter} << hashBits |
           (checksumOf(value) + static_cast<Term>(field)) % (Term{1} << hashBits);
}

void addHash(Field field, std::string_view value, std::vector<Clue>& clues) {
    if (!value.empty())
        clues.push_back({hashOf(field, value), hashOf(field, value)});
}

void addClue(std::string_view text, std::vector<Clue>& clues) {
    if (const Clue clue{termOf(text), termOf(text, lastLetter)};
        std::find(clues.begin(), clues.end(), clue) == clues.end())
        clues.push_back(clue);
}

/// Names that are much alike differ in a number, and most in its last digits. Empty if no term fits.
std::string_view likelyRarestIn(std::string_view pattern) {
    std::string_view rarest;
    std::ptrdiff_t mostDigits = 0;
    for (std::size_t at = 0; at + termLetters <= pattern.size(); ++at) {
        const auto text = pattern.substr(at, termLetters);
        if (const auto digits = std::count_if(text.begin(), text.end(), Poco::Ascii::isDigit);
            digits >= mostDigits && text.find('*') == std::string_view::npos)
            std::tie(rarest, mostDigits) = std::pair(text, digits);
    }
    return rarest;
}

void addCluesOfPattern(std::string_view pattern, std::vector<Clue>& clues) {
    if (const auto rarest = likelyRarestIn(pattern); !rarest.empty())
        addClue(rarest, clues);
    const std::size_t start = pattern.find('*');
    if (start <= longestShortStart || start >= shortestLongStart)
        addHash(Field::StartOfName,
                pattern.substr(0, start <= longestShortStart ? start : start - start % startStep), clues);

    std::string marked =
        start <= longestShortStart ? std::string(pattern.substr(start)) : beforeName + std::string(pattern);
    if (const std::size_t ending = pattern.size() - 1 - pattern.rfind('*'); ending != 0)
        marked.append(termLetters - std::min(ending, termLetters - 1), afterName);

    for (std::size_t first = 0, end = 0; first < marked.size(); first = end + 1) {
        end = std::min(marked.find('*', first), marked.size());
        const auto piece = std::string_view(marked).substr(first, end - first);
        // The last term of a piece overlaps the one before it, so that it is whole.
        for (std::size_t at = 0; at < piece.size(); at += termLetters)
            addClue(piece.substr(std::min(at, piece.size() - std::min(piece.size(), termLetters))), clues);
    }
}

void keepTheBest(std::vector<Clue>& clues) {
    std::stable_sort(clues.begin(), clues.end(), [](const Clue& left, const Clue& right) {
        return left.last - left.first < right.last - right.first;
    });
    const auto terms = static_cast<std::size_t>(
        std::count_if(clues.begin(), clues.end(), [](const Clue& clue) { return !clue.isRange(); }));
    clues.resize(std::min(clues.size(), terms + mostRanges));
    // Long names most often differ near an end.
    if (terms > mostTerms) {
        const auto middle = clues.begin() + mostTerms / 2;
        clues.erase(middle, middle + static_cast<std::ptrdiff_t>(terms - mostTerms));
    }
}

} // namespace

void addTerms(const Message& message, std::vector<Term>& terms) {
    if (message.id.firstStamp() != message.stamp)
        terms.push_back(hashOf(Field::Id, message.id.view()));
    if (!message.correlationId.empty())
        terms.push_back(hashOf(Field::CorrelationId, message.correlationId));
    const std::string& name = message.name;
    if (name.empty())
        return;
    terms.push_back(hashOf(Field::Name, name));
    const auto addStart = [&](std::size_t size) {
        terms.push_back(hashOf(Field::StartOfName, std::string_view(name).substr(0, size)));
    };
    for (std::size_t size = 1; size <= std::min(name.size(), longestShortStart); ++size)
        addStart(size);
    for (std::size_t size = shortestLongStart; size <= name.size(); size += startStep)
        addStart(size);
    Term term = terms.emplace_back(termOf(beforeName + name.substr(0, termLetters)));
    for (std::size_t last = termLetters - 1; last < name.size() + termLetters - 1; ++last)
        terms.push_back(term = shiftedIn(term, last < name.size() ? name[last] : afterName));
}

std::vector<Clue> cluesOf(const Selector& selector) {
    std::vector<Clue> clues;
    if (selector.id)
        addHash(Field::Id, selector.id->view(), clues);
    if (selector.correlationId)
        addHash(Field::CorrelationId, *selector.correlationId, clues);
    if (selector.name)
        addHash(Field::Name, *selector.name, clues);
    if (const auto& pattern = selector.namePattern; pattern && pattern->find('*') == std::string::npos)
        addHash(Field::Name, *pattern, clues);
    else if (pattern)
        addCluesOfPattern(*pattern, clues);
    keepTheBest(clues);
    return clues;
}

} // namespace waybill
