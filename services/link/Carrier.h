#pragma once

#include "services/link/LinkSettings.h"
#include "services/link/Protocol.h"

namespace waybill {
class HttpHead;
}

namespace waybill::link {

/// Takes a dialogue's requests to the other server, in the form that it understands.
class Carrier {
public:
    virtual ~Carrier() = default;
    /// Blocks. Throws if no answer came.
    virtual Response carry(const Request& request) = 0;

    /// A carrier that makes several calls for one request asks this before each further one.
    std::function<bool()> maySend = [] { return true; };
};

/// What a caller says of itself in the headers of each request.
struct Introduction {
    /// These two are empty unless it has a secret.
    std::string id;
    std::string secret;
    /// A random number that each start of a server draws.
    std::uint64_t session = 0;
};

HttpFields headersOf(const Introduction& introduction);
/// What is missing or malformed stays empty.
Introduction introductionIn(const HttpHead& head);
/// How many bytes the request's frame says that it takes in memory, or else the most that a frame may.
std::size_t frameSizeIn(const HttpHead& head);

/// Posts the request as a frame, with these further headers.
Response exchangeFrame(HttpCaller& caller, const Request& request, const std::string& target,
                       const HttpFields& headers, bool compresses = false);

/// To a RemoteInterface.
CarrierFactory frameCarrier(const HttpFields& headers, bool compresses);

} // namespace waybill::link
