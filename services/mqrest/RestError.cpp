#include "services/mqrest/RestError.h"

#include "services/message/HttpMessages.h"
#include "services/message/Json.h"

namespace waybill::mqrest {
namespace {

/// IBM's status where it knows the case, and else that of our other front ends.
int httpStatusFor(Status status) {
    switch (status) {
    case Status::PutsPaused:
    case Status::DeliveryPaused:
    case Status::NotForPuts:
        return 405;
    case Status::Stopping:
    case Status::Standby:
    case Status::StoreAway:
    case Status::NoSuchQueue:
    case Status::NoMessage:
    case Status::Forbidden:
        return httpStatusOf(status);
    default:
        return reasonCodeOf(status) != 0 ? 500 : httpStatusOf(status);
    }
}

Fault faultOf(Status status) {
    if (status == Status::Forbidden)
        return faults::noAuthority;
    return {httpStatusFor(status), status == Status::NoSuchQueue ? "MQWB0300E" : "MQWB0303E",
            "The queue manager refused the request, and changed nothing.",
            isTemporary(status) ? "Try again later." : "Correct the request or the configuration."};
}

HttpResponse withUsualHeaders(HttpResponse response, std::string_view contentType) {
    response.header("Cache-Control", "no-cache, no-store, must-revalidate")
        .header("Content-Language", "en-GB")
        .header("Content-Security-Policy",
                "default-src 'none'; script-src 'self' 'unsafe-inline' 'unsafe-eval'; connect-src 'self'; "
                "img-src 'self'; style-src 'self' 'unsafe-inline'; font-src 'self'")
        .header("Content-Type", contentType)
        .header("X-Content-Type-Options", "nosniff")
        .header("X-XSS-Protection", "1;mode=block");
    return response;
}

} // namespace

RestError::RestError(Status status)
    : RestError(faultOf(status), std::string(describe(status)), reasonCodeOf(status)) {
    _headers.emplace_back("Waybill-Error", codeOf(status));
    if (isTemporary(status))
        _headers.emplace_back("Retry-After", "5");
}

RestError RestError::with(std::string name, std::string value) && {
    _headers.emplace_back(std::move(name), std::move(value));
    return std::move(*this);
}

HttpResponse RestError::response() const {
    constexpr unsigned failed = 2;
    Json json;
    json.objects("error", std::array{_fault}, [&](const Fault& fault) {
        json.text("type", "rest").text("msgId", fault.msgId).text("messageId", fault.msgId);
        json.text("message", std::string(fault.msgId) + ": " + what());
        json.text("explanation", fault.explanation).text("action", fault.action);
        json.number("completionCode", _reasonCode != 0 ? failed : 0).number("reasonCode", _reasonCode);
    });
    HttpResponse response = jsonReply(_fault.status, json.finish());
    if (_fault.status == 401)
        response.header("WWW-Authenticate", R"(Basic realm="Waybill", charset="UTF-8")");
    for (const auto& [name, value] : _headers)
        response.header(name, value);
    return response;
}

HttpResponse currentRefusal() {
    try {
        throw;
    } catch (const RestError& error) {
        return error.response();
    } catch (const HttpError& error) {
        Fault fault = error.status() == 403 ? faults::noCsrfHeader : faults::badValue;
        fault.status = error.status();
        fault.action = faults::badValue.action;
        return RestError(fault, error.what()).response();
    }
}

void refuse(const Responder& responder, Status status) {
    if (status == Status::Unknown)
        responder.abort();
    else
        responder.send(RestError(status).response());
}

HttpResponse textReply(HttpResponse response) {
    return withUsualHeaders(std::move(response), "text/plain; charset=utf-8");
}

HttpResponse jsonReply(int status, std::string json) {
    return withUsualHeaders(HttpResponse(status, std::move(json)), "application/json; charset=utf-8");
}

} // namespace waybill::mqrest
