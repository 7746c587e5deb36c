waybill_add_suite(net
    SOURCES
        AddressTest.cpp
        BodyStreamTest.cpp
        CertificatesTest.cpp
        EventLoopTest.cpp
        HttpCallerTest.cpp
        HttpLimitsTest.cpp
        HttpServerTest.cpp
        ListenerTest.cpp
        RequestParserTest.cpp
        RequestPartsTest.cpp
        TestServer.cpp
        TlsListenerTest.cpp
    LIBRARIES waybill-test-authority waybill-container Poco::Net OpenSSL::SSL)
