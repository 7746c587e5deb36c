waybill_add_suite(overload
    SOURCES CrowdingTest.cpp LimitsTest.cpp OverloadTest.cpp ../stomp/StompSite.cpp
    LIBRARIES waybill-test-network waybill-test-traffic)
