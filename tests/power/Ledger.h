#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace waybill::test {

/// Where a message should end up. Pair has the configuration.
enum class Way : std::uint8_t {
    /// Every front end puts and takes here.
    Shared,
    /// Many bytes pass, so that the store's files fill, turn over and go.
    Bulk,
    /// Nobody takes these, so they are left in files that are otherwise dead.
    Kept,
    /// Over the link, from the office to the branch, and the other way.
    Out,
    In,
    /// To FileDrop, from FolderWatch, and to `waybill get --output`.
    Dropped,
    Watched,
    Fetched,
};

inline constexpr std::array queueNames{"Shared", "Bulk",    "Kept",    "Out",
                                       "In",     "Dropped", "Watched", "Fetched"};
inline std::string queueOf(Way way) {
    return queueNames.at(static_cast<std::size_t>(way));
}

/// A message. Its number, which is also its name, and its size give its body.
struct Parcel {
    std::uint64_t number = 0;
    std::uint64_t size = 0;
    Way way = Way::Shared;
    /// What one sender has had confirmed keeps its order.
    std::uint64_t sender = 0;
    /// The first number of its transaction, if it is in one.
    std::uint64_t transaction = 0;
    bool hasKey = false;

    std::string body() const;
};

/// What a client knows. Notes of attempts come before their request, and the others after its answer.
struct Note {
    enum class Fact {
        Sending,
        /// Again, with its key.
        Repeating,
        Stored,
        Refused,
        /// The client has it in its hands, and goes on to remove it.
        Removing,
        Removed,
        /// For these, only the parcel's number counts.
        Editing,
        Edited,
        BackedUp,
    };

    Fact fact;
    Parcel parcel;
};

/// All that clients have been told up to some moment, and so what the servers must hold.
class Ledger {
public:
    void add(const Note& note);

    std::uint64_t nextNumber() const { return _lastNumber + 1; }
    /// Those with a key that got no answer.
    std::vector<Parcel> unanswered() const;
    std::size_t count(Note::Fact fact) const { return _counts.contains(fact) ? _counts.at(fact) : 0; }
    const std::set<std::uint64_t>& backups() const { return _backups; }

    struct Holding {
        /// In the queue's order.
        std::vector<std::string> queued;
        /// In a folder that its messages go to.
        std::vector<std::string> filed;
    };

    // These return a line for each broken promise.

    std::string judge(Way way, const Holding& bodies) const;
    /// The number in the configuration, 0 for none, and how many edits the audit log has.
    std::string judgeEdits(std::uint64_t configured, std::size_t logged) const;

private:
    struct Entry {
        Parcel parcel;
        std::set<Note::Fact> facts;

        bool has(Note::Fact fact) const { return facts.contains(fact); }
    };

    std::map<std::uint64_t, Entry> _entries;
    std::map<Note::Fact, std::size_t> _counts;
    /// Those whose removal was confirmed twice.
    std::vector<Parcel> _returned;
    std::set<std::uint64_t> _backups;
    std::set<std::uint64_t> _edits;
    std::uint64_t _lastEdit = 0;
    std::uint64_t _lastNumber = 0;
};

/// The number of the parcel that this is, or claims to be, the body of.
std::uint64_t numberIn(const std::string& body);

} // namespace waybill::test
