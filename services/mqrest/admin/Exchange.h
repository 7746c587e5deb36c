#pragma once

#include "services/mqrest/RestError.h"
#include "services/mqsc/Script.h"
#include "services/net/RequestTarget.h"

#include <Poco/JSON/Object.h>

/// Private to this folder.
namespace waybill::mqrest {

/// One request, on the thread that may change the configuration. Its functions throw RestError.
struct Exchange {
    std::string method;
    int version = 0;
    RequestTarget target;
    std::string body;
    /// Runs MQSC as the caller, and audits what changes something.
    std::function<mqsc::Report(const std::string& script)> run;
    /// Sends the answer that is made of the report, on any thread, once its pings have ended.
    std::function<void(mqsc::Report, std::function<HttpResponse(mqsc::Report&)>)> answerWith;

    Poco::JSON::Object::Ptr json() const;
    void allowParameters(std::initializer_list<std::string_view> names) const;
};

/// The member's value, if it is a string, a number or a boolean.
std::string textOf(const Poco::Dynamic::Var& value, const std::string& member);
/// An absent member is an empty object.
Poco::JSON::Object::Ptr objectOf(const Poco::Dynamic::Var& value, const std::string& member);

/// `admin/action/qmgr/{}/mqsc`.
void serveCommand(const Exchange& exchange);
/// `admin/qmgr/{}/queue`, with or without a name.
HttpResponse serveQueues(const Exchange& exchange);

} // namespace waybill::mqrest
