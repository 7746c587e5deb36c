#include "services/mqrest/Login.h"

#include "services/auth/HttpLogin.h"
#include "services/message/Json.h"
#include "services/message/JsonInput.h"

namespace waybill::mqrest {
namespace {

constexpr std::string_view realm = "MqRestService";
constexpr std::string_view cookieName = "LtpaToken2";
constexpr std::chrono::seconds sessionTime = std::chrono::minutes(120);
/// Room for the longest name and password with every byte escaped.
constexpr std::uint64_t maxLoginBytes = 8192;

constexpr Fault noUsers{
    401, faults::noCredentials.msgId, "There is no default password.",
    "With the shipped etc/factory.xml, start the server with WAYBILL_APP_PASSWORD set and log in as 'app'. "
    "In your own, add an AuthenticationService with addUser(name, password, 'MQWebUser') and "
    "grant(name, 'put,get,browse', queues)."};
constexpr const char* noUsersCause = "every request needs a login, and this server has no users yet";

HttpResponse settingCookie(const std::string& token, bool secure) {
    return textReply(HttpResponse(204))
        .header("Set-Cookie", std::string(cookieName) + '=' + token + "; Path=/; Max-Age=" +
                                  std::to_string(token.empty() ? 0 : sessionTime.count()) +
                                  "; HttpOnly; SameSite=Strict" + (secure ? "; Secure" : ""));
}

std::optional<Credentials> credentialsIn(const std::string& body) try {
    const auto object = parseJsonBody(body).extract<Poco::JSON::Object::Ptr>();
    return Credentials{object->get("username").extract<std::string>(),
                       object->get("password").extract<std::string>()};
} catch (const std::exception&) {
    return std::nullopt;
}

HttpResponse loginOutcome(Authenticator& authenticator, const Login& login, bool secure) {
    if (login.user)
        return settingCookie(authenticator.sessions().open(realm, *login.user, sessionTime), secure);
    return login.verdict == Verdict::Busy ? busyLogin() : wrongLogin(authenticator).response();
}

void logIn(Authenticator& authenticator, const HttpRequest& request, const Responder& responder) {
    auto credentials = credentialsIn(request.body);
    if (!credentials)
        return responder.send(
            RestError(faults::badValue, R"(a login is the JSON {"username": "...", "password": "..."})")
                .response());
    const auto answer = [&authenticator, responder,
                         secure = request.head.tls() != nullptr](const Login& login) {
        responder.send(loginOutcome(authenticator, login, secure));
    };
    const IpAddress& from = request.head.peer().address;
    if (UserPtr user = authenticator.recognise(from, *credentials))
        answer({Verdict::Accepted, std::move(user)});
    else
        authenticator.verify(from, std::move(*credentials), answer);
}

std::string describeUser(const UserPtr& user) {
    Json json;
    json.objects("user", std::array{user}, [&json](const UserPtr& each) {
        json.text("name", each->name).texts("role", {each->roles.begin(), each->roles.end()});
    });
    return json.finish();
}

} // namespace

UserPtr userWithoutPassword(Authenticator& authenticator, const HttpHead& head) {
    const auto token = cookieOf(head, cookieName);
    if (UserPtr user = token ? authenticator.sessions().find(realm, *token) : nullptr)
        return user;
    const PeerCertificate* certificate = head.peerCertificate();
    if (UserPtr user = certificate ? authenticator.findByCertificate(certificate->emails) : nullptr)
        return user;
    if (!authenticator.hasUsers())
        throw RestError(noUsers, noUsersCause);
    throw RestError(faults::noCredentials, token         ? "the session has ended; log in again"
                                           : certificate ? "the client certificate is no user's"
                                                         : "the request has no login");
}

RestError wrongLogin(const Authenticator& authenticator) {
    return authenticator.hasUsers() ? RestError(faults::wrongCredentials, "wrong user name or password")
                                    : RestError(noUsers, noUsersCause);
}

HttpResponse busyLogin() {
    constexpr Fault busy{429, faults::wrongCredentials.msgId, "The login was not looked at.",
                         "Try again later."};
    return RestError(busy, "too many passwords are waiting to be checked")
        .with("Retry-After", "5")
        .response();
}

Admission planLogin(Authenticator& authenticator) {
    return RequestPlan{.maxBody = maxLoginBytes,
                       .handle = [&authenticator](HttpRequest& request, const Responder& responder) {
                           logIn(authenticator, request, responder);
                       }};
}

Admission planSession(Authenticator& authenticator, const RestRequest& request) {
    const auto method = request.head.method();
    if (method != "GET" && method != "HEAD" && method != "DELETE")
        throw request.wrongMethod("GET, HEAD, POST, DELETE");
    return RequestPlan{
        .handle = [&authenticator, user = request.user](HttpRequest& whole, const Responder& responder) {
            if (whole.head.method() != "DELETE")
                return responder.send(jsonReply(200, describeUser(user)));
            authenticator.sessions().close(realm, cookieOf(whole.head, cookieName).value_or(""));
            responder.send(settingCookie({}, whole.head.tls() != nullptr));
        }};
}

} // namespace waybill::mqrest
