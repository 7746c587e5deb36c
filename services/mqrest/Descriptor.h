#pragma once

#include "services/mqrest/Ids.h"
#include "services/net/HttpRequest.h"
#include "services/net/HttpResponse.h"
#include "services/queue/Requests.h"

/// The headers `ibm-mq-md-*` and `ibm-mq-usr`, in which a message's fields travel.
namespace waybill::mqrest {

/// Fills in what the request's headers say. Throws RestError.
void readDescriptor(const HttpHead& head, int version, CorrelationIds& ids, Put& put);

void writeDescriptor(HttpResponse& response, const Message& message, int version, CorrelationIds& ids,
                     Millis now);

/// The value of an option or header that is a number from `least` to `most`.
std::uint64_t numberOf(std::string_view name, std::string_view text, std::uint64_t least, std::uint64_t most);

} // namespace waybill::mqrest
