#pragma once

#include "tests/bench/WaybillServer.h"

#include <map>
#include <random>
#include <set>

namespace waybill::bench {

/// A server with one queue whose content is known, so that each get can be checked for giving the
/// right message. Correlation ids are random, and a few names have a rare prefix.
class KnownQueue {
public:
    /// 16 random hex digits, or names that are much alike: `INV!B17_20270104_000612345.xml`.
    enum class Names { Random, Numbered };
    enum class Selection { First, NamePrefix, RareNamePrefix, NameSuffix, NameInfix, CorrelationId, Id };

    /// In seconds.
    struct Timings {
        double get = 0;
        double getAndDelete = 0;
        double put = 0;
        /// Whether the server has read the disk since the DELETE before.
        bool readDisk = false;
    };

    /// `samples` is how often each selection may be used.
    KnownQueue(std::uint64_t depth, Names names, std::size_t bodySize, std::uint64_t samples);

    /// Passes messages through another queue. A new store's syncs are slow while they grow its files,
    /// which would flatter a deep queue that is compared with this one.
    void warmUp();
    /// Puts the messages, pipelined on one connection so that their order is known.
    LoadResult fill();

    /// Gets a message from anywhere in the queue, deletes it, and puts a new one to keep the depth.
    Timings replace(Selection selection);
    /// The seconds that asking for the depth takes.
    double timeDepth();
    /// Kills the server. The seconds from its next exec to a confirmed put.
    double timeRestart();

    WaybillServer& server() { return _server; }

private:
    /// A message, and the query that selects it.
    struct Wanted {
        std::uint64_t number = 0;
        std::string query;
    };

    /// Only one name has this middle.
    struct NameParts {
        std::string start;
        std::string middle;
        std::string end;
    };

    Wanted choose(Selection selection);
    NameParts partsOfName(std::uint64_t number) const;
    std::string name(std::uint64_t number) const;
    void put(bool rare);
    bool isCandidate(std::uint64_t number) const;

    WaybillServer _server;
    Names _names;
    std::size_t _bodySize;
    std::uint64_t _initialDepth;
    std::uint64_t _nextNumber;
    std::uint64_t _oldest = 0;
    std::uint64_t _bytesReadFromDisk = 0;
    std::set<std::uint64_t> _deleted;
    std::set<std::uint64_t> _rare;
    /// The ids of messages at even distances through the queue, from which the selections draw.
    std::map<std::uint64_t, std::string> _candidates;
    std::uint64_t _candidateDistance;
    std::mt19937_64 _random;
};

} // namespace waybill::bench
