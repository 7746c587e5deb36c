#include "tests/bench/Report.h"

#include <iomanip>
#include <iostream>
#include <sstream>

namespace waybill::bench {

namespace {

std::string digits(double value, const Unit& unit) {
    std::ostringstream out;
    out << std::fixed << std::setprecision(unit.decimals) << value * unit.scale;
    std::string text = out.str();
    const std::size_t sign = text.starts_with('-') ? 1 : 0;
    for (std::size_t end = std::min(text.find('.'), text.size()); end > sign + 3; end -= 3)
        text.insert(end - 3, ",");
    return text;
}

Samples only(double value) {
    Samples samples;
    samples.add(value);
    return samples;
}

std::string verdict(bool met) {
    return met ? "met" : "**missed**";
}

} // namespace

std::string show(double value, const Unit& unit) {
    return digits(value, unit).append(unit.suffix);
}

std::string show(std::uint64_t value, const Unit& unit) {
    return show(static_cast<double>(value), unit);
}

std::string show(const Samples& rounds, const Unit& unit) {
    if (rounds.count() < 2)
        return rounds.count() == 0 ? "" : show(rounds.median(), unit);
    return show(rounds.median(), unit) + " (" + digits(rounds.lowest(), unit) + " to " +
           digits(rounds.highest(), unit) + ")";
}

std::string showLatency(const Samples& latencies) {
    return show(latencies.median(), unit::milliseconds) + " (p99 " +
           digits(latencies.quantile(0.99), unit::milliseconds) + ")";
}

void printHeading(const std::string& title) {
    printParagraph("## " + title);
}

void printParagraph(const std::string& text) {
    std::cout << text << "\n\n" << std::flush;
}

Table::Table(const std::vector<std::string>& columns) {
    add(columns);
    add(std::vector<std::string>(columns.size(), "---"));
}

void Table::add(const std::vector<std::string>& cells) {
    for (const auto& cell : cells)
        _text.append("| ").append(cell).append(" ");
    _text += "|\n";
}

void Table::print() const {
    std::cout << _text << '\n' << std::flush;
}

void Targets::atLeast(const std::string& what, double measured, double bound, const Unit& unit) {
    atLeast(what, only(measured), bound, unit);
}

void Targets::atMost(const std::string& what, double measured, double bound, const Unit& unit) {
    atMost(what, only(measured), bound, unit);
}

void Targets::atLeast(const std::string& what, const Samples& rounds, double bound, const Unit& unit) {
    _table.add(
        {what, "at least " + show(bound, unit), show(rounds, unit), verdict(rounds.median() >= bound)});
}

void Targets::atMost(const std::string& what, const Samples& rounds, double bound, const Unit& unit) {
    _table.add({what, "at most " + show(bound, unit), show(rounds, unit), verdict(rounds.median() <= bound)});
}

bool reportingFailure(const std::string& what, const std::function<void()>& work) {
    try {
        work();
        return true;
    } catch (const std::exception& error) {
        printParagraph("**" + what + " failed:** " + error.what());
        return false;
    }
}

void check(bool condition, const std::string& failure) {
    if (!condition)
        throw std::runtime_error(failure);
}

} // namespace waybill::bench
