set(targets Http Link Mqsc Stomp Tables Xml)

# Other builds only compile the targets, which keeps them in step with the code and lets them be linted.
if(NOT WAYBILL_FUZZ)
    list(TRANSFORM targets APPEND Fuzz.cpp)
    waybill_add_layer(waybill-fuzz-targets SOURCES Entry.cpp ${targets} PRIVATE Poco::Foundation)
    target_compile_options(waybill-fuzz-targets PRIVATE -O0)
    return()
endif()

# The parsers alone: their layers would bring in the whole program.
set(parsers
    admin/Input
    agmq/DestinationTable agmq/EmailList agmq/Keywords agmq/RoutingRow agmq/RoutingTable agmq/StampedName agmq/Table
    auth/Base64 auth/Fingerprint auth/HttpLogin auth/PasswordHash auth/SharedPassword
    link/Protocol message/HeaderText message/Options message/WebhookPost
    mqrest/Descriptor mqrest/Ids mqrest/Properties mqrest/Text mqsc/Syntax
    net/Address net/AddressRange net/AnswerParser net/ByteRange net/HttpRequest net/HttpResponse net/NetLog
    net/RequestParser net/RequestTarget net/WebPageGuard net/tls/Credentials net/tls/OpenSsl net/tls/TlsContext
    queue/Body queue/Clock queue/Codec queue/Message queue/Requests queue/Selector queue/Status queue/Subscriptions
    stomp/Frame stomp/FrameParser stomp/Handshake stomp/Translation)
list(TRANSFORM parsers REPLACE .+ ${PROJECT_SOURCE_DIR}/services/\\0.cpp)
waybill_add_layer(waybill-fuzz-parsers
    SOURCES Entry.cpp ${parsers} ../support/Scratch.cpp ../unit/container/Samples.cpp
    PUBLIC waybill-container
    PRIVATE Boost::headers OpenSSL::SSL PkgConfig::XXHASH Poco::JSON Poco::Net)
target_compile_definitions(waybill-fuzz-parsers PRIVATE WAYBILL_VERSION="${PROJECT_VERSION}")

add_custom_target(fuzzers)
foreach(target ${targets})
    string(TOLOWER ${target} name)
    add_executable(fuzz-${name} ${target}Fuzz.cpp)
    target_link_libraries(fuzz-${name} PRIVATE waybill-fuzz-parsers)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz-${name})
endforeach()
