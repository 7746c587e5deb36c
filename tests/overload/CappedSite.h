#pragma once

#include "tests/stomp/StompSite.h"
#include "tests/support/Sanitizers.h"

namespace waybill::test {

/// The real program, which cannot allocate more than 1 GiB. Its queue R is left to the clients that behave.
class CappedSite : public StompSite {
public:
    /// A sanitizer needs far more address space.
    CappedSite() { wrapper = {"prlimit", isSanitized ? "--data=unlimited" : "--data=1073741824"}; }

    /// A message goes in over AGMQ and out over STOMP, and another the other way with a lease.
    void assertServesOthers() const {
        ASSERT_IS(request("POST", "/R/a", "one").status, 201);
        StompClient other = stomp();
        other.subscribe("/queue/R", "client");
        const StompFrame message = other.receive();
        ASSERT_IS(message.body, "one");
        other.confirm("ACK", "id:" + message["ack"]);
        other.confirm("UNSUBSCRIBE", "id:s");
        other.send("/queue/R", "two");
        const HttpReply reply = request("GET", "/R?first&lease");
        ASSERT_IS(reply.body, "two");
        ASSERT_IS(request("DELETE", reply.header("Content-Location"), {},
                          {{"Waybill-Lease", reply.header("Waybill-Lease")}})
                      .status,
                  204);
    }

    void assertPeakBelow(std::uint64_t mebibytes) const {
        ASSERT_COST_BELOW(process().peakResidentBytes() >> 20, mebibytes);
    }
};

} // namespace waybill::test
