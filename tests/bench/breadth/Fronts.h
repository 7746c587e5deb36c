#pragma once

#include "tests/bench/Load.h"
#include "tests/bench/breadth/Trial.h"

struct ssl_session_st;

/// The same work in the words of each front end. A message's body, name and correlation id follow from its
/// number.
namespace waybill::bench::breadth {

inline constexpr const char* restRoot = "/ibmmq/rest/v3/messaging/qmgr/BENCH/";
inline constexpr Pressure someClients{10};
inline constexpr Pressure pipelined{4, 256};

/// Times are in milliseconds.
struct Put {
    std::string queue = "Q";
    /// Publishes to these further levels of the topic `t`, whose queue is T.
    std::string topic;
    std::uint64_t size = 1024;
    std::uint64_t priority = 4;
    std::uint64_t delay = 0;
    std::uint64_t lifetime = 0;
    bool keyed = false;
    bool inMemory = false;
    bool awaitsReply = false;
};

using Puts = std::function<Put(std::uint64_t number)>;
inline Puts all(const Put& put) {
    return [put](std::uint64_t) { return put; };
}

/// Printable text of at least 10 bytes.
std::string textOf(std::uint64_t number, std::uint64_t size);
/// The number of the message with that body. Throws if it is no message's.
std::uint64_t verified(std::string_view body, std::uint64_t size);

Workload putting(const Trial& trial, Front front, const Puts& puts);
/// Puts the messages from 0 up to the count.
void put(const Trial& trial, Front front, std::uint64_t count, const Pressure& pressure, const Puts& puts);
/// The quickest way.
void fill(const Trial& trial, std::uint64_t count, const Put& each = {});

struct Take {
    std::string queue = "Q";
    std::uint64_t size = 1024;
    /// They must divide the count.
    std::size_t clients = 10;
    /// Optional. The number of the message to select by its correlation id, and to wait for.
    std::function<std::uint64_t(std::uint64_t turn)> wanted;
};

/// Reads, checks and removes that many messages. Returns their numbers in the order in which they came.
std::vector<std::uint64_t> take(const Trial& trial, Front front, std::uint64_t count, const Take& how = {});

/// With no request of its own yet.
Workload workloadFor(const Trial& trial, Front front);
/// The body of a GET's answer.
std::string get(const Trial& trial, Front front, const std::string& target);
/// The value of an Authorization header.
std::string basicLogin();
/// Has the password checked, which is slow on purpose and then remembered.
void logIn(const Trial& trial);

using TlsTicket = std::shared_ptr<ssl_session_st>;
/// As runLoad() for one client that blocks, which suits large bodies. Over TLS it offers the ticket, if there
/// is one, throws unless that is accepted, and returns the next.
TlsTicket converse(const Trial& trial, const Workload& workload, std::uint64_t requests,
                   const TlsTicket& ticket = {});

} // namespace waybill::bench::breadth
