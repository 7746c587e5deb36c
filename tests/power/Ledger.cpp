#include "tests/power/Ledger.h"

#include <random>
#include <utility>

namespace waybill::test {

using enum Note::Fact;

std::string Parcel::body() const {
    // Of a prime length, so that no two pages of a body are alike.
    static const std::string letters = [] {
        std::string text(65'521, ' ');
        std::mt19937 random;
        for (char& letter : text)
            letter = static_cast<char>('A' + random() % 58);
        return text;
    }();
    std::string text = std::to_string(number) + ' ';
    for (auto from = number * 7919 % letters.size(); text.size() < size; from = 0)
        text.append(letters, from, size - text.size());
    return text;
}

std::uint64_t numberIn(const std::string& body) {
    return std::strtoull(body.c_str(), nullptr, 10);
}

void Ledger::add(const Note& note) {
    const std::uint64_t number = note.parcel.number;
    ++_counts[note.fact];
    _lastNumber = std::max(_lastNumber, number);
    if (note.fact == Editing) {
        _edits.insert(number);
    } else if (note.fact == Edited) {
        _lastEdit = number;
    } else if (note.fact == BackedUp) {
        _backups.insert(number);
    } else {
        Entry& entry = _entries.try_emplace(number, Entry{note.parcel}).first->second;
        // A mere attempt proves nothing: a subscriber whose session has ended may not know it yet.
        if (note.fact == Removed && entry.has(Removed))
            _returned.push_back(entry.parcel);
        entry.facts.insert(note.fact);
    }
}

std::vector<Parcel> Ledger::unanswered() const {
    std::vector<Parcel> parcels;
    for (const auto& [number, entry] : _entries)
        if (entry.parcel.hasKey && !entry.has(Stored) && !entry.has(Refused))
            parcels.push_back(entry.parcel);
    return parcels;
}

std::string Ledger::judge(Way way, const Holding& bodies) const {
    std::string findings;
    const auto report = [&](std::uint64_t number, const char* what) {
        findings += queueOf(way) + ": " + std::to_string(number) + ' ' + what + '\n';
    };

    std::set<std::uint64_t> present;
    for (const auto* place : {&bodies.queued, &bodies.filed}) {
        std::map<std::uint64_t, std::uint64_t> lastOfSender;
        for (const std::string& body : *place) {
            const std::uint64_t number = numberIn(body);
            const auto found = _entries.find(number);
            if (found == _entries.end() || found->second.parcel.way != way ||
                found->second.parcel.body() != body) {
                report(number, "is partial or wrong");
                continue;
            }
            const Entry& entry = found->second;
            // `waybill get` removes a message after it has written it, so it delivers at least once.
            if (!present.insert(number).second && way != Way::Fetched)
                report(number, "is doubled");
            if (place == &bodies.queued && entry.has(Stored) && !entry.has(Repeating) &&
                std::exchange(lastOfSender[entry.parcel.sender], number) > number)
                report(number, "is out of order");
        }
    }

    for (const Parcel& parcel : _returned)
        if (parcel.way == way)
            report(parcel.number, "was delivered after its removal");
    std::map<std::uint64_t, bool> transactions;
    for (const auto& [number, entry] : _entries) {
        if (entry.parcel.way != way)
            continue;
        const bool isHere = present.contains(number);
        if (!isHere && entry.has(Stored) && !entry.has(Removing))
            report(number, "is lost");
        if (isHere && entry.has(Removed))
            report(number, "is back after its removal");
        if ((isHere || entry.has(Removing)) && entry.has(Refused))
            report(number, "was refused, but stored");
        const bool committed = isHere || entry.has(Removing);
        if (const auto first = entry.parcel.transaction;
            first != 0 && transactions.try_emplace(first, committed).first->second != committed)
            report(first, "begins half a transaction");
    }
    return findings;
}

std::string Ledger::judgeEdits(std::uint64_t configured, std::size_t logged) const {
    std::string findings;
    if (configured < _lastEdit || (configured != 0 && !_edits.contains(configured)))
        findings += "edit " + std::to_string(_lastEdit) + " is lost\n";
    if (logged < count(Edited))
        findings += "the audit log lacks an edit\n";
    return findings;
}

} // namespace waybill::test
