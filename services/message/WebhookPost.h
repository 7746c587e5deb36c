#pragma once

#include "services/net/HttpRequest.h"
#include "services/queue/Requests.h"

/// A POST from the shipped Webhook plugin, whose `Waybill-*` headers describe the message that it passes on.
namespace waybill {

/// Whether this header of the request is part of such a description, and so no option.
bool describesWebhookMessage(const HttpHead& head, std::string_view header);

/// Gives the put that message's name, correlation id and properties, where it has none of its own.
/// Does nothing for any other request. Throws HttpError 400.
void takeOverFromWebhook(const HttpHead& head, Put& put);

} // namespace waybill
