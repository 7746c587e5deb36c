#include "services/admin/central/SiteReport.h"

#include "container/Text.h"
#include "services/message/Json.h"
#include "services/net/HttpError.h"

#include <Poco/JSON/Object.h>
#include <Poco/JSON/Parser.h>

#include <charconv>

namespace waybill::central {
namespace {

constexpr std::size_t maxWordBytes = 64;
constexpr double largestFigure = 1e18;

struct Figure {
    const char* group;
    const char* name;
};

constexpr std::array<Figure, std::tuple_size_v<decltype(SiteReport::figures)>> figureNames{
    {{"totals", "queues"},
     {"totals", "depth"},
     {"totals", "bytes"},
     {"totals", "deadLetters"},
     {"totals", "oldestAge"},
     {"totals", "addedRate"},
     {"totals", "completedRate"},
     {"totals", "links"},
     {"totals", "linksDown"},
     {"disk", "free"},
     {"disk", "total"},
     {"disk", "reserve"}}};

std::string oneOf(std::string word, std::initializer_list<std::string_view> choices) {
    if (std::find(choices.begin(), choices.end(), word) == choices.end())
        throw HttpError(400, quote(word) + " is no health or severity");
    return word;
}

double parseFigure(const Fields& fields, const char* name) {
    const std::string text = fields.text(name);
    double value = 0;
    const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
    if (!text.empty() && (result.ec != std::errc() || !(value >= 0 && value <= largestFigure)))
        throw HttpError(400, quote(name) + " is not an amount");
    return value;
}

} // namespace

SiteReport SiteReport::ofOverview(const std::string& json) {
    const auto overview = Poco::JSON::Parser().parse(json).extract<Poco::JSON::Object::Ptr>();
    SiteReport report{overview->getValue<std::string>("server"), overview->getValue<std::string>("version"),
                      overview->getValue<std::string>("health")};
    report.problemCount = overview->getValue<Poco::UInt64>("problemCount");
    const auto problems = overview->getArray("problems");
    for (unsigned index = 0; index < std::min(problems->size(), maxProblems); ++index) {
        const auto problem = problems->getObject(index);
        report.problems.push_back(
            {problem->getValue<std::string>("kind"), problem->getValue<std::string>("severity"),
             escapeUnprintable(problem->getValue<std::string>("message"), maxProblemBytes)});
    }
    for (std::size_t index = 0; index < figureNames.size(); ++index)
        report.figures[index] =
            std::min(overview->getObject(figureNames[index].group)->optValue(figureNames[index].name, 0.0),
                     largestFigure);
    return report;
}

SiteReport SiteReport::parse(const Fields& fields) {
    SiteReport report{escapeUnprintable(fields.text("server"), maxWordBytes),
                      escapeUnprintable(fields.text("version"), maxWordBytes),
                      oneOf(fields.text("health"), {"ok", "warning", "error"})};
    report.interval = std::max<std::chrono::milliseconds>(
        std::chrono::milliseconds(fields.number("interval", longestInterval.count())), shortestInterval);
    report.allowsManagement = fields.number("managed", 1) == 1;
    report.problemCount = fields.number("problemCount", INT32_MAX);
    const auto kinds = fields.texts("kind");
    const auto severities = fields.texts("severity");
    const auto messages = fields.texts("message");
    const std::size_t count = std::min({kinds.size(), severities.size(), messages.size(), maxProblems});
    for (std::size_t index = 0; index < count; ++index)
        report.problems.push_back({escapeUnprintable(kinds[index], maxWordBytes),
                                   oneOf(severities[index], {"notice", "warning", "error"}),
                                   escapeUnprintable(messages[index], maxProblemBytes)});
    for (std::size_t index = 0; index < figureNames.size(); ++index)
        report.figures[index] = parseFigure(fields, figureNames[index].name);
    return report;
}

Fields SiteReport::fields() const {
    Fields all;
    all.add("server", server).add("version", version).add("health", health);
    all.add("interval", interval.count()).add("managed", allowsManagement).add("problemCount", problemCount);
    for (const Problem& problem : problems)
        all.add("kind", problem.kind).add("severity", problem.severity).add("message", problem.message);
    for (std::size_t index = 0; index < figureNames.size(); ++index)
        all.add(figureNames[index].name, std::to_string(figures[index]));
    return all;
}

void SiteReport::describe(Json& json, bool withProblems) const {
    json.text("server", server).text("version", version).text("health", health);
    json.number("problemCount", problemCount);
    if (!problems.empty())
        json.text("worstProblem", problems.front().message);
    if (withProblems)
        json.objects("problems", problems, [&](const Problem& problem) {
            json.text("kind", problem.kind)
                .text("severity", problem.severity)
                .text("message", problem.message);
        });
    for (const char* group : {"totals", "disk"})
        json.object(group, [&] {
            for (std::size_t index = 0; index < figureNames.size(); ++index) {
                const Figure& figure = figureNames[index];
                if (std::string_view(figure.group) != group)
                    continue;
                if (std::string_view(figure.name).ends_with("Rate"))
                    json.real(figure.name, figures[index]);
                else
                    json.number(figure.name, static_cast<std::uint64_t>(figures[index]));
            }
        });
}

} // namespace waybill::central
