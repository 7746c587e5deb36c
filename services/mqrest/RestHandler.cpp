#include "services/mqrest/RestHandler.h"

#include "services/auth/HttpLogin.h"
#include "services/mqrest/Login.h"
#include "services/net/WebPageGuard.h"

namespace waybill::mqrest {
namespace {

constexpr Fault switchedOff{404, faults::noSuchResource.msgId, "Only the administrative API is served.",
                            "Set mqRestMessagingEnabled to true in the MqRestService, and reload."};

constexpr Fault notStored{500, "MQWB0303E", "Nothing was put.", "See the server's log."};

bool isLoginPath(const RestRequest& request) {
    return request.target.segments.size() == 1 && request.target.segments.front() == "login";
}

} // namespace

Admission RestHandler::admit(const HttpHead& head) {
    try {
        refuseOtherSites(head);
        RestRequest request(head);
        return isLoginPath(request) && head.method() == "POST" ? planLogin(_authenticator) : logIn(request);
    } catch (...) {
        return currentRefusal();
    }
}

HttpResponse RestHandler::refuseBody(const HttpHead& head, int status, const std::string& cause) const {
    if (status == 507)
        return RestError(Status::DiskFull).response();
    if (status == 503 && cause == describe(Status::StoreAway))
        return RestError(Status::StoreAway).response();
    if (status != 413)
        return RestError(notStored, cause).response();
    if (head.method() == "POST" && RestRequest(head).target.segments.front() == "messaging")
        return RestError(Status::TooLarge).response();
    Fault fault = faults::badValue;
    fault.status = status;
    return RestError(fault, cause).response();
}

Admission RestHandler::logIn(RestRequest& request) const {
    const auto authorization = request.head.header("Authorization");
    if (!authorization)
        return serve(request, userWithoutPassword(_authenticator, request.head));
    const auto credentials = basicCredentials(*authorization);
    if (!credentials)
        throw RestError(faults::wrongCredentials, "the Authorization header is not a Basic login");

    const IpAddress& from = request.head.peer().address;
    if (UserPtr user = _authenticator.recognise(from, *credentials))
        return serve(request, std::move(user));
    return afterVerifying(
        [this, &from, given = *credentials](Authenticator::Handler handler) {
            _authenticator.verify(from, given, std::move(handler));
        },
        [this, request](const Login& login) mutable -> Admission {
            try {
                return login.user ? serve(request, login.user) : wrongLogin(_authenticator).response();
            } catch (...) {
                return currentRefusal();
            }
        },
        busyLogin);
}

Admission RestHandler::serve(RestRequest& request, UserPtr user) const {
    request.user = std::move(user);
    request.requireCsrfHeader();
    const std::string& branch = request.target.segments.front();
    if (branch == "messaging" && !_messaging)
        throw RestError(switchedOff, "the messaging API is switched off");
    if (branch == "messaging")
        return _messaging->admit(request);
    if (branch == "admin" && _admin)
        return _admin->admit(request);
    if (isLoginPath(request))
        return planSession(_authenticator, request);
    throw request.noSuchResource();
}

} // namespace waybill::mqrest
